package redshift

import (
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
)

// The names that AWS accepts. Any other can be simulated, so it is only warned of.
var (
	queueNamePattern = regexp.MustCompile(`^[\w ]{1,64}$`)
	ruleNamePattern  = regexp.MustCompile(`^\w{1,32}$`)
)

// ValidateSettings implements sim.Config. cluster.Nodes is 0 if the cluster is unknown.
func (c *Config) ValidateSettings(cluster model.Cluster, profiles []model.Profile) (diagnostics diagnostic.List) {
	queues := c.ListUserQueues()
	if len(c.Queues) > MaxQueues {
		diagnostics.AddError(diagnostic.LimitExceeded, diagnostic.JoinIndex("queue", MaxQueues), "%d queues, and Redshift allows %d with the default queue; merge some",
			len(c.Queues), MaxQueues)
	}
	names := map[string]bool{}
	for i := range queues {
		q, key := &queues[i], diagnostic.JoinIndex("queue", i)
		if names[strings.ToLower(q.Name)] {
			diagnostics.AddError(diagnostic.Duplicate, key+".name", "another queue has this name; rename one")
		} else if !queueNamePattern.MatchString(q.Name) {
			diagnostics.AddWarning(diagnostic.Lint, key+".name", "AWS takes only up to 64 letters, digits, underscores and spaces in a queue's name; "+
				"rename it before you deploy")
		}
		names[strings.ToLower(q.Name)] = true
		diagnostics.AddNested(key, q.validateForMode(c.Mode))
		if c.Mode == Serverless && len(q.UserGroups) > 0 {
			diagnostics.AddError(diagnostic.InvalidValue, key+".user_groups", "Serverless routes only by role and query group; use user_roles or query_groups")
		}
	}
	if c.Mode == Manual {
		diagnostics = append(diagnostics, c.validateShares()...)
	}
	diagnostics = slices.Concat(diagnostics, c.validateRules(len(profiles) > 0), c.validateGlobalSettings(len(profiles) > 0), c.validateQueryLimits(), c.validateScaling(cluster))
	if err := cluster.CheckNodeCount(); err != nil {
		diagnostics.AddWarning(diagnostic.LimitExceeded, "cluster.nodes", "%v", err)
	}
	if len(c.Queues) <= MaxQueues {
		diagnostics = append(diagnostics, c.lintConfig(profiles)...)
	}
	return diagnostics
}

// validateForMode reports the settings of a queue that belong to another mode.
func (q *Queue) validateForMode(mode Mode) (diagnostics diagnostic.List) {
	name := [...]string{Manual: "manual WLM", Auto: "auto WLM", Serverless: "Serverless"}[mode]
	if mode != Manual {
		if q.Slots != nil {
			diagnostics.AddError(diagnostic.InvalidValue, "slots", "%s has no slots; remove it, or set mode = %q", name, Manual)
		}
		if q.MemoryPercent != nil {
			diagnostics.AddError(diagnostic.InvalidValue, "memory_percent", "%s grants memory per query; remove it, or set mode = %q", name, Manual)
		}
		if q.Timeout > 0 {
			diagnostics.AddError(diagnostic.InvalidValue, "timeout", "%s has no WLM timeout; use an abort rule on %s, or set mode = %q", name, ExecutionTime, Manual)
		}
	}
	if mode != Auto && q.Priority != Normal {
		diagnostics.AddError(diagnostic.InvalidValue, "priority", "only auto WLM has priorities; remove it, or set mode = %q", Auto)
	}
	if mode == Serverless && q.ConcurrencyScaling != ScalingOff {
		diagnostics.AddError(diagnostic.InvalidValue, "concurrency_scaling", "Serverless scales by itself; remove it, and bound it with serverless.max_rpu")
	}
	return diagnostics
}

