package vertica_test

import (
	"testing"

	"wlmsim/model"
	"wlmsim/sim/simtest"
	"wlmsim/sim/vertica"
)

const (
	// measuredCluster is a node whose GENERAL pool was measured on a real cluster.
	measuredCluster = `nodes = 1, cores = 6, slices = 1, memory = "32GiB", wlm_memory = "24281180KiB"`
	// uncontendedCluster has 10 GiB in pools on each node, and enough cores to avoid contention.
	uncontendedCluster = `nodes = 2, cores = 64, slices = 1, memory = "16GiB", wlm_memory = "10GiB"`
	oneCoreCluster     = `nodes = 1, cores = 1, memory = "64GiB"`
)

func newCase(cluster, workload, config string) simtest.Case {
	return simtest.Case{Cluster: cluster, Workload: workload, Config: `engine = "vertica", ` + config}
}

// formatGrant describes a query by its grant and spill on each node.
func formatGrant(r simtest.Record) string {
	if r.Spilled > 0 {
		return (r.Grant.Memory / 2).String() + " spilling " + (r.Spilled / 2).String()
	}
	return (r.Grant.Memory / 2).String()
}

func assertSizing(t *testing.T, cluster, pool string, planned int, budgetKiB model.Bytes) {
	t.Helper()
	s := newCase(cluster, "", "pool = [{ "+pool+" }]").RequireScenario(t)
	actual := s.Candidates[0].Config.(*vertica.Config).ListSizings(s.Candidates[0].Cluster)[0]
	if actual.Planned != planned || actual.Budget != budgetKiB*model.KiB {
		t.Errorf("planned %d with a budget of %d bytes, expected %d with %d KiB", actual.Planned, actual.Budget, planned, budgetKiB)
	}
}

func TestVector01GeneralBudgetUnderAuto(t *testing.T) {
	assertSizing(t, measuredCluster, `name = "general", planned_concurrency = "auto"`, 6, 3_844_520)
}

func TestVector02PoolWithNoSizesDividesGeneral(t *testing.T) {
	assertSizing(t, measuredCluster, `name = "p", planned_concurrency = 4`, 4, 5_766_780)
}

func TestVector03BudgetFromMaxMemorySize(t *testing.T) {
	assertSizing(t, measuredCluster, `name = "p", max_memory_size = "2G", planned_concurrency = 6`, 6, 332_049)
}

func TestVector04BudgetFromMemorySize(t *testing.T) {
	assertSizing(t, measuredCluster, `name = "p", memory_size = "3G", max_memory_size = "50%", planned_concurrency = 7`, 7, 449_389)
}

func TestVector05AutoPlannedConcurrency(t *testing.T) {
	assertSizing(t, `nodes = 1, cores = 2, wlm_memory = "64GiB"`, "", 4, 15_938_355)
	assertSizing(t, `nodes = 1, cores = 32, wlm_memory = "20GiB"`, "", 10, 1_992_294)
}

func TestVector06BudgetsFillGeneral(t *testing.T) {
	newCase(measuredCluster, `{ name = "q", at = "0s", count = 7, work = "10s" }`, "").RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "6× 0-10, 10-20")
}

func TestVector07FixedMemoryPlansRunPastPlannedConcurrency(t *testing.T) {
	newCase(measuredCluster, `{ name = "q", at = "0s", count = 20, work = "3s", memory = "100M", fixed_memory = true }`, "").
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "20× 0-10")
}

func TestVector08StandalonePoolNeverBorrows(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "p", at = "0s", count = 5, work = "10s" }`,
		`pool = [{ name = "p", memory_size = "4G", max_memory_size = "4G", planned_concurrency = 4 }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "4× 0-10, 10-20").ExpectRecords(formatGrant, "5× 1 GiB")
}

func TestVector09DefaultQueueTimeout(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "q", at = "0s", count = 2, work = "400s" }`, `pool = [{ max_concurrency = 1 }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-400, rejected at 300")
}

