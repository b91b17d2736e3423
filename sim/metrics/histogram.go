package metrics

import (
	"iter"
	"math"
	"slices"

	"wlmsim/model"
)

const (
	// Values are kept as they are until there are this many, so small runs get exact percentiles and allocate no buckets.
	maxUnbucketed = 1024
	// A merge leaves values unbucketed until they take as much capacity as buckets would, as most sums of
	// small runs are only added to others, or asked for their mean.
	maxMergedUnbucketed = 16 * maxUnbucketed
	// maxSharedTables bounds the memory that merges retain, and the time of a search.
	maxSharedTables = 16
)

// A Histogram is a mergeable distribution of times, in memory that does not grow with their number.
// The zero value is empty. Reading one, or merging it into another, reorganises it, so it is not safe for concurrent use.
type Histogram struct {
	// table is nil until there are too many values to keep.
	table         *bucketTable
	bucketedCount int64 // in table and sharedTables
	bucketedSum   float64
	max           model.Time // of the bucketed times
	zeroCount     int64      // neither in buckets nor in unbucketed
	unbucketed    []model.Time
	sortedCount   int // the length of unbucketed when last sorted
	// sharedTables are those of merged histograms. They are immutable, since several histograms may hold them.
	sharedTables []*bucketTable
}

// AddTime counts one time, which must not be negative. Times go to the buckets a batch at a time, so that the cache
// misses of a batch overlap.
func (h *Histogram) AddTime(t model.Time) {
	if t == 0 {
		h.zeroCount++
	} else if h.unbucketed = append(h.unbucketed, t); len(h.unbucketed) >= maxUnbucketed {
		h.flushToBuckets()
	}
}

func (h *Histogram) hasOwnBuckets() bool { return h.table != nil && h.bucketedCount > 0 }

// flushToBuckets moves the unbucketed times to table, which it allocates if there is none.
//
//go:noinline
func (h *Histogram) flushToBuckets() {
	h.addToBuckets(h.unbucketed, 1)
	h.unbucketed, h.sortedCount = h.unbucketed[:0], 0
}

// addToBuckets counts each of times, which must be positive, weight times.
func (h *Histogram) addToBuckets(times []model.Time, weight int64) {
	if h.table == nil {
		h.table = new(bucketTable)
	}
	h.bucketedCount += int64(len(times)) * weight
	for times = h.addToAllocatedBuckets(times, weight); len(times) > 0; times = h.addToAllocatedBuckets(times, weight) {
		h.table.allocateOctave(getOctaveIndex(times[0]))
	}
}

// addToAllocatedBuckets stops before the first time whose octave is not allocated, and returns the rest of times. It calls
// nothing, so that its loop stays in registers.
//
//go:noinline
func (h *Histogram) addToAllocatedBuckets(times []model.Time, weight int64) (rest []model.Time) {
	table, sum, maxTime, factor := h.table, h.bucketedSum, h.max, float64(weight)
	for i, t := range times {
		index, weighted := getBucketIndex(t), float64(t)*factor
		octaveIndex := index / bucketsPerOctave % octaveCount
		buckets := table.octaves[octaveIndex]
		if buckets == nil {
			rest = times[i:]
			break
		}
		b := &buckets[index%bucketsPerOctave]
		b.count += weight
		b.sum += weighted
		table.counts[octaveIndex] += weight
		sum, maxTime = sum+weighted, max(maxTime, t)
	}
	h.bucketedSum, h.max = sum, maxTime
	return rest
}

// MergeHistogram adds all of other's times.
func (h *Histogram) MergeHistogram(other *Histogram) {
	if other.hasOwnBuckets() {
		other.flushToBuckets()
		other.sharedTables, other.table, other.unbucketed = append(other.sharedTables, other.table), nil, nil
	}
	if h.unbucketed = append(h.unbucketed, other.unbucketed...); len(h.unbucketed) >= maxMergedUnbucketed {
		h.flushToBuckets()
	}
	h.bucketedCount, h.zeroCount, h.max = h.bucketedCount+other.bucketedCount, h.zeroCount+other.zeroCount, max(h.max, other.max)
	h.bucketedSum += other.bucketedSum
	if h.sharedTables = append(h.sharedTables, other.sharedTables...); len(h.sharedTables) > maxSharedTables {
		h.flushToBuckets()
		for _, shared := range h.sharedTables {
			h.table.addTable(shared)
		}
		h.sharedTables = nil
	}
}

// AddWeightedTime counts a time as weight times. If all times are added this way, they are either all in buckets
// or all unbucketed, so that reading a copy of h leaves h valid.
func (h *Histogram) AddWeightedTime(t model.Time, weight int64) {
	switch {
	case t == 0 || weight == 0:
		h.zeroCount += weight
	case h.bucketedCount == 0 && len(h.unbucketed)+int(weight) < maxUnbucketed/8: // sorting more takes longer than scanning buckets
		for range weight {
			h.unbucketed = append(h.unbucketed, t)
		}
	default:
		if len(h.unbucketed) > 0 {
			h.flushToBuckets()
		}
		h.addToBuckets([]model.Time{t}, weight)
	}
}

// clearTimes empties h, and keeps its memory.
func (h *Histogram) clearTimes() {
	if h.table != nil {
		h.table.clearBuckets()
	}
	*h = Histogram{table: h.table, unbucketed: h.unbucketed[:0]}
}

// GetCount returns how many times were added.
func (h *Histogram) GetCount() int64 { return h.zeroCount + h.bucketedCount + int64(len(h.unbucketed)) }

