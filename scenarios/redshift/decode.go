package redshift

import (
	"fmt"
	"slices"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/redshift"
)

// maxListLength bounds the entries, keys and commands that are examined. It is far above any valid count.
const maxListLength = 50

// The keys of AWS's objects.
var (
	queueKeys = strings.Fields(`name user_group user_group_wild_card query_group query_group_wild_card user_role user_role_wild_card
		query_concurrency memory_percent_to_use max_execution_time priority concurrency_scaling queue_type auto_wlm rules short_query_queue`)
	ruleKeys      = strings.Fields("rule_name predicate action value")
	predicateKeys = strings.Fields("metric_name operator value")
)

func findKey(key string, known []string) string {
	if i := slices.IndexFunc(known, func(name string) bool { return isSameKey(name, key) }); i >= 0 {
		return known[i]
	}
	return ""
}

// isQueueSetting reports whether key, one of queueKeys or "", has a value that only a queue's entry can have.
func isQueueSetting(key string, value *node) bool {
	isEmpty := value.kind == nullNode || value.kind == listNode && len(value.items) == 0
	return !isEmpty && !slices.Contains([]string{"", "short_query_queue", "max_execution_time", "auto_wlm", "queue_type"}, key)
}

func decodeConfig(match *configMatch) (*dialect.ParseResult, error) {
	wlm, position := setting{wlmParameter, match.entries}, match.getPosition()
	d := &wlmDecoder{Locations: map[string]configfile.Location{"": {Path: position.path, Line: max(1, position.line)}}}
	c := &d.config
	var entries []settings
	items := wlm.listItems()
	if len(items) > maxListLength {
		return nil, fmt.Errorf("%v: %d entries, and Redshift allows %d queues; is this a WLM config?",
			position, len(items), redshift.MaxQueues)
	}
	for _, item := range items {
		entries = append(entries, d.decodeObject(item, queueKeys))
	}
	d.decodeMode(entries)
	if match.workgroup != nil {
		d.decodeWorkgroup(match)
	} else if match.parameter == nil && isServerlessJSON(entries) {
		c.Mode = redshift.Serverless
		d.AddWarning(diagnostic.AssumedValue, wlm.getLocation(), "read as a Serverless workgroup's queues, since no entry has a key of provisioned WLM; "+
			`for a provisioned cluster, add "query_concurrency" or "auto_wlm" to a queue`)
	}
	if match.isDefault {
		d.AddNote("The group has AWS's default config: auto WLM with short query acceleration.")
	} else if c.Mode != redshift.Serverless && !slices.ContainsFunc(entries, func(entry settings) bool { return entry["short_query_queue"] != nil }) {
		d.AddNote("No entry has short_query_queue, so short query acceleration is off.")
	}
	for i, entry := range entries {
		if d.decodeShortQueries(entry) {
			continue
		}
		path := diagnostic.JoinIndex("queue", len(c.Queues))
		d.trackSource(path, "", setting{fmt.Sprint("entry ", i+1), items[i].node})
		c.Queues = append(c.Queues, d.decodeQueue(path, entry))
	}
	if d.hasInvalidPercent {
		for i := range c.Queues {
			c.Queues[i].MemoryPercent = nil
		}
	}
	if len(items) == 0 && match.entries != nil {
		d.AddError(diagnostic.MissingValue, wlm.getLocation(), `no queue; the minimum is [{"auto_wlm":true}], or [{"query_concurrency":5}] for manual WLM`)
	} else if len(c.Queues) == 0 && match.entries != nil {
		c.Queues = make([]redshift.Queue, 1)
	}
	if c.Mode != redshift.Serverless {
		c.StatementTimeout = d.decodeMillis(d.trackSource("", timeoutParameter, settings(match.siblings).getSetting(timeoutParameter)))
		c.MaxScalingClusters = d.decodeCount(d.trackSource("", clustersParameter, settings(match.siblings).getSetting(clustersParameter)))
	}
	hasScalingQueue := slices.ContainsFunc(c.Queues, func(q redshift.Queue) bool { return q.ConcurrencyScaling == redshift.ScalingAuto })
	if hasScalingQueue && c.MaxScalingClusters == nil {
		d.AddNote("%s is a parameter of its own and was not given, so it is AWS's default of %d.",
			clustersParameter, c.GetMaxScalingClusters())
	}
	if c.Mode == redshift.Serverless && c.Serverless.BaseRPU == 0 {
		d.AddNote("This is a Serverless workgroup, and its base capacity was not given; " +
			"set serverless.base_rpu in the scenario.")
	}
	d.KeyReplacer = vendorKeyReplacer
	result, err := d.BuildResult(engineName, c)
	if err == nil {
		normalizeConfig(c)
	}
	return result, err
}

