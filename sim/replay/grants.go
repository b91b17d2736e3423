package replay

import (
	"cmp"
	"context"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/runner"
)

// A probe is a single query, long enough that no engine takes it for a short one.
const (
	probeWork     = model.Hour
	probeInterval = model.Day
)

// probeShares are the needs that probes have, as shares of the cluster's memory.
var probeShares = []float64{0, 1.0 / 64, 1.0 / 8, 1}

// listFineShares returns shares that are close enough together to find which needs go to which set of groups.
func listFineShares() []float64 {
	shares := []float64{0}
	for halfOctaves := 24.0; halfOctaves >= 0; halfOctaves-- {
		shares = append(shares, math.Exp2(-halfOctaves/2))
	}
	return shares
}

// ProbeGrants finds what a candidate gives a query of each profile, by sending it single queries. That asks
// the vendor's own rules, whatever they are.
func ProbeGrants(ctx context.Context, c sim.Candidate, contentionModel model.ContentionModel, profiles []model.Profile) (calibrate.Options, error) {
	merged, mergedIndices := model.MergeProfiles(profiles, runner.NewLabelRemover([]sim.Config{c.Config}, nil))
	options, err := runProbes(ctx, c, contentionModel, merged, probeShares)
	if err == nil && len(options.Sets) > 1 {
		options, err = runProbes(ctx, c, contentionModel, merged, listFineShares())
	}
	mergedGrants := options.Grants
	options.Grants = make([]calibrate.Grant, len(profiles))
	for i, index := range mergedIndices {
		options.Grants[i] = mergedGrants[index]
	}
	return options, err
}

func runProbes(ctx context.Context, c sim.Candidate, contentionModel model.ContentionModel, profiles []model.Profile, shares []float64) (calibrate.Options, error) {
	c.Changes = nil // every profile is probed once, whatever the workload
	memory := model.Bytes(c.Cluster.Nodes) * c.Cluster.Memory
	probes := &workload.Replay{Recording: &model.Recording{Profiles: profiles}}
	for profile := range profiles {
		for _, share := range shares {
			n := len(probes.Queries)
			probes.Queries = append(probes.Queries, model.Query{
				Arrival: model.Time(n) * probeInterval, Work: probeWork, Memory: max(model.MiB, model.Bytes(share*float64(memory))),
				ID: uint64(n), Profile: int32(profile),
			})
		}
	}
	p := &prober{memory: memory,
		Model: contentionModel, Cluster: c.Cluster, Grants: make([]calibrate.Grant, len(profiles)),
		Slots: map[string]model.Bytes{}, Sets: map[string]model.Cluster{}}
	spec := runner.RunSpec{Workload: &workload.Load{Replay: probes}, Model: contentionModel, Candidate: c}
	if _, err := runner.RunSimulation(ctx, spec, p); err != nil {
		return p.Options, err
	}
	for i, grant := range p.Grants {
		if grant.Weight == 0 { // the config never runs such a query
			p.Grants[i] = calibrate.NewWholeClusterGrant(c.Cluster)
		}
	}
	return p.Options, nil
}

type prober struct {
	calibrate.Options
	memory model.Bytes
	layout *sim.Layout
	// trackedProbeID is the probe whose weight steps are being recorded.
	trackedProbeID uint64
	weight         float64
}

func (p *prober) BeginRun(layout *sim.Layout) {
	p.layout = layout
	for _, q := range layout.Queues {
		if i := slices.IndexFunc(layout.Groups, func(g sim.Group) bool { return g.Set == q.Name }); i >= 0 && q.OwnGroups {
			p.Sets[q.Name] = layout.Groups[i].Cluster
		}
		if (q.Reserved || q.BuiltIn) && q.Slots > 0 {
			p.Slots[q.Name] = q.Memory / model.Bytes(q.Slots)
		}
	}
}

func (p *prober) ObserveEvent(event sim.Event) {
	task := event.Task
	if event.Kind != sim.Started && event.Kind != sim.Regranted || task.Restarts != 0 {
		return
	}
	grant := &p.Grants[task.Profile]
	q := &p.layout.Queues[task.Grant.Queue]
	memory := min(task.Grant.Memory, p.memory)
	// A profile's first probe to run gives its weight steps, which may drop or move with time.
	if grant.Weight == 0 {
		*grant = calibrate.Grant{
			MinMemory: memory, Pool: cmp.Or(q.Memory, p.memory), Queue: q.Name, Weight: task.Grant.Weight, Width: task.Grant.GetWidth(),
		}
		p.trackedProbeID, p.weight = task.ID, task.Grant.Weight
	}
	if task.ID == p.trackedProbeID && task.Grant.Weight != p.weight {
		p.weight = task.Grant.Weight
		grant.WeightSteps = append(grant.WeightSteps, calibrate.WeightStep{After: event.Now - task.AttemptStart, Weight: p.weight})
	}
	if event.Kind == sim.Started {
		grant.MinMemory, grant.MaxMemory = min(grant.MinMemory, memory), max(grant.MaxMemory, memory)
		if len(p.Sets) > 1 {
			grant.AddReachableNeed(q.Name, task.Memory)
		}
	}
}
