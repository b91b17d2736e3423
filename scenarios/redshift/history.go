package redshift

import (
	"fmt"
	"regexp"
	"strings"

	"wlmsim/model"
	"wlmsim/scenarios/trace"
	"wlmsim/sim/redshift"
)

var historySources = []*trace.Source{{
	Name: "Redshift SYS_QUERY_HISTORY", Engine: engineName, InterpretRow: interpretRow, DefaultLabel: defaultLabel,
	MarkerColumns: []string{"execution_time", "queue_time", "result_cache_hit"},
	Columns: []trace.Column{
		trace.NewColumn("start_time", trace.FieldArrival, 0),
		trace.NewColumn("queue_time", trace.FieldWait, trace.Microseconds),
		trace.NewColumn("execution_time", trace.FieldRun, trace.Microseconds),
		trace.NewColumn("lock_wait_time", trace.FieldLock, trace.Microseconds),
		trace.NewColumn("query_id", trace.FieldID, 0),
		trace.NewColumn("session_id", trace.FieldSession, 0),
		trace.NewColumn("generic_query_hash", trace.FieldTemplate, 0),
		trace.NewColumn("user_query_hash", trace.FieldTemplate, 0),
		trace.NewColumn("query_text", trace.FieldSQLText, 0),
		trace.NewColumn("error_message", trace.FieldErrorText, 0),
		trace.NewColumn("username", trace.FieldUser, 0),
		trace.NewColumn("usename", trace.FieldUser, 0),
		trace.NewColumn("user_name", trace.FieldUser, 0),
		trace.NewColumn("user_id", trace.FieldUser, 0),
		trace.NewColumn("user_id", fieldUserID, 0),
		trace.NewColumn("query_label", trace.FieldQueryGroup, 0),
		trace.NewColumn("query_type", trace.FieldStatement, 0),
		trace.NewColumn("result_cache_hit", trace.FieldCached, 0),
		trace.NewColumn("service_class_id", fieldServiceClass, 0),
		trace.NewColumn("service_class_name", trace.FieldQueue, 0),
		trace.NewColumn("query_priority", fieldPriority, 0),
		trace.NewColumn("short_query_accelerated", fieldAccelerated, 0),
		trace.NewColumn("compute_type", trace.FieldCluster, 0),
		trace.NewColumn("query_cpu_time", trace.FieldCPU, trace.Seconds),
	},
}, {
	Name: "Redshift STL_WLM_QUERY", Engine: engineName, InterpretRow: interpretRow, DefaultLabel: defaultLabel, HasAttemptRows: true,
	MarkerColumns: []string{"total_exec_time", "total_queue_time", "service_class_start_time", "exec_end_time"},
	Columns: []trace.Column{
		trace.NewColumn("queue_start_time", trace.FieldArrival, 0),
		trace.NewColumn("service_class_start_time", trace.FieldArrival, 0),
		trace.NewColumn("exec_start_time", trace.FieldStarted, 0),
		trace.NewColumn("exec_end_time", trace.FieldEnded, 0),
		trace.NewColumn("total_queue_time", trace.FieldWait, trace.Microseconds),
		trace.NewColumn("total_exec_time", trace.FieldRun, trace.Microseconds),
		trace.NewColumn("query_temp_blocks_to_disk", trace.FieldSpill, trace.MiB),
		trace.NewColumn("query", trace.FieldID, 0),
		trace.NewColumn("task", trace.FieldTask, 0),
		trace.NewColumn("xid", trace.FieldTransaction, 0),
		trace.NewColumn("pid", trace.FieldSession, 0),
		trace.NewColumn("querytxt", trace.FieldSQLText, 0),
		trace.NewColumn("usename", trace.FieldUser, 0),
		trace.NewColumn("userid", trace.FieldUser, 0),
		trace.NewColumn("userid", fieldUserID, 0),
		trace.NewColumn("label", trace.FieldQueryGroup, 0),
		trace.NewColumn("service_class", fieldServiceClass, 0),
		trace.NewColumn("service_class_name", trace.FieldQueue, 0),
		trace.NewColumn("query_priority", fieldPriority, 0),
		trace.NewColumn("final_state", trace.FieldStatus, 0),
		trace.NewColumn("aborted", trace.FieldAborted, 0),
		trace.NewColumn("concurrency_scaling_status", fieldScalingStatus, 0),
		trace.NewColumn("cpu_time", trace.FieldCPU, trace.Microseconds),
		trace.NewColumn("query_cpu_time", trace.FieldCPU, trace.Seconds),
	},
}, {
	Name: "Redshift SVL_QUERY_QUEUE_INFO", Engine: engineName, InterpretRow: interpretRow, DefaultLabel: defaultLabel, HasAttemptRows: true,
	MarkerColumns: []string{"exec_elapsed", "queue_elapsed"},
	Limitation:    "this view has only the queries that queued, in whole seconds, so it understates the load",
	Columns: []trace.Column{
		trace.NewColumn("queue_start_time", trace.FieldArrival, 0),
		trace.NewColumn("queue_elapsed", trace.FieldWait, trace.Seconds),
		trace.NewColumn("exec_elapsed", trace.FieldRun, trace.Seconds),
		trace.NewColumn("query", trace.FieldID, 0),
		trace.NewColumn("querytxt", trace.FieldSQLText, 0),
		trace.NewColumn("usename", trace.FieldUser, 0),
		trace.NewColumn("userid", trace.FieldUser, 0),
		trace.NewColumn("userid", fieldUserID, 0),
		trace.NewColumn("service_class", fieldServiceClass, 0),
		trace.NewColumn("slots", trace.FieldSlotCount, 0),
	},
}, {
	Name: "Redshift STL_QUERY", Engine: engineName, InterpretRow: interpretRow, DefaultLabel: defaultLabel,
	MarkerColumns: []string{"starttime"},
	Limitation:    "this view has no queue and no wait, so any time in a queue is counted as running",
	Columns: []trace.Column{
		trace.NewColumn("starttime", trace.FieldArrival, 0),
		trace.NewColumn("endtime", trace.FieldEnded, 0),
		trace.NewColumn("query", trace.FieldID, 0),
		trace.NewColumn("pid", trace.FieldSession, 0),
		trace.NewColumn("querytxt", trace.FieldSQLText, 0),
		trace.NewColumn("usename", trace.FieldUser, 0),
		trace.NewColumn("userid", trace.FieldUser, 0),
		trace.NewColumn("userid", fieldUserID, 0),
		trace.NewColumn("label", trace.FieldQueryGroup, 0),
		trace.NewColumn("aborted", trace.FieldAborted, 0),
		trace.NewColumn("concurrency_scaling_status", fieldScalingStatus, 0),
	},
}, {
	Name: "a Redshift audit log", Engine: engineName, Refusal: "which has no run times",
	MarkerText: regexp.MustCompile(`_utc_db_\w+_user_\w+_pid_`),
}, {
	Name: "Redset", Engine: engineName, InterpretRow: interpretRow, DefaultLabel: defaultLabel,
	MarkerColumns: []string{"arrival_timestamp", "execution_duration_ms"},
	Columns: []trace.Column{
		trace.NewColumn("arrival_timestamp", trace.FieldArrival, 0),
		trace.NewColumn("queue_duration_ms", trace.FieldWait, trace.Milliseconds),
		trace.NewColumn("execution_duration_ms", trace.FieldRun, trace.Milliseconds),
		trace.NewColumn("compile_duration_ms", trace.FieldLock, trace.Milliseconds),
		trace.NewColumn("mbytes_spilled", trace.FieldSpill, trace.MiB),
		trace.NewColumn("query_id", trace.FieldID, 0),
		trace.NewColumn("feature_fingerprint", trace.FieldTemplate, 0),
		trace.NewColumn("user_id", trace.FieldUser, 0),
		trace.NewColumn("query_type", trace.FieldStatement, 0),
		trace.NewColumn("was_aborted", trace.FieldAborted, 0),
		trace.NewColumn("was_cached", trace.FieldCached, 0),
		trace.NewColumn("instance_id", trace.FieldInstance, 0),
		trace.NewColumn("cluster_size", trace.FieldClusterSize, 0),
	},
}}

