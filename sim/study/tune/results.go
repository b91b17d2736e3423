package tune

import (
	"context"
	"slices"

	"wlmsim/sim"
	"wlmsim/sim/study"
)

// buildOutcome returns what is reported about the winner, or the baseline if there is none, and the other finalists.
func (v *validation) buildOutcome(ctx context.Context) (o *Outcome, err error) {
	o = new(Outcome)
	for _, f := range v.finalists {
		if s := f.getScore(); s.violatesOnlyClassLimits() && (o.Excluded == nil || s.Slowdown < o.Excluded.Slowdown) {
			o.Excluded = s
		}
	}
	results, chosenScore := []*study.Result{v.baseResult}, v.getBaseScore()
	if w := v.winner; w != nil {
		o.Gain, o.Tests, o.SourceName, results, chosenScore = w.gain, w.tests, w.sourceName, append(results, w.result), w.getScore()
		if o.Contributions, err = v.measureContributions(ctx); err != nil {
			return nil, err
		}
	} else if i := slices.IndexFunc(v.finalists, func(f *finalist) bool { return f.tests != nil }); i >= 0 {
		o.Tests = v.finalists[i].tests
	}
	if o.Frontier, err = v.buildFrontier(ctx); err != nil {
		return nil, err
	}
	if o.Suggestion, err = v.suggestGroup(ctx, results[len(results)-1].Candidate, chosenScore); err != nil {
		return nil, err
	}
	return o, v.setResults(ctx, v.reported, o, results)
}

// listTried returns the trials of every search.
func (t *tuner) listTried() (tried []*trial) {
	for _, s := range t.searches {
		tried = append(tried, s.tried...)
	}
	return tried
}

// getInterimOutcome returns the outcome of a search that was interrupted.
func (t *tuner) getInterimOutcome(ctx context.Context) (*Outcome, error) {
	o, chosen := &Outcome{Interrupted: true}, []sim.Candidate{t.base}
	if ranked := t.rankTrials(t.listTried(), 0); len(ranked) > 0 {
		if o.Gain = t.classifyGain(ranked[0].getLastScore(), t.evaluator.base.getLastScore()); o.Gain != None {
			chosen = append(chosen, ranked[0].Candidate)
		}
	}
	return o, t.evaluateChosen(ctx, o, chosen)
}

// evaluateChosen completes o with the results of chosen. If o is interrupted, it omits the ensemble.
func (t *tuner) evaluateChosen(ctx context.Context, o *Outcome, chosen []sim.Candidate) error {
	results, err := t.x.RunCandidates(ctx, chosen, study.Options{SkipMembers: o.Interrupted})
	if err != nil {
		return err
	}
	return t.setResults(ctx, t.x, o, results)
}

// setResults completes o with the results of the baseline and any winner.
func (t *tuner) setResults(ctx context.Context, x *study.Experiment, o *Outcome, results []*study.Result) (err error) {
	if x.Load.Replay != nil {
		x = t.original // a report names every user and label
	}
	o.Evaluation, o.Candidates, o.Simulations = x.NewEvaluation(results), len(t.listTried()), t.spent/t.replayCost
	if len(results) == 1 {
		return nil
	}
	if t.space.ListCaveats != nil {
		o.Warnings = append(o.Warnings, t.space.ListCaveats(results[1].Config)...)
	}
	o.Diff, err = x.DiffCandidates(ctx, t.base, results[1].Candidate)
	return err
}
