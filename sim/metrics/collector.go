package metrics

import (
	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// A Detail is how much of the queries a Summary describes. Less takes less time and memory.
type Detail uint8

// The levels of detail.
const (
	FullDetail Detail = iota
	// ResponsesOnly keeps outcomes, spills and response times. Figures of wait time, run time or jobs must not be read.
	ResponsesOnly
	// NoQueries is for a caller whose own sink counts the queries.
	NoQueries
)

// A Collector is the sim.Sink that makes a Summary. It counts each query once, in the cell of its
// class and queue, and adds the cells up at the end.
type Collector struct {
	classes          []string
	firstCells       []int32 // by profile: the first cell of its class
	cells            []*cell
	jobs             *jobTracker // nil if every job is one query
	detail           Detail
	queueCount       int
	warmup, duration model.Time
	expectations     map[string]workload.Expectation // by class name
}

// A cell counts a query that never waited once, in place of three times, until the run is over.
type cell struct {
	Stats
	zeroWaitTimes Histogram
}

func (c *cell) finalizeStats() *Stats {
	c.Wait.zeroCount += c.zeroWaitTimes.GetCount()
	c.Run.MergeHistogram(&c.zeroWaitTimes)
	c.Response.MergeHistogram(&c.zeroWaitTimes)
	c.Ended[model.Completed] = c.Response.GetCount()
	c.Busy += c.Run.GetSum() * float64(model.Second)
	c.Queued += c.Ended[model.Completed] - c.Wait.zeroCount
	return &c.Stats
}

// NewCollector returns the collector of one run. Under FullDetail, those of sinks that are a JobSink are given its jobs.
func NewCollector(setup *sim.Setup, detail Detail, sinks ...sim.Sink) *Collector {
	c := &Collector{detail: detail, queueCount: len(setup.Policy.GetLayout().Queues), warmup: setup.Warmup, duration: setup.Duration}
	classOf, classes := model.IndexClasses(setup.Profiles)
	if c.classes = classes; detail == FullDetail {
		c.jobs = newJobTracker(setup, classOf, len(classes), sinks)
	}
	if source, ok := setup.Source.(*workload.Source); ok && detail != NoQueries {
		c.expectations = source.ComputeExpectedArrivals(setup.Warmup)
	}
	for _, class := range classOf {
		c.firstCells = append(c.firstCells, class*int32(c.queueCount))
	}
	c.cells = make([]*cell, len(c.classes)*c.queueCount)
	return c
}

// RecordTasks implements sim.Sink. If it were inlined into its caller, AddTime would not be inlined into it.
//
//go:noinline
func (c *Collector) RecordTasks(tasks []*sim.Task) {
	if c.detail == NoQueries {
		return
	} else if c.jobs != nil {
		c.jobs.recordTasks(tasks)
	}
	for _, task := range tasks {
		at := &c.cells[c.firstCells[task.Profile]+task.Queue]
		if *at == nil {
			*at = new(cell)
		}
		s, response := *at, task.GetResponseTime()
		if task.Arrival < c.warmup {
			s.Busy += float64(task.Busy)
			if task.Outcome == model.Completed && task.Since > c.warmup {
				s.carriedOverCount++
			}
			continue
		}
		s.Work += float64(task.Work)
		if int64(task.Outcome)|int64(task.Moves|task.Restarts)|int64(task.Demand.Spilled) != 0 {
			if s.addIncidents(task); task.Outcome != model.Completed {
				s.Busy += float64(task.Busy)
				continue
			}
		}
		switch {
		case c.detail == ResponsesOnly:
			s.Response.AddTime(response)
		case response == task.Run:
			s.zeroWaitTimes.AddTime(response)
		default:
			s.Wait.AddTime(response - task.Run)
			s.Run.AddTime(task.Run)
			s.Response.AddTime(response)
		}
	}
}

// BuildSummary sums up the run, once it is over. It may be called only once.
func (c *Collector) BuildSummary(totals *sim.Totals) *Summary {
	s := &Summary{
		Replications: 1, Layout: totals.Layout, Groups: totals.Groups, End: totals.End, PeakTime: totals.PeakTime,
		Classes: make([]Class, len(c.classes)), Queues: make([]Queue, c.queueCount),
		cost: totals.Cost, backlogCost: totals.BacklogCost, reportCells: totals.ReportCells,
	}
	presences := make([]Presence, len(c.cells))
	for i, open := range c.cells {
		if open != nil {
			cell := open.finalizeStats()
			presences[i] = Presence{cell.Queued, cell.Busy}
			s.Total.MergeStats(cell)
			s.Classes[i/c.queueCount].MergeStats(cell)
			s.Queues[i%c.queueCount].MergeStats(cell)
		}
	}
	span, window := (totals.End - c.warmup).ToSeconds(), (c.duration - c.warmup).ToSeconds()
	s.Total.Span, s.Total.Window = span, window
	for i, name := range c.classes {
		class := &s.Classes[i]
		class.Expected = c.expectations[name]
		class.Name, class.Span, class.Window, class.ByQueue = name, span, window, presences[i*c.queueCount:][:c.queueCount]
	}
	for i := range s.Queues {
		q := &s.Queues[i]
		q.Queue, q.Use, q.Span, q.Window = totals.Layout.Queues[i], totals.Queues[i], span, window
		// A query that moved ran in more queues than the one it ended in.
		q.Busy = q.Use.Running
	}
	if c.jobs != nil {
		c.jobs.fillSummary(s)
	}
	return s
}
