package replay

import (
	"context"
	"slices"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/runner"
)

// findAbandoned returns the rows of the queries that their users cancelled, and not the recorded config.
// It replays the time around each under that config, with ample work, and checks which it stops at about the recorded time.
func findAbandoned(ctx context.Context, c *calibrate.Calibration, recorded sim.Candidate) ([]int, error) {
	cancelled := c.ListCancelledRows()
	if len(cancelled) == 0 {
		return nil, nil
	}
	extended, sink := runner.MergeLabels(c.Replay, []sim.Config{recorded.Config}, nil), &cancellationSink{rows: c.Replay.Recording.Rows, explained: map[int]bool{}}
	extended.Works = make([]model.Time, len(extended.Queries))
	for i := range extended.Works {
		extended.Works[i] = extended.Queries[i].Work
	}
	for _, i := range cancelled {
		extended.Works[i] = max(extended.Works[i], 2*sink.rows[i].Run)
	}
	for _, window := range listWindowsAround(extended, cancelled) {
		load := &workload.Load{Replay: extended.SliceWindow(window.from, window.until)}
		if _, err := runner.RunIntoSinks(ctx, runner.RunSpec{Workload: load, Model: c.Model, Candidate: recorded}, sink); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(cancelled, func(i int) bool { return sink.explained[i] }), nil
}

// A timeWindow is the arrivals from one instant until just before another.
type timeWindow struct{ from, until model.Time }

// listWindowsAround returns disjoint windows with all the arrivals that can affect the rows at indices, which are in
// ascending order. Each starts some queries before a recorded busy period, so that autoscaling and quotas warm up.
func listWindowsAround(replay *workload.Replay, indices []int) (windows []timeWindow) {
	// The setup of a run takes time for each profile, so it needs at least as many queries.
	rows, warmupCount := replay.Recording.Rows, max(250, len(replay.ListProfiles()))
	busyRow, busyUntil := 0, model.Time(0)
	for i := 0; len(indices) > 0; i++ {
		row := &rows[i]
		if row.Arrival > busyUntil {
			busyRow = i
		}
		if busyUntil = max(busyUntil, workload.GetEndTime(row)); i < indices[0] {
			continue
		}
		indices = indices[1:]
		w := timeWindow{rows[max(0, busyRow-warmupCount)].Arrival, row.Arrival + addTolerance(workload.GetEndTime(row)-row.Arrival)}
		if last := len(windows) - 1; last >= 0 && w.from <= windows[last].until {
			windows[last].until = max(windows[last].until, w.until)
		} else {
			windows = append(windows, w)
		}
	}
	return windows
}

// addTolerance allows for a rule that is checked only so often, and for waits that are not replayed exactly.
func addTolerance(recorded model.Time) model.Time { return recorded + recorded/10 + 10*model.Second }

// cancellationSink is a sim.Sink that records the queries that a config stops no later than they were recorded to end.
type cancellationSink struct {
	rows      []model.Row
	explained map[int]bool
}

func (s *cancellationSink) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		if task.Outcome == model.Completed {
			continue
		}
		if row := &s.rows[task.ID]; task.Run <= addTolerance(row.Lock+row.Run) || task.GetResponseTime() <= addTolerance(workload.GetEndTime(row)-row.Arrival) {
			s.explained[int(task.ID)] = true
		}
	}
}
