package workload

import (
	"cmp"
	"slices"
	"sync/atomic"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
)

// A ClientOverride is one [[trace.client]] table, which corrects what is inferred about the clients that it matches.
type ClientOverride struct {
	Match      Selector    `toml:"match"`
	ClosedLoop *bool       `toml:"closed_loop,omitempty"`
	Threads    int         `toml:"threads,omitzero" range:"1,100000"`
	JobGap     *model.Time `toml:"job_gap,omitempty"`
}

// isForced reports whether the override declares a closed loop.
func (o ClientOverride) isForced() bool { return generic.GetOrDefault(o.ClosedLoop, o.Threads > 0) }

// ClientOptions are the settings of InferClients.
type ClientOptions struct {
	// OpenLoop makes every query arrive at its recorded time. Jobs are still detected.
	OpenLoop  bool
	Overrides []ClientOverride
}

// ValidateOverrides returns every diagnostic of the overrides, by keys of the [trace] table.
func (o ClientOptions) ValidateOverrides(recording *model.Recording) (diagnostics diagnostic.List) {
	for i, override := range o.Overrides {
		key := diagnostic.JoinIndex("client", i)
		diagnostics.AddNested(key, override.Match.validateSelection(recording, nil))
		if override == (ClientOverride{Match: override.Match}) {
			diagnostics.AddError(diagnostic.MissingValue, key+".threads", "missing; give the client threads, closed_loop or job_gap")
		}
		if override.Threads > 0 && !generic.GetOrDefault(override.ClosedLoop, true) {
			diagnostics.AddError(diagnostic.InvalidValue, key+".threads", "a client with closed_loop = false has no thread limit; remove one of the two")
		}
	}
	return diagnostics
}

// A Client is the sender of some recorded queries: a user, or a class where no user was recorded.
type Client struct {
	Name string
	// Threads is the concurrency limit of a closed-loop client, and zero for an open-loop one.
	Threads int
	// ThinkTime is the median time from a thread's becoming free to its next query.
	ThinkTime model.Time
	// DependencyCount counts the steps that waited for another although a thread was free.
	DependencyCount      int
	QueryCount, JobCount int
	// IsOverridden is set if a ClientOverride matches.
	IsOverridden bool
}

// Clients is how the queries of a recording depend on each other. It is immutable, so replays share it.
type Clients struct {
	// List is in order of first profile.
	List []Client
	// FollowerCount is the number of queries that wait for the previous one in their session.
	FollowerCount int

	recording *model.Recording
	options   ClientOptions
	links     []link  // by row
	clientOf  []int32 // by profile
	// pools has the jobs of closed-loop clients, by first row. isPooled marks their rows.
	pools    map[int32]*pool
	isPooled []bool
	// hasBatches marks the profiles that have a query in a job of several.
	hasBatches []bool

	threadLimits []int
	lastLimited  atomic.Pointer[Clients]
}

// InferClients finds the sessions, jobs and closed-loop clients of a recording.
func InferClients(recording *model.Recording, options ClientOptions) *Clients {
	return inferClients(recording, options, nil)
}

// applyThreadLimits returns the clients of the same recording under other thread limits. It caches the last
// result, since a study runs one config many times.
func (c *Clients) applyThreadLimits(threadLimits []int) *Clients {
	limited := c.lastLimited.Load()
	if limited == nil || !slices.Equal(limited.threadLimits, threadLimits) {
		limited = inferClients(c.recording, c.options, threadLimits)
		c.lastLimited.Store(limited)
	}
	return limited
}

