package vertica

import (
	"cmp"

	"wlmsim/model"
)

// thresholdPercent is the share of a pool's maximum above which new queries queue.
const thresholdPercent = 95

// The terms of AUTO planned concurrency.
const (
	minPlannedConcurrency = 4
	memoryPerPlanned      = 2 * model.GiB
)

// A Sizing is a pool's settings resolved for one node, as in v_monitor.resource_pool_status.
type Sizing struct {
	// Reserved is the memory that only this pool can use. Max is Reserved plus the most that it may borrow.
	Reserved, Max model.Bytes
	// Threshold is the use above which new queries queue.
	Threshold model.Bytes
	// Budget is what a query starts with, and MaxPerQuery is what it may grow to.
	Budget, MaxPerQuery model.Bytes
	Planned             int
	// isCapped is true if the pool reaches its own maximum before GENERAL runs out.
	isCapped bool
}

// IsStandalone reports whether the pool never borrows.
func (s *Sizing) IsStandalone() bool { return s.Max <= s.Reserved }

// GetMemory returns the memory of one node that all pools have together, and the part that is left to
// GENERAL once the others have reserved theirs.
func (c *Config) GetMemory(cluster model.Cluster) (total, general model.Bytes) {
	total = cluster.GetQueryMemory(PoolShare)
	if i := FindPoolIndex(c.Pools, General); i >= 0 && !c.Pools[i].MaxMemorySize.IsZero() {
		total = min(c.Pools[i].MaxMemorySize.ResolveBytes(cluster.Memory), cmp.Or(cluster.WLMMemory, cluster.Memory))
	}
	total = roundToKiB(total)
	general = total
	for i := range c.Pools {
		general -= c.Pools[i].MemorySize.ResolveBytes(total)
	}
	return total, general
}

// ListSizings returns the Sizing of each of ListAllPools.
func (c *Config) ListSizings(cluster model.Cluster) []Sizing {
	total, general := c.GetMemory(cluster)
	pools := c.ListAllPools()
	sizings := make([]Sizing, len(pools))
	for i := range pools {
		sizings[i] = pools[i].computeSizing(total, general, cluster.Cores)
	}
	return sizings
}

func getQueuingThreshold(maximum model.Bytes) model.Bytes {
	return roundToKiB(maximum * thresholdPercent / 100)
}

func (p *Pool) computeSizing(total, general model.Bytes, cores int) Sizing {
	general = max(0, general)
	s := Sizing{Reserved: p.MemorySize.ResolveBytes(total)}
	stated := s.Reserved + general
	if !p.MaxMemorySize.IsZero() && !p.HasName(General) {
		stated = max(s.Reserved, p.MaxMemorySize.ResolveBytes(total))
	}
	s.Max, s.isCapped = min(stated, s.Reserved+general), stated < s.Reserved+general
	s.Threshold = getQueuingThreshold(s.Max)
	s.Planned = cmp.Or(int(p.PlannedConcurrency), max(minPlannedConcurrency, min(cores, int(s.Max/memoryPerPlanned))))
	// Without a size of either kind, stated is GENERAL's memory, so this is all three of Vertica's formulas.
	s.Budget = roundToKiB(cmp.Or(s.Reserved, getQueuingThreshold(stated)) / model.Bytes(s.Planned))
	s.MaxPerQuery = s.Max
	if !p.MaxQueryMemorySize.IsZero() {
		s.MaxPerQuery = min(s.Max, p.MaxQueryMemorySize.ResolveBytes(stated))
	}
	return s
}
