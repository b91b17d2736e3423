package redshift

import (
	"cmp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/scenarios/history"
	"wlmsim/sim"
	"wlmsim/sim/redshift"
)

var wildcardExpander = strings.NewReplacer("*", "", "?", "x")

// getRoutingProfiles returns, by queue index, a profile with one group, role or label that c routes to that queue.
// If onlyRoles is set, it tries only roles.
func getRoutingProfiles(c *redshift.Config, onlyRoles bool) map[int]model.Profile {
	var candidates []model.Profile
	for _, q := range c.Queues {
		expandPattern := func(pattern string, hasWildcards bool) string {
			if hasWildcards {
				return cmp.Or(wildcardExpander.Replace(pattern), "x")
			}
			return pattern
		}
		for _, group := range q.UserGroups {
			candidates = append(candidates, model.Profile{UserGroups: []string{expandPattern(group, q.UserGroupWildcard)}})
		}
		for _, role := range q.UserRoles {
			candidates = append(candidates, model.Profile{UserGroups: []string{}, UserRoles: []string{expandPattern(role, q.UserRoleWildcard)}})
		}
		for _, label := range q.QueryGroups {
			candidates = append(candidates, model.Profile{UserGroups: []string{}, QueryGroup: expandPattern(label, q.QueryGroupWildcard)})
		}
	}
	candidates = slices.DeleteFunc(candidates, func(p model.Profile) bool { return onlyRoles && p.UserRoles == nil })
	profilesByQueue := map[int]model.Profile{}
	for i, queue := range slices.Backward(c.RouteProfiles(candidates)) {
		profilesByQueue[queue] = candidates[i]
	}
	return profilesByQueue
}

// secondaryCluster is the compute_type of the second cluster of a Multi-AZ deployment.
const secondaryCluster = "secondary"

// detectMultiAZ sets c.MultiAZ if any query of rec ran on the secondary cluster.
func detectMultiAZ(rec *history.Recording, c *redshift.Config) {
	if !c.MultiAZ && c.Mode != redshift.Serverless && generic.ContainsFold(rec.Clusters, secondaryCluster) {
		c.MultiAZ = true
		rec.Notes = append(rec.Notes, "Some queries ran on a secondary cluster, so this is a Multi-AZ deployment, and the node count is that of one zone.")
	}
}

// publicGroup is the group that every Redshift user is in. It keeps a class from acting as a group.
const publicGroup = "public"

// addRoutingConditions returns a copy of the profiles of rec in which no class acts as a group. A profile that c would
// route elsewhere gains the group, role or label of its recorded queue, if rec does not show its real ones.
// queueIndices is the result of matchRecordedQueues, and originalRoutes has the queue of each unchanged profile.
// reroutedCount is the number of rows whose queue that changes.
func addRoutingConditions(rec *history.Recording, c *redshift.Config, queueIndices, originalRoutes []int) (profiles []model.Profile, reroutedCount int) {
	defaultQueue := len(c.ListUserQueues()) - 1
	conditions, roleConditions := getRoutingProfiles(c, false), getRoutingProfiles(c, true)
	hasRoles := slices.ContainsFunc(rec.Profiles, func(p model.Profile) bool { return len(p.UserRoles) > 0 })
	profiles = slices.Clone(rec.Profiles)
	for i := range profiles {
		profiles[i].UserGroups, profiles[i].Queue = append([]string{}, profiles[i].UserGroups...), ""
	}
	for i, routedQueue := range c.RouteProfiles(profiles) {
		p, recordedQueue := &profiles[i], queueIndices[rec.HomeQueues[i]]
		condition, found := conditions[recordedQueue]
		found = found && (rec.IsInferred || len(p.UserGroups)+len(p.UserRoles) == 0)
		if !found && !hasRoles {
			condition, found = roleConditions[recordedQueue] // the groups are known, but the roles are not
		}
		if found && routedQueue != recordedQueue && recordedQueue < defaultQueue {
			p.UserGroups = append(p.UserGroups, condition.UserGroups...)
			p.UserRoles = slices.Concat(p.UserRoles, condition.UserRoles)
			p.QueryGroup = cmp.Or(p.QueryGroup, condition.QueryGroup)
			if originalRoutes[i] != recordedQueue {
				reroutedCount += rec.RowCounts[i]
			}
		}
	}
	return profiles, reroutedCount
}

