package trino

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/scenarios/history"
	"wlmsim/sim"
	"wlmsim/sim/trino"
)

// The limits of an inferred group at which no query was seen to wait, which are those of Trino's default group.
const (
	unsaturatedLimit  = 1000
	inferredMaxQueued = 5000
)

// defaultGroup is the inferred group of the queries with no recorded group.
const defaultGroup = "global"

var invalidNameCharacters = strings.NewReplacer(".", "_", "$", "_", "{", "_", "}", "_")

// inferConfig makes each recorded group a root, since a history does not show the limits of parents. The expansions
// of a per-user group become one template, with the highest limit that any of them needs.
func inferConfig(rec *history.Recording) sim.Config {
	templates := findUserTemplates(rec)
	getGroupName := func(name string) string { return cmp.Or(templates[name], name) }
	names, usages := rec.MeasurePools(invalidNameCharacters.Replace, defaultGroup, delayStart)
	usageByGroup := map[string]history.QueueUsage{}
	for i, usage := range usages {
		merged := usageByGroup[getGroupName(names[i])]
		if usage.MaxRunning > merged.MaxRunning || usage.MaxRunning == merged.MaxRunning && usage.IsSaturated {
			merged.MaxRunning, merged.IsSaturated = usage.MaxRunning, usage.IsSaturated
		}
		merged.MaxWaiting = max(merged.MaxWaiting, usage.MaxWaiting)
		usageByGroup[getGroupName(names[i])] = merged
	}
	config, groupNames := new(trino.Config), slices.Sorted(maps.Keys(usageByGroup))
	for _, name := range groupNames {
		usage := usageByGroup[name]
		group := trino.Group{Name: name, HardConcurrencyLimit: max(unsaturatedLimit, usage.MaxRunning), MaxQueued: max(inferredMaxQueued, usage.MaxWaiting)}
		if usage.IsSaturated {
			group.HardConcurrencyLimit = max(1, usage.MaxRunning)
		}
		config.Groups = append(config.Groups, group)
	}
	// The last selector takes unknown users, which is what a per-user group is for.
	fallbackIndex := slices.Index(groupNames, defaultGroup)
	if fallbackIndex < 0 {
		fallbackIndex = max(0, slices.IndexFunc(groupNames, func(name string) bool { return strings.HasSuffix(name, userVariable) }))
	}
	selectors := inferSelectors(rec, func(queue int16) string { return getGroupName(invalidNameCharacters.Replace(rec.Queues[queue])) })
	config.Selectors = slices.DeleteFunc(selectors, func(s trino.Selector) bool { return s.Group == groupNames[fallbackIndex] })
	config.Selectors = append(config.Selectors, trino.Selector{Group: groupNames[fallbackIndex]})
	return config
}

const userVariable = "${USER}"

// minTemplateUsers is above the number of fixed groups, each with limits of its own, that are named after their user.
const minTemplateUsers = 10

// findUserTemplates maps the inferred name of each per-user group to its template. A recorded group is per-user if its
// name ends with its only user, and at least minTemplateUsers such groups have the same prefix.
func findUserTemplates(rec *history.Recording) map[string]string {
	usersByQueue := map[int16]map[string]bool{}
	for i, queue := range rec.HomeQueues {
		if usersByQueue[queue] == nil {
			usersByQueue[queue] = map[string]bool{}
		}
		usersByQueue[queue][trino.GetUser(&rec.Profiles[i])] = true
	}
	namesByPrefix := map[string][]string{}
	for queue, users := range usersByQueue {
		for user := range users {
			if prefix, found := strings.CutSuffix(rec.Queues[queue], user); found && len(users) == 1 {
				namesByPrefix[prefix] = append(namesByPrefix[prefix], rec.Queues[queue])
			}
		}
	}
	templates := map[string]string{}
	for prefix, names := range namesByPrefix {
		for _, name := range names {
			if len(names) >= minTemplateUsers {
				templates[invalidNameCharacters.Replace(name)] = invalidNameCharacters.Replace(prefix) + userVariable
			}
		}
	}
	return templates
}

// inferSelectors returns a selector for the users of each group. The queries of a user who ran in several groups are
// also told apart by source and query type.
func inferSelectors(rec *history.Recording, getGroupName func(queue int16) string) (selectors []trino.Selector) {
	queuesByUser := map[string][]int16{}
	for i, queue := range rec.HomeQueues {
		if user := trino.GetUser(&rec.Profiles[i]); queue != 0 && !slices.Contains(queuesByUser[user], queue) {
			queuesByUser[user] = append(queuesByUser[user], queue)
		}
	}
	// A rule is a selector without its users. Its queryType is empty if it has no other condition.
	type rule struct {
		source, group string
		queryType     trino.QueryType
	}
	type routingKey struct {
		user, source string
		queryType    trino.QueryType
	}
	var rules []rule
	isListed, usersByRule := map[routingKey]bool{}, map[rule][]string{}
	for i, queue := range rec.HomeQueues {
		profile := &rec.Profiles[i]
		key := routingKey{user: trino.GetUser(profile)}
		if len(queuesByUser[key.user]) > 1 {
			key.source, key.queryType = profile.QueryGroup, trino.GetQueryType(profile.Statement)
		}
		if queue == 0 || isListed[key] {
			continue
		}
		r := rule{key.source, getGroupName(queue), key.queryType}
		if usersByRule[r] == nil {
			rules = append(rules, r)
		}
		isListed[key], usersByRule[r] = true, append(usersByRule[r], regexp.QuoteMeta(key.user))
	}
	for _, r := range rules {
		selector := trino.Selector{User: new(strings.Join(usersByRule[r], "|")), QueryType: r.queryType, Group: r.group}
		if r.queryType != "" {
			selector.Source = new(regexp.QuoteMeta(r.source))
		}
		selectors = append(selectors, selector)
	}
	return selectors
}

// delayStart makes the start of row later by the rounding error of its wait, so that a query does not appear to overlap
// the one whose slot it took. Trino rounds a duration to two decimals of its unit, an error of at most 0.5%.
func delayStart(row *model.Row) {
	delay := max(0, min(row.Wait/200, row.Run/2))
	row.Wait, row.Run = row.Wait+delay, row.Run-delay
}
