package redshift_test

import (
	"fmt"
	"strings"
	"testing"

	"wlmsim/sim"
	"wlmsim/sim/simtest"
)

func formatRule(name, predicate, action string) string {
	return fmt.Sprintf("{ name = %q, predicate = %s, action = %q },", name, predicate, action)
}

func formatRules(rules ...string) string { return "rule = [" + strings.Join(rules, "") + "]" }

func formatQueueWithRules(rules ...string) string {
	return "queue = [{ slots = 1, " + formatRules(rules...) + " }]"
}

const fiveSecondPredicate = `"query_execution_time > 5"`

func TestVector19AHopRuleReassignsAWriteOrContinuesIt(t *testing.T) {
	config := formatTwoQueues(formatRules(formatRule("r", fiveSecondPredicate, "hop")), "")
	runCase(t, newThirtySecondClass(formatStatement("insert")), config).ExpectRecords(formatOutcome, "0-30").ExpectRecords(formatQueue, "B").ExpectCell("r", "hopped", "1")
	runCase(t, newThirtySecondClass(formatStatement("insert"))+queueBBlocker, config).ExpectRecords(formatOutcome, "0-30, 0-25").ExpectRecords(formatQueue,
		"A, B").ExpectCell("r", "no effect", "1")
}

func TestAHopRuleByStatement(t *testing.T) {
	config := formatTwoQueues(formatRules(formatRule("r", fiveSecondPredicate, "hop")), "")
	runCase(t, newThirtySecondClass("")+queueBBlocker, config).ExpectRecords(formatOutcome, "25-55, 0-25")
	runCase(t, newThirtySecondClass("returning_percent = 70"), config).ExpectRecords(formatQueue, "B")
	runCase(t, newThirtySecondClass("returning_percent = 70")+queueBBlocker, config).ExpectRecords(formatQueue, "A, B")
	runCase(t, newThirtySecondClass("udf = true"), config).ExpectRecords(formatQueue, "A")
	runCase(t, newThirtySecondClass(formatStatement("copy")), config).ExpectRecords(formatQueue, "A")
	runCase(t, newThirtySecondClass(formatStatement("insert")), formatQueueWithRules(formatRule("r", fiveSecondPredicate, "hop"))).ExpectRecords(formatOutcome,
		"cancelled at 10").ExpectCell("r", "killed", "1")
}

func TestVector20AbortExemptsCopy(t *testing.T) {
	runCase(t, newThirtySecondClass(formatStatement("copy")), formatQueueWithRules(formatRule("r", fiveSecondPredicate, "abort"))).ExpectRecords(formatOutcome,
		"0-30").ExpectCell("r", "no effect", "1")
}

func TestVector21RulesAreCheckedEveryTenSeconds(t *testing.T) {
	config := formatQueueWithRules(formatRule("r", `"query_execution_time > 50"`, "abort"))
	runCase(t, newClass("q", "0s", "1h", ""), config).ExpectRecords(formatOutcome, "cancelled at 60").ExpectRecords(formatReason, `aborted by rule "r"`)
	runCase(t, newClass("q", "9s", "1h", ""), config).ExpectRecords(formatOutcome, "cancelled at 60")
	runCase(t, newClass("q", "1s", "58s", ""), config).ExpectRecords(formatOutcome, "1-59")
}

func TestVector22MostSevereRuleApplies(t *testing.T) {
	config := formatTwoQueues(formatRules(formatRule("a", fiveSecondPredicate, "log"), formatRule("b", fiveSecondPredicate, "hop"), formatRule("d", fiveSecondPredicate, "abort"),
		formatRule("c", fiveSecondPredicate, "abort")), "")
	runCase(t, newThirtySecondClass(""), config).ExpectRecords(formatOutcome, "cancelled at 10").ExpectCell("c", "killed", "1").
		ExpectCell("a", "outranked", "1").ExpectCell("a", "logged", "0").ExpectCell("b", "outranked",
		"1").ExpectCell("d", "outranked", "1")
}

func TestVector23ARuleLogsAQueryOnce(t *testing.T) {
	runCase(t, newClass("q", "0s", "105s", ""), formatQueueWithRules(formatRule("r", fiveSecondPredicate, "log"))).ExpectRecords(formatOutcome, "0-105").ExpectCell("r", "logged", "1")
}

func TestVector24AHopOnQueueTimeIsIgnored(t *testing.T) {
	c := newCase(uncontendedCluster, newThirtySecondClass("count = 2"), formatTwoQueues(formatRules(formatRule("r", `"query_queue_time > 5"`, "hop")), ""))
	c.AssertDiagnostic(t, "warning: ignores a hop rule")
	c.RunSimulation(t).ExpectRecords(formatOutcome, "0-30, 30-60").ExpectRecords(formatQueue, "2× A")
}

func TestVector25PriorityIsAMetric(t *testing.T) {
	config := fmt.Sprintf(`mode = "auto", queue = [{ user_groups = "high", priority = "high", %s }, { %s }]`,
		formatRules(formatRule("a", `"query_priority > normal"`, "abort")), formatRules(formatRule("b", `"query_priority > normal"`, "abort")))
	runCase(t, newClass("high", "0s", "30s", "")+newThirtySecondClass(""), config).ExpectRecords(formatOutcome, "cancelled at 10, 0-30")
}

func TestVector26ActionsBelongToAMode(t *testing.T) {
	newCase(uncontendedCluster, "", `mode = "auto", queue = [{ `+formatRules(formatRule("r", fiveSecondPredicate, "hop"))+` }]`).AssertDiagnostic(t, "error: only manual WLM can hop")
	newCase(uncontendedCluster, "", formatQueueWithRules(formatRule("r", fiveSecondPredicate, "change_query_priority"))).AssertDiagnostic(t, "error: only auto WLM can change")
}

