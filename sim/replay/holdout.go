package replay

import (
	"context"
	"errors"
	"runtime"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/workload"
)

// A HoldOut is a recording as if it had been exported at an earlier time. Of the later queries it has
// only the profile, the template and the arrival.
type HoldOut struct {
	// Past is fitted on the rows before FirstRow. Its queries are dropped, to save memory.
	Past     *Result
	FirstRow int
	// Forecast extends Past over the whole recording.
	Forecast *calibrate.Forecast
}

// BuildHoldOut fits the model on the rows that arrive before the one at splitRow. Nothing else may read the recording
// meanwhile, since fitPast censors some rows in place.
func BuildHoldOut(ctx context.Context, input Input, splitRow int) (*HoldOut, error) {
	whole := input.Recording
	for splitRow > 0 && whole.Rows[splitRow-1].Arrival == whole.Rows[splitRow].Arrival {
		splitRow--
	}
	holdOut, err := fitPast(ctx, input, splitRow)
	if err != nil {
		return nil, err
	}
	runtime.GC() // so that the queries of the past are freed before the clients are allocated

	holdOut.Forecast.Clients = workload.InferClients(whole, input.ClientOptions) // think times are part of how queries arrive
	return holdOut, nil
}

// fitPast returns the HoldOut from firstRow on, without its clients. The earlier rows that had not ended by then are
// censored in place until it returns, since a copy of the earlier rows would be the largest allocation of a backtest.
func fitPast(ctx context.Context, input Input, firstRow int) (*HoldOut, error) {
	whole, past := input.Recording, *input.Recording
	past.Rows = whole.Rows[:firstRow:firstRow]
	restoreRows := censorRows(past.Rows, whole.Rows[firstRow].Arrival)
	defer restoreRows()
	if !HasRunTimes(&past) {
		return nil, errors.New("no query had ended by then, so there is nothing to fit on; raise it, or use a longer recording")
	}
	input.Recording = &past
	fitted, err := BuildReplay(ctx, input)
	if err != nil {
		return nil, err
	}
	forecast := fitted.BuildForecast(whole)
	fitted = new(fitted.WithoutQueries())
	fitted.Input.Recording = whole
	return &HoldOut{fitted, firstRow, forecast}, nil
}

// censorRows removes from rows what happened after now, and returns a function that restores it.
func censorRows(rows []model.Row, now model.Time) (restoreRows func()) {
	originals := map[int]model.Row{}
	for i := range rows {
		if row := &rows[i]; workload.GetEndTime(row) > now {
			originals[i] = *row
			if row.Run = now - workload.GetStartTime(row); row.Run < 0 {
				row.Wait, row.Lock, row.Run, row.Queue, row.Cluster = now-row.Arrival, 0, 0, 0, 0
			}
			row.Work, row.Memory, row.Spill = model.Unknown, model.Unknown, model.Unknown
			row.Outcome, row.Failed, row.CPU = model.Unfinished, false, 0
		}
	}
	return func() {
		for i, original := range originals {
			rows[i] = original
		}
	}
}
