package main

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A progress is a bar on stderr. It appears only on a terminal, and only once the process has run for displayDelay.
type progress struct {
	steps, total atomic.Int64
	// finish erases the bar. It may be called more than once, and must be before anything is printed.
	finish func()
}

// displayDelay counts from processStart, so that a sequence of short phases shows progress too. minPhaseDelay
// keeps the bar of a very short phase from flickering.
const displayDelay, minPhaseDelay = 700 * time.Millisecond, 100 * time.Millisecond

var processStart = time.Now()

// startProgress starts a bar. It is a spinner until a total of several steps is known.
func (a *app) startProgress(label string) *progress { return newProgress(a.stderr, label) }

func newProgress(stderr io.Writer, label string) *progress {
	p := &progress{finish: func() {}}
	if isTerminal(stderr) {
		p.showBar(stderr, label, max(minPhaseDelay, displayDelay-time.Since(processStart)))
	}
	return p
}

// addStep counts one of total steps as done. It is safe for concurrent use.
func (p *progress) addStep(total int) {
	p.total.Store(int64(total))
	p.steps.Add(1)
}

func (p *progress) showBar(w io.Writer, label string, delay time.Duration) {
	const redrawInterval, minSteps = 100 * time.Millisecond, 4
	stop := make(chan struct{})
	var redrawGroup sync.WaitGroup
	p.finish = sync.OnceFunc(func() { close(stop); redrawGroup.Wait() })
	newBar := func(total int64) *progressbar.ProgressBar {
		return progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label),
			progressbar.OptionSetWidth(30), progressbar.OptionSetPredictTime(false), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	redrawGroup.Go(func() {
		bar, hasTotal := newBar(-1), false
		for interval, isShown := delay, false; ; interval, isShown = redrawInterval, true {
			select {
			case <-stop:
				if isShown {
					_ = bar.Clear()
				}
				return
			case <-time.After(interval):
			}
			done := p.steps.Load()
			if total := p.total.Load(); total >= minSteps {
				if !hasTotal {
					bar, hasTotal = newBar(total), true
				}
				done = min(done, total-1) // a full bar would end itself and stay on the screen
			}
			_ = bar.Set64(done)
			_ = bar.RenderBlank()
		}
	})
}

// isTerminal reports whether w is a terminal that can redraw a line.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
