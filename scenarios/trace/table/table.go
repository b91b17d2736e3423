// Package table turns the files that database clients write into rows of cells: delimited text,
// drawn tables, JSON and Parquet, compressed or not. It knows nothing of what the columns mean.
//
// One goroutine splits the file into batches while the caller's interprets them, and a batch holds
// only the columns that the caller chose. Batches are reused, so text files cost no allocation per row.
package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
)

// Limits on a file, far above any real export.
const (
	// MaxLine bounds a row of text or one JSON value. It is twice Impala's longest statement.
	MaxLine = 32 * model.MiB
	// MaxCell bounds a cell of a chosen column. Free text is truncated to maxFreeTextLength instead.
	MaxCell = 64 * model.KiB
	// MaxText bounds a text file once it is decompressed, and MaxJSON a JSON file, which is held in memory.
	MaxText = 256 * model.GiB
	MaxJSON = 2 * model.GiB
	// MaxExpansion bounds how many times its own size a compressed file may grow to.
	MaxExpansion = 500
	MaxColumns   = 4096
	MaxNesting   = 32

	maxFreeTextLength = 4096
	maxBatchRows      = 4096
	maxBatchSize      = 1 << 20
	shortCellSize     = 32
)

// StandardInput is the path that stands for standard input.
const StandardInput = "-"

// Options select the header and the columns to read.
type Options struct {
	// ChooseColumns is given the names in what may be a header, and returns the indices of the columns to
	// keep, or nil if it is not one. The first must be a time. It is called from another goroutine.
	ChooseColumns func(names []string) []int
	// FreeTextColumns names the columns of free text, which may hold separators and line breaks that no client
	// has quoted. The first that a header has takes the surplus cells of a row.
	FreeTextColumns []string
	// Header names the columns of a file that has no header of its own.
	Header []string
	// JSONPaths are dotted paths, such as "stats.cpuTime", of values in objects nested in a JSON row. Each becomes a
	// column, which NameJSONPath names. The other values in those objects are skipped.
	JSONPaths []string
}

// A Header describes the rows that follow it.
type Header struct {
	// Names are as NormalizeName gives them.
	Names []string
	// Separator is zero in formats whose numbers are typed, and so have no locale.
	Separator byte

	chosenColumns []int
	isFreeText    []bool // for each chosen column
	surplusColumn int    // the column that takes surplus cells, or -1
}

// RowError is a row that could not be split into cells.
type RowError struct {
	Line    int
	Message string
	// Cause, if not nil, is the same for errors of one kind.
	Cause error
}

// A Batch is some consecutive rows under one header. It is valid only during the call that it is passed to.
type Batch struct {
	Header *Header
	// Lines has the line on which each row starts, or its number in formats with no lines.
	Lines     []int
	RowErrors []RowError
	// Progress is about how much of the file has been read, from 0 to 1, or 0 if that is unknown.
	Progress float64

	data        []byte   // every cell, each followed by a zero byte
	cellOffsets []uint32 // where each cell starts, and last where the next would
}

// A Row is the chosen cells of one row, trimmed.
type Row struct {
	data        []byte
	cellOffsets []uint32
}

// GetRow returns the batch's row i.
func (b *Batch) GetRow(i int) Row {
	width := len(b.Header.chosenColumns)
	return Row{b.data, b.cellOffsets[i*width : (i+1)*width+1]}
}

// GetCell returns the cell of the i-th chosen column.
func (r *Row) GetCell(i int) []byte { return r.data[r.cellOffsets[i] : r.cellOffsets[i+1]-1] }

// GetCellsFrom returns the i-th cell and all after it, as one key.
func (r *Row) GetCellsFrom(i int) []byte {
	return r.data[r.cellOffsets[i]:r.cellOffsets[len(r.cellOffsets)-1]]
}

// Totals are the number of rows read from a file, and the numbers that the file declares.
type Totals struct {
	RowCount int
	// FooterRowCount is the sum of the row counts in the file's footers, or zero.
	FooterRowCount int
	// ResultRowCount is the size of the whole result that the file holds pages of, or zero.
	ResultRowCount int
	// HasNextPage is true if the file ends with a token for the next page.
	HasNextPage bool
	// Warnings are signs that the file is incomplete. Their positions have a line and no path.
	Warnings diagnostic.List
}

// A NoHeaderError is a file in which ChooseColumns accepted nothing.
type NoHeaderError struct {
	// Candidates are the names that were offered. There are none if the file is empty.
	Candidates [][]string
}

func (*NoHeaderError) Error() string { return "no header" }

// A LineError is an error after which the rest of a file cannot be read.
type LineError RowError

func (e *LineError) Error() string { return e.Message }

// ReadRows passes every row of a file to handleBatch, in order. A file that cannot be opened gives an *fs.PathError.
func ReadRows(ctx context.Context, path string, options Options, handleBatch func(*Batch) error) (Totals, error) {
	const batchCount = 3
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &sink{Options: options, ctx: ctx, full: make(chan *Batch, batchCount), free: make(chan *Batch, batchCount), batch: new(Batch)}
	for range batchCount - 1 {
		s.free <- new(Batch)
	}
	var splitter errgroup.Group
	splitter.Go(func() error {
		defer close(s.full)
		err := s.readFile(path)
		if flushErr := s.flushBatch(); err == nil {
			err = flushErr
		}
		return err
	})
	for {
		select {
		case <-ctx.Done(): // the splitter may be blocked on a pipe
			return Totals{}, ctx.Err()
		case batch, isOpen := <-s.full:
			if !isOpen {
				err := splitter.Wait()
				return s.Totals, err
			}
			if err := handleBatch(batch); err != nil {
				return Totals{}, err
			}
			s.free <- batch
		}
	}
}

