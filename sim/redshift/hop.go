package redshift

import (
	"wlmsim/model"
	"wlmsim/sim"
)

// A statementKind is a row of AWS's table of what timeouts and rules do to a statement.
type statementKind uint8

const (
	readStatement   statementKind = iota // read-only
	ctasStatement                        // CTAS
	writeStatement                       // INSERT, UPDATE, DELETE, MERGE and UNLOAD
	udfStatement                         // any of those, with a user-defined function
	exemptStatement                      // COPY and maintenance
)

func getStatementKind(p *model.Profile) statementKind {
	kind := exemptStatement
	switch p.Statement {
	case model.Select:
		kind = readStatement
	case model.CTAS:
		kind = ctasStatement
	case model.Insert, model.Update, model.Delete, model.Merge, model.Unload:
		kind = writeStatement
	default:
		return kind
	}
	if p.PythonUDF || p.UDF {
		return udfStatement
	}
	return kind
}

// hopCounts counts the outcomes of a queue's timeout and hop rules. lostRunTime is the run time that they discarded.
type hopCounts struct {
	reassigned, restarted, cancelled, continued int64
	lostRunTime                                 model.Time
}

// Reasons for cancelling a query.
const (
	byStatementTimeout = "statement_timeout"
	byWLMTimeout       = "WLM timeout on a write or a UDF, which cannot hop"
	byNoTarget         = "WLM timeout, with no later queue to hop to"
	byNarrowTarget     = "hopped to a queue with fewer slots than its slot_count"
)

// HandleTimer implements sim.TimerHandler.
func (w *wlm) HandleTimer(task *sim.Task, t *sim.PolicyContext) sim.TimerDecision {
	route, r := &w.routes[task.Profile], w.records.GetRecord(task)
	if !route.hasRecord(task) {
		if w.resetRecord(r, task, route); task.Phase == sim.Running && route.queueTimeout > 0 {
			r.timeoutAt = task.AttemptStart + route.queueTimeout
		}
	}
	var decision sim.TimerDecision
	switch {
	case w.auto != nil && w.auto.victim == task:
		w.auto.preemptTask(task, r, t.Now)
		return w.restartTask(task, r, r.queue, t.Now)
	case t.Now >= route.getDeadline(task):
		return w.cancelTask(task, r, byStatementTimeout)
	case t.Now >= r.timeoutAt:
		r.timeoutAt = model.Never
		decision = w.handleTimeout(task, r, t)
	}
	if decision.Action == sim.Continue && t.Now%ruleCheckInterval == 0 {
		decision = w.checkRules(task, r, t)
	}
	if decision.Action == sim.Continue || decision.Action == sim.Regrant {
		task.TimerDeadline = min(route.getDeadline(task), r.timeoutAt)
		if q := &w.queues[r.queue]; len(q.rules) > 0 && task.Queue == r.queue || decision.Action == sim.Regrant {
			task.TimerDeadline = min(task.TimerDeadline, q.getNextCheck(r, w.sampleTask(task, r, t)))
		}
	}
	return decision
}

// isReturning reports whether a running query is only sending its rows to the client.
func (w *wlm) isReturning(task *sim.Task, t *sim.PolicyContext) bool {
	percent := w.env.Profiles[task.Profile].ReturningPercent
	return percent > 0 && w.routes[task.Profile].kind == readStatement && 100*t.GetProgress(task) >= 100-percent
}

// handleTimeout decides on a task whose execution time has reached the timeout of its queue, or of the short query queue.
func (w *wlm) handleTimeout(task *sim.Task, r *record, t *sim.PolicyContext) sim.TimerDecision {
	kind, counts := w.routes[task.Profile].kind, &w.queues[task.Queue].hops
	switch {
	case kind == exemptStatement || w.isReturning(task, t):
		counts.continued += w.getCountWeight(task)
		return sim.TimerDecision{}
	case task.Queue != r.queue:
		counts.restarted += w.getCountWeight(task)
		w.recordLostWork(task, t.Now)
		return w.restartTask(task, r, r.queue, t.Now)
	case kind == writeStatement || kind == udfStatement:
		return w.failHop(task, r, t.Now, byWLMTimeout)
	}
	return w.hopTask(task, r, t, byNoTarget)
}

// hopTask moves a running query to the next queue that it matches. It keeps its work if there is capacity
// for it now. If there is none, only a statement that can be run again is restarted.
func (w *wlm) hopTask(task *sim.Task, r *record, t *sim.PolicyContext, ifNoTarget string) sim.TimerDecision {
	route, counts := &w.routes[task.Profile], &w.queues[r.queue].hops
	target, found := route.matched.findNext(r.queue)
	if !found {
		return w.failHop(task, r, t.Now, ifNoTarget)
	}
	cluster, to := task.Grant.Group, &w.queues[target]
	allocator := w.getAllocator(cluster, target)
	var grant sim.Grant
	switch {
	case allocator.slotMemory*model.Bytes(route.slots) >= min(task.Memory, task.Grant.Memory) &&
		(cluster < w.config.countBaseClusters() || to.scales) && allocator.tryAllocate(&grant, route.slots):
		counts.reassigned += w.getCountWeight(task)
		w.getAllocator(cluster, r.queue).free += route.slots
		r.queue, r.timeoutAt = target, model.Never
		if to.timeout > 0 {
			r.timeoutAt = max(t.Now, task.AttemptStart+to.timeout)
		}
		return sim.TimerDecision{Action: sim.Regrant, WaitList: getWaitList(target, r.priority, 0), Grant: grant}
	case route.kind == writeStatement || w.isReturning(task, t):
		counts.continued += w.getCountWeight(task)
		return sim.TimerDecision{}
	case int(route.slots) > w.layout.Queues[target].Slots:
		return w.failHop(task, r, t.Now, byNarrowTarget)
	}
	counts.restarted += w.getCountWeight(task)
	w.recordLostWork(task, t.Now)
	return w.restartTask(task, r, target, t.Now)
}

func (w *wlm) failHop(task *sim.Task, r *record, now model.Time, reason string) sim.TimerDecision {
	w.queues[task.Queue].hops.cancelled += w.getCountWeight(task)
	w.recordLostWork(task, now)
	return w.cancelTask(task, r, reason)
}

func (w *wlm) recordLostWork(task *sim.Task, now model.Time) {
	w.queues[task.Queue].hops.lostRunTime += model.Time(w.getCountWeight(task)) * (now - task.AttemptStart)
}

// restartTask sends a running query to the tail of a queue, without its work.
func (w *wlm) restartTask(task *sim.Task, r *record, queue int32, now model.Time) sim.TimerDecision {
	r.queue, r.enqueuedAt, r.interrupted = queue, now, true
	w.enqueueTask(task, r, now)
	return sim.TimerDecision{Action: sim.Requeue, WaitList: task.WaitList}
}

func (w *wlm) cancelTask(task *sim.Task, r *record, reason string) sim.TimerDecision {
	if task.Phase == sim.Waiting && (r.holdsLocks || w.routes[task.Profile].lockWaitList == 0) && w.queues[r.queue].pooled {
		w.auto.refundPass(r.priority)
	}
	r.interrupted = true
	return sim.TimerDecision{Action: sim.Cancel, Reason: reason}
}
