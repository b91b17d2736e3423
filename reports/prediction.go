package reports

import (
	"fmt"
	"math"

	"wlmsim/model"
	"wlmsim/reports/chart"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// predictionJSON holds the low and high ends of the prediction intervals of response time.
type predictionJSON struct {
	Mean [2]float64 `json:"mean"`
	P95  [2]float64 `json:"p95"`
}

// newPredictionJSON returns nil if p is nil.
func newPredictionJSON(p *study.Prediction) *predictionJSON {
	if p == nil {
		return nil
	}
	return &predictionJSON{[2]float64{p.Mean.Low, p.Mean.High}, [2]float64{p.P95.Low, p.P95.High}}
}

// newScopeJSON returns the stats of the total or of a class, with their prediction intervals.
func newScopeJSON(r *study.Result, scope int) statsJSON {
	stats := newStatsJSON(study.GetScopeStats(r.Summary, scope))
	stats.PredictionInterval = newPredictionJSON(r.GetPrediction(scope))
	return stats
}

func formatTimeInterval(interval study.Interval, unit model.TimeUnit) string {
	return unit.FormatSeconds(interval.Low) + " to " + unit.FormatSeconds(interval.High)
}

// formatTotalResponse formats the mean or p95 response of all queries. The prediction interval follows in parentheses
// if r is a prediction from a recording.
func formatTotalResponse(r *study.Result, statistic metrics.Statistic, unit model.TimeUnit) string {
	text := unit.FormatSeconds(statistic.ComputeIfSupported(&r.Total.Response))
	if p := r.GetPrediction(0); p != nil && r.Members != nil {
		text += fmt.Sprintf(" (%s)", formatTimeInterval(p.GetInterval(statistic), unit))
	}
	return text
}

// buildPredictionTable has the prediction intervals of each class under each of results but the recorded config.
func buildPredictionTable(results ...*study.Result) render.Table {
	t := render.Table{Labels: 2, Header: []string{"90% prediction interval", "", "mean response", "p95 response"}}
	unit := chooseResponseUnit(results...)
	for _, r := range results {
		name := r.Name
		for scope := range 1 + len(r.Classes) {
			p := r.GetPrediction(scope)
			if p == nil || r.Members == nil || scope == 1 && len(r.Classes) == 1 {
				continue
			}
			p95 := "-"
			if metrics.P95.IsSupported(study.GetScopeStats(r.Summary, scope).Response.GetCount()) {
				p95 = formatTimeInterval(p.P95, unit)
			}
			t.AddRow(name, getScopeTitle(r, scope), formatTimeInterval(p.Mean, unit), p95)
			name = ""
		}
	}
	return t
}

// addPredictionBands draws the prediction intervals around the lines that addSeries made, if m is a response time.
func addPredictionBands(panel *chart.Panel, series []resultSeries, m study.Measure, scope int) {
	for i, s := range series {
		line := &panel.Lines[i]
		for _, r := range s.results {
			interval := study.Interval{Low: math.NaN(), High: math.NaN()}
			if p := r.GetPrediction(scope); p != nil && m == study.MeanResponse {
				interval = p.Mean
			} else if p != nil && m == study.P95Response {
				interval = p.P95
			}
			line.Low, line.High = append(line.Low, interval.Low), append(line.High, interval.High)
		}
	}
}

// describeMeasurement returns the sentence that names the measurement that would determine an unknown verdict.
func describeMeasurement(m study.Measurement) string {
	return "To settle it, " + map[study.Measurement]string{
		study.MeasureContention:   "record a busy hour under that config.",
		study.MeasureClusterSize:  "record some of the same queries on that cluster.",
		study.MeasureCensoredWork: "let some of the cancelled queries run to completion, and record them.",
		study.MeasureMemoryNeeds:  "export spill_mb or memory_mb with the history.",
		study.MeasureConstants:    "record a busy hour under that config, which turns on a mode or feature whose constants are not published.",
	}[m]
}

// describeUnknownObjectives returns the sentences, each after a space, on the objectives whose outcome is unknown.
func describeUnknownObjectives(r *study.Result) string {
	switch unknown := formatChecks(r, func(check metrics.Check) bool { return check.Unknown }); {
	case unknown == "":
		return ""
	case r.HasReplayMismatch:
		return " Whether it meets the objectives is unknown."
	default:
		return " Whether it meets " + unknown + " is unknown. " + describeMeasurement(r.Measurement)
	}
}
