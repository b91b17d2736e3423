package reports

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/scenarios"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// maxLabelledPoints is the largest sweep in whose cost chart every point has a label.
const maxLabelledPoints = 10

// buildCharts has one key on the X axis, and a line for each config and value of the rest.
func (w *sweepReport) buildCharts(s *studyReport) []chart.Chart {
	xKeyIndex, axis, getX := w.chooseXAxis()
	series := w.listChartSeries(s, xKeyIndex, getX)
	title, caption := textfmt.JoinList(w.ConfigNames)+", by "+textfmt.JoinList(w.Keys), "Times are of completed queries, on a ratio scale."
	if s.GetReplayScore() != nil {
		caption += " Bands are 90% prediction intervals."
	}
	sweep := chart.Chart{
		Name: "sweep", Title: title, X: axis, Columns: 2, Panels: buildObjectivePanels(series),
		Caption: "Panels that name no class are of all queries. " + caption,
	}
	response := chart.Axis{Seconds: true, Log: true}
	for _, spec := range []struct {
		measure study.Measure
		axis    chart.Axis
	}{
		{study.MeanResponse, response}, {study.P95Response, response}, {study.Throughput, chart.Axis{Rate: true}},
		{study.SpilledShare, chart.Axis{Percent: true}}, {study.Cost, chart.Axis{Dollars: true}},
		{study.FailedShare, chart.Axis{Percent: true}},
	} {
		if spec.measure != study.MeanResponse && !w.hasMeasure(spec.measure) {
			continue
		}
		panel := chart.Panel{Title: spec.measure.String(), Y: &spec.axis}
		addSeries(&panel, series, func(r *study.Result) float64 { return computeSupportedValue(spec.measure, r, 0) })
		addPredictionBands(&panel, series, spec.measure, 0)
		if spec.measure == study.MeanResponse && w.knee != nil {
			panel.Marks = append(panel.Marks, chart.Marker{X: getX(w.knee), Y: w.knee.Result.Total.Response.GetMean(), Label: "knee"})
		}
		sweep.Panels = append(sweep.Panels, panel)
	}
	if w.regimes != nil {
		panel := chart.Panel{Title: "capacity at the most running", Y: &chart.Axis{Rate: true}}
		addSeries(&panel, series, func(r *study.Result) float64 {
			_, perSecond := w.Points[slices.Index(s.Results, r)].ComputeCapacity()
			return perSecond
		})
		sweep.Panels = append(sweep.Panels, panel)
	}
	sweep.Panels = append(sweep.Panels, w.buildJobPanels(series)...)
	charts := []chart.Chart{sweep}
	if len(s.Results[0].Classes) > 1 {
		classes := chart.Chart{Name: "sweep-classes", Title: "Each class: " + title, X: axis, Columns: 2, Caption: caption}
		for _, scope := range s.listClassScopes() {
			for measure, statistic := range []metrics.Statistic{study.MeanResponse: metrics.Mean, study.P95Response: metrics.P95} {
				panel := chart.Panel{
					Title: getScopeTitle(s.Results[0], scope) + ": " + study.Measure(measure).String(), Y: &response, Guides: s.listResponseGuides(scope, statistic),
				}
				addSeries(&panel, series, func(r *study.Result) float64 { return computeSupportedValue(study.Measure(measure), r, scope) })
				addPredictionBands(&panel, series, study.Measure(measure), scope)
				classes.Panels = append(classes.Panels, panel)
			}
		}
		charts = append(charts, classes)
	}
	for i := range series {
		results, line := series[i].results, &series[i].line
		line.Labels = make([]string, len(results))
		for k, r := range results {
			// Of many points, only the ends of a line and the first after a change in outcome are labelled.
			isOutcomeChange := k > 0 && r.MissesObjective() != results[k-1].MissesObjective()
			if len(w.Points) <= maxLabelledPoints || k == 0 || k == len(results)-1 || isOutcomeChange {
				line.Labels[k] = strings.Join(listSettings(w.Keys[xKeyIndex:][:1], w.Points[slices.Index(s.Results, r)].Values[xKeyIndex:]), "")
			}
		}
		if len(w.Points) <= maxLabelledPoints || len(axis.Categories) > 0 {
			line.Style = chart.Dots
		}
	}
	return append(charts, buildCostCharts(series)...)
}

// listChartSeries groups the points by their config and the values of every key but the one at xKeyIndex.
func (w *sweepReport) listChartSeries(s *studyReport, xKeyIndex int, getX func(*study.Point) float64) (series []resultSeries) {
	for _, p := range slices.SortedStableFunc(slices.Values(w.Points), func(a, b *study.Point) int { return cmp.Compare(getX(a), getX(b)) }) {
		values := slices.Clone(p.Values)
		values[xKeyIndex] = scenarios.NotApplicable
		names, colour := listSettings(w.Keys, values), chart.GetOtherColour(len(series))
		if len(names) == 0 && (len(w.ConfigNames) == 1 || len(s.Configs) <= chart.Colours) {
			colour = s.getColour(p.ConfigName)
		}
		if len(w.ConfigNames) > 1 {
			names = slices.Insert(names, 0, p.ConfigName)
		}
		name := strings.Join(names, " ")
		i := slices.IndexFunc(series, func(other resultSeries) bool { return other.line.Name == name })
		if i < 0 {
			i, series = len(series), append(series, resultSeries{line: chart.Line{Name: name, Colour: colour}})
		}
		series[i].line.X, series[i].results = append(series[i].line.X, getX(p)), append(series[i].results, p.Result)
	}
	return series
}

// chooseXAxis returns the index of the key for the X axis, the axis, and a function that returns a point's X value.
// The key is load if that is varied, or else the one with most values.
func (w *sweepReport) chooseXAxis() (keyIndex int, axis chart.Axis, getX func(*study.Point) float64) {
	var values []string
	loadIndex := slices.Index(w.Keys, "load")
	for i := range w.Keys {
		var distinct []string
		for _, p := range w.Points {
			if !slices.Contains(distinct, p.Values[i]) {
				distinct = append(distinct, p.Values[i])
			}
		}
		if i == loadIndex || loadIndex < 0 && len(distinct) > len(values) {
			keyIndex, values = i, distinct
		}
	}
	isTrueOfAll := func(predicate func(string) bool) bool {
		return !slices.ContainsFunc(values, func(v string) bool { return !predicate(v) })
	}
	axis = chart.Axis{Label: w.Keys[keyIndex], Tight: true}
	switch {
	case isTrueOfAll(func(v string) bool {
		return strings.Trim(v, "0123456789.") == "" && !math.IsNaN(study.ParseMagnitude(v))
	}):
		axis.Whole = isTrueOfAll(func(v string) bool { return !strings.Contains(v, ".") })
	case isTrueOfAll(func(v string) bool { _, err := model.ParseTime(v); return err == nil }):
		axis.Seconds = true
	default:
		axis.Categories = values
		return keyIndex, axis, func(p *study.Point) float64 { return float64(slices.Index(values, p.Values[keyIndex])) }
	}
	return keyIndex, axis, func(p *study.Point) float64 { return study.ParseMagnitude(p.Values[keyIndex]) }
}
