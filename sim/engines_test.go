package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/simtest"
)

func TestEnginesMatchOnSingleFIFOQueue(t *testing.T) {
	waitedCount := 0
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		x := simtest.DrawExperiment(r)
		for i := range x.Load.Classes {
			x.Load.Classes[i].SlotCount = 0
		}
		s := simtest.ParseExperiment(t, fmt.Sprintf(`cluster = { nodes = 2, cores = 4, memory = "4TiB" }
config = [
	{ engine = "redshift", queue = [{ slots = %[1]d }] },
	{ engine = "vertica", pool = [{ max_concurrency = %[1]d, planned_concurrency = %[1]d, queue_timeout = "none", runtime_priority_threshold = "0s" }] },
	{ engine = "impala", pool = [{ max_running = %[1]d, max_queued = 1000000, queue_timeout = "100d" }] },
]`, 1+r.IntN(8)))
		listQueryTimes := func(c sim.Candidate) (times [][3]model.Time) {
			records, _ := simtest.RunChecked(t, x, c)
			for _, q := range records {
				if q.Outcome != model.Completed {
					t.Fatalf("seed %d, %s: a query was %v: %s", seed, c.Name, q.Outcome, q.Reason)
				}
				times, waitedCount = append(times, [3]model.Time{q.Arrival, q.Began, q.End}), waitedCount+min(1, int(q.Wait))
			}
			return times
		}
		expected := listQueryTimes(s.Scenario.Candidates[0])
		for _, c := range s.Scenario.Candidates[1:] {
			if !slices.Equal(listQueryTimes(c), expected) {
				t.Errorf("seed %d: %T differs from Redshift", seed, c.Config)
			}
		}
	}
	if waitedCount < 1000 {
		t.Errorf("only %d queries waited, which is insufficient coverage of the admission order", waitedCount)
	}
}

// BenchmarkEngines times one busy workload under each engine. Compare them with "redshift".
func BenchmarkEngines(b *testing.B) {
	s := simtest.ParseExperiment(b, `duration = "100h"
cluster = { nodes = 3, cores = 16, memory = "128GiB" }
workload = [
	{ name = "dash", rate = "1.5/s", work = { dist = "lognormal", mean = "0.2s", cv = 1 }, memory = { dist = "lognormal", mean = "2GiB", cv = 1 } },
	{ name = "report", rate = "0.1/s", work = { dist = "lognormal", mean = "3s", cv = 1 }, memory = { dist = "lognormal", mean = "20GiB", cv = 1 } },
]
config = [
	{ name = "redshift", queue = [{ user_groups = "dash", slots = 8 }, { slots = 4 }] },
	{ name = "vertica", engine = "vertica", pool = [
		{ name = "dash", memory_size = "20%", max_concurrency = 8, runtime_cap = "10s", cascade_to = "report" },
		{ name = "report", max_memory_size = "60%", max_concurrency = 4, runtime_priority = "low" }] },
	{ name = "impala-pools", engine = "impala", pool = [
		{ name = "dash", max_running = 8, max_memory = "100GiB", max_query_memory = "8GiB" },
		{ name = "report", max_running = 4, max_memory = "200GiB", max_query_memory = "30GiB" }] },
	{ name = "impala-sets", engine = "impala", admission_control_slots = 6, group_set = [
		{ name = "small", executors = 2, max_query_memory = "4GiB" }, { name = "large", executors = 4 }] },
]`)
	for _, c := range s.Scenario.Candidates {
		b.Run(c.Name, func(b *testing.B) {
			simtest.MeasureTimePerQuery(b, func() (*metrics.Summary, error) { return s.RunReplication(b.Context(), c, 0, nil) })
		})
	}
}
