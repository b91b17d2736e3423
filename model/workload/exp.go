package workload

import "math"

const expTableBits = 7

// expTable has the powers of two from 1 up to 2, in equal ratios.
var expTable = func() (table [1 << expTableBits]float64) {
	for i := range table {
		table[i] = math.Exp2(float64(i) / float64(len(table)))
	}
	return table
}()

// applyExp replaces each x of values with exp(offset + scale*x), within a relative error of 1e-12 and between
// 1e-300 and 1e300. Unlike a loop over math.Exp, it makes no call, so the processor pipelines its iterations.
func applyExp(values []float64, offset, scale float64) {
	const (
		step        = math.Ln2 / (1 << expTableBits)
		maxExponent = 690
		rounder     = 0x1.8p52 // adding it leaves the nearest integer in the low bits
	)
	for i, x := range values {
		if x = offset + scale*x; !(math.Abs(x) < maxExponent) {
			x = math.Copysign(maxExponent, x)
		}
		rounded := x*(1/step) + rounder
		steps, rest := math.Float64bits(rounded), x-(rounded-rounder)*step
		power := math.Float64frombits(math.Float64bits(expTable[steps%(1<<expTableBits)]) + steps>>expTableBits<<52)
		values[i] = power + power*rest*(1+rest*(1.0/2+rest*(1.0/6+rest*(1.0/24))))
	}
}
