package replay

import (
	"context"
	"math"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// needScales are the factors to try on estimated needs, the nearest to 1 first.
var needScales = []float64{1, 0.5, 2, 0.25, 4, 0.125, 1.0 / 32}

// scaleNeeds corrects the estimated needs where the recorded config admits queries by their memory. An
// overestimate would cause waits that the recording does not have, so it takes the factor under
// which a replay of the busiest part comes closest.
func scaleNeeds(ctx context.Context, r *calibrate.Calibration, recorded sim.Candidate) (*calibrate.Calibration, error) {
	if !r.HasScalableNeeds() {
		return r, nil
	}
	from, until := findBusiestWindow(r.Replay, maxTrialQueries)
	best, minError := 1.0, math.Inf(1)
	for _, scale := range needScales {
		window := r.Replay.SliceWindow(from, until).CloneQueries()
		r.ScaleNeeds(window.Queries, scale)
		score, err := runScoredReplay(ctx, window, r.Model, recorded, nil, 0)
		if err != nil {
			return nil, err
		}
		if replayError := computeReplayError(score); replayError < minImprovement*minError {
			best, minError = scale, replayError
		}
		if minError < closeError {
			break
		}
	}
	return r.WithScaledNeeds(best), nil
}

// findBusiestWindow returns the time in which a number of consecutive queries were longest in the system.
func findBusiestWindow(replay *workload.Replay, size int) (from, until model.Time) {
	rows, maxTime := replay.Recording.Rows, -1.0
	for first := 0; first < len(rows); first += size {
		part, totalTime := rows[first:min(len(rows), first+size)], 0.0
		for i := range part {
			totalTime += float64(workload.GetEndTime(&part[i]) - part[i].Arrival)
		}
		if totalTime > maxTime {
			maxTime, from, until = totalTime, part[0].Arrival, part[len(part)-1].Arrival+1
		}
	}
	return from, until
}
