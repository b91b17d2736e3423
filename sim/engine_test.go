package sim_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

func newBusyQueueScenario(duration string) string {
	return newQueueScenario(fmt.Sprintf("duration = %q\nreplications = 1", duration), 1, 15,
		`{ name = "q", rate = "0.9/s", work = { dist = "exponential", mean = "1s" } }`)
}

func TestNoAllocationPerQuery(t *testing.T) {
	countAllocations := func(duration string) float64 {
		s := simtest.ParseExperiment(t, newBusyQueueScenario(duration))
		return testing.AllocsPerRun(1, func() {
			// Two collections empty every sync.Pool. Whether a run reuses buffers is otherwise random under the race detector.
			runtime.GC()
			runtime.GC()
			if _, err := s.RunReplication(t.Context(), s.Scenario.Candidates[0], 0, nil); err != nil {
				t.Fatal(err)
			}
		})
	}
	// A longer run fills about 20 more octaves and chunks. One allocation for the largest batch, of 1,024 queries, would add 285.
	assertNear(t, "allocations for 291,600 more queries", countAllocations("100h")-countAllocations("10h"), 0, 100)
}

func TestCancellingStopsARun(t *testing.T) {
	s := simtest.ParseExperiment(t, newBusyQueueScenario("3000d"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := s.RunReplication(ctx, s.Scenario.Candidates[0], 0, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("actual error %v, expected %v", err, context.Canceled)
	}
}

func TestDrainBeyondTheHorizonIsAnError(t *testing.T) {
	s := simtest.ParseExperiment(t, newQueueScenario(`duration = "1s"`, 1, 1, `{ name = "q", at = "0s", count = 5000, work = "10000d" }`))
	if _, err := s.RunReplication(t.Context(), s.Scenario.Candidates[0], 0, nil); !errors.Is(err, sim.ErrHorizon) {
		t.Errorf("actual error %v, expected %v", err, sim.ErrHorizon)
	}
}

// The client that made this recording had 10 connections, which makes a queue of 10 slots.
func TestRecordedWaitIsReproduced(t *testing.T) {
	const path = "../../shared/data/public/redshift-cab-2-nodes.csv"
	if _, err := os.Stat(path); err != nil {
		t.Skip("the public recordings were not found")
	}
	recording, _, err := trace.ReadRecording(t.Context(), path, trace.Options{Sources: scenarios.ListHistorySources()})
	if err != nil {
		t.Fatal(err)
	}
	text, totalWait := "arrival,work_s\n", model.Time(0)
	for _, row := range recording.Rows {
		text += fmt.Sprintf("%f,%f\n", row.Arrival.ToSeconds(), row.Run.ToSeconds())
		totalWait += row.Wait
	}
	tracePath := filepath.Join(t.TempDir(), "trace.csv")
	if err := os.WriteFile(tracePath, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	result := runScenario(t, newQueueScenario(fmt.Sprintf("trace = { file = %q }", tracePath), 10, 10, ""))[0]
	expected := totalWait.ToSeconds() / float64(len(recording.Rows))
	t.Logf("mean wait %.2f s, recorded %.2f s", result.Total.Wait.GetMean(), expected)
	assertNear(t, "mean wait", result.Total.Wait.GetMean(), expected, 0.02*expected)
}

func BenchmarkOneQueue(b *testing.B) {
	s := simtest.ParseExperiment(b, newBusyQueueScenario("600h"))
	simtest.MeasureTimePerQuery(b, func() (*metrics.Summary, error) {
		results, err := s.RunCandidates(b.Context(), s.Scenario.Candidates, study.Options{})
		if err != nil {
			return nil, err
		}
		return results[0].Summary, nil
	})
}
