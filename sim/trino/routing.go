package trino

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
)

// Trino's error codes, which are the reasons of the queries that do not complete.
const (
	QueueFull          = "QUERY_QUEUE_FULL"
	NoSelectorMatches  = "QUERY_REJECTED"
	NotLeafGroup       = "INVALID_RESOURCE_GROUP"
	TimeLimitExceeded  = "EXCEEDED_TIME_LIMIT"
	MaxMemoryExceeded  = "EXCEEDED_GLOBAL_MEMORY_LIMIT"
	ClusterOutOfMemory = "CLUSTER_OUT_OF_MEMORY"
	// GroupNotCreated is the error for an empty name, or for a new child of a group that holds queries.
	GroupNotCreated = "GENERIC_INTERNAL_ERROR"
)

var variablePattern = regexp.MustCompile(`\$\{([a-zA-Z][a-zA-Z0-9]*)\}`)

// GetUser returns the user that selectors see. A class with no user is its own user.
func GetUser(profile *model.Profile) string { return cmp.Or(profile.User, profile.Class) }

// matchProfile returns the expanded path of the selector's group, or nil if profile does not meet a condition.
//
// A trace holds no SQL text or client estimate, and may hold no user groups. A condition on one of those is met if
// profile.Pool, the group in which the query was recorded, is the selector's group.
func (s *Selector) matchProfile(profile *model.Profile) (path []string) {
	user, variables := GetUser(profile), map[string]string{}
	if !matchPattern(s.User, user, variables) || !matchPattern(s.Source, profile.QueryGroup, variables) ||
		!matchPattern(s.OriginalUser, user, variables) || !matchPattern(s.AuthenticatedUser, user, variables) ||
		slices.ContainsFunc(s.ClientTags, func(tag string) bool { return !slices.Contains(profile.ClientTags, tag) }) {
		return nil
	}
	variables["USER"], variables["SOURCE"] = user, profile.QueryGroup
	for segment := range strings.SplitSeq(s.Group, ".") {
		path = append(path, variablePattern.ReplaceAllStringFunc(segment, func(reference string) string {
			return variables[reference[2:len(reference)-1]]
		}))
	}
	isRecordedGroup := profile.Pool == strings.Join(path, ".")
	userGroups := profile.UserGroups
	if profile.User == "" {
		userGroups = profile.GetUserGroups()
	}
	matchesUserGroup := s.UserGroup == nil || len(userGroups) == 0 && isRecordedGroup ||
		slices.ContainsFunc(userGroups, func(group string) bool { return matchPattern(s.UserGroup, group, nil) })
	matchesType := s.QueryType == "" || s.QueryType == GetQueryType(profile.Statement)
	if profile.Statement == model.Other && profile.Pool != "" && (s.QueryType == explainType || s.QueryType == describeType) {
		matchesType = isRecordedGroup
	}
	if !matchesUserGroup || !matchesType || (s.QueryText != nil || s.ResourceEstimate != "") && !isRecordedGroup {
		return nil
	}
	return path
}

// RouteProfile returns the first selector that matches profile and the expanded path of its group, or nil and nil.
func (c *Config) RouteProfile(profile *model.Profile) (*Selector, []string) {
	selectors := c.ApplyDefaults().Selectors
	for i := range selectors {
		if path := selectors[i].matchProfile(profile); path != nil {
			return &selectors[i], path
		}
	}
	return nil, nil
}

// NewLabelFilter implements sim.LabelReader. The label is the query's source.
func (c *Config) NewLabelFilter() func(*model.Profile) bool {
	readsEverySource := slices.ContainsFunc(c.Selectors, func(s Selector) bool {
		return strings.Contains(s.Group, "${SOURCE}") || s.Source != nil && matchPattern(s.Source, "", nil)
	})
	return func(p *model.Profile) bool {
		return readsEverySource || slices.ContainsFunc(c.Selectors, func(s Selector) bool { return s.Source != nil && matchPattern(s.Source, p.QueryGroup, nil) })
	}
}
