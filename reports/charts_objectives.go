package reports

import (
	"math"
	"slices"

	"wlmsim/model/generic"
	"wlmsim/reports/chart"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// maxChartedObjectives is the maximum number of objectives that get a panel each.
const maxChartedObjectives = 6

// newObjectivePanel returns an empty panel whose Y axis is the measure of objective, with a guide at its limit.
func newObjectivePanel(objective metrics.Objective) chart.Panel {
	axis := &chart.Axis{Seconds: true, Log: true}
	switch objective.Measure {
	case "throughput":
		axis = &chart.Axis{Rate: true}
	case "cost":
		axis = &chart.Axis{Dollars: true}
	case "completed", "queued", "spilled":
		axis = &chart.Axis{Percent: true, Tight: objective.IsLowerBound}
	}
	return chart.Panel{Title: objective.Text, Y: axis, Guides: []chart.Guide{{Kind: chart.Horizontal, At: objective.Limit, Label: "objective"}}}
}

// listResponseGuides returns a guide at the limit of each objective on one of statistics of the response time in scope.
func (s *studyReport) listResponseGuides(scope int, statistics ...metrics.Statistic) (guides []chart.Guide) {
	for _, o := range s.Objectives {
		isScope := o.Scope == getScopeName(s.Results[0], scope) || o.Scope == metrics.Total && len(s.Results[0].Classes) == 1
		if isScope && o.Measure == "response" && slices.Contains(statistics, o.Statistic) {
			guides = append(guides, chart.Guide{Kind: chart.Horizontal, At: o.Limit, Label: o.Statistic.String() + " objective"})
		}
	}
	return guides
}

// A resultSeries is results that share a line of a chart. line has its name, colour, style, X values and labels.
type resultSeries struct {
	line    chart.Line
	results []*study.Result
}

// addSeries adds to panel a line for each of series, with a cross on each overloaded result.
func addSeries(panel *chart.Panel, series []resultSeries, getValue func(*study.Result) float64) {
	marks := chart.Line{Name: "overloaded", Colour: chart.Black, Style: chart.Crosses}
	for _, s := range series {
		line := s.line
		for i, r := range s.results {
			if line.Y = append(line.Y, getValue(r)); r.HasOverload() {
				marks.X, marks.Y = append(marks.X, line.X[i]), append(marks.Y, line.Y[i])
			}
		}
		panel.Lines = append(panel.Lines, line)
	}
	if len(marks.X) > 0 {
		panel.Lines = append(panel.Lines, marks)
	}
}

// buildObjectivePanels returns a panel for each objective, with the measured value of each result of series.
func buildObjectivePanels(series []resultSeries) (panels []chart.Panel) {
	checks := series[0].results[0].Checks
	for i, check := range checks[:min(len(checks), maxChartedObjectives)] {
		panel := newObjectivePanel(check.Objective)
		addSeries(&panel, series, func(r *study.Result) float64 { return r.Checks[i].Value })
		if slices.ContainsFunc(panel.Lines, func(l chart.Line) bool {
			return slices.ContainsFunc(l.Y, func(y float64) bool { return !generic.IsFinite(y) })
		}) {
			panel.Title += " (omitted points fail)"
		}
		panels = append(panels, panel)
	}
	return panels
}

// buildCostCharts plots cost against the measure of each objective, if there are objectives and the costs differ.
func buildCostCharts(series []resultSeries) []chart.Chart {
	first, hasCostDifference := series[0].results[0], false
	series = slices.Clone(series)
	for i := range series {
		line := &series[i].line
		line.X = nil
		for _, r := range series[i].results {
			line.X = append(line.X, r.GetCost())
			hasCostDifference = hasCostDifference || math.Abs(r.GetCost()-first.GetCost()) >= 0.01
		}
	}
	if !hasCostDifference || len(first.Checks) == 0 {
		return nil
	}
	return []chart.Chart{{
		Name: "cost-and-objectives", Title: "Cost against each objective", Panels: buildObjectivePanels(series),
		X:       chart.Axis{Label: "cost of " + first.GetCostWindow().String(), Dollars: true},
		Caption: "For one workload, the leftmost point on the passing side of every dashed line is the cheapest that meets the objectives.",
	}}
}
