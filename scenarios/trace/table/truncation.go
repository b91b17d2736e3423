package table

import (
	"bytes"
	"slices"

	"wlmsim/model/textfmt"
)

// truncationState holds what warnOfTruncation needs to detect a truncated text file.
type truncationState struct {
	// expectsFooter is true of a drawn table, which ends with a footer or a rule.
	expectsFooter             bool
	lastRuleLine, lastRowLine int
	// lastCellLength is that of the last cell of the last row, and lastCellSum its total over all rows.
	lastCellLength, lastCellSum int
}

// checkRowShape updates truncationState for the row just read from startLine, and warns if a quoted cell contains rows.
func (t *textReader) checkRowShape(startLine int) {
	t.lastRowLine, t.lastCellLength = t.lines.number, len(t.cells[len(t.cells)-1])
	t.lastCellSum += t.lastCellLength
	if t.lines.number == startLine || len(t.cells) != len(t.header.Names) || len(t.Warnings) > 0 {
		return
	}
	for column, cell := range t.cells {
		rowLikeCount := 0
		for line := range bytes.Lines(cell) {
			cells := bytes.Split(line, []byte{t.separator})
			if len(cells) == len(t.cells) && bytes.IndexAny(cells[t.header.chosenColumns[0]], "0123456789") == 0 {
				rowLikeCount++
			}
		}
		if rowLikeCount > 0 && t.separator != '|' {
			t.addWarning(startLine, "one quoted cell of %s holds %s shaped like rows, which are not read as queries; "+
				"double any quote that is part of the text", t.header.Names[column], textfmt.FormatPlural(rowLikeCount, "line"))
		}
	}
}

// warnOfTruncation is called at the end of the file.
func (t *textReader) warnOfTruncation() {
	lastColumn := len(t.header.Names) - 1
	switch {
	case t.expectsFooter && !t.isAfterFooter && t.lastRuleLine < t.lastRowLine:
		t.addWarning(t.lastRowLine, "the table has no footer or closing rule, so the file may be cut short; check that it is whole")
	case t.lines.isUnterminated && t.lastRowLine == t.lines.number-1 && slices.Contains(t.header.chosenColumns, lastColumn) &&
		(t.lastCellLength+1)*(t.RowCount-1) <= t.lastCellSum-t.lastCellLength && t.RowCount > 2:
		t.addWarning(t.lastRowLine, "the last line has no line end, and its %s is shorter than the others', so the file may be cut short; "+
			"check that it is whole", t.header.Names[lastColumn])
	}
}
