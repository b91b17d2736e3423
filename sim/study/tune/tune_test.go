package tune_test

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/sim/redshift"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
	"wlmsim/sim/study/tune"
)

func runSearch(t testing.TB, s *study.Experiment, setOptions func(*tune.Options)) *tune.Outcome {
	t.Helper()
	options := tune.Options{Name: "tuned", MaxWorse: tune.DefaultMaxWorse, Budget: 150}
	if setOptions != nil {
		setOptions(&options)
	}
	outcome, err := tune.FindBestConfig(t.Context(), s, s.Scenario.Candidates[0], options)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// blockedQueueScenario has short queries queued behind hourly batches of long ones.
const blockedQueueScenario = `
duration = "4h"
replications = 4
cluster = { node_type = "ra3.4xlarge", nodes = 4 }
workload = [
  { name = "quick", rate = "200/h", work = { dist = "exponential", mean = "2s" }, memory = "1GiB" },
  { name = "batch", statement = "insert", every = "1h", count = 12, work = "90s", memory = "30GiB" },
]
config = [{ name = "base", queue = [{ name = "default", slots = 5 }] }]
`

func TestShortQueriesImproveWithinRegressionLimit(t *testing.T) {
	for _, maxWorse := range []float64{0.1, tune.DefaultMaxWorse} {
		o := runSearch(t, simtest.ParseExperiment(t, blockedQueueScenario), func(options *tune.Options) { options.MaxWorse = maxWorse })
		baseline, winner := o.Results[0], o.GetWinner()
		quickRatio := winner.FindClass("quick").Response.GetMean() / baseline.FindClass("quick").Response.GetMean()
		if o.Gain != tune.Faster || !(quickRatio <= 0.25) {
			t.Errorf("gain %v, and quick queries take %.2f of their time; expected under a quarter", o.Gain, quickRatio)
		}
		batchRatio := winner.FindClass("batch").Response.GetMean() / baseline.FindClass("batch").Response.GetMean()
		if !(batchRatio <= 1+maxWorse) || winner.Total.CountFailed() > 0 {
			t.Errorf("batch queries take %.2f of their time, and %d fail; MaxWorse is %v", batchRatio, winner.Total.CountFailed(), maxWorse)
		}
		if winner.Cluster != baseline.Cluster || winner.GetCost() > baseline.GetCost()*1.01 {
			t.Errorf("with no objectives the cost went from %v to %v", baseline.GetCost(), winner.GetCost())
		}
	}
}

func TestAnOptimalConfigIsKept(t *testing.T) {
	o := runSearch(t, simtest.ParseExperiment(t, strings.NewReplacer(`"200/h"`, `"1/h"`, "count = 12", "count = 1").Replace(blockedQueueScenario)), nil)
	if o.Gain != tune.None || len(o.Results) != 1 {
		t.Errorf("gain %v on a cluster with no queueing, expected none", o.Gain)
	}
}

// A single query of 100 s on 4 nodes takes 20 + 320/n s on n, so 70 s needs 7 nodes and 130 s only 3.
func TestObjectivesAreMetAtLeastCost(t *testing.T) {
	for limit, nodes := range map[string]int{"70s": 7, "130s": 3} {
		s := simtest.ParseExperiment(t, fmt.Sprintf(`duration = "1h"
			objectives = ["q.response.max < %s"]
			model = { serial = 0.2 }
			cluster = { node_type = "ra3.4xlarge", nodes = 4 }
			workload = [{ name = "q", every = "10m", work = "100s" }]
			config = [{ name = "base" }]`, limit))
		o := runSearch(t, s, pinLimits(searchspace.Limits{"nodes": strings.Fields("2 3 4 5 6 7 8 9 10 11 12")}))
		if o.GetWinner().Cluster.Nodes != nodes || o.GetWinner().MissesObjective() {
			t.Errorf("under %s: %d nodes, expected %d", limit, o.GetWinner().Cluster.Nodes, nodes)
		}
		if o = runSearch(t, s, nil); o.GetWinner().Cluster.Nodes != 4 || o.GetWinner().MissesObjective() != (nodes > 4) {
			t.Errorf("under %s: the cluster changed although it was not varied, or the objective was evaluated incorrectly", limit)
		}
	}
}

func TestPinnedParametersAreUnchanged(t *testing.T) {
	o := runSearch(t, simtest.ParseExperiment(t, blockedQueueScenario), pinLimits(searchspace.Limits{
		"short_query_queue": nil, "quick.slots": {"9"}, "batch.memory_percent": {"77"},
	}))
	c := o.GetWinner().Config.(*redshift.Config)
	findQueue := func(name string) redshift.Queue {
		return c.Queues[slices.IndexFunc(c.Queues, func(q redshift.Queue) bool { return q.Name == name })]
	}
	if c.ShortQueryQueue || *findQueue("quick").Slots != 9 || *findQueue("batch").MemoryPercent != 77 {
		t.Errorf("the winner is\n%s", scenarios.EncodeConfig(scenarios.Config{Settings: c}))
	}
}

func TestResultIsIndependentOfWorkerCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	oneWorkerOutcome := runSearch(t, simtest.ParseExperiment(t, blockedQueueScenario), nil)
	runtime.GOMAXPROCS(5)
	fiveWorkerOutcome := runSearch(t, simtest.ParseExperiment(t, blockedQueueScenario), nil)
	if !reflect.DeepEqual(oneWorkerOutcome.GetWinner().Config, fiveWorkerOutcome.GetWinner().Config) ||
		oneWorkerOutcome.Candidates != fiveWorkerOutcome.Candidates {
		t.Errorf("evaluated %d and %d configs, and selected %+v and %+v",
			oneWorkerOutcome.Candidates, fiveWorkerOutcome.Candidates, oneWorkerOutcome.GetWinner().Config, fiveWorkerOutcome.GetWinner().Config)
	}
}

