package table

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model/textfmt"
)

// maxPreambleLines is how many lines of titles, prompts and echoed SQL may come before the header.
const maxPreambleLines = 300

var (
	// rulePattern matches a horizontal line of a drawn table.
	rulePattern = regexp.MustCompile(`^\s*[+|]?[-=:\s]*[-=][-=+|:\s]*$`)
	// footerPattern matches the line that ends a table and counts its rows.
	footerPattern = regexp.MustCompile(`(?i)^\s*(?:\((\d+) \pL+\)|fetched (\d+) row\(s\).*|(\d+) rows? (?:in set|selected|affected).*)\s*$`)
	// nonRowPattern is what clients print around a table, and people type around one.
	nonRowPattern = regexp.MustCompile("(?i)^\\s*(?:time:|timing is|query(?: submitted| progress|:)|warnings?:|info:|notice:|" +
		"goodbye|```|#|--|sep=|\x1a|[\\w@.-]+[=-]\\*?[#>](?: |$)|\\[.*\\] \\w*>)")
	totalRowPattern      = regexp.MustCompile(`(?i)^\s*(?:grand |sub)?(?:totals?|sum):?\s*$`)
	boxCharacterReplacer = strings.NewReplacer("│", "|", "║", "|", "─", "-", "═", "-", "┼", "+", "╪", "+", "├", "+", "┤", "+", "┌", "+", "┬", "+",
		"┐", "+", "└", "+", "┴", "+", "┘", "+")
)

// A textReader reads delimited text, and the tables that psql, vsql and impala-shell draw, which
// are delimited by bars and have a rule under the header.
type textReader struct {
	*sink
	splitter
	lines *lineReader
	// barOffsets are the offsets of a drawn table's bars, or nil.
	barOffsets       []int
	hasBoxCharacters bool
	// isAfterFooter is true from a footer until the next header or row.
	isAfterFooter bool
	// headerCandidates are the lines that were tried as a header.
	headerCandidates [][]string
	// earlyRowError locates the first data row that precedes the header.
	earlyRowError LineError
	joined        []byte
	truncationState
}

func (s *sink) readText(lines *lineReader) error {
	t := &textReader{sink: s, lines: lines}
	for {
		line, err := t.readLine()
		start := lines.number
		switch {
		case errors.Is(err, io.EOF) && t.header != nil:
			t.warnOfTruncation()
			return nil
		case errors.Is(err, io.EOF), err == nil && t.header == nil && start > maxPreambleLines:
			return &NoHeaderError{t.headerCandidates}
		case err != nil:
			return err
		case len(line) == 0:
		case t.header == nil || t.isAfterFooter:
			err = t.seekHeader(line)
		default:
			rowCount := t.RowCount
			if err = t.readRow(line); t.RowCount > rowCount && err == nil {
				t.checkRowShape(start)
			}
		}
		if errors.Is(err, errOpenQuote) || errors.Is(err, errLongLine) {
			return &LineError{Line: start, Message: err.Error()}
		} else if err != nil {
			return err
		}
	}
}

func (t *textReader) readLine() ([]byte, error) {
	line, err := t.lines.readLine()
	t.hasBoxCharacters = t.hasBoxCharacters || t.header == nil && bytes.Contains(line, []byte("│"))
	if t.hasBoxCharacters {
		line = []byte(boxCharacterReplacer.Replace(string(line)))
	}
	return line, err
}

// hasTimeCell reports whether the cell that should hold a time has a digit, as no name or footer does.
func (t *textReader) hasTimeCell() bool {
	column := t.header.chosenColumns[0]
	if column >= len(t.cells) {
		return false
	}
	cell := t.cells[column]
	return len(cell) > 0 && cell[0]-'0' < 10 || bytes.ContainsAny(cell, "0123456789") && !t.adoptNewHeader()
}

// adoptNewHeader reports whether the cells are a header, and adopts it. Joined exports repeat theirs, not always in one order.
func (t *textReader) adoptNewHeader() bool {
	if t.hasNumericCell() {
		return false
	}
	names := t.listCellNames()
	return slices.Equal(names, t.header.Names) || t.beginTable(names, t.separator)
}

func (t *textReader) splitLine(line []byte) error {
	switch {
	case t.barOffsets != nil:
		t.splitAtBars(line, t.barOffsets)
	case bytes.IndexByte(line, '"') < 0:
		t.splitPlain(line)
	default:
		return t.splitQuoted(line, t.readLine)
	}
	return nil
}

func (t *textReader) readRow(line []byte) error {
	start := t.lines.number
	if err := t.splitLine(line); err != nil {
		return err
	}
	if len(t.cells) == len(t.header.Names) {
		if cell := t.cells[t.header.chosenColumns[0]]; t.barOffsets == nil && len(cell) > 0 && cell[0]-'0' < 10 {
			return t.addRow(start, t.cells)
		}
	}
	if t.lines.number > start {
		line = nil // overwritten, and a row of several lines is no footer
	}
	if t.skipNonRow(line) {
		return nil
	}
	if err := t.repairRow(line); err != nil {
		return err
	}
	switch width := len(t.header.Names); {
	case len(t.cells) < (width+1)/2 && t.header.surplusColumn == width-1 && t.RowCount > 0 && !t.isRow(t.cells):
		return nil // a further line of the SQL that ends the row above
	case len(t.cells) != width:
		return t.addRowError(start, "%s where the header has %d; "+
			"put quotes around text that holds a separator or a line break, or remove the line",
			textfmt.FormatPlural(len(t.cells), "cell"), width)
	case t.barOffsets != nil && t.isContinuation():
		return nil
	case t.barOffsets != nil:
		if err := t.unwrapCells(); err != nil {
			return err
		}
	}
	return t.addRow(start, t.cells)
}

