package replay

import (
	"context"
	"math"
	"sort"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/runner"
)

// Tolerances of a replay against its recording.
const (
	// MaxReplayError bounds the Q-error of a mean or p95 response time.
	MaxReplayError = 1.1
	// MaxFailedGap bounds the difference in the share of queries that did not complete.
	MaxFailedGap = 0.05
	// MinScoredQueries is the smallest class that is scored by itself.
	MinScoredQueries = 10
	// timeResolution, in seconds, is the admission latency of a real warehouse, which is not simulated.
	timeResolution = 0.05
)

// A Figure is a quantity on which a replay is compared with its recording.
type Figure uint8

// The figures.
const (
	MeanResponse Figure = iota
	P95Response
	MeanWait
	FailedShare
)

func (f Figure) String() string {
	return [...]string{"mean response", "p95 response", "mean wait", "not completed"}[f]
}

// ComputeFrom returns the figure, in seconds or as a share.
func (f Figure) ComputeFrom(s *OutcomeStats) float64 {
	switch f {
	case MeanResponse:
		return s.Response.GetMean()
	case P95Response:
		return metrics.P95.ComputeFrom(&s.Response)
	case MeanWait:
		return s.Wait.GetMean()
	default:
		return s.GetFailedShare()
	}
}

// A Mismatch is a figure of one scope that a replay does not reproduce.
type Mismatch struct {
	Scope  *ScopeScore
	Figure Figure
}

// FindMismatch returns the first figure that is outside its tolerance, or nil. The total comes before the classes.
// A class's tolerance grows to the sampling error of its own figure, so that a small class causes no false mismatch.
func (s *Score) FindMismatch() *Mismatch {
	// The largest of n normal errors is about sqrt(2 ln n) standard errors.
	zScore := math.Sqrt(4 + 2*math.Log(float64(max(1, len(s.Classes)))))
	if figure, found := s.Total.findMismatchedFigure(0, zScore); found {
		return &Mismatch{&s.Total, figure}
	}
	for _, class := range s.Classes {
		if figure, found := class.findMismatchedFigure(zScore, zScore); found && class.Recorded.Arrived >= MinScoredQueries {
			return &Mismatch{class, figure}
		}
	}
	return nil
}

// findMismatchedFigure tolerates meanZScore standard errors in a mean or share, and rankZScore in the rank of p95.
func (s *ScopeScore) findMismatchedFigure(meanZScore, rankZScore float64) (Figure, bool) {
	recorded, replayed := &s.Recorded, &s.Predicted
	share := (recorded.GetFailedShare() + replayed.GetFailedShare()) / 2
	if math.Abs(recorded.GetFailedShare()-replayed.GetFailedShare()) > max(MaxFailedGap, meanZScore*math.Sqrt(share*(1-share)/float64(recorded.Arrived))) {
		return FailedShare, true
	}
	count := float64(min(recorded.Response.GetCount(), replayed.Response.GetCount()))
	if count == 0 {
		return 0, false
	}
	mean := min(recorded.Response.GetMean(), replayed.Response.GetMean())
	tolerance := max(timeResolution, mean*(MaxReplayError-1), meanZScore*ComputeStandardError(&recorded.Response))
	for _, figure := range []Figure{MeanResponse, MeanWait} {
		if math.Abs(figure.ComputeFrom(recorded)-figure.ComputeFrom(replayed)) > tolerance {
			return figure, true
		}
	}
	// Where the distribution is steep, a small error in rank is a large one in time.
	const rank, minRankError = 0.95, 0.01
	rankError := max(minRankError, rankZScore*math.Sqrt(rank*(1-rank)/count))
	exceedsTolerance := func(a, b *metrics.Histogram) bool {
		return a.GetQuantile(max(0, rank-rankError)).ToSeconds() > MaxReplayError*b.GetQuantile(rank).ToSeconds()+timeResolution
	}
	return P95Response, metrics.P95.IsSupported(int64(count)) &&
		(exceedsTolerance(&recorded.Response, &replayed.Response) || exceedsTolerance(&replayed.Response, &recorded.Response))
}

// ComputeStandardError returns the standard error of the mean of h in seconds, for independent values.
func ComputeStandardError(h *metrics.Histogram) float64 {
	mean, squares := h.GetMean(), 0.0
	for value, count := range h.IterateValues() {
		deviation := value.ToSeconds() - mean
		squares += float64(count) * deviation * deviation
	}
	return math.Sqrt(squares) / float64(max(1, h.GetCount()))
}

// scoreReplay replays the queries that arrive before Input.Until under the recorded config, and sets Score and
// Mismatch from those that arrive from Input.From on. Score stays nil if none of them has a recorded time.
func (r *Result) scoreReplay(ctx context.Context) (err error) {
	input, queries, rows := &r.Input, r.Replay, r.Input.Recording.Rows
	if input.Until > 0 && input.Until <= queries.GetLastArrival() {
		queries = queries.SliceWindow(0, input.Until)
	}
	firstRow := sort.Search(len(rows), func(i int) bool { return rows[i].Arrival >= input.From })
	if firstRow >= len(queries.Queries) || !HasRunTimes(&model.Recording{Rows: rows[firstRow:len(queries.Queries)]}) {
		return nil
	}
	if r.Score, err = runScoredReplay(ctx, queries, r.Model, input.Candidate, r.Constants, firstRow); err == nil {
		r.Mismatch = r.Score.FindMismatch()
	}
	return err
}

// runScoredReplay simulates queries once, and scores them against their recording from firstRow on.
func runScoredReplay(ctx context.Context, queries *workload.Replay, contentionModel model.ContentionModel, c sim.Candidate,
	constants sim.Constants, firstRow int) (*Score, error) {
	load := &workload.Load{Replay: runner.MergeLabels(queries, []sim.Config{c.Config}, nil)}
	score := ScoreRows(load, queries.Recording, firstRow)
	_, err := runner.RunIntoSinks(ctx, runner.RunSpec{Workload: load, Model: contentionModel, Candidate: c, Constants: constants}, score)
	score.Close()
	return score, err
}

// A Cause is the likely reason for a Mismatch.
type Cause uint8

// The causes. Each says how the config differs from the one that ran.
const (
	MissingLimit Cause = iota
	ExcessLimit
	MissingCapacity
	ExcessCapacity
	RunTimeError
)

// GetLikelyCause infers the cause from the direction of the error, and from whether it is in waits or run times. The
// wait decides, since too many slots can lower it and still raise the response time through contention.
func (m *Mismatch) GetLikelyCause() Cause {
	getError := func(f Figure) float64 { return f.ComputeFrom(&m.Scope.Predicted) - f.ComputeFrom(&m.Scope.Recorded) }
	switch {
	case m.Figure == FailedShare && getError(FailedShare) < 0:
		return MissingLimit
	case m.Figure == FailedShare:
		return ExcessLimit
	case math.Abs(getError(MeanWait)) < math.Abs(getError(MeanResponse))/4:
		return RunTimeError
	case getError(MeanWait) > 0:
		return MissingCapacity
	}
	return ExcessCapacity
}
