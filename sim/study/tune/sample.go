package tune

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// Most busy periods of a recording are short and have no waits. The search simulates those with the largest share of the
// baseline's response times, and a weighted sample of the rest. No reported metric comes from the sample.
const (
	// minSampledQueryCount is the size of the smallest recording that is sampled.
	minSampledQueryCount = 16_000
	// maxWeightLevel is the base-2 logarithm of the largest weight.
	maxWeightLevel = 6
)

// getSampleSize returns the size of the sample of queryCount queries.
func getSampleSize(queryCount int) float64 {
	const preferredSize, minShare, maxShare = 10_000, 1.0 / 14, 1.0 / 4
	return min(max(preferredSize, minShare*float64(queryCount)), maxShare*float64(queryCount))
}

// A busyPeriod is some jobs between two instants at which the baseline has no query in the system.
type busyPeriod struct {
	queryCount int
	// importance sums newImportanceFunc over its queries.
	importance float64
}

// maySample reports whether a sample of busy periods can stand for the recording, given the baseline's totals.
// It cannot for the duration of jobs, nor for a cost that depends on idle time.
func (t *tuner) maySample(baseline *sim.Totals) bool {
	load, cluster := &t.x.Load, withPrice(t.base).Cluster
	hasFixedCost := baseline.Cost == 0 && len(baseline.Groups) == 1 ||
		math.Abs(baseline.Cost/(cluster.GetHourlyCost()*(load.Duration-t.x.Warmup).ToHours())-1) < 1e-6
	return hasFixedCost && t.MaxCost == 0 && load.Replay != nil && len(load.Replay.Queries) >= minSampledQueryCount && t.base.Changes == nil &&
		len(load.Classes) == 0 && (load.Scale == 0 || load.Scale == 1) && !slices.ContainsFunc(t.objectives, func(o metrics.Objective) bool {
		return o.Measure == "cost" || o.Measure == metrics.JobDuration
	})
}

// responseSink is a sim.Sink that keeps the response time of each query of a replay, by its index.
type responseSink struct {
	firstID   uint64
	responses []model.Time
}

func newResponseSink(replay *workload.Replay) *responseSink {
	if replay == nil || len(replay.Queries) == 0 {
		return new(responseSink)
	}
	return &responseSink{replay.Queries[0].ID, make([]model.Time, len(replay.Queries))}
}

func (s *responseSink) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		if index := task.ID - s.firstID; index < uint64(len(s.responses)) {
			s.responses[index] = task.GetResponseTime()
		}
	}
}

// newImportanceFunc returns a function of the index of a recorded query: its share of its class's queries plus its
// share of its class's response time.
func newImportanceFunc(x *study.Experiment, responses []model.Time) func(index int) float64 {
	replay, queries := x.Load.Replay, x.Load.Replay.Queries
	classByProfile, classes := model.IndexClasses(replay.ListProfiles())
	counts, sums := make([]float64, len(classes)), make([]float64, len(classes))
	for i := range queries {
		class := classByProfile[replay.GetProfileIndex(&queries[i])]
		counts[class], sums[class] = counts[class]+1, sums[class]+float64(responses[i])
	}
	return func(index int) float64 {
		class := classByProfile[replay.GetProfileIndex(&queries[index])]
		return metrics.DivideOrZero(float64(responses[index]), sums[class]) + 1/counts[class]
	}
}

// findBusyPeriods returns the busy periods, and the period of each query, which is that of its job. On a cluster that
// is never idle, it ends a period after maxLength.
func findBusyPeriods(x *study.Experiment, responses []model.Time, maxLength model.Time) (periods []busyPeriod, periodByQuery []int32) {
	queries, source := x.Load.Replay.Queries, x.Load.NewSource(0)
	getImportance := newImportanceFunc(x, responses)
	periodByQuery = make([]int32, len(queries))
	var start, end model.Time
	for i := range queries {
		q := &queries[i]
		job, _ := source.GetJob(q)
		if first := job - queries[0].ID; first < uint64(i) {
			periodByQuery[i] = periodByQuery[first]
		} else {
			if i == 0 || q.Arrival > end || q.Arrival > start+maxLength {
				periods, start = append(periods, busyPeriod{}), q.Arrival
			}
			periodByQuery[i] = int32(len(periods) - 1)
		}
		end = max(end, q.Arrival+responses[i])
		period := &periods[periodByQuery[i]]
		period.queryCount, period.importance = period.queryCount+1, period.importance+getImportance(i)
	}
	return periods, periodByQuery
}

// samplePeriods returns a weight for each period: 0 to omit it, or the number of periods that it stands for. A
// period is sampled in proportion to its importance over the root of its cost, which minimises the variance.
func samplePeriods(periods []busyPeriod, sampleSize float64) []uint8 {
	priorities := make([]float64, len(periods))
	for i, p := range periods {
		priorities[i] = p.importance / math.Sqrt(float64(p.queryCount))
	}
	const bisectionCount, minProbability = 30, 1.0 / (1 << maxWeightLevel)
	getProbability := func(i int, scale float64) float64 { return max(minProbability, min(1, scale*priorities[i])) }
	low, high := 1e-3, 1e12
	for range bisectionCount {
		scale, size := math.Sqrt(low*high), 0.0
		for i, p := range periods {
			size += getProbability(i, scale) * float64(p.queryCount)
		}
		if size > sampleSize {
			high = scale
		} else {
			low = scale
		}
	}
	// The periods of one weight are sampled systematically, by a counter that starts halfway.
	var counters [maxWeightLevel + 1]int
	weights := make([]uint8, len(periods))
	for i := range periods {
		level := int(math.Round(-math.Log2(getProbability(i, low))))
		if weight := 1 << level; counters[level]%weight == weight/2 {
			weights[i] = uint8(weight)
		}
		counters[level]++
	}
	return weights
}

// sampleUnits gives the replay of each of units, which are blocks of the recording, its sampling weights.
func (t *tuner) sampleUnits(units []*evaluationUnit, baseline *baselineRun) {
	const maxResponsesPerPeriod = 50
	queries := t.x.Load.Replay.Queries
	periods, periodByQuery := findBusyPeriods(t.x, baseline.responses, max(model.Hour, maxResponsesPerPeriod*baseline.slowResponse))
	weights := samplePeriods(periods, getSampleSize(len(queries)))
	for i := range units {
		replay := units[i].x.Load.Replay
		replay.Weights = make([]uint8, len(replay.Queries))
		for j := range replay.Queries {
			if replay.Weights[j] = weights[periodByQuery[replay.Queries[j].ID-queries[0].ID]]; replay.Weights[j] == 0 {
				units[i].omittedCount++
			}
		}
	}
}
