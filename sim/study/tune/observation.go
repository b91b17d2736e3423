package tune

import (
	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/searchspace"
)

// longestRunSink is a sim.Sink that keeps the longest run time of the tasks that end in each queue.
type longestRunSink []model.Time

func (s *longestRunSink) RecordTasks(tasks []*sim.Task) {
	longest := *s
	for _, task := range tasks {
		for int(task.Queue) >= len(longest) {
			longest = append(longest, 0)
		}
		longest[task.Queue] = max(longest[task.Queue], task.Run)
	}
	*s = longest
}

func newObservation(s *metrics.Summary, longestRuns longestRunSink) *searchspace.Observation {
	o := &searchspace.Observation{Queues: make(map[string]sim.Usage, len(s.Queues)), LongestRuns: map[string]model.Time{}}
	for i := range s.Queues {
		o.Queues[s.Queues[i].Name] = s.Queues[i].Use
	}
	for i, longest := range longestRuns {
		o.LongestRuns[s.Queues[i].Name] = longest
	}
	for i := range s.Classes {
		o.HasSpills, o.HasLosses = o.HasSpills || s.Classes[i].Spilled > 0, o.HasLosses || s.Classes[i].CountLost() > 0
	}
	return o
}
