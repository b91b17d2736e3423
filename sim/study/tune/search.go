package tune

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"wlmsim/sim/runner"
	"wlmsim/sim/searchspace"
)

// minStepGain is the minimum ratio of slowdowns for which the search takes a step. It keeps settings with no effect
// out of the winner.
const minStepGain = 1.002

var errBudgetSpent = errors.New("the budget is spent")

// A search is a local search of one region.
type search struct {
	*tuner
	limits searchspace.Limits
	// maySpend is as in searchspace.WorkloadSummary.
	maySpend bool
	// headroom is the share by which every limit on a score is tightened.
	headroom float64
	trials   map[string]*trial
	tried    []*trial // in the order that they were first run
	// failureCounts has how often a move, by key and value, did not improve a trial.
	failureCounts map[[2]string]int
	// phaseLimit is the value of tuner.spent at which the current phase ends.
	phaseLimit float64
	// parameterBuffer is scratch space for proposeTrial.
	parameterBuffer []searchspace.Parameter
}

func (t *tuner) newSearch(limits searchspace.Limits) *search {
	return &search{tuner: t, limits: limits, maySpend: t.MaxCost > 0 && !t.minimizesCost(), trials: map[string]*trial{}, failureCounts: map[[2]string]int{}}
}

// getLeader returns the best trial so far, or nil.
func (s *search) getLeader() *trial {
	if ranked := s.rankTrials(s.tried, s.headroom); len(ranked) > 0 {
		return ranked[0]
	}
	return nil
}

// evaluateTrials runs the trials that may still be better than incumbent, or all if that is nil. The results do
// not depend on the order in which they finish.
func (s *search) evaluateTrials(ctx context.Context, trials []*trial, incumbent *trial) error {
	var incumbentResult *evaluationResult
	if incumbent != nil {
		incumbentResult = &incumbent.evaluationResult
	}
	var pending []*trial
	for _, c := range trials {
		stage := len(c.scores) - 1
		if !s.evaluator.isFinished(&c.evaluationResult) && !slices.Contains(pending, c) &&
			(stage < 0 || incumbent == nil || s.compareScores(c.getLastScore(), &incumbent.scores[stage], s.headroom, 1) < 0) {
			pending = append(pending, c)
		}
	}
	affordableCount := max(0, (s.phaseLimit-s.spent)/sumCosts(s.evaluator.units))
	results := make([]evaluationResult, int(min(float64(len(pending)), affordableCount)))
	err := runner.RunParallel(ctx, len(results), 0, func(ctx context.Context, i int) (err error) {
		results[i], err = s.evaluator.evaluateCandidate(ctx, pending[i].Candidate, incumbentResult, s.headroom)
		return err
	})
	if err != nil {
		return err
	}
	for i, o := range results {
		if len(pending[i].scores) == 0 {
			s.tried = append(s.tried, pending[i])
		}
		pending[i].evaluationResult = o
		s.recordSpending(sumCosts(s.evaluator.units[:len(o.slowdowns)]))
	}
	if len(results) < len(pending) {
		return errBudgetSpent
	}
	return nil
}

func (s *search) isBetter(a, b *trial) bool {
	return s.evaluator.isFinished(&a.evaluationResult) && s.compareScores(a.getLastScore(), b.getLastScore(), s.headroom, minStepGain) < 0
}

// rankTrials lists the trials that ran to the end, best first.
func (t *tuner) rankTrials(trials []*trial, headroom float64) []*trial {
	ranked := slices.DeleteFunc(slices.Clone(trials), func(c *trial) bool { return !t.evaluator.isFinished(&c.evaluationResult) })
	slices.SortStableFunc(ranked, func(a, b *trial) int { return t.compareScores(a.getLastScore(), b.getLastScore(), headroom, 1) })
	return ranked
}

// selectBest evaluates trials, and returns the best of them and incumbent.
func (s *search) selectBest(ctx context.Context, incumbent *trial, trials []*trial) (*trial, error) {
	err := s.evaluateTrials(ctx, trials, incumbent)
	for _, c := range trials {
		if s.isBetter(c, incumbent) {
			incumbent = c
		}
	}
	return incumbent, err
}

func listTrials(moves []move) []*trial {
	trials := make([]*trial, len(moves))
	for i, m := range moves {
		trials[i] = m.trial
	}
	return trials
}

