package redshift_test

import (
	"fmt"
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/sim/redshift"
	"wlmsim/sim/searchspace"
)

func TestNewQueuesNameOnlyTheGroupsWithTheMostWork(t *testing.T) {
	summary := &searchspace.WorkloadSummary{Recorded: true}
	for i := range 1000 {
		var demand searchspace.Demand
		demand.AddQuery(&model.Query{Work: model.Time(1+i) * model.Second})
		summary.Demands = append(summary.Demands, demand)
		summary.Profiles = append(summary.Profiles, model.Profile{Class: "all", UserGroups: []string{fmt.Sprintf("team_%03d", i)}})
	}
	resolver := &searchspace.ParameterResolver{Choices: searchspace.Choices{"layout": "regrouped"}}
	design := new(redshift.Config).GetSearchSpace(summary).BuildConfig(resolver, model.Cluster{Nodes: 2, Cores: 4, Slices: 2, Memory: 32 * model.GiB})
	var groups []string
	for _, q := range design.(*redshift.Config).Queues {
		groups = append(groups, q.UserGroups...)
	}
	if len(groups) != 100 || slices.Min(groups) != "team_900" {
		t.Errorf("the queues name %d groups, expected the 100 from team_900 on: %q", len(groups), groups)
	}
}
