package reports

import (
	"fmt"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/scenarios"
	"wlmsim/sim/study"
)

type seriesJSON struct {
	Name      string  `json:"name"`
	Config    string  `json:"config"`
	Smallest  *string `json:"smallest_meeting"`
	Largest   *string `json:"largest_meeting"`
	FirstMiss *string `json:"first_miss"`
}

func newSeriesJSON(s study.Series, hasObjectives bool) seriesJSON {
	data := seriesJSON{Name: s.Name, Config: s.ConfigNames[0], FirstMiss: getPointName(s.FindFirstMiss())}
	if hasObjectives {
		smallest, largest := s.FindPassingRange()
		data.Smallest, data.Largest = getPointName(smallest), getPointName(largest)
	}
	return data
}

func getPointName(p *study.Point) *string {
	if p == nil {
		return nil
	}
	return &p.Candidate.Name
}

// listSettings returns each of keys with its value, except those that do not apply.
func listSettings(keys, values []string) (settings []string) {
	for i, key := range keys {
		if values[i] != scenarios.NotApplicable {
			settings = append(settings, key+"="+values[i])
		}
	}
	return settings
}

// formatObjectiveOutcome returns whether a result meets all of the objectives, as a cell and its status.
func formatObjectiveOutcome(r *study.Result) (string, render.CellStatus) {
	isMet := !r.MissesObjective()
	if !isMet && !slices.ContainsFunc(r.Checks, isKnownMiss) {
		return "unknown", render.Plain
	}
	return formatPassOrFail(isMet), getObjectiveStatus(isMet)
}

// describeMiss returns a verb phrase on the objectives that a result does not meet.
func describeMiss(r *study.Result) string {
	if _, status := formatObjectiveOutcome(r); status == render.Plain {
		return "is not certain to meet " + formatMissedObjectives(r)
	}
	return "misses " + formatMissedObjectives(r)
}

// describeSeries says over which values one of several series meets the objectives.
func describeSeries(s study.Series) string {
	formatPoint := func(p *study.Point) string { return strings.Join(listSettings(s.Keys, p.Values), " ") }
	smallest, largest := s.FindPassingRange()
	switch curve := s.GetCurve(); {
	case smallest == nil && curve == nil:
		return s.Name + " meets the objectives at no point."
	case smallest == nil:
		return fmt.Sprintf("%s meets the objectives at no point: at %s it already %s.", s.Name, formatPoint(curve[0]), describeMiss(curve[0].Result))
	case curve == nil:
		return fmt.Sprintf("%s meets the objectives most cheaply at %s.", s.Name, formatPoint(smallest))
	default:
		text := s.Name + " meets the objectives"
		if smallest != curve[0] {
			text += " from " + formatPoint(smallest)
		}
		text += " up to " + formatPoint(largest)
		if next := slices.Index(curve, largest) + 1; next < len(curve) {
			return fmt.Sprintf("%s; at %s it first %s.", text, formatPoint(curve[next]), describeMiss(curve[next].Result))
		}
		return text + ", the end of the range."
	}
}

// A seriesRow is the point of each series at one combination of values. A point is nil if it is not legal.
type seriesRow struct {
	values []string
	points []*study.Point
}

func (w *sweepReport) listSeriesRows() (rows []seriesRow) {
	for column, s := range w.series {
		for _, p := range s.Points {
			i := slices.IndexFunc(rows, func(row seriesRow) bool { return slices.Equal(row.values, p.Values) })
			if i < 0 {
				i, rows = len(rows), append(rows, seriesRow{p.Values, make([]*study.Point, len(w.series))})
			}
			rows[i].points[column] = p
		}
	}
	return rows
}

// describeCheapest names the cheapest series that meets the objectives in the first row, and in the last in which any does.
func (w *sweepReport) describeCheapest() (sentences []string) {
	rows := slices.DeleteFunc(w.listSeriesRows(), func(row seriesRow) bool { return study.FindCheapest(row.points) == nil })
	for i, row := range rows {
		if cheapest := study.FindCheapest(row.points); (i == 0 || i == len(rows)-1) && cheapest.Result.GetCost() > 0 {
			sentences = append(sentences, fmt.Sprintf("At %s the cheapest that meets them is %s, at %s a month.",
				strings.Join(listSettings(w.series[0].Keys, row.values), " "), w.series[slices.Index(row.points, cheapest)].Name,
				textfmt.FormatDollars(cheapest.Result.GetMonthlyCost())))
		}
	}
	return sentences
}

// addSeriesTable adds a table with a column for each series: its outcome and cost, or its mean response without objectives.
func (w *sweepReport) addSeriesTable(report *render.Report) {
	rows, keys := w.listSeriesRows(), w.series[0].Keys
	t := render.Table{Labels: len(keys), Header: slices.Clone(keys)}
	for _, s := range w.series {
		t.Header = append(t.Header, s.Name)
	}
	caption, unit := "Each cell has the mean response", w.chooseTimeUnit()
	if w.hasObjectives {
		caption = "Each cell says whether the objectives are met"
	}
	isPriced := w.hasMeasure(study.Cost)
	if isPriced {
		caption += ", and the cost by the month"
	}
	if isPriced && w.hasObjectives {
		t.Header = append(t.Header, "cheapest")
	}
	for index, row := range rows {
		t.AddRow(slices.Concat(row.values, make([]string, len(t.Header)-len(keys)))...)
		t.SetPriority(getSamplePriority(index, len(rows)))
		cells := t.Rows[len(t.Rows)-1][len(keys):]
		for i, p := range row.points {
			if p == nil {
				continue
			}
			cell, status := unit.FormatSeconds(study.MeanResponse.ComputeFrom(p.Result.Summary, 0)), render.Plain
			if w.hasObjectives {
				cell, status = formatObjectiveOutcome(p.Result)
			}
			if isPriced {
				cell += " " + textfmt.FormatDollars(p.Result.GetMonthlyCost())
			}
			cells[i] = cell
			t.SetStatus(len(keys)+i, status)
		}
		if cheapest := study.FindCheapest(row.points); isPriced && w.hasObjectives && cheapest != nil {
			cells[len(w.series)] = w.series[slices.Index(row.points, cheapest)].Name
		}
	}
	report.AddTable(t)
	report.AddParagraph(caption + ".")
}
