package sim

import (
	"wlmsim/model"
)

// Environment is what a policy is made for.
type Environment struct {
	Cluster  model.Cluster
	Profiles []model.Profile
	// Model is how queries share a cluster and scale to another.
	Model model.ContentionModel
	// Seed is for model.Query.SampleUniform. It is the same for every config in a replication.
	Seed uint64
	// Warmup is when counting starts.
	Warmup model.Time
	// Start is the time of day at instant 0.
	Start model.TimeOfDay
	// Metric finds GrantMetric or one of model.MetricNames in the trace, or returns nil. A value may be NaN.
	Metric func(name string) func(*model.Query) float64
}

// Policy does a vendor's capacity accounting. The engine owns the wait lists, the timers and processor sharing. A
// policy may also be a TimerHandler, a CompletionHandler, a Scaler, a Biller or a Reporter.
type Policy interface {
	GetLayout() Layout
	// RouteTask sets the WaitList of a new task, and may set its Rank and TimerDeadline. It returns the reason if
	// the task is rejected instead, and must still set the WaitList, so that a queue counts it.
	RouteTask(task *Task, policyContext *PolicyContext) (rejection string)
	// AdmitTask is called for the head of a wait list. It either reserves capacity, sets the task's Grant and returns
	// Admitted, or returns the resource to wait for. It may set the TimerDeadline of a task that it admits or
	// forwards.
	AdmitTask(task *Task, policyContext *PolicyContext) WaitReason
	// ReleaseTask takes back the Grant of a task that has stopped running, for whatever reason.
	ReleaseTask(task *Task, policyContext *PolicyContext)
}

// WaitReason is why the head of a wait list must wait: an index in Layout.Resources.
type WaitReason int8

const (
	// Admitted starts the task.
	Admitted WaitReason = -1
	// Forwarded sends the task to the tail of the WaitList that AdmitTask has set, as when it has passed a gate.
	Forwarded WaitReason = -2
)

// PolicyContext is the argument of every policy call.
type PolicyContext struct {
	Now model.Time
	// BlockedResourceMask is zero at the start of an admission round. A policy sets bits in it so that a refused head
	// blocks later heads that need the same resource.
	BlockedResourceMask uint64
	// Preempted may be set by an AdmitTask that refuses, or by HandleTimer. The engine then calls HandleTimer for that
	// task at once, and starts the admission round again.
	Preempted *Task
	State
}

// State is what a policy can read from the engine.
type State interface {
	// CountWaiting is the length of a wait list.
	CountWaiting(waitList int32) int
	// GetProgress is the share of its current attempt that a running task has done.
	GetProgress(task *Task) float64
	// GetGroupState is the state of one of Layout.Groups.
	GetGroupState(group int32) GroupState
}

// TimerHandler acts on tasks whose TimerDeadline has come: timeouts, rules, caps and changes of priority.
type TimerHandler interface {
	// HandleTimer decides about a waiting or running task. The TimerDeadline has been cleared; it may set another.
	HandleTimer(task *Task, policyContext *PolicyContext) TimerDecision
}

// An Action is what a TimerDecision does.
type Action uint8

// The actions.
const (
	Continue Action = iota
	// Regrant lets a running task keep its work under a new Grant and WaitList in the same group. The policy has
	// updated its own accounting, so ReleaseTask is not called for the old grant.
	Regrant
	// Requeue puts the task at the tail of a WaitList. A running task is released and loses its work.
	Requeue
	Cancel
	Reject
)

// TimerDecision is a TimerHandler's decision.
type TimerDecision struct {
	Action   Action
	WaitList int32  // for Regrant and Requeue
	Grant    Grant  // for Regrant
	Reason   string // for Cancel and Reject, in the vendor's words
}

// CompletionHandler holds a resource for a task beyond its run, such as a lock or a quota.
type CompletionHandler interface {
	// GetCompletionTime is called after ReleaseTask for a task that has done its work, and returns when the task
	// completes: now, or later if it must commit first. The delay counts as waiting.
	GetCompletionTime(task *Task, policyContext *PolicyContext) model.Time
	// FinalizeTask is called once for every task that RouteTask accepted, when it ends in any way.
	FinalizeTask(task *Task, policyContext *PolicyContext)
}

// A Scaler starts and stops groups.
type Scaler interface {
	// ScaleGroups is called at instant 0, at the end of every instant in which anything happened, and at
	// the later time that it returns, when waiting tasks are also offered again. It returns
	// model.Never if it needs no such call.
	ScaleGroups(controller GroupController, policyContext *PolicyContext) model.Time
}

// GroupController starts and stops groups for a Scaler.
type GroupController interface {
	// StartGroup asks for a group that is down. It is up after the delay.
	StartGroup(group int32, delay model.Time)
	// StopGroup removes a group that runs nothing.
	StopGroup(group int32)
}

// A Biller prices a run in its own way. Without one, each group costs its cluster's price from when
// it is asked for until it is stopped.
type Biller interface {
	// ComputeCost is the cost in US dollars from the warm-up to end. It is called when arrivals stop,
	// and again when the run is over.
	ComputeCost(end model.Time, groups []GroupUse) float64
}

// A Reporter adds vendor-specific cells to the report.
type Reporter interface {
	ListReportCells(end model.Time, groups []GroupUse) []model.ReportCell
}

// PerTask keeps a policy's own record for each task in the system. Records are reused, so RouteTask
// should reset the one for a new task.
type PerTask[T any] struct{ records []T }

// GetRecord returns the record of task. The pointer is valid until the next call.
func (p *PerTask[T]) GetRecord(task *Task) *T {
	if missing := int(task.Index) + 1 - len(p.records); missing > 0 {
		p.records = append(p.records, make([]T, missing)...)
	}
	return &p.records[task.Index]
}
