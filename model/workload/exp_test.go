package workload

import (
	"math"
	"testing"
)

func TestApplyExpAgreesWithMathExp(t *testing.T) {
	for x := -300.0; x < 300; x += 0.0137 {
		values := []float64{x}
		if applyExp(values, 1, 2); !(math.Abs(values[0]/math.Exp(1+2*x)-1) <= 1e-12) {
			t.Fatalf("exp(1 + 2*%v): actual %v, expected %v", x, values[0], math.Exp(1+2*x))
		}
	}
	values := []float64{math.Inf(-1), 1e6}
	if applyExp(values, 0, 1); !(values[0] > 0 && values[0] < 1e-299 && values[1] > 1e299 && !math.IsInf(values[1], 1)) {
		t.Errorf("actual %v for exponents out of range, expected finite positive values below 1e-299 and above 1e299", values)
	}
}
