package impala_test

import (
	"testing"

	"wlmsim/sim/simtest"
)

// newScalingSet returns a set whose groups run one query each, and start in 100 s.
func newScalingSet(keys string) string {
	return `admission_control_slots = 1, group_set = [{ name = "s", executors = 1, queue_timeout = "1h", scale_up_delay = "20s", start_up = "100s", ` + keys + ` }]`
}

func TestGroupsStartOneAtATimeAfterTheDelay(t *testing.T) {
	newCase(oneHostCluster, `{ name = "q", at = "0s", count = 4, work = "1000s" }`, newScalingSet(`max_groups = 3`)).
		RunSimulation(t).ExpectRecords(formatGroup, "1 0-1000, 2 120-1120, 3 240-1240, 1 1000-2000").ExpectCell("s", "starts a run",
		"2").ExpectCell("s", "routed", "4")
}

func TestQueueDrainedBeforeDelayStartsNoGroup(t *testing.T) {
	newCase(oneHostCluster, `{ name = "q", at = ["0s", "30s", "60s"], count = 2, work = "14s" }`,
		newScalingSet(``)).RunSimulation(t).ExpectCell("s", "starts a run", "0")
}

func TestPoolLimitStartsNoGroup(t *testing.T) {
	newCase(oneHostCluster, `{ name = "q", at = "0s", count = 2, work = "500s" }`, newScalingSet(`max_running = 1`)).
		RunSimulation(t).ExpectRecords(formatGroup, "1 0-500, 1 500-1000").ExpectCell("s", "starts a run", "0")
}

// The second group is requested at 20 s, is idle from 1,120 s, and stops 700 s later: half an hour.
// The first has been idle for less than that, and stays for all four hours.
func TestIdleGroupStopsAfterDelay(t *testing.T) {
	result := newCase(oneHostCluster, `{ name = "a", at = "0s", work = "1500s" }, { name = "b", at = "0s", work = "1000s" }`,
		"coordinators = 2, "+newScalingSet(`scale_down_delay = "700s", disable_auto_suspend = true`)).RunSimulation(t)
	result.ExpectCell("s", "executor-hours", "4.5").ExpectCell("s", "cost", "$4.50").ExpectCell("(coordinators)", "cost", "$8.00")
	if result.GetCost() != 12.5 {
		t.Errorf("the run cost $%v, expected $12.50", result.GetCost())
	}
}

// The group is up until 900 s, and again from the request at 2,000 s until 800 s after the query ends at 2,900 s.
func TestAutoSuspendAndColdStart(t *testing.T) {
	const workload = `{ name = "a", at = "0s", work = "100s" }, { name = "b", at = "2000s", work = "800s" }`
	newCase(oneHostCluster, workload, newScalingSet(`auto_suspend_timeout = "800s"`)).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-100, 2100-2900").
		ExpectCell("s", "cold-start waits", "1").ExpectCell("s", "cold wait a run", "100 s").ExpectCell("s",
		"executor-hours", "0.722")
	newCase(oneHostCluster, workload, newScalingSet(`auto_suspend_timeout = "800s", disable_auto_suspend = true`)).RunSimulation(t).ExpectRecords(simtest.FormatOutcome,
		"0-100, 2000-2800").
		ExpectCell("s", "cold-start waits", "0").ExpectCell("s", "executor-hours", "4")
}

func TestResumeRestartsMinimumGroups(t *testing.T) {
	newCase(oneHostCluster, `{ name = "q", at = "1000s", count = 2, work = "10s" }`,
		newScalingSet(`min_groups = 2`)).RunSimulation(t).ExpectRecords(formatGroup, "1 1100-1110, 2 1100-1110")
}

func TestASetWithNoMinimumStartsCold(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", ""), newScalingSet(`min_groups = 0, scale_down_delay = "250s"`)).RunSimulation(t).ExpectRecords(simtest.FormatOutcome,
		"100-110").ExpectCell("s", "executor-hours", "0.1")
}

func TestALargerGroupIsFaster(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("a", `pool = "small"`)+newSingleQuery("b", `pool = "root.group-set-large"`), twoGroupSetConfig).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-5, 0-1.25")
}

func TestBalancedAndFirstFitPlacement(t *testing.T) {
	const sets = `group_set = [{ executors = 1, min_groups = 2, max_groups = 2 }]`
	newCase(oneHostCluster, newSingleQuery("q", "count = 2"), sets).RunSimulation(t).ExpectRecords(formatGroup, "2× 1 0-10")
	newCase(oneHostCluster, newSingleQuery("q", "count = 2"), "balance_queries = true, "+sets).RunSimulation(t).ExpectRecords(formatGroup, "1 0-10, 2 0-10")
}

