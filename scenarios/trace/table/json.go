package table

import (
	"cmp"
	"encoding/binary"
	"encoding/csv"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
)

// A rowBuffer holds rows until their header is known: the Data API names its columns last, and
// objects need not all have the same keys.
type rowBuffer struct {
	names         []string
	columnIndices map[string]int
	// packed has, for each cell, its column plus one, its length and its text. A zero ends a row.
	packed    []byte
	cellCount int
	// hasNestedColumn is true if an object had one of Options.JSONPaths, which marks these objects as the rows.
	hasNestedColumn bool
}

// putNamedCell adds a cell under a JSON key, and a column for the key if it is new.
func (b *rowBuffer) putNamedCell(key, cell string) error {
	if _, known := b.columnIndices[key]; !known {
		if len(b.names) == MaxColumns {
			return fmt.Errorf("more keys than the limit of %d columns; write an object for each query", MaxColumns)
		} else if b.columnIndices == nil {
			b.columnIndices = map[string]int{}
		}
		b.columnIndices[key], b.names = len(b.names), append(b.names, NormalizeName(key))
	}
	if cell != "" {
		b.putCell(b.columnIndices[key], cell)
	}
	return nil
}

func (b *rowBuffer) putCell(column int, text string) {
	b.packed = binary.AppendUvarint(b.packed, uint64(column+1))
	text = text[:min(len(text), int(MaxCell)+1)]
	b.packed = append(binary.AppendUvarint(b.packed, uint64(len(text))), text...)
	b.cellCount++
}

func (b *rowBuffer) endRow() { b.packed = append(b.packed, 0) }

// A jsonReader reads pages from the Redshift Data API, or objects with a key for each column,
// whether they stand one to a line, in a list, or in a list inside a wrapper.
type jsonReader struct {
	*sink
	*jsontext.Decoder
	source countingReader
	page   rowBuffer
	// objects are by depth. The depth with the most values holds the rows.
	objects     [MaxNesting + 1]rowBuffer
	nestedPaths map[string]pathKind
}

// Read feeds the decoder, which would otherwise buffer a value of any length.
func (j *jsonReader) Read(p []byte) (int, error) {
	switch {
	case j.source.count > MaxJSON:
		return 0, fmt.Errorf("more JSON than the limit of %v; export as CSV or Parquet", MaxJSON)
	case j.source.count-model.Bytes(j.InputOffset()) > MaxLine:
		return 0, errLongLine
	case j.ctx.Err() != nil:
		return 0, j.ctx.Err()
	}
	return j.source.Read(p)
}

func (s *sink) readJSON(text io.Reader) error {
	j := &jsonReader{sink: s, source: countingReader{Reader: text}, nestedPaths: indexPaths(s.JSONPaths)}
	j.Decoder = jsontext.NewDecoder(j, lenientJSON)
	s.progress = func() float64 { return 0 }
	for {
		_, err := j.readCellValue(0)
		if err == io.EOF { //nolint:errorlint // A wrapped one is inside a value.
			break
		}
		_, isSyntaxError := errors.AsType[*jsontext.SyntacticError](err)
		_, isTypeError := errors.AsType[*json.SemanticError](err)
		if isSyntaxError || isTypeError {
			return fmt.Errorf("the JSON is malformed or cut short near byte %d; export it again", j.InputOffset())
		} else if err != nil {
			return err
		}
	}
	if j.header != nil {
		return nil
	}
	rows := slices.MaxFunc(j.objects[:], func(a, b rowBuffer) int { return a.cellCount - b.cellCount })
	if depth := slices.IndexFunc(j.objects[:], func(b rowBuffer) bool { return b.hasNestedColumn }); depth >= 0 {
		return j.emitNestedRows(depth)
	}
	return j.emitRows(&rows)
}

var lenientJSON = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))

// readCellValue reads one value, and returns it as a cell. A number keeps its digits, since ids may exceed 2^53.
func (j *jsonReader) readCellValue(depth int) (string, error) {
	token, err := j.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n':
		return "", err
	case kind != '{' && kind != '[':
		return token.String(), nil
	case depth == MaxNesting:
		return "", fmt.Errorf("the JSON is nested deeper than the limit of %d; is it a table?", MaxNesting)
	case kind == '{':
		return "", j.readObject(depth + 1)
	}
	var list []byte
	err = j.forEachMember(func() error {
		item, err := j.readCellValue(depth + 1)
		if item != "" && len(list) <= int(MaxCell) {
			list = append(append(list, item...), ';')
		}
		return err
	})
	return strings.TrimSuffix(string(list), ";"), err
}

// forEachMember calls readMember for every member of the open list or object, and closes it.
func (j *jsonReader) forEachMember(readMember func() error) error {
	for j.PeekKind() != ']' && j.PeekKind() != '}' {
		if err := readMember(); err != nil {
			return err
		}
	}
	_, err := j.ReadToken()
	return err
}

