package redshift_test

import "testing"

func newWriteClass(name, at, kind, table string) string {
	return newClass(name, at, "10s", formatStatement(kind)+`, writes = "`+table+`"`)
}

func TestVector37UpdatesWaitForACommitAndReadsDoNot(t *testing.T) {
	workload := newWriteClass("first", "0s", "update", "t") + newWriteClass("second", "1s", "update", "T") + newClass("read", "2s", "1s", `reads = "t"`)
	runCase(t, workload, `commit_time = "2s"`).ExpectRecords(formatOutcome, "0-12, 12-24, 2-3").ExpectCell("table locks", "longest of a run", "11 s")
}

func TestWhichStatementsShareATable(t *testing.T) {
	const concurrent, sequential = "0-10, 1-11", "0-10, 10-20"
	for _, c := range []struct{ first, second, table, config, expected string }{
		{"insert", "copy", "t", "", concurrent},
		{"insert", "copy", "t", `isolation = "serializable"`, sequential},
		{"insert", "delete", "t", "", sequential},
		{"merge", "insert", "t", "", sequential},
		{"update", "update", "other", "", concurrent},
		{"vacuum", "insert", "t", "", concurrent},
		{"vacuum", "vacuum", "t", "", sequential},
		{"analyze", "ddl", "t", "", sequential},
	} {
		runCase(t, newWriteClass("a", "0s", c.first, "t")+newWriteClass("b", "1s", c.second, c.table), c.config).ExpectRecords(formatOutcome, c.expected)
	}
	runCase(t, newWriteClass("a", "0s", "ddl", "t")+newClass("read", "1s", "10s", `reads = "t"`), "").ExpectRecords(formatOutcome, sequential)
}

func TestLocksAreGrantedInOrderAndUseNoSlot(t *testing.T) {
	workload := newWriteClass("a", "0s", "insert", "t") + newWriteClass("b", "1s", "update", "t") + newWriteClass("c", "2s", "insert", "t") +
		newWriteClass("d", "3s", "update", "u")
	runCase(t, workload, `queue = [{ slots = 2 }]`).ExpectRecords(formatOutcome, "0-10, 10-20, 20-30, 3-13")
}

func TestACancelledQueryFreesItsLocks(t *testing.T) {
	workload := newClass("a", "0s", "1h", `statement = "update", writes = "t", statement_timeout = "5s"`) +
		newClass("b", "1s", "1h", `statement = "update", writes = "t", statement_timeout = "2s"`) + newWriteClass("c", "2s", "update", "t")
	runCase(t, workload, "").ExpectRecords(formatOutcome, "cancelled at 5, cancelled at 3, 5-15")
}

func TestCommitsQueueAfterTheSlotIsFreed(t *testing.T) {
	runCase(t, newClass("w", "0s", "10s", `statement = "insert", count = 3`)+newClass("read", "1s", "1s", ""),
		`commit_time = "2s", queue = [{ slots = 3 }]`).
		ExpectRecords(formatOutcome, "0-12, 0-14, 0-16, 10-11").ExpectCell("the commit queue", "mean wait", "2 s")
}
