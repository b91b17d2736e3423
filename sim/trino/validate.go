package trino

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
)

// ValidateSettings implements sim.Config.
func (c *Config) ValidateSettings(_ model.Cluster, profiles []model.Profile) (diagnostics diagnostic.List) {
	c = c.ApplyDefaults()
	nodes := map[string]*GroupNode{}
	for node := range c.WalkGroups() {
		if nodes[node.Path] != nil {
			diagnostics.AddError(diagnostic.Duplicate, node.Key+".name", "a sibling group is also named %q; rename one", node.Name)
		}
		nodes[node.Path] = node
		diagnostics.AddNested(node.Key, slices.Concat(c.validateGroup(node), validateScheduling(node), lintGroup(node)))
	}
	if len(c.Selectors) == 0 {
		diagnostics.AddWarning(diagnostic.Lint, "selector", "there is no selector, so every query is rejected; add one that names a group")
	}
	workloadWarnings := c.lintWorkload(profiles) // it evaluates the patterns, so validateSelector can report a timeout
	for i := range c.Selectors {
		diagnostics.AddNested(diagnostic.JoinIndex("selector", i), slices.Concat(c.Selectors[i].validateSelector(nodes), c.lintSelector(i, nodes)))
	}
	if diagnostics.HasErrors() {
		return diagnostics
	}
	return append(diagnostics, workloadWarnings...)
}

func (c *Config) validateGroup(g *GroupNode) (diagnostics diagnostic.List) {
	if g.Name == "" {
		diagnostics.AddError(diagnostic.MissingValue, "name", "a group needs a name; give one")
	} else if strings.ContainsAny(variablePattern.ReplaceAllString(g.Name, ""), ".${}") {
		diagnostics.AddError(diagnostic.InvalidValue, "name", "a name cannot have a dot, or $, { or } outside a variable such as ${USER}; remove it")
	}
	if g.SoftConcurrencyLimit != nil && *g.SoftConcurrencyLimit > g.HardConcurrencyLimit {
		diagnostics.AddError(diagnostic.InvalidValue, "soft_concurrency_limit", "above hard_concurrency_limit, which is %d; lower it", g.HardConcurrencyLimit)
	}
	cpuKey := "hard_cpu_limit"
	switch {
	case g.SoftCPULimit == nil:
	case g.HardCPULimit == nil:
		cpuKey = "soft_cpu_limit"
		diagnostics.AddError(diagnostic.MissingValue, cpuKey, "needs a hard_cpu_limit in the same group; add one")
	case *g.SoftCPULimit > *g.HardCPULimit:
		diagnostics.AddError(diagnostic.InvalidValue, "soft_cpu_limit", "above hard_cpu_limit, which is %v; lower it", *g.HardCPULimit)
	}
	if (g.SoftCPULimit != nil || g.HardCPULimit != nil) && c.CPUQuotaPeriod == 0 {
		diagnostics.AddError(diagnostic.MissingValue, cpuKey, "needs a cpu_quota_period above zero; add one, such as \"1h\"")
	}
	if g.HardScanLimit != nil && c.ScanQuotaPeriod == 0 {
		diagnostics.AddError(diagnostic.MissingValue, "hard_physical_data_scan_limit", "needs a physical_data_scan_quota_period; add one, such as \"1h\"")
	}
	return diagnostics
}

// validateScheduling checks the policy and weight of g against its parent and siblings.
func validateScheduling(g *GroupNode) (diagnostics diagnostic.List) {
	parent := g.Parent
	if parent == nil {
		return nil
	}
	if parent.GetPolicy() == QueryPriority && g.GetPolicy() != QueryPriority {
		diagnostics.AddError(diagnostic.InvalidValue, "scheduling_policy",
			"under the query_priority group %s, any other policy fails every query; remove it", parent.Path)
	}
	switch policy := parent.SchedulingPolicy; {
	case policy.usesWeights() && g.SchedulingWeight == 0 && slices.ContainsFunc(parent.Groups, func(sibling Group) bool { return sibling.SchedulingWeight != 0 }):
		diagnostics.AddError(diagnostic.MissingValue, "scheduling_weight", "other children of %s have a scheduling_weight; give one to all or to none", parent.Path)
	case (policy == Fair || policy == QueryPriority) && g.SchedulingWeight != 0:
		diagnostics.AddError(diagnostic.InvalidValue, "scheduling_weight", "%s has the policy %v, which takes no weights; remove it, or use weighted_fair", parent.Path, policy)
	}
	return diagnostics
}

// A selectorPattern is one regular expression of a selector. Only some define variables.
type selectorPattern struct {
	key              string
	text             *string
	definesVariables bool
}

func (s *Selector) listPatterns() []selectorPattern {
	return slices.DeleteFunc([]selectorPattern{
		{"user", s.User, true}, {"original_user", s.OriginalUser, true}, {"authenticated_user", s.AuthenticatedUser, true},
		{"source", s.Source, true}, {"user_group", s.UserGroup, false}, {"query_text", s.QueryText, false},
	}, func(pattern selectorPattern) bool { return pattern.text == nil })
}

var captureNamePattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9]*$`)

// intersectionPattern matches && in a character class, an intersection in Java that the other engines read as two characters.
var intersectionPattern = regexp.MustCompile(`\[[^\]]*&&`)

func (s *Selector) validateSelector(nodes map[string]*GroupNode) (diagnostics diagnostic.List) {
	variables := []string{"USER", "SOURCE"}
	for _, pattern := range s.listPatterns() {
		compiled, err := compilePattern(*pattern.text)
		switch {
		case err != nil:
			diagnostics.AddError(diagnostic.Syntax, pattern.key, "%v; correct the pattern", err)
			continue
		case compiled.hasTimedOut.Load():
			diagnostics.AddError(diagnostic.NotSimulated, pattern.key, "backtracks for over %v on one query; remove its nested repetition", matchTimeout)
		case pattern.key != "query_text" && intersectionPattern.MatchString(*pattern.text): // query_text is never evaluated
			diagnostics.AddError(diagnostic.NotSimulated, pattern.key, "wlmsim cannot evaluate && in a character class; list the characters, or use a look-ahead")
		}
		for _, name := range compiled.captureNames {
			switch {
			case name == "":
			case !captureNamePattern.MatchString(name) || strings.Contains(*pattern.text, "(?P<"+name):
				diagnostics.AddError(diagnostic.Syntax, pattern.key, "Java does not accept the capture %q; write (?<name>...) with only letters and digits", name)
			case !pattern.definesVariables:
			case slices.Contains(variables, name):
				diagnostics.AddError(diagnostic.Duplicate, pattern.key, "the variable %s is defined twice; rename the capture", name)
			default:
				variables = append(variables, name)
			}
		}
	}
	if nodes[s.Group] == nil {
		diagnostics.AddError(diagnostic.UnknownName, "group", "no group has this path; %s", enum.SuggestName(s.Group, slices.Sorted(maps.Keys(nodes))))
	}
	for _, reference := range variablePattern.FindAllStringSubmatch(s.Group, -1) {
		if !slices.Contains(variables, reference[1]) {
			diagnostics.AddError(diagnostic.UnknownName, "group",
				"the variable %[1]s is not defined; capture it as (?<%[1]s>...) in the user or source pattern, as a user_group pattern defines none", reference[1])
		}
	}
	return diagnostics
}
