// Package simtest runs the engine for tests: with invariants checked after every event, and against a reference
// implementation. Only tests import it.
package simtest

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// TestingT is the interface that both testing.T and rapid.T implement.
type TestingT interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A Record is the outcome and timing of one query.
type Record struct {
	model.Query
	Outcome           model.Outcome
	Reason            string
	Queue             string
	Grant             sim.Grant
	Began, End        model.Time
	Wait, Run, Wasted model.Time
	Moves, Restarts   int
	Spilled           model.Bytes
}

func newRecord(task *sim.Task, layout *sim.Layout) Record {
	r := Record{
		Query: task.Query, Outcome: task.Outcome, Reason: task.Reason, Queue: layout.Queues[task.Queue].Name, Grant: task.Grant,
		End: task.Since, Wait: task.GetWaitTime(), Run: task.Run, Wasted: task.Wasted,
		Moves: int(task.Moves), Restarts: int(task.Restarts), Spilled: task.Demand.Spilled,
	}
	if task.Grant != (sim.Grant{}) {
		r.Began = task.AttemptStart
	}
	return r
}

// recordingSink is a sink that keeps every record.
type recordingSink struct {
	layout  sim.Layout
	records map[uint64]Record
}

func (s *recordingSink) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		s.records[task.ID] = newRecord(task, &s.layout)
	}
}

// RunChecked simulates a candidate's first replication with the invariants checked. It returns the
// queries in order of class, then of client, then of arrival, and the summary.
func RunChecked(t TestingT, x *study.Experiment, c sim.Candidate) ([]Record, *metrics.Summary) {
	t.Helper()
	observer := &invariantChecker{t: t}
	summary, err := x.RunReplication(context.Background(), c, 0, observer)
	if err != nil {
		t.Fatalf("%v", err)
	}
	observer.checkFinalState()
	return slices.SortedFunc(maps.Values(observer.records), func(a, b Record) int { return cmp.Compare(a.ID, b.ID) }), summary
}

// AssertMatchesReference fails unless the engine and the reference implementation give every query the same
// outcome and times, up to rounding. It returns the engine's records.
func AssertMatchesReference(t TestingT, x *study.Experiment, c sim.Candidate) []Record {
	t.Helper()
	records, _ := RunChecked(t, x, c)
	// Observing a run must not change it.
	setup := x.GetRunSpec(c, 0).BuildSetup()
	unobserved := recordingSink{setup.Policy.GetLayout(), map[uint64]Record{}}
	setup.Sink = &unobserved
	if _, err := sim.RunToCompletion(context.Background(), setup); err != nil {
		t.Fatalf("%v", err)
	}
	for _, observed := range records {
		if other := unobserved.records[observed.ID]; other != observed {
			t.Fatalf("an observer changed a query:\nobserved   %+v\nunobserved %+v", observed, other)
		}
	}
	referenceRecords := RunReference(x.GetRunSpec(c, 0).BuildSetup())
	if len(records) != len(referenceRecords) {
		t.Fatalf("the engine ended %d queries and the reference implementation %d", len(records), len(referenceRecords))
	}
	for _, actual := range records {
		expected := referenceRecords[actual.ID]
		rounded := actual
		for _, pair := range [][2]*model.Time{
			{&rounded.Arrival, &expected.Arrival}, {&rounded.Began, &expected.Began}, {&rounded.End, &expected.End},
			{&rounded.Wait, &expected.Wait}, {&rounded.Run, &expected.Run}, {&rounded.Wasted, &expected.Wasted},
		} {
			if difference := *pair[0] - *pair[1]; max(difference, -difference) <= model.Millisecond {
				*pair[0] = *pair[1]
			}
		}
		if actual.Outcome == model.Unfinished {
			rounded.Reason = expected.Reason
		}
		if rounded != expected {
			t.Fatalf("query %s:\nengine %+v\nreference %+v", x.Load.GetLabel(&actual.Query), actual, expected)
		}
	}
	return records
}
