// Package tune searches for a better config than a baseline.
//
// It is a multi-start local search on common random numbers, with early stopping of configs that are far behind.
// The finalists are validated on other queries and under every member of the model ensemble, because the best of many noisy
// estimates is biased upward.
package tune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/study"
)

// DefaultMaxWorse is the share by which the mean response of a class with no objective, or of a busy user, may grow. Its p95
// may grow by TailFactor times that.
const (
	DefaultMaxWorse = 0.5
	TailFactor      = 2
)

// ProgressStepCount is the maximum number of calls to Options.Progress.
const ProgressStepCount = 100

// Options limit the configs that are tried, and those that may win.
type Options struct {
	// Name is the name of the winner.
	Name string
	// Limits replace the values that are tried for a key. A key with none keeps the baseline's.
	Limits searchspace.Limits
	// KeepMemory excludes configs that grant a recorded query less memory than the baseline does.
	KeepMemory bool
	// ExtraFinalists are configs of the scenario that are validated as finalists.
	ExtraFinalists []sim.Candidate
	// MaxWorse is the share by which the mean response of a class with no objective, or of a busy user, may grow.
	MaxWorse float64
	// MaxCost, if not zero, is the maximum cost of a run, in dollars.
	MaxCost float64
	// Budget is the maximum work of the search of one region, in simulations of the whole workload. If it is zero, it
	// depends on the size of the workload.
	Budget int
	// SkipDetail omits the simulations that only a detailed report shows: Outcome.Contributions, and the points of
	// Outcome.Frontier that the verdict does not need.
	SkipDetail bool
	Progress   func()
}

// A tuner holds what the searches of one call to FindBestConfig share.
type tuner struct {
	scorer
	// x is simulated. It is original with merged profiles.
	x, original *study.Experiment
	heavyUsers  []heavyUser
	base        sim.Candidate
	// cluster is that of base, or the scenario's if base sizes its own.
	cluster model.Cluster
	summary searchspace.WorkloadSummary
	tunable searchspace.Tunable
	space   searchspace.SearchSpace
	// pins are Options.Limits with canonical keys.
	pins searchspace.Limits
	// extraKeys are the keys of pins that are set through the settings table, and not by the search space.
	extraKeys []string
	nodeTypes model.NodeCatalog
	evaluator *evaluator
	heldOut   []*evaluationUnit
	searches  []*search

	// These are numbers of simulated queries: of the whole workload, allowed for each search, and simulated so far.
	replayCost, budget, spent float64
	stepCount                 int
}

// recordSpending adds queryCount to spent, and reports the progress.
func (t *tuner) recordSpending(queryCount float64) {
	for t.spent += queryCount; t.Progress != nil && t.stepCount < ProgressStepCount && float64(t.stepCount) < ProgressStepCount*t.spent/t.budget; t.stepCount++ {
		t.Progress()
	}
}

// getDefaultBudget returns a multiple of replayCost, which is larger for a small workload and smaller for a huge one.
func getDefaultBudget(replayCost float64) float64 {
	const defaultRunCount, minRunCount, minQueryCount, maxQueryCount = 600, 100, 2e7, 5e8
	return min(max(defaultRunCount*replayCost, minQueryCount), max(minRunCount*replayCost, maxQueryCount))
}

// selectSearchUnits returns the queries to search on: half of a recording's blocks, the most important first, or else
// some replications.
func (t *tuner) selectSearchUnits(baseline *baselineRun) (units []*evaluationUnit) {
	const targetQueryCount, maxReplicationCount = 10_000, 40
	if units, t.heldOut = splitIntoBlocks(t.x, baseline); units != nil {
		if fullCost := sumCosts(units); t.maySample(baseline.totals) {
			if t.sampleUnits(units, baseline); t.Budget == 0 {
				t.budget *= sumCosts(units) / fullCost
			}
		}
		return units
	}
	n := t.x.Replications
	if t.x.Load.IsRandom() {
		n = max(n, min(maxReplicationCount, int(math.Ceil(targetQueryCount/max(1, t.x.Load.EstimateCount())))))
	}
	return listReplicationUnits(t.x, n)
}

func newTuner(ctx context.Context, x *study.Experiment, base sim.Candidate, options Options) (*tuner, error) {
	t := &tuner{
		scorer: scorer{Options: &options, objectives: x.Objectives}, x: x, original: x, base: base, cluster: base.Cluster,
		nodeTypes: scenarios.ListNodeTypes(), replayCost: sumCosts(listReplicationUnits(x, x.Replications)),
	}
	if sim.IsSelfSizing(base.Config) {
		t.cluster = x.Model.Base
	}
	if t.budget = float64(options.Budget) * t.replayCost; t.budget == 0 {
		t.budget = getDefaultBudget(t.replayCost)
	}
	t.mergeLabels()
	t.users = findBusyUsers(t.x)
	baseline, err := t.buildSearchSpace(ctx)
	if err != nil {
		return nil, err
	}
	t.mergeUsers()
	if err := t.resolvePins(); err != nil {
		return nil, err
	}
	units := t.selectSearchUnits(baseline)
	needsFullSummary := slices.ContainsFunc(t.objectives, func(o metrics.Objective) bool { return o.Measure == metrics.JobDuration || o.Measure == "throughput" })
	t.evaluator = &evaluator{scorer: &t.scorer, units: units, usesSampleCollector: units[0].x.Load.IsSampled() || !needsFullSummary}
	return t, t.runBaseline(ctx, t.evaluator, 0.125, 0.25, 0.5)
}

// FindBestConfig searches for a better config than base, and confirms it. If ctx is cancelled once the search has
// begun, it returns the best so far, unconfirmed. If the replay does not match its recording, it keeps base.
func FindBestConfig(ctx context.Context, x *study.Experiment, base sim.Candidate, options Options) (*Outcome, error) {
	t, err := newTuner(ctx, x, base, options)
	if err != nil {
		return nil, err
	}
	outcome := new(Outcome)
	if !x.MatchesRecording() {
		return outcome, t.evaluateChosen(ctx, outcome, []sim.Candidate{base})
	}
	if outcome, err = t.findWinner(ctx); errors.Is(err, context.Canceled) {
		return t.getInterimOutcome(context.WithoutCancel(ctx))
	}
	return outcome, err
}

// WithScenario returns the options with what follows from the scenario of x: the winner's name, the other
// configs of the same engine and workload as finalists and, unless mayShrinkMemory is true, whether memory must be kept.
func (o Options) WithScenario(x *study.Experiment, baselineIndex int, mayShrinkMemory bool) (Options, error) {
	base := x.Scenario.Candidates[baselineIndex]
	if o.MaxCost > 0 && base.Cluster.PricePerHour == nil {
		return o, fmt.Errorf("--max-cost: the cluster in %s has no price; give it a price_per_hour", x.Scenario.Path)
	}
	o.KeepMemory = x.Replay != nil && !x.Replay.MemoryEvidence && !mayShrinkMemory
	var names []string
	for i, c := range x.Scenario.Candidates {
		names = append(names, c.Name)
		if i != baselineIndex && reflect.TypeOf(c.Config) == reflect.TypeOf(base.Config) && reflect.DeepEqual(c.Changes, base.Changes) {
			o.ExtraFinalists = append(o.ExtraFinalists, c)
		}
	}
	o.Name = searchspace.MakeUniqueName("tuned", names)
	return o, nil
}
