package study

import (
	"cmp"
	"math"
	"slices"
)

// ClassEffect is the change that a config causes in one measure of one class.
type ClassEffect struct {
	Class   string
	Measure Measure
	Difference
}

// getMagnitude ranks effects: queries that do not complete first, and then by ratio.
func (e ClassEffect) getMagnitude() float64 {
	if e.Measure == FailedShare {
		return math.Inf(1)
	}
	return math.Abs(math.Log(e.Value / e.Base))
}

// listClassEffects returns the effects on one class. A higher FailedShare takes precedence over lower response times.
// Its p95 and its job duration are included if their verdict differs from that of its mean.
func listClassEffects(class string, d *[MeasureCount]Difference) []ClassEffect {
	const largeChange = 0.25 // a change that is too large to report as no difference, even if it is within noise
	newEffect := func(m Measure) ClassEffect { return ClassEffect{class, m, d[m]} }
	failed, mean, tail := newEffect(FailedShare), newEffect(MeanResponse), newEffect(P95Response)
	switch {
	case failed.IsSignificant() || failed.Verdict == Unknown && failed.GetChange() > 0:
		return []ClassEffect{failed}
	case failed.GetChange() > 0 && (mean.Verdict == Better || tail.Verdict == Better):
		failed.Verdict = Inconclusive
		return []ClassEffect{failed}
	}
	var others []ClassEffect
	for _, e := range []ClassEffect{tail, newEffect(JobDuration)} {
		mayBeWorse := e.Measure == JobDuration && e.Verdict == Unknown && e.GetChange() > materialChange*e.Base
		if e.Verdict != mean.Verdict && (e.IsSignificant() || mayBeWorse) {
			others = append(others, e)
		}
	}
	if others == nil && mean.Verdict == WithinNoise && math.Abs(mean.GetChange()) > largeChange*mean.Base {
		mean.Verdict = Inconclusive
	}
	return append([]ClassEffect{mean}, others...)
}

// GroupEffects groups the effects of a config on each class by verdict, the largest effect first.
func GroupEffects(base *Result, c Comparison) map[Verdict][]ClassEffect {
	byVerdict := map[Verdict][]ClassEffect{}
	for i := range base.Classes {
		if class := &base.Classes[i]; class.CountArrived() > 0 {
			for _, e := range listClassEffects(class.Name, &c[i+1]) {
				byVerdict[e.Verdict] = append(byVerdict[e.Verdict], e)
			}
		}
	}
	for _, group := range byVerdict {
		slices.SortStableFunc(group, func(a, b ClassEffect) int { return cmp.Compare(b.getMagnitude(), a.getMagnitude()) })
	}
	return byVerdict
}

// IsParetoImprovement reports whether c shows some class to be better, and leaves none possibly worse.
func IsParetoImprovement(base *Result, c Comparison) bool {
	byVerdict := GroupEffects(base, c)
	mayBeWorse := len(byVerdict[Unknown]) > 0 ||
		slices.ContainsFunc(byVerdict[Inconclusive], func(e ClassEffect) bool { return !(e.GetChange() < 0) })
	return len(byVerdict[Better]) > 0 && len(byVerdict[Worse]) == 0 && !mayBeWorse
}
