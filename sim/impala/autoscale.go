package impala

import (
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// A warehouse is a policy whose pools are group sets. It bills and reports by set.
type warehouse struct {
	*policy
	sets []setScaler
}

// An autoscaler is a warehouse in which some set can change its number of groups.
type autoscaler struct{ warehouse }

// A setScaler is the autoscaler's state for one group set.
type setScaler struct {
	pool             *poolState
	minimum, maximum int
	// suspendAfter is model.Never if the set does not suspend.
	upDelay, downDelay, suspendAfter, startUp model.Time

	// activeGroups counts the groups that are up or starting.
	activeGroups int
	// warmAt is the start of the current or next interval in which a group is up. readyAt is when the newest group is up.
	warmAt, readyAt, lastScaleDownAt model.Time
	// needsGroup is true if another group would let the head of the queue start, and has been since backlogSince.
	needsGroup   bool
	backlogSince model.Time
	// scaleUpAt and scaleDownAt are the earliest times at which scaleUp and scaleDown can have work.
	scaleUpAt, scaleDownAt model.Time

	routedCount, coldStartCount int64
	coldWaitSeconds             float64
}

func newWarehouse(p *policy) sim.Policy {
	c := p.config
	w, scales := warehouse{p, make([]setScaler, len(c.GroupSets))}, false
	for i := range c.GroupSets {
		settings, s, pool := c.GroupSets[i].WithDefaults(), &w.sets[i], &p.pools[i]
		*s = setScaler{
			pool: pool, minimum: *settings.MinGroups, maximum: *settings.MaxGroups, activeGroups: *settings.MinGroups, backlogSince: model.Never,
			upDelay: *settings.ScaleUpDelay, downDelay: *settings.ScaleDownDelay, suspendAfter: *settings.AutoSuspendTimeout,
			startUp: max(1, *settings.StartUp),
		}
		if settings.DisableAutoSuspend {
			s.suspendAfter = model.Never
		}
		if s.minimum == 0 {
			s.warmAt = model.Never
		}
		scales = scales || s.minimum < s.maximum || !settings.DisableAutoSuspend
		pool.set, pool.hostSlots = s, c.getSlots(p.cluster)
		p.layout.Queues[i].Slots = 0
		if s.minimum == s.maximum { // otherwise the slot count varies with the number of groups
			p.layout.Queues[i].Slots = pool.hostSlots * s.maximum
		}
		p.layout.Queues[i].OwnGroups = true
		w.addGroups(s)
	}
	w.addCoordinator()
	rest := p.groups
	for i := range w.sets {
		p.pools[i].groups, rest = rest[:w.sets[i].maximum], rest[w.sets[i].maximum:]
	}
	for _, i := range c.GetPlannerOrder() {
		p.planner.sets = append(p.planner.sets, &p.pools[i])
	}
	if scales {
		return &autoscaler{w}
	}
	return &w
}

// addCoordinator adds a group that is always up, if some queries run on the coordinator alone. They keep
// the speed that they have in the first set.
func (w *warehouse) addCoordinator() {
	if !slices.ContainsFunc(w.routes, func(r route) bool {
		return r.profile.Trivial || slices.ContainsFunc(r.limits, func(l admissionLimits) bool { return l.isCoordinatorOnly })
	}) {
		return
	}
	first := &w.pools[w.config.GetPlannerOrder()[0]]
	w.groups = append(w.groups, executorGroup{index: int32(len(w.groups))})
	w.layout.Groups = append(w.layout.Groups, sim.Group{Set: "coordinator", Cluster: first.getGroupCluster(w.cluster), Up: true})
	for i := range w.pools {
		w.pools[i].coordinator = &w.groups[len(w.groups)-1]
	}
}

func (w *warehouse) addGroups(s *setScaler) {
	for n := range s.maximum {
		g := executorGroup{index: int32(len(w.groups))}
		if n >= s.minimum {
			g.readyAt = model.Never
		}
		w.groups = append(w.groups, g)
		w.layout.Groups = append(w.layout.Groups, sim.Group{Set: s.pool.Name, Cluster: s.pool.getGroupCluster(w.cluster), Up: n < s.minimum})
	}
}

// recordRefusal records what the head of the queue waits for. More executors would not lift a pool's own limits,
// so a query blocked by those is assumed not to trigger scaling.
func (s *setScaler) recordRefusal(reason sim.WaitReason, now model.Time) {
	s.needsGroup = reason >= waitsForHostMemory
	if s.needsGroup != (s.backlogSince != model.Never) {
		s.scaleUpAt = now
	}
}

// recordIdle schedules scaleDown for a group that is idle from the time at.
func (s *setScaler) recordIdle(at model.Time) {
	s.scaleDownAt = min(s.scaleDownAt, at+min(s.downDelay, s.suspendAfter))
}

// ScaleGroups implements sim.Scaler. Each set scales on its own, by queued queries and idle groups.
func (a *autoscaler) ScaleGroups(controller sim.GroupController, t *sim.PolicyContext) model.Time {
	next := model.Never
	for i := range a.sets {
		s := &a.sets[i]
		if s.scaleDownAt <= t.Now {
			s.scaleDownAt = s.scaleDown(controller, t)
		}
		if s.scaleUpAt <= t.Now {
			s.scaleUpAt = s.scaleUp(controller, t)
		}
		next = min(next, s.scaleUpAt, s.scaleDownAt)
	}
	return next
}

// scaleUp starts the groups that are due, and returns the earliest time at which another can be.
func (s *setScaler) scaleUp(controller sim.GroupController, t *sim.PolicyContext) model.Time {
	if !s.needsGroup || t.CountWaiting(s.pool.getQueueWaitList()) == 0 {
		s.backlogSince = model.Never
		return model.Never
	}
	s.backlogSince = min(s.backlogSince, t.Now)
	// One group starts at a time, and the delay begins again once it is up.
	switch due := max(s.backlogSince, s.readyAt) + s.upDelay; {
	case s.activeGroups == 0:
		for range max(1, s.minimum) {
			s.startGroup(controller, t.Now)
		}
		s.warmAt = s.readyAt
	case s.activeGroups == s.maximum:
		return model.Never
	case due > t.Now:
		return due
	default:
		s.startGroup(controller, t.Now)
	}
	return s.readyAt + s.upDelay
}

func (s *setScaler) startGroup(controller sim.GroupController, now model.Time) {
	g := &s.pool.groups[slices.IndexFunc(s.pool.groups, func(g executorGroup) bool { return g.readyAt == model.Never })]
	controller.StartGroup(g.index, s.startUp)
	g.readyAt, s.readyAt = now+s.startUp, now+s.startUp
	s.activeGroups++
	s.recordIdle(s.readyAt)
}

// scaleDown stops the groups that have been idle for downDelay, highest index first, and returns the earliest time at
// which another can be due. suspendAfter counts from when the set is idle with its minimum number of groups.
func (s *setScaler) scaleDown(controller sim.GroupController, t *sim.PolicyContext) model.Time {
	next, setIdleSince := model.Never, s.lastScaleDownAt
	floor := s.minimum
	if s.readyAt > t.Now {
		next, floor = s.readyAt, floor+1 // a group that is still starting does not count towards the minimum
	}
	for i := len(s.pool.groups) - 1; i >= 0; i-- {
		g := &s.pool.groups[i]
		if g.readyAt > t.Now || g.running > 0 {
			continue
		}
		idleSince := t.GetGroupState(g.index).IdleSince
		setIdleSince = max(setIdleSince, idleSince)
		switch due := idleSince + s.downDelay; {
		case s.activeGroups <= floor:
		case due > t.Now:
			next = min(next, due)
		default:
			s.stopGroup(controller, g, t.Now)
			setIdleSince = t.Now
		}
	}
	if s.activeGroups == 0 || s.activeGroups > s.minimum || s.readyAt > t.Now || s.suspendAfter == model.Never ||
		slices.ContainsFunc(s.pool.groups, func(g executorGroup) bool { return g.running > 0 }) {
		return next
	}
	if due := setIdleSince + s.suspendAfter; due > t.Now {
		return due
	}
	for i := range s.pool.groups {
		if g := &s.pool.groups[i]; g.readyAt != model.Never {
			s.stopGroup(controller, g, t.Now)
		}
	}
	return model.Never
}

func (s *setScaler) stopGroup(controller sim.GroupController, g *executorGroup, now model.Time) {
	controller.StopGroup(g.index)
	g.readyAt, s.lastScaleDownAt, s.scaleUpAt = model.Never, now, now
	if s.activeGroups--; s.activeGroups == 0 {
		s.warmAt = model.Never
	} else if s.activeGroups == 1 && s.readyAt > now {
		s.warmAt = s.readyAt
	}
}
