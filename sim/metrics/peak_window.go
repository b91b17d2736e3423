package metrics

import (
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// PeakWindowRecorder is a sim.Observer that records the grants around the peak of a run: the first instant with
// the most waiting tasks or, if none waited, running tasks. The window is limited to what one chart can show, so
// its memory does not grow with the run.
type PeakWindowRecorder struct {
	// At is the peak instant, and Waiting and Running the tasks then.
	At               model.Time
	Waiting, Running int
	// Intervals holds every grant that overlaps From to Until. It is empty if nothing ran.
	From, Until model.Time
	Intervals   []GrantInterval

	warmup, now model.Time
	waiting     int
	open        []GrantInterval // of the running tasks
	openIndex   []int           // in open, by Task.Index
	closed      []GrantInterval // every interval that has ended after since
	since       model.Time
	stopped     *sim.Task // whose interval closed last, until its next event says why
	isPending   bool      // Intervals is yet to be filled for At
}

// GrantInterval is the time for which a task held one grant.
type GrantInterval struct {
	From, Until                  model.Time
	Profile, Queue, Group, Slots int32
	Spilled                      bool
	// Moved marks an interval that ended with a change of queue, and Lost one that was cancelled, or
	// restarted in the same queue.
	Moved, Lost bool

	task int32
}

// NewPeakWindowRecorder makes an observer that looks for the peak instant after the warm-up.
func NewPeakWindowRecorder(warmup model.Time) *PeakWindowRecorder {
	return &PeakWindowRecorder{warmup: warmup}
}

// BeginRun implements sim.Observer.
func (r *PeakWindowRecorder) BeginRun(*sim.Layout) {}

// ObserveEvent implements sim.Observer.
func (r *PeakWindowRecorder) ObserveEvent(event sim.Event) {
	if event.Now > r.now {
		r.endInstant(event.Now)
	}
	task := event.Task
	if task != nil && task == r.stopped {
		last := &r.closed[len(r.closed)-1]
		last.Moved = event.Kind != sim.Done && event.Queue != last.Queue
		last.Lost = !last.Moved && (event.Kind == sim.Enqueued || event.Kind == sim.Done && task.Outcome != model.Completed)
		r.stopped = nil
	}
	switch event.Kind {
	case sim.Enqueued:
		r.waiting++
	case sim.Dequeued:
		r.waiting--
	case sim.Started, sim.Regranted:
		r.openIndex = append(r.openIndex, make([]int, max(0, int(task.Index)+1-len(r.openIndex)))...)
		r.openIndex[task.Index], r.open = len(r.open), append(r.open, GrantInterval{
			From: r.now, Until: model.Never, Profile: task.Profile, Queue: event.Queue, Group: event.Group, Slots: max(1, task.Grant.Slots),
			Spilled: task.Demand.Spilled > 0, task: task.Index,
		})
	case sim.Stopped:
		i, last := r.openIndex[task.Index], len(r.open)-1
		r.open[i].Until = r.now
		r.closed, r.stopped = append(r.closed, r.open[i]), task
		r.open[i], r.openIndex[r.open[last].task] = r.open[last], i
		r.open = r.open[:last]
	default:
	}
}

// endInstant evaluates the state that held from the last instant until next.
func (r *PeakWindowRecorder) endInstant(next model.Time) {
	running := len(r.open)
	// About this many intervals end on either side of the peak instant.
	intervalsPerSide := 50 + max(running, r.Running)
	if next > r.warmup && (r.waiting > r.Waiting || r.waiting == r.Waiting && running > r.Running) {
		r.At, r.Waiting, r.Running, r.isPending = max(r.now, r.warmup), r.waiting, running, true
		r.dropOldIntervals(intervalsPerSide)
	}
	isIdle := r.waiting+running == 0
	if r.isPending && r.now > r.At && (isIdle || len(r.closed) >= 2*intervalsPerSide) {
		r.Close()
	}
	switch {
	case isIdle:
		r.closed, r.since = r.closed[:0], next
	case !r.isPending && len(r.closed) >= 2*intervalsPerSide:
		r.dropOldIntervals(intervalsPerSide)
	}
	r.now, r.stopped = next, nil
}

func (r *PeakWindowRecorder) dropOldIntervals(keptCount int) {
	if extra := len(r.closed) - keptCount; extra > 0 {
		r.since, r.closed = r.closed[extra-1].Until, r.closed[extra:]
	}
}

// Close ends the window that is being kept. Call it when the run is over.
func (r *PeakWindowRecorder) Close() {
	if !r.isPending {
		return
	}
	r.From, r.Until, r.isPending = r.since, r.now, false
	r.Intervals = slices.DeleteFunc(slices.Clone(r.closed), func(s GrantInterval) bool { return s.Until <= r.From })
	for _, interval := range r.open {
		if interval.From < r.Until {
			r.Intervals = append(r.Intervals, interval)
		}
	}
}
