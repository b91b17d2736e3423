package explain

import (
	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// observerState is the run state that Overview and QueryTracer both need.
type observerState struct {
	load        *workload.Load
	model       model.ContentionModel
	profiles    []model.Profile
	layout      *sim.Layout
	models      []model.ClusterModel // by group
	waitReasons []sim.WaitReason     // by wait list
	slots       []int                // held, by queue
	totalSlots  int
	now         model.Time
}

func newObserverState(load *workload.Load, contentionModel model.ContentionModel) observerState {
	return observerState{load: load, model: contentionModel, profiles: load.ListProfiles()}
}

// BeginRun implements sim.Observer.
func (s *observerState) BeginRun(layout *sim.Layout) {
	s.layout = layout
	s.waitReasons = make([]sim.WaitReason, len(layout.WaitLists))
	s.slots = make([]int, len(layout.Queues))
	for _, g := range layout.Groups {
		s.models = append(s.models, s.model.ApplyToCluster(g.Cluster))
	}
}

func (s *observerState) applyEvent(event sim.Event) {
	switch s.now = event.Now; event.Kind {
	case sim.Refused:
		s.waitReasons[event.WaitList] = event.WaitReason
	case sim.Started, sim.Regranted:
		s.slots[event.Queue] += countSlots(event.Task)
		s.totalSlots += countSlots(event.Task)
	case sim.Stopped:
		s.slots[event.Queue] -= countSlots(event.Task)
		s.totalSlots -= countSlots(event.Task)
	default:
	}
}

// countSlots returns the slots that a running task holds, or 1 if it holds none.
func countSlots(task *sim.Task) int { return int(max(1, task.Grant.Slots)) }

func (s *observerState) getWaitCause(waitList int32) Cause {
	return Cause{Waiting, s.layout.Resources[s.waitReasons[waitList]]}
}

// isBlocking reports whether a task running in queue runningIn holds what a wait list waits for.
func (s *observerState) isBlocking(waitList, runningIn int32) bool {
	first, end, _ := s.findBlockingQueues(waitList)
	return first <= runningIn && runningIn < end
}

// findBlockingQueues returns the range of the queues whose tasks hold what a wait list waits for, and the slots held in
// them. That is the range of a shared limit; or the queue itself, if it has its own capacity or groups or is at its
// own limit; or else the whole cluster.
func (s *observerState) findBlockingQueues(waitList int32) (first, end int32, heldSlots int) {
	ownQueue := s.layout.WaitLists[waitList]
	q, held := &s.layout.Queues[ownQueue], s.slots[ownQueue]
	for _, limit := range q.SharedLimits {
		if limit.Reason == s.waitReasons[waitList] {
			for _, slots := range s.slots[limit.FirstQueue:limit.EndQueue] {
				heldSlots += slots
			}
			return limit.FirstQueue, limit.EndQueue, heldSlots
		}
	}
	if q.OwnGroups || q.Slots > 0 && (held >= q.Slots || q.Reserved && held > 0) {
		return ownQueue, ownQueue + 1, held
	}
	return 0, int32(len(s.slots)), s.totalSlots
}

// splitRunTime divides the run time of an ended task, in seconds by Kind.
func (s *observerState) splitRunTime(task *sim.Task) (parts [Lost + 1]float64) {
	kept := (task.Run - task.Wasted).ToSeconds()
	parts[Lost] = task.Wasted.ToSeconds()
	if task.Outcome == model.Completed && task.Demand.Work > 0 {
		parts[Spill] = kept * task.Demand.SpillWork / task.Demand.Work
		parts[Work] = min(kept-parts[Spill], (task.Demand.Work-task.Demand.SpillWork)*s.models[task.Grant.Group].ComputeTimePerWork(1)/float64(model.Second))
	}
	parts[Sharing] = kept - parts[Spill] - parts[Work]
	return parts
}

// commitCause is the only wait outside a wait list.
var commitCause = Cause{Waiting, sim.Resource{Name: "its commit"}}

// A Query is an ended query and the main parts of its time.
type Query struct {
	ID, Class, Queue   string
	Outcome            model.Outcome
	Reason             string
	Arrival            model.Time
	Response, Wait     model.Time
	UncontendedTime    model.Time
	Need, Grant, Spill model.Bytes
}

func (s *observerState) describeTask(task *sim.Task) Query {
	return Query{
		ID: s.load.GetLabel(&task.Query), Class: s.profiles[task.Profile].Class, Queue: s.layout.Queues[task.Queue].Name,
		Outcome: task.Outcome, Reason: task.Reason, Arrival: task.Arrival, Response: task.GetResponseTime(), Wait: task.GetWaitTime(), UncontendedTime: s.getUncontendedTime(task),
		Need: task.Memory, Grant: task.Grant.Memory, Spill: task.Demand.Spilled,
	}
}

func (s *observerState) getUncontendedTime(task *sim.Task) model.Time {
	return model.Time(max(float64(task.Work), task.Demand.Work-task.Demand.SpillWork)*s.models[task.Grant.Group].ComputeTimePerWork(1) + 0.5)
}
