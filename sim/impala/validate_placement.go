package impala

import (
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
)

// isTerminal reports whether Impala's loader treats the rule as deciding for every query. Unlike IsCatchAll, it is also
// true for some rules that can fall through in a simulation, such as a default rule with create = false.
func (r Rule) isTerminal() bool {
	switch {
	case r.NestedUser:
		return false
	case r.Name == User || r.Name == PrimaryGroup:
		return generic.GetOrDefault(r.Create, true)
	}
	return r.Name == Default || r.Name == Reject
}

// ValidatePlacement returns the error for which Impala would refuse to load the placement rules, if any.
func (c *Config) ValidatePlacement() (diagnostics diagnostic.List) {
	for i, rule := range c.Placement {
		switch key, isLast := diagnostic.JoinIndex("placement", i), i == len(c.Placement)-1; {
		case rule.isTerminal() && !isLast:
			diagnostics.AddError(diagnostic.InvalidValue, key, "Impala refuses this policy: the %v rule is terminal, so the rules after it are never reached; "+
				"put it last, or give a user or group rule create = false", rule.Name)
			return diagnostics
		case !rule.isTerminal() && isLast:
			diagnostics.AddError(diagnostic.InvalidValue, key, "Impala refuses this policy: its last rule may place a query nowhere; end it with default or reject")
		}
	}
	return diagnostics
}

func (c *Config) validateRules() (diagnostics diagnostic.List) {
	for i, rule := range c.Placement {
		key := diagnostic.JoinIndex("placement", i)
		if rule.Pool != "" && rule.Name != Default {
			diagnostics.AddError(diagnostic.InvalidValue, key+".pool", "only the default rule names a pool; remove it")
		}
		if (rule.Name == Reject || rule.IsCatchAll()) && i < len(c.Placement)-1 {
			diagnostics.AddError(diagnostic.InvalidValue, key, "the %v rule decides for every query, so the rules after it are never reached; put it last", rule.Name)
			return diagnostics
		}
	}
	// Such rules can still be simulated. The reader and the writer of Impala's files refuse them.
	for _, d := range c.ValidatePlacement() {
		diagnostics.AddWarning(diagnostic.Lint, d.Key, "%s", d.Message)
	}
	return diagnostics
}
