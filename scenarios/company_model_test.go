package scenarios_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
)

// This file is a simulator of a company that shares no code with wlmsim. It generates a recording, and the true result
// of each what-if. Times are in seconds.

// A dbtModel is a node of a dbt graph. It runs its statements in order on a new connection.
type dbtModel struct {
	parents []int
	works   []float64
}

// A dbtRun is one invocation of dbt.
type dbtRun struct {
	user   string
	start  float64
	models []dbtModel
}

// A userSession is an open-loop sequence of statements, separated by pause.
type userSession struct {
	user, queue  string
	start, pause float64
	works        []float64
}

// A companyWorkload has the work of every query, so that each config runs the same queries.
type companyWorkload struct {
	runs     []dbtRun
	sessions []userSession
	// thinkTime is the mean time from a thread's taking a model to the model's first statement.
	thinkTime float64
	// prefersLowIndex makes dbt take ready models in topological order, and not in the order of becoming ready.
	prefersLowIndex bool
}

const companySeconds = 12 * 3600

func generateCompany(seed uint64) *companyWorkload {
	random := rand.New(rand.NewPCG(seed, 0))
	drawLognormal := func(median, sigma float64) float64 { return median * math.Exp(sigma*random.NormFloat64()) }
	c := &companyWorkload{thinkTime: []float64{0.03, 0.3, 1}[seed%3], prefersLowIndex: seed%2 == 0}
	addRuns := func(user string, modelCount int, medianWork, period float64) {
		graph, width := make([]dbtModel, modelCount), modelCount/(3+random.IntN(5))
		for i := range graph {
			graph[i].works = []float64{drawLognormal(medianWork, 1), 0.1, drawLognormal(medianWork/20, 1)}[:1+random.IntN(3)]
			for range (1 + random.IntN(3)) * min(1, i/width) {
				graph[i].parents = append(graph[i].parents, (i/width-1)*width+random.IntN(width))
			}
		}
		for start := period / 10; start < companySeconds; start += period {
			models := slices.Clone(graph)
			for i := range models {
				models[i].works = slices.Clone(models[i].works)
				models[i].works[0] *= drawLognormal(1, 0.2)
			}
			c.runs = append(c.runs, dbtRun{user, start, models})
		}
	}
	addRuns("nightly", 80+random.IntN(120), 15, companySeconds/2)
	addRuns("hourly", 14+random.IntN(20), 3, 3600)
	for start := 0.0; start < companySeconds; start += 200 * random.ExpFloat64() {
		for tile := range 6 {
			c.sessions = append(c.sessions, userSession{"dashboards", "bi", start + 0.02*float64(tile), 0, []float64{drawLognormal(1, 0.8)}})
		}
	}
	for start := 7.0; start < companySeconds; start += 300 {
		c.sessions = append(c.sessions, userSession{"loader", "etl", start, 0.03, []float64{drawLognormal(2, 0.3), drawLognormal(1, 0.3)}})
	}
	for start := 0.0; start < companySeconds; start += 400 * random.ExpFloat64() {
		c.sessions = append(c.sessions, userSession{"analysts", "bi", start, drawLognormal(40, 0.5), []float64{drawLognormal(4, 1), drawLognormal(4, 1)}})
	}
	return c
}

type companyQuery struct {
	user, queue, template              string
	session                            int
	arrival, start, end, remainingWork float64
	onEnd                              func()
}

type companyTimer struct {
	at       float64
	callback func()
}

// A companySimulation is a warehouse with first-come, first-served queues, in which each query slows the others.
type companySimulation struct {
	now              float64
	timers           []companyTimer // by descending time
	freeSlots        map[string]int
	waiting, running []*companyQuery
	queries          []*companyQuery
	sessionCount     int
	// runDurations has the duration of each dbt run, by user.
	runDurations map[string][]float64
}

func (c *companyWorkload) simulateConfig(etlSlots, threads int) *companySimulation {
	s := &companySimulation{freeSlots: map[string]int{"etl": etlSlots, "bi": 5}, runDurations: map[string][]float64{}}
	for _, session := range c.sessions {
		s.addTimer(session.start, func() { s.startSession(session, 0, func() {}) })
	}
	for _, run := range c.runs {
		s.addTimer(run.start, func() { s.startRun(c, run, threads) })
	}
	for len(s.timers)+len(s.running) > 0 {
		s.processEvent()
	}
	return s
}

