package reports

import (
	"fmt"

	"wlmsim/model/calibrate"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/study"
)

const confidenceHeading = "How sure we are, and why"

// describeConfidence says which of the proposal's effects are established, and which measurement would determine the others.
func (p *proposal) describeConfidence() string {
	const maxNamedClasses = 4
	if p.result.HasReplayMismatch {
		return "Do not approve the change on this report."
	}
	text := "No gain or loss is established."
	if count := len(p.effects[study.Better]) + len(p.effects[study.Worse]); count > 0 && p.result.GetPrediction(0) == nil {
		text = "The gains and losses above hold in the simulation, for the workload as the scenario describes it."
	} else if count > 0 {
		text = "The direction of each gain and loss above holds over its whole interval. Its size may be anywhere in that interval."
	}
	if names := p.listClassNames(study.Unknown); len(names) > 0 {
		text += fmt.Sprintf(" For %s, an effect is unknown, and may be a loss. %s",
			joinFirstItems(names, maxNamedClasses, "other"), describeMeasurement(study.GetMeasurement(p.baseline, p.result)))
	}
	if names := p.listClassNames(study.Inconclusive); len(names) > 0 {
		text += fmt.Sprintf(" There is too little evidence to tell for %s.", joinFirstItems(names, maxNamedClasses, "other"))
	}
	return text
}

// listConfidenceReasons states the evidence for the figures of results, and its limits.
func (s *studyReport) listConfidenceReasons(results ...*study.Result) (reasons []string) {
	switch {
	case s.GetReplayScore() == nil:
		reasons = append(reasons, "There are no recorded times, so the simulation was not checked against a real warehouse, "+
			"and no interval includes the model's own error.")
		if s.Load.IsRandom() {
			reasons = append(reasons, fmt.Sprintf("The workload is random, and the figures are of %s.", textfmt.FormatPlural(s.Replications, "replication")))
		}
	case !s.MatchesRecording():
		reasons = append(reasons, describeReplayMatch(s.Replay))
	default:
		reasons = append(reasons, describeReplayMatch(s.Replay)+" That checks the import and the recorded config, but not a prediction for another.",
			describeContentionBasis(s.Replay.Fit))
		unit := chooseResponseUnit(s.Results...)
		for _, r := range results {
			if prediction := r.GetPrediction(0); prediction != nil && r.Members != nil {
				reasons = append(reasons, fmt.Sprintf("Under %s, the mean response of all queries is %s, with a 90%% prediction interval of %s. "+
					"The interval covers %s of what the recording leaves undetermined, and assumes that the recording is typical.", r.Name,
					unit.FormatSeconds(r.Total.Response.GetMean()), formatTimeInterval(prediction.Mean, unit),
					textfmt.FormatPlural(len(r.Members), "alternative model")))
			}
		}
	}
	for _, r := range results {
		if r.HasOverload() {
			reasons = append(reasons, r.Name+" is overloaded, so its times grow with the length of the run.")
		}
	}
	return reasons
}

func describeContentionBasis(fit calibrate.Fit) string {
	return "The contention between running queries " + map[calibrate.Basis]string{
		calibrate.Fitted:    fmt.Sprintf("was fitted to %s recorded runs.", textfmt.FormatCount(int64(fit.Runs))),
		calibrate.Given:     "was set by the scenario, not measured.",
		calibrate.NoRepeats: "is a default, since too few recorded queries repeat to measure it.",
		calibrate.NoOverlap: "is a default, since the recorded concurrency varies too little to measure it.",
	}[fit.Basis]
}

// buildReplayEvidence sets each class's recorded figures beside its replayed ones, in a table that fits a narrow viewport. It is nil
// without recorded times.
func (s *studyReport) buildReplayEvidence() []render.Block {
	score := s.GetReplayScore()
	if score == nil {
		return nil
	}
	var section render.Report
	section.AddHeading("Recorded beside replayed")
	section.AddParagraph(fmt.Sprintf("The replay is under %s, and times are of completed queries.", s.Replay.Input.Candidate.Name))
	table := render.Table{Labels: 2, Header: []string{"class (queries)", "", "recorded", "replayed"}}
	scopes := study.ListScoredScopes(score)
	unit, figures := chooseScoreUnit(scopes...), scoreFigures
	if !s.Replay.SpillsRecorded {
		figures = figures[:len(figures)-1] // the last is the spilled share
	}
	for _, scope := range scopes {
		title := fmt.Sprintf("%s (%s)", getScoreTitle(score, scope), textfmt.FormatCount(scope.Recorded.Arrived))
		for _, figure := range figures {
			if figure.getValue(&scope.Recorded) > 0 || figure.getValue(&scope.Predicted) > 0 {
				table.AddRow(title, figure.name, figure.formatValue(&scope.Recorded, unit), figure.formatValue(&scope.Predicted, unit))
				title = ""
			}
		}
	}
	section.AddTable(table)
	return section.Blocks
}