// The fields that only Redshift's views have.
const (
	fieldUserID = trace.FirstVendorField + iota // 1 is the system user
	fieldServiceClass
	fieldPriority
	fieldAccelerated
	fieldScalingStatus
)

const defaultLabel = "default"

// interpretRow derives the queue, the cluster and the system queries from the service class.
func interpretRow(cells *trace.SharedCells, row *trace.RowAttributes) {
	const serverlessClass, maxClass = -1, 1000
	class, profile, info := int(cells.ParseInteger(fieldServiceClass, serverlessClass, maxClass)), &row.Profile, &row.QueueInfo
	profile.User = strings.TrimSuffix(profile.User, ".0")
	row.IsServerless, row.HeldSlot = class == serverlessClass, class > 0
	row.IsUnqueued = class == 0 && row.Queue == "" && (row.IsUnqueued || cells.HasField(fieldServiceClass))
	// Serverless gives every statement the same class. A CALL or another utility has no work besides that of its child statements.
	if row.IsServerless && profile.Statement == model.Other {
		row.IsUnqueued, row.HeldSlot = true, false
	}
	info.Priority, info.Superuser = cells.GetKeyword(fieldPriority), class == redshift.SuperuserClass
	info.ShortQuery = class == redshift.ShortQueryClass || cells.HasBoolean(fieldAccelerated, true) ||
		strings.EqualFold(row.Queue, redshift.ShortQueryQueueName)
	switch {
	case info.ShortQuery:
		row.Queue = redshift.ShortQueryQueueName
	case info.Superuser:
		row.Queue = redshift.SuperuserQueueName
		profile.Superuser, profile.QueryGroup = true, redshift.SuperuserQueueName
	case class >= redshift.FirstAutoClass:
		info.Auto, info.Position = true, class-redshift.FirstAutoClass+1
	case class >= redshift.FirstManualClass:
		info.Position = class - redshift.FirstManualClass + 1
	}
	if row.Queue == "" && info.Position > 0 {
		row.Queue = fmt.Sprint("service class ", class)
	}
	if cells.GetKeyword(fieldScalingStatus) == "1" {
		row.Cluster = "primary-scale"
	}
	if cells.GetKeyword(fieldUserID) == "1" || class > 0 && class < redshift.SuperuserClass || class == redshift.MaintenanceClass {
		row.SkipReason = trace.SkipSystemQuery
	}
}
