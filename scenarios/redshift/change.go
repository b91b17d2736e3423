package redshift

import (
	"fmt"
	"slices"
	"strconv"

	"wlmsim/model/textfmt"
	"wlmsim/sim/redshift"
)

// A parameter is a setting outside the WLM JSON, under AWS's name for it.
type parameter struct {
	name, value string
	// isSet is false if value is the default.
	isSet bool
}

// noLimit removes a workgroup's query limit or maximum capacity. Zero is a valid threshold, so it is not used for that.
const noLimit = "-1"

// listParameters returns every parameter that wlmsim models for the mode of c, in a fixed order.
func listParameters(c *redshift.Config) (parameters []parameter) {
	if c.Mode != redshift.Serverless {
		return []parameter{
			{timeoutParameter, fmt.Sprint(ceilMillis(c.StatementTimeout)), c.StatementTimeout > 0},
			{clustersParameter, strconv.Itoa(c.GetMaxScalingClusters()), c.MaxScalingClusters != nil},
		}
	}
	for _, metric := range redshift.ServerlessMetrics {
		p := parameter{name: limitPrefix + metric, value: noLimit}
		if i := slices.IndexFunc(c.QueryLimits, func(limit redshift.Predicate) bool { return limit.Metric == metric }); i >= 0 {
			p.value, p.isSet = c.QueryLimits[i].FormatThreshold(), true
		}
		parameters = append(parameters, p)
	}
	return parameters
}

// A change takes a parameter group or a workgroup from one config to another.
type change struct {
	// from is nil if the deployed config is unknown.
	from, to *redshift.Config
	// entries is the WLM JSON of to, or nil for a workgroup without queues.
	entries      *node
	isWLMChanged bool
	// changedParameters differ from those of from. A removed one has its default value.
	changedParameters []parameter
	// changedCapacities are a workgroup's base_capacity and max_capacity, if they differ.
	changedCapacities []parameter
}

// newChange compares to with from, which may be nil. original may be nil too.
func newChange(from, to *redshift.Config, original *deployment) *change {
	c := &change{from: from, to: to}
	previous := from
	if from == nil || !isSameService(from, to) {
		previous = &redshift.Config{Mode: to.Mode}
	}
	previousParameters := listParameters(previous)
	for i, p := range listParameters(to) {
		if p.value != previousParameters[i].value {
			c.changedParameters = append(c.changedParameters, p)
		}
	}
	c.changedCapacities = listChangedCapacities(previous.Serverless, to.Serverless)
	c.isWLMChanged = previous != from || !hasSameEntries(from, to, from)
	switch {
	case to.Mode == redshift.Serverless && !to.UsesQueues() && len(previous.Queues) == 0:
		c.isWLMChanged = false
	case original != nil:
		c.entries = original.mergeConfig(to)
	default:
		entries, _ := buildWLMEntries(to, nil)
		c.entries = convertToNode(entries)
	}
	return c
}

// listChangedCapacities returns the capacities that differ, in an order in which base_capacity never exceeds max_capacity.
func listChangedCapacities(from, to redshift.ServerlessSettings) (changed []parameter) {
	if to.BaseRPU != from.BaseRPU && to.BaseRPU > 0 {
		changed = append(changed, parameter{"base_capacity", strconv.Itoa(to.BaseRPU), true})
	}
	if to.MaxRPU != from.MaxRPU {
		maximum := parameter{name: "max_capacity", value: noLimit}
		if to.MaxRPU > 0 {
			maximum.value, maximum.isSet = strconv.Itoa(to.MaxRPU), true
		}
		changed = append(changed, maximum)
	}
	if from.MaxRPU > 0 && to.BaseRPU > from.MaxRPU {
		slices.Reverse(changed)
	}
	return changed
}

// isSameService reports whether a and b are both provisioned or both Serverless.
func isSameService(a, b *redshift.Config) bool {
	return (a.Mode == redshift.Serverless) == (b.Mode == redshift.Serverless)
}

func (c *change) isEmpty() bool {
	return !c.isWLMChanged && len(c.changedParameters)+len(c.changedCapacities) == 0
}

// describeEffect says whether the change needs a reboot, and what cannot be undone. fromName is the name for c.from in that text.
func (c *change) describeEffect(form, fromName string) string {
	if c.from != nil && !isSameService(c.from, c.to) {
		migration := *c
		migration.from = nil
		return "This moves between a provisioned cluster and Serverless, so apply it to a new cluster or workgroup. " + migration.describeEffect(form, fromName)
	}
	if c.from != nil && c.isEmpty() {
		return "Coming from " + fromName + ", this changes no parameter and needs no reboot."
	}
	if c.to.Mode == redshift.Serverless {
		return c.describeWorkgroupEffect(form)
	}
	dynamicNote := "AWS applies it at once only with ApplyType: dynamic, which --as cli and --as parameters send"
	switch form {
	case terraformForm, cloudFormationForm:
		dynamicNote = "Terraform and CloudFormation cannot send ApplyType: dynamic, so it may stay pending until a reboot; --as cli applies it at once"
	case cliForm:
		dynamicNote = "Running queries keep their old slots until they end"
	}
	if c.from == nil {
		return "A reboot is needed to switch between manual and auto WLM, to change " + timeoutParameter + " or " + clustersParameter +
			", and under manual WLM to add or remove a queue or to change groups, roles or wildcards. Other changes are dynamic. " + dynamicNote + "."
	}
	if causes := c.listRebootCauses(); causes != nil {
		return fmt.Sprintf("Coming from %s, this needs a reboot, for %s. The rest of the change waits for it.", fromName, textfmt.JoinList(causes))
	}
	return "Coming from " + fromName + ", this is a dynamic change, which needs no reboot. " + dynamicNote + "."
}

