package table_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"wlmsim/scenarios/trace/table"
)

// readColumns returns the columns at and n of each row, and the line number of each row error.
func readColumns(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	selectColumns := func(names []string) []int {
		if atIndex, nIndex := slices.Index(names, "at"), slices.Index(names, "n"); min(atIndex, nIndex) >= 0 {
			return []int{atIndex, nIndex}
		}
		return nil
	}
	var rows []string
	_, err := table.ReadRows(t.Context(), path, table.Options{ChooseColumns: selectColumns, FreeTextColumns: []string{"sql"}}, func(b *table.Batch) error {
		for i := range b.Lines {
			row := b.GetRow(i)
			rows = append(rows, fmt.Sprintf("%s=%s", row.GetCell(0), row.GetCell(1)))
		}
		for _, rowError := range b.RowErrors {
			rows = append(rows, fmt.Sprint("error at line ", rowError.Line))
		}
		return nil
	})
	if err != nil {
		return err.Error()
	}
	return strings.Join(rows, " ")
}

func TestEveryLayoutYieldsTheSameRows(t *testing.T) {
	for name, text := range map[string]string{
		"psql's boxes":         "┌────┬────┐\n│ at │ n  │\n├────┼────┤\n│ 1  │ 20 │\n│ 2  │ 3  │\n└────┴────┘\n(2 rows)\n",
		"psql's wrapped cells": " at | n \n----+---\n 1  | 2.\n    |.0\n 2  | 3\n",
		"Markdown":             "| at | n |\n|---|---|\n| 1 | 20 |\n| 2 | 3 |\n",
		"joined exports":       "at,n\n1,20\nn,at\n3,2\n",
		"two psql results":     "at|n\n1|20\n(1 row)\ndb=# select at, n from t;\n2|3\n",
		"a total":              "at,n\n1,20\n2,3\nTotal,23\n",
		"SQL over lines, last": "at|n|x|y|sql\n1|20|||select a || b\nfrom t\n2|3|||x\n",
		"a list in a wrapper":  `{"rows":[{"at":1,"n":20},{"n":"3","at":2,"x":null}]}`,
		"two Data API pages": `{"Records":[[{"longValue":1},{"stringValue":"20"}]],"ColumnMetadata":[{"name":"at"},{"name":"n"}],"NextToken":"x"}` +
			`{"Records":[[{"longValue":2},{"doubleValue":3}]]}`,
		"the Data API's CSV": `{"Records":[{"CSVRecords":"at,n\r\n1,20\r\n2,3\r\n"}],"ColumnMetadata":[{"name":"at"},{"name":"n"}]}`,
	} {
		if actual, expected := readColumns(t, text), "1=20 2=3"; actual != expected {
			t.Errorf("%s: actual %q, expected %q", name, actual, expected)
		}
	}
}

func TestTruncatedRowIsNotDropped(t *testing.T) {
	const text = "at|n|x|y|sql\n2026-01-05 09:00|1|||a\n2026-01-05 09:01"
	if actual, expected := readColumns(t, text), "2026-01-05 09:00=1 error at line 3"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestImpalaParquetIsRead(t *testing.T) {
	type row struct {
		At deprecated.Int96 `parquet:"at"`
		N  [8]byte          `parquet:"n,decimal(3:18)"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{deprecated.Int96{1_500_000_000, 0, 2440589}, [8]byte{6: 1, 7: 4}}}); err != nil {
		t.Fatal(err)
	}
	if actual, expected := readColumns(t, file.String()), "1970-01-02T00:00:01.5Z=260e-3"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
