package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// estimateSpillCostPrior returns the prior mean of the spill cost if the disk bandwidth is not known. Queries that
// fill memory faster than the assumed bandwidth show it to be too low. Spilling a byte is then assumed to take as
// long as producing it.
func (l *likelihood) estimateSpillCostPrior() float64 {
	l.getPriorMeans()
	var costs []float64
	for i, r := range l.observations {
		if r.productionTime > 0 {
			costs = append(costs, math.Exp(l.residuals[i])/r.productionTime)
		}
	}
	if slices.Sort(costs); len(costs) == 0 {
		return 1
	}
	return min(1, getMedian(costs))
}

// isSpillIndependentOfWork reports whether, at the last evaluated parameters, the runs that spilled have the same
// work as the other runs of their templates. If they have more, input size confounds the estimate of the spill
// cost.
func (l *likelihood) isSpillIndependentOfWork() bool {
	const minCount, maxZScore, maxGap = 10, 3, 0.3 // the last two in units of noise
	spills := make([]bool, l.templates)
	for _, r := range l.observations {
		spills[r.template] = spills[r.template] || r.spill > 0
	}
	var spilled, fitted []float64
	for i, r := range l.observations {
		if z := min(max(l.residuals[i]/l.noise[r.template], -maxZScore), maxZScore); r.spill > 0 {
			spilled = append(spilled, z)
		} else if spills[r.template] && !r.isCensored {
			fitted = append(fitted, z)
		}
	}
	return min(len(spilled), len(fitted)) >= minCount && stat.Mean(spilled, nil)-stat.Mean(fitted, nil) < maxGap
}
