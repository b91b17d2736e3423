package impala_test

import (
	"testing"

	"wlmsim/model"
	"wlmsim/sim/simtest"
)

const (
	// There are enough cores to avoid contention.
	oneHostCluster = `nodes = 1, cores = 64, slices = 1, memory = "128GiB", wlm_memory = "100GiB", price_per_hour = 1`
	tenHostCluster = `nodes = 10, cores = 64, slices = 1, memory = "128GiB", wlm_memory = "100GiB"`
	// In twoGroupSetConfig, work is measured on one executor, so it takes half as long in small and an eighth in large.
	twoGroupSetConfig = `group_set = [
		{ name = "large", executors = 8, max_groups = 1, max_query_memory = "50GiB", max_query_cores_per_node = 8, disable_auto_suspend = true },
		{ name = "small", executors = 2, max_groups = 1, max_query_memory = "4GiB", max_query_cores_per_node = 8, disable_auto_suspend = true }]`
)

func newCase(cluster, workload, config string) simtest.Case {
	return simtest.Case{Cluster: cluster, Workload: workload, Config: `engine = "impala", ` + config}
}

// newSingleQuery returns a class that sends one query of 10 s at the start.
func newSingleQuery(name, keys string) string {
	return `{ name = "` + name + `", at = "0s", work = "10s", ` + keys + ` },`
}

// formatLimit describes a query by its memory limit on each of hostCount hosts.
func formatLimit(hostCount model.Bytes) func(simtest.Record) string {
	return func(r simtest.Record) string { return (r.Grant.Memory / hostCount).String() }
}

func formatGroup(r simtest.Record) string {
	return string('1'+r.Grant.Group) + " " + simtest.FormatOutcome(r)
}

func TestVector01RunningThenQueuedThenRejected(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", "count = 4"), `pool = [{ max_running = 2, max_queued = 1 }]`).RunSimulation(t).ExpectRecords(simtest.FormatOutcome,
		"2× 0-10, 10-20, rejected at 0")
}

func TestVector02MaxQueuedZeroRejectsWhenIdle(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", ""), `pool = [{ max_queued = 0 }]`).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "rejected at 0")
}

func TestVector03DefaultQueueTimeout(t *testing.T) {
	newCase(oneHostCluster, `{ name = "q", at = "0s", count = 2, work = "100s" }`,
		`pool = [{ max_running = 1 }]`).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-100, rejected at 60")
}

const clampedPoolPrefix = `pool = [{ min_query_memory = "2GiB", max_query_memory = "10GiB"`

func TestVector04ClampBindsMemLimit(t *testing.T) {
	newCase(tenHostCluster, newSingleQuery("q", `mem_limit = "14GiB"`), clampedPoolPrefix+` }]`).RunSimulation(t).ExpectRecords(formatLimit(10), "10 GiB")
	newCase(tenHostCluster, newSingleQuery("q", `mem_limit = "14GiB"`), clampedPoolPrefix+`, clamp_mem_limit = false }]`).RunSimulation(t).ExpectRecords(formatLimit(10), "14 GiB")
}

func TestVector05EstimateIsClamped(t *testing.T) {
	newCase(tenHostCluster, newSingleQuery("a", `memory = "5GiB"`)+newSingleQuery("b", `memory = "60GiB"`)+newSingleQuery("c", `memory = "300GiB"`), clampedPoolPrefix+` }]`).
		RunSimulation(t).ExpectRecords(formatLimit(10), "2 GiB, 6 GiB, 10 GiB")
}

func TestVector06LimitCoversTheReservation(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", `memory_estimate = "100MiB", min_memory = "200MiB"`),
		`pool = [{ max_memory = "50GiB" }]`).RunSimulation(t).ExpectRecords(formatLimit(1), "250 MiB")
}

func TestVector07MemLimitBelowTheReservationIsRejected(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("over", `mem_limit = "1GiB", min_memory = "900MiB"`)+newSingleQuery("under", `mem_limit = "1GiB", min_memory = "819MiB"`), "").
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "rejected at 0, 0-10")
}

const halfMemoryPoolConfig = `pool = [{ max_memory = "500GiB" }]`

func TestVector08PoolMemoryIsClusterWide(t *testing.T) {
	newCase(tenHostCluster, newSingleQuery("a", `count = 2, mem_limit = "40GiB"`)+newSingleQuery("b", `mem_limit = "60GiB"`), halfMemoryPoolConfig).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20, rejected at 0")
}

