package calibrate

import (
	"cmp"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/workload"
)

// The fit uses a bounded sample, so that it takes the same time for any long recording.
const (
	maxRuns = 4800
	// maxPeriods is the number of time windows that are sampled. Each has its own speed factor, since tables grow and
	// caches warm.
	maxPeriods       = 12
	minRunsPerPeriod = 30
	maxRunLength     = 2000 // in later arrivals
	maxEvents        = 40_000
	maxOverlaps      = 200_000 // of a run with an interval
	// minRepeats is the number of runs that a template needs to be in the sample.
	minRepeats = 3
	maxKinds   = 32
)

// sample holds recorded runs of repeated templates, and all queries concurrent with them.
type sample struct {
	intervals    []concurrencyInterval
	observations []observation
	// templates is how many the runs have. kinds lists those with an intensity of their own, by their
	// number in the recording, after a first entry that stands for all the rest.
	templates, periods int
	kinds              []int32
	// hasPriorities is true if the runs differ in weight or width, and hasSpills if any spilled.
	hasPriorities, hasSpills bool
	runningSets              []*runningSet
}

// concurrencyInterval is a time with a fixed running set on one cluster. It begins at a sweepEvent.
type concurrencyInterval struct {
	length float64
	// change is that query's width, negative if it ends, and zero if only its weight changes.
	change float64
	// running is nil unless the recorded config has several weights or widths.
	running *runningSet
	kind    int32
}

// observation is one recorded execution that the model is fitted to.
type observation struct {
	from, until            int32 // intervals; the last has a length
	template, kind, period int32
	// spill is the uncontended time of its spill at a cost of 1, minus the minimum over its template, since a spill
	// common to all repeats is indistinguishable from work. productionTime is that time for its need plus its spill,
	// if the need was inferred.
	spill, productionTime float64
	length                float64
	// width multiplies its speed, and delay the delay that its neighbours cause.
	width, delay float64
	// grantWidth is the width of its grant, which identifies its class in a runningSet.
	grantWidth float64
	parts      []weightSpan
	// isCensored is true if the run was stopped, so its uncontended time is a lower bound.
	isCensored bool
}

// weightSpan is a run's weight from one interval on.
type weightSpan struct {
	from   int32
	weight float64
}

// A window is the rows from one index until another, and the time over which they ran.
type window struct {
	from, until int
	start, end  model.Time
	concurrent  []int32 // every row that ran in that time
}

// selectWindows returns windows that hold rowCount rows in total.
func (c *calibrator) selectWindows(rowCount int) []window {
	count, size := 1, len(c.Rows)
	if size > maxRuns {
		count, size = maxPeriods, min(rowCount, size)/maxPeriods
	}
	windows := make([]window, count)
	for i := range windows {
		// Uneven steps keep the windows from all falling at one time of day.
		share := len(c.Rows) / count
		w := window{from: i*share + int(model.MixSeed(0, uint64(i))%uint64(share-size+1)), start: model.Never}
		w.until = w.from + size
		limit := model.Never
		if later := w.until + maxRunLength; later < len(c.Rows) {
			limit = workload.GetStartTime(&c.Rows[later])
		}
		for j := w.from; j < w.until; j++ {
			if row := &c.Rows[j]; row.Run > 0 && workload.GetEndTime(row) <= limit {
				w.start, w.end = min(w.start, workload.GetStartTime(row)), max(w.end, workload.GetEndTime(row))
			}
		}
		windows[i] = w
	}
	remainingWindows := windows
	for i := range c.Rows {
		row := &c.Rows[i]
		for len(remainingWindows) > 0 && remainingWindows[0].end <= row.Arrival {
			remainingWindows = remainingWindows[1:]
		}
		for j, ended := 0, workload.GetEndTime(row); j < len(remainingWindows); j++ {
			if w := &remainingWindows[j]; ended > w.start && row.Run > 0 && workload.GetStartTime(row) < w.end && 2*len(w.concurrent) <= maxEvents {
				w.concurrent = append(w.concurrent, int32(i))
			}
		}
	}
	return slices.DeleteFunc(windows, func(w window) bool { return 2*len(w.concurrent) > maxEvents })
}

// buildSample samples the recording, with larger windows if the first sample has few repeats.
func (c *calibrator) buildSample() *sample {
	const growthFactor = 8
	if len(c.Templates) <= 1 {
		return new(sample)
	}
	if s := c.sampleRows(maxRuns); len(s.observations) >= maxRuns/growthFactor || len(c.Rows) <= maxRuns {
		return s
	}
	return c.sampleRows(growthFactor * maxRuns)
}

func (c *calibrator) sampleRows(rowCount int) *sample {
	s := new(sample)
	for _, w := range c.selectWindows(rowCount) {
		slices.SortStableFunc(w.concurrent, func(a, b int32) int { return cmp.Compare(c.getClusterIndex(&c.Rows[a]), c.getClusterIndex(&c.Rows[b])) })
		for rest := w.concurrent; len(rest) > 0; {
			n := 1
			for n < len(rest) && c.getClusterIndex(&c.Rows[rest[n]]) == c.getClusterIndex(&c.Rows[rest[0]]) {
				n++
			}
			c.addObservations(s, &w, rest[:n])
			rest = rest[n:]
		}
	}
	s.dropRareTemplates()
	s.thinObservations()
	s.dropRareTemplates()
	s.renumberTemplates()
	minSpills := slices.Repeat([]float64{math.Inf(1)}, s.templates)
	for _, r := range s.observations {
		if !r.isCensored {
			minSpills[r.template] = min(minSpills[r.template], r.spill)
		}
	}
	for i := range s.observations {
		s.observations[i].spill = max(0, s.observations[i].spill-minSpills[s.observations[i].template])
	}
	return s
}

