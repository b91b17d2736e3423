package sim_test

import "testing"

// The scan and the load each have 10 s of work and start together. The load only waits for its source, so both
// take 10 s, on any cluster for the load. With the default share they would take 20 s.
func TestAnIdleClassNeitherSlowsNorIsSlowed(t *testing.T) {
	results := runScenario(t, `duration = "1m"
cluster = { nodes = 1, cores = 2, slices = 2, memory = "8GiB" }
model = { contention = 1, coherency = 0, serial = 0 }
workload = [{ name = "scan", at = ["0s"], work = "10s" }, { name = "load", at = ["0s"], work = "10s", cpu_share = 0 }]
config = [{ name = "one" }, { name = "two", cluster = { nodes = 2 } }]`)
	for i, expectedScan := range []float64{10, 5} {
		assertNear(t, "mean response of scan", results[i].Classes[0].Response.GetMean(), expectedScan, 1e-6)
		assertNear(t, "mean response of load", results[i].Classes[1].Response.GetMean(), 10, 1e-6)
	}
}