// A sink gathers the rows of any format into batches.
type sink struct {
	Options
	Totals
	ctx        context.Context
	full, free chan *Batch
	batch      *Batch
	header     *Header
	progress   func() float64
}

var nameSeparatorPattern = regexp.MustCompile(`[^\pL\pN]+`)

// NormalizeName returns the form in which column names are compared: "Wait (s)" is wait_s, and "h.queue_time" is queue_time.
func NormalizeName(text string) string {
	text = strings.ToLower(text[:min(len(text), 200)])
	if _, column, qualified := strings.Cut(text, "."); qualified && column != "" && !strings.Contains(text, " ") {
		text = column[strings.LastIndexByte(column, '.')+1:]
	}
	return strings.Trim(nameSeparatorPattern.ReplaceAllString(text, "_"), "_")
}

// beginTable makes names the header of the rows that follow, if the caller accepts them.
func (s *sink) beginTable(names []string, separator byte) bool {
	chosenColumns := s.ChooseColumns(names)
	if chosenColumns == nil {
		return false
	}
	s.header = &Header{Names: names, Separator: separator, chosenColumns: chosenColumns, surplusColumn: -1}
	for _, column := range chosenColumns {
		s.header.isFreeText = append(s.header.isFreeText, slices.Contains(s.FreeTextColumns, names[column]))
	}
	for _, name := range slices.Backward(s.FreeTextColumns) {
		if column := slices.Index(names, name); column >= 0 {
			s.header.surplusColumn = column
		}
	}
	return true
}

// addRow takes a row that has a cell for every name of the header.
func (s *sink) addRow(line int, cells [][]byte) error {
	b, err := s.getOpenBatch()
	if err != nil {
		return err
	}
	data, cellOffsets := b.data, b.cellOffsets
	for i, column := range s.header.chosenColumns {
		cell := cells[column]
		if n := len(cell); n > 0 && (!isPlainByte(cell[0]) || !isPlainByte(cell[n-1])) {
			cell = trimCell(cell)
		}
		if len(cell) > maxFreeTextLength {
			if s.header.isFreeText[i] {
				cell = cell[:maxFreeTextLength]
			} else if len(cell) > int(MaxCell) {
				return s.addRowError(line, "%s is longer than the limit of %v; is a quote missing?", s.header.Names[column], MaxCell)
			}
		}
		// A copy of fixed size needs no call to memmove. The next cell overwrites the excess.
		if n := len(data); len(cell) < shortCellSize && cap(cell) >= shortCellSize && cap(data)-n >= shortCellSize {
			block := [shortCellSize]byte(cell[:shortCellSize])
			*(*[shortCellSize]byte)(data[n : n+shortCellSize]) = block
			data = data[:n+len(cell)]
		} else {
			data = append(data, cell...)
		}
		data = append(data, 0)
		cellOffsets = append(cellOffsets, uint32(len(data)))
	}
	b.data, b.cellOffsets, b.Lines = data, cellOffsets, append(b.Lines, line)
	s.RowCount++
	return nil
}

func (s *sink) addRowError(line int, format string, args ...any) error {
	b, err := s.getOpenBatch()
	if err == nil {
		b.RowErrors = append(b.RowErrors, RowError{Line: line, Message: fmt.Sprintf(format, args...)})
		s.RowCount++
	}
	return err
}

// getOpenBatch returns a batch that can take another row under the current header.
func (s *sink) getOpenBatch() (*Batch, error) {
	if b := s.batch; b.Header == s.header && len(b.Lines)+len(b.RowErrors) < maxBatchRows && len(b.data) < maxBatchSize {
		return b, nil
	}
	if err := s.flushBatch(); err != nil {
		return nil, err
	}
	b := s.batch
	if b.data == nil {
		b.Lines, b.data, b.cellOffsets = make([]int, 0, maxBatchRows), make([]byte, 0, maxBatchSize+int(MaxCell)), make([]uint32, 0, maxBatchRows*len(s.header.chosenColumns)+1)
	}
	*b = Batch{Header: s.header, Lines: b.Lines[:0], data: b.data[:0], cellOffsets: append(b.cellOffsets[:0], 0)}
	return b, nil
}

// flushBatch sends the batch to the consumer. The channels have capacity for every batch, so only taking one can block.
func (s *sink) flushBatch() error {
	if err := s.ctx.Err(); err != nil || s.batch.Header == nil {
		return err
	}
	s.batch.Progress = s.progress()
	s.full <- s.batch
	select {
	case s.batch = <-s.free:
		s.batch.Header = nil
		return nil
	case <-s.ctx.Done():
		return s.ctx.Err()
	}
}

func isPlainByte(c byte) bool { return c > ' ' && c < utf8.RuneSelf }

func trimCell(cell []byte) []byte {
	return bytes.TrimSpace(bytes.TrimRight(bytes.TrimSpace(cell), "\x00"))
}

var errLongLine = errors.New("a row is longer than the limit of " + MaxLine.String() + "; is a quote missing, or is this not a table?")

func (s *sink) addWarning(line int, format string, args ...any) {
	s.Warnings = append(s.Warnings, diagnostic.NewWarning(diagnostic.IncompleteTrace, format, args...).WithPosition("", line))
}
