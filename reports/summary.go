package reports

import (
	"math"

	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// formatCommand returns the command line that runs subcommand on the scenario.
func (s *studyReport) formatCommand(subcommand string) string {
	return "wlmsim " + subcommand + " " + textfmt.FormatScenarioArgument(s.Scenario.Path)
}

// chooseNextCommand returns subcommand, or backtest if the replay does not match, since that shows where it differs.
func (s *studyReport) chooseNextCommand(subcommand string) string {
	if !s.MatchesRecording() {
		return s.formatCommand("backtest")
	}
	if len(s.Results) == 1 && len(s.Configs) > 1 {
		return s.formatCommand(subcommand) + " --config " + textfmt.QuoteShellArgument(s.Results[0].Name)
	}
	return s.formatCommand(subcommand)
}

// addRunSummary adds the default output of run below its verdict.
func (s *studyReport) addRunSummary(report *render.Report, configs []configJSON) {
	var findings, overviews []string
	for i, r := range s.Results {
		prefix, limit := "", len(configs[i].Findings)
		if len(s.Results) > 1 {
			prefix, limit = r.Name+": ", min(limit, 1)
		}
		for _, finding := range configs[i].Findings[:limit] {
			findings = append(findings, prefix+finding)
		}
		overview := prefix + formatThroughputIdentity(&r.Total)
		if r.GetCost() > 0 {
			overview += " Cost " + textfmt.FormatDollars(r.GetMonthlyCost()) + " a month."
		}
		overviews = append(overviews, overview)
	}
	report.AddList(findings...)
	if len(s.Results) == 1 {
		report.AddTable(buildClassTable(s.Results[0]))
		s.addTerminations(report, 0)
		report.AddParagraph(formatOverview(s.Results[0]))
		report.NextCommand = s.chooseNextCommand("explain")
		return
	}
	report.AddList(overviews...)
	report.AddTable(buildConfigClassTable(s.Results))
	report.NextCommand = s.chooseNextCommand("compare")
}

// getScopePriority ranks a row of a summary table: the total, then classes that lose queries, then by total response plus wait time.
func getScopePriority(scope int, stats *metrics.Stats) float64 {
	if scope == 0 {
		return math.Inf(1)
	}
	const secondsPerLostQuery = 1e12
	seconds := float64(stats.CountLost()) * secondsPerLostQuery
	if count := stats.Response.GetCount(); count > 0 {
		seconds += float64(count) * (stats.Response.GetMean() + stats.Wait.GetMean())
	}
	return seconds
}

// buildConfigClassTable has a row for each class under each config. A class has one priority under all of them.
func buildConfigClassTable(results []*study.Result) render.Table {
	t := render.Table{Labels: 2, Header: []string{"response time", "config", "not completed", "spilled", "mean", "p95", "mean wait"}}
	var times [][]float64
	scopeCount := 1 + len(results[0].Classes)
	if scopeCount == 2 {
		scopeCount = 1 // the only class is the total
	}
	for scope := range scopeCount {
		var priority float64
		for _, r := range results {
			priority = max(priority, getScopePriority(scope, study.GetScopeStats(r.Summary, scope)))
		}
		for _, r := range results {
			stats := study.GetScopeStats(r.Summary, scope)
			t.AddRow(getScopeTitle(r, scope), r.Name, textfmt.FormatPercent(stats.GetShare(stats.CountFailed())), textfmt.FormatPercent(stats.GetShare(stats.Spilled)))
			t.SetPriority(priority)
			times = append(times, listTimes(&stats.Response, &stats.Wait))
		}
	}
	appendTimeColumns(&t, times)
	return t
}
