package tune

import (
	"context"
	"maps"
	"math"
	"slices"

	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// KeptGainShare is the share of the best config's gain, as a logarithm, that a smaller change must keep to win.
const KeptGainShare = 0.95

// isNearlyAsGood reports whether s has nearly all that best gains over base. Where best wins by its objectives
// or its cost, slowdown does not count.
func (sc *scorer) isNearlyAsGood(s, best, base *Score, headroom float64) bool {
	switch {
	case s.GetConstraintViolation() > best.GetConstraintViolation(), compareViolations(s, best, headroom) > 0:
		return false
	case sc.minimizesCost() && (s.Cost > best.Cost*costTolerance || compareViolations(s, best, headroom+objectiveMargin) > 0):
		return false
	case sc.minimizesCost() && sc.classifyGain(best, base) > Faster:
		return true
	}
	return math.Log(s.Slowdown/best.Slowdown) <= (1-KeptGainShare)*max(0, math.Log(base.Slowdown/best.Slowdown))
}

// countChanges returns the number of settings in which c differs from the baseline.
func (t *tuner) countChanges(c sim.Candidate) int { return len(scenarios.DiffConfigs(t.base, c)) }

// listReversions returns, for each parameter that from changes, the trial that gives it its default value,
// which is nil if that is illegal.
func (s *search) listReversions(from *trial) (moves []move) {
	// A choice for every queue at once is first expanded to one for each queue, so that it can be reverted for one.
	changed := searchspace.Choices{}
	for _, k := range from.parameters {
		if k.Index != k.DefaultIndex {
			changed[k.Key] = k.Values[k.Index]
		}
	}
	for _, k := range from.parameters {
		if k.Index == k.DefaultIndex {
			continue
		}
		choices := maps.Clone(changed)
		delete(choices, k.Key)
		if to := s.proposeTrial(choices); to != from {
			moves = append(moves, move{to, k, k.Values[k.DefaultIndex]})
		}
	}
	return moves
}

// simplifyTrial returns the smallest change to the baseline that it finds to be nearly as good as best.
func (s *search) simplifyTrial(ctx context.Context, best *trial) (*trial, error) {
	s.phaseLimit = math.Inf(1)
	isAdequate := func(c *trial) bool {
		return s.evaluator.isFinished(&c.evaluationResult) && s.isNearlyAsGood(c.getLastScore(), best.getLastScore(), s.evaluator.base.getLastScore(), s.headroom)
	}
	simplest, minCount := best, s.countChanges(best.Candidate)
	for _, c := range s.rankTrials(s.tried, s.headroom) {
		if isAdequate(c) {
			if count := s.countChanges(c.Candidate); count < minCount {
				simplest, minCount = c, count
			}
		}
	}
	// Backward elimination: each parameter is reverted once, and stays so if the result is adequate.
	attempted := map[string]bool{}
	for {
		moves := s.listReversions(simplest)
		i := slices.IndexFunc(moves, func(m move) bool { return m.trial != nil && !attempted[m.parameter.Key] })
		if i < 0 {
			return simplest, nil
		}
		attempted[moves[i].parameter.Key] = true
		if err := s.evaluateTrials(ctx, []*trial{moves[i].trial}, nil); err != nil {
			return nil, err
		}
		if count := s.countChanges(moves[i].Candidate); count <= minCount && isAdequate(moves[i].trial) {
			simplest, minCount = moves[i].trial, count
		}
	}
}

// A Contribution is the winner's score with one of its changes reverted.
type Contribution struct {
	Key string
	// IsRequired is true if the other changes are illegal without this one. There is then no Score.
	IsRequired bool
	Score
}

// measureContributions scores the winner without each of its changes in turn.
func (v *validation) measureContributions(ctx context.Context) ([]Contribution, error) {
	b, winner := v.validators[0], v.winner.trial
	if winner.search == nil || v.SkipDetail {
		return nil, nil
	}
	// A default of a new layout need not be the baseline's value, so reverting to it may be a larger change.
	changeCount := winner.search.countChanges(winner.Candidate)
	var required []Contribution
	moves := slices.DeleteFunc(winner.search.listReversions(winner), func(m move) bool {
		if m.trial == nil {
			required = append(required, Contribution{Key: m.parameter.Key, IsRequired: true})
			return true
		}
		return m.parameter.Ordered && winner.search.countChanges(m.Candidate) > changeCount
	})
	results, err := b.evaluateAll(ctx, listCandidates(listTrials(moves)))
	if err != nil {
		return nil, err
	}
	contributions := make([]Contribution, len(moves))
	for i, m := range moves {
		contributions[i] = Contribution{Key: m.parameter.Key, Score: *results[i].getLastScore()}
	}
	slices.SortStableFunc(contributions, func(x, y Contribution) int { return b.compareScores(&y.Score, &x.Score, 0, 1) })
	return append(contributions, required...), nil
}

func listCandidates(trials []*trial) []sim.Candidate {
	candidates := make([]sim.Candidate, len(trials))
	for i, c := range trials {
		candidates[i] = c.Candidate
	}
	return candidates
}
