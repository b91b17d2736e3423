package servertest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/sim/trino"
)

const randomCaseCount = 40

// A conformanceCase is a config with one root, named as the case, and queries in order of arrival.
type conformanceCase struct {
	name    string
	config  trino.Config
	queries []caseQuery
}

type caseQuery struct {
	user, source      string
	tags              []string
	priority          int
	arrival, duration model.Time
}

func newGroup(name string, limit, maxQueued int, children ...trino.Group) trino.Group {
	return trino.Group{Name: name, HardConcurrencyLimit: limit, MaxQueued: maxQueued, Groups: children}
}

func setSchedulingPolicy(policy trino.SchedulingPolicy, group trino.Group, weights ...int) trino.Group {
	group.SchedulingPolicy = policy
	for i, weight := range weights {
		group.Groups[i].SchedulingWeight = weight
	}
	return group
}

// newVector returns a case with a selector for each group, whose user is the group's name. Each of queries is
// "USER ARRIVAL [SECONDS [PRIORITY [SOURCE]]]".
func newVector(name string, root trino.Group, queries string, selectors ...trino.Selector) conformanceCase {
	c := conformanceCase{name: name, config: trino.Config{Groups: []trino.Group{root}, Selectors: selectors}}
	for g := range c.config.WalkGroups() {
		if len(selectors) == 0 {
			c.config.Selectors = append(c.config.Selectors, trino.Selector{User: new(g.Name), Group: g.Path})
		}
	}
	for text := range strings.SplitSeq(queries, ",") {
		query := caseQuery{duration: 10, priority: 1, source: "cli"}
		_, _ = fmt.Sscan(text, &query.user, (*int64)(&query.arrival), (*int64)(&query.duration), &query.priority, &query.source) // later fields are optional
		query.arrival, query.duration = query.arrival*model.Second, query.duration*model.Second
		c.queries = append(c.queries, query)
	}
	return c
}

// listVectors returns the vectors of sim/trino whose result depends only on the order of events.
func listVectors() []conformanceCase {
	const (
		alternating = "a 0, a 1, a 2, b 3, b 4"
		priorities  = "r 0, r 1 10 1, r 2 10 5, r 3 10 5"
		threeGroups = "c 0 10, c 0 11, c 0 12, a 1 100, a 1 100, a 1 100, b 2 100, b 2 100"
	)
	newUnlimitedGroup := func(name string, children ...trino.Group) trino.Group { return newGroup(name, 100, 100, children...) }
	softLimited := newUnlimitedGroup("a")
	softLimited.SoftConcurrencyLimit = new(1)
	return []conformanceCase{
		newVector("vector1", newGroup("r", 2, 1), "r 0, r 0, r 0, r 0"),
		newVector("vector2", newGroup("r", 1, 0), "r 0, r 5, r 11"),
		newVector("vector3", newGroup("r", 2, 9, newGroup("a", 2, 9), newGroup("b", 2, 9)), "a 0, a 0, b 1"),
		newVector("vector4a", newGroup("r", 1, 1, newGroup("a", 1, 9), newGroup("b", 1, 9)), "a 0, a 1, b 2"),
		newVector("vector4b", newGroup("r", 2, 1, newGroup("a", 1, 9), newGroup("b", 1, 9)), "a 0, a 1, b 2"),
		newVector("vector5", newGroup("r", 1, 9, newUnlimitedGroup("a"), newUnlimitedGroup("b")), alternating),
		newVector("vector6", newGroup("r", 1, 9, newGroup("a", 1, 9), newUnlimitedGroup("b")), alternating),
		newVector("vector7", setSchedulingPolicy(trino.WeightedFair, newGroup("r", 1, 9, newUnlimitedGroup("a"), newUnlimitedGroup("b")), 9, 1), alternating),
		newVector("vector8a", setSchedulingPolicy(trino.WeightedFair,
			newGroup("r", 3, 9, newUnlimitedGroup("a"), newUnlimitedGroup("b"), newUnlimitedGroup("c")), 2, 1, 1), threeGroups),
		newVector("vector8b", newGroup("r", 3, 9, newUnlimitedGroup("a"), newUnlimitedGroup("b"), newUnlimitedGroup("c")), threeGroups),
		newVector("vector9a", setSchedulingPolicy(trino.QueryPriority, newGroup("r", 1, 9)), priorities),
		newVector("vector9b", setSchedulingPolicy(trino.WeightedFair, newGroup("r", 1, 9)), priorities),
		newVector("vector9c", newGroup("r", 1, 9), priorities),
		newVector("vector10", setSchedulingPolicy(trino.QueryPriority, newGroup("r", 1, 9, newUnlimitedGroup("a"), newUnlimitedGroup("b", newUnlimitedGroup("x")))), "a 0, x 1 10 9, a 2"),
		newVector("vector11", setSchedulingPolicy(trino.Weighted, newGroup("r", 2, 9, softLimited, newUnlimitedGroup("b")), 1000, 1), "a 0 100, a 0, a 1, b 2"),
		newVector("vector16", newUnlimitedGroup("r", newGroup("a", 1, 9), newGroup("${t}", 1, 9)), "etl 0 10 1 bi-map, ann 0 10 1 bi-map, etl2 0, bob 1 10 1 bi-map",
			trino.Selector{User: new("etl"), Group: "r.a"}, trino.Selector{Source: new("bi-(?<t>.+)"), Group: "r.${t}"}),
		newVector("vector17", newUnlimitedGroup("r", newGroup("${USER}", 1, 9)), "ann 0, ann 1, bo.k 2", trino.Selector{Group: "r.${USER}"}),
		newVector("vector18", newUnlimitedGroup("r", newUnlimitedGroup("a")), "r 0, a 20, r 40"),
		newVector("child_of_busy_parent", newUnlimitedGroup("r", newUnlimitedGroup("a")), "r 0, a 5, r 6, a 20"),
		newVector("look_around", newUnlimitedGroup("r", newGroup("a", 1, 9), newGroup("${t}", 1, 9)), "ann 0, etl_x 1, svc_bot 2, bob 3, cat 4, x-x 5, x-y 6, x-x 7",
			trino.Selector{User: new(`(?<t>\w)-\1`), Group: "r.${t}"}, trino.Selector{User: new(`(?!etl)(?>\w+)(?<!_bot)`), Group: "r.a"}),
		newVector("empty_variable", newUnlimitedGroup("r", newUnlimitedGroup("${t}")), "a 0 10 1 bi-, a 1 10 1 bi-x", trino.Selector{Source: new("bi-(?<t>.*)"), Group: "r.${t}"}),
	}
}