// inferClients is InferClients with a thread limit by client index, which is zero where the inferred one applies.
func inferClients(recording *model.Recording, options ClientOptions, threadLimits []int) *Clients {
	c := &Clients{
		recording: recording, options: options, threadLimits: threadLimits, links: linkSessions(recording),
		pools: map[int32]*pool{}, isPooled: make([]bool, len(recording.Rows)), hasBatches: make([]bool, len(recording.Profiles)),
	}
	names := make([]string, len(recording.Profiles))
	for i := range names {
		names[i] = cmp.Or(recording.Profiles[i].User, recording.Profiles[i].Class)
	}
	c.clientOf, names = generic.AssignIDs(names)
	c.List = make([]Client, len(names))
	overrides := make([]ClientOverride, len(names))
	for _, override := range options.Overrides {
		for _, i := range c.selectClients(override.Match) {
			merged := &overrides[i]
			merged.ClosedLoop, merged.JobGap = cmp.Or(override.ClosedLoop, merged.ClosedLoop), cmp.Or(override.JobGap, merged.JobGap)
			merged.Threads, c.List[i].IsOverridden = cmp.Or(override.Threads, merged.Threads), true
		}
	}
	inference := clientInference{Clients: c, isFollower: make([]bool, len(recording.Rows))}
	for i, rows := range c.groupRows() {
		client := &c.List[i]
		client.Name, client.QueryCount = names[i], len(rows)
		inference.client, inference.override, inference.threadLimit = client, overrides[i], 0
		if threadLimits != nil {
			inference.threadLimit = threadLimits[i]
		}
		if len(rows) > 0 {
			inference.inferClient(rows)
		}
	}
	for i, l := range c.links {
		if l.next != noRow {
			c.FollowerCount++
		}
		if l.job != -1 {
			c.hasBatches[recording.Rows[i].Profile] = true
		}
	}
	return c
}

// selectClients returns the indices of the clients that send a query that selector matches.
func (c *Clients) selectClients(selector Selector) (indices []int32) {
	matches, seen := selector.compileForRows(c.recording), make([]bool, len(c.List))
	for i := range c.recording.Rows {
		row := &c.recording.Rows[i]
		if client := c.clientOf[row.Profile]; !seen[client] && matches(row) {
			seen[client], indices = true, append(indices, client)
		}
	}
	return indices
}

// groupRows returns the indices of each client's rows, in order of arrival.
func (c *Clients) groupRows() [][]int32 {
	rows, counts, groups := c.recording.Rows, make([]int, len(c.List)), make([][]int32, len(c.List))
	for i := range rows {
		counts[c.clientOf[rows[i].Profile]]++
	}
	for client, count := range counts {
		groups[client] = make([]int32, 0, count)
	}
	for i := range rows {
		client := c.clientOf[rows[i].Profile]
		groups[client] = append(groups[client], int32(i))
	}
	return groups
}

// getJob returns the first row of the job that has row.
func (c *Clients) getJob(row int32) int32 {
	if job := c.links[row].job; job >= 0 {
		return job
	}
	return row
}

// maxStepPause is the longest pause within a step. A program sends its next statement sooner, and a person later.
const maxStepPause = 2 * model.Second

// A step is consecutive queries of one session, which hold one thread: a dbt model, or a dashboard's tile.
type step struct {
	start, end         model.Time
	firstRow, rowCount int32
}

// clientInference is the state of inferClients for its current client.
type clientInference struct {
	*Clients
	client      *Client
	override    ClientOverride
	threadLimit int
	isFollower  []bool // by row: it is in a step and not the first
	stepBuffer  []step
}

func (in *clientInference) inferClient(rows []int32) {
	// A session that lasts for this many queries is a pool's connection, and not one unit of work.
	const persistentLength = 10
	steps, isForced := in.buildSteps(rows), in.override.isForced()
	canInfer := generic.GetOrDefault(in.override.ClosedLoop, true) && !in.options.OpenLoop
	isLimited := isForced || in.threadLimit > 0
	isClosed := canInfer && isClosedLoop(steps)
	if !isClosed && len(rows) >= persistentLength*len(steps) && (isLimited || canInfer && findBurstGap(steps) >= 0) {
		if single := in.buildSingleSteps(rows); isForced || canInfer && isClosedLoop(single) {
			steps, isClosed = single, true
		}
	}
	if isClosed = isClosed || isForced; isClosed {
		in.addClosedLoopJobs(steps)
	} else {
		in.addOpenLoopJobs(steps)
	}
	if in.options.OpenLoop && !isClosed && in.threadLimit == 0 {
		for _, row := range rows {
			in.links[row].next = noRow
		}
	}
}

// getEndTime returns when row ended. In a declared closed loop, its work substitutes for a run time that was not
// recorded, which would otherwise count as think time.
func (in *clientInference) getEndTime(row *model.Row) model.Time {
	if row.Run == model.Unknown && in.override.isForced() {
		return GetStartTime(row) + max(0, row.Work)
	}
	return GetEndTime(row)
}

