package runner

import (
	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// MergeLabels returns replay with one profile for the queries that differ only in labels that none of configs reads, so
// that the cost of setting up a run does not grow with those. It changes no result under these configs. isKept, if not
// nil, selects more labels to keep.
func MergeLabels(replay *workload.Replay, configs []sim.Config, isKept func(label string) bool) *workload.Replay {
	merged, _ := replay.MergeProfiles(NewLabelRemover(configs, isKept))
	return merged
}

// NewLabelRemover returns the function with which MergeLabels simplifies a profile.
func NewLabelRemover(configs []sim.Config, isKept func(label string) bool) func(int, *model.Profile) {
	isLabelRead := sim.NewLabelFilter(configs...)
	return func(_ int, p *model.Profile) {
		if p.QueryGroup != "" && (isKept == nil || !isKept(p.QueryGroup)) && !isLabelRead(p) {
			p.QueryGroup = ""
		}
	}
}
