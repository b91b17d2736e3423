package trino

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// The kinds of label that a tuned selector tests.
const (
	byUser = iota
	bySource
)

// largeMaxQueued is offered so that a lower concurrency limit need not turn waits into rejections.
const largeMaxQueued = 1000

// catchAllName names the child of a split group that takes every query that no new selector matches.
const catchAllName = "other"

// notSplit is the guard set of the profiles whose group cannot be split.
const notSplit = -1

var (
	concurrencyLimits  = []int{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100}
	invalidNamePattern = regexp.MustCompile(`[^\w-]+`)
)

// A tuner designs alternatives to one config. It keeps every group and selector, and may split a leaf group into
// children, so the limits and quotas of that group still bind all its queries.
type tuner struct {
	*searchspace.WorkloadSummary
	base *Config
	// selectorIndices has the index of the selector of base that matches each profile, or -1.
	selectorIndices []int
	// routingGroups are those that share a leaf group with another. The guard set of each is the index of the first
	// selector of that leaf.
	routingGroups []searchspace.RoutingGroup
	// usedPaths has the path of each group of base that has queries, in itself or in a descendant.
	usedPaths map[string]bool
}

// GetSearchSpace implements searchspace.Tunable.
func (c *Config) GetSearchSpace(summary *searchspace.WorkloadSummary) searchspace.SearchSpace {
	t := &tuner{WorkloadSummary: summary, base: c.ApplyDefaults(), usedPaths: map[string]bool{}}
	for i := range summary.Profiles {
		index := slices.IndexFunc(t.base.Selectors, func(s Selector) bool { return s.matchProfile(&summary.Profiles[i]) != nil })
		if t.selectorIndices = append(t.selectorIndices, index); index >= 0 {
			for path := t.base.Selectors[index].Group; path != ""; path = diagnostic.GetParentKey(path) {
				t.usedPaths[path] = true
			}
		}
	}
	t.findRoutingGroups()
	starts := append(searchspace.ListGroupings(t.routingGroups), searchspace.Choices{"scheduling_policy": WeightedFair.String()})
	return searchspace.SearchSpace{BuildConfig: t.buildConfig, Starts: starts, ListCaveats: t.listCaveats}
}

// findGuardSets returns, for each selector, the index of the first selector of its group, or notSplit. A group is not
// split if it is a template, admits nothing, or has queries that are matched by the group that they were recorded in.
func (t *tuner) findGuardSets() []int {
	groups, hasRecordedGroup := t.base.indexGroups(), map[string]bool{}
	for i, index := range t.selectorIndices {
		if index >= 0 && t.Profiles[i].Pool != "" && t.base.Selectors[index].readsRecordedGroup(&t.Profiles[i]) {
			hasRecordedGroup[t.base.Selectors[index].Group] = true
		}
	}
	guardSets := make([]int, len(t.base.Selectors))
	for i, s := range t.base.Selectors {
		guardSets[i] = slices.IndexFunc(t.base.Selectors, func(other Selector) bool { return other.Group == s.Group })
		if g := groups[s.Group]; g == nil || len(g.Groups) > 0 || g.HardConcurrencyLimit == 0 || hasRecordedGroup[s.Group] || variablePattern.MatchString(s.Group) {
			guardSets[i] = notSplit
		}
	}
	return guardSets
}

// readsRecordedGroup reports whether s, which matches profile, does so only because of profile.Pool.
func (s *Selector) readsRecordedGroup(profile *model.Profile) bool {
	withoutGroup := *profile
	withoutGroup.Pool = "."
	return s.matchProfile(&withoutGroup) == nil
}

