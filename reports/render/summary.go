package render

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

// maxSummaryLines is the height of a summary with its warnings. It leaves two of a screen's 40 lines for the
// messages on the files written and on the exit code.
const maxSummaryLines = 38

// The item counts below which a summary truncates only after it has omitted its paragraphs.
const minSummaryRows, minSummaryPoints, minSummaryVerdicts, minSummaryWarnings = 4, 1, 3, 3

// BuildSummary returns the default form of the report. It omits detail, evidence and assumptions, merges
// the warnings, and truncates tables and lists until it fits maxSummaryLines.
func (r *Report) BuildSummary(format Format) *Report {
	s := summary{report: r, format: format, warnings: r.Warnings.SummarizeWarnings(), blocks: groupVerdicts(r.selectBlocks(format.getMedium(), func(b Block) bool {
		return !b.Detail && !b.isEvidence && b.part != assumptionsPart
	}))}
	s.warningLimit = len(s.warnings)
	for _, b := range s.blocks {
		s.limits = append(s.limits, min(b.countItems(), maxSummaryLines))
	}
	if s.countLines() <= maxSummaryLines {
		return s.buildReport()
	}
	// Counting lines takes a whole layout, so the first step that fits is found by bisection.
	steps := []summary{s}
	for s.limits = slices.Clone(s.limits); s.shrinkOnce(); s.limits = slices.Clone(s.limits) {
		steps = append(steps, s)
	}
	return steps[sort.Search(len(steps)-1, func(i int) bool { return i > 0 && steps[i].countLines() <= maxSummaryLines })].buildReport()
}

// A summary is a report being fitted to maxSummaryLines.
type summary struct {
	report *Report
	format Format
	blocks []Block
	// limits holds the number of rows or points that each block shows.
	limits       []int
	warnings     diagnostic.List
	warningLimit int
}

// groupVerdicts turns a long run of verdict paragraphs into a list, which can be truncated.
func groupVerdicts(blocks []Block) (grouped []Block) {
	for len(blocks) > 0 {
		var sentences []string
		for len(sentences) < len(blocks) && blocks[len(sentences)].part == verdictPart {
			sentences = append(sentences, blocks[len(sentences)].Text)
		}
		if len(sentences) > minSummaryVerdicts+1 {
			grouped, blocks = append(grouped, Block{Points: sentences, part: verdictPart}), blocks[len(sentences):]
		} else {
			grouped, blocks = append(grouped, blocks[0]), blocks[1:]
		}
	}
	return grouped
}

func (b *Block) countItems() int {
	if b.Table != nil {
		return len(b.Table.Rows)
	}
	if b.Text != "" && b.Points == nil {
		return 1
	}
	return len(b.Points)
}

func (b *Block) getMinItems() int {
	switch {
	case b.Table != nil:
		return minSummaryRows
	case b.part == verdictPart:
		return minSummaryVerdicts
	}
	return minSummaryPoints
}

// shrinkOnce removes one item or block, the least important first, and reports whether it could.
func (s *summary) shrinkOnce() bool {
	firstTable := slices.IndexFunc(s.blocks, func(b Block) bool { return b.Table != nil })
	firstVerdict := slices.IndexFunc(s.blocks, func(b Block) bool { return b.part == verdictPart })
	return s.truncateLongestBlock(2) ||
		s.omitLastBlock(firstTable, func(b Block) bool { return b.part != verdictPart && b.Text == "" }) ||
		s.truncateLongestBlock(1) ||
		s.truncateWarnings(minSummaryWarnings) ||
		s.omitLastBlock(max(0, firstTable), func(b Block) bool { return b.part != verdictPart }) ||
		s.truncateWarnings(1) ||
		s.omitLastBlock(max(0, firstVerdict), func(b Block) bool { return b.part != verdictPart }) ||
		s.omitLastBlock(firstVerdict, func(Block) bool { return true })
}

