package main

import (
	"bytes"
	"fmt"
	"os"

	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/scenarios/dialect"
)

// printWarnings writes warnings to stderr.
func (a *app) printWarnings(warnings diagnostic.List) {
	for _, warning := range warnings.FormatLines() {
		// In a log, a warning is one line.
		if isTerminal(a.stderr) {
			fmt.Fprintln(a.stderr, render.WrapParagraph("warning: ", warning))
		} else {
			fmt.Fprintln(a.stderr, "warning:", warning)
		}
	}
}

const detailUsage = "print every table, assumption and warning, not only the summary"

// printReport writes a report to stdout, and then its warnings to stderr, where they are seen last.
// Text and Markdown are summarised unless showsDetail is true.
func (a *app) printReport(report *render.Report, format render.Format, showsDetail bool) error {
	if format == render.Markdown {
		report.NextCommand = "" // it has a local path, and Markdown is for sharing
	}
	if !showsDetail && (format == render.Text || format == render.Markdown) {
		report = report.BuildSummary(format)
	}
	if format == render.Text && isTerminal(a.stdout) && os.Getenv("NO_COLOR") == "" {
		format = render.Coloured
	}
	if err := report.WriteFormat(a.stdout, format); err != nil {
		return writeError{fmt.Errorf("writing the report: %w", err)}
	}
	a.printWarnings(report.Warnings)
	return nil
}

func (a *app) printNotes(notes ...string) {
	for _, note := range notes {
		fmt.Fprintln(a.stderr, "note:", textfmt.SanitizeText(note))
	}
}

// printFiles names each file, as tail does, if there are several.
func (a *app) printFiles(files []dialect.File) error {
	var out bytes.Buffer
	for _, file := range files {
		if len(files) > 1 {
			fmt.Fprintf(&out, "==> %s <==\n", file.Path)
		}
		out.Write(file.Text)
	}
	if _, err := out.WriteTo(a.stdout); err != nil {
		return writeError{fmt.Errorf("writing the result: %w", err)}
	}
	return nil
}
