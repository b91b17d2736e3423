package vertica_test

import (
	"slices"
	"testing"

	"wlmsim/sim/simtest"
)

func TestRouting(t *testing.T) {
	const pools = `pool = [{ name = "by_user", users = ["Ann", "bot"] }, { name = "by_group", user_groups = ["bi"] }, { name = "ETL" }]`
	for profile, expected := range map[string]string{
		`name = "q"`: "general",
		`name = "q", user = "ann", user_groups = "bi"`: "by_user",
		`name = "bot"`:                               "by_user",
		`name = "bot", user = "eve"`:                 "general",
		`name = "etl", user_groups = "BI"`:           "by_group",
		`name = "etl"`:                               "ETL",
		`name = "q", user = "ann", pool = "etl"`:     "ETL",
		`name = "q", user = "ann", pool = "dropped"`: "by_user",
	} {
		newCase(uncontendedCluster, `{ at = "0s", work = "1s", `+profile+` }`, pools).RunSimulation(t).ExpectRecords(simtest.FormatQueue, expected)
	}
}

func TestReservedMemoryIsNeverBorrowed(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "q", at = "0s", work = "1s", memory = "20GiB" }`, `pool = [{ name = "idle", memory_size = "40%" }]`).
		RunSimulation(t).ExpectRecords(formatGrant, "6 GiB spilling 4 GiB")
}

func TestGrantGrowthUsesOnlyFreeMemory(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "q", at = ["0s", "1s"], work = "10s", memory = "14GiB" }`, `pool = [{ planned_concurrency = 10 }]`).
		RunSimulation(t).ExpectRecords(formatGrant, "7 GiB, 3 GiB spilling 4 GiB")
}

