// Package replay turns a recording and its config into queries that can be simulated under other
// configs, and scores a simulation against a recording.
package replay

import (
	"context"
	"slices"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// Input is a recording with the config that produced it.
type Input struct {
	Recording *model.Recording
	Candidate sim.Candidate
	// Model is the scenario's contention model. Its nil parameters are fitted.
	Model model.ContentionModel
	// ClientOptions adjust which queries wait for others.
	ClientOptions workload.ClientOptions
	// SecondRecording, if not nil, was made under SecondCandidate. It is used only for the fit.
	SecondRecording *model.Recording
	SecondCandidate sim.Candidate
	// From and Until bound the arrivals on which the replay is scored. An Until of zero is no bound.
	From, Until model.Time
}

// Result is a recording that is ready to replay. It must not be modified.
type Result struct {
	Input Input
	// Calibration covers the whole recording, whatever part is replayed.
	*calibrate.Calibration
	// Constants are the unpublished settings of the recorded config that were fitted.
	Constants sim.Constants
	// HasInferredGrants is true if each query's memory grant was inferred from the recorded waits.
	HasInferredGrants bool
	// HasHiddenQueue is true if coherency was set to zero so that the replay matches.
	HasHiddenQueue bool
	// HasAddedClusters is true if the recorded queries ran on more than one cluster.
	HasAddedClusters bool
	// Score compares the recorded config's replay with the recording. It is nil if no run time was recorded.
	Score *Score
	// Mismatch is nil if the replay reproduces the recording.
	Mismatch *Mismatch

	ensemble *ensembleCache
	clients  *workload.Clients // inferred once, however often the recording is calibrated
}

// BuildReplay fits the model to a recording, and then estimates what only replays of the recorded config can show.
func BuildReplay(ctx context.Context, input Input) (*Result, error) {
	result := &Result{Input: input, ensemble: new(ensembleCache)}
	rows := input.Recording.Rows
	result.HasAddedClusters = len(input.Recording.Clusters) > 1 && // which saves most recordings the scan
		slices.ContainsFunc(rows, func(row model.Row) bool { return row.Cluster != rows[0].Cluster })
	err := result.calibrateRecording(ctx, input.Recording)
	if err != nil {
		return nil, err
	}
	if result.Calibration, err = scaleNeeds(ctx, result.Calibration, input.Candidate); err != nil {
		return nil, err
	}
	if result, err = fitUnpublished(ctx, result); err != nil || result.Mismatch == nil {
		return result, err
	}
	return refitWithoutCoherency(ctx, result)
}

// calibrateRecording sets Calibration from recording, which is that of Input or a copy with inferred values.
func (r *Result) calibrateRecording(ctx context.Context, recording *model.Recording) error {
	first, err := fitRecording(ctx, recording, r.Input.Candidate, r.Input.Model)
	if err != nil {
		return err
	}
	if r.Calibration, err = fitSecondRecording(ctx, first, r.Input); err != nil {
		return err
	}
	if r.clients == nil {
		r.clients = workload.InferClients(r.Input.Recording, r.Input.ClientOptions)
	}
	r.Replay.Clients = r.clients
	abandoned, err := findAbandoned(ctx, r.Calibration, r.Input.Candidate)
	r.MarkAbandoned(abandoned)
	return err
}

// WithoutQueries returns a copy of r that keeps its fit and its score, and lets its queries and clients be freed.
func (r *Result) WithoutQueries() Result {
	summary := *r
	summary.Calibration, summary.clients, summary.ensemble = new(*r.Calibration), nil, nil
	summary.Replay = &workload.Replay{LatencyLevels: r.Replay.LatencyLevels} // the report notes whether there are any
	return summary
}
