package sim

import "math"

// A task can be in two heaps at once, and remembers its index in each.
const (
	byFinish = iota // a rate class's running tasks
	byTime          // timers, or tasks that are due to arrive
)

type heapEntry struct {
	key  int64
	task *Task
}

func (a heapEntry) isBefore(b heapEntry) bool {
	if a.key != b.key {
		return a.key < b.key
	}
	return a.task.IsOlder(&b.task.Query)
}

// taskHeap is a binary heap of tasks by key, then by age. It is typed because container/heap
// allocates for what is pushed.
type taskHeap struct {
	entries []heapEntry
	kind    uint8
}

// getMinKey returns the smallest key, or the largest possible one if the heap is empty.
func (h *taskHeap) getMinKey() int64 {
	if len(h.entries) == 0 {
		return math.MaxInt64
	}
	return h.entries[0].key
}

func (h *taskHeap) pushTask(key int64, task *Task) {
	h.entries = append(h.entries, heapEntry{})
	h.siftUp(len(h.entries)-1, heapEntry{key, task})
}

// removeTask moves the gap down to a leaf, then sifts the last entry up from there.
func (h *taskHeap) removeTask(task *Task) {
	kind, end := h.kind&1, len(h.entries)-1
	entries, hole := h.entries, int(task.heapIndex[kind])
	for child := 2*hole + 1; child < end; child = 2*hole + 1 {
		left, right := entries[child], entries[child+1]
		step := 0
		if right.key < left.key {
			step = 1
		}
		if right.key == left.key && right.task.IsOlder(&left.task.Query) {
			step = 1
		}
		if child += step; child == end {
			break
		}
		entries[hole] = entries[child]
		entries[hole].task.heapIndex[kind] = int32(hole)
		hole = child
	}
	h.entries = entries[:end]
	if hole < end {
		h.siftUp(hole, entries[end])
	}
}

func (h *taskHeap) siftUp(hole int, e heapEntry) {
	kind, entries := h.kind&1, h.entries
	for hole > 0 {
		parent := (hole - 1) / 2
		if !e.isBefore(entries[parent]) {
			break
		}
		entries[hole] = entries[parent]
		entries[hole].task.heapIndex[kind] = int32(hole)
		hole = parent
	}
	entries[hole] = e
	e.task.heapIndex[kind] = int32(hole)
}
