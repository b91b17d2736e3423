package sim_test

import (
	"fmt"
	"testing"

	"wlmsim/sim/simtest"
)

// Runs pass their tasks and their cached rates on to later ones, which may have another contention model.
func TestResultDoesNotDependOnEarlierRuns(t *testing.T) {
	getMeanResponse := func(contention float64) float64 {
		x := simtest.ParseExperiment(t, fmt.Sprintf(`duration = "1h"
replications = 1
cluster = { node_type = "ra3.4xlarge", nodes = 2 }
model = { contention = %v, coherency = 0 }
workload = [{ name = "pair", every = "1m", count = 2, work = "10s" }]
config = [{ engine = "vertica" }]`, contention))
		// The run is on this goroutine, since a sync.Pool keeps its latest item for the processor that stored it.
		summary, err := x.RunReplication(t.Context(), x.Scenario.Candidates[0], 0, nil)
		if err != nil {
			t.Fatal(err)
		}
		return summary.Total.Response.GetMean()
	}
	// The race detector drops a quarter of the items put in a sync.Pool, so one repetition may reuse nothing.
	for range 20 {
		for _, contention := range []float64{0.25, 0.25, 0.75} {
			assertNear(t, fmt.Sprint("the mean response at contention ", contention), getMeanResponse(contention), 10*(1+contention), 1e-5)
		}
	}
}
