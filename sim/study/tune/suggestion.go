package tune

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// A Suggestion is a user group that does not exist, and with which a config would do better than the chosen one.
type Suggestion struct {
	User, Group string
	// Statement creates the group.
	Statement string
	// Score is that of the chosen config with a queue for the group, on the whole recording.
	Score
}

// A heavyUser sends few of a recording's queries and much of its work.
type heavyUser struct {
	profile model.Profile
	searchspace.Demand
}

// findHeavyUsers returns the few heavy users with the longest queries.
func findHeavyUsers(summary *searchspace.WorkloadSummary) (heavy []heavyUser) {
	const maxCount, minWorkShare, minWorkRatio = 2, 0.02, 5
	var total searchspace.Demand
	indices := map[string]int{}
	for i, p := range summary.Profiles {
		if _, isSeen := indices[p.User]; !isSeen {
			indices[p.User], heavy = len(heavy), append(heavy, heavyUser{profile: p})
		}
		heavy[indices[p.User]].AddDemand(summary.Demands[i])
		total.AddDemand(summary.Demands[i])
	}
	heavy = slices.DeleteFunc(heavy, func(u heavyUser) bool {
		return !summary.Recorded || u.profile.User == "" || u.Work.Sum < minWorkShare*total.Work.Sum || u.GetMeanWork() < minWorkRatio*total.GetMeanWork()
	})
	slices.SortStableFunc(heavy, func(a, b heavyUser) int { return cmp.Compare(b.GetMeanWork(), a.GetMeanWork()) })
	return heavy[:min(len(heavy), maxCount)]
}

// addToGroup returns a copy of e in whose units user is a member of group too.
func (e evaluator) addToGroup(user, group string) *evaluator {
	profiles := slices.Clone(e.units[0].x.Load.Replay.ListProfiles())
	for i := range profiles {
		if p := &profiles[i]; p.User == user {
			p.UserGroups = append([]string{group}, p.GetUserGroups()...)
		}
	}
	e.units, e.keepsResults = slices.Clone(e.units), false
	for i, original := range e.units {
		unit, x := *original, *original.x
		e.units[i], unit.x, x.Load.Replay = &unit, &x, x.Load.Replay.WithProfiles(profiles, x.Load.Replay.ProfileIndices)
	}
	return &e
}

var invalidGroupNamePattern = regexp.MustCompile(`\W+`)

// suggestGroup returns the new group for one heavy user that improves most on chosen, or nil if none clearly does.
func (v *validation) suggestGroup(ctx context.Context, chosen sim.Candidate, chosenScore *Score) (best *Suggestion, err error) {
	designer := v.space.NewGroupDesigner
	if designer == nil {
		return nil, nil
	}
	evaluateIncumbent := sync.OnceValues(func() (evaluationResult, error) { return v.evaluator.evaluateCandidate(ctx, chosen, nil, 0) })
	for _, u := range v.heavyUsers {
		group, c := "wlm_"+invalidGroupNamePattern.ReplaceAllString(strings.ToLower(u.profile.User), "_"), chosen
		if c.Config = designer.IsolateGroup(chosen.Config, &u.profile, group); c.Config == nil || c.Config.ValidateSettings(c.Cluster, nil).HasErrors() {
			continue
		}
		incumbent, err := evaluateIncumbent()
		if err != nil {
			return nil, err
		}
		// Only a config that is better on the queries of the search is simulated on all of them.
		result, err := v.evaluator.addToGroup(u.profile.User, group).evaluateCandidate(ctx, c, nil, 0)
		if err != nil {
			return nil, err
		} else if v.compareScores(result.getLastScore(), incumbent.getLastScore(), 0, minStepGain) >= 0 {
			continue
		}
		result, err = v.validators[0].addToGroup(u.profile.User, group).evaluateCandidate(ctx, c, nil, 0)
		if err != nil {
			return nil, err
		}
		if score := result.getLastScore(); v.classifyGain(score, chosenScore) != None && (best == nil || v.compareScores(score, &best.Score, 0, 1) < 0) {
			best = &Suggestion{u.profile.User, group, designer.FormatStatement(group, u.profile.User), *score}
		}
	}
	return best, nil
}
