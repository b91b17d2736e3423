package vertica

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

// The minimum size of GENERAL, in bytes and as a percentage.
const (
	minGeneralMemory  = model.GiB
	minGeneralPercent = 25
)

// ValidateSettings implements sim.Config. If cluster.Memory is zero, the checks that need it are skipped.
func (c *Config) ValidateSettings(cluster model.Cluster, profiles []model.Profile) (diagnostics diagnostic.List) {
	if len(c.Pools) > MaxPools {
		diagnostics.AddError(diagnostic.LimitExceeded, "pool", "more than the limit of %s pools; remove those that are not in use", textfmt.FormatCount(MaxPools))
		return diagnostics
	}
	resolver := newPoolResolver(c)
	total, _ := c.GetMemory(cluster)
	for i := range c.Pools {
		pool := &resolver.pools[i]
		for _, found := range []diagnostic.List{resolver.validateNames(i), pool.validateSizes(total), pool.validateLimits(), resolver.validateCascade(i)} {
			diagnostics.AddNested(diagnostic.JoinIndex("pool", i), found)
		}
	}
	diagnostics = append(diagnostics, c.validateMemory(cluster)...)
	for i := range c.Users {
		diagnostics.AddNested(diagnostic.JoinIndex("user", i), resolver.validateUser(&c.Users[i]))
	}
	if w := c.Weights; w.GetWeight(High) < w.GetWeight(Medium) || w.GetWeight(Medium) < w.GetWeight(Low) {
		diagnostics.AddError(diagnostic.InvalidValue, "runtime_weights",
			"%v, %v and %v are out of order; give high at least medium's weight, and medium at least low's",
			w.GetWeight(High), w.GetWeight(Medium), w.GetWeight(Low))
	}
	if diagnostics.HasErrors() || total == 0 {
		return diagnostics
	}
	return append(diagnostics, c.validateWorkload(resolver, cluster, profiles)...)
}

func (r *poolResolver) validateNames(i int) (diagnostics diagnostic.List) {
	pool := &r.pools[i]
	if first, _ := r.findByName(pool.Name); first != i {
		diagnostics.AddError(diagnostic.Duplicate, "name", "another pool is named %s, and names ignore case; rename one", pool.Name)
	}
	for k, user := range pool.Users {
		if key, first := diagnostic.JoinIndex("users", k), r.byUser[strings.ToLower(user)]; user == "" {
			diagnostics.AddError(diagnostic.MissingValue, key, "a user needs a name; give one, or remove it")
		} else if first != i {
			diagnostics.AddError(diagnostic.InvalidValue, key, "a user has one pool, and this one is already in %s; remove it from either", r.pools[first].Name)
		}
	}
	return diagnostics
}

// exceedsSize reports whether size exceeds a limit that is set. If total is zero, it compares only sizes of one kind.
func exceedsSize(size, limit Size, total model.Bytes) bool {
	if total == 0 {
		return limit.Percent > 0 && size.Percent > limit.Percent || limit.Bytes > 0 && size.Bytes > limit.Bytes
	}
	return !limit.IsZero() && size.ResolveBytes(total) > limit.ResolveBytes(total)
}

func (p *Pool) validateSizes(total model.Bytes) (diagnostics diagnostic.List) {
	switch {
	case p.HasName(General) && !p.MemorySize.IsZero():
		diagnostics.AddError(diagnostic.InvalidValue, "memory_size", "GENERAL has whatever the other pools do not reserve, so its size cannot be set; remove it")
	case exceedsSize(p.MemorySize, p.MaxMemorySize, total):
		diagnostics.AddError(diagnostic.InvalidValue, "memory_size", "%s reserves %v, which is above its maximum of %v; lower it, or raise max_memory_size",
			p.Name, p.MemorySize, p.MaxMemorySize)
	case total > 0 && !p.HasName(General) && p.MaxMemorySize.Bytes > total:
		diagnostics.AddWarning(diagnostic.Lint, "max_memory_size",
			"this is per node, and all pools together have %v, so it limits nothing and inflates the budget of %s; lower it", total, p.Name)
	}
	if p.MaxQueryMemorySize.Percent == 0 && exceedsSize(p.MaxQueryMemorySize, p.MaxMemorySize, total) {
		diagnostics.AddWarning(diagnostic.Lint, "max_query_memory_size", "above the %v that all of %s may hold, so it limits nothing; lower it",
			p.MaxMemorySize, p.Name)
	}
	return diagnostics
}

