package reports

import (
	"slices"
	"testing"
)

func TestAssumptionsThatDifferInNumbersAreMerged(t *testing.T) {
	actual := mergeAssumptions([]string{
		"At most 18 queries, 1.25 times.", "No number.", "At most 20 queries, 1.25 times.", "No number.",
		"4 nodes of 8 cores for 1 h.", "4 nodes of 16 cores for 1 h.", "2 nodes of 8 cores for 1 h.",
	})
	expected := []string{
		"At most 18 or 20 queries, 1.25 times.", "No number.",
		"4 or 4 or 2 nodes of 8 or 16 or 8 cores for 1 h. Each list has the configs' values in the same order.",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
