package vertica

import (
	"strings"

	"wlmsim/scenarios/trace"
	"wlmsim/sim/vertica"
)

const noWaitLimitation = "this view has no pool and no wait, so any time in a queue is counted as running"

var historySources = []*trace.Source{{
	Name: "Vertica RESOURCE_ACQUISITIONS", Engine: engineName, InterpretRow: interpretRow, HasAttemptRows: true,
	MarkerColumns: []string{"queue_entry_timestamp", "acquisition_timestamp"},
	Columns: append([]trace.Column{
		trace.NewColumn("queue_entry_timestamp", trace.FieldArrival, 0),
		trace.NewColumn("acquisition_timestamp", trace.FieldStarted, 0),
		trace.NewColumn("release_timestamp", trace.FieldEnded, 0),
		trace.NewColumn("duration_ms", trace.FieldRun, trace.Milliseconds),
		// These come from a join with QUERY_REQUESTS.
		trace.NewColumn("end_timestamp", trace.FieldEnded, 0),
		trace.NewColumn("request_duration_ms", trace.FieldElapsed, trace.Milliseconds),
	}, sharedColumns...),
}, {
	Name: "Vertica QUERY_REQUESTS", Engine: engineName, InterpretRow: interpretRow,
	MarkerColumns: []string{"request_duration_ms", "start_timestamp"},
	Limitation:    noWaitLimitation,
	Columns: append([]trace.Column{
		trace.NewColumn("start_timestamp", trace.FieldArrival, 0),
		trace.NewColumn("end_timestamp", trace.FieldEnded, 0),
		trace.NewColumn("request_duration_ms", trace.FieldElapsed, trace.Milliseconds),
	}, sharedColumns...),
}, {
	Name: "Vertica QUERY_PROFILES", Engine: engineName, InterpretRow: interpretRow,
	MarkerColumns: []string{"query_duration_us", "query_start"},
	Limitation:    noWaitLimitation,
	Columns: append([]trace.Column{
		trace.NewColumn("query_start", trace.FieldArrival, 0),
		trace.NewColumn("query_duration_us", trace.FieldElapsed, trace.Microseconds),
		trace.NewColumn("query", trace.FieldSQLText, 0),
		trace.NewColumn("identifier", trace.FieldQueryGroup, 0),
		trace.NewColumn("query_type", trace.FieldStatement, 0),
	}, sharedColumns...),
}, {
	Name: "Vertica DC_RESOURCE_ACQUISITIONS", Engine: engineName, MarkerColumns: []string{"memory_kb"},
	Refusal: "which has waits but no run times",
}, {
	Name: "Vertica QUERY_CONSUMPTION", Engine: engineName, InterpretRow: interpretRow, HasAttemptRows: true, HasPlanRows: true,
	MarkerColumns: []string{"cpu_cycles_us", "peak_memory_kb", "bytes_spilled", "statement_id", "resource_pool"},
	Columns: append([]trace.Column{
		trace.NewColumn("start_time", trace.FieldArrival, 0),
		trace.NewColumn("end_time", trace.FieldEnded, 0),
		trace.NewColumn("duration_ms", trace.FieldElapsed, trace.Milliseconds),
		trace.NewColumn("queue_wait_ms", trace.FieldWait, trace.Milliseconds),
	}, sharedColumns...),
}}

// sharedColumns are those that Vertica's views share, or gain when joined. The memory that a query
// acquired is omitted: it is the old config's grant, not the query's need.
var sharedColumns = []trace.Column{
	trace.NewColumn("cpu_cycles_us", trace.FieldCPU, trace.Microseconds),
	trace.NewColumn("peak_memory_kb", trace.FieldNodePeak, trace.KiB),
	trace.NewColumn("bytes_spilled", trace.FieldSpill, trace.Bytes),
	trace.NewColumn("transaction_id", trace.FieldID, 0),
	trace.NewColumn("statement_id", trace.FieldIDPart, 0),
	trace.NewColumn("session_id", trace.FieldSession, 0),
	trace.NewColumn("request", trace.FieldSQLText, 0),
	trace.NewColumn("user_name", trace.FieldUser, 0),
	trace.NewColumn("label", trace.FieldQueryGroup, 0),
	trace.NewColumn("request_label", trace.FieldQueryGroup, 0),
	trace.NewColumn("statement", trace.FieldStatement, 0),
	trace.NewColumn("request_type", trace.FieldStatement, 0),
	trace.NewColumn("resource_pool", trace.FieldQueue, 0),
	trace.NewColumn("pool_name", trace.FieldQueue, 0),
	trace.NewColumn("success", trace.FieldSucceeded, 0),
	trace.NewColumn("is_executing", trace.FieldExecuting, 0),
}

// interpretRow skips the queries of system pools, and the extra acquisitions of a running query.
func interpretRow(cells *trace.SharedCells, row *trace.RowAttributes) {
	if pool := strings.ToLower(row.Queue); vertica.IsBuiltIn(pool) && pool != vertica.General {
		row.SkipReason = trace.SkipSystemQuery
	} else if strings.Contains(cells.GetKeyword(trace.FieldStatement), "additional") {
		row.SkipReason = trace.SkipDuplicate
	}
}
