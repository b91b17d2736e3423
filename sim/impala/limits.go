package impala

import (
	"cmp"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// minUnreservedMemory is the part of a query's memory limit that buffers cannot reserve. They also cannot exceed 4/5 of it.
const minUnreservedMemory = 32 * model.MiB

// admissionLimits are the limits on one profile in one pool. Sizes are per host.
type admissionLimits struct {
	// A query is charged its estimate, lowered to maxEstimate and then clamped to the range from minimum to maximum.
	maxEstimate, minimum, maximum model.Bytes
	// isHardLimit is true if the query cannot grow past its charge.
	isHardLimit bool
	// minLimit is the smallest limit that leaves room for the query's minimum reservation.
	minLimit model.Bytes
	threads  int
	skew     float64
	isDenied bool
	quotas   []quota
	// hostCount is how many executors the query runs on.
	hostCount model.Bytes
	// isCoordinatorOnly is true if the query's plan or its pool keeps it off the executors.
	isCoordinatorOnly bool
	// maxSetEstimate is the largest estimate, over all hosts, with which the planner sends the query to this group set.
	maxSetEstimate model.Bytes
	// These are from the default query options.
	execTimeLimit model.Time
	scratchLimit  *model.Bytes
}

// A quota is a limit on a count of one user's queries.
type quota struct {
	count *int
	limit int
}

func (p *poolState) getAdmissionLimits(profile *model.Profile, cluster model.Cluster) admissionLimits {
	limits := admissionLimits{
		maxEstimate: cmp.Or(p.MaxMemEstimate, unlimited), maximum: p.hostMemory, isHardLimit: true,
		threads: p.getThreads(profile), skew: profile.GetSkew(p.getGroupCluster(cluster)), isDenied: p.deniesAccess(profile),
		hostCount: countHosts(profile, int(p.executorCount)), execTimeLimit: p.ExecTimeLimit, scratchLimit: p.ScratchLimit,
	}
	if limits.isCoordinatorOnly = profile.CoordinatorOnly || p.OnlyCoordinators; limits.isCoordinatorOnly {
		limits.hostCount = 1
	}
	limits.maxSetEstimate = multiplyByHosts(p.maxHostEstimate, limits.hostCount)
	reservation := limits.divideByHost(profile.MinMemory)
	minLimitForReservation := max((5*reservation+3)/4, reservation+minUnreservedMemory)
	if reservation > 0 {
		limits.minLimit = minLimitForReservation
	}
	clampMemory := func(memory model.Bytes) model.Bytes {
		return min(max(memory, p.MinQueryMemory), cmp.Or(p.MaxQueryMemory, unlimited))
	}
	switch limit := cmp.Or(profile.MemLimit, p.MemLimit); {
	case limit > 0 && generic.GetOrDefault(p.ClampMemLimit, true):
		limits.minimum, limits.maxEstimate = clampMemory(limit), 0
	case limit > 0 || p.MemLimitExecutors > 0:
		limits.minimum, limits.maxEstimate = cmp.Or(limit, p.MemLimitExecutors), 0
	case p.isManaged():
		limits.minimum, limits.maximum = clampMemory(minLimitForReservation), min(clampMemory(unlimited), p.hostMemory)
	default:
		limits.isHardLimit = false
	}
	return limits
}

// countHosts returns how many of executorCount executors run a query of the profile.
func countHosts(profile *model.Profile, executorCount int) model.Bytes {
	if profile.CoordinatorOnly {
		return 1
	}
	return model.Bytes(min(executorCount, cmp.Or(profile.MaxHosts, executorCount)))
}

// multiplyByHosts returns a per-host bound over hostCount hosts, saturating at unlimited.
func multiplyByHosts(bound, hostCount model.Bytes) model.Bytes {
	if bound > unlimited/max(1, hostCount) {
		return unlimited
	}
	return bound * hostCount
}

// divideByHost divides memory evenly among the query's hosts, rounding up.
func (l *admissionLimits) divideByHost(total model.Bytes) model.Bytes {
	return (total + l.hostCount - 1) / l.hostCount
}

// getThreads returns a query's MT_DOP in the pool, and at least 1.
func (l *Limits) getThreads(profile *model.Profile) int {
	threads := cmp.Or(profile.MTDop, l.MTDop)
	if maximum := generic.GetOrDefault(l.MaxMTDop, -1); maximum >= 0 {
		threads = min(threads, maximum)
	}
	return max(1, threads)
}

func (l *admissionLimits) changeQuotaCounts(change int) {
	for _, q := range l.quotas {
		*q.count += change
	}
}

// sizeRequest sets the charge and the slots of request, and returns a rejection reason if they can never fit. A query takes a slot for
// each instance of its widest fragment.
func (p *poolState) sizeRequest(request *resourceRequest, estimate model.Bytes, usefulCores int) (rejection string) {
	limits := request.limits
	request.charge = min(max(min(limits.divideByHost(estimate), limits.maxEstimate), limits.minimum), limits.maximum)
	if usefulCores > 0 {
		request.slots = min((usefulCores-1)/int(limits.hostCount)+1, cmp.Or(p.CoresPerNode, p.hostSlots))
	} else if p.set != nil {
		request.slots = limits.threads
	}
	switch {
	case request.slots > p.hostSlots:
		return "needs more slots than an executor has"
	case limits.minLimit > p.hostMemory || limits.isHardLimit && limits.minLimit > request.charge:
		return "its memory limit is too low for its minimum reservation"
	case p.maxMemory > 0 && request.getTotalCharge() > p.maxMemory:
		return "needs more than the pool's max_memory"
	}
	return ""
}