// validateShares checks the slots and memory of manual WLM.
func (c *Config) validateShares() (diagnostics diagnostic.List) {
	slots, percent, statedCount, lastStatedKey := 0, 0, 0, ""
	for i := range c.Queues {
		q, key := &c.Queues[i], diagnostic.JoinIndex("queue", i)
		if n := q.GetSlotCount(); n < 1 || n > MaxSlots {
			diagnostics.AddError(diagnostic.InvalidValue, key+".slots", "a queue has 1 to %d slots; choose a number in that range", MaxSlots)
		} else {
			slots += n
		}
		if q.MemoryPercent != nil {
			statedCount, lastStatedKey = statedCount+1, key+".memory_percent"
			if n := *q.MemoryPercent; n < 1 || n > 100 {
				diagnostics.AddError(diagnostic.InvalidValue, lastStatedKey, "a queue has 1 to 100 percent of memory; choose a number in that range")
			} else {
				percent += n
			}
		}
	}
	if slots > MaxSlots {
		diagnostics.AddError(diagnostic.LimitExceeded, diagnostic.JoinIndex("queue", len(c.Queues)-1)+".slots",
			"the queues have %d slots in all, and Redshift allows %d; remove %d", slots, MaxSlots, slots-MaxSlots)
	}
	switch isPartlyStated := statedCount > 0 && statedCount < len(c.Queues); {
	case percent > 100:
		diagnostics.AddError(diagnostic.InvalidValue, lastStatedKey, "the queues have %d%% of memory in all; lower them to 100%% or less", percent)
	case isPartlyStated && percent == 100:
		diagnostics.AddError(diagnostic.InvalidValue, lastStatedKey, "this leaves no memory for the queues without a memory_percent; give every queue one")
	case isPartlyStated:
		diagnostics.AddWarning(diagnostic.Lint, lastStatedKey, "only some queues have a memory_percent, so the others share the remaining %d%% equally; "+
			"give every queue one", 100-percent)
	case statedCount > 0 && percent < 100 && !diagnostics.HasErrors():
		diagnostics.AddWarning(diagnostic.Lint, lastStatedKey,
			"%d%% of memory is unallocated. Redshift may lend it to a queue for a while, and the simulation leaves it idle; "+
				"give it to a queue", 100-percent)
	}
	return diagnostics
}

// validateGlobalSettings checks the settings outside the queues.
func (c *Config) validateGlobalSettings(hasWorkload bool) (diagnostics diagnostic.List) {
	auto := c.Auto.withDefaults()
	if c.Mode == Manual && c.Auto != (AutoSettings{}) {
		diagnostics.AddError(diagnostic.InvalidValue, "auto", "these settings are for auto WLM; remove them, or set mode = %q", Auto)
	}
	if auto.MinGrantPercent > auto.MaxGrantPercent {
		diagnostics.AddError(diagnostic.InvalidValue, "auto.min_grant_percent", "above max_grant_percent, which is %v; lower it", auto.MaxGrantPercent)
	}
	if auto.MinConcurrency > auto.MaxConcurrency {
		diagnostics.AddError(diagnostic.InvalidValue, "auto.min_concurrency", "above max_concurrency, which is %d; lower it", auto.MaxConcurrency)
	}
	switch limit := c.ShortQueryLimit; {
	case limit != 0 && (limit < MinShortQueryLimit || limit > MaxShortQueryLimit):
		diagnostics.AddError(diagnostic.LimitExceeded, "short_query_limit", "the short query limit is %v, and Redshift allows %v to %v; "+
			"choose one in that range, or 0 for a dynamic one",
			limit, MinShortQueryLimit, MaxShortQueryLimit)
	case limit != 0 && !c.ShortQueryQueue:
		diagnostics.AddWarning(diagnostic.NoEffect, "short_query_limit", "this has no effect while short query acceleration is off; set short_query_queue = true")
	}
	if c.SQA != (SQASettings{}) && !c.ShortQueryQueue {
		diagnostics.AddWarning(diagnostic.NoEffect, "sqa", "these settings have no effect while short query acceleration is off; set short_query_queue = true")
	}
	if c.Mode == Serverless {
		return append(diagnostics, c.validateServerless(hasWorkload)...)
	}
	if c.Serverless != (ServerlessSettings{}) {
		diagnostics.AddError(diagnostic.InvalidValue, "serverless", "these settings are for Serverless; remove them, or set mode = %q", Serverless)
	}
	return diagnostics
}

