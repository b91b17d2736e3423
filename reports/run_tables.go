package reports

import (
	"fmt"
	"math"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// buildClassTable returns the main table: each class's response times, beside how many queries they cover.
func buildClassTable(r *study.Result) render.Table {
	t := render.Table{Labels: 1, Header: []string{"response time", "completed", "mean", "p50", "p95", "p99", "max", "mean wait", "spilled"}}
	scopes := listScopes(r)[:1+len(r.Classes)]
	times := make([][]float64, len(scopes))
	for i, sc := range scopes {
		times[i] = listStatistics(&sc.stats.Response, metrics.Mean, metrics.P50, metrics.P95, metrics.P99, metrics.Max)
		times[i] = append(times[i], metrics.Mean.ComputeIfSupported(&sc.stats.Wait))
	}
	for i, cells := range formatTimeRows(times) {
		sc, s := scopes[i], scopes[i].stats
		row := []string{sc.name, textfmt.FormatCount(s.Ended[model.Completed])}
		if s.CountFailed() > 0 {
			row[1] += " of " + textfmt.FormatCount(s.CountArrived())
		}
		t.AddRow(append(append(row, cells...), textfmt.FormatPercent(s.GetShare(s.Spilled)))...)
		t.SetPriority(getScopePriority(i, s))
		if s.CountFailed() > 0 {
			t.SetStatus(1, render.Bad)
		}
	}
	return t
}

func buildOutcomeTable(r *study.Result) render.Table {
	t := render.Table{
		Labels: 1, Header: []string{"", "arrived", "completed", "cancelled", "rejected", "unfinished", "queued", "spilled", "spill size"},
	}
	var spillSizes []float64
	for _, sc := range listScopes(r) {
		spillSizes = append(spillSizes, sc.stats.SpilledBytes)
	}
	for _, sc := range listScopes(r) {
		s := sc.stats
		row := []string{sc.name, textfmt.FormatCount(s.CountArrived())}
		for _, n := range s.Ended {
			row = append(row, textfmt.FormatCount(n))
		}
		t.AddRow(append(row, textfmt.FormatPercent(s.GetShare(s.Queued)), textfmt.FormatCount(s.Spilled), render.FormatSizeAmong(s.SpilledBytes, spillSizes))...)
	}
	return t
}

func buildTimeTable(r *study.Result) render.Table {
	t := render.Table{Labels: 2, Header: []string{"", "", "mean", "p50", "p90", "p95", "p99", "max"}}
	var times [][]float64
	for _, sc := range listScopes(r) {
		name := sc.name
		for i, h := range []*metrics.Histogram{&sc.stats.Response, &sc.stats.Wait, &sc.stats.Run} {
			var row []float64
			for st := metrics.Mean; st <= metrics.Max; st++ {
				row = append(row, st.ComputeIfSupported(h))
			}
			t.AddRow(name, []string{"response", "wait", "run"}[i])
			name, times = "", append(times, row)
		}
	}
	appendTimeColumns(&t, times)
	return t
}

func buildQueueTable(r *study.Result) render.Table {
	t := render.Table{
		Labels: 1, Header: []string{"queue", "slots", "in use", "memory", "granted", "needed", "most waiting", "offered", "throughput"},
	}
	formatRate := newRateFormatter(10, r.Total.GetOfferedRate(), r.Total.GetThroughput())
	for _, i := range listShownQueues(r) {
		q := &r.Queues[i]
		row := []string{
			q.Name, "-", "-", "-", "-", "-", textfmt.FormatCount(int64(q.Use.PeakWaiting)), formatRate(q.GetOfferedRate()),
			formatRate(q.GetThroughput()),
		}
		if q.Slots > 0 {
			row[1], row[2] = textfmt.FormatCount(int64(q.Slots)), textfmt.FormatPercent(q.GetSlotUse())
		}
		if q.Memory > 0 {
			row[3], row[4], row[5] = q.Memory.String(), textfmt.FormatPercent(q.GetMemoryUse()), textfmt.FormatPercent(q.GetMemoryNeeded())
		}
		t.AddRow(row...)
	}
	return t
}

// buildCauseTable divides each queue's waiting by resource, and its failures by their reason.
func buildCauseTable(r *study.Result) render.Table {
	t := render.Table{Labels: 2, Header: []string{"queue", "cause", "waiting in all", "share", "queries ended"}}
	var waitSeconds []float64
	for _, i := range listShownQueues(r) {
		q, name := &r.Queues[i], r.Queues[i].Name
		waits := study.SumWaitsByResource(r.Summary, q)
		for _, e := range waits.RankEntries(getName) {
			t.AddRow(name, "waited for "+e.Key, "", textfmt.FormatPercent(e.Seconds/waits.GetTotal()), "")
			name, waitSeconds = "", append(waitSeconds, e.Seconds)
		}
		for _, reason := range q.RankReasons() {
			t.AddRow(name, fmt.Sprintf("%v: %s", reason.Outcome, reason.Text), "", "", textfmt.FormatCount(q.Reasons[reason]))
			name, waitSeconds = "", append(waitSeconds, math.NaN())
		}
	}
	fillTimeColumn(&t, 2, waitSeconds, chooseTotalUnit)
	if r.Total.CountFailed() == 0 {
		t.Header = t.Header[:4]
		for i := range t.Rows {
			t.Rows[i] = t.Rows[i][:4]
		}
	}
	return t
}

func buildObjectiveTable(results []*study.Result) render.Table {
	t := render.Table{Labels: 1, Header: []string{"objective"}}
	for _, r := range results {
		t.Header = append(t.Header, r.Name)
	}
	for i, objective := range results[0].Checks {
		t.AddRow(objective.Text)
		for column, r := range results {
			check := r.Checks[i]
			outcome, status := formatPassOrFail(check.Met), getObjectiveStatus(check.Met)
			if check.Unknown {
				outcome, status = "unknown", render.Plain
			}
			t.Rows[i] = append(t.Rows[i], fmt.Sprintf("%s (%s)", outcome, check.FormatValue()))
			t.SetStatus(1+column, status)
		}
	}
	return t
}