func (s *companySimulation) addTimer(at float64, callback func()) {
	i, _ := slices.BinarySearchFunc(s.timers, at, func(t companyTimer, at float64) int { return cmp.Compare(at, t.at) })
	s.timers = slices.Insert(s.timers, i, companyTimer{at, callback})
}

func (s *companySimulation) processEvent() {
	const contention = 0.08
	slowdown, next, endingIndex := 1+contention*float64(len(s.running)-1), math.Inf(1), -1
	if len(s.timers) > 0 {
		next = s.timers[len(s.timers)-1].at
	}
	for i, q := range s.running {
		if end := s.now + max(0, q.remainingWork)*slowdown; end < next {
			next, endingIndex = end, i
		}
	}
	for _, q := range s.running {
		q.remainingWork -= (next - s.now) / slowdown
	}
	if s.now = next; endingIndex >= 0 {
		q := s.running[endingIndex]
		q.end, s.running = s.now, slices.Delete(s.running, endingIndex, endingIndex+1)
		s.freeSlots[q.queue]++
		q.onEnd()
	} else {
		timer := s.timers[len(s.timers)-1]
		s.timers = s.timers[:len(s.timers)-1]
		timer.callback()
	}
	s.waiting = slices.DeleteFunc(s.waiting, func(q *companyQuery) bool {
		if s.freeSlots[q.queue] == 0 {
			return false
		}
		s.freeSlots[q.queue]--
		q.start, s.running = s.now, append(s.running, q)
		return true
	})
}

// startSession opens a connection, sends the statements of session, and then calls onEnd.
func (s *companySimulation) startSession(session userSession, modelIndex int, onEnd func()) {
	s.sessionCount++
	sessionID := s.sessionCount
	var sendStatement func(index int)
	sendStatement = func(index int) {
		q := &companyQuery{user: session.user, queue: session.queue, session: sessionID, arrival: s.now, remainingWork: session.works[index], onEnd: onEnd}
		if q.template = fmt.Sprint(session.user, modelIndex, "_", index); index+1 < len(session.works) {
			q.onEnd = func() { s.addTimer(s.now+session.pause, func() { sendStatement(index + 1) }) }
		}
		s.queries, s.waiting = append(s.queries, q), append(s.waiting, q)
	}
	sendStatement(0)
}

func (s *companySimulation) startRun(c *companyWorkload, run dbtRun, freeThreads int) {
	var ready []int
	isQueued, isDone := make([]bool, len(run.models)), make([]bool, len(run.models))
	var startModels func()
	startModels = func() {
		for i, m := range run.models {
			if !isQueued[i] && !slices.ContainsFunc(m.parents, func(parent int) bool { return !isDone[parent] }) {
				isQueued[i], ready = true, append(ready, i)
			}
		}
		if c.prefersLowIndex {
			slices.Sort(ready)
		}
		for ; freeThreads > 0 && len(ready) > 0; freeThreads, ready = freeThreads-1, ready[1:] {
			index := ready[0]
			thinkTime := c.thinkTime * (0.5 + rand.New(rand.NewPCG(uint64(run.start), uint64(index))).Float64())
			s.addTimer(s.now+thinkTime, func() {
				s.startSession(userSession{user: run.user, queue: "etl", pause: 0.03, works: run.models[index].works}, index, func() {
					isDone[index], freeThreads = true, freeThreads+1
					startModels()
				})
			})
		}
		if !slices.Contains(isDone, false) {
			s.runDurations[run.user] = append(s.runDurations[run.user], s.now-run.start)
		}
	}
	startModels()
}

func (s *companySimulation) formatTrace() string {
	lines := []string{"arrival,class,user,user_groups,queue,template,session,wait_s,run_s"}
	for _, q := range s.queries {
		lines = append(lines, fmt.Sprintf("%.6f,%s,%[2]s,%s,%[3]s,%s,%d,%.6f,%.6f", q.arrival, q.user, q.queue, q.template, q.session, q.start-q.arrival, q.end-q.start))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (s *companySimulation) listResponseTimes(user string) (times []float64) {
	for _, q := range s.queries {
		if q.user == user {
			times = append(times, q.end-q.arrival)
		}
	}
	return times
}
