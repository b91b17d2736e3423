package reports

import (
	"fmt"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
	"wlmsim/sim/study"
)

func getScoreTitle(score *replay.Score, scope *replay.ScopeScore) string {
	if scope == &score.Total {
		return "all queries"
	}
	return scope.Name
}

// A scoreFigure is a row of a score table.
type scoreFigure struct {
	name     string
	getValue func(*replay.OutcomeStats) float64 // NaN if too few queries support it
	// isShare is true for a share of the queries, and isMain for a figure that the brief table has too.
	isShare, isMain bool
}

var scoreFigures = []scoreFigure{
	{name: "mean response", isMain: true, getValue: func(s *replay.OutcomeStats) float64 { return metrics.Mean.ComputeIfSupported(&s.Response) }},
	{name: "p95 response", isMain: true, getValue: func(s *replay.OutcomeStats) float64 { return metrics.P95.ComputeIfSupported(&s.Response) }},
	{name: "mean wait", getValue: func(s *replay.OutcomeStats) float64 { return metrics.Mean.ComputeIfSupported(&s.Wait) }},
	{name: "not completed", isShare: true, isMain: true, getValue: (*replay.OutcomeStats).GetFailedShare},
	{name: "spilled", isShare: true, getValue: func(s *replay.OutcomeStats) float64 { return float64(s.Spilled) / float64(s.Arrived) }},
}

func (f *scoreFigure) formatValue(side *replay.OutcomeStats, unit model.TimeUnit) string {
	if f.isShare {
		return formatMeasure(study.FailedShare, f.getValue(side))
	}
	return unit.FormatSeconds(f.getValue(side))
}

// A scoreTable sets recorded figures beside simulated ones.
type scoreTable struct {
	score           *replay.Score
	simulatedHeader string
	// isFull adds the figures that are not main, and the Q-error.
	isFull bool
	// getEarlier, if set, returns the figures of a further column, which is headed earlierHeader.
	getEarlier    func(*replay.ScopeScore) *replay.OutcomeStats
	earlierHeader string
	// findPrediction, if set, returns the prediction intervals of a scope, or nil if it has none.
	findPrediction func(*replay.ScopeScore) *study.Prediction
}

func buildReplayScoreTable(score *replay.Score) render.Table {
	return (&scoreTable{score: score, simulatedHeader: "replayed"}).buildTable()
}

// chooseScoreUnit returns one unit for the recorded and simulated response times of scopes.
func chooseScoreUnit(scopes ...*replay.ScopeScore) model.TimeUnit {
	var seconds []float64
	for _, scope := range scopes {
		for _, side := range []*replay.OutcomeStats{&scope.Recorded, &scope.Predicted} {
			seconds = append(seconds, listStatistics(&side.Response, metrics.Mean, metrics.P95)...)
		}
	}
	return model.ChooseCommonUnit(seconds...)
}

func (s *scoreTable) buildTable() render.Table {
	t := render.Table{Labels: 2, Header: []string{"", ""}}
	if s.getEarlier != nil {
		t.Header = append(t.Header, s.earlierHeader)
	}
	t.Header = append(t.Header, "recorded", s.simulatedHeader, "error")
	hasIntervals := s.findPrediction != nil && s.findPrediction(&s.score.Total) != nil
	if hasIntervals {
		t.Header = slices.Insert(t.Header, len(t.Header)-1, "90% interval")
	}
	scopes := study.ListScoredScopes(s.score)
	unit := chooseScoreUnit(scopes...)
	for _, scope := range scopes {
		title := fmt.Sprintf("%s (%s)", getScoreTitle(s.score, scope), textfmt.FormatCount(scope.Recorded.Arrived))
		priority := math.Abs(math.Log(scope.GetRatio(metrics.Mean)))
		if scope == &s.score.Total {
			priority = math.Inf(1)
		}
		for i, f := range scoreFigures {
			if !f.isMain && !s.isFull || i > 0 && !(f.getValue(&scope.Recorded) > 0 || f.getValue(&scope.Predicted) > 0) {
				continue
			}
			row, interval, relativeError := []string{title, f.name}, "", ""
			if s.getEarlier != nil {
				row = append(row, f.formatValue(s.getEarlier(scope), unit))
			}
			if f.isMain && !f.isShare {
				statistic := []metrics.Statistic{metrics.Mean, metrics.P95}[i]
				relativeError = formatRatioError(scope.GetRatio(statistic))
				if hasIntervals && s.findPrediction(scope) != nil && !math.IsNaN(f.getValue(&scope.Predicted)) {
					interval = formatTimeInterval(s.findPrediction(scope).GetInterval(statistic), unit)
				}
			}
			row = append(row, f.formatValue(&scope.Recorded, unit), f.formatValue(&scope.Predicted, unit))
			if hasIntervals {
				row = append(row, interval)
			}
			t.AddRow(append(row, relativeError)...)
			t.SetPriority(priority)
			title = ""
		}
		if qError := scope.GetMedianQError(); s.isFull && !math.IsNaN(qError) {
			t.AddRow(slices.Concat([]string{"", "median Q-error"}, make([]string, len(t.Header)-3), []string{fmt.Sprintf("%.2f", qError)})...)
		}
	}
	return t
}
