package impala

import (
	"cmp"
	"reflect"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

func (c *Config) validateSets(cluster model.Cluster) (diagnostics diagnostic.List) {
	if len(c.Pools) > 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "pool.0", "a group set is its own pool, and other pools get no executors; "+
			"move these limits into a [[config.group_set]], or remove the sets")
	}
	if c.Placement != nil && c.EntryPools == nil {
		diagnostics.AddError(diagnostic.InvalidValue, "placement", "the planner picks a group set, so there is no placement without an entry_pool; remove it")
	}
	if !reflect.ValueOf(c.Undeclared).IsZero() && c.EntryPools == nil {
		diagnostics.AddError(diagnostic.InvalidValue, "undeclared", "only placement rules create pools, and without an entry_pool there are none; remove it")
	}
	diagnostics = append(diagnostics, c.validateEntryPools()...)
	if c.isSet() || slices.ContainsFunc(c.GroupSets, func(s GroupSet) bool { return s.isSet() }) {
		diagnostics.AddWarning(diagnostic.Lint, "group_set", "Cloudera does not support user quotas with workload-aware autoscaling, and they do not hold "+
			"while a warehouse is suspended, though they are simulated as holding; remove user_query_limits and group_query_limits")
	}
	if len(c.GroupSets) > MaxGroupSets {
		diagnostics.AddError(diagnostic.LimitExceeded, diagnostic.JoinIndex("group_set", MaxGroupSets), "%d group sets, and Cloudera allows %d: "+
			"small, large and three custom ones; remove some", len(c.GroupSets), MaxGroupSets)
	}
	if !c.ComputeProcessingCost && (c.CPUCountDivisor != 0 || c.WorkPerCore != 0) {
		key := "query_cpu_count_divisor"
		if c.CPUCountDivisor == 0 {
			key = "work_per_core"
		}
		diagnostics.AddWarning(diagnostic.NoEffect, key, "this has no effect unless compute_processing_cost = true; set that, or remove this")
	}
	for i := range c.GroupSets {
		set := c.GroupSets[i].WithDefaults()
		diagnostics.AddNested(diagnostic.JoinIndex("group_set", i), set.validateScaling())
		if slots := c.getSlots(cluster); c.ComputeProcessingCost && slots > 0 && set.CoresPerNode > slots {
			diagnostics.AddWarning(diagnostic.Lint, diagnostic.JoinIndex("group_set", i)+".max_query_cores_per_node",
				"an executor has only %s, so the widest queries in %s are rejected; lower it, or raise admission_control_slots",
				textfmt.FormatPlural(slots, "slot"), set.Name)
		}
	}
	if !slices.ContainsFunc(c.GroupSets, func(s GroupSet) bool { return s.Executors < 1 || s.Executors > MaxGroupSize }) {
		diagnostics = append(diagnostics, c.validateSizes()...)
		diagnostics = append(diagnostics, c.validateOrder()...)
	}
	return diagnostics
}

func (c *Config) validateEntryPools() (diagnostics diagnostic.List) {
	for _, d := range c.getEntryConfig().validateNames() {
		d.Key = "entry_" + d.Key
		diagnostics = append(diagnostics, d)
	}
	for i, pool := range c.EntryPools {
		if pool.OnlyCoordinators {
			diagnostics.AddNested(diagnostic.JoinIndex("entry_pool", i), pool.validatePool(QualifyName(pool.Name), model.Cluster{}, 1))
			continue
		}
		diagnostics.AddNested(diagnostic.JoinIndex("entry_pool", i), pool.validateOtherOptions(QualifyName(pool.Name)))
		unused := pool.Limits
		unused.Options, unused.MaxMTDop, unused.SubmitUsers, unused.SubmitGroups, unused.QueueTimeout = Options{}, nil, nil, nil, nil
		if !reflect.ValueOf(unused).IsZero() {
			diagnostics.AddWarning(diagnostic.NoEffect, diagnostic.JoinIndex("entry_pool", i), "a query leaves %s for a group set before admission, "+
				"so only its default options, max_mt_dop and access list apply; set its other limits on the sets", QualifyName(pool.Name))
		}
	}
	return append(diagnostics, c.validateRules()...)
}

