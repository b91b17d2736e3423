package metrics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
)

// emitEvents sends an observer the events of tasks that each wait from the first of their times, run from the second and end
// at the third, in seconds.
func emitEvents(observer sim.Observer, tasks [][3]float64) {
	var events []sim.Event
	for i, times := range tasks {
		task := &sim.Task{Index: int32(i), Since: model.FromSeconds(times[2])}
		task.Arrival = model.FromSeconds(times[0])
		for k, kind := range []sim.EventKind{sim.Enqueued, sim.Dequeued, sim.Started, sim.Stopped, sim.Done} {
			events = append(events, sim.Event{Kind: kind, Task: task, Now: model.FromSeconds(times[(k+1)/2])})
		}
	}
	slices.SortStableFunc(events, func(a, b sim.Event) int { return int(a.Now - b.Now) })
	observer.BeginRun(&sim.Layout{Queues: make([]sim.Queue, 1)})
	for _, event := range events {
		observer.ObserveEvent(event)
	}
}

func drawTaskTimes(r *rand.Rand) [][3]float64 {
	tasks := make([][3]float64, 1+r.IntN(1500))
	for i := range tasks {
		arrival := float64(r.IntN(2000))
		start := arrival + float64(r.IntN(10))
		tasks[i] = [3]float64{arrival, start, start + 1 + float64(r.IntN(20))}
	}
	return tasks
}

// countWaitingTasks counts the tasks that wait at one instant by linear scan, as a reference implementation.
func countWaitingTasks(tasks [][3]float64, at float64) (n int) {
	for _, times := range tasks {
		if times[0] <= at && at < times[1] {
			n++
		}
	}
	return n
}

func TestThePeakWindowHasEveryGrantAroundThePeak(t *testing.T) {
	for seed := range uint64(20) {
		tasks, peakWindow := drawTaskTimes(rand.New(rand.NewPCG(seed, 0))), NewPeakWindowRecorder(0)
		emitEvents(peakWindow, tasks)
		peakWindow.Close()
		peakCount, overlapCount := 0, 0
		for _, times := range tasks {
			peakCount = max(peakCount, countWaitingTasks(tasks, times[0]))
			if times[1] < peakWindow.Until.ToSeconds() && times[2] > peakWindow.From.ToSeconds() {
				overlapCount++
			}
		}
		if peakWindow.Waiting != peakCount || countWaitingTasks(tasks, peakWindow.At.ToSeconds()) != peakCount || peakWindow.At < peakWindow.From || peakWindow.At >= peakWindow.Until {
			t.Errorf("seed %d: %d waiting at %v within %v to %v, expected %d",
				seed, peakWindow.Waiting, peakWindow.At, peakWindow.From, peakWindow.Until, peakCount)
		}
		if len(peakWindow.Intervals) != overlapCount || overlapCount > 250 {
			t.Errorf("seed %d: %d grant intervals, expected the %d that overlap the window, and at most 250", seed, len(peakWindow.Intervals), overlapCount)
		}
	}
}

func TestTimelinePreservesTotalWaitAndPeak(t *testing.T) {
	for seed := range uint64(20) {
		tasks, timeline := drawTaskTimes(rand.New(rand.NewPCG(seed, 1))), NewTimeline(make([]model.Profile, 1))
		emitEvents(timeline, tasks)
		peakCount, unaccountedWait := 0, 0.0
		for _, times := range tasks {
			peakCount, unaccountedWait = max(peakCount, countWaitingTasks(tasks, times[0])), unaccountedWait+times[1]-times[0]
		}
		for _, average := range timeline.GetAverages(&timeline.Waiting[0]) {
			unaccountedWait -= average * timeline.Width.ToSeconds()
		}
		if peak := slices.Max(timeline.GetPeaks(&timeline.Waiting[0])); peak != float64(peakCount) || !(math.Abs(unaccountedWait) <= 1e-6) {
			t.Errorf("seed %d: actual peak %v, expected %d; %v s of waiting is unaccounted for", seed, peak, peakCount, unaccountedWait)
		}
	}
}
