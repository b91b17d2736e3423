package model

import (
	"math"
	"math/bits"
)

// Intensity describes how a query differs from a typical one under concurrency. A CPU-bound scan has high values,
// and a query that mostly waits for the leader node has low ones.
type Intensity struct {
	// LoadFactor is the load that it puts on concurrent queries, in typical queries.
	LoadFactor float64
	// Sensitivity multiplies the delay that concurrent queries cause it.
	Sensitivity float64
	// IdleShare is the share of its time alone in which it waits for something other than the cluster, such
	// as a slow source. That part puts no load on other queries, and neither they nor the cluster size change it.
	IdleShare float64
	// LatencyShare is a share of its time alone that the cluster size does not change, beyond the model's serial share.
	LatencyShare float64
}

// TypicalIntensity is the intensity of every query of which no more is known.
var TypicalIntensity = Intensity{LoadFactor: 1, Sensitivity: 1}

// RateClass is the running queries of one cluster that all advance at the same speed.
type RateClass struct {
	Intensity
	// Weight is the priority of each, and Width the share of a whole query that its threads allow.
	Weight, Width float64
	// Size is how many there are.
	Size float64
	// Speed is the work that each does in a microsecond, as of the last ComputeSpeeds.
	Speed float64

	serial float64
	// busyTime is the time per unit of work on the processors at an equal share, and busyShare that over all its time.
	busyTime, busyShare float64
	isCapped            bool
}

// NewRateClass returns an empty class. Time that is insensitive to contention is latency, which more nodes do not
// shorten, so a lower Sensitivity gives a larger serial fraction.
func (c *ClusterModel) NewRateClass(intensity Intensity, weight, width float64) RateClass {
	class := RateClass{Intensity: intensity, Weight: weight, Width: width}
	if c.IsResized() {
		class.serial = intensity.LatencyShare + (1-intensity.LatencyShare)*math.Pow(c.Serial, intensity.Sensitivity)
	}
	return class
}

// ComputeHash returns a 64-bit hash of the arguments of NewRateClass.
func (c *RateClass) ComputeHash() (hash uint64) {
	for _, value := range [...]float64{c.Weight, c.Width, c.LoadFactor, c.Sensitivity, c.IdleShare, c.LatencyShare} {
		hash = bits.RotateLeft64(hash^math.Float64bits(value), 23) * 0x9e3779b97f4a7c15
	}
	return MixSeed(hash, 0)
}

// ComputeSpeeds sets the Speed of classes, which are all those of one cluster in descending order of weight.
func (c *ClusterModel) ComputeSpeeds(classes []*RateClass) {
	// A query loads the cluster only while it is on the processors, and contention lengthens that part of its
	// time. A few rounds approach the fixed point, as in mean value analysis.
	const maxRounds = 3
	rounds, load := 1, 0.0
	for _, class := range classes {
		if class.busyShare = 1 - class.IdleShare; class.IdleShare > 0 && (len(classes) > 1 || class.Size > 1) {
			rounds = maxRounds
		}
		load += class.Size * class.Width * class.LoadFactor * class.busyShare
	}
	for range rounds {
		nextLoad := 0.0
		for _, class := range classes {
			busyTime := (1 - class.IdleShare) * c.computeTimePerWork(load-class.LoadFactor*class.busyShare, class.Sensitivity, class.serial)
			class.busyTime, class.busyShare = busyTime, busyTime/(class.IdleShare+busyTime)
			nextLoad += class.Size * class.Width * class.LoadFactor * class.busyShare
		}
		load = nextLoad
	}
	if len(classes) > 1 && classes[0].Weight != classes[len(classes)-1].Weight {
		c.applyWeights(classes)
	}
	for _, class := range classes {
		class.Speed = class.Width / (class.IdleShare + class.busyTime)
	}
}

// applyWeights divides each busyTime by a processor share that is proportional to Weight. No query runs
// faster than it does alone, and the surplus goes to the other classes (water-filling).
func (c *ClusterModel) applyWeights(classes []*RateClass) {
	var shares, weights float64
	for _, class := range classes {
		n := class.Size * class.Width * class.busyShare
		shares, weights, class.isCapped = shares+n, weights+n*class.Weight, n == 0
	}
	for hasChanged := true; hasChanged; {
		hasChanged = false
		for _, class := range classes {
			minTime := (1 - class.IdleShare) * c.computeTimePerWork(0, 0, class.serial)
			if !class.isCapped && minTime*shares*class.Weight > class.busyTime*weights {
				n := class.Size * class.Width * class.busyShare
				shares, weights = shares-n*class.busyTime/minTime, weights-n*class.Weight
				class.busyTime, class.isCapped, hasChanged = minTime, true, true
			}
		}
	}
	for _, class := range classes {
		if !class.isCapped {
			class.busyTime *= weights / (shares * class.Weight)
		}
	}
}

// IsResized reports whether the cluster has another number of workers than the base cluster.
func (c *ClusterModel) IsResized() bool { return c.rescale != 0 }
