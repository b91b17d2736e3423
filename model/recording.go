package model

import (
	"time"
)

// Unknown is the sentinel in a Row for a time or size that was not recorded. Zero is a real value.
const Unknown = -1

// MetricNames are the figures of a whole query that monitoring rules can test but that the model does
// not produce. A class or a trace may supply them.
var MetricNames = []string{
	"segment_execution_time", "query_cpu_time", "query_cpu_usage_percent", "query_blocks_read", "cpu_skew", "io_skew",
	"scan_row_count", "join_row_count", "nested_loop_join_row_count", "return_row_count",
	"spectrum_scan_row_count", "spectrum_scan_size_mb",
}

// A Recording is a trace as it was read: what happened, before any model is applied.
type Recording struct {
	// Start is the clock time of instant 0, or the zero time if arrivals were plain seconds.
	Start time.Time
	// Rows are in order of arrival.
	Rows     []Row
	Profiles []Profile
	// The names that rows refer to by index. Index 0 of each is the blank name.
	Templates, Queues, Clusters []string
	Sessions                    Names
	IDs                         Labels
	// Metrics has a value for each row, or NaN, under each of MetricNames that the trace supplies.
	Metrics map[string][]float32
	// Lost has, by a row's ID, what it ran before it was restarted. That lies within its Lock.
	Lost map[Label]Attempt
}

// An Attempt is a run whose work was discarded. It began some time after the query's arrival.
type Attempt struct{ After, Run Time }

// AddLostAttempt records an attempt of a row, if it has an ID. Several count as one, from the first on.
func (r *Recording) AddLostAttempt(id Label, attempt Attempt) {
	if id == 0 || attempt.Run <= 0 {
		return
	}
	if r.Lost == nil {
		r.Lost = map[Label]Attempt{}
	}
	if first, exists := r.Lost[id]; exists {
		attempt = Attempt{first.After, first.Run + attempt.Run}
	}
	r.Lost[id] = attempt
}

// A Row is one recorded query. It holds no pointer, so the garbage collector never scans a trace.
// It ran from Arrival+Wait+Lock for Run. Unless it completed, Run is only a lower bound of what it needed.
type Row struct {
	Arrival, Wait, Run, Work Time
	// CPU is the processor time over the whole cluster. It is zero only if it was not recorded.
	CPU Time
	// Lock is time before running that is neither a wait for admission nor work, such as a wait
	// for a lock. It is zero if there was none.
	Lock                       Time
	Memory, Spill              Bytes
	ID                         Label
	Profile, Template, Session int32
	Queue, Cluster             int16
	Outcome                    Outcome
	// Failed marks a query that ended in an error of its own. It would again, after the same work,
	// so its Outcome is Completed.
	Failed bool
}

// GetStatus returns how the query ended, in a word.
func (r *Row) GetStatus() string {
	if r.Failed {
		return "failed"
	}
	return r.Outcome.String()
}
