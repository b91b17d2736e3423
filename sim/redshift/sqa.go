package redshift

import (
	"cmp"

	"wlmsim/model"
	"wlmsim/sim"
)

// The dynamic limit follows AWS's recommendation for choosing a fixed one: a percentile of the run times of
// completed queries, in whole seconds, plus a margin.
const (
	shortPercentile = 70
	shortMargin     = 2 * model.Second
	// The limit starts at initialShortLimit, and is recomputed each time limitUpdateInterval more queries have completed.
	initialShortLimit   = 5 * model.Second
	limitUpdateInterval = 16
)

// sqa is short query acceleration: slots of its own for waiting queries that are predicted to be short.
// Its limit is the timeout of its queue.
type sqa struct {
	w         *wlm
	queue     int32
	predictor *model.Predictor
	// slowdown is a moving average of completed queries' run times over their uncontended times.
	slowdown float64
	// histogram counts completed queries by their seconds of run time. The last bucket includes all longer ones.
	histogram      [(MaxShortQueryLimit-shortMargin)/model.Second + 1]int64
	completedCount int64
	admittedCount  int64
}

func newSQA(w *wlm) *sqa {
	s := &sqa{
		w: w, slowdown: 1, queue: int32(len(w.queues) - 1),
		predictor: model.NewPredictor(model.MixSeed(w.env.Seed, timeEstimateSeedKey), w.config.SQA.withDefaults().EstimateError),
	}
	*s.getLimit(), w.layout.Queues[s.queue].Timeout = cmp.Or(w.config.ShortQueryLimit, initialShortLimit), w.config.ShortQueryLimit
	return s
}

func (s *sqa) getLimit() *model.Time { return &s.w.queues[s.queue].timeout }

// predictsShort reports whether the predicted run time of task is under the limit. That is its uncontended time with
// no spill, times the predictor's error, times slowdown, since Redshift trains on observed run times.
func (s *sqa) predictsShort(task *sim.Task, route *route) bool {
	uncontendedTime := float64(task.Work) * route.skew * s.w.uncontendedTimePerWork
	return uncontendedTime*s.slowdown*s.predictor.SampleErrorFactor(&task.Query) < float64(*s.getLimit())
}

func (s *sqa) tryReserve(task *sim.Task, r *record) bool {
	if !s.w.getAllocator(0, s.queue).tryAllocate(&task.Grant, 1) {
		return false
	}
	if a := s.w.auto; a != nil {
		a.refundPass(r.priority)
		task.Grant.Weight = a.getPriorityClass(r.priority).weight
	}
	s.admittedCount += s.w.getCountWeight(task)
	return true
}

// observeRunTime updates slowdown and the dynamic limit with the run time of a completed task.
func (s *sqa) observeRunTime(task *sim.Task, now model.Time) {
	if uncontendedTime := task.Demand.Work * s.w.uncontendedTimePerWork; uncontendedTime > 0 {
		s.slowdown += (float64(now-task.AttemptStart)/uncontendedTime - s.slowdown) / limitUpdateInterval
	}
	if s.w.config.ShortQueryLimit != 0 {
		return
	}
	s.histogram[min(int((now-task.AttemptStart+model.Second/2)/model.Second), len(s.histogram)-1)]++
	if s.completedCount++; s.completedCount%limitUpdateInterval != 0 {
		return
	}
	seconds := 0
	for cumulativeCount := s.histogram[0]; 100*cumulativeCount < shortPercentile*s.completedCount; cumulativeCount += s.histogram[seconds] {
		seconds++
	}
	*s.getLimit() = model.Time(seconds)*model.Second + shortMargin
}
