package trace

import "regexp"

// Source is a view that holds a warehouse's history, or another kind of table.
type Source struct {
	Name string
	// Engine is the value of a config's engine key, or empty if the table is no vendor's.
	Engine string
	// MarkerColumns identify the source. One of them in a header is enough.
	MarkerColumns []string
	// Columns lists the preferred column first where a field has several.
	Columns []Column
	// HasAttemptRows is true if a query may have a row for each node, plan or queue.
	HasAttemptRows bool
	// HasPlanRows is true if a statement has a row for each plan, and each row has the whole statement's wait.
	HasPlanRows bool
	// Refusal, if not empty, states why the source cannot be imported. Such a source has no Columns.
	Refusal string
	// AdmitsEveryStatement is true if statements such as SET and EXPLAIN take a slot too.
	AdmitsEveryStatement bool
	// HasRoundedElapsed is true if FieldElapsed is to be used only for a row with no FieldEnded.
	HasRoundedElapsed bool
	// JSONPaths are the dotted paths of the columns that lie in nested JSON objects. See table.Options.
	JSONPaths []string
	// ConvertCell, if not nil, rewrites a time or size from the vendor's notation to one that the reader parses.
	ConvertCell func(field Field, cell []byte) []byte
	// MarkerText, if not nil, identifies a refused source that has no header by its first line, normalized as a column name.
	MarkerText *regexp.Regexp
	// Limitation states what the source cannot show, for a warning.
	Limitation string
	// DefaultLabel is what the source records for a query that has no label.
	DefaultLabel string
	// InterpretRow, if not nil, applies the vendor's rules to the attributes read from cells, which lack the label.
	// A label that it sets replaces the recorded one.
	InterpretRow func(cells *SharedCells, row *RowAttributes)
}

var (
	ownSource    = &Source{Name: "a wlmsim trace", MarkerColumns: []string{"arrival", "work_s", "run_s"}}
	mappedSource = &Source{Name: "a table with a column map"}
)

// freeTextColumns hold free text, which clients often leave unquoted.
var freeTextColumns = []string{"query_text", "querytxt", "request", "sql", "error_message", "query_status"}

// IsOwnFormat reports whether the source is wlmsim's own format.
func (s *Source) IsOwnFormat() bool { return s == ownSource }
