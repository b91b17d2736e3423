package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"wlmsim/model"
)

// The work of an observation is its template's level, times a factor for its period, times noise whose logarithm
// has Student's t distribution. The heavy tails limit the influence of a cache hit or a stall.
//
// The observed variable is the end time, so the density of the uncontended time is multiplied by the speed at that
// instant (the Jacobian). Without it, a query that is long by chance, and so overlaps more others, would be
// attributed to contention. A stopped run is right-censored: omitting those would omit the runs that contention
// slowed past a timeout.
const tailDegrees = 3

// The standard deviations of the priors, which shrink weakly identified parameters toward the defaults.
const (
	contentionPriorStdDev  = 0.5 // of its logarithm
	coherencyPriorStdDev   = 0.005
	sensitivityPriorStdDev = 0.4 // of the logarithm, as are the next two
	loadFactorPriorStdDev  = 0.15
	periodPriorStdDev      = 0.1
)

// The indices of the scalar parameters in a parameterVector. Square roots keep two of them non-negative.
const (
	logContention = iota
	rootCoherency
	rootSpillCost
	scalarCount
)

// parameterVector has a value, a derivative or a scale for every parameter. The named slices alias all, and hold
// logarithms.
type parameterVector struct {
	all                                         []float64
	periods, sensitivities, loadFactors, levels []float64
}

func (s *sample) newParameterVector(all []float64) parameterVector {
	kinds := len(s.kinds)
	if all == nil {
		all = make([]float64, scalarCount+s.periods+2*kinds+s.templates)
	}
	rest := all[scalarCount+s.periods:]
	return parameterVector{all, all[scalarCount:][:s.periods], rest[:kinds], rest[kinds:][:kinds], rest[2*kinds:]}
}

func (p parameterVector) getContention() float64 { return math.Exp(p.all[logContention]) }
func (p parameterVector) getCoherency() float64  { return p.all[rootCoherency] * p.all[rootCoherency] }
func (p parameterVector) getSpillCost() float64  { return p.all[rootSpillCost] * p.all[rootSpillCost] }

// likelihood evaluates the posterior of a parameterVector on a sample.
type likelihood struct {
	*sample
	// The prior means. The standard deviation of the spill cost's prior equals its mean.
	contention, coherency, spillCost float64

	// noise is the scale of each template's residuals.
	noise []float64
	// shares is each kind's part of the run time. Intensities are relative to the mean by these, so
	// that contention stays that of a typical query.
	shares []float64

	// The results of the last call of computeCost.
	residuals                  []float64 // by observation
	sensitivities, loadFactors []float64 // by kind

	loads, loadGradient []float64          // by interval: the running load, and the derivative of the cost by it
	terms               [32]likelihoodTerm // of the current batch of observations
}

func newLikelihood(s *sample, contention, coherency float64) *likelihood {
	kinds := len(s.kinds)
	l := &likelihood{
		sample: s, contention: contention, coherency: coherency, spillCost: 1,
		noise: make([]float64, s.templates), shares: make([]float64, kinds),
		residuals: make([]float64, len(s.observations)), sensitivities: make([]float64, kinds), loadFactors: make([]float64, kinds),
		loads: make([]float64, len(s.intervals)), loadGradient: make([]float64, len(s.intervals)),
	}
	for _, r := range s.observations {
		l.shares[r.kind] += r.length
	}
	floats.Scale(1/floats.Sum(l.shares), l.shares)
	floats.AddConst(1, l.noise)
	return l
}

// computeCost returns the negative log posterior at p, up to a constant, and sets gradient.
func (l *likelihood) computeCost(p, gradient parameterVector) float64 {
	clear(gradient.all)
	clear(l.loadGradient)
	meanSensitivity, meanLoadFactor := floats.Dot(l.shares, p.sensitivities), floats.Dot(l.shares, p.loadFactors)
	for kind := range l.kinds {
		l.sensitivities[kind], l.loadFactors[kind] = math.Exp(p.sensitivities[kind]-meanSensitivity), math.Exp(p.loadFactors[kind]-meanLoadFactor)
	}
	load := 0.0
	for i := range l.intervals {
		load += l.intervals[i].change * l.loadFactors[l.intervals[i].kind]
		l.loads[i] = load
	}
	clusterModel := &model.ClusterModel{Contention: p.getContention(), Coherency: p.getCoherency()}
	if l.hasPriorities {
		for _, set := range l.runningSets {
			set.updateSpeeds(*clusterModel)
		}
	}
	cost := 0.0
	for first := 0; first < len(l.observations); first += len(l.terms) {
		cost += l.computeBatchCost(first, clusterModel, p, gradient)
	}
	// A start or an end changes the load of every later interval.
	loadDerivative := 0.0
	for i, v := range slices.Backward(l.intervals) {
		loadDerivative += l.loadGradient[i]
		gradient.loadFactors[v.kind] += loadDerivative * v.change
	}
	floats.Mul(gradient.loadFactors, l.loadFactors)
	floats.AddScaled(gradient.sensitivities, -floats.Sum(gradient.sensitivities), l.shares)
	floats.AddScaled(gradient.loadFactors, -floats.Sum(gradient.loadFactors), l.shares)
	return cost + l.computePriorPenalty(p, gradient)
}

// computePriorPenalty returns the negative log prior of p, up to a constant, and adds its derivatives to gradient.
func (l *likelihood) computePriorPenalty(p, gradient parameterVector) (cost float64) {
	addPenalty := func(gap, stdDev float64) float64 {
		cost += gap * gap / (2 * stdDev * stdDev)
		return gap / (stdDev * stdDev)
	}
	gradient.all[logContention] += addPenalty(p.all[logContention]-math.Log(l.contention), contentionPriorStdDev)
	gradient.all[rootCoherency] += addPenalty(p.getCoherency()-l.coherency, coherencyPriorStdDev) * 2 * p.all[rootCoherency]
	gradient.all[rootSpillCost] += addPenalty(p.getSpillCost()-l.spillCost, l.spillCost) * 2 * p.all[rootSpillCost]
	for i := range p.periods {
		gradient.periods[i] += addPenalty(p.periods[i], periodPriorStdDev)
	}
	for i := range p.sensitivities {
		gradient.sensitivities[i] += addPenalty(p.sensitivities[i], sensitivityPriorStdDev)
		gradient.loadFactors[i] += addPenalty(p.loadFactors[i], loadFactorPriorStdDev)
	}
	return cost
}