var affinitySetPattern = regexp.MustCompile(`^(\d+%|\d+(-\d+)?(,\d+(-\d+)?)*)$`)

func (p *Pool) validateLimits() (diagnostics diagnostic.List) {
	isSystemPool := generic.ContainsFold([]string{"sysquery", "tm", "recovery", "metadata"}, p.Name)
	if !isSystemPool && p.Priority != Hold && max(p.Priority, -p.Priority) > MaxPriority {
		diagnostics.AddError(diagnostic.InvalidValue, "priority", "out of range; use %d to %d, or %q", -MaxPriority, MaxPriority, hold)
	}
	diagnostics = append(diagnostics, validateCap(p.RuntimeCap)...)
	if p.GetThreshold()%model.Second != 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "runtime_priority_threshold", "Vertica takes only whole seconds; round it")
	}
	effect := fmt.Sprintf("each is rejected after %v", p.GetTimeout())
	if p.GetTimeout() == model.Never {
		effect = "with no queue timeout they wait indefinitely"
	}
	if p.Priority == Hold {
		diagnostics.AddWarning(diagnostic.Lint, "priority", "%s is on HOLD, so it can never run a query, and %s; give it a number to use it", p.Name, effect)
	} else if generic.GetOrDefault(p.MaxConcurrency, Unlimited) == 0 {
		diagnostics.AddWarning(diagnostic.Lint, "max_concurrency", "%s has no slot, so it can never run a query, and %s; use 1 or more, or %q", p.Name, effect, none)
	}
	switch given := p.CPUAffinitySet != ""; {
	case given && !affinitySetPattern.MatchString(p.CPUAffinitySet):
		diagnostics.AddError(diagnostic.InvalidValue, "cpu_affinity_set", "not a set of cores; write it like %q, %q or %q", "0,2", "0-7", "25%")
	case given != (p.CPUAffinityMode != AnyCore):
		diagnostics.AddError(diagnostic.InvalidValue, "cpu_affinity_mode", "a set of cores goes with the mode shared or exclusive; give %s both or neither", p.Name)
	case given:
		diagnostics.AddWarning(diagnostic.NotSimulated, "cpu_affinity_set", "CPU affinity is not simulated, so %s shares every core; execution_parallelism comes nearest",
			p.Name)
	}
	return diagnostics
}

func validateCap(limit *Limit) (diagnostics diagnostic.List) {
	if t := limit.ToTime(); t == 0 || t > MaxRuntimeCap && t != model.Never {
		diagnostics.AddError(diagnostic.InvalidValue, "runtime_cap", "a cap is above zero and at most a year; for no cap use %q", none)
	}
	return diagnostics
}

func (r *poolResolver) validateCascade(i int) (diagnostics diagnostic.List) {
	const key = "cascade_to"
	pool := &r.pools[i]
	if pool.CascadeTo == "" {
		return nil
	}
	next, known := r.findByName(pool.CascadeTo)
	if !known {
		diagnostics.AddError(diagnostic.UnknownName, key, "no pool is named %q; %s", pool.CascadeTo, enum.SuggestName(pool.CascadeTo, listNames(r.pools)))
		return diagnostics
	}
	// A cycle is reported once, at its first pool.
	chain := []string{pool.Name}
	for current := next; known && current >= i && len(chain) <= len(r.pools); current, known = r.findByName(r.pools[current].CascadeTo) {
		chain = append(chain, r.pools[current].Name)
		if current == i {
			diagnostics.AddError(diagnostic.InvalidValue, key, "the cascade goes round in a cycle, %s; end the chain at one of them", strings.Join(chain, " to "))
			break
		}
	}
	from, to := pool.RuntimeCap.ToTime(), r.pools[next].RuntimeCap.ToTime()
	if from == model.Never {
		diagnostics.AddWarning(diagnostic.Lint, key, "%s has no runtime_cap, so no query cascades from it; give it one", pool.Name)
	} else if to <= from && next != i {
		effect := "they fail"
		if target := r.findCascadeTarget(i); target >= 0 {
			effect = "they go on to " + r.pools[target].Name
		}
		diagnostics.AddWarning(diagnostic.Lint, key,
			"%s cascades to %s, whose cap of %v is no longer than its own %v, so queries skip it and %s; raise that cap",
			pool.Name, r.pools[next].Name, to, from, effect)
	}
	return diagnostics
}

