package impala

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
)

func (c *Config) validateWorkload(cluster model.Cluster, profiles []model.Profile) diagnostic.List {
	resolver := newPoolResolver(c)
	return model.LintProfiles(profiles, func(profile *model.Profile, warn func(key, message string)) {
		resolver.lintProfile(profile, c.getSlots(cluster), warn)
	})
}

// lintProfile warns of the rejections and the unlimited pools that apply to profile's queries. Each message follows "queries of CLASS".
func (p *poolResolver) lintProfile(profile *model.Profile, slots int, warn func(key, message string)) {
	c := p.config
	var names []string
	for _, pool := range p.pools[:min(p.declaredCount, 50)] {
		names = append(names, pool.Name)
	}
	const fix = "give the class a pool, or list it in a pool's user_groups"
	index := p.resolvePool(profile)
	_, declared := p.findPool(QualifyName(profile.Pool))
	switch {
	case index == noPool && profile.Pool != "":
		warn("name", fmt.Sprintf("ask for the pool %q and are all rejected, as the config does not place them there; %s",
			profile.Pool, enum.SuggestName(profile.Pool, names)))
	case index == noPool:
		warn("placement", "name no pool, and the placement rules reject them all; "+fix)
	case len(c.GroupSets) > 0 || p.declaredCount == 0:
	case profile.Pool != "" && !declared:
		warn("name", fmt.Sprintf("ask for the pool %q, which is not declared, and run in %s; %s",
			profile.Pool, p.pools[index].Name, enum.SuggestName(profile.Pool, names)))
	case index >= p.declaredCount:
		warn("name", "run in a pool that is not declared, so no declared pool's limits hold for them; "+fix)
	}
	candidates := []int{index}
	if index == byPlanner {
		candidates = c.GetPlannerOrder()
	}
	for _, i := range candidates {
		if i == noPool {
			continue
		}
		pool, key, name := &p.pools[i], diagnostic.JoinIndex(c.getListKey(), i), p.pools[i].Name
		if pool.OnlyCoordinators && i >= p.declaredCount {
			key = "entry_pool"
		} else if i >= p.declaredCount {
			key, name = "undeclared", "an undeclared pool"
		}
		if pool.deniesAccess(profile) {
			warn(key, fmt.Sprintf("are rejected by %s, as they are not on its access list; "+
				"add their user to submit_users or a group to submit_groups", name))
		}
		if profile.User == "" && (pool.isSet() || c.isSet()) {
			warn(key, fmt.Sprintf("have no user, so the query limits per user do not hold for them in %s; give the class a user", name))
		}
		if threads := pool.getThreads(profile); len(c.GroupSets) > 0 && !c.ComputeProcessingCost && slots > 0 && threads > slots {
			warn(key, fmt.Sprintf("are rejected by %s, as they need %d slots and an executor has %d; "+
				"lower mt_dop, or raise admission_control_slots", name, threads, slots))
		}
	}
}
