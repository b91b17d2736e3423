package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// Fit describes how the contention model was estimated.
type Fit struct {
	Basis Basis
	// Runs and Templates count those in the sample.
	Runs, Templates int
	// IntensityCount is how many templates have an intensity of their own.
	IntensityCount int
	// SpillFitted is true if spills of varied size gave their cost, and SpillBounded that it was lowered
	// to fit inside the recorded run times.
	SpillFitted, SpillBounded bool
	// UsesCPU is true if the model was fitted to CPU times, and IsScalingFitted if a recording of another size gave its exponent.
	UsesCPU, IsScalingFitted bool
	// HasSecondRecording is true of the result of FitJointly.
	HasSecondRecording bool
}

// A Basis is where the contention and coherency came from.
type Basis uint8

// The bases.
const (
	Given Basis = iota // the scenario set them
	Fitted
	NoRepeats // the defaults, since too few templates repeat
	NoOverlap // the defaults, since concurrency varied too little among the repeats
)

const (
	minRuns = 20
	// A parameter counts as fitted when its standard error is below this share of its default.
	maxContentionError, maxSpillError = 0.25, 0.5
	// minNoise bounds the likelihood of runs that repeat exactly, as simulated ones can.
	minNoise = 0.005
)

// freeParameters selects the parameters that the optimiser may vary. Levels and periods always vary.
type freeParameters struct{ contention, coherency, spill, intensities bool }

// fitModel estimates the parameters that the scenario's model leaves nil.
func (c *calibrator) fitModel() {
	fit, contentionModel := &c.result.Fit, &c.result.Model
	if contentionModel.Sharing == model.Ideal {
		return
	}
	if c.hasCPUTimes() {
		c.fitCPUModel()
		return
	}

	s := c.buildSample()
	free := freeParameters{contention: contentionModel.Contention == nil, coherency: contentionModel.Coherency == nil}
	free.spill = contentionModel.SpillCost == nil && s.hasSpills
	fit.Runs, fit.Templates = len(s.observations), s.templates
	if free.contention || free.coherency {
		fit.Basis = NoRepeats
	}
	if len(s.observations) < minRuns || free == (freeParameters{}) {
		return
	}
	// The fit is in terms of the recorded cluster, which need not be the one that work is measured on.
	clusterModel := contentionModel.ApplyToCluster(c.Cluster)
	delayScale := clusterModel.GetDelayScale()
	l := newLikelihood(s, max(clusterModel.Contention*delayScale, 1e-9), clusterModel.Coherency*delayScale)
	if free.spill && c.Cluster.DiskPerSecond == 0 {
		l.spillCost = l.estimateSpillCostPrior()
	}
	start := l.getInitialParameters(generic.GetOrDefault(contentionModel.SpillCost, l.spillCost))
	best := l.optimizeParameters(start, free)
	fit.SpillFitted = free.spill && l.isSpillIndependentOfWork()
	if free.spill && !fit.SpillFitted && best.getSpillCost() > l.spillCost {
		// The estimate is biased upward here, so it may lower the prior mean but not raise it.
		free.spill, contentionModel.SpillCost = false, roundParameter(l.spillCost, 1)
		best = l.optimizeParameters(start, free)
	}
	if fit.Basis == NoRepeats {
		fit.Basis = Fitted
		if l.computeStandardError(start, logContention, 1) > maxContentionError {
			fit.Basis, free.contention, free.coherency = NoOverlap, false, false
			best = l.optimizeParameters(start, free)
		}
	}
	if free.contention && !s.hasPriorities {
		best = c.fitIntensities(l, best, free)
	}
	if free.contention {
		const small = 0.01 // carried over to another node type in plain proportion
		carried := model.ContentionModel{Base: contentionModel.Base, Contention: new(small)}.ApplyToCluster(c.Cluster).Contention / small
		contentionModel.Contention = roundParameter(best.getContention()/delayScale/carried, 10)
	}
	if free.coherency {
		contentionModel.Coherency = roundParameter(best.getCoherency()/delayScale, 1)
	}
	if free.spill {
		contentionModel.SpillCost = roundParameter(best.getSpillCost(), 1000)
		fit.SpillFitted = fit.SpillFitted && l.computeStandardError(start, rootSpillCost, 2) < maxSpillError
	}
}

// roundParameter rounds x to four decimals, and clamps it to limit.
func roundParameter(x, limit float64) *float64 { return new(min(math.Round(x*1e4)/1e4, limit)) }

