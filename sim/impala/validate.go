package impala

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

// MaxDepth is how many levels of pools there may be under the root. The limit is ours.
const MaxDepth = 32

// ValidateSettings implements sim.Config.
func (c *Config) ValidateSettings(cluster model.Cluster, profiles []model.Profile) (diagnostics diagnostic.List) {
	list := c.getListKey()
	if len(c.Pools)+len(c.GroupSets) > MaxPools {
		diagnostics.AddError(diagnostic.LimitExceeded, list, "more than the limit of %s pools; remove those that are not in use", textfmt.FormatCount(MaxPools))
		return diagnostics
	}
	diagnostics = c.validateNames()
	for i, pool := range c.listDeclaredPools() {
		executorCount := cluster.Nodes
		if len(c.GroupSets) > 0 {
			executorCount = c.GroupSets[i].Executors
		}
		if pool.OnlyCoordinators {
			executorCount = 1
		}
		diagnostics.AddNested(diagnostic.JoinIndex(list, i), pool.validatePool(pool.Name, cluster, executorCount))
		diagnostics.AddNested(diagnostic.JoinIndex(list, i), pool.validateQuotas(&c.Quotas))
		if len(c.GroupSets) == 0 {
			diagnostics.AddNested(diagnostic.JoinIndex(list, i), pool.validateMaxMemory(cluster))
		}
	}
	if len(c.GroupSets) > 0 {
		diagnostics = append(diagnostics, c.validateSets(cluster)...)
	} else {
		diagnostics = append(diagnostics, c.validatePools(cluster)...)
	}
	if !diagnostics.HasErrors() {
		diagnostics = append(diagnostics, c.validateWorkload(cluster, profiles)...)
	}
	return diagnostics
}

// getListKey returns the key of the tables that declare the pools.
func (c *Config) getListKey() string {
	if len(c.GroupSets) > 0 {
		return "group_set"
	}
	return "pool"
}

func (c *Config) validateNames() (diagnostics diagnostic.List) {
	leaves, parents := map[string]bool{}, map[string]string{}
	for i, pool := range c.listDeclaredPools() {
		key, name := diagnostic.JoinIndex(c.getListKey(), i)+".name", QualifyName(pool.Name)
		if len(c.GroupSets) > 0 {
			name = c.GroupSets[i].GetFullName()
		}
		parts := strings.Split(name, ".")
		if len(parts) > MaxDepth+1 {
			diagnostics.AddError(diagnostic.LimitExceeded, key, "nested deeper than the limit of %d pools; use fewer dots", MaxDepth)
			continue
		}
		if slices.ContainsFunc(parts, func(part string) bool { return strings.TrimSpace(part) != part || part == "" }) {
			diagnostics.AddError(diagnostic.InvalidValue, key, "dots divide a name into nested pools, and none may be blank or start or end with a space; "+
				"write it like %q", "shop.web")
		}
		if leaves[name] {
			diagnostics.AddError(diagnostic.Duplicate, key, "%s is declared twice; rename one", name)
		}
		child, isParent := parents[name]
		parent := name
		for n := 2; n < len(parts); n++ {
			ancestor := strings.Join(parts[:n], ".")
			parents[ancestor] = name
			if leaves[ancestor] {
				parent, child, isParent = ancestor, name, true
			}
		}
		if isParent {
			diagnostics.AddError(diagnostic.InvalidValue, key, "%s is the parent of %s, which inherits no limit from it; declare only the pools that run queries",
				parent, child)
		}
		leaves[name] = true
	}
	return diagnostics
}