// drawGroup draws a tree of at most depth more levels. It omits the policy weighted, whose order is random.
func drawGroup(random *rand.Rand, name string, depth int, inheritsPriority bool) trino.Group {
	group := newGroup(name, 1+random.IntN(3)+depth, 1+random.IntN(5)+4*depth)
	if !inheritsPriority {
		group.SchedulingPolicy = []trino.SchedulingPolicy{trino.DefaultPolicy, trino.Fair, trino.WeightedFair, trino.WeightedFair, trino.QueryPriority}[random.IntN(5)]
	}
	for i := range min(depth, 1) * (2 + random.IntN(2)) {
		childName, childDepth := fmt.Sprint("g", i), random.IntN(depth)
		if childDepth == 0 && random.IntN(4) == 0 {
			childName += "-${USER}"
		}
		child := drawGroup(random, childName, childDepth, inheritsPriority || group.SchedulingPolicy == trino.QueryPriority)
		if group.SchedulingPolicy == trino.WeightedFair {
			child.SchedulingWeight = 1 + random.IntN(4)
		}
		group.Groups = append(group.Groups, child)
	}
	return group
}

// drawCase draws a nested config, and 40 queries that overload it. No two events are likely to be simultaneous.
func drawCase(seed uint64) conformanceCase {
	random := rand.New(rand.NewPCG(seed, 0))
	c := conformanceCase{name: fmt.Sprint("random", seed)}
	c.config.Groups = []trino.Group{drawGroup(random, "r", 2+random.IntN(2), false)}
	var prototypes []caseQuery
	for g := range c.config.WalkGroups() {
		if len(g.Groups) > 0 {
			continue
		}
		name := fmt.Sprint("n", len(prototypes))
		prototype, selector := caseQuery{user: "u", source: "cli"}, trino.Selector{Group: g.Path}
		switch random.IntN(3) {
		case 0:
			prototype.user, selector.User = name+"_", new(name+`_\d`)
		case 1:
			prototype.source, selector.Source = name, new(name+"|other")
		default:
			prototype.tags, selector.ClientTags = []string{name, "extra"}, []string{name}
		}
		prototypes, c.config.Selectors = append(prototypes, prototype), append(c.config.Selectors, selector)
	}
	var arrival model.Time
	for range 40 {
		query := prototypes[random.IntN(len(prototypes))]
		arrival += model.FromSeconds(random.Float64() * 2)
		query.user += fmt.Sprint(random.IntN(2))
		query.priority, query.arrival, query.duration = 1+random.IntN(3), arrival, model.FromSeconds(1+random.Float64()*14)
		c.queries = append(c.queries, query)
	}
	return c
}

// listCases returns every case, each in a root of its own that a client tag selects, so that one server holds all.
func listCases() []conformanceCase {
	cases := listVectors()
	for seed := range uint64(randomCaseCount) {
		cases = append(cases, drawCase(seed))
	}
	for i := range cases {
		c := &cases[i]
		c.config = isolateConfig(c.config, c.name, func(string) string { return c.name })
		for k := range c.queries {
			c.queries[k].tags = slices.Concat(c.queries[k].tags, []string{c.name})
		}
	}
	return cases
}

// isolateConfig returns config with its roots renamed, and selectors that match only queries with tag.
func isolateConfig(config trino.Config, tag string, renameRoot func(string) string) trino.Config {
	config.Groups, config.Selectors = slices.Clone(config.Groups), slices.Clone(config.Selectors)
	for i := range config.Groups {
		config.Groups[i].Name = renameRoot(config.Groups[i].Name)
	}
	for i := range config.Selectors {
		s := &config.Selectors[i]
		path := strings.Split(s.Group, ".")
		path[0] = renameRoot(path[0])
		s.Group, s.ClientTags = strings.Join(path, "."), slices.Concat(s.ClientTags, []string{tag})
	}
	return config
}
