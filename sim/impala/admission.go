package impala

import (
	"wlmsim/model"
	"wlmsim/sim"
)

// maxTrivialCount is how many trivial queries may bypass one pool's limits at once.
const maxTrivialCount = 3

// The resources that the head of a queue can wait for. Another executor group would provide those from
// waitsForHostMemory on.
const (
	waitsForRunning sim.WaitReason = iota
	waitsForPoolMemory
	waitsForHostMemory
	waitsForSlots
	waitsForGroup
)

var resources = []sim.Resource{
	{Name: "a slot under max_running", IsCapacity: true},
	{Name: "pool memory", IsCapacity: true},
	{Name: "host memory", IsCapacity: true},
	{Name: "executor slots", IsCapacity: true},
	{Name: "an executor group to start"},
}

// policy is one exact admission controller, where Impala has one on each coordinator.
type policy struct {
	config   *Config
	cluster  model.Cluster
	warmup   model.Time
	layout   sim.Layout
	planner  planner
	pools    []poolState
	groups   []executorGroup
	routes   []route // by profile
	requests sim.PerTask[resourceRequest]
}

// resourceRequest is what one query asks for and holds.
type resourceRequest struct {
	limits *admissionLimits
	// charge and slots are per host, and used is over the group.
	charge, used   model.Bytes
	slots          int
	trivial        bool // it runs on the coordinator, and requests no memory or slot
	onCoordinator  bool // it needs no group of its set
	isExempt       bool // it bypasses the pool's limits, as one of at most maxTrivialCount
	isColdStart    bool // it found no group up
	exceedsScratch bool // it will spill more than the scratch limit
}

func (r *resourceRequest) getTotalCharge() model.Bytes { return r.charge * r.limits.hostCount }

func (r *resourceRequest) getTotalSlots() int { return r.slots * int(r.limits.hostCount) }

func (p *policy) GetLayout() sim.Layout { return p.layout }

func (p *policy) RouteTask(task *sim.Task, t *sim.PolicyContext) string {
	r := &p.routes[task.Profile]
	estimate, usefulCores := p.planner.estimateMemory(task, r.profile), p.planner.getUsefulCores(task, r.profile)
	pool, limits := r.pool, &r.limits[0]
	if pool == nil {
		pool = p.planner.chooseSet(r.limits, estimate, usefulCores)
		limits = &r.limits[pool.index]
	}
	task.WaitList, task.Rank = pool.getQueueWaitList(), pool.rank
	if pool.set != nil && t.Now >= p.warmup {
		pool.set.routedCount++
	}
	switch {
	case pool.rejectionReason != "":
		return pool.rejectionReason
	case limits.isDenied:
		return "not on the pool's access list"
	case t.CountWaiting(task.WaitList) >= pool.maxQueued:
		return "queue full (max_queued)"
	}
	request := p.requests.GetRecord(task)
	*request = resourceRequest{limits: limits, trivial: r.profile.Trivial && task.Memory == 0}
	request.onCoordinator = pool.coordinator != nil && (request.trivial || limits.isCoordinatorOnly)
	request.isColdStart = pool.set != nil && pool.set.warmAt > t.Now && !request.onCoordinator
	if !request.trivial && !request.onCoordinator {
		if rejection := pool.sizeRequest(request, estimate, usefulCores); rejection != "" {
			return rejection
		}
	} else if request.trivial && pool.exemptCount < maxTrivialCount {
		task.WaitList, task.Rank = pool.getTrivialWaitList(), -1
	}
	for _, q := range limits.quotas {
		if *q.count >= q.limit && task.WaitList != pool.getTrivialWaitList() {
			return "the user is at a query limit"
		}
	}
	limits.changeQuotaCounts(1)
	task.TimerDeadline = t.Now + pool.timeout
	return ""
}

func (p *policy) AdmitTask(task *sim.Task, t *sim.PolicyContext) sim.WaitReason {
	pool, request := &p.pools[task.WaitList/2], p.requests.GetRecord(task)
	request.isExempt = request.trivial && pool.exemptCount < maxTrivialCount
	group, reason := pool.findGroupWithCapacity(request, t.Now, p.config.BalanceQueries)
	if group == nil {
		if pool.set != nil {
			pool.set.recordRefusal(reason, t.Now)
		}
		return reason
	}
	pool.running++
	pool.admitted += request.getTotalCharge()
	group.running++
	group.admitted += request.getTotalCharge()
	group.slots += request.getTotalSlots()
	task.Grant = sim.Grant{Queue: pool.index, Group: group.index, Slots: 1, Weight: 1, Memory: pool.getUsableMemory(task.GetRequiredMemory(request.limits.skew), request, group)}
	if request.isExempt {
		pool.exemptCount++
		task.Grant.Slots = 0
	}
	if pool.set != nil {
		if task.Grant.Slots = int32(request.slots); request.limits.hostCount < pool.executorCount { // the division is a measurable part of a query's cost
			task.Grant.Slots = int32(request.getTotalSlots() / int(pool.executorCount))
		}
		p.recordDequeue(pool.set, task, request, t.Now)
	}
	task.TimerDeadline = model.Never
	if limits := request.limits; limits.scratchLimit != nil && limits.divideByHost(max(0, task.Memory-task.Grant.Memory)) > *limits.scratchLimit {
		task.TimerDeadline, request.exceedsScratch = t.Now+1, true // the model spills as a query starts
	} else if limits.execTimeLimit > 0 {
		task.TimerDeadline = t.Now + limits.execTimeLimit
	}
	return sim.Admitted
}

