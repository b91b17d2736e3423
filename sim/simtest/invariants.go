package simtest

import (
	"wlmsim/model"
	"wlmsim/sim"
)

// invariantChecker is an observer that rebuilds the accounting from events alone, and checks it after each.
type invariantChecker struct {
	t              TestingT
	layout         *sim.Layout
	now            model.Time
	waitLists      map[int32][]uint64
	grants         map[uint64]sim.Grant
	isGroupUp      map[int32]bool
	lastDequeuedID uint64 // the task last removed from a wait list
	wasHead        bool   // whether that task was its wait list's head
	records        map[uint64]Record
}

func (c *invariantChecker) BeginRun(layout *sim.Layout) {
	c.layout = layout
	c.waitLists = map[int32][]uint64{}
	c.grants = map[uint64]sim.Grant{}
	c.isGroupUp = map[int32]bool{}
	c.records = map[uint64]Record{}
	for i, g := range layout.Groups {
		c.isGroupUp[int32(i)] = g.Up
	}
}

func (c *invariantChecker) requireInvariant(isSatisfied bool, rule string) {
	if !isSatisfied {
		c.t.Fatalf("at %v: invariant violated: %s", c.now, rule)
	}
}

func (c *invariantChecker) ObserveEvent(event sim.Event) {
	c.requireInvariant(event.Now >= c.now, "event.Now never decreases")
	c.now = event.Now
	task, waitList := event.Task, c.waitLists[event.WaitList]
	switch event.Kind {
	case sim.Enqueued:
		c.requireInvariant(task.Arrival <= c.now, "no task waits before it arrives")
		c.waitLists[event.WaitList] = append(waitList, task.ID)
	case sim.Refused:
		c.requireInvariant(waitList[0] == task.ID, "only a head is refused")
		c.requireInvariant(event.WaitReason >= 0 && int(event.WaitReason) < len(c.layout.Resources), "WaitReason is an index of Layout.Resources")
	case sim.Dequeued:
		c.lastDequeuedID, c.wasHead = task.ID, waitList[0] == task.ID
		c.waitLists[event.WaitList] = removeID(waitList, task.ID)
		c.requireInvariant(len(c.waitLists[event.WaitList]) == len(waitList)-1, "a task is dequeued from the wait list that holds it")
	case sim.Started:
		c.requireInvariant(c.lastDequeuedID == task.ID && c.wasHead, "only the head of a wait list starts")
		c.holdGrant(task)
	case sim.Regranted:
		c.holdGrant(task)
	case sim.Stopped:
		c.requireInvariant(c.grants[task.ID] == task.Grant, "a task releases the grant that it holds")
		delete(c.grants, task.ID)
	case sim.Done:
		c.endTask(task)
	case sim.GroupRequested, sim.GroupReady, sim.GroupStopped:
		c.isGroupUp[event.Group] = event.Kind == sim.GroupReady
	}
}

func removeID(waitList []uint64, id uint64) []uint64 {
	if waitList[0] == id {
		return waitList[1:]
	}
	var remainingIDs []uint64
	for _, other := range waitList {
		if other != id {
			remainingIDs = append(remainingIDs, other)
		}
	}
	return remainingIDs
}

func (c *invariantChecker) holdGrant(task *sim.Task) {
	_, isDuplicate := c.grants[task.ID]
	c.requireInvariant(!isDuplicate, "a task holds one grant")
	c.requireInvariant(c.isGroupUp[task.Grant.Group], "tasks run only in groups that are up")
	c.grants[task.ID] = task.Grant
	var slots int
	var memory model.Bytes
	for _, grant := range c.grants {
		if grant.Queue == task.Grant.Queue && grant.Group == task.Grant.Group {
			slots, memory = slots+int(grant.Slots), memory+grant.Memory
		}
	}
	q := c.layout.Queues[task.Grant.Queue]
	c.requireInvariant(q.Slots == 0 || slots <= q.Slots, "a queue grants no more slots in a group than it has")
	c.requireInvariant(q.Memory == 0 || memory <= q.Memory, "a queue grants no more memory in a group than it has")
}

func (c *invariantChecker) endTask(task *sim.Task) {
	_, isDuplicate := c.records[task.ID]
	_, hasGrant := c.grants[task.ID]
	c.requireInvariant(!isDuplicate && !hasGrant, "a task ends once, holding no grant")
	c.requireInvariant(task.GetWaitTime() >= 0 && task.Wasted <= task.Run && task.Busy <= task.Run, "wait >= 0, Wasted <= Run and Busy <= Run")
	c.requireInvariant((task.Outcome == model.Completed) == (task.Reason == ""), "a task that does not complete has a reason")
	c.records[task.ID] = newRecord(task, c.layout)
}

func (c *invariantChecker) checkFinalState() {
	c.requireInvariant(len(c.grants) == 0, "no task is running at the end")
	for _, waitList := range c.waitLists {
		c.requireInvariant(len(waitList) == 0, "no task is waiting at the end")
	}
}
