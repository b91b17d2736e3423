package vertica

import (
	"math"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim"
)

// policy does the accounting once, since all nodes are identical and admit together. Its memory is over the whole
// cluster, as the engine's is.
type policy struct {
	layout sim.Layout
	pools  []poolState
	routes []route // by profile
	// freeGeneral is the memory of GENERAL that is neither granted nor borrowed.
	freeGeneral  model.Bytes
	highWeight   float64
	alwaysReplan bool
	nodes        model.Bytes
	warmup       model.Time
}

// poolState is the accounting of one resource pool, which has the queue and the wait list of the same index.
type poolState struct {
	Sizing
	index          int32
	slots, running int
	used           model.Bytes
	rank           int64
	isOnHold       bool
	unusedShare    float32
	weight         float64
	// biasThreshold is model.Never if a query never leaves HIGH.
	timeout, biasThreshold, runtimeCap model.Time
	cascade                            *poolState
	poolCounters
}

// route holds what is resolved once for every query of one profile.
type route struct {
	caps
	pool                         *poolState
	minimum                      model.Bytes
	skew                         float64
	isFixedMemory, isReplannable bool
}

// NewPolicy implements sim.Config.
func (c *Config) NewPolicy(env sim.Environment) sim.Policy {
	resolver, cluster := newPoolResolver(c), env.Cluster
	total, general := c.GetMemory(cluster)
	nodes := model.Bytes(cluster.Nodes)
	p := &policy{
		pools: make([]poolState, len(resolver.pools)), routes: make([]route, 0, len(env.Profiles)),
		freeGeneral: general * nodes, nodes: nodes, warmup: env.Warmup,
		highWeight: c.Weights.GetWeight(High), alwaysReplan: c.AlwaysReplan,
		layout: sim.Layout{
			Groups: []sim.Group{{Set: "main", Cluster: cluster, Up: true}}, Resources: resources, Queues: make([]sim.Queue, 0, len(resolver.pools)),
			Summary: "Vertica resource pools", Assumptions: c.listAssumptions(cluster, resolver.pools),
		},
	}
	serial := env.Model.ApplyToCluster(cluster).Serial
	for i := range resolver.pools {
		settings, pool := &resolver.pools[i], &p.pools[i]
		sizing := settings.computeSizing(total, general, cluster.Cores)
		*pool = poolState{
			Sizing: sizing.multiplyByNodes(nodes), index: int32(i), slots: math.MaxInt, rank: -int64(settings.Priority),
			isOnHold: settings.Priority == Hold,
			weight:   c.Weights.GetWeight(settings.RuntimePriority), unusedShare: settings.getUnusedShare(cluster, serial),
			// A query is offered once before it can time out.
			timeout: max(1, settings.GetTimeout()), biasThreshold: settings.GetThreshold(), runtimeCap: settings.RuntimeCap.ToTime(),
		}
		if pool.weight == p.highWeight {
			pool.biasThreshold = model.Never
		}
		if target := resolver.findCascadeTarget(i); target >= 0 {
			pool.cascade = &p.pools[target]
		}
		queue := sim.Queue{Name: settings.Name, Memory: pool.Max, Reserved: pool.IsStandalone(), BuiltIn: IsBuiltIn(settings.Name)}
		if slots := generic.GetOrDefault(settings.MaxConcurrency, Unlimited); slots != Unlimited {
			pool.slots, queue.Slots = int(slots), int(slots)
		}
		p.layout.Queues, p.layout.WaitLists = append(p.layout.Queues, queue), append(p.layout.WaitLists, pool.index)
	}
	for i := range env.Profiles {
		profile := &env.Profiles[i]
		r := route{
			caps: resolver.getCaps(profile, total), pool: &p.pools[resolver.resolvePool(profile)], minimum: profile.MinMemory,
			skew: profile.GetSkew(cluster), isFixedMemory: profile.FixedMemory, isReplannable: profile.Statement == model.Select,
		}
		r.memory = min(r.memory, total) * nodes
		p.routes = append(p.routes, r)
	}
	return p
}

func (p *policy) GetLayout() sim.Layout { return p.layout }

func (s Sizing) multiplyByNodes(nodes model.Bytes) Sizing {
	for _, size := range []*model.Bytes{&s.Reserved, &s.Max, &s.Threshold, &s.Budget, &s.MaxPerQuery} {
		*size *= nodes
	}
	return s
}

// getUnusedShare returns the share of a single query's speed that the pool's thread limit takes away. As on a smaller
// cluster, the serial part of the work stays as it is.
func (p *Pool) getUnusedShare(cluster model.Cluster, serial float64) float32 {
	workers := cluster.CountWorkers() / cluster.Nodes
	if p.ExecutionParallelism == Auto || int(p.ExecutionParallelism) >= workers {
		return 0
	}
	return float32(1 - 1/(serial+(1-serial)*float64(workers)/float64(p.ExecutionParallelism)))
}

// chargeMemory adds queries and memory, which may be negative, to pool. Its reserved memory is used first and released last.
func (p *policy) chargeMemory(pool *poolState, queries int, memory model.Bytes) {
	p.freeGeneral += pool.getBorrowed()
	pool.running += queries
	pool.used += memory
	p.freeGeneral -= pool.getBorrowed()
}

func (s *poolState) getBorrowed() model.Bytes { return max(0, s.used-s.Reserved) }

func (s *poolState) getOwnFree() model.Bytes { return max(0, s.Reserved-s.used) }
