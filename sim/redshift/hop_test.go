package redshift_test

import (
	"fmt"
	"testing"

	"wlmsim/model"
)

// formatTwoQueues has queues A and B of one slot each, which class q matches both of. Class b matches only B.
func formatTwoQueues(a, b string) string {
	return fmt.Sprintf(`queue = [{ name = "A", user_groups = "q", slots = 1, memory_percent = 40, %s },
		{ name = "B", user_groups = ["q", "b"], slots = 1, %s }, { name = "default", memory_percent = 10 }]`, a, b)
}

var (
	timeoutConfig = formatTwoQueues(`timeout = "10s"`, "")
	queueBBlocker = newClass("b", "0s", "25s", "")
)

func newThirtySecondClass(extraSettings string) string {
	return newClass("q", "0s", "30s", extraSettings)
}

func formatStatement(kind string) string { return fmt.Sprintf("statement = %q", kind) }

func TestVector11TimeoutExcludesWaitTime(t *testing.T) {
	runCase(t, newClass("load", "0s", "60s", formatStatement("copy"))+newClass("q", "0s", "8s", ""),
		`queue = [{ slots = 1, timeout = "10s" }]`).ExpectRecords(formatOutcome, "0-60, 60-68")
}

func TestVector12StatementTimeoutCountsWaiting(t *testing.T) {
	result := runCase(t, newClass("load", "0s", "60s", `statement_timeout = "0s"`)+newClass("q", "0s", "8s", ""),
		`statement_timeout = "30s", queue = [{ slots = 1 }]`)
	if result.ExpectRecords(formatOutcome, "0-60, cancelled at 30"); result.Records[1].Run != 0 {
		t.Errorf("Records[1].Run = %v, expected 0", result.Records[1].Run)
	}
}

func TestVector13ReassignKeepsTheWork(t *testing.T) {
	runCase(t, newThirtySecondClass(`memory = "30GiB"`), timeoutConfig).ExpectRecords(formatOutcome, "0-30").ExpectRecords(formatQueue, "B").ExpectRecords(formatWasted, "0 s").ExpectCell("A",
		"reassigned", "1")
}

func TestVector14AFullTargetRestarts(t *testing.T) {
	for _, kind := range []string{"select", "ctas"} {
		runCase(t, newThirtySecondClass(formatStatement(kind))+queueBBlocker, timeoutConfig).ExpectRecords(formatOutcome, "25-55, 0-25").ExpectRecords(formatWasted, "10 s, 0 s").
			ExpectCell("A", "restarted", "1").ExpectCell("A", "work lost a run", "10 s")
	}
}

func TestVector15ASmallerSlotRestarts(t *testing.T) {
	small := formatTwoQueues(`timeout = "10s"`, "memory_percent = 20")
	result := runCase(t, newThirtySecondClass(`memory = "30GiB"`), small).ExpectRecords(formatQueue, "B").ExpectRecords(formatWasted, "10 s")
	if r := result.Records[0]; r.Began != 10*model.Second || r.Spilled != 10*model.GiB {
		t.Errorf("restarted at %v and spilled %v, expected 10 s and 10 GiB", r.Began, r.Spilled)
	}
	runCase(t, newThirtySecondClass(`memory = "20GiB"`), small).ExpectRecords(formatOutcome, "0-30")
}

func TestVector16NeverIntoTheDefaultQueue(t *testing.T) {
	for _, last := range []string{"", `user_groups = "q"`} {
		runCase(t, newThirtySecondClass(""), `queue = [{ name = "A", user_groups = "q", timeout = "10s" }, { user_groups = "other" }, { `+last+` }]`).
			ExpectRecords(formatOutcome, "cancelled at 10").ExpectCell("A", "cancelled", "1")
	}
}

func TestVector17ATimeoutCancelsWritesAndUDFs(t *testing.T) {
	for _, kind := range []string{
		formatStatement("insert"), formatStatement("update"), formatStatement("delete"), formatStatement("merge"), formatStatement("unload"), "udf = true",
		"python_udf = true",
	} {
		runCase(t, newThirtySecondClass(kind), timeoutConfig).ExpectRecords(formatOutcome, "cancelled at 10")
	}
}

func TestVector18CopyMaintenanceAndReturningContinue(t *testing.T) {
	for _, kind := range []string{
		formatStatement("copy"), formatStatement("vacuum"), formatStatement("analyze"), formatStatement("alter"), "returning_percent = 70",
	} {
		runCase(t, newThirtySecondClass(kind), timeoutConfig).ExpectRecords(formatOutcome, "0-30").ExpectRecords(formatQueue, "A").ExpectCell("A", "carried on", "1")
	}
	runCase(t, newThirtySecondClass("returning_percent = 60"), timeoutConfig).ExpectRecords(formatQueue, "B")
}

func TestReassignKeepsExecutionTimeAndRestartResetsIt(t *testing.T) {
	runCase(t, newThirtySecondClass(""), formatTwoQueues(`timeout = "10s"`, `timeout = "28s"`)).ExpectRecords(formatOutcome, "cancelled at 28")
	runCase(t, newThirtySecondClass(""), formatTwoQueues(`timeout = "10s"`, `timeout = "5s"`)).ExpectRecords(formatOutcome, "cancelled at 10")
	runCase(t, newThirtySecondClass("")+queueBBlocker, formatTwoQueues(`timeout = "10s"`, `timeout = "28s"`)).ExpectRecords(formatOutcome, "cancelled at 53, 0-25")
}

func TestStatementTimeoutPersistsAcrossHopAndCancelsAnyStatement(t *testing.T) {
	runCase(t, newThirtySecondClass("")+queueBBlocker, `statement_timeout = "40s", `+timeoutConfig).ExpectRecords(formatOutcome, "cancelled at 40, 0-25").ExpectRecords(formatReason,
		"statement_timeout, ")
	runCase(t, newThirtySecondClass(formatStatement("copy")), `statement_timeout = "20s", `+timeoutConfig).ExpectRecords(formatOutcome, "cancelled at 20")
}

func TestAHopNeedsEnoughFreeSlots(t *testing.T) {
	runCase(t, newThirtySecondClass("slot_count = 2"), `queue = [{ user_groups = "q", timeout = "10s" }, { user_groups = "q", slots = 1 }, {}]`).
		ExpectRecords(formatOutcome, "cancelled at 10").ExpectRecords(formatReason, "hopped to a queue with fewer slots than its slot_count")
}
