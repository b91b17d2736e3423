package trace

import (
	"fmt"
	"slices"
	"strings"

	"wlmsim/model/enum"
	"wlmsim/scenarios/trace/table"
)

// units are those that a column map may give, and that a column's name may end in.
var units = map[string]struct {
	size       float64
	isDuration bool
}{
	"ns": {Microseconds / 1000, true}, "us": {Microseconds, true}, "ms": {Milliseconds, true},
	"s": {Seconds, true}, "sec": {Seconds, true}, "seconds": {Seconds, true},
	"min": {60 * Seconds, true}, "minutes": {60 * Seconds, true}, "h": {3600 * Seconds, true},
	"b": {Bytes, false}, "bytes": {Bytes, false}, "kb": {KiB, false}, "mb": {MiB, false}, "gb": {1024 * MiB, false},
}

// A ColumnMap says which of a table's columns stand for ours. It is a pflag.Value.
type ColumnMap []Column

// Set adds "ours=theirs" or "ours=theirs:unit". With no name after the sign, ours is left unread.
func (m *ColumnMap) Set(text string) error {
	ours, theirs, found := strings.Cut(text, "=")
	if !found {
		return fmt.Errorf("write it like %s", "run_s=duration:ms")
	}
	i, err := enum.ParseName("trace column", ours, listColumnNames(mappableColumns))
	if err != nil {
		return err
	}
	c := mappableColumns[i]
	theirs, unitName, stated := strings.Cut(theirs, ":")
	c.name = table.NormalizeName(theirs)
	if !stated {
		unitName = c.name[strings.LastIndexByte(c.name, '_')+1:]
	}
	if c.field == FieldTemplate && slices.Contains(freeTextColumns, c.name) {
		c.field = FieldSQLText // to be hashed, and not copied
	}
	unit, known := units[strings.ToLower(strings.TrimSpace(unitName))]
	if known && c.field < numericFieldsEnd && unit.isDuration == (c.field < durationFieldsEnd) {
		c.unit = unit.size
	} else if stated {
		return fmt.Errorf("%q is no unit for %s; a time takes ns, us, ms, s, min or h, and a size b, kb, mb or gb", unitName, ours)
	}
	*m = append(*m, c)
	return nil
}

func (*ColumnMap) String() string { return "" }

// Type names the flag's value in help.
func (*ColumnMap) Type() string { return "OURS=THEIRS[:UNIT]" }

// Filters keep the rows that have given values. It is a pflag.Value.
type Filters []filter

type filter struct{ column, value string }

// Set adds "column=value".
func (f *Filters) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if name = table.NormalizeName(name); !found || name == "" {
		return fmt.Errorf("write it like %s", "instance_id=12")
	}
	*f = append(*f, filter{name, strings.TrimSpace(value)})
	return nil
}

func (*Filters) String() string { return "" }

// Type names the flag's value in help.
func (*Filters) Type() string { return "COLUMN=VALUE" }
