package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/reports/render"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study/tune"
)

type tunePointJSON struct {
	Name        string   `json:"name"`
	Role        string   `json:"role"`
	Mode        string   `json:"best_of_mode,omitempty"`
	NodeType    string   `json:"node_type,omitempty"`
	Nodes       int      `json:"nodes"`
	Spend       float64  `json:"spend"`
	MonthlyCost *float64 `json:"monthly_cost,omitempty"`
	Slowdown    float64  `json:"slowdown"`
	Met         bool     `json:"objectives_met"`
	Efficient   bool     `json:"on_frontier"`
}

func (t *tuneReport) newPointJSON(p *tune.Point) tunePointJSON {
	point := tunePointJSON{
		Name: formatPointLabel(p), Role: p.Role.String(), Mode: p.Mode, NodeType: p.Cluster.NodeType, Nodes: p.Cluster.Nodes,
		Spend: p.Cost, Slowdown: p.Slowdown, Met: p.GetObjectiveViolation() == 0 && !p.IsUncertain, Efficient: p.Efficient,
	}
	if t.isPriced {
		point.MonthlyCost = new(t.getMonthlyCost(p))
	}
	return point
}

// getMonthlyCost scales the cost of p as that of the baseline, which has the same cost window.
func (t *tuneReport) getMonthlyCost(p *tune.Point) float64 {
	return p.Cost * t.base.GetMonthlyCost() / t.base.GetCost()
}

func (t *tuneReport) formatCost(amount float64) string {
	if t.isPriced {
		return textfmt.FormatDollars(amount)
	}
	return textfmt.FormatNumber(amount) + " node-hours"
}

// formatCapacity describes the cluster of p, and its scaling.
func formatCapacity(p *tune.Point) string {
	var scaled []string
	for _, q := range p.Layout.Queues {
		if q.Scales {
			scaled = append(scaled, q.Name)
		}
	}
	nodes := fmt.Sprintf("%d × %s", p.Cluster.Nodes, cmp.Or(p.Cluster.NodeType, "node"))
	switch {
	case sim.IsSelfSizing(p.Config):
		return p.Cluster.NodeType
	case len(scaled) > 0:
		return fmt.Sprintf("%s + %s for %s", nodes, textfmt.FormatPlural(len(p.Layout.Groups)-1, "scaling cluster"), joinFirstItems(scaled, 2, "other"))
	case len(p.Layout.Groups) > 1:
		return p.Layout.Summary
	}
	return nodes
}

// formatPointLabel names a point by its config's name or, if the search made it, by its cluster and scaling.
func formatPointLabel(p *tune.Point) string {
	switch {
	case p.Role == tune.Baseline, p.Role == tune.Winner && p.Mode == "":
		return p.Name
	case p.Role == tune.Winner:
		return fmt.Sprintf("%s: %s, %s", p.Name, p.Mode, formatCapacity(p))
	case p.Role == tune.Resized:
		return fmt.Sprintf("%s on %s", p.Name, textfmt.FormatPlural(p.Cluster.Nodes, "node"))
	case p.Mode != "":
		return fmt.Sprintf("best %s, %s", p.Mode, formatCapacity(p))
	}
	return cmp.Or(p.SourceName, formatCapacity(p))
}

// formatPointStatus says whether p meets the objectives, and the constraints if it does.
func formatPointStatus(p *tune.Point) string {
	if p.IsUncertain {
		return "unknown"
	} else if p.GetObjectiveViolation() == 0 && p.SlowedName != "" {
		return "slows " + p.SlowedName
	}
	return formatObjectiveStatus(&p.Score)
}

// findTightestCheck returns the check that has the least margin, or is missed by most.
func findTightestCheck(checks []metrics.Check) (tightest metrics.Check) {
	tightest.Value = math.Inf(1)
	maxRatio := math.Inf(-1)
	for _, check := range checks {
		ratio := check.Value / check.Limit
		if check.IsLowerBound {
			ratio = 1 / ratio
		}
		if ratio > maxRatio {
			tightest, maxRatio = check, ratio
		}
	}
	return tightest
}

// findChartedObjective returns the index of the time objective for which the baseline has the least margin, or -1.
func (t *tuneReport) findChartedObjective() int {
	timeChecks := slices.DeleteFunc(slices.Clone(t.base.Checks), func(c metrics.Check) bool { return !c.IsTime() })
	return slices.Index(t.Objectives, findTightestCheck(timeChecks).Objective)
}

