package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"
)

func TestTextFitsTerminalAndHasNoEscapeSequences(t *testing.T) {
	for _, command := range []string{"run", "compare", "explain"} {
		stdout, stderr, _ := runWlmsim(t, command, "testdata/awkward.toml", "--detail")
		if !strings.Contains(stdout, "== Assumptions") || strings.Contains(stdout+stderr, "\x1b") {
			t.Errorf("%s: expected a complete report with no escape sequence; actual stdout %q, stderr %q", command, stdout, stderr)
		}
		for line := range strings.Lines(stdout) {
			if width := text.StringWidth(strings.TrimSuffix(line, "\n")); width > 100 {
				t.Errorf("%s: %d columns, expected at most 100: %s", command, width, line)
			}
		}
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	commands := newRootCommand(&app{}).Commands()
	if len(commands) == 0 {
		t.Fatal("the root command has no subcommands")
	}
	for _, cmd := range commands {
		if !strings.Contains(cmd.Example, "wlmsim "+cmd.Name()) {
			t.Errorf("%s --help has no example of it", cmd.Name())
		}
	}
}

func TestProgressBarAppearsAfterDelayAndIsErased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const delay = time.Second
		recordOutput := func(taskDuration time.Duration) string {
			var output strings.Builder
			p := &progress{}
			p.addStep(10)
			p.showBar(&output, "simulating", delay)
			time.Sleep(taskDuration)
			p.finish()
			return output.String()
		}
		if output := recordOutput(delay - time.Millisecond); output != "" {
			t.Errorf("a task shorter than the delay wrote %q, expected no output", output)
		}
		output := recordOutput(delay + time.Millisecond)
		if expected := "simulating  10%"; !strings.Contains(output, expected) {
			t.Errorf("a task longer than the delay wrote %q, expected it to contain %q", output, expected)
		}
		if redraws := strings.Split(strings.TrimSuffix(output, "\r"), "\r"); strings.TrimSpace(redraws[len(redraws)-1]) != "" {
			t.Errorf("the progress bar was not erased: %q", output)
		}
	})
}
