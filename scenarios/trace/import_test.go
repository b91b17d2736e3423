package trace_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
)

// vendorOptions enables the history sources of every vendor.
var vendorOptions = trace.Options{Sources: scenarios.ListHistorySources()}

// writeTempFiles writes texts to a.csv, b.csv and so on, and returns the paths.
func writeTempFiles(t testing.TB, texts ...string) (paths []string) {
	t.Helper()
	for i, text := range texts {
		paths = append(paths, vendortest.WriteFile(t, t.TempDir(), fmt.Sprintf("%c.csv", 'a'+i), text))
	}
	return paths
}

func readSample(t testing.TB, name string) string {
	t.Helper()
	return string(vendortest.ReadSamples(t, name+"-*")[0].Text)
}

func getImportError(t *testing.T, options trace.Options, texts ...string) error {
	t.Helper()
	_, err := trace.ImportHistory(t.Context(), writeTempFiles(t, texts...), options)
	return err
}

func mustImport(t testing.TB, options trace.Options, texts ...string) *trace.Reading {
	t.Helper()
	options.MergeDuplicates = true
	r, err := trace.ImportHistory(t.Context(), writeTempFiles(t, texts...), options)
	if err != nil {
		t.Fatalf("%v\nin %.2000q", err, texts)
	}
	skippedCount := 0
	for _, skipped := range r.Skipped {
		skippedCount += skipped.Rows
	}
	if len(r.Rows)+skippedCount != r.RowsRead {
		t.Errorf("%d rows kept and %d skipped, of %d read", len(r.Rows), skippedCount, r.RowsRead)
	}
	return r
}

func formatRecording(t testing.TB, r *model.Recording) string {
	t.Helper()
	var out strings.Builder
	if err := trace.WriteRecording(t.Context(), &out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// formatColumns returns the columns of r with names as WriteRecording formats them, with a space between rows.
func formatColumns(t testing.TB, r *model.Recording, names ...string) string {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(formatRecording(t, r)), "\n")
	var rows []string
	for _, line := range lines[1:] {
		var cells []string
		for _, name := range names {
			cells = append(cells, strings.Split(line, ",")[slices.Index(strings.Split(lines[0], ","), name)])
		}
		rows = append(rows, strings.Join(cells, ","))
	}
	return strings.Join(rows, " ")
}

// assertColumns fails unless formatColumns returns expected for the space-separated columnNames.
func assertColumns(t *testing.T, r *model.Recording, columnNames, expected string) {
	t.Helper()
	if actual := formatColumns(t, r, strings.Fields(columnNames)...); actual != expected {
		t.Errorf("columns %s: actual %q, expected %q", columnNames, actual, expected)
	}
}

// assertWarning fails unless a warning of r contains expected. If expected is empty, r must have no warnings.
func assertWarning(t *testing.T, r *trace.Reading, expected string) {
	t.Helper()
	if actual := strings.Join(r.Warnings.FormatLines(), "\n"); !strings.Contains(actual, expected) || expected == "" && actual != "" {
		t.Errorf("actual warnings %q, expected %q", actual, expected)
	}
}

func assertErrorContains(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("actual error %v, expected one with %q", err, part)
		}
	}
}

