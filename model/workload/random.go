package workload

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/stat/distuv"

	"wlmsim/model"
)

// The purposes that have a random stream of their own.
const (
	forArrivals = iota
	forWork
	forMemory
	forCycles
	forClients
	forTies
)

// A random is a stream of the wyrand generator, which passes BigCrush in a few instructions. Variates come
// a batch at a time: through math/rand, which calls its source by an interface, they were a sixth of a run.
type random uint64

func newRandom(seed, purpose uint64) random { return random(model.MixSeed(seed, purpose)) }

func (r random) nextUint64() (random, uint64) {
	r += 0xa0761d6478bd642f
	high, low := bits.Mul64(uint64(r), uint64(r)^0xe7037ed1a0b428db)
	return r, high ^ low
}

// sampleUniform returns a variate in (0, 1).
func (r *random) sampleUniform() float64 {
	var drawn uint64
	*r, drawn = r.nextUint64()
	return (float64(int64(drawn>>12)) + 0.5) / (1 << 52)
}

// A density is a probability density that decreases for x >= 0.
type density interface {
	Prob(x float64) float64
	Survival(x float64) float64
	Quantile(p float64) float64
}

// A ziggurat draws exactly from a density by covering it with layers of equal area (Marsaglia and Tsang,
// 2000). Nearly every draw lands in the part of its layer that lies wholly under the curve.
type ziggurat struct {
	density
	// edges holds the width of each layer, from the bottom up, and heights the density there. The bottom
	// layer's width includes its tail.
	edges, heights [layers + 1]float64
	// A draw's top 53 bits give its offset within its layer. zeroOffset is the offset of x = 0.
	zeroOffset int64
	layers     [layers]layer
}

// A layer accepts the acceptCount offsets from acceptStart on without a test, since they are wholly under the curve.
type layer struct {
	acceptStart, acceptCount uint64
	scale                    float64
}

const layers = 256

// The tails start where the top layer comes out with the same area as the rest.
var (
	unitExponential = newZiggurat(distuv.Exponential{Rate: 1}, 7.69711747013104972, 0, func(y float64) float64 { return -math.Log(y) })
	unitNormal      = newZiggurat(distuv.UnitNormal, 3.6541528853610088, 1<<52, func(y float64) float64 {
		return math.Sqrt(-2 * math.Log(y))
	})
)

// newZiggurat takes the inverse of the density, scaled to be 1 at zero.
func newZiggurat(d density, tail float64, zeroOffset int64, inverse func(float64) float64) *ziggurat {
	z, area := &ziggurat{density: d, zeroOffset: zeroOffset}, tail*d.Prob(tail)+d.Survival(tail)
	z.edges[0], z.edges[1] = area/d.Prob(tail), tail
	for i := 1; i < layers-1; i++ {
		z.edges[i+1] = inverse((d.Prob(z.edges[i]) + area/z.edges[i]) / d.Prob(0))
	}
	for i, edge := range z.edges {
		z.heights[i] = d.Prob(edge)
	}
	for i := range z.layers {
		share := z.edges[i+1] / z.edges[i]
		z.layers[i] = layer{uint64(float64(zeroOffset) * (1 - share)), uint64(0x1p53 * share), z.edges[i] / float64(1<<53-zeroOffset)}
	}
	return z
}

// fillVariates sets each element of out to a variate.
func (z *ziggurat) fillVariates(r *random, out []float64) {
	for out = z.fillInside(r, out); len(out) > 0; out = z.fillInside(r, out) {
		var drawn uint64
		*r, drawn = r.nextUint64()
		switch i, x := drawn%layers, z.layers[drawn%layers].getPoint(drawn, z.zeroOffset); {
		case i == 0:
			out[0], out = math.Copysign(z.Quantile(min(1-r.sampleUniform()*z.Survival(z.edges[1]), 1-0x1p-53)), x), out[1:]
		case z.heights[i]+r.sampleUniform()*(z.heights[i+1]-z.heights[i]) < z.Prob(x):
			out[0], out = x, out[1:]
		}
	}
}

func (l *layer) getPoint(drawn uint64, zeroOffset int64) float64 {
	return float64(int64(drawn>>11)-zeroOffset) * l.scale
}

// fillInside stops before the first variate that may be above the density, and returns the rest of out. It calls
// nothing, so that its loop stays in registers.
func (z *ziggurat) fillInside(r *random, out []float64) []float64 {
	state, table, zeroOffset := *r, &z.layers, z.zeroOffset
	for i := range out {
		after, drawn := state.nextUint64()
		l := &table[drawn%layers]
		if drawn>>11-l.acceptStart >= l.acceptCount {
			*r = state
			return out[i:]
		}
		state, out[i] = after, l.getPoint(drawn, zeroOffset)
	}
	*r = state
	return nil
}