func TestVector09HeadBlocksSmallerQueries(t *testing.T) {
	newCase(tenHostCluster, newSingleQuery("a", `count = 2, mem_limit = "40GiB"`)+newSingleQuery("b", `mem_limit = "1GiB"`),
		halfMemoryPoolConfig).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 2× 10-20")
}

func TestVector10HostsAreNotCheckedWithoutMaxMemory(t *testing.T) {
	newCase(tenHostCluster, newSingleQuery("q", `count = 3, mem_limit = "60GiB"`), "").RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "3× 0-10")
}

func TestVector11ThreeTrivialQueriesBypassTheLimits(t *testing.T) {
	newCase(oneHostCluster, `{ name = "long", at = "0s", work = "50s" }, { name = "select 1", at = "1s", count = 4, work = "1s", trivial = true }`,
		`pool = [{ max_running = 1 }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-50, 3× 1-2, 2-3")
}

func TestVector12SlotsFillGroupsInOrder(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", "count = 7, mt_dop = 12"),
		`admission_control_slots = 36, group_set = [{ executors = 1, min_groups = 2, max_groups = 2 }]`).
		RunSimulation(t).ExpectRecords(formatGroup, "3× 1 0-10, 3× 2 0-10, 1 10-20")
}

func TestVector13UserQuotaCountsQueuedQueries(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("a", `count = 3, user = "ann"`)+newSingleQuery("b", `user = "bob"`),
		`pool = [{ max_running = 1, user_query_limits = { "*" = 2 } }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20, rejected at 0, 20-30")
}

func TestVector14SetIsChosenByTheEstimatePerHost(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("a", `memory = "8GiB"`)+newSingleQuery("b", `memory = "8589934594B"`), twoGroupSetConfig).RunSimulation(t).ExpectRecords(simtest.FormatQueue, "small, large")
	newCase(oneHostCluster, newSingleQuery("c", `memory_estimate = "640GiB"`), twoGroupSetConfig).RunSimulation(t).ExpectRecords(simtest.FormatQueue, "large").ExpectRecords(formatLimit(8), "50 GiB")
}

func TestVector15RequestPoolSkipsTheCheck(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", `pool = "small", memory_estimate = "40GiB"`), twoGroupSetConfig).RunSimulation(t).ExpectRecords(simtest.FormatQueue,
		"small").ExpectRecords(formatLimit(2), "4 GiB")
}

func TestVector16CPURequestAtTheBoundary(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("a", "useful_cores = 16")+newSingleQuery("b", "useful_cores = 17"),
		"compute_processing_cost = true, "+twoGroupSetConfig).RunSimulation(t).ExpectRecords(simtest.FormatQueue, "small, large")
}

// The CPU request is 16 × (64 / 16)^(2/3) = 40, and a third of that is 14.
func TestVector17CPUCountDivisor(t *testing.T) {
	for divisor, expected := range map[string]string{"1": "large", "2.49": "large", "2.5": "small", "3": "small"} {
		newCase(oneHostCluster, newSingleQuery("q", "useful_cores = 64"),
			"compute_processing_cost = true, query_cpu_count_divisor = "+divisor+", "+twoGroupSetConfig).RunSimulation(t).ExpectRecords(simtest.FormatQueue, expected)
	}
}

func TestVector18ChoiceIgnoresLoad(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", "count = 2, mt_dop = 64"), twoGroupSetConfig).RunSimulation(t).ExpectRecords(simtest.FormatQueue, "2× small").ExpectRecords(simtest.FormatOutcome, "0-5, 5-10")
}

func TestVector19ColdStartAgainstTheQueueTimeout(t *testing.T) {
	const lateWorkload = `{ name = "q", at = "1000s", work = "10s" }`
	newCase(oneHostCluster, lateWorkload, `group_set = [{ executors = 1, queue_timeout = "600s" }]`).RunSimulation(t).
		ExpectRecords(simtest.FormatOutcome, "1180-1190")
	newCase(oneHostCluster, lateWorkload, `group_set = [{ executors = 1, queue_timeout = "60s" }]`).RunSimulation(t).
		ExpectRecords(simtest.FormatOutcome, "rejected at 1060")
}

func TestVector20AtMost200ExecutorsASet(t *testing.T) {
	newCase(oneHostCluster, "", `group_set = [{ executors = 100, max_groups = 3 }]`).AssertDiagnostic(t, "error: over the 200 that Cloudera allows")
	newCase(oneHostCluster, "", `group_set = [{ executors = 2, max_groups = 100 }]`).AssertDiagnostic(t, "")
}