// skipNonRow reports whether line is a blank line, footer, rule, header or client message, and updates the state for it.
func (t *textReader) skipNonRow(line []byte) bool {
	if !slices.ContainsFunc(t.cells, func(cell []byte) bool { return len(trimCell(cell)) > 0 }) {
		return true
	}
	hasAllCells := len(t.cells) == len(t.header.Names)
	if hasAllCells && t.hasTimeCell() {
		return false
	}
	if footerMatch := footerPattern.FindSubmatch(line); footerMatch != nil {
		n, _ := strconv.Atoi(string(bytes.Join(footerMatch[1:], nil)))
		t.FooterRowCount, t.isAfterFooter = t.FooterRowCount+n, true
		return true
	}
	if rulePattern.Match(line) {
		t.lastRuleLine = t.lines.number
		if t.separator == '|' {
			t.expectsFooter = line[0] != '|' // a Markdown table has no footer
			t.barOffsets = []int{}
			for i, c := range line {
				if c == '+' || c == '|' {
					t.barOffsets = append(t.barOffsets, i)
				}
			}
			if len(t.barOffsets) != len(t.header.Names)-1 {
				t.barOffsets = []int{int(MaxLine)} // beyond any line, so splitAtBars splits at every bar
			}
		}
		return true
	}
	return t.adoptNewHeader() || !hasAllCells && nonRowPattern.Match(line) && (line[0] != '#' && line[0] != '-' || !t.hasNumericCell()) || totalRowPattern.Match(t.cells[0]) || totalRowPattern.Match(t.cells[len(t.cells)-1])
}

// repairRow repairs a row whose free text holds unquoted separators or line breaks, as UNLOAD and vsql leave it.
func (t *textReader) repairRow(line []byte) error {
	width, surplusColumn := len(t.header.Names), t.header.surplusColumn
	if line != nil && surplusColumn >= 0 && len(t.cells) < width && len(t.cells) > surplusColumn && t.separator != ',' && t.separator != ';' {
		// The row is complete once it has enough cells, and those after the free text are found from its end.
		t.joined = append(t.joined[:0], line...)
		for cellCount := len(t.cells); cellCount < width; {
			next, err := t.readLine()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			t.joined = append(append(t.joined, ' '), next...)
			if len(t.joined) > int(MaxLine) {
				return errLongLine
			}
			cellCount += bytes.Count(next, []byte{t.separator})
			if bytes.Count(next, []byte{t.separator}) >= width-1 && surplusColumn > 0 && t.isRow(bytes.Split(next, []byte{t.separator})) {
				return &LineError{Line: t.lines.number - 1, Message: "the row is cut short; remove it, or export the file again"}
			}
		}
		t.splitPlain(t.joined)
	}
	surplus := len(t.cells) - width
	switch {
	case surplus <= 0:
	case surplusColumn >= 0 && t.separator != ',' && t.separator != ';' || surplusColumn == width-1:
		t.cells = slices.Delete(t.cells, surplusColumn+1, surplusColumn+1+surplus)
	case !slices.ContainsFunc(t.cells[width:], func(cell []byte) bool { return len(trimCell(cell)) > 0 }):
		t.cells = t.cells[:width]
	case surplusColumn >= 0 && line != nil && sqlStartPattern.Match(t.cells[surplusColumn]) && !bytes.Contains(line, []byte{t.separator, '"'}):
		// A client that quotes no cell, such as vsql -A, leaves the commas of the SQL as they are.
		t.cells = slices.Delete(t.cells, surplusColumn+1, surplusColumn+1+surplus)
	}
	return nil
}

var sqlStartPattern = regexp.MustCompile(`(?i)^[\s(]*(?:/\*|--|(?:select|with|insert|update|delete|merge|copy|create|alter|drop|grant|set|export|explain|commit)\b)`)

var timestampPattern = regexp.MustCompile(`^\s*\d{4}-\d\d-\d\d[ T]\d\d:`)

// isRow reports whether a line has a timestamp just where a row of its own would.
func (t *textReader) isRow(cells [][]byte) bool {
	return t.header.chosenColumns[0] < len(cells) && timestampPattern.Match(cells[t.header.chosenColumns[0]])
}

// isContinuation reports whether a line of a drawn table holds only more of the free text in the row above.
func (t *textReader) isContinuation() bool {
	for i, column := range t.header.chosenColumns {
		if !t.header.isFreeText[i] && len(trimCell(t.cells[column])) > 0 {
			return false
		}
	}
	return true
}

// unwrapCells joins the cells that psql's wrapped format has broken, which it marks with a dot in the
// margin at each side of the break.
func (t *textReader) unwrapCells() error {
	var joinedCells [][]byte
	for {
		isWrapped := false
		for i, column := range t.header.chosenColumns {
			cell := t.cells[column]
			isWrapped = isWrapped || !t.header.isFreeText[i] && len(cell) > 1 && cell[len(cell)-1] == '.'
		}
		if !isWrapped && joinedCells == nil {
			return nil
		}
		if joinedCells == nil {
			joinedCells = make([][]byte, len(t.cells))
		}
		for i, cell := range t.cells[:min(len(t.cells), len(joinedCells))] {
			if len(cell) > 1 && len(joinedCells[i]) <= int(MaxCell) {
				joinedCells[i] = append(joinedCells[i], bytes.TrimSuffix(cell[1:], []byte{'.'})...)
			}
		}
		if !isWrapped {
			t.cells = joinedCells
			return nil
		}
		line, err := t.readLine()
		t.splitAtBars(line, t.barOffsets)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if len(t.cells) != len(joinedCells) {
			return &LineError{Line: t.lines.number, Message: `a wrapped row is cut short; export again with \pset format csv`}
		}
	}
}
