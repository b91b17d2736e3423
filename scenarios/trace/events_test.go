package trace_test

import (
	"testing"

	"wlmsim/scenarios/trace"
)

func TestPoolEngineHistories(t *testing.T) {
	const (
		minutePrefix = "2026-01-05 09:00:"
		eventsHeader = "start_time_utc|total_time_ms|event_submit_for_admission|event_completed_admission|event_rows_available|" +
			"event_first_row_fetched|event_last_row_fetched\n"
		logHeader = "start_time_utc|total_time_ms|resource_pool|statement|query_state|admission_result|backends_count|per_host_mem_estimate\n"
	)
	for name, c := range map[string]struct{ text, columns, expected, warning string }{
		"two plans share one wait": {text: "transaction_id|statement_id|success|start_time|duration_ms|queue_wait_ms|cpu_cycles_us\n" +
			"1|1|f|" + minutePrefix + "00|15000|10000|1000000\n1|1|t|" + minutePrefix + "15|30000|10000|2000000",
			columns: "wait_s run_s cpu_s status", expected: "10,35,3,completed"},
		"the wait exceeds the first plan": {text: "transaction_id|statement_id|start_time|duration_ms|queue_wait_ms\n" +
			"1|1|" + minutePrefix + "00|2000|10000\n1|1|" + minutePrefix + "02|30000|10000", columns: "wait_s run_s", expected: "10,22"},
		"requests joined to acquisitions": {text: "start_timestamp|request_duration_ms|queue_entry_timestamp|acquisition_timestamp\n" +
			minutePrefix + "05|25000|" + minutePrefix + "05|" + minutePrefix + "20", columns: "wait_s run_s", expected: "15,10"},
		"query profiles": {text: "statement_id|query_duration_us|query_start\n1|20000000|" + minutePrefix + "00", columns: "run_s", expected: "20",
			warning: "no wait"},
		"unquoted commas": {text: "request,start_timestamp,request_duration_ms\nselect a, b from t," + minutePrefix + "00,20000",
			columns: "run_s", expected: "20", warning: "no wait"},
		"a client that never fetches, and one that fetches late": {text: eventsHeader + minutePrefix + "00|601000|10|10|1010|0|0\n" + minutePrefix +
			"01|601000|10|10|1010|600000|600500",
			columns: "run_s", expected: "1 1.5", warning: "result spooling"},
		"executors exclude the coordinator": {text: logHeader + minutePrefix + "00|5000|p|select|FINISHED|Admitted immediately|3|3221225472",
			columns: "memory_estimate_mb max_hosts", expected: "6144,2", warning: "no waits"},
		"trivial, CTAS and retried": {text: logHeader + minutePrefix + "00|5|p|select|FINISHED|Admitted as a trivial query|1|100\n" + minutePrefix +
			"01|5|p|DDL|RETRIED|Admitted immediately|1|100",
			columns: "trivial coordinator_only statement status", expected: "true,,select,completed ,true,ctas,failed", warning: "no waits"},
		"Cloudera Manager": {text: `{"queries": [{"queryId": "a:1", "user": "ann", "queryType": "QUERY", "statement": "select 1", "queryState": "FINISHED",
			"startTime": "2026-03-02T09:00:01.000Z", "durationMillis": 8000, "coordinator": {"hostId": "h"},
			"attributes": {"pool": "root.a", "admission_wait": "3000", "client_fetch_wait_time": "1000", "thread_cpu_time": "9000"}}], "warnings": []}`,
			columns: "user queue wait_s run_s cpu_s", expected: "ann,root.a,3,4,9"},
	} {
		t.Run(name, func(t *testing.T) {
			r := mustImport(t, vendorOptions, c.text)
			assertColumns(t, &r.Recording, c.columns, c.expected)
			assertWarning(t, r, c.warning)
		})
	}
}

func TestUnusableExportsAreReported(t *testing.T) {
	for text, expected := range map[string]string{
		"statement_id|start_time|memory_kb\n1|2026-01-05 09:00:00|5":                  "DC_RESOURCE_ACQUISITIONS, which has waits but no run times; wlmsim sql vertica",
		"statement_id|1\nstart_timestamp|2026-01-05 09:00:00\nrequest_duration_ms|20": `turn it off with \x`,
	} {
		assertErrorContains(t, getImportError(t, vendorOptions, text), expected)
	}
}

func TestMappedEndGivesTheRunTime(t *testing.T) {
	var options trace.Options
	if err := options.Columns.Set("end=finished"); err != nil {
		t.Fatal(err)
	}
	r := mustImport(t, options, "arrival,finished\n2026-01-05 09:00:00,2026-01-05 09:00:30")
	assertColumns(t, &r.Recording, "run_s", "30")
}
