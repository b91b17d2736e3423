package reports

import (
	"fmt"
	"slices"

	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/study"
	"wlmsim/sim/study/tune"
)

// ExportedConfig is the text of a config: as a scenario's table, and in its vendor's format.
type ExportedConfig struct {
	Scenario string         `json:"scenario"`
	Files    []ExportedFile `json:"files"`
	Notes    []string       `json:"notes,omitempty"`
	// Frontier has the scenario table of each point of the frontier.
	Frontier []string `json:"-"`
}

// ExportedFile is one of the vendor's files.
type ExportedFile struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

type tuneJSON struct {
	studyJSON
	Tune struct {
		Baseline      string                 `json:"baseline"`
		Winner        string                 `json:"winner"`
		Keep          bool                   `json:"keep_baseline"`
		Gain          string                 `json:"gain"`
		Tests         []tuneTestJSON         `json:"tests"`
		Frontier      []tunePointJSON        `json:"frontier"`
		Suggestion    string                 `json:"suggestion,omitempty"`
		Contributions []tuneContributionJSON `json:"contributions"`
		Config        ExportedConfig         `json:"config"`
		Candidates    int                    `json:"candidates"`
		Simulations   float64                `json:"simulations"`
		Interrupted   bool                   `json:"interrupted"`
	} `json:"tune"`
}

type tuneTestJSON struct {
	On           string  `json:"on"`
	BaseSlowdown float64 `json:"baseline_slowdown"`
	Slowdown     float64 `json:"slowdown"`
	Met          bool    `json:"objectives_met"`
	Passed       bool    `json:"passed"`
}

type tuneContributionJSON struct {
	Key      string   `json:"key"`
	Slowdown *float64 `json:"slowdown_without"`
	Met      *bool    `json:"objectives_met_without"`
}

type tuneReport struct {
	*tune.Outcome
	options       *tune.Options
	base          *study.Result
	hasObjectives bool
	isPriced      bool
}

// addEvidence adds every table of the search, and the winner in its vendor's format.
func (t *tuneReport) addEvidence(report *render.Report, s *studyReport, comparisons []study.Comparison, exported ExportedConfig) {
	if t.Gain != tune.None {
		t.addContributions(report)
	}
	t.addSuggestion(report)
	report.AddHeading("Side by side")
	measures := s.listShownMeasures()
	report.AddTable(*s.buildComparisonTable(comparisons, measures, 0, len(comparisons)))
	if len(comparisons) > 0 {
		report.AddParagraph(s.describeNotation(comparisons, measures))
	}
	report.AddTable(buildObjectiveTable(s.Results))
	t.addConfirmation(report)
	t.addFrontier(report, s, exported.Frontier)
	report.Charts = append(report.Charts, s.buildCharts()...)
	if t.Gain != tune.None {
		report.AddHeading(fmt.Sprintf("%s: %s on %v", t.GetWinner().Name, t.GetWinner().Layout.Summary, t.GetWinner().Cluster))
		report.AddDetail(func() { report.AddCode(exported.Scenario) })
		for _, file := range exported.Files {
			report.AddParagraph(file.Name + ":")
			report.AddCode(file.Text)
		}
		report.AddList(exported.Notes...)
	}
}

// BuildTuneReport compares the winner of a search with the baseline, which is the config at baselineIndex.
func BuildTuneReport(outcome *tune.Outcome, options *tune.Options, baselineIndex int) *render.Report {
	s, winner := newStudyReport(outcome.Evaluation), outcome.GetWinner().Candidate
	winner.Name = options.Name
	s.Configs = append(slices.Clip(s.Configs), winner)
	exported := exportWinner(s.Scenario, baselineIndex, winner, outcome.Frontier)
	if outcome.Interrupted {
		exported.Notes = slices.Insert(exported.Notes, 0, scenarios.UnconfirmedNote)
	}
	t := &tuneReport{outcome, options, s.Results[0], len(s.Objectives) > 0, s.Results[0].GetCost() > 0}

	data := tuneJSON{studyJSON: s.toJSON()}
	var comparisons []study.Comparison
	verdict := t.formatVerdict()
	if outcome.Gain != tune.None {
		comparisons = append(comparisons, s.CompareResults(t.base, t.GetWinner()))
		data.Comparisons = append(data.Comparisons, newComparisonJSON(t.base, t.GetWinner(), comparisons[0]))
		verdict = slices.Insert(verdict, 1, data.Comparisons[0].Conclusion)
	}
	report := &render.Report{Title: s.getTitle(), Rows: s.buildComparisonRows(comparisons), Warnings: s.Warnings}
	addReplayMatch(report, s.Experiment)
	report.AddVerdict(verdict...)
	if outcome.Gain != tune.None {
		addConfigDiff(report, outcome.Diff)
		s.addRouteNote(report, outcome.Diff)
	}
	report.AddSummary(func() {
		s.addCompareSummary(report, comparisons)
		t.addSuggestion(report)
		if outcome.Gain != tune.None {
			report.AddList(exported.Notes...)
		}
	})
	report.AddEvidence(func() { t.addEvidence(report, s, comparisons, exported) })
	s.Notes = append(slices.Clone(s.Notes), t.listConstraints()...)
	s.addAssumptions(report)
	report.BuildDecision = func() render.Decision { return t.buildDecision(s) }

	result := &data.Tune
	result.Baseline = t.base.Name
	result.Winner = t.GetWinner().Name
	result.Keep = outcome.Gain == tune.None
	result.Gain = outcome.Gain.String()
	data.Verdict = report.Verdict
	result.Config = exported
	if t.Suggestion != nil {
		result.Suggestion = t.Suggestion.Statement
	}
	result.Candidates = t.Candidates
	result.Simulations = t.Simulations
	result.Interrupted = t.Interrupted
	result.Tests, result.Frontier, result.Contributions = []tuneTestJSON{}, []tunePointJSON{}, []tuneContributionJSON{}
	for _, c := range t.Contributions {
		contribution := tuneContributionJSON{Key: c.Key}
		if !c.IsRequired {
			contribution.Slowdown, contribution.Met = new(c.Slowdown), new(c.GetObjectiveViolation() == 0)
		}
		result.Contributions = append(result.Contributions, contribution)
	}
	for _, test := range t.Tests {
		result.Tests = append(result.Tests, tuneTestJSON{
			test.Kind.String(), test.Base.Slowdown, test.Score.Slowdown, test.Score.GetObjectiveViolation() == 0, test.Passed,
		})
	}
	for _, p := range t.Frontier {
		result.Frontier = append(result.Frontier, t.newPointJSON(&p))
	}
	report.JSON = data
	return report
}

