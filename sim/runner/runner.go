// Package runner runs one simulation, and has the worker pool on which several run at once.
package runner

import (
	"context"
	"fmt"
	"runtime"
	"sync"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// A RunSpec determines one simulation completely.
type RunSpec struct {
	Workload    *workload.Load
	Model       model.ContentionModel
	Candidate   sim.Candidate
	Warmup      model.Time
	Seed        uint64
	Replication int
	// Constants replace the defaults of a sim.Fittable config.
	Constants sim.Constants
	// Detail is that of the summary of RunSimulation.
	Detail metrics.Detail
}

// BuildSetup returns the engine's input, without a Sink.
func (r RunSpec) BuildSetup() sim.Setup {
	load := r.Workload
	seed, profiles := workload.DeriveSeed(r.Seed, r.Replication), load.ListProfiles()
	if fittable, ok := r.Candidate.Config.(sim.Fittable); ok && len(r.Constants) > 0 {
		r.Candidate.Config = fittable.WithConstants(r.Constants)
	}
	return sim.Setup{
		Policy: r.Candidate.Config.NewPolicy(sim.Environment{
			Cluster: r.Candidate.Cluster, Profiles: profiles, Model: r.Model, Seed: seed, Warmup: r.Warmup, Start: load.Start, Metric: load.GetMetricFunc,
		}),
		Source: load.NewSource(seed, r.Candidate.ListChanges()...), Profiles: profiles, GetIntensityFunc: load.GetIntensityFunc, Abandoned: load.GetAbandonedFunc(),
		Model: r.Model, Warmup: r.Warmup, Duration: load.Duration,
	}
}

// RunSimulation simulates spec and returns its summary. observer may be nil. Each of sinks also
// receives every task that ends.
func RunSimulation(ctx context.Context, spec RunSpec, observer sim.Observer, sinks ...sim.Sink) (*metrics.Summary, error) {
	setup := spec.BuildSetup()
	setup.Observer = observer
	collector := metrics.NewCollector(&setup, spec.Detail, sinks...)
	setup.Sink = append(sinkList{collector}, sinks...)
	totals, err := runWithinMemory(ctx, spec.Candidate.Name, setup)
	if err != nil {
		return nil, err
	}
	return collector.BuildSummary(totals), nil
}

// RunIntoSinks simulates spec for sinks alone, without the cost of a summary.
func RunIntoSinks(ctx context.Context, spec RunSpec, sinks ...sim.Sink) (*sim.Totals, error) {
	setup := spec.BuildSetup()
	setup.Sink = sinkList(sinks)
	return runWithinMemory(ctx, spec.Candidate.Name, setup)
}

// sinkList passes tasks to several sinks.
type sinkList []sim.Sink

func (l sinkList) RecordTasks(tasks []*sim.Task) {
	for _, sink := range l {
		sink.RecordTasks(tasks)
	}
}

// largeBacklogLock is held by the one run that may have a huge backlog, so that memory does not grow with the cores.
var largeBacklogLock sync.Mutex

func runWithinMemory(ctx context.Context, configName string, setup sim.Setup) (*sim.Totals, error) {
	isLockHeld := false
	setup.OnLargeBacklog = func() { largeBacklogLock.Lock(); isLockHeld = true }
	defer func() {
		if isLockHeld {
			runtime.GC()
			largeBacklogLock.Unlock()
		}
	}()
	totals, err := sim.RunToCompletion(ctx, setup)
	if err != nil {
		return nil, fmt.Errorf("config %q: %w", configName, err)
	}
	return totals, nil
}
