package searchspace

import (
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/sim"
)

// An Observation is the resource usage of a simulation under a config. It shows which changes to that config cannot help.
type Observation struct {
	// Queues is by name.
	Queues map[string]sim.Usage
	// LongestRuns has, by the same names, the longest time that a query which ended in the queue had run.
	LongestRuns map[string]model.Time
	// HasSpills is true if any query spilled, and HasLosses if the config failed to complete any.
	HasSpills, HasLosses bool
}

func hasWaits(q sim.Usage) bool {
	return slices.ContainsFunc(q.Waiting, func(time float64) bool { return time > 0 })
}

func (o *Observation) hasQueue(predicate func(sim.Usage) bool) bool {
	for _, q := range o.Queues {
		if predicate(q) {
			return true
		}
	}
	return false
}

// MayHelp reports whether the value at index may be better than the chosen one, under which o was made. o may be nil.
func (k Parameter) MayHelp(index int, o *Observation) bool {
	return o == nil || k.mayHelp == nil || k.mayHelp(index, o)
}

func (d *ParameterResolver) getLastParameter() *Parameter { return &d.Parameters[len(d.Parameters)-1] }

func (k Parameter) getQueueName() string { return k.Key[:max(0, strings.LastIndexByte(k.Key, '.'))] }

// MarkAsLimit declares that a larger value of the parameter that was resolved last helps only if a query was lost, or
// waited in the queue that its key names.
func (d *ParameterResolver) MarkAsLimit() { d.markAsLimit(false) }

// MarkAsRunningLimit is MarkAsLimit for a limit on running queries that has no other effect. A smaller value then
// changes nothing unless it is below the queue's peak.
func (d *ParameterResolver) MarkAsRunningLimit() { d.markAsLimit(true) }

func (d *ParameterResolver) markAsLimit(isRunningLimit bool) {
	k := d.getLastParameter()
	queueName, chosenIndex, values := k.getQueueName(), k.Index, k.Values
	k.mayHelp = func(index int, o *Observation) bool {
		q, isKnown := o.Queues[queueName]
		switch {
		case index > chosenIndex && isKnown:
			return o.HasLosses || hasWaits(q)
		case index > chosenIndex:
			return o.HasLosses || o.hasQueue(hasWaits)
		case isRunningLimit && isKnown:
			limit, _ := strconv.Atoi(values[index]) // only the largest value can be a word
			return limit < q.PeakRunning
		}
		return true
	}
}

// MarkAsMemorySetting declares that a change to the parameter that was resolved last helps only if a query spilled,
// was lost, or waited for one of reasons.
func (d *ParameterResolver) MarkAsMemorySetting(reasons ...sim.WaitReason) {
	d.getLastParameter().mayHelp = func(_ int, o *Observation) bool {
		return o.HasSpills || o.HasLosses || o.hasQueue(func(q sim.Usage) bool {
			return slices.ContainsFunc(reasons, func(reason sim.WaitReason) bool { return q.Waiting[reason] > 0 })
		})
	}
}

// MarkAsRunTimeSetting declares that the parameter that was resolved last is a run time at which the queries of its queue
// are acted on, so that a value which none of them reaches cannot help.
func (d *ParameterResolver) MarkAsRunTimeSetting() {
	k := d.getLastParameter()
	queueName, values := k.getQueueName(), k.Values
	k.mayHelp = func(index int, o *Observation) bool {
		runTime, _ := model.ParseTime(values[index]) // a word counts as zero
		longest, isKnown := o.LongestRuns[queueName]
		return !isKnown || o.Queues[queueName].MovedOut > 0 || longest >= runTime
	}
}
