package redshift_test

import (
	"fmt"
	"testing"

	"wlmsim/model/textfmt"
	"wlmsim/sim/simtest"
)

const (
	// uncontendedCluster has 100 GiB of WLM memory, costs $3,600 an hour, and has enough cores to avoid contention.
	uncontendedCluster = `nodes = 2, cores = 64, slices = 1, memory = "64GiB", wlm_memory = "50GiB", price_per_hour = 1800`
	oneCoreCluster     = `nodes = 1, cores = 1, memory = "100GiB", wlm_memory = "100GiB"`
)

var formatOutcome, formatQueue, formatReason = simtest.FormatOutcome, simtest.FormatQueue, simtest.FormatReason

func newCase(cluster, workload, config string) simtest.Case {
	return simtest.Case{Cluster: cluster, Workload: workload, Config: config}
}

func runCase(t *testing.T, workload, config string) *simtest.CaseResult {
	t.Helper()
	return newCase(uncontendedCluster, workload, config).RunSimulation(t)
}

// newClass returns one class, with a query at one instant unless extraSettings overrides that.
func newClass(name, at, work, extraSettings string) string {
	return fmt.Sprintf("{ name = %q, at = %q, work = %q, %s },", name, at, work, extraSettings)
}

func formatGrant(r simtest.Record) string { return r.Grant.Memory.String() }

func formatWasted(r simtest.Record) string { return r.Wasted.String() }

func formatCluster(r simtest.Record) string { return fmt.Sprint("cluster ", r.Grant.Group) }

func assertCost(t *testing.T, result *simtest.CaseResult, expected string) {
	t.Helper()
	if actual := textfmt.FormatDollars(result.GetCost()); actual != expected {
		t.Errorf("cost %s, expected %s", actual, expected)
	}
}
