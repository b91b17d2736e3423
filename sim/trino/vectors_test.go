package trino_test

import (
	"fmt"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/sim/simtest"
	"wlmsim/sim/trino"
)

// uncontendedCluster has so many cores that no query slows another. Its pool is 70 GiB.
const uncontendedCluster = "nodes = 1, cores = 1000, slices = 1, memory = '100GiB'"

// formatGroup returns a group as an inline table. Each of extras is a further setting, or a child if it starts with {.
func formatGroup(name string, limit, maxQueued int, extras ...string) string {
	settings, children := fmt.Sprintf("name = '%s', hard_concurrency_limit = %d, max_queued = %d", name, limit, maxQueued), []string{}
	for _, extra := range extras {
		if strings.HasPrefix(extra, "{") {
			children = append(children, extra)
		} else {
			settings += ", " + extra
		}
	}
	return fmt.Sprintf("{ %s, group = [%s] }", settings, strings.Join(children, ", "))
}

// formatConfig returns a config with one root, and for each of paths a selector for the user named as its last segment.
func formatConfig(root string, paths ...string) string {
	var selectors []string
	for _, path := range paths {
		selectors = append(selectors, fmt.Sprintf("{ user = '%s', group = '%s' }", path[strings.LastIndex(path, ".")+1:], path))
	}
	return fmt.Sprintf("group = [%s], selector = [%s]", root, strings.Join(selectors, ", "))
}

// runQueries simulates queries, each written as "USER@ARRIVAL[+SECONDS][ SETTINGS]". The default length is 10 s.
func runQueries(t *testing.T, config string, queries ...string) *simtest.CaseResult {
	t.Helper()
	var classes []string
	for i, query := range queries {
		timing, settings, hasSettings := strings.Cut(query, " ")
		user, timing, _ := strings.Cut(timing, "@")
		arrival, length, hasLength := strings.Cut(timing, "+")
		if !hasLength {
			length = "10"
		}
		if hasSettings {
			settings = ", " + settings
		}
		classes = append(classes, fmt.Sprintf("{ name = 'q%d', user = '%s', at = '%ss', work = '%ss'%s }", i, user, arrival, length, settings))
	}
	return simtest.Case{Cluster: uncontendedCluster, Workload: strings.Join(classes, ", "), Config: "name = 'c', engine = 'trino', " + config}.RunSimulation(t)
}

func formatResult(r simtest.Record) string {
	if r.Outcome != model.Completed {
		return fmt.Sprintf("%s at %.6g", r.Reason, r.End.ToSeconds())
	}
	return simtest.FormatOutcome(r)
}

func formatTree(rootLimit int, rootSetting, a, b string) string {
	extras := []string{a, b}
	if rootSetting != "" {
		extras = append(extras, rootSetting)
	}
	return formatConfig(formatGroup("r", rootLimit, 100000, extras...), "r.a", "r.b")
}

