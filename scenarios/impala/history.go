package impala

import (
	"regexp"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/scenarios/trace"
	"wlmsim/sim/impala"
)

var historySources = []*trace.Source{{
	Name: "Impala's query log", Engine: engineName, InterpretRow: interpretRow,
	MarkerColumns: []string{"start_time_utc", "total_time_ms", "event_completed_admission"},
	Columns: []trace.Column{
		trace.NewColumn("start_time_utc", trace.FieldArrival, 0),
		trace.NewColumn("total_time_ms", trace.FieldElapsed, trace.Milliseconds),
		trace.NewColumn("event_submit_for_admission", trace.FieldSubmitted, trace.Milliseconds),
		trace.NewColumn("event_completed_admission", trace.FieldAdmitted, trace.Milliseconds),
		trace.NewColumn("event_rows_available", trace.FieldRowsAvailable, trace.Milliseconds),
		trace.NewColumn("event_first_row_fetched", trace.FieldFirstFetched, trace.Milliseconds),
		trace.NewColumn("event_last_row_fetched", trace.FieldFetched, trace.Milliseconds),
		trace.NewColumn("pernode_peak_mem_mean", trace.FieldNodePeak, trace.Bytes),
		trace.NewColumn("pernode_peak_mem_max", trace.FieldNodePeak, trace.Bytes),
		trace.NewColumn("per_host_mem_estimate", trace.FieldNodeEstimate, trace.Bytes),
		trace.NewColumn("backends_count", trace.FieldHosts, trace.Count),
		trace.NewColumn("compressed_bytes_spilled", trace.FieldSpill, trace.Bytes),
		trace.NewColumn("query_id", trace.FieldID, 0),
		trace.NewColumn("session_id", trace.FieldSession, 0),
		trace.NewColumn("sql", trace.FieldSQLText, 0),
		trace.NewColumn("query_status", trace.FieldErrorText, 0),
		trace.NewColumn("db_user", trace.FieldUser, 0),
		trace.NewColumn("statement", trace.FieldStatement, 0),
		trace.NewColumn("query_type", trace.FieldStatement, 0),
		trace.NewColumn("resource_pool", trace.FieldQueue, 0),
		trace.NewColumn("executor_group", trace.FieldCluster, 0),
		trace.NewColumn("query_state", trace.FieldStatus, 0),
		trace.NewColumn("admission_result", fieldAdmission, 0),
		trace.NewColumn("query_opts_config", fieldQueryOptions, 0),
	},
}, {
	Name: "Cloudera Manager's Impala queries", Engine: engineName, InterpretRow: interpretRow,
	MarkerColumns: []string{"durationmillis", "admission_wait"},
	Columns: []trace.Column{
		trace.NewColumn("starttime", trace.FieldArrival, 0),
		trace.NewColumn("endtime", trace.FieldEnded, 0),
		trace.NewColumn("durationmillis", trace.FieldElapsed, trace.Milliseconds),
		trace.NewColumn("planning_wait_time", trace.FieldLock, trace.Milliseconds),
		trace.NewColumn("admission_wait", trace.FieldWait, trace.Milliseconds),
		trace.NewColumn("client_fetch_wait_time", trace.FieldClientIdle, trace.Milliseconds),
		trace.NewColumn("thread_cpu_time", trace.FieldCPU, trace.Milliseconds),
		trace.NewColumn("cm_cpu_milliseconds", trace.FieldCPU, trace.Milliseconds),
		trace.NewColumn("memory_per_node_peak", trace.FieldNodePeak, trace.Bytes),
		trace.NewColumn("estimated_per_node_peak_memory", trace.FieldNodeEstimate, trace.Bytes),
		trace.NewColumn("num_backends", trace.FieldHosts, trace.Count),
		trace.NewColumn("memory_spilled", trace.FieldSpill, trace.Bytes),
		trace.NewColumn("queryid", trace.FieldID, 0),
		trace.NewColumn("session_id", trace.FieldSession, 0),
		trace.NewColumn("statement", trace.FieldSQLText, 0),
		trace.NewColumn("query_status", trace.FieldErrorText, 0),
		trace.NewColumn("querytype", trace.FieldStatement, 0),
		// Here, pool is where the query ran, and not what its session asked for.
		trace.NewColumn("pool", trace.FieldQueue, 0),
		trace.NewColumn("", trace.FieldPool, 0),
		trace.NewColumn("querystate", trace.FieldStatus, 0),
		trace.NewColumn("admission_result", fieldAdmission, 0),
	},
}}

// The fields that only Impala's history sources have.
const (
	fieldAdmission = trace.FirstVendorField + iota
	fieldQueryOptions
)

var sessionOptionPattern = regexp.MustCompile(`(?i)(?:^|,)\s*(mem_limit|mt_dop)=([\w.]+)`)

// interpretRow reads the admission result and the session's query options.
func interpretRow(cells *trace.SharedCells, row *trace.RowAttributes) {
	admission := cells.GetKeyword(fieldAdmission)
	row.IsAdmitted = strings.HasPrefix(admission, "admitted")
	if strings.HasPrefix(admission, "rejected") || strings.HasPrefix(admission, "timed_out") {
		row.Outcome, row.Failed = model.Rejected, false
	}
	row.Profile.Trivial = strings.Contains(admission, "trivial")
	// Of the statements that Impala logs as DDL, only CREATE TABLE AS SELECT has a pool.
	if row.Profile.Statement == model.DDL && row.Queue != "" && admission != "unknown" {
		row.Profile.Statement = model.CTAS
	}
	if strings.HasPrefix(cells.GetKeyword(trace.FieldCluster), "empty_group") {
		row.Profile.CoordinatorOnly, row.Cluster = !row.Profile.Trivial, ""
	}
	// EXCEPTION covers timeouts as well as errors.
	row.MayHaveFailed = row.Outcome == model.Cancelled
	// A value that Impala accepted but that is no size or count, such as -1, sets no limit.
	for _, option := range sessionOptionPattern.FindAllStringSubmatch(cells.GetText(fieldQueryOptions), -1) {
		n, err := strconv.ParseUint(option[2], 10, 50)
		switch {
		case strings.EqualFold(option[1], "mt_dop"):
			row.Profile.MTDop = int(min(n, impala.MaxMTDop))
		case err == nil:
			row.Profile.MemLimit = model.Bytes(n)
		default:
			row.Profile.MemLimit, _ = model.ParseBytes(option[2])
		}
	}
}
