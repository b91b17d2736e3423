package history

import (
	"cmp"
	"maps"
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
)

// QueueUsage is what the recording shows of one queue's limits.
type QueueUsage struct {
	// MaxRunning is the most slots in use at once. IsSaturated is true if queries waited at that level.
	MaxRunning  int
	IsSaturated bool
	// MaxWaiting is the longest queue length, and MaxWait the longest wait of a query that then ran.
	MaxWaiting int
	MaxWait    model.Time
	// MaxReadRun is the longest run of a completed query that a timeout would apply to.
	MaxReadRun model.Time
	// Scaled is true if a query ran on a scaling cluster.
	Scaled bool
}

// A wait of minSlotWait may have been for a slot, and one of minQueuedWait is too long to be a client's own overhead.
const (
	minSlotWait   = 50 * model.Millisecond
	minQueuedWait = model.Second
)

// An intervalSet counts the intervals that cover an instant. Their starts and ends are sorted separately.
type intervalSet struct{ from, until []model.Time }

func (s *intervalSet) addInterval(from, until model.Time) {
	s.from, s.until = append(s.from, from), append(s.until, until)
}

// findMaxOverlap sorts the intervals, and returns the most that overlap.
func (s *intervalSet) findMaxOverlap() (peak int) {
	slices.Sort(s.from)
	slices.Sort(s.until)
	endedCount := 0
	for i, start := range s.from {
		for endedCount < len(s.until) && s.until[endedCount] <= start {
			endedCount++
		}
		peak = max(peak, i+1-endedCount)
	}
	return peak
}

// countOverlapAt returns the number of intervals that cover t. findMaxOverlap must have sorted them.
func (s *intervalSet) countOverlapAt(t model.Time) int {
	startedCount, _ := slices.BinarySearch(s.from, t+1)
	endedCount, _ := slices.BinarySearch(s.until, t+1)
	return startedCount - endedCount
}

// MeasureUsage returns the usage of queueCount queues. getIndex maps a recorded queue to one of them, or to -1.
// adjustRow, if not nil, changes a copy of each row before it is measured.
func (rec *Recording) MeasureUsage(queueCount int, getIndex func(queue int16) int, adjustRow func(*model.Row)) []QueueUsage {
	usages := make([]QueueUsage, queueCount)
	running := make([]intervalSet, queueCount)
	waiting := make([]intervalSet, queueCount)
	rowCounts := make([]int, queueCount)
	for i, queue := range rec.HomeQueues {
		if index := getIndex(queue); index >= 0 {
			rowCounts[index] += rec.RowCounts[i]
		}
	}
	for index, count := range rowCounts {
		running[index] = intervalSet{make([]model.Time, 0, count), make([]model.Time, 0, count)}
	}
	iterateRows := func(visit func(index int, row *model.Row)) {
		var row model.Row // outside the loop, since it escapes to the heap
		for _, row = range rec.Rows {
			if index := getIndex(row.Queue); index >= 0 {
				if adjustRow != nil {
					adjustRow(&row)
				}
				visit(index, &row)
			}
		}
	}
	iterateRows(func(index int, row *model.Row) {
		u, p := &usages[index], &rec.Profiles[row.Profile]
		if row.Wait >= minQueuedWait {
			waiting[index].addInterval(workload.GetStartTime(row)-row.Wait, workload.GetStartTime(row))
		}
		if row.Run <= 0 {
			return
		}
		u.MaxWait = max(u.MaxWait, row.Wait)
		u.Scaled = u.Scaled || row.Cluster != 0 && rec.Clusters[row.Cluster] != "secondary"
		if row.Outcome == model.Completed && p.Statement == model.Select && row.Lock == 0 {
			u.MaxReadRun = max(u.MaxReadRun, row.Run)
		}
		// Trimmed, since rounded times make one query seem to overlap the next.
		for range max(1, p.SlotCount) {
			if row.Cluster == 0 {
				running[index].addInterval(workload.GetStartTime(row), workload.GetEndTime(row)-min(row.Run/4, model.Millisecond))
			}
		}
	})
	// The peak overshoots when start times are inexact, so prefer the concurrency at which long waits ended.
	waitByConcurrency := make([]map[int]float64, queueCount)
	for index := range usages {
		usages[index].MaxRunning, usages[index].MaxWaiting, waitByConcurrency[index] = running[index].findMaxOverlap(), waiting[index].findMaxOverlap(), map[int]float64{}
	}
	iterateRows(func(index int, row *model.Row) {
		if row.Wait >= minSlotWait && row.Run > 0 && row.Cluster == 0 {
			waitByConcurrency[index][running[index].countOverlapAt(workload.GetStartTime(row)+min(row.Run/2, minSlotWait))] += row.Wait.ToSeconds()
		}
	})
	for index := range usages {
		const minWaitCount = 20
		u := &usages[index]
		if len(waitByConcurrency[index]) > 0 && len(waiting[index].from) >= minWaitCount {
			modalConcurrency := slices.MaxFunc(slices.Sorted(maps.Keys(waitByConcurrency[index])), func(a, b int) int {
				return cmp.Compare(waitByConcurrency[index][a], waitByConcurrency[index][b])
			})
			if 2*modalConcurrency >= u.MaxRunning {
				u.MaxRunning = modalConcurrency
			}
		}
		u.IsSaturated = waitByConcurrency[index][u.MaxRunning] > 0
	}
	return usages
}
