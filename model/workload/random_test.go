package workload

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Pearson's test on bins of equal probability, with the last bin subdivided so that the tail is tested too.
func TestZigguratSamplersMatchDistributions(t *testing.T) {
	const sampleCount = 2_000_000
	binEdges := []float64{0.9995, 0.9999, 0.99998, 1}
	for i := range 1000 {
		binEdges = append(binEdges, float64(i)/1000)
	}
	slices.Sort(binEdges)
	for _, c := range []struct {
		z   *ziggurat
		cdf func(float64) float64
	}{{unitExponential, distuv.Exponential{Rate: 1}.CDF}, {unitNormal, distuv.UnitNormal.CDF}} {
		r, samples := newRandom(1, forWork), make([]float64, sampleCount)
		c.z.fillVariates(&r, samples)
		actual, expected := make([]float64, len(binEdges)-1), make([]float64, len(binEdges)-1)
		for _, x := range samples {
			binIndex, _ := slices.BinarySearch(binEdges, c.cdf(x))
			actual[binIndex-1]++
		}
		for i := range expected {
			expected[i] = sampleCount * (binEdges[i+1] - binEdges[i])
		}
		if p := (distuv.ChiSquared{K: float64(len(actual) - 1)}).Survival(stat.ChiSquare(actual, expected)); !(p >= 0.001) {
			t.Errorf("%T: the goodness-of-fit test has a p-value of %.2g, expected at least 0.001", c.z.density, p)
		}
		if r := stat.Correlation(samples[1:], samples[:sampleCount-1], nil); !(math.Abs(r) <= 4/math.Sqrt(sampleCount)) {
			t.Errorf("%T: the lag-1 autocorrelation is %.2g, expected about 0", c.z.density, r)
		}
	}
}
