package study

import (
	"math"
	"slices"

	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
)

// A prediction is graded by its worst metric: the Q-error of the mean or p95 response of all queries, or
// of the mean of a class.
const (
	goodError, roughError = 1.25, 1.5
	// Among more than manyClasses classes some have a large error by chance, so only those with at least majorShare of the
	// queries or of the response time are graded by themselves.
	manyClasses, majorShare = 20, 0.02
)

// isWithinSamplingError reports whether each metric of a score is good, or has resampled predictions that are good
// or that err in the other direction.
func isWithinSamplingError(score *replay.Score) bool {
	for i, scope := range ListScoredScopes(score) {
		if !isGraded(score, scope) {
			continue
		}
		holdsForAll := func(isOutside func(replay.ErrorMetrics) bool) bool {
			return isOutside(scope.GetErrorMetrics()) && !slices.ContainsFunc(scope.ResampledErrors, func(f replay.ErrorMetrics) bool { return !isOutside(f) })
		}
		// A few failures may come where the first part had none to draw.
		share := scope.Recorded.GetFailedShare()
		maxGap := replay.MaxFailedGap + 2*math.Sqrt(share*(1-share)/float64(scope.Recorded.Arrived))
		for _, sign := range []float64{-1, 1} {
			exceedsGoodError := func(ratio float64) bool { return sign*math.Log(ratio) > math.Log(goodError) }
			if holdsForAll(func(f replay.ErrorMetrics) bool { return exceedsGoodError(f.Mean) }) ||
				i == 0 && holdsForAll(func(f replay.ErrorMetrics) bool { return exceedsGoodError(f.P95) }) ||
				holdsForAll(func(f replay.ErrorMetrics) bool { return sign*f.Failed > maxGap }) {
				return false
			}
		}
	}
	return len(score.Total.ResampledErrors) > 0
}

func isGraded(score *replay.Score, scope *replay.ScopeScore) bool {
	recorded, total := &scope.Recorded, &score.Total.Recorded
	isMajor := float64(recorded.Arrived) >= majorShare*float64(total.Arrived) || recorded.Response.GetSum() >= majorShare*total.Response.GetSum()
	return min(recorded.Arrived, scope.Predicted.Arrived) >= replay.MinScoredQueries && (isMajor || len(score.Classes) <= manyClasses)
}

// ListScoredScopes lists all queries, and then the classes if there are several.
func ListScoredScopes(score *replay.Score) []*replay.ScopeScore {
	if len(score.Classes) == 1 {
		return score.Classes
	}
	return append([]*replay.ScopeScore{&score.Total}, score.Classes...)
}

// GetRecordedBefore returns the recorded config's side of a scope of the prediction. It is empty for a new class.
func (b *Backtest) GetRecordedBefore(scope *replay.ScopeScore) *replay.OutcomeStats {
	if scope == &b.Prediction.Total {
		return &b.ReplayScore.Total.Recorded
	}
	for _, class := range b.ReplayScore.Classes {
		if class.Name == scope.Name {
			return &class.Recorded
		}
	}
	return new(replay.OutcomeStats)
}

// A Grade rates the accuracy of a prediction.
type Grade uint8

// The grades.
const (
	GradeTooFewQueries Grade = iota
	GradeGood
	GradeInconclusive
	GradeRough
	GradePoor
)

func (g Grade) String() string {
	return [...]string{"too few queries", "good", "inconclusive", "rough", "poor"}[g]
}

// A ScoreError is the error of one metric of a score.
type ScoreError struct {
	// QError is NaN if no scope has enough queries, and infinite if the error is in the share that completed.
	QError    float64
	Scope     *replay.ScopeScore
	Statistic metrics.Statistic
}

// FindLargestError returns the largest error among the metrics by which score is graded.
func FindLargestError(score *replay.Score) ScoreError {
	largest := ScoreError{QError: math.NaN()}
	for i, scope := range ListScoredScopes(score) {
		if !isGraded(score, scope) {
			continue
		}
		if math.Abs(scope.Recorded.GetFailedShare()-scope.Predicted.GetFailedShare()) > replay.MaxFailedGap {
			return ScoreError{QError: math.Inf(1), Scope: scope}
		}
		for _, statistic := range []metrics.Statistic{metrics.Mean, metrics.P95} {
			if q := replay.ComputeQError(scope.GetRatio(statistic)); (statistic == metrics.Mean || i == 0) && !math.IsNaN(q) && !(q <= largest.QError) {
				largest = ScoreError{q, scope, statistic}
			}
		}
	}
	return largest
}

// GetGrade grades the prediction.
func (b *Backtest) GetGrade() Grade {
	switch q := FindLargestError(b.Prediction).QError; {
	case math.IsNaN(q):
		return GradeTooFewQueries
	case q <= goodError:
		return GradeGood
	case isWithinSamplingError(b.Prediction):
		return GradeInconclusive
	case q <= roughError:
		return GradeRough
	}
	return GradePoor
}

// IsUncontended reports whether the recorded queries seldom waited or overlapped.
func (b *Backtest) IsUncontended() bool {
	recorded, rows := &b.Prediction.Total.Recorded, &b.Replay.Rows
	return recorded.Wait.GetSum() < 0.1*recorded.Response.GetSum() && rows.Run < 1.1*rows.Work
}

// CheckDirections divides the classes that clearly changed by whether the direction was predicted correctly.
func (b *Backtest) CheckDirections() (correct, incorrect []string) {
	for _, class := range b.Prediction.Classes {
		before := b.GetRecordedBefore(class)
		meanBefore, meanAfter := before.Response.GetMean(), class.Recorded.Response.GetMean()
		switch {
		case min(before.Response.GetCount(), class.Recorded.Response.GetCount(), class.Predicted.Response.GetCount()) < replay.MinScoredQueries,
			!(replay.ComputeQError(meanAfter/meanBefore) > replay.MaxReplayError):
		case (meanAfter > meanBefore) == (class.Predicted.Response.GetMean() > meanBefore):
			correct = append(correct, class.Name)
		default:
			incorrect = append(incorrect, class.Name)
		}
	}
	return correct, incorrect
}
