package reports

import (
	"math"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/scenarios"
	"wlmsim/sim/study"
)

type comparisonJSON struct {
	Config       string                    `json:"config"`
	Baseline     string                    `json:"baseline"`
	Conclusion   string                    `json:"conclusion"`
	Differences  []differenceJSON          `json:"differences"`
	ConfigDiff   []scenarios.SettingChange `json:"config_diff"`
	RouteChanges []study.RouteChange       `json:"route_changes,omitempty"`
}

type differenceJSON struct {
	Scope    string   `json:"scope"`
	Measure  string   `json:"measure"`
	Baseline *float64 `json:"baseline"`
	Value    *float64 `json:"value"`
	Change   *float64 `json:"change"`
	Low      *float64 `json:"low"`
	High     *float64 `json:"high"`
	Verdict  string   `json:"verdict"`
}

// maxConclusions is the number of configs, besides the baseline, up to which each has its own sentence in the verdict.
const maxConclusions = 3

// BuildCompareReport sets the configs side by side, against the first. isExportable is true if all are in the scenario's own file.
func BuildCompareReport(review *study.Review, isExportable bool) *render.Report {
	s, comparisons := newStudyReport(review.Evaluation), review.Comparisons
	base, data := s.Results[0], s.toJSON()
	report := &render.Report{Title: s.getTitle(), JSON: &data, Warnings: s.Warnings, Charts: s.listObservedCharts()}
	addReplayMatch(report, s.Experiment)
	addGate(report, review)
	addConfigDiff(report, review.Diffs...)
	s.addRouteNote(report, review.Diffs...)
	data.Gate = newGateJSON(review.Gate)
	report.AddVerdict("The baseline is " + formatHeadline(base, chooseResponseUnit(s.Results...)))
	var conclusions []string
	for i, r := range s.Results[1:] {
		c := comparisons[i]
		data.Comparisons = append(data.Comparisons, newComparisonJSON(base, r, c))
		data.Comparisons[i].RouteChanges = review.Diffs[i].Routes
		conclusions = append(conclusions, formatConclusion(base, r, c)+formatResultStatus(r))
	}
	const maxSummaryBytes = 650
	isBrief := len(conclusions) <= 1 || len(conclusions) <= maxConclusions && len(strings.Join(conclusions, "")) <= maxSummaryBytes
	switch {
	case isBrief:
		report.AddVerdict(conclusions...)
	case len(conclusions) <= maxConclusions:
		report.AddEvidence(func() { report.AddVerdict(conclusions...) })
		report.AddSummary(func() { report.AddList(s.summarizeConfigs(comparisons)...) })
	default:
		report.AddVerdict(s.summarizeConfigs(comparisons)...)
		report.AddEvidence(func() {
			report.AddTable(s.buildSummaryTable(comparisons))
			report.AddList(conclusions...)
		})
	}
	data.Verdict, report.Rows = report.Verdict, s.buildComparisonRows(comparisons)

	report.AddSummary(func() {
		s.addCompareSummary(report, comparisons)
		for i := range comparisons {
			s.addTerminations(report, 1+i)
		}
	})
	report.AddEvidence(func() { s.addCompareEvidence(report, comparisons, data.Configs) })
	report.NextCommand = s.chooseNextCommand("tune")
	if winner := findConfigToExport(review); isExportable && winner != nil {
		report.NextCommand = s.formatCommand("export") + " --config " + textfmt.QuoteShellArgument(winner.Name)
	}
	addClientTable(report, s.Experiment)
	s.addAssumptions(report)
	report.BuildDecision = func() render.Decision { return s.buildReviewDecision(review) }
	return report
}

// findConfigToExport returns the only alternative to the baseline if it changes WLM settings, has a gain and fails no check, or else nil.
func findConfigToExport(review *study.Review) *study.Result {
	if len(review.Results) != 2 || review.Gate != nil && !review.Gate.IsPassed {
		return nil
	}
	p := newProposal(review.Results[0], review.Results[1], review.Diffs[0], review.Comparisons[0])
	hasGain := len(p.effects[study.Better]) > 0 || p.comparison[0][study.Cost].Verdict == study.Better || p.baseline.MissesObjective()
	if !hasGain || !p.changesWLMSettings() || p.result.HasReplayMismatch || p.result.MissesObjective() {
		return nil
	}
	return p.result
}

// addCompareEvidence adds every table of a comparison.
func (s *studyReport) addCompareEvidence(report *render.Report, comparisons []study.Comparison, configs []configJSON) {
	measures := s.listShownMeasures()
	report.AddHeading("Side by side")
	report.AddOnlyIn(render.InMarkdown, func() { report.AddTable(*s.buildComparisonTable(comparisons, measures, 0, len(comparisons))) })
	report.AddOnlyIn(render.InText|render.InHTML, func() {
		// Each table holds the baseline, and as many of the other configs as fit the terminal's width.
		for from, until := 0, 0; until < max(1, len(comparisons)); from = until {
			for until++; until < len(comparisons) && s.buildComparisonTable(comparisons, measures, from, until+1).FitsTerminal(); {
				until++
			}
			report.AddTable(*s.buildComparisonTable(comparisons, measures, from, min(until, len(comparisons))))
		}
	})
	if len(comparisons) > 0 {
		report.AddParagraph(s.describeNotation(comparisons, measures))
	}
	addJobComparison(report, s.Results)
	report.AddTable(buildObjectiveTable(s.Results))
	report.AddHeading("Findings")
	for i, config := range configs {
		if len(config.Findings) > 0 {
			report.Blocks = append(report.Blocks, render.Block{
				Text: "Under " + config.Name + ":", Points: config.Findings[:min(len(config.Findings), 2)],
			})
		}
		s.addTerminations(report, i)
	}
	report.AddDetail(func() {
		report.AddTable(buildPredictionTable(s.Results...))
		report.AddTable(buildLengthTable(s.Results...))
		for _, r := range s.Results {
			report.AddHeading(formatConfigTitle(r))
			report.AddTable(buildOutcomeTable(r))
			report.AddTable(buildTimeTable(r))
			report.AddTable(buildQueueTable(r))
			report.AddTable(buildCauseTable(r))
			report.AddCells(r.GetReportCells())
			report.AddParagraph(formatOverview(r))
		}
	})
}