// decodeMode sets the mode to Auto if any entry is marked as auto, since AWS's examples mark only one.
func (d *wlmDecoder) decodeMode(entries []settings) {
	var manual []setting
	for _, entry := range entries {
		auto, queueType := entry.getSetting("auto_wlm"), entry.getSetting("queue_type")
		if d.decodeBool(auto) {
			d.config.Mode = redshift.Auto
		} else if auto.node != nil {
			manual = append(manual, auto)
		}
		switch strings.ToLower(strings.TrimSpace(d.decodeString(queueType))) {
		case "":
		case "auto":
			d.config.Mode = redshift.Auto
		case "manual":
			manual = append(manual, queueType)
		default:
			d.AddError(diagnostic.InvalidValue, queueType.getLocation(), `must be "auto" or "manual"`)
		}
	}
	if d.config.Mode == redshift.Auto {
		for _, s := range manual {
			d.AddWarning(diagnostic.Lint, s.getLocation(), "this entry is manual and another is auto, so the whole config is read as auto WLM; "+
				"AWS advises against a mix, so make them agree")
		}
	}
}

// decodeShortQueries decodes the short query keys of entry, and reports whether entry has no queue keys.
func (d *wlmDecoder) decodeShortQueries(entry settings) bool {
	s := d.trackSource("", "short_query_queue", entry.getSetting("short_query_queue"))
	if s.node == nil {
		return false
	}
	isEnabled := d.decodeBool(s)
	d.config.ShortQueryQueue = d.config.ShortQueryQueue || isEnabled
	for key, value := range entry {
		if isQueueSetting(key, value) {
			d.AddWarning(diagnostic.Lint, s.getLocation(), "this entry has a queue's keys too, and is read as a queue; "+
				"AWS requires short_query_queue in an entry of its own")
			return false
		}
	}
	if limit := d.decodeMillis(d.trackSource("", "short_query_limit", entry.getSetting("max_execution_time"))); isEnabled {
		d.config.ShortQueryLimit = limit
	}
	return true
}

func (d *wlmDecoder) decodeQueue(path string, entry settings) redshift.Queue {
	getTracked := func(scenarioKey, vendorKey string) setting {
		return d.trackSource(path, scenarioKey, entry.getSetting(vendorKey))
	}
	if d.config.Mode == redshift.Auto {
		for _, key := range []string{"query_concurrency", "memory_percent_to_use", "max_execution_time"} {
			if value := entry[key]; value != nil && value.text != "0" && value.text != "-1" {
				d.AddWarning(diagnostic.NoEffect, entry.getSetting(key).getLocation(), "ignored, as auto WLM has no slots, memory shares or timeouts; remove it")
			}
			delete(entry, key)
		}
	}
	q := redshift.Queue{
		Name:               d.decodeString(getTracked("name", "name")),
		UserGroups:         d.decodeStrings(getTracked("user_groups", "user_group")),
		UserGroupWildcard:  d.decodeBool(getTracked("user_group_wildcard", "user_group_wild_card")),
		QueryGroups:        d.decodeStrings(getTracked("query_groups", "query_group")),
		QueryGroupWildcard: d.decodeBool(getTracked("query_group_wildcard", "query_group_wild_card")),
		UserRoles:          d.decodeStrings(getTracked("user_roles", "user_role")),
		UserRoleWildcard:   d.decodeBool(getTracked("user_role_wildcard", "user_role_wild_card")),
		Slots:              d.decodeCount(getTracked("slots", "query_concurrency")),
		MemoryPercent:      d.decodePercent(getTracked("memory_percent", "memory_percent_to_use")),
		Timeout:            d.decodeMillis(getTracked("timeout", "max_execution_time")),
	}
	d.decodeEnum(getTracked("priority", "priority"), &q.Priority)
	d.decodeEnum(getTracked("concurrency_scaling", "concurrency_scaling"), &q.ConcurrencyScaling)
	for i, item := range entry.getSetting("rules").listItems() {
		q.Rules = append(q.Rules, d.decodeRule(diagnostic.JoinKey(path, diagnostic.JoinIndex("rule", i)), item))
	}
	return q
}

