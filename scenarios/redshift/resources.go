package redshift

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/redshift"
)

// The resource types of Terraform and CloudFormation.
var (
	groupTypes      = []string{"aws_redshift_parameter_group", "AWS::Redshift::ClusterParameterGroup"}
	workgroupTypes  = []string{"aws_redshiftserverless_workgroup", "AWS::RedshiftServerless::Workgroup"}
	usageLimitTypes = []string{"aws_redshift_usage_limit", "aws_redshiftserverless_usage_limit"}
	clusterTypes    = []string{"aws_redshift_cluster", "AWS::Redshift::Cluster"}
)

// hasType reports whether n is a Terraform or CloudFormation resource of one of types.
func (n *node) hasType(types []string) bool {
	return slices.Contains(types, n.resourceType) || slices.Contains(types, n.getTypeName())
}

// getProperties returns the object that holds the attributes of the resource n.
func (n *node) getProperties() *node {
	return cmp.Or(n.getMember("Properties"), n)
}

// isWorkgroup reports whether n holds the attributes of a Serverless workgroup.
func isWorkgroup(n *node) bool {
	return n.resourceType == workgroupTypes[0] ||
		n.resourceType == "" && n.getMember("config_parameters") != nil || n.getMember("base_capacity") != nil && n.getMember("workgroup_name") != nil
}

// defaultWLM is the config of a parameter group that sets none.
const defaultWLM = `[{"auto_wlm":true},{"short_query_queue":true}]`

// matchDefaultGroup finds a parameter group or a workgroup that has no wlm_json_configuration.
func matchDefaultGroup(n *node, ancestors []*node) *configMatch {
	if !n.hasType(groupTypes) && !isWorkgroup(n) || n.getMember("dynamic") != nil {
		return nil
	}
	ancestors = append(slices.Clip(ancestors), n)
	list := n.getProperties().getMember("Parameters", "ConfigParameters")
	parameters := slices.DeleteFunc(slices.Clone(n.items), func(item *node) bool { return item.blockType != "parameter" && item.blockType != "config_parameter" })
	if list != nil {
		parameters = list.items
	}
	match := newMatch(nil, ancestors)
	match.addSiblings(parameters)
	// A parameter whose name is unresolved could be the WLM config.
	if _, isUnnamed := match.siblings[""]; isUnnamed || list != nil && list.kind != listNode {
		return nil
	}
	if len(parameters) > 0 {
		match.parameter = parameters[0]
	}
	match.isDefault = match.workgroup == nil
	return match
}

// maxUsageLimit bounds the amount of a usage limit, in minutes or RPU-hours.
const maxUsageLimit = 100_000_000

// findResources returns the attributes of each resource in roots that has one of types.
func findResources(roots []*node, types []string) (resources []*node) {
	for _, root := range roots {
		root.walkTree(nil, func(n *node, _ []*node) {
			if n.hasType(types) {
				resources = append(resources, n.getProperties())
			}
		})
	}
	return resources
}

// addDeclaredUsageLimit sets the usage limit of result from the Terraform resources in roots. Only a limit that
// disables something bears on queries, so others are ignored. It warns of each such limit that it cannot use.
func addDeclaredUsageLimit(result *dialect.ParseResult, roots []*node) {
	config := result.Config.(*redshift.Config)
	typeKey, computeType := "feature_type", "concurrency-scaling"
	if config.Mode == redshift.Serverless {
		typeKey, computeType = "usage_type", "serverless-compute"
	}
	for _, resource := range findResources(roots, usageLimitTypes) {
		action := resource.getMember("breach_action")
		if resource.getMember(typeKey).getScalar() != computeType || action == nil || slices.Contains([]string{"log", "emit-metric"}, action.getScalar()) {
			continue
		}
		limit := &redshift.UsageLimit{Action: redshift.BreachDisable}
		amount, _ := strconv.ParseUint(resource.getMember("amount").getScalar(), 10, 32)
		period := resource.getMember("period")
		if amount == 0 || amount > maxUsageLimit || action.getScalar() == "" || period != nil && limit.Period.UnmarshalText([]byte(period.getScalar())) != nil || config.UsageLimit != nil {
			result.Warnings = append(result.Warnings, diagnostic.NewWarning(diagnostic.NotSimulated,
				"this usage limit is not simulated, as it is a second one or has a value that the files do not determine; set usage_limit in the scenario").
				WithPosition(resource.path, resource.line))
			continue
		}
		config.UsageLimit = limit
		if config.Mode == redshift.Serverless {
			limit.RPUHours = int(amount)
		} else {
			limit.Amount = model.Time(amount) * model.Minute
		}
	}
}

