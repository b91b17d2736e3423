package impala

import (
	"cmp"
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim"
)

// poolState is the accounting of one pool or group set.
type poolState struct {
	Pool
	index int32
	rank  int64
	// The limits, with defaults filled in. Zero maxMemory is no limit.
	maxRunning, maxQueued int
	timeout               model.Time
	maxMemory             model.Bytes
	// maxHostEstimate and cores bound the per-host estimate and the core count of a query that the planner sends to this set.
	maxHostEstimate model.Bytes
	cores           int
	// rejectionReason is why the pool rejects every query, if it does.
	rejectionReason string

	// groups run its queries. Without group sets, all pools share one group, on which Impala does not count slots.
	groups        []executorGroup
	executorCount model.Bytes // of one group; typed as Bytes because it multiplies sizes
	hostMemory    model.Bytes
	hostSlots     int
	set           *setScaler
	// coordinator runs a set's coordinator-only queries. It is nil if the workload has none.
	coordinator *executorGroup

	running, exemptCount int
	admitted             model.Bytes // over the whole cluster
}

// executorGroup is the accounting of one executor group. Queries are assumed to spread evenly, so its hosts share one entry.
type executorGroup struct {
	index   int32
	running int
	// slots and admitted are summed over the hosts, and used is the memory in use over the whole group.
	slots          int
	admitted, used model.Bytes
	// readyAt is model.Never while the group is down.
	readyAt model.Time
}

// route holds what is resolved once for every query of one profile.
type route struct {
	profile *model.Profile
	// pool is nil when the planner chooses.
	pool *poolState
	// limits has one entry for that pool, or else one for each group set.
	limits []admissionLimits
}

// NewPolicy implements sim.Config.
func (c *Config) NewPolicy(env sim.Environment) sim.Policy {
	p := &policy{
		config: c, cluster: env.Cluster, warmup: env.Warmup,
		planner: planner{
			predictor: model.NewPredictor(env.Seed, c.EstimateError), computesCost: c.ComputeProcessingCost && len(c.GroupSets) > 0,
			divisor:      cmp.Or(c.CPUCountDivisor, 1),
			coresPerWork: float64(env.Model.Base.CountWorkers()) / float64(cmp.Or(c.WorkPerCore, DefaultWorkPerCore)),
		},
		layout: sim.Layout{Resources: resources, AdmitsEachArrival: true, Summary: c.formatSummary(), Assumptions: c.listAssumptions(env.Cluster)},
	}
	resolver := newPoolResolver(c)
	indices := make([]int, len(env.Profiles))
	for i := range env.Profiles {
		indices[i] = resolver.resolvePool(&env.Profiles[i])
	}
	// The last pool only counts the queries that are placed nowhere.
	p.pools = make([]poolState, len(resolver.pools)+1)
	for i, settings := range append(resolver.pools, Pool{Name: "(no pool)"}) {
		p.addPool(i, settings, i >= resolver.declaredCount)
	}
	p.pools[len(resolver.pools)].rejectionReason = "no placement rule gives it a pool"
	p.rankByName()
	for i := range c.GroupSets {
		p.pools[i].executorCount = model.Bytes(c.GroupSets[i].Executors)
		p.pools[i].maxHostEstimate, p.pools[i].cores = c.GroupSets[i].getPlannerBounds()
	}
	p.resolveRoutes(env.Profiles, resolver, indices)

	if len(c.GroupSets) == 0 {
		p.addSharedGroup()
		return p
	}
	p.pools[len(resolver.pools)].rejectionReason = "the pool that it asks for is not a group set"
	return newWarehouse(p)
}

func (p *policy) addPool(i int, settings Pool, builtIn bool) {
	pool := &p.pools[i]
	*pool = poolState{
		Pool: settings, index: int32(i), maxRunning: settings.GetRunningLimit(), maxQueued: settings.GetQueuedLimit(),
		timeout: settings.GetTimeout(), maxMemory: generic.GetOrDefault(settings.MaxMemory, 0),
		hostMemory: p.cluster.GetQueryMemory(HostShare), hostSlots: unlimited,
		executorCount: model.Bytes(p.cluster.Nodes),
	}
	_, pool.rejectionReason = settings.findRejectingSetting()
	queue := sim.Queue{Name: settings.Name, Memory: pool.maxMemory, BuiltIn: builtIn}
	if pool.maxRunning != unlimited {
		queue.Slots = pool.maxRunning
	}
	p.layout.Queues = append(p.layout.Queues, queue)
	p.layout.WaitLists = append(p.layout.WaitLists, pool.index, pool.index)
}