func (j *jsonReader) readObject(depth int) error {
	rows, isPage, hasNextPage := &j.objects[depth], false, false
	parent, _ := j.StackIndex(j.StackDepth() - 1)
	isInList := parent == '['
	var readMember func() error
	readMember = func() error {
		key, err := j.readCellValue(depth)
		if err != nil {
			return err
		}
		switch key {
		case "Records":
			isPage = true
			return j.readRecords()
		case "ColumnMetadata":
			var columns []struct{ Name string }
			err = json.UnmarshalDecode(j.Decoder, &columns, lenientJSON)
			j.page.names = nil
			for _, column := range columns {
				j.page.names = append(j.page.names, NormalizeName(column.Name))
			}
			return err
		}
		if j.PeekKind() == '{' && (rows.hasNestedColumn || j.nestedPaths[key] == pathPrefix) {
			return j.readNestedValue(rows, key, depth)
		}
		// The members of an object inside a list's object are columns of the same row.
		if isInList && j.PeekKind() == '{' && j.StackDepth() < MaxNesting {
			if _, err := j.ReadToken(); err != nil {
				return err
			}
			return j.forEachMember(readMember)
		}
		cell, err := j.readCellValue(depth)
		if totalRowCount, err := strconv.ParseFloat(cell, 64); key == "TotalNumRows" && err == nil {
			j.ResultRowCount = int(totalRowCount)
		}
		hasNextPage = hasNextPage || key == "NextToken" && cell != ""
		return cmp.Or(err, rows.putNamedCell(key, cell))
	}
	err := j.forEachMember(readMember)
	rows.endRow()
	if err != nil || !isPage {
		return err
	}
	j.HasNextPage = hasNextPage
	if j.page.names == nil {
		j.page.names = j.Header // only the first page is sure to name its columns
	}
	return j.emitRows(&j.page)
}

// A dataAPIField is a cell, of which one member is set, or none for a null.
type dataAPIField struct {
	StringValue            string
	LongValue, DoubleValue jsontext.Value
	BooleanValue           *bool
}

func (j *jsonReader) readRecords() error {
	if token, err := j.ReadToken(); err != nil || token.Kind() != '[' {
		return errors.Join(err, &json.SemanticError{})
	}
	return j.forEachMember(func() error {
		record, err := j.ReadValue()
		if err != nil {
			return err
		}
		if record[0] == '{' {
			return j.readCSVRecords(record)
		}
		var fields []dataAPIField
		if err := json.Unmarshal(record, &fields, lenientJSON); err != nil {
			return err
		}
		for i, f := range fields {
			if f.BooleanValue != nil {
				f.StringValue = strconv.FormatBool(*f.BooleanValue)
			}
			j.page.putCell(i, f.StringValue+strings.ReplaceAll(string(f.LongValue)+string(f.DoubleValue), "null", ""))
		}
		j.page.endRow()
		return nil
	})
}

// readCSVRecords reads what get-statement-result-v2 gives: CSV inside a string, whose first part has a header.
func (j *jsonReader) readCSVRecords(record []byte) error {
	var part struct{ CSVRecords *string }
	if err := json.Unmarshal(record, &part, lenientJSON); err != nil || part.CSVRecords == nil {
		return &json.SemanticError{}
	}
	rows, err := csv.NewReader(strings.NewReader(*part.CSVRecords)).ReadAll()
	for i, cells := range rows {
		if i == 0 && j.ChooseColumns(strings.Split(strings.ToLower(strings.Join(cells, ",")), ",")) != nil {
			continue
		}
		for column, cell := range cells {
			j.page.putCell(column, cell)
		}
		j.page.endRow()
	}
	return err
}

// emitRows passes on the rows of a rowBuffer, and empties it.
func (j *jsonReader) emitRows(rows *rowBuffer) error {
	if !j.beginTable(rows.names, 0) {
		if rows.cellCount == 0 {
			return &NoHeaderError{}
		}
		return &NoHeaderError{[][]string{rows.names}}
	}
	cells, cellCount := make([][]byte, len(rows.names)), 0
	for rest := rows.packed; len(rest) > 0; {
		column, n := binary.Uvarint(rest)
		if rest = rest[n:]; column > 0 {
			length, n := binary.Uvarint(rest)
			if int(column) <= len(cells) {
				cells[column-1] = rest[n:][:length]
			}
			rest, cellCount = rest[n:][length:], cellCount+1
			continue
		}
		var err error
		if rows == &j.page && cellCount != len(cells) {
			err = j.addRowError(j.RowCount+1, "%s where ColumnMetadata has %d; export the file again", textfmt.FormatPlural(cellCount, "field"), len(cells))
		} else if cellCount > 0 {
			err = j.addRow(j.RowCount+1, cells)
		}
		if err != nil {
			return err
		}
		clear(cells)
		cellCount = 0
	}
	rows.packed = rows.packed[:0]
	return nil
}
