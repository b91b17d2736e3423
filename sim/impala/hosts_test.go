package impala_test

import (
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/sim/impala"
	"wlmsim/sim/simtest"
)

func TestQueryIsChargedOnItsOwnHosts(t *testing.T) {
	const pool = `pool = [{ max_memory = "20GiB", min_query_memory = "2GiB" }]`
	newCase(tenHostCluster, newSingleQuery("q", "count = 2"), pool).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20")
	newCase(tenHostCluster, newSingleQuery("q", "count = 3, max_hosts = 5"), pool).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "2× 0-10, 10-20")
}

func TestPlannerDividesEstimateAmongUsableHosts(t *testing.T) {
	// 6 GiB is 3 GiB on each of small's two executors, but over its 4 GiB bound on one.
	newCase(oneHostCluster, newSingleQuery("wide", `memory_estimate = "6GiB"`)+newSingleQuery("narrow", `memory_estimate = "6GiB", max_hosts = 1`), twoGroupSetConfig).
		RunSimulation(t).ExpectRecords(func(r simtest.Record) string { return []string{"large", "small"}[r.Grant.Group] }, "small, large")
}

func TestCoordinatorOnlyQueryNeedsNoGroup(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("a", "trivial = true")+newSingleQuery("b", "coordinator_only = true"),
		`group_set = [{ name = "small", executors = 1, min_groups = 0 }]`).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "2× 0-10")
}

func TestEntryPoolOptionsApplyInGroupSet(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("placed", "count = 1")+newSingleQuery("named", `pool = "small"`),
		`entry_pool = [{ exec_time_limit = "4s" }], group_set = [{ name = "small", executors = 1 }]`).RunSimulation(t).
		ExpectRecords(simtest.FormatReason, "ran longer than exec_time_limit, ")
}

func TestLintWarnings(t *testing.T) {
	cluster := model.Cluster{Nodes: 4, Cores: 16, Slices: 16, Memory: 64 * model.GiB}
	newQuotas := func(n int) impala.Quotas { return impala.Quotas{UserQueryLimits: map[string]int{"ann": n}} }
	newPools := func(l impala.Limits) []impala.Pool { return []impala.Pool{{Limits: l}} }
	for expected, config := range map[string]impala.Config{
		"every query that keeps it is rejected": {Pools: newPools(impala.Limits{MaxMemory: new(16 * model.GiB), MemLimit: 5 * model.GiB})},
		"the limit is never reached":            {Pools: newPools(impala.Limits{MaxMemory: new(900 * model.GiB), MaxQueryMemory: model.GiB})},
		"no limit for one query":                {Pools: newPools(impala.Limits{MaxMemory: new(16 * model.GiB)})},
		"NUM_NODES of default":                  {Pools: newPools(impala.Limits{Other: []string{"NUM_NODES=1", "timezone=UTC"}})},
		"the root allows 3":                     {Quotas: newQuotas(3), Pools: newPools(impala.Limits{Quotas: newQuotas(20)})},
		"does not support user quotas":          {Quotas: newQuotas(3), GroupSets: []impala.GroupSet{{Executors: 2}}},
		"the user rule is terminal":             {Placement: []impala.Rule{{Name: impala.User}, {Name: impala.Default}}},
		"may place a query nowhere":             {Placement: []impala.Rule{{Name: impala.Specified}}},
	} {
		diagnostics := config.ValidateSettings(cluster, nil)
		if lines := diagnostics.FormatLines(); diagnostics.HasErrors() || len(lines) != 1 || !strings.Contains(lines[0], expected) {
			t.Errorf("actual %q, expected one warning with %q", lines, expected)
		}
	}
}

func TestCoordinatorPoolNeedsNoGroupAndKeepsItsLimits(t *testing.T) {
	const config = `entry_pool = [{}, { name = "sys", only_coordinators = true, max_running = 1 }], group_set = [{ name = "small", executors = 1, min_groups = 0 }]`
	newCase(oneHostCluster, newSingleQuery("q", `count = 2, pool = "sys"`), config).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "0-10, 10-20")
	newCase(oneHostCluster, newSingleQuery("q", "count = 1"), config).RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "180-190")
	// Without group sets, the pool's queries are charged on one host of the ten.
	newCase(tenHostCluster, newSingleQuery("q", "count = 2"), `pool = [{ only_coordinators = true, max_memory = "20GiB", min_query_memory = "2GiB" }]`).
		RunSimulation(t).ExpectRecords(simtest.FormatOutcome, "2× 0-10")
}

func TestRequestForEntryPoolIsRejected(t *testing.T) {
	newCase(oneHostCluster, newSingleQuery("q", `pool = "root.default"`), "entry_pool = [{}], "+twoGroupSetConfig).RunSimulation(t).
		ExpectRecords(simtest.FormatReason, "the pool that it asks for is not a group set")
}
