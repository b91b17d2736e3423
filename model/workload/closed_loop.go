package workload

import (
	"cmp"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// This file decides whether a client is closed-loop, and estimates its threads, think times and dependencies.

// A completion is the end of a step.
type completion struct {
	// earliest is end less the rounding of the recorded arrivals.
	earliest, end model.Time
	step          int32
}

func hasRoundedStarts(steps []step) bool {
	return !slices.ContainsFunc(steps, func(s step) bool { return (s.start-steps[0].start)%model.Second != 0 })
}

// listCompletions returns the ends of steps in ascending order.
func listCompletions(steps []step) []completion {
	isRounded, completions := hasRoundedStarts(steps), make([]completion, len(steps))
	for i, s := range steps {
		if completions[i] = (completion{s.end, s.end, int32(i)}); isRounded {
			completions[i].earliest -= getRoundingTolerance(s.end - s.start)
		}
	}
	slices.SortFunc(completions, func(a, b completion) int {
		if a.earliest != b.earliest {
			return cmp.Compare(a.earliest, b.earliest)
		}
		return cmp.Compare(a.step, b.step)
	})
	return completions
}

// isClosedLoop reports whether steps start in reaction to the ends of others. A large client is tested on evenly
// spaced ranges of its steps, since a longer test adds no evidence.
func isClosedLoop(steps []step) bool {
	const (
		rangeLength, rangeCount = 2048, 4
		minExcessShare          = 0.13 // of all steps; ends cluster, so real schedules of bursts reach 0.08
		minFollowerShare        = 0.1  // the same for followerTests
		minLogLikelihoodRatio   = 6    // which chance reaches with a probability below exp(-6)
		minFollowerRatio        = 24   // for countFollowers, whose trials are correlated within a burst
	)
	var rateTests, signTests, followerTests [windowCount]binomialTest
	stepCount := 0
	for first := 0; first < len(steps); first += max(rangeLength, len(steps)/rangeCount) {
		part := steps[first:min(len(steps), first+rangeLength)]
		switch stepCount += len(part); {
		case isScheduled(part):
		case hasRoundedStarts(part):
			countCoincidences(part, &signTests[0])
		default:
			countReactions(part, rateTests[:], signTests[:])
			countFollowers(part, followerTests[:])
		}
	}
	hasEvidence := func(tests []binomialTest, minShare, minRatio float64) bool {
		return slices.ContainsFunc(tests, func(t binomialTest) bool {
			return t.successCount-t.expectedCount >= minShare*float64(stepCount) && t.computeLogLikelihoodRatio() >= minRatio
		})
	}
	return hasEvidence(rateTests[:], minExcessShare, minLogLikelihoodRatio) ||
		hasEvidence(signTests[:], minExcessShare, minLogLikelihoodRatio) ||
		hasEvidence(followerTests[:], minFollowerShare, minFollowerRatio)
}

// A binomialTest compares the successes of some trials with their expected count if starts are independent of ends.
type binomialTest struct{ trialCount, successCount, expectedCount float64 }

func (t *binomialTest) addTrial(isSuccess bool, probability float64) {
	if t.trialCount, t.expectedCount = t.trialCount+1, t.expectedCount+probability; isSuccess {
		t.successCount++
	}
}

// computeLogLikelihoodRatio returns the exponent of Chernoff's bound on the probability of successCount.
func (t *binomialTest) computeLogLikelihoodRatio() float64 {
	return stat.KullbackLeibler([]float64{t.successCount, t.trialCount - t.successCount}, []float64{t.expectedCount, t.trialCount - t.expectedCount})
}

// The think time is unknown, so reactions are tested in windows that double from minWindow to about LongPause.
const (
	minWindow   = model.Second / 1000
	windowCount = 17
)

// findFirstStart returns the index of the first step that starts at or after at.
func findFirstStart(steps []step, at model.Time) int {
	return sort.Search(len(steps), func(i int) bool { return steps[i].start >= at })
}

// countReactions tests, for each window, whether a start follows the end of a step within it.
//
// Under the null hypothesis of rateTests, the starts within half the step's duration of its end are uniformly
// distributed. A few prompt reactions refute that. Under that of signTests, a start is as likely within the window
// before the end as after it. That detects think times that are close to the durations.
func countReactions(steps []step, rateTests, signTests []binomialTest) {
	for _, s := range steps {
		duration, next := s.end-s.start, findFirstStart(steps, s.end)
		if duration == 0 {
			continue
		}
		before, after := s.end-steps[next-1].start, model.Never
		if next < len(steps) {
			after = steps[next].start - s.end
		}
		startCount := findFirstStart(steps, s.end+duration/2+1) - findFirstStart(steps, s.end-duration/2)
		for i, window := 0, minWindow; i < windowCount && window < duration; i, window = i+1, 2*window {
			if startCount > 0 && window <= duration/2 {
				rateTests[i].addTrial(after <= window, 1-raiseToPower(1-float64(window)/float64(duration), startCount))
			}
			if (after <= window) != (before <= window) {
				signTests[i].addTrial(after <= window, 0.5)
			}
		}
	}
}

// raiseToPower returns base^exponent by repeated squaring, without the special cases of math.Pow: exponent is usually 1 or 2.
func raiseToPower(base float64, exponent int) float64 {
	power := 1.0
	for ; exponent > 0; exponent, base = exponent/2, base*base {
		if exponent%2 == 1 {
			power *= base
		}
	}
	return power
}

// countFollowers tests, for each window of up to half the median duration, whether an end is more often within it before
// a start than after it. Unlike countReactions, it counts each of the steps that one end releases.
func countFollowers(steps []step, signTests []binomialTest) {
	maxWindow := computeMedianDuration(steps) / 2
	iterateNearestEnds(steps, func(before, after model.Time) {
		for i, window := 0, minWindow; i < windowCount && window <= maxWindow; i, window = i+1, 2*window {
			if (before <= window) != (after <= window) {
				signTests[i].addTrial(before <= window, 0.5)
			}
		}
	})
}

// iterateNearestEnds calls visit, for each step, with the time since the previous end of another step and until the
// next one. Each is model.Never if there is none.
func iterateNearestEnds(steps []step, visit func(before, after model.Time)) {
	completions, endedCount := listCompletions(steps), 0
	for i, s := range steps {
		endedCount = advanceEndedCount(completions, endedCount, i, s.start)
		before, after, next := model.Never, model.Never, endedCount
		if endedCount > 0 {
			before = max(0, s.start-completions[endedCount-1].end)
		}
		if next < len(completions) && int(completions[next].step) == i {
			next++
		}
		if next < len(completions) {
			after = completions[next].end - s.start
		}
		visit(before, after)
	}
}

// advanceEndedCount returns how many completions precede the start of the step at index, given that endedCount do.
func advanceEndedCount(completions []completion, endedCount, index int, start model.Time) int {
	for endedCount < index && completions[endedCount].earliest <= start && int(completions[endedCount].step) < index {
		endedCount++
	}
	return endedCount
}

// listDelays returns the time from the previous end to each start, where that is at most LongPause.
func listDelays(steps []step) (delays []model.Time) {
	iterateNearestEnds(steps, func(before, _ model.Time) {
		if before <= LongPause {
			delays = append(delays, before)
		}
	})
	return delays
}

// countCoincidences is the test for starts that are rounded to the second, which hides the order of an end and its
// reaction. It tests whether the end of a step is nearer to a start than its midpoint is.
func countCoincidences(steps []step, test *binomialTest) {
	getDistance := func(at model.Time) model.Time {
		i := findFirstStart(steps, at)
		distance := at - steps[max(0, i-1)].start
		if i < len(steps) {
			distance = min(distance, steps[i].start-at)
		}
		return distance
	}
	for _, s := range steps {
		if atEnd, atMidpoint := getDistance(s.end), getDistance(s.end-(s.end-s.start)/2/model.Second*model.Second); atEnd != atMidpoint {
			test.addTrial(atEnd < atMidpoint, 0.5)
		}
	}
}

// isScheduled reports whether steps start at a fixed period, of which the delays after an end are a visible share.
// Queries that fill most of a period end just before the next start, but do not cause it.
func isScheduled(steps []step) bool {
	const tolerance, minShare = 50, 0.8 // a 50th of the period
	var intervals []model.Time
	for i := 1; i < len(steps); i++ {
		if interval := steps[i].start - steps[i-1].start; interval > (steps[i-1].end-steps[i-1].start)/tolerance {
			intervals = append(intervals, interval)
		}
	}
	period, regularCount := computeQuantile(intervals, 0.5), 0
	for _, interval := range intervals {
		if max(interval-period, period-interval) <= period/tolerance {
			regularCount++
		}
	}
	return float64(regularCount) >= minShare*float64(len(intervals)) && computeQuantile(listDelays(steps), 0.5) > period/tolerance
}

// addClosedLoopJobs makes a job, with a pool of threads, of each period in which the client is active.
func (in *clientInference) addClosedLoopJobs(steps []step) {
	const (
		minJobGap, jobGapRatio = 5 * model.Second, 20 // times the median delay
		thinkLimitRatio        = 2                    // times the upper quartile of the delays
	)
	delays := listDelays(steps[:min(len(steps), 4*sampleSize)])
	medianDelay, thinkLimit := computeQuantile(delays, 0.5), thinkLimitRatio*computeQuantile(delays, 0.75)
	gap := generic.GetOrDefault(in.override.JobGap, min(max(minJobGap, jobGapRatio*medianDelay), LongPause))
	var thinkTimes, threadCounts []model.Time
	for len(steps) > 0 {
		n, end := 1, steps[0].end
		for ; n < len(steps) && steps[n].start-end <= gap; n++ {
			end = max(end, steps[n].end)
		}
		p := inferPool(steps[:n], in.override.Threads, thinkLimit)
		p.threads = cmp.Or(in.threadLimit, in.override.Threads, p.threads)
		for i, s := range p.steps {
			if threadCounts = append(threadCounts, model.Time(p.threads)); s.dependency != noStep {
				in.client.DependencyCount++
			} else if i >= p.threads {
				thinkTimes = append(thinkTimes, s.think)
			}
		}
		in.addJob(steps[:n])
		in.addPool(steps[:n], p)
		steps = steps[n:]
	}
	in.client.Threads, in.client.ThinkTime = int(computeQuantile(threadCounts, 0.5)), computeQuantile(thinkTimes, 0.5)
}

// inferPool returns the pool that starts each of steps at its recorded time if each takes its recorded time.
// It has as many threads as were ever busy at once, and at least minThreads. A step that left a thread
// idle for longer than thinkLimit was waiting for another: the one that had ended last.
func inferPool(steps []step, minThreads int, thinkLimit model.Time) *pool {
	completions := listCompletions(steps)
	p := &pool{threads: max(1, minThreads), steps: make([]poolStep, len(steps))}
	endedCounts, endedCount := make([]int32, len(steps)), 0
	for i, s := range steps {
		endedCount = advanceEndedCount(completions, endedCount, i, s.start)
		endedCounts[i], p.threads = int32(endedCount), max(p.threads, i+1-endedCount)
	}
	var thinkTimes []model.Time
	for i := p.threads; i < len(steps); i++ {
		if idle := steps[i].start - completions[i-p.threads].end; idle <= thinkLimit {
			thinkTimes = append(thinkTimes, max(0, idle))
		}
	}
	medianThink := computeQuantile(thinkTimes, 0.5)
	for i, s := range steps {
		planned, ended := &p.steps[i], completions[:endedCounts[i]]
		*planned = poolStep{firstRow: s.firstRow, dependency: noStep, think: medianThink}
		switch {
		case i >= p.threads && s.start-completions[i-p.threads].end <= thinkLimit:
			planned.think = max(0, s.start-completions[i-p.threads].end)
		case len(ended) == 0:
			planned.lag = s.start - steps[0].start
		default:
			// An end within half the think time of the start is too late to have caused it.
			cause := ended[max(1, sort.Search(len(ended), func(k int) bool { return ended[k].earliest > s.start-medianThink/2 }))-1]
			planned.dependency, planned.lag = cause.step, max(0, s.start-cause.end)
		}
	}
	return p
}

// newLimitedPool returns a pool whose steps start at their recorded offsets, or later if no thread is free.
func newLimitedPool(steps []step, threads int) *pool {
	p := &pool{threads: threads, steps: make([]poolStep, len(steps))}
	for i, s := range steps {
		p.steps[i] = poolStep{firstRow: s.firstRow, dependency: noStep, lag: s.start - steps[0].start}
	}
	return p
}

// addPool makes p start the steps of a job, in place of the links between their sessions' steps.
func (in *clientInference) addPool(steps []step, p *pool) {
	in.pools[steps[0].firstRow] = p
	for _, s := range steps {
		last := s.firstRow
		in.isPooled[last] = true
		for range s.rowCount - 1 {
			last = in.links[last].next
			in.isPooled[last] = true
		}
		in.links[last].next = noRow
	}
}
