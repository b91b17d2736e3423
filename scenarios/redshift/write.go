package redshift

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/sim/redshift"
)

// AWS's limits, in characters.
const (
	maxWLMLength       = 8000
	maxQueueNameLength = 64
	maxRuleNameLength  = 32
)

// A wlmEntry is a queue, or the switch of short query acceleration, in AWS's grammar.
type wlmEntry struct {
	Name               string    `json:"name,omitempty"`
	UserGroups         []string  `json:"user_group,omitempty"`
	UserGroupWildcard  int       `json:"user_group_wild_card,omitempty"`
	QueryGroups        []string  `json:"query_group,omitempty"`
	QueryGroupWildcard int       `json:"query_group_wild_card,omitempty"`
	UserRoles          []string  `json:"user_role,omitempty"`
	UserRoleWildcard   int       `json:"user_role_wild_card,omitempty"`
	Slots              *int      `json:"query_concurrency,omitempty"`
	MemoryPercent      *int      `json:"memory_percent_to_use,omitempty"`
	ShortQueryQueue    bool      `json:"short_query_queue,omitempty"`
	Timeout            int64     `json:"max_execution_time,omitempty"`
	Priority           string    `json:"priority,omitempty"`
	Scaling            string    `json:"concurrency_scaling,omitempty"`
	Rules              []wlmRule `json:"rules,omitempty"`
	Type               string    `json:"queue_type,omitempty"`
	Auto               *bool     `json:"auto_wlm,omitempty"`
}

type wlmRule struct {
	Name       string             `json:"rule_name"`
	Predicates []wlmPredicate     `json:"predicate"`
	Action     redshift.Action    `json:"action"`
	Priority   *redshift.Priority `json:"value,omitempty"`
}

type wlmPredicate struct {
	Metric   string          `json:"metric_name"`
	Operator string          `json:"operator"`
	Value    json.RawMessage `json:"value"`
}

// normalizeConfig rewrites, with the same effect, two things that AWS's examples do but its grammar forbids: a
// default queue with conditions, and a memory share on only some queues. It returns a note for each visible change.
func normalizeConfig(c *redshift.Config) (notes []string) {
	if c.Mode == redshift.Serverless {
		return nil
	}
	last := &c.Queues[len(c.Queues)-1]
	if len(last.UserGroups)+len(last.QueryGroups)+len(last.UserRoles) > 0 {
		notes = append(notes,
			"The last queue is the default queue and takes every query that no other does, so its groups and roles are left out.")
		last.UserGroups, last.QueryGroups, last.UserRoles = nil, nil, nil
	}
	if slices.ContainsFunc(c.Queues, func(q redshift.Queue) bool { return q.MemoryPercent != nil }) {
		for i, percent := range c.GetMemoryPercents() {
			c.Queues[i].MemoryPercent = new(max(1, int(percent)))
		}
	}
	return notes
}

var (
	invalidQueueNameCharacter = regexp.MustCompile(`[^A-Za-z0-9_ ]`)
	invalidRuleNameCharacter  = regexp.MustCompile(`[^A-Za-z0-9_]`)
)

// nameSanitizer generates distinct names that AWS accepts.
type nameSanitizer struct {
	forbidden *regexp.Regexp
	maxLength int
	// usedNames are in lower case. retainedNames are written unchanged.
	usedNames, retainedNames []string
}

// retainNames reserves each of names that is in deployedNames, so that no other name is sanitized to it.
func (n *nameSanitizer) retainNames(names, deployedNames []string) {
	for _, name := range names {
		if slices.Contains(deployedNames, name) {
			n.retainedNames = append(n.retainedNames, name)
			n.usedNames = append(n.usedNames, strings.ToLower(name))
		}
	}
}

func (n *nameSanitizer) sanitizeName(original string, notes *[]string) string {
	if slices.Contains(n.retainedNames, original) {
		return original
	}
	stem := n.forbidden.ReplaceAllString(original, "_")
	name := stem[:min(len(stem), n.maxLength)]
	for i := 2; name != "" && slices.Contains(n.usedNames, strings.ToLower(name)); i++ {
		name = fmt.Sprintf("%s_%d", stem[:min(len(stem), n.maxLength-3)], i)
	}
	n.usedNames = append(n.usedNames, strings.ToLower(name))
	if name != original {
		*notes = append(*notes, fmt.Sprintf("%q is written as %q, since AWS limits the characters and the length of a name.", original, name))
	}
	return name
}