// validatePool checks one pool whose queries run on executorCount hosts, which is zero if unknown.
func (l *Limits) validatePool(name string, cluster model.Cluster, executorCount int) (diagnostics diagnostic.List) {
	switch key, reason := l.findRejectingSetting(); key {
	case "":
	case "min_query_memory":
		diagnostics.AddError(diagnostic.InvalidValue, key, "%s, so %s rejects every query; lower it", reason, name)
	case "max_queued":
		diagnostics.AddWarning(diagnostic.Lint, key, "%s rejects every query, even when idle: %s; set it to 1 or more", name, reason)
	default:
		diagnostics.AddWarning(diagnostic.Lint, key, "%s rejects every query: %s; remove the limit or raise it to use the pool", name, reason)
	}
	if l.QueueTimeout != nil && *l.QueueTimeout == 0 {
		diagnostics.AddWarning(diagnostic.Lint, "queue_timeout", "Impala reads 0 as its default of %v, not as never; give %s a long timeout instead",
			DefaultQueueTimeout, name)
	}
	if generic.GetOrDefault(l.QueueTimeout, 0)%model.Millisecond != 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "queue_timeout", "Impala takes only whole milliseconds; round it")
	}
	if l.ExecTimeLimit%model.Second != 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "exec_time_limit", "Impala takes only whole seconds; round it")
	}
	if memory := generic.GetOrDefault(l.MaxMemory, 0); memory > 0 && memory < model.MiB {
		diagnostics.AddError(diagnostic.InvalidValue, "max_memory", "Impala counts this in whole MiB, so it would disable %s; check the unit", name)
	}
	if l.IsRestricted() && len(l.SubmitUsers)+len(l.SubmitGroups) == 0 {
		diagnostics.AddWarning(diagnostic.Lint, "submit_users", "nobody may submit to %s, so it rejects every query; put users or groups on its access list", name)
	}
	for _, list := range []struct {
		key   string
		names []string
	}{{"submit_users", l.SubmitUsers}, {"submit_groups", l.SubmitGroups}} {
		if i := slices.IndexFunc(list.names, isUnlistable); i >= 0 {
			diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex(list.key, i), "an access list cannot hold a blank name, or one with a space or a comma; "+
				"give each name by itself")
		}
	}
	diagnostics = append(diagnostics, l.validateOtherOptions(name)...)
	if l.MemLimit > 0 && generic.GetOrDefault(l.ClampMemLimit, true) &&
		(l.MemLimit < l.MinQueryMemory || l.MemLimit > cmp.Or(l.MaxQueryMemory, unlimited)) {
		diagnostics.AddWarning(diagnostic.Lint, "mem_limit", "outside the query memory range of %s, so it is clamped; change it, or set clamp_mem_limit = false",
			name)
	}
	return append(diagnostics, l.validateMemory(name, cluster.GetQueryMemory(HostShare), model.Bytes(min(max(0, executorCount), 1e4)))...)
}

// unsimulatedOptions are the query options that bear on admission, on the choice of a group set or on cancellation.
var unsimulatedOptions = strings.Fields(`mem_limit_coordinators buffer_pool_limit num_nodes request_pool enable_replan query_cpu_count_divisor
	enable_trivial_query_for_admission slot_count_strategy max_fragment_instances_per_node processing_cost_min_threads disable_unsafe_spills
	cpu_limit_s scan_bytes_limit num_rows_produced_limit join_rows_produced_limit thread_reservation_limit thread_reservation_aggregate_limit`)

func (o *Options) validateOtherOptions(poolName string) (diagnostics diagnostic.List) {
	for i, option := range o.Other {
		if key, _, found := strings.Cut(option, "="); !found || isUnlistable(key) {
			diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex("other_query_options", i), "not a query option; write it like %q", "query_timeout_s=180")
		} else if generic.ContainsFold(unsimulatedOptions, key) {
			diagnostics.AddWarning(diagnostic.NotSimulated, diagnostic.JoinIndex("other_query_options", i),
				"the option %s of %s bears on admission or cancellation, but is only kept for export and not simulated", key, poolName)
		}
	}
	return diagnostics
}

