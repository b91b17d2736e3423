package study

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/workload"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/runner"
)

// A Sweep is one or more configs under a range of values of one or more keys.
type Sweep struct {
	ConfigNames []string
	Keys        []string
	Points      []*Point
	// Evaluation has the result of each point. Its Experiment is that of the scenario as it was given.
	Evaluation *Evaluation
}

// A Point is one combination of values. Every point has the same seed, so points that differ only in
// the config simulate the same queries.
type Point struct {
	ConfigName string
	Values     []string
	Experiment *Experiment
	Candidate  sim.Candidate
	Result     *Result
}

// SweepOptions adjust how a sweep is run.
type SweepOptions struct {
	// SkipDetail omits the prediction intervals that neither an objective nor the verdict needs. The verdict has that of
	// the fastest point.
	SkipDetail bool
	// Progress is called after each replication, from any worker, with the number of replications in all.
	Progress func(total int)
}

// RunSweep simulates every combination of the values of axes for each config at configIndices.
func RunSweep(ctx context.Context, scenario *scenarios.Scenario, configIndices []int, axes []scenarios.Axis, options SweepOptions) (*Sweep, error) {
	var cache replayCache
	base, err := cache.buildExperiment(ctx, scenario)
	if err != nil {
		return nil, err
	}
	s, total := new(Sweep), 0
	for _, axis := range axes {
		s.Keys = append(s.Keys, axis.Key)
	}
	var skipped diagnostic.List
	for _, configIndex := range configIndices {
		name := scenario.Candidates[configIndex].Name
		grid, warnings, err := scenario.BuildGrid(ctx, configIndex, axes)
		if err != nil {
			return nil, err
		}
		s.ConfigNames, skipped = append(s.ConfigNames, name), append(skipped, warnings...)
		for _, g := range grid {
			point := &Point{ConfigName: name, Values: g.Values, Candidate: g.Scenario.Candidates[configIndex]}
			if point.Candidate.Name = g.Name; len(configIndices) > 1 {
				point.Candidate.Name = name + " " + g.Name
			}
			if point.Experiment, err = cache.buildExperiment(ctx, g.Scenario); err != nil {
				return nil, err
			}
			s.Points, total = append(s.Points, point), total+g.Scenario.Replications
		}
	}
	s.mergeLabels(base.Load.Replay)
	results, skipsMembers := make([]*Result, len(s.Points)), options.SkipDetail && len(scenario.Objectives) == 0
	err = runner.RunParallel(ctx, len(s.Points), 0, func(ctx context.Context, i int) error {
		p := s.Points[i]
		single, err := p.Experiment.RunCandidates(ctx, []sim.Candidate{p.Candidate}, Options{
			SkipMembers: skipsMembers, SkipComparison: true, Progress: func() { options.Progress(total) },
		})
		if err == nil {
			p.Result, results[i] = single[0], single[0]
		}
		return err
	})
	if err == nil && skipsMembers {
		if fastest := s.FindFastest(); fastest != nil {
			err = fastest.Experiment.ApplyEnsemble(ctx, []*Result{fastest.Result}, Options{SkipComparison: true})
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", scenario.Path, err)
	}
	warnings := slices.Concat(base.Warnings, base.checkProcessors(results), skipped, s.listWarnings())
	// A change of mode may drop settings, and says so in the warnings of the varied scenario.
	for _, p := range s.Points {
		for _, warning := range p.Experiment.Warnings {
			if slices.Contains(s.Keys, "mode") && !slices.ContainsFunc(warnings, func(w diagnostic.Diagnostic) bool { return w.Message == warning.Message }) {
				warnings = append(warnings, warning)
			}
		}
	}
	s.Evaluation = &Evaluation{Experiment: base, Results: results, Warnings: warnings}
	return s, nil
}

// mergeLabels merges the labels of recorded that no point routes by, in every point that replays the same recording.
func (s *Sweep) mergeLabels(recorded *workload.Replay) {
	if recorded == nil {
		return
	}
	var configs []sim.Config
	for _, p := range s.Points {
		configs = append(configs, p.Candidate.Config)
	}
	merged := runner.MergeLabels(recorded, configs, nil)
	for _, p := range s.Points {
		if load := &p.Experiment.Load; load.Replay.Recording == recorded.Recording {
			load.Replay = load.Replay.WithProfiles(merged.Profiles, merged.ProfileIndices)
		}
	}
}

// ParseMagnitude returns the size of a value as a number, seconds, a rate per second or bytes, or else NaN.
func ParseMagnitude(value string) float64 {
	var rate model.Rate
	if x, err := strconv.ParseFloat(value, 64); err == nil {
		return x
	} else if t, err := model.ParseTime(value); err == nil {
		return t.ToSeconds()
	} else if b, err := model.ParseBytes(value); err == nil {
		return float64(b)
	} else if rate.UnmarshalText([]byte(value)) == nil {
		return float64(rate)
	}
	return math.NaN()
}

// GetCurve lists the points by rising value, if there is one config and one key, and its values have an order.
func (s *Sweep) GetCurve() []*Point {
	getMagnitude := func(p *Point) float64 { return ParseMagnitude(p.Values[0]) }
	if len(s.Keys) > 1 || len(s.ConfigNames) > 1 || slices.ContainsFunc(s.Points, func(p *Point) bool { return math.IsNaN(getMagnitude(p)) }) {
		return nil
	}
	return slices.SortedStableFunc(slices.Values(s.Points), func(a, b *Point) int { return cmp.Compare(getMagnitude(a), getMagnitude(b)) })
}

// getResponseFunc returns a point's mean response, or infinity if it completes a smaller share of the queries than
// another point does: failed slow queries would otherwise lower its mean.
func (s *Sweep) getResponseFunc() func(*Point) float64 {
	const tolerance = 0.001
	getFailedShare := func(p *Point) float64 { return p.Result.Total.GetShare(p.Result.Total.CountFailed()) }
	minFailedShare := 1.0
	for _, p := range s.Points {
		minFailedShare = min(minFailedShare, getFailedShare(p))
	}
	return func(p *Point) float64 {
		if getFailedShare(p) > minFailedShare+tolerance || p.Result.Total.Response.GetCount() == 0 {
			return math.Inf(1)
		}
		return p.Result.Total.Response.GetMean()
	}
}

// FindFastest returns the point with the least mean response among those that complete the most. It returns
// nil if none completes a query, or if the replay does not match the recording.
func (s *Sweep) FindFastest() *Point {
	var best *Point
	getResponse, minResponse := s.getResponseFunc(), math.Inf(1)
	for _, p := range s.Points {
		if getResponse(p) < minResponse && !p.Result.HasReplayMismatch {
			best, minResponse = p, getResponse(p)
		}
	}
	return best
}

// KneeTolerance is the largest relative excess over the best mean response at which a point counts as near the best.
const KneeTolerance = 0.1

// FindKnee returns the knee of the curve, or nil if the range has none. If a larger value lowers the response time, it is
// the first within KneeTolerance of the best. If a larger one raises it, as load does, saturating is true
// and it is where throughput over response time (Kleinrock's power) peaks.
func (s *Sweep) FindKnee() (knee *Point, saturating bool) {
	curve, getResponse, fastest := s.GetCurve(), s.getResponseFunc(), s.FindFastest()
	if len(curve) < 3 || fastest == nil {
		return nil, false
	}
	isNearBest := func(p *Point) bool { return getResponse(p) <= (1+KneeTolerance)*getResponse(fastest) }
	index := slices.IndexFunc(curve, isNearBest)
	if saturating = index == 0; saturating {
		getPower := func(p *Point) float64 { return p.Result.Total.GetThroughput() / getResponse(p) }
		for i, p := range curve {
			if getPower(p) > getPower(curve[index]) {
				index = i
			}
		}
		if isNearBest(curve[len(curve)-1]) || getPower(curve[index]) < (1+KneeTolerance)*getPower(curve[0]) {
			return nil, true
		}
	}
	if index == len(curve)-1 {
		return nil, saturating
	}
	return curve[index], saturating
}

// FindPassingRange finds the points that meet the objectives. On a curve they are the smallest value that does
// and the largest up to which all do. Otherwise both are the cheapest. They are nil if none does.
func (s *Sweep) FindPassingRange() (smallest, largest *Point) {
	curve := s.GetCurve()
	if curve == nil {
		smallest = FindCheapest(s.Points)
		return smallest, smallest
	}
	for _, p := range curve {
		switch missed := p.Result.MissesObjective(); {
		case missed && smallest != nil:
			return smallest, largest
		case !missed && smallest == nil:
			smallest, largest = p, p
		case !missed:
			largest = p
		}
	}
	return smallest, largest
}

// A Regime classifies the change in capacity that an increase in concurrency causes.
type Regime uint8

// The regimes. Concurrency is linear when twice as many queries each take twice as long.
const (
	NoStep Regime = iota
	BetterThanLinear
	Linear
	WorseThanLinear
	Unused // no more queries ran at once than before
)

func (r Regime) String() string {
	return [...]string{"", "better than linear", "linear", "worse than linear", "not used"}[r]
}

// ComputeCapacity returns the queries per second that the point completes while as many run as ever did at once,
// spills included. Measured throughput cannot show this: below overload it is the arrival rate.
func (p *Point) ComputeCapacity() (running int, perSecond float64) {
	r, busiestIndex := p.Result, 0
	for i, g := range r.Groups {
		if g.PeakRunning > running {
			running, busiestIndex = g.PeakRunning, i
		}
	}
	clusterModel := p.Experiment.Model.ApplyToCluster(r.Layout.Groups[busiestIndex].Cluster)
	usefulShare := 1 - metrics.DivideOrZero(r.Total.Spilling/float64(model.Second), r.Total.Run.GetSum())
	work := metrics.DivideOrZero(r.Total.Work/float64(model.Second), float64(r.Total.CountArrived()))
	return running, metrics.DivideOrZero(float64(running)*usefulShare, clusterModel.ComputeTimePerWork(max(1, running))*work)
}

// ClassifySteps returns the Regime of each step of a sweep of slots, and is nil for a sweep of anything else.
func (s *Sweep) ClassifySteps() map[*Point]Regime {
	// A step counts as linear while capacity changes by under this share of the change in concurrency.
	const maxElasticity = 0.05
	countSlots := func(p *Point) (total int) {
		for _, q := range p.Result.Layout.Queues {
			total += q.Slots
		}
		return total
	}
	curve, regimes := s.GetCurve(), map[*Point]Regime{}
	for i := 1; i < len(curve); i++ {
		if countSlots(curve[i]) <= countSlots(curve[i-1]) || curve[i].Candidate.Cluster.CountWorkers() != curve[0].Candidate.Cluster.CountWorkers() {
			return nil
		}
		runningBefore, capacityBefore := curve[i-1].ComputeCapacity()
		running, capacity := curve[i].ComputeCapacity()
		switch elasticity := math.Log(capacity/capacityBefore) / math.Log(float64(running)/float64(runningBefore)); {
		case running <= runningBefore:
			regimes[curve[i]] = Unused
		case elasticity > maxElasticity:
			regimes[curve[i]] = BetterThanLinear
		case elasticity < -maxElasticity:
			regimes[curve[i]] = WorseThanLinear
		default:
			regimes[curve[i]] = Linear
		}
	}
	if len(regimes) == 0 {
		return nil
	}
	return regimes
}
