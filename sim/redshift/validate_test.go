package redshift_test

import (
	"strings"
	"testing"
)

func TestViolationsAndLintWarnings(t *testing.T) {
	const auto, serverless = `mode = "auto", `, `mode = "serverless", `
	for _, c := range [][2]string{
		{`queue = [{ slots = 0 }]`, "error: 1 to 50 slots"},
		{`queue = [{ priority = "high" }]`, "error: only auto WLM has priorities"},
		{auto + `queue = [{ slots = 3 }]`, "error: auto WLM has no slots"},
		{auto + `queue = [{ timeout = "1m" }]`, "error: auto WLM has no WLM timeout"},
		{auto + `auto = { min_concurrency = 9, max_concurrency = 8 }`, "error: above max_concurrency"},
		{`queue = [{ name = "a", user_groups = "x" }, { name = "A" }]`, "error: another queue has this name"},
		{`queue = [{ name = "ad-hoc" }]`, "warning: letters, digits"},
		{`queue = [{ user_groups = "x", memory_percent = 100 }, {}]`, "error: leaves no memory"},
		{`queue = [{ user_groups = "x", memory_percent = 62 }, {}]`, "warning: share the remaining 38%"},
		{`queue = [{ user_groups = "x" }]`, "warning: it is the default queue"},
		{`queue = [{}, {}]`, `warning: "Queue 1" is unreachable: it lists no groups`},
		{`queue = [{ user_groups = "a*", user_group_wildcard = true }, { user_groups = "ab" }, {}]`,
			`warning: "Queue 2" is unreachable: "Queue 1" comes first`},
		{`queue = [{ user_groups = "a?", user_group_wildcard = true }, { user_groups = "a*", user_group_wildcard = true }, {}]`, ""},
		{`queue = [{ user_groups = "a" }, { query_groups = "a" }, {}]`, ""},
		{`queue = [{ user_groups = "a", timeout = "10s" }, { user_groups = "a", timeout = "1h" }, {}]`, ""},
		{`queue = [{ user_groups = "a", timeout = "10s" }, { user_groups = "b" }, {}]`, "warning: the timeout has no target"},
		{formatQueueWithRules(formatRule("r", fiveSecondPredicate, "hop")), "warning: the rule has no target"},
		{`queue = [{ query_groups = "lab*" }, {}]`, "warning: set query_group_wildcard = true"},
		{`queue = [{ timeout = "90ms" }]`, "warning: Did you mean 90 s?"},
		{`statement_timeout = "3600ms"`, "warning: Did you mean 1 h?"},
		{`statement_timeout = "2.5s"`, ""},
		{`statement_timeout = "1m", queue = [{ timeout = "2m" }]`, "warning: cancels a query first"},
		{`short_query_queue = true, short_query_limit = "26s"`, "error: allows 1 s to 20 s"},
		{`short_query_limit = "5s"`, "warning: no effect while short query acceleration is off"},
		{formatQueueWithRules(formatRule("r", fiveSecondPredicate, "log"), formatRule("R", fiveSecondPredicate, "log")), "error: another rule has this name"},
		{formatQueueWithRules(formatRule("", fiveSecondPredicate, "log")), "error: give the rule a name"},
		{formatQueueWithRules(formatRule("r", "[]", "log")), "error: say when the rule acts"},
		{formatQueueWithRules(formatRule("r", `"query_execution_time > 600000000"`, "log")), "warning: 0 to 86,399"},
		{formatQueueWithRules(formatRule("r", `"query_execution_time >= 5"`, "log")), "error: only <, = and >"},
		{auto + `queue = [{ ` + formatRules(formatRule("r", fiveSecondPredicate, "change_query_priority")) + ` }]`, "error: say which priority"},
		{`max_concurrency_scaling_clusters = 0, ` + scalingQueue, "warning: no query scales"},
		{`max_concurrency_scaling_clusters = 11, ` + scalingQueue, "warning: quota"},
		{`max_concurrency_scaling_clusters = 3`, "warning: no queue has concurrency_scaling"},
		{`usage_limit = { amount = "90s" }, ` + scalingQueue, "error: whole minutes"},
		{`scaling = { credit = "31h" }`, "error: at most 30 h"},
		{`serverless = { base_rpu = 8 }`, "error: these settings are for Serverless"},
		{serverless + `serverless = { base_rpu = 12 }`, "error: steps of 8"},
		{serverless + `serverless = { base_rpu = 16, max_rpu = 8 }`, "error: below the base capacity"},
		{serverless + `queue = [{ user_groups = "a" }, {}]`, "error: only by role and query group"},
		{serverless + `short_query_queue = true`, "error: Serverless does not have it"},
	} {
		t.Run(c[1], func(t *testing.T) { newCase(uncontendedCluster, "", c[0]).AssertDiagnostic(t, c[1]) })
	}
}

func TestLintOfTheClusterAndTheWorkload(t *testing.T) {
	newCase(oneCoreCluster, "", scalingQueue).AssertDiagnostic(t, "warning: a single-node cluster cannot use concurrency scaling")
	newCase(`node_type = "ra3.4xlarge", nodes = 1`, "", "").AssertDiagnostic(t, "warning: has 2 to 64 nodes")
	newCase(uncontendedCluster, newThirtySecondClass("slot_count = 6"), "").AssertDiagnostic(t, "warning: so those queries fail")
	newCase(uncontendedCluster, newThirtySecondClass("slot_count = 2"), `mode = "auto"`).AssertDiagnostic(t, "warning: has no effect here")
	// This query matches the second queue by another condition than the first.
	newCase(uncontendedCluster, newThirtySecondClass(`query_group = "slow"`),
		`queue = [{ user_groups = "q", timeout = "10s" }, { query_groups = "slow" }, {}]`).AssertDiagnostic(t, "")
}

func TestExplainSettings(t *testing.T) {
	cells := newCase(uncontendedCluster, "",
		`short_query_queue = true, queue = [{ name = "quick", user_groups = "a", slots = 7, memory_percent = 21, timeout = "12s" },
		{ name = "long", user_groups = "a", slots = 2, memory_percent = 48, timeout = "45m",
		  rule = [{ name = "big", predicate = ["io_skew>1.30", "query_execution_time > 2m"], action = "abort" }] },
		{ slots = 4, memory_percent = 18 }]`).
		ExplainSettings(t)
	var actual strings.Builder
	for _, cell := range cells {
		actual.WriteString(cell.Row + ", " + cell.Column + ": " + cell.String() + "\n")
	}
	for _, expected := range []string{
		"quick, a slot: 3%", "quick, memory per slot: 3 GiB", "quick, per slice: 1.5 GiB", "quick, hops to: long", "long, service class: 7",
		"long, takes: user group a, only by a hop", "long, hops to: nowhere: cancelled", "Default queue, a slot: 4.5%",
		"big, when: io_skew > 1.3 and query_execution_time > 120", "big, needs from the workload: io_skew",
		"unallocated memory, value: 13%", "short query acceleration, value: on, limit dynamic", "Python UDFs at once, value: 3",
	} {
		if !strings.Contains(actual.String(), expected+"\n") {
			t.Errorf("no line %q in:\n%s", expected, &actual)
		}
	}
}