func isUnlistable(name string) bool {
	return name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// validateMemory warns of per-host sizes that exceed the host, or that exceed max_memory over executorCount hosts.
func (l *Limits) validateMemory(name string, host, executorCount model.Bytes) (diagnostics diagnostic.List) {
	if host > 0 && l.MinQueryMemory > host {
		diagnostics.AddWarning(diagnostic.Lint, "min_query_memory",
			"this is per host, and a host has only %v for queries, so each query in %s takes it all; lower it", host, name)
	}
	maximum := generic.GetOrDefault(l.MaxMemory, 0)
	if maximum == 0 {
		return diagnostics
	}
	exceedsMaxMemory := func(memory model.Bytes) bool {
		return executorCount > 0 && min(memory, cmp.Or(host, unlimited)) > maximum/executorCount
	}
	limit, limitKey := cmp.Or(l.MemLimit, l.MemLimitExecutors), "mem_limit"
	if l.MemLimit == 0 {
		limitKey = "mem_limit_executors"
	} else if generic.GetOrDefault(l.ClampMemLimit, true) {
		limit = min(limit, cmp.Or(l.MaxQueryMemory, unlimited))
	}
	switch hostCountText := textfmt.FormatPlural(int(executorCount), "host"); {
	case min(limit, cmp.Or(host, unlimited)) > maximum:
		diagnostics.AddWarning(diagnostic.Lint, limitKey, "the default %s of %v a host is more than the %v of %s, so every query that keeps it is rejected; "+
			"lower it, or raise max_memory", limitKey, limit, maximum, name)
	case exceedsMaxMemory(limit):
		diagnostics.AddWarning(diagnostic.Lint, limitKey, "the default %s of %v is per host, and on %s it comes to more than the %v of %s, "+
			"so every query that keeps it is rejected; lower it, or raise max_memory", limitKey, limit, hostCountText, maximum, name)
	case exceedsMaxMemory(l.MinQueryMemory):
		diagnostics.AddWarning(diagnostic.Lint, "min_query_memory", "this is per host, and on %s it comes to more than the %v of %s, so every query is rejected; "+
			"lower it, or raise max_memory", hostCountText, maximum, name)
	case exceedsMaxMemory(l.MaxQueryMemory):
		diagnostics.AddWarning(diagnostic.Lint, "max_query_memory", "this is per host, and on %s it comes to more than the %v of %s, "+
			"so the largest queries are rejected and do not spill; lower it to %v",
			hostCountText, maximum, name, maximum/executorCount)
	}
	return diagnostics
}

// validateMaxMemory checks a pool's maximum against the cluster that all pools share.
func (p *Pool) validateMaxMemory(cluster model.Cluster) (diagnostics diagnostic.List) {
	maximum, total := generic.GetOrDefault(p.MaxMemory, 0), cluster.GetQueryMemory(HostShare)*model.Bytes(cluster.Nodes)
	if maximum == 0 || total == 0 {
		return nil
	}
	if maximum > max(total, cluster.Memory*model.Bytes(cluster.Nodes)) {
		diagnostics.AddWarning(diagnostic.Lint, "max_memory", "%s may take %v, but the whole cluster has %v for queries, so the limit is never reached; lower it",
			p.Name, maximum, total)
	}
	if p.MaxQueryMemory+p.MemLimit+p.MemLimitExecutors == 0 {
		diagnostics.AddWarning(diagnostic.Lint, "max_memory", "%s has no limit for one query, so one high estimate can take or exceed the whole pool; "+
			"set max_query_memory, as Cloudera advises", p.Name)
	}
	return diagnostics
}

// validateQuotas warns of a pool's quota that exceeds the root's.
func (p *Pool) validateQuotas(root *Quotas) (diagnostics diagnostic.List) {
	warnOfExcess := func(key string, limits, rootLimits map[string]int, rootDefault int) {
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			rootLimit, isNamed := rootLimits[name]
			if !isNamed {
				rootLimit = rootDefault
			}
			if limits[name] > rootLimit {
				diagnostics.AddWarning(diagnostic.Lint, key, "%s allows %q %d queries, but the root allows %d in all pools together; lower the one, or raise the other",
					p.Name, name, limits[name], rootLimit)
			}
		}
	}
	// The root's rule for everyone is sure to apply only if no group's rule can override it.
	rootDefault := unlimited
	if n, isGiven := root.UserQueryLimits[Everyone]; isGiven && len(root.GroupQueryLimits) == 0 {
		rootDefault = n
	}
	warnOfExcess("user_query_limits", p.UserQueryLimits, root.UserQueryLimits, rootDefault)
	warnOfExcess("group_query_limits", p.GroupQueryLimits, root.GroupQueryLimits, rootDefault)
	return diagnostics
}

func (c *Config) validatePools(cluster model.Cluster) (diagnostics diagnostic.List) {
	given := map[string]bool{
		"admission_control_slots": c.Slots != 0, "balance_queries": c.BalanceQueries, "compute_processing_cost": c.ComputeProcessingCost,
		"query_cpu_count_divisor": c.CPUCountDivisor != 0, "work_per_core": c.WorkPerCore != 0, "coordinators": c.Coordinators != 0,
		"entry_pool": c.EntryPools != nil,
	}
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] {
			diagnostics.AddWarning(diagnostic.NoEffect, key, "this has no effect without executor groups; remove it, or add a [[config.group_set]]")
		}
	}
	diagnostics = append(diagnostics, c.validateRules()...)
	// An undeclared pool is inaccessible whenever the root is restricted, which is common and needs no warning.
	undeclared := c.Undeclared
	if len(undeclared.SubmitUsers)+len(undeclared.SubmitGroups) == 0 {
		undeclared.SubmitUsers, undeclared.SubmitGroups = nil, nil
	}
	if undeclared.OnlyCoordinators {
		diagnostics.AddError(diagnostic.InvalidValue, "undeclared.only_coordinators", "Impala reads this only in a declared pool; remove it")
	}
	diagnostics.AddNested("undeclared", undeclared.validatePool("an undeclared pool", cluster, cluster.Nodes))
	return diagnostics
}
