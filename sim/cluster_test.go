package sim_test

import (
	"fmt"
	"testing"
)

func TestClusterChangesResults(t *testing.T) {
	const single, pair = 1, 2
	for _, c := range []struct {
		name, cluster, class string
		count                int
		seconds              float64
	}{
		{"alone, a query takes its work", "", "", single, 100},
		{"two share by the scalability law", "", "", pair, 100 * (1 + 0.8 + 0.01*2)},
		{"twice the nodes halve all but the serial part", "nodes = 4", "", single, 20 + 80.0/2},
		{"the serial part consumes no capacity", "nodes = 4", "", pair, 20 + (182.0-20)/2},
		{"spare cores do not speed a single query", "cores = 8", "", single, 100},
		{"spare cores lower contention", "cores = 8", "", pair, 100 * (1 + 0.4 + 0.01*2)},
		{"fewer slices slow a single query", "slices = 2", "", single, 20 + 80.0*2},
		{"memory demand above the grant is written and read", "", `memory = "14GiB",`, single, 100 + 2*4.0/2},
		{"more memory prevents the spill", `memory = "64GiB"`, `memory = "14GiB",`, single, 100},
		{"the busiest slice sets time and spill", "", `memory = "7GiB", skew = 2,`, single, 200 + 2*4.0/2},
	} {
		result := runScenario(t, fmt.Sprintf(`duration = "1s"
cluster = { nodes = 2, cores = 4, slices = 4, memory = "32GiB", wlm_memory = "10GiB", disk_per_second = "1GiB" }
model = { contention = 0.8, coherency = 0.01, serial = 0.2 }
workload = [{ name = "q", at = "0s", count = %d, %s work = "100s" }]
config = [{ cluster = { %s }, queue = [{ slots = 2 }] }]`, c.count, c.class, c.cluster))[0]
		assertNear(t, c.name, result.Total.Run.GetMean(), c.seconds, 1e-5)
	}
}

func TestSpillSlowsConcurrentQueries(t *testing.T) {
	result := runScenario(t, `duration = "1s"
replications = 1
cluster = { nodes = 1, cores = 1, memory = "4GiB", wlm_memory = "2GiB", disk_per_second = "1GiB", price_per_hour = 36 }
model = { sharing = "ideal" }
workload = [{ name = "spills", at = "0s", work = "10s", memory = "6GiB" }, { name = "neighbour", at = "0s", work = "30s" }]
config = [{ queue = [{ slots = 2 }] }]`)[0]
	assertNear(t, "bytes spilled", result.Total.SpilledBytes, 5<<30, 0)
	assertNear(t, "response of the query that spills", result.FindClass("spills").Response.GetMean(), 40, 0)
	assertNear(t, "response of the concurrent query", result.FindClass("neighbour").Response.GetMean(), 50, 0)
	assertNear(t, "cost", result.GetCost(), 0.01, 1e-9)
	assertNear(t, "backlog cost", result.GetBacklogCost(), 0.49, 1e-9)
	assertNear(t, "slot use", result.Queues[0].GetSlotUse(), 0.9, 1e-9)
}

func TestWarmupIsExcluded(t *testing.T) {
	result := runScenario(t, newQueueScenario("duration = '100s'\nwarmup = '15s'\nreplications = 1", 1, 1, `{ name = "q", every = "10s", work = "8s" }`))[0]
	assertNear(t, "arrivals", float64(result.Total.CountArrived()), 8, 0)
	assertNear(t, "throughput", result.Total.GetThroughput(), 9.0/85, 1e-12)
	assertNear(t, "concurrency", result.Total.GetConcurrency(), (3+8*8)/85.0, 1e-12)
}
