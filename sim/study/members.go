package study

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/runner"
)

// ListMembers returns the experiment under each alternative member of the model ensemble. It returns nil without
// recorded times, and for an experiment that is itself a member.
func (x *Experiment) ListMembers(ctx context.Context) ([]*Experiment, error) {
	if !x.hasEnsemble() {
		return nil, nil
	}
	calibrations, err := x.Replay.GetEnsemble(ctx)
	if err != nil {
		return nil, err
	}
	var members []*Experiment
	for i, calibration := range calibrations {
		member := *x
		member.MemberName, member.Model, member.usesHighConstants = calibration.Name, calibration.Model, i%2 == 1
		member.IsSizeOnlyMember = calibration.IsSizeOnly
		member.useQueries(calibration.Replay)
		member.Load.Replay = member.Load.Replay.WithProfiles(x.Load.Replay.Profiles, x.Load.Replay.ProfileIndices)
		members = append(members, &member)
	}
	return members, nil
}

// hasEnsemble is false for a forecast, whose queries are not those of the calibration.
func (x *Experiment) hasEnsemble() bool {
	return x.GetReplayScore() != nil && x.MemberName == "" && x.Load.Replay.Recording == x.Replay.Replay.Recording
}

// getConstants returns the fitted constants. A member adds its own value for each that is not identified.
func (x *Experiment) getConstants(c sim.Candidate) sim.Constants {
	if x.Replay == nil {
		return nil
	} else if x.MemberName == "" {
		return x.Replay.Constants
	}
	constants := sim.Constants{}
	for _, unknown := range x.listUnidentifiedConstants(c) {
		if constants[unknown.Name] = unknown.Low; x.usesHighConstants {
			constants[unknown.Name] = unknown.High
		}
	}
	maps.Copy(constants, x.Replay.Constants)
	return constants
}

// listUnidentifiedConstants lists the constants that c depends on and the recorded config does not.
func (x *Experiment) listUnidentifiedConstants(c sim.Candidate) []sim.UnknownConstant {
	listConstants := func(config sim.Config) []sim.UnknownConstant {
		if fittable, ok := config.(sim.Fittable); ok {
			return fittable.ListUnknownConstants(sim.Evidence{})
		}
		return nil
	}
	recorded := listConstants(x.Replay.Input.Candidate.Config)
	return slices.DeleteFunc(listConstants(c.Config), func(unknown sim.UnknownConstant) bool {
		return unknown.Low == unknown.High || slices.ContainsFunc(recorded, func(r sim.UnknownConstant) bool { return r.Name == unknown.Name })
	})
}

// isAsRecorded reports whether c, under the experiment's load, is what was recorded.
func (x *Experiment) isAsRecorded(c sim.Candidate) bool {
	c.Name = x.Replay.Input.Candidate.Name
	return (x.Load.Scale == 0 || x.Load.Scale == 1) && len(x.Load.Classes) == 0 && reflect.DeepEqual(c, x.Replay.Input.Candidate)
}

// ApplyEnsemble gives results their Members and prediction intervals, if there is a model ensemble. Of options, it reads
// Workers and SkipComparison.
func (x *Experiment) ApplyEnsemble(ctx context.Context, results []*Result, options Options) error {
	if !x.hasEnsemble() {
		return nil
	}
	if err := x.runMembers(ctx, results, options); err != nil {
		return err
	}
	for _, result := range results {
		x.addPredictions(result)
	}
	return nil
}

// runMembers sets the Members of each result. It skips the recorded config, which every member reproduces.
func (x *Experiment) runMembers(ctx context.Context, results []*Result, options Options) error {
	results = slices.DeleteFunc(slices.Clone(results), func(r *Result) bool { return x.isAsRecorded(r.Candidate) })
	if len(results) == 0 {
		return nil
	}
	members, err := x.ListMembers(ctx)
	if err != nil {
		return err
	}
	for _, r := range results {
		r.Members = make([]*Result, len(members))
	}
	memberOptions := Options{Workers: 1, SkipComparison: true}
	if options.SkipComparison && !slices.ContainsFunc(x.Objectives, metrics.Objective.NeedsFullDetail) {
		memberOptions.detail = metrics.ResponsesOnly
	}
	return runner.RunParallel(ctx, len(results)*len(members), options.Workers, func(ctx context.Context, task int) error {
		r, i := results[task/len(members)], task%len(members)
		if members[i].IsSizeOnlyMember && !r.hasOtherSize(x.Model.Base) {
			r.Members[i] = &Result{Candidate: r.Candidate, Summary: r.Summary, Samples: r.Samples, Checks: slices.Clone(r.Checks)}
			return nil
		}
		single, err := members[i].RunCandidates(ctx, []sim.Candidate{r.Candidate}, memberOptions)
		if err == nil {
			r.Members[i] = single[0]
		}
		return err
	})
}

// hasOtherSize reports whether any group of r has another number of workers than cluster.
func (r *Result) hasOtherSize(cluster model.Cluster) bool {
	return slices.ContainsFunc(r.Layout.Groups, func(g sim.Group) bool { return g.Cluster.CountWorkers() != cluster.CountWorkers() })
}

// GetMember returns the result under member i of the ensemble.
func (r *Result) GetMember(i int) *Result {
	if r.Members == nil {
		return r
	}
	return r.Members[i]
}
