package scenarios_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/scenarios"
)

func TestExamplesRoundTripThroughEncoding(t *testing.T) {
	for _, example := range scenarios.ListExamples() {
		path := example.Name + ".toml"
		first, err := scenarios.LoadScenario(t.Context(), path, scenarios.Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		second, err := scenarios.ParseScenario(t.Context(), path, first.File.EncodeTOML(), scenarios.Overrides{})
		if err != nil {
			t.Fatalf("%v in\n%s", err, first.File.EncodeTOML())
		}
		if diff := cmp.Diff(first.File, second.File); diff != "" {
			t.Errorf("%s (-before +after):\n%s", path, diff)
		}
	}
}