// addObservations adds the intervals of some rows of one cluster, and the runs of those that are the window's
// own. Templates and kinds keep the recording's numbers for now.
func (c *calibrator) addObservations(s *sample, w *window, rowIndices []int32) {
	rows := make([]model.Row, len(rowIndices))
	for i, rowIndex := range rowIndices {
		rows[i] = c.Rows[rowIndex]
	}
	contentionModel := c.Model
	contentionModel.SpillCost = nil
	// Runs in a group of another size are put in terms of the recorded cluster.
	sizeIndex := c.getSizeIndex(&rows[0])
	recorded, clusterModel := contentionModel.ApplyToCluster(c.Cluster), contentionModel.ApplyToCluster(c.sizes[sizeIndex])
	perByte := c.computeSpillWork(contentionModel)[sizeIndex] * recorded.ComputeTimePerWork(1)
	parts := make([][]weightSpan, len(rows))
	var last model.Time
	delay := clusterModel.GetDelayScale() / recorded.GetDelayScale()
	tracker := runningSetTracker{intensity: model.Intensity{LoadFactor: 1, Sensitivity: delay}, known: map[string]*runningSet{}}
	hasPriorities := slices.ContainsFunc(c.Grants, func(g Grant) bool { return g.Width != 1 || g.Weight != c.Grants[0].Weight || g.WeightSteps != nil })
	running := 0
	visit := func(e sweepEvent) {
		row, intervalIndex := &rows[e.row], int32(len(s.intervals))
		if running > 0 {
			s.intervals[intervalIndex-1].length = float64(e.at - last)
		}
		grant, sign := &c.Grants[row.Profile], 1
		weight := grant.getWeight(e.steps)
		if e.isEnd {
			sign = -1
		} else if e.steps > 0 {
			sign = 0
		}
		last, running = e.at, running+sign
		interval := concurrencyInterval{change: float64(sign) * grant.Width, kind: row.Template}
		if hasPriorities {
			if sign == 0 {
				tracker.addQueries(grant.getWeight(e.steps-1), grant.Width, -1)
			}
			tracker.addQueries(weight, grant.Width, float64(cmp.Or(sign, 1)))
			interval.running = tracker.internSet(&s.runningSets)
		}
		s.intervals = append(s.intervals, interval)
		s.hasPriorities = s.hasPriorities || grant.Width != 1 || weight != c.Grants[rows[0].Profile].Weight
		rowIndex := int(rowIndices[e.row])
		// A restart follows only a long first attempt, so it is a biased sample of its template.
		if !e.isLost && c.Lost[row.ID].Run > 0 {
			return
		}
		if !e.isEnd {
			parts[e.row] = append(parts[e.row], weightSpan{intervalIndex, weight})
		} else if rowIndex >= w.from && rowIndex < w.until && e.at <= w.end && needsCalibration(row) && !row.Failed && row.Template != 0 {
			for s.intervals[intervalIndex-1].length == 0 {
				intervalIndex--
			}
			r := observation{
				from: parts[e.row][0].from, until: intervalIndex, template: row.Template, spill: perByte * float64(c.getSpill(row)),
				length: float64(row.Run), parts: parts[e.row], isCensored: e.isLost || !isUncensored(row),
				width: grant.Width * recorded.ComputeTimePerWork(1) / clusterModel.ComputeTimePerWork(1), delay: delay, grantWidth: grant.Width,
			}
			if r.isCensored && r.spill > 0 {
				return // how much of the spill it had done is not known
			}
			if s.hasSpills = s.hasSpills || r.spill > 0; r.spill > 0 && row.Memory == model.Unknown {
				r.productionTime = r.spill + perByte*float64(c.getNeed(row))
			}
			s.observations = append(s.observations, r)
		}
	}
	c.sweepRuns(rows, func(e sweepEvent) float64 { visit(e); return 0 })
}

// thinObservations keeps an even share of the runs, if very many ran at once.
func (s *sample) thinObservations() {
	overlaps := 0
	for _, r := range s.observations {
		overlaps += int(r.until - r.from)
	}
	if share := maxOverlaps / float64(overlaps); share < 1 {
		s.observations = slices.DeleteFunc(s.observations, func(r observation) bool { return float64(model.MixSeed(0, uint64(r.from)))/math.MaxUint64 > share })
	}
}

func (s *sample) dropRareTemplates() {
	repeats := map[int32]int{}
	for _, r := range s.observations {
		repeats[r.template]++
	}
	s.observations = slices.DeleteFunc(s.observations, func(r observation) bool { return repeats[r.template] < minRepeats })
}

// renumberTemplates numbers the templates from 0, and gives kinds to those that ran longest.
func (s *sample) renumberTemplates() {
	templates, lengths := make([]int32, len(s.observations)), map[int32]float64{}
	for i, r := range s.observations {
		lengths[r.template] += r.length
		templates[i] = r.template
	}
	numbers, distinct := generic.AssignIDs(templates)
	s.templates, s.periods = len(distinct), min(maxPeriods, max(1, len(s.observations)/minRunsPerPeriod))
	slices.SortStableFunc(distinct, func(a, b int32) int { return cmp.Compare(lengths[b], lengths[a]) })
	s.kinds = append([]int32{0}, distinct[:min(len(distinct), maxKinds)]...)
	kindOf := map[int32]int32{}
	for kind, template := range s.kinds {
		kindOf[template] = int32(kind)
	}
	for i := range s.observations {
		r := &s.observations[i]
		r.template, r.kind, r.period = numbers[i], kindOf[r.template], int32(i*s.periods/len(s.observations))
	}
	for i := range s.intervals {
		s.intervals[i].kind = kindOf[s.intervals[i].kind]
	}
}
