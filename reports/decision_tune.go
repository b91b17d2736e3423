package reports

import (
	"fmt"

	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/study/tune"
)

// buildDecision proposes the winner of the search, unless the baseline is kept.
func (t *tuneReport) buildDecision(s *studyReport) render.Decision {
	if t.Gain == tune.None {
		return s.buildDecision()
	}
	p := newProposal(t.base, t.GetWinner(), t.Diff, s.CompareResults(t.base, t.GetWinner()))
	var results []string
	for _, test := range t.Tests {
		results = append(results, fmt.Sprintf("%s (%v)", formatRatioError(test.Score.Slowdown/test.Base.Slowdown), test.Kind))
	}
	if len(results) > 0 {
		p.validation = []string{fmt.Sprintf("The search tried %s. In the tests of this one, mean slowdown changes by %s.",
			textfmt.FormatPlural(t.Candidates, "config"), textfmt.JoinList(results))}
	}
	if !t.wasValidatedOn(tune.HeldOutTime) && !t.wasValidatedOn(tune.FreshSeeds) {
		p.validation = append(p.validation, "It was not confirmed on queries that the search never saw, so its gain may be overstated.")
	}
	decision := s.buildDecision(p)
	decision.Verdict = []string{t.formatVerdict()[0], p.summarizeEffects()}
	return decision
}
