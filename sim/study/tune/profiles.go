package tune

import (
	"maps"
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/runner"
	"wlmsim/sim/searchspace"
)

// mergeLabels merges the recorded labels that neither a stated config nor a design routes by.
func (t *tuner) mergeLabels() {
	if replay := t.x.Load.Replay; replay != nil {
		t.x = new(*t.x)
		t.x.Load.Replay = runner.MergeLabels(replay, t.listStatedConfigs(), newRoutableLabelMatcher(&t.x.Load))
	}
}

// newRoutableLabelMatcher returns a predicate for whether a design may route a label. Designs name the labels of synthetic
// classes and the significant recorded ones. A vendor may ignore case, or read those as patterns, and so route others too.
func newRoutableLabelMatcher(load *workload.Load) func(label string) bool {
	replay, profiles := load.Replay, load.Replay.ListProfiles()
	summary := searchspace.WorkloadSummary{Profiles: profiles, Demands: make([]searchspace.Demand, len(profiles)), Recorded: true}
	for i := range replay.Queries {
		summary.Demands[replay.GetProfileIndex(&replay.Queries[i])].AddQuery(&replay.Queries[i])
	}
	labels := slices.Collect(maps.Keys(summary.FindSignificantNames(func(p *model.Profile) string { return p.QueryGroup })))
	for i := range load.Classes {
		labels = append(labels, load.Classes[i].QueryGroup)
	}
	return workload.CompileWildcards(labels...)
}

// mergeUsers merges the profiles of the users that are neither busy nor heavy, if the vendor does not route by user.
func (t *tuner) mergeUsers() {
	if t.x.Load.Replay == nil || !t.space.IgnoresUsers {
		return
	}
	merged, indices := t.x.Load.Replay.MergeProfiles(func(i int, p *model.Profile) {
		isHeavy := slices.ContainsFunc(t.heavyUsers, func(u heavyUser) bool { return u.profile.User == p.User })
		if t.users.indexByProfile[i] == notBusy && !isHeavy {
			p.User = ""
		}
	})
	// The profiles of synthetic classes follow the recorded ones.
	demands := append(make([]searchspace.Demand, len(merged.Profiles)), t.summary.Demands[len(indices):]...)
	userIndices := append(make([]int32, len(merged.Profiles)), t.users.indexByProfile[len(indices):]...)
	for i, index := range indices {
		demands[index].AddDemand(t.summary.Demands[i])
		userIndices[index] = t.users.indexByProfile[i]
	}
	t.x.Load.Replay = merged
	t.summary.Profiles, t.summary.Demands, t.users.indexByProfile = t.x.Load.ListProfiles(), demands, userIndices
	t.space = t.tunable.GetSearchSpace(&t.summary)
}

// listStatedConfigs returns the configs whose routing the user has stated: the baseline, the baseline with the values
// of Options.Limits, and Options.ExtraFinalists.
func (t *tuner) listStatedConfigs() []sim.Config {
	configs, pinned := []sim.Config{t.base.Config}, t.base
	for _, key := range slices.Sorted(maps.Keys(t.Limits)) {
		for _, value := range t.Limits[key] {
			// resolvePins handles the keys that are not settings.
			if c, err := scenarios.ApplyConfigSettings(pinned, []scenarios.Setting{{Key: key, Value: value}}); err == nil {
				configs, pinned = append(configs, c.Config), c
			}
		}
	}
	for _, c := range t.ExtraFinalists {
		configs = append(configs, c.Config)
	}
	return configs
}
