package impala

import (
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/scenarios/history"
	"wlmsim/sim"
	"wlmsim/sim/impala"
)

// inferConfig limits only the pools in which queries waited, and raises the default timeout and queue length where the recording exceeds them.
func inferConfig(rec *history.Recording) sim.Config {
	c := new(impala.Config)
	names, usages := rec.MeasurePools(impala.QualifyName, impala.QualifyName(""), nil)
	for i, u := range usages {
		pool := impala.Pool{Name: names[i]}
		if u.IsSaturated {
			pool.MaxRunning = new(max(1, u.MaxRunning))
		}
		if u.MaxWait >= impala.DefaultQueueTimeout {
			pool.QueueTimeout = new(getNextMinute(u.MaxWait))
		}
		if u.MaxWaiting > impala.DefaultMaxQueued {
			pool.MaxQueued = &u.MaxWaiting
		}
		c.Pools = append(c.Pools, pool)
	}
	return c
}

// getNextMinute returns the smallest whole number of minutes that is greater than t.
func getNextMinute(t model.Time) model.Time { return (t/model.Minute + 1) * model.Minute }

// scalarOption matches a query option whose value is a number, a size or a boolean.
var scalarOption = regexp.MustCompile(`(?i)^\w+=(?:-?[\d.]+[a-z]{0,2}|true|false)$`)

// removeTextOptions removes the unsimulated query options whose values are text, which can hold a name or a path.
func removeTextOptions(c *impala.Config) {
	removeText := func(options *impala.Options) {
		options.Other = slices.DeleteFunc(options.Other, func(option string) bool { return !scalarOption.MatchString(option) })
		if len(options.Other) == 0 {
			options.Other = nil
		}
	}
	removeText(&c.Undeclared.Options)
	for _, pools := range [][]impala.Pool{c.Pools, c.EntryPools} {
		for i := range pools {
			removeText(&pools[i].Options)
		}
	}
	for i := range c.GroupSets {
		removeText(&c.GroupSets[i].Options)
	}
}

func routeHistory(rec *history.Recording, config sim.Config) []int {
	c := config.(*impala.Config)
	if rec.IsAnonymous {
		removeTextOptions(c)
	}
	if len(c.GroupSets) > 0 {
		routeToSets(rec, c)
		return nil
	}
	clearFullWidths(rec)
	if len(c.Pools) == 0 {
		return nil
	}
	return routeToPools(rec, c)
}

// routeToPools gives each profile the pool request or the user group that sends it where it was recorded. It returns the
// profiles for which there is none.
func routeToPools(rec *history.Recording, c *impala.Config) (misrouted []int) {
	pools := history.PoolList{FindPool: func(name string) int {
		return slices.IndexFunc(c.Pools, func(pool impala.Pool) bool { return pool.HasName(name) })
	}}
	for i := range c.Pools {
		pools.Users, pools.UserGroups = append(pools.Users, &c.Pools[i].Users), append(pools.UserGroups, &c.Pools[i].UserGroups)
	}
	original := slices.Clone(rec.Profiles)
	if slices.ContainsFunc(c.GetPlacementRules(), func(rule impala.Rule) bool { return rule.Name == impala.Specified }) {
		pools.RouteUsers(rec) // its result is ignored, as a pool that is not declared may be created by a rule
	}
	predictPool := c.NewPoolPredictor()
	for i := range rec.Profiles {
		p, recorded := &rec.Profiles[i], rec.Queues[rec.HomeQueues[i]]
		if rec.HomeQueues[i] == 0 || original[i].Pool != "" || rec.Source.IsOwnFormat() && p.Queue == "" {
			continue
		}
		candidates := listRoutingCandidates(*p, recorded, original[i].UserGroups == nil)
		k := slices.IndexFunc(candidates, func(candidate model.Profile) bool { return predictPool(&candidate) == impala.QualifyName(recorded) })
		if k < 0 {
			misrouted = append(misrouted, i)
			continue
		}
		*p = candidates[k]
		// A query that ran was on the access list, so an inferred list of groups must not exclude it.
		if pool := pools.FindPool(recorded); pool >= 0 && original[i].UserGroups == nil && p.UserGroups != nil && len(c.Pools[pool].SubmitGroups) > 0 &&
			!generic.ContainsFold(c.Pools[pool].SubmitGroups, p.UserGroups...) {
			p.UserGroups = append(p.UserGroups, c.Pools[pool].SubmitGroups[0])
		}
	}
	return misrouted
}

// listRoutingCandidates returns p, then p with a request for recordedPool, and then, if infersGroups is true, p with the
// primary or the secondary group from which a placement rule would derive that pool.
func listRoutingCandidates(p model.Profile, recordedPool string, infersGroups bool) []model.Profile {
	requesting, primary, secondary := p, p, p
	requesting.Pool = recordedPool
	if !infersGroups {
		return []model.Profile{p, requesting}
	}
	group, _, _ := strings.Cut(strings.TrimPrefix(recordedPool, impala.Root+"."), ".")
	primary.UserGroups, secondary.UserGroups = []string{group}, []string{"unknown", group}
	return []model.Profile{p, requesting, primary, secondary}
}
