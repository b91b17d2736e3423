package workload

import (
	"slices"

	"wlmsim/model"
)

// An openLoop is a class whose arrivals do not depend on response times.
type openLoop struct {
	queryGenerator
	*schedule
	scale  float64
	buffer []model.Query

	// The current arrival, and how many of its queries are still to be made.
	at             model.Time
	remainingCount int

	// Poisson arrivals: the unrounded time, and the mean gap until the rate next changes.
	random            random
	draws, drawBuffer []float64 // unused unit exponential variates, and their backing array
	now, gap, change  float64

	// Periodic and listed arrivals: how many have been scheduled, and the fraction of a query that scaling carries over.
	listed          []model.Time
	scheduledCount  int
	nextPeriod      model.Time
	fractionalCount float64
}

func newOpenLoop(l *Load, class *Class, m queryGenerator, seed uint64, batch int) *openLoop {
	o := &openLoop{queryGenerator: m, schedule: l.newSchedule(class), scale: l.getScale(), fractionalCount: 0.5, buffer: make([]model.Query, batch)}
	o.now, o.change = float64(o.from), float64(o.from)
	o.listed = slices.Sorted(slices.Values(class.At))
	if class.isPoisson() {
		o.random, o.drawBuffer = newRandom(seed, forArrivals), make([]float64, batch)
	}
	return o
}

func (o *openLoop) nextBatch() []model.Query {
	n, count := 0, max(o.class.Count, 1)
	for n < len(o.buffer) {
		if o.remainingCount == 0 && count == 1 {
			if n += o.fillSteadyArrivals(o.buffer[n:]); n == len(o.buffer) {
				break
			}
		}
		if o.remainingCount == 0 && !o.advanceArrival(count) {
			break
		}
		for ; o.remainingCount > 0 && n < len(o.buffer); n, o.remainingCount = n+1, o.remainingCount-1 {
			o.buffer[n].Arrival = o.at
		}
	}
	o.fillQueries(o.buffer[:n])
	return o.buffer[:n]
}

// fillSteadyArrivals times single Poisson arrivals for as long as the rate and the buffered draws last, and returns their number.
func (o *openLoop) fillSteadyArrivals(queries []model.Query) (n int) {
	now, gap, change, draws := o.now, o.gap, o.change, o.draws[:min(len(o.draws), len(queries))]
	for ; n < len(draws) && now+draws[n]*gap < change; n++ {
		now += draws[n] * gap
		queries[n].Arrival = model.Time(now)
	}
	o.now, o.draws = now, o.draws[n:]
	return n
}

// advanceArrival moves on to the next arrival, and reports whether there is one.
func (o *openLoop) advanceArrival(count int) bool {
	if o.drawBuffer == nil {
		return o.advanceSchedule(count)
	}
	if len(o.draws) == 0 {
		o.draws = o.drawBuffer
		unitExponential.fillVariates(&o.random, o.draws)
	}
	draw := o.draws[0]
	o.draws = o.draws[1:]
	if at := o.now + draw*o.gap; at < o.change {
		o.now = at
	} else if !o.integrateRates(draw) {
		return false
	}
	o.at, o.remainingCount = model.Time(o.now), count
	return true
}

func (o *openLoop) advanceSchedule(count int) bool {
	for ; o.remainingCount == 0; o.scheduledCount++ {
		if every := o.class.Every; every != 0 {
			if o.at = o.findPeriodicArrival(o.nextPeriod); o.at >= o.until {
				return false
			}
			if o.nextPeriod = o.at + 1; every > model.Day {
				o.nextPeriod = o.at + every
			}
		} else if o.scheduledCount < len(o.listed) {
			o.at = o.listed[o.scheduledCount]
		} else {
			return false
		}
		o.fractionalCount += float64(count) * o.scale
		o.remainingCount = int(o.fractionalCount)
		o.fractionalCount -= float64(o.remainingCount)
	}
	return true
}

// findPeriodicArrival returns the first periodic arrival at or after now. A period of under a day starts anew with
// each day's active interval, and a longer one is rounded up to that start.
func (o *openLoop) findPeriodicArrival(now model.Time) model.Time {
	every := o.class.Every
	begin, end := o.findInterval(now)
	if at := begin + (max(now, begin)-begin+every-1)/every*every; at < end {
		return at
	}
	return begin + model.Day
}

// integrateRates consumes a unit exponential variate over intervals of constant rate, and reports whether the next
// arrival is before the class stops.
func (o *openLoop) integrateRates(draw float64) bool {
	for {
		if o.change > o.now {
			draw -= (o.change - o.now) / o.gap
		}
		if o.now = o.change; o.now >= float64(o.until) {
			return false
		}
		rate, change := o.getRate(model.Time(o.now))
		o.gap, o.change = float64(model.Second)/(rate*o.scale), float64(min(change, o.until))
		if at := o.now + max(draw, 0)*o.gap; at < o.change {
			o.now = at
			return true
		}
	}
}
