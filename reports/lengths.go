package reports

import (
	"fmt"

	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

type lengthJSON struct {
	MinWork   float64   `json:"min_work_s"`
	Arrived   int64     `json:"arrived"`
	Completed int64     `json:"completed"`
	Wait      timesJSON `json:"wait_s"`
	Response  timesJSON `json:"response_s"`
}

func newLengthsJSON(r *study.Result) (data []lengthJSON) {
	for _, i := range listUsedLengths(r) {
		b := &r.Lengths.Buckets[i]
		data = append(data, lengthJSON{metrics.LengthBounds[i].ToSeconds(), b.ArrivedCount, b.Response.GetCount(), timesJSON{&b.Wait}, timesJSON{&b.Response}})
	}
	return data
}

// listUsedLengths returns the indices of the buckets that have a query in any of results.
func listUsedLengths(results ...*study.Result) (indices []int) {
	for i := range metrics.LengthBounds {
		for _, r := range results {
			if r.Lengths != nil && r.Lengths.Buckets[i].ArrivedCount > 0 {
				indices = append(indices, i)
				break
			}
		}
	}
	return indices
}

// formatLength names the range of work of the bucket at index.
func formatLength(index int) string {
	switch bounds := metrics.LengthBounds; index {
	case 0:
		return fmt.Sprintf("under %s", bounds[1].FormatSeconds())
	case len(bounds) - 1:
		return fmt.Sprintf("%s or more", bounds[index].FormatSeconds())
	default:
		return fmt.Sprintf("%v to %s", bounds[index].ToSeconds(), bounds[index+1].FormatSeconds())
	}
}

// buildLengthTable has a row for each range of work and each of results.
func buildLengthTable(results ...*study.Result) render.Table {
	t := render.Table{Labels: 2, Header: []string{"run time alone", "config", "arrived", "completed", "mean response", "p95 response", "mean wait"}}
	var times [][]float64
	for _, i := range listUsedLengths(results...) {
		for _, r := range results {
			b := &r.Lengths.Buckets[i]
			t.AddRow(formatLength(i), r.Name, textfmt.FormatCount(b.ArrivedCount), textfmt.FormatCount(b.Response.GetCount()))
			times = append(times, listTimes(&b.Response, &b.Wait))
		}
	}
	appendTimeColumns(&t, times)
	return t
}

// buildLengthCharts draws response times by work, if the queries fall in more than one range.
func (s *studyReport) buildLengthCharts() []chart.Chart {
	indices := listUsedLengths(s.Results...)
	if len(indices) < 2 {
		return nil
	}
	c := chart.Chart{
		Name: "latency-by-length", Title: "Response time by query length", X: chart.Axis{Label: "run time alone"},
		Y: chart.Axis{Seconds: true, Log: true}, Caption: "Of completed queries, on a ratio scale. A line that is high on the left has short queries behind long ones.",
	}
	for _, i := range indices {
		c.X.Categories = append(c.X.Categories, formatLength(i))
	}
	for _, statistic := range []metrics.Statistic{metrics.Mean, metrics.P95} {
		panel := chart.Panel{Title: statistic.String()}
		for _, r := range s.Results {
			line := s.newLine(r, chart.Joined)
			for x, i := range indices {
				line.X, line.Y = append(line.X, float64(x)), append(line.Y, statistic.ComputeIfSupported(&r.Lengths.Buckets[i].Response))
			}
			panel.Lines = append(panel.Lines, line)
		}
		c.Panels = append(c.Panels, panel)
	}
	return []chart.Chart{c}
}
