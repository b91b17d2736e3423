package replay

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// maxPairs bounds the queries that a Score keeps for a chart.
const maxPairs = 3000

// Score is a sim.Sink that compares simulated queries with a recording.
type Score struct {
	// Total is complete after Close.
	Total ScopeScore

	// Classes are those of either side that have any query.
	Classes []*ScopeScore
	// Pairs is an even sample of the queries that completed on both sides.
	Pairs []Pair

	profiles       []model.Profile // of the load
	truth          *model.Recording
	firstRow       int           // the first row of the load that counts
	match          []int32       // by row of the load: that of the truth, or -1; nil if they are the same
	classByProfile []*ScopeScore // by the load's profile
	byName         map[string]*ScopeScore
	pairedShare    float64
	// remainingCount is negative once the first replication is over.
	remainingCount int
}

// A ScopeScore is both sides of one class, or of all queries.
type ScopeScore struct {
	Name                string
	Recorded, Predicted OutcomeStats
	// qErrors holds each paired query's Q-error, as if it were so many seconds.
	qErrors metrics.Histogram
	// ResampledErrors has the error metrics of other equally likely predictions.
	ResampledErrors []ErrorMetrics
}

// ErrorMetrics are the errors of one scope: its ratio at the mean and at p95, and its failed share minus the
// recorded one.
type ErrorMetrics struct{ Mean, P95, Failed float64 }

// GetErrorMetrics returns those of the scope.
func (s *ScopeScore) GetErrorMetrics() ErrorMetrics {
	return ErrorMetrics{s.GetRatio(metrics.Mean), s.GetRatio(metrics.P95), s.Predicted.GetFailedShare() - s.Recorded.GetFailedShare()}
}

// AddResampledScore appends the errors of another prediction of the same queries to each scope's ResampledErrors.
func (s *Score) AddResampledScore(other *Score) {
	s.Total.ResampledErrors = append(s.Total.ResampledErrors, other.Total.GetErrorMetrics())
	for _, class := range s.Classes {
		class.ResampledErrors = append(class.ResampledErrors, other.getClassScore(class.Name).GetErrorMetrics())
	}
}

// OutcomeStats describes the outcomes of some queries, in the recording or in the simulation.
type OutcomeStats struct {
	Arrived, Spilled int64
	// Response and Wait cover those that completed. A recorded wait for a lock is in neither, since
	// a replay does not have it.
	Response, Wait metrics.Histogram
}

// A Pair is one query's response time on both sides.
type Pair struct {
	Class                        *ScopeScore
	Arrival, Recorded, Predicted model.Time
}

// HasRunTimes reports whether a recording says how long any query took.
func HasRunTimes(recording *model.Recording) bool {
	return slices.ContainsFunc(recording.Rows, func(row model.Row) bool {
		return row.Run != model.Unknown && row.Outcome == model.Completed
	})
}

// ScoreRows scores a load against the recording that it replays, from one of its rows on.
func ScoreRows(load *workload.Load, truth *model.Recording, firstRow int) *Score {
	replayed := load.Replay.Queries
	firstRow = max(firstRow, int(replayed[0].ID))
	return newScore(load, truth, firstRow, truth.Rows[firstRow:replayed[len(replayed)-1].ID+1])
}

// ScoreOther scores a load, from firstRow on, against another recording. Queries are paired if their ids and templates
// show nearly all of them to be the same.
func ScoreOther(load *workload.Load, truth *model.Recording, firstRow int) *Score {
	s, own := newScore(load, truth, firstRow, truth.Rows), load.Replay.Recording
	indexByID := make(map[string]int32, len(truth.Rows))
	for i := range truth.Rows {
		indexByID[truth.IDs.GetText(truth.Rows[i].ID)] = int32(i)
	}
	delete(indexByID, "")
	s.match = slices.Repeat([]int32{-1}, len(own.Rows))
	matchCount := 0
	for _, q := range load.Replay.Queries[firstRow:] {
		row := &own.Rows[q.ID]
		if i, found := indexByID[own.IDs.GetText(row.ID)]; found && truth.Templates[truth.Rows[i].Template] == own.Templates[row.Template] &&
			truth.Profiles[truth.Rows[i].Profile].Class == own.Profiles[row.Profile].Class {
			s.match[q.ID] = i
			matchCount++
		}
	}
	if float64(matchCount) < 0.9*float64(len(load.Replay.Queries)-firstRow) {
		s.match = slices.Repeat([]int32{-1}, len(own.Rows))
	}
	return s
}

func newScore(load *workload.Load, truth *model.Recording, firstRow int, rows []model.Row) *Score {
	s := &Score{
		Total: ScopeScore{Name: metrics.Total}, profiles: load.Replay.ListProfiles(), truth: truth, firstRow: firstRow,
		byName:         map[string]*ScopeScore{},
		classByProfile: make([]*ScopeScore, len(load.Replay.ListProfiles())), pairedShare: maxPairs / float64(len(rows)),
		remainingCount: int(load.Replay.Queries[len(load.Replay.Queries)-1].ID) + 1 - firstRow,
	}
	truthClasses := make([]*ScopeScore, len(truth.Profiles))
	for i := range rows {
		if row := &rows[i]; hasOutcome(row) {
			if truthClasses[row.Profile] == nil {
				truthClasses[row.Profile] = s.getClassScore(truth.Profiles[row.Profile].Class)
			}
			truthClasses[row.Profile].Recorded.addQuery(row.Outcome, max(0, row.Wait), row.Run+truth.Lost[row.ID].Run, row.Spill)
		}
	}
	for _, class := range s.Classes {
		s.Total.Recorded.mergeStats(&class.Recorded)
	}
	return s
}

