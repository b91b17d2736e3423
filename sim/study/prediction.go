package study

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
)

// An Interval is a closed range of values.
type Interval struct{ Low, High float64 }

// A distance quantifies the difference between a prediction and a reference, which is usually the recording.
type distance struct {
	// displacement is the absolute change in mean wait plus that in mean run time, over the larger mean response.
	displacement float64
	// concurrency and clusterSize are absolute logarithms of the ratios of peak concurrency and of workers.
	concurrency, clusterSize float64
	// hasOtherProcessor is true for another node family, whose speed per core is not modelled.
	hasOtherProcessor bool
	// hasOtherScaling is true if only one side runs queries on added clusters, which help less than modelled.
	hasOtherScaling bool
}

// computeResidual returns the model error that the ensemble does not span, as a logarithm. It is zero at no distance.
func computeResidual(d distance) float64 {
	const perDisplacement, perConcurrency, perClusterSize, otherProcessor = 0.1, 0.02, 0.1, 0.4
	residual := math.Hypot(d.displacement*(perDisplacement+perConcurrency*d.concurrency), perClusterSize*d.clusterSize)
	if d.hasOtherScaling {
		const perScaledDisplacement = 0.5
		residual = math.Hypot(residual, perScaledDisplacement*d.displacement)
	}
	if d.hasOtherProcessor {
		return math.Hypot(residual, otherProcessor)
	}
	return residual
}

// computeDrift returns the error, as a logarithm, that comes from the changing speed of a real warehouse: two
// recordings of one config differ by 7 to 30%. It cancels in a comparison, so only prediction intervals have it.
// It is zero for the recording itself, and complete once the workload's displacement is material.
func computeDrift(total distance) float64 {
	const drift, materialDisplacement = 0.21, 0.2
	return drift * min(1, (total.displacement+total.clusterSize)/materialDisplacement)
}

// An operatingPoint is what a distance is measured between.
type operatingPoint struct {
	wait, response    *metrics.Histogram
	peakConcurrency   int
	cluster           model.Cluster
	usesAddedClusters bool
}

func (r *Result) getOperatingPoint(scope int) operatingPoint {
	stats := GetScopeStats(r.Summary, scope)
	point := operatingPoint{wait: &stats.Wait, response: &stats.Response, cluster: r.Cluster}
	for _, group := range r.Groups {
		point.usesAddedClusters = point.usesAddedClusters || point.peakConcurrency > 0 && group.PeakRunning > 0
		point.peakConcurrency = max(point.peakConcurrency, group.PeakRunning)
	}
	return point
}

func measureDistance(a, b operatingPoint) distance {
	getLogRatio := func(x, y int) float64 { return math.Abs(math.Log(float64(max(1, x)) / float64(max(1, y)))) }
	waitChange, responseChange := a.wait.GetMean()-b.wait.GetMean(), a.response.GetMean()-b.response.GetMean()
	return distance{
		displacement:      metrics.DivideOrZero(math.Abs(waitChange)+math.Abs(responseChange-waitChange), max(a.response.GetMean(), b.response.GetMean())),
		concurrency:       getLogRatio(a.peakConcurrency, b.peakConcurrency),
		clusterSize:       getLogRatio(a.cluster.CountWorkers(), b.cluster.CountWorkers()),
		hasOtherProcessor: hasOtherProcessor(a.cluster, b.cluster),
		hasOtherScaling:   a.usesAddedClusters != b.usesAddedClusters,
	}
}

// A Prediction holds the 90% prediction intervals of one scope's response time, in seconds, on the same arrivals.
type Prediction struct {
	Mean, P95 Interval
	// residual is the logarithm by which the ensemble's spread of the mean was widened.
	residual float64
}

// GetInterval returns the interval of metrics.Mean or of metrics.P95.
func (p *Prediction) GetInterval(statistic metrics.Statistic) Interval {
	if statistic == metrics.Mean {
		return p.Mean
	}
	return p.P95
}

// GetPrediction returns the intervals of scope, or nil without recorded times or completed queries.
func (r *Result) GetPrediction(scope int) *Prediction {
	if r.predictions == nil {
		return nil
	}
	return r.predictions[scope]
}

// addPredictions sets the prediction intervals of r from its Members, and checks its objectives against them.
func (x *Experiment) addPredictions(r *Result) {
	r.predictions = make([]*Prediction, 1+len(r.Classes))
	for scope := range r.predictions {
		if GetScopeStats(r.Summary, scope).Response.GetCount() > 0 {
			r.predictions[scope] = x.buildPrediction(r, scope)
		}
	}
	r.Measurement = x.chooseMeasurement(r)
	for i := range r.Checks {
		if !x.MatchesRecording() || !r.isCheckRobust(i) {
			r.Checks[i].Met, r.Checks[i].Unknown = false, true
		}
	}
}