func TestSamplesParseAsExpected(t *testing.T) {
	type readingSummary struct {
		Source            string
		Queries           int
		Wait, Run, Wasted float64
		Skipped           []trace.SkippedRowCount
	}
	newSkippedRowCount := func(reason string, rows int) trace.SkippedRowCount {
		return trace.SkippedRowCount{Reason: reason, Rows: rows}
	}
	const sysSourceName, runningReason = "Redshift SYS_QUERY_HISTORY", "still running, with no time yet"
	cacheHit := newSkippedRowCount("result cache hit", 1)
	for name, c := range map[string]struct {
		readingSummary
		warning string
	}{
		"t01": {readingSummary: readingSummary{sysSourceName, 10, 56.25, 161, 0, []trace.SkippedRowCount{cacheHit, newSkippedRowCount(runningReason, 1)}}},
		"t02": {readingSummary: readingSummary{
			"Redshift STL_WLM_QUERY", 10, 17.5, 181, 12, []trace.SkippedRowCount{newSkippedRowCount("system query", 1), newSkippedRowCount("later attempt of a query", 1)},
		}},
		"t04": {readingSummary{sysSourceName, 10, 36.25, 83.875, 0, []trace.SkippedRowCount{cacheHit, newSkippedRowCount("took no slot", 1)}},
			"12 of the result's 30 rows"},
		"t06": {readingSummary{sysSourceName, 11, 42.75, 1489, 0, []trace.SkippedRowCount{cacheHit}}, "lost their fractions"},
		"t08": {readingSummary: readingSummary{"Vertica RESOURCE_ACQUISITIONS", 4, 12.25, 132.25, 0, []trace.SkippedRowCount{
			newSkippedRowCount(runningReason, 1), newSkippedRowCount("repeats a row, or is another node's", 6),
			newSkippedRowCount("later attempt of a query", 1),
		}}},
		"t09": {readingSummary{"Redshift SVL_QUERY_QUEUE_INFO", 12, 33, 265, 0, nil}, "only the queries that queued"},
		"t10": {readingSummary: readingSummary{"Impala's query log", 12, 71.75, 49.5, 0, nil}},
	} {
		t.Run(name, func(t *testing.T) {
			r := mustImport(t, vendorOptions, readSample(t, name))
			actual := readingSummary{Source: r.Source.Name, Queries: len(r.Rows), Wasted: r.Wasted.ToSeconds(), Skipped: r.Skipped}
			for _, row := range r.Rows {
				actual.Wait, actual.Run = actual.Wait+row.Wait.ToSeconds(), actual.Run+row.Run.ToSeconds()
			}
			if diff := cmp.Diff(c.readingSummary, actual); diff != "" {
				t.Error(diff)
			}
			assertWarning(t, r, c.warning)
			text := formatRecording(t, &r.Recording)
			duplicateImport := mustImport(t, vendorOptions, readSample(t, name), readSample(t, name))
			if formatRecording(t, &duplicateImport.Recording) != text {
				t.Error("the same export given twice is not the same recording")
			}
			reread, _, err := trace.ReadRecording(t.Context(), writeTempFiles(t, text)[0], vendorOptions)
			if err != nil || formatRecording(t, reread) != text {
				t.Errorf("the written trace changes in a round trip (error %v)", err)
			}
			if strings.Contains(text, "crates") {
				t.Error("the written trace contains SQL text")
			}
		})
	}
}

func TestSamplesContainExpectedRows(t *testing.T) {
	for _, c := range []struct{ sample, columns, row string }{
		{"t01", "id lock_s run_s class", "5108,40,21.5,transform"},
		{"t01", "id cluster", "5109,primary-scale"},
		{"t01", "id status wait_s", "5105,failed,0 5106,completed,0 5107,cancelled,31"},
		{"t02", "arrival queue wait_s lock_s run_s", "2026-02-10 13:30:22.75,quick look,6.5,12,95"},
		{"t02", "id slot_count", "88209,3"},
		{"t06", "arrival run_s", "2026-04-03 09:59:07,0.125"},
		{"t08", "id arrival wait_s run_s", "45035996273810002-1,2026-05-12 18:00:04.5,11,125"},
		{"t10", "status wait_s run_s", "cancelled,42,0"},
	} {
		actual := formatColumns(t, &mustImport(t, vendorOptions, readSample(t, c.sample)).Recording, strings.Fields(c.columns)...)
		if !strings.Contains(actual, c.row) {
			t.Errorf("%s has no %s of %s among %s", c.sample, c.columns, c.row, actual)
		}
	}
	assertErrorContains(t, getImportError(t, vendorOptions, readSample(t, "t07")), `a.csv:2: start_time = "59:14.0"`, "export it again")
}

