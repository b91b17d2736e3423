package textfmt_test

import (
	"testing"

	"wlmsim/model/textfmt"
)

func TestFormatScenarioArgumentHidesPathsOutsideWorkingDirectory(t *testing.T) {
	for path, expected := range map[string]string{t.TempDir(): "SCENARIO", "../private/s.toml": "SCENARIO", "prod/s.toml": "prod/s.toml"} {
		if actual := textfmt.FormatScenarioArgument(path); actual != expected {
			t.Errorf("%s: actual %q, expected %q", path, actual, expected)
		}
	}
}
