package sim

import "wlmsim/model"

// A Grant is what a running task holds.
type Grant struct {
	// Memory is over the whole group. Need above it spills.
	Memory model.Bytes
	// Weight is the task's processor weight, relative to others in its group. It must be positive.
	Weight float64
	// Queue is the queue whose capacity it holds, which need not be the one that it waited in.
	Queue int32
	Group int32
	Slots int32
	// Unused is the share of a single query's speed, below 1, that a cap on its threads keeps the task
	// from using. It runs that much slower, and puts that much less load on concurrent tasks.
	Unused float32
}

// GetWidth returns the share of a whole query that a task under the grant counts as.
func (g *Grant) GetWidth() float64 { return 1 - float64(g.Unused) }

// A Phase is where a task is.
type Phase uint8

// The phases.
const (
	Due Phase = iota // made, but not yet arrived
	Waiting
	Running
	Committing // its work is done, and a CompletionHandler delays its end
	Ended
)

// Task is a query in the system. The engine reuses it once the query has ended.
type Task struct {
	model.Query

	// The policy sets these four.
	WaitList int32
	// Rank orders the heads of different wait lists for admission: lowest first, then longest waiting.
	Rank int64
	// TimerDeadline is when the TimerHandler is next called for the task, or model.Never.
	TimerDeadline model.Time
	Grant         Grant

	// The engine sets the rest.
	ExecutionState
	// Index is unique among the tasks in the system, and small.
	Index int32
	// Queue is where the task is, or last was.
	Queue int32
	// Since is when the task entered its wait list, got its Grant or, at last, ended.
	Since model.Time
	// AttemptStart is when the current or last attempt started. A Regrant keeps it.
	AttemptStart model.Time
	// Reason is why the task did not complete.
	Reason string

	enqueueSequence   uint64
	waitList          *waitList
	virtualFinishTime float64
	rateClass         *rateClass
	scheduledDeadline model.Time // the TimerDeadline that the engine knows of
	heapIndex         [2]int32
	inlineIndex       [2]uint8
	next, prev        *Task
}

// ExecutionState is what has happened to a task so far. It starts at zero.
type ExecutionState struct {
	Phase   Phase
	Outcome model.Outcome
	// HasTimerFired is true once a call of HandleTimer for the task has returned.
	HasTimerFired bool
	// Moves counts changes of queue after running, and Restarts the attempts that lost their work.
	Moves, Restarts int16
	// Run is the time spent running, over all attempts that have stopped. Wasted is the part of it
	// whose work was lost, and Busy the part after the warm-up.
	Run, Wasted, Busy model.Time
	// Demand is that of the current or last attempt. The spill happens as the attempt starts.
	Demand model.Demand
}

// GetResponseTime returns the time from an ended task's arrival to its end.
func (task *Task) GetResponseTime() model.Time { return task.Since - task.Arrival }

// GetWaitTime returns all the time that an ended task did not spend running.
func (task *Task) GetWaitTime() model.Time { return task.GetResponseTime() - task.Run }
