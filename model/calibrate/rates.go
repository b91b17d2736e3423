package calibrate

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/model/workload"
)

// rateSegment is a time over which a class's arrivals have one rate.
type rateSegment struct {
	from, until model.Time
	// seconds is the observed time: the segment's length, summed over the recorded days.
	arrivals, seconds float64
}

func (s rateSegment) getRate() float64 { return s.arrivals / s.seconds }

// computeLogLikelihood returns the terms of the Poisson log-likelihood that depend on the segment boundaries.
func (s rateSegment) computeLogLikelihood() float64 {
	if s.arrivals == 0 {
		return 0
	}
	return s.arrivals * math.Log(s.getRate())
}

func (s rateSegment) joinWith(next rateSegment) rateSegment {
	return rateSegment{s.from, next.until, s.arrivals + next.arrivals, s.seconds + next.seconds}
}

const (
	initialSegments = 1440
	maxSegments     = 96
	// mergeThreshold is about the largest log-likelihood gain from splitting a constant rate.
	mergeThreshold = 8
)

// mergeSegments merges adjacent segments, the most similar first, while their difference is not significant.
func mergeSegments(segments []rateSegment, batch float64) []rateSegment {
	// Empty neighbours would be joined first. Doing so in one pass keeps a sparse class cheap.
	joined := segments[:1]
	for _, s := range segments[1:] {
		if last := &joined[len(joined)-1]; last.arrivals+s.arrivals == 0 {
			*last = last.joinWith(s)
		} else {
			joined = append(joined, s)
		}
	}
	segments = joined
	computeLoss := func(i int) float64 {
		return (segments[i].computeLogLikelihood() + segments[i+1].computeLogLikelihood() - segments[i].joinWith(segments[i+1]).computeLogLikelihood()) / batch
	}
	losses := make([]float64, len(segments)-1)
	for i := range losses {
		losses[i] = computeLoss(i)
	}
	for len(losses) > 0 {
		i := slices.Index(losses, slices.Min(losses))
		if losses[i] > mergeThreshold && len(segments) <= maxSegments {
			break
		}
		segments[i] = segments[i].joinWith(segments[i+1])
		segments, losses = slices.Delete(segments, i+1, i+2), slices.Delete(losses, i, i+1)
		for j := max(0, i-1); j <= i && j < len(losses); j++ {
			losses[j] = computeLoss(j)
		}
	}
	return segments
}

// estimateBatchSize returns how many queries arrive together, as the tiles of a dashboard do: with gaps so far
// below the local mean that they are improbable for Poisson arrivals.
func estimateBatchSize(queries []*model.Query) int {
	const neighborCount, minGapRatio = 50, 100
	batches := 1
	for i := 1; i < len(queries); i++ {
		first, last := max(0, i-neighborCount), min(len(queries)-1, i+neighborCount)
		meanGap := (queries[last].Arrival - queries[first].Arrival) / model.Time(last-first)
		if queries[i].Arrival-queries[i-1].Arrival > min(meanGap/minGapRatio, model.Second) {
			batches++
		}
	}
	return int(math.Round(float64(len(queries)) / float64(batches)))
}

// fitArrivals gives a class Poisson arrivals whose rate changes where the recording's did. Two days or
// more are folded into one.
func fitArrivals(class *workload.Class, queries []*model.Query, load *workload.Load) {
	batch := estimateBatchSize(queries)
	if batch > 1 {
		class.Count = batch
	}
	getRoundedRate := func(s rateSegment) model.Rate {
		return min(model.Rate(textfmt.RoundSignificant(s.getRate()*3600/float64(batch))/3600), model.MaxRate)
	}
	span := max(load.Duration, model.Second)
	if span >= 2*model.Day {
		for _, s := range mergeSegments(countByMinuteOfDay(queries, span, model.Time(load.Start)), float64(batch)) {
			class.Daily = append(class.Daily, workload.DayPart{From: model.TimeOfDay(s.from), Rate: getRoundedRate(s)})
		}
		return
	}
	step := (span/initialSegments/model.Second + 1) * model.Second
	var segments []rateSegment
	for from := model.Time(0); from < span; from += step {
		segments = append(segments, rateSegment{from: from, until: min(span, from+step), seconds: min(step, span-from).ToSeconds()})
	}
	for _, q := range queries {
		segments[min(int(q.Arrival/step), len(segments)-1)].arrivals++
	}
	segments = mergeSegments(segments, float64(batch))
	// The segment with the most arrivals sets the rate, and each other segment is a burst factor on it.
	base := slices.MaxFunc(segments, func(a, b rateSegment) int { return int(a.arrivals - b.arrivals) })
	class.Rate = new(getRoundedRate(base))
	for _, s := range segments {
		if s != base {
			class.Bursts = append(class.Bursts, workload.Burst{
				At: workload.Bound{Time: s.from}, Duration: s.until - s.from, Factor: min(textfmt.RoundSignificant(s.getRate()/base.getRate()), 1e5),
			})
		}
	}
}

func countByMinuteOfDay(queries []*model.Query, span, start model.Time) []rateSegment {
	segments := make([]rateSegment, model.Day/model.Minute)
	for i := range segments {
		from := model.Time(i) * model.Minute
		days := span / model.Day
		if (from-start+model.Day)%model.Day < span%model.Day {
			days++
		}
		segments[i] = rateSegment{from: from, until: from + model.Minute, seconds: (days * model.Minute).ToSeconds()}
	}
	for _, q := range queries {
		segments[(q.Arrival+start)%model.Day/model.Minute].arrivals++
	}
	return segments
}
