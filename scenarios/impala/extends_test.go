package impala_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
)

func TestExtendsMergesPoolsAndGroupSetsByName(t *testing.T) {
	for _, c := range []struct {
		parent, child, merged string
		changes               []scenarios.SettingChange
	}{{
		`pool = [{ name = "root.default" }, { name = "root.etl", max_running = 2, mem_limit = "1GiB" }]`,
		`pool = [{ name = "etl", max_running = 4 }]`,
		`pool = [{ name = "root.default" }, { name = "root.etl", max_running = 4, mem_limit = "1GiB" }]`,
		[]scenarios.SettingChange{{Key: "root.etl.max_running", Baseline: "2", Value: "4"}},
	}, {
		`group_set = [{ name = "small", executors = 2, max_query_memory = "4GiB" }, { name = "large", executors = 8, max_running = 3 }]`,
		`group_set = [{ name = "root.group-set-large", executors = 4 }]`,
		`group_set = [{ name = "small", executors = 2, max_query_memory = "4GiB" }, { name = "large", executors = 4, max_running = 3 }]`,
		[]scenarios.SettingChange{{Key: "large.executors", Baseline: "8", Value: "4"}},
	}} {
		text := `cluster = { nodes = 2, cores = 8, memory = "64GiB" }
			config = [{ name = "a", engine = "impala", ` + c.parent + ` }, { name = "b", extends = "a", ` + c.child + ` }]`
		s := vendortest.MustParseScenario(t, text)
		if diff := cmp.Diff(vendortest.ParseConfig(t, "impala", c.merged), s.Candidates[1].Config); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", c.child, diff)
		}
		if diff := cmp.Diff(c.changes, scenarios.DiffConfigs(s.Candidates[0], s.Candidates[1])); diff != "" {
			t.Errorf("the changes of %s (-expected +actual):\n%s", c.child, diff)
		}
	}
}
