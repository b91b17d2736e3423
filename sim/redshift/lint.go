package redshift

import (
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
)

// reachability describes how queries can reach a queue, given the names that the queues list.
type reachability struct {
	// isDirectTarget is true if some query starts in the queue, and isHopTarget if one can hop to it.
	isDirectTarget, isHopTarget bool
	// shadowingQueue is the index of an earlier queue that matches some of its names, or -1.
	shadowingQueue int
	// targets are the queues to which its own queries can hop.
	targets []int
}

// analyzeReachability routes each profile of workload, and a synthetic one for each name that a queue lists.
func analyzeReachability(queues []Queue, workload []model.Profile) []reachability {
	var profiles []model.Profile
	for _, q := range queues {
		lists := q.listConditions()
		for _, name := range lists[0].listExamples() {
			profiles = append(profiles, model.Profile{UserGroups: []string{name}})
		}
		for _, name := range lists[1].listExamples() {
			profiles = append(profiles, model.Profile{UserGroups: []string{}, QueryGroup: name})
		}
		for _, name := range lists[2].listExamples() {
			profiles = append(profiles, model.Profile{UserGroups: []string{}, UserRoles: []string{name}})
		}
	}
	found := slices.Repeat([]reachability{{shadowingQueue: -1}}, len(queues))
	found[len(queues)-1].isDirectTarget = true
	for _, a := range append(assignQueues(queues, workload), assignQueues(queues, profiles)...) {
		if int(a.queue) == len(queues) {
			continue
		}
		found[a.queue].isDirectTarget = true
		for from, reached := a.queue, true; ; {
			to, hasNext := a.matched.findNext(from)
			if !hasNext {
				break
			}
			found[to].shadowingQueue = int(a.queue)
			reached = reached && queues[from].canHop()
			if reached && !slices.Contains(found[from].targets, int(to)) {
				found[to].isHopTarget, found[from].targets = true, append(found[from].targets, int(to))
			}
			from = to
		}
	}
	return found
}

// listExamples returns a matching name for each entry of the list. The name for a pattern is one that
// no narrower pattern matches.
func (c condition) listExamples() []string {
	names := slices.Clone(c.names)
	for i := 0; c.wildcards && i < len(names); i++ {
		names[i] = strings.ReplaceAll(names[i], "*", strings.Repeat("?", 64))
	}
	return names
}

// lintConfig warns of settings that are legal but probably errors.
func (c *Config) lintConfig(profiles []model.Profile) (diagnostics diagnostic.List) {
	queues := c.ListUserQueues()
	for i, r := range analyzeReachability(queues, profiles) {
		q, key, last := &queues[i], diagnostic.JoinIndex("queue", i), i == len(queues)-1
		switch {
		case last && q.hasConditions():
			diagnostics.AddWarning(diagnostic.Lint, key, "%q is last, so it is the default queue: it takes every query that no other does, and none hops into it; "+
				"to keep it for its groups, add a queue with none after it", q.Name)
		case r.isDirectTarget || r.isHopTarget:
		case r.shadowingQueue >= 0:
			diagnostics.AddWarning(diagnostic.Lint, key, "%q is unreachable: %q comes first, takes its queries and never hops them; "+
				"move it up, or give that queue a timeout",
				q.Name, queues[r.shadowingQueue].Name)
		default:
			diagnostics.AddWarning(diagnostic.Lint, key, "%q is unreachable: it lists no groups or roles, and only the last queue is the default; "+
				"list some, or move it last", q.Name)
		}
		if c.Mode == Manual && len(r.targets) == 0 {
			diagnostics.AddNested(key, q.lintHops(r))
		}
		diagnostics.AddNested(key, q.lintWildcards())
		diagnostics.AddNested(key+".timeout", lintTimeoutUnit(q.Timeout))
		if c.StatementTimeout > 0 && q.Timeout >= c.StatementTimeout {
			diagnostics.AddWarning(diagnostic.Lint, key+".timeout", "the statement_timeout of %v cancels a query first, so this never acts; lower it",
				c.StatementTimeout)
		}
	}
	diagnostics.AddNested("statement_timeout", lintTimeoutUnit(c.StatementTimeout))
	return append(diagnostics, c.lintSlotCounts(queues, profiles)...)
}

// lintHops warns of hops from a queue that has no target. A timeout at the end of a chain of hops is
// assumed to be meant to cancel.
func (q *Queue) lintHops(r reachability) (diagnostics diagnostic.List) {
	const outcome = "%s has no target to hop to, so it cancels the query: no later queue lists the same groups or roles, and " +
		"no query hops into the default queue. To keep such queries, add a matching queue before the default one"
	if q.Timeout > 0 && (r.isDirectTarget || !r.isHopTarget) {
		diagnostics.AddWarning(diagnostic.Lint, "timeout", outcome, "the timeout")
	}
	for i := range q.Rules {
		if rule := &q.Rules[i]; rule.Action == Hop && !rule.isIgnored() {
			diagnostics.AddWarning(diagnostic.Lint, diagnostic.JoinIndex("rule", i)+".action", outcome, "the rule")
		}
	}
	return diagnostics
}

func (q *Queue) lintWildcards() (diagnostics diagnostic.List) {
	for _, list := range q.listConditions() {
		if i := slices.IndexFunc(list.names, func(name string) bool { return strings.ContainsAny(name, "*?") }); i >= 0 && !list.wildcards {
			diagnostics.AddWarning(diagnostic.Lint, list.keyPrefix+"s", "wildcards are off, so %q matches only that exact text; set %s_wildcard = true",
				list.names[i], list.keyPrefix)
		}
	}
	return diagnostics
}

// lintTimeoutUnit warns of a timeout that is probably a number of seconds given where AWS expects
// milliseconds: one under a second, or one such as 3600 that would be a round number of minutes.
func lintTimeoutUnit(timeout model.Time) (diagnostics diagnostic.List) {
	asSeconds := timeout * 1000
	roundAsSeconds := timeout < 30*model.Second && timeout%model.Second != 0 && asSeconds%(10*model.Minute) == 0
	if timeout > 0 && (timeout < model.Second || roundAsSeconds) {
		diagnostics.AddWarning(diagnostic.Lint, "", "this timeout is only %v, and looks like seconds: AWS counts it in milliseconds. Did you mean %v?",
			timeout, asSeconds)
	}
	return diagnostics
}

func (c *Config) lintSlotCounts(queues []Queue, profiles []model.Profile) (diagnostics diagnostic.List) {
	var multiSlot []model.Profile
	for i := range profiles {
		if profiles[i].SlotCount > 1 {
			multiSlot = append(multiSlot, profiles[i])
		}
	}
	if len(multiSlot) > 0 && c.Mode != Manual {
		diagnostics.AddWarning(diagnostic.NoEffect, "mode", "only manual WLM has slots, so the slot_count of %q has no effect here", multiSlot[0].Class)
		return diagnostics
	}
	var warned match
	for i, a := range assignQueues(queues, multiSlot) {
		if int(a.queue) < len(queues) && multiSlot[i].SlotCount > queues[a.queue].GetSlotCount() && warned>>a.queue&1 == 0 {
			warned |= 1 << a.queue
			diagnostics.AddWarning(diagnostic.Lint, diagnostic.JoinIndex("queue", int(a.queue))+".slots",
				"%q asks for %d slots, more than the queue has, so those queries fail; "+
					"add slots, or lower its slot_count", multiSlot[i].Class, multiSlot[i].SlotCount)
		}
	}
	return diagnostics
}
