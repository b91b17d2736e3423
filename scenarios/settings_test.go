package scenarios_test

import (
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim"
)

func TestSettingsAreSetAndDiffedByKey(t *testing.T) {
	base := sim.Candidate{Cluster: model.Cluster{Nodes: 1, Cores: 2, Slices: 2, Memory: model.GiB}, Config: vendortest.ParseConfig(t, "redshift",
		`queue = [{ name = "etl", user_groups = ["etl"], slots = 2 }, { name = "rest", slots = 5 }]`)}
	for key, expected := range map[string][]string{
		"etl.slots": {"etl.slots"}, "default.slots": {"rest.slots"}, "slots": {"etl.slots", "rest.slots"},
		"queue.etl.slots": {"etl.slots"}, "base_rpu": {"serverless.base_rpu"},
	} {
		changed, err := scenarios.ApplyConfigSettings(base, []scenarios.Setting{{Key: key, Value: "8"}})
		if err != nil {
			t.Fatal(err)
		}
		var actual []string
		for _, change := range scenarios.DiffConfigs(base, changed) {
			actual = append(actual, change.Key)
		}
		if !slices.Equal(actual, expected) {
			t.Errorf("%s changed %q, expected %q", key, actual, expected)
		}
	}
	if _, err := scenarios.ResolveConfigKey(base, "etl.slotz"); err == nil {
		t.Error("ResolveConfigKey accepted the unknown key etl.slotz")
	}
}