func listQueueNames(queues []redshift.Queue) (names []string) {
	for _, q := range queues {
		names = append(names, q.Name)
	}
	return names
}

func listRuleNames(queues []redshift.Queue) (names []string) {
	for _, q := range queues {
		for _, rule := range q.Rules {
			names = append(names, rule.Name)
		}
	}
	return names
}

// ceilMillis rounds up, since zero would turn a limit off.
func ceilMillis(t model.Time) int64 { return int64((t + model.Millisecond - 1) / model.Millisecond) }

// buildWLMEntries converts config to AWS's grammar. It keeps the names that deployed has, which may be nil.
func buildWLMEntries(config, deployed *redshift.Config) (entries []wlmEntry, notes []string) {
	c := *config
	c.Queues = make([]redshift.Queue, max(1, len(c.Queues)))
	copy(c.Queues, config.Queues)
	if c.Mode == redshift.Serverless {
		c.Queues = listWorkgroupQueues(config)
	}
	notes = normalizeConfig(&c)
	queueNames := nameSanitizer{forbidden: invalidQueueNameCharacter, maxLength: maxQueueNameLength}
	ruleNames := nameSanitizer{forbidden: invalidRuleNameCharacter, maxLength: maxRuleNameLength}
	if deployed != nil {
		queueNames.retainNames(listQueueNames(c.Queues), listQueueNames(deployed.Queues))
		ruleNames.retainNames(listRuleNames(c.Queues), listRuleNames(deployed.Queues))
	}
	for _, q := range c.Queues {
		e := wlmEntry{
			Name: queueNames.sanitizeName(q.Name, &notes), UserGroups: q.UserGroups, QueryGroups: q.QueryGroups, UserRoles: q.UserRoles,
			UserGroupWildcard:  boolToInt(q.UserGroupWildcard),
			QueryGroupWildcard: boolToInt(q.QueryGroupWildcard),
			UserRoleWildcard:   boolToInt(q.UserRoleWildcard),
			Slots:              q.Slots, MemoryPercent: q.MemoryPercent, Timeout: ceilMillis(q.Timeout),
		}
		if c.Mode == redshift.Auto {
			e.Priority = q.Priority.String()
		}
		if c.Mode != redshift.Serverless {
			e.Type = c.Mode.String()
			e.Auto = new(c.Mode == redshift.Auto)
			e.Scaling = q.ConcurrencyScaling.String()
		}
		for _, rule := range q.Rules {
			written := wlmRule{Name: ruleNames.sanitizeName(rule.Name, &notes), Action: rule.Action, Priority: rule.Priority}
			for _, p := range rule.Predicates {
				value := p.FormatThreshold()
				if p.Metric == redshift.QueryPriority {
					value = strconv.Quote(value)
				}
				written.Predicates = append(written.Predicates, wlmPredicate{p.Metric, p.Operator, json.RawMessage(value)})
			}
			e.Rules = append(e.Rules, written)
		}
		entries = append(entries, e)
	}
	if c.ShortQueryQueue {
		entries = append(entries, wlmEntry{ShortQueryQueue: true, Timeout: ceilMillis(c.ShortQueryLimit)})
	}
	return entries, notes
}

// listWorkgroupQueues returns the queues of c with a name each, as Serverless requires, and without an implicit default queue.
func listWorkgroupQueues(c *redshift.Config) []redshift.Queue {
	queues := c.ListUserQueues()
	last := len(queues) - 1
	if last > 0 && len(queues[last-1].UserRoles)+len(queues[last-1].QueryGroups) > 0 && len(queues[last].Rules) == 0 &&
		queues[last].Name == redshift.DefaultQueueName {
		return queues[:last]
	}
	return queues
}

// boolToInt returns AWS's encoding of a wildcard flag.
func boolToInt(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}