// GetSum returns their total, in seconds.
func (h *Histogram) GetSum() float64 {
	sum := h.bucketedSum
	for _, t := range h.unbucketed {
		sum += float64(t)
	}
	return sum / float64(model.Second)
}

// GetMean returns their exact mean in seconds, or zero if there are none.
func (h *Histogram) GetMean() float64 { return DivideOrZero(h.GetSum(), float64(h.GetCount())) }

// GetMax returns the longest time, exactly.
func (h *Histogram) GetMax() model.Time {
	if len(h.unbucketed) == 0 {
		return h.max
	}
	return max(h.max, slices.Max(h.unbucketed))
}

// OrderValues sorts the unbucketed times, or moves them to buckets if they are many or there are buckets already. Until h is
// next changed or merged, it may then be read concurrently.
func (h *Histogram) OrderValues() {
	if len(h.unbucketed) >= maxUnbucketed || len(h.unbucketed) > 0 && h.hasOwnBuckets() {
		h.flushToBuckets()
	} else if h.sortedCount != len(h.unbucketed) {
		slices.Sort(h.unbucketed)
		h.sortedCount = len(h.unbucketed)
	}
}

// listUnbucketed returns those of the unbucketed times, which must be sorted, that belong to an octave.
func (h *Histogram) listUnbucketed(octaveIndex uint) []model.Time {
	compareOctave := func(t model.Time, index uint) int { return int(getOctaveIndex(t)) - int(index) }
	first, _ := slices.BinarySearchFunc(h.unbucketed, octaveIndex, compareOctave)
	count, _ := slices.BinarySearchFunc(h.unbucketed[first:], octaveIndex+1, compareOctave)
	return h.unbucketed[first:][:count]
}

// countOctave returns the number of times in an octave. Like sumOctave, it needs OrderValues.
func (h *Histogram) countOctave(index uint) int64 {
	count := int64(len(h.listUnbucketed(index)))
	if h.table != nil {
		count += h.table.counts[index]
	}
	for _, shared := range h.sharedTables {
		count += shared.counts[index]
	}
	return count
}

// sumOctave returns the buckets of an octave, with the times of every table and the unbucketed ones.
func (h *Histogram) sumOctave(index uint) (sum octave) {
	if h.table != nil && h.table.octaves[index] != nil {
		sum = *h.table.octaves[index]
	}
	for _, shared := range h.sharedTables {
		sum.addOctave(shared.octaves[index])
	}
	for _, t := range h.listUnbucketed(index) {
		b := &sum[getBucketIndex(t)%bucketsPerOctave]
		b.count, b.sum = b.count+1, b.sum+float64(t)
	}
	return sum
}

// IterateValues yields the distinct times, or close groups of them, in ascending order, each with its count.
func (h *Histogram) IterateValues() iter.Seq2[model.Time, int64] {
	h.OrderValues()
	return func(yield func(model.Time, int64) bool) {
		if h.zeroCount > 0 && !yield(0, h.zeroCount) {
			return
		}
		if h.bucketedCount == 0 {
			for _, t := range h.unbucketed {
				if !yield(t, 1) {
					return
				}
			}
			return
		}
		for index := range getOctaveIndex(h.GetMax()) + 1 {
			for _, b := range h.sumOctave(index) {
				if b.count > 0 && !yield(b.getMean(), b.count) {
					return
				}
			}
		}
	}
}

// CountAbove returns how many of the times that IterateValues yields exceed limit, which must not be negative.
func (h *Histogram) CountAbove(limit model.Time) (count int64) {
	if h.OrderValues(); h.bucketedCount == 0 {
		first, _ := slices.BinarySearch(h.unbucketed, limit+1)
		return int64(len(h.unbucketed) - first)
	}
	limitOctave := getOctaveIndex(max(1, limit))
	for _, b := range h.sumOctave(limitOctave) {
		if b.count > 0 && b.getMean() > limit {
			count += b.count
		}
	}
	for index := getOctaveIndex(h.GetMax()); index > limitOctave; index-- {
		count += h.countOctave(index)
	}
	return count
}

// GetQuantile returns the least time that a share p of all times do not exceed, within 0.4%.
func (h *Histogram) GetQuantile(p float64) model.Time { return h.GetAtRank(GetRank(p, h.GetCount())) }

// GetRank returns the rank, from 1, of the p quantile among n sorted values.
func GetRank(p float64, n int64) int64 { return int64(math.Ceil(p * float64(n) * (1 - 1e-14))) }

// GetAtRank returns the time at a rank in ascending order, from 1.
func (h *Histogram) GetAtRank(rank int64) model.Time {
	aboveCount := h.GetCount() - max(1, rank)
	switch {
	case aboveCount <= 0:
		return h.GetMax()
	case max(1, rank) <= h.zeroCount:
		return 0
	}
	if h.OrderValues(); h.bucketedCount == 0 {
		return h.unbucketed[len(h.unbucketed)-1-int(aboveCount)]
	}
	// Most ranks are in the tail, so the search starts at the maximum.
	index := getOctaveIndex(h.GetMax())
	for count := h.countOctave(index); aboveCount >= count; count = h.countOctave(index) {
		aboveCount, index = aboveCount-count, index-1
	}
	buckets, i := h.sumOctave(index), bucketsPerOctave-1
	for ; aboveCount >= buckets[i].count; i-- {
		aboveCount -= buckets[i].count
	}
	return buckets[i].getMean()
}

// DivideOrZero returns a over b, or zero when b is.
func DivideOrZero(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
