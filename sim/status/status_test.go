package status_test

import (
	"testing"

	"wlmsim/model"
	"wlmsim/sim/simtest"
	"wlmsim/sim/status"
)

func takeSnapshots(t *testing.T, scenarioText string, snapshots []status.Snapshot) []status.Snapshot {
	t.Helper()
	x := simtest.ParseExperiment(t, scenarioText)
	if err := status.TakeSnapshots(t.Context(), x.GetRunSpec(x.Scenario.Candidates[0], 0).BuildSetup(), snapshots); err != nil {
		t.Fatal(err)
	}
	return snapshots
}

// Three queries of 10 s arrive at 2 s and run one at a time.
func TestSnapshotsCountQueriesAndIdleTime(t *testing.T) {
	snapshots := takeSnapshots(t, `duration = "1m"
cluster = { nodes = 1, cores = 1, slices = 1, memory = "8GiB" }
workload = [{ name = "q", at = ["2s"], count = 3, work = "10s" }]
config = [{ queue = [{ slots = 1 }] }]`, []status.Snapshot{{At: 45 * model.Second}, {At: 5 * model.Second}, {At: 12 * model.Second}})
	type state struct {
		running, queued int
		completed       int64
		idle            model.Time
	}
	for i, expected := range []state{{1, 2, 0, 3 * model.Second}, {1, 1, 1, 10 * model.Second}, {0, 0, 3, 43 * model.Second}} {
		q := snapshots[i].Queues[0]
		if actual := (state{q.Running, q.Queued, q.Completed, q.Idle}); actual != expected {
			t.Errorf("at %v: actual %+v, expected %+v", snapshots[i].At, actual, expected)
		}
	}
}

func TestIdleTimeRestartsWhenAQueryIsReassigned(t *testing.T) {
	snapshots := takeSnapshots(t, `duration = "1m"
cluster = { nodes = 1, cores = 1, slices = 1, memory = "8GiB" }
workload = [{ name = "q", at = ["2s"], work = "30s" }]
config = [{ queue = [{ user_groups = "q", timeout = "5s" }, { user_groups = "q" }, {}] }]`, []status.Snapshot{{At: 20 * model.Second}})
	for i, expected := range []model.Time{18 * model.Second, 13 * model.Second, 20 * model.Second} {
		if actual := snapshots[0].Queues[i].Idle; actual != expected {
			t.Errorf("queue %d: Idle is %v, expected %v", i, actual, expected)
		}
	}
}

func TestSecondaryClusterIsNeitherAddedNorInTheSlotsInUse(t *testing.T) {
	snapshots := takeSnapshots(t, `duration = "1m"
cluster = { node_type = "ra3.4xlarge", nodes = 2 }
workload = [{ name = "q", at = ["0s"], count = 2, work = "30s" }]
config = [{ multi_az = true, queue = [{ slots = 1, concurrency_scaling = "auto" }] }]`, []status.Snapshot{{At: model.Second}})
	if q := snapshots[0].Queues[0]; q.SlotsInUse != 1 || q.Running != 2 || q.RunningAdded != 0 {
		t.Errorf("SlotsInUse %d, Running %d and RunningAdded %d, expected 1, 2 and 0", q.SlotsInUse, q.Running, q.RunningAdded)
	}
}
