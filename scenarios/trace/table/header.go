package table

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"

	"wlmsim/model/textfmt"
)

var echoedSQLPattern = regexp.MustCompile(`(?i)^\s*(?:select|with|unload)\b|,\s+\w+\s+from\s`)

// seekHeader reads a line outside any table.
func (t *textReader) seekHeader(line []byte) error {
	if bytes.HasPrefix(line, []byte("-[ RECORD")) {
		return &LineError{Line: t.lines.number, Message: ExpandedLayoutMessage}
	}
	if separator, isData := findTimestampSeparator(line); isData {
		return t.readHeaderlessRow(line, separator)
	}
	if len(trimCell(line)) == 0 || echoedSQLPattern.Match(line) || nonRowPattern.Match(line) && line[0] != '#' {
		return nil
	}
	for _, separator := range []byte(separators) {
		names := t.splitHeader(line, separator)
		if len(names) > MaxColumns {
			return &LineError{Line: t.lines.number, Message: fmt.Sprintf("more than the limit of %s columns; export only those that wlmsim reads", textfmt.FormatCount(MaxColumns))}
		}
		if len(names) > 1 && t.beginTable(names, separator) {
			if t.earlyRowError.Line > 0 {
				return &t.earlyRowError
			}
			t.barOffsets, t.isAfterFooter = nil, false
			return nil
		}
		if width := len(t.Header); len(names) > 1 && (len(names) == width || t.isAfterFooter && len(names) == len(t.header.Names)) && t.hasNumericCell() {
			return t.readHeaderlessRow(line, separator)
		}
		if t.header == nil && (len(names) > 1 || separator == ',') {
			t.headerCandidates = append(t.headerCandidates, names)
		}
	}
	return nil
}

const separators = ",\t;|"

var timestampCellPattern = regexp.MustCompile(`(?:^|([,\t;|]))[ "]*\d{4}-\d\d-\d\d[ T]\d\d:[\d:.Z+-]+[ "]*(?:([,\t;|])|$)`)

// findTimestampSeparator reports whether one of a line's cells is a timestamp, and which separator sets that apart.
// A title may have a date too, but not among several cells.
func findTimestampSeparator(line []byte) (separator byte, found bool) {
	const minCellCount = 3
	match := timestampCellPattern.FindSubmatch(line)
	if match == nil || len(match[1])+len(match[2]) == 0 {
		return 0, false
	}
	separator = slices.Concat(match[2], match[1])[0]
	nonEmptyCells := bytes.FieldsFunc(line, func(c rune) bool { return c == rune(separator) })
	return separator, len(nonEmptyCells) >= minCellCount
}

// hasNumericCell reports whether any of the cells opens with a digit, as no name does.
func (t *textReader) hasNumericCell() bool {
	return slices.ContainsFunc(t.cells, func(cell []byte) bool { cell = trimCell(cell); return len(cell) > 0 && cell[0]-'0' < 10 })
}

// readHeaderlessRow reads a row that has no header over it: a second export below a footer, or a part of an UNLOAD.
func (t *textReader) readHeaderlessRow(line []byte, separator byte) error {
	if t.header == nil && !t.beginTable(t.Header, separator) {
		if t.headerCandidates = append(t.headerCandidates, t.splitHeader(line, separator)); t.earlyRowError.Line == 0 {
			t.earlyRowError = LineError{Line: t.lines.number, Message: "this row comes before the header; move the header above it, or remove it"}
		}
		return nil
	}
	t.separator, t.isAfterFooter = t.header.Separator, false
	return t.readRow(line)
}

// splitHeader splits one line as a header.
func (t *textReader) splitHeader(line []byte, separator byte) []string {
	t.separator = separator
	if t.splitQuoted(line, func() ([]byte, error) { return nil, io.EOF }) != nil {
		return nil
	}
	return t.listCellNames()
}

// listCellNames returns the current cells as column names.
func (t *textReader) listCellNames() []string {
	names := make([]string, len(t.cells))
	for i, cell := range t.cells {
		names[i] = NormalizeName(string(cell))
	}
	return names
}

// ExpandedLayoutMessage refuses the expanded output of psql or vsql.
const ExpandedLayoutMessage = `this is the expanded layout, a line for each column; turn it off with \x and export again`
