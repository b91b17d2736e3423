package tune

import (
	"cmp"
	"context"
	"slices"

	"wlmsim/sim/runner"
	"wlmsim/sim/study"
)

// A finalist is a trial with its results outside the search.
type finalist struct {
	*trial
	// sourceName is the name of the scenario's config, if it is one.
	sourceName  string
	validated   evaluationResult
	changeCount int
	// result is that of the reported experiment, and memberViolation the largest objective violation under a member of
	// the ensemble. ensureResult sets them.
	result          *study.Result
	memberViolation float64
	// testFinalist sets gain and tests.
	gain  Gain
	tests []Test
}

func (f *finalist) getScore() *Score { return f.validated.getLastScore() }

func (f *finalist) hasPassed() bool { return f.tests[len(f.tests)-1].Passed }

// isUncertain reports whether f meets the objectives under the central model, and is known not to under every member.
func (f *finalist) isUncertain() bool {
	return f.result != nil && f.getScore().meetsObjectives() && f.result.MissesObjective()
}

// robustHeadroom is the margin under every limit that a search seeks if its finalists do not hold outside it.
const robustHeadroom = 0.25

// selectFinalists returns the best trial, the smallest change that is nearly as good, and the trials that the
// report compares them with.
func (s *search) selectFinalists(ctx context.Context) ([]*trial, error) {
	ranked := s.rankTrials(s.tried, s.headroom)
	if len(ranked) == 0 {
		return nil, nil
	}
	simplest, err := s.simplifyTrial(ctx, ranked[0])
	if err != nil {
		return nil, err
	}
	finalists := []*trial{simplest, ranked[0]}
	// Where objectives are uncertain, the margin that makes them certain is not known, so every larger cluster is a finalist.
	if s.headroom > 0 && s.minimizesCost() {
		larger := slices.DeleteFunc(s.listClusterVariants(simplest.choices), func(c *trial) bool { return c.getHourlyCost() <= simplest.getHourlyCost() })
		if err := s.evaluateTrials(ctx, larger, nil); err != nil {
			return nil, err
		}
		finalists = append(finalists, larger...)
	}
	// The fastest trial cannot win if it breaks Options.MaxWorse, but the report shows the cost of that bound.
	excluded := slices.DeleteFunc(slices.Clone(s.tried), func(c *trial) bool {
		return !c.getLastScore().violatesOnlyClassLimits() ||
			ranked[0].getLastScore().meetsObjectives() && (s.minimizesCost() || c.scores[0].Slowdown > ranked[0].scores[0].Slowdown*(1-MinImprovement))
	})
	if len(excluded) > 0 {
		finalists = append(finalists, slices.MinFunc(excluded, func(a, b *trial) int { return cmp.Compare(a.scores[0].Slowdown, b.scores[0].Slowdown) }))
	}
	return append(finalists, s.listEfficientTrials()...), nil
}

// addFinalists scores the trials that are not finalists yet. It returns the finalists of all trials, best first.
func (v *validation) addFinalists(ctx context.Context, trials []*trial) ([]*finalist, error) {
	first := len(v.finalists)
	for _, c := range trials {
		if slices.ContainsFunc(v.finalists, func(f *finalist) bool { return f.trial == c }) {
			continue
		}
		f := &finalist{trial: c, changeCount: v.countChanges(c.Candidate)}
		if c.search == nil {
			f.sourceName, f.Name = c.Name, v.Name
		}
		v.finalists = append(v.finalists, f)
	}
	err := runner.RunParallel(ctx, len(v.finalists)-first, 0, func(ctx context.Context, i int) (err error) {
		f := v.finalists[first+i]
		f.validated, err = v.validators[0].evaluateCandidate(ctx, f.Candidate, nil, 0)
		return err
	})
	if err != nil {
		return nil, err
	}
	v.sortFinalists(v.finalists)
	selected := slices.DeleteFunc(slices.Clone(v.finalists), func(f *finalist) bool { return !slices.Contains(trials, f.trial) })
	v.sortFinalists(selected)
	return selected, nil
}

// sortFinalists puts the best first, but after any smaller change that is nearly as good.
func (v *validation) sortFinalists(finalists []*finalist) {
	slices.SortStableFunc(finalists, func(a, b *finalist) int { return v.compareScores(a.getScore(), b.getScore(), 0, minStepGain) })
	for rest := finalists; len(rest) > 0; rest = rest[1:] {
		simplest := 0
		for i, f := range rest {
			if f.changeCount < rest[simplest].changeCount && v.isNearlyAsGood(f.getScore(), rest[0].getScore(), v.getBaseScore(), 0) {
				simplest = i
			}
		}
		f := rest[simplest]
		copy(rest[1:], rest[:simplest])
		rest[0] = f
	}
}

