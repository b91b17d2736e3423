package redshift

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// A label's kind is the index of its list among a queue's conditions, with these flags.
const (
	byUserGroup, byQueryGroup, byUserRole = 0, 1, 2

	listMask      = 3
	wildcardFlag  = 4
	inheritedFlag = 8 // it comes from the baseline, and not from the workload
)

// withLabel returns the queue with one more name in a list.
func (q Queue) withLabel(l searchspace.Label) Queue {
	names := [...]*[]string{&q.UserGroups, &q.QueryGroups, &q.UserRoles}[l.Kind&listMask]
	usesWildcards := [...]*bool{&q.UserGroupWildcard, &q.QueryGroupWildcard, &q.UserRoleWildcard}[l.Kind&listMask]
	if l.Name != "" {
		*names, *usesWildcards = append(slices.Clip(*names), l.Name), *usesWildcards || l.Kind&wildcardFlag != 0
	}
	return q
}

// listLabels lists the names in the queue's conditions.
func (q *Queue) listLabels() (labels []searchspace.Label) {
	for list, c := range q.listConditions() {
		for _, name := range c.names {
			l := searchspace.Label{Kind: list | inheritedFlag, Name: name}
			if c.wildcards {
				l.Kind |= wildcardFlag
			}
			labels = append(labels, l)
		}
	}
	return labels
}

// findRoutingGroups sets the routes under base, the guard set of each queue, and the routing groups.
func (t *tuner) findRoutingGroups() {
	queues := t.base.ListUserQueues()
	for _, q := range queues {
		t.timeoutCancels = append(t.timeoutCancels, q.Timeout > 0)
		t.guardSets = append(t.guardSets, slices.IndexFunc(queues, q.hasSameGuards))
	}
	for _, a := range assignQueues(queues, t.Profiles) {
		t.routes = append(t.routes, a.queue)
		if _, hops := a.matched.findNext(a.queue); hops {
			t.timeoutCancels[a.queue] = false
		}
	}
	t.mayRegroup = !t.hasHops()
	t.routedQueryGroups = t.FindSignificantNames(func(p *model.Profile) string { return p.QueryGroup })
	labels := t.labelProfiles(queues)
	t.routingGroups = t.ListRoutingGroups(func(index int) searchspace.Label { return labels[index] })
	for i := range queues {
		t.adoptQueue(queues, i)
	}
	var names []string
	for i := range t.routingGroups {
		const maxNameLength = 50 // which leaves room for a suffix
		name := invalidQueueNamePattern.ReplaceAllString(t.routingGroups[i].Name, "_")
		t.routingGroups[i].Name = searchspace.MakeUniqueName(name[:min(len(name), maxNameLength)], names)
		names = append(names, t.routingGroups[i].Name)
	}
}

var invalidQueueNamePattern = regexp.MustCompile(`[^\w ]+`)

// hasSameGuards reports whether two queues have the same timeout and, but for their names, the same rules.
func (q Queue) hasSameGuards(other Queue) bool {
	return q.Timeout == other.Timeout && slices.EqualFunc(q.Rules, other.Rules, func(a, b Rule) bool {
		a.Name = b.Name
		return reflect.DeepEqual(a, b)
	})
}

// labelProfiles returns the label that routes each profile in a new layout: a significant query group, or else
// the condition that routes it now, or else a group or role that exists. The label has no name if there is none.
func (t *tuner) labelProfiles(queues []Queue) []searchspace.Label {
	labels, last := make([]searchspace.Label, len(t.Profiles)), len(queues)-1
	for queue := range last {
		for _, label := range slices.Backward(queues[queue].listLabels()) {
			singleLabelQueue := Queue{}.withLabel(label)
			matches := singleLabelQueue.newProfileMatcher()
			for i := range t.Profiles {
				if int(t.routes[i]) == queue && matches(&t.Profiles[i]) {
					labels[i] = label
				}
			}
		}
	}
	for i := range t.Profiles {
		p, queue := &t.Profiles[i], min(int(t.routes[i]), last)
		label, groups := labels[i], t.ListRealGroups(p)
		switch {
		case t.routedQueryGroups[p.QueryGroup] && label.Kind&listMask != byQueryGroup:
			label = searchspace.Label{Kind: byQueryGroup, Name: p.QueryGroup}
		case queue < last:
			t.mayRegroup = t.mayRegroup && label.Name != ""
		case len(groups) > 0 && !strings.EqualFold(groups[0], "public"):
			label = searchspace.Label{Kind: byUserGroup, Name: groups[0]}
		case len(p.UserRoles) > 0:
			label = searchspace.Label{Kind: byUserRole, Name: p.UserRoles[0]}
		}
		label.GuardSet = t.guardSets[queue]
		labels[i] = label
	}
	t.limitNewLabels(labels)
	return labels
}

