package redshift

import (
	"wlmsim/model"
	"wlmsim/sim"
)

// In PolicyContext.BlockedResourceMask, bit i means that an earlier query waits for the slots of queue i on the main
// cluster. These are the other bits.
const (
	poolBlocked  uint64 = 1 << 62 // an earlier query waits for auto WLM's memory
	locksBlocked uint64 = 1 << 63 // some query has been refused a table lock
)

func (w *wlm) RouteTask(task *sim.Task, t *sim.PolicyContext) string {
	route := &w.routes[task.Profile]
	switch task.WaitList = getWaitList(route.queue, Normal, 0); {
	case route.isSlotsOnly:
		if route.timeout > 0 {
			task.TimerDeadline = route.getDeadline(task)
		}
	case route.exceedsSlots:
		return tooManySlots
	case w.config.Mode == Serverless && w.scaler.meter.isDisabled(t.Now):
		return overUsageLimit
	default:
		w.openRecord(task, route, t)
	}
	return ""
}

// resetRecord makes r the record of a query that has just arrived.
func (w *wlm) resetRecord(r *record, task *sim.Task, route *route) {
	*r = record{}
	r.enqueuedAt, r.timeoutAt, r.queue, r.priority, r.mayPreempt = task.Arrival, model.Never, route.queue, w.queues[route.queue].priority, true
}

// openRecord starts the record of a new query, and sends it to its lock wait list or its queue.
func (w *wlm) openRecord(task *sim.Task, route *route, t *sim.PolicyContext) {
	r := w.records.GetRecord(task)
	if w.resetRecord(r, task, route); w.queues[route.queue].pooled {
		r.estimate = w.auto.estimateGrant(task)
	}
	r.isShort = route.path&toShortQueue != 0 && w.sqa.predictsShort(task, route)
	if route.lockWaitList != 0 {
		task.WaitList, task.TimerDeadline = route.lockWaitList, route.getDeadline(task)
	} else {
		w.enqueueTask(task, r, t.Now)
	}
}

// enqueueTask sets the wait list, the rank and the timer of a query that is to wait in its record's queue.
func (w *wlm) enqueueTask(task *sim.Task, r *record, now model.Time) {
	route, q := &w.routes[task.Profile], &w.queues[r.queue]
	openPaths := route.path
	if !r.isShort {
		openPaths &^= toShortQueue
	}
	if !q.scales {
		openPaths &^= toScaling
	}
	task.WaitList, task.TimerDeadline, r.timeoutAt = getWaitList(r.queue, r.priority, openPaths), route.getDeadline(task), model.Never
	if q.pooled {
		task.Rank = w.auto.assignPass(r.priority)
	}
	if len(q.rules) > 0 {
		task.TimerDeadline = min(task.TimerDeadline, q.getNextCheck(r, w.sampleWaiting(task, r, now)))
	}
}

func (w *wlm) AdmitTask(task *sim.Task, t *sim.PolicyContext) sim.WaitReason {
	route := &w.routes[task.Profile]
	switch {
	case route.hasRecord(task):
		return w.admitWithRecord(task, route, t)
	case isBlocked(route.queue, t) || !route.allocator.tryAllocate(&task.Grant, route.slots):
		return w.refuseSlots(route.queue, t)
	case route.queueTimeout > 0:
		task.TimerDeadline = min(task.TimerDeadline, t.Now+route.queueTimeout)
	}
	return sim.Admitted
}

// admitWithRecord tries a query's own queue on the main cluster, then the short query queue, then the scaling
// clusters, and last preemption.
func (w *wlm) admitWithRecord(task *sim.Task, route *route, t *sim.PolicyContext) sim.WaitReason {
	r := w.records.GetRecord(task)
	if route.lockWaitList != 0 && !r.holdsLocks {
		if r.holdsLocks = w.writes.tryLock(task, t); !r.holdsLocks {
			return waitsForLock
		}
		r.enqueuedAt = t.Now
		w.enqueueTask(task, r, t.Now)
		return sim.Forwarded
	}
	if route.path == underUDFLimit && w.freeUDFSlots == 0 {
		return waitsForUDF
	}
	if w.queues[r.queue].pooled {
		isFirst := w.auto.isFirstInOrder(task, t)
		if (!isFirst || !w.tryReserveBase(task, r)) && !w.tryOverflow(task, route, r, t) {
			return w.auto.refuseTask(task, r, t, isFirst)
		}
	} else if (isBlocked(r.queue, t) || !w.selectBaseAllocator(r.queue).tryAllocate(&task.Grant, route.slots)) && !w.tryOverflow(task, route, r, t) {
		return w.refuseSlots(r.queue, t)
	}
	w.beginAttempt(task, route, r, t.Now)
	return sim.Admitted
}

// tryOverflow reserves capacity in the short query queue or on a scaling cluster.
func (w *wlm) tryOverflow(task *sim.Task, route *route, r *record, t *sim.PolicyContext) bool {
	if r.isShort && w.sqa.tryReserve(task, r) {
		return true
	}
	return route.path&toScaling != 0 && w.queues[r.queue].scales && w.scaler.tryReserve(task, r, t)
}

// beginAttempt updates the accounting for a task that has just been granted capacity, and sets its timer.
func (w *wlm) beginAttempt(task *sim.Task, route *route, r *record, now model.Time) {
	q := &w.queues[task.Grant.Queue]
	if route.path == underUDFLimit {
		w.freeUDFSlots--
	}
	if w.scaler != nil {
		w.scaler.meter.beginQuery(task.Grant.Group, now)
	}
	r.isShort, r.interrupted = false, false
	if q.timeout > 0 {
		r.timeoutAt = now + q.timeout
	}
	task.TimerDeadline = min(route.getDeadline(task), r.timeoutAt)
	if len(q.rules) > 0 {
		task.TimerDeadline = min(task.TimerDeadline, q.getNextCheck(r, w.sampleAtStart(task, r, now)))
	}
}

func (w *wlm) ReleaseTask(task *sim.Task, t *sim.PolicyContext) {
	if route := &w.routes[task.Profile]; !route.hasRecord(task) {
		route.allocator.free += route.slots
	} else {
		w.endAttempt(task, route, t)
	}
}

// endAttempt takes back the grant of a task that has a record, and reverses the accounting of beginAttempt.
func (w *wlm) endAttempt(task *sim.Task, route *route, t *sim.PolicyContext) {
	if grant := &task.Grant; grant.Slots > 0 {
		w.getAllocator(grant.Group, grant.Queue).free += grant.Slots
	} else {
		w.auto.releaseGrant(task, t.Now)
	}
	if route.path == underUDFLimit {
		w.freeUDFSlots++
	}
	if w.scaler != nil {
		w.scaler.meter.endQuery(task.Grant.Group, t.Now)
	}
	if w.sqa != nil && !w.records.GetRecord(task).interrupted {
		w.sqa.observeRunTime(task, t.Now)
	}
}

// getDeadline returns when statement_timeout cancels a query.
func (r *route) getDeadline(task *sim.Task) model.Time {
	if r.timeout == 0 {
		return model.Never
	}
	return task.Arrival + r.timeout
}
