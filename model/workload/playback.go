package workload

import (
	"bytes"
	"slices"
	"sort"

	"wlmsim/model"
)

// copyJitter is how far a copied job may start from its original, so that the busy hours stay
// where they were and copies do not arrive in lockstep.
const copyJitter = 5 * model.Minute

// playbackBatchSize is the number of rows that a playback reads at a time.
const playbackBatchSize = 64

// A playback is one pass over a replay. It sends the queries that have one time shift, of the recording
// itself or of a copy that scales it up.
type playback struct {
	Replay
	*recordedEffects
	// links and isPooled are those of clients, or nil if no query waits for another.
	links      []link
	isPooled   []bool
	copy, seed uint64
	shift      model.Time
	chains     *chainTable
	chain      int32 // the Chain of its queries that another waits for outside a pool
	// isUnchanged is set if it sends every query, with its recorded work and time.
	isUnchanged bool

	firstRow, readCount int32
	// pending holds queries that have been read, of which the first returnedCount have been returned.
	pending       []model.Query
	returnedCount int
	// isFollower is a bit set over Queries of those that another releases.
	isFollower []uint64
	// clippedJobs has the started pools whose first row precedes Queries.
	clippedJobs map[int32]bool
}

// createPlaybacks returns, for each time shift, the recording itself and a copy of it for each further unit of scale.
// A fraction keeps that share of the jobs.
func (r *Replay) createPlaybacks(effects *recordedEffects, seed uint64, chains *chainTable) (all []*playback) {
	if len(r.Queries) == 0 {
		return nil
	}
	for _, shift := range effects.listShifts() {
		for n := uint64(0); float64(n) < effects.getMaxScale(shift); n++ {
			p := &playback{
				Replay: *r, recordedEffects: effects, copy: n, seed: seed, shift: shift, chains: chains, firstRow: int32(r.Queries[0].ID),
				isUnchanged: n == 0 && effects.isIdentity(), clippedJobs: map[int32]bool{}, pending: make([]model.Query, 0, 2*playbackBatchSize),
			}
			p.chain = chains.addEntry(chainEntry{playback: p})
			if p.hasDependencies() {
				p.links, p.isPooled, p.isFollower = p.clients.links, p.clients.isPooled, make([]uint64, len(r.Queries)/64+1)
			}
			all = append(all, p)
		}
	}
	return all
}

func (p *playback) hasDependencies() bool {
	return p.clients != nil && (p.clients.FollowerCount > 0 || len(p.clients.pools) > 0)
}

func (p *playback) getJob(row int32) int32 {
	if p.clients == nil {
		return row
	}
	return p.clients.getJob(row)
}

// getNextRow returns the row that waits for row, or noRow.
func (p *playback) getNextRow(row int32) int32 {
	if uint(row) >= uint(len(p.links)) {
		return noRow
	}
	return p.links[row].next
}

// isDominant reports whether a job is so much of the recording that keeping or dropping it whole would not scale the load.
func (p *playback) isDominant(job int32) bool {
	const minSize, maxJobCount = 100, 2
	return p.clients != nil && int(-p.clients.links[job].job) >= max(minSize, len(p.Recording.Rows)/maxJobCount)
}

// getSamplingKey returns the row whose variate decides whether a fractional load keeps row.
func (p *playback) getSamplingKey(row int32) int32 {
	if job := p.getJob(row); !p.isDominant(job) {
		return job
	}
	return row
}

// sampleJob returns a uniform variate that depends only on the job, the copy and seed.
func (p *playback) sampleJob(job int32, seed uint64) float64 {
	return (&model.Query{ID: uint64(job) | p.copy<<numberBits}).SampleUniform(seed)
}

// getJobOffset returns what this pass adds to the arrivals of a job.
func (p *playback) getJobOffset(job int32) model.Time {
	recorded := max(0, p.Recording.Rows[job].Arrival-p.From)
	start := recorded
	if p.copy > 0 {
		from, until := max(0, start-copyJitter), min(p.GetLastArrival(), start+copyJitter)
		start = from + model.Time(p.sampleJob(job, ^p.seed)*float64(until-from))
	}
	return shiftTime(start, p.shift, p.GetLastArrival()) - recorded
}

// appendKeptQuery appends the first query that this pass keeps, from row along its session, and returns its row, or noRow.
func (p *playback) appendKeptQuery(queries []model.Query, row int32) ([]model.Query, int32) {
	count := len(queries)
	if count == cap(queries) {
		queries = slices.Grow(queries, 1)
	}
	for q := &queries[:count+1][count]; row != noRow && int(row-p.firstRow) < len(p.Queries); row = p.getNextRow(row) {
		if row < p.firstRow {
			continue
		}
		if p.isOmitted(row - p.firstRow) {
			break
		}
		if p.fillQuery(q, row) {
			return queries[:count+1], row
		}
	}
	return queries, noRow
}

// fillQuery sets q to the query of row, and reports whether this pass keeps it. It sets each field once, since copying
// a query whose fields were just written stalls the processor.
func (p *playback) fillQuery(q *model.Query, row int32) bool {
	recorded := &p.Queries[row-p.firstRow]
	q.Arrival, q.Work, q.Memory, q.ID = recorded.Arrival-p.From, recorded.Work, recorded.Memory, recorded.ID
	q.Profile, q.Chain = p.GetProfileIndex(recorded), 0
	if p.Works != nil {
		q.Work = p.Works[row]
	}
	if p.Needs != nil {
		q.Memory = p.Needs[row]
	}
	if p.getNextRow(row) != noRow {
		q.Chain = p.chain
	}
	return p.isUnchanged || p.applyEffect(q, row)
}

