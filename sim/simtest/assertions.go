package simtest

import (
	"math"
	"testing"

	"wlmsim/sim"
	"wlmsim/sim/study"
)

// AssertNear fails unless actual is within tolerance of expected. NaN always fails.
func AssertNear(t testing.TB, label string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance) {
		t.Errorf("%s = %v, expected %v ± %v", label, actual, expected, tolerance)
	}
}

// AssertCoverage fails unless counts has at least minimum for each of labels. It shows that the random inputs of a test
// reach the cases that the test is meant to check.
func AssertCoverage[N int | float64](t testing.TB, counts map[string]N, minimum N, labels ...string) {
	t.Helper()
	for _, label := range labels {
		if isCovered := counts[label] >= minimum; !isCovered { // false for NaN too
			t.Errorf("insufficient coverage: the count of %q is %v, expected at least %v", label, counts[label], minimum)
		}
	}
}

// AssertValidConfig stops the test if the config of c has an error for its cluster and the workload of x.
func AssertValidConfig(t TestingT, x *study.Experiment, c sim.Candidate) {
	t.Helper()
	if diagnostics := c.Config.ValidateSettings(c.Cluster, x.Load.ListProfiles()); diagnostics.HasErrors() {
		t.Fatalf("%v", diagnostics)
	}
}
