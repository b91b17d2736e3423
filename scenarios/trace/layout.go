package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/enum"
	"wlmsim/scenarios/trace/table"
)

// A layout maps the fields of a source to the columns of one header. The cells of a row are in this order: per-row
// fields, metrics, shared fields, filters. The last two groups are thus contiguous, and form the key of a rowKind.
type layout struct {
	source          *Source
	names           []string
	chosenColumns   []int
	cell            [fieldCount]int // of each field among the chosen, or -1
	unit            [numericFieldsEnd]float64
	numericFields   []Field // those that have a cell
	metrics         []metricCell
	firstSharedCell int // the first cell of the text that rows share
	firstFilterCell int // the first cell that a filter tests
}

type metricCell struct{ cell, metric int }

func (l *layout) HasField(f Field) bool { return l.cell[f] >= 0 }

func (l *layout) getColumnName(cell int) string { return l.names[l.chosenColumns[cell]] }

// matchLayout maps the columns of source to the header names, and returns the name of a required one that is missing.
func (o *Options) matchLayout(source *Source, names []string) (l *layout, missing string) {
	l = &layout{source: source, names: names}
	columns := slices.Concat(o.Columns, source.Columns, ownColumns)
	for f := range fieldCount {
		if f == perRowFieldsEnd {
			l.addMetricCells()
		}
		l.cell[f] = -1
		i := slices.IndexFunc(columns, func(c Column) bool { return c.field == f && (c.name == "" || slices.Contains(names, c.name)) })
		if i < 0 || columns[i].name == "" {
			continue
		}
		l.cell[f] = len(l.chosenColumns)
		l.chosenColumns = append(l.chosenColumns, slices.Index(names, columns[i].name))
		if f < numericFieldsEnd {
			l.unit[f], l.numericFields = columns[i].unit, append(l.numericFields, f)
		}
	}
	l.firstFilterCell = len(l.chosenColumns)
	expected := listColumnNames(o.Columns)
	for _, filter := range o.Where {
		l.chosenColumns = append(l.chosenColumns, slices.Index(names, filter.column))
		expected = append(expected, filter.column)
	}
	for _, name := range expected {
		if name != "" && !slices.Contains(names, name) {
			return l, name
		}
	}
	return l, l.findMissingColumn(columns)
}

func (l *layout) addMetricCells() {
	for metric, name := range model.MetricNames {
		if i := slices.Index(l.names, name); i >= 0 {
			l.metrics = append(l.metrics, metricCell{len(l.chosenColumns), metric})
			l.chosenColumns = append(l.chosenColumns, i)
		}
	}
	l.firstSharedCell = len(l.chosenColumns)
}

// findMissingColumn returns the name of a required column that the header lacks, or "".
func (l *layout) findMissingColumn(columns []Column) string {
	alternatives := []Field{FieldArrival}
	if l.HasField(FieldArrival) {
		alternatives = []Field{FieldWork, FieldRun, FieldElapsed, FieldEnded, FieldFetched}
	}
	if slices.ContainsFunc(alternatives, l.HasField) {
		return ""
	}
	if l.source.Engine == "" && l.HasField(FieldArrival) {
		return "work_s or run_s"
	}
	return columns[slices.IndexFunc(columns, func(c Column) bool { return slices.Contains(alternatives, c.field) && c.name != "" })].name
}

// recognizeLayout returns the layout of a header, or nil if it is not one. It is that of the first source that matches,
// unless another engine's source reads more of the columns.
func (o *Options) recognizeLayout(names []string) (best *layout) {
	for _, source := range o.listCandidateSources(names) {
		l, missing := o.matchLayout(source, names)
		if missing == "" && (best == nil || best.source != ownSource && source.Engine != best.source.Engine && len(l.chosenColumns) > len(best.chosenColumns)) {
			best = l
		}
	}
	return best
}

