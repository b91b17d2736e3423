package redshift

import (
	"cmp"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/scenarios/history"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
	"wlmsim/sim/redshift"
)

// inferConfig returns a config with each recorded queue, its observed slots, and user groups that route its queries to it.
func inferConfig(rec *history.Recording) sim.Config {
	c, order := new(redshift.Config), orderQueues(rec)
	last := len(order) - 1
	configIndices := make([]int, len(rec.Queues))
	for queue, facts := range rec.QueueInfos {
		configIndices[queue] = slices.Index(order, int16(queue))
		if facts.ShortQuery || facts.Superuser {
			c.ShortQueryQueue = c.ShortQueryQueue || facts.ShortQuery
		} else if configIndices[queue] < 0 {
			configIndices[queue] = last
		}
		if facts.Auto || facts.Priority != "" {
			c.Mode = redshift.Auto
		}
	}
	// A manual service class overrides a priority, since some views report one for manual queues too.
	if slices.ContainsFunc(rec.QueueInfos, func(facts trace.Queue) bool { return facts.Position > 0 && !facts.Auto }) {
		c.Mode = redshift.Manual
	}
	if rec.Serverless {
		c.Mode, c.ShortQueryQueue = redshift.Serverless, false
		rec.Warnings.AddWarning(diagnostic.AssumedValue, "", "the recording is of a Serverless workgroup, whose capacity it does not show; "+
			"set serverless.base_rpu in the scenario")
		return c
	}
	usages := rec.MeasureUsage(len(order), func(queue int16) int { return configIndices[queue] }, nil)
	for index, queue := range order {
		q := redshift.Queue{Name: rec.Queues[queue]}
		if index < last {
			q.UserGroups = findCoveringGroups(rec, queue)
		}
		if usages[index].Scaled {
			q.ConcurrencyScaling = redshift.ScalingAuto
		}
		if c.Mode == redshift.Auto {
			_ = q.Priority.UnmarshalText([]byte(rec.QueueInfos[queue].Priority)) // an unknown value leaves it Normal
		}
		c.Queues = append(c.Queues, q)
	}
	if c.Mode == redshift.Manual {
		inferSlots(c, usages)
		for index, queue := range order {
			facts := rec.QueueInfos[queue]
			// Hops count as a timeout only if no completed read ran longer, since a rule can hop a query too.
			if to := configIndices[facts.HopTo]; facts.HopAfter >= max(model.Second, usages[index].MaxReadRun) && index < to && to < last {
				c.Queues[index].Timeout = facts.HopAfter / model.Second * model.Second
				c.Queues[to].UserGroups = append(c.Queues[to].UserGroups, c.Queues[index].UserGroups...)
			}
		}
	}
	return c
}

// orderQueues returns the recorded queues in config order, with the default queue last. That is 0 if no row names a queue.
func orderQueues(rec *history.Recording) []int16 {
	order := rec.ListUserQueues()
	slices.SortStableFunc(order, func(a, b int16) int {
		return cmp.Or(cmp.Compare(rec.QueueInfos[a].Position, rec.QueueInfos[b].Position), cmp.Compare(rec.Queues[a], rec.Queues[b]))
	})
	if len(order) == 0 {
		return []int16{0}
	}
	index := slices.IndexFunc(order, func(queue int16) bool {
		return generic.ContainsFold([]string{"default", "default queue"}, rec.Queues[queue])
	})
	if index < 0 {
		index = len(order) - 1
	}
	defaultQueue := order[index]
	order = slices.Delete(order, index, index+1)
	return append(order[:min(len(order), redshift.MaxQueues-1)], defaultQueue)
}

// findCoveringGroups returns user groups that cover all queries of queue and no others, or else one group named after queue.
func findCoveringGroups(rec *history.Recording, queue int16) (groups []string) {
	isInOtherQueue := map[string]bool{}
	for i := range rec.Profiles {
		for _, group := range append(slices.Clip(rec.Profiles[i].GetUserGroups()), rec.Profiles[i].Class) {
			isInOtherQueue[group] = isInOtherQueue[group] || rec.HomeQueues[i] != queue
		}
	}
	const maxGroups = 20
	for i := range rec.Profiles {
		profileGroups := rec.Profiles[i].GetUserGroups()
		if rec.HomeQueues[i] != queue || generic.ContainsFold(groups, profileGroups...) {
			continue
		}
		index := slices.IndexFunc(profileGroups, func(group string) bool { return !isInOtherQueue[group] })
		if index < 0 || len(groups) == maxGroups {
			return []string{rec.Queues[queue]}
		}
		groups = append(groups, profileGroups[index])
	}
	if groups == nil {
		return []string{rec.Queues[queue]}
	}
	return groups
}

// inferSlots sets each queue's slots to its peak concurrency, or to AWS's default if it was never saturated and the total allows.
func inferSlots(c *redshift.Config, usages []history.QueueUsage) {
	slots, totalSlots := make([]int, len(usages)), 0
	for index, u := range usages {
		slots[index] = min(max(1, u.MaxRunning), redshift.MaxSlots)
		totalSlots += slots[index]
	}
	for ; totalSlots > redshift.MaxSlots; totalSlots-- {
		slots[slices.Index(slots, slices.Max(slots))]--
	}
	for index, u := range usages {
		if missingSlots := redshift.DefaultSlots - slots[index]; !u.IsSaturated && missingSlots > 0 && totalSlots+missingSlots <= redshift.MaxSlots {
			slots[index], totalSlots = slots[index]+missingSlots, totalSlots+missingSlots
		}
		c.Queues[index].Slots = &slots[index]
	}
}
