package study

import (
	"math"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"wlmsim/sim/metrics"
)

// A Measure is a metric on which configs are compared.
type Measure uint8

// The measures.
const (
	MeanResponse Measure = iota
	P95Response
	MeanWait
	JobDuration
	FailedShare
	SpilledShare
	Throughput
	Cost
	MeasureCount // how many there are
)

func (m Measure) String() string {
	return [...]string{"mean response", "p95 response", "mean wait", "mean job duration", "not completed", "spilled", "throughput", "cost"}[m]
}

// IsTime reports whether m is in seconds.
func (m Measure) IsTime() bool { return m <= JobDuration }

// isElapsedTime reports whether m is the time from the start of a query or a job to its end.
func (m Measure) isElapsedTime() bool {
	return m == MeanResponse || m == P95Response || m == JobDuration
}

// ComputeFrom returns the measure for one scope of a summary, or NaN if no query gives it a value.
// Scope 0 is all queries, and scope i+1 is class i.
func (m Measure) ComputeFrom(s *metrics.Summary, scope int) float64 {
	stats := GetScopeStats(s, scope)
	switch {
	case m == Cost:
		return s.GetCost()
	case m == Throughput:
		return stats.GetThroughput()
	case stats.CountArrived() == 0:
		return math.NaN()
	case m == JobDuration && (scope == 0 || !stats.HasLargeJobs()):
		return math.NaN()
	case m == JobDuration:
		return metrics.Mean.ComputeIfSupported(stats.GetJobs().Duration)
	case m == FailedShare:
		return stats.GetShare(stats.CountFailed())
	case m == SpilledShare:
		return stats.GetShare(stats.Spilled)
	case stats.Response.GetCount() == 0:
		return math.NaN()
	case m == MeanResponse:
		return stats.Response.GetMean()
	case m == P95Response:
		return metrics.P95.ComputeFrom(&stats.Response)
	default:
		return stats.Wait.GetMean()
	}
}

// GetScopeStats returns the stats of all queries for scope 0, and of class i for scope i+1.
func GetScopeStats(s *metrics.Summary, scope int) *metrics.Stats {
	if scope == 0 {
		return &s.Total
	}
	return &s.Classes[scope-1].Stats
}

// A Sample is every measure of one replication, by scope.
type Sample [][MeasureCount]float64

func newSample(s *metrics.Summary) Sample {
	sample := make(Sample, 1+len(s.Classes))
	for scope := range sample {
		for m := range MeasureCount {
			sample[scope][m] = m.ComputeFrom(s, scope)
		}
	}
	return sample
}

// A Verdict is the result of comparing a config with the baseline on one measure.
type Verdict uint8

// The verdicts.
const (
	Same        Verdict = iota // below the threshold of practical significance
	WithinNoise                // the interval includes zero
	Better
	Worse
	Inconclusive // nothing to base an interval on
	Unknown      // the model ensemble disagrees, or the replay does not match the recording
)

func (v Verdict) String() string {
	return [...]string{"same", "within noise", "better", "worse", "unsure", "unknown"}[v]
}

// A Difference is a config's value of a measure against the baseline's.
type Difference struct {
	Base, Value float64
	// Margin is half the width of the 95% interval around Value - Base: zero if nothing in the
	// experiment is random, and NaN if it cannot be estimated.
	Margin float64
	// BoundOffsets are added to the two ends of that interval. They account for skewness among a recording's
	// blocks, and for the model ensemble.
	BoundOffsets Interval
	Verdict      Verdict
}

// GetChange returns the config's value less the baseline's.
func (d Difference) GetChange() float64 { return d.Value - d.Base }

// GetLow returns the lower end of the 95% interval of the change. No measure falls below zero.
func (d Difference) GetLow() float64 { return max(-d.Base, d.GetChange()-d.Margin+d.BoundOffsets.Low) }

// GetHigh returns its upper end.
func (d Difference) GetHigh() float64 { return d.GetChange() + d.Margin + d.BoundOffsets.High }