func formatObjectiveStatus(s *tune.Score) string {
	if s.GetObjectiveViolation() > 0 {
		return "missed"
	}
	return "met"
}

// addContributions shows what each change gains, as the winner's figures without it.
func (t *tuneReport) addContributions(report *render.Report) {
	if len(t.Contributions) == 0 {
		return
	}
	slowdown := tune.ComputeSlowdown(t.GetWinner().Summary)
	table := render.Table{Labels: 1, Header: []string{"without the change to", "slowdown", "change"}}
	if t.hasObjectives {
		table.Header = append(table.Header, "central estimate")
	}
	hasSlowedName := slices.ContainsFunc(t.Contributions, func(c tune.Contribution) bool { return c.SlowedName != "" })
	if hasSlowedName {
		table.Header = append(table.Header, "over --max-worse")
	}
	var requiredKeys []string
	for _, c := range t.Contributions {
		if c.IsRequired {
			requiredKeys = append(requiredKeys, c.Key)
			continue
		}
		row := []string{c.Key, textfmt.FormatNumber(c.Slowdown), formatRatioError(c.Slowdown / slowdown)}
		if t.hasObjectives {
			check := findTightestCheck(c.Checks)
			row = append(row, formatObjectiveStatus(&c.Score)+", at "+check.FormatValue())
		}
		if hasSlowedName {
			row = append(row, c.SlowedName)
		}
		table.AddRow(row...)
	}
	report.AddHeading("What each change gains")
	report.AddTable(table)
	if len(requiredKeys) > 0 {
		report.AddParagraph(fmt.Sprintf("The other changes need the change to %s.", textfmt.JoinList(requiredKeys)))
	}
}

// addSuggestion adds the user group that would help, which no config of the report routes by.
func (t *tuneReport) addSuggestion(report *render.Report) {
	s := t.Suggestion
	if s == nil {
		return
	}
	gain := "bring mean slowdown to " + textfmt.FormatNumber(s.Slowdown)
	if t.hasObjectives {
		check := findTightestCheck(s.Checks)
		gain += fmt.Sprintf(" and %s to %s", check.Text, check.FormatValue())
	}
	report.AddParagraph(fmt.Sprintf("Suggestion, not confirmed: a queue of its own for the user %s would %s. "+
		"That needs a new group. Create it, import again with it in --groups, and give it a queue:", s.User, gain))
	report.AddCode(s.Statement + "\n")
}

func (t *tuneReport) addConfirmation(report *render.Report) {
	if !t.MatchesRecording() {
		return
	}
	if t.wasValidatedOn(tune.SameQueries) {
		report.AddHeading("Search")
	} else {
		report.AddHeading("Confirmation")
	}
	report.AddParagraph(fmt.Sprintf("The search tried %s, for the work of %s. "+
		"Slowdown is a class's mean response over its mean work, averaged over the classes.",
		textfmt.FormatPlural(t.Candidates, "config"), textfmt.FormatPlural(int(t.Simulations+0.5), "plain simulation")))
	other := t.GetWinner().Name
	if t.Gain == tune.None {
		other = "best other"
	}
	table := render.Table{Labels: 1, Header: []string{"slowdown on", t.base.Name, other, "change"}}
	if t.hasObjectives {
		table.Header = append(table.Header, "objectives")
	}
	for _, test := range t.Tests {
		row := []string{
			test.Kind.String(), textfmt.FormatNumber(test.Base.Slowdown), textfmt.FormatNumber(test.Score.Slowdown),
			formatRatioError(test.Score.Slowdown / test.Base.Slowdown),
		}
		if t.hasObjectives {
			row = append(row, formatObjectiveStatus(&test.Base)+", then "+formatObjectiveStatus(&test.Score))
		}
		table.AddRow(row...)
	}
	report.AddTable(table)
}

// exportWinner returns the winner as a scenario table and in its vendor's format, and a table for each point of frontier.
func exportWinner(scenario *scenarios.Scenario, baseline int, winner sim.Candidate, frontier []tune.Point) ExportedConfig {
	encodeTable := func(c sim.Candidate) string {
		return string(scenarios.EncodeConfig(scenario.BuildConfigTable(baseline, c)))
	}
	exported := ExportedConfig{Scenario: encodeTable(winner)}
	for _, p := range frontier {
		if p.Mode != "" && p.Role == tune.Tried {
			p.Name = p.Mode
		}
		exported.Frontier = append(exported.Frontier, encodeTable(p.Candidate))
	}
	export, err := scenario.ExportChange(scenario.Candidates[baseline], winner, "")
	if err != nil {
		exported.Notes = []string{err.Error()} // the search is still worth reporting
		return exported
	}
	exported.Notes = export.Notes
	for _, file := range export.Files {
		exported.Files = append(exported.Files, ExportedFile{Name: file.Path, Text: string(file.Text)})
	}
	return exported
}
