package sim_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/simtest"
)

// randomPolicy is a policy that uses every mechanism of the engine, chosen by each query's seeded random variates.
type randomPolicy struct {
	env         sim.Environment
	freeSlots   [2]int
	timerCounts sim.PerTask[uint64]
	running     []*sim.Task
}

const forwardingWaitList = 2 // a wait list that only forwards

func (*randomPolicy) ValidateSettings(model.Cluster, []model.Profile) diagnostic.List { return nil }

func (*randomPolicy) NewPolicy(env sim.Environment) sim.Policy {
	return &randomPolicy{env: env, freeSlots: [2]int{3, 2}}
}

func (p *randomPolicy) GetLayout() sim.Layout {
	return sim.Layout{
		Queues: []sim.Queue{{Name: "a", Slots: 3}, {Name: "b", Slots: 2}}, WaitLists: []int32{0, 1, 0}, Resources: []sim.Resource{{Name: "a slot"}},
		Groups:            []sim.Group{{Cluster: p.env.Cluster, Up: true}, {Cluster: p.env.Cluster}},
		AdmitsEachArrival: p.env.Seed%2 == 0,
	}
}

func (p *randomPolicy) drawInt(task *sim.Task, purpose uint64, n int) int {
	return int(task.SampleUniform(model.MixSeed(*p.timerCounts.GetRecord(task), purpose)) * float64(n))
}

func (p *randomPolicy) setDeadline(task *sim.Task, t *sim.PolicyContext) {
	if task.TimerDeadline = model.Never; p.drawInt(task, 0, 3) > 0 {
		task.TimerDeadline = t.Now + 1 + model.Time(p.drawInt(task, 1, int(20*model.Second)))
	}
}

func (p *randomPolicy) RouteTask(task *sim.Task, t *sim.PolicyContext) string {
	*p.timerCounts.GetRecord(task) = 0
	task.WaitList, task.Rank = int32(p.drawInt(task, 2, 3)), int64(p.drawInt(task, 3, 2))
	if p.drawInt(task, 4, 20) == 0 {
		return "random rejection"
	}
	p.setDeadline(task, t)
	return ""
}

func (p *randomPolicy) AdmitTask(task *sim.Task, t *sim.PolicyContext) sim.WaitReason {
	if task.WaitList == forwardingWaitList {
		task.WaitList = 0
		return sim.Forwarded
	}
	if p.freeSlots[task.WaitList] == 0 {
		if victim := p.running[0]; p.drawInt(task, 5, 8) == 0 && *p.timerCounts.GetRecord(victim) == 0 {
			t.Preempted = victim
		}
		return 0
	}
	p.freeSlots[task.WaitList]--
	p.running = append(p.running, task)
	task.Grant = sim.Grant{Queue: task.WaitList, Slots: 1, Memory: 2 * model.GiB, Weight: float64(1 + 3*p.drawInt(task, 6, 3))}
	task.Grant.Unused = 0.3 * float32(p.drawInt(task, 10, 3))
	if t.GetGroupState(1).Status == sim.Up {
		task.Grant.Group = int32(p.drawInt(task, 7, 2))
	}
	p.setDeadline(task, t)
	return sim.Admitted
}

func (p *randomPolicy) ReleaseTask(task *sim.Task, _ *sim.PolicyContext) {
	p.freeSlots[task.Grant.Queue]++
	for i, other := range p.running {
		if other == task {
			p.running = append(p.running[:i], p.running[i+1:]...)
			break
		}
	}
}

func (p *randomPolicy) HandleTimer(task *sim.Task, t *sim.PolicyContext) sim.TimerDecision {
	*p.timerCounts.GetRecord(task)++
	p.setDeadline(task, t)
	other := 1 - task.Queue
	switch action := sim.Action(p.drawInt(task, 8, 5)); {
	case action == sim.Regrant && task.Phase == sim.Running && p.freeSlots[other] > 0 && t.GetProgress(task) < 0.9:
		grant := task.Grant
		grant.Queue, grant.Weight = other, 2
		p.freeSlots[task.Queue]++
		p.freeSlots[other]--
		return sim.TimerDecision{Action: action, WaitList: other, Grant: grant}
	case action == sim.Requeue:
		return sim.TimerDecision{Action: action, WaitList: other}
	case action > sim.Requeue:
		return sim.TimerDecision{Action: action, Reason: "timed out"}
	}
	return sim.TimerDecision{}
}

