package vertica

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// The kinds of label by which a new pool is chosen.
const (
	byUser = iota
	byGroup
)

// A tuner designs alternatives to one config.
type tuner struct {
	*searchspace.WorkloadSummary
	base          *Config
	routes        []int32 // of the profiles, under base
	routingGroups []searchspace.RoutingGroup
	// mayRegroup is false if sessions choose their own pools, if budgets must stay as they are, if a pool cascades,
	// or if a recorded query has no user.
	mayRegroup bool
}

// GetSearchSpace implements searchspace.Tunable.
func (c *Config) GetSearchSpace(summary *searchspace.WorkloadSummary) searchspace.SearchSpace {
	t, resolver := &tuner{WorkloadSummary: summary, base: c, mayRegroup: !summary.HasMemoryFloor()}, newPoolResolver(c)
	for i := range summary.Profiles {
		_, namesPool := resolver.findByName(summary.Profiles[i].Pool)
		t.routes = append(t.routes, int32(resolver.resolvePool(&summary.Profiles[i])))
		t.mayRegroup = t.mayRegroup && !namesPool && (!summary.Recorded || summary.Profiles[i].User != "") && resolver.pools[t.routes[i]].CascadeTo == ""
	}
	t.routingGroups = summary.ListRoutingGroups(func(index int) searchspace.Label {
		p := &summary.Profiles[index]
		guardSet := slices.IndexFunc(resolver.pools, resolver.pools[t.routes[index]].hasSameGuards)
		if groups := summary.ListRealGroups(p); p.User == "" && len(groups) > 0 {
			return searchspace.Label{Kind: byGroup, Name: groups[0], GuardSet: guardSet}
		}
		return searchspace.Label{Kind: byUser, Name: p.User, GuardSet: guardSet}
	})
	// A limit on concurrency makes queries wait, so these starts have the longest timeout that is allowed.
	limited := searchspace.Choices{"max_concurrency": "4", "queue_timeout": "24h"}
	starts := []searchspace.Choices{limited}
	for _, grouping := range searchspace.ListGroupings(t.routingGroups) {
		starts = append(starts, grouping, grouping.WithValue("max_concurrency", "3").WithValue("queue_timeout", "24h"))
	}
	return searchspace.SearchSpace{BuildConfig: t.buildConfig, Starts: starts, ListCaveats: t.listCaveats}
}

// hasSameGuards reports whether two pools put the same bounds on a query.
func (p Pool) hasSameGuards(other Pool) bool {
	return p.RuntimeCap.ToTime() == other.RuntimeCap.ToTime() && p.CascadeTo == other.CascadeTo &&
		p.GetTimeout() == other.GetTimeout() && p.MaxQueryMemorySize == other.MaxQueryMemorySize
}

func (t *tuner) buildConfig(resolver *searchspace.ParameterResolver, cluster model.Cluster) sim.Config {
	c := *t.base
	c.Pools = c.ListAllPools()
	demands := t.SumDemands(len(c.Pools), t.routes)
	if resolver.ResolveRegrouping(t.mayRegroup) {
		c.Pools, demands = t.regroupPools(resolver)
	}
	sizings := c.ListSizings(cluster)
	var cascadePools []Pool
	for i := range c.Pools {
		p := &c.Pools[i]
		if demands[i].Queries == 0 && !p.isCascadeTarget(c.Pools) {
			continue
		}
		if !t.HasMemoryFloor() {
			p.resolveMemory(resolver, sizings[i].Planned, len(c.Pools) > 1)
		}
		p.resolveConcurrency(resolver, cluster)
		if p.RuntimeCap.ToTime() != model.Never || demands[i].Writes || demands[i].Queries == 0 {
			continue
		}
		runtimeCap := resolver.ResolveTime(p.Name+".cascade_after", 0, demands[i].ListTimeouts()...)
		if runtimeCap == 0 {
			resolver.MarkAsRunTimeSetting()
		} else {
			p.RuntimeCap, p.CascadeTo = new(Limit(runtimeCap)), searchspace.MakeUniqueName(p.Name+"_slow", listNames(c.Pools))
			cascadePools = append(cascadePools, Pool{
				Name: p.CascadeTo, PlannedConcurrency: p.PlannedConcurrency, QueueTimeout: p.QueueTimeout, RuntimePriority: Low,
			})
			cascadePools[len(cascadePools)-1].resolveConcurrency(resolver, cluster)
		}
	}
	c.Pools = append(c.Pools, cascadePools...)
	return &c
}

// isCascadeTarget reports whether one of pools cascades to p.
func (p *Pool) isCascadeTarget(pools []Pool) bool {
	return slices.ContainsFunc(pools, func(from Pool) bool { return from.CascadeTo != "" && p.HasName(from.CascadeTo) })
}

func listNames(pools []Pool) (names []string) {
	for i := range pools {
		names = append(names, pools[i].Name)
	}
	return names
}

