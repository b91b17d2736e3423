package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// readParquet decodes only the chosen columns, and writes their values as text that loses nothing.
func (s *sink) readParquet(file io.ReaderAt, size int64) (err error) {
	defer func() {
		// The library trusts the offsets and counts in a file.
		if panicValue := recover(); panicValue != nil {
			err = wrapDamageError(fmt.Errorf("%v", panicValue))
		}
	}()
	f, err := parquet.OpenFile(file, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return wrapDamageError(err)
	}
	var names []string
	for _, path := range f.Schema().Columns() {
		name := ""
		if leaf, _ := f.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			name = NormalizeName(path[len(path)-1])
		}
		names = append(names, name)
	}
	if !s.beginTable(names, 0) {
		return &NoHeaderError{[][]string{names}}
	}
	if err := checkMetadata(file, size, f.Metadata(), s.header.chosenColumns); err != nil {
		return wrapDamageError(err)
	}
	s.progress = func() float64 { return float64(s.RowCount) / float64(max(1, f.NumRows())) }
	for _, group := range f.RowGroups() {
		if err := s.readRowGroup(group); err != nil {
			return err
		}
	}
	return nil
}

// A parquetColumn gives the values of one column of a row group, one at a time.
type parquetColumn struct {
	parquet.ColumnChunkValueReader
	appendValue    func(text []byte, v parquet.Value) []byte
	buffer, values []parquet.Value
}

func (s *sink) readRowGroup(group parquet.RowGroup) error {
	columns := map[int]*parquetColumn{}
	var order []int
	for _, i := range s.header.chosenColumns {
		if chunk := group.ColumnChunks()[i]; columns[i] == nil {
			columns[i] = &parquetColumn{
				ColumnChunkValueReader: parquet.NewColumnChunkValueReader(chunk), appendValue: getValueAppender(chunk.Type()),
				buffer: make([]parquet.Value, 512),
			}
			defer columns[i].Close() //nolint:errcheck // Nothing was written.
			order = append(order, i)
		}
	}
	cells := make([][]byte, len(s.header.Names))
	for range group.NumRows() {
		for _, i := range order {
			c := columns[i]
			if len(c.values) == 0 {
				n, err := c.ReadValues(c.buffer)
				if n == 0 || err != nil && !errors.Is(err, io.EOF) {
					return wrapDamageError(fmt.Errorf("column %s: %w", s.header.Names[i], err))
				}
				c.values = c.buffer[:n]
			}
			cells[i] = cells[i][:0]
			if !c.values[0].IsNull() {
				cells[i] = c.appendValue(cells[i], c.values[0])
			}
			c.values = c.values[1:]
		}
		if err := s.addRow(s.RowCount+1, cells); err != nil {
			return err
		}
	}
	return nil
}

func getValueAppender(t parquet.Type) func([]byte, parquet.Value) []byte {
	if logical := t.LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.TimestampType:
			unit := logical.Unit.Value.Duration()
			perSecond := int64(time.Second / unit)
			return func(text []byte, v parquet.Value) []byte {
				return appendTimestamp(text, v.Int64()/perSecond, v.Int64()%perSecond*int64(unit))
			}
		case *format.DecimalType:
			return func(text []byte, v parquet.Value) []byte { return appendDecimal(text, v, int64(logical.Scale)) }
		}
	}
	return appendPlain
}

func appendTimestamp(text []byte, seconds, nanoseconds int64) []byte {
	return time.Unix(seconds, nanoseconds).UTC().AppendFormat(text, time.RFC3339Nano)
}

func appendPlain(text []byte, v parquet.Value) []byte {
	switch v.Kind() {
	case parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case parquet.Int32:
		return strconv.AppendInt(text, int64(v.Int32()), 10)
	case parquet.Int64:
		return strconv.AppendInt(text, v.Int64(), 10)
	case parquet.Int96: // Impala's and Spark's timestamp: nanoseconds of the day, then the Julian day
		const julianEpoch = 2440588
		words := v.Int96()
		return appendTimestamp(text, (int64(words[2])-julianEpoch)*86400, int64(words[1])<<32|int64(words[0]))
	case parquet.Float:
		return appendFloat(text, float64(v.Float()), 32)
	case parquet.Double:
		return appendFloat(text, v.Double(), 64)
	default:
		return append(text, v.ByteArray()...)
	}
}

// appendFloat leaves NaN blank, as it is pandas' null, and gives an exponent to a number too large
// to be exact, so that it cannot pass for an id.
func appendFloat(text []byte, x float64, bits int) []byte {
	switch {
	case math.IsNaN(x):
		return text
	case math.Abs(x) > 1<<53:
		return strconv.AppendFloat(text, x, 'e', -1, bits)
	}
	return strconv.AppendFloat(text, x, 'f', -1, bits)
}

func appendDecimal(text []byte, v parquet.Value, scale int64) []byte {
	if kind := v.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		text = appendPlain(text, v)
	} else {
		digits := v.ByteArray() // big-endian two's complement
		digits = digits[max(0, len(digits)-32):]
		n := new(big.Int).SetBytes(digits)
		if len(digits) > 0 && digits[0] >= 0x80 {
			n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
		}
		text = n.Append(text, 10)
	}
	if scale == 0 {
		return text
	}
	return strconv.AppendInt(append(text, 'e'), -scale, 10)
}
