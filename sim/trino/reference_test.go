package trino_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/simtest"
	"wlmsim/sim/trino"
)

func drawGroup(random *rand.Rand, name string, depth int, parentPolicy trino.SchedulingPolicy) trino.Group {
	group := trino.Group{Name: name, HardConcurrencyLimit: 1 + random.IntN(4), MaxQueued: random.IntN(20), SchedulingPolicy: trino.SchedulingPolicy(random.IntN(5))}
	switch parentPolicy {
	case trino.QueryPriority:
		group.SchedulingPolicy = trino.QueryPriority
	case trino.Weighted, trino.WeightedFair:
		group.SchedulingWeight, group.SoftConcurrencyLimit = 1+random.IntN(5), new(random.IntN(group.HardConcurrencyLimit+1))
	default:
	}
	if random.IntN(3) == 0 {
		group.SoftMemoryLimit = trino.MemoryLimit{IsSet: true, IsPercent: true, Percent: float64(random.IntN(100))}
	}
	if random.IntN(3) == 0 {
		limit := model.Time(5+random.IntN(60)) * model.Second
		group.HardCPULimit, group.SoftCPULimit = &limit, new(limit/2)
	}
	for i := range random.IntN(2*depth + 1) {
		group.Groups = append(group.Groups, drawGroup(random, fmt.Sprint("g", i, []string{"", "${USER}"}[random.IntN(2)]), depth-1, group.SchedulingPolicy))
	}
	return group
}

// drawConfig draws a valid config that uses every simulated setting. A selector may name a parent.
func drawConfig(random *rand.Rand) *trino.Config {
	config := &trino.Config{
		CPUQuotaPeriod: model.Time(5+random.IntN(60)) * model.Second, MaxMemory: model.Bytes(random.IntN(2)*8) * model.GiB,
		MaxRunTime: model.Time(random.IntN(2)*90) * model.Second, MaxExecutionTime: model.Time(random.IntN(2)*40) * model.Second,
	}
	for i := range 1 + random.IntN(2) {
		config.Groups = append(config.Groups, drawGroup(random, fmt.Sprint("r", i), 2, trino.DefaultPolicy))
	}
	groups := slices.Collect(config.WalkGroups())
	for _, class := range simtest.Classes {
		config.Selectors = append(config.Selectors, trino.Selector{Source: &class, Group: groups[random.IntN(len(groups))].Path})
	}
	return config
}

func TestRandomConfigsMatchTheReference(t *testing.T) {
	reasonCounts := map[string]int{}
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		experiment, config := simtest.DrawExperiment(random), drawConfig(random)
		for i := range experiment.Load.Classes {
			class := &experiment.Load.Classes[i]
			class.QueryGroup, class.SessionPriority = class.Class, random.IntN(4)
		}
		cluster := simtest.DrawCluster(random)
		if diagnostics := config.ValidateSettings(cluster, nil); diagnostics.HasErrors() {
			t.Fatalf("seed %d: %v", seed, diagnostics)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for _, record := range simtest.AssertMatchesReference(t, experiment, sim.NewCandidate("c", cluster, config)) {
				reasonCounts[record.Reason]++
			}
		})
	}
	simtest.AssertCoverage(t, reasonCounts, 1,
		"", trino.QueueFull, trino.NotLeafGroup, trino.TimeLimitExceeded, trino.MaxMemoryExceeded, trino.ClusterOutOfMemory)
}

func TestEveryDesignIsValidAndKeepsQuotas(t *testing.T) {
	countQuotas := func(config *trino.Config) (count int) {
		for g := range config.WalkGroups() {
			if g.HardCPULimit != nil {
				count++
			}
		}
		return count
	}
	summary := &searchspace.WorkloadSummary{Recorded: true}
	for i, user := range []string{"ann", "Ann", "bo.k", "svc+etl"} {
		summary.Profiles = append(summary.Profiles, model.Profile{Class: "c", User: user, QueryGroup: simtest.Classes[i/2]})
		summary.Demands = append(summary.Demands, searchspace.Demand{Queries: 10, Work: searchspace.Moments{Sum: float64(10 + 30*i)}})
	}
	regroupedCount := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		baseline := drawConfig(random)
		space, choices := baseline.GetSearchSpace(summary), searchspace.Choices{}
		for range 6 {
			resolver := &searchspace.ParameterResolver{Choices: choices}
			design := space.BuildConfig(resolver, model.Cluster{}).(*trino.Config)
			if diagnostics := design.ValidateSettings(model.Cluster{}, summary.Profiles); diagnostics.HasErrors() || countQuotas(design) != countQuotas(baseline) {
				t.Fatalf("seed %d, choices %v: %d of %d quotas; %v", seed, choices, countQuotas(design), countQuotas(baseline), diagnostics)
			}
			if len(design.Selectors) > len(baseline.Selectors) {
				regroupedCount++
			}
			for _, parameter := range resolver.Parameters {
				choices = choices.WithValue(parameter.Key, parameter.Values[random.IntN(len(parameter.Values))])
			}
		}
	}
	if regroupedCount == 0 {
		t.Error("no design had new selectors")
	}
}