// applyEffect applies the workload changes and the load scale to the query of row, and reports whether this pass keeps it.
func (p *playback) applyEffect(q *model.Query, row int32) bool {
	e := p.getEffect(&p.Recording.Rows[row])
	if share := e.loadScale - float64(p.copy); e.shift != p.shift || share < 1 && p.sampleJob(p.getSamplingKey(row), p.seed) >= share {
		return false
	}
	q.ID, q.Arrival, q.Work = q.ID|p.copy<<numberBits, q.Arrival+p.getJobOffset(p.getJob(row)), e.scaleWork(q.Work)
	return true
}

// isOmitted reports whether a sample omits the query at index. One that waited for it arrives at its recorded time.
func (p *playback) isOmitted(index int32) bool { return p.Weights != nil && p.Weights[index] == 0 }

// readRows adds to pending the queries that start at the next rows without waiting for another. It skips omitted rows,
// and reads at most rowCount others.
func (p *playback) readRows(rowCount int) {
	index, count, isFollower := uint(p.readCount), uint(len(p.Queries)), p.isFollower
	for ; rowCount > 0 && index < count; rowCount-- {
		if p.isOmitted(int32(index)) {
			index = count - uint(len(bytes.TrimLeft(p.Weights[index:], "\x00")))
			continue
		}
		row, isSentNow := p.firstRow+int32(index), true
		if isFollower != nil {
			if next := uint(p.links[row].next - p.firstRow); next < count {
				isFollower[next/64] |= 1 << (next % 64)
			}
			if p.isPooled[row] {
				p.startPool(row)
			}
			isSentNow = !p.isPooled[row] && isFollower[index/64]>>(index%64)&1 == 0
		}
		if isSentNow {
			p.pending, _ = p.appendKeptQuery(p.pending, row)
		}
		index++
	}
	p.readCount = int32(index)
}

// startPool starts the first steps of the job of row, unless it has already.
func (p *playback) startPool(row int32) {
	job := p.getJob(row)
	if job != row {
		if job >= p.firstRow || p.clippedJobs[job] {
			return
		}
		p.clippedJobs[job] = true
	}
	pool := p.clients.pools[job]
	start := p.Recording.Rows[job].Arrival - p.From + p.getJobOffset(job)
	run := &poolRun{pool: pool, start: start, lastStart: start, unusedThreads: pool.threads, isClipped: job < p.firstRow}
	run.ends, run.freeTimes = make([]model.Time, 0, len(pool.steps)), make([]model.Time, 0, len(pool.steps))
	if share := p.getEffect(&p.Recording.Rows[job]).loadScale - float64(p.copy); share > 0 && share < 1 && p.isDominant(job) {
		run.unusedThreads = max(1, int(share*float64(pool.threads)+0.5))
	}
	p.pending = p.startSteps(run, p.pending)
}

func (p *playback) nextBatch() []model.Query {
	count := int32(len(p.Queries))
	if p.isUnchanged && p.isFollower == nil && p.Weights == nil && p.Works == nil && p.Needs == nil && p.ProfileIndices == nil && p.From == 0 {
		rest := p.Queries[p.readCount:]
		p.readCount = count
		return rest
	}
	p.pending, p.returnedCount = slices.Delete(p.pending, 0, p.returnedCount), 0
	for p.returnedCount == 0 && p.readCount < count {
		// Reading as many as are pending keeps the cost of sorting them again in proportion.
		p.readRows(max(playbackBatchSize, len(p.pending)))
		sortByAge(p.pending)
		if p.returnedCount = len(p.pending); p.readCount < count {
			watermark := p.Queries[p.readCount].Arrival - p.From + p.shift
			if p.copy > 0 {
				watermark -= copyJitter
			}
			p.returnedCount = sort.Search(len(p.pending), func(i int) bool { return p.pending[i].Arrival >= watermark })
		}
	}
	return p.pending[:p.returnedCount]
}

// appendFollowUps appends the queries that were waiting for last to end.
func (p *playback) appendFollowUps(queries []model.Query, last *model.Query, end model.Time) []model.Query {
	lastRow, isPooled := int32(last.ID%(1<<numberBits)), last.Chain != p.chain
	queries, row := p.appendKeptQuery(queries, p.getNextRow(lastRow))
	switch {
	case row == noRow && isPooled:
		return p.endStep(p.chains.removeEntry(last.Chain), end, queries)
	case row == noRow:
		return queries
	}
	q := &queries[len(queries)-1]
	if isPooled {
		q.Chain = last.Chain
	}
	recorded := q.Arrival
	// After a skipped query of another job, the recorded pause says nothing about this one.
	if q.Arrival = p.links[row].getArrival(end, recorded); row != p.getNextRow(lastRow) && p.getJob(row) != p.getJob(lastRow) {
		q.Arrival = max(q.Arrival, recorded)
	}
	return queries
}

// sortByAge sorts queries, which are usually in order already.
func sortByAge(queries []model.Query) {
	for i := 1; i < len(queries); i++ {
		if queries[i].IsOlder(&queries[i-1]) {
			slices.SortFunc(queries, func(a, b model.Query) int { return a.CompareAge(&b) })
			return
		}
	}
}
