package render

import (
	_ "embed" // for the page's template
	"encoding/base64"
	"html/template"
	"io"
	"slices"

	"wlmsim/model/textfmt"
)

// PageSignature is near the start of every report.html, and distinguishes it from a user's own file.
const PageSignature = `<meta name="generator" content="wlmsim">`

//go:embed page.html
var pageTemplate string

// A Page is what report.html needs beyond its Report.
type Page struct {
	// ChartImages are the report's charts as SVG, in order.
	ChartImages [][]byte
	// Command is a shell command line that gives the same report under Version.
	Command, Version string
}

// A section is a run of blocks that are all detail, or none.
type section struct {
	Detail bool
	Blocks []Block
}

type htmlCell struct {
	Text   string
	Figure bool
	Status CellStatus
}

type htmlChart struct {
	Title, Caption string
	Source         template.URL
}

// WriteHTML writes the report as one page that needs no other file and runs no script.
func (r *Report) WriteHTML(w io.Writer, page Page) error {
	functions := template.FuncMap{"text": textfmt.SanitizeText, "lines": sanitizeLines, "split": splitHTMLTable}
	parsedTemplate, err := template.New("").Funcs(functions).Parse(pageTemplate)
	if err != nil {
		return err
	}
	selectSections := func(parts ...part) []section {
		return groupSections(r.selectBlocks(InHTML, func(b Block) bool { return slices.Contains(parts, b.part) }))
	}
	charts := make([]htmlChart, len(r.Charts))
	for i, c := range r.Charts {
		charts[i] = htmlChart{
			c.Title, c.Caption, template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(page.ChartImages[i])),
		}
	}
	var decision Decision
	if r.BuildDecision != nil {
		decision = r.BuildDecision()
	}
	body := selectSections(bodyPart, verdictPart)
	if decision.Verdict == nil {
		decision.Verdict, body = r.Verdict, selectSections(bodyPart)
	}
	warnings, allWarnings := r.Warnings.SummarizeWarnings().FormatLines(), r.Warnings.FormatLines()
	if len(allWarnings) == len(warnings) {
		allWarnings = nil
	}
	return parsedTemplate.Execute(w, struct {
		Page
		Decision
		Title                 string
		Warnings, AllWarnings []string
		Body, Assumptions     []section
		Charts                []htmlChart
	}{page, decision, r.Title, warnings, allWarnings, body, selectSections(assumptionsPart), charts})
}

func groupSections(blocks []Block) (sections []section) {
	for _, b := range blocks {
		if len(sections) == 0 || sections[len(sections)-1].Detail != b.Detail {
			sections = append(sections, section{Detail: b.Detail})
		}
		sections[len(sections)-1].Blocks = append(sections[len(sections)-1].Blocks, b)
	}
	return sections
}

// splitHTMLTable divides the columns of t as text does, so that each part fits a printed page. A part has the header and then the rows.
func splitHTMLTable(t *Table) (parts [][][]htmlCell) {
	_, minWidths := t.measureWidths()
	for _, columns := range t.splitColumns(minWidths) {
		var rows [][]htmlCell
		for i, row := range t.listCells() {
			var cells []htmlCell
			for _, column := range columns {
				cells = append(cells, htmlCell{Text: row[column], Figure: column >= t.Labels, Status: t.getStatus(i-1, column)})
			}
			rows = append(rows, cells)
		}
		parts = append(parts, rows)
	}
	return parts
}
