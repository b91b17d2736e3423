package render

import (
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// A Table has a header and rows of the same length.
type Table struct {
	Header []string
	Rows   [][]string
	// Labels is the number of leading columns that hold names and are aligned left. The rest hold numbers.
	Labels int

	statuses     map[[2]int]CellStatus // by row and column
	priorities   map[int]float64       // by row
	omittedCount int                   // of the rows that a summary truncated
}

// CellStatus says whether a value is favourable. It sets the cell's colour, so the text must convey it too.
type CellStatus string

// The cell statuses.
const (
	Plain CellStatus = ""
	Good  CellStatus = "good"
	Bad   CellStatus = "bad"
)

// AddRow appends a row.
func (t *Table) AddRow(cells ...string) { t.Rows = append(t.Rows, cells) }

// SetStatus sets the status of a cell of the last row.
func (t *Table) SetStatus(column int, status CellStatus) {
	if t.statuses == nil {
		t.statuses = map[[2]int]CellStatus{}
	}
	t.statuses[[2]int{len(t.Rows) - 1, column}] = status
}

// SetPriority ranks the last row. A summary omits the rows of lowest priority first, and of those the last.
func (t *Table) SetPriority(priority float64) {
	if t.priorities == nil {
		t.priorities = map[int]float64{}
	}
	t.priorities[len(t.Rows)-1] = priority
}

func (t *Table) getStatus(row, column int) CellStatus { return t.statuses[[2]int{row, column}] }

func (t *Table) setCell(row, column, text string) {
	columnIndex := 1 + slices.Index(t.Header[1:], column)
	if columnIndex == 0 {
		columnIndex, t.Header = len(t.Header), append(t.Header, column)
		for i := range t.Rows {
			t.Rows[i] = append(t.Rows[i], "")
		}
	}
	rowIndex := slices.IndexFunc(t.Rows, func(cells []string) bool { return cells[0] == row })
	if rowIndex < 0 {
		rowIndex = len(t.Rows)
		t.Rows = append(t.Rows, make([]string, len(t.Header)))
	}
	t.Rows[rowIndex][0], t.Rows[rowIndex][columnIndex] = row, text
}

// listCells returns the header and then the rows.
func (t *Table) listCells() [][]string { return append([][]string{t.Header}, t.Rows...) }

// escapeCells returns a copy of t with escape applied to each cell.
func (t *Table) escapeCells(escape func(string) string) *Table {
	cells := t.listCells()
	for i, row := range cells {
		cells[i] = make([]string, len(row))
		for k, cell := range row {
			cells[i][k] = escape(cell)
		}
	}
	return &Table{Header: cells[0], Rows: cells[1:], Labels: t.Labels, statuses: t.statuses}
}

// newWriter lays out some of the columns. A cell's row is -1 in the header.
func (t *Table) newWriter(columns []int, formatCell func(row, column int, content string) string) table.Writer {
	w := table.NewWriter()
	for i, cells := range t.listCells() {
		row := make(table.Row, len(columns))
		for k, column := range columns {
			row[k] = formatCell(i-1, column, cells[column])
		}
		if i == 0 {
			w.AppendHeader(row)
		} else {
			w.AppendRow(row)
		}
	}
	configs := make([]table.ColumnConfig, len(columns))
	for k, column := range columns {
		configs[k] = table.ColumnConfig{Number: k + 1, VAlignHeader: text.VAlignBottom}
		if column >= t.Labels {
			configs[k].Align, configs[k].AlignHeader = text.AlignRight, text.AlignRight
		}
	}
	w.SetColumnConfigs(configs)
	return w
}
