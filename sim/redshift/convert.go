package redshift

import (
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/sim"
)

// ConvertMode implements sim.ModeConverter. Queues keep their names, conditions and the rules that the mode allows.
func (c *Config) ConvertMode(modeName string) (sim.Config, diagnostic.List, error) {
	converted := *c
	if err := converted.Mode.UnmarshalText([]byte(modeName)); err != nil {
		return nil, nil, err
	}
	if converted.Mode == c.Mode {
		return &converted, nil, nil
	}
	var warnings diagnostic.List
	converted.Serverless, converted.Queues = ServerlessSettings{}, c.ListUserQueues()
	converted.QueryLimits = nil
	if c.UsageLimit != nil && (c.Mode == Serverless || converted.Mode == Serverless) {
		converted.UsageLimit = nil
		warnings.AddWarning(diagnostic.SettingDropped, "mode", "the usage limit is dropped, as Serverless limits RPU-hours and a provisioned cluster limits scaling time")
	}
	switch converted.Mode {
	case Manual:
		converted.Auto = AutoSettings{}
		warnings.AddWarning(diagnostic.AssumedValue, "mode", "a queue that sets no slots has %d, and those that set no memory_percent share memory equally", DefaultSlots)
	case Serverless:
		converted.ShortQueryQueue, converted.ShortQueryLimit, converted.SQA = false, 0, SQASettings{}
		converted.MaxScalingClusters, converted.Scaling.Credit = nil, 0
		converted.MultiAZ = false
		last := &converted.Queues[len(converted.Queues)-1]
		last.UserGroups, last.QueryGroups, last.UserRoles = nil, nil, nil // so that it remains the default queue
	case Auto:
	}
	for i := range converted.Queues {
		for k, rule := range c.listLimitRules() {
			rule.Name = fmt.Sprintf("limit_%d_of_queue_%d", k+1, i+1)
			converted.Queues[i].Rules = append(slices.Clip(converted.Queues[i].Rules), rule)
		}
		warnings = append(warnings, converted.Queues[i].convertSettings(converted.Mode, i)...)
	}
	return &converted, warnings, nil
}

// convertSettings removes or replaces the settings that mode does not have. A timeout becomes an abort rule.
func (q *Queue) convertSettings(mode Mode, queueIndex int) (warnings diagnostic.List) {
	q.Slots, q.MemoryPercent, q.Priority = nil, nil, Normal
	q.Rules = slices.DeleteFunc(slices.Clone(q.Rules), func(r Rule) bool {
		isUnsupported := r.Action == Hop || r.Action == ChangePriority || r.testsMetric(QueryPriority) ||
			mode == Serverless && slices.ContainsFunc(r.Predicates, isProvisionedOnly)
		if isUnsupported {
			warnings.AddWarning(diagnostic.SettingDropped, "mode", "rule %q of queue %q is dropped, as this mode does not support its action or metric", r.Name, q.Name)
		}
		return isUnsupported
	})
	if q.Timeout > 0 {
		rule := newTimeoutRule(q.Timeout, queueIndex)
		warnings.AddWarning(diagnostic.AssumedValue, "mode", "the %v timeout of queue %q becomes the abort rule %q, which does not hop", q.Timeout, q.Name, rule.Name)
		q.Rules, q.Timeout = append(q.Rules, rule), 0
	}
	if mode != Serverless {
		return warnings
	}
	q.ConcurrencyScaling = ScalingOff
	if len(q.UserGroups) > 0 {
		if len(q.Rules) > 0 {
			warnings.AddWarning(diagnostic.AssumedValue, "mode", "Serverless does not route by user group, so the rules of queue %q apply only to users "+
				"with one of the roles %q", q.Name, q.UserGroups)
		}
		q.UserRoles, q.UserRoleWildcard = slices.Concat(q.UserRoles, q.UserGroups), q.UserRoleWildcard || q.UserGroupWildcard
		q.UserGroups, q.UserGroupWildcard = nil, false
	}
	return warnings
}

// newTimeoutRule returns the abort rule that replaces the timeout of the queue at queueIndex.
func newTimeoutRule(timeout model.Time, queueIndex int) Rule {
	return Rule{Name: fmt.Sprintf("timeout_of_queue_%d", queueIndex+1), Predicates: []Predicate{newTimeoutPredicate(timeout)}, Action: Abort}
}