func TestVendorViewsAreImported(t *testing.T) {
	const timestampPrefix = "2026-01-05 09:00:0"
	for name, c := range map[string]struct{ text, columns, expected string }{
		"a retried plan": {"transaction_id,statement_id,start_time,duration_ms,peak_memory_kb,bytes_spilled,success,resource_pool,request_type\n" +
			"7,1," + timestampPrefix + "0,2000,1024,0,f,etl,LOAD\n7,1," + timestampPrefix + "2,5000,2048,1048576,t,etl,LOAD\n8,1," + timestampPrefix +
			"3,10,1,0,t,sysquery,QUERY",
			"class status lock_s run_s memory_mb", "load,completed,0,7,7"},
		"requests, typed by their SQL": {"start_timestamp,request_duration_ms,request_type,request,success\n" +
			timestampPrefix + "0,1500,QUERY,/* x */ INSERT INTO t VALUES (1),t\n" + timestampPrefix + "1,2,SET,set x to 1,t\n" + timestampPrefix +
			"2,900,DDL,create table a as select 1,f",
			"statement run_s status", "insert,1.5,completed ctas,0.9,cancelled"},
		"a hop that keeps its work": {"task,query,service_class,queue_start_time,total_queue_time,total_exec_time\n" +
			"1,9,6," + timestampPrefix + "0,0,4000000\n1,9,7," + timestampPrefix + "4,0,3000000", "queue run_s", "service class 6,7"},
		"a reused task id": {
			"task,query,queue_start_time,total_queue_time,total_exec_time\n1,9," + timestampPrefix +
				"0,0,1000000\n1,10,2026-01-06 09:00:00,0,2000000", "run_s", "1 2",
		},
		"an attempt that never ran": {"query,queue_start_time,exec_start_time,exec_end_time,total_queue_time,total_exec_time,final_state\n" +
			"1," + timestampPrefix + "0,2000-01-01 00:00:00,2000-01-01 00:00:00,3000000,0,Evicted", "wait_s run_s status", "3,0,cancelled"},
		"a timeout counts as cancelled": {"start_time,execution_time,status,error_message\n" +
			timestampPrefix + "0,5000000,failed,Query cancelled by WLM abort action\n" + timestampPrefix + "1,5000000,failed,Divide by zero",
			"status", "cancelled failed"},
		"the superuser queue": {"start_time,execution_time,service_class_id\n" + timestampPrefix + "0,1,5\n" + timestampPrefix + "1,1,15",
			"superuser query_group",
			"true,superuser"},
		"Impala's options and memory": {"start_time_utc|event_submit_for_admission|event_completed_admission|event_last_row_fetched|pernode_peak_mem_mean|backends_count|query_opts_config\n" +
			timestampPrefix + "0|100|1100|3100|1048576|5|MT_DOP=4,MEM_LIMIT=2147483648", "wait_s run_s memory_mb mem_limit_mb mt_dop", "1,2,4,2048,4"},
	} {
		t.Run(name, func(t *testing.T) {
			assertColumns(t, &mustImport(t, trace.Options{Sources: vendorOptions.Sources, Nodes: 3}, c.text).Recording, c.columns, c.expected)
		})
	}
}

func TestRepeatsOfAQueryShareATemplate(t *testing.T) {
	r := mustImport(t, vendorOptions, "start_time|execution_time|query_text\n"+
		"2026-01-05 09:00:00|1|select a from t1 where b = 'x' and c > 1.5\n"+
		"2026-01-05 09:00:01|1|SELECT a  FROM t1 WHERE b='yy' AND c > 20 -- why\n"+
		"2026-01-05 09:00:02|1|select a from t2 where b = 'x' and c > 1.5")
	if a, b, c := r.Rows[0].Template, r.Rows[1].Template, r.Rows[2].Template; a == 0 || a != b || a == c {
		t.Errorf("actual templates %d, %d and %d, expected the first two equal and the third different", a, b, c)
	}
}

