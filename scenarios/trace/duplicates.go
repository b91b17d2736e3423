package trace

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/workload"
)

// sortEntry is a sort key and the index of its row.
type sortEntry struct {
	key int64
	row int32
}

// maxAttemptGap is the most time between the end of one attempt and the arrival of the next. Further
// apart, an id has been used again.
const maxAttemptGap = model.Minute

// An arrivalRange is the closed interval from the first arrival of some rows to the last.
type arrivalRange struct{ from, until model.Time }

// warnOfOverlap warns if the rows from firstRow on, which are one file's, may duplicate an earlier file's undetectably.
func (r *reader) warnOfOverlap(firstRow int) {
	arrivals := arrivalRange{math.MaxInt64, math.MinInt64}
	for i := firstRow; i < len(r.keys); i++ {
		if r.keys[i] == 0 {
			arrivals = arrivalRange{min(arrivals.from, r.Rows[i].Arrival), max(arrivals.until, r.Rows[i].Arrival)}
		}
	}
	overlapsRange := func(other arrivalRange) bool { return arrivals.from <= other.until && other.from <= arrivals.until }
	if !r.hasOverlap && slices.ContainsFunc(r.unkeyedRanges, overlapsRange) {
		r.hasOverlap = true
		r.addWarning(diagnostic.Duplicate, "its times overlap an earlier file's, and the rows have no id, so a query that is in both counts twice; export the id too")
	}
	r.unkeyedRanges = append(r.unkeyedRanges, arrivals)
}

// findDuplicateCandidates returns the rows whose key may be another's too. Most keys are not, and so need no sorting.
func findDuplicateCandidates(keys []uint64) (order []sortEntry) {
	// A counting filter with 16 bits for each row: a key's bit is set in seen at its first occurrence, and in repeated at its second.
	type word struct{ seen, repeated uint64 }
	words := make([]word, len(keys)/4+1)
	locateBit := func(key uint64) (*word, uint64) {
		hash := model.MixSeed(0, key)
		wordIndex, _ := bits.Mul64(hash, uint64(len(words)))
		return &words[wordIndex], 1 << (hash % 64)
	}
	for _, key := range keys {
		w, bit := locateBit(key)
		w.repeated |= w.seen & bit
		w.seen |= bit
	}
	for i, key := range keys {
		if w, bit := locateBit(key); key != 0 && w.repeated&bit != 0 {
			order = append(order, sortEntry{int64(key), int32(i)})
		}
	}
	return order
}

// mergeDuplicateRows makes one row of each query's, and marks the others as omitted.
func (r *reader) mergeDuplicateRows(skipReasons []SkipReason) {
	order := findDuplicateCandidates(r.keys)
	r.keys = nil
	slices.SortFunc(order, func(a, b sortEntry) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(r.Rows[a.row].Arrival, r.Rows[b.row].Arrival), cmp.Compare(a.row, b.row))
	})
	// Each pass tries to merge a row into the latest earlier row of its query that is still kept.
	runMergePass := func(reason SkipReason, merge func(into, row *model.Row) bool) {
		var into sortEntry
		for _, entry := range order {
			switch {
			case skipReasons[entry.row] != notSkipped:
			case entry.key == into.key && merge(&r.Rows[into.row], &r.Rows[entry.row]):
				skipReasons[entry.row] = reason
			default:
				into = entry
			}
		}
	}
	runMergePass(SkipDuplicate, r.mergeSameAttempt)
	if r.hasPlanRows() {
		runMergePass(skipAttempt, r.mergePlan)
		r.subtractStatementWaits()
	} else if r.Source.HasAttemptRows {
		runMergePass(skipAttempt, r.mergeAttempt)
	}
}

func (r *reader) hasSameID(a, b *model.Row) bool {
	return bytes.Equal(r.IDs.GetBytes(a.ID), r.IDs.GetBytes(b.ID))
}

// mergeSameAttempt merges a row for the same attempt: from another export, or from another node.
func (r *reader) mergeSameAttempt(into, row *model.Row) bool {
	overlaps := r.Source.HasAttemptRows && !r.hasPlanRows() && row.Queue == into.Queue && (row.Arrival < workload.GetEndTime(into) || into.Outcome == model.Unfinished)
	if row.Arrival != into.Arrival && !overlaps || !r.hasSameID(row, into) {
		return false
	}
	switch {
	case r.Source.Engine == "" && into.Outcome != model.Unfinished && row.Outcome != model.Unfinished:
		return row.Run == into.Run && row.Work == into.Work // an id of the user's own need not be unique
	case into.Outcome == model.Unfinished && (row.Outcome != model.Unfinished || workload.GetEndTime(row) > workload.GetEndTime(into)):
		*into = *row // a later export saw more of it
	case overlaps && row.Outcome != model.Unfinished:
		// The query runs once every node has admitted it.
		start, end := max(workload.GetStartTime(into), workload.GetStartTime(row)), max(workload.GetEndTime(into), workload.GetEndTime(row))
		if into.Wait == model.Unknown {
			start = workload.GetStartTime(into)
		} else {
			into.Wait = start - into.Arrival - into.Lock
		}
		into.Run, into.Memory, into.Spill = end-start, max(into.Memory, row.Memory), max(into.Spill, row.Spill)
	}
	return true
}

// mergeAttempt merges a query's next attempt. The query keeps its first arrival and queue, and
// the sum of its waits. The time of an attempt that was discarded is not work.
func (r *reader) mergeAttempt(into, row *model.Row) bool {
	if row.Arrival > workload.GetEndTime(into)+maxAttemptGap {
		return false
	}
	first := *into
	*into = *row
	into.Arrival, into.ID, into.Profile = first.Arrival, first.ID, first.Profile
	if first.Wait != model.Unknown {
		into.Wait = first.Wait + max(0, row.Wait)
	}
	if restarted := first.Outcome == model.Cancelled || !r.hasSameID(row, &first); restarted {
		r.Wasted += max(0, first.Run)
		r.AddLostAttempt(first.ID, model.Attempt{After: workload.GetStartTime(&first) - first.Arrival, Run: first.Run})
		if q := &r.QueueInfos[first.Queue]; row.Queue != first.Queue && (q.HopAfter == 0 || first.Run < q.HopAfter) {
			q.HopAfter, q.HopTo = max(0, first.Run), row.Queue
		}
	} else {
		into.Run, into.CPU = max(0, first.Run)+max(0, row.Run), first.CPU+row.CPU
		into.Memory, into.Spill = max(first.Memory, row.Memory), max(first.Spill, row.Spill)
	}
	if !r.QueueInfos[first.Queue].ShortQuery {
		into.Queue = first.Queue
	}
	into.Lock = max(0, workload.GetEndTime(row)-into.Arrival-max(0, into.Wait)-max(0, into.Run))
	return true
}
