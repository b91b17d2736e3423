package render

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

// Text reports are laid out for this many columns, whatever the terminal, so that one seed gives one output.
const (
	textWidth = 100
	columnGap = "  "
)

var statusColours = map[CellStatus]text.Color{Good: text.FgGreen, Bad: text.FgRed}

// colorizer colours text, if it is true.
type colorizer bool

// colorizeLines works line by line, so that a table can pad each.
func (p colorizer) colorizeLines(lines string, colour text.Color) string {
	if !p || lines == "" {
		return lines
	}
	return colour.EscapeSeq() + strings.ReplaceAll(lines, "\n", text.EscapeReset+"\n"+colour.EscapeSeq()) + text.EscapeReset
}

func (r *Report) writeText(out *bytes.Buffer, p colorizer) {
	fmt.Fprintln(out, p.colorizeLines(WrapParagraph("", r.Title), text.Bold))
	for _, b := range r.Blocks {
		out.WriteString("\n")
		switch {
		case b.Heading != "":
			fmt.Fprintln(out, p.colorizeLines(WrapParagraph("== ", b.Heading), text.Bold))
		case b.Code != "":
			out.WriteString(sanitizeLines(b.Code))
		case b.lines != nil:
			out.WriteString(sanitizeLines(strings.Join(b.lines, "\n")))
		case b.Table != nil:
			fmt.Fprintln(out, b.Table.escapeCells(textfmt.SanitizeText).formatText(p))
			out.WriteString(b.Table.formatOmittedRows())
		case b.Text != "":
			fmt.Fprintln(out, WrapParagraph("", b.Text))
		}
		for _, point := range b.Points {
			fmt.Fprintln(out, WrapParagraph("- ", point))
		}
	}
}

func sanitizeLines(code string) string {
	var lines strings.Builder
	for line := range strings.Lines(code) {
		lines.WriteString(textfmt.SanitizeText(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return lines.String()
}

// WrapParagraph wraps paragraph to textWidth, with a hanging indent after prefix.
func WrapParagraph(prefix, paragraph string) string {
	return prefix + strings.Join(wrapLines(textfmt.SanitizeText(paragraph), textWidth-len(prefix)), "\n"+strings.Repeat(" ", len(prefix)))
}

// measureText returns the columns that content takes on a terminal. Splitting it into graphemes is slow, and ASCII has no need of it.
func measureText(content string) int {
	if strings.ContainsFunc(content, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text.StringWidth(content)
	}
	return len(content)
}

var quantityPattern = regexp.MustCompile(`(\d) (ms|s|min|h|d|[KMGT]iB)\b`)

// wrapLines breaks content into lines at spaces, or a dotted key at its last dot. It breaks within a word only if that is
// wider than width.
func wrapLines(content string, width int) []string {
	if measureText(content) <= width {
		return []string{content}
	}
	if scope, key, isDotted := strings.CutLast(content, "."); isDotted && !strings.Contains(content, " ") &&
		max(measureText(scope)+1, measureText(key)) <= width {
		return []string{scope + ".", key}
	}
	const nonBreakingSpace = "\ufdd0" // a noncharacter, which replaces the space between a number and its unit
	lines := strings.Split(text.WrapSoft(quantityPattern.ReplaceAllString(content, "$1"+nonBreakingSpace+"$2"), width), "\n")
	for i := range lines {
		lines[i] = strings.ReplaceAll(strings.TrimRight(lines[i], " "), nonBreakingSpace, " ")
	}
	return lines
}

// formatText renders the table within textWidth. It wraps long cells, and moves the columns that still do not fit
// to a further table. No text is truncated.
func (t *Table) formatText(p colorizer) string {
	var parts []string
	fullWidths, minWidths := t.measureWidths()
	for _, columns := range t.splitColumns(minWidths) {
		widths := slices.Clone(fullWidths)
		for sumWidths(columns, widths) > textWidth {
			widest := slices.MaxFunc(columns, func(a, b int) int { return (widths[a] - minWidths[a]) - (widths[b] - minWidths[b]) })
			widths[widest] = min(widths[widest]-1, textWidth)
		}
		w := t.newWriter(columns, func(row, column int, content string) string {
			content = strings.Join(wrapLines(content, widths[column]), "\n")
			if row >= 0 && t.getStatus(row, column) != Plain {
				return p.colorizeLines(content, statusColours[t.getStatus(row, column)])
			}
			return content
		})
		w.SetStyle(table.Style{
			Box:     table.BoxStyle{MiddleHorizontal: "-", MiddleSeparator: columnGap, MiddleVertical: columnGap},
			Options: table.Options{SeparateColumns: true, SeparateHeader: true},
		})
		w.SuppressTrailingSpaces()
		parts = append(parts, w.Render())
	}
	return strings.Join(parts, "\n\n")
}

// measureWidths returns the width of each column without wrapping, and its minimum width with wrapping.
func (t *Table) measureWidths() (fullWidths, minWidths []int) {
	const maxWordWidth, maxCellWidth, maxHeaderLines = 14, 20, 3
	fullWidths, minWidths = make([]int, len(t.Header)), make([]int, len(t.Header))
	for column, heading := range t.Header {
		fullWidths[column] = measureText(heading)
		minWidths[column] = min(fullWidths[column]/maxHeaderLines, maxCellWidth)
		for word := range strings.FieldsSeq(heading) {
			minWidths[column] = max(minWidths[column], min(measureText(word), maxWordWidth))
		}
		for _, row := range t.Rows {
			width := measureText(row[column])
			fullWidths[column] = max(fullWidths[column], width)
			minWidths[column] = max(minWidths[column], min(width, maxCellWidth))
		}
	}
	return fullWidths, minWidths
}

// sumWidths returns the total width of columns, with the gaps between them.
func sumWidths(columns, widths []int) int {
	total := -len(columnGap)
	for _, column := range columns {
		total += widths[column] + len(columnGap)
	}
	return total
}

// FitsTerminal reports whether the table fits textWidth without splitting its columns.
func (t *Table) FitsTerminal() bool {
	_, minWidths := t.measureWidths()
	return len(t.splitColumns(minWidths)) == 1
}

// splitColumns divides the columns into groups that fit, each of which repeats the label columns.
func (t *Table) splitColumns(minWidths []int) [][]int {
	const maxRepeatedCount = 3
	labelColumns := generic.ListIndices(min(t.Labels, maxRepeatedCount, len(t.Header)))
	groups := [][]int{labelColumns}
	for column := len(labelColumns); column < len(t.Header); column++ {
		if last := len(groups) - 1; sumWidths(groups[last], minWidths)+len(columnGap)+minWidths[column] <= textWidth {
			groups[last] = append(slices.Clip(groups[last]), column)
		} else if lastIndex := len(groups[last]) - 1; t.Header[column] == "" && lastIndex > len(labelColumns) {
			// A column with no header annotates the one before it, which moves with it.
			groups = append(groups, append(slices.Clip(labelColumns), column-1, column))
			groups[last] = groups[last][:lastIndex]
		} else {
			groups = append(groups, append(slices.Clip(labelColumns), column))
		}
	}
	return groups
}
