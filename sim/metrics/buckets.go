package metrics

import (
	"math"

	"wlmsim/model"
)

const (
	// An octave, from one power of two to the next, has 2^8 buckets, so a bucket's values differ by under 0.4%.
	octaveBits       = 8
	bucketsPerOctave = 1 << octaveBits
	octaveCount      = 64
)

// A bucket keeps its sum, so that means are exact and so is a value that many queries share.
type bucket struct {
	count int64
	sum   float64
}

func (b bucket) getMean() model.Time { return model.Time(b.sum/float64(b.count) + 0.5) }

type octave [bucketsPerOctave]bucket

// addOctave adds the buckets of other, which may be nil.
func (o *octave) addOctave(other *octave) {
	if other == nil {
		return
	}
	for i := range o {
		o[i].count += other[i].count
		o[i].sum += other[i].sum
	}
}

// getBucketIndex returns the bucket of a positive time: its octave times bucketsPerOctave, plus its index in that octave.
func getBucketIndex(t model.Time) uint {
	const mantissaBits, exponentBias = 52, 1023
	return uint(math.Float64bits(float64(t))>>(mantissaBits-octaveBits)) - exponentBias<<octaveBits
}

func getOctaveIndex(t model.Time) uint { return getBucketIndex(t) / bucketsPerOctave }

// A bucketTable has the buckets of all positive times. It allocates only the octaves that are in use, and counts each, so
// that a search for a rank reads a single one.
type bucketTable struct {
	octaves [octaveCount]*octave
	counts  [octaveCount]int64
}

func (table *bucketTable) allocateOctave(index uint) {
	if table.octaves[index] == nil {
		table.octaves[index] = new(octave)
	}
}

func (table *bucketTable) addTable(other *bucketTable) {
	for index := range uint(octaveCount) {
		if other.counts[index] > 0 {
			table.allocateOctave(index)
			table.octaves[index].addOctave(other.octaves[index])
			table.counts[index] += other.counts[index]
		}
	}
}

// clearBuckets empties the table, and keeps its memory.
func (table *bucketTable) clearBuckets() {
	for index, count := range &table.counts {
		if count > 0 {
			*table.octaves[index], table.counts[index] = octave{}, 0
		}
	}
}
