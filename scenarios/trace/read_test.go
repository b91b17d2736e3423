package trace_test

import (
	"bufio"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"wlmsim/model"
	"wlmsim/scenarios/trace"
)

func mustRead(t *testing.T, text string) (*model.Recording, string) {
	t.Helper()
	r, warnings, err := trace.ReadRecording(t.Context(), writeTempFiles(t, text)[0], vendorOptions)
	if err != nil {
		t.Fatalf("%v\nin %q", err, text)
	}
	return r, strings.Join(warnings.FormatLines(), "\n")
}

func assertReadFails(t *testing.T, text, expectedMessage string) {
	t.Helper()
	_, _, err := trace.ReadRecording(t.Context(), writeTempFiles(t, text)[0], vendorOptions)
	assertErrorContains(t, err, expectedMessage)
}

const allColumnsTrace = "id,arrival,class,template,user,user_groups,query_group,statement,session,queue,cluster,status,wait_s,run_s,memory_mb,spill_mb,lock_s," +
	"user_roles,slot_count,python_udf,superuser,pool,mem_limit_mb,mt_dop,memory_estimate_mb,work_s,scan_row_count\n" +
	`'=1,0.5,"a,""b",t,ann,g;h,label,ctas,s,q,extra,cancelled,1,2,3,4,5,r,2,true,true,p,6,7,8,9,10` + "\n" +
	",7,c,,,,,select,,,,failed,,,,,0,,,,,,,,,,\n"

func TestEveryColumnIsReadAndWrittenBack(t *testing.T) {
	r, _ := mustRead(t, allColumnsTrace)
	expected := model.Profile{
		Class: `a,"b`, User: "ann", UserGroups: []string{"g", "h"}, UserRoles: []string{"r"}, QueryGroup: "label", Statement: model.CTAS,
		SlotCount: 2, Superuser: true,
		PythonUDF: true,
		Pool:      "p", MemLimit: 6 * model.MiB, MTDop: 7, MemoryEstimate: 8 * model.MiB,
	}
	row := model.Row{
		Arrival: model.Second / 2, Wait: model.Second, Run: 2 * model.Second, Memory: 3 * model.MiB, Spill: 4 * model.MiB,
		Lock: 5 * model.Second, Work: 9 * model.Second,
		ID: 1, Template: 1, Session: 1, Queue: 1, Cluster: 1, Outcome: model.Cancelled,
	}
	if diff := cmp.Diff(expected, r.Profiles[0]) + cmp.Diff(row, r.Rows[0]) + cmp.Diff("=1", r.IDs.GetText(1)) +
		cmp.Diff(allColumnsTrace, formatRecording(t, r)); diff != "" {
		t.Error(diff)
	}
}

func TestQueueRoutesOnlyARowWithNoClassOrGroups(t *testing.T) {
	r, _ := mustRead(t, "arrival,work_s,class,user_groups,queue\n0,1,c,,q\n1,1,,g,q\n2,1,,,q")
	actual := fmt.Sprint(r.Profiles[0].GetUserGroups(), r.Profiles[1].GetUserGroups(), r.Profiles[2].GetUserGroups(),
		r.Profiles[0].Queue+r.Profiles[1].Queue+"|"+r.Profiles[2].Queue)
	if expected := "[c] [g] []|q"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}

func TestCommonFileVariantsAreRead(t *testing.T) {
	for _, text := range []string{
		"arrival,work_s\n2026-01-13 21:00:00,1234.5\n2026-01-13 21:00:01.25,0.5\n",
		"\ufeffMy trace\r\n\r\n Work (s) \tARRIVAL\tother\r\n0.5\t2026-01-13T21:00:01.250Z\tx\r\n\t\t\r\n" +
			"1234.5\t2026-01-13T22:00:00+01:00\ty",
		"sep=;\narrival;work_s\n13.01.2026 21:00;1.234,5\n13.01.2026 21:00:01,25;0,5\n;\n",
		"arrival,work_s,\n1/13/2026 9:00:00 PM,\"1,234.50\",\n1/13/26 9:00:01.25 pm,5e-1,\n",
		"arrival|work_s\r13/01/2026 16:00:00-05|1 234.5\r13/01/2026 21:00:01.25 UTC|.5\r",
		"arrival,work_s\n\"Tue, 13 Jan 2026 21:00:00 GMT\",0:20:34.5\narrival,work_s\n2026/01/14 02:30:01.25 +0530,500ms\n",
		"arrival,work_s\n1768338000,1234.5\n1768338001.25,0.5\n",
	} {
		r, warnings := mustRead(t, text)
		const expected = "2026-01-13 21:00:00,1234.5 2026-01-13 21:00:01.25,0.5"
		if actual := formatColumns(t, r, "arrival", "work_s"); actual != expected || warnings != "" {
			t.Errorf("%q: actual %s with warnings %q, expected %s with none", text, actual, warnings, expected)
		}
	}
}

