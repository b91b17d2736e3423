package redshift

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
)

// ruleCheckInterval is how often Redshift checks its rules. Checks are at its multiples, and a
// query's timer is set only for those at which one of its rules could hold.
const ruleCheckInterval = 10 * model.Second

// monitor is a rule with its run-time state.
type monitor struct {
	*Rule
	bit        uint32 // in record.firedRules
	evaluators []predicateEvaluator
	// appliesToWaiting marks a rule that also applies to waiting queries.
	appliesToWaiting bool
	reason           string // for a query that it cancels

	// Counts of queries. cancelledCount is the part of actedCount that was cancelled.
	actedCount, cancelledCount, noEffectCount, outrankedCount int64
}

// A metricSource determines how a metric changes while a query waits or runs.
type metricSource uint8

const (
	runClock metricSource = iota
	queueClock
	priorityLevel
	spillTotal    // grows with the work done, to the query's spill
	suppliedTotal // grows with the work done, to a value that the class or the trace supplies
	suppliedLevel // a supplied value that is constant from the start
)

// predicateEvaluator is a predicate bound to the source of its metric.
type predicateEvaluator struct {
	Predicate
	source        metricSource
	recorded      func(*model.Query) float64 // nil unless the trace has the metric
	profileValues []float64                  // by profile; NaN where there is none
}

func newMonitors(rules []Rule, firstBit int, env sim.Environment) []monitor {
	var monitors []monitor
	for i := range rules {
		rule := &rules[i]
		m := monitor{Rule: rule, bit: 1 << (firstBit + i), appliesToWaiting: rule.testsMetric(QueueTime), reason: fmt.Sprintf("aborted by rule %q", rule.Name)}
		if rule.Action == Hop {
			m.reason = fmt.Sprintf("hopped by rule %q, with no later queue to hop to", rule.Name)
		}
		for _, p := range rule.Predicates {
			m.evaluators = append(m.evaluators, newPredicateEvaluator(p, env))
		}
		monitors = append(monitors, m)
	}
	slices.SortFunc(monitors, func(a, b monitor) int { return cmp.Or(cmp.Compare(b.Action, a.Action), cmp.Compare(a.Name, b.Name)) })
	return monitors
}

func newPredicateEvaluator(p Predicate, env sim.Environment) predicateEvaluator {
	if simulated := slices.Index([]string{ExecutionTime, QueueTime, QueryPriority, TempBlocks}, p.Metric); simulated >= 0 {
		return predicateEvaluator{Predicate: p, source: metricSource(simulated)}
	}
	e := predicateEvaluator{Predicate: p, source: suppliedTotal, recorded: env.Metric(p.Metric), profileValues: make([]float64, len(env.Profiles))}
	skew := p.Metric == "cpu_skew" || p.Metric == "io_skew"
	if skew || p.Metric == "query_cpu_usage_percent" {
		e.source = suppliedLevel
	}
	for i := range env.Profiles {
		value, found := env.Profiles[i].Metrics[p.Metric]
		switch {
		case found:
		case skew && env.Profiles[i].Skew > 0:
			value = env.Profiles[i].Skew
		default:
			value = math.NaN()
		}
		e.profileValues[i] = value
	}
	return e
}

// A querySample is the state of a query that predicates are evaluated on.
type querySample struct {
	query                    *model.Query
	now                      model.Time
	running                  bool
	queueTime, executionTime model.Time
	progress                 float64
	spilled                  model.Bytes
	// uncontendedTime is the attempt's run time without contention, in microseconds, which is a lower bound.
	uncontendedTime float64
}

func (w *wlm) sampleWaiting(task *sim.Task, r *record, now model.Time) querySample {
	return querySample{query: &task.Query, now: now, queueTime: now - r.enqueuedAt}
}

// sampleAtStart returns the sample of a query that has just been given its grant.
func (w *wlm) sampleAtStart(task *sim.Task, r *record, now model.Time) querySample {
	demand := w.clusterModel.ComputeDemand(&task.Query, w.routes[task.Profile].skew, task.Grant.Memory)
	return querySample{
		query: &task.Query, now: now, running: true, queueTime: now - r.enqueuedAt, spilled: demand.Spilled, uncontendedTime: demand.Work * w.uncontendedTimePerWork,
	}
}

func (w *wlm) sampleTask(task *sim.Task, r *record, t *sim.PolicyContext) querySample {
	if task.Phase != sim.Running {
		return w.sampleWaiting(task, r, t.Now)
	}
	return querySample{
		query: &task.Query, now: t.Now, running: true, queueTime: task.AttemptStart - r.enqueuedAt, executionTime: t.Now - task.AttemptStart,
		progress: t.GetProgress(task), spilled: task.Demand.Spilled, uncontendedTime: task.Demand.Work * w.uncontendedTimePerWork,
	}
}

// measureMetric returns the metric's value, its maximum until the query starts or stops, and
// the minimum microseconds in which it can grow by one. An unknown value is NaN.
func (e *predicateEvaluator) measureMetric(r *record, s *querySample) (value, maximum, timePerUnit float64) {
	switch e.source {
	case runClock, queueClock:
		value = s.executionTime.ToSeconds()
		if e.source == queueClock {
			value = s.queueTime.ToSeconds()
		}
		if s.running == (e.source == runClock) {
			return value, math.Inf(1), float64(model.Second)
		}
		return value, value, 0
	case priorityLevel:
		return float64(r.priority), float64(r.priority), 0
	case spillTotal:
		maximum = s.spilled.ToMB()
	case suppliedTotal, suppliedLevel:
		if maximum = e.profileValues[s.query.Profile]; e.recorded != nil && math.IsNaN(maximum) {
			maximum = e.recorded(s.query)
		}
	}
	switch {
	case !s.running:
		return 0 * maximum, 0, 0 // zero, unless it is unknown
	case e.source == suppliedLevel:
		return maximum, maximum, 0
	}
	return maximum * s.progress, maximum, s.uncontendedTime / maximum
}