func TestInterruptedSearchReturnsIncumbent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := simtest.ParseExperiment(t, blockedQueueScenario)
	o, err := tune.FindBestConfig(ctx, s, s.Scenario.Candidates[0], tune.Options{MaxWorse: 1, Budget: 200, Progress: cancel})
	if err != nil || !o.Interrupted || len(o.Tests) > 0 || !(tune.ComputeSlowdown(o.GetWinner().Summary) < tune.ComputeSlowdown(o.Results[0].Summary)) {
		t.Errorf("actual %+v, %v; expected an unconfirmed config that is faster", o, err)
	}
}

func TestARecordingIsConfirmedOnHeldOutTimeAndKeepsItsSlotSize(t *testing.T) {
	s := recordAndReplay(t, strings.Replace(blockedQueueScenario, `"4h"`, `"48h"`, 1))
	o := runSearch(t, s, func(options *tune.Options) { options.KeepMemory = true })
	if o.Gain != tune.Faster || !slices.ContainsFunc(o.Tests, func(test tune.Test) bool { return test.Kind == tune.HeldOutTime }) {
		t.Fatalf("gain %v after tests %+v", o.Gain, o.Tests)
	}
	baseline := o.Results[0].Queues[0]
	for _, q := range o.GetWinner().Queues {
		if q.CountArrived() > 0 && !q.BuiltIn && q.Memory/model.Bytes(q.Slots) < baseline.Memory/model.Bytes(baseline.Slots)-model.KiB {
			t.Errorf("queue %q has %d slots in %v", q.Name, q.Slots, q.Memory)
		}
	}
}

func TestNewQueuesKeepRoutingAndTimeout(t *testing.T) {
	s := simtest.ParseExperiment(t, strings.NewReplacer(`name = "quick",`, `name = "quick", user_groups = ["viz_1"],`, `queue = [`,
		`queue = [{ name = "boards", user_groups = ["viz_*", "kiosk"], user_group_wildcard = true, slots = 1, timeout = "10m" }, `).Replace(blockedQueueScenario))
	for _, mode := range []string{"manual", "auto"} {
		o := runSearch(t, s, pinLimits(searchspace.Limits{"layout": {"regrouped"}, "mode": {mode}}))
		q := o.GetWinner().Config.(*redshift.Config).Queues[0]
		keepsTimeout := q.Timeout == 10*model.Minute ||
			len(q.Rules) == 1 && q.Rules[0].Action == redshift.Abort && q.Rules[0].Predicates[0].Value == 600
		if o.Gain == tune.None || !slices.Equal(q.UserGroups, []string{"viz_*", "kiosk"}) || !q.UserGroupWildcard || !keepsTimeout {
			t.Errorf("%s: gain %v, and the first queue is %+v", mode, o.Gain, q)
		}
	}
}

func TestServerlessIsSizedToItsObjective(t *testing.T) {
	s := simtest.ParseExperiment(t, `objectives = ["batch.response.max < 10m"]`+
		strings.Replace(blockedQueueScenario, `queue = [{ name = "default", slots = 5 }]`, `mode = "serverless", serverless = { base_rpu = 8 }`, 1))
	o := runSearch(t, s, nil)
	text, err := s.Scenario.FormatTuned("tuned.toml", 0, o.GetWinner().Candidate, false)
	if err != nil || o.Gain != tune.Meets || simtest.ParseExperiment(t, string(text)).Scenario.Candidates[1].Cluster.Cores != o.GetWinner().Cluster.Cores {
		t.Errorf("gain %v, error %v, and saved\n%s", o.Gain, err, text)
	}
}

func TestNewQueueNamesAreValidInAWS(t *testing.T) {
	s := simtest.ParseExperiment(t, strings.NewReplacer(`"quick"`, `"bi-users"`, `"batch"`, `"bi.users"`).Replace(blockedQueueScenario))
	winner := runSearch(t, s, pinLimits(searchspace.Limits{"layout": {"regrouped"}})).GetWinner()
	if diagnostics := winner.Config.ValidateSettings(winner.Cluster, nil); len(diagnostics) > 0 || !strings.HasPrefix(winner.Queues[0].Name, "bi_users") {
		t.Errorf("queue %q, with %v", winner.Queues[0].Name, diagnostics)
	}
}
