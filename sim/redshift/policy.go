package redshift

import (
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim"
)

// wlm is the policy of every config. The field of a mechanism is nil if the config does not use it.
type wlm struct {
	config                 *Config
	env                    sim.Environment
	layout                 sim.Layout
	clusterModel           model.ClusterModel
	uncontendedTimePerWork float64 // of a query that runs alone
	queues                 []queue // as in the layout
	routes                 []route // by profile
	// allocators is by cluster, the main one first, and then by queue.
	allocators   []slotAllocator
	records      sim.PerTask[record]
	freeUDFSlots int // the remaining concurrency for Python UDF queries

	auto   *auto
	sqa    *sqa
	scaler *concurrencyScaler
	writes *writeTracker
}

type queue struct {
	// pooled marks a queue whose queries share auto WLM's memory, and hold no slots.
	pooled, scales bool
	priority       Priority
	timeout        model.Time
	rules          []monitor // in descending severity
	hops           hopCounts
}

// A route holds the attributes of a query that depend only on its profile.
type route struct {
	assignment
	slots int32
	// isSlotsOnly marks a query to which no mechanism but its allocator and timeouts apply, so that it needs no record
	// until one of those expires.
	isSlotsOnly bool
	// exceedsSlots marks a query that asks for more slots than its queue has.
	exceedsSlots bool
	// path has each option that the statement is eligible for. The queue's settings and the predicted run time may exclude some.
	path path
	kind statementKind
	// lockWaitList is the wait list in which it waits for its table locks, or zero if it needs none.
	lockWaitList int32
	// timeout is its statement_timeout, and queueTimeout that of its queue. Zero is none.
	timeout, queueTimeout model.Time
	// skew multiplies its work, and is at least 1.
	skew float64
	// allocator has its queue's slots on the main cluster.
	allocator *slotAllocator
}

// hasRecord reports whether the policy has a record for task, which has this route.
func (r *route) hasRecord(task *sim.Task) bool { return !r.isSlotsOnly || task.HasTimerFired }

// A record is the policy's state for one query.
type record struct {
	// enqueuedAt is when it entered its queue. timeoutAt is when the queue's timeout expires, or model.Never.
	enqueuedAt, timeoutAt model.Time
	estimate              model.Bytes // auto WLM's grant
	firedRules            uint32      // a bit for each rule that has acted on it
	queue                 int32       // its user queue, even while it runs in the short query queue
	runningIndex          int32       // in preemption.running
	priority              Priority
	preemptions           uint8
	isShort               bool // it is eligible for the short query queue
	mayPreempt            bool
	holdsLocks            bool
	interrupted           bool // its attempt is being stopped before its work is done
}

// Reasons for rejecting a query.
const (
	tooManySlots   = "slot_count is above the queue's slots"
	overUsageLimit = "the workgroup's usage limit turned off user queries"
)

// NewPolicy implements sim.Config. The policy offers the engine only the interfaces that it needs, so
// that an unused mechanism is never called.
func (c *Config) NewPolicy(env sim.Environment) sim.Policy {
	env.Cluster = c.SizeCluster(env.Cluster)
	w := &wlm{config: c, env: env, layout: c.buildLayout(env.Cluster), clusterModel: env.Model.ApplyToCluster(env.Cluster), freeUDFSlots: c.getUDFLimit()}
	w.uncontendedTimePerWork = w.clusterModel.ComputeTimePerWork(1)
	queues := c.ListUserQueues()
	w.planQueues(queues)
	w.planRoutes(queues)
	if c.Mode != Manual {
		w.auto = newAuto(w)
	}
	if c.ShortQueryQueue {
		w.sqa = newSQA(w)
	}
	if len(w.layout.Groups) > int(c.countBaseClusters()) || c.Mode == Serverless {
		w.scaler = newConcurrencyScaler(w)
	}
	w.writes = newWriteTracker(w)
	for i := range w.routes {
		r := &w.routes[i]
		r.allocator, r.queueTimeout = w.getAllocator(0, r.queue), w.queues[r.queue].timeout
		r.isSlotsOnly = w.auto == nil && w.sqa == nil && w.scaler == nil && w.writes == nil &&
			!c.MultiAZ && len(w.queues[r.queue].rules) == 0 && r.path != underUDFLimit && !r.exceedsSlots
	}
	w.layout.Assumptions, w.layout.Warnings = w.listAssumptions(), w.lintMissingMetrics()
	switch {
	case w.scaler != nil && w.writes != nil:
		return struct {
			*wlm
			*concurrencyScaler
			*writeTracker
		}{w, w.scaler, w.writes}
	case w.scaler != nil:
		return struct {
			*wlm
			*concurrencyScaler
		}{w, w.scaler}
	case w.writes != nil:
		return struct {
			*wlm
			*writeTracker
		}{w, w.writes}
	}
	return w
}

func (w *wlm) GetLayout() sim.Layout { return w.layout }

func (w *wlm) planQueues(queues []Queue) {
	w.queues = make([]queue, len(w.layout.Queues))
	ruleCount := 0
	for i, q := range queues {
		w.queues[i] = queue{
			pooled: w.config.Mode != Manual, scales: w.layout.Queues[i].Scales, priority: q.Priority, timeout: q.Timeout,
			rules: newMonitors(slices.Concat(q.Rules, w.config.listLimitRules()), ruleCount, w.env),
		}
		ruleCount += len(q.Rules)
	}
	w.layout.WaitLists = make([]int32, len(w.queues)*int(waitListsPerQueue))
	for waitList := range w.layout.WaitLists {
		w.layout.WaitLists[waitList] = int32(waitList) / waitListsPerQueue
	}
	w.planAllocators()
}

func (w *wlm) planRoutes(queues []Queue) {
	c := w.config
	w.routes = make([]route, len(w.env.Profiles))
	for i, assigned := range assignQueues(queues, w.env.Profiles) {
		p, r := &w.env.Profiles[i], &w.routes[i]
		*r = route{assignment: assigned, slots: 1, kind: getStatementKind(p), timeout: generic.GetOrDefault(p.StatementTimeout, c.StatementTimeout)}
		r.skew = max(1, p.GetSkew(w.env.Cluster))
		if c.Mode == Manual {
			r.slots = int32(max(1, p.SlotCount))
			r.exceedsSlots = int(r.slots) > w.layout.Queues[r.queue].Slots
		}
		if canScale(p, w.env.Cluster) {
			r.path |= toScaling
		}
		if c.ShortQueryQueue && int(r.queue) < len(queues) && r.slots == 1 && (p.Statement == model.Select || p.Statement == model.CTAS) {
			r.path |= toShortQueue
		}
		if p.PythonUDF {
			r.path = underUDFLimit
		}
	}
}

// getUDFLimit returns how many queries may run Python UDFs at once.
func (c *Config) getUDFLimit() int {
	if c.Mode != Manual {
		return 1
	}
	return max(1, c.countSlots()/4)
}

func (c *Config) countSlots() (slots int) {
	for _, q := range c.ListUserQueues() {
		slots += q.GetSlotCount()
	}
	return slots
}

// getCountWeight returns 1 for a query that the report counts, and 0 for one of the warm-up.
func (w *wlm) getCountWeight(task *sim.Task) int64 {
	if task.Arrival < w.env.Warmup {
		return 0
	}
	return 1
}
