package study

import (
	"context"
	"fmt"
	"io"
	"slices"

	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
	"wlmsim/sim/explain"
	"wlmsim/sim/metrics"
	"wlmsim/sim/status"
)

// An Evaluation is the results of an experiment, with what else was observed while it ran.
type Evaluation struct {
	*Experiment
	Results []*Result
	// Warnings are those of the experiment, and then those of each result.
	Warnings diagnostic.List
	// Observations has an entry for each result, or is nil if the runs were not observed.
	Observations []Observations
}

// Observations are what a summary does not hold. Observers see the first replication.
type Observations struct {
	Causes *explain.Overview
	// IsCauseSample is true if Causes covers only the start of the replication.
	IsCauseSample bool
	// Timeline and PeakWindow are nil unless EvaluateOptions.ChartCount covers the result.
	Timeline   *metrics.Timeline
	PeakWindow *metrics.PeakWindowRecorder
	Snapshots  []status.Snapshot
	// percentiles is indexed by replication, scope and ChartPercentiles.
	percentiles [][][len(ChartPercentiles)]float64
}

// ChartPercentiles are the response time percentiles whose margins are collected for charts.
var ChartPercentiles = [...]metrics.Statistic{metrics.P50, metrics.P95, metrics.P99}

// maxQueriesForLengths is the number of queries for which the breakdown by length takes a few milliseconds.
const maxQueriesForLengths = 250_000

// EvaluateOptions select what is observed. They never change the results.
type EvaluateOptions struct {
	// ChartCount is the number of leading candidates for which chart data is collected.
	ChartCount int
	// ByLength asks for the breakdown by query length, which a run of up to maxQueriesForLengths has in any case.
	ByLength bool
	// QueryLog, if not nil, receives a trace of the first replication. It needs a single candidate.
	QueryLog io.Writer
	// SnapshotInstants are the instants at which the state of the queues is taken.
	SnapshotInstants []Instant
	// Progress is as in Options.
	Progress func()

	// sink is Options.Sink.
	sink sim.Sink
}

// EvaluateCandidates simulates candidates. observers see the first replication, so they need a single candidate.
func (x *Experiment) EvaluateCandidates(ctx context.Context, candidates []sim.Candidate, options EvaluateOptions, observers ...sim.Observer) (*Evaluation, error) {
	var log *trace.Log
	if options.QueryLog != nil {
		log = trace.NewLog(options.QueryLog, &x.Load)
		log.Origin = x.Scenario.GetWindowStart()
		observers = append(slices.Clip(observers), log)
	}
	observations := make([]Observations, len(candidates))
	var sample *Experiment
	if len(observers) == 0 {
		sample = x.newCauseSample()
	}
	for i := 0; sample == nil && i < len(observations); i++ {
		observations[i].Causes = explain.NewOverview(&x.Load, x.Model, x.Warmup)
	}
	results, err := x.RunCandidates(ctx, candidates, Options{
		Progress:       options.Progress,
		Sink:           options.sink,
		SkipComparison: len(candidates) == 1,
		ByLength:       options.ByLength || x.Load.EstimateCount()*float64(x.Replications) <= maxQueriesForLengths,
		NewObserver:    func(i int) sim.Observer { return observations[i].startObservers(x, i < options.ChartCount, observers) },
		InspectSummary: func(i, replication int, summary *metrics.Summary) {
			observations[i].addReplication(replication, summary)
		},
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", x.Scenario.Path, err)
	}
	if log != nil {
		if err := log.Close(); err != nil {
			return nil, err
		}
	}
	e := x.NewEvaluation(results)
	e.Observations = observations
	if sample != nil {
		if err := e.observeCauses(ctx, sample); err != nil {
			return nil, fmt.Errorf("%s: %w", x.Scenario.Path, err)
		}
	}
	return e, e.takeSnapshots(ctx, options.SnapshotInstants)
}

// NewEvaluation returns the results of x with their warnings.
func (x *Experiment) NewEvaluation(results []*Result) *Evaluation {
	e := &Evaluation{Experiment: x, Results: results, Warnings: slices.Concat(x.Warnings, x.checkProcessors(results))}
	for _, r := range results {
		for _, warning := range r.listWarnings() {
			// A queue that is idle during a part of a recording may be needed at other times.
			if warning.Source = r.Name; warning.Code != diagnostic.UnusedQueue || !x.isPartOfRecording() {
				e.Warnings = append(e.Warnings, warning)
			}
		}
	}
	return e
}

// isPartOfRecording reports whether only some of a recording's queries are reported.
func (x *Experiment) isPartOfRecording() bool {
	replay := x.Load.Replay
	return replay != nil && (x.Warmup > 0 || len(replay.Queries) < len(replay.Recording.Rows))
}

// startObservers returns extra with the observers that fill o, or nil if there are none.
func (o *Observations) startObservers(x *Experiment, forCharts bool, extra []sim.Observer) sim.Observer {
	observers := sim.ObserverList(slices.Clone(extra))
	if o.Causes != nil {
		observers = append(observers, o.Causes)
	}
	if forCharts {
		o.Timeline, o.PeakWindow = metrics.NewTimeline(x.Load.ListProfiles()), metrics.NewPeakWindowRecorder(x.Warmup)
		o.Timeline.Origin = x.Scenario.GetWindowStart()
		o.percentiles = make([][][len(ChartPercentiles)]float64, x.Replications)
		observers = append(observers, o.Timeline, o.PeakWindow)
	}
	switch len(observers) {
	case 0:
		return nil
	case 1:
		return observers[0]
	}
	return observers
}

func (o *Observations) addReplication(replication int, summary *metrics.Summary) {
	if o.Causes != nil && replication == 0 {
		o.Causes.Close()
	}
	if o.percentiles == nil {
		return
	}
	if replication == 0 {
		o.PeakWindow.Close()
	}
	values := make([][len(ChartPercentiles)]float64, 1+len(summary.Classes))
	for scope := range values {
		for i, statistic := range ChartPercentiles {
			values[scope][i] = statistic.ComputeIfSupported(&GetScopeStats(summary, scope).Response)
		}
	}
	o.percentiles[replication] = values
}

// HasChartData reports whether the timelines and peak windows were collected.
func (e *Evaluation) HasChartData() bool {
	return e.Observations != nil && e.Observations[0].Timeline != nil
}

// ComputePercentileMargin returns the margin of one of ChartPercentiles, or NaN unless every replication supports it.
func (e *Evaluation) ComputePercentileMargin(resultIndex, scope, percentileIndex int) float64 {
	var values []float64
	if e.HasChartData() {
		for _, replication := range e.Observations[resultIndex].percentiles {
			values = append(values, replication[scope][percentileIndex])
		}
	}
	return ComputeMargin(values)
}

// MissesObjective reports whether any result misses an objective.
func (e *Evaluation) MissesObjective() bool {
	return slices.ContainsFunc(e.Results, (*Result).MissesObjective)
}
