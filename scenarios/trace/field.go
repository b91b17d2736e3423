package trace

import (
	"slices"

	"wlmsim/model"
)

// Field is what a column means, whatever a source calls it.
type Field uint8

// Instants.
const (
	FieldArrival Field = iota
	FieldStarted
	FieldEnded
	instantFieldsEnd
)

// Durations.
const (
	FieldWork = instantFieldsEnd + iota
	FieldRun
	FieldWait
	FieldLock
	FieldCPU // over the whole cluster
	FieldLost
	FieldLostAfter
	FieldClientIdle // spent waiting for the client to fetch
	FieldElapsed    // from arrival to end
	// Times since the arrival.
	FieldSubmitted
	FieldAdmitted
	FieldRowsAvailable
	FieldFirstFetched
	FieldFetched
	durationFieldsEnd
)

// Sizes and counts.
const (
	FieldMemory = durationFieldsEnd + iota
	FieldSpill
	FieldEstimate
	FieldNodePeak // memory used on each node, which a spill may have held down
	FieldNodeEstimate
	FieldHosts // with the coordinator
	numericFieldsEnd
)

// Text that differs from row to row.
const (
	FieldID = numericFieldsEnd + iota
	FieldIDPart
	FieldTask // with FieldTransaction, identifies a query whose attempts have different ids
	FieldTransaction
	FieldTemplate
	FieldSession
	FieldQueryGroup
	FieldSQLText
	FieldErrorText
	perRowFieldsEnd
)

// Text that many rows share, and that is interpreted once for each combination.
const (
	FieldClass = perRowFieldsEnd + iota
	FieldUser
	FieldUserGroups
	FieldUserRoles
	FieldStatement
	FieldSlotCount
	FieldPythonUDF
	FieldMainClusterOnly
	FieldSuperuser
	FieldPool
	FieldMemLimit
	FieldThreads
	FieldClientTags
	FieldSessionPriority
	FieldTrivial
	FieldCoordinatorOnly
	FieldMaxHosts
	FieldFixedMemory
	FieldQueue
	FieldCluster
	FieldStatus
	FieldCached
	FieldAborted
	FieldSucceeded
	FieldExecuting
	FieldInstance
	FieldClusterSize
	// FirstVendorField is the first of the shared fields whose meaning a Source defines.
	FirstVendorField
	fieldCount = FirstVendorField + 8
)

// Units, as multiples of a microsecond or a byte.
const (
	Microseconds = float64(model.Microsecond)
	Milliseconds = float64(model.Millisecond)
	Seconds      = float64(model.Second)
	Bytes        = 1.0
	KiB          = float64(model.KiB)
	MiB          = float64(model.MiB)
	// Count is the unit of a plain number.
	Count = 1.0
)

// Column gives a field its name and unit in one source.
type Column struct {
	name  string
	field Field
	unit  float64
}

// ownColumns are those of wlmsim's own format. They may also be added to a vendor's.
var ownColumns = []Column{
	{"arrival", FieldArrival, Seconds}, {"work_s", FieldWork, Seconds}, {"run_s", FieldRun, Seconds}, {"wait_s", FieldWait, Seconds}, {"lock_s", FieldLock, Seconds},
	{"cpu_s", FieldCPU, Seconds}, {"lost_s", FieldLost, Seconds}, {"lost_after_s", FieldLostAfter, Seconds},
	{"memory_mb", FieldMemory, MiB}, {"spill_mb", FieldSpill, MiB}, {"memory_estimate_mb", FieldEstimate, MiB},
	{"id", FieldID, 0}, {"template", FieldTemplate, 0}, {"session", FieldSession, 0},
	{"class", FieldClass, 0}, {"user", FieldUser, 0}, {"user_groups", FieldUserGroups, 0}, {"user_roles", FieldUserRoles, 0}, {"query_group", FieldQueryGroup, 0},
	{"statement", FieldStatement, 0}, {"slot_count", FieldSlotCount, 0}, {"python_udf", FieldPythonUDF, 0}, {"superuser", FieldSuperuser, 0},
	{"main_cluster_only", FieldMainClusterOnly, 0}, {"pool", FieldPool, 0}, {"mem_limit_mb", FieldMemLimit, 0}, {"mt_dop", FieldThreads, 0},
	{"client_tags", FieldClientTags, 0}, {"session_priority", FieldSessionPriority, 0},
	{"trivial", FieldTrivial, 0}, {"coordinator_only", FieldCoordinatorOnly, 0}, {"max_hosts", FieldMaxHosts, 0}, {"fixed_memory", FieldFixedMemory, 0},
	{"queue", FieldQueue, 0}, {"cluster", FieldCluster, 0}, {"status", FieldStatus, 0},
}

// mappableColumns are what a column map may name.
var mappableColumns = slices.Concat(ownColumns, []Column{
	{"start", FieldStarted, Seconds}, {"end", FieldEnded, Seconds}, {"elapsed_s", FieldElapsed, Seconds}, {"cached", FieldCached, 0}, {"sql", FieldSQLText, 0},
})

func listColumnNames(columns []Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// NewColumn returns the column with a name that holds a field. unit is 0 for text and timestamps.
func NewColumn(name string, f Field, unit float64) Column { return Column{name, f, unit} }
