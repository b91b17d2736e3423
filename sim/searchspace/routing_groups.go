package searchspace

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// maxRoutingGroups bounds the number of partitions to search, and keeps the number of queues within every vendor's limit.
const maxRoutingGroups = 6

// A Label is a name by which a vendor can route queries. The vendor defines the values of Kind. The queries of a
// label with an empty Name go to the default queue.
type Label struct {
	Kind int
	Name string
	// GuardSet identifies the rules and timeouts that bind the label's queries. Labels that differ in it never
	// share a queue.
	GuardSet int
}

// RoutingGroup is a set of profiles that go to the same queue in every design.
type RoutingGroup struct {
	Name     string
	Labels   []Label
	Profiles []int
	Demand
}

// GetGuardSet returns the GuardSet of its labels.
func (s *RoutingGroup) GetGuardSet() int { return s.Labels[0].GuardSet }

// IsUnroutable reports whether some of its queries have no label.
func (s *RoutingGroup) IsUnroutable() bool {
	return slices.ContainsFunc(s.Labels, func(l Label) bool { return l.Name == "" })
}

// ListNames lists its labels of one kind.
func (s *RoutingGroup) ListNames(kind int) (names []string) {
	for _, label := range s.Labels {
		if label.Kind == kind && label.Name != "" {
			names = append(names, label.Name)
		}
	}
	return names
}

func (s *RoutingGroup) mergeGroup(other RoutingGroup) {
	if other.Queries > s.Queries {
		s.Name = other.Name
	}
	s.Labels, s.Profiles = append(s.Labels, other.Labels...), append(s.Profiles, other.Profiles...)
	s.AddDemand(other.Demand)
}

// ListRoutingGroups partitions the workload by label, shortest mean work first. If there are too many labels,
// those with the most similar mean work are merged.
func (w *WorkloadSummary) ListRoutingGroups(getLabel func(profileIndex int) Label) []RoutingGroup {
	var routingGroups []RoutingGroup
	indexByLabel := map[Label]int{}
	for i := range w.Profiles {
		label := getLabel(i)
		key := Label{label.Kind, strings.ToLower(label.Name), label.GuardSet}
		if _, seen := indexByLabel[key]; !seen {
			indexByLabel[key], routingGroups = len(routingGroups), append(routingGroups, RoutingGroup{Name: cmp.Or(label.Name, "others"), Labels: []Label{label}})
		}
		s := &routingGroups[indexByLabel[key]]
		s.Profiles = append(s.Profiles, i)
		s.AddDemand(w.Demands[i])
	}
	compareWork := func(a, b RoutingGroup) int { return cmp.Compare(a.GetMeanWork(), b.GetMeanWork()) }
	slices.SortStableFunc(routingGroups, func(a, b RoutingGroup) int {
		return cmp.Or(cmp.Compare(a.GetGuardSet(), b.GetGuardSet()), compareWork(a, b))
	})
	routingGroups = mergeCheapestPairs(mergeSimilarGroups(routingGroups))
	slices.SortStableFunc(routingGroups, compareWork)
	var names []string
	for i := range routingGroups {
		routingGroups[i].Name = MakeUniqueName(routingGroups[i].Name, names)
		names = append(names, routingGroups[i].Name)
	}
	return routingGroups
}

// computeWorkRatio returns the ratio of the mean work of longer to that of shorter, or infinity if their guard sets differ.
func computeWorkRatio(shorter, longer *RoutingGroup) float64 {
	if shorter.GetGuardSet() != longer.GetGuardSet() {
		return math.Inf(1)
	}
	return (longer.GetMeanWork() + 1e-3) / (shorter.GetMeanWork() + 1e-3)
}

// mergeSimilarGroups merges, in one pass, neighbours of nearly equal mean work if there are too many groups for
// mergeCheapestPairs, whose time is quadratic.
func mergeSimilarGroups(sorted []RoutingGroup) (merged []RoutingGroup) {
	const maxGroupCount, maxWorkRatio = 200, 1.1
	if len(sorted) <= maxGroupCount {
		return sorted
	}
	for _, group := range sorted {
		if last := len(merged) - 1; last >= 0 && computeWorkRatio(&merged[last], &group) < maxWorkRatio {
			merged[last].mergeGroup(group)
		} else {
			merged = append(merged, group)
		}
	}
	return merged
}