// Close sets the predicted side of Total from the classes, once the score has been given every task. The
// response times may then be read concurrently, as the points of a sweep do.
func (s *Score) Close() {
	s.truth = nil // so that it can be freed
	for _, class := range s.Classes {
		s.Total.Predicted.mergeStats(&class.Predicted)
		s.Total.qErrors.MergeHistogram(&class.qErrors)
	}
	for _, scope := range append(slices.Clip(s.Classes), &s.Total) {
		scope.Recorded.Response.OrderValues()
		scope.Predicted.Response.OrderValues()
	}
}

// hasOutcome reports whether row records the outcome of its query.
func hasOutcome(row *model.Row) bool {
	return row.Run != model.Unknown || row.Outcome != model.Completed
}

// FindClass returns the score of the class with name, or nil.
func (s *Score) FindClass(name string) *ScopeScore { return s.byName[name] }

func (s *Score) getClassScore(name string) *ScopeScore {
	if s.byName[name] == nil {
		s.byName[name] = &ScopeScore{Name: name}
		s.Classes = append(s.Classes, s.byName[name])
	}
	return s.byName[name]
}

func (s *OutcomeStats) addQuery(outcome model.Outcome, wait, run model.Time, spilled model.Bytes) {
	s.Arrived++
	if spilled > 0 {
		s.Spilled++
	}
	if outcome == model.Completed {
		s.Response.AddTime(wait + run)
		s.Wait.AddTime(wait)
	}
}

func (s *OutcomeStats) mergeStats(other *OutcomeStats) {
	s.Arrived, s.Spilled = s.Arrived+other.Arrived, s.Spilled+other.Spilled
	s.Response.MergeHistogram(&other.Response)
	s.Wait.MergeHistogram(&other.Wait)
}

// GetFailedShare returns the share of the queries that did not complete, or NaN if there are none.
func (s *OutcomeStats) GetFailedShare() float64 {
	return float64(s.Arrived-s.Response.GetCount()) / float64(s.Arrived)
}

// RecordTasks implements sim.Sink. It may be given several replications, one after another.
func (s *Score) RecordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		if int(task.ID) >= s.firstRow {
			s.remainingCount--
			s.addTask(task)
		}
	}
}

func (s *Score) addTask(task *sim.Task) {
	var row *model.Row
	if s.match == nil {
		if row = &s.truth.Rows[task.ID]; !hasOutcome(row) {
			return
		}
	} else if i := s.match[task.ID]; i >= 0 {
		row = &s.truth.Rows[i]
	}
	if s.classByProfile[task.Profile] == nil {
		s.classByProfile[task.Profile] = s.getClassScore(s.profiles[task.Profile].Class)
	}
	class := s.classByProfile[task.Profile]
	class.Predicted.addQuery(task.Outcome, task.GetWaitTime(), task.Run, task.Demand.Spilled)
	if row == nil || row.Run == model.Unknown || row.Outcome != model.Completed || task.Outcome != model.Completed {
		return
	}
	// Times under a millisecond are mostly rounding, and zero has no ratio.
	recorded := max(max(0, row.Wait)+row.Run+s.truth.Lost[row.ID].Run, model.Millisecond)
	predicted := max(task.GetResponseTime(), model.Millisecond)
	class.qErrors.AddTime(model.FromSeconds(min(ComputeQError(float64(predicted)/float64(recorded)), 1e6)))
	if s.remainingCount >= 0 && task.SampleUniform(0) < s.pairedShare {
		s.Pairs = append(s.Pairs, Pair{class, task.Arrival, recorded, predicted})
	}
}

// ComputeQError returns the larger of a ratio and its inverse.
func ComputeQError(ratio float64) float64 { return max(ratio, 1/ratio) }

// GetRatio returns a statistic of the predicted response over the recorded, or NaN if either side has too
// few queries for it.
func (s *ScopeScore) GetRatio(st metrics.Statistic) float64 {
	if !st.IsSupported(s.Recorded.Response.GetCount()) || !st.IsSupported(s.Predicted.Response.GetCount()) {
		return math.NaN()
	}
	minSeconds := model.Millisecond.ToSeconds()
	return max(st.ComputeFrom(&s.Predicted.Response), minSeconds) / max(st.ComputeFrom(&s.Recorded.Response), minSeconds)
}

// GetMedianQError returns the median Q-error of single queries' response times, or NaN if none were paired.
func (s *ScopeScore) GetMedianQError() float64 {
	if s.qErrors.GetCount() == 0 {
		return math.NaN()
	}
	return metrics.P50.ComputeFrom(&s.qErrors)
}
