package vertica

import (
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
)

// Vertica's size classes, by a query's memory on each node.
const (
	minMediumMemory = 200 * model.MiB
	maxMediumMemory = 800 * model.MiB
)

var sizeClassNames = [...]string{"small (under 200 MB a node)", "medium (to 800 MB)", "large"}

func getSizeClass(memory, nodes model.Bytes) (size int) {
	if memory >= minMediumMemory*nodes {
		size++
	}
	if memory > maxMediumMemory*nodes {
		size++
	}
	return size
}

// poolCounters counts a pool's queries after the warm-up.
type poolCounters struct {
	// sizeClassCounts counts the routed queries by size class, and overBudgetCount those granted more than the budget.
	sizeClassCounts [len(sizeClassNames)]int64
	overBudgetCount int64
	// These count cascades out of it.
	continuedCount, replannedCount int64
}

// ListReportCells implements sim.Reporter.
func (p *policy) ListReportCells(model.Time, []sim.GroupUse) []model.ReportCell {
	const maxCellsPerPool = 8
	cells := make([]model.ReportCell, 0, maxCellsPerPool*len(p.pools))
	for i := range p.pools {
		pool, queue := &p.pools[i], &p.layout.Queues[i]
		isCascadeTarget := slices.ContainsFunc(p.pools, func(other poolState) bool { return other.cascade == pool })
		if queue.BuiltIn && !isCascadeTarget && !slices.ContainsFunc(p.routes, func(r route) bool { return r.pool == pool }) {
			continue
		}
		addCell := func(table, column string, unit model.Unit, value int64) {
			cells = append(cells, model.ReportCell{Table: table, Row: queue.Name, Column: column, Unit: unit, Value: float64(value)})
		}
		addCell("pool", "planned concurrency", model.InNumber, int64(pool.Planned))
		addCell("pool", "budget a node", model.InBytes, int64(pool.Budget/p.nodes))
		addCell("pool", "given more", model.InCount, pool.overBudgetCount)
		if pool.cascade != nil {
			addCell("pool", "cascaded, carried on", model.InCount, pool.continuedCount)
			addCell("pool", "cascaded, replanned", model.InCount, pool.replannedCount)
		}
		for size, name := range sizeClassNames {
			addCell("queries sent to", name, model.InCount, pool.sizeClassCounts[size])
		}
	}
	return cells
}

// listAssumptions lists the unpublished parameters that the config depends on and has not set. pools is ListAllPools.
func (c *Config) listAssumptions(cluster model.Cluster, pools []Pool) (list []string) {
	hasPool := func(matches func(Pool) bool) bool { return slices.ContainsFunc(pools, matches) }
	if cluster.WLMMemory == 0 && pools[FindPoolIndex(pools, General)].MaxMemorySize.IsZero() {
		list = append(list, fmt.Sprintf("Vertica's pools have %s of each node's memory (cluster.wlm_memory).", textfmt.FormatPercent(PoolShare)))
	}
	if !hasPool(func(p Pool) bool { return IsBuiltIn(p.Name) && !p.MemorySize.IsZero() }) {
		list = append(list,
			"Built-in pools such as tm and sysquery reserve no memory, though real ones take some of GENERAL's (add them as pools).")
	}
	if c.Weights == (Weights{}) && hasPool(func(p Pool) bool { return p.RuntimePriority != High }) {
		list = append(list,
			fmt.Sprintf("HIGH, MEDIUM and LOW share the processors %v:%v:%v, which Vertica does not publish (runtime_weights).",
				c.Weights.GetWeight(High), c.Weights.GetWeight(Medium), c.Weights.GetWeight(Low)))
	}
	if hasPool(func(p Pool) bool { return p.ExecutionParallelism != Auto }) {
		list = append(list,
			"Work is measured with a thread on each slice, and fewer threads slow a query in proportion (execution_parallelism).")
	}
	return list
}
