// Package render writes a report as text, Markdown, HTML, CSV or JSON. A report is built once, from
// sentences and tables, whose content this package does not interpret.
package render

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
)

// A Report is one command's result, with the data for every format.
type Report struct {
	Title string
	// Blocks are the content of text, Markdown and HTML.
	Blocks []Block
	// Verdict is the answer in a sentence or a few. It leads report.html, and AddVerdict places it among
	// the blocks for the other formats.
	Verdict []string
	// Rows is the content of CSV: one flat table of unrounded numbers.
	Rows Table
	// JSON is the content of JSON output: a struct that encoding/json can write.
	JSON any
	// Warnings are what the reader must know before relying on the result.
	Warnings diagnostic.List
	// NextCommand is the command line that the summary suggests.
	NextCommand string
	// Charts are drawn only on request.
	Charts []chart.Chart
	// BuildDecision, if set, is called only for report.html, since it exports configs.
	BuildDecision func() Decision
}

// A Block is one of a heading, a paragraph, a list of points, a table, or text to be copied as it is.
type Block struct {
	Heading, Text, Code string
	Points              []string
	Table               *Table
	// Detail keeps the block out of text and Markdown unless --detail is given.
	Detail bool

	part part
	// excludedMedia are the outputs that omit the block.
	excludedMedia Media
	// isEvidence keeps the block out of the summary alone, and isRequested keeps it there whole.
	isEvidence, isRequested bool
	// lines are the footer of a summary, which is not wrapped.
	lines []string
}

// A part selects a block's section in report.html, whose order differs from that of Blocks.
type part uint8

const (
	bodyPart    part = iota
	verdictPart      // it repeats Report.Verdict
	assumptionsPart
	summaryPart // it is in the summary alone
)

// Media is a set of the outputs that show blocks.
type Media uint8

// The outputs that show blocks.
const (
	InText Media = 1 << iota
	InMarkdown
	InHTML
)

// AddOnlyIn restricts the blocks that add makes to media.
func (r *Report) AddOnlyIn(media Media, add func()) {
	r.markBlocks(add, func(b *Block) { b.excludedMedia |= ^media })
}

// selectBlocks returns the blocks that medium shows, of those for which isSelected is true.
func (r *Report) selectBlocks(medium Media, isSelected func(Block) bool) []Block {
	return filterBlocks(r.Blocks, func(b Block) bool { return b.excludedMedia&medium == 0 && isSelected(b) })
}

// AddHeading starts a section.
func (r *Report) AddHeading(text string) { r.Blocks = append(r.Blocks, Block{Heading: text}) }

// AddParagraph adds a paragraph.
func (r *Report) AddParagraph(text string) { r.Blocks = append(r.Blocks, Block{Text: text}) }

// AddCode adds text that must keep its lines, such as a config to paste.
func (r *Report) AddCode(text string) { r.Blocks = append(r.Blocks, Block{Code: text}) }

// AddList adds a list, if it has any points.
func (r *Report) AddList(points ...string) {
	if len(points) > 0 {
		r.Blocks = append(r.Blocks, Block{Points: points})
	}
}

// AddTable adds a table, if it has any rows.
func (r *Report) AddTable(t Table) {
	if len(t.Rows) > 0 {
		r.Blocks = append(r.Blocks, Block{Table: &t})
	}
}

// AddDetail marks as detail the blocks that add makes.
func (r *Report) AddDetail(add func()) { r.markBlocks(add, func(b *Block) { b.Detail = true }) }

// AddEvidence keeps the blocks that add makes out of the summary. Unlike detail, they are expanded in report.html.
func (r *Report) AddEvidence(add func()) { r.markBlocks(add, func(b *Block) { b.isEvidence = true }) }

// AddSummary puts the blocks that add makes in the summary alone, where they replace the evidence blocks.
func (r *Report) AddSummary(add func()) { r.markBlocks(add, func(b *Block) { b.part = summaryPart }) }

// AddRequested marks the blocks that add makes as output that a flag requested, which the summary never truncates.
func (r *Report) AddRequested(add func()) { r.markBlocks(add, func(b *Block) { b.isRequested = true }) }

func (r *Report) markBlocks(add func(), mark func(*Block)) {
	from := len(r.Blocks)
	add()
	for i := from; i < len(r.Blocks); i++ {
		mark(&r.Blocks[i])
	}
}

// AddVerdict adds sentences to the verdict, and a paragraph for each at the current end of Blocks.
func (r *Report) AddVerdict(sentences ...string) {
	for _, sentence := range sentences {
		r.Verdict = append(r.Verdict, sentence)
		r.Blocks = append(r.Blocks, Block{Text: sentence, part: verdictPart})
	}
}

// AddAssumptions adds the section on what the answer depends on.
func (r *Report) AddAssumptions(points ...string) {
	r.Blocks = append(r.Blocks, Block{Heading: "Assumptions", part: assumptionsPart}, Block{Points: points, part: assumptionsPart})
}

// AddCells adds an engine's own figures as tables. A table's name heads its first column. The times of a column share
// one unit, as do its sizes.
func (r *Report) AddCells(cells []model.ReportCell) {
	type columnKey struct {
		table, column string
		unit          model.Unit
	}
	valuesByColumn := map[columnKey][]float64{}
	for _, cell := range cells {
		key := columnKey{cell.Table, cell.Column, cell.Unit}
		valuesByColumn[key] = append(valuesByColumn[key], cell.Value)
	}
	var tables []Table
	for _, cell := range cells {
		i := slices.IndexFunc(tables, func(t Table) bool { return t.Header[0] == cell.Table })
		if i < 0 {
			i = len(tables)
			tables = append(tables, Table{Header: []string{cell.Table}, Labels: 1})
		}
		text, values := cell.String(), valuesByColumn[columnKey{cell.Table, cell.Column, cell.Unit}]
		switch cell.Unit {
		case model.InSeconds:
			text = model.ChooseCommonUnit(values...).FormatSeconds(cell.Value)
		case model.InBytes:
			text = FormatSizeAmong(cell.Value, values)
		default:
		}
		tables[i].setCell(cell.Row, cell.Column, text)
	}
	for _, t := range tables {
		r.AddTable(t)
	}
}

// FormatSizeAmong formats byteCount in a unit that suits all of column, which includes it: that of the smallest positive size,
// unless the largest would then have over four digits.
func FormatSizeAmong(byteCount float64, column []float64) string {
	const unitRatio, maxCount = 1024, 10_000
	smallest, largest := math.Inf(1), slices.Max(column)
	for _, size := range column {
		if size > 0 {
			smallest = min(smallest, size)
		}
	}
	unitNames, unitSize := []string{"B", "KiB", "MiB", "GiB", "TiB"}, 1.0
	for len(unitNames) > 1 && largest > 0 && (smallest >= unitRatio*unitSize || largest >= maxCount*unitSize) {
		unitNames, unitSize = unitNames[1:], unitSize*unitRatio
	}
	return textfmt.FormatNumber(byteCount/unitSize) + " " + unitNames[0]
}

// filterBlocks selects blocks, and omits a heading that then has nothing under it.
func filterBlocks(blocks []Block, isSelected func(Block) bool) (selected []Block) {
	var heading []Block
	for _, b := range blocks {
		if b.Heading != "" {
			heading = nil
		}
		switch {
		case !isSelected(b):
		case b.Heading != "":
			heading = []Block{b}
		default:
			selected, heading = append(append(selected, heading...), b), nil
		}
	}
	return selected
}
