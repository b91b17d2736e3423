package calibrate

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"wlmsim/model"
)

// subtractSpills converts uncontended times to work.
func (c *calibrator) subtractSpills() {
	cost := c.computeSpillWork(c.result.Model)
	var ratios []float64 // the ratio of each uncontended time to the cost of its spill
	for i := range c.Rows {
		if row := &c.Rows[i]; needsCalibration(row) && row.Run > 0 {
			if spill := c.getSpill(row); spill > 0 {
				c.result.Rows.Spilled++
				if isUncensored(row) && cost[0] > 0 {
					ratios = append(ratios, float64(c.works[i])/(cost[c.getSizeIndex(row)]*float64(spill)))
				}
			}
		}
	}
	// A spill cannot take longer than its query. If the cost implies that for more than a few rows, it is only known
	// to lie between zero and that bound, so use the midpoint.
	const outlierRatio = 20 // one row in 20 may be an outlier
	slices.Sort(ratios)
	if c.Model.SpillCost == nil && len(ratios) > 0 && ratios[len(ratios)/outlierRatio] < 0.99 {
		c.result.Model.SpillCost = new(c.result.Model.ApplyToCluster(c.result.Model.Base).SpillCost * ratios[len(ratios)/outlierRatio] / 2)
		cost, c.result.Fit.SpillBounded = c.computeSpillWork(c.result.Model), true
	}

	for i := range c.Rows {
		if row := &c.Rows[i]; needsCalibration(row) {
			c.works[i] = max(0, c.works[i]-model.Time(cost[c.getSizeIndex(row)]*float64(c.getSpill(row))+0.5))
			c.result.Rows.Timed++
			c.result.Rows.Run += float64(row.Run)
			c.result.Rows.Work += float64(c.works[i])
		}
	}
}

// computeSpillWork returns the work that one spilled byte adds, by size index.
func (c *calibrator) computeSpillWork(contentionModel model.ContentionModel) (costs []float64) {
	for _, size := range c.sizes {
		clusterModel := contentionModel.ApplyToCluster(size)
		costs = append(costs, clusterModel.ComputeDemand(&model.Query{Memory: model.GiB}, 1, 0).SpillWork/float64(model.GiB))
	}
	return costs
}

func getMedian[T model.Time | model.Bytes | float64](sorted []T) T {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// fillWork imputes the work of the rows whose own time is missing, or is censored.
func (c *calibrator) fillWork() error {
	isCensored := func(row *model.Row) bool { return needsCalibration(row) && row.Outcome != model.Completed }
	needsImputation := func(row *model.Row) bool {
		return row.Work == model.Unknown && (row.Run == model.Unknown || isCensored(row))
	}
	// The work of a query that is known to be abandoned is what it did until then.
	var indices []int
	abandoned := c.result.Replay.Abandoned
	for i := range c.Rows {
		if needsImputation(&c.Rows[i]) && (abandoned == nil || !abandoned[i]) {
			indices = append(indices, i)
		}
	}
	if indices == nil {
		return nil
	}
	known := newImputer(c, needsImputation, func(i int) (model.Time, bool) {
		return c.works[i], !needsImputation(&c.Rows[i]) && !c.Rows[i].Failed
	})
	getAllWork := sync.OnceValue(func() []model.Time { return slices.Sorted(slices.Values(slices.Concat(known.getClassValues()...))) })
	for _, i := range indices {
		row := &c.Rows[i]
		similar := known.getValues(row)
		if len(similar) == 0 && row.Outcome != model.Completed {
			similar = getAllWork()
		}
		switch {
		case isCensored(row):
			if row.Outcome == model.Cancelled {
				c.result.cancelledWork[i] = c.works[i]
			}
			c.works[i] = estimateCensoredWork(c.works[i], similar, c.perturbation.CensoredFactor)
			c.result.Rows.Censored++
		case len(similar) == 0:
			return fmt.Errorf("no query of class %q has a work_s or a run_s to stand in for those without; give at least one",
				c.Profiles[row.Profile].Class)
		default:
			c.works[i] = getMedian(similar)
			c.result.Rows.Imputed++
		}
	}
	return nil
}

// estimateCensoredWork returns the median of the values in sorted that exceed completedWork. If there are none
// it returns completedWork times factor.
func estimateCensoredWork(completedWork model.Time, sorted []model.Time, factor float64) model.Time {
	// With a value only just above completedWork, rounding would decide whether the timeout that stopped the query fires.
	if i, _ := slices.BinarySearch(sorted, completedWork+completedWork/20+1); i < len(sorted) {
		return getMedian(sorted[i:])
	}
	return model.Time(min(factor*float64(completedWork), float64(model.MaxTime)))
}

// ListCancelledRows lists the rows that were cancelled and have only a lower bound of their work.
func (c *Calibration) ListCancelledRows() []int { return slices.Sorted(maps.Keys(c.cancelledWork)) }

// MarkAbandoned makes the users of rows, a subset of ListCancelledRows, cancel them after the recorded amount of work
// under every config. It modifies c, which must not be shared yet, since a copy would double the memory of its queries.
func (c *Calibration) MarkAbandoned(rows []int) {
	if len(rows) == 0 {
		return
	}
	c.Replay.Abandoned = make([]bool, len(c.Replay.Queries))
	for _, row := range rows {
		c.Replay.Abandoned[row], c.Replay.Queries[row].Work = true, c.cancelledWork[row]
	}
	c.Rows.Censored -= len(rows)
	c.Rows.Abandoned += len(rows)
}

// cloneQueries returns a copy whose Replay may be changed.
func (c *Calibration) cloneQueries() *Calibration {
	clone := *c
	clone.Replay = c.Replay.CloneQueries()
	return &clone
}

func (c *calibrator) hasRow(predicate func(*model.Row) bool) bool {
	for i := range c.Rows {
		if predicate(&c.Rows[i]) {
			return true
		}
	}
	return false
}