func (c *Config) validateServerless(hasWorkload bool) (diagnostics diagnostic.List) {
	s := c.Serverless.withDefaults()
	if rpu := s.BaseRPU; rpu != 4 && (rpu%8 != 0 || rpu > 512 && rpu%32 != 0) {
		diagnostics.AddError(diagnostic.InvalidValue, "serverless.base_rpu", "base capacity is 4, 8 to 512 in steps of 8, or up to 1024 in steps of 32; "+
			"choose one of those")
	}
	if c.Serverless.BaseRPU == 0 && hasWorkload {
		diagnostics.AddWarning(diagnostic.AssumedValue, "mode", "serverless.base_rpu is not set, so the workgroup has AWS's default of %d RPU, "+
			"whatever the size of [cluster]; set it, counting one RPU for each %v of memory", s.BaseRPU, memoryPerRPU)
	}
	if limit := c.UsageLimit; limit != nil && (limit.RPUHours == 0 || limit.Amount != 0) {
		diagnostics.AddError(diagnostic.InvalidValue, "usage_limit", "a workgroup's usage limit has rpu_hours and no amount, as in rpu_hours = 500")
	}
	if level := c.Serverless.PricePerformanceTarget; level > 0 {
		diagnostics.AddWarning(diagnostic.NotSimulated, "serverless.price_performance_target", "the price-performance target of %d is not simulated: "+
			"AWS then chooses the capacity, and the simulation starts from base_rpu", level)
	}
	if s.MaxRPU < s.BaseRPU {
		diagnostics.AddError(diagnostic.InvalidValue, "serverless.max_rpu", "below the base capacity of %d RPU; raise it", s.BaseRPU)
	} else if c.Serverless.MaxRPU%s.BaseRPU != 0 && hasWorkload {
		diagnostics.AddWarning(diagnostic.NotSimulated, "serverless.max_rpu", "the simulation adds capacity in multiples of base_rpu, "+
			"so it stops at %d RPU; AWS has smaller steps, and can reach %d", s.MaxRPU/s.BaseRPU*s.BaseRPU, s.MaxRPU)
	}
	for _, setting := range []struct {
		key   string
		isSet bool
	}{
		{"short_query_queue", c.ShortQueryQueue}, {"max_concurrency_scaling_clusters", c.MaxScalingClusters != nil},
		{"multi_az", c.MultiAZ}, {"scaling.credit", c.Scaling.Credit > 0},
	} {
		if setting.isSet {
			diagnostics.AddError(diagnostic.InvalidValue, setting.key, "this is for a provisioned cluster, and Serverless does not have it; remove it")
		}
	}
	return diagnostics
}

func (c *Config) validateScaling(cluster model.Cluster) (diagnostics diagnostic.List) {
	if c.Mode == Serverless {
		return nil
	}
	if c.GetMaxScalingClusters() > MaxScalingClusters {
		diagnostics.AddWarning(diagnostic.LimitExceeded, "max_concurrency_scaling_clusters", "Redshift allows %d unless AWS has raised the account's quota",
			MaxScalingClusters)
	}
	if c.Scaling.Credit > maxCredit {
		diagnostics.AddError(diagnostic.InvalidValue, "scaling.credit", "a cluster holds at most %v of free credit; lower it", maxCredit)
	}
	if limit := c.UsageLimit; limit != nil && (limit.Amount == 0 || limit.Amount%model.Minute != 0) {
		diagnostics.AddError(diagnostic.InvalidValue, "usage_limit.amount", "a usage limit is one or more whole minutes, as in amount = %q", "90m")
	}
	if limit := c.UsageLimit; limit != nil && limit.RPUHours != 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "usage_limit.rpu_hours", "this is for Serverless; use amount, or set mode = %q", Serverless)
	}
	first := slices.IndexFunc(c.Queues, c.canScaleQueue)
	switch key := diagnostic.JoinIndex("queue", first) + ".concurrency_scaling"; {
	case first < 0 && c.UsageLimit != nil:
		diagnostics.AddWarning(diagnostic.NoEffect, "usage_limit", "this has no effect while no queue has concurrency_scaling = %q", ScalingAuto)
	case first < 0 && c.GetMaxScalingClusters() > DefaultScalingClusters:
		diagnostics.AddWarning(diagnostic.NoEffect, "max_concurrency_scaling_clusters", "this has no effect while no queue has concurrency_scaling = %q", ScalingAuto)
	case first < 0:
	case c.GetMaxScalingClusters() == 0:
		diagnostics.AddWarning(diagnostic.Lint, key, "max_concurrency_scaling_clusters is 0, so no query scales; raise it")
	case findScalingObstacle(cluster) != "":
		diagnostics.AddWarning(diagnostic.NoEffect, key, "%s cannot use concurrency scaling, so this has no effect", findScalingObstacle(cluster))
	}
	return diagnostics
}
