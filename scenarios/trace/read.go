// Package trace reads and writes recordings of queries: wlmsim's own format, and the views in which
// warehouses keep their history. Each view is a Source, which its vendor declares.
package trace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/trace/table"
)

// Options say how to read exports.
type Options struct {
	// Sources are the vendors' views to recognise, in order.
	Sources []*Source
	// OnLargeTrace, if not nil, is called before memory is reserved for millions of rows.
	OnLargeTrace func()
	Columns      ColumnMap
	Where        Filters
	// Header names the columns of files that have no header.
	Header []string
	Dates  DateOrder
	// Nodes multiplies memory per node, where a row does not state its node count.
	Nodes int
	// MergeDuplicates makes one query of all the rows that describe it.
	MergeDuplicates bool
	// SkipsBadRows counts and omits the rows that cannot be read, instead of stopping.
	SkipsBadRows bool
}

// A Reading is a recording, with the source, row counts and warnings of the files that it was read from.
type Reading struct {
	model.Recording
	Source *Source
	// RowsRead is the sum of the queries kept and the counts in Skipped.
	RowsRead int
	Skipped  []SkippedRowCount
	// Wasted is the run time of attempts that were started again.
	Wasted model.Time
	// QueueInfos has an entry for each of Queues.
	QueueInfos []Queue
	// ClusterSize is the number of nodes, if the rows state it.
	ClusterSize int
	// IsClusterSizeEstimated is true if ClusterSize is only the most executors that one query used.
	IsClusterSizeEstimated bool
	// HasStatementTypes is true if the rows say what kind of statement each query is.
	HasStatementTypes bool
	Serverless        bool
	Warnings          diagnostic.List
}

// ReadRecording reads the trace of a scenario, and returns it with any warnings.
func ReadRecording(ctx context.Context, path string, options Options) (*model.Recording, diagnostic.List, error) {
	r := &reader{Options: options, requiresOwnFormat: true}
	reading, err := r.readFiles(ctx, []string{path})
	if err != nil {
		return nil, nil, err
	}
	return &reading.Recording, reading.Warnings, nil
}

// ImportHistory reads the exports of one source as one recording. A file that cannot be opened gives an *fs.PathError.
func ImportHistory(ctx context.Context, paths []string, options Options) (*Reading, error) {
	return (&reader{Options: options}).readFiles(ctx, paths)
}

// A reader turns the rows of one or more files into a Reading.
type reader struct {
	Options
	Reading
	requiresOwnFormat bool
	fileState
	sharedCells SharedCells
	nameTables
	profiles profileTable
	rowAccounting
	metrics [][]float32 // by index in model.MetricNames
	// timestamps and hasDates carry over from file to file. hasDates is false if arrivals are seconds from the start.
	timestamps             timestampFormat
	hasDates               bool
	normalizedSQL, scratch []byte
}

// fileState describes the file that is being read.
type fileState struct {
	path    string
	header  *table.Header
	layout  *layout
	numbers numberFormat
	kinds   map[string]rowKind
	// progressOffset is the fraction of the input's bytes that precede the file, and progressShare the fraction in it.
	progressOffset, progressShare float64
}

// nameTables intern the names that rows refer to.
type nameTables struct{ templates, sessions, queues, clusters, classes, instances nameTable }

// rowAccounting tracks the rows that are skipped, repeated or missing.
type rowAccounting struct {
	skipped   [skipReasonCount]int
	errors    diagnostic.List
	lastCause error // of the last entry of errors
	// resultRowCount is the row count of the whole result that the files are pages of.
	resultRowCount int
	keys           []uint64 // of each row, if MergeDuplicates is set
	// unkeyedRanges has, for each file, the arrivals of the rows that cannot be told from a duplicate.
	unkeyedRanges []arrivalRange
	hasOverlap    bool
}

