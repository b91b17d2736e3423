package trace_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"wlmsim/scenarios/trace"
)

func TestAmbiguousOrCorruptTextIsReported(t *testing.T) {
	rows := strings.Repeat("1,1.234567,x\n", 20)
	for name, c := range map[string]struct{ text, expected string }{
		"two-digit year":      {"arrival,run_s\n26/01/05 09:00,1\n26/01/07 09:00,1\n", "the date is ambiguous"},
		"13 AM":               {"arrival,run_s\n2026-01-05 13:00:00 AM,1\n", "not a timestamp"},
		"trailing text":       {"arrival,run_s\n2026-01-05 09:00:00 soon,1\n", "not a timestamp"},
		"short row with #":    {"id,arrival,run_s\n#1,0,1\n#2,1\n#3,2,1\n", "2 cells where the header has 3"},
		"truncated last cell": {"arrival,run_s\n" + strings.Repeat("1,1234567\n", 20) + "2,12", "the last line has no line end"},
		"zero tail":           {"arrival,run_s,class\n" + rows + strings.Repeat("\x00", 500), "NUL bytes"},
		"unbalanced quotes":   {"arrival,run_s,query_group\n0,1,\"a\n" + rows + "2,1,b\"\n", "one quoted cell of query_group"},
		"no footer":           {" arrival | run_s\n---------+------\n       0 |     1\n", "has no footer"},
		"too many columns":    {"arrival,run_s" + strings.Repeat(",c", 5000) + "\n0,1" + strings.Repeat(",1", 5000) + "\n", "limit of 4,096 columns"},
	} {
		_, warnings, err := trace.ReadRecording(t.Context(), writeTempFiles(t, c.text)[0], trace.Options{})
		if actual := fmt.Sprint(warnings.FormatLines(), err); !strings.Contains(actual, c.expected) {
			t.Errorf("%s: actual warnings and error %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestCorruptParquetIsRejectedOrReadCompletely(t *testing.T) {
	type row struct {
		Arrival float64 `parquet:"arrival"`
		Run     float64 `parquet:"run_s"`
		Class   string  `parquet:"class,dict"`
	}
	rows := make([]row, 200)
	for i := range rows {
		rows[i] = row{float64(i), 1, fmt.Sprint("c", i%3)}
	}
	var validFile bytes.Buffer
	if err := parquet.Write(&validFile, rows, parquet.MaxRowsPerRowGroup(100)); err != nil {
		t.Fatal(err)
	}
	r, rejectedCount := rand.New(rand.NewPCG(1, 1)), 0
	for range 300 {
		corruptFile := bytes.Clone(validFile.Bytes())
		offset := len(corruptFile) - 1 - r.IntN(1000)
		corruptFile[offset] ^= 1 << r.IntN(8)
		recording, warnings, err := trace.ReadRecording(t.Context(), writeTempFiles(t, string(corruptFile))[0], trace.Options{})
		if err != nil {
			rejectedCount++
		} else if len(recording.Rows) != len(rows) && len(warnings) == 0 {
			t.Errorf("with byte %d changed, read %d rows with no warning, expected %d", offset, len(recording.Rows), len(rows))
		}
	}
	if rejectedCount == 0 {
		t.Error("no corrupt file was rejected")
	}
}
