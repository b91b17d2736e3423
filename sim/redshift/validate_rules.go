package redshift

import (
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

func (c *Config) validateRules(hasWorkload bool) (diagnostics diagnostic.List) {
	names, ruleCount := map[string]bool{}, 0
	for i := range c.Queues {
		for k := range c.Queues[i].Rules {
			rule, key := &c.Queues[i].Rules[k], diagnostic.JoinIndex(diagnostic.JoinIndex("queue", i)+".rule", k)
			if ruleCount++; ruleCount == MaxRules+1 {
				diagnostics.AddError(diagnostic.LimitExceeded, key, "this is rule %d, and Redshift allows %d over all queues; remove some", ruleCount, MaxRules)
			}
			switch name := strings.ToLower(rule.Name); {
			case name == "":
				diagnostics.AddError(diagnostic.MissingValue, key+".name", "missing; give the rule a name")
			case names[name]:
				diagnostics.AddError(diagnostic.Duplicate, key+".name", "another rule has this name; rename one")
			case !ruleNamePattern.MatchString(name):
				diagnostics.AddWarning(diagnostic.Lint, key+".name", "AWS takes only up to 32 letters, digits and underscores in a rule's name; "+
					"rename it before you deploy")
			}
			names[strings.ToLower(rule.Name)] = true
			diagnostics.AddNested(key, rule.validateRule(c.Mode))
			// With a workload, lintMissingMetrics reports only the metrics that it lacks.
			if supplied := rule.listSuppliedMetrics(); !hasWorkload && supplied != nil {
				rule.addCannotFireWarning(&diagnostics, key+".predicate", supplied)
			}
		}
	}
	return diagnostics
}

func (r *Rule) validateRule(mode Mode) (diagnostics diagnostic.List) {
	switch n := len(r.Predicates); {
	case n == 0:
		diagnostics.AddError(diagnostic.MissingValue, "predicate", "missing; say when the rule acts, as in predicate = %q", ExecutionTime+" > 50")
	case n > MaxPredicates:
		diagnostics.AddError(diagnostic.InvalidValue, "predicate", "%d predicates, and a rule has at most %d; remove some", n, MaxPredicates)
	}
	switch {
	case r.Action == Hop && mode != Manual:
		diagnostics.AddError(diagnostic.InvalidValue, "action", "only manual WLM can hop; use %q or %q, or set mode = %q", Log, Abort, Manual)
	case r.Action == ChangePriority && mode != Auto:
		diagnostics.AddError(diagnostic.InvalidValue, "action", "only auto WLM can change a query's priority; use another action, or set mode = %q", Auto)
	case r.Action == ChangePriority && r.Priority == nil:
		diagnostics.AddError(diagnostic.MissingValue, "priority", "missing; say which priority to change to, as in priority = %q", Low)
	case r.Action != ChangePriority && r.Priority != nil:
		diagnostics.AddError(diagnostic.InvalidValue, "priority", "only action = %q takes a priority; remove it", ChangePriority)
	case r.isIgnored():
		diagnostics.AddWarning(diagnostic.Lint, "action", "Redshift ignores a hop rule that tests %s; remove that predicate, or use %q", QueueTime, Abort)
	}
	for i, p := range r.Predicates {
		switch key := diagnostic.JoinIndex("predicate", i); {
		case mode == Serverless && isProvisionedOnly(p):
			diagnostics.AddNested(key, validateServerlessMetric(p))
		case p.Metric == QueryPriority && mode != Auto:
			diagnostics.AddWarning(diagnostic.Lint, key, "only auto WLM has priorities, so every query is %v here", Normal)
		case p.Metric != QueryPriority && (p.Value < 0 || p.Value > p.getMaxThreshold()):
			diagnostics.AddWarning(diagnostic.Lint, key, "AWS documents 0 to %s for %s; check the unit%s", textfmt.FormatNumber(p.getMaxThreshold()), p.Metric, p.getUnitHint())
		}
	}
	return diagnostics
}