func TestErrorsNameTheirCause(t *testing.T) {
	for text, expected := range map[string]string{
		"":                             "a.csv:1: the file is empty",
		"arrival,work_s\n":             "no queries",
		"0,1\n1,1":                     "no header",
		"arival,work_s\n0,1":           `no column arrival, which a wlmsim trace needs; did you mean "arival"?`,
		"arrival,time\n0,1":            "no column work_s or run_s",
		"arrival,work_s,work_s\n0,1,2": "two columns named work_s",
		"arrival,work_s\n0,1\n1,-2":    `a.csv:3: work_s = "-2": not a number of zero or more`,
		"1,2026-01-05 09:00:00,1\nid,arrival,work_s\n2,2026-01-05 09:00:00,1": "a.csv:1: this row comes before the header",
		"arrival,work_s\n1/2/2026 9:00,1":                                     "the date is ambiguous",
		"arrival,work_s\n13/2/2026 9:00,1\n2/14/2026 9:00,1":                  "the other way round",
		"arrival,work_s\n26-01-05 9:00,1":                                     "the date is ambiguous",
		"arrival,work_s\n46027.375,1\n46029.5,1\n46033.4,1":                   "day numbers",
		"arrival,work_s\n0,nan":                                               `work_s = "nan"`,
		"arrival,work_s\n0,1e30":                                              "over the limit",
		"arrival,work_s\n,1":                                                  "missing",
		"arrival,work_s\n-1,1":                                                `arrival = "-1"`,
		"arrival,work_s\n0,1,5":                                               "3 cells where the header has 2",
		"arrival,work_s\n0,\"1\n1,1":                                          "a.csv:2: a quote opens here",
		"arrival,work_s\n0,\"1,234\"":                                         "decimals or thousands",
		"arrival;work_s\n0;1,5\n1;2.5":                                        "decimal mark differs",
		"arrival,work_s\n0,1\n2026-01-05 9:00,1":                              "every arrival as seconds",
		"arrival,work_s\n2026-02-30 09:00:00,1":                               "not a timestamp",
		"arrival,work_s\n2026-01-05 09:00 CET,1":                              "a zone's name",
		"arrival,work_s\n1/2/2026 9:00,1\n1/3/2026 9:00,1":                    "the date is ambiguous",
		"arrival,work_s\n46027.375,1\n46027.376,1\n46027.4,1":                 "day numbers",
		"arrival,work_s,statement\n0,1,selct":                                 `did you mean "select"`,
		"arrival,work_s,status\n0,1,fine":                                     "unknown status",
		"arrival,work_s,slot_count\n0,1,51":                                   "from 0 to 50",
		"start_time,execution_time\n2026-01-05 09:00:00,1":                    "wlmsim import",
		"PK\x03\x04":             "Excel",
		strings.Repeat("[", 100): "nested deeper",
	} {
		assertReadFails(t, text, expected)
	}
	for text, expected := range map[string]string{
		"arrival,run_s,wait_ms\n0,1,5":                                              "wait_ms is ignored; did you mean wait_s?",
		"arrival,run_s,class\n0,1,caf\xe9":                                          "class is not UTF-8",
		"arrival,run_s\n0,1\n1,1\n2,1\n40000000,1":                                  "nothing arrives from 2 until 40000000",
		"arrival,run_s\n" + strings.Repeat("1.76760E+12,0.5\n1.76761E+12,0.5\n", 5): "rounded to a minute or more",
	} {
		if _, warnings := mustRead(t, text); !strings.Contains(warnings, expected) {
			t.Errorf("%q: actual warnings %q, expected %q", text, warnings, expected)
		}
	}
}

func TestInputOverLimitIsRejected(t *testing.T) {
	var classes strings.Builder
	for i := range trace.MaxNames + 1 {
		fmt.Fprintf(&classes, "0,1,c%d\n", i)
	}
	encoder, _ := zstd.NewWriter(nil)
	compressText := func(text string) string { return string(encoder.EncodeAll([]byte(text), nil)) }
	for expected, text := range map[string]string{
		"limit of 2,000 classes":   "arrival,work_s,class\n" + classes.String(),
		"longer than the limit of": strings.Repeat("x", 33<<20),
		"times its size":           compressText("arrival,work_s,note\n") + strings.Repeat(compressText("0,1,"+strings.Repeat("x", 1<<20)+"\n"), 100),
	} {
		assertReadFails(t, text, expected)
	}
}

