package explain_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/explain"
	"wlmsim/sim/simtest"
)

// Two queries share one core and both slots. The short one gets the first released slot at 20 s, and then
// takes 8 s: 2 s of work and 2 s of spill, both at half speed.
const contendedScenario = `duration = "1m"
cluster = { nodes = 1, cores = 1, memory = "4GiB", wlm_memory = "2GiB", disk_per_second = "1GiB" }
model = { sharing = "ideal" }
workload = [{ name = "quick", at = "0s", work = "10s" }, { name = "slow", at = "0s", work = "100s" }, { name = "short", at = "5s", work = "2s", memory = "2GiB" }]
config = [{ queue = [{ slots = 2 }] }]`

func TestTimeIsAccountedFor(t *testing.T) {
	s := simtest.ParseExperiment(t, contendedScenario)
	tracer, overview := explain.NewQueryTracer(&s.Load, s.Model, "short-1"), explain.NewOverview(&s.Load, s.Model, s.Warmup)
	if _, err := s.RunReplication(t.Context(), s.Scenario.Candidates[0], 0, sim.ObserverList{tracer, overview}); err != nil {
		t.Fatal(err)
	}
	overview.Close()
	causes := explain.SecondsByKey[explain.Cause]{
		{Kind: explain.Waiting, Resource: sim.Resource{Name: "a slot", IsCapacity: true}}: 15, {Kind: explain.Work}: 2, {Kind: explain.Sharing}: 2, {Kind: explain.Spill}: 4,
		{Kind: explain.Lost}: 0,
	}
	short, approximate := overview.Classes[2], cmpopts.EquateApprox(0, 1e-6)
	for label, diff := range map[string]string{
		"the query's causes": cmp.Diff(causes, tracer.Causes, approximate),
		"its class's causes": cmp.Diff(causes, short.Causes, approximate),
		"concurrent classes": cmp.Diff(explain.SecondsByKey[string]{"slow": 8}, tracer.Neighbours, approximate),
		"the slot holders": cmp.Diff(explain.SecondsByKey[explain.Holder]{
			{ID: "quick-1", Class: "quick", Queue: "Default queue", Work: 10 * model.Second}: 15,
			{ID: "slow-1", Class: "slow", Queue: "Default queue", Work: 100 * model.Second}:  15,
		}, tracer.Holders, approximate),
		"the episode": cmp.Diff([]explain.Episode{{
			From: 5 * model.Second, Until: 20 * model.Second, Peak: 1, Waited: 15, BlockedBy: explain.SecondsByKey[string]{
				"quick": 7.5, "slow": 7.5,
			},
		}}, short.Episodes, approximate),
	} {
		if diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", label, diff)
		}
	}
}