// fitIntensities fits an intensity for each template, and keeps them if a likelihood-ratio test is significant.
func (c *calibrator) fitIntensities(l *likelihood, base parameterVector, free freeParameters) parameterVector {
	kinds := float64(len(l.kinds) - 1)
	if kinds < 2 {
		return base
	}
	// Heavy queries run longest, so the mean intensity rises with concurrency. The default coherency represents that
	// effect in a model without intensities, so it is zero in one with them.
	free.intensities = true
	start := l.newParameterVector(slices.Clone(base.all))
	if free.coherency {
		l.coherency, start.all[rootCoherency] = 0, 0
	}
	_, baseCost := l.minimizeCost(base, freeParameters{contention: true, coherency: free.coherency, spill: free.spill})
	free.coherency = false
	mixed, mixedCost := l.minimizeCost(start, free)
	// With no real difference, the gain is at most half a chi-squared of two degrees for each kind.
	if baseCost-mixedCost < kinds+4*math.Sqrt(kinds) {
		return base
	}
	// The noise falls as the intensities improve, and then gives the data more weight against their priors.
	mixed = l.optimizeParameters(l.optimizeParameters(mixed, free), free)
	intensities := slices.Repeat([]model.Intensity{{LoadFactor: l.loadFactors[0], Sensitivity: l.sensitivities[0]}}, len(c.Templates))
	for kind, template := range l.kinds {
		intensities[template] = model.Intensity{LoadFactor: l.loadFactors[kind], Sensitivity: l.sensitivities[kind]}
	}
	c.result.Replay.Intensities, c.result.Fit.IntensityCount = intensities, int(kinds)
	return mixed
}

// getPriorMeans returns the parameters at their prior means, with zero levels and spill cost. It sets residuals to
// the logarithm of each observation's uncontended time.
func (l *likelihood) getPriorMeans() parameterVector {
	p := l.newParameterVector(nil)
	p.all[logContention], p.all[rootCoherency] = math.Log(l.contention), math.Sqrt(l.coherency)
	l.computeCost(p, l.newParameterVector(nil))
	return p
}

// getInitialParameters returns the prior means, with each template's level at its median uncontended time.
func (l *likelihood) getInitialParameters(spillCost float64) parameterVector {
	p := l.getPriorMeans()
	uncontendedTimes := make([][]float64, l.templates)
	for i, r := range l.observations {
		uncontendedTime := math.Exp(l.residuals[i])
		uncontendedTimes[r.template] = append(uncontendedTimes[r.template], max(uncontendedTime-spillCost*r.spill, uncontendedTime/10))
	}
	for template := range uncontendedTimes {
		slices.Sort(uncontendedTimes[template])
		p.levels[template] = math.Log(getMedian(uncontendedTimes[template]))
	}
	p.all[rootSpillCost] = math.Sqrt(spillCost)
	return p
}

// optimizeParameters minimises the cost under the noise estimated at p, and then re-estimates the noise.
func (l *likelihood) optimizeParameters(p parameterVector, free freeParameters) parameterVector {
	l.estimateNoise(p)
	p, _ = l.minimizeCost(p, free)
	l.estimateNoise(p)
	return p
}

// estimateNoise sets each template's noise from its residuals at p, shrunk toward that of the
// others.
func (l *likelihood) estimateNoise(p parameterVector) {
	const steps, pooledWeight = 12, 4 // the weight of the pooled noise, in observations
	l.computeCost(p, l.newParameterVector(nil))

	squares, counts := make([]float64, l.templates), make([]float64, l.templates)
	for range steps {
		clear(squares)
		clear(counts)
		for i, r := range l.observations {
			residual, noise := l.residuals[i], l.noise[r.template]
			if r.isCensored {
				residual = max(residual, 0) + noise // about where it would have ended
			}
			square := residual * residual
			squares[r.template] += square * (tailDegrees + 1) / (tailDegrees + square/(noise*noise))
			counts[r.template]++
		}
		pooledVariance := 0.0
		for template, n := range counts {
			pooledVariance += n * math.Log(max(squares[template]/(n-1), minNoise*minNoise))
		}
		pooledVariance = math.Exp(pooledVariance / float64(len(l.observations)))
		for template, n := range counts {
			l.noise[template] = max(minNoise, math.Sqrt((squares[template]+pooledWeight*pooledVariance)/(n-1+pooledWeight)))
		}
	}
}

