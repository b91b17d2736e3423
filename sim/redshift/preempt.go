package redshift

import (
	"cmp"
	"math"

	"wlmsim/model"
	"wlmsim/sim"
)

// preemption is the state with which auto WLM frees capacity on the main cluster for a query of higher priority.
type preemption struct {
	preempts bool
	running  []*sim.Task
	victim   *sim.Task // selected, and not yet passed to HandleTimer
	// stoppedRunTime is the total of the attempts that have stopped, and wastedRunTime is that of the preempted ones.
	stoppedRunTime, wastedRunTime float64

	preemptedCount int64
	lostRunTime    model.Time
}

// Keys of independent random streams.
const (
	timeEstimateSeedKey = iota
	preemptionSeedKey
)

func (a *auto) removeRunning(task *sim.Task, now model.Time) {
	index, last := a.w.records.GetRecord(task).runningIndex, a.running[len(a.running)-1]
	a.running[index], a.w.records.GetRecord(last).runningIndex = last, index
	a.running, a.stoppedRunTime = a.running[:len(a.running)-1], a.stoppedRunTime+float64(now-task.AttemptStart)
}

// findVictim returns a running query to preempt for requester, or nil. Each requester has one attempt. The order of preference
// is least preempted, lowest priority, youngest.
func (a *auto) findVictim(requester *record, t *sim.PolicyContext) *sim.Task {
	requester.mayPreempt = false
	total := a.stoppedRunTime
	for _, task := range a.running {
		total += float64(t.Now - task.AttemptStart)
	}
	wasteBudget := total**a.MaxWastePercent/100 - a.wastedRunTime
	var victimRecord record
	for _, task := range a.running {
		r := a.w.records.GetRecord(task)
		if r.priority >= requester.priority || float64(t.Now-task.AttemptStart) > wasteBudget || !a.isPreemptible(task, r, requester, t) {
			continue
		}
		if a.victim == nil || cmp.Or(cmp.Compare(r.preemptions, victimRecord.preemptions), cmp.Compare(r.priority, victimRecord.priority),
			cmp.Compare(a.victim.AttemptStart, task.AttemptStart), cmp.Compare(a.victim.ID, task.ID)) < 0 {
			a.victim, victimRecord = task, *r
		}
	}
	return a.victim
}

// isPreemptible reports whether a running query can be restarted, would free enough capacity, and began before
// requester arrived. Each preemption halves the probability of another.
func (a *auto) isPreemptible(task *sim.Task, r, requester *record, t *sim.PolicyContext) bool {
	return a.w.routes[task.Profile].kind <= ctasStatement && task.AttemptStart < requester.enqueuedAt && a.pools[0].free+task.Grant.Memory >= requester.estimate &&
		task.SampleUniform(model.MixSeed(a.w.env.Seed, preemptionSeedKey)) < math.Ldexp(1, -int(r.preemptions)) && !a.w.isReturning(task, t)
}

func (a *auto) preemptTask(task *sim.Task, r *record, now model.Time) {
	a.victim = nil
	r.preemptions++
	a.wastedRunTime += float64(now - task.AttemptStart)
	a.preemptedCount += a.w.getCountWeight(task)
	a.lostRunTime += model.Time(a.w.getCountWeight(task)) * (now - task.AttemptStart)
}
