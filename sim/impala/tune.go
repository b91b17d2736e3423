package impala

import (
	"cmp"
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// The kinds of label by which a new pool is chosen.
const (
	byGroup = iota
	byUser
)

// A tuner designs alternatives to one config. It does not convert between pools and group sets.
type tuner struct {
	*searchspace.WorkloadSummary
	base          *Config
	routingGroups []searchspace.RoutingGroup
}

// GetSearchSpace implements searchspace.Tunable.
func (c *Config) GetSearchSpace(summary *searchspace.WorkloadSummary) searchspace.SearchSpace {
	t := &tuner{WorkloadSummary: summary, base: c}
	if len(c.GroupSets) > 0 {
		lowCost := searchspace.Choices{"min_groups": "0", "scale_down_delay": "1m", "auto_suspend_timeout": "1m", "disable_auto_suspend": "false"}
		return searchspace.SearchSpace{
			BuildConfig: t.buildSetConfig, ListCaveats: t.listOmittedSets,
			Starts: []searchspace.Choices{
				{"group_sets": "1"}, {"group_sets": "2"}, {"group_sets": "3"}, lowCost, lowCost.WithValue("group_sets", "2"),
			},
		}
	}
	t.findRoutingGroups()
	// A limit on concurrency makes queries wait, so each start has the longest queue and timeout that are allowed.
	var starts []searchspace.Choices
	for _, grouping := range append(searchspace.ListGroupings(t.routingGroups), searchspace.Choices{}) {
		starts = append(starts, grouping.WithValue("max_running", "3").WithValue("queue_timeout", "24h").WithValue("max_queued", "100000"))
	}
	return searchspace.SearchSpace{BuildConfig: t.buildPoolConfig, Starts: starts, ListCaveats: t.listCaveats}
}

// findRoutingGroups divides the queries by user group or else by user. Those of a group or user with few queries and
// little work have no label, and go to the default pool.
func (t *tuner) findRoutingGroups() {
	getGroup := func(p *model.Profile) string { return cmp.Or(t.ListRealGroups(p)...) }
	groups, users := t.FindSignificantNames(getGroup), t.FindSignificantNames(func(p *model.Profile) string { return p.User })
	t.routingGroups = t.ListRoutingGroups(func(index int) searchspace.Label {
		if p := &t.Profiles[index]; groups[getGroup(p)] {
			return searchspace.Label{Kind: byGroup, Name: getGroup(p)}
		} else if users[p.User] {
			return searchspace.Label{Kind: byUser, Name: p.User}
		}
		return searchspace.Label{Kind: byUser}
	})
}

func (t *tuner) buildPoolConfig(resolver *searchspace.ParameterResolver, _ model.Cluster) sim.Config {
	c := *t.base
	if c.Pools = c.listDeclaredPools(); len(c.Pools) == 0 {
		c.Pools = []Pool{{Name: defaultPool, Limits: c.Undeclared}}
	}
	// Only a single pool that no query or placement rule names can be split.
	mayRegroup := len(c.Pools) == 1 && len(c.Placement) == 0 && !t.HasMemoryFloor() &&
		!slices.ContainsFunc(t.Profiles, func(p model.Profile) bool { return p.Pool != "" })
	if resolver.ResolveRegrouping(mayRegroup) {
		original, groups := c.Pools[0], resolver.ResolveGrouping(t.routingGroups)
		c.Pools = nil
		defaultIndex := len(groups) - 1
		for i, g := range groups {
			c.Pools = append(c.Pools, Pool{Name: g.Name, UserGroups: g.ListNames(byGroup), Users: g.ListNames(byUser), Limits: original.Limits})
			if g.IsUnroutable() {
				defaultIndex = i
			}
		}
		if !slices.ContainsFunc(c.Pools, func(p Pool) bool { return QualifyName(p.Name) == QualifyName(defaultPool) }) {
			c.Pools[defaultIndex] = Pool{Name: defaultPool, Limits: original.Limits}
		}
	}
	for i := range c.Pools {
		c.Pools[i].resolveAdmission(resolver, t.HasMemoryFloor())
	}
	return &c
}

// resolveAdmission resolves the pool's running limit and queue timeout.
func (p *Pool) resolveAdmission(resolver *searchspace.ParameterResolver, hasMemoryFloor bool) {
	defaultValue := min(p.GetRunningLimit(), searchspace.Unlimited)
	offered := slices.DeleteFunc([]int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, searchspace.Unlimited}, func(n int) bool {
		return hasMemoryFloor && n > defaultValue
	})
	if n := resolver.ResolveIntOrWord(p.Name+".max_running", "none", defaultValue, offered...); n == searchspace.Unlimited {
		p.MaxRunning = nil
	} else {
		p.MaxRunning = &n
	}
	resolver.MarkAsRunningLimit()
	timeout := resolver.ResolveQueueTimeout(p.Name+".queue_timeout", p.GetTimeout())
	if timeout != p.GetTimeout() {
		p.QueueTimeout = &timeout
	}
	if queued := resolver.ResolveInt(p.Name+".max_queued", min(p.GetQueuedLimit(), 100_000), 100_000); queued > p.GetQueuedLimit() {
		p.MaxQueued = &queued
	}
	resolver.MarkAsLimit()
}