// addFrontier adds the table and charts of the frontier. configTables has the scenario table of each point.
func (t *tuneReport) addFrontier(report *render.Report, s *studyReport, configTables []string) {
	if len(t.Frontier) == 0 {
		return
	}
	report.AddHeading("Latency against cost")
	report.AddTable(t.buildFrontierTable())
	report.AddDetail(func() {
		for i, p := range t.Frontier {
			if p.Role == tune.Tried {
				report.AddParagraph(formatPointLabel(&p) + ":")
				report.AddCode(configTables[i])
			}
		}
	})
	frontier := t.buildFrontierChart(s, func(p *tune.Point) float64 { return p.Slowdown })
	frontier.Name, frontier.Title, frontier.Y = "frontier", "Latency against cost", chart.Axis{Label: "mean slowdown", Log: true}
	if index := t.findChartedObjective(); index >= 0 {
		o := t.Objectives[index]
		c := t.buildFrontierChart(s, func(p *tune.Point) float64 { return getCheck(p, index).Value })
		c.Name, c.Title = "objective-cost", "Cost against "+o.Text
		c.Y = chart.Axis{Label: fmt.Sprintf("%v %s of %s", o.Statistic, o.Measure, o.Scope), Seconds: true, Log: true}
		c.Panels[0].Guides = []chart.Guide{{Kind: chart.Horizontal, At: o.Limit, Label: "objective"}}
		report.Charts = append(report.Charts, c)
	}
	report.Charts = append(report.Charts, frontier)
}

// getCheck returns the check at index. A run that was stopped by overload has none, and counts as infinitely slow.
func getCheck(p *tune.Point, index int) metrics.Check {
	if index >= len(p.Checks) {
		return metrics.Check{Value: math.Inf(1)}
	}
	return p.Checks[index]
}

func (t *tuneReport) buildFrontierTable() render.Table {
	table, index := render.Table{Labels: 1, Header: []string{"", "cost", "slowdown"}}, t.findChartedObjective()
	if t.isPriced {
		table.Header = slices.Insert(table.Header, 2, "a month")
	}
	if t.hasObjectives {
		table.Header = append(table.Header, "objectives")
	}
	for _, p := range t.Frontier {
		row := []string{formatPointLabel(&p), t.formatCost(p.Cost), textfmt.FormatNumber(p.Slowdown)}
		if t.isPriced {
			row = slices.Insert(row, 2, textfmt.FormatDollars(t.getMonthlyCost(&p)))
		}
		status := formatPointStatus(&p)
		if index >= 0 {
			status += " (" + getCheck(&p, index).FormatValue() + ")"
		}
		if t.hasObjectives {
			row = append(row, status)
		}
		table.AddRow(row...)
	}
	return table
}

// buildFrontierChart plots getY against cost, with a line through the points that are lower than every cheaper one.
func (t *tuneReport) buildFrontierChart(s *studyReport, getY func(*tune.Point) float64) chart.Chart {
	lines := []chart.Line{
		{Name: "frontier", Colour: chart.Grey},
		{Name: "other configs", Colour: chart.Grey, Style: chart.Dots},
		{Name: "misses the objectives", Colour: chart.Grey, Style: chart.Crosses},
	}
	const frontier, others, missed = 0, 1, 2
	minY := math.Inf(1)
	for _, p := range t.Frontier {
		x, y := p.Cost, getY(&p)
		if math.IsInf(y, 0) || math.IsNaN(y) {
			continue
		} else if t.isPriced {
			x = t.getMonthlyCost(&p)
		}
		addPoint := func(line int, label string) {
			l := &lines[line]
			l.X, l.Y, l.Labels = append(l.X, x), append(l.Y, y), append(l.Labels, label)
		}
		if y < minY {
			minY = y
			addPoint(frontier, "")
		}
		line := others
		if p.Role <= tune.Winner {
			line, lines = len(lines), append(lines, chart.Line{Name: p.Name, Colour: s.getColour(p.Name), Style: chart.Dots})
		} else if p.GetObjectiveViolation() > 0 {
			line = missed
		}
		addPoint(line, formatPointLabel(&p))
	}
	cost := chart.Axis{Label: "cost a month", Dollars: true}
	if !t.isPriced {
		cost = chart.Axis{Label: "node-hours"}
	}
	const maxLinearRatio = 10
	minCost, maxCost := t.Frontier[0].Cost, t.Frontier[len(t.Frontier)-1].Cost
	cost.Log = minCost > 0 && maxCost > maxLinearRatio*minCost
	return chart.Chart{
		Caption: "Lower is faster, and further left is cheaper.", X: cost,
		Panels: []chart.Panel{{Lines: slices.DeleteFunc(lines, func(l chart.Line) bool { return len(l.X) == 0 })}},
	}
}
