package reports

import (
	"strconv"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// formatUnrounded formats x to 12 significant digits for CSV, or returns "" if it is infinite or NaN.
func formatUnrounded(x float64) string {
	if !generic.IsFinite(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', 12, 64)
}

// buildStatsRows has a row for the total, each class and each queue of every config.
func buildStatsRows(results []*study.Result) render.Table {
	t := render.Table{Labels: 3, Header: []string{
		"config", "scope", "name", "arrived", "completed", "cancelled", "rejected", "unfinished", "queued", "spilled", "spilled_mb",
		"hops", "wasted_s", "offered_per_s", "throughput_per_s", "concurrency", "performance_per_s",
	}}
	for _, measure := range []string{"wait", "run", "response"} {
		for st := metrics.Mean; st <= metrics.Max; st++ {
			t.Header = append(t.Header, measure+"_"+st.String()+"_s")
		}
	}
	t.Header = append(t.Header, "slot_use", "memory_use", "cost_usd", "job_count", "lost_job_count")
	for st := metrics.Mean; st <= metrics.Max; st++ {
		t.Header = append(t.Header, metrics.JobDuration+"_"+st.String()+"_s")
	}
	for _, r := range results {
		t.AddRow(appendJobCells(formatStatsRow(r.Name, "total", metrics.Total, &r.Total, "", "", formatUnrounded(r.GetCost())), &r.Total)...)
		for i := range r.Classes {
			class := &r.Classes[i]
			t.AddRow(appendJobCells(formatStatsRow(r.Name, "class", class.Name, &class.Stats, "", "", ""), &class.Stats)...)
		}
		for i := range r.Queues {
			if q := &r.Queues[i]; q.IsShown() {
				row := formatStatsRow(r.Name, "queue", q.Name, &q.Stats, formatUnrounded(q.GetSlotUse()), formatUnrounded(q.GetMemoryUse()), "")
				t.AddRow(append(row, make([]string, len(t.Header)-len(row))...)...) // a queue has no jobs
			}
		}
	}
	return t
}

// appendJobCells appends the job counts and job duration statistics of a class, or of the total, to row.
func appendJobCells(row []string, s *metrics.Stats) []string {
	jobs := s.GetJobs()
	row = append(row, strconv.FormatInt(jobs.Count, 10), strconv.FormatInt(jobs.LostCount, 10))
	for st := metrics.Mean; st <= metrics.Max; st++ {
		row = append(row, formatUnrounded(st.ComputeIfSupported(jobs.Duration)))
	}
	return row
}

func formatStatsRow(config, scope, name string, s *metrics.Stats, extraCells ...string) []string {
	row := []string{config, scope, name}
	for _, n := range []int64{
		s.CountArrived(), s.Ended[model.Completed], s.Ended[model.Cancelled], s.Ended[model.Rejected], s.Ended[model.Unfinished],
		s.Queued, s.Spilled,
	} {
		row = append(row, strconv.FormatInt(n, 10))
	}
	for _, x := range []float64{
		s.SpilledBytes / float64(model.MiB), float64(s.Moves), s.Wasted / float64(model.Second),
		s.GetOfferedRate(), s.GetThroughput(), s.GetConcurrency(), s.GetPerformance(),
	} {
		row = append(row, formatUnrounded(x))
	}
	for _, h := range []*metrics.Histogram{&s.Wait, &s.Run, &s.Response} {
		for st := metrics.Mean; st <= metrics.Max; st++ {
			row = append(row, formatUnrounded(st.ComputeIfSupported(h)))
		}
	}
	return append(row, extraCells...)
}