// addDeclaredCluster copies the hardware of the cluster resource in roots to result, if there is exactly one.
func addDeclaredCluster(result *dialect.ParseResult, roots []*node) {
	config, clusters := result.Config.(*redshift.Config), findResources(roots, clusterTypes)
	if len(clusters) != 1 || config.Mode == redshift.Serverless {
		return
	}
	getText := func(key string) string { return clusters[0].getMember(key).getScalar() }
	config.MultiAZ = strings.EqualFold(getText("multi_az"), "true")
	nodeCount, _ := strconv.Atoi(getText("number_of_nodes"))
	if clusters[0].getMember("number_of_nodes") == nil {
		nodeCount = 1
	}
	if _, err := nodeTypes.FindNodeType(getText("node_type")); err == nil && nodeCount > 0 {
		result.Cluster = model.Cluster{NodeType: getText("node_type"), Nodes: nodeCount}
	}
}

// limitPrefix precedes a metric's name in the parameter that is a workgroup's limit on it.
const limitPrefix = "max_"

// decodeWorkgroup reads the capacity and the query limits of a Serverless workgroup.
func (d *wlmDecoder) decodeWorkgroup(match *configMatch) {
	serverless := &d.config.Serverless
	d.config.Mode = redshift.Serverless
	// An unresolved value stays unstated, and -1 means no maximum.
	getCount := func(n *node) int { count, _ := strconv.Atoi(n.getScalar()); return max(0, count) }
	serverless.BaseRPU, serverless.MaxRPU = getCount(match.workgroup.getMember("base_capacity")), getCount(match.workgroup.getMember("max_capacity"))
	target := match.workgroup.getMember("price_performance_target")
	if strings.EqualFold(target.getMember("status").getScalar(), "enabled") || target.getMember("enabled").getScalar() == "true" {
		if serverless.PricePerformanceTarget = getCount(target.getMember("level")); serverless.PricePerformanceTarget == 0 {
			serverless.PricePerformanceTarget = 50 // AWS's default level
		}
	}
	for _, metric := range redshift.ListMetrics() {
		s := setting{limitPrefix + metric, match.siblings[limitPrefix+metric]}
		if s.node == nil {
			continue
		}
		switch limit, err := redshift.ParsePredicate(metric, ">", s.getScalar()); {
		case err != nil:
			d.AddError(diagnostic.InvalidValue, s.getLocation(), "%v", err)
		case limit.Value <= 0:
		case !slices.Contains(redshift.ServerlessMetrics, metric):
			d.AddWarning(diagnostic.NotSimulated, s.getLocation(), "this limit is not simulated")
		default:
			d.trackSource("", diagnostic.JoinIndex("query_limits", len(d.config.QueryLimits)), s)
			d.config.QueryLimits = append(d.config.QueryLimits, limit)
		}
	}
}

// isServerlessJSON reports whether entries have the shape of a workgroup's queues: each has a name, one has
// a condition or a rule, and none has a key of provisioned WLM.
func isServerlessJSON(entries []settings) bool {
	hasContent := false
	for _, entry := range entries {
		for key := range entry {
			if !slices.Contains([]string{"name", "user_role", "user_role_wild_card", "query_group", "query_group_wild_card", "rules"}, key) {
				return false
			}
		}
		if entry["name"] == nil {
			return false
		}
		hasContent = hasContent || len(entry) > 1
	}
	return hasContent
}