// isRedundant reports whether f comes from a search, and an uncertain finalist on the same cluster has as much margin
// under the objectives for no higher cost.
func (v *validation) isRedundant(f *finalist) bool {
	return f.result == nil && f.search != nil && slices.ContainsFunc(v.finalists, func(other *finalist) bool {
		return other.isUncertain() && other.Cluster == f.Cluster && other.getScore().Cost <= f.getScore().Cost &&
			slices.Max(f.getScore().objectives) > slices.Max(other.getScore().objectives)-MinImprovement
	})
}

// isMoreCertain reports whether other is uncertain, and f meets the objectives with certainty, or under every member
// of the ensemble where other does not, or more nearly so at the same cost. It is optimistic until f has been tested.
func (f *finalist) isMoreCertain(other *finalist) bool {
	if !other.isUncertain() || !f.getScore().meetsObjectives() {
		return false
	}
	return !f.isUncertain() || f.memberViolation == 0 && other.memberViolation > 0 ||
		!other.getScore().IsCheaperThan(f.getScore()) && f.memberViolation < other.memberViolation-MinImprovement
}

// beatsWinner reports whether f may replace the winner of the earlier searches. If that meets the objectives, f may
// neither cost more nor be less certain. It is optimistic until f has been tested.
func (v *validation) beatsWinner(f *finalist) bool {
	if v.winner == nil {
		return true
	}
	score, incumbent := f.getScore(), v.winner.getScore()
	switch {
	case v.minimizesCost() && incumbent.meetsObjectives() && score.Cost > incumbent.Cost*roundingTolerance, v.winner.isMoreCertain(f):
		return false
	case f.isMoreCertain(v.winner):
		return true
	}
	return v.compareScores(score, incumbent, 0, minStepGain) < 0 &&
		(f.changeCount < v.winner.changeCount || !v.isNearlyAsGood(incumbent, score, v.getBaseScore(), 0))
}

// chooseChallenger returns the first of finalists that passes its tests and beats the winner, unless a later one is
// more certain. It returns nil if there is none.
func (v *validation) chooseChallenger(ctx context.Context, finalists []*finalist) (challenger *finalist, err error) {
	isEligible := func(f *finalist) bool { return v.beatsWinner(f) && (challenger == nil || f.isMoreCertain(challenger)) }
	for _, f := range finalists {
		if v.isRedundant(f) || !isEligible(f) {
			continue
		}
		if err := v.testFinalist(ctx, f); err != nil {
			return nil, err
		}
		if f.hasPassed() && isEligible(f) {
			challenger = f
		}
	}
	return challenger, nil
}

// needsHeadroom reports whether a finalist is uncertain, or one was feasible in the search and none is outside it.
func needsHeadroom(finalists []*finalist) bool {
	return slices.ContainsFunc(finalists, (*finalist).isUncertain) ||
		slices.ContainsFunc(finalists, func(f *finalist) bool { return f.search != nil && f.getLastScore().isFeasible() }) &&
			!slices.ContainsFunc(finalists, func(f *finalist) bool { return f.getScore().isFeasible() })
}

// challengeWinner replaces the winner by the best of trials and of the finalists of s, if one beats it. s may be nil.
// If the objectives or the constraints do not hold outside the search, s is resumed once with robustHeadroom.
func (v *validation) challengeWinner(ctx context.Context, s *search, trials []*trial) error {
	if s != nil {
		selected, err := s.selectFinalists(ctx)
		if err != nil {
			return err
		}
		trials = append(trials, selected...)
	}
	finalists, err := v.addFinalists(ctx, trials)
	if err != nil {
		return err
	}
	challenger, err := v.chooseChallenger(ctx, finalists)
	if err != nil {
		return err
	}
	if s == nil || s.headroom > 0 || !needsHeadroom(finalists) {
		v.winner = cmp.Or(challenger, v.winner)
		return nil
	}
	s.headroom, s.phaseLimit = robustHeadroom, s.spent+s.budget/4
	if err := s.resumeSearch(ctx); err != nil {
		return err
	}
	return v.challengeWinner(ctx, s, trials)
}
