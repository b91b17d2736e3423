package sim_test

import (
	"testing"

	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

func runScenario(t testing.TB, text string) []*study.Result {
	t.Helper()
	s := simtest.ParseExperiment(t, text)
	results, err := s.RunCandidates(t.Context(), s.Scenario.Candidates, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

var assertNear = simtest.AssertNear
