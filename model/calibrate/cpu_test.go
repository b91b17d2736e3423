package calibrate_test

import (
	"math"
	"testing"

	"wlmsim/model"
	"wlmsim/model/calibrate"
)

// Every minute a load waits 10 s for its source, and a scan needs 2 s of both cores. In the odd minutes they
// overlap, which slows neither. Two scans that overlap take twice as long.
func TestAQueryThatUsesNoCPUSlowsNoOther(t *testing.T) {
	recording := &model.Recording{Profiles: []model.Profile{{Class: "q"}}, Templates: []string{"", "load", "scan"}, Queues: []string{""}}
	addRow := func(template int32, arrival, run, cpu model.Time) {
		recording.Rows = append(recording.Rows, model.Row{
			Template: template, Arrival: arrival, Run: run, CPU: cpu, Work: model.Unknown, Memory: model.Unknown, Spill: model.Unknown,
		})
	}
	for minute := range model.Time(60) {
		start := minute * model.Minute
		addRow(1, start, 10*model.Second, model.Millisecond)
		addRow(2, start+(21-20*(minute%2))*model.Second, 2*model.Second, 4*model.Second)
		addRow(2, start+40*model.Second, 4*model.Second, 4*model.Second)
		addRow(2, start+40*model.Second, 4*model.Second, 4*model.Second)
	}
	cluster := model.Cluster{Nodes: 1, Cores: 2, Slices: 2, Memory: model.GiB}
	c, err := calibrate.FitRecording(t.Context(), recording, calibrate.Options{
		Model: model.ContentionModel{Base: cluster}, Cluster: cluster, Grants: []calibrate.Grant{calibrate.NewWholeClusterGrant(cluster)},
	})
	if err != nil {
		t.Fatal(err)
	}
	if count := len(c.Replay.Queries); count != len(recording.Rows) {
		t.Fatalf("the replay has %d queries, expected %d", count, len(recording.Rows))
	}
	for i, q := range c.Replay.Queries {
		expected := []float64{0, 10, 2}[recording.Rows[i].Template]
		if actual := q.Work.ToSeconds(); math.Abs(actual/expected-1) > 0.03 {
			t.Fatalf("row %d has %v s of work, expected %v", i, actual, expected)
		}
	}
}
