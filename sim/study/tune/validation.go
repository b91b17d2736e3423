package tune

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"wlmsim/sim"
	"wlmsim/sim/runner"
	"wlmsim/sim/study"
)

// validator is an evaluator on which finalists are validated.
type validator struct {
	ValidationKind
	*evaluator
}

// A validation tests finalists on queries that the search did not simulate, and holds the winner so far.
type validation struct {
	*tuner
	// reported is the experiment whose results the user sees.
	reported *study.Experiment
	// The first validator ranks the finalists.
	validators []validator
	baseResult *study.Result
	// finalists are those of every search so far, best first.
	finalists []*finalist
	// winner is nil while the baseline is kept.
	winner *finalist
}

// newValidation prepares queries that the search does not simulate: those of the next seed or, in a recording, the
// held-out blocks.
func (t *tuner) newValidation(ctx context.Context) (*validation, error) {
	const minReplications = 10
	x, kind := *t.x, SameQueries
	v := &validation{tuner: t, reported: t.x}
	if x.Load.Replay != nil {
		kind = WholeRecording
	} else if x.Load.IsRandom() {
		x.Seed, x.Replications = x.Seed+1, max(minReplications, 2*x.Replications, 2*len(t.evaluator.units))
		v.reported, kind = &x, FreshSeeds
	}
	v.validators = []validator{{kind, &evaluator{scorer: &t.scorer, units: listReplicationUnits(v.reported, x.Replications), keepsResults: true}}}
	if t.heldOut != nil {
		v.validators = append(v.validators, validator{HeldOutTime, &evaluator{scorer: &t.scorer, units: t.heldOut}})
	}
	err := runner.RunParallel(ctx, len(v.validators), 0, func(ctx context.Context, i int) error {
		return t.runBaseline(ctx, v.validators[i].evaluator)
	})
	if err == nil {
		v.baseResult, err = v.completeResult(ctx, t.base, v.validators[0].base.centralResult)
	}
	return v, err
}

// getBaseScore returns the baseline's score on the queries that rank the finalists.
func (v *validation) getBaseScore() *Score { return v.validators[0].base.getLastScore() }

// completeResult returns the result of c in the reported experiment. central is that result without its ensemble, or nil.
func (v *validation) completeResult(ctx context.Context, c sim.Candidate, central *study.Result) (*study.Result, error) {
	if central != nil {
		return central, v.reported.ApplyEnsemble(ctx, []*study.Result{central}, study.Options{})
	}
	results, err := v.reported.RunCandidates(ctx, []sim.Candidate{c}, study.Options{})
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

// classifyGain returns the way in which s is clearly better than base.
func (sc *scorer) classifyGain(s, base *Score) Gain {
	switch violation, baseViolation := s.GetObjectiveViolation(), base.GetObjectiveViolation(); {
	case s.GetConstraintViolation() > 0:
		return None
	case base.GetConstraintViolation() > 0:
		return Affordable
	case violation == 0 && baseViolation > 0:
		return Meets
	case violation < baseViolation-MinImprovement:
		return Closer
	case violation > baseViolation:
		return None
	case sc.minimizesCost() && s.Cost < base.Cost*(1-MinImprovement):
		return Cheaper
	case s.Slowdown < base.Slowdown*(1-MinImprovement) && (s.Cost <= base.Cost*costTolerance || !sc.minimizesCost()):
		return Faster
	}
	return None
}

// isConsistentGain reports whether the 95% interval of the change in slowdown is below zero, or no unit is clearly
// worse.
func isConsistentGain(o, base *evaluationResult) bool {
	var changes []float64
	for i, slowdown := range o.slowdowns {
		if slowdown > 0 && base.slowdowns[i] > 0 {
			changes = append(changes, math.Log(slowdown/base.slowdowns[i]))
		}
	}
	return len(changes) > 0 && (stat.Mean(changes, nil)+study.ComputeMargin(changes) < 0 || slices.Max(changes) < MinImprovement)
}

// acceptsGain reports whether gain holds on this validator. On part of a recording the objectives may be
// infeasible, so it is enough not to be worse than the baseline.
func (p validator) acceptsGain(gain Gain, o *evaluationResult) bool {
	s, base := o.getLastScore(), p.base.getLastScore()
	if gain == Faster {
		return s.Slowdown < base.Slowdown*(1-MinImprovement) && isConsistentGain(o, &p.base)
	}
	return gain != None && (gain == Affordable || s.GetObjectiveViolation() <= base.GetObjectiveViolation()+MinImprovement)
}

// testMembers returns the test of f under the member of the ensemble where it gains least, if there are members.
func (v *validation) testMembers(f *finalist) (tests []Test) {
	maxLoss := math.Inf(-1)
	for i, member := range f.result.Members {
		baseMember := v.baseResult.GetMember(i)
		baseline := newBaselineMetrics(baseMember.Summary, nil, 1)
		test := Test{Kind: EnsembleMember, Base: v.scoreSummary(baseMember.Summary, nil, baseline), Score: v.scoreSummary(member.Summary, nil, baseline)}
		loss := test.Score.GetObjectiveViolation() - test.Base.GetObjectiveViolation()
		if f.gain == Faster {
			loss = math.Log(test.Score.Slowdown / test.Base.Slowdown)
		}
		if test.Passed = loss <= 0 || f.gain == Affordable; loss > maxLoss || loss == maxLoss && test.Score.Slowdown > tests[0].Score.Slowdown {
			tests, maxLoss = []Test{test}, loss
		}
	}
	return tests
}

// testFinalist sets the gain and the tests of f, unless they are set. It runs the tests in order of cost, until one fails.
func (v *validation) testFinalist(ctx context.Context, f *finalist) (err error) {
	if f.tests != nil {
		return nil
	}
	f.gain = v.classifyGain(f.getScore(), v.getBaseScore())
	for i, p := range v.validators {
		result := f.validated
		if i > 0 {
			if result, err = p.evaluateCandidate(ctx, f.Candidate, nil, 0); err != nil {
				return err
			}
		}
		if f.tests = append(f.tests, Test{p.ValidationKind, *p.base.getLastScore(), *result.getLastScore(), p.acceptsGain(f.gain, &result)}); !f.hasPassed() {
			return nil
		}
	}
	if err := v.ensureResult(ctx, f); err != nil {
		return err
	}
	f.tests = append(f.tests, v.testMembers(f)...)
	// A config with uncertain objectives is only closer to them, and does not replace a baseline that meets them.
	switch {
	case !f.isUncertain():
	case f.gain == Meets:
		f.gain = Closer
	case f.gain == Cheaper, f.gain == Faster && !v.baseResult.MissesObjective():
		f.tests[len(f.tests)-1].Passed = false
	}
	return nil
}

// ensureResult sets the result and the memberViolation of f, unless they are set.
func (v *validation) ensureResult(ctx context.Context, f *finalist) (err error) {
	if f.result != nil {
		return nil
	}
	if f.result, err = v.completeResult(ctx, f.Candidate, f.validated.centralResult); err != nil {
		return err
	}
	for _, member := range f.result.Members {
		score := v.scoreSummary(member.Summary, nil, &baselineMetrics{scale: 1})
		f.memberViolation = max(f.memberViolation, score.GetObjectiveViolation())
	}
	return nil
}