// regroupPools adds a pool for each merged routing group, with the bounds that its queries have now. It keeps
// the built-in pools, and those with users who are not in the workload.
func (t *tuner) regroupPools(resolver *searchspace.ParameterResolver) (pools []Pool, demands []searchspace.Demand) {
	old, moved := t.base.ListAllPools(), map[string]bool{}
	for i := range t.Profiles {
		moved[getUser(&t.Profiles[i])] = true
	}
	for _, p := range old {
		p.Users, p.UserGroups = slices.DeleteFunc(slices.Clone(p.Users), func(user string) bool { return moved[strings.ToLower(user)] }), nil
		if IsBuiltIn(p.Name) || len(p.Users) > 0 || p.isCascadeTarget(old) {
			pools, demands = append(pools, p), append(demands, searchspace.Demand{})
		}
	}
	groups := resolver.ResolveGrouping(t.routingGroups)
	for i, g := range groups {
		from := &old[g.GetGuardSet()]
		p := Pool{
			Name:  searchspace.MakeUniqueName(g.Name, append(listNames(pools), builtInPoolNames...)),
			Users: g.ListNames(byUser), UserGroups: g.ListNames(byGroup),
			QueueTimeout: from.QueueTimeout, RuntimeCap: from.RuntimeCap, CascadeTo: from.CascadeTo, MaxQueryMemorySize: from.MaxQueryMemorySize,
		}
		if len(groups) > 1 {
			p.RuntimePriority = []RuntimePriority{High, Medium, Low}[(4*i+len(groups)-1)/(2*len(groups)-2)]
		}
		pools, demands = append(pools, p), append(demands, g.Demand)
	}
	return pools, demands
}

// resolveMemory resolves the pool's memory settings. planned is its effective planned concurrency.
func (p *Pool) resolveMemory(resolver *searchspace.ParameterResolver, planned int, hasOtherPools bool) {
	if n := resolver.ResolveInt(p.Name+".planned_concurrency", planned, 1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64); n != planned {
		p.PlannedConcurrency = Count(n)
	}
	resolver.MarkAsMemorySetting(waitsForPoolMemory, waitsForGeneral)
	if !p.HasName(General) && p.MemorySize.Bytes == 0 {
		p.MemorySize.Percent = resolver.ResolveInt(p.Name+".memory_percent", p.MemorySize.Percent, 0, 5, 10, 20, 30, 50)
		resolver.MarkAsMemorySetting(waitsForPoolMemory, waitsForGeneral)
	}
	if hasOtherPools && p.Priority != Hold {
		p.Priority = Priority(resolver.ResolveInt(p.Name+".priority", int(p.Priority), -50, 0, 50))
		resolver.MarkAsMemorySetting(waitsForGeneral)
	}
}

// resolveConcurrency resolves how many queries of the pool run at once, and their share of the CPU.
func (p *Pool) resolveConcurrency(resolver *searchspace.ParameterResolver, cluster model.Cluster) {
	defaultValue := int(generic.GetOrDefault(p.MaxConcurrency, Unlimited))
	if defaultValue == int(Unlimited) {
		defaultValue = searchspace.Unlimited
	}
	if n := resolver.ResolveIntOrWord(p.Name+".max_concurrency", none, defaultValue, 1, 2, 3, 4, 6, 8, 12, 16, 32, searchspace.Unlimited); n == searchspace.Unlimited {
		p.MaxConcurrency = nil
	} else {
		p.MaxConcurrency = new(Slots(n))
	}
	resolver.MarkAsRunningLimit()
	// A query uses a thread for each worker of a node, so no higher limit has an effect.
	threadLimits := slices.DeleteFunc([]int{max(1, cluster.Cores/4), max(1, cluster.Cores/2)}, func(n int) bool { return n >= cluster.CountWorkers()/cluster.Nodes })
	threads := resolver.ResolveIntOrWord(p.Name+".execution_parallelism", auto, cmp.Or(int(p.ExecutionParallelism), searchspace.Unlimited),
		append(threadLimits, searchspace.Unlimited)...)
	p.ExecutionParallelism = Count(threads % searchspace.Unlimited)
	if defaultValue := p.GetTimeout(); defaultValue != model.Never {
		if timeout := resolver.ResolveQueueTimeout(p.Name+".queue_timeout", defaultValue); timeout != defaultValue {
			p.QueueTimeout = new(Limit(timeout))
		}
	}
	p.RuntimePriority = RuntimePriority(slices.Index(runtimePriorityNames,
		resolver.ResolveEnum(p.Name+".runtime_priority", p.RuntimePriority.String(), runtimePriorityNames)))
	if defaultValue := p.GetThreshold(); p.RuntimePriority != High {
		threshold := resolver.ResolveTime(p.Name+".runtime_priority_threshold", defaultValue, 0, DefaultThreshold, 10*model.Second, 30*model.Second, 2*model.Minute)
		// A threshold that no query reaches is the same as the priority HIGH, which the search tries as such.
		if !resolver.HasLimit(p.Name + ".runtime_priority") {
			resolver.MarkAsRunTimeSetting()
		}
		if threshold != defaultValue {
			p.RuntimePriorityThreshold = &threshold
		}
	}
}

// listCaveats names the pools and runtime caps of the baseline that design omits.
func (t *tuner) listCaveats(design sim.Config) diagnostic.List {
	tuned, _ := design.(*Config)
	var dropped []string
	pools := tuned.ListAllPools()
	for _, p := range t.base.ListAllPools() {
		if index := FindPoolIndex(pools, p.Name); index < 0 {
			dropped = append(dropped, fmt.Sprintf("pool %q", p.Name))
		} else if pools[index].RuntimeCap.ToTime() > p.RuntimeCap.ToTime() {
			dropped = append(dropped, fmt.Sprintf("the runtime cap of %v on pool %q", p.RuntimeCap.ToTime(), p.Name))
		}
	}
	return searchspace.WarnOmitted(dropped)
}