func TestOverlappingExportsKeepTheLaterRow(t *testing.T) {
	const header = "query_id,start_time,status,queue_time,execution_time\n"
	r := mustImport(t, vendorOptions, header+"1,2026-01-05 09:00:00,running,0,1000000",
		"", header+"1,2026-01-05 09:00:00,success,0,9000000")
	assertColumns(t, &r.Recording, "status run_s", "completed,9")
	assertErrorContains(t, getImportError(t, vendorOptions, readSample(t, "t01"), readSample(t, "t02")), "would count twice")
}

func TestDailyFilesShareTheirOrderOfDayAndMonth(t *testing.T) {
	const twelfth, thirteenth = "arrival,run_s\n12/04/2026 09:00,1", "arrival,run_s\n13/04/2026 09:00,1"
	assertColumns(t, &mustImport(t, vendorOptions, thirteenth, twelfth).Recording, "arrival", "2026-04-12 09:00:00 2026-04-13 09:00:00")
	assertErrorContains(t, getImportError(t, trace.Options{Sources: vendorOptions.Sources, SkipsBadRows: true}, twelfth, thirteenth), "a.csv:2:", "--dates")
}

func TestOverlappingExportsWithNoIds(t *testing.T) {
	const preciseExport = "start_time,queue_time,execution_time\n2026-01-05 09:00:00.123456,0,1500\n"
	if r := mustImport(t, vendorOptions, preciseExport, preciseExport+"2026-01-05 09:00:00.123456,0,1501"); len(r.Rows) != 2 || len(r.Warnings) > 0 {
		t.Errorf("actual %d rows and warnings %q, expected 2 rows and no warning", len(r.Rows), r.Warnings)
	}
	r := mustImport(t, vendorOptions, "arrival,run_s\n0,1\n1,1", "arrival,run_s\n2,1\n3,1", "arrival,run_s\n3,1\n4,1")
	if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0].String(), "c.csv: its times overlap") {
		t.Errorf("actual warnings %q, expected one of an overlap in c.csv", r.Warnings)
	}
}

func TestQueriesWithDuplicateUserDefinedIDsAreKept(t *testing.T) {
	assertColumns(t, &mustImport(t, vendorOptions, "id,arrival,run_s\njob,0,1\njob,0,1\njob,0,5").Recording, "run_s", "1 5")
}

func TestConvertedMicrosecondsNeedTheirUnit(t *testing.T) {
	const text = "start_time,execution_time\n2026-01-05 09:00:00,2\n2026-01-05 09:00:01,1.5"
	assertErrorContains(t, getImportError(t, trace.Options{Sources: vendorOptions.Sources, SkipsBadRows: true}, text), `a.csv:3: execution_time = "1.5"`,
		"--column run_s=execution_time:s")
	options := vendorOptions
	if err := options.Columns.Set("run_s=execution_time:s"); err != nil {
		t.Fatal(err)
	}
	assertColumns(t, &mustImport(t, options, text).Recording, "run_s", "2 1.5")
}

func TestSQLMappedToTheTemplateIsHashed(t *testing.T) {
	var options trace.Options
	if err := options.Columns.Set("template=sql"); err != nil {
		t.Fatal(err)
	}
	r := mustImport(t, options, "arrival,run_s,sql\n0,1,select secret + 1\n1,1,select secret + 2")
	if len(r.Templates) != 2 || strings.Contains(formatRecording(t, &r.Recording), "secret") {
		t.Errorf("actual templates %q, expected 2 entries and no SQL text", r.Templates)
	}
}