func TestVector10HigherPriorityBorrowsFirst(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "fill", at = "0s", work = "10s" }, { name = "low", at = "1s", work = "10s" }, { name = "high", at = "2s", work = "10s" }`,
		`pool = [{ planned_concurrency = 1 }, { name = "low", planned_concurrency = 1 }, { name = "high", planned_concurrency = 1, priority = 50 }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 20-30, 10-20")
}

// Sharing one core with a HIGH query, the LOW query gets half for 2 s, and then a fifth for its other 9 s of work.
func TestVector11HighUntilTheThresholdThenLow(t *testing.T) {
	newCase(oneCoreCluster, `{ name = "low", at = "0s", work = "10s" }, { name = "high", at = "0s", work = "100s" }`,
		`pool = [{ name = "low", runtime_priority = "low" }, { name = "high", runtime_priority = "high" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-47, 0-110")
}

const cascadeChainConfig = `pool = [{ name = "a", runtime_cap = "60s", cascade_to = "b" }, { name = "b", runtime_cap = "30s", cascade_to = "c" },
	{ name = "c", runtime_cap = "300s", max_concurrency = 1 }]`

func TestVector12CascadeSkipsShorterCap(t *testing.T) {
	result := newCase(uncontendedCluster, `{ name = "a", at = "0s", work = "100s" }`, cascadeChainConfig).RunSimulation(t)
	result.ExpectRecords(simtest.FormatOutcome, "0-100").ExpectRecords(simtest.FormatQueue, "c").ExpectCell("a", "cascaded, carried on", "1")
	if actual := result.Queues[0].Use.Running; actual != float64(60*model.Second) {
		t.Errorf("the query ran in pool a for %v µs, expected 60 s", actual)
	}
}

func TestVector13FullTargetQueuesASelectAndFailsAnInsert(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "c", at = "0s", work = "200s" }, { name = "a", at = "0s", work = "100s" },
		{ name = "insert", statement = "insert", pool = "a", at = "0s", work = "100s" }`, cascadeChainConfig).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-200, 200-300, cancelled at 60").ExpectRecords(simtest.FormatQueue, "2× c, a").ExpectCell("a",
		"cascaded, replanned", "1")
}

func TestVector14ShortestRuntimeCapApplies(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "q", user = "ann", at = "0s", work = "45m" }`,
		`pool = [{ runtime_cap = "30m" }], user = [{ name = "ann", runtime_cap = "60m" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "cancelled at 1800")
}

func TestVector15PlanOverMemoryCapIsRejected(t *testing.T) {
	newCase(measuredCluster, `{ name = "q", user = "ann", at = "0s", work = "1s", min_memory = "137669KiB" }`,
		`user = [{ name = "ann", memory_cap = "100M" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "rejected at 0").ExpectRecords(simtest.FormatReason, "its plan needs more than memory_cap")
}

const threeGiBWorkload = `{ name = "p", at = "0s", work = "10s", memory = "6GiB" }`

func TestVector16GrowsPastTheBudgetBeforeSpilling(t *testing.T) {
	newCase(uncontendedCluster, threeGiBWorkload, `pool = [{ name = "p", memory_size = "1G", planned_concurrency = 1 }]`).
		RunSimulation(t).ExpectRecords(formatGrant, "3 GiB").ExpectRecords(simtest.FormatOutcome, "0-10").ExpectCell("p", "budget a node", "1 GiB").ExpectCell("p",
		"given more", "1")
}

func TestVector17MaxQueryMemorySizeStopsGrowth(t *testing.T) {
	newCase(uncontendedCluster, threeGiBWorkload, `pool = [{ name = "p", memory_size = "1G", planned_concurrency = 1, max_query_memory_size = "2G" }]`).
		RunSimulation(t).ExpectRecords(formatGrant, "2 GiB spilling 1 GiB")
}

func TestVector18TimeSharing(t *testing.T) {
	newCase(oneCoreCluster, `{ name = "one", at = "0s", work = "1h" }, { name = "two", at = "0s", work = "2h" }`,
		"").RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-7200, 0-10800")
}
