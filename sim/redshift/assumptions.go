package redshift

import (
	"fmt"
	"slices"

	"wlmsim/model/textfmt"
)

// listAssumptions lists what this config and workload depend on that AWS does not publish.
func (w *wlm) listAssumptions() (list []string) {
	c := w.config
	addAssumption := func(format string, args ...any) { list = append(list, fmt.Sprintf(format, args...)) }
	if w.env.Cluster.WLMMemory == 0 {
		addAssumption("WLM allocates %s of each node's memory, which AWS does not publish (cluster.wlm_memory).", textfmt.FormatPercent(WLMShare))
	}
	if c.Mode == Serverless {
		addAssumption("A Serverless RPU is %d cores as fast as the cluster's, and the workgroup grows in steps of its base capacity to %d RPU. "+
			"AWS grows it in steps of 4, 8 or 32 RPU, and does not publish when (config.serverless).", coresPerRPU, len(w.layout.Groups)*c.Serverless.withDefaults().BaseRPU)
	}
	if c.MultiAZ {
		addAssumption("Each of Multi-AZ's two clusters has the stated nodes and every queue's slots, and a query takes the less busy one. " +
			"Slots and memory in use are those of the first (config.multi_az).")
	}
	if a := w.auto; a != nil {
		addAssumption("AWS publishes none of auto WLM's constants. Here it runs at most %d queries, and grants %v times a memory estimate that is "+
			"typically off by a factor of %v (config.auto).", a.concurrency, a.Headroom, a.EstimateError)
		if len(c.listPriorities()) > 1 {
			addAssumption("Each priority weighs %v times the next, and preemption may waste %v%% of run time (config.auto).",
				a.PriorityRatio, *a.MaxWastePercent)
		}
	}
	if slices.ContainsFunc(c.Queues, func(q Queue) bool { return q.canHop() }) {
		addAssumption("A query that hops keeps its work if the next queue has a free slot that holds the memory it uses. " +
			"Otherwise it starts again at that queue's tail.")
	}
	if slices.ContainsFunc(w.queues, queue.testsTotals) {
		addAssumption("The rows, blocks and CPU time that rules test grow evenly with a query's work.")
	}
	if sqa := c.SQA.withDefaults(); w.sqa != nil {
		addAssumption("Short query acceleration has %s and %v%% more memory of its own, "+
			"and its predicted times are typically off by a factor of %v. AWS publishes no size for it (config.sqa).",
			textfmt.FormatPlural(sqa.Slots, "slot"), sqa.MemoryPercent, sqa.EstimateError)
		if c.ShortQueryLimit == 0 {
			addAssumption("The dynamic short query limit is the %dth percentile of run times plus %v, at most %v (config.short_query_limit).",
				shortPercentile, shortMargin, MaxShortQueryLimit)
		}
	}
	if scaler := w.scaler; len(w.layout.Groups) > int(c.countBaseClusters()) {
		addAssumption("Added capacity takes %v to start, is as fast as the main cluster, and is released after %v idle. "+
			"AWS publishes none of these (config.scaling).",
			scaler.startup, scaler.idleRelease)
		if c.Mode != Serverless {
			addAssumption("The run starts with %v of free scaling credit and earns %v s an hour. "+
				"A cluster that seldom scales holds up to %v (config.scaling.credit).",
				c.Scaling.Credit, creditPerHour.ToSeconds(), maxCredit)
		}
	}
	if c.CommitTime > 0 {
		addAssumption("Writes commit one at a time, each in %v, after they leave their slots (config.commit_time).", c.CommitTime)
	}
	if slices.ContainsFunc(w.routes, func(r route) bool { return r.lockWaitList != 0 }) {
		addAssumption("Each statement is a transaction of its own, and takes all its table locks before its slot.")
	}
	return list
}

func (q queue) testsTotals() bool {
	return slices.ContainsFunc(q.rules, func(m monitor) bool {
		return slices.ContainsFunc(m.evaluators, func(e predicateEvaluator) bool {
			return e.source == spillTotal || e.source == suppliedTotal
		})
	})
}
