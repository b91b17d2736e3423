package sim

import (
	"context"

	"wlmsim/model"
)

// RunToCompletion executes a whole run: until no query is left that can progress.
func RunToCompletion(ctx context.Context, setup Setup) (*Totals, error) {
	e := NewEngine(ctx, setup)
	// A failed step fails every later one, so only the last is checked.
	_ = e.RunUntil(setup.Warmup - 1)
	e.endWarmup()
	for i, quarters := range []model.Time{2, 3, 4} {
		_ = e.RunUntil(setup.Warmup + (setup.Duration-setup.Warmup)*quarters/4)
		for k := range e.queues {
			q := &e.queues[k]
			q.Backlog[i] = float64(q.waiting + q.running)
		}
	}
	window := e.computeBill(setup.Duration)
	if err := e.drainTasks(); err != nil {
		return nil, err
	}
	defer e.recycleBuffers()
	return e.computeTotals(window), nil
}

func (e *Engine) endWarmup() {
	for _, head := range e.heads {
		head.waitList.updatedAt = e.setup.Warmup
	}
	for i := range e.queues {
		q := &e.queues[i]
		clear(q.Waiting)
		q.PeakWaiting, q.PeakRunning = q.waiting, q.running
	}
	for i := range e.groups {
		e.groups[i].use.PeakRunning = e.groups[i].running
	}
	e.peakLiveCount, e.peakTime = e.liveCount, e.setup.Warmup
}

// drainTasks runs until nothing more can happen, and ends what is left as unfinished. That may release
// queries that were waiting for those to end.
func (e *Engine) drainTasks() error {
	for {
		if err := e.RunUntil(horizon); err != nil {
			return err
		}
		if e.currentGroup.running > 0 || len(e.busyGroups) > 0 {
			return ErrHorizon
		}
		if len(e.heads) == 0 {
			return nil
		}
		e.policyContext.Now = max(e.policyContext.Now, e.setup.Duration)
		for len(e.heads) > 0 {
			task := e.heads[0]
			task.Reason = "never got " + e.layout.Resources[task.waitList.reason].Name
			e.removeWaitingTask(task)
			e.endTask(task, model.Unfinished)
		}
	}
}

// computeTotals takes the bill of the cost window, which ends at Setup.Duration.
func (e *Engine) computeTotals(window bill) *Totals {
	totals := &Totals{Layout: e.layout, End: max(e.setup.Duration, e.lastEnd), PeakTime: e.peakTime}
	for i := range e.queues {
		totals.Queues = append(totals.Queues, e.queues[i].Usage)
	}
	whole := e.computeBill(totals.End)
	if e.setup.Duration <= e.setup.Warmup { // every query arrives at one instant, so the window is empty
		window = whole
	}
	totals.Groups, totals.ReportCells = whole.groups, mergeBilledRows(whole.cells, window.cells)
	totals.Cost, totals.BacklogCost = window.cost, max(0, whole.cost-window.cost)
	return totals
}
