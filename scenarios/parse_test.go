package scenarios_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

func TestStructureOverLimitsIsRejectedWithLineNumber(t *testing.T) {
	for text, expected := range map[string]string{
		"a = " + strings.Repeat("[", 1e6):                                      "nested more than",
		"a = " + strings.Repeat("{a=", 9000) + "1" + strings.Repeat("}", 9000): "nested deeper",
		"a" + strings.Repeat(".a", 30_000) + " = 1":                            "nested deeper",
		"[[a" + strings.Repeat(".a", 30_000) + "]]":                            "nested deeper",
		"a = [" + strings.Repeat("{a=1},", 100_000) + "]":                      "limit of 100,000 keys",
		"duration = 8h":  "straight quotes",
		"name = \"open":  "straight quotes",
		"name = 'again'": "straight quotes",
	} {
		_, err := scenarios.ParseScenario(context.Background(), "s.toml", []byte("name = 'x'\n"+text), scenarios.Overrides{})
		if err == nil || !strings.HasPrefix(err.Error(), "s.toml:2: ") || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.20s: actual %v, expected line 2 and %q", text, err, expected)
		}
	}
}

// FuzzScenario checks that any text is rejected, or else round-trips through EncodeTOML and simulates with
// query counts by queue that sum to the total.
func FuzzScenario(f *testing.F) {
	for _, example := range scenarios.ListExamples() {
		f.Add(example.Files[example.Name+".toml"])
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.Contains(bytes.ToLower(text), []byte("trace")) {
			t.Skip("the input could refer to an arbitrary file")
		}
		s, err := scenarios.ParseScenario(context.Background(), "fuzz.toml", text, scenarios.Overrides{Replications: 1})
		if err != nil {
			return
		}
		encoded := s.File.EncodeTOML()
		reparsed, err := scenarios.ParseScenario(context.Background(), "fuzz.toml", encoded, scenarios.Overrides{})
		if err != nil || !bytes.Equal(reparsed.File.EncodeTOML(), encoded) {
			t.Fatalf("%s\nwas read back with %v", encoded, err)
		}
		if !s.HasWorkload() || s.EstimateQueryCount() > 20_000 {
			return
		}
		// The seed inputs have no timeout, so that their result is independent of CPU speed. The fuzzing engine
		// fails any input that runs for 60 s.
		results, err := simtest.NewExperiment(t, s).RunCandidates(t.Context(), s.Candidates, study.Options{})
		if err != nil && !errors.Is(err, sim.ErrHorizon) {
			t.Fatal(err)
		}
		for _, r := range results {
			arrivalCount := int64(0)
			for i := range r.Queues {
				arrivalCount += r.Queues[i].CountArrived()
			}
			if arrivalCount != r.Total.CountArrived() || r.Total.Run.GetMean() > r.Total.Response.GetMean()*(1+1e-9) || !(r.GetCost() >= 0) {
				t.Errorf("%s: %d queries in the queues and %d in total, at cost %v", r.Name, arrivalCount, r.Total.CountArrived(), r.GetCost())
			}
		}
	})
}

func FuzzAxis(f *testing.F) {
	f.Add("default.slots=1..30")
	f.Add("a=b.timeout=10s..60s:10s,2m")
	f.Fuzz(func(t *testing.T, text string) {
		if axis, err := scenarios.ParseAxis(text); err == nil && (len(axis.Values) == 0 || len(axis.Values) > scenarios.MaxGridPoints) {
			t.Errorf("%q has %d values, expected 1 to %d", text, len(axis.Values), scenarios.MaxGridPoints)
		}
	})
}