func TestVectors(t *testing.T) {
	const (
		weightedFair = "scheduling_policy = 'weighted_fair'"
		byPriority   = "scheduling_policy = 'query_priority'"
		priorities   = "g@0; g@1 session_priority = 1; g@2 session_priority = 5; g@3 session_priority = 5"
		alternating  = "a@0; a@1; a@2; b@3; b@4"
		threeShares  = "c@0+10; c@0+11; c@0+12; a@1+100 count = 3; b@2+100 count = 2"
	)
	formatUnlimitedGroup := func(name string, extras ...string) string { return formatGroup(name, 100, 100, extras...) }
	formatSingleGroupConfig := func(limit, maxQueued int, extras ...string) string {
		return formatConfig(formatGroup("g", limit, maxQueued, extras...), "g")
	}
	memoryLimited := formatSingleGroupConfig(100, 100, "soft_memory_limit = '10GB'")
	tests := []struct{ name, config, queries, expected string }{
		{"1 a full queue rejects", formatSingleGroupConfig(2, 1), "g@0 count = 4", "2× 0-10, 10-20, QUERY_QUEUE_FULL at 0"},
		{"2 with no queue a query runs or is rejected", formatSingleGroupConfig(1, 0), "g@0; g@5; g@11", "0-10, QUERY_QUEUE_FULL at 5, 11-21"},
		{"3 a parent's limit blocks an idle child", formatTree(2, "", formatGroup("a", 2, 9), formatGroup("b", 2, 9)), "a@0; a@0; b@1", "2× 0-10, 10-20"},
		{"4 a parent's queue limit rejects", formatConfig(formatGroup("r", 1, 1, formatGroup("a", 1, 9), formatGroup("b", 1, 9)), "r.a", "r.b"),
			"a@0; a@1; b@2", "0-10, 10-20, QUERY_QUEUE_FULL at 2"},
		{"4 a query that can run ignores a full queue", formatConfig(formatGroup("r", 2, 1, formatGroup("a", 1, 9), formatGroup("b", 1, 9)), "r.a", "r.b"),
			"a@0; a@1; b@2", "0-10, 10-20, 2-12"},
		{"5 fair alternates between children", formatTree(1, "", formatUnlimitedGroup("a"), formatUnlimitedGroup("b")), alternating, "0-10, 10-20, 30-40, 20-30, 40-50"},
		{"6 a child at its limit is enqueued last", formatTree(1, "", formatGroup("a", 1, 9), formatUnlimitedGroup("b")),
			alternating, "0-10, 20-30, 40-50, 10-20, 30-40"},
		{"7 weights do not break a tie at zero running", formatTree(1, weightedFair, formatUnlimitedGroup("a", "scheduling_weight = 9"), formatUnlimitedGroup("b", "scheduling_weight = 1")),
			alternating, "0-10, 10-20, 30-40, 20-30, 40-50"},
		{"8 weighted_fair picks the least running for its weight", formatConfig(formatGroup("r", 3, 100, weightedFair,
			formatUnlimitedGroup("a", "scheduling_weight = 2"), formatUnlimitedGroup("b", "scheduling_weight = 1"), formatUnlimitedGroup("c", "scheduling_weight = 1")), "r.a", "r.b", "r.c"),
			threeShares, "0-10, 0-11, 0-12, 10-110, 12-112, 110-210, 11-111, 111-211"},
		{"8 fair swaps the last two", formatConfig(formatGroup("r", 3, 100, formatUnlimitedGroup("a"), formatUnlimitedGroup("b"), formatUnlimitedGroup("c")), "r.a", "r.b", "r.c"),
			threeShares, "0-10, 0-11, 0-12, 10-110, 12-112, 111-211, 11-111, 110-210"},
		{"9 query_priority starts the highest first", formatSingleGroupConfig(1, 9, byPriority), priorities, "0-10, 30-40, 10-20, 20-30"},
		{"9 weighted_fair uses priorities in a leaf", formatSingleGroupConfig(1, 9, weightedFair), priorities, "0-10, 30-40, 10-20, 20-30"},
		{"9 fair ignores priorities", formatSingleGroupConfig(1, 9), priorities, "0-10, 10-20, 20-30, 30-40"},
		{"10 a parent has priority zero", formatConfig(formatGroup("r", 1, 100, byPriority, formatUnlimitedGroup("a"), formatUnlimitedGroup("b", formatUnlimitedGroup("x"))), "r.a", "r.b.x"),
			"a@0; x@1 session_priority = 9; a@2", "0-10, 20-30, 10-20"},
		{"11 weighted prefers a child below its soft limit", formatTree(2, "scheduling_policy = 'weighted'",
			formatUnlimitedGroup("a", "scheduling_weight = 1000", "soft_concurrency_limit = 1"), formatUnlimitedGroup("b", "scheduling_weight = 1")),
			"a@0+100; a@0; a@1; b@2", "0-100, 0-10, 20-30, 10-20"},
		{"13 memory above the soft limit blocks", memoryLimited, "g@0+20 memory = '6GB'; g@2+20 memory = '6GB'; g@4+20 memory = '6GB'", "0-20, 2-22, 20-40"},
		{"13 memory at the soft limit does not block", memoryLimited, "g@0+20 memory = '5GB'; g@2+20 memory = '5GB'; g@4+20 memory = '5GB'", "0-20, 2-22, 4-24"},
		{"13 a burst ignores the soft memory limit", memoryLimited, "g@0+20 memory = '6GB', count = 3", "3× 0-20"},
		{"14 the hard CPU limit blocks until the debt is below it", "cpu_quota_period = '60s', " + formatSingleGroupConfig(100, 100, "hard_cpu_limit = '60s'"),
			"g@0 metrics = { query_cpu_time = 100 }; g@20", "0-10, 41-51"},
		{"15 the soft CPU limit lowers concurrency", "cpu_quota_period = '200s', " + formatSingleGroupConfig(10, 100, "soft_cpu_limit = '100s'", "hard_cpu_limit = '200s'"),
			"g@0 metrics = { query_cpu_time = 165 }; g@20+2 count = 8, metrics = { query_cpu_time = 0 }", "0-10, 5× 20-22, 3× 22-24"},
		{"18 a parent takes queries until a child is used", formatConfig(formatUnlimitedGroup("r", formatUnlimitedGroup("a")), "r", "r.a"),
			"r@0; a@20; r@40", "0-10, 20-30, INVALID_RESOURCE_GROUP at 40"},
		{"19 max_run_time includes the wait", "max_run_time = '15s', " + formatSingleGroupConfig(1, 9), "g@0 count = 2", "0-10, EXCEEDED_TIME_LIMIT at 15"},
		{"19 max_execution_time excludes the wait", "max_execution_time = '15s', " + formatSingleGroupConfig(1, 9), "g@0 count = 2", "0-10, 10-20"},
		{"a query that times out in the queue frees its entry", "max_run_time = '5s', " + formatSingleGroupConfig(0, 1), "g@0; g@1; g@6",
			"EXCEEDED_TIME_LIMIT at 5, QUERY_QUEUE_FULL at 1, EXCEEDED_TIME_LIMIT at 11"},
		{"max_memory fails a larger query", "max_memory = '2GB', " + formatSingleGroupConfig(9, 9), "g@0 memory = '2GB'; g@0 memory = '3GB'", "0-10, EXCEEDED_GLOBAL_MEMORY_LIMIT at 1"},
		{"a full pool fails the largest query", formatSingleGroupConfig(9, 9), "g@0 memory = '20GB'; g@1 memory = '45GB'; g@3 memory = '10GB'; g@5 memory = '40GB'",
			"0-10, CLUSTER_OUT_OF_MEMORY at 4, 3-13, 5-15"},
		{"a full pool fails the newer of equal queries", formatSingleGroupConfig(9, 9), "g@0 memory = '40GB'; g@2 memory = '40GB'", "0-10, CLUSTER_OUT_OF_MEMORY at 3"},
		{"a limit of zero names its group", formatSingleGroupConfig(0, 9), "g@0", "never got a slot in g at 14400"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			runQueries(t, test.config, strings.Split(test.queries, "; ")...).ExpectRecords(formatResult, test.expected)
		})
	}
}

