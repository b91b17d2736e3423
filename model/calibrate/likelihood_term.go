package calibrate

import (
	"math"
	"slices"

	"wlmsim/model"
)

// A likelihoodTerm holds the intermediate values of one observation's part of the cost.
type likelihoodTerm struct {
	*observation
	// speeds is by interval of the observation. delayRates has the derivative of minus the logarithm of each by the slowdown
	// of a typical query.
	speeds, delayRates []float64
	// spillShare is the share of uncontendedTime that the spill takes, and work is the rest.
	uncontendedTime, spillShare float64
	work                        workFraction
	// These are the derivatives of the cost by the integral of the speeds, and by minus the logarithm of the last speed.
	bySpeedIntegral, jacobianWeight float64
}

// computeBatchCost returns the part of the cost that is due to a batch of observations from index first, and adds its
// derivatives to gradient. Each step is a loop of its own, so that the divisions and logarithms of several observations overlap.
func (l *likelihood) computeBatchCost(first int, clusterModel *model.ClusterModel, p, gradient parameterVector) float64 {
	terms := l.terms[:min(len(l.terms), len(l.observations)-first)]
	residuals, spillCost := l.residuals[first:][:len(terms)], p.getSpillCost()
	for i := range terms {
		terms[i].observation = &l.observations[first+i]
		l.integrateSpeeds(&terms[i], clusterModel)
	}
	for i := range terms {
		t := &terms[i]
		t.spillShare = spillCost * t.spill / t.uncontendedTime
		t.work = computeWorkFraction(t.spillShare)
		residuals[i] = math.Log(t.uncontendedTime*t.work.share) - p.levels[t.template] - p.periods[t.period]
	}
	// The product is a fraction and a binary exponent, so that it cannot overflow.
	product, exponentSum := 1.0, 0
	for i := range terms {
		fraction, exponent := math.Frexp(product * l.computeInverseDensity(&terms[i], residuals[i], p, gradient))
		product, exponentSum = fraction, exponentSum+exponent
	}
	for i := range terms {
		l.addContentionGradient(&terms[i], clusterModel, p, gradient)
	}
	return math.Log(product) + float64(exponentSum)*math.Ln2
}

// integrateSpeeds sets the speeds, delayRates and uncontendedTime of t.
func (l *likelihood) integrateSpeeds(t *likelihoodTerm, clusterModel *model.ClusterModel) {
	intervals := l.intervals[t.from:t.until]
	count := len(intervals)
	if len(t.speeds) < count {
		t.speeds, t.delayRates = make([]float64, 2*count), make([]float64, 2*count)
	}
	speeds, delayRates, integral := t.speeds[:count], t.delayRates[:count], 0.0
	if l.hasPriorities {
		j := count - 1
		for _, part := range slices.Backward(t.parts) {
			for ; j >= int(part.from-t.from); j-- {
				speeds[j], delayRates[j] = intervals[j].running.getSpeed(part.weight, t.grantWidth)
				integral += intervals[j].length * speeds[j]
			}
		}
	} else {
		sensitivity, ownLoad := l.sensitivities[t.kind]*t.delay, l.loadFactors[t.kind]
		for j, load := range l.loads[t.from:][:count] {
			speed := 1 / clusterModel.ComputeSlowdown(clampNegative(load-ownLoad), sensitivity)
			speeds[j], delayRates[j] = speed, sensitivity*speed
			integral += intervals[j].length * speed
		}
	}
	t.uncontendedTime = integral * t.width
}