func (p *randomPolicy) GetCompletionTime(task *sim.Task, t *sim.PolicyContext) model.Time {
	return t.Now + model.Time(p.drawInt(task, 9, 2))*model.Second
}

func (*randomPolicy) FinalizeTask(*sim.Task, *sim.PolicyContext) {}

func (*randomPolicy) ScaleGroups(controller sim.GroupController, t *sim.PolicyContext) model.Time {
	switch g := t.GetGroupState(1); {
	case g.Status == sim.Down && t.CountWaiting(0) > 0:
		controller.StartGroup(1, 7*model.Second+13)
	case g.Status == sim.Up && g.Running == 0:
		if stopTime := g.IdleSince + 11*model.Second; stopTime > t.Now {
			return stopTime
		}
		controller.StopGroup(1)
	}
	return model.Never
}

func TestEveryMechanismMatchesTheReference(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			for _, q := range simtest.AssertMatchesReference(t, simtest.DrawExperiment(r), sim.Candidate{Cluster: simtest.DrawCluster(r), Config: new(randomPolicy)}) {
				counts[q.Outcome.String()]++
				counts["restarted"] += q.Restarts
				counts["moved"] += q.Moves
				counts["scaled"] += int(q.Grant.Group)
			}
		})
	}
	simtest.AssertCoverage(t, counts, 100, "completed", "cancelled", "rejected", "restarted", "moved", "scaled")
}

func TestManyRunningMatchTheReference(t *testing.T) {
	s := simtest.ParseExperiment(t, `duration = "2m"
cluster = { nodes = 1, cores = 4, memory = "1TiB" }
workload = [{ name = "q", rate = "2/s", work = { dist = "exponential", mean = "3s" } }]
config = [{ mode = "auto", auto = { min_concurrency = 150, min_grant_percent = 0.1 } }]`)
	simtest.AssertMatchesReference(t, s, s.Scenario.Candidates[0])
	if _, summary := simtest.RunChecked(t, s, s.Scenario.Candidates[0]); summary.Groups[0].PeakRunning < 100 {
		t.Errorf("PeakRunning is %d, expected at least 100", summary.Groups[0].PeakRunning)
	}
}

func TestIntensitiesMatchTheReference(t *testing.T) {
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 1))
		x := simtest.DrawExperiment(r)
		replay := &workload.Replay{Recording: &model.Recording{Profiles: []model.Profile{{Class: "recorded"}}}}
		for range 4 {
			replay.Intensities = append(replay.Intensities, model.Intensity{LoadFactor: 0.1 + 2*r.Float64(), Sensitivity: 0.1 + 2*r.Float64()})
		}
		for i := range 60 {
			arrival := model.Time(i) * 5 * model.Second
			replay.LatencyLevels = append(replay.LatencyLevels, workload.ShareLevel(r.IntN(17)))
			replay.BusyLevels = append(replay.BusyLevels, min(workload.MaxShareLevel, workload.ShareLevel(1+r.IntN(30))))
			replay.Recording.Rows = append(replay.Recording.Rows, model.Row{Arrival: arrival, Template: r.Int32N(4)})
			replay.Queries = append(replay.Queries, model.Query{Arrival: arrival, ID: uint64(i), Work: model.FromSeconds(1 + 9*r.Float64())})
		}
		replay.Recording.Templates, x.Load.Replay = []string{"", "a", "b", "c"}, replay
		simtest.AssertMatchesReference(t, x, sim.Candidate{Cluster: simtest.DrawCluster(r), Config: new(randomPolicy)})
	}
}
