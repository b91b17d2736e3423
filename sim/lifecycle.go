package sim

import (
	"fmt"
	"slices"

	"wlmsim/model"
)

// startAttempt begins an attempt under the Grant that the policy has set.
func (e *Engine) startAttempt(task *Task) {
	g := e.selectGroupOf(task)
	if g.status != Up {
		panic(fmt.Sprintf("sim: query %d: the status of Grant.Group %d is not Up", task.ID, task.Grant.Group))
	}
	task.Demand = model.Demand{Work: float64(task.Work)}
	if task.Memory > task.Grant.Memory || e.hasSkew {
		task.Demand = g.rates.clusterModel.ComputeDemand(&task.Query, e.setup.Profiles[task.Profile].Skew, task.Grant.Memory)
	}
	g.addTask(task, task.Demand.Work)

	task.Phase, task.AttemptStart = Running, e.policyContext.Now
	if g.running > g.use.PeakRunning {
		g.use.PeakRunning = g.running
	}
	e.occupyGrant(task)
	e.emitTaskEvent(Started, task)
	e.scheduleTimer(task)
}

// occupyGrant counts a task's grant against its queue.
func (e *Engine) occupyGrant(task *Task) {
	task.Since, task.Queue = e.policyContext.Now, task.Grant.Queue
	q := &e.queues[task.Queue]
	if q.running++; q.running > q.PeakRunning {
		q.PeakRunning = q.running
	}
}

func (e *Engine) releaseGrant(task *Task) {
	now, q := e.policyContext.Now, &e.queues[task.Queue]
	busy := now - task.Since
	if task.Run += busy; task.Since < e.setup.Warmup {
		busy = max(0, now-e.setup.Warmup)
	}
	task.Busy += busy
	held := float64(busy)
	q.running--
	q.Running += held
	if task.Grant.Group <= q.lastGroup {
		q.Slots += held * float64(task.Grant.Slots)
		q.Granted += held * float64(task.Grant.Memory)
		q.Needed += held * float64(min(task.Memory, task.Grant.Memory))
	}
	e.currentGroup.idleSince = now
	e.needsAdmission = true
	e.emitTaskEvent(Stopped, task)
}

// finishTasks ends the work of the tasks of the current group that are done now. The scheduled task always is,
// whatever the rounding error of a large virtual time.
func (e *Engine) finishTasks() {
	g := e.currentGroup
	first := g.nextClass.tasks.popTask()
	if g.findFinishedClass() == nil {
		g.changeCount(g.nextClass, -1)
		e.completeTask(first)
		return
	}
	e.finished = append(e.finished[:0], first)
	for c := g.findFinishedClass(); c != nil; c = g.findFinishedClass() {
		e.finished = append(e.finished, c.tasks.popTask())
	}
	slices.SortFunc(e.finished, func(a, b *Task) int { return a.CompareAge(&b.Query) })
	for _, task := range e.finished {
		g.changeCount(task.rateClass, -1)
		e.completeTask(task)
	}
}

func (e *Engine) completeTask(task *Task) {
	e.releaseGrant(task)
	e.policy.ReleaseTask(task, &e.policyContext)
	if e.completionHandler != nil {
		if task.TimerDeadline = e.completionHandler.GetCompletionTime(task, &e.policyContext); task.TimerDeadline > e.policyContext.Now {
			task.Phase = Committing
			e.scheduleTimer(task)
			return
		}
	}
	e.endTask(task, model.Completed)
}

// withdrawTask takes a task out of its wait list, or off the processors with the loss of its work.
func (e *Engine) withdrawTask(task *Task) {
	if task.Phase == Waiting {
		e.removeWaitingTask(task)
		return
	}
	e.selectGroupOf(task).removeTask(task)
	e.releaseGrant(task)
	e.policy.ReleaseTask(task, &e.policyContext)
	task.Wasted += e.policyContext.Now - task.AttemptStart
}

// CancelledByUser is the Reason of an abandoned query, which is cancelled under every config.
const CancelledByUser = "by the user, as in the recording"

func (e *Engine) endTask(task *Task, outcome model.Outcome) {
	if e.completionHandler != nil && task.Phase != Due {
		e.completionHandler.FinalizeTask(task, &e.policyContext)
	}
	if task.scheduledDeadline != model.Never {
		e.cancelTimer(task)
	}
	if e.setup.Abandoned != nil && outcome == model.Completed && e.setup.Abandoned(&task.Query) {
		outcome, task.Reason, task.Wasted = model.Cancelled, CancelledByUser, task.Run
	}
	task.Phase, task.Outcome, task.Since, e.lastEnd = Ended, outcome, e.policyContext.Now, e.policyContext.Now
	e.liveCount--
	e.emitTaskEvent(Done, task)
	if task.Chain != 0 {
		e.scheduleFollowUps(task)
	}
	e.slab.ended[e.slab.endedCount%uint(len(e.slab.ended))] = task
	if e.slab.endedCount++; e.slab.endedCount == uint(len(e.slab.ended)) {
		e.flushEndedTasks()
	}
}