func TestHostMemoryIsSharedByPools(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("a", `mem_limit = "60GiB"`)+newSingleQuery("b", `mem_limit = "60GiB"`),
		`pool = [{ name = "a", max_memory = "90GiB" }, { name = "b", max_memory = "90GiB" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20")
}

func TestMemoryBeyondTheLimitOrTheHostSpills(t *testing.T) {
	formatSpilled := func(r simtest.Record) string { return r.Spilled.String() }
	newCase(oneHostCluster, newSingleQuery("q", `memory = "9GiB", memory_estimate = "2GiB"`), `pool = [{ max_memory = "90GiB" }]`).RunSimulation(t).ExpectRecords(formatSpilled, "7 GiB")
	newCase(oneHostCluster, newSingleQuery("q", `memory = "9GiB", memory_estimate = "2GiB"`), "").RunSimulation(t).ExpectRecords(formatSpilled, "0 B")
	newCase(oneHostCluster, newSingleQuery("q", `memory = "60GiB", count = 2`), "").RunSimulation(t).ExpectRecords(formatSpilled, "0 B, 20 GiB")
}

func TestRunTimeLimits(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", "count = 2"), `pool = [{ max_running = 1, exec_time_limit = "7s" }]`).RunSimulation(t).ExpectRecords(simtest.FormatOutcome,
		"cancelled at 7, cancelled at 14")
	newCase(oneHostCluster, newSingleQuery("a", `memory = "2GiB"`)+newSingleQuery("b", `memory = "3GiB"`), `pool = [{ mem_limit = "1GiB", scratch_limit = "1GiB" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatReason, ", spilled more than scratch_limit")
}

func TestPlacementRulesSelectThePool(t *testing.T) {
	const pools = `pool = [{ name = "default" }, { name = "shop.web", users = ["svc"] }, { name = "etl", submit_groups = ["ops"] }]`
	for _, c := range []struct{ profile, placement, expected string }{
		{`pool = "root.shop.web"`, ``, "shop.web"},
		{`user = "svc"`, ``, "shop.web"},
		{`pool = "undeclared"`, ``, "default"},
		{`pool = "undeclared"`, `{ rule = "specified" }`, "root.undeclared"},
		{`user = "a.b"`, `{ rule = "specified" }, { rule = "user" }`, "root.a_dot_b"},
		{`user = "ann", user_groups = ["x"]`, `{ rule = "primaryGroup", nested_user = true }`, "root.x.ann"},
		{`user_groups = ["ops", "etl"]`, `{ rule = "secondaryGroupExistingQueue" }`, "etl"},
		{`pool = "etl", user_groups = ["x"]`, ``, "etl not on the pool's access list"},
		{``, `{ rule = "specified" }, { rule = "reject" }`, "(no pool) no placement rule gives it a pool"},
	} {
		newCase(oneHostCluster, newSingleQuery("q", c.profile), pools+", placement = ["+c.placement+"]").RunSimulation(t).ExpectRecords(func(r simtest.Record) string {
			if r.Reason != "" {
				return r.Queue + " " + r.Reason
			}
			return r.Queue
		}, c.expected)
	}
}

func TestUserQuotaOverridesGroupAndWildcardQuotas(t *testing.T) {
	const limits = `user_query_limits = { "*" = 1, ann = 2 }, group_query_limits = { a = 1, b = 3 }`
	for profile, expected := range map[string]string{
		`user = "eve"`:                           "0-10, 3× rejected at 0",
		`user = "ann", user_groups = "b"`:        "2× 0-10, 2× rejected at 0",
		`user = "bob", user_groups = ["a", "b"]`: "3× 0-10, rejected at 0",
	} {
		newCase(oneHostCluster, newSingleQuery("q", "count = 4, "+profile), limits).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, expected)
	}
}

func TestDiagnostics(t *testing.T) {
	const small = `group_set = [{ name = "small", executors = 4, max_query_memory = "1GiB" }, `
	for config, expected := range map[string]string{
		small + `{ name = "large", executors = 8 }]`: "",
		small + `{ name = "large", executors = 10 }]`: "warning: not a multiple of the small set's " +
			"4, as Cloudera advises; use 8 or 12",
		small + `{ name = "large", executors = 2 }]`:                                         "error: smaller than the small set's",
		small + `{ name = "large", executors = 8 }, { name = "custom-1", executors = 12 }]`:  "error: use 4 to 8",
		small + `{ name = "small", executors = 8 }]`:                                         "error: declared twice",
		`group_set = [{ name = "small", executors = 2 }, { name = "large", executors = 4 }]`: "warning: has no max_query_memory",
		`group_set = [{ executors = 101 }]`:                                                  "error: 1 to 100 executors",
		`group_set = [{ executors = 1, min_groups = 3, max_groups = 2 }]`:                    "error: above max_groups",
		`group_set = [{ executors = 1, queue_timeout = "1m" }]`:                              "warning: before a group has started",
		`group_set = [{ executors = 1, mt_dop = 12 }], admission_control_slots = 8`:          "warning: need 12 slots",
		`group_set = [{ executors = 1 }], pool = [{}]`:                                       "error: a group set is its own pool",
		`pool = [{ max_queued = 0 }]`:                                                        "warning: even when idle",
		`pool = [{ queue_timeout = "0s" }]`:                                                  "warning: not as never",
		`pool = [{ min_query_memory = "2GiB", max_query_memory = "1GiB" }]`:                  "error: rejects every query",
		`pool = [{ max_memory = "50GiB", max_query_memory = "10GiB" }]`:                      "warning: this is per host",
		`pool = [{ name = "a" }, { name = "a.b" }]`:                                          "error: is the parent of",
		`pool = [{ name = "other" }]`:                                                        "warning: a pool that is not declared",
		`placement = [{ rule = "reject" }, { rule = "user" }]`:                               "error: never reached",
	} {
		newCase(tenHostCluster, newSingleQuery("q", ""), config).AssertDiagnostic(t, expected)
	}
}
