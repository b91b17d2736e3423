package sim

import (
	"wlmsim/model"
)

// A queue is the engine's counters for one of Layout.Queues.
type queue struct {
	Usage
	index int32
	// lastGroup is the last group in which a grant uses the queue's own capacity. Added clusters have their own.
	lastGroup        int32
	waiting, running int
}

// A waitList is a FIFO list of waiting tasks.
type waitList struct {
	head, tail *Task
	length     int
	queue      *queue
	index      int32
	// reason is why its head was last refused, and refusedRound the admission round in which that was.
	reason       WaitReason
	refusedRound uint64
	// updatedAt is the instant up to which its waiting time is in queue.Waiting.
	updatedAt model.Time
}

// admissionState holds the tasks that wait for admission.
type admissionState struct {
	waitLists []waitList
	// heads has the first task of each non-empty wait list.
	heads                  []*Task
	round, enqueueSequence uint64
	// needsAdmission is true if something has changed that may let a waiting task start.
	needsAdmission bool
}

// CountWaiting implements State.
func (a *admissionState) CountWaiting(waitListIndex int32) int {
	return a.waitLists[waitListIndex].length
}

// accrueWaiting adds the waiting time since the list last changed.
func (l *waitList) accrueWaiting(now model.Time) {
	if now != l.updatedAt {
		l.queue.Waiting[l.reason] += float64(l.length) * float64(now-l.updatedAt)
		l.updatedAt = now
	}
}

// enqueueTask appends task to a wait list, and schedules its timer.
func (e *Engine) enqueueTask(task *Task, waitListIndex int32) {
	l, now := &e.waitLists[waitListIndex], e.policyContext.Now
	e.enqueueSequence++
	task.Phase, task.Since, task.Queue, task.enqueueSequence = Waiting, now, l.queue.index, e.enqueueSequence
	task.waitList, task.next, task.prev = l, nil, l.tail
	l.queue.waiting++
	if l.tail == nil {
		l.head, l.updatedAt, l.refusedRound = task, now, 0
		e.heads, e.needsAdmission = append(e.heads, task), true
	} else {
		l.accrueWaiting(now)
		l.tail.next = task
		if !e.needsAdmission {
			l.queue.PeakWaiting = max(l.queue.PeakWaiting, l.queue.waiting)
		}
	}
	l.tail = task
	l.length++
	e.emitTaskEvent(Enqueued, task)
	e.scheduleTimer(task)
}

// removeWaitingTask removes task from any index of its wait list.
func (e *Engine) removeWaitingTask(task *Task) {
	l := task.waitList
	l.accrueWaiting(e.policyContext.Now)
	l.queue.waiting--
	l.length--
	if task.next == nil {
		l.tail = task.prev
	} else {
		task.next.prev = task.prev
	}
	if task.prev != nil {
		task.prev.next = task.next
	} else {
		l.head = task.next
		e.replaceHead(task, task.next)
	}
	if e.observer != nil {
		e.emitEvent(Event{Kind: Dequeued, Task: task, WaitList: l.index, Queue: l.queue.index})
	}
}

// replaceHead replaces task in heads with next, or removes it if next is nil.
func (a *admissionState) replaceHead(task, next *Task) {
	heads, i := a.heads, 0
	for heads[i] != task {
		i++
	}
	if heads[i] = next; next == nil {
		for ; i+1 < len(heads); i++ {
			heads[i] = heads[i+1]
		}
		a.heads = heads[:i]
	}
}

// runAdmission offers the heads of the wait lists to the policy, by rank and then in order of enqueueing,
// until every list is empty or has been refused in this round.
func (e *Engine) runAdmission() {
	e.startRound()
	e.finishRound()
}

func (e *Engine) finishRound() {
	e.sortHeads()
	for index := 0; index < len(e.heads); index++ {
		task := e.heads[index]
		if task.waitList.refusedRound == e.round {
			continue
		}
		if reason := e.policy.AdmitTask(task, &e.policyContext); reason == Admitted {
			e.removeWaitingTask(task)
			e.startAttempt(task)
		} else if !e.deferTask(task, reason) {
			continue
		}
		e.sortHeads()
		index = -1
	}
	e.needsAdmission = false
}

// admitAlone runs the admission round of a new task while no other waits. Most such tasks start at once, so one is
// linked into its wait list only if it does not.
//
//go:noinline
func (e *Engine) admitAlone(task *Task) {
	l := &e.waitLists[task.WaitList]
	task.Phase, task.Since, l.length = Waiting, e.policyContext.Now, 1
	task.Queue, e.needsAdmission = l.queue.index, false
	e.startRound()
	reason := e.policy.AdmitTask(task, &e.policyContext)
	if l.length = 0; reason == Admitted {
		e.startAttempt(task)
		return
	}
	e.enqueueTask(task, l.index)
	e.deferTask(task, reason)
	e.finishRound()
}

// deferTask executes any decision but Admitted about the head of a wait list, and reports whether the heads changed.
func (e *Engine) deferTask(task *Task, reason WaitReason) bool {
	if reason != Forwarded {
		return e.recordRefusal(task, reason)
	}
	e.removeWaitingTask(task)
	e.enqueueTask(task, task.WaitList)
	return true
}

func (e *Engine) startRound() {
	e.round++
	e.policyContext.BlockedResourceMask = 0
}

// sortHeads is an insertion sort, since all but the few heads that have changed are in order.
func (a *admissionState) sortHeads() {
	heads := a.heads
	for i := 1; i < len(heads); i++ {
		for k := i; k > 0 && heads[k].isAheadOf(heads[k-1]); k-- {
			heads[k], heads[k-1] = heads[k-1], heads[k]
		}
	}
}

func (task *Task) isAheadOf(other *Task) bool {
	return task.Rank < other.Rank || task.Rank == other.Rank && task.enqueueSequence < other.enqueueSequence
}

// recordRefusal also executes a Preempted, which starts a new round. It reports whether it did.
func (e *Engine) recordRefusal(task *Task, reason WaitReason) bool {
	l := task.waitList
	if reason != l.reason {
		l.accrueWaiting(e.policyContext.Now)
		l.reason = reason
	}
	l.refusedRound = e.round
	l.queue.PeakWaiting = max(l.queue.PeakWaiting, l.queue.waiting)
	if e.observer != nil {
		e.emitEvent(Event{Kind: Refused, Task: task, WaitList: l.index, Queue: l.queue.index, WaitReason: reason})
	}
	preempted := e.policyContext.Preempted
	if preempted != nil {
		e.fireTimer(preempted)
		e.startRound()
	}
	return preempted != nil
}
