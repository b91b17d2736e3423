package sim

import (
	"wlmsim/model"
	"wlmsim/model/diagnostic"
)

// A Layout is the fixed shape that a policy gives the engine.
type Layout struct {
	// Queues are what the report lists: queues, pools or group sets.
	Queues []Queue
	// WaitLists gives the queue that each wait list belongs to. A wait list is first in, first out, so a
	// queue in which some tasks may pass others has several.
	WaitLists []int32
	// Groups are all the clusters or executor groups that may ever run tasks.
	Groups []Group
	// Resources are what a task can wait for. A WaitReason is an index into it.
	Resources []Resource
	// AdmitsEachArrival runs admission before each arrival, instead of after all those of an instant.
	// A policy that rejects by the length of a wait list needs it.
	AdmitsEachArrival bool
	// Summary describes the config in a few words, such as "Redshift manual WLM".
	Summary string
	// Assumptions are the unpublished parameters that this config depends on, a sentence each.
	Assumptions []string
	// Warnings say where the config and the workload do not fit, such as a rule that cannot fire.
	Warnings diagnostic.List
}

// A Queue is a named share of the warehouse.
type Queue struct {
	Name string
	// Slots and Memory are the most that its tasks can hold at once; zero means no set amount.
	Slots  int
	Memory model.Bytes
	// Reserved marks memory that no other queue can use while this one is idle.
	Reserved bool
	// OwnGroups marks a queue that runs on groups of its own, whose Set is its name.
	OwnGroups bool
	// BuiltIn marks a queue that the user did not ask for. Reports leave it out while it is unused.
	BuiltIn bool
	// Scales marks a queue that overflows from the first group into others. Its Slots and Memory, and
	// their Usage, are those of the first.
	Scales bool
	// PerGroup marks a queue with its own Slots and Memory in each group. Its Usage is that of the first group.
	PerGroup bool
	// SharedLimits are the limits that the queue shares with only some other queues.
	SharedLimits []SharedLimit
	// ServiceClass is the vendor's number for the queue, and Timeout its limit on a query's run.
	// They are only displayed, and zero is none.
	ServiceClass int
	Timeout      model.Time
}

// A SharedLimit is a resource that the tasks of the queues from FirstQueue to before EndQueue use up.
type SharedLimit struct {
	Reason               WaitReason
	FirstQueue, EndQueue int32
}

// A Group is a cluster or an executor group. A task runs wholly inside one.
type Group struct {
	// Set names the kind of group, such as "main".
	Set     string
	Cluster model.Cluster
	// Up marks a group that is ready at instant 0.
	Up bool
}

// Usage is what happened in a queue after the warm-up. Integrals are over microseconds.
type Usage struct {
	// Integrals of the tasks running, the slots and bytes granted, and the granted bytes needed.
	Running, Slots, Granted, Needed float64
	// Waiting is the integral of the tasks waiting, by the WaitReason of the head of their wait list.
	Waiting                  []float64
	PeakWaiting, PeakRunning int
	// MovedOut counts tasks that went on to another queue after they had run in this one.
	MovedOut int64
	// Backlog is the tasks waiting or running at 1/2, 3/4 and all of the time that queries arrive.
	Backlog [3]float64
}

// GroupUse is what happened in a group after the warm-up.
type GroupUse struct {
	// Held is the time from each request for the group until it was stopped.
	Held model.Time
	// Starts counts those requests.
	Starts int
	// PeakRunning is the most tasks that shared it.
	PeakRunning int
}

// Totals is what the engine measured over a run, apart from each task's own record.
type Totals struct {
	Layout Layout
	// End is the later of the duration and the last query's end.
	End model.Time
	// PeakTime is the first instant at which the most tasks were waiting or running.
	PeakTime model.Time
	Queues   []Usage
	Groups   []GroupUse
	// Cost covers the cost window, from the warm-up to the duration, which is the same for every config.
	// BacklogCost covers the rest, until End.
	Cost, BacklogCost float64
	ReportCells       []model.ReportCell
}

// A Resource is something that admission can wait for.
type Resource struct {
	// Name is the vendor's term, such as "a slot".
	Name string
	// IsCapacity is true if running tasks use it up, and false for a lock or a group that is starting.
	IsCapacity bool
}