func (x *Experiment) buildPrediction(r *Result, scope int) *Prediction {
	reference := &x.Replay.Score.Total
	if scope > 0 {
		if class := x.Replay.Score.FindClass(r.Classes[scope-1].Name); class != nil {
			reference = class
		}
	}
	var residual, drift float64
	if r.Members != nil {
		measureFrom := func(scope int, recorded *replay.ScopeScore) distance {
			return measureDistance(r.getOperatingPoint(scope), operatingPoint{
				&recorded.Predicted.Wait, &recorded.Predicted.Response, x.Replay.PeakConcurrency, x.Replay.Input.Candidate.Cluster, x.Replay.HasAddedClusters,
			})
		}
		residual, drift = computeResidual(measureFrom(scope, reference)), computeDrift(measureFrom(0, &x.Replay.Score.Total))
	}
	// The replay's own error carries over to every prediction.
	addReplayError := func(statistic metrics.Statistic) float64 {
		if ratio := reference.GetRatio(statistic); !math.IsNaN(ratio) {
			return math.Hypot(residual, math.Log(replay.ComputeQError(ratio)))
		}
		return residual
	}
	computeInterval := func(m Measure, residual float64) Interval {
		central := m.ComputeFrom(r.Summary, scope)
		spread := computeSpread(central, len(r.Members), func(i int) float64 { return m.ComputeFrom(r.Members[i].Summary, scope) })
		if !(spread.Low > 0) {
			return spread
		}
		// The errors are independent, so their logarithms add in quadrature.
		other := math.Hypot(residual, drift)
		return Interval{
			central * math.Exp(-math.Hypot(math.Log(central/spread.Low), other)), central * math.Exp(math.Hypot(math.Log(spread.High/central), other)),
		}
	}
	return &Prediction{computeInterval(MeanResponse, addReplayError(metrics.Mean)), computeInterval(P95Response, addReplayError(metrics.P95)), residual}
}

// computeSpread returns the range of central and of the members' values that are not NaN.
func computeSpread(central float64, memberCount int, getValue func(member int) float64) Interval {
	spread := Interval{central, central}
	for i := range memberCount {
		if value := getValue(i); !math.IsNaN(value) {
			spread = Interval{min(spread.Low, value), max(spread.High, value)}
		}
	}
	return spread
}

// isCheckRobust reports whether the objective at index has the same outcome under every member, and for a time
// also when the residual is added.
func (r *Result) isCheckRobust(index int) bool {
	check := r.Checks[index]
	if slices.ContainsFunc(r.Members, func(member *Result) bool { return member.Checks[index].Met != check.Met }) {
		return false
	}
	prediction := r.predictions[1+slices.IndexFunc(r.Classes, func(c metrics.Class) bool { return c.Name == check.Scope })]
	if prediction == nil || !check.IsTime() {
		return true
	}
	spread := computeSpread(check.Value, len(r.Members), func(i int) float64 { return r.Members[i].Checks[index].Value })
	return !(spread.Low*math.Exp(-prediction.residual) < check.Limit && check.Limit < spread.High*math.Exp(prediction.residual))
}

// materialChange is the relative change of a time from which an unknown direction matters.
const materialChange = 0.1

// applyModelUncertainty widens d to the change under every member plus the residual, and withdraws a verdict that
// does not hold over that range.
func (d *Difference) applyModelUncertainty(base, other *Result, scope int, m Measure) {
	memberCount := max(len(base.Members), len(other.Members))
	if memberCount == 0 || math.IsNaN(d.GetChange()) {
		return
	}
	spread := computeSpread(d.GetChange(), memberCount, func(i int) float64 {
		return m.ComputeFrom(other.GetMember(i).Summary, scope) - m.ComputeFrom(base.GetMember(i).Summary, scope)
	})
	if m.isElapsedTime() {
		residual := computeResidual(measureDistance(base.getOperatingPoint(scope), other.getOperatingPoint(scope)))
		spread = Interval{(d.Base+spread.Low)*math.Exp(-residual) - d.Base, (d.Base+spread.High)*math.Exp(residual) - d.Base}
	}
	d.setBounds(min(d.GetLow(), spread.Low), max(d.GetHigh(), spread.High))
	const materialShare, wideRatio = 0.01, 3
	material := materialChange * d.Base
	switch m {
	case MeanWait:
		material = materialChange * MeanResponse.ComputeFrom(base.Summary, scope)
	case FailedShare, SpilledShare:
		material = materialShare
	default:
	}
	includesZero := spread.Low <= 0 && spread.High >= 0
	// A change that may be immaterial, or may be several times the baseline, has a sign but no usable size.
	isUnbounded := m.isElapsedTime() && spread.Low < material && d.Base+spread.High > wideRatio*d.Base
	if isUnbounded || includesZero && max(-spread.Low, spread.High) > material {
		d.Verdict = Unknown
	} else if includesZero && d.IsSignificant() {
		d.Verdict = WithinNoise
	}
}