func (r *reader) readFiles(ctx context.Context, paths []string) (*Reading, error) {
	r.Queues, r.timestamps = []string{""}, newTimestampFormat(r.Dates)
	r.QueueInfos = []Queue{{}}
	r.metrics = make([][]float32, len(model.MetricNames))
	r.Header = slices.Clone(r.Header)
	for i, name := range r.Header {
		r.Header[i] = table.NormalizeName(name)
	}
	sizes, total := make([]float64, len(paths)), 1.0
	for i, path := range paths {
		if path == table.StandardInput {
			continue
		}
		info, err := os.Stat(path)
		if err != nil {
			return nil, err
		}
		sizes[i], total = float64(info.Size()), total+float64(info.Size())
	}
	for i, path := range paths {
		r.path, r.progressOffset, r.progressShare = path, r.progressOffset+r.progressShare, sizes[i]/total
		firstRow := len(r.Rows)
		if err := r.readFile(ctx, len(paths) > 1); err != nil {
			return nil, err
		}
		if len(paths) > 1 {
			r.warnOfOverlap(firstRow)
		}
	}
	r.path = paths[0]
	if len(paths) > 1 {
		r.path += " and " + textfmt.FormatPlural(len(paths)-1, "other file")
	}
	if len(r.errors) > 0 && (!r.SkipsBadRows || len(r.Rows) == 0) {
		return nil, r.errors
	}
	if err := r.finishRows(); err != nil {
		return nil, fmt.Errorf("%s: %w", r.path, err)
	}
	reading := r.Reading // a copy, so that the reader's tables can be freed
	return &reading, nil
}

// A tableFormatError concerns the format of a whole table. It is fatal, since skipping the rows that show it would bias the rest.
type tableFormatError struct{ error }

func (r *reader) readFile(ctx context.Context, isPart bool) error {
	options := r.Options // a copy, since ChooseColumns runs on another goroutine
	chooseColumns := func(names []string) []int {
		if l := options.recognizeLayout(names); l != nil {
			return l.chosenColumns
		}
		return nil
	}
	var jsonPaths []string
	for _, source := range r.Sources {
		jsonPaths = append(jsonPaths, source.JSONPaths...)
	}
	totals, err := table.ReadRows(ctx, r.path, table.Options{JSONPaths: jsonPaths, ChooseColumns: chooseColumns, FreeTextColumns: freeTextColumns, Header: r.Header}, r.readBatch)
	r.RowsRead, r.resultRowCount = r.RowsRead+totals.RowCount, max(r.resultRowCount, totals.ResultRowCount)
	for _, warning := range totals.Warnings {
		r.Warnings = append(r.Warnings, warning.WithPosition(r.path, warning.Position.Line))
	}
	if totals.HasNextPage && totals.ResultRowCount == 0 && !isPart {
		r.addWarning(diagnostic.IncompleteTrace, "NextToken shows that this is one page of a longer result; fetch the rest, and give all the files")
	}
	if totals.FooterRowCount > 0 && totals.FooterRowCount != totals.RowCount {
		r.addWarning(diagnostic.IncompleteTrace, "the footer counts %s, but %s were found; check that the file is whole",
			textfmt.FormatPlural(totals.FooterRowCount, "row"), textfmt.FormatCount(int64(totals.RowCount)))
	}
	noHeaderErr, hasNoHeader := errors.AsType[*table.NoHeaderError](err)
	lineErr, isLineError := errors.AsType[*table.LineError](err)
	_, isLocated := errors.AsType[diagnostic.List](err)
	_, isPathError := errors.AsType[*fs.PathError](err)
	switch {
	case err == nil, isLocated, isPathError:
		return err
	case hasNoHeader && len(noHeaderErr.Candidates) == 0 && isPart:
		return nil // UNLOAD writes an empty part for a slice with no rows
	case hasNoHeader && len(noHeaderErr.Candidates) == 0:
		return fmt.Errorf("%s:1: the file is empty; it needs a header, such as arrival,work_s, and a row for each query", r.path)
	case hasNoHeader:
		return fmt.Errorf("%s:1: %s", r.path, r.explainUnrecognized(noHeaderErr.Candidates))
	case isLineError:
		return fmt.Errorf("%s:%d: %w", r.path, lineErr.Line, err)
	}
	return fmt.Errorf("%s: %w", r.path, err)
}

