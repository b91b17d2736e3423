package tune

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// A user is busy with busyQueryCount recorded queries, or with minUserQueryCount that are busyShare of all.
const (
	busyQueryCount    = 100
	busyShare         = 0.01
	minUserQueryCount = 20
)

// notBusy is the user index of a profile whose user is not busy.
const notBusy = -1

// busyUsers are the users that Options.MaxWorse bounds one by one, since a class can hide them.
type busyUsers struct {
	// indexByProfile points into limits, or is notBusy.
	indexByProfile []int32
	limits         []userLimits
}

// userLimits are the bounds of one user, or of its queries in one class that has an objective on time.
type userLimits struct {
	name string
	// objective is the time that an objective allows those queries, in seconds, or zero.
	objective float64
	// tail is the response time that their p95 may reach.
	tail model.Time
}

// findBusyUsers indexes the busy users of the recording of x. setTailLimits completes their limits.
func findBusyUsers(x *study.Experiment) *busyUsers {
	profiles := x.Load.ListProfiles()
	users := &busyUsers{indexByProfile: slices.Repeat([]int32{notBusy}, len(profiles))}
	if x.Load.Replay == nil {
		return users
	}
	keys := make([]userLimits, len(profiles))
	for i, p := range profiles {
		keys[i].name = p.User
		for _, o := range x.Objectives {
			if o.Scope == p.Class && o.IsTime() {
				keys[i].objective = max(keys[i].objective, o.Limit)
			}
		}
	}
	ids, distinct := generic.AssignIDs(keys)
	counts, indices := make([]int, len(distinct)), slices.Repeat([]int32{notBusy}, len(distinct))
	for i := range x.Load.Replay.Queries {
		counts[ids[x.Load.Replay.GetProfileIndex(&x.Load.Replay.Queries[i])]]++
	}
	for id, count := range counts {
		isBusy := count >= busyQueryCount || count >= minUserQueryCount && float64(count) >= busyShare*float64(len(x.Load.Replay.Queries))
		if isBusy && distinct[id].name != "" {
			indices[id], users.limits = int32(len(users.limits)), append(users.limits, distinct[id])
		}
	}
	for i, id := range ids {
		users.indexByProfile[i] = indices[id]
	}
	return users
}

// setTailLimits sets each user's tail from its response times under the baseline.
func (u *busyUsers) setTailLimits(responses []metrics.Histogram, maxWorse float64) {
	for i := range u.limits {
		limit := max(responses[i].GetQuantile(0.95).ToSeconds()*(1+TailFactor*maxWorse), u.limits[i].objective)
		u.limits[i].tail = model.FromSeconds(min(limit, math.MaxInt32))
	}
}

// userTotals are sums over the queries of one busy user.
type userTotals struct {
	completedCount, failedCount, tailCount float64
	response                               model.Time
}

// userSink is a sim.Sink that sums the queries of each busy user.
type userSink struct {
	*busyUsers
	unit   *evaluationUnit
	totals []userTotals
}

func (s *userSink) RecordTasks(tasks []*sim.Task) {
	if len(s.totals) == 0 {
		return
	}
	for _, task := range tasks {
		index := s.indexByProfile[task.Profile]
		if index == notBusy {
			continue
		}
		totals, response, weight := &s.totals[index], task.GetResponseTime(), s.unit.getWeight(&task.Query)
		if task.Outcome != model.Completed {
			totals.failedCount += float64(weight)
			continue
		}
		totals.completedCount, totals.response = totals.completedCount+float64(weight), totals.response+model.Time(weight)*response
		if response > s.limits[index].tail {
			totals.tailCount += float64(weight)
		}
	}
}

// computeExcess returns the logarithm of the worst metric of current over its limit, given the baseline's totals.
func (l *userLimits) computeExcess(current, baseline userTotals, maxWorse float64) float64 {
	const tailShare = 0.05
	switch {
	case current.failedCount > baseline.failedCount:
		return 1
	case current.failedCount < baseline.failedCount || min(current.completedCount, baseline.completedCount) < minUserQueryCount:
		return math.Inf(-1)
	}
	mean := current.response.ToSeconds() / current.completedCount
	meanLimit := max(baseline.response.ToSeconds()/baseline.completedCount*(1+maxWorse), l.objective)
	excess := computeLogExcess(mean, meanLimit, mean <= meanLimit)
	if tailLimit := max(tailShare*current.completedCount, baseline.tailCount); current.tailCount > tailLimit {
		return max(excess, computeLogExcess(current.tailCount, tailLimit, false))
	}
	return excess
}
