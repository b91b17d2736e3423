package metrics

import (
	"slices"
	"sync"

	"wlmsim/model"
	"wlmsim/sim"
)

// A SampleCollector is the sim.Sink for weighted samples of queries. It sums any number of runs, and keeps only
// each class's outcomes, work and response times, and what some objectives need.
type SampleCollector struct {
	// GetWeight returns how many queries a query of the current run stands for.
	GetWeight func(*model.Query) int

	classOf []int32
	// scopes has each class, and last the total.
	scopes []Stats
	// needsTotal is true if an objective is about all queries, and needsParts if one is about wait or run time.
	needsTotal, needsParts bool
}

// NewSampleCollector returns a collector whose summaries can be checked against objectives, other than on jobs
// or on the throughput of a synthetic class.
func NewSampleCollector(profiles []model.Profile, objectives []Objective) *SampleCollector {
	classOf, names := model.IndexClasses(profiles)
	c, isRecycled := closedCollectors.Get().(*SampleCollector)
	if !isRecycled || len(c.scopes) != len(names)+1 {
		c = &SampleCollector{scopes: make([]Stats, len(names)+1)}
	}
	c.classOf = classOf
	c.needsTotal = slices.ContainsFunc(objectives, func(o Objective) bool { return o.Scope == Total })
	c.needsParts = slices.ContainsFunc(objectives, func(o Objective) bool { return o.Measure == "wait" || o.Measure == "run" })
	return c
}

// closedCollectors recycles buckets, which take longer to allocate than a small sample takes to simulate.
var closedCollectors sync.Pool

// Close ends the use of c, and of the summaries that it has filled.
func (c *SampleCollector) Close() {
	for i := range c.scopes {
		s := &c.scopes[i]
		s.Wait.clearTimes()
		s.Run.clearTimes()
		s.Response.clearTimes()
		*s = Stats{Wait: s.Wait, Run: s.Run, Response: s.Response}
	}
	closedCollectors.Put(c)
}

// RecordTasks implements sim.Sink.
func (c *SampleCollector) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		weight := c.GetWeight(&task.Query)
		if c.addTask(&c.scopes[c.classOf[task.Profile]], task, weight); c.needsTotal {
			c.addTask(&c.scopes[len(c.scopes)-1], task, weight)
		}
	}
}

func (c *SampleCollector) addTask(s *Stats, task *sim.Task, weight int) {
	s.Work += float64(weight) * float64(task.Work)
	if task.Outcome != model.Completed || task.Demand.Spilled != 0 {
		for range weight {
			s.addIncidents(task)
		}
	}
	if task.Outcome != model.Completed {
		return
	}
	response := task.GetResponseTime()
	if s.Response.AddWeightedTime(response, int64(weight)); c.needsParts {
		s.Wait.AddWeightedTime(response-task.Run, int64(weight))
		s.Run.AddWeightedTime(task.Run, int64(weight))
	}
	if s.Ended[model.Completed] = s.Response.GetCount(); response != task.Run {
		s.Queued += int64(weight)
	}
}

// FillSummary returns summary, which is of the same runs and has no queries, with those collected so far.
// It is valid until c is given more tasks.
func (c *SampleCollector) FillSummary(summary *Summary) *Summary {
	filled := *summary
	filled.Classes = slices.Clone(summary.Classes)
	for i := range c.scopes {
		scope := &filled.Total
		if i < len(filled.Classes) {
			scope = &filled.Classes[i].Stats
		}
		c.scopes[i].Span, c.scopes[i].Window = scope.Span, scope.Window
		*scope = c.scopes[i]
	}
	return &filled
}