func (t *tuner) buildSetConfig(resolver *searchspace.ParameterResolver, cluster model.Cluster) sim.Config {
	c := *t.base
	c.GroupSets = nil
	var names []string
	for _, i := range t.base.GetPlannerOrder() {
		c.GroupSets = append(c.GroupSets, t.base.GroupSets[i].WithDefaults())
		names = append(names, c.GroupSets[len(c.GroupSets)-1].Name)
	}
	var counts []int
	if !t.HasMemoryFloor() {
		counts = []int{1, 2, 3}
	}
	// The queries of a removed set go to a larger one, so the sets must have one queue timeout.
	if slices.ContainsFunc(c.GroupSets, func(s GroupSet) bool { return s.GetTimeout() != c.GroupSets[0].GetTimeout() }) {
		counts = slices.DeleteFunc(counts, func(count int) bool { return count < len(c.GroupSets) })
	}
	// The smallest sets are added or removed, so that the largest queries keep their set.
	count := max(1, min(resolver.ResolveInt("group_sets", len(c.GroupSets), counts...), MaxGroupSets))
	c.GroupSets = c.GroupSets[max(0, len(c.GroupSets)-count):]
	hostMemory := cluster.GetQueryMemory(HostShare)
	for len(c.GroupSets) < count {
		small := c.GroupSets[0]
		small.Name, small.Users, small.UserGroups = searchspace.MakeUniqueName("small", names), nil, nil
		small.Executors = max(1, small.Executors/4)
		small.MaxQueryMemory = cmp.Or(small.MaxQueryMemory, hostMemory) / 4 / model.MiB * model.MiB
		small.MinQueryMemory = min(small.MinQueryMemory, small.MaxQueryMemory)
		c.GroupSets = slices.Insert(c.GroupSets, 0, small)
		names = append(names, small.Name)
	}
	defaultValue := c.getSlots(cluster)
	offered := slices.DeleteFunc([]int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32}, func(n int) bool { return t.HasMemoryFloor() && n > defaultValue })
	if slots := resolver.ResolveInt("admission_control_slots", defaultValue, offered...); slots != defaultValue {
		c.Slots = slots
	}
	for i := range c.GroupSets {
		s := &c.GroupSets[i]
		if i < len(c.GroupSets)-1 && s.MaxQueryMemory > 0 && !t.HasMemoryFloor() {
			var bounds []model.Bytes
			for bound := 64 * model.MiB; bound <= hostMemory; bound *= 2 {
				bounds = append(bounds, bound)
			}
			s.MaxQueryMemory = resolver.ResolveSize(s.Name+".max_query_memory", s.MaxQueryMemory, bounds...)
		}
		s.Executors = resolver.ResolveInt(s.Name+".executors", s.Executors,
			t.FilterSizes(s.Executors, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 40, 50, 64, 80, MaxGroupSize)...)
		s.resolveScaling(resolver)
		s.resolveAdmission(resolver, t.HasMemoryFloor())
		if oldIndex := slices.IndexFunc(t.base.GroupSets, func(old GroupSet) bool { return old.WithDefaults().Name == s.Name }); oldIndex >= 0 {
			s.omitDefaults(t.base.GroupSets[oldIndex])
		}
	}
	return &c
}

