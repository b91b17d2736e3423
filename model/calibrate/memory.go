package calibrate

import (
	"maps"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat/distuv"

	"wlmsim/model"
)

// A need that the recording does not give is lognormal around a median in proportion to the query's
// work. These are our assumptions: no vendor publishes the need of a query that did not spill.
const (
	// needPerWork is that median, as a share of what the cluster's disks move while the query works.
	// The recording's own spills and needs correct it, class by class.
	needPerWork = 0.25
	// needSpread is the standard deviation of the logarithm, both of a need and of the prior of that median.
	needSpread = 1.0
	needDraws  = 256
)

// estimateGrants estimates the memory grant of each profile. If the engine sizes grants by need, the mean grant is
// at most an equal share at peak concurrency.
func (c *calibrator) estimateGrants() {
	peak := 0
	for _, grant := range c.Grants {
		if grant.MinMemory < grant.MaxMemory && peak == 0 {
			peak = max(1, c.computePeakConcurrency())
		}
		c.grantByProfile = append(c.grantByProfile, min(grant.MaxMemory, max(grant.MinMemory, grant.Pool/model.Bytes(max(1, peak)))))
	}
	c.slotMemoryByQueue = make([]model.Bytes, max(1, len(c.Queues)))
	for i, name := range c.Queues {
		c.slotMemoryByQueue[i] = c.Slots[name]
	}
}

// getGrant returns the memory that a row ran with, and the most that the recorded config would give it.
func (c *calibrator) getGrant(row *model.Row) (heldMemory, maxMemory model.Bytes) {
	if slot := c.slotMemoryByQueue[row.Queue]; slot > 0 && c.Queues[row.Queue] != c.Grants[row.Profile].Queue {
		return slot, slot // it hopped, or was routed by something that the trace does not show
	}
	return c.grantByProfile[row.Profile], c.Grants[row.Profile].MaxMemory
}

// getNeed returns the memory that a row is known to have needed, or model.Unknown.
func (c *calibrator) getNeed(row *model.Row) model.Bytes {
	if row.Memory != model.Unknown || row.Spill <= 0 {
		return row.Memory
	}
	heldMemory, _ := c.getGrant(row)
	return c.result.clampNeed(row, min(heldMemory+row.Spill, model.MaxBytes))
}

// getSpill returns the spill whose cost is in a row's run time. A need that we inferred counts only as far
// as a replay would spill it again, or else the replay would omit that cost.
func (c *calibrator) getSpill(row *model.Row) model.Bytes {
	if row.Memory != model.Unknown && row.Spill != model.Unknown {
		return row.Spill
	}
	need := c.getNeed(row)
	if need <= 0 {
		return 0
	}
	_, maxMemory := c.getGrant(row)
	return max(0, need-maxMemory)
}

// iterateNeeds yields the index and the memory need of every row. A row with work_s and no need to impute has a need of
// zero, as a synthetic class does.
func (c *calibrator) iterateNeeds(yield func(int, model.Bytes) bool) {
	c.result.SpillsRecorded = c.hasRow(func(row *model.Row) bool { return row.Memory != model.Unknown || row.Spill != model.Unknown })
	hasRunTime := func(row *model.Row) bool { return row.Run > 0 && row.Work == model.Unknown }
	rates, draws := c.estimateNeedRates(), listLognormalQuantiles()
	var similar *imputer[model.Bytes]
	if c.result.SpillsRecorded {
		// A row that fitted counts as zero, so a median above zero means that most needs are known.
		similar = newImputer(c, func(row *model.Row) bool { return row.Memory == model.Unknown }, func(i int) (model.Bytes, bool) {
			need := c.getNeed(&c.Rows[i])
			return max(0, need), need != model.Unknown || hasRunTime(&c.Rows[i])
		})
	}
	estimateNeed := func(i int) (need model.Bytes) {
		row := &c.Rows[i]
		heldMemory, _ := c.getGrant(row)
		if similar != nil && (!hasRunTime(row) || len(similar.byTemplate[row.Template]) > 0) {
			if needs := similar.getValues(row); len(needs) > 0 {
				need = needs[(len(needs)-1)/2]
			}
		}
		switch {
		case need > 0 && hasRunTime(row):
			need = min(need, heldMemory)
		case need == 0 && row.Work == model.Unknown && c.result.Rows.Timed > 0:
			if grant := &c.Grants[row.Profile]; !c.result.SpillsRecorded && grant.MinMemory == grant.MaxMemory {
				heldMemory = model.Bytes(float64(heldMemory) * c.perturbation.MaxNeedShare)
			}
			need = drawNeed(draws, &model.Query{ID: uint64(i), Work: c.works[i]}, rates[c.classByProfile[row.Profile]], heldMemory)
			c.result.Rows.Drawn++
		}
		return c.result.clampNeed(row, need)
	}
	for i := range c.Rows {
		need := c.getNeed(&c.Rows[i])
		if need == model.Unknown {
			need = estimateNeed(i)
		}
		if !yield(i, need) {
			return
		}
	}
	c.result.MemoryEvidence = c.result.SpillsRecorded && 20*c.result.Rows.Drawn <= len(c.Rows)
}

