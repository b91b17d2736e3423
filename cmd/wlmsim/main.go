// Command wlmsim simulates a data warehouse's workload management, so that a change can be tried
// before production sees it.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"

	"wlmsim/model/textfmt"
	"wlmsim/sim/runner"
)

// Exit codes.
const (
	exitSuccess       = 0
	exitInternalError = 1
	exitBadInput      = 2
	exitCheckFailed   = 3
	exitInterrupted   = 130
)

// errObjectiveMissed ends a command whose report is complete, and shows a missed objective.
var errObjectiveMissed = errors.New("an objective was missed")

// errGateFailed ends a comparison whose report is complete, and shows why --fail-on-regression failed.
var errGateFailed = errors.New("the regression gate failed")

func main() {
	// The ballast is never touched, so it takes no memory. It makes the collector wait for as much garbage
	// again, where a small heap and thousands of short runs would keep it running all the time.
	ballast := make([]byte, 16<<20)
	defer runtime.KeepAlive(ballast)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(executeCommand(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// reduceHeapHeadroom is called for a large trace. Its rows hold no pointers, so collection is cheap, while
// the default headroom would double the memory in use.
func reduceHeapHeadroom() { debug.SetGCPercent(4) }

// executeCommand runs one command line and returns its exit code.
func executeCommand(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	err := func() (err error) {
		defer runner.RecoverPanic(&err)
		root := newRootCommand(&app{stdout: stdout, stderr: stderr, args: args})
		return root.ExecuteContext(ctx)
	}()
	return reportExit(err, stderr)
}

// reportExit prints err to stderr, and returns the exit code for it.
func reportExit(err error, stderr io.Writer) int {
	if err == nil {
		return exitSuccess
	}
	if errors.Is(err, context.Canceled) {
		fmt.Fprintln(stderr, "wlmsim: interrupted")
		return exitInterrupted
	}
	for line := range strings.Lines(err.Error()) {
		fmt.Fprintln(stderr, "wlmsim:", textfmt.SanitizeText(strings.TrimSuffix(line, "\n")))
	}
	_, isPanic := errors.AsType[runner.PanicError](err)
	_, isWriteError := errors.AsType[writeError](err)
	switch {
	case errors.Is(err, errObjectiveMissed) || errors.Is(err, errGateFailed):
		return exitCheckFailed
	case isPanic || isWriteError:
		return exitInternalError
	}
	return exitBadInput
}
