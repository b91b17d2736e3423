package reports

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// formatFailedShare returns the share of failed queries, which response times omit, or "" if there are none.
func formatFailedShare(stats *metrics.Stats) string {
	if stats.CountFailed() == 0 {
		return ""
	}
	return textfmt.FormatPercent(stats.GetShare(stats.CountFailed())) + " failed"
}

// formatBarLabel formats a time at the end of its bar.
func formatBarLabel(unit model.TimeUnit, seconds float64, stats *metrics.Stats, showsFailures bool) string {
	switch {
	case stats.CountArrived() == 0:
		return "no queries"
	case stats.Response.GetCount() == 0:
		return "none completed"
	case math.IsNaN(seconds):
		return "too few queries"
	case showsFailures && stats.CountFailed() > 0:
		return unit.FormatSeconds(seconds) + ", " + formatFailedShare(stats)
	}
	return unit.FormatSeconds(seconds)
}

func (s *studyReport) buildPercentileChart() chart.Chart {
	c := chart.Chart{
		Name: "latency-percentiles", Title: "Response time percentiles", Caption: "Of completed queries. Each panel has its own scale.",
	}
	if s.GetReplayScore() != nil {
		c.Caption += " The whisker of p95 is its 90% prediction interval."
	} else if s.Replications > 1 && s.HasChartData() {
		c.Caption += " Whiskers are 95% intervals over the replications, where each has enough queries."
	}
	for _, st := range study.ChartPercentiles {
		c.X.Categories = append(c.X.Categories, st.String())
	}
	for _, scope := range s.listChartedScopes() {
		var values []float64
		for _, r := range s.Results {
			for _, st := range study.ChartPercentiles {
				values = append(values, st.ComputeIfSupported(&study.GetScopeStats(r.Summary, scope).Response))
			}
		}
		unit := model.ChooseCommonUnit(values...)
		panel := chart.Panel{
			Title: getScopeTitle(s.Results[0], scope), Y: &chart.Axis{Seconds: true, Unit: unit}, Guides: s.listResponseGuides(scope, study.ChartPercentiles[:]...),
		}
		for i, guide := range panel.Guides { // a label in the panel would cover those of the bars
			panel.Title, panel.Guides[i].Label = panel.Title+", dashed: "+guide.Label, ""
		}
		for config, r := range s.Results {
			stats, bars := study.GetScopeStats(r.Summary, scope), s.newLine(r, chart.Bars)
			for i, st := range study.ChartPercentiles {
				value, margin := st.ComputeIfSupported(&stats.Response), s.ComputePercentileMargin(config, scope, i)
				bars.X = append(bars.X, float64(i))
				bars.Y = append(bars.Y, value)
				bars.Labels = append(bars.Labels, formatBarLabel(unit, value, stats, i == 0))
				whisker := study.Interval{Low: value - margin, High: value + margin}
				if p := r.GetPrediction(scope); p != nil && st == metrics.P95 {
					whisker = p.P95
				}
				bars.Low, bars.High = append(bars.Low, whisker.Low), append(bars.High, whisker.High)
			}
			panel.Lines = append(panel.Lines, bars)
		}
		c.Panels = append(c.Panels, panel)
	}
	return c
}

func (s *studyReport) buildDistributionChart() chart.Chart {
	c := chart.Chart{
		Name: "latency-distribution", Title: "Response time, out to the tail", X: chart.Axis{Label: "percentile", Tail: true},
		Caption: "Of completed queries; lower is better. Each step to the right is ten times rarer, " +
			"as far as the number of queries allows.",
	}
	for _, scope := range s.listChartedScopes() {
		panel := chart.Panel{Title: getScopeTitle(s.Results[0], scope), Y: &chart.Axis{Seconds: true, Log: true}}
		panel.Guides = s.listResponseGuides(scope, metrics.P50, metrics.P90, metrics.P95, metrics.P99, metrics.Max)
		for _, r := range s.Results {
			stats, line := study.GetScopeStats(r.Summary, scope), s.newLine(r, chart.Joined)
			line.X, line.Y = sampleTail(&stats.Response)
			if len(line.X) > 0 {
				line.Labels = append(make([]string, len(line.X)-1), formatFailedShare(stats))
			}
			panel.Lines = append(panel.Lines, line)
		}
		c.Panels = append(c.Panels, panel)
	}
	return c
}

