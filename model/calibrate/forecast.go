package calibrate

import (
	"cmp"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
)

// Forecast extends a calibration over later rows, of which it reads only the profile, template and arrival. Each
// copies an earlier run of its template, or else of its class.
type Forecast struct {
	*workload.Replay
	// Notes say how the calibration and the forecast were made.
	Notes []string
	// firstLaterRow is the index of the first later row. unstartedRows has the earlier rows that had not started, whose work is
	// unknown too.
	firstLaterRow int
	unstartedRows []int
	// earlier and allRows hold row indices, in ascending order of work.
	earlier *imputer[int]
	allRows []int
}

// forecastNote says how a Forecast is made.
const forecastNote = "Each later query has the median work of its template, or else of its class. " +
	"In a class whose load that would understate, it has the work of an earlier run."

// BuildForecast extends the replay to a recording of which the calibrated one is the first part. Some query
// of that must have completed.
func (c *Calibration) BuildForecast(whole *model.Recording) *Forecast {
	past := c.Replay
	f := &Forecast{firstLaterRow: len(past.Queries), Replay: &workload.Replay{
		Recording: whole, Queries: make([]model.Query, len(whole.Rows)), Intensities: past.Intensities,
	}}
	for i := range whole.Rows {
		q := &f.Queries[i]
		if q.Arrival, q.ID, q.Profile = whole.Rows[i].Arrival, uint64(i), whole.Rows[i].Profile; i < f.firstLaterRow {
			q.Work, q.Memory = past.Queries[i].Work, past.Queries[i].Memory
		}
	}
	f.BusyLevels, f.LatencyLevels = extendLevels(past.BusyLevels, len(whole.Rows)), extendLevels(past.LatencyLevels, len(whole.Rows))
	if past.Abandoned != nil {
		f.Abandoned = make([]bool, len(whole.Rows))
		copy(f.Abandoned, past.Abandoned)
	}
	rows := &calibrator{Recording: past.Recording}
	rows.indexClasses()
	for i := range rows.Rows {
		if row := &rows.Rows[i]; row.Run == 0 && row.Outcome == model.Unfinished {
			f.unstartedRows = append(f.unstartedRows, i)
		}
	}
	f.earlier = newImputer(rows, func(*model.Row) bool { return true }, func(i int) (int, bool) {
		row := &rows.Rows[i]
		return i, row.Work != model.Unknown || row.Run > 0 || row.Run == 0 && row.Outcome == model.Completed
	})
	known := *c
	known.Rows.Censored -= len(f.unstartedRows)
	f.Notes = append(known.ListNotes(), forecastNote)
	f.allRows = slices.Concat(f.earlier.getClassValues()...)
	for _, group := range slices.Concat(f.earlier.byTemplate, f.earlier.byClass, [][]int{f.allRows}) {
		slices.SortStableFunc(group, func(a, b int) int { return cmp.Compare(f.Queries[a].Work, f.Queries[b].Work) })
	}
	f.assignWork()
	return f
}

func (f *Forecast) iterateUnknownRows(yield func(row int) bool) {
	for _, i := range f.unstartedRows {
		if !yield(i) {
			return
		}
	}
	for i := f.firstLaterRow; i < len(f.Queries); i++ {
		if !yield(i) {
			return
		}
	}
}

// findSimilarRows returns the earlier rows that row may copy.
func (f *Forecast) findSimilarRows(row int) []int {
	if group := f.earlier.getValues(&f.Recording.Rows[row]); len(group) > 0 {
		return group
	}
	return f.allRows
}

func (f *Forecast) getMedianWork(group []int) model.Time {
	return (f.Queries[group[(len(group)-1)/2]].Work + f.Queries[group[len(group)/2]].Work) / 2
}

// copyRowFlags gives a row of r the share levels of an earlier one, and its Abandoned flag, which it returns.
func copyRowFlags(r *workload.Replay, row, earlier int) (isAbandoned bool) {
	for _, levels := range [][]workload.ShareLevel{r.BusyLevels, r.LatencyLevels} {
		if levels != nil {
			levels[row] = levels[earlier]
		}
	}
	if r.Abandoned == nil {
		return false
	}
	r.Abandoned[row] = r.Abandoned[earlier]
	return r.Abandoned[row]
}

// assignWork makes the point forecast. A class uses template medians, unless those understate its load.
func (f *Forecast) assignWork() {
	const maxUnderstatement = 1.1
	getClass := func(row int) int32 { return f.earlier.classByProfile[f.Queries[row].Profile] }
	excess := make([]float64, len(f.earlier.classes))
	for i := range f.firstLaterRow {
		if _, isUnstarted := slices.BinarySearch(f.unstartedRows, i); isUnstarted {
			continue
		}
		excess[getClass(i)] += float64(f.Queries[i].Work) - maxUnderstatement*float64(f.getMedianWork(f.findSimilarRows(i)))
	}
	assignedCounts := map[*int]int{} // by a group's first entry
	for i := range f.iterateUnknownRows {
		group := f.findSimilarRows(i)
		// Steps of the golden ratio cover the group evenly, however few are taken.
		_, share := math.Modf(0.5 + float64(assignedCounts[&group[0]])*math.Phi)
		assignedCounts[&group[0]]++
		earlier := group[int(share*float64(len(group)))]
		f.Queries[i].Work, f.Queries[i].Memory = f.Queries[earlier].Work, f.Queries[earlier].Memory
		if isAbandoned := copyRowFlags(f.Replay, i, earlier); !isAbandoned && excess[getClass(i)] <= 0 {
			f.Queries[i].Work = f.getMedianWork(group)
		}
	}
}

// ResampleReplay returns another forecast that is consistent with the earlier runs. It draws from a bootstrap sample of
// them, since they have their own sampling error.
func (f *Forecast) ResampleReplay(seed uint64) *workload.Replay {
	other := *f.Replay
	other.Works, other.Needs = make([]model.Time, len(f.Queries)), make([]model.Bytes, len(f.Queries))
	for i := range f.firstLaterRow {
		other.Works[i], other.Needs[i] = f.Queries[i].Work, f.Queries[i].Memory
	}
	other.Abandoned, other.BusyLevels, other.LatencyLevels = slices.Clone(f.Abandoned), slices.Clone(f.BusyLevels), slices.Clone(f.LatencyLevels)
	for i := range f.iterateUnknownRows {
		group := f.findSimilarRows(i)
		size := uint64(len(group))
		pick := model.MixSeed(seed, uint64(i)) % size
		earlier := group[model.MixSeed(model.MixSeed(^seed, uint64(group[0])), pick)%size]
		other.Works[i], other.Needs[i] = f.Queries[earlier].Work, f.Queries[earlier].Memory
		copyRowFlags(&other, i, earlier)
	}
	return &other
}

// extendLevels returns a copy of levels with rowCount entries, or nil if levels is nil.
func extendLevels(levels []workload.ShareLevel, rowCount int) []workload.ShareLevel {
	if levels == nil {
		return nil
	}
	return slices.Concat(levels, make([]workload.ShareLevel, rowCount-len(levels)))
}
