package model

import (
	"math"
	"sync"
)

// MixSeed hashes a key into a seed (the finaliser of SplitMix64).
func MixSeed(seed, key uint64) uint64 {
	x := seed + (key+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// SampleUniform returns a uniform variate in (0, 1) that depends only on seed and the query's ID, so that every
// config sees the same variate (common random numbers).
func (q *Query) SampleUniform(seed uint64) float64 {
	return (float64(int64(MixSeed(seed, q.ID)>>12)) + 0.5) / (1 << 52)
}

// A Predictor is an engine's estimates of a query's time or memory, with their error. The error is a
// log-logistic factor, since the published errors of real predictors have a heavier tail than a lognormal.
// It is immutable.
type Predictor struct {
	seed   uint64
	spread float64
	// factors has the factor at the midpoint of each of quantileSteps probability intervals.
	factors *[quantileSteps]float32
}

const quantileSteps = 1024

// factorsBySpread caches Predictor.factors, which take longer to compute than a short run takes.
var factorsBySpread sync.Map

// NewPredictor returns a predictor whose median multiplicative error is typical. If typical is at most 1, it has
// no error.
func NewPredictor(seed uint64, typical float64) *Predictor {
	p := &Predictor{seed: seed, spread: math.Log(max(1, typical)) / math.Log(3)}
	cached, _ := factorsBySpread.Load(p.spread)
	if p.factors, _ = cached.(*[quantileSteps]float32); p.factors == nil {
		p.factors = new([quantileSteps]float32)
		for step := range p.factors {
			p.factors[step] = float32(p.computeQuantile((float64(step) + 0.5) / quantileSteps))
		}
		factorsBySpread.Store(p.spread, p.factors)
	}
	return p
}

// IsPerfect reports whether it makes no error.
func (p *Predictor) IsPerfect() bool { return p.spread == 0 }

// SampleErrorFactor returns the ratio of the estimate for q to the true value.
func (p *Predictor) SampleErrorFactor(q *Query) float64 {
	const tail = 8 // steps at each end, which would be too coarse
	step := MixSeed(p.seed, q.ID) / (1 << 64 / quantileSteps)
	if step < tail || step >= quantileSteps-tail {
		return p.computeQuantile(q.SampleUniform(p.seed))
	}
	return float64(p.factors[step])
}

func (p *Predictor) computeQuantile(u float64) float64 { return math.Exp(p.spread * math.Log(u/(1-u))) }
