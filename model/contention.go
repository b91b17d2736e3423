package model

import (
	"math"

	"wlmsim/model/enum"
	"wlmsim/model/generic"
)

// SharingKind selects the function by which concurrent queries slow each other.
type SharingKind uint8

// The contention models.
const (
	// USL is Gunther's universal scalability law.
	USL SharingKind = iota
	// Ideal divides the cores evenly, with no other overhead.
	Ideal
)

var sharingNames = []string{"usl", "ideal"}

func (s SharingKind) String() string { return sharingNames[s] }

// MarshalText writes the model's name.
func (s SharingKind) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a model's name.
func (s *SharingKind) UnmarshalText(text []byte) error {
	return enum.ParseInto(s, "contention model", text, sharingNames)
}

// Defaults of the model. docs/model.md gives the evidence for each.
const (
	minDefaultContention = 0.5
	DefaultCoherency     = 0.005
	serialOnOneNode      = 0.114
	maxMeasuredNodes     = 8
)

// ContentionModel determines the speed of concurrent queries. A nil parameter takes its default.
type ContentionModel struct {
	Sharing    SharingKind `toml:"sharing,omitzero"`
	Contention *float64    `toml:"contention,omitempty" range:"0,10"`
	Coherency  *float64    `toml:"coherency,omitempty" range:"0,1"`
	Serial     *float64    `toml:"serial,omitempty" range:"0,1"`

	// ScalingExponent is the power of the ratio of workers by which the rest of a query speeds up.
	ScalingExponent *float64 `toml:"scaling_exponent,omitempty" range:"0.1,3"`
	// SpillCost multiplies the time to write and read spilled bytes at the disks' bandwidth.
	SpillCost *float64 `toml:"spill_cost,omitempty" range:"0,1000"`
	// Base is the cluster on which work is measured.
	Base Cluster `toml:"-"`
}

// ClusterModel is a ContentionModel applied to one cluster.
type ClusterModel struct {
	Sharing                                  SharingKind
	Contention, Coherency, Serial, SpillCost float64

	coreShare    float64 // the share of a node's cores that a single query uses
	rescale      float64 // workers of the base cluster over workers of this one, less 1
	slices       float64 // in the whole cluster
	spillPerByte float64 // microseconds alone
}

func getCoreShare(c Cluster) float64 { return float64(min(c.Slices, c.Cores)) / float64(c.Cores) }

// getDefaultSerial follows Amdahl's law: the more nodes have shortened the rest of a query, the larger
// the share of its time that is serial.
func getDefaultSerial(c Cluster) float64 {
	return serialOnOneNode / (serialOnOneNode + (1-serialOnOneNode)/float64(min(c.Nodes, maxMeasuredNodes)))
}

// getDefaultContention returns the share of the cores that a single query uses, but at least minDefaultContention.
func getDefaultContention(c Cluster) float64 { return max(minDefaultContention, getCoreShare(c)) }

// ApplyToCluster resolves the defaults, which are those of Base, and then applies the model to c. Stating a
// default therefore changes nothing.
func (l ContentionModel) ApplyToCluster(c Cluster) ClusterModel {
	serial := getDefaultSerial(l.Base)
	if l.Sharing == Ideal {
		serial = 0
	}
	contention, spillCost := generic.GetOrDefault(l.Contention, getDefaultContention(l.Base)), generic.GetOrDefault(l.SpillCost, 1)
	return ClusterModel{
		Sharing: l.Sharing,
		// Spare cores lower contention. Losing them cannot make it worse than time-slicing.
		Contention: min(contention*(getDefaultContention(c)/getDefaultContention(l.Base)), max(contention, 1)),
		Coherency:  generic.GetOrDefault(l.Coherency, DefaultCoherency),
		Serial:     generic.GetOrDefault(l.Serial, serial),
		SpillCost:  spillCost,
		coreShare:  getCoreShare(c),
		rescale:    math.Pow(float64(l.Base.CountWorkers())/float64(c.CountWorkers()), generic.GetOrDefault(l.ScalingExponent, 1)) - 1,

		slices:       float64(c.Nodes * c.Slices),
		spillPerByte: spillCost * 2 * float64(Second) / c.GetBandwidth(),
	}
}

// ComputeSlowdown returns the time of a query over its time alone, by the universal scalability law.
// neighborLoad is the number of typical queries that the others count as.
func (c *ClusterModel) ComputeSlowdown(neighborLoad, sensitivity float64) float64 {
	return 1 + sensitivity*neighborLoad*(c.Contention+c.Coherency*(neighborLoad+1))
}

// ComputeSlowdownGradient returns the partial derivatives of ComputeSlowdown at a sensitivity of 1.
func (c *ClusterModel) ComputeSlowdownGradient(neighborLoad float64) (byContention, byCoherency, byLoad float64) {
	return neighborLoad, neighborLoad * (neighborLoad + 1), c.Contention + c.Coherency*(2*neighborLoad+1)
}

// ComputeTimePerWork returns the inverse of a query's speed while n queries run. On another cluster the serial
// part of a single query is unchanged. The rest, including contention delay, scales with the workers, so the
// serial part uses no capacity.
func (c *ClusterModel) ComputeTimePerWork(n int) float64 {
	return c.ComputeTimePerWorkAtLoad(float64(n))
}

// ComputeTimePerWorkAtLoad returns ComputeTimePerWork where some queries count as less than one, because their threads are capped.
func (c *ClusterModel) ComputeTimePerWorkAtLoad(running float64) float64 {
	return c.computeTimePerWork(running-1, 1, c.Serial)
}

// computeTimePerWork returns the inverse speed of a query under a load of neighborLoad typical queries.
func (c *ClusterModel) computeTimePerWork(neighborLoad, sensitivity, serial float64) float64 {
	if neighborLoad < 0 {
		neighborLoad = 0
	}
	slowdown := c.ComputeSlowdown(neighborLoad, sensitivity)
	if c.Sharing == Ideal {
		slowdown = max(1, (neighborLoad+1)*c.coreShare)
	}
	return slowdown + c.rescale*(slowdown-serial)
}

// GetDelayScale returns the relative contention delay on this cluster over that on the base cluster.
func (c *ClusterModel) GetDelayScale() float64 { return (1 + c.rescale) / c.ComputeTimePerWork(1) }
