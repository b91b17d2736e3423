package redshift_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wlmsim/sim/simtest"
)

var threeClassWorkload = newClass("a", "0s", "1s", "") + newClass("b", "0s", "1s", "") + newClass("c", "0s", "1s", "")

func TestVector04MemoryPerSlot(t *testing.T) {
	const queues = `queue = [{ user_groups = "a", slots = 5, memory_percent = 20 }, { user_groups = "b", slots = 5, memory_percent = 40 }, { slots = 40, memory_percent = 40 }]`
	newCase(uncontendedCluster, "", queues).AssertDiagnostic(t, "")
	runCase(t, threeClassWorkload, queues).ExpectRecords(formatGrant, "4 GiB, 8 GiB, 1 GiB")
}

func TestVector05Limits(t *testing.T) {
	var rules strings.Builder
	for i := range 13 {
		fmt.Fprintf(&rules, `{ name = "NAME%d", predicate = "query_execution_time > 1" },`, i)
	}
	formatThirteenRules := func(prefix string) string {
		return "rule = [" + strings.ReplaceAll(rules.String(), "NAME", prefix) + "]"
	}
	for config, expected := range map[string]string{
		`queue = [{ slots = 26 }, { slots = 25 }]`:                   "error: 51 slots in all",
		`queue = [{}, {}, {}, {}, {}, {}, {}, {}, {}]`:               "error: 9 queues",
		`queue = [{ memory_percent = 51 }, { memory_percent = 50 }]`: "error: 101% of memory",
		`queue = [{ ` + formatThirteenRules("a") + ` }, { ` + formatThirteenRules("b") +
			` }]`: "error: rule 26",
		`queue = [{ rule = [{ name = "r", predicate = ["io_skew > 1", "cpu_skew > 1", "join_row_count > 1", "scan_row_count > 1"] }] }]`: "error: 4 predicates",
	} {
		newCase(uncontendedCluster, "", config).AssertDiagnostic(t, expected)
	}
}

func TestVector06NoPercentsShareEquallyByQueue(t *testing.T) {
	runCase(t, threeClassWorkload, `queue = [{ user_groups = "a", slots = 1 }, { slots = 10 }]`).ExpectRecords(formatGrant, "50 GiB, 2× 5 GiB")
}

func TestVector07UnallocatedMemory(t *testing.T) {
	const queues = `queue = [{ user_groups = "a", memory_percent = 20 }, { user_groups = "b", memory_percent = 30 },
		{ user_groups = "d", memory_percent = 15 }, { memory_percent = 15 }]`
	newCase(uncontendedCluster, "", queues).AssertDiagnostic(t, "warning: 20% of memory is unallocated")
	runCase(t, threeClassWorkload, queues).ExpectRecords(formatGrant, "4 GiB, 6 GiB, 3 GiB")
}

func TestVector08IdleQueueDoesNotShareSlots(t *testing.T) {
	runCase(t, newClass("q", "0s", "10s", "count = 6"), `queue = [{ user_groups = "q", slots = 5 }, {}]`).ExpectRecords(formatOutcome, "5× 0-10, 10-20")
}

func TestVector09AMultiSlotQueryHoldsItsSlots(t *testing.T) {
	runCase(t, newClass("wide", "0s", "10s", "slot_count = 3")+newClass("narrow", "0s", "20s", "count = 3"), `queue = [{ slots = 5 }]`).
		ExpectRecords(formatOutcome, "0-10, 2× 0-20, 10-30").ExpectRecords(formatGrant, "60 GiB, 3× 20 GiB")
}

func TestVector10TooManySlotsFails(t *testing.T) {
	for _, config := range []string{`queue = [{ slots = 5 }]`, `statement_timeout = "1h", queue = [{ slots = 5 }]`} {
		runCase(t, newClass("q", "0s", "10s", "slot_count = 6"), config).ExpectRecords(formatOutcome, "rejected at 0")
	}
}

func TestWaitingMultiSlotQueryBlocksQueue(t *testing.T) {
	workload := newClass("first", "0s", "10s", "") + newClass("wide", "1s", "10s", "slot_count = 4") +
		newClass("udf", "2s", "1s", "python_udf = true")
	runCase(t, workload, `queue = [{ slots = 4 }]`).ExpectRecords(formatOutcome, "0-10, 10-20, 20-21")
}

func TestVector36PythonUDFCap(t *testing.T) {
	workload := newClass("udf", "0s", "10s", "count = 4, python_udf = true") + newClass("plain", "1s", "1s", "")
	runCase(t, workload, `queue = [{ user_groups = "udf", slots = 10 }, { slots = 5 }]`).ExpectRecords(formatOutcome, "3× 0-10, 10-20, 1-2")
	runCase(t, workload, `mode = "auto"`).ExpectRecords(formatOutcome, "0-10, 10-20, 20-30, 30-40, 1-2")
}

func TestTheUDFCapSpansQueuesAndIsAtLeastOne(t *testing.T) {
	workload := newClass("a", "0s", "10s", "python_udf = true") + newClass("b", "0s", "10s", "python_udf = true")
	runCase(t, workload, `queue = [{ user_groups = "a", slots = 1 }, { slots = 2 }]`).ExpectRecords(formatOutcome, "0-10, 10-20")
}

// A query that only needs slots has no record. A timeout that never expires gives it one.
func TestInactiveMechanismPreservesResults(t *testing.T) {
	const queues = `queue = [{ user_groups = ["wide", "too-wide"], slots = 3, memory_percent = 30 }, { slots = 2, memory_percent = 70 }]`
	s := simtest.ParseExperiment(t, `duration = "2h"
		cluster = { node_type = "ra3.xlplus", nodes = 2 }
		workload = [
		  { name = "narrow", user_groups = ["wide"], rate = "200/h", work = { dist = "exponential", mean = "5s" }, memory = "5GiB" },
		  { name = "wide", slot_count = 2, rate = "60/h", work = "10s", memory = "9GiB" },
		  { name = "too-wide", slot_count = 4, every = "20m", work = "1s" },
		  { name = "other", clients = 3, think = "20s", work = { dist = "lognormal", mean = "4s", cv = 2 } },
		]
		config = [{ name = "plain", `+queues+` }, { name = "timed", statement_timeout = "20d", `+queues+` }]`)
	plain, summary := simtest.RunChecked(t, s, s.Scenario.Candidates[0])
	timed, _ := simtest.RunChecked(t, s, s.Scenario.Candidates[1])
	if total := summary.Total; !slices.Equal(plain, timed) || total.Queued == 0 || total.Spilled == 0 || total.CountFailed() == 0 {
		t.Errorf("the two results differ, or no query waited (%d), spilled (%d) or failed (%d)", total.Queued, total.Spilled, total.CountFailed())
	}
}
