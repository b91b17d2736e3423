package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"wlmsim/reports/render"
	"wlmsim/scenarios/vendortest"
)

// writeLargeScenario writes a scenario with classCount classes and 6 configs, whose timeouts cancel queries.
func writeLargeScenario(t *testing.T, path string, classCount int) {
	t.Helper()
	var text strings.Builder
	text.WriteString("duration = \"10m\"\nreplications = 2\ncluster = { node_type = \"ra3.4xlarge\", nodes = 2 }\n")
	for i := range classCount {
		fmt.Fprintf(&text, "[[workload]]\nname = \"class_%d\"\nrate = \"1/m\"\nwork = { dist = \"exponential\", mean = \"%ds\" }\n", i, 1+i%3)
	}
	for slots := 1; slots <= 6; slots++ {
		fmt.Fprintf(&text, "[[config]]\nname = \"slots-%d\"\nqueue = [{ slots = %d, timeout = \"15s\" }]\n", slots, slots)
	}
	vendortest.WriteFile(t, ".", path, text.String())
}

func TestDefaultOutputFitsFortyLinesAndDetailKeepsEveryClass(t *testing.T) {
	const maxLineCount, classCount = 40, 50
	t.Chdir(t.TempDir())
	writeLargeScenario(t, "large.toml", classCount)
	importedPath := filepath.Join("imported", "scenario.toml")
	for _, c := range []struct {
		command      string
		listsClasses bool
	}{
		{"run large.toml", true},
		{"run large.toml --config slots-2 --queries queries.csv", true},
		{"compare large.toml", true},
		{"compare large.toml --config slots-1 --config slots-3 --config slots-6", true},
		{"compare large.toml --config slots-6 --config slots-1 --fail-on-regression 10%", true},
		{"compare large.toml --config slots-6 --config slots-1 --config slots-2 --fail-on-regression 10%", true},
		{"sweep large.toml --config slots-2 --vary load=0.05..2:0.05", true},
		{"tune large.toml --budget 10", true},
		{"explain large.toml --config slots-2", true},
		{"check large.toml", false},
		{"import queries.csv --node-type ra3.4xlarge --nodes 2 --out imported --force", true},
		{"backtest " + importedPath, false},
	} {
		stdout, stderr, code := runWlmsim(t, strings.Fields(c.command)...)
		if hasGate := strings.Contains(c.command, "--fail-on-regression"); code != exitSuccess && (code != exitCheckFailed || !hasGate) {
			t.Fatalf("%s: exit code %d: %s", c.command, code, stderr)
		}
		for line := range strings.Lines(stderr) {
			stdout += render.WrapParagraph("", strings.TrimSpace(line)) + "\n"
		}
		if lineCount := strings.Count(stdout, "\n"); lineCount > maxLineCount {
			t.Errorf("%s: %d lines, expected at most %d:\n%s", c.command, lineCount, maxLineCount, stdout)
		}
		if !c.listsClasses {
			continue
		}
		detail, _, _ := runWlmsim(t, strings.Fields(c.command+" --detail")...)
		for i := range classCount {
			if name := fmt.Sprintf("class_%d ", i); !strings.Contains(detail, name) {
				t.Errorf("%s --detail: %s is missing", c.command, name)
			}
		}
	}
}
