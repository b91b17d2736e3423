// Package metrics aggregates the outcomes of queries into summaries that can be merged, and evaluates
// objectives against them.
package metrics

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// Stats describes a set of queries that arrived after the warm-up. Counts and totals are sums over
// the replications.
type Stats struct {
	Ended [model.OutcomeCount]int64
	// Reasons counts why queries did not complete.
	Reasons map[Reason]int64
	// Wait, Run and Response cover the completed queries. Run includes attempts that lost their work.
	Wait, Run, Response Histogram
	// Queued counts the queries that waited at all, however they ended.
	Queued int64
	// Spilled counts the queries whose last attempt spilled.
	Spilled      int64
	SpilledBytes float64
	// Moves counts changes of queue after running, and Restarts the attempts that began again.
	Moves, Restarts int64

	// Totals in microseconds: the work that arrived, the run time of completed queries that went on
	// spilling, run time whose work was lost, and all run time after the warm-up.
	Work, Spilling, Wasted, Busy float64

	// Span is the seconds measured, and Window the part of them during which queries arrive.
	Span, Window float64

	// carriedOverCount counts the queries that arrived during the warm-up and completed after it.
	carriedOverCount int64
	// jobs is nil if each query is a job.
	jobs *JobStats
}

// A Reason is why some queries did not complete.
type Reason struct {
	Outcome model.Outcome
	Text    string
}

// addIncidents counts a task's spill, its moves and its failure.
func (s *Stats) addIncidents(task *sim.Task) {
	if task.Demand.Spilled > 0 {
		s.Spilled++
		s.SpilledBytes += float64(task.Demand.Spilled)
		if task.Outcome == model.Completed {
			s.Spilling += float64(task.Run-task.Wasted) * DivideOrZero(task.Demand.SpillWork, task.Demand.Work)
		}
	}
	s.Moves += int64(task.Moves)
	s.Restarts += int64(task.Restarts)
	s.Wasted += float64(task.Wasted)
	if task.Outcome != model.Completed {
		s.Ended[task.Outcome]++
		s.Queued += min(1, int64(task.GetWaitTime()))
		s.addReason(Reason{task.Outcome, task.Reason}, 1)
	}
}

func (s *Stats) addReason(reason Reason, n int64) {
	if s.Reasons == nil {
		s.Reasons = map[Reason]int64{}
	}
	s.Reasons[reason] += n
}

// MergeStats adds the queries of other, and its time.
func (s *Stats) MergeStats(other *Stats) {
	for outcome, n := range other.Ended {
		s.Ended[outcome] += n
	}
	for reason, n := range other.Reasons {
		s.addReason(reason, n)
	}
	s.Wait.MergeHistogram(&other.Wait)
	s.Run.MergeHistogram(&other.Run)
	s.Response.MergeHistogram(&other.Response)
	s.Queued += other.Queued
	s.Spilled += other.Spilled
	s.SpilledBytes += other.SpilledBytes
	s.Moves += other.Moves
	s.Restarts += other.Restarts
	s.Work += other.Work
	s.Spilling += other.Spilling
	s.Wasted += other.Wasted
	s.Busy += other.Busy
	s.Span += other.Span
	s.Window += other.Window
	s.carriedOverCount += other.carriedOverCount
	if other.jobs != nil {
		s.addJobs(*other.jobs)
	}
}

// CountArrived returns the number of queries.
func (s *Stats) CountArrived() int64 {
	return s.Ended[model.Completed] + s.CountFailed()
}

// CountFailed returns the number that did not complete.
func (s *Stats) CountFailed() int64 {
	return s.Ended[model.Cancelled] + s.Ended[model.Rejected] + s.Ended[model.Unfinished]
}

// CountLost returns the number that the config failed to complete: all but those that their users cancelled.
func (s *Stats) CountLost() int64 {
	return s.CountFailed() - s.Reasons[Reason{model.Cancelled, sim.CancelledByUser}]
}

// GetShare returns a count over the number of queries.
func (s *Stats) GetShare(n int64) float64 { return DivideOrZero(float64(n), float64(s.CountArrived())) }

// GetOfferedRate returns the arrivals per second while queries arrive.
func (s *Stats) GetOfferedRate() float64 { return DivideOrZero(float64(s.CountArrived()), s.Window) }

// countCompletions returns the number of queries that completed during Span, whenever they arrived.
func (s *Stats) countCompletions() float64 {
	return float64(s.Ended[model.Completed] + s.carriedOverCount)
}

// GetThroughput returns the completions per second of Span. It equals GetConcurrency times GetPerformance.
func (s *Stats) GetThroughput() float64 { return DivideOrZero(s.countCompletions(), s.Span) }

// GetConcurrency returns the time-average number running, with those whose work was lost.
func (s *Stats) GetConcurrency() float64 { return DivideOrZero(s.Busy/float64(model.Second), s.Span) }

// GetPerformance returns the completions per second of run time during Span, including run time whose work was lost.
func (s *Stats) GetPerformance() float64 {
	return DivideOrZero(s.countCompletions(), s.Busy/float64(model.Second))
}

// A Statistic is one of the figures that describe a Histogram.
type Statistic uint8

// The statistics, in the order that reports give them.
const (
	Mean Statistic = iota
	P50
	P90
	P95
	P99
	Max
)

var (
	statisticNames  = []string{"mean", "p50", "p90", "p95", "p99", "max"}
	statisticShares = []float64{0, 0.5, 0.9, 0.95, 0.99, 1}
)

func (st Statistic) String() string { return statisticNames[st] }

// ComputeFrom returns the statistic of h, in seconds.
func (st Statistic) ComputeFrom(h *Histogram) float64 {
	if st == Mean {
		return h.GetMean()
	}
	return h.GetQuantile(statisticShares[st]).ToSeconds()
}

// IsSupported reports whether n values are enough for the statistic: a tail percentile of too few is
// equal to their maximum.
func (st Statistic) IsSupported(n int64) bool {
	return n > 0 && (st <= P50 || st == Max || GetRank(statisticShares[st], n) < n)
}

// ComputeWithFailures returns the statistic of h, in seconds, with a number of queries that never completed counted
// as infinitely slow.
func (st Statistic) ComputeWithFailures(h *Histogram, failed int64) float64 {
	if failed == 0 {
		return st.ComputeFrom(h)
	}
	rank := GetRank(statisticShares[st], h.GetCount()+failed)
	if st == Mean || rank > h.GetCount() {
		return math.Inf(1)
	}
	return h.GetAtRank(rank).ToSeconds()
}

// ComputeIfSupported returns the statistic of h in seconds, or NaN if too few queries support it.
func (st Statistic) ComputeIfSupported(h *Histogram) float64 {
	if !st.IsSupported(h.GetCount()) {
		return math.NaN()
	}
	return st.ComputeFrom(h)
}

// RankReasons lists why queries did not complete, most frequent first.
func (s *Stats) RankReasons() []Reason {
	return slices.SortedFunc(maps.Keys(s.Reasons), func(a, b Reason) int {
		return cmp.Or(cmp.Compare(s.Reasons[b], s.Reasons[a]), cmp.Compare(a.Text, b.Text), cmp.Compare(a.Outcome, b.Outcome))
	})
}
