package reports

import (
	"cmp"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/reports/chart"
	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
	"wlmsim/sim/study"
)

func (b *backtestReport) buildCharts() []chart.Chart {
	colour := b.view.getColour(b.Results[0].Name)
	c := buildScoreChart(b.Prediction, "predicted", colour, b.findPrediction)
	c.Name = "backtest"
	if b.findPrediction(&b.Prediction.Total) != nil {
		c.Caption += " Whiskers are 90% prediction intervals."
	}
	charts := []chart.Chart{c}
	if len(b.Prediction.Pairs) > 0 {
		charts = append(charts, b.buildQueryChart(listChartedScores(b.Prediction)), b.buildTimeChart())
	}
	return charts
}

// findPrediction returns the prediction intervals of a scope of b.Prediction, or nil if it has none.
func (b *backtestReport) findPrediction(scope *replay.ScopeScore) *study.Prediction {
	r := b.Results[0]
	if scope == &b.Prediction.Total {
		return r.GetPrediction(0)
	}
	if i := slices.IndexFunc(r.Classes, func(class metrics.Class) bool { return class.Name == scope.Name }); i >= 0 {
		return r.GetPrediction(1 + i)
	}
	return nil
}

// buildReplayCharts draws the recorded response times beside the replayed ones, if there are recorded times.
func (s *studyReport) buildReplayCharts() []chart.Chart {
	score := s.GetReplayScore()
	if score == nil {
		return nil
	}
	c := buildScoreChart(score, "replayed", s.getColour(s.Replay.Input.Candidate.Name), func(*replay.ScopeScore) *study.Prediction { return nil })
	c.Name = "replay"
	return []chart.Chart{c}
}

// listChartedScores returns the scopes of score that get a panel, by descending query count.
func listChartedScores(score *replay.Score) []*replay.ScopeScore {
	scopes := slices.Clone(study.ListScoredScopes(score))
	slices.SortStableFunc(scopes, func(a, b *replay.ScopeScore) int { return cmp.Compare(b.Recorded.Arrived, a.Recorded.Arrived) })
	return scopes[:min(len(scopes), 1+maxChartedClasses)]
}

// newScoreLines returns the empty lines of the recorded and the simulated figures.
func newScoreLines(simulatedName string, colour int, style chart.Style) []chart.Line {
	return []chart.Line{{Name: "recorded", Colour: chart.Grey, Style: style}, {Name: simulatedName, Colour: colour, Style: style}}
}

// buildScoreChart has a panel of bars for each scope. findPrediction returns a scope's intervals, or nil.
func buildScoreChart(score *replay.Score, simulatedName string, colour int, findPrediction func(*replay.ScopeScore) *study.Prediction) chart.Chart {
	c := chart.Chart{Title: "Response time, recorded and " + simulatedName, Caption: "Of completed queries. Each panel has its own scale."}
	statistics := []metrics.Statistic{metrics.Mean, metrics.P50, metrics.P95}
	for _, statistic := range statistics {
		c.X.Categories = append(c.X.Categories, statistic.String())
	}
	for _, scope := range listChartedScores(score) {
		unit, lines := chooseScoreUnit(scope), newScoreLines(simulatedName, colour, chart.Bars)
		for i, side := range []*replay.OutcomeStats{&scope.Recorded, &scope.Predicted} {
			bars := &lines[i]
			bars.X, bars.Y = []float64{0, 1, 2}, listStatistics(&side.Response, statistics...)
			bars.Labels = formatInUnit(study.MeanResponse, unit, bars.Y...)
		}
		if p := findPrediction(scope); p != nil {
			lines[1].Low, lines[1].High = []float64{p.Mean.Low, math.NaN(), p.P95.Low}, []float64{p.Mean.High, math.NaN(), p.P95.High}
		}
		c.Panels = append(c.Panels, chart.Panel{Title: getScoreTitle(score, scope), Y: &chart.Axis{Seconds: true, Unit: unit}, Lines: lines})
	}
	return c
}

func (b *backtestReport) buildQueryChart(scopes []*replay.ScopeScore) chart.Chart {
	c := chart.Chart{
		Name: "backtest-queries", Title: "Each query's response time",
		Caption: "A query on the diagonal was predicted exactly; one above it, too slow.",
		X:       chart.Axis{Label: "recorded", Seconds: true, Log: true}, Y: chart.Axis{Label: "predicted", Seconds: true, Log: true},
	}
	for _, scope := range scopes {
		dots := chart.Line{Colour: b.view.getColour(b.Results[0].Name), Style: chart.Dots}
		for _, pair := range b.Prediction.Pairs {
			if pair.Class == scope {
				dots.X = append(dots.X, pair.Recorded.ToSeconds())
				dots.Y = append(dots.Y, pair.Predicted.ToSeconds())
			}
		}
		if len(dots.X) > 0 {
			c.Panels = append(c.Panels, chart.Panel{
				Title: scope.Name, Lines: []chart.Line{dots}, Guides: []chart.Guide{{Kind: chart.Diagonal}},
			})
		}
	}
	c.Columns = min(len(c.Panels), 3)
	return c
}

// buildTimeChart plots the mean response over time, in groups of equal query count.
func (b *backtestReport) buildTimeChart() chart.Chart {
	const maxPointCount, minQueriesPerPoint = 80, 5
	pairs := slices.SortedFunc(slices.Values(b.Prediction.Pairs), func(a, b replay.Pair) int { return cmp.Compare(a.Arrival, b.Arrival) })
	lines := newScoreLines("predicted", b.view.getColour(b.Results[0].Name), chart.Joined)
	for group := range slices.Chunk(pairs, max(minQueriesPerPoint, int(math.Ceil(float64(len(pairs))/maxPointCount)))) {
		var sums [2]model.Time
		for _, pair := range group {
			sums[0], sums[1] = sums[0]+pair.Recorded, sums[1]+pair.Predicted
		}
		for i, sum := range sums {
			lines[i].X = append(lines[i].X, group[len(group)/2].Arrival.ToSeconds())
			lines[i].Y = append(lines[i].Y, sum.ToSeconds()/float64(len(group)))
		}
	}
	clock := b.view.getClockAxis()
	clock.Tight = true
	return chart.Chart{
		Name: "backtest-over-time", Title: "Mean response over time", Caption: "By arrival. The lines should rise and fall together.",
		X: clock, Y: chart.Axis{Seconds: true}, Panels: []chart.Panel{{Lines: lines}},
	}
}
