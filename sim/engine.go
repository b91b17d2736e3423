// Package sim is the discrete-event engine. It names no vendor, reads no clock, opens no file and starts no
// goroutine.
//
// The engine owns the wait lists, the timers, the groups and processor sharing. A vendor's Policy only does
// capacity accounting. Time is in whole microseconds, and the order within one instant is:
//
//  1. running tasks that are done complete, oldest first in each group;
//  2. timers fire, oldest task first;
//  3. groups that have finished starting become ready;
//  4. queries arrive, and then those that were waiting for another to end;
//  5. the heads of the wait lists are offered for admission;
//  6. the Scaler is called.
//
// Processor sharing uses virtual time (contention.go), so no event touches every running task.
//
// Some large or rarely called functions are marked go:noinline. Profile-guided optimisation would otherwise inline
// them, and their callers would then be too large to inline.
package sim

import (
	"context"
	"errors"

	"wlmsim/model"
	"wlmsim/model/textfmt"
)

// A Source gives the queries of one run.
type Source interface {
	// NextBatch returns the next queries in order of arrival, or none at the end.
	NextBatch() []model.Query
	// GetFollowUps returns the queries that were waiting for last, whose Chain is set, to end.
	GetFollowUps(last *model.Query, end model.Time, outcome model.Outcome) []model.Query
}

// A Sink is given every task that has ended, in that order, a batch at a time. It must keep no pointer.
type Sink interface{ RecordTasks(tasks []*Task) }

// Setup is everything that one run needs.
type Setup struct {
	Policy   Policy
	Model    model.ContentionModel
	Source   Source
	Profiles []model.Profile
	// GetIntensityFunc returns the intensities on a cluster that is, or is not, resized, or nil if every query is typical there.
	GetIntensityFunc func(isResized bool) func(*model.Query) model.Intensity
	// Abandoned, if set, reports whether a query's user cancels it once it has done its Work.
	Abandoned func(*model.Query) bool
	// The run is measured from Warmup, and lasts at least Duration.
	Warmup, Duration model.Time
	Sink             Sink
	// Observer is optional.
	Observer Observer
	// OnLargeBacklog, if set, is called once when the backlog reaches largeBacklog tasks. It may block.
	OnLargeBacklog func()
}

// horizon, some 4,000 years, keeps sums of times, and their keys, from overflowing.
const horizon = model.Time(1) << 57

// Errors of a run that is too overloaded to finish.
var (
	ErrBacklog = errors.New("overload: more than the limit of " + textfmt.FormatCount(MaxTasks) +
		" queries are waiting at once; lower the load, shorten the run or add capacity")
	ErrHorizon = errors.New("overload: the backlog would take over 4,000 years to drain; check the units of work and rate")
)

// An Engine is one run in progress. Each embedded state belongs to the file that is named after it.
type Engine struct {
	policyContext PolicyContext
	limit         model.Time // of RunUntil
	policyHooks
	arrivalState
	admissionState
	timerState
	groupState
	slab     taskSlab
	queues   []queue
	observer Observer

	setup  Setup
	layout Layout
	ctx    context.Context
	err    error
}

// policyHooks is the policy with its optional interfaces, each of which may be nil.
type policyHooks struct {
	policy            Policy
	timerHandler      TimerHandler
	completionHandler CompletionHandler
	scaler            Scaler
}

// NewEngine returns an engine before instant 0. The run stops early if ctx is cancelled.
func NewEngine(ctx context.Context, setup Setup) *Engine {
	e := &Engine{
		ctx: ctx, setup: setup, layout: setup.Policy.GetLayout(), policy: setup.Policy, observer: setup.Observer,
		othersFinish: model.Never, wakeTime: model.Never, timers: newTaskPriorityQueue(byTime), dueArrivals: taskHeap{kind: byTime},
	}
	e.policyContext.State = e
	e.timerHandler, _ = setup.Policy.(TimerHandler)
	e.completionHandler, _ = setup.Policy.(CompletionHandler)
	if e.scaler, _ = setup.Policy.(Scaler); e.scaler != nil {
		e.wakeTime = 0
	}
	for i := range setup.Profiles {
		e.hasSkew = e.hasSkew || setup.Profiles[i].Skew > 1
	}
	e.queues = make([]queue, len(e.layout.Queues))
	for i, spec := range e.layout.Queues {
		q := &e.queues[i]
		q.index, q.Waiting = int32(i), make([]float64, max(1, len(e.layout.Resources)))
		if !spec.Scales && !spec.PerGroup {
			q.lastGroup = int32(len(e.layout.Groups) - 1)
		}
	}
	for i, owner := range e.layout.WaitLists {
		e.waitLists = append(e.waitLists, waitList{index: int32(i), queue: &e.queues[owner]})
	}
	e.groups = make([]group, len(e.layout.Groups))
	for i, spec := range e.layout.Groups {
		g := &e.groups[i]
		g.index, g.rates.clusterModel, g.nextFinish = int32(i), setup.Model.ApplyToCluster(spec.Cluster), model.Never
		g.intensity = setup.GetIntensityFunc(g.rates.clusterModel.IsResized())
		if spec.Up {
			g.status = Up
		}
	}
	if e.observer != nil {
		e.observer.BeginRun(&e.layout)
	}
	e.currentGroup = &e.groups[0]
	e.reuseBuffers()
	e.stopOnError(ctx.Err())
	e.setTimer()
	e.refillArrivals()
	return e
}

// stopOnError stops the run if err is not nil.
func (e *Engine) stopOnError(err error) {
	if err != nil && e.err == nil {
		e.err, e.limit, e.pending = err, -1, e.pending[:min(e.takenCount+1, len(e.pending))]
	}
}

// RunUntil executes every instant up to and including limit.
func (e *Engine) RunUntil(limit model.Time) error {
	if e.err != nil {
		return e.err
	}
	for e.limit = limit; ; {
		g := e.currentGroup
		now := min(g.nextFinish, min(e.nextArrival, e.timer))
		if now > e.limit {
			e.flushEndedTasks()
			return e.err
		}
		e.policyContext.Now = now
		g.advanceTo(now)
		if g.nextFinish == now {
			e.finishTasks()
		}
		if e.timer == now {
			e.processTimers()
		}
		for e.nextArrival == now {
			task := e.takeArrival()
			e.routeArrival(task, min(e.nextArrival, e.timer) != now)
		}
		if e.timer == now {
			e.admitDueArrivals()
		}
		if len(e.heads) > 0 && e.needsAdmission {
			e.runAdmission()
		}
		if e.scaler != nil {
			e.runScaler()
		}
		e.currentGroup.updateSchedule()
	}
}