func (d *wlmDecoder) decodeRule(path string, s setting) redshift.Rule {
	entry := d.decodeObject(s, ruleKeys)
	if d.trackSource(path, "", entry.getSetting("rule_name")).node == nil {
		d.trackSource(path, "", s)
	}
	rule := redshift.Rule{Name: d.decodeString(entry.getSetting("rule_name"))}
	if len(rule.Name) > maxRuleNameLength {
		d.AddError(diagnostic.LimitExceeded, entry.getSetting("rule_name").getLocation(),
			"%d characters, and a rule's name has at most %d; AWS accepts the config and then fails to apply it, so shorten the name",
			len(rule.Name), maxRuleNameLength)
		rule.Name = rule.Name[:maxRuleNameLength] // so that validation does not report it again
	}
	d.decodeEnum(d.trackSource(path, "action", entry.getSetting("action")), &rule.Action)
	if entry["action"] == nil || entry["action"].text == "" {
		d.AddError(diagnostic.MissingValue, s.getLocation(), "a rule has no action; add log, hop, abort or change_query_priority")
	}
	// The console writes an empty value for the other actions.
	if value := d.trackSource(path, "priority", entry.getSetting("value")); d.decodeString(value) != "" {
		rule.Priority = new(redshift.Priority)
		d.decodeEnum(value, rule.Priority)
	}
	for _, item := range entry.getSetting("predicate").listItems() {
		var p redshift.Predicate
		var err error
		if item.kind == textNode {
			d.AddWarning(diagnostic.Lint, item.getLocation(), "read as one predicate; AWS needs a list of objects with metric_name, operator and value")
			err = p.UnmarshalText([]byte(item.text))
		} else {
			parts := d.decodeObject(item, predicateKeys)
			metric := d.decodeString(parts.getSetting("metric_name"))
			operator := d.decodeString(parts.getSetting("operator"))
			value := d.decodeString(parts.getSetting("value"))
			p, err = redshift.ParsePredicate(metric, operator, value)
			item.node = &node{sourcePosition: item.sourcePosition, kind: textNode, text: metric + " " + operator + " " + value}
		}
		if err != nil {
			d.AddError(diagnostic.InvalidValue, item.getLocation(), "%v", err)
			p = redshift.Predicate{Metric: redshift.ExecutionTime, Operator: ">", Value: 60} // so that the rest of the rule is checked
		}
		d.trackSource(path, diagnostic.JoinIndex("predicate", len(rule.Predicates)), item)
		rule.Predicates = append(rule.Predicates, p)
	}
	return rule
}

// vendorKeyReplacer rewords advice that names a scenario's keys.
var vendorKeyReplacer = strings.NewReplacer(
	`mode = "auto"`, `"auto_wlm": true`, `mode = "manual"`, `"auto_wlm": false`, "memory_percent", "memory_percent_to_use",
	"_wildcard = true", "_wild_card to 1", "user_groups", "user_group", "query_groups", "query_group", "user_roles", "user_role",
)
