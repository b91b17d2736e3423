package searchspace

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
)

// A Tunable is a config that can describe its alternatives.
type Tunable interface {
	GetSearchSpace(summary *WorkloadSummary) SearchSpace
}

// SearchSpace is the configs that may replace one.
type SearchSpace struct {
	// BuildConfig builds a config for cluster, or returns nil if the parameters give none. With default values it
	// returns the baseline, or the nearest config to it. It must not modify shared data.
	BuildConfig func(d *ParameterResolver, cluster model.Cluster) sim.Config
	// Starts are starting points that local search could not reach from each other.
	Starts []Choices
	// ListCaveats returns what a design omits from the baseline. It may be nil.
	ListCaveats func(design sim.Config) diagnostic.List
	// IgnoresUsers is true if no config of the vendor reads Profile.User, which lets the search merge profiles.
	IgnoresUsers bool
	// NewGroupDesigner is nil unless the vendor needs a user group to route a user apart from others.
	NewGroupDesigner *NewGroupDesigner
}

// A NewGroupDesigner designs for a user group that does not exist yet.
type NewGroupDesigner struct {
	// IsolateGroup returns design with a queue for group, whose member sends the queries of profile, or nil.
	IsolateGroup func(design sim.Config, profile *model.Profile, group string) sim.Config
	// FormatStatement returns the statement that creates group, with user as its member.
	FormatStatement func(group, user string) string
}

// WarnOmitted returns the caveat for a design that omits parts of the baseline, if there are any.
func WarnOmitted(parts []string) diagnostic.List {
	if len(parts) == 0 {
		return nil
	}
	return diagnostic.List{diagnostic.NewWarning(diagnostic.SettingDropped, "the tuned config leaves out %s. "+
		"Check that you can do without that before you apply it.", textfmt.JoinList(parts))}
}

// WorkloadSummary holds the workload totals and options from which a vendor builds its search space.
type WorkloadSummary struct {
	Profiles []model.Profile
	// Demands has an entry for each profile.
	Demands []Demand
	// MaySpend allows settings that can raise the bill.
	MaySpend bool
	// Recorded is true if the workload is a recording, whose classes may be no real user groups.
	Recorded bool
}

// ListRealGroups returns the user groups of profile that are known to exist. A recorded query's class also routes
// it, as its only group or its last, but is no group on the cluster.
func (w *WorkloadSummary) ListRealGroups(profile *model.Profile) []string {
	groups := profile.UserGroups
	if !w.Recorded {
		return profile.GetUserGroups()
	} else if last := len(groups) - 1; last > 0 && groups[last] == profile.Class {
		return groups[:last]
	}
	return groups
}

// FindSignificantNames returns the names, by getName, that have enough of the queries or of the work to be worth
// routing by. In a synthetic workload all do.
func (w *WorkloadSummary) FindSignificantNames(getName func(*model.Profile) string) map[string]bool {
	const minShare, minQueryCount = 0.01, 10
	var total Demand
	demands := make(map[string]Demand, len(w.Profiles)/2)
	for i := range w.Profiles {
		name := getName(&w.Profiles[i])
		demand := demands[name]
		demand.AddDemand(w.Demands[i])
		total.AddDemand(w.Demands[i])
		demands[name] = demand
	}
	significant := map[string]bool{}
	for name, d := range demands {
		isLarge := d.Queries >= minQueryCount && (d.Queries >= minShare*total.Queries || d.Work.Sum >= minShare*total.Work.Sum)
		if name != "" && (isLarge || !w.Recorded) {
			significant[name] = true
		}
	}
	return significant
}

// A Demand holds the totals of some queries.
type Demand struct {
	Queries float64
	// Work is in seconds, and Memory in bytes over the whole cluster.
	Work, Memory Moments
	// MemoryFloor is the minimum grant for these queries, if the recording does not show their memory need.
	MemoryFloor model.Bytes
	// Writes is true if some are neither a read nor a CREATE TABLE AS, and so cannot be started again.
	Writes bool
}

// Moments are the sums of some values and of their squares.
type Moments struct{ Sum, Squares float64 }

func (m *Moments) addMoments(other Moments) {
	m.Sum, m.Squares = m.Sum+other.Sum, m.Squares+other.Squares
}

// AddQuery adds q to the totals.
func (d *Demand) AddQuery(q *model.Query) {
	work, memory := q.Work.ToSeconds(), float64(q.Memory)
	d.AddDemand(Demand{Queries: 1, Work: Moments{work, work * work}, Memory: Moments{memory, memory * memory}})
}

// AddDemand adds the totals of other.
func (d *Demand) AddDemand(other Demand) {
	d.Queries, d.MemoryFloor, d.Writes = d.Queries+other.Queries, max(d.MemoryFloor, other.MemoryFloor), d.Writes || other.Writes
	d.Work.addMoments(other.Work)
	d.Memory.addMoments(other.Memory)
}

// GetMeanWork returns the mean work, in seconds.
func (d *Demand) GetMeanWork() float64 { return d.Work.Sum / max(1, d.Queries) }

// GetMemoryNeed returns the mean memory plus one standard deviation, in bytes.
func (d *Demand) GetMemoryNeed() float64 {
	mean := d.Memory.Sum / max(1, d.Queries)
	return mean + math.Sqrt(max(0, d.Memory.Squares/max(1, d.Queries)-mean*mean))
}

// ListTimeouts returns round times from the mean work up, after which a query might move to another queue.
func (d *Demand) ListTimeouts() (timeouts []model.Time) {
	for _, seconds := range []float64{1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600} {
		if work := d.GetMeanWork(); seconds >= work && seconds <= 15*max(work, 0.1) {
			timeouts = append(timeouts, model.FromSeconds(seconds))
		}
	}
	return timeouts
}

// FilterSizes returns sizes, without those below defaultValue if any query has a MemoryFloor.
func (w *WorkloadSummary) FilterSizes(defaultValue int, sizes ...int) []int {
	hasFloor := w.HasMemoryFloor()
	return slices.DeleteFunc(slices.Clone(sizes), func(size int) bool { return hasFloor && size < defaultValue })
}

// HasMemoryFloor reports whether any query has a MemoryFloor.
func (w *WorkloadSummary) HasMemoryFloor() bool {
	for i := range w.Demands {
		if w.Demands[i].MemoryFloor > 0 {
			return true
		}
	}
	return false
}

// SumDemands returns the demand on each of queueCount queues. It omits a profile whose queue index is out of range.
func (w *WorkloadSummary) SumDemands(queueCount int, queueByProfile []int32) []Demand {
	sums := make([]Demand, queueCount)
	for profile, queue := range queueByProfile {
		if queue >= 0 && int(queue) < queueCount {
			sums[queue].AddDemand(w.Demands[profile])
		}
	}
	return sums
}