func newComparisonJSON(base, r *study.Result, c study.Comparison) comparisonJSON {
	out := comparisonJSON{Config: r.Name, Baseline: base.Name, Conclusion: formatConclusion(base, r, c), ConfigDiff: scenarios.DiffConfigs(base.Candidate, r.Candidate)}
	for scope := range c {
		for m, d := range c[scope] {
			if (scope == 0 || study.Measure(m) != study.Cost) && (study.Measure(m) != study.JobDuration || !math.IsNaN(d.Base)) {
				out.Differences = append(out.Differences, differenceJSON{
					getScopeName(base, scope), study.Measure(m).String(), toNullable(d.Base), toNullable(d.Value),
					toNullable(d.GetChange()), toNullable(d.GetLow()), toNullable(d.GetHigh()), d.Verdict.String(),
				})
			}
		}
	}
	return out
}

// buildComparisonRows adds the change in mean and p95 response to the rows of the total and the classes.
func (s *studyReport) buildComparisonRows(comparisons []study.Comparison) render.Table {
	t := buildStatsRows(s.Results)
	t.Header = append(t.Header, "response_mean_change_s", "response_mean_margin_s", "response_mean_verdict",
		"response_p95_change_s", "response_p95_margin_s", "response_p95_verdict")
	rows := t.Rows
	for config, r := range s.Results {
		scopeCount := 1 + len(r.Classes)
		rowCount := scopeCount + len(listShownQueues(r))
		for scope := range rowCount {
			for _, m := range []study.Measure{study.MeanResponse, study.P95Response} {
				if config == 0 || scope >= scopeCount {
					rows[scope] = append(rows[scope], "", "", "")
				} else {
					d := comparisons[config-1][scope][m]
					rows[scope] = append(rows[scope], formatUnrounded(d.GetChange()), formatUnrounded(d.Margin), d.Verdict.String())
				}
			}
		}
		rows = rows[rowCount:]
	}
	return t
}

// buildComparisonTable has the baseline and the comparisons with indices in [from, until).
func (s *studyReport) buildComparisonTable(comparisons []study.Comparison, measuresByScope [][]study.Measure, from, until int) *render.Table {
	base, unit := s.Results[0], chooseResponseUnit(s.Results...)
	t := &render.Table{Labels: 2, Header: []string{"", "", base.Name}}
	for _, r := range s.Results[1+from : 1+until] {
		t.Header = append(t.Header, r.Name, "change")
	}
	for scope, measures := range measuresByScope {
		name := getScopeTitle(base, scope)
		for _, m := range measures {
			values := []float64{computeSupportedValue(m, base, scope)}
			for _, c := range comparisons {
				values = append(values, c[scope][m].Value)
			}
			cells := formatInUnit(m, unit, values...)
			row := []string{name, m.String(), cells[0]}
			for i := from; i < until; i++ {
				row = append(row, cells[1+i], formatChange(m, comparisons[i][scope][m], unit))
			}
			t.AddRow(row...)
			t.SetPriority(getChangePriority(comparisons, scope, m))
			for i, c := range comparisons[from:until] {
				t.SetStatus(4+2*i, getCellStatus(m, &c[scope]))
			}
			name = ""
		}
	}
	return t
}

// getCellStatus returns the status of d[m]. It is Plain for a time that falls while more queries fail, or the
// reverse, since the two values then cover different queries.
func getCellStatus(m study.Measure, d *[study.MeasureCount]study.Difference) render.CellStatus {
	if m.IsTime() && d[m].GetChange()*d[study.FailedShare].GetChange() < 0 {
		return render.Plain
	}
	return map[study.Verdict]render.CellStatus{study.Better: render.Good, study.Worse: render.Bad}[d[m].Verdict]
}

// listShownMeasures returns the measures that get a row of the comparison table, by scope.
func (s *studyReport) listShownMeasures() [][]study.Measure {
	byScope := make([][]study.Measure, 1+len(s.Results[0].Classes))
	if len(byScope) == 2 {
		byScope = byScope[:1] // the only class is the total
	}
	for scope := range byScope {
		for m := range study.MeasureCount {
			hasMeasure := func(r *study.Result) bool { return m.ComputeFrom(r.Summary, scope) > 0 }
			if (m <= study.MeanWait || slices.ContainsFunc(s.Results, hasMeasure)) && (m < study.Throughput || scope == 0) {
				byScope[scope] = append(byScope[scope], m)
			}
		}
	}
	return byScope
}