func (c *change) describeWorkgroupEffect(form string) string {
	if !c.isWLMChanged && len(c.changedParameters) == 0 {
		return "No queue is enabled and no parameter changes. A change of capacity can cancel running queries."
	}
	note := "A change of a workgroup's parameters restarts its database."
	if c.entries != nil && (c.from == nil || len(c.from.Queues) == 0) {
		note += " This enables query queues, which cannot be undone."
	}
	if c.entries != nil && len(c.to.QueryLimits)+len(c.changedParameters) > 0 {
		note += " AWS accepts either " + wlmParameter + " or " + limitPrefix + " parameters in one request, not both."
	}
	if c.entries != nil && form == terraformForm {
		note += " Terraform's AWS provider, as of 2026, refuses " + wlmParameter + " on a workgroup; if yours does, use --as cli."
	}
	if slices.ContainsFunc(c.changedParameters, func(p parameter) bool { return !p.isSet }) {
		note += " A removed limit is set to " + noLimit + ", which AWS documents only for express configurations; check the result with get-workgroup."
	}
	return note
}

// listRebootCauses lists the static parts of a change to a provisioned cluster.
func (c *change) listRebootCauses() (causes []string) {
	switch before, after := c.from.ListUserQueues(), c.to.ListUserQueues(); {
	case c.from.Mode != c.to.Mode:
		causes = append(causes, fmt.Sprintf("the switch from %v to %v WLM", c.from.Mode, c.to.Mode))
	case c.to.Mode == redshift.Auto:
	case len(before) != len(after):
		causes = append(causes, fmt.Sprintf("going from %d to %s", len(before), textfmt.FormatPlural(len(after), "queue")))
	default:
		formatRouting := func(q *redshift.Queue) string {
			return fmt.Sprintf("%q%q%q%v%v%v",
				q.UserGroups, q.QueryGroups, q.UserRoles, q.UserGroupWildcard, q.QueryGroupWildcard, q.UserRoleWildcard)
		}
		for i := range len(after) - 1 {
			if formatRouting(&before[i]) != formatRouting(&after[i]) {
				causes = append(causes, fmt.Sprintf("the groups, roles or wildcards of %q", after[i].Name))
			}
		}
	}
	for _, p := range c.changedParameters {
		causes = append(causes, "the change of "+p.name)
	}
	return causes
}

// listExternalSettings names the settings that are not parameters.
func (c *change) listExternalSettings() (notes []string) {
	from := c.from
	if from == nil {
		from = &redshift.Config{MultiAZ: c.to.MultiAZ}
	}
	service := "redshift"
	if c.to.Mode == redshift.Serverless {
		service = "redshift-serverless"
	}
	if c.to.UsageLimit != nil {
		notes = append(notes, "The usage limit is no parameter: set it with aws "+service+" create-usage-limit.")
	} else if from.UsageLimit != nil && isSameService(from, c.to) {
		notes = append(notes, "The usage limit is no parameter: remove it with aws "+service+" delete-usage-limit.")
	}
	if c.to.Isolation != from.Isolation {
		notes = append(notes, "The isolation level belongs to a database: set it with ALTER DATABASE.")
	}
	if c.to.MultiAZ != from.MultiAZ {
		notes = append(notes, "Multi-AZ belongs to the cluster: change it with aws redshift modify-cluster.")
	}
	if c.to.Mode == redshift.Serverless && c.to.StatementTimeout > 0 {
		notes = append(notes, "A workgroup has no statement_timeout parameter: set it with ALTER USER, or use query_limits.")
	}
	if c.to.Mode == redshift.Serverless && c.to.Serverless.PricePerformanceTarget != from.Serverless.PricePerformanceTarget {
		notes = append(notes, "The price-performance target is not written: set it on the workgroup.")
	}
	if from.Serverless.PricePerformanceTarget > 0 && c.to.Serverless.BaseRPU > 0 && c.to.Serverless.BaseRPU != from.Serverless.BaseRPU {
		notes = append(notes, "AWS refuses a change of base capacity while the price-performance target is enabled: disable it in the same request.")
	}
	return notes
}

func describeSeparateParameter(p parameter) string {
	return fmt.Sprintf("%s is a setting of its own, outside this file: set it to %s. The cli form includes it.", p.name, p.value)
}
