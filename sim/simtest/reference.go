package simtest

import (
	"cmp"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// referenceEngine is the reference implementation. It keeps every task in one list with its remaining work, and
// scans the list for every operation. It shares only package model with the engine.
type referenceEngine struct {
	sim.Setup
	layout          sim.Layout
	policyContext   sim.PolicyContext
	arrivals        []model.Query
	followUps       []model.Query
	tasks           []*referenceTask
	groups          []referenceGroup
	nextScalingTime model.Time
	needsAdmission  bool
	createdCount    int32
	enqueueSequence int
	records         map[uint64]Record
}

type referenceTask struct {
	sim.Task
	remainingWork, speed float64
	waitList             int32
	enqueueSequence      int
}

type referenceGroup struct {
	status               sim.GroupStatus
	readyTime, idleSince model.Time
}

// RunReference runs a setup on the reference implementation and returns the outcome of each query, by ID.
func RunReference(setup sim.Setup) map[uint64]Record {
	e := &referenceEngine{Setup: setup, layout: setup.Policy.GetLayout(), nextScalingTime: model.Never, records: map[uint64]Record{}}
	e.policyContext.State = e
	for batch := setup.Source.NextBatch(); len(batch) > 0; batch = setup.Source.NextBatch() {
		e.arrivals = append(e.arrivals, batch...)
	}
	e.groups = make([]referenceGroup, len(e.layout.Groups))
	for i, g := range e.layout.Groups {
		if g.Up {
			e.groups[i].status = sim.Up
		}
	}
	if _, isScaler := setup.Policy.(sim.Scaler); isScaler {
		e.nextScalingTime = 0
	}
	for {
		if next := e.findNextInstant(); next != model.Never {
			e.processInstant(next)
		} else if len(e.tasks) > 0 {
			e.policyContext.Now = max(e.policyContext.Now, e.Duration)
			for len(e.tasks) > 0 {
				e.endTask(e.tasks[0], model.Unfinished)
			}
		} else {
			return e.records
		}
	}
}

func (e *referenceEngine) filterTasks(predicate func(*referenceTask) bool) []*referenceTask {
	return slices.DeleteFunc(slices.Clone(e.tasks), func(task *referenceTask) bool { return !predicate(task) })
}

func (e *referenceEngine) listRunning(group int32) []*referenceTask {
	return e.filterTasks(func(task *referenceTask) bool { return task.Phase == sim.Running && task.Grant.Group == group })
}

func (e *referenceEngine) findTask(target *sim.Task) *referenceTask {
	return e.filterTasks(func(task *referenceTask) bool { return &task.Task == target })[0]
}

func (e *referenceEngine) CountWaiting(waitList int32) int {
	return len(e.filterTasks(func(task *referenceTask) bool { return task.Phase == sim.Waiting && task.waitList == waitList }))
}

func (e *referenceEngine) GetProgress(task *sim.Task) float64 {
	if task.Phase != sim.Running || task.Demand.Work == 0 {
		return 0
	}
	return 1 - e.findTask(task).remainingWork/task.Demand.Work
}

func (e *referenceEngine) GetGroupState(group int32) sim.GroupState {
	return sim.GroupState{Status: e.groups[group].status, Running: len(e.listRunning(group)), IdleSince: e.groups[group].idleSince}
}

func (e *referenceEngine) StartGroup(group int32, delay model.Time) {
	e.groups[group].status, e.groups[group].readyTime = sim.Starting, e.policyContext.Now+delay
}

func (e *referenceEngine) StopGroup(group int32) { e.groups[group].status = sim.Down }

func (e *referenceEngine) findNextInstant() model.Time {
	next := e.nextScalingTime
	for _, g := range e.groups {
		if g.status == sim.Starting {
			next = min(next, g.readyTime)
		}
	}
	if len(e.tasks)+len(e.arrivals)+len(e.followUps) == 0 && next > e.Duration {
		return model.Never
	}
	e.nextScalingTime = next
	for _, q := range slices.Concat(e.arrivals, e.followUps) {
		next = min(next, q.Arrival)
	}
	for group := range e.groups {
		e.setSpeeds(int32(group))
	}
	for _, task := range e.tasks {
		next = min(next, task.TimerDeadline)
		if task.Phase == sim.Running {
			next = min(next, e.policyContext.Now+model.Time(math.Round(max(0, task.remainingWork)/task.speed)))
		}
	}
	return next
}

// setSpeeds divides a group's processors by weight, and repeats that without each task that would run
// faster than it does alone.
func (e *referenceEngine) setSpeeds(group int32) {
	running, cluster := e.listRunning(group), e.layout.Groups[group].Cluster
	m := e.Model.ApplyToCluster(cluster)
	getBusyTime := func(task *referenceTask, otherLoad float64) float64 {
		intensity := e.getIntensity(task)
		slowdown := 1 + intensity.Sensitivity*otherLoad*(m.Contention+m.Coherency*(otherLoad+1))
		if m.Sharing == model.Ideal {
			slowdown = max(1, (otherLoad+1)*float64(min(cluster.Slices, cluster.Cores))/float64(cluster.Cores))
		}
		serial := 1 - (1-intensity.LatencyShare)*(1-math.Pow(m.Serial, intensity.Sensitivity))
		return (1 - intensity.IdleShare) * (serial + (slowdown-serial)*float64(e.Model.Base.CountWorkers())/float64(cluster.CountWorkers()))
	}
	busyTimes, busyShares := map[*referenceTask]float64{}, map[*referenceTask]float64{}
	for _, task := range running {
		busyShares[task] = 1 - e.getIntensity(task).IdleShare
	}
	for range 3 {
		load := 0.0
		for _, task := range running {
			load += task.Grant.GetWidth() * e.getIntensity(task).LoadFactor * busyShares[task]
		}
		for _, task := range running {
			busyTimes[task] = getBusyTime(task, max(0, load-e.getIntensity(task).LoadFactor*busyShares[task]))
			busyShares[task] = busyTimes[task] / (busyTimes[task] + e.getIntensity(task).IdleShare)
		}
	}
	getSize := func(task *referenceTask) float64 { return task.Grant.GetWidth() * busyShares[task] }
	setSpeed := func(task *referenceTask, busyTime float64) {
		task.speed = task.Grant.GetWidth() / (e.getIntensity(task).IdleShare + busyTime)
	}
	shares := 0.0
	for _, task := range running {
		shares += getSize(task)
	}
	for len(running) > 0 {
		weights := 0.0
		for _, task := range running {
			weights += task.Grant.Weight * getSize(task)
		}
		getWeightedTime := func(task *referenceTask) float64 { return busyTimes[task] * weights / (shares * task.Grant.Weight) }
		for _, task := range running {
			setSpeed(task, getWeightedTime(task))
		}
		i := slices.IndexFunc(running, func(task *referenceTask) bool { return getWeightedTime(task) < getBusyTime(task, 0) })
		if i < 0 {
			return
		}
		setSpeed(running[i], getBusyTime(running[i], 0))
		shares -= getSize(running[i]) * busyTimes[running[i]] / getBusyTime(running[i], 0)
		running = slices.Delete(running, i, i+1)
	}
}

func (e *referenceEngine) getIntensity(task *referenceTask) model.Intensity {
	getIntensity := e.GetIntensityFunc(true)
	if getIntensity == nil {
		return model.TypicalIntensity
	}
	return getIntensity(&task.Query)
}

func compareAge(a, b model.Query) int {
	return cmp.Or(cmp.Compare(a.Arrival, b.Arrival), cmp.Compare(a.ID, b.ID))
}

func (e *referenceEngine) processInstant(now model.Time) {
	running := e.filterTasks(func(task *referenceTask) bool { return task.Phase == sim.Running })
	for _, task := range running {
		task.remainingWork -= float64(now-e.policyContext.Now) * task.speed
	}
	e.policyContext.Now = now
	for _, task := range running {
		if task.remainingWork/task.speed < 0.5+1e-6 {
			e.finishTask(task)
		}
	}
	for {
		expiredTasks := e.filterTasks(func(task *referenceTask) bool { return task.TimerDeadline == now })
		if len(expiredTasks) == 0 {
			break
		}
		e.fireTimer(slices.MinFunc(expiredTasks, func(a, b *referenceTask) int { return compareAge(a.Query, b.Query) }))
	}
	for i := range e.groups {
		if g := &e.groups[i]; g.status == sim.Starting && g.readyTime == now {
			g.status, g.idleSince = sim.Up, now
		}
	}
	e.needsAdmission = e.needsAdmission || e.nextScalingTime == now
	for _, list := range []*[]model.Query{&e.arrivals, &e.followUps} {
		for len(*list) > 0 && (*list)[0].Arrival == now {
			q := (*list)[0]
			*list = (*list)[1:]
			e.routeArrival(q)
		}
	}
	e.runAdmission()
	if scaler, ok := e.Policy.(sim.Scaler); ok {
		e.nextScalingTime = scaler.ScaleGroups(e, &e.policyContext)
	}
}
