package workload

import "wlmsim/model"

// noStep is the index of a step that does not exist.
const noStep = -1

// A pool is a job whose steps share a fixed number of threads. They start in order.
type pool struct {
	threads int
	steps   []poolStep
}

// A poolStep starts think after a thread becomes free, and no sooner than lag after its dependency ends. Without a
// dependency, lag counts from the start of the job.
type poolStep struct {
	think, lag           model.Time
	firstRow, dependency int32
}

// A poolRun is the state of a pool in one playback.
type poolRun struct {
	*pool
	start, lastStart model.Time
	// unusedThreads have run no step yet. freeTimes has when each other idle thread became free, in ascending order.
	unusedThreads int
	freeTimes     []model.Time
	// ends has the end of each step that has started, or model.Never while it runs.
	ends []model.Time
	// isClipped is set if the job began before the replayed window.
	isClipped bool
}

// startSteps appends to queries the first query of each step whose start time is now determined.
func (p *playback) startSteps(run *poolRun, queries []model.Query) []model.Query {
	for index := len(run.ends); index < len(run.steps); index++ {
		s := &run.steps[index]
		ready := run.start
		if s.dependency != noStep {
			if ready = run.ends[s.dependency]; ready == model.Never {
				break
			}
		}
		at := max(run.lastStart, ready+s.lag)
		extended, row := p.appendKeptQuery(queries, s.firstRow)
		if row == noRow {
			run.ends = append(run.ends, max(run.lastStart, ready))
			continue
		}
		q := &extended[len(queries)]
		switch {
		case run.unusedThreads > 0:
			if run.unusedThreads--; !run.isClipped {
				q.Arrival = at
			}
		case len(run.freeTimes) > 0:
			at = max(at, run.freeTimes[0]+s.think)
			q.Arrival, run.freeTimes = at, run.freeTimes[1:]
		default:
			return queries
		}
		run.ends, run.lastStart = append(run.ends, model.Never), at
		q.Chain = p.chains.addEntry(chainEntry{p, run, index})
		queries = extended
	}
	return queries
}

// endStep frees the thread of a step, and appends the queries that this releases.
func (p *playback) endStep(s chainEntry, end model.Time, queries []model.Query) []model.Query {
	s.run.ends[s.stepIndex], s.run.freeTimes = end, append(s.run.freeTimes, end)
	return p.startSteps(s.run, queries)
}
