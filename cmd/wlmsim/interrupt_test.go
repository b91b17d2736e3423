//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestInterruptLeavesNoOutputFile(t *testing.T) {
	directory := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "wlmsim", "run", "../../scenarios/monday-morning.toml", "--config", "auto",
		"--replications", "10000", "--load", "20", "--queries", filepath.Join(directory, "queries.csv"))
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	// The temporary output file is created after the signal handler is installed.
	for entries := []os.DirEntry{}; len(entries) == 0; entries, _ = os.ReadDir(directory) {
		select {
		case err := <-exited:
			t.Fatalf("wlmsim exited before the interrupt, with error %v and output %q", err, output.String())
		case <-time.After(5 * time.Millisecond):
		}
	}
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	waitError := <-exited
	remainingFiles, _ := os.ReadDir(directory)
	if code := cmd.ProcessState.ExitCode(); code != exitInterrupted || len(remainingFiles) > 0 ||
		!strings.HasPrefix(output.String(), "wlmsim: interrupted\n") {
		t.Errorf("%v, files %v and output %q; expected exit code %d and no files", waitError, remainingFiles, output.String(), exitInterrupted)
	}
}
