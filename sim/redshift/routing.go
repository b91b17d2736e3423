package redshift

import (
	"math/bits"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/workload"
)

// A matcher tests names against one of a queue's lists, ignoring case.
type matcher func(name string) bool

func newMatcher(list []string, wildcards bool) matcher {
	if wildcards {
		return workload.CompileWildcards(list...)
	}
	return workload.CompileLiterals(list...)
}

// newProfileMatcher returns a predicate for whether any of the queue's conditions matches a profile.
func (q *Queue) newProfileMatcher() func(*model.Profile) bool {
	userGroup := newMatcher(q.UserGroups, q.UserGroupWildcard)
	queryGroup := newMatcher(q.QueryGroups, q.QueryGroupWildcard)
	role := newMatcher(q.UserRoles, q.UserRoleWildcard)
	return func(p *model.Profile) bool {
		return slices.ContainsFunc(p.GetUserGroups(), userGroup) || slices.ContainsFunc(p.UserRoles, role) ||
			p.QueryGroup != "" && queryGroup(p.QueryGroup) || p.Queue != "" && strings.EqualFold(p.Queue, q.Name)
	}
}

// A condition is one of a queue's three lists. Its TOML keys are keyPrefix plus "s" and plus "_wildcard".
type condition struct {
	keyPrefix string
	names     []string
	wildcards bool
}

func (q *Queue) listConditions() [3]condition {
	return [3]condition{
		{"user_group", q.UserGroups, q.UserGroupWildcard}, {"query_group", q.QueryGroups, q.QueryGroupWildcard},
		{"user_role", q.UserRoles, q.UserRoleWildcard},
	}
}

func (q *Queue) hasConditions() bool {
	return len(q.UserGroups)+len(q.QueryGroups)+len(q.UserRoles) > 0
}

// A match is a bit set of the queues whose conditions match a query. It never includes the default queue.
type match uint64

// findNext returns the first queue of the set whose index is greater than queue.
func (m match) findNext(queue int32) (next int32, found bool) {
	later := m >> (queue + 1)
	return queue + 1 + int32(bits.TrailingZeros64(uint64(later))), later != 0
}

// An assignment is the queue that a query goes to, and all those that it matches.
type assignment struct {
	queue   int32
	matched match
}

// assignQueues finds the queue of each profile: the superuser queue, which is numbered after the user
// queues, or the first that matches, or the default queue.
func assignQueues(queues []Queue, profiles []model.Profile) []assignment {
	found := make([]assignment, len(profiles))
	last := len(queues) - 1
	matchers := make([]func(*model.Profile) bool, last)
	for queue := range matchers {
		matchers[queue] = queues[queue].newProfileMatcher()
	}
	for i := range profiles {
		p, a := &profiles[i], &found[i]
		for queue, matches := range matchers {
			if matches(p) {
				a.matched |= 1 << queue
			}
		}
		if p.Superuser && strings.EqualFold(p.QueryGroup, SuperuserQueueName) {
			*a = assignment{queue: int32(len(queues))}
		} else {
			a.queue = int32(min(last, bits.TrailingZeros64(uint64(a.matched))))
		}
	}
	return found
}

// RouteProfiles returns the index among ListUserQueues of each profile's first queue. The superuser queue comes after them.
func (c *Config) RouteProfiles(profiles []model.Profile) []int {
	routes := make([]int, len(profiles))
	for i, a := range assignQueues(c.ListUserQueues(), profiles) {
		routes[i] = int(a.queue)
	}
	return routes
}

// NewLabelFilter implements sim.LabelReader.
func (c *Config) NewLabelFilter() func(*model.Profile) bool {
	var matchers []matcher
	for _, q := range c.Queues {
		if len(q.QueryGroups) > 0 {
			matchers = append(matchers, newMatcher(q.QueryGroups, q.QueryGroupWildcard))
		}
	}
	return func(p *model.Profile) bool {
		return p.Superuser || slices.ContainsFunc(matchers, func(matches matcher) bool { return matches(p.QueryGroup) })
	}
}