// listCandidateSources returns the sources that a header could be from.
func (o *Options) listCandidateSources(names []string) []*Source {
	// A column map that includes the arrival describes the whole table, whatever its other columns are called.
	if slices.ContainsFunc(o.Columns, func(c Column) bool { return c.field == FieldArrival }) {
		return []*Source{mappedSource}
	}
	return slices.DeleteFunc(append([]*Source{ownSource}, o.Sources...), func(s *Source) bool {
		return !slices.ContainsFunc(s.MarkerColumns, func(marker string) bool { return slices.Contains(names, marker) })
	})
}

// explainUnrecognized explains why none of the lines that could have been a file's header is one.
func (o *Options) explainUnrecognized(headers [][]string) string {
	// A line of data could hold SQL, which is never shown.
	isData := func(names []string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && name[0]-'0' < 10 })
	}
	for _, source := range o.Sources {
		if source.MarkerText != nil && source.MarkerText.MatchString(strings.Join(headers[0], " ")) {
			return source.formatRefusal()
		}
	}
	var firstCells []string
	for _, names := range headers {
		if len(names) > 1 {
			firstCells = append(firstCells, names[0])
		}
	}
	if o.recognizeLayout(firstCells) != nil {
		return table.ExpandedLayoutMessage
	}
	noHeader := isData(headers[0])
	headers = slices.DeleteFunc(headers, isData)
	slices.SortStableFunc(headers, func(a, b []string) int { return cmp.Compare(len(b), len(a)) })
	for _, names := range headers {
		if found := o.listCandidateSources(names); len(found) > 0 {
			if found[0].Refusal != "" {
				return found[0].formatRefusal()
			}
			l, missing := o.matchLayout(found[0], names)
			fix := "add it, or map another to it, as with wlmsim import --column run_s=NAME:UNIT"
			if !l.HasField(FieldArrival) {
				fix = "add it, or map another to it, as with wlmsim import --column arrival=NAME --column run_s=NAME:UNIT"
			}
			if found[0].Engine != "" {
				fix += "; wlmsim sql " + found[0].Engine + " prints the query to export"
			}
			if name := strings.Fields(missing)[0]; enum.FindNearest(name, names) != "" {
				fix = enum.SuggestName(name, names)
			}
			return fmt.Sprintf("the header has no column %s, which %s needs; %s", missing, found[0].Name, fix)
		}
	}
	if noHeader {
		return "no header; the first line must name the columns, such as arrival,work_s. " +
			"UNLOAD with HEADER, or give wlmsim import the names with --header"
	}
	return "the header has no columns arrival and work_s or run_s, and is from no view that wlmsim knows; " +
		"rename them, or use wlmsim import --column arrival=NAME --column run_s=NAME:UNIT"
}

// checkHeader returns an error if a header is ambiguous, and the column names that look misspelt.
func (l *layout) checkHeader() (misspelt []string, err error) {
	for _, position := range l.chosenColumns {
		// A join repeats its keys, but in our own format nothing says which of the two is meant.
		if name := l.names[position]; l.source.Engine == "" && slices.Contains(l.names[position+1:], name) {
			return nil, fmt.Errorf("the header has two columns named %s; remove or rename one", name)
		}
	}
	if l.source != ownSource {
		return nil, nil
	}
	for _, c := range ownColumns {
		stem := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(c.name, "_mb"), "_s"), "s")
		for _, name := range l.names {
			_, hasUnit := units[strings.TrimPrefix(name, stem+"_")]
			if !l.HasField(c.field) && (name == stem || name == stem+"s" || hasUnit && strings.HasPrefix(name, stem+"_")) {
				misspelt = append(misspelt, fmt.Sprintf("the column %s is ignored; did you mean %s?", name, c.name))
			}
		}
	}
	return misspelt, nil
}

func (s *Source) formatRefusal() string {
	return fmt.Sprintf("this is %s, %s; wlmsim sql %s prints the query to export", s.Name, s.Refusal, s.Engine)
}