// getMinDelay returns the minimum microseconds until the predicate can hold: zero if it does, and infinite if
// it will not before the query starts or stops. No metric decreases.
func (e *predicateEvaluator) getMinDelay(r *record, s *querySample) float64 {
	value, maximum, timePerUnit := e.measureMetric(r, s)
	switch sign := e.Operator[0]; {
	case sign == '<' && value < e.Value, sign == '>' && value > e.Value:
		return 0
	case sign == '=' && (value == e.Value || e.source != suppliedLevel && math.Floor(value) == e.Value):
		return 0
	case sign != '<' && value <= e.Value && maximum > e.Value:
		return max(1, (e.Value-value)*timePerUnit)
	}
	return math.Inf(1)
}

// getMinDelay returns the minimum microseconds until all predicates can hold, or infinity if the rule cannot act.
func (m *monitor) getMinDelay(r *record, s *querySample) (delay float64) {
	if r.firedRules&m.bit != 0 || m.appliesToWaiting && m.Action == Hop || !m.appliesToWaiting && !s.running {
		return math.Inf(1)
	}
	for i := range m.evaluators {
		delay = max(delay, m.evaluators[i].getMinDelay(r, s))
	}
	return delay
}

// getNextCheck returns the first check after now at which one of the queue's rules could hold for a query.
func (q *queue) getNextCheck(r *record, s querySample) model.Time {
	delay := math.Inf(1)
	for i := range q.rules {
		delay = min(delay, q.rules[i].getMinDelay(r, &s))
	}
	if delay > float64(model.MaxTime) {
		return model.Never
	}
	return (s.now + max(1, model.Time(delay)) + ruleCheckInterval - 1) / ruleCheckInterval * ruleCheckInterval
}

// checkRules applies the most severe of the rules that hold. Each rule acts on a query once.
func (w *wlm) checkRules(task *sim.Task, r *record, t *sim.PolicyContext) sim.TimerDecision {
	var mostSevere *monitor
	rules, s := w.queues[task.Queue].rules, w.sampleTask(task, r, t)
	for i := range rules {
		switch m := &rules[i]; {
		case m.getMinDelay(r, &s) > 0:
		case mostSevere == nil:
			mostSevere = m
		default:
			m.outrankedCount += w.getCountWeight(task)
		}
	}
	if mostSevere == nil {
		return sim.TimerDecision{}
	}
	r.firedRules |= mostSevere.bit
	decision := w.applyAction(mostSevere, task, r, t)
	if decision.Action == sim.Continue && mostSevere.Action != Log {
		mostSevere.noEffectCount += w.getCountWeight(task)
	} else {
		mostSevere.actedCount += w.getCountWeight(task)
	}
	if decision.Action == sim.Cancel {
		mostSevere.cancelledCount += w.getCountWeight(task)
	}
	return decision
}

func (w *wlm) applyAction(m *monitor, task *sim.Task, r *record, t *sim.PolicyContext) sim.TimerDecision {
	switch kind := w.routes[task.Profile].kind; {
	case m.Action == Abort && kind != exemptStatement:
		return w.cancelTask(task, r, m.reason)
	case m.Action == Hop && (kind == exemptStatement || kind == udfStatement):
		w.queues[task.Queue].hops.continued += w.getCountWeight(task)
	case m.Action == Hop:
		return w.hopTask(task, r, t, m.reason)
	case m.Action == ChangePriority && *m.Priority != r.priority:
		return w.auto.changePriority(task, r, *m.Priority, t.Now)
	}
	return sim.TimerDecision{}
}

// lintMissingMetrics warns of the rules that test a metric which none of their queue's queries has.
func (w *wlm) lintMissingMetrics() (warnings diagnostic.List) {
	for queue := range w.queues {
		for _, m := range w.queues[queue].rules {
			var missing []string
			for _, e := range m.evaluators {
				if e.source >= suppliedTotal && e.recorded == nil && !w.suppliesMetric(int32(queue), e.profileValues) {
					missing = append(missing, e.Metric)
				}
			}
			if missing != nil {
				m.addCannotFireWarning(&warnings, "", missing)
			}
		}
	}
	return warnings
}

func (w *wlm) suppliesMetric(queue int32, profileValues []float64) bool {
	for i := range w.routes {
		if r := &w.routes[i]; (r.queue == queue || r.matched>>queue&1 != 0) && !math.IsNaN(profileValues[i]) {
			return true
		}
	}
	return false
}

// addCannotFireWarning warns that the simulation lacks the metrics missing, which r tests.
func (r *Rule) addCannotFireWarning(warnings *diagnostic.List, key string, missing []string) {
	code := diagnostic.NotSimulated
	if r.Action == Log {
		code = diagnostic.LogNotSimulated
	}
	warnings.AddWarning(code, key, "rule %q cannot fire in the simulation without %s; "+
		"give a class metrics = { %s = ... }, or the trace a column of that name", r.Name, textfmt.JoinList(missing), missing[0])
}
