package metrics

import (
	"cmp"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// A Summary is the result of one or more replications of one config.
type Summary struct {
	Replications int
	Layout       sim.Layout
	Total        Stats
	// Classes follow the workload's order and Queues the layout's.
	Classes []Class
	Queues  []Queue
	// Groups are summed over the replications, but for their peaks.
	Groups []sim.GroupUse
	// Lengths is nil unless the run was asked for it.
	Lengths *LengthBreakdown
	// End and PeakTime are instants of the first replication.
	End, PeakTime model.Time

	cost, backlogCost float64
	reportCells       []model.ReportCell
}

// A Class is the queries of one class.
type Class struct {
	Name string
	Stats
	// ByQueue divides the class by the queue in which its queries ended.
	ByQueue []Presence
	// Expected is the number of queries that a synthetic class sends in a replication.
	Expected workload.Expectation
}

// A Presence is how many of a class's queries waited in a queue, and their run time there in microseconds.
type Presence struct {
	Queued int64
	Busy   float64
}

// A Queue is the queries that ended in one queue, and the use of its capacity by any query.
type Queue struct {
	sim.Queue
	Stats
	// Use is summed over the replications, but for its peaks.
	Use sim.Usage
}

// GetCost returns the mean cost of a replication in US dollars, over the cost window: from the warm-up until
// arrivals stop, whatever the config.
func (s *Summary) GetCost() float64 { return s.cost / float64(s.Replications) }

// GetBacklogCost returns the mean cost, in US dollars, of finishing the queries that outlast the cost window.
func (s *Summary) GetBacklogCost() float64 { return s.backlogCost / float64(s.Replications) }

// GetCostWindow returns the length of the cost window. If every query arrives at one instant, it is the whole run.
func (s *Summary) GetCostWindow() model.Time {
	return model.FromSeconds(cmp.Or(s.Total.Window, s.Total.Span) / float64(s.Replications))
}

// GetDrainTime returns the mean time from the end of the cost window until the last query ends.
func (s *Summary) GetDrainTime() model.Time {
	return model.FromSeconds(max(0, s.Total.Span/float64(s.Replications)-s.GetCostWindow().ToSeconds()))
}

// CountBacklog returns the mean number of queries that are waiting or running when arrivals stop.
func (s *Summary) CountBacklog() (count float64) {
	for i := range s.Queues {
		count += s.Queues[i].Use.Backlog[2]
	}
	return count / float64(s.Replications)
}

// GetReportCells returns the policy's own report cells: counts summed over the replications, and the rest averaged.
func (s *Summary) GetReportCells() []model.ReportCell {
	reportCells := slices.Clone(s.reportCells)
	for i := range reportCells {
		if reportCells[i].Unit != model.InCount {
			reportCells[i].Value /= float64(s.Replications)
		}
	}
	return reportCells
}

// MergeSummary adds a later replication of the same config.
func (s *Summary) MergeSummary(other *Summary) {
	s.Replications += other.Replications
	s.cost += other.cost
	s.backlogCost += other.backlogCost
	s.Total.MergeStats(&other.Total)
	if s.Lengths != nil {
		s.Lengths.mergeBreakdown(other.Lengths)
	}
	for i := range s.Classes {
		s.Classes[i].MergeStats(&other.Classes[i].Stats)
		for q, p := range other.Classes[i].ByQueue {
			s.Classes[i].ByQueue[q].Queued += p.Queued
			s.Classes[i].ByQueue[q].Busy += p.Busy
		}
	}
	for i := range s.Queues {
		s.Queues[i].MergeStats(&other.Queues[i].Stats)
		mergeUsage(&s.Queues[i].Use, &other.Queues[i].Use)
	}
	for i, use := range other.Groups {
		g := &s.Groups[i]
		g.Held += use.Held
		g.Starts += use.Starts
		g.PeakRunning = max(g.PeakRunning, use.PeakRunning)
	}
	for _, reportCell := range other.reportCells {
		isSameCell := func(f model.ReportCell) bool {
			return f.Table == reportCell.Table && f.Row == reportCell.Row && f.Column == reportCell.Column
		}
		if i := slices.IndexFunc(s.reportCells, isSameCell); i >= 0 {
			s.reportCells[i].Value += reportCell.Value
		} else {
			s.reportCells = append(s.reportCells, reportCell)
		}
	}
}

func mergeUsage(into, from *sim.Usage) {
	into.Running += from.Running
	into.Slots += from.Slots
	into.Granted += from.Granted
	into.Needed += from.Needed
	into.MovedOut += from.MovedOut
	into.PeakWaiting = max(into.PeakWaiting, from.PeakWaiting)
	into.PeakRunning = max(into.PeakRunning, from.PeakRunning)
	for i, waited := range from.Waiting {
		into.Waiting[i] += waited
	}
	for i, backlog := range from.Backlog {
		into.Backlog[i] += backlog
	}
}

// IsShown reports whether the queue belongs in a report.
func (q *Queue) IsShown() bool { return !q.BuiltIn || q.CountArrived() > 0 || q.Use.Running > 0 }

// GetTimeAverage turns one of the integrals in Use into a time average.
func (q *Queue) GetTimeAverage(integral float64) float64 {
	return DivideOrZero(integral/float64(model.Second), q.Span)
}

// GetSlotUse returns the time-average share of the queue's slots that was held.
func (q *Queue) GetSlotUse() float64 {
	return DivideOrZero(q.GetTimeAverage(q.Use.Slots), float64(q.Slots))
}

// GetMemoryUse returns the time-average share of the queue's memory that was granted.
func (q *Queue) GetMemoryUse() float64 {
	return DivideOrZero(q.GetTimeAverage(q.Use.Granted), float64(q.Memory))
}

// GetMemoryNeeded returns the time-average share of the queue's memory that running queries needed.
func (q *Queue) GetMemoryNeeded() float64 {
	return DivideOrZero(q.GetTimeAverage(q.Use.Needed), float64(q.Memory))
}

// IsOverloaded reports whether a queue's backlog kept growing to the end of the arrivals, by more than
// chance explains. At exactly full load a backlog is a random walk that varies by about the square root of the arrivals.
func (s *Summary) IsOverloaded(q *Queue) bool {
	const minGrowth = 5
	n := float64(s.Replications)
	half, later, last := q.Use.Backlog[0]/n, q.Use.Backlog[1]/n, q.Use.Backlog[2]/n
	samplingError := math.Sqrt(float64(q.CountArrived()+q.Use.MovedOut)/n) * (0.5 + 1/math.Sqrt(n))
	return half < later && later < last && last-half > max(minGrowth, samplingError)
}

// FindClass finds a class by name.
func (s *Summary) FindClass(name string) *Stats {
	if i := slices.IndexFunc(s.Classes, func(c Class) bool { return c.Name == name }); i >= 0 {
		return &s.Classes[i].Stats
	}
	return nil
}