// hillClimb improves from for at most rounds rounds. A round tries every single change, and then the improving
// changes combined. It omits the moves for which isSkipped is true.
func (s *search) hillClimb(ctx context.Context, from *trial, rounds int, isSkipped func(move) bool) (*trial, error) {
	for range rounds {
		choices, moves := from.choices, s.listNeighbors(from, isSkipped)
		best, err := s.selectBest(ctx, from, listTrials(moves))
		for _, m := range moves {
			if s.failureCounts[m.getKey()]++; s.isBetter(m.trial, from) {
				delete(s.failureCounts, m.getKey())
			}
		}
		if err != nil || best == from {
			return best, err
		}
		moves = slices.DeleteFunc(moves, func(m move) bool { return !s.isBetter(m.trial, from) })
		slices.SortStableFunc(moves, func(a, b move) int { return s.compareScores(a.getLastScore(), b.getLastScore(), s.headroom, 1) })
		var combined []*trial
		changed := map[string]bool{}
		for _, m := range moves {
			if !changed[m.parameter.Key] {
				changed[m.parameter.Key], choices = true, choices.WithValue(m.parameter.Key, m.value)
				if c := s.proposeTrial(choices); c != nil {
					combined = append(combined, c)
				}
			}
		}
		if from, err = s.selectBest(ctx, best, combined); err != nil {
			return from, err
		}
	}
	return from, nil
}

func (m move) getKey() [2]string { return [2]string{m.parameter.Key, m.value} }

// hasFailedRepeatedly reports whether the same change has failed to improve several trials in a row.
func (s *search) hasFailedRepeatedly(m move) bool {
	const maxFailureCount = 2
	return s.failureCounts[m.getKey()] >= maxFailureCount
}

// getShapeKey returns a key that is equal for trials that differ only in ordered parameters.
func (c *trial) getShapeKey() string {
	var parts []string
	for _, k := range c.parameters {
		if parts = append(parts, k.Key); !k.Ordered {
			parts = append(parts, k.Values[k.Index])
		}
	}
	return strings.Join(parts, "\x00")
}

// runSuccessiveHalving climbs briefly from the best start of each shape, and to a local optimum from those that
// gained most. Only the last climb retries the changes that failed elsewhere.
func (s *search) runSuccessiveHalving(ctx context.Context, starts []*trial) error {
	err := s.evaluateTrials(ctx, starts, nil)
	shapes := map[string]bool{}
	survivors := slices.DeleteFunc(s.rankTrials(starts, s.headroom), func(c *trial) (repeated bool) {
		repeated, shapes[c.getShapeKey()] = shapes[c.getShapeKey()], true
		return repeated
	})
	for _, phase := range []struct{ trialCount, rounds int }{{8, 1}, {4, 3}, {2, maxRounds}} {
		survivors = survivors[:min(len(survivors), phase.trialCount)]
		for i := 0; i < len(survivors) && err == nil; i++ {
			survivors[i], err = s.hillClimb(ctx, survivors[i], phase.rounds, s.hasFailedRepeatedly)
		}
		survivors = slices.Compact(s.rankTrials(survivors, s.headroom))
	}
	if err == nil && len(survivors) > 0 {
		_, err = s.hillClimb(ctx, survivors[0], maxRounds, skipNoMove)
	}
	if err == nil && s.minimizesCost() {
		err = s.shrinkCluster(ctx)
	}
	if errors.Is(err, errBudgetSpent) {
		return nil
	}
	return err
}

// maxRounds bounds hillClimb, which converges in far fewer rounds.
const maxRounds = 100

// runSearch searches from starts, and allows settings that raise the cost only if the objectives need them.
func (s *search) runSearch(ctx context.Context, starts []*trial) error {
	const fixedCostShare = 0.6
	end := s.spent + s.budget
	if s.phaseLimit = end; s.minimizesCost() {
		s.phaseLimit = s.spent + fixedCostShare*s.budget
	}
	err := s.runSuccessiveHalving(ctx, starts)
	if err != nil || !s.minimizesCost() {
		return err
	}
	s.phaseLimit = end
	return s.resumeSearch(ctx)
}

// resumeSearch continues from the leader, and sets maySpend if that misses the objectives.
func (s *search) resumeSearch(ctx context.Context) error {
	leader := s.getLeader()
	if leader == nil {
		return nil
	}
	s.maySpend = s.maySpend || sumViolations(leader.getLastScore().objectives, s.headroom) > 0
	return s.runSuccessiveHalving(ctx, []*trial{cmp.Or(s.proposeTrial(leader.choices), leader)})
}