// findRoutingGroups divides the queries of each leaf group by user or, if all have one user, by source.
func (t *tuner) findRoutingGroups() {
	getUser := GetUser
	if t.Recorded {
		getUser = func(p *model.Profile) string { return p.User }
	}
	kind, getName := byUser, getUser
	if !slices.ContainsFunc(t.Profiles, func(p model.Profile) bool { return getUser(&p) != getUser(&t.Profiles[0]) }) {
		kind, getName = bySource, func(p *model.Profile) string { return p.QueryGroup }
	}
	significant, guardSets := t.FindSignificantNames(getName), t.findGuardSets()

	all := t.ListRoutingGroups(func(index int) searchspace.Label {
		label := searchspace.Label{Kind: kind, GuardSet: notSplit}
		if selector := t.selectorIndices[index]; selector >= 0 {
			label.GuardSet = guardSets[selector]
		}
		if name := getName(&t.Profiles[index]); significant[name] && label.GuardSet != notSplit {
			label.Name = name
		}
		return label
	})
	t.routingGroups = slices.DeleteFunc(slices.Clone(all), func(g searchspace.RoutingGroup) bool { return len(selectGuardSet(all, g.GetGuardSet())) < 2 })
}

func selectGuardSet(groups []searchspace.RoutingGroup, guardSet int) []searchspace.RoutingGroup {
	return slices.DeleteFunc(slices.Clone(groups), func(g searchspace.RoutingGroup) bool { return g.GetGuardSet() != guardSet })
}

func (t *tuner) buildConfig(resolver *searchspace.ParameterResolver, _ model.Cluster) sim.Config {
	config := *t.base
	config.Groups = cloneGroups(config.Groups)
	usedPaths := maps.Clone(t.usedPaths)
	if resolver.ResolveRegrouping(len(t.routingGroups) > 0) {
		t.splitGroups(resolver.ResolveGrouping(t.routingGroups), &config, usedPaths)
	}
	for g := range config.WalkGroups() {
		if usedPaths[g.Path] && g.HardConcurrencyLimit > 0 {
			resolveLimits(resolver, g)
			resolveScheduling(resolver, g)
		}
	}
	return &config
}

// splitGroups gives each leaf group of config that has several of groups a child for each, and adds the children to
// usedPaths. A new selector is a narrower copy of the one that it precedes.
func (t *tuner) splitGroups(groups []searchspace.RoutingGroup, config *Config, usedPaths map[string]bool) {
	const childConcurrencyLimit = 4
	nodes := config.indexGroups()
	narrowed, catchAllPaths := make([][]Selector, len(t.base.Selectors)), map[string]string{}
	for guardSet, selector := range t.base.Selectors {
		members := selectGuardSet(groups, guardSet)
		if len(members) < 2 {
			continue
		}
		catchAllIndex := slices.IndexFunc(members, func(g searchspace.RoutingGroup) bool { return g.IsUnroutable() })
		if catchAllIndex < 0 {
			catchAllIndex = len(members) - 1 // an unknown sender joins the longest queries
		}
		leaf, names := nodes[selector.Group], []string{catchAllName}
		for i := range members {
			name := catchAllName
			if i != catchAllIndex {
				name = searchspace.MakeUniqueName(invalidNamePattern.ReplaceAllString(members[i].Name, "_"), names)
				names = append(names, name)
				t.addSelectors(narrowed, &members[i], leaf.Path+"."+name)
			}
			leaf.Groups = append(leaf.Groups, Group{
				Name: name, SoftMemoryLimit: FullMemory, HardConcurrencyLimit: min(childConcurrencyLimit, leaf.HardConcurrencyLimit), MaxQueued: leaf.MaxQueued,
			})
			usedPaths[leaf.Path+"."+name] = true
		}
		catchAllPaths[leaf.Path] = leaf.Path + "." + catchAllName
	}
	config.Selectors = nil
	for i, selector := range t.base.Selectors {
		selector.Group = cmp.Or(catchAllPaths[selector.Group], selector.Group)
		config.Selectors = append(append(config.Selectors, narrowed[i]...), selector)
	}
}

