package importer

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/history"
	"wlmsim/scenarios/trace"
	"wlmsim/sim/metrics"
)

// A user has a class of their own if they have minUserQueries queries, and minRunShare of all run time or
// minQueryShare of all queries, and their typical run time differs from the rest of their class by minRunRatio.
// A group needs minGroupShare of the run time or the queries.
const (
	minUserQueries             = 3
	minRunShare, minQueryShare = 0.01, 0.05
	minRunRatio                = 3
	minGroupShare              = 0.01
	maxUserClasses             = 5
	maxQueueClasses            = 20
)

// runTotals sums up the run times of some queries, in seconds.
type runTotals struct{ count, sum, logSum float64 }

func (t runTotals) addScaled(other runTotals, factor float64) runTotals {
	return runTotals{t.count + factor*other.count, t.sum + factor*other.sum, t.logSum + factor*other.logSum}
}

// isMinor reports whether t has less than minGroupShare of both the queries and the run time of total.
func (t runTotals) isMinor(total runTotals) bool {
	return max(t.count/total.count, t.sum/total.sum) < minGroupShare
}

// sumByKey adds up the totals of the profiles under each of their keys.
func sumByKey[K comparable](byProfile []runTotals, listKeys func(profile int) []K) map[K]runTotals {
	sums := map[K]runTotals{}
	for i, totals := range byProfile {
		for _, key := range listKeys(i) {
			sums[key] = sums[key].addScaled(totals, 1)
		}
	}
	return sums
}

// hasStatementClasses reports whether the recording has no classes of its own.
func hasStatementClasses(rec *history.Recording) bool {
	return !rec.Source.IsOwnFormat() && !slices.ContainsFunc(rec.Profiles, func(p model.Profile) bool { return p.Class != trace.GetDefaultClass(p.Statement) })
}

// assignDefaultClasses replaces the classes by statement with classes by group, queue and heavy user.
func assignDefaultClasses(rec *history.Recording) {
	byProfile, total := make([]runTotals, len(rec.Profiles)), runTotals{}
	for i := range rec.Rows {
		row := &rec.Rows[i]
		seconds := max(row.Run, model.Millisecond).ToSeconds()
		totals := runTotals{1, seconds, math.Log(seconds)}
		byProfile[row.Profile], total = byProfile[row.Profile].addScaled(totals, 1), total.addScaled(totals, 1)
	}
	assignGroupClasses(rec, byProfile, total)
	assignUserClasses(rec, byProfile, total)
}

// assignGroupClasses names each profile after the smallest of its groups that has minGroupShare and is confined to
// the profile's queue, or else after that queue. If that gives only one class, it changes nothing.
func assignGroupClasses(rec *history.Recording, byProfile []runTotals, total runTotals) {
	type groupInQueue struct {
		group string
		queue int16
	}
	const minQueueShare = 0.9 // of a group's queries, for it to be confined to a queue
	byGroup := sumByKey(byProfile, func(i int) []string { return rec.Profiles[i].UserGroups })
	byGroupInQueue := sumByKey(byProfile, func(i int) (keys []groupInQueue) {
		for _, group := range rec.Profiles[i].UserGroups {
			keys = append(keys, groupInQueue{group, rec.HomeQueues[i]})
		}
		return keys
	})
	queueClasses, names := nameQueueClasses(rec, byProfile, total), make([]string, len(rec.Profiles))
	for i := range rec.Profiles {
		groups := slices.DeleteFunc(slices.Clone(rec.Profiles[i].UserGroups), func(group string) bool {
			totals := byGroup[group]
			return totals.isMinor(total) ||
				byGroupInQueue[groupInQueue{group, rec.HomeQueues[i]}].count < minQueueShare*totals.count
		})
		if names[i] = queueClasses[rec.HomeQueues[i]]; len(groups) > 0 {
			names[i] = slices.MinFunc(groups, func(a, b string) int { return cmp.Compare(byGroup[a].count, byGroup[b].count) })
		}
	}
	if distinct := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" }); len(distinct) < 2 {
		return
	}
	for i, name := range names {
		if name != "" && name != metrics.Total {
			rec.Profiles[i].Class = name
		}
	}
}

// nameQueueClasses returns a class for each queue, or "" to keep the class of the statement. Among more than
// maxQueueClasses queues, a minor one takes the longest prefix of its dotted path that is not minor.
func nameQueueClasses(rec *history.Recording, byProfile []runTotals, total runTotals) []string {
	byPath := sumByKey(byProfile, func(i int) (paths []string) {
		for path := rec.Queues[rec.HomeQueues[i]]; path != ""; path = diagnostic.GetParentKey(path) {
			paths = append(paths, path)
		}
		return paths
	})
	names := slices.Clone(rec.Queues)
	for i := range names {
		for len(names) > maxQueueClasses && names[i] != "" && byPath[names[i]].isMinor(total) {
			names[i] = diagnostic.GetParentKey(names[i])
		}
		names[i] = getQueueClass(names[i])
	}
	return names
}

// getQueueClass returns the class that is named after a queue.
func getQueueClass(queue string) string {
	if strings.EqualFold(queue, "default queue") {
		return "other"
	}
	return queue
}

// assignUserClasses moves the heavy users that differ from the rest of their class to classes of their own.
func assignUserClasses(rec *history.Recording, byProfile []runTotals, total runTotals) {
	type member struct{ class, user string }
	getMember := func(i int) member { return member{rec.Profiles[i].Class, rec.Profiles[i].User} }
	byClass := sumByKey(byProfile, func(i int) []string { return []string{rec.Profiles[i].Class} })
	byMember := sumByKey(byProfile, func(i int) []member { return []member{getMember(i)} })
	members := slices.SortedFunc(maps.Keys(byMember), func(a, b member) int {
		return cmp.Or(cmp.Compare(byMember[b].sum, byMember[a].sum), cmp.Compare(a.user, b.user), cmp.Compare(a.class, b.class))
	})
	names := map[member]string{}
	for _, m := range members {
		own, name := byMember[m], m.user
		rest := byClass[m.class].addScaled(own, -1)
		if strings.Trim(name, "0123456789") == "" {
			name = "user_" + name
		}
		_, isTaken := byClass[name]
		isHeavy := own.count >= minUserQueries && (own.sum >= minRunShare*total.sum || own.count >= minQueryShare*total.count)
		if m.user != "" && !isTaken && name != metrics.Total && isHeavy && len(names) < maxUserClasses && rest.count > 0 &&
			math.Abs(own.logSum/own.count-rest.logSum/rest.count) >= math.Log(minRunRatio) {
			names[m], byClass[m.class] = name, rest
		}
	}
	for i := range rec.Profiles {
		rec.Profiles[i].Class = cmp.Or(names[getMember(i)], rec.Profiles[i].Class)
	}
}

// renameQueueClasses renames the class of each queue whose name routing has changed from that in recordedNames, such as
// a queue recorded only by number.
func renameQueueClasses(rec *history.Recording, recordedNames []string) {
	for i := range rec.Profiles {
		if p, queue := &rec.Profiles[i], rec.HomeQueues[i]; p.Class == recordedNames[queue] && p.Class != rec.Queues[queue] {
			p.UserGroups, p.Class = p.GetUserGroups(), getQueueClass(rec.Queues[queue]) // its old class still routes it
		}
	}
}