// buildParquetFiles returns a file with one query for each of Parquet's timestamp units.
func buildParquetFiles(t testing.TB) (files []string) {
	t.Helper()
	for _, c := range []struct {
		unit      parquet.TimeUnit
		timestamp int64
	}{{parquet.Millisecond, 1767603600250}, {parquet.Microsecond, 1767603600250e3}, {parquet.Nanosecond, 1767603600250e6}} {
		var file bytes.Buffer
		w := parquet.NewWriter(&file,
			parquet.NewSchema("", parquet.Group{"arrival": parquet.Timestamp(c.unit), "run_s": parquet.Leaf(parquet.DoubleType)}))
		_, err := w.WriteRows([]parquet.Row{{parquet.Int64Value(c.timestamp).Level(0, 0, 0), parquet.DoubleValue(1.5).Level(0, 0, 1)}})
		if err = errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		files = append(files, file.String())
	}
	return files
}

func TestParquetTimestampUnits(t *testing.T) {
	for _, file := range buildParquetFiles(t) {
		assertColumns(t, &mustImport(t, vendorOptions, file).Recording, "arrival run_s", "2026-01-05 09:00:00.25,1.5")
	}
}

func TestContainersGiveTheSameRecording(t *testing.T) {
	const csvText = "query_id,start_time,query_text,execution_time\n9007199254740993,2026-01-05 09:00:00.5,\"select 'a|b',\n2\",1500000\n" +
		"2,2026-01-05 09:00:01,copy t,250\n"
	var gzipFile, parquetFile bytes.Buffer
	gzipWriter := gzip.NewWriter(&gzipFile)
	fmt.Fprint(gzipWriter, csvText)
	encoder, _ := zstd.NewWriter(nil)
	type row struct {
		ID    int64     `parquet:"query_id"`
		Start time.Time `parquet:"start_time,timestamp(millisecond)"`
		Text  string    `parquet:"query_text"`
		Run   float64   `parquet:"execution_time"`
	}
	arrivalTime := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC)
	err := parquet.Write(&parquetFile, []row{
		{9007199254740993, arrivalTime.Add(time.Second / 2), "select 'a|b', 2", 1500000}, {2, arrivalTime.Add(time.Second), "copy t", 250},
	})
	if err = errors.Join(err, gzipWriter.Close()); err != nil {
		t.Fatal(err)
	}
	const columnNames = "id arrival statement run_s"
	const expected = "9007199254740993,2026-01-05 09:00:00.5,select,1.5 2,2026-01-05 09:00:01,copy,0.00025"
	for name, texts := range map[string][]string{
		"CSV": {csvText}, "gzip": {gzipFile.String()}, "zstd": {string(encoder.EncodeAll([]byte(csvText), nil))}, "Parquet": {parquetFile.String()},
		"JSON lines": {`{"query_id":9007199254740993,"start_time":"2026-01-05T09:00:00.5Z","query_text":"select 1","execution_time":1500000}` + "\n" +
			`{"query_id":2,"start_time":"2026-01-05T09:00:01Z","query_text":"copy t","execution_time":250}`},
		"UNLOAD parts": {"query_id|start_time|query_text|execution_time\n9007199254740993|2026-01-05 09:00:00.5|select 1,\n2|1500000\n",
			"", "2|2026-01-05 09:00:01|copy t delimiter '|'|250\n"},
		"psql, with a line break": {"     query_id     |      start_time       |  query_text   | execution_time\n" +
			"------------------+-----------------------+---------------+----------------\n" +
			" 9007199254740993 | 2026-01-05 09:00:00.5 | select 'a|b',+|        1500000\n" +
			"                  |                       | 2             |\n" +
			"                2 | 2026-01-05 09:00:01   | copy t        |            250\n(2 rows)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			assertColumns(t, &mustImport(t, vendorOptions, texts...).Recording, columnNames, expected)
		})
	}
	headerlessImport := mustImport(t,
		trace.Options{Sources: vendorOptions.Sources, Header: []string{"query_id", "start_time", "query_text", "execution_time"}},
		strings.SplitN(csvText, "\n", 2)[1])
	assertColumns(t, &headerlessImport.Recording, columnNames, expected)
	for _, truncatedFile := range []string{gzipFile.String()[:gzipFile.Len()-12], parquetFile.String()[:parquetFile.Len()/2]} {
		assertErrorContains(t, getImportError(t, vendorOptions, truncatedFile), "damaged or cut short")
	}
}

