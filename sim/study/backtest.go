package study

import (
	"context"
	"fmt"
	"runtime"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/model/workload"
	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
	"wlmsim/sim/replay"
	"wlmsim/sim/runner"
)

// A Backtest compares a prediction with a recording.
type Backtest struct {
	// The Evaluation is the run that made Prediction.
	*Evaluation
	Prediction *replay.Score
	// ReplayScore scores the recorded config, which RecordedConfigName names, on the recording that it was fitted to.
	ReplayScore        *replay.Score
	RecordedConfigName string
	// WholeReplay is the replay that ReplayScore belongs to, without its queries.
	WholeReplay replay.Result
	// Against is the path of the recording of a what-if. If it is empty, the prediction is of the
	// queries that arrive from Split on, by the recording's clock.
	Against   string
	SplitTime model.Time
}

// startBacktest replays the recording alone, at the recorded load, and scores that.
func startBacktest(ctx context.Context, scenario *scenarios.Scenario) (*Backtest, *Experiment, error) {
	if scenario.Trace == nil {
		return nil, nil, fmt.Errorf("%s:1: trace: missing; a backtest needs a recording, which wlmsim import makes from your query history", scenario.Path)
	}
	recorded := *scenario
	recorded.Load.Classes, recorded.Load.Scale, recorded.Warmup, recorded.Objectives = nil, 0, scenario.GetWindowStart(), nil
	recorded.Replications = max(1, scenario.File.Replications)
	x, err := NewExperiment(ctx, &recorded)
	if err != nil {
		return nil, nil, err
	}
	if x.Replay.Score == nil {
		return nil, nil, fmt.Errorf("%s: no row has a run_s, so there is nothing to check a prediction against; "+
			"use a recording, not a list of work", scenario.GetTracePath())
	}
	b := &Backtest{RecordedConfigName: scenario.Trace.Candidate.Name, ReplayScore: x.Replay.Score, WholeReplay: x.Replay.WithoutQueries()}
	return b, x, nil
}

// runPrediction evaluates the first replication of c, and scores every replication, one after another.
func (b *Backtest) runPrediction(ctx context.Context, x *Experiment, c sim.Candidate, options EvaluateOptions) (err error) {
	first := *x
	first.Replications, options.sink = 1, b.Prediction
	b.Evaluation, err = first.EvaluateCandidates(ctx, []sim.Candidate{c}, options)
	for i := 1; i < x.Replications && err == nil; i++ {
		_, err = runner.RunIntoSinks(ctx, x.GetRunSpec(c, i), b.Prediction)
	}
	b.Prediction.Close()
	return err
}

// BacktestLaterPart fits the model on fitShare of the replayed queries, and predicts the rest.
func BacktestLaterPart(ctx context.Context, scenario *scenarios.Scenario, fitShare float64, options EvaluateOptions) (*Backtest, error) {
	b, whole, err := startBacktest(ctx, scenario)
	if err != nil {
		return nil, err
	}
	// Nothing below refers to whole, so its queries are freed before the second fit.
	scenario, queries, recorded := whole.Scenario, whole.Load.Replay.Queries[scenario.Trace.FirstRow:], scenario.Trace
	splitRow := int(queries[min(int(fitShare*float64(len(queries))), len(queries)-1)].ID)
	holdOut, err := replay.BuildHoldOut(ctx, getReplayInput(scenario), splitRow)
	if err != nil {
		return nil, fmt.Errorf("%s: --split %v: %w", scenario.Path, fitShare, err)
	}
	b.SplitTime = recorded.Recording.Rows[holdOut.FirstRow].Arrival
	newForecast := func(queries *workload.Replay) (*Experiment, *replay.Score) {
		x := newUncalibratedExperiment(scenario)
		x.useReplay(holdOut.Past, queries)
		x.Warmup, x.Notes = max(x.Warmup, b.SplitTime), holdOut.Forecast.Notes
		return x, replay.ScoreRows(&x.Load, recorded.Recording, holdOut.FirstRow)
	}
	x, score := newForecast(holdOut.Forecast.Replay)
	b.Prediction = score
	if err := b.runPrediction(ctx, x, recorded.Candidate, options); err != nil {
		return nil, err
	}
	// If the model is right, the recorded value lies outside 19 resampled forecasts one time in ten. They are the ensemble
	// of the prediction interval. A poor grade needs more evidence: one time in twenty.
	const minForecastCount, maxQueries = 3, 20_000_000
	forecastCount := 19
	if b.GetGrade() > GradeGood {
		forecastCount = 39
	}
	forecastCount = min(forecastCount, max(minForecastCount, maxQueries/len(holdOut.Forecast.Queries)))
	result, scores := b.Results[0], make([]*replay.Score, forecastCount)
	result.Members = make([]*Result, forecastCount)
	// Each forecast has its own work and memory need for every query, which bounds the workers.
	const maxConcurrentQueries = 10_000_000
	workerCount := min(runtime.GOMAXPROCS(0), max(1, maxConcurrentQueries/len(holdOut.Forecast.Queries)))
	isLarge := 2*len(holdOut.Forecast.Queries) > maxConcurrentQueries
	err = runner.RunParallel(ctx, forecastCount, workerCount, func(ctx context.Context, i int) error {
		if isLarge {
			runtime.GC() // so that the last forecast is freed before the next is allocated
		}
		forecast, score := newForecast(holdOut.Forecast.ResampleReplay(workload.DeriveSeed(x.Seed, i)))
		summary, err := runner.RunSimulation(ctx, forecast.GetRunSpec(recorded.Candidate, i), nil, score)
		score.Close()
		scores[i], result.Members[i] = score, &Result{Summary: summary}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, score := range scores {
		b.Prediction.AddResampledScore(score)
	}
	if x.GetReplayScore() != nil {
		x.addPredictions(result)
	}
	return b, nil
}

// BacktestWhatIf predicts c from the whole recording, and scores that against the trace at againstPath.
func BacktestWhatIf(ctx context.Context, scenario *scenarios.Scenario, c sim.Candidate, againstPath string, options EvaluateOptions) (*Backtest, error) {
	b, x, err := startBacktest(ctx, scenario)
	if err != nil {
		return nil, err
	}
	other, warnings, err := trace.ReadRecording(ctx, againstPath, trace.Options{Sources: scenarios.ListHistorySources()})
	if err == nil && !replay.HasRunTimes(other) {
		err = fmt.Errorf("%s: no completed row has a run_s, so there is nothing to check a prediction against", againstPath)
	}
	if err != nil {
		return nil, fmt.Errorf("--against: %w", err)
	}
	b.Against, b.Prediction = againstPath, replay.ScoreOther(&x.Load, other, scenario.Trace.FirstRow)
	if err := b.runPrediction(ctx, x, c, options); err != nil {
		return nil, err
	}
	b.Warnings = append(b.Warnings, warnings...)
	if before, after := b.ReplayScore.Total.Recorded.Arrived, b.Prediction.Total.Recorded.Arrived; replay.ComputeQError(float64(after)/float64(before)) > 1.1 {
		b.Warnings.AddWarning(diagnostic.WorkloadMismatch, "",
			"%s holds %s queries and the scenario's recording %s, so part of any error is a change of workload; "+
				"record the same queries, or a similar period of the same length.", againstPath, textfmt.FormatCount(after), textfmt.FormatCount(before))
	}
	return b, nil
}