func TestATimestampOutlierDoesNotLengthenTheRecording(t *testing.T) {
	const rows = "arrival,work_s,scan_row_count\n2026-01-05 09:00:10,1,2\n2026-01-05 09:00:00,1,1\n"
	r, warnings := mustRead(t, rows+"2000-01-01 00:00:00,1,0\n2026-01-05 09:00:20,1,3")
	if r.Start.Year() != 2026 || formatColumns(t, r, "scan_row_count") != "1 2 3" || !strings.Contains(warnings, "2000-01-01") {
		t.Errorf("actual %s with warnings %q, expected 3 rows and a warning of 2000-01-01", formatRecording(t, r), warnings)
	}
	r, _ = mustRead(t, rows+strings.Repeat("2000-01-01 00:00:00,1,0\n", 3)+"2062-01-05 09:00:20,1,4\n2026-01-05 09:00:20,1,3")
	if len(r.Rows) != 3 {
		t.Errorf("a trace with placeholder and outlier timestamps was read as %s", formatRecording(t, r))
	}
	if r, _ := mustRead(t, "arrival,work_s\n1970-01-01 0:00,1\n1970-01-01 0:01,1\n1970-01-01 0:02,1\n2026-01-05 9:00,1"); len(r.Rows) != 3 {
		t.Errorf("a recording that starts at the Unix epoch was read as %s", formatRecording(t, r))
	}
	if r, _ := mustRead(t, "arrival,work_s\n2024-01-01 0:00,1\n2025-06-01 0:00,1\n2026-12-01 0:00,1\n2028-06-01 0:00,1"); len(r.Rows) != 4 {
		t.Errorf("a sparse recording kept %d of its 4 rows", len(r.Rows))
	}
}

func TestRowsAreSortedWithTheirNamesAndMetrics(t *testing.T) {
	const rowCount = 10_000
	text := []byte("arrival,work_s,session,join_row_count\n")
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(rowCount) {
		text = fmt.Appendf(text, "%d,1,s%d,%[1]d\n", i, i/2)
	}
	r, _ := mustRead(t, string(text))
	for i, row := range r.Rows {
		if row.Arrival != model.Time(i)*model.Second || r.Sessions.GetText(row.Session) != fmt.Sprint("s", i/2) ||
			r.Metrics["join_row_count"][i] != float32(i) {
			t.Fatalf("row %d is %+v", i, row)
		}
	}
	if len(r.Rows) != rowCount || r.Sessions.GetCount() != rowCount/2+1 {
		t.Errorf("actual %d rows and %d sessions, expected %d and %d", len(r.Rows), r.Sessions.GetCount(), rowCount, rowCount/2+1)
	}
}

// The two tables of the benchmark have 24 columns each.
var benchmarkTables = []struct{ name, header, row string }{{
	"trace", "id,arrival,class,template,user,user_groups,query_group,statement,session,queue,cluster,status,wait_s,run_s,memory_mb,spill_mb,a,b,c,d,e,f,g,h",
	"%[1]d,%[2]s,class%[3]d,t%[5]d,user%[4]d,group%[3]d,,select,s%[6]d,queue%[3]d,,completed,0.%06[7]d,%[3]d.%06[8]d,%[5]d.5,0,depot,%[6]d,%[7]d,%[8]d,false,primary,normal,x\n",
}, {
	"SYS_QUERY_HISTORY",
	"user_id,query_id,query_label,transaction_id,session_id,database_name,query_type,status,result_cache_hit,start_time,end_time,elapsed_time," +
		"queue_time,execution_time,error_message,generic_query_hash,compute_type,compile_time,planning_time,lock_wait_time,service_class_id,service_class_name,query_priority,short_query_accelerated",
	"10%[4]d,%[1]d,default,%[1]d,10737%[6]d,depot,SELECT,success,false,%[2]s,%[2]s,1%[8]d,%[7]d,%[3]d%[8]d,,4f2a9c%[5]d=,primary,0,125000,0,10%[3]d,queue%[3]d,normal,false\n",
}}

// BenchmarkRead reports x-bare-csv: the wall time of reading a million rows, over that of a pass of
// encoding/csv that parses no field.
func BenchmarkRead(b *testing.B) {
	const rows = 1_000_000
	for _, table := range benchmarkTables {
		b.Run(table.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "trace.csv")
			file, err := os.Create(path)
			if err != nil {
				b.Fatal(err)
			}
			defer file.Close()
			writer, r, arrival := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2)), time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)
			fmt.Fprintln(writer, table.header)
			for i := range rows {
				arrival = arrival.Add(time.Duration(r.ExpFloat64() * 6e8))
				fmt.Fprintf(writer, table.row, i, arrival.Format("2006-01-02 15:04:05.999999"), r.IntN(4), r.IntN(50), r.IntN(2000),
					i/200+r.IntN(50), r.IntN(1e6), 1+r.IntN(999999))
			}
			if err := writer.Flush(); err != nil {
				b.Fatal(err)
			}
			measureDuration := func(operation func()) float64 {
				runtime.GC()
				start := time.Now()
				operation()
				return time.Since(start).Seconds()
			}
			var baselineSeconds, readSeconds float64
			for b.Loop() {
				baselineSeconds += measureDuration(func() {
					_, err := file.Seek(0, 0)
					for records := csv.NewReader(file); err == nil; {
						records.ReuseRecord = true
						_, err = records.Read()
					}
				})
				readSeconds += measureDuration(func() {
					reading, err := trace.ImportHistory(b.Context(), []string{path},
						trace.Options{Sources: vendorOptions.Sources, MergeDuplicates: table.name != "trace"})
					if err != nil || len(reading.Rows) != rows {
						b.Fatalf("not every row was read: %v", err)
					}
				})
			}
			b.ReportMetric(readSeconds/baselineSeconds, "x-bare-csv")
		})
	}
}