// addSelectors appends to narrowed, at the index of each selector that matches profiles of g, a copy that sends only
// those to path. It spells their names as the profiles do, since patterns are case-sensitive.
func (t *tuner) addSelectors(narrowed [][]Selector, g *searchspace.RoutingGroup, path string) {
	isBySource, namesBySelector := g.Labels[0].Kind == bySource, map[int][]string{}
	for _, i := range g.Profiles {
		name := GetUser(&t.Profiles[i])
		if isBySource {
			name = t.Profiles[i].QueryGroup
		}
		namesBySelector[t.selectorIndices[i]] = append(namesBySelector[t.selectorIndices[i]], regexp.QuoteMeta(name))
	}
	for index, names := range namesBySelector {
		slices.Sort(names)
		selector, pattern := t.base.Selectors[index], strings.Join(slices.Compact(names), "|")
		if selector.Group = path; isBySource {
			selector.Source = &pattern
		} else {
			selector.User = &pattern
		}
		narrowed[index] = append(narrowed[index], selector)
	}
}

// resolveLimits offers a group no more concurrency than its parent has. max_queued may only rise.
func resolveLimits(resolver *searchspace.ParameterResolver, g *GroupNode) {
	offered, current := concurrencyLimits, g.HardConcurrencyLimit
	if current > slices.Max(offered)/2 {
		offered = append(slices.Clone(offered), current/2, min(current*2, 1<<30))
	}
	if g.Parent != nil {
		offered = slices.DeleteFunc(slices.Clone(offered), func(limit int) bool { return limit > g.Parent.HardConcurrencyLimit })
	}
	g.HardConcurrencyLimit = resolver.ResolveInt(g.Path+".hard_concurrency_limit", current, offered...)
	resolver.MarkAsLimit()
	if g.SoftConcurrencyLimit != nil {
		g.SoftConcurrencyLimit = new(min(*g.SoftConcurrencyLimit, g.HardConcurrencyLimit))
	}
	g.MaxQueued = resolver.ResolveInt(g.Path+".max_queued", g.MaxQueued, max(g.MaxQueued, largeMaxQueued))
	resolver.MarkAsLimit()
}

// resolveScheduling resolves the policy of a parent and the weights of its children. It leaves query_priority, whose
// priorities the clients choose.
func resolveScheduling(resolver *searchspace.ParameterResolver, g *GroupNode) {
	current := g.GetPolicy()
	if len(g.Groups) == 0 || current == QueryPriority {
		return
	}
	if name := resolver.ResolveEnum(g.Path+".scheduling_policy", current.String(), policyNames[:3]); name != current.String() {
		g.SchedulingPolicy = SchedulingPolicy(slices.Index(policyNames, name) + 1)
	}
	if !g.SchedulingPolicy.usesWeights() {
		for i := range g.Groups {
			if g.SchedulingPolicy == Fair {
				g.Groups[i].SchedulingWeight = 0
			}
		}
		return
	}
	weights := make([]int, len(g.Groups))
	for i, child := range g.Groups {
		weights[i] = resolver.ResolveInt(g.Path+"."+child.Name+".scheduling_weight", max(1, child.SchedulingWeight), 1, 2, 3, 5, 10, 100)
	}
	// Trino requires a weight on all children or on none.
	if slices.Max(weights) > 1 || slices.ContainsFunc(g.Groups, func(child Group) bool { return child.SchedulingWeight > 0 }) {
		for i := range g.Groups {
			g.Groups[i].SchedulingWeight = weights[i]
		}
	}
}

// listCaveats names the groups that another config of the scenario omits.
func (t *tuner) listCaveats(design sim.Config) diagnostic.List {
	tunedGroups := design.(*Config).indexGroups()
	var omitted []string
	for g := range t.base.WalkGroups() {
		if tunedGroups[g.Path] == nil {
			omitted = append(omitted, fmt.Sprintf("group %q", g.Path))
		}
	}
	return searchspace.WarnOmitted(omitted)
}
