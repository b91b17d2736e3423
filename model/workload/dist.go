package workload

import (
	"encoding"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
)

// A Family is a kind of distribution.
type Family uint8

// The families.
const (
	Constant Family = iota
	Exponential
	Lognormal
	Uniform
	Pareto
	Empirical
)

var familyNames = []string{"constant", "exponential", "lognormal", "uniform", "pareto", "empirical"}

func (f Family) String() string { return familyNames[f] }

// MarshalText writes the family's name.
func (f Family) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads a family's name.
func (f *Family) UnmarshalText(text []byte) error {
	return enum.ParseInto(f, "distribution", text, familyNames)
}

// An amount is what a distribution draws.
type amount interface{ model.Time | model.Bytes }

// A Dist is a distribution of times or sizes. Which parameters apply depends on the family.
type Dist[T amount] struct {
	Family  Family    `toml:"dist,omitzero"`
	Mean    *T        `toml:"mean,omitempty"`
	CV      *float64  `toml:"cv,omitempty" range:"0,100"`
	Min     *T        `toml:"min,omitempty"`
	Max     *T        `toml:"max,omitempty"`
	Shape   *float64  `toml:"shape,omitempty" range:"1.01,1000"`
	Values  []T       `toml:"values,omitempty"`
	Weights []float64 `toml:"weights,omitempty" range:"0,1e15"`
}

// NewConstant returns the distribution that always gives value.
func NewConstant[T amount](value T) *Dist[T] { return &Dist[T]{Mean: &value} }

// UnmarshalText reads the short form of a constant, such as "20s".
func (d *Dist[T]) UnmarshalText(text []byte) error {
	*d = *NewConstant(T(0))
	return any(d.Mean).(encoding.TextUnmarshaler).UnmarshalText(text)
}

// familyParameters lists the required and the optional keys of each family.
var familyParameters = [...]struct{ required, optional []string }{
	Constant:    {required: []string{"mean"}},
	Exponential: {required: []string{"mean"}, optional: []string{"max"}},
	Lognormal:   {required: []string{"mean", "cv"}, optional: []string{"max"}},
	Uniform:     {required: []string{"min", "max"}},
	Pareto:      {required: []string{"shape"}, optional: []string{"mean", "min", "max"}},
	Empirical:   {required: []string{"values"}, optional: []string{"weights"}},
}

func (d *Dist[T]) validateFields() (diagnostics diagnostic.List) {
	if d == nil {
		return nil
	}
	k := familyParameters[d.Family]
	given := []bool{d.Mean != nil, d.CV != nil, d.Min != nil, d.Max != nil, d.Shape != nil, len(d.Values) > 0, d.Weights != nil}
	for i, key := range []string{"mean", "cv", "min", "max", "shape", "values", "weights"} {
		switch isRequired := slices.Contains(k.required, key); {
		case isRequired && !given[i]:
			diagnostics.AddError(diagnostic.MissingValue, key, "missing; dist = %q needs %q", d.Family, k.required)
		case given[i] && !isRequired && !slices.Contains(k.optional, key):
			diagnostics.AddError(diagnostic.InvalidValue, key, "not a parameter of dist = %q, which needs %q; remove it or change dist", d.Family, k.required)
		}
	}
	switch {
	case len(diagnostics) > 0:
	case d.Family == Pareto && (d.Mean == nil) == (d.Min == nil):
		diagnostics.AddError(diagnostic.InvalidValue, "", "a Pareto distribution needs either mean or min; give one of them")
	case d.Max != nil && *d.Max < max(generic.GetOrDefault(d.Min, 0), generic.GetOrDefault(d.Mean, 0)):
		diagnostics.AddError(diagnostic.InvalidValue, "max", "below the min or mean; raise it")
	case d.Weights != nil && (len(d.Weights) != len(d.Values) || slices.Max(d.Weights) == 0):
		diagnostics.AddError(diagnostic.InvalidValue, "weights", "give one weight for each of the %d values, not all zero", len(d.Values))
	}
	return diagnostics
}

// A sampler is a Dist with its sampling parameters precomputed. A nil Dist always draws zero.
type sampler struct {
	family     Family
	mean       float64 // before the cap
	a, b       float64 // lognormal: mu and sigma; uniform: min and width; Pareto: log min and 1/shape
	cap        float64
	values     []float64
	cumulative []float64
}

func (d *Dist[T]) newSampler() sampler {
	if d == nil {
		return sampler{}
	}
	s := sampler{family: d.Family, mean: float64(generic.GetOrDefault(d.Mean, 0)), cap: float64(generic.GetOrDefault(d.Max, T(model.MaxBytes)))}
	switch minimum := float64(generic.GetOrDefault(d.Min, 0)); d.Family {
	case Lognormal:
		s.b = math.Sqrt(math.Log1p(*d.CV * *d.CV))
		s.a = math.Log(s.mean) - s.b*s.b/2
	case Uniform:
		s.a, s.b = minimum, s.cap-minimum
		s.mean = distuv.Uniform{Min: minimum, Max: s.cap}.Mean()
	case Pareto:
		unitMean := distuv.Pareto{Xm: 1, Alpha: *d.Shape}.Mean()
		minimum += s.mean / unitMean
		s.a, s.b, s.mean = math.Log(minimum), 1 / *d.Shape, minimum*unitMean
	case Empirical:
		total := 0.0
		for i, value := range d.Values {
			if d.Weights == nil {
				total++
			} else {
				total += d.Weights[i]
			}
			s.values, s.cumulative = append(s.values, float64(value)), append(s.cumulative, total)
		}
		s.mean = stat.Mean(s.values, d.Weights)
	case Constant, Exponential:
	}
	return s
}

// fillSamples sets each element of out to a random value.
func (s *sampler) fillSamples(r *random, out []float64) {
	a, b, mean := s.a, s.b, s.mean
	switch s.family {
	case Constant:
		for i := range out {
			out[i] = mean
		}
	case Exponential:
		unitExponential.fillVariates(r, out)
		for i, x := range out {
			out[i] = s.applyCap(mean * x)
		}
	case Lognormal, Pareto:
		if s.family == Lognormal {
			unitNormal.fillVariates(r, out)
		} else {
			unitExponential.fillVariates(r, out)
		}
		applyExp(out, a, b)
		for i, x := range out {
			out[i] = s.applyCap(x)
		}
	case Uniform:
		for i := range out {
			out[i] = a + b*r.sampleUniform()
		}
	case Empirical:
		for i := range out {
			at, _ := slices.BinarySearch(s.cumulative, r.sampleUniform()*s.cumulative[len(s.cumulative)-1])
			out[i] = s.values[at]
		}
	}
}

// applyCap is min(x, cap) without NaN handling, which is slower.
func (s *sampler) applyCap(x float64) float64 {
	if x > s.cap {
		return s.cap
	}
	return x
}

// GetMean returns the distribution's mean, before any cap.
func (d *Dist[T]) GetMean() T { return T(d.newSampler().mean + 0.5) }

func (d *Dist[T]) isRandom() bool { return d != nil && d.Family != Constant }
