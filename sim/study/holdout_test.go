package study_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

func TestHoldOutUsesNoDataAfterSplit(t *testing.T) {
	generateQueries := func(laterRunTime float64) []model.Query {
		getRunTime := func(i int) float64 {
			if i >= 99 { // the last query before the split is still running at it
				return laterRunTime
			}
			return 2 + float64(i%5)
		}
		backtest := predictLaterPart(t, newReplayExperiment(t, formatSingleTemplateTrace("x", getRunTime, func(i int) float64 { return float64(1 + i%4) }),
			smallCluster+formatSingleQueueConfig("base", 10, "")), 0.5)
		if fittedRowCount := backtest.Replay.Rows.Timed; fittedRowCount != 100 {
			t.Fatalf("fitted on %d rows, expected 100", fittedRowCount)
		}
		if len(backtest.Load.Replay.Queries) == 0 {
			t.Fatal("the prediction has no queries")
		}
		return backtest.Load.Replay.Queries
	}
	if diff := cmp.Diff(generateQueries(20), generateQueries(90)); diff != "" {
		t.Errorf("later run times changed the prediction:\n%s", diff)
	}
}

func TestAHoldOutOfVariedQueriesKeepsTheirLoad(t *testing.T) {
	config := smallCluster + formatSingleQueueConfig("base", 10, "")
	path := recordScenario(t, `duration = "24h"
workload = [{ name = "q", clients = 3, think = "20s", work = { dist = "lognormal", mean = "10s", cv = 1.5 } }]
`+config)
	s := parseRecordedScenario(t, path, "base", config)
	backtest := predictLaterPart(t, s, 0.5)
	score := backtest.Prediction
	assertWithin(t, "predicted over recorded mean", score.Total.GetRatio(metrics.Mean), 1, 0.1)
}

func TestHoldOutKeepsUserCancellationsAndDoesNotMutateRecording(t *testing.T) {
	rows := "arrival,template,run_s,status\n"
	for i := range 400 {
		rows += fmt.Sprintf("%d,x,%s\n", 2*i, []string{"3,", "3,", "3,", "1,cancelled"}[i%4])
	}
	s := newReplayExperiment(t, rows, sharedCoreCluster+formatSingleQueueConfig("base", 5, ""))
	originalRows := slices.Clone(s.Load.Replay.Recording.Rows)
	backtest := predictLaterPart(t, s, 0.505)
	if !slices.Equal(originalRows, s.Load.Replay.Recording.Rows) {
		t.Error("the recording was changed")
	}
	assertWithin(t, "share cancelled", backtest.Prediction.Total.Predicted.GetFailedShare(), 0.25, 0.1)
}

func predictLaterPart(t *testing.T, x *study.Experiment, fitShare float64) *study.Backtest {
	t.Helper()
	backtest, err := study.BacktestLaterPart(t.Context(), x.Scenario, fitShare, study.EvaluateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return backtest
}