// computeStepScales returns roughly how far each parameter can move for one unit of cost, or zero if it may not.
// Searching in those units takes a fraction of the steps.
func (l *likelihood) computeStepScales(free freeParameters) []float64 {
	const meanSquaredSlope = 0.2 // about the square of how far a residual moves with a parameter of the model
	precision := l.newParameterVector(nil)
	for _, r := range l.observations {
		weight := 1 / (l.noise[r.template] * l.noise[r.template])
		precision.levels[r.template] += weight
		precision.periods[r.period] += weight
		precision.sensitivities[r.kind] += weight * meanSquaredSlope
		precision.all[logContention] += weight * meanSquaredSlope
		if r.spill > 0 {
			precision.all[rootSpillCost] += weight * meanSquaredSlope
		}
	}
	precision.all[rootCoherency] = 4*precision.all[logContention] + 4/coherencyPriorStdDev
	floats.AddScaled(precision.loadFactors, precision.all[logContention]/2, l.shares)
	floats.AddConst(1/(periodPriorStdDev*periodPriorStdDev), precision.periods)
	floats.AddConst(1/(sensitivityPriorStdDev*sensitivityPriorStdDev), precision.sensitivities)
	floats.AddConst(1/(loadFactorPriorStdDev*loadFactorPriorStdDev), precision.loadFactors)
	for i, x := range precision.all {
		precision.all[i] = 1 / math.Sqrt(1+x)
	}
	for i, isFree := range [scalarCount]bool{free.contention, free.coherency, free.spill} {
		if !isFree {
			precision.all[i] = 0
		}
	}
	if !free.intensities {
		clear(precision.sensitivities)
		clear(precision.loadFactors)
	}
	return precision.all
}

// minimizeCost returns the local minimum of the cost near from, and the cost there.
func (l *likelihood) minimizeCost(from parameterVector, free freeParameters) (parameterVector, float64) {
	scales, p, gradient := l.computeStepScales(free), l.newParameterVector(nil), l.newParameterVector(nil)
	origin := slices.Clone(from.all)
	for _, i := range []int{rootCoherency, rootSpillCost} {
		if scales[i] > 0 && math.Abs(origin[i]) < scales[i] {
			origin[i] = scales[i] // the gradient by a square root is zero at zero
		}
	}
	best, minCost := slices.Clone(origin), math.Inf(1)
	var last []float64
	cost := func(x []float64) float64 {
		floats.Add(floats.MulTo(p.all, x, scales), origin)
		value := l.computeCost(p, gradient)
		last = append(last[:0], x...)
		if value < minCost {
			minCost = value
			copy(best, p.all)
		}
		return value
	}
	// An error means only that the line search made no progress. best still has the best point.
	_, _ = optimize.Minimize(optimize.Problem{Func: cost, Grad: func(into, x []float64) {
		if !slices.Equal(x, last) {
			cost(x)
		}
		floats.MulTo(into, gradient.all, scales)
	}}, make([]float64, len(origin)), &optimize.Settings{
		FuncEvaluations: 100, Converger: &optimize.FunctionConverge{Absolute: 0.02, Iterations: 3},
	}, &optimize.LBFGS{})
	return l.newParameterVector(best), minCost
}

// computeStandardError returns the standard error of one scalar parameter at p, from the Fisher information within
// templates. unitChange is the change in the quantity of interest for a unit change in parameter.
func (l *likelihood) computeStandardError(p parameterVector, parameter int, unitChange float64) float64 {
	const step = 1e-3
	gradient, perturbed := l.newParameterVector(nil), l.newParameterVector(slices.Clone(p.all))
	perturbed.all[parameter] += step
	l.computeCost(perturbed, gradient)
	shifts := slices.Clone(l.residuals)
	l.computeCost(p, gradient)
	floats.Sub(shifts, l.residuals)
	sums, counts := make([]float64, l.templates), make([]float64, l.templates)
	for i, r := range l.observations {
		sums[r.template] += shifts[i]
		counts[r.template]++
	}
	information := 0.0
	for i, r := range l.observations {
		z := (shifts[i] - sums[r.template]/counts[r.template]) / (step * unitChange * l.noise[r.template])
		if !r.isCensored {
			information += z * z * (tailDegrees + 1) / (tailDegrees + 3)
		}
	}
	return 1 / math.Sqrt(information)
}
