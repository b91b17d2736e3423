package render

import (
	"fmt"
	"strings"
	"testing"
)

func TestSummaryKeepsHighPriorityRowsAndRequestedBlocks(t *testing.T) {
	const rowCount = 100
	ranked, requested := Table{Labels: 1, Header: []string{"ranked"}}, Table{Labels: 1, Header: []string{"requested"}}
	for i := range rowCount {
		ranked.AddRow(fmt.Sprintf("ranked-%02d", i))
		ranked.SetPriority(float64(i))
		requested.AddRow(fmt.Sprintf("requested-%02d", i))
	}
	report := &Report{Title: "title", NextCommand: "wlmsim run"}
	report.AddSummary(func() { report.AddTable(ranked) })
	report.AddRequested(func() { report.AddTable(requested) })
	report.AddEvidence(func() { report.AddParagraph("evidence") })

	// Of 38 lines, the title takes 1, the footer 3, and the table's blank line, header and count of omitted rows 4.
	summary := renderReport(t, report.BuildSummary(Text), Text)
	for text, expectedCount := range map[string]int{
		"ranked-": 30, "ranked-69": 0, "ranked-70": 1, "(70 more rows under --detail)": 1, "requested-": rowCount, "evidence": 0, "Next: wlmsim run": 1,
	} {
		if count := strings.Count(summary, text); count != expectedCount {
			t.Errorf("the summary has %q %d times, expected %d", text, count, expectedCount)
		}
	}
	if full := renderReport(t, report, Text); strings.Contains(full, "ranked") || !strings.Contains(full, "evidence") {
		t.Errorf("expected the full report to have the evidence in place of the summary's table:\n%s", full)
	}
}
