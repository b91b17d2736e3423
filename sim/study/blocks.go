package study

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// BlockCount is the number of time blocks that a recording is divided into. A recording is one sample of a
// workload, so its sampling error is estimated from the differences between blocks. They are few and long, so that
// a backlog mostly stays inside one.
const BlockCount = 10

// blockSink is a sim.Sink that counts each query by its class and by when it was recorded.
type blockSink struct {
	load           *workload.Load
	warmup         model.Time
	ends           []model.Time // of each block, so that all hold about as many queries
	lastBlock      int          // the block of the last query
	classByProfile []int32      // by profile
	totals         [][BlockCount]blockTotals
}

type blockTotals struct {
	arrived, spilled, wait float64
	jobCount, jobDuration  float64
	response               metrics.Histogram
}

func newBlockSink(x *Experiment) *blockSink {
	queries := x.Load.Replay.Queries
	classByProfile, names := model.IndexClasses(x.Load.ListProfiles())
	b := &blockSink{load: &x.Load, warmup: x.Warmup, classByProfile: classByProfile, totals: make([][BlockCount]blockTotals, len(names))}
	first, _ := slices.BinarySearchFunc(queries, x.Warmup, func(q model.Query, at model.Time) int { return int(q.Arrival - at) })
	for i, counted := 1, queries[first:]; i < BlockCount && len(counted) > 0; i++ {
		b.ends = append(b.ends, counted[i*len(counted)/BlockCount].Arrival)
	}
	b.ends = append(b.ends, model.Never)
	return b
}

func (b *blockSink) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		if task.Arrival >= b.warmup {
			b.countTask(task)
		}
	}
}

// RecordJob implements metrics.JobSink. The key of a recorded job is the ID of its first query.
func (b *blockSink) RecordJob(class int32, key uint64, start, duration model.Time) {
	c := b.findBlockTotals(class, &model.Query{ID: key, Arrival: start})
	c.jobCount, c.jobDuration = c.jobCount+1, c.jobDuration+duration.ToSeconds()
}

// findBlockTotals returns the totals of class for the block of q.
func (b *blockSink) findBlockTotals(class int32, q *model.Query) *blockTotals {
	at := q.Arrival
	if row := b.load.GetRow(q); row != nil {
		at = row.Arrival // the same under every config, even where sessions are delayed
	}
	for at >= b.ends[b.lastBlock] {
		b.lastBlock++
	}
	for b.lastBlock > 0 && at < b.ends[b.lastBlock-1] {
		b.lastBlock--
	}
	return &b.totals[class][b.lastBlock]
}

func (b *blockSink) countTask(task *sim.Task) {
	c := b.findBlockTotals(b.classByProfile[task.Profile], &task.Query)
	if c.arrived++; task.Demand.Spilled > 0 {
		c.spilled++
	}
	if task.Outcome == model.Completed {
		c.wait += task.GetWaitTime().ToSeconds()
		c.response.AddTime(task.GetResponseTime())
	}
}

// blockInfluence holds each measure of one scope, by block. It is NaN for a block with none of the scope's queries.
type blockInfluence struct {
	// pseudoValues are the centred jackknife pseudo-values, and values are the measures of each block by itself.
	pseudoValues, values [MeasureCount][BlockCount]float64
}

// computeInfluences has an entry for each scope.
func (b *blockSink) computeInfluences(s *metrics.Summary) []blockInfluence {
	all := []blockInfluence{computeScopeInfluence(&s.Total, b.totals)}
	for i := range s.Classes {
		all = append(all, computeScopeInfluence(&s.Classes[i].Stats, b.totals[i:i+1]))
	}
	return all
}

func computeScopeInfluence(stats *metrics.Stats, classes [][BlockCount]blockTotals) (influence blockInfluence) {
	var arrived, completed, failed, spilled, wait, response, scaledTailCounts, jobs, jobDuration [BlockCount]float64
	// A percentile moves with the share of queries above it, by the slope of the distribution there.
	const share, halfWidth = 0.95, 0.025
	p95 := stats.Response.GetQuantile(share)
	slope := (stats.Response.GetQuantile(share+halfWidth) - stats.Response.GetQuantile(share-halfWidth)).ToSeconds() / (2 * halfWidth)
	for i := range BlockCount {
		merged := new(metrics.Histogram)
		for class := range classes {
			c := &classes[class][i]
			if len(classes) == 1 {
				merged = &c.response
			} else {
				merged.MergeHistogram(&c.response)
			}
			n := float64(c.response.GetCount())
			arrived[i], completed[i], failed[i] = arrived[i]+c.arrived, completed[i]+n, failed[i]+c.arrived-n
			spilled[i], wait[i], response[i] = spilled[i]+c.spilled, wait[i]+c.wait, response[i]+c.response.GetSum()
			jobs[i], jobDuration[i] = jobs[i]+c.jobCount, jobDuration[i]+c.jobDuration
		}
		scaledTailCounts[i] = slope * float64(merged.CountAbove(p95))
		v := &influence.values
		v[MeanResponse][i], v[MeanWait][i] = response[i]/completed[i], wait[i]/completed[i]
		v[P95Response][i], v[JobDuration][i] = merged.GetQuantile(share).ToSeconds(), jobDuration[i]/jobs[i]
		v[FailedShare][i], v[SpilledShare][i] = failed[i]/arrived[i], spilled[i]/arrived[i]
	}
	s := &influence.pseudoValues
	s[MeanResponse], s[P95Response] = computeJackknife(&response, &completed, &arrived), computeJackknife(&scaledTailCounts, &completed, &arrived)
	s[MeanWait], s[JobDuration] = computeJackknife(&wait, &completed, &arrived), computeJackknife(&jobDuration, &jobs, &jobs)
	s[FailedShare], s[SpilledShare] = computeJackknife(&failed, &arrived, &arrived), computeJackknife(&spilled, &arrived, &arrived)
	return influence
}

// computeJackknife returns the centred pseudo-value of each block with arrivals, for the ratio of two totals.
func computeJackknife(sums, counts, arrived *[BlockCount]float64) (influenceValues [BlockCount]float64) {
	var sum, count, usedBlockCount float64
	for i := range BlockCount {
		sum, count, usedBlockCount = sum+sums[i], count+counts[i], usedBlockCount+min(1, arrived[i])
	}
	hasMultipleBlocks := slices.Max(counts[:]) < count
	for i := range BlockCount {
		if influenceValues[i] = math.NaN(); arrived[i] > 0 && hasMultipleBlocks {
			influenceValues[i] = (usedBlockCount - 1) * (sum/count - (sum-sums[i])/(count-counts[i]))
		}
	}
	return influenceValues
}