func (r *reader) addWarning(code diagnostic.Code, format string, args ...any) {
	if warning := diagnostic.NewWarning(code, format, args...).WithPosition(r.path, 0); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// beginBatch switches to the header of b, and detects the decimal mark and the date order from its rows.
func (r *reader) beginBatch(b *table.Batch) error {
	l := r.recognizeLayout(b.Header.Names)
	misspelt, err := l.checkHeader()
	switch {
	case err != nil:
		return err
	case r.requiresOwnFormat && l.source != ownSource:
		return fmt.Errorf("this is an export of %s; turn it into a trace with wlmsim import", l.source.Name)
	case r.Source != nil && r.Source != l.source:
		return fmt.Errorf("this is %s, but earlier rows are %s, and a query in both would count twice; import one at a time",
			l.source.Name, r.Source.Name)
	}
	for _, name := range misspelt {
		r.addWarning(diagnostic.NoEffect, "%s", name)
	}
	r.header, r.layout, r.Source, r.kinds = b.Header, l, l.source, map[string]rowKind{}
	r.HasStatementTypes = l.HasField(FieldStatement) || l.HasField(FieldSQLText)
	if len(r.Header) == 0 {
		r.Header = l.names // for later parts that have none
	}
	r.numbers = numberFormat{separator: b.Header.Separator}
	var lastDate []byte
	if b.Header.Separator == 0 {
		r.numbers.decimal = '.'
	}
	for i := range b.Lines {
		row := b.GetRow(i)
		if date, clock := splitTimestamp(row.GetCell(0)); clock != nil && !bytes.Equal(date, lastDate) {
			lastDate = date
			r.timestamps.narrowOrders(date)
		}
		for _, f := range l.numericFields {
			if cell := row.GetCell(l.cell[f]); f >= instantFieldsEnd || !slices.Contains(cell, ':') {
				r.numbers.detectDecimalMark(cell)
			}
		}
	}
	return nil
}

func (r *reader) readBatch(b *table.Batch) error {
	if b.Header != r.header {
		if err := r.beginBatch(b); err != nil {
			return err
		}
	}
	progress := r.progressOffset + r.progressShare*b.Progress
	r.reserveRows(len(b.Lines), progress)
	rowErrors := b.RowErrors
	var row table.Row // outside the loop, since it escapes to the heap
	for i, line := range b.Lines {
		row = b.GetRow(i)
		if err := r.addRow(&row); err != nil {
			if _, isFatal := errors.AsType[tableFormatError](err); isFatal {
				return &table.LineError{Line: line, Message: err.Error()}
			}
			rowErrors = append(rowErrors, table.RowError{Line: line, Message: err.Error(), Cause: errors.Unwrap(err)})
		}
	}
	slices.SortFunc(rowErrors, func(a, b table.RowError) int { return a.Line - b.Line })
	r.skipped[skipUnreadable] += len(rowErrors)
	for _, rowError := range rowErrors {
		// Each kind of error is shown a few times, not once for every row.
		if n := len(r.errors); n < 3 || n < maxErrors && !errors.Is(rowError.Cause, r.lastCause) {
			r.errors = append(r.errors, diagnostic.NewError(diagnostic.UnreadableRow, "%s", rowError.Message).WithPosition(r.path, rowError.Line))
			r.lastCause = rowError.Cause
		}
	}
	if len(rowErrors) > 0 && !r.SkipsBadRows {
		if omittedCount := len(rowErrors) - len(r.errors); omittedCount > 0 {
			r.errors = append(r.errors, diagnostic.NewError(diagnostic.UnreadableRow, "and at least %s", textfmt.FormatPlural(omittedCount, "more such row")).WithPosition(r.path, 0))
		}
		if !r.requiresOwnFormat && len(rowErrors) < len(r.Rows) {
			r.errors = append(r.errors, diagnostic.NewError(diagnostic.UnreadableRow, "to leave out and count the rows that cannot be read, add --skip-bad-rows"))
		}
		return r.errors
	}
	return r.checkLimits(progress)
}
