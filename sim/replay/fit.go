package replay

import (
	"context"
	"maps"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
)

const (
	// A replay whose error is below closeError is fitted no further.
	closeError = 0.03
	// An alternative is kept only if it multiplies the error by less than minImprovement.
	minImprovement = 0.75
	// maxTrialQueries bounds the window of queries on which alternatives are tried.
	maxTrialQueries = 20_000
)

// fitUnpublished fits what the vendor does not publish of the recorded config, until the replay reproduces the
// recording or nothing improves it.
func fitUnpublished(ctx context.Context, r *Result) (*Result, error) {
	fittable, isFittable := r.Input.Candidate.Config.(sim.Fittable)
	var unknowns []sim.UnknownConstant
	var poolEvents []runEvent
	if isFittable {
		poolEvents = listPoolEvents(r.Input.Recording, r.Options)
		unknowns, r.Constants = fittable.ListUnknownConstants(collectEvidence(r.Input.Recording, poolEvents)), sim.Constants{}
		for _, unknown := range unknowns {
			if unknown.ObservedValue > 0 {
				r.Constants[unknown.Name] = unknown.ObservedValue
			}
		}
	}
	if !HasRunTimes(r.Input.Recording) {
		return r, nil
	} else if len(poolEvents) == 0 || fittable.GetGrantHeadroom() == 0 {
		return fitConstants(ctx, r, unknowns)
	}
	inferred := *r
	recording, needs := inferGrants(r.Calibration, poolEvents, fittable.GetGrantHeadroom())
	if err := inferred.calibrateRecording(ctx, recording); err != nil {
		return nil, err
	}
	for i := range needs {
		inferred.Replay.Queries[i].Memory = needs[i]
	}
	inferred.HasInferredGrants = true
	best, err := fitConstants(ctx, &inferred, unknowns)
	if err != nil || best.Score == nil || best.Mismatch == nil && computeReplayError(best.Score) < closeError {
		return best, err
	}
	estimated, err := fitConstants(ctx, r, unknowns)
	if err != nil {
		return nil, err
	}
	return chooseBetter(best, estimated), nil
}

// refitWithoutCoherency returns a calibration with no coherency if that matches the recording, and otherwise r.
// A queue hidden inside the run times looks like coherency. Throughput then falls with concurrency, so a replay
// that starts slightly ahead of the recording never enters the recorded backlog.
func refitWithoutCoherency(ctx context.Context, r *Result) (*Result, error) {
	if r.Input.Model.Coherency != nil || r.HasInferredGrants || r.Model.ApplyToCluster(r.Model.Base).Coherency == 0 {
		return r, nil
	}
	refitted := *r
	refitted.Input.Model.Coherency = new(0.0)
	if err := refitted.calibrateRecording(ctx, r.Input.Recording); err != nil {
		return nil, err
	}
	if r.NeedScale != 0 {
		refitted.Calibration = refitted.WithScaledNeeds(r.NeedScale)
	}
	if err := refitted.scoreReplay(ctx); err != nil || refitted.Mismatch != nil {
		return r, err
	}
	refitted.Input, refitted.HasHiddenQueue = r.Input, true
	return &refitted, nil
}

// ListNotes returns the notes of the calibration, and then what was fitted so that the replay matches.
func (r *Result) ListNotes() []string {
	notes := r.Calibration.ListNotes()
	var constants []string
	for _, name := range slices.Sorted(maps.Keys(r.Constants)) {
		constants = append(constants, name+" "+textfmt.FormatNumber(r.Constants[name]))
	}
	if len(constants) > 0 {
		notes = append(notes, "Fitted to the recording, for every config that states no value: "+textfmt.JoinList(constants)+".")
	}
	if r.HasInferredGrants {
		notes = append(notes, "Each query's memory grant is inferred from which queries ran together and which waited.")
	}
	if r.HasHiddenQueue {
		notes = append(notes, "The replay matches only with coherency 0, as when run_s includes a queue that the config does not have.")
	}
	return notes
}

// fitConstants returns a scored copy of r after a coordinate descent over the trial values of unknowns.
func fitConstants(ctx context.Context, r *Result, unknowns []sim.UnknownConstant) (*Result, error) {
	fitted := *r
	if !slices.ContainsFunc(unknowns, func(unknown sim.UnknownConstant) bool { return len(unknown.TrialValues) > 0 }) {
		return &fitted, fitted.scoreReplay(ctx)
	}
	window, minError := r.Replay.SliceWindow(findBusiestWindow(r.Replay, maxTrialQueries)), math.Inf(1)
	tryConstants := func(constants sim.Constants) error {
		score, err := runScoredReplay(ctx, window, r.Model, r.Input.Candidate, constants, 0)
		if err == nil && computeReplayError(score) < minImprovement*minError {
			fitted.Constants, minError = constants, computeReplayError(score)
		}
		return err
	}
	err := tryConstants(r.Constants)
	for _, unknown := range unknowns {
		for _, value := range unknown.TrialValues {
			if err == nil && minError > closeError/2 {
				constants := maps.Clone(fitted.Constants)
				constants[unknown.Name] = value
				err = tryConstants(constants)
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return &fitted, fitted.scoreReplay(ctx)
}

// chooseBetter prefers a replay that matches its recording, then the one with the smaller error, and then a.
func chooseBetter(a, b *Result) *Result {
	if (a.Mismatch == nil) != (b.Mismatch == nil) {
		if b.Mismatch == nil {
			return b
		}
	} else if computeReplayError(b.Score) < computeReplayError(a.Score) {
		return b
	}
	return a
}

// computeReplayError returns the mean over the classes of the relative errors of mean wait and mean run time, plus
// the error of the share that did not complete.
func computeReplayError(score *Score) (sum float64) {
	for _, class := range score.Classes {
		recorded, replayed := &class.Recorded, &class.Predicted
		waitError := replayed.Wait.GetMean() - recorded.Wait.GetMean()
		runError := replayed.Response.GetMean() - recorded.Response.GetMean() - waitError
		scale := max(model.Millisecond.ToSeconds(), math.Sqrt(replayed.Response.GetMean()*recorded.Response.GetMean()))
		if min(replayed.Response.GetCount(), recorded.Response.GetCount()) > 0 {
			sum += (math.Abs(waitError) + math.Abs(runError)) / scale
		}
		if gap := replayed.GetFailedShare() - recorded.GetFailedShare(); !math.IsNaN(gap) {
			sum += math.Abs(gap)
		}
	}
	return sum / float64(max(1, len(score.Classes)))
}