// IsSymmetric reports whether the interval is the change plus and minus Margin.
func (d Difference) IsSymmetric() bool { return d.BoundOffsets == Interval{} && !(d.Margin > d.Value) }

func (d *Difference) setBounds(low, high float64) {
	if !math.IsNaN(d.Margin) && (low != d.GetLow() || high != d.GetHigh()) {
		d.BoundOffsets = Interval{low - (d.GetChange() - d.Margin), high - (d.GetChange() + d.Margin)}
	}
}

// A Comparison is one config against the baseline, by scope and measure.
type Comparison [][MeasureCount]Difference

// CompareResults pairs the replications of two results of this experiment. Both simulate the same queries, so
// most of the noise in each cancels. With a recording, its blocks of time are paired too.
func (x *Experiment) CompareResults(base, other *Result) Comparison {
	comparison := make(Comparison, 1+len(base.Classes))
	for scope := range comparison {
		for m := range MeasureCount {
			var changes []float64
			for i := range base.Samples {
				if change := other.Samples[i][scope][m] - base.Samples[i][scope][m]; !math.IsNaN(change) {
					changes = append(changes, change)
				}
			}
			d := Difference{Base: m.ComputeFrom(base.Summary, scope), Value: m.ComputeFrom(other.Summary, scope), Margin: ComputeMargin(changes)}
			if len(changes) == 1 && !x.Load.IsRandom() {
				d.Margin = 0
			}
			if base.influences[0] != nil && m < Throughput {
				d.addBlockMargin(base, other, scope, m)
				d.applySignTest(base, other, scope, m)
			}
			d.Verdict = d.getVerdict(m)
			if m == P95Response {
				d.dropUnsupportedP95(&GetScopeStats(base.Summary, scope).Response, &GetScopeStats(other.Summary, scope).Response, x.Replications)
			}
			d.applyModelUncertainty(base, other, scope, m)
			if !x.MatchesRecording() || m.isElapsedTime() && !d.IsSignificant() && hasOtherProcessor(base.Cluster, other.Cluster) {
				d.Verdict = Unknown
			}
			comparison[scope][m] = d
		}
	}
	return comparison
}

// ComputeMargin returns half the width of the 95% Student interval for the mean of values, or NaN for fewer than two.
func ComputeMargin(values []float64) float64 {
	n := float64(len(values))
	if n < 2 {
		return math.NaN()
	}
	return getStudentQuantile(n) * stat.StdErr(stat.StdDev(values, nil), n)
}

// getStudentQuantile returns the half-width, in standard errors, of the 95% interval of the mean of n values.
func getStudentQuantile(n float64) float64 {
	return distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975)
}

// negligibleChange is the precision of a percentile, and the least relative change of practical significance.
const negligibleChange = 0.005

func (d Difference) getVerdict(m Measure) Verdict {
	change := d.GetChange()
	switch {
	case math.IsNaN(change):
		return Inconclusive
	case math.Abs(change) <= negligibleChange*math.Abs(d.Base) && !(d.Margin > negligibleChange*math.Abs(d.Base)):
		return Same
	case math.IsNaN(d.Margin):
		return Inconclusive
	case d.GetLow() <= 0 && d.GetHigh() >= 0:
		return WithinNoise
	case (change > 0) == (m == Throughput):
		return Better
	}
	return Worse
}

// dropUnsupportedP95 removes a p95, or its interval, that too few queries support.
func (d *Difference) dropUnsupportedP95(before, after *metrics.Histogram, replications int) {
	d.Base, d.Value = metrics.P95.ComputeIfSupported(before), metrics.P95.ComputeIfSupported(after)
	// The interval comes from each replication's own p95.
	countPerReplication := min(before.GetCount(), after.GetCount()) / int64(replications)
	if math.IsNaN(d.GetChange()) || d.Margin > 0 && !metrics.P95.IsSupported(countPerReplication) {
		d.Margin, d.Verdict = math.NaN(), Inconclusive
	}
}

// IsSignificant reports whether the verdict is Better or Worse.
func (d Difference) IsSignificant() bool { return d.Verdict == Better || d.Verdict == Worse }
