package reports

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/study"
)

type gateJSON struct {
	Passed      bool             `json:"passed"`
	Threshold   float64          `json:"threshold"`
	Configs     []string         `json:"configs"`
	Regressions []regressionJSON `json:"regressions"`
	Unconfirmed []regressionJSON `json:"unconfirmed"`
}

type regressionJSON struct {
	Config   string  `json:"config"`
	Scope    string  `json:"scope"`
	Measure  string  `json:"measure"`
	Baseline float64 `json:"baseline"`
	Value    float64 `json:"value"`
}

func newGateJSON(gate *study.Gate) *gateJSON {
	if gate == nil {
		return nil
	}
	convertRegressions := func(regressions []study.Regression) []regressionJSON {
		out := []regressionJSON{}
		for _, r := range regressions {
			out = append(out, regressionJSON{r.Config, r.Class, r.Measure.String(), r.Base, r.Value})
		}
		return out
	}
	return &gateJSON{gate.IsPassed, gate.Threshold, gate.Configs, convertRegressions(gate.Regressions), convertRegressions(gate.Unconfirmed)}
}

// addGate adds the outcome of the review's gate, if it has one.
func addGate(report *render.Report, review *study.Review) {
	gate := review.Gate
	if gate == nil {
		return
	}
	if !review.MatchesRecording() {
		report.AddVerdict(fmt.Sprintf("Gate FAILED: the replay does not match its recording, so %s cannot be checked.", textfmt.JoinList(gate.Configs)))
		return
	}
	threshold, unit := fmt.Sprintf("%.4g%%", 100*gate.Threshold), chooseResponseUnit(review.Results...)
	var passedSentences []string // they follow the failures, which a summary must not truncate first
	for _, config := range gate.Configs {
		if regressions := formatRegressions(gate.Regressions, config, unit); regressions != "" {
			report.AddVerdict(fmt.Sprintf("Gate FAILED for %s, at a threshold of %s: %s.", config, threshold, regressions))
			continue
		}
		sentence := fmt.Sprintf("Gate passed for %s: no class is shown to be more than %s slower.", config, threshold)
		if unconfirmed := formatRegressions(gate.Unconfirmed, config, unit); unconfirmed != "" {
			sentence += fmt.Sprintf(" Over the threshold, but not statistically significant: %s.", unconfirmed)
		}
		passedSentences = append(passedSentences, sentence)
	}
	report.AddVerdict(passedSentences...)
}

// formatRegressions lists the regressions of config, or returns "" if it has none.
func formatRegressions(regressions []study.Regression, config string, unit model.TimeUnit) string {
	const maxNamedRegressions = 4
	var phrases []string
	for _, r := range regressions {
		if r.Config == config {
			values := formatInUnit(r.Measure, unit, r.Base, r.Value)
			phrases = append(phrases, fmt.Sprintf("%s %v from %s to %s", r.Class, r.Measure, values[0], values[1]))
		}
	}
	if len(phrases) == 0 {
		return ""
	}
	return joinFirstItems(phrases, maxNamedRegressions, "other")
}
