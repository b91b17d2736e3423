package sim

import (
	"wlmsim/model"
)

// MaxTasks is the most queries that may be in the system at once, which bounds memory under overload. At
// largeBacklog tasks, Setup.OnLargeBacklog is called.
const MaxTasks, largeBacklog = 6_000_000, 1 << 20

// taskSlab is a free list of tasks, which allocates only when more are in the system than ever before.
type taskSlab struct {
	allocatedCount int32
	free           []*Task
	// ended holds, up to endedCount, the tasks that the sink has yet to see.
	ended      [64]*Task
	endedCount uint
	batchCount uint64
}

func (s *taskSlab) allocateChunk() {
	chunk := make([]Task, min(max(s.allocatedCount, 32), 1<<14))
	for i := len(chunk) - 1; i >= 0; i-- {
		task := &chunk[i]
		task.Index, task.TimerDeadline, task.scheduledDeadline = s.allocatedCount+int32(i), model.Never, model.Never
		s.free = append(s.free, task)
	}
	s.allocatedCount += int32(len(chunk))
}

//go:noinline
func (e *Engine) growSlab() {
	if e.slab.allocatedCount == largeBacklog && e.setup.OnLargeBacklog != nil {
		e.setup.OnLargeBacklog()
	}
	if e.slab.allocatedCount >= MaxTasks {
		e.stopOnError(ErrBacklog)
	}
	e.stopOnError(e.ctx.Err())
	e.slab.allocateChunk()
}

// reserveTask makes sure that the slab has a task to take.
func (e *Engine) reserveTask() {
	if len(e.slab.free) == 0 {
		e.growSlab()
	}
}

func (s *taskSlab) takeTask(q *model.Query) *Task {
	task := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	// A whole-struct copy would stall on the fields that the source has just written.
	task.Arrival, task.Work, task.Memory, task.ID, task.Profile, task.Chain = q.Arrival, q.Work, q.Memory, q.ID, q.Profile, q.Chain
	return task
}

// flushEndedTasks gives the sink the tasks that have ended, and resets them for reuse.
//
//go:noinline
func (e *Engine) flushEndedTasks() {
	ended := e.slab.ended[:e.slab.endedCount]
	e.setup.Sink.RecordTasks(ended)
	for _, task := range ended {
		if task.Outcome != model.Completed {
			task.Reason = ""
		}
		task.Rank, task.TimerDeadline = 0, model.Never
		task.Grant = Grant{}
		task.ExecutionState = ExecutionState{}
	}
	e.slab.free, e.slab.endedCount = append(e.slab.free, ended...), 0
	if e.slab.batchCount++; e.slab.batchCount%(1<<10) == 0 {
		e.stopOnError(e.ctx.Err())
	}
}
