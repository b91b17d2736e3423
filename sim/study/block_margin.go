package study

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

// addBlockMargin widens the interval of d by the sampling error that the blocks of the recording show. For an elapsed
// time that is the error of the ratio, since a period with a worse backlog has a larger change but also a larger
// baseline. Its lower end is on a logarithmic scale, so that it stays positive.
func (d *Difference) addBlockMargin(base, other *Result, scope int, m Measure) {
	isRatio, baseWeight := m.isElapsedTime() && min(d.Base, d.Value) > 0, 1.0
	if isRatio {
		baseWeight = d.Value / d.Base
	}
	margin, skewCorrection := computeBlockMargin(computeBlockChanges(base, other, scope, m, baseWeight))
	d.Margin, d.BoundOffsets = math.Hypot(d.Margin, margin), Interval{min(0, skewCorrection), max(0, skewCorrection)}
	if isRatio && d.Margin > 0 {
		d.setBounds(d.Value*math.Exp((d.BoundOffsets.Low-d.Margin)/d.Value)-d.Base, d.GetHigh())
	}
}

// computeBlockChanges returns the pseudo-values of the measure under other less baseWeight times that under base,
// for each block that has queries of scope.
func computeBlockChanges(base, other *Result, scope int, m Measure, baseWeight float64) (changes []float64) {
	for i := range BlockCount {
		var change, n float64
		for r := range base.influences {
			if x := other.influences[r][scope].pseudoValues[m][i] - baseWeight*base.influences[r][scope].pseudoValues[m][i]; !math.IsNaN(x) {
				change, n = change+x, n+1
			}
		}
		if n > 0 {
			changes = append(changes, change/n)
		}
	}
	return changes
}

// computeBlockMargin returns the ComputeMargin of a change, and by how much skewness widens it on one side, below if
// negative. The margin is NaN if all queries are in one block.
func computeBlockMargin(changes []float64) (margin, skewCorrection float64) {
	if margin = ComputeMargin(changes); !(margin > 0) {
		return margin, 0
	}
	// A backlog that outlasts a block correlates adjacent blocks, which lowers the effective sample size.
	var products, squares float64
	mean := stat.Mean(changes, nil)
	for i, change := range changes {
		if squares += (change - mean) * (change - mean); i > 0 {
			products += (change - mean) * (changes[i-1] - mean)
		}
	}
	autocorrelation := max(0, products/squares)
	margin *= math.Sqrt((1 + autocorrelation) / (1 - autocorrelation))

	// If one block is an outlier, another recording may have a larger one. This is the wider side of Hall's
	// cubic correction of Student's interval for skewness.
	n := float64(len(changes))
	skew := stat.Moment(3, changes, nil) / math.Pow(squares/n, 1.5)
	skewCoefficient, t := math.Abs(skew)/(6*math.Sqrt(n)), getStudentQuantile(n)
	if !(skewCoefficient > 1e-6) {
		return margin, 0
	}
	correctedQuantile := (1 - math.Cbrt(1-6*skewCoefficient*(t+skewCoefficient))) / (2 * skewCoefficient)
	return margin, math.Copysign(margin*(correctedQuantile/t-1), skew)
}