func TestAPlanAboveTheBudgetWaitsForItsMinimum(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "q", at = "0s", count = 2, work = "10s", min_memory = "12GiB" }, { name = "never", at = "0s", work = "1s", min_memory = "21GiB" }`, "").
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20, rejected at 0")
}

func TestHeadWaitingForGeneralBlocksOnlyLaterBorrowers(t *testing.T) {
	const small = `at = "2s", work = "1s", memory = "1GiB", fixed_memory = true }`
	newCase(uncontendedCluster, `{ name = "big", at = ["0s", "1s"], work = "10s", min_memory = "12GiB" },
		{ name = "lower", `+small+`, { name = "higher", `+small+`, { name = "own", `+small,
		`pool = [{ name = "big" }, { name = "lower", priority = -1 }, { name = "higher", priority = 1 }, { name = "own", memory_size = "1G", priority = -5 }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20, 10-11, 2× 2-3")
}

func TestHeadAtPoolLimitBlocksNoOtherPool(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "capped", at = "0s", count = 2, work = "10s" }, { name = "q", at = "1s", work = "1s" }`,
		`pool = [{ name = "capped", max_memory_size = "2G", planned_concurrency = 1, priority = 90 }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20, 1-2")
}

func TestPoolThatCannotRunBlocksNoOtherPool(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "hold", at = "0s", work = "1s" }, { name = "disabled", at = "0s", work = "1s" },
		{ name = "q", at = "1s", work = "1s" }`,
		`pool = [{ name = "hold", priority = "hold", queue_timeout = "none" }, { name = "disabled", max_concurrency = 0, queue_timeout = "7s" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "unfinished at 14400, rejected at 7, 1-2")
}

func TestZeroQueueTimeoutAllowsImmediateAdmission(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "q", at = "0s", count = 2, work = "1s" }`, `pool = [{ max_concurrency = 1, queue_timeout = "0s" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-1, rejected at 1e-06")
}

func TestShortQueryBias(t *testing.T) {
	const workload = `{ name = "long", at = "0s", work = "100s" }, { name = "short", at = "10s", work = "1s" }`
	for config, expected := range map[string]string{
		`pool = [{ runtime_priority = "low" }]`:                                    "0-101, 10-11.25",
		`pool = [{ runtime_priority = "low" }], runtime_weights = { high = 10 }`:   "0-101, 10-11.1",
		`pool = [{ runtime_priority = "low", runtime_priority_threshold = "0s" }]`: "0-101, 10-12",
		`pool = [{ runtime_priority = "high" }]`:                                   "0-101, 10-12",
		``:                                                                         "0-101, 10-11.5",
	} {
		newCase(oneCoreCluster, workload, config).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, expected)
	}
}

func TestExecutionParallelismSlowsAQueryAndLeavesCoresFree(t *testing.T) {
	const eightCores, narrow = `nodes = 2, cores = 8, memory = "64GiB"`, `pool = [{ name = "narrow", execution_parallelism = 2, planned_concurrency = 20, runtime_priority_threshold = "0s" },
		{ runtime_priority_threshold = "0s" }]`
	for workload, expected := range map[string]string{
		`{ name = "narrow", at = "0s", work = "10s" }`:                                         "0-40",
		`{ name = "narrow", at = "0s", work = "10s", count = 4 }`:                              "4× 0-40",
		`{ name = "narrow", at = "0s", work = "10s", count = 8 }`:                              "8× 0-80",
		`{ name = "narrow", at = "0s", work = "10s" }, { name = "q", at = "0s", work = "8s" }`: "0-42, 0-10",
	} {
		newCase(eightCores, workload, narrow).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, expected)
	}
}

func TestCascade(t *testing.T) {
	const pools = `pool = [{ name = "a", runtime_cap = "10s", cascade_to = "b" }, { name = "b", runtime_cap = "25s", queue_timeout = "5s", `
	for _, c := range []struct{ name, class, config, expected string }{
		{"run time accumulates across a move", `work = "30s"`, pools + `}]`, "cancelled at 25"},
		{"a replan resets the run time and the work", `work = "24s"`, pools + `}], always_replan = true`, "10-34"},
		{"a write never has to replan", `work = "24s", statement = "insert"`, pools + `}], always_replan = true`, "0-24"},
		{"a target too small for its grant replans it", `work = "20s"`, pools + `max_memory_size = "1G" }]`, "10-30"},
		{"a target too small for its plan fails it", `work = "20s", min_memory = "4GiB"`,
			pools + `max_memory_size = "1G" }]`, "cancelled at 10"},
		{"a target on hold times it out", `work = "20s"`, pools + `priority = "hold" }]`, "cancelled at 15"},
		{"a user's cap does not cascade", `work = "20s"`, pools + `}], user = [{ name = "a", runtime_cap = "10s" }]`, "cancelled at 10"},
		{"a session lowers the cap", `work = "20s", statement_timeout = "12s"`, pools + `}]`, "cancelled at 12"},
	} {
		t.Run(c.name, func(t *testing.T) {
			newCase(uncontendedCluster, `{ name = "a", at = "0s", `+c.class+` }`, c.config).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, c.expected)
		})
	}
}

func TestCascadeReleasesSourcePoolMemory(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "a", at = "0s", count = 2, work = "15s" }`,
		`pool = [{ name = "a", memory_size = "2G", max_memory_size = "2G", planned_concurrency = 1, runtime_cap = "10s", cascade_to = "general" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-15, 10-25").ExpectRecords(simtest.FormatQueue, "2× general")
}

func TestQueriesAreCountedBySizeOnANode(t *testing.T) {
	newCase(uncontendedCluster, `{ name = "s", at = "0s", work = "1s", memory = "399MiB" }, { name = "m", at = "0s", work = "1s", memory = "400MiB" },
		{ name = "m2", at = "0s", work = "1s", memory = "1600MiB" }, { name = "l", at = "0s", count = 3, work = "1s", memory = "1601MiB" }`, "").
		RunSimulation(t).ExpectCell("general", "small (under 200 MB a node)", "1").ExpectCell("general", "medium (to 800 MB)",
		"2").ExpectCell("general", "large", "3")
}

func TestDiagnostics(t *testing.T) {
	for config, expected := range map[string]string{
		`pool = [{ name = "p", memory_size = "75%", max_memory_size = "none", max_concurrency = "none" }, { name = "tm", priority = 105 }]`: "",

		`pool = [{ name = "p" }, { name = "P" }]`:                                           "error: names ignore case",
		`pool = [{ name = "p", users = ["u"] }, { users = ["U"] }]`:                         "error: already in p",
		`pool = [{ memory_size = "1G" }]`:                                                   "error: its size cannot be set",
		`pool = [{ name = "p", memory_size = "4G", max_memory_size = "30%" }]`:              "error: above its maximum of 30%",
		`pool = [{ name = "p", memory_size = "50%" }, { name = "r", memory_size = "26%" }]`: "error: reserve 76%",
		`pool = [{ name = "p", memory_size = "8G" }]`:                                       "error: GENERAL must keep 2.5 GiB",
		`pool = [{ max_memory_size = "20%" }]`:                                              "error: at least 25%",
		`pool = [{ max_memory_size = "17G" }]`: "error: more than the " +
			"16 GiB of a node",
		`pool = [{ name = "p", memory_size = 4 }]`:                                    "error: a size needs a unit",
		`pool = [{ name = "p", memory_size = "12.5%" }]`:                              "error: a whole percentage",
		`pool = [{ name = "p", priority = 101 }]`:                                     "error: use -100 to 100",
		`pool = [{ planned_concurrency = 0 }]`:                                        `error: or "auto"`,
		`pool = [{ queue_timeout = 300 }]`:                                            "error: a time needs a unit",
		`pool = [{ runtime_cap = "0s" }]`:                                             "error: a cap is above zero",
		`pool = [{ name = "p", runtime_cap = "1s", cascade_to = "genral" }]`:          `error: did you mean "general"`,
		`pool = [{ name = "p", runtime_cap = "1s", cascade_to = "p" }]`:               "error: cycle, p to p",
		`pool = [{ name = "p", cascade_to = "r" }, { name = "r", cascade_to = "p" }]`: "error: cycle, p to r to p",
		`pool = [{ name = "p", cpu_affinity_set = "0-3" }]`:                           "error: both or neither",
		`user = [{ name = "u" }, { name = "U" }]`:                                     "error: given twice",
		`runtime_weights = { low = 3 }`:                                               "error: out of order",
		`pool = [{ name = "p", cascade_to = "general" }]`:                             "warning: has no runtime_cap",
		`pool = [{ name = "p", runtime_cap = "9s", cascade_to = "general" }, { runtime_cap = "9s" }]`: "warning: skip it " +
			"and they fail",
		`pool = [{ name = "p", max_memory_size = "40G" }]`:                     "warning: this is per node",
		`pool = [{ name = "p", max_concurrency = 0, queue_timeout = "none" }]`: "warning: they wait indefinitely",
		`pool = [{ name = "unused" }]`: "warning: no query of the " +
			"workload reaches unused",
		`user = [{ name = "p", memory_cap = "10M" }]`:    `warning: queries of "p" are all rejected`,
		`user = [{ name = "p", temp_space_cap = "1G" }]`: "warning: not simulated",
	} {
		newCase(uncontendedCluster, `{ name = "p", at = "0s", work = "1s", min_memory = "1GiB" }`, config).AssertDiagnostic(t, expected)
	}
}

func TestExplainOnACluster(t *testing.T) {
	cells := newCase(uncontendedCluster, "", `pool = [{ name = "p", memory_size = "20%", max_memory_size = "2G", max_query_memory_size = "50%" }]`).
		ExplainSettings(t)
	var actual []string
	for _, cell := range cells {
		if cell.Table == "memory a node" {
			actual = append(actual, cell.String())
		}
	}
	expected := []string{
		"2 GiB (20%)", "2 GiB, standalone", "4 (auto)", "512 MiB", "1 GiB (50%)", "8 GiB (the rest)", "8 GiB", "4 (auto)", "1.9 GiB",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("\nactual   %q\nexpected %q", actual, expected)
	}
}
