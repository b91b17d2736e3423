package redshift

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// auto is the accounting of auto WLM: on each cluster, one memory pool granted per query from an estimate, and a
// concurrency level.
//
// Admission is stride scheduling. A query's pass value is one stride after the last of its priority, or after that of the
// last admitted query if that is later. Higher priorities have shorter strides. The query with the lowest pass value is
// admitted next, and blocks the rest until its memory is free, so none starves.
type auto struct {
	AutoSettings
	w                  *wlm
	predictor          *model.Predictor
	inferredGrant      func(*model.Query) float64 // nil unless the recording gives the grants
	concurrency        int
	minGrant, maxGrant float64      // bytes in a grant
	pools              []memoryPool // by cluster
	priorityClasses    [priorityCount]priorityClass
	admittedPass       int64 // the highest pass value admitted
	refusedPass        int64 // the lowest pass value refused in this round of admission
	preemption
}

type memoryPool struct {
	running int
	free    model.Bytes
}

type priorityClass struct {
	weight       float64
	stride, pass int64
}

func newAuto(w *wlm) *auto {
	memory := GetWLMMemory(w.env.Cluster)
	a := &auto{AutoSettings: w.config.Auto.withDefaults(), w: w, pools: slices.Repeat([]memoryPool{{free: memory}}, len(w.layout.Groups))}
	a.predictor, a.concurrency = model.NewPredictor(w.env.Seed, a.EstimateError), a.computeConcurrency(&w.clusterModel)
	if w.env.Metric != nil && w.config.GetGrantHeadroom() > 0 {
		a.inferredGrant = w.env.Metric(sim.GrantMetric)
	}
	a.minGrant, a.maxGrant = float64(memory)*a.MinGrantPercent/100, float64(memory)*a.MaxGrantPercent/100
	for p := Lowest; p <= Highest; p++ {
		weight := math.Pow(a.PriorityRatio, float64(p))
		*a.getPriorityClass(p) = priorityClass{weight: weight, stride: int64(math.Round(1e5 / weight))}
	}
	a.preempts = *a.MaxWastePercent > 0 && len(w.config.listPriorities()) > 1
	return a
}

// saturationThreshold is the fall in throughput from its best at which the cluster counts as saturated.
const saturationThreshold = 0.05

// computeConcurrency returns the fixed point of a feedback loop that raises the concurrency level until the
// cluster saturates. Memory limits the running count further if queries are large.
func (s *AutoSettings) computeConcurrency(clusterModel *model.ClusterModel) int {
	best := 0.0
	for n := 1; n <= s.MaxConcurrency; n++ {
		throughput := float64(n) / clusterModel.ComputeTimePerWork(n)
		if best = max(best, throughput); throughput < (1-saturationThreshold)*best {
			return max(s.MinConcurrency, n-1)
		}
	}
	return s.MaxConcurrency
}

// listPriorities returns the distinct priorities that the queues and their rules assign.
func (c *Config) listPriorities() []Priority {
	var all []Priority
	for _, q := range c.ListUserQueues() {
		all = append(all, q.listPriorities()...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (q *Queue) listPriorities() []Priority {
	all := []Priority{q.Priority}
	for _, rule := range q.Rules {
		if rule.Priority != nil && !slices.Contains(all, *rule.Priority) {
			all = append(all, *rule.Priority)
		}
	}
	return all
}

func (a *auto) getPriorityClass(p Priority) *priorityClass { return &a.priorityClasses[p-Lowest] }

// estimateGrant returns the memory that a query will be granted.
func (a *auto) estimateGrant(task *sim.Task) model.Bytes {
	if a.inferredGrant != nil {
		if grant := a.inferredGrant(&task.Query); !math.IsNaN(grant) {
			return a.clampGrant(grant)
		}
	}
	if task.Memory == 0 {
		return model.Bytes(a.minGrant)
	}
	return a.clampGrant(float64(task.Memory) * a.predictor.SampleErrorFactor(&task.Query) * a.Headroom)
}

// clampGrant bounds a grant that is not NaN. It runs for every query, and the built-in min and max cost more on floats.
func (a *auto) clampGrant(grant float64) model.Bytes {
	if grant > a.maxGrant {
		grant = a.maxGrant
	}
	return max(model.Bytes(grant), model.Bytes(a.minGrant))
}

// assignPass returns the pass value of a new query.
func (a *auto) assignPass(p Priority) int64 {
	l := a.getPriorityClass(p)
	l.pass = max(l.pass, a.admittedPass) + l.stride
	return l.pass
}

// refundPass returns one stride to a priority whose query left the wait list without being admitted.
func (a *auto) refundPass(p Priority) { a.getPriorityClass(p).pass -= a.getPriorityClass(p).stride }

// isFirstInOrder reports whether no query with a lower pass value waits for the main cluster.
func (a *auto) isFirstInOrder(task *sim.Task, t *sim.PolicyContext) bool {
	return t.BlockedResourceMask&poolBlocked == 0 || task.Rank < a.refusedPass
}

// refuseTask returns what a query waits for. If isFirst is set, it blocks the rest and may preempt.
func (a *auto) refuseTask(task *sim.Task, r *record, t *sim.PolicyContext, isFirst bool) sim.WaitReason {
	if isFirst {
		t.BlockedResourceMask, a.refusedPass = t.BlockedResourceMask|poolBlocked, task.Rank
		if a.preempts && r.mayPreempt {
			t.Preempted = a.findVictim(r, t)
		}
	}
	if a.pools[0].running >= a.concurrency {
		return waitsForConcurrency
	}
	return waitsForMemory
}

func (a *auto) tryReserve(task *sim.Task, r *record, cluster int32) bool {
	p := &a.pools[cluster]
	if p.running >= a.concurrency || r.estimate > p.free {
		return false
	}
	p.running, p.free, a.admittedPass = p.running+1, p.free-r.estimate, max(a.admittedPass, task.Rank)
	task.Grant = sim.Grant{Queue: r.queue, Group: cluster, Memory: r.estimate, Weight: a.getPriorityClass(r.priority).weight}
	if a.preempts && cluster == 0 {
		r.runningIndex, a.running = int32(len(a.running)), append(a.running, task)
	}
	return true
}

func (a *auto) releaseGrant(task *sim.Task, now model.Time) {
	p := &a.pools[task.Grant.Group]
	p.running, p.free = p.running-1, p.free+task.Grant.Memory
	if a.preempts && task.Grant.Group == 0 {
		a.removeRunning(task, now)
	}
}

// changePriority changes the processor weight of a running task, or enqueues a waiting task again with the new priority.
func (a *auto) changePriority(task *sim.Task, r *record, to Priority, now model.Time) sim.TimerDecision {
	from := r.priority
	r.priority = to
	if task.Phase == sim.Running {
		grant := task.Grant
		grant.Weight = a.getPriorityClass(to).weight
		return sim.TimerDecision{Action: sim.Regrant, WaitList: task.WaitList, Grant: grant}
	}
	a.refundPass(from)
	a.w.enqueueTask(task, r, now)
	return sim.TimerDecision{Action: sim.Requeue, WaitList: task.WaitList}
}