// validateMemory checks what is left to GENERAL.
func (c *Config) validateMemory(cluster model.Cluster) (diagnostics diagnostic.List) {
	total, general := c.GetMemory(cluster)
	last, percent := -1, 0
	for i, pool := range c.Pools {
		key, maximum := diagnostic.JoinIndex("pool", i)+".max_memory_size", pool.MaxMemorySize
		switch {
		case !pool.HasName(General):
			percent += pool.MemorySize.Percent
			if !pool.MemorySize.IsZero() {
				last = i
			}
		case exceedsSize(Size{Percent: minGeneralPercent}, maximum, cluster.Memory) || exceedsSize(Size{Bytes: minGeneralMemory}, maximum, cluster.Memory):
			diagnostics.AddError(diagnostic.InvalidValue, key, "GENERAL's maximum bounds all pools, and is at least %d%% of a node's memory and %v; raise it",
				minGeneralPercent, minGeneralMemory)
		case cluster.Memory > 0 && maximum.Bytes > cluster.Memory:
			diagnostics.AddError(diagnostic.InvalidValue, key, "more than the %v of a node; it is per node, so lower it", cluster.Memory)
		}
	}
	key := diagnostic.JoinIndex("pool", last) + ".memory_size"
	if percent > 100-minGeneralPercent {
		diagnostics.AddError(diagnostic.InvalidValue, key, "the pools reserve %d%%, and GENERAL must keep %d%%; reserve less", percent, minGeneralPercent)
	} else if minimum := max(minGeneralMemory, Size{Percent: minGeneralPercent}.ResolveBytes(total)); last >= 0 && total > 0 && general < minimum {
		diagnostics.AddError(diagnostic.InvalidValue, key, "the pools reserve %v of each node's %v, and GENERAL must keep %v; sizes are per node, so reserve less",
			total-general, total, minimum)
	}
	return diagnostics
}

func (r *poolResolver) validateUser(u *User) (diagnostics diagnostic.List) {
	if u.Name == "" {
		diagnostics.AddError(diagnostic.MissingValue, "name", "missing; say whose caps these are")
	} else if r.users[strings.ToLower(u.Name)] != u {
		diagnostics.AddError(diagnostic.Duplicate, "name", "this user's caps are given twice; put them in one table")
	}
	if !u.TempSpaceCap.IsZero() {
		diagnostics.AddWarning(diagnostic.NotSimulated, "temp_space_cap", "this is not simulated, so the queries of %s never fail for what they spill",
			cmp.Or(u.Name, "the user"))
	}
	return append(diagnostics, validateCap(u.RuntimeCap)...)
}

func (c *Config) validateWorkload(resolver *poolResolver, cluster model.Cluster, profiles []model.Profile) diagnostic.List {
	total, _ := c.GetMemory(cluster)
	sizings, nodes := c.ListSizings(cluster), model.Bytes(cluster.Nodes)
	reached := make([]bool, len(resolver.pools))
	diagnostics := model.LintProfiles(profiles, func(profile *model.Profile, warn func(key, message string)) {
		i := resolver.resolvePool(profile)
		reached[i] = true
		if _, known := resolver.findByName(profile.Pool); profile.Pool != "" && !known {
			warn("name", fmt.Sprintf("ask for the pool %q, which does not exist, and run in %s; %s",
				profile.Pool, resolver.pools[i].Name, enum.SuggestName(profile.Pool, listNames(resolver.pools))))
		}
		if maximum := min(sizings[i].MaxPerQuery, resolver.getCaps(profile, total).memory); profile.MinMemory > maximum*nodes {
			warn("name", fmt.Sprintf("are all rejected, as their min_memory is above the %v a node that %s can give them; "+
				"raise its limits or the user's memory_cap", maximum, resolver.pools[i].Name))
		}
	})
	for i := range resolver.pools {
		if target, known := resolver.findByName(resolver.pools[i].CascadeTo); known {
			reached[target] = true
		}
	}
	for i := range c.Pools {
		if name := resolver.pools[i].Name; !reached[i] && !IsBuiltIn(name) && len(profiles) > 0 {
			diagnostics.AddWarning(diagnostic.Lint, diagnostic.JoinIndex("pool", i), "no query of the workload reaches %s; "+
				"list a user in its users or a class in its user_groups", name)
		}
	}
	return diagnostics
}