// limitNewLabels removes from labels all but the groups and roles with the most work, of those that no queue lists now.
// The queries of the others stay in the default queue. AWS takes only 8,000 characters of WLM configuration.
func (t *tuner) limitNewLabels(labels []searchspace.Label) {
	const maxNewLabelCount = 100
	workByLabel := map[searchspace.Label]float64{}
	for i, label := range labels {
		if label.Name != "" && (label.Kind == byUserGroup || label.Kind == byUserRole) {
			workByLabel[label] += t.Demands[i].Work.Sum
		}
	}
	ranked := slices.SortedFunc(maps.Keys(workByLabel), func(a, b searchspace.Label) int {
		return cmp.Or(cmp.Compare(workByLabel[b], workByLabel[a]), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	for _, label := range ranked[:min(len(ranked), maxNewLabelCount)] {
		delete(workByLabel, label)
	}
	for i, label := range labels {
		if _, isSurplus := workByLabel[label]; isSurplus {
			labels[i] = searchspace.Label{GuardSet: label.GuardSet}
		}
	}
}

// adoptQueue gives a queue's name, and its conditions that no routing group has, to the group that sends it most
// queries, or to a new group if none does. New queues then route users who are not in this workload too.
func (t *tuner) adoptQueue(queues []Queue, queue int) {
	groupIndex, maxCount, isDefault := -1, 0.0, queue == len(queues)-1
	for i := range t.routingGroups {
		s := &t.routingGroups[i]
		if mainQueue, counts := t.FindMainQueue(s, len(queues), t.routes); mainQueue == queue && counts[queue] > maxCount && (!isDefault || s.IsUnroutable()) {
			groupIndex, maxCount = i, counts[queue]
		}
	}
	if groupIndex >= 0 {
		t.routingGroups[groupIndex].Name = queues[queue].Name
	}
	if isDefault {
		return
	}
	for _, label := range queues[queue].listLabels() {
		label.GuardSet = t.guardSets[queue]
		if slices.ContainsFunc(t.routingGroups, func(s searchspace.RoutingGroup) bool { return slices.Contains(s.Labels, label) }) {
			continue
		}
		if groupIndex < 0 {
			groupIndex, t.routingGroups = len(t.routingGroups), append(t.routingGroups, searchspace.RoutingGroup{Name: queues[queue].Name})
		}
		t.routingGroups[groupIndex].Labels = append(t.routingGroups[groupIndex].Labels, label)
	}
}

// keepsGuards reports whether every profile reaches a queue with the rules and timeout that bind it now.
func (t *tuner) keepsGuards(candidates []queueCandidate) bool {
	if slices.Max(t.guardSets) == 0 {
		return true
	}
	queues := make([]Queue, len(candidates))
	for i := range candidates {
		queues[i] = candidates[i].Queue
	}
	for profile, a := range assignQueues(queues, t.Profiles) {
		if int(a.queue) < len(queues) && candidates[a.queue].guardSet != t.guardSets[t.routes[profile]] {
			return false
		}
	}
	return true
}

// keepQueues keeps the queues and their routing.
func (t *tuner) keepQueues() []queueCandidate {
	queues := t.base.ListUserQueues()
	candidates := make([]queueCandidate, len(queues))
	for i, demand := range t.SumDemands(len(queues), t.routes) {
		s := &candidates[i]
		s.Queue, s.Demand = queues[i], demand
		if t.timeoutCancels[i] {
			s.cancelTimeout = s.Timeout
		}
		if t.base.Mode == Manual {
			s.percent = t.base.GetMemoryPercents()[i]
		} else if demand.Queries == 0 {
			s.Slots = new(1)
		}
	}
	return candidates
}

// regroupQueues returns a queue for each merged routing group, with the rules and timeout that bind it under base, and
// the concurrency scaling of the queue that has most of its queries.
func (t *tuner) regroupQueues(d *searchspace.ParameterResolver, mode Mode) []queueCandidate {
	groups, old := d.ResolveGrouping(t.routingGroups), t.base.ListUserQueues()
	oldDefault := len(old) - 1
	var specific, general []queueCandidate
	var names, ruleNames []string
	copyRules := func(queue int) (rules []Rule) {
		for _, rule := range old[queue].Rules {
			if rule.Name = searchspace.MakeUniqueName(rule.Name, ruleNames); rule.Action != Hop {
				rules, ruleNames = append(rules, rule), append(ruleNames, rule.Name)
			}
		}
		return rules
	}
	newCandidate := func(name string, slots, from int) queueCandidate {
		s := queueCandidate{Name: name, Slots: &slots, Rules: copyRules(from), ConcurrencyScaling: old[from].ConcurrencyScaling, guardSet: t.guardSets[from]}
		if t.timeoutCancels[from] {
			s.cancelTimeout = old[from].Timeout
		}
		return s
	}
	defaultName, maxDefaultQueryCount := "", 0.0
	for i, g := range groups {
		mainQueue, counts := t.FindMainQueue(&g, len(old), t.routes)
		if t.guardSets[mainQueue] != g.GetGuardSet() {
			mainQueue = g.GetGuardSet()
		}
		s := newCandidate(g.Name, int(min(3, 1+2*g.Queries)), mainQueue)
		if g.Name == old[mainQueue].Name && old[mainQueue].Slots != nil {
			s.Slots = old[mainQueue].Slots
		}
		s.Demand, s.Priority = g.Demand, min(Highest, max(Lowest, Priority(math.Round(float64(len(groups)-1)/2-float64(i)))))
		// A query that has a query group or matches a real queue is in some other user group too, so those come first.
		list := &general
		for _, l := range g.Labels {
			if s.Queue = s.withLabel(l); l.Kind != byUserGroup {
				list = &specific
			}
		}
		defaultQueryCount := counts[oldDefault]
		if g.IsUnroutable() {
			defaultQueryCount = math.Inf(1)
		}
		if s.cancelTimeout == 0 && mode == Manual && !g.Writes && g.Queries > 0 && !g.IsUnroutable() && len(s.Rules) == 0 {
			s.Timeout = d.ResolveTime(g.Name+".hop_after", 0, g.ListTimeouts()...)
		}
		*list, names = append(*list, s), append(names, s.Name)
		if s.Timeout > 0 {
			s.Name, s.Timeout, s.Slots = searchspace.MakeUniqueName(s.Name+"_slow", names), 0, new(2)
			*list, names = append(*list, s), append(names, s.Name)
		} else if defaultQueryCount > maxDefaultQueryCount && s.guardSet == t.guardSets[oldDefault] {
			defaultName, maxDefaultQueryCount = s.Name, defaultQueryCount
		}
	}
	// The default queue is last, and no query can hop into it.
	candidates := append(specific, general...)
	defaultIndex := slices.IndexFunc(candidates, func(s queueCandidate) bool { return s.Name == defaultName })
	if defaultIndex < 0 {
		return append(candidates, newCandidate(searchspace.MakeUniqueName(old[oldDefault].Name, names), 1, oldDefault))
	}
	last := candidates[defaultIndex]
	if t.Recorded && last.Name != old[oldDefault].Name {
		last.Name = searchspace.MakeUniqueName(old[oldDefault].Name, names)
	}
	last.Queue = Queue{Name: last.Name, Slots: last.Slots, Priority: last.Priority, ConcurrencyScaling: last.ConcurrencyScaling, Rules: last.Rules}
	return append(slices.Delete(candidates, defaultIndex, defaultIndex+1), last)
}

// listCaveats names the rules and timeouts of the baseline that a pin, a change of mode or another config of the
// scenario leaves out.
func (t *tuner) listCaveats(design sim.Config) diagnostic.List {
	tuned, _ := design.(*Config)
	if tuned.Mode == Serverless {
		_, warnings := t.original.convertTo(Serverless)
		return warnings
	}
	old, queues := t.base.ListUserQueues(), tuned.ListUserQueues()
	var dropped []string
	addDropped := func(format string, arguments ...any) {
		if part := fmt.Sprintf(format, arguments...); !slices.Contains(dropped, part) {
			dropped = append(dropped, part)
		}
	}
	for profile, route := range tuned.RouteProfiles(t.Profiles) {
		if route == len(queues) {
			continue
		}
		oldQueue, newQueue := &old[t.routes[profile]], &queues[route]
		hasPredicates := func(predicates ...Predicate) bool {
			return slices.ContainsFunc(newQueue.Rules, func(r Rule) bool { return slices.Equal(r.Predicates, predicates) })
		}
		for _, rule := range oldQueue.Rules {
			if !hasPredicates(rule.Predicates...) {
				addDropped("rule %q for the users of %q", rule.Name, oldQueue.Name)
			}
		}
		if oldQueue.Timeout > 0 && newQueue.Timeout != oldQueue.Timeout && !hasPredicates(newTimeoutPredicate(oldQueue.Timeout)) {
			addDropped("the timeout of %v for the users of %q", oldQueue.Timeout, oldQueue.Name)
		}
	}
	return searchspace.WarnOmitted(dropped)
}

// newTimeoutPredicate returns the predicate that stands for a queue's timeout in a mode that has none.
func newTimeoutPredicate(timeout model.Time) Predicate {
	return Predicate{Metric: ExecutionTime, Operator: ">", Value: math.Ceil(timeout.ToSeconds())}
}
