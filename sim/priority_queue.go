package sim

import (
	"math"
	"math/bits"

	"wlmsim/model"
)

// taskPriorityQueue is a min-priority queue of tasks by a non-negative key, whose last indexBits bits it ignores.
// The first inlineCapacity tasks are in an unordered array, whose minimum is found without a branch, and any more
// are in a heap.
type taskPriorityQueue struct {
	// minKey caches the smallest key. The last bits of every stored key hold its index in keys.
	minKey       priorityKey
	occupiedMask uint64
	// The entry at overflowIndex mirrors the minimum of overflow.
	keys     [inlineCapacity + 1]priorityKey
	tasks    [inlineCapacity + 1]*Task
	overflow taskHeap
}

type priorityKey int64

const (
	indexBits      = 4
	indexMask      = 1<<indexBits - 1
	inlineCapacity = indexMask
	overflowIndex  = inlineCapacity
	// emptyKey is above every key. As a float it is infinity, and as a time it is past the horizon.
	emptyKey = priorityKey(0x7ff << 52)
)

// encodeFloat uses the bits of value, which order as it does if it is not negative.
func encodeFloat(value float64) priorityKey { return priorityKey(math.Float64bits(value)) &^ indexMask }

func (k priorityKey) decodeFloat() float64 { return math.Float64frombits(uint64(k &^ indexMask)) }

func encodeTime(t model.Time) priorityKey { return priorityKey(t) << indexBits }

func (k priorityKey) decodeTime() model.Time { return model.Time(k >> indexBits) }

func newTaskPriorityQueue(kind uint8) taskPriorityQueue {
	q := taskPriorityQueue{minKey: emptyKey, overflow: taskHeap{kind: kind}}
	for i := range q.keys {
		q.keys[i] = emptyKey
	}
	return q
}

func (q *taskPriorityQueue) pushTask(task *Task, key priorityKey) {
	index := bits.TrailingZeros64(^q.occupiedMask|1<<overflowIndex) & indexMask
	key |= priorityKey(index)
	q.minKey = min(q.minKey, key)
	q.occupiedMask |= 1 << index
	q.keys[index], q.tasks[index], task.inlineIndex[q.overflow.kind&1] = key, task, uint8(index)
	if index == overflowIndex {
		q.overflow.pushTask(int64(key), task)
		q.mirrorOverflow()
	}
}

func (q *taskPriorityQueue) mirrorOverflow() {
	if len(q.overflow.entries) > 0 {
		top := q.overflow.entries[0]
		q.occupiedMask |= 1 << overflowIndex
		q.keys[overflowIndex], q.tasks[overflowIndex] = priorityKey(top.key), top.task
	}
}

// peekTask returns a task with the smallest key. The queue must not be empty.
func (q *taskPriorityQueue) peekTask() *Task { return q.tasks[q.minKey&indexMask] }

// popTask removes and returns the task that peekTask returns.
func (q *taskPriorityQueue) popTask() *Task {
	task := q.peekTask()
	q.removeAt(task, uint8(q.minKey&indexMask))
	return task
}

// popOldest removes and returns the oldest of the tasks that have the smallest key.
func (q *taskPriorityQueue) popOldest() *Task {
	smallest := q.minKey &^ indexMask
	oldest := q.popTask()
	if q.minKey&^indexMask != smallest {
		return oldest
	}
	q.pushTask(oldest, smallest)
	for i, key := range &q.keys {
		if key&^indexMask == smallest && q.tasks[i].IsOlder(&oldest.Query) {
			oldest = q.tasks[i]
		}
	}
	q.removeTask(oldest)
	return oldest
}

func (q *taskPriorityQueue) removeTask(task *Task) {
	q.removeAt(task, task.inlineIndex[q.overflow.kind&1])
}

func (q *taskPriorityQueue) removeAt(task *Task, index uint8) {
	q.occupiedMask &^= 1 << (index & indexMask)
	q.keys[index&indexMask] = emptyKey
	if index == overflowIndex {
		q.overflow.removeTask(task)
		q.mirrorOverflow()
	}
	k := &q.keys
	q.minKey = min(min(min(k[0], k[1]), min(k[2], k[3])), min(min(k[4], k[5]), min(k[6], k[7])))
	if q.occupiedMask >= 1<<8 {
		q.minKey = min(min(min(k[8], k[9]), min(k[10], k[11])), min(min(k[12], k[13]), min(k[14], k[15])), q.minKey)
	}
}