// findGroupWithCapacity returns the first group with free capacity, so that later groups can become idle. With
// balance it returns the group with the most free memory, and then slots.
func (p *poolState) findGroupWithCapacity(request *resourceRequest, now model.Time, balance bool) (*executorGroup, sim.WaitReason) {
	switch {
	case request.isExempt:
	case p.running >= p.maxRunning:
		return nil, waitsForRunning
	case p.maxMemory > 0 && p.admitted+request.getTotalCharge() > p.maxMemory:
		return nil, waitsForPoolMemory
	}
	if request.onCoordinator {
		return p.coordinator, sim.Admitted
	}
	var best *executorGroup
	reason := waitsForGroup
	for i := range p.groups {
		switch group := &p.groups[i]; {
		case group.readyAt > now:
		case p.set != nil && group.slots+request.getTotalSlots() > p.hostSlots*int(p.executorCount):
			reason = min(reason, waitsForSlots)
		case p.maxMemory > 0 && request.charge > 0 && group.admitted+request.getTotalCharge() > p.hostMemory*p.executorCount:
			reason = waitsForHostMemory
		case !balance:
			return group, sim.Admitted
		case best == nil || group.admitted < best.admitted || group.admitted == best.admitted && group.slots < best.slots:
			best = group
		}
	}
	return best, reason
}

// getUsableMemory returns the memory that a query can use. Impala checks hosts only for pools with a max_memory,
// so hosts can be overcommitted. The last query admitted is assumed to spill what does not fit.
func (p *poolState) getUsableMemory(need model.Bytes, request *resourceRequest, group *executorGroup) model.Bytes {
	grant := need
	if request.onCoordinator {
		return grant
	} else if request.limits.isHardLimit {
		grant = request.getTotalCharge()
	}
	if free := p.hostMemory*p.executorCount - group.used; min(need, grant) > free {
		grant = free
	}
	request.used = min(need, grant)
	group.used += request.used
	return grant
}

func (p *policy) ReleaseTask(task *sim.Task, t *sim.PolicyContext) {
	pool, group, request := &p.pools[task.Grant.Queue], &p.groups[task.Grant.Group], p.requests.GetRecord(task)
	pool.running--
	pool.admitted -= request.getTotalCharge()
	group.running--
	group.admitted -= request.getTotalCharge()
	group.used -= request.used
	group.slots -= request.getTotalSlots()
	if request.isExempt {
		pool.exemptCount--
	}
	request.limits.changeQuotaCounts(-1)
	if pool.set != nil && group.running == 0 {
		pool.set.recordIdle(t.Now)
	}
}

// HandleTimer rejects a waiting query at its queue timeout, and cancels a running one at scratch_limit or exec_time_limit.
func (p *policy) HandleTimer(task *sim.Task, t *sim.PolicyContext) sim.TimerDecision {
	request := p.requests.GetRecord(task)
	switch {
	case task.Phase == sim.Waiting:
		request.limits.changeQuotaCounts(-1)
		if set := p.pools[task.WaitList/2].set; set != nil {
			p.recordDequeue(set, task, request, t.Now)
		}
		return sim.TimerDecision{Action: sim.Reject, Reason: "timed out in the queue (queue_timeout)"}
	case request.exceedsScratch:
		return sim.TimerDecision{Action: sim.Cancel, Reason: "spilled more than scratch_limit"}
	}
	return sim.TimerDecision{Action: sim.Cancel, Reason: "ran longer than exec_time_limit"}
}

// recordDequeue tells a set that a query has stopped waiting, and counts its wait for a cold start.
func (p *policy) recordDequeue(s *setScaler, task *sim.Task, request *resourceRequest, now model.Time) {
	if s.backlogSince != model.Never {
		s.scaleUpAt = now
	}
	if request.isColdStart && task.Arrival >= p.warmup {
		s.coldStartCount++
		s.coldWaitSeconds += (min(now, s.warmAt) - task.Arrival).ToSeconds()
	}
}
