package reports

import (
	"cmp"
	"fmt"
	"slices"

	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/sim"
	"wlmsim/sim/study"
)

// maxChartedClasses is the maximum number of classes that get a panel each.
const maxChartedClasses = 20

// listObservedCharts returns the charts, or nil if no chart data was collected.
func (s *studyReport) listObservedCharts() []chart.Chart {
	if !s.HasChartData() {
		return nil
	}
	return s.buildCharts()
}

// buildCharts returns the charts of the study. Those with a time axis are included only if HasChartData is true.
func (s *studyReport) buildCharts() []chart.Chart {
	shown := *s
	shown.Evaluation = new(*s.Evaluation)
	shown.Results = s.Results[:min(len(s.Results), chart.Colours)]
	var caption string
	if classCount := len(s.Results[0].Classes); classCount > maxChartedClasses {
		caption = fmt.Sprintf(" Of %s classes, these are the %d with the most queries.", textfmt.FormatCount(int64(classCount)), maxChartedClasses)
	}
	if slices.ContainsFunc(shown.Results, func(r *study.Result) bool { return r.Total.CountFailed() > 0 }) {
		caption += " Times leave out failed queries: those cancelled, rejected or unfinished."
	}
	charts := []chart.Chart{shown.buildPercentileChart(), shown.buildDistributionChart(), shown.buildBreakdownChart()}
	charts = append(charts, shown.buildLengthCharts()...)
	if s.HasChartData() {
		charts = append(charts, shown.buildLatencyTimeChart())
	}
	for i := range charts {
		charts[i].Caption += caption
	}
	if s.HasChartData() {
		charts = append(charts, shown.buildDepthChart(), shown.buildSlotChart())
		if groups := shown.buildGroupChart(); len(groups.Panels) > 0 {
			charts = append(charts, groups)
		}
	}
	var series []resultSeries
	for _, r := range shown.Results {
		series = append(series, resultSeries{chart.Line{Name: r.Name, Colour: s.getColour(r.Name), Style: chart.Dots, Labels: []string{r.Name}}, []*study.Result{r}})
	}
	charts = append(charts, buildCostCharts(series)...)
	charts = append(charts, shown.buildJobCharts()...)
	if len(s.Results) > chart.Colours {
		for i := range charts {
			charts[i].Caption += fmt.Sprintf(" Only the first %d of %d configs are drawn; choose others with --config.",
				chart.Colours, len(s.Results))
		}
	}
	return append(s.buildReplayCharts(), charts...)
}

// getColour returns the colour index of config. It is the config's index in the scenario, so that every command uses
// the same colour, or its index in Results if the scenario has more configs than chart.Colours.
func (s *studyReport) getColour(config string) int {
	i := slices.IndexFunc(s.Configs, func(c sim.Candidate) bool { return c.Name == config })
	if i >= 0 && len(s.Configs) <= chart.Colours {
		return i
	}
	return max(0, slices.IndexFunc(s.Results, func(r *study.Result) bool { return r.Name == config }))
}

func (s *studyReport) newLine(r *study.Result, style chart.Style) chart.Line {
	return chart.Line{Name: formatConfigLabel(r), Colour: s.getColour(r.Name), Style: style}
}

// formatConfigLabel names a config in a chart, and marks it if it is overloaded.
func formatConfigLabel(r *study.Result) string {
	if r.HasOverload() {
		return r.Name + " (overloaded)"
	}
	return r.Name
}

// listClassScopes lists the classes that get a panel, as study.GetScopeStats numbers them.
func (s *studyReport) listClassScopes() []int {
	base := s.Results[0]
	scopes := generic.ListIndices(1 + len(base.Classes))[1:]
	slices.SortStableFunc(scopes, func(a, b int) int {
		return cmp.Compare(base.Classes[b-1].CountArrived(), base.Classes[a-1].CountArrived())
	})
	return slices.Sorted(slices.Values(scopes[:min(len(scopes), maxChartedClasses)]))
}

// listChartedScopes returns scope 0 and then listClassScopes. It omits scope 0 if there is only one class.
func (s *studyReport) listChartedScopes() []int {
	if len(s.Results[0].Classes) == 1 {
		return s.listClassScopes()
	}
	return append([]int{0}, s.listClassScopes()...)
}

// formatReplicationNote returns the caption suffix of a chart that shows one of several replications.
func (s *studyReport) formatReplicationNote() string {
	if s.Replications == 1 {
		return ""
	}
	return " First replication."
}
