package simtest

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// A Case is a scenario small enough to calculate manually, under the ideal model. Each field is the body
// of a TOML table, or of a list of them for Workload.
type Case struct {
	Cluster, Workload, Config string
	// Top, if set, is lines of top-level keys in place of a duration of four hours.
	Top string
}

// ParseScenario reads the case as a scenario.
func (c Case) ParseScenario() (*scenarios.Scenario, error) {
	const layout = "%s\nmodel = { sharing = 'ideal' }\ncluster = { %s }\nworkload = [%s]\nconfig = [{ %s }]"
	return scenarios.ParseScenario(context.Background(), "case.toml", fmt.Appendf(nil, layout, cmp.Or(c.Top, "duration = '4h'"), c.Cluster, c.Workload, c.Config),
		scenarios.Overrides{})
}

// RequireScenario reads the case as a scenario, and stops the test on an error.
func (c Case) RequireScenario(t TestingT) *scenarios.Scenario {
	t.Helper()
	s, err := c.ParseScenario()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return s
}

// ExplainSettings returns the cells that describe the case's config, which must be a sim.Explainer.
func (c Case) ExplainSettings(t TestingT) []model.ReportCell {
	t.Helper()
	candidate := c.RequireScenario(t).Candidates[0]
	return candidate.Config.(sim.Explainer).ExplainSettings(&candidate.Cluster)
}

// AssertDiagnostic fails unless parsing the case gives the expected diagnostic: "error: " or "warning: ", and then
// a part of the message. An empty string means that there must be none.
func (c Case) AssertDiagnostic(t TestingT, message string) {
	t.Helper()
	kind, part, _ := strings.Cut(message, ": ")
	var actualKind, actual string
	if s, err := c.ParseScenario(); err != nil {
		actualKind, actual = "error", err.Error()
	} else if len(s.Warnings) > 0 {
		actualKind, actual = "warning", strings.Join(s.Warnings.FormatLines(), "\n")
	}
	if actualKind != kind || !strings.Contains(actual, part) {
		t.Fatalf("%s\nactual   %s: %s\nexpected %s", c.Config, actualKind, actual, message)
	}
}

// CaseResult is the simulation result of a Case.
type CaseResult struct {
	t       TestingT
	Records []Record
	*metrics.Summary
}

// RunSimulation simulates the case, with the invariants checked.
func (c Case) RunSimulation(t TestingT) *CaseResult {
	t.Helper()
	s := c.RequireScenario(t)
	records, summary := RunChecked(t, NewExperiment(t, s), s.Candidates[0])
	return &CaseResult{t, records, summary}
}

// ExpectRecords fails unless the queries, in order and formatted by formatRecord, equal expected. Consecutive
// equal texts are written once, as in "3× TEXT".
func (r *CaseResult) ExpectRecords(formatRecord func(Record) string, expected string) *CaseResult {
	r.t.Helper()
	var parts []string
	for i := 0; i < len(r.Records); {
		text, first := formatRecord(r.Records[i]), i
		for i < len(r.Records) && formatRecord(r.Records[i]) == text {
			i++
		}
		if i-first > 1 {
			text = fmt.Sprintf("%d× %s", i-first, text)
		}
		parts = append(parts, text)
	}
	if actual := strings.Join(parts, ", "); actual != expected {
		r.t.Fatalf("\nactual   %s\nexpected %s", actual, expected)
	}
	return r
}

// FormatOutcome describes a query in seconds: "0-10" for the last attempt of one that completed, and otherwise
// such as "rejected at 60".
func FormatOutcome(r Record) string {
	if r.Outcome != model.Completed {
		return fmt.Sprintf("%v at %.6g", r.Outcome, r.End.ToSeconds())
	}
	return fmt.Sprintf("%.6g-%.6g", r.Began.ToSeconds(), r.End.ToSeconds())
}

// FormatQueue describes a query by its final queue.
func FormatQueue(r Record) string { return r.Queue }

// FormatReason describes a query by why it did not complete.
func FormatReason(r Record) string { return r.Reason }

// ExpectCell fails unless the engine's report cell in a row and column equals expected.
func (r *CaseResult) ExpectCell(row, column, expected string) *CaseResult {
	r.t.Helper()
	actual := "no such cell"
	for _, cell := range r.GetReportCells() {
		if cell.Row == row && cell.Column == column {
			actual = cell.String()
		}
	}
	if actual != expected {
		r.t.Fatalf("%s, %s: actual %s, expected %s", row, column, actual, expected)
	}
	return r
}

// ParseExperiment reads a whole scenario, which must have no error.
func ParseExperiment(t TestingT, text string) *study.Experiment {
	t.Helper()
	s, err := scenarios.ParseScenario(context.Background(), "test.toml", []byte(text), scenarios.Overrides{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return NewExperiment(t, s)
}

// NewExperiment calibrates the scenario, and fails the test on an error.
func NewExperiment(t TestingT, scenario *scenarios.Scenario) *study.Experiment {
	t.Helper()
	x, err := study.NewExperiment(context.Background(), scenario)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return x
}