// getGroupCluster returns one of the groups that the pool's queries run in.
func (p *poolState) getGroupCluster(cluster model.Cluster) model.Cluster {
	cluster.Nodes = int(p.executorCount)
	return cluster
}

// Each pool has its queue, and a wait list through which trivial queries bypass it.
func (p *poolState) getQueueWaitList() int32   { return 2 * p.index }
func (p *poolState) getTrivialWaitList() int32 { return 2*p.index + 1 }

// findRejectingSetting names the setting that makes Impala reject every query, and its reason.
func (l *Limits) findRejectingSetting() (key, reason string) {
	switch {
	case l.GetRunningLimit() == 0:
		return "max_running", "the pool is disabled, as max_running is 0"
	case generic.GetOrDefault(l.MaxMemory, 1) == 0:
		return "max_memory", "the pool is disabled, as max_memory is 0"
	case l.MinQueryMemory > cmp.Or(l.MaxQueryMemory, unlimited):
		return "min_query_memory", "min_query_memory is above max_query_memory"
	case l.MinQueryMemory > generic.GetOrDefault(l.MaxMemory, unlimited):
		return "min_query_memory", "min_query_memory is above max_memory"
	case l.GetQueuedLimit() <= 0:
		return "max_queued", "the queue is always full, as max_queued is not above 0"
	}
	return "", ""
}

// rankByName sets the order in which pools are offered host memory. Impala's order is that of a hash table.
func (p *policy) rankByName() {
	sorted := make([]*poolState, len(p.pools))
	for i := range sorted {
		sorted[i] = &p.pools[i]
	}
	slices.SortStableFunc(sorted, func(a, b *poolState) int { return cmp.Compare(QualifyName(a.Name), QualifyName(b.Name)) })
	for rank, pool := range sorted {
		pool.rank = int64(rank)
	}
}

// resolveRoutes resolves each profile's pool, access and quotas.
func (p *policy) resolveRoutes(profiles []model.Profile, resolver *poolResolver, indices []int) {
	type quotaKey struct {
		user   string
		quotas *Quotas
	}
	counts := map[quotaKey]*int{}
	getLimits := func(profile *model.Profile, pool *poolState) admissionLimits {
		limits := pool.getAdmissionLimits(profile, p.cluster)
		if resolver.usesEntryPool(profile) {
			entry, isPlaced := resolver.findEntryPool(profile)
			merged := *pool
			merged.Options, merged.MaxMTDop = entry.Options, entry.MaxMTDop
			limits = merged.getAdmissionLimits(profile, p.cluster)
			limits.isDenied = !isPlaced || entry.deniesAccess(profile)
		}
		for _, quotas := range []*Quotas{&pool.Quotas, &p.config.Quotas} {
			if !quotas.isSet() || profile.User == "" {
				continue
			}
			key := quotaKey{profile.User, quotas}
			counts[key] = cmp.Or(counts[key], new(0))
			limits.quotas = append(limits.quotas, quota{counts[key], quotas.getLimit(profile)})
		}
		return limits
	}
	p.routes = make([]route, len(indices))
	for i, index := range indices {
		r := &p.routes[i]
		r.profile = &profiles[i]
		if index == byPlanner {
			for k := range p.config.GroupSets {
				r.limits = append(r.limits, getLimits(r.profile, &p.pools[k]))
			}
			continue
		}
		if index == noPool {
			index = len(p.pools) - 1
		}
		r.pool = &p.pools[index]
		r.limits = []admissionLimits{getLimits(r.profile, r.pool)}
	}
}

// addSharedGroup puts every pool on Impala's default executor group: the whole cluster.
func (p *policy) addSharedGroup() {
	p.layout.Groups = []sim.Group{{Set: "main", Cluster: p.cluster, Up: true}}
	p.groups = make([]executorGroup, 1)
	for i := range p.pools {
		p.pools[i].groups = p.groups
	}
}