// validateScaling checks the autoscaling settings of s, which must have its defaults filled in.
func (s *GroupSet) validateScaling() (diagnostics diagnostic.List) {
	minimum, maximum := s.GetGroupRange()
	if s.Executors < 1 || s.Executors > MaxGroupSize {
		diagnostics.AddError(diagnostic.InvalidValue, "executors", "a group has 1 to %d executors; choose a number in that range", MaxGroupSize)
	} else if maxGroups := MaxSetExecutors / s.Executors; maximum > maxGroups {
		diagnostics.AddError(diagnostic.LimitExceeded, "max_groups", "%s of %d executors are over the %d that Cloudera allows a set; use at most %s",
			textfmt.FormatPlural(maximum, "group"), s.Executors, MaxSetExecutors, textfmt.FormatPlural(maxGroups, "group"))
	}
	switch {
	case minimum < 0:
		diagnostics.AddError(diagnostic.InvalidValue, "min_groups", "cannot be negative; use 0 or more")
	case maximum < 1:
		diagnostics.AddError(diagnostic.InvalidValue, "max_groups", "a set needs a group to run queries; use 1 or more")
	case minimum > maximum:
		diagnostics.AddError(diagnostic.InvalidValue, "min_groups", "above max_groups, which is %d; lower it", maximum)
	}
	if suspends := !s.DisableAutoSuspend || minimum == 0; suspends && s.GetTimeout() <= *s.StartUp {
		diagnostics.AddWarning(diagnostic.Lint, "queue_timeout", "a query that resumes %s times out after %v, before a group has started in %v; "+
			"raise queue_timeout, or keep a group up with disable_auto_suspend = true",
			s.Name, s.GetTimeout(), *s.StartUp)
	}
	if s.DisableAutoSuspend && minimum == 0 {
		diagnostics.AddWarning(diagnostic.Lint, "disable_auto_suspend", "with min_groups = 0, the last group of %s is still removed after scale_down_delay; "+
			"set min_groups = 1 to keep one", s.Name)
	}
	return diagnostics
}

// findSetByRole returns the index of the set that is named small or large, or else of the one that selectBySize returns.
func (c *Config) findSetByRole(name string, selectBySize func([]GroupSet, func(a, b GroupSet) int) GroupSet) int {
	if i := slices.IndexFunc(c.GroupSets, func(s GroupSet) bool { return s.HasName(name) }); i >= 0 {
		return i
	}
	picked := selectBySize(c.GroupSets, func(a, b GroupSet) int { return cmp.Compare(a.Executors, b.Executors) })
	return slices.IndexFunc(c.GroupSets, func(s GroupSet) bool { return s.Executors == picked.Executors })
}

func (c *Config) validateSizes() (diagnostics diagnostic.List) {
	largest := c.findSetByRole("large", slices.MaxFunc)
	small := c.GroupSets[c.findSetByRole("small", slices.MinFunc)].Executors
	large := c.GroupSets[largest].Executors
	key := diagnostic.JoinIndex("group_set", largest) + ".executors"
	if large < small {
		diagnostics.AddError(diagnostic.InvalidValue, key, "the large set's groups are smaller than the small set's %d executors; raise it", small)
		return diagnostics
	}
	if below := large - large%small; below != large {
		diagnostics.AddWarning(diagnostic.Lint, key, "the large set's size of %d is not a multiple of the small set's %d, as Cloudera advises; use %d or %d",
			large, small, below, below+small)
	}
	for i, set := range c.GroupSets {
		if set.Executors < small || set.Executors > large {
			diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex("group_set", i)+".executors", "a custom set's size lies between the small and the large set's; "+
				"use %d to %d", small, large)
		}
	}
	return diagnostics
}

// validateOrder warns of a set that the planner never reaches, or tries before a smaller one.
func (c *Config) validateOrder() (diagnostics diagnostic.List) {
	order := c.GetPlannerOrder()
	for n, i := range order[:len(order)-1] {
		set, next := c.GroupSets[i].WithDefaults(), c.GroupSets[order[n+1]].WithDefaults()
		memory, cores := set.getPlannerBounds()
		if memory == unlimited && (cores == unlimited || !c.ComputeProcessingCost) {
			diagnostics.AddWarning(diagnostic.Lint, diagnostic.JoinIndex("group_set", i), "%s has no max_query_memory, "+
				"so every query fits it and %s gets only those that ask for it by name; give every set but the largest one",
				set.Name, next.Name)
			break
		}
		if set.Executors > next.Executors {
			diagnostics.AddWarning(diagnostic.Lint, diagnostic.JoinIndex("group_set", i)+".max_query_memory", "the planner tries sets in order of max_query_memory, "+
				"so it tries %s before the smaller %s; give the larger set the higher one",
				set.Name, next.Name)
		}
	}
	return diagnostics
}
