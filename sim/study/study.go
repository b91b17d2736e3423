// Package study orchestrates simulations: replications, comparisons, sweeps and backtests, with their
// statistics and verdicts. It alone asks for a calibration.
package study

import (
	"context"
	"math"
	"slices"
	"sync"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/explain"
	"wlmsim/sim/metrics"
	"wlmsim/sim/runner"
)

// A Result is what an experiment measured for one candidate.
type Result struct {
	sim.Candidate
	*metrics.Summary
	// Samples has an entry for each replication, for pairing with other candidates.
	Samples []Sample
	Checks  []metrics.Check
	// Members has the result under each alternative member of the model ensemble. It is nil without a recording, and
	// for the recorded config.
	Members []*Result
	// Measurement is the evidence that would resolve an Unknown verdict.
	Measurement Measurement
	// HasReplayMismatch is true if the recorded config does not reproduce the recording.
	HasReplayMismatch bool

	predictions []*Prediction      // by scope
	influences  [][]blockInfluence // by replication and scope; each is nil without a recording
}

// MissesObjective reports whether any objective was not met.
func (r *Result) MissesObjective() bool {
	return slices.ContainsFunc(r.Checks, func(c metrics.Check) bool { return !c.Met })
}

// Options adjust how an experiment is run. They never change the central results.
type Options struct {
	// Workers is how many replications run at once; zero means one for each core.
	Workers int
	// NewObserver, if set, may return an observer for a candidate's first replication. It is called in order,
	// before any runs.
	NewObserver func(candidate int) sim.Observer
	// InspectSummary, if set, receives each replication's summary, which it must not keep. Calls may overlap.
	InspectSummary func(candidate, replication int, summary *metrics.Summary)
	// Sink, if set, receives the tasks of every run under the central model. It needs a single run or a single worker.
	Sink sim.Sink
	// ByLength sets the Lengths of each summary.
	ByLength bool
	// SkipMembers leaves out the model ensemble, and so the prediction intervals.
	SkipMembers bool
	// SkipComparison leaves out what only CompareResults reads: the time blocks of a recording and, unless an objective needs
	// them, the waits, run times and jobs under each member of the ensemble.
	SkipComparison bool
	// Progress, if set, is called after each replication, one call at a time.
	Progress func()

	detail metrics.Detail
}

// RunCandidates simulates every replication of every candidate.
func (x *Experiment) RunCandidates(ctx context.Context, candidates []sim.Candidate, options Options) ([]*Result, error) {
	results := make([]*Result, len(candidates))
	observers := make([]sim.Observer, len(candidates))
	// Summaries are merged in order of replication, so that sums round the same way for any number
	// of workers. Those that finish early wait in ready.
	ready := make([]map[int]*metrics.Summary, len(candidates))
	for i, c := range candidates {
		results[i] = &Result{Candidate: c, HasReplayMismatch: !x.MatchesRecording(), Samples: make([]Sample, x.Replications)}
		ready[i] = map[int]*metrics.Summary{}
		results[i].influences = make([][]blockInfluence, x.Replications)
		if options.NewObserver != nil {
			observers[i] = options.NewObserver(i)
		}
	}
	var mergeMutex sync.Mutex
	err := runner.RunParallel(ctx, len(candidates)*x.Replications, options.Workers, func(ctx context.Context, task int) error {
		i, replication := task/x.Replications, task%x.Replications
		var observer sim.Observer
		if replication == 0 {
			observer = observers[i]
		}
		var blockSink *blockSink
		var sinks []sim.Sink
		if options.Sink != nil {
			sinks = append(sinks, options.Sink)
		}
		if x.Load.Replay != nil && !options.SkipComparison {
			blockSink = newBlockSink(x)
			sinks = append(sinks, blockSink)
		}
		var lengths *metrics.LengthBreakdown
		if options.ByLength {
			lengths = &metrics.LengthBreakdown{Warmup: x.Warmup}
			sinks = append(sinks, lengths)
		}
		spec := x.GetRunSpec(candidates[i], replication)
		spec.Detail = options.detail
		summary, err := runner.RunSimulation(ctx, spec, observer, sinks...)
		if err != nil {
			return err
		}
		summary.Lengths = lengths
		if blockSink != nil {
			results[i].influences[replication] = blockSink.computeInfluences(summary)
		}
		results[i].Samples[replication] = newSample(summary)
		if options.InspectSummary != nil {
			options.InspectSummary(i, replication, summary)
		}
		mergeMutex.Lock()
		defer mergeMutex.Unlock()
		ready[i][replication] = summary
		results[i].mergeReady(ready[i])
		if options.Progress != nil {
			options.Progress()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, result := range results {
		for _, objective := range x.Objectives {
			result.Checks = append(result.Checks, objective.CheckSummary(result.Summary))
		}
	}
	if options.SkipMembers {
		return results, nil
	}
	return results, x.ApplyEnsemble(ctx, results, options)
}

func (r *Result) mergeReady(ready map[int]*metrics.Summary) {
	if r.Summary == nil {
		r.Summary = ready[0]
		delete(ready, 0)
	}
	for r.Summary != nil && ready[r.Replications] != nil {
		next := r.Replications
		r.MergeSummary(ready[next])
		delete(ready, next)
	}
}

// HasOverload reports whether the backlog of any queue kept growing.
func (r *Result) HasOverload() bool {
	for i := range r.Queues {
		if r.IsOverloaded(&r.Queues[i]) {
			return true
		}
	}
	return false
}

// FindBindingObjective returns the objective that a result misses by most.
func (r *Result) FindBindingObjective() (worst metrics.Check) {
	maxLogRatio := math.Inf(-1)
	for _, check := range r.Checks {
		if logRatio := math.Abs(math.Log(check.Value / check.Limit)); !check.Met && !(logRatio <= maxLogRatio) {
			worst, maxLogRatio = check, logRatio
		}
	}
	return worst
}

// SumWaitsByResource returns the waiting time in q by the name of the awaited resource.
func SumWaitsByResource(s *metrics.Summary, q *metrics.Queue) explain.SecondsByKey[string] {
	waits := explain.SecondsByKey[string]{}
	for reason, waited := range q.Use.Waiting {
		if waited > 0 {
			waits[s.Layout.Resources[reason].Name] += waited / float64(model.Second)
		}
	}
	return waits
}
