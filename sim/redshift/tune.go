package redshift

import (
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// A tuner designs alternatives to one config.
type tuner struct {
	*searchspace.WorkloadSummary
	base          *Config
	routes        []int32 // of the profiles, under base
	routingGroups []searchspace.RoutingGroup
	// timeoutCancels is true for each queue of base whose timeout cancels a query, as there is no queue to hop to.
	timeoutCancels []bool
	// guardSets has, for each queue of base, the index of the first queue with the same rules and timeout.
	guardSets []int
	// routedQueryGroups are the query groups that a new queue may list.
	routedQueryGroups map[string]bool
	// mayRegroup is false if queries hop, or reach a queue by no condition that is known.
	mayRegroup bool
	// original is the baseline. It differs from base if it is Serverless, since base is always provisioned.
	original *Config
}

// queueCandidate is a queue with its expected demand. Its settings are the parameters' default values.
type queueCandidate struct {
	Queue
	searchspace.Demand
	// percent is its default share of memory, or zero to derive that from its slots and memory need.
	percent float64
	// cancelTimeout is a timeout that cancels a query. Only a pin changes it.
	cancelTimeout model.Time
	// guardSet is that of its labels, in a regrouped design.
	guardSet int
}

// GetSearchSpace implements searchspace.Tunable.
func (c *Config) GetSearchSpace(summary *searchspace.WorkloadSummary) searchspace.SearchSpace {
	t := &tuner{WorkloadSummary: summary, base: c, original: c}
	if c.Mode == Serverless {
		t.base, _ = c.convertTo(Auto)
	}
	t.findRoutingGroups()
	starts := []searchspace.Choices{{"mode": Manual.String()}, {"mode": Auto.String()}, {"mode": Auto.String(), "layout": "regrouped"}}
	for _, grouping := range searchspace.ListGroupings(t.routingGroups) {
		manual := grouping.WithValue("mode", Manual.String())
		starts = append(starts, manual, manual.WithValue("slots", "1"), manual.WithValue("slots", "2"), manual.WithValue("slots", "5"))
	}
	return searchspace.SearchSpace{
		BuildConfig: t.buildConfig, Starts: starts, ListCaveats: t.listCaveats, IgnoresUsers: true, NewGroupDesigner: newGroupDesigner,
	}
}

// convertTo is ConvertMode for a mode that is known to be valid.
func (c *Config) convertTo(mode Mode) (*Config, diagnostic.List) {
	converted, warnings, _ := c.ConvertMode(mode.String())
	config, _ := converted.(*Config)
	return config, warnings
}

// resolveMode offers the other provisioned mode only if that has every rule and timeout of the baseline.
func (t *tuner) resolveMode(d *searchspace.ParameterResolver) Mode {
	var offered []string
	// How many queries auto WLM runs depends on their memory, which is not known if HasMemoryFloor is true.
	if t.original.Mode != Serverless && !t.HasMemoryFloor() && !t.hasHops() && !t.base.hasRule(func(r Rule) bool {
		return r.Action == ChangePriority || r.testsMetric(QueryPriority)
	}) {
		offered = modeNames[:Serverless]
	}
	return Mode(slices.Index(modeNames, d.ResolveEnum("mode", t.original.Mode.String(), offered, modeNames...)))
}

func (c *Config) hasRule(matches func(Rule) bool) bool {
	return slices.ContainsFunc(c.Queues, func(q Queue) bool { return slices.ContainsFunc(q.Rules, matches) })
}

// hasHops reports whether the baseline has a hop rule, or a timeout that hops.
func (t *tuner) hasHops() bool {
	for i, q := range t.base.Queues {
		if q.Timeout > 0 && !t.timeoutCancels[i] {
			return true
		}
	}
	return t.base.hasRule(func(r Rule) bool { return r.Action == Hop })
}

func (t *tuner) buildConfig(d *searchspace.ParameterResolver, cluster model.Cluster) sim.Config {
	c := *t.base
	if c.Mode = t.resolveMode(d); c.Mode == Serverless {
		workgroup, _ := t.original.convertTo(Serverless)
		workgroup.Serverless.BaseRPU = t.resolveBaseRPU(d)
		return workgroup
	}
	c.ShortQueryQueue = d.ResolveBool("short_query_queue", c.ShortQueryQueue, true)
	if c.ShortQueryQueue {
		c.ShortQueryLimit = d.ResolveTime("short_query_limit", c.ShortQueryLimit,
			0, 2*model.Second, 5*model.Second, 10*model.Second, MaxShortQueryLimit)
	} else {
		c.ShortQueryLimit, c.SQA = 0, SQASettings{}
	}
	candidates := t.keepQueues()
	if d.ResolveRegrouping(t.mayRegroup) {
		if candidates = t.regroupQueues(d, c.Mode); !t.keepsGuards(candidates) {
			return nil
		}
	}
	if c.Mode == Manual {
		c.Auto = AutoSettings{}
		if !resolveMemoryShares(d, candidates, GetWLMMemory(cluster)) {
			return nil
		}
	}
	c.Queues = nil
	hasScaling := false
	for _, s := range candidates {
		if s.cancelTimeout > 0 {
			s.cancelTimeout = d.ResolveTime(s.Name+".timeout", s.cancelTimeout)
			s.Timeout = s.cancelTimeout
		}
		q := s.convertToMode(c.Mode, d, len(c.Queues))
		var offered []string
		if s.Queries > 0 && (t.MaySpend || q.ConcurrencyScaling == ScalingAuto) {
			offered = scalingModeNames
		}
		scaling := d.ResolveEnum(q.Name+".concurrency_scaling", q.ConcurrencyScaling.String(), offered, scalingModeNames...)
		q.ConcurrencyScaling = ScalingMode(slices.Index(scalingModeNames, scaling))
		c.Queues = append(c.Queues, q)
		hasScaling = hasScaling || q.ConcurrencyScaling == ScalingAuto
	}
	if hasScaling {
		offered := slices.DeleteFunc([]int{1, 2, 3, 5, MaxScalingClusters}, func(n int) bool {
			return !t.MaySpend && n > c.GetMaxScalingClusters()
		})
		c.MaxScalingClusters = new(d.ResolveInt("max_concurrency_scaling_clusters", max(1, c.GetMaxScalingClusters()), offered...))
	}
	return &c
}

// convertToMode returns the queue with only the settings that mode supports. Auto WLM has no timeout, so an abort
// rule replaces cancelTimeout.
func (s *queueCandidate) convertToMode(mode Mode, d *searchspace.ParameterResolver, queueIndex int) Queue {
	q, unsupportedAction := s.Queue, ChangePriority
	if mode == Auto {
		q.Slots, q.MemoryPercent, q.Timeout, unsupportedAction = nil, nil, 0, Hop
		q.Priority = Lowest + Priority(slices.Index(priorityNames, d.ResolveEnum(q.Name+".priority", q.Priority.String(), priorityNames)))
	} else {
		q.Priority = Normal
	}
	q.Rules = slices.DeleteFunc(slices.Clone(q.Rules), func(r Rule) bool {
		return r.Action == unsupportedAction || mode == Manual && r.testsMetric(QueryPriority)
	})
	if mode == Auto && s.cancelTimeout > 0 {
		q.Rules = append(q.Rules, newTimeoutRule(s.cancelTimeout, queueIndex))
	}
	return q
}

func (t *tuner) resolveBaseRPU(d *searchspace.ParameterResolver) int {
	defaultValue, sizes := t.original.Serverless.withDefaults().BaseRPU, []int{8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512}
	if t.original.Mode == Serverless {
		sizes = t.FilterSizes(defaultValue, sizes...)
	}
	return d.ResolveInt("serverless.base_rpu", defaultValue, sizes...)
}