func TestTargetQueueRulesApplyAfterHop(t *testing.T) {
	config := formatTwoQueues(`timeout = "5s", `+formatRules(formatRule("a", `"query_execution_time > 6"`, "abort")),
		formatRules(formatRule("b", `"query_execution_time > 15"`, "abort")))
	runCase(t, newThirtySecondClass(""), config).ExpectRecords(formatOutcome, "cancelled at 20").ExpectRecords(formatReason, `aborted by rule "b"`)
}

func TestPredicateTriggerTimes(t *testing.T) {
	// Two queries of 100 s share one slot, so the second waits as long as the first runs.
	const classSettings = `count = 2, skew = 1, metrics = { join_row_count = 1000, io_skew = 1.5 }`
	for predicate, expected := range map[string]string{
		`"query_queue_time > 25"`:                                   "0-100, cancelled at 30",
		`["query_queue_time > 25", "query_execution_time > 15"]`:    "0-100, cancelled at 120",
		`["query_queue_time < 25", "query_execution_time > 35"]`:    "cancelled at 40, 40-140",
		`"query_execution_time < 15"`:                               "cancelled at 10, cancelled at 20",
		`"query_execution_time = 30"`:                               "cancelled at 30, cancelled at 60",
		`"query_execution_time = 35"`:                               "0-100, 100-200",
		`"join_row_count > 450"`:                                    "cancelled at 50, cancelled at 100",
		`"join_row_count > 1000"`:                                   "0-100, 100-200",
		`"io_skew > 1.3"`:                                           "cancelled at 10, cancelled at 20",
		`"io_skew = 1"`:                                             "0-100, 100-200",
		`"cpu_skew = 1"`:                                            "cancelled at 10, cancelled at 20",
		`["scan_row_count < 5", "query_execution_time > 0"]`:        "0-100, 100-200",
		`["query_temp_blocks_to_disk = 0", "join_row_count > 850"]`: "cancelled at 90, cancelled at 180",
	} {
		t.Run(predicate, func(t *testing.T) {
			runCase(t, newClass("q", "0s", "100s", classSettings), formatQueueWithRules(formatRule("r", predicate, "abort"))).
				ExpectRecords(formatOutcome, expected)
		})
	}
}

func TestTotalsGrowAtTheSpeedOfASlowedQuery(t *testing.T) {
	config := `queue = [{ ` + formatRules(formatRule("r", `"scan_row_count > 420"`, "abort")) + ` }]`
	newCase(oneCoreCluster, newClass("q", "0s", "100s", `metrics = { scan_row_count = 1000 }`)+newClass("other", "0s", "100s", ""), config).RunSimulation(t).
		ExpectRecords(formatOutcome, "cancelled at 90, 0-145")
}

func TestASpillRule(t *testing.T) {
	config := formatQueueWithRules(formatRule("r", `"query_temp_blocks_to_disk > 1000"`, "abort"))
	runCase(t, newClass("spills", "0s", "60s", `memory = "110GiB"`)+newClass("fits", "0s", "60s", `memory = "90GiB"`), config).ExpectRecords(formatOutcome,
		"cancelled at 10, 10-70")
}

func TestRuleWithMissingMetricGivesAWarning(t *testing.T) {
	config := `queue = [{ user_groups = "other" }, { ` +
		formatRules(formatRule("missing", `"join_row_count > 1"`, "log"), formatRule("present", `"scan_row_count > 1"`, "log")) + ` }]`
	warnings := runCase(t, newThirtySecondClass(`metrics = { scan_row_count = 5 }`)+newClass("other", "0s", "1s", `metrics = { join_row_count = 5 }`),
		config).Layout.Warnings
	if len(warnings) != 1 || !strings.Contains(warnings[0].Message, `"missing" cannot fire in the simulation without join_row_count`) {
		t.Errorf("actual warnings %q, expected one about join_row_count", warnings)
	}
	newCase(uncontendedCluster, "", config).AssertDiagnostic(t, "warning: without scan_row_count")
	newCase(uncontendedCluster, newThirtySecondClass(`metrics = { scan_rows_count = 5 }`), config).AssertDiagnostic(t, `error: did you mean "scan_row_count"`)
}

// timerCallCounter counts the calls to HandleTimer.
type timerCallCounter struct {
	sim.Policy
	callCount int
}

func (c *timerCallCounter) HandleTimer(task *sim.Task, t *sim.PolicyContext) sim.TimerDecision {
	c.callCount++
	return c.Policy.(sim.TimerHandler).HandleTimer(task, t)
}

func (*timerCallCounter) RecordTasks([]*sim.Task) {}

func TestIdleChecksCallNoTimerHandler(t *testing.T) {
	config := formatQueueWithRules(formatRule("a", `"query_execution_time > 3605"`, "log"), formatRule("b", `"scan_row_count > 501"`, "log"),
		formatRule("c", `"scan_row_count > 2000"`, "abort"))
	s := newCase(uncontendedCluster, newClass("q", "0s", "3h", `metrics = { scan_row_count = 1000 }`), config).RequireScenario(t)
	setup := simtest.NewExperiment(t, s).GetRunSpec(s.Candidates[0], 0).BuildSetup()
	counter := &timerCallCounter{Policy: setup.Policy}
	setup.Policy, setup.Sink = counter, counter
	if _, err := sim.RunToCompletion(t.Context(), setup); err != nil || counter.callCount != 2 {
		t.Errorf("%d HandleTimer calls in 1,080 periods, expected one for each rule that fires; error %v", counter.callCount, err)
	}
}