func TestRedsetNeedsOneInstance(t *testing.T) {
	const text = "instance_id,cluster_size,user_id,query_id,arrival_timestamp,queue_duration_ms,execution_duration_ms,was_cached,query_type,mbytes_spilled\n" +
		"3,8,1,1,2024-03-01 00:00:00,10,2500,0,copy,64\n4,2,1,1,2024-03-01 00:00:00,0,1,0,select,0\n" +
		"3,8,1,2,2024-03-01 00:00:01,0,0,1,other,0"
	assertErrorContains(t, getImportError(t, vendorOptions, text), "--where instance_id=3")
	var where trace.Filters
	if err := where.Set("instance_id=3"); err != nil {
		t.Fatal(err)
	}
	r := mustImport(t, trace.Options{Sources: vendorOptions.Sources, Where: where}, text)
	assertColumns(t, &r.Recording, "class wait_s run_s spill_mb", "load,0.01,2.5,64")
	if r.ClusterSize != 8 {
		t.Errorf("ClusterSize is %d, expected 8", r.ClusterSize)
	}
}

func TestColumnMap(t *testing.T) {
	var columns trace.ColumnMap
	for _, text := range []string{"arrival=Sent At", "end=done", "wait_s=queued_ms", "memory_mb=peak:kb", "user=who", "class="} {
		if err := columns.Set(text); err != nil {
			t.Fatal(err)
		}
	}
	r := mustImport(t, trace.Options{Sources: vendorOptions.Sources, Columns: columns},
		"Sent At,done,queued_ms,peak,who,class\n1767603600000,1767603605000,1500,2048,ann,x")
	assertColumns(t, &r.Recording, "arrival wait_s run_s memory_mb user class", "2026-01-05 09:00:00,1.5,3.5,2,ann,adhoc")
	assertErrorContains(t, getImportError(t, trace.Options{Sources: vendorOptions.Sources, Columns: columns},
		"sent_at,done,queued_ms,peak,whom\n1,2,3,4,5"), "no column who", `did you mean "whom"`)
	assertErrorContains(t, columns.Set("run_s=took:kb"), "no unit for run_s")
}

func TestInvalidRowsFailImportOrAreCounted(t *testing.T) {
	const text = "start_time,execution_time,query_text\n2026-01-05 09:00:00,5,x\n2026-01-05 09:00:01,select secret,x\n" +
		"2026-01-05 09:00:02,5,x\n"
	err := getImportError(t, vendorOptions, text)
	assertErrorContains(t, err, "a.csv:3: execution_time", "--skip-bad-rows")
	if strings.Contains(fmt.Sprint(err), "secret") {
		t.Errorf("the error contains SQL text: %v", err)
	}
	if r := mustImport(t, trace.Options{Sources: vendorOptions.Sources, SkipsBadRows: true}, text); len(r.Rows) != 2 || r.Skipped[0].Reason != "unreadable" {
		t.Errorf("actual %d rows and skipped rows %v, expected 2 rows and an unreadable one", len(r.Rows), r.Skipped)
	}
}

