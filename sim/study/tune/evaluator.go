package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/runner"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/study"
)

// evaluator runs configs on the same units as the baseline, and scores them in stages.
type evaluator struct {
	*scorer
	units []*evaluationUnit
	// stages has the number of units run at each stage, and baselines the baseline's metrics there.
	stages    []int
	baselines []*baselineMetrics
	base      evaluationResult
	// keepsResults is true if the units are the replications of one experiment, in one stage, whose results may be reported.
	keepsResults bool
	// usesSampleCollector is true if only the sum of the units is scored, and no objective needs a full summary.
	usesSampleCollector bool
}

// evaluationResult holds the scores of one config on an evaluator.
type evaluationResult struct {
	// scores has an entry for each stage reached, and slowdowns for each unit.
	scores    []Score
	slowdowns []float64
	// observation is set for the units of a search.
	observation *searchspace.Observation
	layout      sim.Layout
	// centralResult is set if the evaluator keepsResults and the cluster has a price. It has no ensemble members yet.
	centralResult *study.Result
}

// getLastScore returns the score at the last stage reached.
func (o *evaluationResult) getLastScore() *Score { return &o.scores[len(o.scores)-1] }

// runBaseline scores the baseline. A stage ends after each of shares of the units, and after the last unit.
func (t *tuner) runBaseline(ctx context.Context, e *evaluator, shares ...float64) error {
	units := e.units
	for _, share := range append(shares, 1) {
		e.stages = append(e.stages, max(1, int(share*float64(len(units)))))
	}
	e.stages = slices.Compact(e.stages)
	scale := cmp.Or(metrics.DivideOrZero(float64(t.x.Load.Duration-t.x.Warmup), float64(units[0].x.Load.Duration-units[0].x.Warmup)), 1)
	return e.simulateUnits(ctx, t.base, &e.base, func(s *metrics.Summary, users []userTotals) bool {
		e.baselines = append(e.baselines, newBaselineMetrics(s, users, scale))
		e.base.scores = append(e.base.scores, e.scoreSummary(s, users, e.baselines[len(e.baselines)-1]))
		return true
	})
}

// withPrice returns c at one dollar a node-hour if it has no price, so that more nodes are never free.
func withPrice(c sim.Candidate) sim.Candidate {
	c.Cluster.PricePerHour = cmp.Or(c.Cluster.PricePerHour, new(1.0))
	return c
}

// simulateUnits runs the units in order, for as long as atStage returns true.
func (e *evaluator) simulateUnits(ctx context.Context, c sim.Candidate, o *evaluationResult, atStage func(*metrics.Summary, []userTotals) bool) error {
	users := &userSink{busyUsers: e.users, unit: e.units[0], totals: make([]userTotals, len(e.users.limits))}
	if e.keepsResults {
		return e.simulateExperiment(ctx, c, o, users, atStage)
	}
	c = withPrice(c)
	var sum, scored *metrics.Summary
	var longestRuns longestRunSink
	sinks := []sim.Sink{users, &longestRuns}
	var sample *metrics.SampleCollector
	if e.usesSampleCollector {
		sample = metrics.NewSampleCollector(e.units[0].x.Load.ListProfiles(), e.objectives)
		defer sample.Close()
		sinks = append(sinks, sample)
	}
	for i, unit := range e.units {
		spec := unit.x.GetRunSpec(c, unit.replication)
		if users.unit = unit; sample != nil {
			sample.GetWeight, spec.Detail = unit.getWeight, metrics.NoQueries
		}
		s, err := runner.RunSimulation(ctx, spec, nil, sinks...)
		if err != nil {
			return err
		}
		if o.slowdowns = append(o.slowdowns, ComputeSlowdown(s)); sum == nil {
			sum = s
		} else {
			sum.MergeSummary(s)
		}
		if !slices.Contains(e.stages, i+1) {
			continue
		}
		if scored = sum; sample != nil {
			scored = sample.FillSummary(sum)
		}
		if !atStage(scored, users.totals) {
			break
		}
	}
	o.layout, o.observation = sum.Layout, newObservation(scored, longestRuns)
	return ctx.Err()
}

// simulateExperiment is simulateUnits by way of study.Experiment, so that a reported config is simulated only once.
func (e *evaluator) simulateExperiment(ctx context.Context, c sim.Candidate, o *evaluationResult, users *userSink,
	atEnd func(*metrics.Summary, []userTotals) bool) error {
	results, err := e.units[0].x.RunCandidates(ctx, []sim.Candidate{withPrice(c)}, study.Options{
		Workers: 1, SkipMembers: true, Sink: users,
		InspectSummary: func(_, _ int, s *metrics.Summary) { o.slowdowns = append(o.slowdowns, ComputeSlowdown(s)) },
	})
	if err != nil {
		return err
	}
	if o.layout = results[0].Layout; c.Cluster.PricePerHour != nil {
		o.centralResult = results[0]
	}
	atEnd(results[0].Summary, users.totals)
	return nil
}

// evaluateCandidate scores c after each stage. If incumbent is not nil, it stops at the first stage at which
// shouldPrune is true.
func (e *evaluator) evaluateCandidate(ctx context.Context, c sim.Candidate, incumbent *evaluationResult, headroom float64) (o evaluationResult, err error) {
	const firstMargin = 0.015
	err = e.simulateUnits(ctx, c, &o, func(s *metrics.Summary, users []userTotals) bool {
		stage := len(o.scores)
		o.scores = append(o.scores, e.scoreSummary(s, users, e.baselines[stage]))
		return incumbent == nil || !e.shouldPrune(&o.scores[stage], &incumbent.scores[stage], firstMargin/float64(1+stage), headroom)
	})
	if errors.Is(err, sim.ErrBacklog) || errors.Is(err, sim.ErrHorizon) {
		overloaded := Score{Slowdown: FailedSlowdown, constraints: []float64{maxViolation}, failsMoreQueries: true}
		return evaluationResult{scores: slices.Repeat([]Score{overloaded}, len(e.stages)), slowdowns: slices.Repeat([]float64{FailedSlowdown}, len(e.units))}, nil
	}
	return o, err
}

// evaluateAll scores each of candidates on every unit.
func (e *evaluator) evaluateAll(ctx context.Context, candidates []sim.Candidate) ([]evaluationResult, error) {
	results := make([]evaluationResult, len(candidates))
	return results, runner.RunParallel(ctx, len(candidates), 0, func(ctx context.Context, i int) (err error) {
		results[i], err = e.evaluateCandidate(ctx, candidates[i], nil, 0)
		return err
	})
}

func (e *evaluator) isFinished(o *evaluationResult) bool { return len(o.scores) == len(e.stages) }
