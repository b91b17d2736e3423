package study

import (
	"context"
	"slices"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/diagnostic"
	"wlmsim/model/workload"
	"wlmsim/scenarios"
	"wlmsim/sim/replay"
)

// SynthesizeScenario returns the file of a scenario with a recording, in which classes and a model that are fitted
// to the recording replace it. It holds only the names that the recorded config routes by.
func (x *Experiment) SynthesizeScenario(ctx context.Context) (_ *scenarios.File, warnings diagnostic.List, err error) {
	warnings = slices.DeleteFunc(slices.Clone(x.Warnings), func(d diagnostic.Diagnostic) bool { return d.Code != diagnostic.ModelNotFitted })
	routes, err := x.listRoutes(ctx, workload.Load{Replay: x.Load.Replay})
	if err != nil {
		return nil, nil, err
	}
	named := calibrate.SynthesizeClasses(&x.Load, routes)
	written := slices.Clone(named)
	for i := range named {
		written[i].Queue = ""
	}
	if routes, err = x.listRoutes(ctx, workload.Load{Classes: slices.Concat(named, written)}); err != nil {
		return nil, nil, err
	}
	for i := range named {
		if routes[i] != routes[len(named)+i] {
			warnings.AddWarning(diagnostic.RoutingMismatch, "", "class %q ran in queue %q, and nothing in the trace says why; "+
				"give it a user group or query group of that queue.",
				named[i].Class, routes[i])
		}
	}
	if err := x.removeUnroutedNames(ctx, written); err != nil {
		return nil, nil, err
	}
	f := x.Scenario.File
	f.Trace, f.Workload = nil, slices.Concat(written, f.Workload)
	f.Duration = max(x.Load.Duration+model.Second-1, model.Second) / model.Second * model.Second
	f.Start = nil
	if x.Load.Start != 0 {
		f.Start = new(x.Load.Start / model.TimeOfDay(model.Minute) * model.TimeOfDay(model.Minute))
	}
	f.Model = x.Model
	// Synthetic classes have no fixed latency, so they take the stated or the default serial share.
	f.Model.Base, f.Model.Serial = model.Cluster{}, x.Scenario.Model.Serial
	return &f, warnings, nil
}

// listRoutes returns the queue to which the recorded config sends each profile of a load.
func (x *Experiment) listRoutes(ctx context.Context, load workload.Load) ([]string, error) {
	options, err := replay.ProbeGrants(ctx, x.Replay.Input.Candidate, x.Model, load.ListProfiles())
	routes := make([]string, len(options.Grants))
	for i, grant := range options.Grants {
		routes[i] = grant.Queue
	}
	return routes, err
}
