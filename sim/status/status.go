// Package status captures the state of every queue at one instant of a run.
package status

import (
	"cmp"
	"context"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// Snapshot is the state of the queues after all events at one instant.
type Snapshot struct {
	At model.Time
	// IsPeak marks the first instant at which the most queries were waiting or running.
	IsPeak bool
	Queues []Queue
}

// A Queue is one row of a Snapshot. Added means the groups that a queue scales to.
type Queue struct {
	sim.Queue
	// SlotsInUse covers the groups that Slots applies to. Running covers all groups.
	SlotsInUse, Running, RunningAdded int
	// MinMemory and MaxMemory are per slot and per slice: the range of its running queries' grants or, if none
	// runs, the fixed share of a queue that has Slots and a ServiceClass.
	MinMemory, MaxMemory model.Bytes
	// Idle is the time since a query last entered the queue, or since the start of the run if none has.
	Idle model.Time
	// Queued counts the waiting queries, and Waits groups them by the wait reason of their wait list.
	Queued int
	Waits  []Wait
	// Committing counts the queries that have done their work and not yet ended.
	Committing int
	// Completed and CompletedAdded count from the start of the run.
	Completed, CompletedAdded int64
}

// A Wait is the number of queries that wait for one resource.
type Wait struct {
	ResourceName string
	Queries      int
}

// IsUsed reports whether the queue has a query that is in progress or has completed.
func (q *Queue) IsUsed() bool {
	return q.Running+q.Queued+q.Committing > 0 || q.Completed+q.CompletedAdded > 0
}

// TakeSnapshots sorts snapshots by At, runs setup until the last of them, and fills in their Queues.
func TakeSnapshots(ctx context.Context, setup sim.Setup, snapshots []Snapshot) error {
	var w snapshotObserver
	setup.Sink, setup.Observer = &w, &w
	engine := sim.NewEngine(ctx, setup)
	slices.SortStableFunc(snapshots, func(a, b Snapshot) int { return cmp.Compare(a.At, b.At) })
	for i := range snapshots {
		if err := engine.RunUntil(snapshots[i].At); err != nil {
			return err
		}
		snapshots[i].Queues = w.getQueues(snapshots[i].At)
	}
	return nil
}

// snapshotObserver records the state that cannot be read from the tasks while the run is paused.
type snapshotObserver struct {
	layout      *sim.Layout
	queues      []Queue
	enteredAt   []model.Time     // by queue: when a query last entered it
	waitReasons []sim.WaitReason // by wait list
	tasks       []*sim.Task      // by Task.Index
	taskQueues  []int32          // by Task.Index: the queue that the task last entered
}

func (o *snapshotObserver) BeginRun(layout *sim.Layout) {
	o.layout = layout
	o.enteredAt = make([]model.Time, len(layout.Queues))
	o.waitReasons = make([]sim.WaitReason, len(layout.WaitLists))
	for _, q := range layout.Queues {
		o.queues = append(o.queues, Queue{Queue: q})
	}
}

func (o *snapshotObserver) ObserveEvent(event sim.Event) {
	switch event.Kind {
	case sim.Enqueued:
		for int(event.Task.Index) >= len(o.tasks) {
			o.tasks, o.taskQueues = append(o.tasks, nil), append(o.taskQueues, 0)
		}
		o.tasks[event.Task.Index], o.taskQueues[event.Task.Index] = event.Task, event.Queue
		o.enteredAt[event.Queue] = event.Now
	case sim.Refused:
		o.waitReasons[event.WaitList] = event.WaitReason
	case sim.Started, sim.Regranted:
		// A task enters another queue without waiting there if it is accelerated or reassigned.
		if o.taskQueues[event.Task.Index] != event.Queue {
			o.enteredAt[event.Queue], o.taskQueues[event.Task.Index] = event.Now, event.Queue
		}
	default:
	}
}

func (o *snapshotObserver) isOnAddedGroup(task *sim.Task) bool {
	return o.queues[task.Queue].Scales && o.layout.Groups[task.Grant.Group].Set != o.layout.Groups[0].Set
}

func (o *snapshotObserver) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		switch q := &o.queues[task.Queue]; {
		case task.Outcome != model.Completed:
		case o.isOnAddedGroup(task):
			q.CompletedAdded++
		default:
			q.Completed++
		}
	}
}

func (o *snapshotObserver) getMemoryPerSlice(memory model.Bytes, slots int, group int32) model.Bytes {
	cluster := o.layout.Groups[group].Cluster
	return memory / model.Bytes(max(1, slots)*cluster.Nodes*cluster.Slices)
}

func (o *snapshotObserver) getQueues(now model.Time) []Queue {
	queues := slices.Clone(o.queues)
	for _, task := range o.tasks {
		if task == nil {
			continue
		}
		switch q := &queues[task.Queue]; task.Phase {
		case sim.Waiting:
			q.addWaiting(o.layout.Resources[o.waitReasons[task.WaitList]].Name)
		case sim.Running:
			q.addRunning(o.getMemoryPerSlice(task.Grant.Memory, int(task.Grant.Slots), task.Grant.Group))
			if o.isOnAddedGroup(task) {
				q.RunningAdded++
			} else if task.Grant.Group == 0 || !q.PerGroup {
				q.SlotsInUse += int(task.Grant.Slots)
			}
		case sim.Committing:
			q.Committing++
		case sim.Due, sim.Ended:
		}
	}
	for i := range queues {
		q := &queues[i]
		slices.SortFunc(q.Waits, func(a, b Wait) int { return cmp.Or(b.Queries-a.Queries, cmp.Compare(a.ResourceName, b.ResourceName)) })
		q.Idle = now - o.enteredAt[i]
		if q.Running == 0 && q.Slots > 0 && q.ServiceClass > 0 {
			q.MinMemory = o.getMemoryPerSlice(q.Memory, q.Slots, 0)
			q.MaxMemory = q.MinMemory
		}
	}
	return queues
}

func (q *Queue) addWaiting(reason string) {
	i := slices.IndexFunc(q.Waits, func(w Wait) bool { return w.ResourceName == reason })
	if i < 0 {
		i, q.Waits = len(q.Waits), append(q.Waits, Wait{ResourceName: reason})
	}
	q.Queued++
	q.Waits[i].Queries++
}

func (q *Queue) addRunning(memory model.Bytes) {
	if q.Running++; q.Running == 1 {
		q.MinMemory = memory
	}
	q.MinMemory, q.MaxMemory = min(q.MinMemory, memory), max(q.MaxMemory, memory)
}