// omitDefaults unsets each setting that old leaves unset and that still has its default value.
func (s *GroupSet) omitDefaults(old GroupSet) {
	defaults := old.WithDefaults()
	restoreIfEqual(&s.QueueTimeout, defaults.QueueTimeout, old.QueueTimeout)
	restoreIfEqual(&s.ScaleUpDelay, defaults.ScaleUpDelay, old.ScaleUpDelay)
	restoreIfEqual(&s.ScaleDownDelay, defaults.ScaleDownDelay, old.ScaleDownDelay)
	restoreIfEqual(&s.AutoSuspendTimeout, defaults.AutoSuspendTimeout, old.AutoSuspendTimeout)
	restoreIfEqual(&s.StartUp, defaults.StartUp, old.StartUp)
	// The default of each bound depends on the other.
	if *s.MinGroups == *defaults.MinGroups && *s.MaxGroups == *defaults.MaxGroups {
		s.MinGroups, s.MaxGroups = old.MinGroups, old.MaxGroups
	}
}

func restoreIfEqual(setting **model.Time, defaultValue, old *model.Time) {
	if **setting == *defaultValue {
		*setting = old
	}
}

// resolveScaling resolves the bounds on the number of groups, and the scaling delays. s must come from WithDefaults.
func (s *GroupSet) resolveScaling(resolver *searchspace.ParameterResolver) {
	const second, minute = model.Second, model.Minute
	s.MaxGroups = new(resolver.ResolveInt(s.Name+".max_groups", min(*s.MaxGroups, max(1, MaxSetExecutors/max(1, s.Executors))),
		1, 2, 3, 4, 5, 6, 8, 10, 15, 20))
	s.MinGroups = new(resolver.ResolveInt(s.Name+".min_groups", min(*s.MinGroups, *s.MaxGroups), 0, 1, 2, 3, 4))
	s.ScaleUpDelay = new(resolver.ResolveTime(s.Name+".scale_up_delay", *s.ScaleUpDelay, 5*second, 20*second, minute, 5*minute))
	s.ScaleDownDelay = new(resolver.ResolveTime(s.Name+".scale_down_delay", *s.ScaleDownDelay, 20*second, minute, 2*minute, 5*minute, 15*minute))
	s.DisableAutoSuspend = resolver.ResolveBool(s.Name+".disable_auto_suspend", s.DisableAutoSuspend, true)
	if !s.DisableAutoSuspend {
		s.AutoSuspendTimeout = new(resolver.ResolveTime(s.Name+".auto_suspend_timeout", *s.AutoSuspendTimeout,
			minute, 2*minute, 5*minute, 15*minute, 30*minute, model.Hour))
	}
}

// listCaveats warns that clients must name their pool if design adds pools.
func (t *tuner) listCaveats(design sim.Config) diagnostic.List {
	if tuned, _ := design.(*Config); len(tuned.Pools) > max(1, len(t.base.Pools)) {
		return diagnostic.List{diagnostic.NewWarning(diagnostic.RoutingMismatch,
			"the tuned config has new pools, which Impala's files cannot route to; have each pool's clients set REQUEST_POOL.")}
	}
	return nil
}

// listOmittedSets names the group sets of the baseline that design omits.
func (t *tuner) listOmittedSets(design sim.Config) diagnostic.List {
	tuned, _ := design.(*Config)
	var omitted []string
	for _, old := range t.base.GroupSets {
		if name := old.WithDefaults().Name; !slices.ContainsFunc(tuned.GroupSets, func(s GroupSet) bool { return s.WithDefaults().Name == name }) {
			omitted = append(omitted, fmt.Sprintf("group set %q", name))
		}
	}
	return searchspace.WarnOmitted(omitted)
}
