package study_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
	"wlmsim/sim/runner"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

// These tests rerun the comparisons of docs/accuracy.md on real recordings, which are not part of the
// repository. Each logs its figures beside the target, and fails if they get worse than those published.

func findRecordingPath(t *testing.T, name string) string {
	t.Helper()
	directory := "../../../shared/data"
	if strings.HasPrefix(name, "testdata/") {
		directory = "."
	}
	path, err := filepath.Abs(filepath.Join(directory, name+".csv"))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Skip("needs the recordings in ../shared/data")
	}
	return path
}

func parseRecordedScenario(t testing.TB, path, recordedConfig, extraTOML string) *study.Experiment {
	t.Helper()
	return simtest.ParseExperiment(t, fmt.Sprintf("[trace]\nfile = %q\nrecorded_under = %q\n%s", path, recordedConfig, extraTOML))
}

func scoreConfig(t *testing.T, s *study.Experiment, config string, score *replay.Score) *replay.Score {
	t.Helper()
	i, err := s.Scenario.FindConfig(config)
	if err == nil {
		_, err = runner.RunIntoSinks(t.Context(), s.GetRunSpec(s.Scenario.Candidates[i], 0), score)
	}
	if err != nil {
		t.Fatal(err)
	}
	score.Close()
	return score
}

func readRecording(t *testing.T, name string) *model.Recording {
	t.Helper()
	recording, _, err := trace.ReadRecording(t.Context(), findRecordingPath(t, name), trace.Options{Sources: scenarios.ListHistorySources()})
	if err != nil {
		t.Fatal(err)
	}
	return recording
}

func formatSingleQueueConfig(name string, slots int, extraSettings string) string {
	return fmt.Sprintf("[[config]]\nname = %q\n%s\n[[config.queue]]\nname = \"default\"\nslots = %d\n", name, extraSettings, slots)
}

// formatCheckedRatio formats a ratio, marked if it misses its target, and fails the test if it is beyond the limit.
func formatCheckedRatio(t *testing.T, ratio, target, limit float64) string {
	t.Helper()
	if !(replay.ComputeQError(ratio) <= limit) {
		t.Errorf("ratio %.3f exceeds the limit of %v", ratio, limit)
	}
	if math.Abs(ratio-1) > target {
		return fmt.Sprintf("%.3f MISSED", ratio)
	}
	return fmt.Sprintf("%.3f       ", ratio)
}

func TestValidateLaterHours(t *testing.T) {
	s := parseRecordedScenario(t, findRecordingPath(t, "public/redshift-tpch"), "one",
		"[cluster]\nnode_type = \"ra3.xlplus\"\nnodes = 2\n"+formatSingleQueueConfig("one", 50, ""))
	t.Log("Redshift TPC-H, later hours. Targets: mean and p95 within 10%, median Q-error at most 1.12")
	t.Log("fitted on  mean          p95           Q-error       interval of the mean, over the recorded")
	for _, share := range []float64{1.0 / 3, 0.5, 2.0 / 3, 0.75} {
		backtest := predictLaterPart(t, s, share)
		total := &backtest.Prediction.Total
		interval, recordedMean := backtest.Results[0].GetPrediction(0).Mean, total.Recorded.Response.GetMean()
		if low, high := interval.Low/recordedMean, interval.High/recordedMean; !(low <= 1 && 1 <= high && high/low <= 1.7) {
			t.Errorf("share %v: the interval of the mean is %.2f to %.2f of the recorded mean; expected to cover 1 within a ratio of 1.7", share, low, high)
		}
		t.Logf("%-9s  %s  %s  %s  %.2f to %.2f", textfmt.FormatPercent(share), formatCheckedRatio(t, total.GetRatio(metrics.Mean), 0.1, 1.1),
			formatCheckedRatio(t, total.GetRatio(metrics.P95), 0.1, 1.2), formatCheckedRatio(t, total.GetMedianQError(), 0.12, 1.135),
			interval.Low/recordedMean, interval.High/recordedMean)
	}
}

func TestValidateSingleQueriesOnAnotherSize(t *testing.T) {
	text, err := os.ReadFile(findRecordingPath(t, "public/redshift-alone-by-nodes"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	newCluster := func(column int) model.Cluster { return model.Cluster{Nodes: 1 << column, Cores: 2, Slices: 2} }
	computeLogError := func(serial *float64) (sum float64) {
		for _, row := range rows[1:] {
			var times [4]float64
			if _, err := fmt.Sscan(strings.Join(row[2:], " "), &times[0], &times[1], &times[2], &times[3]); err != nil {
				t.Fatal(err)
			}
			for from := range times {
				for to := range times {
					clusterModel := model.ContentionModel{Base: newCluster(from), Serial: serial}.ApplyToCluster(newCluster(to))
					sum += math.Abs(math.Log(times[from] * clusterModel.ComputeTimePerWork(1) / times[to]))
				}
			}
		}
		return sum / float64(12*len(rows[1:]))
	}
	defaultError, fixedSerialError := computeLogError(nil), computeLogError(new(0.2))
	t.Logf("Uncontended Redshift queries, mean absolute log error: %.3f by default, %.3f with serial 0.2, %.3f with 0",
		defaultError, fixedSerialError, computeLogError(new(0.0)))
	if !(defaultError < fixedSerialError) {
		t.Errorf("the default model has a log error of %.3f, expected less than the %.3f of serial = 0.2", defaultError, fixedSerialError)
	}
}
