package impala

import (
	"cmp"
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
)

func (c *Config) formatSummary() string {
	if len(c.GroupSets) == 0 {
		return "Impala admission control"
	}
	return "Impala with " + textfmt.FormatPlural(len(c.GroupSets), "executor group set")
}

// listAssumptions lists the unpublished parameters that the config depends on and has not set.
func (c *Config) listAssumptions(cluster model.Cluster) (list []string) {
	isManaged := slices.ContainsFunc(c.listDeclaredPools(), func(p Pool) bool { return p.isManaged() })
	if isManaged && c.EstimateError == 0 {
		list = append(list, "The planner's memory estimates are exact. Real ones are not, and one that is too low spills (estimate_error).")
	}
	if isManaged && cluster.WLMMemory == 0 {
		list = append(list, fmt.Sprintf("Queries may take %s of each host's memory (cluster.wlm_memory).", textfmt.FormatPercent(HostShare)))
	}
	if slices.ContainsFunc(c.listDeclaredPools(), func(p Pool) bool { return p.MTDop > 0 || p.MaxMTDop != nil }) {
		list = append(list, "A query's threads set the slots that it takes, and not its speed (mt_dop).")
	}
	if len(c.GroupSets) == 0 {
		return list
	}
	list = append(list, c.listUnsetTimings()...)
	if c.ComputeProcessingCost && c.WorkPerCore == 0 {
		list = append(list,
			fmt.Sprintf("Without useful_cores, a query asks for a core for each %v of processor time (work_per_core).", DefaultWorkPerCore))
	}
	list = append(list, "An executor is one node, billed from its request to its removal. "+
		"The cluster's nodes only say where work was measured.")
	if c.Coordinators == 0 && cluster.PricePerHour != nil {
		list = append(list, "The cost leaves out the coordinators, which never suspend (coordinators).")
	}
	return list
}

// listUnsetTimings returns the defaults of ours that some set depends on. Cloudera publishes none.
func (c *Config) listUnsetTimings() (unset []string) {
	addIfUnset := func(format string, given, filled *model.Time, isUsed bool) {
		if text := fmt.Sprintf(format, *filled); given == nil && isUsed && !slices.Contains(unset, text) {
			unset = append(unset, text)
		}
	}
	for _, s := range c.GroupSets {
		f := s.WithDefaults()
		scales := *f.MinGroups < *f.MaxGroups
		addIfUnset("A set asks for a group after %v of queueing (scale_up_delay).", s.ScaleUpDelay, f.ScaleUpDelay, scales)
		addIfUnset("A group takes %v to start (start_up).", s.StartUp, f.StartUp, scales || !s.DisableAutoSuspend)
		addIfUnset("An idle group is removed after %v (scale_down_delay).", s.ScaleDownDelay, f.ScaleDownDelay, scales)
		addIfUnset("An idle set suspends after %v (auto_suspend_timeout).", s.AutoSuspendTimeout, f.AutoSuspendTimeout, !s.DisableAutoSuspend)
		addIfUnset("A query may wait %v for a set (queue_timeout).", s.QueueTimeout, f.QueueTimeout, true)
	}
	return unset
}

// sumHeldTime returns the total time for which a set's groups were allocated, and the number of group starts.
func (s *setScaler) sumHeldTime(use []sim.GroupUse) (hours float64, starts int) {
	for _, g := range s.pool.groups {
		hours, starts = hours+use[g.index].Held.ToHours(), starts+use[g.index].Starts
	}
	return hours, starts
}

func (w *warehouse) getPrice() float64 { return generic.GetOrDefault(w.cluster.PricePerHour, 0) }

func (w *warehouse) getCoordinatorCost(end model.Time) float64 {
	return float64(w.config.Coordinators) * (end - w.warmup).ToHours() * w.getPrice()
}

// ComputeCost implements sim.Biller.
func (w *warehouse) ComputeCost(end model.Time, use []sim.GroupUse) float64 {
	cost := w.getCoordinatorCost(end)
	for i := range w.sets {
		hours, _ := w.sets[i].sumHeldTime(use)
		cost += hours * float64(w.sets[i].pool.executorCount) * w.getPrice()
	}
	return cost
}

// ListReportCells implements sim.Reporter.
func (w *warehouse) ListReportCells(end model.Time, use []sim.GroupUse) (cells []model.ReportCell) {
	addCell := func(row, column string, unit model.Unit, value float64) {
		if unit != model.InDollars || w.cluster.PricePerHour != nil {
			cells = append(cells, model.ReportCell{Table: "group set", Row: row, Column: column, Unit: unit, Value: value})
		}
	}
	for i := range w.sets {
		s := &w.sets[i]
		name, executorCount := s.pool.Name, float64(s.pool.executorCount)
		hours, starts := s.sumHeldTime(use)
		addCell(name, "group size", model.InNumber, executorCount)
		addCell(name, "routed", model.InCount, float64(s.routedCount))
		addCell(name, "cold-start waits", model.InCount, float64(s.coldStartCount))
		addCell(name, "cold wait a run", model.InSeconds, s.coldWaitSeconds)
		addCell(name, "starts a run", model.InNumber, float64(starts))
		addCell(name, "mean groups", model.InNumber, hours/cmp.Or((end-w.warmup).ToHours(), 1))
		addCell(name, "executor-hours", model.InNumber, hours*executorCount)
		addCell(name, "cost", model.InDollars, hours*executorCount*w.getPrice())
	}
	if w.config.Coordinators > 0 {
		addCell("(coordinators)", "cost", model.InDollars, w.getCoordinatorCost(end))
	}
	return cells
}
