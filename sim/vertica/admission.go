package vertica

import (
	"wlmsim/model"
	"wlmsim/sim"
)

// The resources that the head of a pool's queue can wait for.
const (
	waitsForSlot sim.WaitReason = iota
	waitsForPoolMemory
	waitsForGeneral
	waitsForHold
)

var resources = []sim.Resource{
	{Name: "a slot", IsCapacity: true},
	{Name: "the pool's memory", IsCapacity: true},
	{Name: "GENERAL's memory", IsCapacity: true},
	{Name: "release from HOLD"},
}

// getMinMemory returns the memory without which a query cannot start.
func (r *route) getMinMemory(task *sim.Task) model.Bytes {
	if r.isFixedMemory {
		return max(r.minimum, task.GetRequiredMemory(r.skew))
	}
	return r.minimum
}

// findRejection returns the reason why the pool can never grant memory to a query of r, or "".
func (s *poolState) findRejection(r *route, memory model.Bytes) string {
	switch {
	case memory > s.Max:
		return "its plan needs more than the pool can hold"
	case memory > s.MaxPerQuery:
		return "its plan needs more than max_query_memory_size"
	case memory > r.memory:
		return "its plan needs more than memory_cap"
	}
	return ""
}

func (p *policy) RouteTask(task *sim.Task, t *sim.PolicyContext) string {
	r := &p.routes[task.Profile]
	if t.Now >= p.warmup {
		r.pool.sizeClassCounts[getSizeClass(task.Memory, p.nodes)]++
	}
	r.pool.enqueueTask(task, t.Now)
	task.WaitList = r.pool.index
	return r.pool.findRejection(r, r.getMinMemory(task))
}

func (s *poolState) enqueueTask(task *sim.Task, now model.Time) {
	task.Rank, task.TimerDeadline = s.rank, addSaturating(now, s.timeout)
}

func addSaturating(start, length model.Time) model.Time {
	if length == model.Never {
		return model.Never
	}
	return start + length
}

// findWaitReason returns what keeps a pool from granting memory to one more query. isBlocked is true if an earlier
// query waits for GENERAL's memory, so that this one may not borrow.
func (p *policy) findWaitReason(pool *poolState, memory model.Bytes, isBlocked bool) sim.WaitReason {
	isFull := pool.used > pool.Threshold || pool.used+memory > pool.Max
	switch borrow := memory - pool.getOwnFree(); {
	case pool.isOnHold:
		return waitsForHold
	case pool.running >= pool.slots:
		return waitsForSlot
	case isFull && pool.isCapped:
		return waitsForPoolMemory
	case isFull || borrow > 0 && (isBlocked || borrow > p.freeGeneral):
		return waitsForGeneral
	}
	return sim.Admitted
}

// AdmitTask grants a query its budget, and as much of its remaining need as is free under every cap.
func (p *policy) AdmitTask(task *sim.Task, t *sim.PolicyContext) sim.WaitReason {
	pool, r := &p.pools[task.WaitList], &p.routes[task.Profile]
	memory, maximum := r.getMinMemory(task), min(pool.MaxPerQuery, r.memory)
	if !r.isFixedMemory {
		memory = max(memory, min(pool.Budget, maximum))
	}
	if reason := p.findWaitReason(pool, memory, t.BlockedResourceMask != 0); reason != sim.Admitted {
		if reason == waitsForGeneral {
			t.BlockedResourceMask = 1
		}
		return reason
	}
	if need := task.GetRequiredMemory(r.skew); need > memory {
		memory = max(memory, min(need, maximum, pool.Max-pool.used, pool.getOwnFree()+p.freeGeneral))
	}
	p.chargeMemory(pool, 1, memory)
	if memory > pool.Budget && task.Arrival >= p.warmup {
		pool.overBudgetCount++
	}
	task.Grant = sim.Grant{Queue: pool.index, Slots: 1, Memory: memory, Unused: pool.unusedShare}
	task.Grant.Weight, task.TimerDeadline = p.getWeightAndDeadline(pool, r, t.Now, 0)
	return sim.Admitted
}

func (p *policy) ReleaseTask(task *sim.Task, _ *sim.PolicyContext) {
	p.chargeMemory(&p.pools[task.Grant.Queue], -1, -task.Grant.Memory)
}
