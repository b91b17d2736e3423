package vertica

import (
	"cmp"
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/model/workload"
	"wlmsim/scenarios/history"
	"wlmsim/sim/vertica"
)

// minFixedMemoryBound is the first nonzero bound that findFixedMemoryBound tries. It doubles the bound after each failure.
const minFixedMemoryBound = 16 * model.MiB

// roundingMargin is subtracted from each end time, since rounded times make one query seem to overlap the next.
const roundingMargin = 2 * model.Millisecond

// A memoryEvent is the start or the end of a recorded query, with the memory that it requires on one node.
type memoryEvent struct {
	at             model.Time
	requiredMemory model.Bytes
	isStart        bool
}

// markFixedPlans sets FixedMemory on the smallest queries of each pool that ran more queries at once than it
// has budgets for. The history does not say which plans asked for less than a budget, but some must have.
func markFixedPlans(rec *history.Recording, c *vertica.Config) {
	if rec.Cluster.Nodes == 0 || rec.Source.IsOwnFormat() {
		return
	}
	pools, sizings, nodes := c.ListAllPools(), c.ListSizings(rec.Cluster), model.Bytes(rec.Cluster.Nodes)
	poolIndices := make([]int, len(rec.Queues))
	for queue, name := range rec.Queues {
		poolIndices[queue] = vertica.FindPoolIndex(pools, name)
	}
	events := make([][]memoryEvent, len(pools))
	for i := range rec.Rows {
		if row := &rec.Rows[i]; poolIndices[row.Queue] >= 0 && row.Run > roundingMargin && row.Memory >= 0 {
			events[poolIndices[row.Queue]] = append(events[poolIndices[row.Queue]],
				memoryEvent{workload.GetStartTime(row), row.Memory / nodes, true}, memoryEvent{workload.GetEndTime(row) - roundingMargin, row.Memory / nodes, false})
		}
	}
	bounds := make([]model.Bytes, len(pools))
	for i := range pools {
		bounds[i] = findFixedMemoryBound(events[i], sizings[i])
	}
	fixedProfiles, fixedCount := map[int32]int32{}, 0
	for i := range rec.Rows {
		row := &rec.Rows[i]
		if pool := poolIndices[row.Queue]; pool < 0 || row.Memory < 0 || row.Memory/nodes >= bounds[pool] {
			continue
		}
		if _, exists := fixedProfiles[row.Profile]; !exists {
			fixedProfiles[row.Profile] = rec.CopyProfile(row.Profile)
			rec.Profiles[fixedProfiles[row.Profile]].FixedMemory = true
		}
		rec.MoveRow(row, fixedProfiles[row.Profile])
		fixedCount++
	}
	if fixedCount > 0 {
		rec.Notes = append(rec.Notes, fmt.Sprintf("More queries ran at once than their pools have budgets for, so the smallest %s are taken to ask for "+
			"just the memory that they need (fixed_memory in the trace).", textfmt.FormatCount(int64(fixedCount))))
	}
}

// findFixedMemoryBound returns the first bound for which the pool admits every query at its recorded start, if a query
// that requires less than the bound requests only that. It is zero if full budgets fit, and at most sizing.Budget.
func findFixedMemoryBound(events []memoryEvent, sizing vertica.Sizing) model.Bytes {
	slices.SortFunc(events, func(a, b memoryEvent) int { return cmp.Compare(a.at, b.at) })
	admitsAll := func(bound model.Bytes) bool {
		var used model.Bytes
		for _, e := range events {
			grant := sizing.Budget
			if e.requiredMemory < bound {
				grant = e.requiredMemory
			}
			if !e.isStart {
				grant = -grant
			} else if used > sizing.Threshold || used+grant > sizing.Max {
				return false
			}
			used += grant
		}
		return true
	}
	bound := model.Bytes(0)
	for bound < sizing.Budget && !admitsAll(bound) {
		bound = min(max(minFixedMemoryBound, 2*bound), sizing.Budget)
	}
	return bound
}
