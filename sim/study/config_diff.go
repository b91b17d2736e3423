package study

import (
	"cmp"
	"context"
	"slices"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/replay"
)

// A ConfigDiff is what a config changes against a baseline.
type ConfigDiff struct {
	Config, Baseline string
	Settings         []scenarios.SettingChange
	// Routes are in descending order of QueryCount.
	Routes []RouteChange
}

// A RouteChange is the senders whose queries start in another queue. A queue name is empty if the config never runs them.
type RouteChange struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Senders are users, or classes where no user is known.
	Senders []string `json:"senders"`
	// QueryCount counts their recorded queries.
	QueryCount int64 `json:"query_count"`
}

// DiffCandidates returns the settings and the routes in which other differs from baseline.
func (x *Experiment) DiffCandidates(ctx context.Context, baseline, other sim.Candidate) (ConfigDiff, error) {
	diff := ConfigDiff{Config: other.Name, Baseline: baseline.Name, Settings: scenarios.DiffConfigs(baseline, other), Routes: []RouteChange{}}
	profiles := x.Load.ListProfiles()
	before, err := replay.ProbeGrants(ctx, baseline, x.Model, profiles)
	if err != nil {
		return diff, err
	}
	after, err := replay.ProbeGrants(ctx, other, x.Model, profiles)
	if err != nil {
		return diff, err
	}
	queryCounts := x.countRecordedByProfile(len(profiles))
	for i := range profiles {
		from, to := before.Grants[i].Queue, after.Grants[i].Queue
		if isSameQueue(other.Config, from, to) {
			continue
		}
		index := slices.IndexFunc(diff.Routes, func(r RouteChange) bool { return r.From == from && r.To == to })
		if index < 0 {
			index, diff.Routes = len(diff.Routes), append(diff.Routes, RouteChange{From: from, To: to})
		}
		route := &diff.Routes[index]
		route.Senders, route.QueryCount = append(route.Senders, cmp.Or(profiles[i].User, profiles[i].Class)), route.QueryCount+queryCounts[i]
	}
	for i, route := range diff.Routes {
		slices.Sort(route.Senders)
		diff.Routes[i].Senders = slices.Compact(route.Senders)
	}
	slices.SortStableFunc(diff.Routes, func(a, b RouteChange) int { return cmp.Compare(b.QueryCount, a.QueryCount) })
	return diff, nil
}

func isSameQueue(config sim.Config, a, b string) bool {
	normalizer, ok := config.(sim.NameNormalizer)
	return a == b || ok && a != "" && b != "" && normalizer.NormalizeQueueName(a) == normalizer.NormalizeQueueName(b)
}

// countRecordedByProfile counts the recorded queries that arrive after the warm-up.
func (x *Experiment) countRecordedByProfile(profileCount int) []int64 {
	counts := make([]int64, profileCount)
	var queries []model.Query
	if x.Load.Replay != nil {
		queries = x.Load.Replay.Queries
	}
	for i := range queries {
		if queries[i].Arrival >= x.Warmup {
			counts[x.Load.Replay.GetProfileIndex(&queries[i])]++
		}
	}
	return counts
}