// mergeCheapestPairs merges neighbours until maxRoutingGroups are left, or only their guard sets separate them.
// The cost of sharing a queue grows with the ratio of the mean works, and with the number of queries.
func mergeCheapestPairs(sorted []RoutingGroup) []RoutingGroup {
	for len(sorted) > maxRoutingGroups {
		cheapest, minCost := -1, math.Inf(1)
		for i := range len(sorted) - 1 {
			a, b := &sorted[i], &sorted[i+1]
			if cost := (computeWorkRatio(a, b) - 1) * min(a.Queries, b.Queries); cost < minCost {
				cheapest, minCost = i, cost
			}
		}
		if cheapest < 0 {
			break
		}
		sorted[cheapest].mergeGroup(sorted[cheapest+1])
		sorted = slices.Delete(sorted, cheapest+1, cheapest+2)
	}
	return sorted
}

// MakeUniqueName returns name, with a numeric suffix if it equals one of taken, ignoring case.
func MakeUniqueName(name string, taken []string) string {
	unused := name
	for n := 2; slices.ContainsFunc(taken, func(t string) bool { return strings.EqualFold(t, unused) }); n++ {
		unused = name + "_" + strconv.Itoa(n)
	}
	return unused
}

// ResolveRegrouping resolves whether the routing groups get new queues, or keep those of the baseline.
func (d *ParameterResolver) ResolveRegrouping(offered bool) bool {
	var offeredValues []string
	if offered {
		offeredValues = []string{"regrouped"}
	}
	return d.ResolveEnum("layout", "current", offeredValues, "regrouped") == "regrouped"
}

// FindMainQueue counts the queries of s in each of n queues, given the queue of each profile, and
// returns the queue with the most.
func (w *WorkloadSummary) FindMainQueue(s *RoutingGroup, n int, queueByProfile []int32) (mainQueue int, queries []float64) {
	queries = make([]float64, n)
	for _, profile := range s.Profiles {
		if queue := int(queueByProfile[profile]); queue >= 0 && queue < n {
			queries[queue] += w.Demands[profile].Queries
		}
	}
	return slices.Index(queries, slices.Max(queries)), queries
}

// ResolveGrouping resolves which routing groups share a queue. Each result is named after its first member.
func (d *ParameterResolver) ResolveGrouping(routingGroups []RoutingGroup) []RoutingGroup {
	var groups []RoutingGroup
	var names, all []string
	for _, s := range routingGroups {
		all = append(all, s.Name)
	}
	for _, s := range routingGroups {
		var joinable []string
		for _, group := range groups {
			if group.GetGuardSet() == s.GetGuardSet() {
				joinable = append(joinable, group.Name)
			}
		}
		i := slices.Index(names, d.ResolveEnum(s.Name+".joins", s.Name, joinable, all...))
		if i < 0 || !slices.Contains(joinable, names[i]) {
			s.Labels, s.Profiles = slices.Clip(s.Labels), slices.Clip(s.Profiles)
			groups, names = append(groups, s), append(names, s.Name)
			continue
		}
		groups[i].mergeGroup(s)
		groups[i].Name = names[i]
	}
	return groups
}

// ListGroupings returns starting points: a queue for each group, one for all, and each split into short and long
// queries.
func ListGroupings(routingGroups []RoutingGroup) []Choices {
	all := []Choices{{"layout": "regrouped"}}
	for cut := range routingGroups {
		choices := Choices{"layout": "regrouped"}
		for _, side := range [][]RoutingGroup{routingGroups[:cut+1], routingGroups[cut+1:]} {
			for _, s := range side {
				first := slices.IndexFunc(side, func(other RoutingGroup) bool { return other.GetGuardSet() == s.GetGuardSet() })
				choices[s.Name+".joins"] = side[first].Name
			}
		}
		all = append(all, choices)
	}
	return all
}