// buildSteps returns the steps of a client's rows, in order of start. They are valid until the next call.
func (in *clientInference) buildSteps(rows []int32) []step {
	if cap(in.stepBuffer) < len(rows) {
		in.stepBuffer = make([]step, 0, len(rows))
	}
	all, steps := in.recording.Rows, in.stepBuffer
	for _, first := range rows {
		if in.isFollower[first] {
			continue
		}
		last, count := first, int32(1)
		for next := in.links[last].next; next != noRow; next = in.links[last].next {
			if in.clientOf[all[next].Profile] != in.clientOf[all[first].Profile] {
				break
			}
			if all[next].Arrival-in.getEndTime(&all[last]) > maxStepPause {
				break
			}
			last, count, in.isFollower[next] = next, count+1, true
		}
		steps = append(steps, step{all[first].Arrival, in.getEndTime(&all[last]), first, count})
	}
	return steps
}

// buildSingleSteps returns a step for each row.
func (in *clientInference) buildSingleSteps(rows []int32) []step {
	steps := make([]step, len(rows))
	for i, index := range rows {
		row := &in.recording.Rows[index]
		steps[i] = step{row.Arrival, in.getEndTime(row), index, 1}
	}
	return steps
}

// addJob records that steps are one job.
func (in *clientInference) addJob(steps []step) {
	first, size := steps[0].firstRow, int32(0)
	for _, s := range steps {
		for row, n := s.firstRow, int32(0); n < s.rowCount; row, n = in.links[row].next, n+1 {
			in.links[row].job = first
		}
		size += s.rowCount
	}
	in.links[first].job = -size
	in.client.JobCount++
}

// addOpenLoopJobs makes a job of each burst of steps.
func (in *clientInference) addOpenLoopJobs(steps []step) {
	gap := generic.GetOrDefault(in.override.JobGap, findBurstGap(steps))
	for len(steps) > 0 {
		n := 1
		for n < len(steps) && steps[n].start-steps[n-1].start <= gap {
			n++
		}
		if in.addJob(steps[:n]); in.threadLimit > 0 && n > in.threadLimit {
			in.addPool(steps[:n], newLimitedPool(steps[:n], in.threadLimit))
		}
		steps = steps[n:]
	}
}

// findBurstGap returns the longest interval between the starts of two steps of one burst. It is negative
// if short intervals are not much more frequent than independent arrivals would make them.
func findBurstGap(steps []step) model.Time {
	const (
		meanIntervalRatio = 20 // 5% of Poisson intervals are shorter than the mean over this
		durationRatio     = 20
		maxGap            = 5 * model.Second
		minShare          = 0.4
	)
	count := model.Time(len(steps))
	if count < 2 {
		return -1
	}
	duration := computeMedianDuration(steps)
	meanInterval := (steps[count-1].start - steps[0].start + duration) / count
	gap := min(meanInterval/meanIntervalRatio, maxGap, max(model.Second, duration/durationRatio))
	shortCount := 0
	for i := 1; i < len(steps); i++ {
		if steps[i].start-steps[i-1].start <= gap {
			shortCount++
		}
	}
	if float64(shortCount) < minShare*float64(count-1) {
		return -1
	}
	return gap
}

func computeMedianDuration(steps []step) model.Time {
	durations := make([]model.Time, 0, min(len(steps), sampleSize))
	for i := 0; i < len(steps); i += 1 + len(steps)/sampleSize {
		durations = append(durations, steps[i].end-steps[i].start)
	}
	return computeQuantile(durations, 0.5)
}

// sampleSize bounds the values that are sorted for a quantile.
const sampleSize = 4096

// computeQuantile returns a quantile of values, which it may reorder, or zero if there are none.
func computeQuantile(values []model.Time, share float64) model.Time {
	if len(values) == 0 {
		return 0
	}
	if stride := len(values) / sampleSize; stride > 1 {
		sample := make([]model.Time, sampleSize)
		for i := range sample {
			sample[i] = values[i*stride+int(model.MixSeed(0, uint64(i))%uint64(stride))]
		}
		values = sample
	}
	slices.Sort(values)
	return values[int(share*float64(len(values)-1))]
}
