package model_test

import (
	"math"
	"slices"
	"testing"

	"wlmsim/model"
)

func TestPredictionErrorsAreLogLogistic(t *testing.T) {
	predictor, factors := model.NewPredictor(1, 3), make([]float64, 600_000)
	for i := range factors {
		factors[i] = predictor.SampleErrorFactor(&model.Query{ID: uint64(i)})
	}
	slices.Sort(factors)
	// With a typical error of 3, the quantile at probability p equals the odds p / (1 - p).
	for _, probability := range []float64{0.005, 0.1, 0.25, 0.5, 0.75, 0.9, 0.995} {
		if actual, expected := factors[int(probability*float64(len(factors)))], probability/(1-probability); !(math.Abs(actual/expected-1) <= 0.08) {
			t.Errorf("quantile %v is %v, expected %v", probability, actual, expected)
		}
	}
	if actual := model.NewPredictor(1, 0).SampleErrorFactor(&model.Query{}); actual != 1 {
		t.Errorf("an exact predictor has an error factor of %v, expected 1", actual)
	}
}
