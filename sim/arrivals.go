package sim

import (
	"wlmsim/model"
)

// arrivalState holds the queries that have yet to arrive, and counts those in the system.
type arrivalState struct {
	// pending is the source's current batch, of which the first takenCount have arrived.
	pending     []model.Query
	takenCount  int
	nextArrival model.Time
	// dueArrivals holds the queries that were waiting for another to end, by arrival.
	dueArrivals taskHeap
	// peakTime is the first instant at which liveCount reached peakLiveCount.
	liveCount, peakLiveCount int
	peakTime, lastEnd        model.Time
}

// takeArrival returns a task for the next query of the source.
func (e *Engine) takeArrival() *Task {
	e.reserveTask()
	pending, next := e.pending, e.takenCount+1
	task := e.slab.takeTask(&pending[next-1])
	if e.takenCount = next; next < len(pending) {
		e.nextArrival = pending[next].Arrival
	} else {
		e.refillArrivals()
	}
	return task
}

//go:noinline
func (e *Engine) refillArrivals() {
	e.nextArrival, e.takenCount = model.Never, 0
	if e.pending = e.setup.Source.NextBatch(); len(e.pending) > 0 && e.err == nil {
		e.nextArrival = e.pending[0].Arrival
	}
}

// scheduleFollowUps makes the queries that were waiting for the ended task due.
//
//go:noinline
func (e *Engine) scheduleFollowUps(ended *Task) {
	followUps := e.setup.Source.GetFollowUps(&ended.Query, e.policyContext.Now, ended.Outcome)
	for i := range followUps {
		at := max(followUps[i].Arrival, e.policyContext.Now)
		e.reserveTask()
		e.dueArrivals.pushTask(int64(at), e.slab.takeTask(&followUps[i]))
		e.timer = min(e.timer, at)
	}
}

func (e *Engine) admitDueArrivals() {
	for now := int64(e.policyContext.Now); e.dueArrivals.getMinKey() == now; {
		task := e.dueArrivals.entries[0].task
		e.dueArrivals.removeTask(task)
		e.setTimer()
		task.Arrival = e.policyContext.Now
		e.routeArrival(task, e.dueArrivals.getMinKey() != now)
	}
}

// routeArrival routes a new task to its wait list. isLast is true if nothing else arrives in this instant.
func (e *Engine) routeArrival(task *Task, isLast bool) {
	if e.layout.AdmitsEachArrival && e.needsAdmission {
		e.runAdmission()
	}
	if e.liveCount++; e.liveCount > e.peakLiveCount {
		e.peakLiveCount, e.peakTime = e.liveCount, e.policyContext.Now
	}
	if rejection := e.policy.RouteTask(task, &e.policyContext); rejection != "" {
		task.Queue, task.Reason = e.layout.WaitLists[task.WaitList], rejection
		e.endTask(task, model.Rejected)
		return
	}
	if !isLast || len(e.heads) > 0 || e.observer != nil {
		e.enqueueTask(task, task.WaitList)
	} else {
		e.admitAlone(task)
	}
}
