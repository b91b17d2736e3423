package reports

import (
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// BuildRunReport reports on each config in turn. If showsSnapshots is true, the summary includes the queue snapshots,
// and they are the CSV rows.
func BuildRunReport(e *study.Evaluation, showsSnapshots bool) *render.Report {
	s := newStudyReport(e)
	data := s.toJSON()
	report := &render.Report{Title: s.getTitle(), Rows: buildStatsRows(s.Results), JSON: &data, Warnings: s.Warnings, Charts: s.listObservedCharts()}
	if showsSnapshots {
		report.Rows = s.buildStatusRows()
	}
	addReplayMatch(report, s.Experiment)
	unit := chooseResponseUnit(s.Results...)
	for _, r := range s.Results {
		report.AddVerdict(formatHeadline(r, unit))
	}
	data.Verdict = report.Verdict
	report.AddSummary(func() {
		s.addRunSummary(report, data.Configs)
		for config, r := range s.Results {
			if showsSnapshots {
				report.AddRequested(func() {
					report.AddHeading(formatConfigTitle(r))
					s.addStatus(report, config)
				})
			}
		}
	})
	for config := range s.Results {
		report.AddEvidence(func() { s.addConfigSection(report, config, data.Configs[config].Findings) })
	}
	addClientTable(report, s.Experiment)
	s.addAssumptions(report)
	report.BuildDecision = func() render.Decision { return s.buildDecision() }
	return report
}

// addConfigSection adds every table of the result at index config.
func (s *studyReport) addConfigSection(report *render.Report, config int, findings []string) {
	r := s.Results[config]
	report.AddHeading(formatConfigTitle(r))
	report.AddList(findings...)
	s.addTerminations(report, config)
	report.AddTable(buildClassTable(r))
	report.AddTable(buildPredictionTable(r))
	report.AddTable(buildJobTable(r))
	report.AddTable(buildObjectiveTable([]*study.Result{r}))
	report.AddTable(buildQueueTable(r))
	report.AddCells(r.GetReportCells())
	s.addStatus(report, config)
	report.AddParagraph(formatOverview(r))
	report.AddDetail(func() {
		report.AddTable(buildCauseTable(r))
		report.AddTable(buildOutcomeTable(r))
		report.AddTable(buildTimeTable(r))
		report.AddTable(buildLengthTable(r))
	})
}

func formatConfigTitle(r *study.Result) string {
	// A config that sizes its own groups takes only the kind of node from the cluster.
	var clusters []string
	for _, group := range r.Layout.Groups {
		if text := group.Cluster.String(); !slices.Contains(clusters, text) {
			clusters = append(clusters, text)
		}
	}
	if len(clusters) == 1 && clusters[0] == r.Cluster.String() {
		return fmt.Sprintf("%s: %s on %v", r.Name, r.Layout.Summary, r.Cluster)
	}
	return fmt.Sprintf("%s: %s on groups of %s", r.Name, r.Layout.Summary, textfmt.JoinList(clusters))
}

// formatHeadline states the completion rate, response times and status of r. unit is that of the times.
func formatHeadline(r *study.Result, unit model.TimeUnit) string {
	t := &r.Total
	if t.CountArrived() == 0 {
		return r.Name + ": no query arrived."
	}
	text := r.Name + ": every query completes"
	if t.CountFailed() > 0 {
		text = fmt.Sprintf("%s: %s of queries do not complete", r.Name, textfmt.FormatPercent(t.GetShare(t.CountFailed())))
	}
	if t.Response.GetCount() > 0 {
		text += "; "
		if t.CountFailed() > 0 {
			text += "for the rest, "
		}
		text += "mean response is " + formatTotalResponse(r, metrics.Mean, unit)
	}
	if metrics.P95.IsSupported(t.Response.GetCount()) {
		text += " and p95 " + formatTotalResponse(r, metrics.P95, unit)
	}
	return text + "." + formatResultStatus(r)
}

// formatResultStatus returns the sentences, each after a space, on whether a config is overloaded and meets the objectives.
func formatResultStatus(r *study.Result) (text string) {
	if r.HasOverload() {
		text = " It is overloaded, so its times grow with the length of the run."
	}
	if missed := formatChecks(r, isKnownMiss); missed != "" {
		text += " It misses " + missed + "."
	} else if len(r.Checks) > 0 && !r.MissesObjective() {
		text += " It meets every objective."
	}
	return text + describeUnknownObjectives(r)
}

// isKnownMiss reports whether check is not met, and its outcome is not unknown.
func isKnownMiss(check metrics.Check) bool { return !check.Met && !check.Unknown }

// formatMissedObjectives lists the objectives that a result does not meet, each with what was measured.
func formatMissedObjectives(r *study.Result) string {
	return formatChecks(r, func(check metrics.Check) bool { return !check.Met })
}

func formatChecks(r *study.Result, isSelected func(metrics.Check) bool) string {
	var checks []string
	for _, check := range r.Checks {
		if isSelected(check) {
			checks = append(checks, fmt.Sprintf("%s (%s)", check.Text, check.FormatValue()))
		}
	}
	return textfmt.JoinList(checks)
}

func newOverviewRateFormatter(t *metrics.Stats) func(float64) string {
	return newRateFormatter(1, t.GetThroughput(), t.GetPerformance(), t.GetOfferedRate())
}

func formatThroughputIdentity(t *metrics.Stats) string {
	formatRate := newOverviewRateFormatter(t)
	if t.Busy == 0 { // performance is undefined
		return fmt.Sprintf("Throughput was %s.", formatRate(t.GetThroughput()))
	}
	return fmt.Sprintf("Throughput %s = concurrency %s × performance %s.",
		formatRate(t.GetThroughput()), textfmt.FormatNumber(t.GetConcurrency()), formatRate(t.GetPerformance()))
}

func formatOverview(r *study.Result) string {
	t := &r.Total
	text, formatRate := formatThroughputIdentity(t), newOverviewRateFormatter(t)
	if t.Window > 0 {
		text += fmt.Sprintf(" Offered load was %s.", formatRate(t.GetOfferedRate()))
	}
	if r.GetCost() > 0 {
		text += fmt.Sprintf(" Cost %s over %v, or %s.", textfmt.FormatDollars(r.GetCost()), r.GetCostWindow(), formatMonthlyCost(r))
	}
	return text + describeBacklog(r)
}