// isNeedScalable reports whether a row's need is an estimate on which its grant depends.
func (c *Calibration) isNeedScalable(row *model.Row) bool {
	return row.Memory == model.Unknown && row.Work == model.Unknown && c.Options.Grants[row.Profile].MinMemory < c.Options.Grants[row.Profile].MaxMemory
}

// HasScalableNeeds reports whether ScaleNeeds would change what the recorded config grants.
func (c *Calibration) HasScalableNeeds() bool {
	return c.Rows.Timed > 0 && slices.ContainsFunc(c.Replay.Recording.Rows, func(row model.Row) bool { return c.isNeedScalable(&row) })
}

// ScaleNeeds multiplies the estimated part of the needs of some of the replay's queries.
func (c *Calibration) ScaleNeeds(queries []model.Query, factor float64) {
	for i := range queries {
		if q, row := &queries[i], &c.Replay.Recording.Rows[queries[i].ID]; c.isNeedScalable(row) && q.Memory > 0 {
			spill := max(0, row.Spill)
			q.Memory = spill + min(max(model.MiB, model.Bytes(factor*float64(q.Memory-spill))),
				max(q.Memory-spill, c.Options.Grants[row.Profile].MaxMemory))
			q.Memory = c.clampNeed(row, q.Memory)
		}
	}
}

// listLognormalQuantiles returns equally probable multiples of a median, in ascending order.
func listLognormalQuantiles() []float64 {
	draws := make([]float64, needDraws)
	for i := range draws {
		draws[i] = distuv.LogNormal{Sigma: needSpread}.Quantile((float64(i) + 0.5) / needDraws)
	}
	return draws
}

// drawNeed draws from the part of the distribution that fits in the grant.
func drawNeed(draws []float64, q *model.Query, rate float64, grant model.Bytes) model.Bytes {
	median := min(rate*float64(q.Work), float64(grant))
	fittingCount := len(draws)
	if median*draws[fittingCount-1] > float64(grant) {
		fittingCount, _ = slices.BinarySearch(draws, float64(grant)/median)
	}
	const seed = 0x6e656564 // the same under every seed, since a recording is one sample
	return min(grant, max(model.MiB, model.Bytes(median*draws[int(q.SampleUniform(seed)*float64(fittingCount))])))
}

// estimateNeedRates returns the maximum a posteriori median need per microsecond of work for each class. Known
// needs are exact observations, and the grants of queries that did not spill are upper bounds.
func (c *calibrator) estimateNeedRates() []float64 {
	const maxSampleSize = 20_000
	const steps, step = 1 << 10, 1.0 / 32
	// exact has logarithms of rates, and boundCounts counts them by their nearest multiple of step.
	type evidence struct {
		exact       []float64
		boundCounts map[int32]float64
	}
	classes := make([]evidence, len(c.classes))
	for i := 0; i < len(c.Rows); i += 1 + len(c.Rows)/maxSampleSize {
		row, work := &c.Rows[i], float64(c.works[i])
		if e, need := &classes[c.classByProfile[row.Profile]], c.getNeed(row); work > 0 && need > 0 {
			e.exact = append(e.exact, math.Log(float64(need)/work))
		} else if heldMemory, _ := c.getGrant(row); work > 0 && heldMemory > 0 && row.Spill == 0 {
			if e.boundCounts == nil {
				e.boundCounts = map[int32]float64{}
			}
			e.boundCounts[int32(math.Round(math.Log(float64(heldMemory)/work)/step))]++
		}
	}
	priorMean := math.Log(needPerWork * c.Model.Base.GetBandwidth() / float64(model.Second))
	rates := make([]float64, len(classes))
	for class, e := range classes {
		bounds := slices.Sorted(maps.Keys(e.boundCounts))
		getLogRate := func(i int) float64 { return priorMean + float64(i-steps/2)*step }
		rates[class] = math.Exp(getLogRate(sort.Search(steps, func(i int) bool {
			gradient := (priorMean - getLogRate(i)) / needSpread
			for _, x := range e.exact {
				gradient += (x - getLogRate(i)) / needSpread
			}
			for _, bound := range bounds {
				if z := max(-20, (float64(bound)*step-getLogRate(i))/needSpread); z < 6 {
					gradient -= e.boundCounts[bound] * distuv.UnitNormal.Prob(z) / distuv.UnitNormal.CDF(z)
				}
			}
			return gradient <= 0
		})))
	}
	return rates
}

// WithScaledNeeds returns a copy in which the estimated memory needs are multiplied by factor.
func (c *Calibration) WithScaledNeeds(factor float64) *Calibration {
	changed := c.cloneQueries()
	changed.NeedScale = factor
	c.ScaleNeeds(changed.Replay.Queries, factor)
	return changed
}
