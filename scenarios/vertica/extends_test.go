package vertica_test

import (
	"testing"

	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/vertica"
)

func TestExtendsMergesPoolsAndUsersIgnoringCase(t *testing.T) {
	s := vendortest.MustParseScenario(t, `cluster = { nodes = 2, cores = 8, memory = "64GiB" }
		config = [
			{ name = "a", engine = "vertica", pool = [{ name = "ETL", max_concurrency = 2, memory_size = "10%" }], user = [{ name = "ann", memory_cap = "4G" }] },
			{ name = "b", extends = "a", pool = [{ name = "etl", memory_size = "4G" }, { name = "general", priority = 1 }], user = [{ name = "Ann", memory_cap = "2G" }] },
		]`)
	merged := s.Candidates[1].Config.(*vertica.Config)
	if len(merged.Pools) != 2 || len(merged.Users) != 1 || *merged.Pools[0].MaxConcurrency != 2 || merged.Pools[0].MemorySize.Percent != 0 {
		t.Errorf("actual %+v, expected ETL with its 2 slots and a size in bytes, GENERAL, and one user", merged)
	}
	keys := ""
	for _, change := range scenarios.DiffConfigs(s.Candidates[0], s.Candidates[1]) {
		keys += change.Key + " "
	}
	if expected := "ETL.memory_size ann.memory_cap general.priority "; keys != expected {
		t.Errorf("actual changed keys %q, expected %q", keys, expected)
	}
}
