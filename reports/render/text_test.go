package render

import (
	"flag"
	"reflect"
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	"pgregory.net/rapid"

	"wlmsim/model"
)

func renderReport(t rapid.TB, r *Report, format Format) string {
	var out strings.Builder
	if err := r.WriteFormat(&out, format); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRandomTablesFitWidthAndKeepContent(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		columnCount := rapid.IntRange(1, 14).Draw(t, "columns")
		cell := rapid.StringOfN(rapid.RuneFrom([]rune("xx 表")), 0, rapid.IntRange(1, 130).Draw(t, "maxCellLength"), -1)
		cells := rapid.SliceOfN(rapid.SliceOfN(cell, columnCount, columnCount), 2, 3).Draw(t, "cells")
		var r Report
		r.AddTable(Table{Header: cells[0], Rows: cells[1:], Labels: rapid.IntRange(0, columnCount).Draw(t, "labels")})
		r.AddParagraph(cells[1][0])
		out := renderReport(t, &r, Text)
		for line := range strings.SplitSeq(out, "\n") {
			if text.StringWidth(line) > textWidth {
				t.Fatalf("line exceeds the maximum width: %q", line)
			}
		}
		expected := strings.Count(cells[1][0], "表")
		for _, row := range cells {
			expected += strings.Count(strings.Join(row, ""), "表")
		}
		if actual := strings.Count(out, "表"); actual < expected {
			t.Fatalf("%d wide characters, expected at least %d, in\n%s", actual, expected, out)
		}
	})
}

func TestColourDoesNotChangeText(t *testing.T) {
	r := &Report{Title: "title"}
	table := Table{Labels: 1, Header: []string{"objective", "a", "b"}, Rows: [][]string{{"FAIL", "pass (1 s)", "FAIL (2 s)"}}}
	table.SetStatus(2, Bad)
	r.AddTable(table)
	plain, coloured := renderReport(t, r, Text), renderReport(t, r, Coloured)
	if text.StripEscape(coloured) != plain || !strings.Contains(coloured, "\x1b[31mFAIL (2 s)") ||
		strings.Count(coloured, "\x1b[31m") != 1 {
		t.Errorf("actual coloured text %q, expected %q with only the Bad cell in red", coloured, plain)
	}
}

func TestAddCellsGivesEachColumnOneUnit(t *testing.T) {
	var report Report
	report.AddCells([]model.ReportCell{
		{Table: "pool", Row: "a", Column: "wait", Unit: model.InSeconds, Value: 0.5},
		{Table: "pool", Row: "b", Column: "wait", Unit: model.InSeconds, Value: 180},
		{Table: "pool", Row: "a", Column: "grant", Unit: model.InBytes, Value: 512 << 20},
		{Table: "pool", Row: "b", Column: "grant", Unit: model.InBytes, Value: 2 << 30},
		{Table: "pool", Row: "a", Column: "limit", Unit: model.InBytes, Value: 512 << 20},
		{Table: "pool", Row: "b", Column: "limit", Unit: model.InBytes, Value: 64 << 30},
	})
	expected := [][]string{{"a", "0.5 s", "512 MiB", "0.5 GiB"}, {"b", "180 s", "2,048 MiB", "64 GiB"}}
	if actual := report.Blocks[0].Table.Rows; !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestWrapLinesBreaksAKeyAtItsLastDot(t *testing.T) {
	if actual, expected := wrapLines("user:dbt_prod.client_threads", 23), []string{"user:dbt_prod.", "client_threads"}; !reflect.DeepEqual(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
