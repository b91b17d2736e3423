package model

import "wlmsim/model/textfmt"

// A Unit says what a ReportCell's value counts.
type Unit uint8

// The units of cells.
const (
	InCount  Unit = iota // a total over the replications, like the counts of outcomes
	InNumber             // this and the rest are means over the replications
	InSeconds
	InBytes
	InShare
	InDollars
	InText
)

// ReportCell is one cell of a table that only some engines have, such as what each rule did.
// Reports lay cells out by table, row and column, in order of first appearance.
type ReportCell struct {
	Table, Row, Column string
	Unit               Unit
	Value              float64
	// Text is the content of a cell whose unit is InText.
	Text string
}

// String formats the cell's value for display.
func (f ReportCell) String() string {
	switch f.Unit {
	case InSeconds:
		return FromSeconds(f.Value).String()
	case InBytes:
		return FormatSize(f.Value)
	case InShare:
		return textfmt.FormatPercent(f.Value)
	case InDollars:
		return textfmt.FormatDollars(f.Value)
	case InText:
		return f.Text
	default:
		return textfmt.FormatNumber(f.Value)
	}
}

// NewTextRowWriter returns a function that adds cells of text to one row of a table. It omits empty ones.
func NewTextRowWriter(cells *[]ReportCell, table, row string) func(column, text string) {
	return func(column, text string) {
		if text != "" {
			*cells = append(*cells, ReportCell{Table: table, Row: row, Column: column, Unit: InText, Text: text})
		}
	}
}
