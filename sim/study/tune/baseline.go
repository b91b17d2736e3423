package tune

import (
	"cmp"
	"context"
	"fmt"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/runner"
	"wlmsim/sim/searchspace"
)

// demandSink is a sim.Sink that sums the queries of each profile.
type demandSink struct {
	demands       []searchspace.Demand
	responses     metrics.Histogram
	queues        []sim.Queue
	users         *busyUsers
	userResponses []metrics.Histogram
	// The profiles with an index below flooredProfileCount get a MemoryFloor.
	flooredProfileCount int
}

func (s *demandSink) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		s.countTask(task)
	}
}

func (s *demandSink) countTask(task *sim.Task) {
	d := &s.demands[task.Profile]
	d.AddQuery(&task.Query)
	s.responses.AddTime(task.GetResponseTime())
	if user := s.users.indexByProfile[task.Profile]; user != notBusy && task.Outcome == model.Completed {
		s.userResponses[user].AddTime(task.GetResponseTime())
	}
	grant := task.Grant.Memory / model.Bytes(max(1, task.Grant.Slots))
	if int(task.Profile) < s.flooredProfileCount && grant > 0 && !s.queues[task.Grant.Queue].BuiltIn {
		d.MemoryFloor = min(cmp.Or(d.MemoryFloor, grant), grant)
	}
}

// A baselineRun is one replication of the baseline.
type baselineRun struct {
	totals *sim.Totals
	// slowResponse is the 90th percentile of response time. responses has the response time of each recorded query.
	slowResponse model.Time
	responses    []model.Time
}

// buildSearchSpace summarises the workload from one run of the baseline, and gets the vendor's search space for it.
func (t *tuner) buildSearchSpace(ctx context.Context) (*baselineRun, error) {
	var isTunable bool
	if t.tunable, isTunable = t.base.Config.(searchspace.Tunable); !isTunable {
		return nil, fmt.Errorf("config %q has no settings to tune", t.base.Name)
	}
	setup := t.x.GetRunSpec(t.base, 0).BuildSetup()
	s := &demandSink{demands: make([]searchspace.Demand, len(setup.Profiles)), queues: setup.Policy.GetLayout().Queues}
	s.users, s.userResponses = t.users, make([]metrics.Histogram, len(t.users.limits))
	if t.KeepMemory {
		s.flooredProfileCount = len(setup.Profiles) - len(t.x.Load.Classes)
	}
	for i, p := range setup.Profiles {
		s.demands[i].Writes = p.Statement != model.Select && p.Statement != model.CTAS || p.UDF || p.PythonUDF
	}
	responses := newResponseSink(t.x.Load.Replay)
	totals, err := runner.RunIntoSinks(ctx, t.x.GetRunSpec(t.base, 0), s, responses)
	if err != nil {
		return nil, err
	}
	t.summary = searchspace.WorkloadSummary{Profiles: setup.Profiles, Demands: s.demands, Recorded: t.x.Load.Replay != nil}
	t.users.setTailLimits(s.userResponses, t.MaxWorse)
	t.heavyUsers, t.space = findHeavyUsers(&t.summary), t.tunable.GetSearchSpace(&t.summary)
	return &baselineRun{totals, s.responses.GetQuantile(0.9), responses.responses}, nil
}