// sampleTail returns times at evenly spaced points of a chart.Axis that has Tail set. It starts at p10, so that
// one very short query does not set the scale, and ends where just one query is slower.
func sampleTail(h *metrics.Histogram) (slowerShares, seconds []float64) {
	const pointCount, start = 100, 0.9
	n, cumulativeCount := h.GetCount(), int64(0)
	if n < 3 {
		return []float64{0.5}, []float64{metrics.P50.ComputeIfSupported(h)}
	}
	var ranks []int64
	for i := range pointCount + 1 {
		ranks = append(ranks, min(n-1, metrics.GetRank(1-start*math.Pow(1/(start*float64(n)), float64(i)/pointCount), n)))
	}
	ranks = slices.Compact(ranks)
	for t, count := range h.IterateValues() {
		for cumulativeCount += count; len(ranks) > 0 && ranks[0] <= cumulativeCount; ranks = ranks[1:] {
			slowerShares = append(slowerShares, float64(n-ranks[0])/float64(n))
			seconds = append(seconds, t.ToSeconds())
		}
	}
	return slowerShares, seconds
}

func (s *studyReport) buildBreakdownChart() chart.Chart {
	c := chart.Chart{
		Name: "time-breakdown", Title: "Where the time goes", Caption: "The mean response time of completed queries, in its parts.",
	}
	var rows []*metrics.Stats
	if only := s.Results[0]; len(s.Results) == 1 {
		for _, scope := range s.listChartedScopes() {
			c.X.Categories = append(c.X.Categories, getScopeTitle(only, scope))
			rows = append(rows, study.GetScopeStats(only.Summary, scope))
		}
		c.Panels = append(c.Panels, buildBreakdownPanel(formatConfigLabel(only), rows))
		return c
	}
	for _, r := range s.Results {
		c.X.Categories = append(c.X.Categories, formatConfigLabel(r))
	}
	for _, scope := range s.listChartedScopes() {
		rows = nil
		for _, r := range s.Results {
			rows = append(rows, study.GetScopeStats(r.Summary, scope))
		}
		c.Panels = append(c.Panels, buildBreakdownPanel(getScopeTitle(s.Results[0], scope), rows))
	}
	c.Caption, c.Columns = c.Caption+" Each panel has its own scale.", min(2, 1+len(c.Panels)/4)
	return c
}

// buildBreakdownPanel has a bar for each row, of its time waiting, running and spilling.
func buildBreakdownPanel(title string, rows []*metrics.Stats) chart.Panel {
	var indices, waiting, running, spilling []float64
	var labels []string
	means := make([]float64, len(rows))
	for i, stats := range rows {
		means[i] = stats.Response.GetMean()
	}
	unit := model.ChooseCommonUnit(means...)
	for i, stats := range rows {
		spill := metrics.DivideOrZero(stats.Spilling/float64(model.Second), float64(stats.Run.GetCount()))
		indices = append(indices, float64(i))
		waiting = append(waiting, stats.Wait.GetMean())
		running = append(running, stats.Run.GetMean()-spill)
		spilling = append(spilling, spill)
		labels = append(labels, formatBarLabel(unit, means[i], stats, true))
	}
	return chart.Panel{Title: title, Y: &chart.Axis{Seconds: true, Unit: unit}, Lines: []chart.Line{
		{Name: "waiting", Colour: chart.GetOtherColour(4), Style: chart.Stacked, X: indices, Y: waiting},
		{Name: "running", Colour: chart.GetOtherColour(3), Style: chart.Stacked, X: indices, Y: running},
		{Name: "spilling", Colour: chart.GetOtherColour(5), Style: chart.Stacked, X: indices, Y: spilling, Labels: labels},
	}}
}
