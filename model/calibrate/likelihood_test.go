package calibrate

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"wlmsim/model"
)

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	for _, weight := range []float64{1, 3} {
		random := rand.New(rand.NewPCG(1, 2))
		recording := &model.Recording{Profiles: make([]model.Profile, 2), Templates: []string{"", "a", "b", "c"}}
		for i := range 100 {
			recording.Rows = append(recording.Rows, model.Row{
				Arrival: model.Time(i) * model.Second, Run: model.FromSeconds(1 + 4*random.ExpFloat64()), Work: model.Unknown,
				Spill: model.Bytes(i%3) * 50 * model.MiB, Template: random.Int32N(4), Profile: random.Int32N(2),
				Outcome: model.Outcome(i % 5 / 4), // every fifth is cancelled
			})
		}
		cluster := model.Cluster{Nodes: 1, Cores: 2, Slices: 2}
		c := &calibrator{Recording: recording,
			Model: model.ContentionModel{Base: cluster}, Cluster: cluster,
			Grants: []Grant{
				{Weight: 1, Width: 1}, {Weight: weight, Width: 1, WeightSteps: []WeightStep{{2 * model.Second, 1}}},
			}}
		c.estimateGrants()
		c.resolveClusterSizes()
		l := newLikelihood(c.buildSample(), 0.5, 0.005)
		parameters, gradient := l.getInitialParameters(1), l.newParameterVector(nil)
		for i := range parameters.all {
			parameters.all[i] += 0.1 * random.NormFloat64()
		}
		if l.hasPriorities { // intensities are not fitted under priorities
			clear(parameters.sensitivities)
			clear(parameters.loadFactors)
		}
		l.computeCost(parameters, gradient)
		expected := fd.Gradient(nil, func(x []float64) float64 { return l.computeCost(l.newParameterVector(x), l.newParameterVector(nil)) }, parameters.all,
			&fd.Settings{Formula: fd.Central})
		if l.hasPriorities {
			copy(gradient.sensitivities, l.newParameterVector(expected).sensitivities)
			copy(gradient.loadFactors, l.newParameterVector(expected).loadFactors)
		}
		for i := range expected {
			if !(math.Abs(gradient.all[i]-expected[i]) <= 1e-4*(1+math.Abs(expected[i]))) {
				t.Errorf("weight %v: gradient[%d] is %v, expected %v", weight, i, gradient.all[i], expected[i])
			}
		}
	}
}
