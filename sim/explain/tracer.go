package explain

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// QueryTracer is a sim.Observer that follows one query.
type QueryTracer struct {
	observerState
	// Query is nil until the query has ended, and stays so if the run has none with the ID.
	Query  *Query
	Causes SecondsByKey[Cause]
	Steps  []Step
	// Holders are the queries that held what it waited for, by how long they did.
	Holders SecondsByKey[Holder]
	// Neighbours are the classes that ran beside it, by query-seconds.
	Neighbours SecondsByKey[string]

	id         string
	task       *sim.Task // while it is in the system
	phase      sim.Phase
	waitList   int32
	others     []*sim.Task
	otherIndex sim.PerTask[int] // in others
	holders    map[uint64]Holder
}

// A Step is something that happened to the query.
type Step struct {
	At          model.Time
	Description string
}

// A Holder is another query.
type Holder struct {
	ID, Class, Queue string
	Work             model.Time
}

// NewQueryTracer makes an observer for the query that users know by id.
func NewQueryTracer(load *workload.Load, contentionModel model.ContentionModel, id string) *QueryTracer {
	return &QueryTracer{
		observerState: newObserverState(load, contentionModel), id: id, Causes: SecondsByKey[Cause]{}, Holders: SecondsByKey[Holder]{}, Neighbours: SecondsByKey[string]{},
		holders: map[uint64]Holder{},
	}
}

// ObserveEvent implements sim.Observer.
func (t *QueryTracer) ObserveEvent(event sim.Event) {
	if t.Query != nil {
		return
	}
	if t.task != nil && event.Now > t.now {
		t.accrueTime((event.Now - t.now).ToSeconds())
	}
	t.applyEvent(event)
	task := event.Task
	isArrival := task != nil && event.Now == task.Arrival && (event.Kind == sim.Enqueued || event.Kind == sim.Done)
	if t.task == nil && isArrival && t.load.GetLabel(&task.Query) == t.id {
		t.task = task
	}
	switch {
	case task == nil:
	case task == t.task:
		t.recordStep(event)
	case event.Kind == sim.Started || event.Kind == sim.Regranted:
		*t.otherIndex.GetRecord(task), t.others = len(t.others), append(t.others, task)
	case event.Kind == sim.Stopped:
		at, last := *t.otherIndex.GetRecord(task), t.others[len(t.others)-1]
		t.others[at], *t.otherIndex.GetRecord(last) = last, at
		t.others = t.others[:len(t.others)-1]
	}
}

func (t *QueryTracer) accrueTime(seconds float64) {
	switch t.phase {
	case sim.Waiting:
		t.Causes[t.getWaitCause(t.waitList)] += seconds
		for _, other := range t.others {
			if t.isBlocking(t.waitList, other.Queue) {
				t.Holders[t.getHolder(other)] += seconds
			}
		}
	case sim.Running:
		for _, other := range t.others {
			if other.Grant.Group == t.task.Grant.Group {
				t.Neighbours[t.profiles[other.Profile].Class] += seconds
			}
		}
	default:
		t.Causes[commitCause] += seconds
	}
}

func (t *QueryTracer) getHolder(task *sim.Task) Holder {
	if _, seen := t.holders[task.ID]; !seen {
		q := t.describeTask(task)
		t.holders[task.ID] = Holder{q.ID, q.Class, q.Queue, q.UncontendedTime}
	}
	return t.holders[task.ID]
}

func (t *QueryTracer) recordStep(event sim.Event) {
	task, queue := event.Task, t.layout.Queues[event.Queue].Name
	addStep := func(format string, args ...any) {
		t.Steps = append(t.Steps, Step{event.Now, fmt.Sprintf(format, args...)})
	}
	switch event.Kind {
	case sim.Enqueued:
		if t.phase == sim.Committing {
			addStep("lost its work, and went to wait in %q", queue)
		} else if len(t.Steps) == 0 || t.layout.WaitLists[t.waitList] != event.Queue {
			addStep("came to %q", queue)
		}
		t.phase, t.waitList = sim.Waiting, event.WaitList
	case sim.Started:
		t.phase = sim.Running
		addStep("started in %q on %s, granted %v", queue, t.layout.Groups[event.Group].Set, task.Grant.Memory)
		if task.Demand.Spilled > 0 {
			addStep("spilled %v of the %v that it needed", task.Demand.Spilled, task.Memory)
		}
	case sim.Regranted:
		t.phase = sim.Running
		addStep("carried on in %q, granted %v at a CPU weight of %s", queue, task.Grant.Memory, textfmt.FormatNumber(task.Grant.Weight))
	case sim.Stopped:
		t.phase = sim.Committing
	case sim.Done:
		if task.Reason == "" {
			addStep("%v", task.Outcome)
		} else {
			addStep("%v: %s", task.Outcome, task.Reason)
		}
		for kind, seconds := range t.splitRunTime(task) {
			if Kind(kind) != Waiting {
				t.Causes[Cause{Kind: Kind(kind)}] = seconds
			}
		}
		t.Query = new(t.describeTask(task))
	default:
	}
}