// truncateLongestBlock removes an item from the block that is furthest above minFactor times its minimum.
func (s *summary) truncateLongestBlock(minFactor int) bool {
	longest, maxExcess := -1, 1
	for i, b := range s.blocks {
		if excess := s.limits[i] - minFactor*b.getMinItems(); excess >= maxExcess && !b.isRequested {
			longest, maxExcess = i, excess
		}
	}
	if longest >= 0 {
		s.limits[longest]--
	}
	return longest >= 0
}

// omitLastBlock omits the last block after afterIndex for which isEligible is true, and reports whether there was one.
func (s *summary) omitLastBlock(afterIndex int, isEligible func(Block) bool) bool {
	for i := len(s.blocks) - 1; i > afterIndex; i-- {
		if b := s.blocks[i]; s.limits[i] > 0 && !b.isRequested && isEligible(b) {
			s.limits[i] = 0
			return true
		}
	}
	return false
}

func (s *summary) truncateWarnings(minCount int) bool {
	if s.warningLimit <= minCount {
		return false
	}
	s.warningLimit = min(s.warningLimit-1, maxSummaryLines)
	return true
}

// countLines returns the height of the text and the wrapped warnings, without the blocks that a flag requested.
func (s *summary) countLines() int {
	report := s.buildReport()
	report.Blocks = filterBlocks(report.Blocks, func(b Block) bool { return !b.isRequested })
	var out bytes.Buffer
	if s.format == Markdown {
		report.writeMarkdown(&out)
	} else {
		report.writeText(&out, false)
	}
	for _, warning := range report.Warnings.FormatLines() {
		fmt.Fprintln(&out, WrapParagraph("warning: ", warning))
	}
	return strings.Count(out.String(), "\n")
}

func (s *summary) buildReport() *Report {
	report := *s.report
	report.Blocks, report.Warnings = nil, s.warnings.TruncateWarnings(s.warningLimit)
	for i, b := range s.blocks {
		b.part = bodyPart
		switch limit := s.limits[i]; {
		case b.isRequested || limit == b.countItems():
		case limit == 0:
			continue
		case b.Table != nil:
			b.Table = b.Table.truncateRows(limit)
		default:
			b.Points = append(b.Points[:limit:limit], fmt.Sprintf("(%d more under --detail)", len(b.Points)-limit))
		}
		report.Blocks = append(report.Blocks, b)
	}
	report.Blocks = filterBlocks(report.Blocks, func(Block) bool { return true })
	var footer []string
	if len(report.Blocks) != len(s.report.Blocks) || len(report.Warnings) != len(s.report.Warnings) {
		footer = append(footer, "Add --detail for the full report.")
	}
	if report.NextCommand != "" {
		footer = append(footer, "Next: "+report.NextCommand)
	}
	if footer != nil {
		report.Blocks = append(report.Blocks, Block{lines: footer})
	}
	report.NextCommand = ""
	return &report
}

// truncateRows returns the limit rows of highest priority in their original order, with a count of the rest.
func (t *Table) truncateRows(limit int) *Table {
	indices := generic.ListIndices(len(t.Rows))
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(t.priorities[b], t.priorities[a]) })
	truncated := &Table{Header: t.Header, Labels: t.Labels, omittedCount: len(t.Rows) - limit}
	previous := -1
	for _, row := range slices.Sorted(slices.Values(indices[:limit])) {
		cells := slices.Clone(t.Rows[row])
		// An empty first cell continues the label above, whose row may be omitted.
		for above := row - 1; cells[0] == "" && above > previous; above-- {
			cells[0] = t.Rows[above][0]
		}
		truncated.AddRow(cells...)
		previous = row
		for column := range t.Header {
			truncated.SetStatus(column, t.getStatus(row, column))
		}
	}
	return truncated
}

// formatOmittedRows returns the line under a truncated table, or "" if the table is whole.
func (t *Table) formatOmittedRows() string {
	if t.omittedCount == 0 {
		return ""
	}
	return fmt.Sprintf("(%s under --detail)\n", textfmt.FormatPlural(t.omittedCount, "more row"))
}
