package redshift

import (
	"slices"

	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

// ServerlessMetrics are the metrics that a Serverless workgroup's rules and query limits may test.
var ServerlessMetrics = []string{
	ExecutionTime, QueueTime, TempBlocks, "query_blocks_read", "scan_row_count", "join_row_count", "nested_loop_join_row_count",
}

func isProvisionedOnly(p Predicate) bool { return !slices.Contains(ServerlessMetrics, p.Metric) }

// listLimitRules returns the abort rule that enforces each of QueryLimits. A rule's name is that of AWS's parameter.
func (c *Config) listLimitRules() (rules []Rule) {
	for _, limit := range c.QueryLimits {
		rules = append(rules, Rule{Name: "max_" + limit.Metric, Predicates: []Predicate{limit}, Action: Abort})
	}
	return rules
}

func (c *Config) validateQueryLimits() (diagnostics diagnostic.List) {
	for i, limit := range c.QueryLimits {
		switch key := diagnostic.JoinIndex("query_limits", i); {
		case c.Mode != Serverless:
			diagnostics.AddError(diagnostic.InvalidValue, key, "only a Serverless workgroup has query limits; use an abort rule, or set mode = %q", Serverless)
		case limit.Operator != ">" || limit.Value <= 0:
			diagnostics.AddError(diagnostic.InvalidValue, key, "a query limit is a maximum above 0, as in %q", ExecutionTime+" > 600")
		case slices.ContainsFunc(c.QueryLimits[:i], func(earlier Predicate) bool { return earlier.Metric == limit.Metric }):
			diagnostics.AddError(diagnostic.Duplicate, key, "%s has two limits; remove one", limit.Metric)
		default:
			diagnostics.AddNested(key, validateServerlessMetric(limit))
		}
	}
	if c.Mode == Serverless && len(c.QueryLimits) > 0 && c.UsesQueues() {
		diagnostics.AddWarning(diagnostic.Lint, diagnostic.JoinIndex("query_limits", 0), "both the query limits and the queues are simulated, but AWS accepts only one of them "+
			"in a request; replace each limit with an abort rule in every queue")
	}
	return diagnostics
}

// UsesQueues reports whether the queues of a Serverless config route, monitor or name anything.
func (c *Config) UsesQueues() bool {
	queues := c.ListUserQueues()
	return len(queues) > 1 || len(queues[0].Rules) > 0 || queues[0].Name != DefaultQueueName
}

func validateServerlessMetric(p Predicate) (diagnostics diagnostic.List) {
	if isProvisionedOnly(p) {
		diagnostics.AddError(diagnostic.InvalidValue, "", "Serverless has no metric %s; its metrics are %s", p.Metric, textfmt.JoinList(ServerlessMetrics))
	}
	return diagnostics
}
