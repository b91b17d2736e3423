package simtest

import (
	"cmp"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

func (e *referenceEngine) routeArrival(q model.Query) {
	if e.layout.AdmitsEachArrival {
		e.runAdmission()
	}
	task := &referenceTask{Query: q, TimerDeadline: model.Never, Index: e.createdCount}
	e.createdCount++
	e.tasks = append(e.tasks, task)
	if task.Reason = e.Policy.RouteTask(&task.Task, &e.policyContext); task.Reason != "" {
		task.Queue = e.layout.WaitLists[task.WaitList]
		e.endTask(task, model.Rejected)
		return
	}
	e.needsAdmission = e.needsAdmission || e.CountWaiting(task.WaitList) == 0
	e.enqueueTask(task)
}

func (e *referenceEngine) enqueueTask(task *referenceTask) {
	e.enqueueSequence++
	task.Phase = sim.Waiting
	task.Since = e.policyContext.Now
	task.waitList = task.WaitList
	task.enqueueSequence = e.enqueueSequence
	task.Queue = e.layout.WaitLists[task.WaitList]
}

// findNextHead returns the first task, by rank and enqueue sequence, among the heads of the wait lists not yet refused.
func (e *referenceEngine) findNextHead(refused map[int32]bool) *referenceTask {
	waiting := e.filterTasks(func(task *referenceTask) bool { return task.Phase == sim.Waiting && !refused[task.waitList] })
	heads := e.filterTasks(func(task *referenceTask) bool {
		return slices.Contains(waiting, task) &&
			!slices.ContainsFunc(waiting, func(other *referenceTask) bool {
				return other.waitList == task.waitList && other.enqueueSequence < task.enqueueSequence
			})
	})
	if len(heads) == 0 {
		return nil
	}
	return slices.MinFunc(heads, func(a, b *referenceTask) int {
		return cmp.Or(cmp.Compare(a.Rank, b.Rank), a.enqueueSequence-b.enqueueSequence)
	})
}

func (e *referenceEngine) runAdmission() {
	if !e.needsAdmission {
		return
	}
	refused := map[int32]bool{}
	e.policyContext.BlockedResourceMask = 0
	for task := e.findNextHead(refused); task != nil; task = e.findNextHead(refused) {
		switch e.Policy.AdmitTask(&task.Task, &e.policyContext) {
		case sim.Admitted:
			clusterModel := e.Model.ApplyToCluster(e.layout.Groups[task.Grant.Group].Cluster)
			task.Demand = clusterModel.ComputeDemand(&task.Query, e.Profiles[task.Profile].Skew, task.Grant.Memory)
			task.Phase = sim.Running
			task.AttemptStart = e.policyContext.Now
			task.Since = e.policyContext.Now
			task.Queue = task.Grant.Queue
			task.remainingWork = task.Demand.Work
		case sim.Forwarded:
			e.enqueueTask(task)
		default:
			refused[task.waitList] = true
			if preempted := e.policyContext.Preempted; preempted != nil {
				e.policyContext.Preempted, e.policyContext.BlockedResourceMask = nil, 0
				e.fireTimer(e.findTask(preempted))
				clear(refused)
			}
		}
	}
	e.needsAdmission = false
}

func (e *referenceEngine) stopTask(task *referenceTask) {
	task.Run += e.policyContext.Now - task.Since
	e.groups[task.Grant.Group].idleSince = e.policyContext.Now
	e.needsAdmission = true
}

func (e *referenceEngine) finishTask(task *referenceTask) {
	e.stopTask(task)
	e.Policy.ReleaseTask(&task.Task, &e.policyContext)
	if completionHandler, ok := e.Policy.(sim.CompletionHandler); ok {
		if task.TimerDeadline = completionHandler.GetCompletionTime(&task.Task, &e.policyContext); task.TimerDeadline > e.policyContext.Now {
			task.Phase = sim.Committing
			return
		}
	}
	e.endTask(task, model.Completed)
}

func (e *referenceEngine) fireTimer(task *referenceTask) {
	task.TimerDeadline, e.needsAdmission = model.Never, true
	timerHandler, ok := e.Policy.(sim.TimerHandler)
	if task.Phase == sim.Committing || !ok {
		e.endTask(task, model.Completed)
		return
	}
	decision := timerHandler.HandleTimer(&task.Task, &e.policyContext)
	task.HasTimerFired = true
	wasRunning := task.Phase == sim.Running
	if wasRunning && decision.Action != sim.Continue {
		e.stopTask(task)
		if decision.Action != sim.Regrant {
			e.Policy.ReleaseTask(&task.Task, &e.policyContext)
			task.Wasted += e.policyContext.Now - task.AttemptStart
		}
	}
	sourceQueue := task.Queue
	switch task.Reason = decision.Reason; decision.Action {
	case sim.Continue:
	case sim.Regrant:
		task.WaitList, task.Grant, task.Queue, task.Since = decision.WaitList, decision.Grant, decision.Grant.Queue, e.policyContext.Now
	case sim.Requeue:
		task.WaitList = decision.WaitList
		e.enqueueTask(task)
		if wasRunning {
			task.Restarts++
		}
	case sim.Cancel:
		e.endTask(task, model.Cancelled)
	case sim.Reject:
		e.endTask(task, model.Rejected)
	}
	if wasRunning && task.Queue != sourceQueue {
		task.Moves++
	}
	if preempted := e.policyContext.Preempted; preempted != nil {
		e.policyContext.Preempted = nil
		e.fireTimer(e.findTask(preempted))
	}
}

func (e *referenceEngine) endTask(task *referenceTask, outcome model.Outcome) {
	if completionHandler, ok := e.Policy.(sim.CompletionHandler); ok && task.Phase != sim.Due {
		completionHandler.FinalizeTask(&task.Task, &e.policyContext)
	}
	task.Phase, task.Outcome, task.Since = sim.Ended, outcome, e.policyContext.Now
	e.tasks = e.filterTasks(func(other *referenceTask) bool { return other != task })
	e.records[task.ID] = newRecord(&task.Task, &e.layout)
	if task.Chain == 0 {
		return
	}
	for _, next := range e.Source.GetFollowUps(&task.Query, e.policyContext.Now, outcome) {
		next.Arrival = max(next.Arrival, e.policyContext.Now)
		e.followUps = append(e.followUps, next)
		slices.SortFunc(e.followUps, compareAge)
	}
}