func TestVector12WeightedSharesStartsByWeight(t *testing.T) {
	config := formatTree(1, "scheduling_policy = 'weighted'", formatGroup("a", 1, 20000, "scheduling_weight = 3"), formatGroup("b", 1, 20000, "scheduling_weight = 1"))
	startCount := 0
	for _, record := range runQueries(t, config, "a@0+1 count = 10000", "b@0+1 count = 10000").Records {
		if record.Queue == "r.a" && record.Began < 10000*model.Second {
			startCount++
		}
	}
	if startCount < 7500-130 || startCount > 7500+130 {
		t.Errorf("r.a has %d of 10,000 starts, expected 7,500 ± 130", startCount)
	}
}

func TestVector15ConcurrencyFallsWithCPUDebt(t *testing.T) {
	group := trino.Group{HardConcurrencyLimit: 10, SoftCPULimit: new(100 * model.Second), HardCPULimit: new(200 * model.Second)}
	for debt, expected := range map[model.Time]int{99: 10, 100: 9, 145: 5, 199: 1, 200: 0} {
		if actual := group.ComputeConcurrencyLimit(debt * model.Second); actual != expected {
			t.Errorf("debt %d s: limit %d, expected %d", debt, actual, expected)
		}
	}
}

func TestVector16FirstMatchingSelectorWins(t *testing.T) {
	config := "group = [" + formatGroup("r", 9, 9, formatGroup("a", 9, 9), formatGroup("${t}", 9, 9)) +
		"], selector = [{ user = 'etl', group = 'r.a' }, { source = 'bi-(?<t>.+)', group = 'r.${t}' }]"
	runQueries(t, config, "etl@0 query_group = 'bi-map'", "ann@0 query_group = 'bi-map'", "etl2@0 query_group = 'cli'").
		ExpectRecords(simtest.FormatQueue, "r.a, r.map, no group").ExpectRecords(formatResult, "2× 0-10, QUERY_REJECTED at 0")
}

func TestVector17EachExpansionIsOneGroup(t *testing.T) {
	config := "group = [" + formatGroup("r", 9, 9, formatGroup("${USER}", 1, 9)) + "], selector = [{ group = 'r.${USER}' }]"
	runQueries(t, config, "ann@0", "ann@1", "bo.k@2").ExpectRecords(formatResult, "0-10, 10-20, 2-12").ExpectRecords(simtest.FormatQueue, "2× r.ann, r.bo.k")
}