// computeInverseDensity returns the reciprocal of the likelihood of t, and sets the derivatives in t. It adds those by the
// level, the period and the spill cost to gradient.
func (l *likelihood) computeInverseDensity(t *likelihoodTerm, residual float64, p, gradient parameterVector) float64 {
	noise, work := l.noise[t.template], &t.work
	z := residual / noise
	tail := 1 + z*z/tailDegrees
	byResidual := (tailDegrees + 1.0) / tailDegrees * z / (tail * noise)
	// The power of tail is (tailDegrees + 1) / 2.
	jacobianWeight, inverseDensity := 1.0, tail*tail*t.uncontendedTime/(t.speeds[t.until-t.from-1]*work.spread)
	if t.isCensored {
		survival, density := computeStudentTail(z)
		jacobianWeight, inverseDensity, byResidual = 0, 1/survival, density/(survival*noise)
	}
	bySpillShare := -byResidual*work.logSlope - work.spreadSlope/work.spread
	gradient.periods[t.period] -= byResidual
	gradient.levels[t.template] -= byResidual
	gradient.all[rootSpillCost] += bySpillShare * 2 * p.all[rootSpillCost] * t.spill / t.uncontendedTime
	t.bySpeedIntegral, t.jacobianWeight = (byResidual+jacobianWeight-bySpillShare*t.spillShare)*t.width/t.uncontendedTime, jacobianWeight
	return inverseDensity
}

// addContentionGradient adds to gradient and to loadGradient the derivatives that pass through the speeds of t.
func (l *likelihood) addContentionGradient(t *likelihoodTerm, clusterModel *model.ClusterModel, p, gradient parameterVector) {
	intervals, ownLoad := l.intervals[t.from:t.until], l.loadFactors[t.kind]
	count := len(intervals)
	loads, loadGradient, speeds, delayRates := l.loads[t.from:][:count], l.loadGradient[t.from:][:count], t.speeds[:count], t.delayRates[:count]
	var linear, square, byOwnLoad float64
	for j := range intervals {
		neighborLoad, speed := loads[j]-ownLoad, speeds[j]
		if neighborLoad < 1e-9 || speed == 1 {
			continue
		}
		byLogTime := -t.bySpeedIntegral * intervals[j].length * speed
		if j == count-1 {
			byLogTime += t.jacobianWeight
		}
		byDelay := byLogTime * delayRates[j]
		byContention, byCoherency, byLoad := clusterModel.ComputeSlowdownGradient(neighborLoad)
		byLoad *= byDelay
		linear, square, byOwnLoad = linear+byDelay*byContention, square+byDelay*byCoherency, byOwnLoad+byLoad
		loadGradient[j] += byLoad
	}
	gradient.all[logContention] += linear * clusterModel.Contention
	gradient.all[rootCoherency] += square * 2 * p.all[rootCoherency]
	gradient.sensitivities[t.kind] += linear*clusterModel.Contention + square*clusterModel.Coherency
	gradient.loadFactors[t.kind] -= byOwnLoad
}

// computeStudentTail returns the survival function and the density at z of Student's t with three degrees of
// freedom.
func computeStudentTail(z float64) (survival, density float64) {
	angle := math.Atan2(math.Sqrt(tailDegrees), z)
	sin, cos := math.Sincos(angle)
	return max((angle-sin*cos)/math.Pi, 1e-15), 2 * sin * sin * sin * sin / (math.Pi * math.Sqrt(tailDegrees))
}

// workFraction is the part of an uncontended time that is not spilling.
type workFraction struct {
	// share is that part, and logSlope is minus the derivative of its logarithm by spillShare.
	share, logSlope float64
	// spread is how far the logarithm of the work moves with that of the uncontended time.
	spread, spreadSlope float64
}

// computeWorkFraction returns a smooth approximation of max(0, 1-spillShare), so that a spill longer than its query
// has a small but positive likelihood.
func computeWorkFraction(spillShare float64) workFraction {
	const smoothing = 0.01
	if spillShare == 0 {
		return workFraction{share: 1, logSlope: 1, spread: 1, spreadSlope: 1}
	}
	rest := 1 - spillShare
	logSlope := 1 / math.Sqrt(rest*rest+4*smoothing*smoothing)
	return workFraction{max((rest+1/logSlope)/2, 1e-12), logSlope, 1 + spillShare*logSlope, logSlope + spillShare*rest*logSlope*logSlope*logSlope}
}

// clampNegative is max(0, x) without NaN handling, which would double the time of the inner loop.
func clampNegative(x float64) float64 {
	if x < 0 {
		return 0
	}
	return x
}
