package reports

import (
	"slices"

	"wlmsim/model/generic"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

type scope struct {
	name  string
	stats *metrics.Stats
}

// getScopeTitle names all queries or a class, as study.GetScopeStats numbers them.
func getScopeTitle(r *study.Result, scope int) string {
	if scope == 0 {
		return "all queries"
	}
	return r.Classes[scope-1].Name
}

func getScopeName(r *study.Result, scope int) string {
	if scope == 0 {
		return metrics.Total
	}
	return r.Classes[scope-1].Name
}

// listShownQueues lists the indices of the queues that belong in a report.
func listShownQueues(r *study.Result) []int {
	return slices.DeleteFunc(generic.ListIndices(len(r.Queues)), func(i int) bool { return !r.Queues[i].IsShown() })
}

// listScopes lists a result's total, its classes, and its queues if there are several.
func listScopes(r *study.Result) (scopes []scope) {
	for i := range 1 + len(r.Classes) {
		scopes = append(scopes, scope{getScopeTitle(r, i), study.GetScopeStats(r.Summary, i)})
	}
	if queues := listShownQueues(r); len(queues) > 1 {
		for _, i := range queues {
			scopes = append(scopes, scope{"queue " + r.Queues[i].Name, &r.Queues[i].Stats})
		}
	}
	return scopes
}
