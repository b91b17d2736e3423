package tune

import (
	"context"
	"slices"
	"testing"

	"wlmsim/sim"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/study"
)

// SearchExhaustively searches as FindBestConfig does, and then tries every config that the limits allow on the same queries.
// It returns the best score that each found, and how many configs each tried.
func SearchExhaustively(ctx context.Context, x *study.Experiment, base sim.Candidate,
	options Options) (searchBest, exhaustiveBest Score, triedCount, totalCount int, err error) {
	tuner, err := newTuner(ctx, x, base, options)
	if err == nil {
		_, err = tuner.findWinner(ctx)
	}
	if err != nil {
		return searchBest, exhaustiveBest, 0, 0, err
	}
	t := tuner.searches[len(tuner.searches)-1]
	searchBest, triedCount = *t.rankTrials(t.listTried(), 0)[0].getLastScore(), len(t.listTried())
	var allTrials []*trial
	seen := map[*trial]bool{}
	var enumerateChoices func(choices searchspace.Choices, depth int)
	enumerateChoices = func(choices searchspace.Choices, depth int) {
		resolver := &searchspace.ParameterResolver{Choices: choices, Limits: t.limits}
		if _, _ = t.buildCandidate(resolver); depth < len(resolver.Parameters) {
			for _, value := range resolver.Parameters[depth].Values {
				enumerateChoices(choices.WithValue(resolver.Parameters[depth].Key, value), depth+1)
			}
		} else if c := t.proposeTrial(choices); c != nil && !seen[c] {
			seen[c], allTrials = true, append(allTrials, c)
		}
	}
	enumerateChoices(nil, 0)
	t.phaseLimit = 1e18
	for batch := range slices.Chunk(allTrials, 256) {
		if err := t.evaluateTrials(ctx, batch, nil); err != nil {
			return searchBest, exhaustiveBest, 0, 0, err
		}
	}
	return searchBest, *t.rankTrials(allTrials, 0)[0].getLastScore(), triedCount, len(allTrials), nil
}

// CountSearchedProfiles returns the number of profiles with which a search of x simulates.
func CountSearchedProfiles(tb testing.TB, x *study.Experiment, options Options) int {
	t, err := newTuner(tb.Context(), x, x.Scenario.Candidates[0], options)
	if err != nil {
		tb.Fatal(err)
	}
	return len(t.evaluator.units[0].x.Load.ListProfiles())
}

// GetSearchedBaseSlowdown returns the slowdown of the first config on the queries that a search of x simulates.
func GetSearchedBaseSlowdown(tb testing.TB, x *study.Experiment) float64 {
	t, err := newTuner(tb.Context(), x, x.Scenario.Candidates[0], Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return t.evaluator.base.getLastScore().Slowdown
}