// Each query's result is generated from its own list of columns, and must be read in full.
func TestExportQueriesSelectImportedColumns(t *testing.T) {
	cells := map[string]string{
		"start_time": "2026-01-05 09:00:00", "start_time_utc": "2026-01-05 09:00:00", "status": "success", "query_state": "FINISHED",
		"statement":  "insert",
		"query_type": "INSERT", "result_cache_hit": "f", "short_query_accelerated": "f", "success": "t", "duration_ms": "9",
		"event_last_row_fetched": "9",
	}
	for _, name := range []string{"redshift", "redshift-provisioned", "vertica", "impala"} {
		engine, variant, _ := strings.Cut(name, "-")
		query, err := scenarios.GetHistoryQuery(name, 7)
		if err != nil {
			t.Fatal(err)
		}
		var names, values []string
		selectList := query[strings.LastIndex(query, "\nSELECT\n")+len("\nSELECT") : strings.LastIndex(query, "\nFROM ")]
		for _, match := range regexp.MustCompile(`(?m)(?:^  (?:\w\.)?| AS )([a-z_]+),?$`).FindAllStringSubmatch(selectList, -1) {
			value, hasOverride := cells[match[1]]
			if !hasOverride {
				value = "6"
			}
			names, values = append(names, match[1]), append(values, value)
			if slices.Contains([]string{"query_text", "request", "sql", "error_message"}, match[1]) {
				t.Errorf("%s exports %s", engine, match[1])
			}
		}
		r := mustImport(t, vendorOptions, strings.Join(names, ",")+"\n"+strings.Join(values, ","))
		row := r.Rows[0]
		if p := r.Profiles[0]; r.Source.Engine != engine || row.Run <= 0 || row.Wait < 0 || row.Spill <= 0 || row.Template == 0 ||
			row.Session == 0 ||
			row.Queue == 0 || p.User == "" || p.Statement != model.Insert || len(r.Warnings) > 0 {
			t.Errorf("%s: read %s as %+v of %+v, with warnings %q", engine, r.Source.Name, row, p, r.Warnings)
		}
		if variant == "provisioned" && row.CPU != 6*model.Second {
			t.Errorf("%s: CPU time %v, expected 6 s", name, row.CPU)
		}
	}
}

func FuzzImport(f *testing.F) {
	for _, name := range []string{"t01", "t02", "t04", "t06", "t07", "t08", "t09", "t10"} {
		f.Add(readSample(f, name))
	}
	for _, file := range buildParquetFiles(f) {
		f.Add(file)
	}
	f.Add(allColumnsTrace)
	f.Add(`[{"arrival":"1/13/26 9:00 PM +01","work_s":"1,5"}]`)
	f.Fuzz(func(t *testing.T, text string) {
		r, err := trace.ImportHistory(t.Context(), writeTempFiles(t, text),
			trace.Options{Sources: vendorOptions.Sources, MergeDuplicates: true, SkipsBadRows: true})
		if err != nil {
			return
		}
		for i, row := range r.Rows {
			if row.Arrival < r.Rows[max(0, i-1)].Arrival || min(row.Arrival, row.Lock) < 0 ||
				min(row.Wait, row.Run, row.Work, model.Time(row.Memory)) < model.Unknown {
				t.Fatalf("row %d is %+v", i, row)
			}
		}
		_, _, err = trace.ReadRecording(t.Context(), writeTempFiles(t, formatRecording(t, &r.Recording))[0], vendorOptions)
		if err != nil && !strings.Contains(err.Error(), "limit") {
			t.Fatalf("the encoded output cannot be parsed: %v", err)
		}
	})
}

func TestTheEngineThatReadsMostColumnsIsChosen(t *testing.T) {
	const text = `{"queries": [{"queryId": "a:1", "startTime": "2026-01-05T09:00:00.250Z", "endTime": "2026-01-05T09:00:10.250Z", "durationMillis": 10000,
		"queryState": "FINISHED", "queryType": "QUERY", "user": "ann", "attributes": {"pool": "root.bi", "admission_wait": "3000"}}]}`
	r, err := trace.ImportHistory(t.Context(), writeTempFiles(t, text), vendorOptions)
	if err != nil || r.Source.Engine != "impala" || r.Rows[0].Wait != 3*model.Second {
		t.Errorf("read %+v, %v; expected Impala's history with a wait of 3 s", r, err)
	}
}
