package calibrate

import (
	"wlmsim/model"
	"wlmsim/model/workload"
)

// sweepEvent is the start or the end of a recorded run, or a change of its weight.
type sweepEvent struct {
	at  model.Time
	row int32
	// steps counts the changes so far, this one included.
	steps int16
	// isLost marks an attempt whose work was discarded by a restart. It still slowed other queries.
	isEnd, isLost bool
	// virtualStart is set by the visitor of a start or a weight change, and is passed on to the run's next event.
	virtualStart float64
}

// isBefore orders the ends of an instant first, so that consecutive queries of one slot never overlap.
func (e sweepEvent) isBefore(other sweepEvent) bool {
	return e.at < other.at || e.at == other.at && e.isEnd && !other.isEnd
}

// eventHeap holds the events still to come of the queries in the system. container/heap would allocate
// for each.
type eventHeap []sweepEvent

func (h *eventHeap) pushEvent(e sweepEvent) {
	*h = append(*h, e)
	i := len(*h) - 1
	for ; i > 0 && e.isBefore((*h)[(i-1)/2]); i = (i - 1) / 2 {
		(*h)[i] = (*h)[(i-1)/2]
	}
	(*h)[i] = e
}

func (h *eventHeap) popEvent() sweepEvent {
	events := *h
	first, last, n := events[0], events[len(events)-1], len(events)-1
	i := 0
	for child := 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && events[child+1].isBefore(events[child]) {
			child++
		}
		if !events[child].isBefore(last) {
			break
		}
		events[i] = events[child]
	}
	events[i], *h = last, events[:n]
	return first
}

// sweepRuns visits the events of every recorded run, in order of time. Rows are already in
// order of arrival, so only those in the system at once need sorting.
func (c *calibrator) sweepRuns(rows []model.Row, visit func(sweepEvent) (virtualStart float64)) {
	var pending eventHeap
	processStart := func(e sweepEvent) {
		e.virtualStart = visit(e)
		row := &rows[e.row]
		startTime, run := workload.GetStartTime(row), row.Run
		if e.isLost {
			startTime, run = row.Arrival+c.Lost[row.ID].After, c.Lost[row.ID].Run
		}
		if later := c.Grants[row.Profile].WeightSteps; int(e.steps) < len(later) && later[e.steps].After < run {
			e.at, e.steps = startTime+later[e.steps].After, e.steps+1
		} else {
			e.at, e.isEnd = startTime+run, true
		}
		pending.pushEvent(e)
	}
	processUntil := func(now model.Time) {
		for len(pending) > 0 && pending[0].at <= now {
			if e := pending.popEvent(); e.isEnd {
				visit(e)
			} else {
				processStart(e)
			}
		}
	}
	for i := range rows {
		row := &rows[i]
		if row.Run <= 0 {
			continue
		}
		processUntil(row.Arrival)
		if lost := c.Lost[row.ID]; lost.Run > 0 && row.Arrival+lost.After+lost.Run <= workload.GetStartTime(row) {
			pending.pushEvent(sweepEvent{at: row.Arrival + lost.After, row: int32(i), isLost: true})
		}
		if e := (sweepEvent{at: workload.GetStartTime(row), row: int32(i)}); e.at == row.Arrival {
			processStart(e)
		} else {
			pending.pushEvent(e)
		}
	}
	processUntil(model.Never)
}
