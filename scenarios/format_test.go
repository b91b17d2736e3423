package scenarios_test

import (
	"path/filepath"
	"testing"

	"wlmsim/scenarios"
)

// The files in testdata/format1 were written by wlmsim import in the first release. Never regenerate them.
func TestFormat1FilesParseCompletely(t *testing.T) {
	for directory, expectedRowCount := range map[string]int{"redshift": 10, "vertica": 4, "impala": 12} {
		s, err := scenarios.LoadScenario(t.Context(), filepath.Join("testdata/format1", directory, "scenario.toml"), scenarios.Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		if actual := len(s.Trace.Recording.Rows); actual != expectedRowCount || len(s.Candidates) != 1 {
			t.Errorf("%s: actual %d rows and %d configs, expected %d and 1", directory, actual, len(s.Candidates), expectedRowCount)
		}
	}
}
