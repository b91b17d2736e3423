package sim

import (
	"fmt"

	"wlmsim/model"
)

// timerState holds the tasks' timers.
type timerState struct {
	timers taskPriorityQueue
	// timer is the earliest of the timers, the due arrivals, wakeTime and othersFinish.
	timer model.Time
}

// scheduleTimer makes the queue of timers agree with the TimerDeadline that the policy has set on task.
func (e *Engine) scheduleTimer(task *Task) {
	if task.TimerDeadline != task.scheduledDeadline {
		e.rescheduleTimer(task)
	}
}

//go:noinline
func (e *Engine) rescheduleTimer(task *Task) {
	if task.scheduledDeadline != model.Never {
		e.cancelTimer(task)
	}
	if task.TimerDeadline < e.policyContext.Now {
		panic(fmt.Sprintf("sim: query %d: TimerDeadline %v is before the current time %v", task.ID, task.TimerDeadline, e.policyContext.Now))
	}
	if task.TimerDeadline <= horizon {
		e.timers.pushTask(task, encodeTime(task.TimerDeadline))
		task.scheduledDeadline, e.timer = task.TimerDeadline, min(e.timer, task.TimerDeadline)
	}
}

//go:noinline
func (e *Engine) cancelTimer(task *Task) {
	e.timers.removeTask(task)
	task.scheduledDeadline = model.Never
	e.setTimer()
}

// getNextDeadline returns the earliest TimerDeadline, or an instant past the horizon if there is none.
func (e *Engine) getNextDeadline() model.Time { return e.timers.minKey.decodeTime() }

func (e *Engine) setTimer() {
	e.timer = min(e.getNextDeadline(), model.Time(e.dueArrivals.getMinKey()), e.wakeTime, e.othersFinish)
}

// processTimers handles what precedes the arrivals of an instant: completions in the other groups, then timers,
// oldest task first, then groups that become ready.
func (e *Engine) processTimers() {
	for e.othersFinish == e.policyContext.Now {
		e.selectGroup(e.nextOther)
		e.finishTasks()
	}
	for e.getNextDeadline() == e.policyContext.Now {
		task := e.timers.popOldest()
		task.scheduledDeadline = model.Never
		e.setTimer()
		if task.Phase == Committing {
			e.needsAdmission = true
			e.endTask(task, model.Completed)
		} else {
			e.fireTimer(task)
		}
	}
	if e.wakeTime == e.policyContext.Now {
		e.wakeGroups()
	}
}

// fireTimer executes the TimerHandler's decision about task, and then about each task that it preempts.
func (e *Engine) fireTimer(task *Task) {
	for task != nil {
		e.policyContext.Preempted = nil
		e.applyTimerDecision(task)
		task = e.policyContext.Preempted
	}
}

func (e *Engine) applyTimerDecision(task *Task) {
	task.TimerDeadline, e.needsAdmission = model.Never, true

	decision := e.timerHandler.HandleTimer(task, &e.policyContext)
	task.HasTimerFired = true
	switch decision.Action {
	case Continue:
		if task.TimerDeadline == e.policyContext.Now {
			panic(fmt.Sprintf("sim: query %d: HandleTimer returned Continue with TimerDeadline at the current time %v", task.ID, e.policyContext.Now))
		}
	case Regrant:
		e.regrantTask(task, decision)
	case Requeue:
		wasRunning := task.Phase == Running
		e.withdrawTask(task)
		if wasRunning {
			task.Restarts++
			e.countMove(task, e.layout.WaitLists[decision.WaitList])
		}
		task.WaitList = decision.WaitList
		e.enqueueTask(task, task.WaitList)
	case Cancel, Reject:
		e.withdrawTask(task)
		outcome := model.Cancelled
		if decision.Action == Reject {
			outcome = model.Rejected
		}
		task.Reason = decision.Reason
		e.endTask(task, outcome)
		return
	}
	e.scheduleTimer(task)
}

func (e *Engine) regrantTask(task *Task, decision TimerDecision) {
	if task.Phase != Running || decision.Grant.Group != task.Grant.Group {
		panic(fmt.Sprintf("sim: query %d: Regrant needs a running task and the same Grant.Group %d", task.ID, task.Grant.Group))
	}
	g := e.selectGroupOf(task)
	remainingWork := g.removeTask(task)
	e.releaseGrant(task)
	e.countMove(task, decision.Grant.Queue)
	task.WaitList, task.Grant = decision.WaitList, decision.Grant
	g.addTask(task, remainingWork)
	e.occupyGrant(task)
	e.emitTaskEvent(Regranted, task)
}

func (e *Engine) countMove(task *Task, to int32) {
	if to != task.Queue {
		task.Moves++
		if task.Arrival >= e.setup.Warmup {
			e.queues[task.Queue].MovedOut++
		}
	}
}