// routeHistory changes the profiles of rec so that config routes each to its recorded queue, and returns the indices of
// those that are still misrouted. A profile from a vendor's view also gets its class as a group, so that other configs
// can route by class, unless that changes its queue under config.
func routeHistory(rec *history.Recording, config sim.Config) (misrouted []int) {
	c := config.(*redshift.Config)
	detectMultiAZ(rec, c)
	queueIndices, originalRoutes := matchRecordedQueues(rec, c), c.RouteProfiles(rec.Profiles)
	withoutClassGroup, reroutedCount := addRoutingConditions(rec, c, queueIndices, originalRoutes)
	withClassGroup := slices.Clone(withoutClassGroup)
	for i := range withClassGroup {
		if p := &withClassGroup[i]; !slices.Contains(p.UserGroups, p.Class) {
			p.UserGroups = append(slices.Clip(p.UserGroups), p.Class)
		}
	}
	routesWithoutClassGroup := c.RouteProfiles(withoutClassGroup)
	for i, routedQueue := range c.RouteProfiles(withClassGroup) {
		p, recordedQueue := &rec.Profiles[i], queueIndices[rec.HomeQueues[i]]
		switch {
		case rec.Source.IsOwnFormat() && p.Queue == "" && (!rec.IsInferred || originalRoutes[i] == recordedQueue):
			routedQueue = originalRoutes[i] // the user's own classes and groups are retained
		case routedQueue == routesWithoutClassGroup[i] || rec.HomeQueues[i] == 0 && len(withoutClassGroup[i].UserGroups) == 0:
			*p = withClassGroup[i]
			if len(p.UserGroups) == 1 {
				p.UserGroups = nil
			}
		default:
			*p, routedQueue = withoutClassGroup[i], routesWithoutClassGroup[i]
			if len(p.UserGroups) == 0 {
				p.UserGroups = []string{publicGroup}
			}
		}
		if rec.HomeQueues[i] != 0 && routedQueue != recordedQueue {
			misrouted = append(misrouted, i)
		}
	}
	if reroutedCount > 0 && !rec.IsInferred {
		rec.Notes = append(rec.Notes,
			"The export has no user groups or no roles, so each query was given a group, role or label that leads to its recorded queue. "+
				"To route by the real ones, add --groups with the result of wlmsim sql redshift-groups.")
	}
	copies := markMainClusterOnly(rec, c)
	for _, profile := range misrouted {
		if copied, found := copies[int32(profile)]; found {
			misrouted = append(misrouted, int(copied))
		}
	}
	return misrouted
}

// matchRecordedQueues returns the index in c.ListUserQueues() of each recorded queue, or -1.
func matchRecordedQueues(rec *history.Recording, c *redshift.Config) []int {
	queues, queueIndices := c.ListUserQueues(), make([]int, len(rec.Queues))
	for queue, name := range rec.Queues {
		queueIndices[queue] = slices.IndexFunc(queues, func(q redshift.Queue) bool { return strings.EqualFold(q.Name, name) })
	}
	// A queue whose name is not recorded, or has changed, is known by its service class.
	hasOtherMode := false
	for queue, facts := range rec.QueueInfos {
		switch index := facts.Position - 1; {
		case index < 0 || rec.IsInferred:
		case facts.Auto != (c.Mode == redshift.Auto):
			hasOtherMode = true
		case queueIndices[queue] < 0 && index < len(queues) && !slices.Contains(queueIndices, index):
			queueIndices[queue], rec.Queues[queue] = index, queues[index].Name
		}
	}
	if hasOtherMode {
		rec.Warnings.AddWarning(diagnostic.RoutingMismatch, "", "the config is %v WLM, but the recording's service classes are of the other mode; "+
			"give the config of that time, since calibration relies on it", c.Mode)
	}
	return queueIndices
}
