package sim

import (
	"fmt"
	"slices"

	"wlmsim/model"
)

// GroupStatus indicates whether a group exists.
type GroupStatus uint8

// A group cycles through these in order.
const (
	Down GroupStatus = iota
	Starting
	Up
)

// GroupState is what a policy can know of a group.
type GroupState struct {
	Status  GroupStatus
	Running int
	// IdleSince is when an Up group that runs nothing came up or lost its last task.
	IdleSince model.Time
}

type group struct {
	processorScheduler
	index            int32
	status           GroupStatus
	idleSince        model.Time
	requested, ready model.Time
	use              GroupUse
}

// groupState holds the groups. Only the virtual times of currentGroup are current.
type groupState struct {
	groups       []group
	currentGroup *group
	// busyGroups has the other groups that run tasks. Of those, nextOther finishes one first, at othersFinish.
	busyGroups   []*group
	nextOther    *group
	othersFinish model.Time
	starting     []*group
	// wakeTime is when the Scaler, or a group that is starting, next needs to be processed.
	wakeTime model.Time
	// finished is scratch space for the tasks that finish in one instant.
	finished []*Task
	// hasSkew is true if any profile is skewed.
	hasSkew bool
}

// GetGroupState implements State.
func (e *Engine) GetGroupState(index int32) GroupState {
	g := &e.groups[index]
	return GroupState{g.status, g.running, g.idleSince}
}

// GetProgress implements State.
func (e *Engine) GetProgress(task *Task) float64 {
	if task.Phase != Running || task.Demand.Work == 0 {
		return 0
	}
	return 1 - e.groups[task.Grant.Group].getRemainingWork(task, e.policyContext.Now)/task.Demand.Work
}

// StartGroup implements GroupController.
func (e *Engine) StartGroup(index int32, delay model.Time) {
	g := &e.groups[index]
	if g.status != Down {
		panic(fmt.Sprintf("sim: StartGroup: the status of group %d is not Down", index))
	}
	g.status, g.requested, g.ready = Starting, e.policyContext.Now, e.policyContext.Now+delay
	if e.policyContext.Now >= e.setup.Warmup {
		g.use.Starts++
	}
	e.starting = append(e.starting, g)
	e.emitEvent(Event{Kind: GroupRequested, Group: index})
}

// StopGroup implements GroupController.
func (e *Engine) StopGroup(index int32) {
	g := &e.groups[index]
	if g.status == Down || g.running > 0 {
		panic(fmt.Sprintf("sim: StopGroup: group %d is Down or has running tasks", index))
	}
	e.accrueHeldTime(g, e.policyContext.Now)
	g.status = Down
	e.starting = slices.DeleteFunc(e.starting, func(other *group) bool { return other == g })
	e.emitEvent(Event{Kind: GroupStopped, Group: index})
}

func (e *Engine) accrueHeldTime(g *group, until model.Time) {
	g.use.Held += max(0, until-max(g.requested, e.setup.Warmup))
}

// wakeGroups sets the status of the groups whose start-up has ended to Up.
func (e *Engine) wakeGroups() {
	e.starting = slices.DeleteFunc(e.starting, func(g *group) bool {
		if g.ready > e.policyContext.Now {
			return false
		}
		g.status, g.idleSince = Up, e.policyContext.Now
		e.emitEvent(Event{Kind: GroupReady, Group: g.index})
		return true
	})
	e.needsAdmission = true
}

func (e *Engine) runScaler() {
	if e.wakeTime = e.scaler.ScaleGroups(e, &e.policyContext); e.wakeTime <= e.policyContext.Now {
		panic(fmt.Sprintf("sim: ScaleGroups returned %v, which is not after the current time %v", e.wakeTime, e.policyContext.Now))
	}
	for _, g := range e.starting {
		e.wakeTime = min(e.wakeTime, g.ready)
	}
	isRunOver := e.liveCount == 0 && e.nextArrival == model.Never && len(e.dueArrivals.entries) == 0
	if isRunOver && e.wakeTime > e.setup.Duration {
		e.wakeTime = model.Never
	}
	e.setTimer()
}

// selectGroup makes g the current group: the one whose virtual times are up to date, and which is rescheduled at
// the end of each instant. The others keep their schedules, so a single group needs no bookkeeping.
//
//go:noinline
func (e *Engine) selectGroup(g *group) {
	last := e.currentGroup
	if last.updateSchedule(); last.running > 0 {
		e.busyGroups = append(e.busyGroups, last)
	}
	e.currentGroup, e.othersFinish = g, model.Never
	g.advanceTo(e.policyContext.Now)
	for i := len(e.busyGroups) - 1; i >= 0; i-- {
		if other := e.busyGroups[i]; other == g {
			e.busyGroups[i], e.busyGroups = e.busyGroups[len(e.busyGroups)-1], e.busyGroups[:len(e.busyGroups)-1]
		} else if other.nextFinish < e.othersFinish {
			e.othersFinish, e.nextOther = other.nextFinish, other
		}
	}
	e.setTimer()
}

// selectGroupOf makes the group of the task's grant current, before its tasks change.
func (e *Engine) selectGroupOf(task *Task) *group {
	if task.Grant.Group != e.currentGroup.index {
		e.selectGroup(&e.groups[task.Grant.Group])
	}
	return e.currentGroup
}
