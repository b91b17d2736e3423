package sim_test

import (
	"fmt"
	"strings"
	"testing"

	"wlmsim/sim"
	"wlmsim/sim/simtest"
)

// An eventLog records each event as "seconds kind query".
type eventLog []string

func (*eventLog) BeginRun(*sim.Layout) {}

func (l *eventLog) ObserveEvent(event sim.Event) {
	kinds := map[sim.EventKind]string{
		sim.Enqueued: "enqueue", sim.Refused: "refuse", sim.Dequeued: "dequeue", sim.Started: "start",
		sim.Stopped: "stop", sim.Regranted: "regrant", sim.Done: "end",
	}
	*l = append(*l, fmt.Sprintf("%g %s %c", event.Now.ToSeconds(), kinds[event.Kind], 'a'+event.Task.Profile))
}

// Query a has 10 s of work and arrives at 0. Query b has 2 s and arrives at 4 s. There is one core.
func TestGoldenEventLogs(t *testing.T) {
	const commonPrefix = "0 enqueue a, 0 dequeue a, 0 start a, 4 enqueue b, "
	for config, expected := range map[string]string{
		`queue = [{ slots = 1 }]`:                           commonPrefix + "4 refuse b, 10 stop a, 10 end a, 10 dequeue b, 10 start b, 12 stop b, 12 end b",
		`queue = [{ slots = 2 }]`:                           commonPrefix + "4 dequeue b, 4 start b, 8 stop b, 8 end b, 12 stop a, 12 end a",
		`statement_timeout = "7s", queue = [{ slots = 1 }]`: commonPrefix + "4 refuse b, 7 stop a, 7 end a, 7 dequeue b, 7 start b, 9 stop b, 9 end b",
	} {
		x := simtest.ParseExperiment(t, `duration = "1m"
cluster = { nodes = 1, cores = 1, slices = 1, memory = "8GiB" }
model = { sharing = "ideal" }
workload = [{ name = "a", at = ["0s"], work = "10s" }, { name = "b", at = ["4s"], work = "2s" }]
config = [{ `+config+` }]`)
		var log eventLog
		if _, err := x.RunReplication(t.Context(), x.Scenario.Candidates[0], 0, &log); err != nil {
			t.Fatal(err)
		}
		if actual := strings.Join(log, ", "); actual != expected {
			t.Errorf("%s:\nactual   %s\nexpected %s", config, actual, expected)
		}
	}
}
