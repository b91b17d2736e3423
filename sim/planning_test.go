package sim_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"wlmsim/sim/study"
)

func TestResultsDoNotDependOnTheOrderOfTables(t *testing.T) {
	arrivals := []string{`every = "5m", count = 6`, `every = "10m", count = 3`, `rate = "60/h"`, `clients = 2`, `clients = 5, think = "2m"`}
	configs := []string{
		`{ name = "manual", queue = [{ name = "first", user_groups = ["c0", "c1"], slots = 2, timeout = "20s" }, { slots = 2 }] }`,
		`{ name = "auto", mode = "auto" }`,
	}
	runTables := func(classes, configs []string) []*study.Result {
		return runScenario(t, fmt.Sprintf("duration = '30m'\nreplications = 2\ncluster = { node_type = 'ra3.4xlarge', nodes = 2 }\n"+
			"workload = [%s]\nconfig = [%s]", strings.Join(classes, ","), strings.Join(configs, ",")))
	}
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		var classes []string
		for i := range 4 {
			classes = append(classes, fmt.Sprintf(`{ name = "c%d", %s, work = "%ds" }`, i, arrivals[r.IntN(len(arrivals))], 1+r.IntN(15)))
		}
		expected := runTables(classes, configs)
		classes = append(classes, `{ name = "silent", rate = "0/h", work = "1s" }`)
		r.Shuffle(len(classes), func(i, j int) { classes[i], classes[j] = classes[j], classes[i] })
		actual := runTables(classes, []string{configs[1], configs[0]})
		slices.Reverse(actual)
		for i, result := range expected {
			for _, class := range result.Classes {
				assertNear(t, fmt.Sprintf("seed %d, %s: mean response of %s", seed, result.Name, class.Name),
					actual[i].FindClass(class.Name).Response.GetMean(), class.Response.GetMean(), 1e-6)
			}
		}
	}
}

func TestPeriodicTiesAreFairAndListedTiesKeepTheirOrder(t *testing.T) {
	// In one slot, each of two 10 s queries is first half of the time.
	result := runScenario(t, newQueueScenario("duration = '1000m'\nreplications = 1", 1, 1,
		`{ name = "a", every = "1m", work = "10s" }, { name = "b", every = "1m", work = "10s" }`))[0]
	assertNear(t, "mean wait of a periodic class", result.FindClass("a").Wait.GetMean(), 5, 0.6)
	result = runScenario(t, newQueueScenario("duration = '1m'", 1, 1, `{ name = "b", at = "0s", work = "10s" }, { name = "a", at = "0s", work = "10s" }`))[0]
	assertNear(t, "mean wait of the second listed class", result.FindClass("a").Wait.GetMean(), 10, 0)
}

func TestClientsStartInSteadyState(t *testing.T) {
	// 1,000 clients with a cycle of 600 s send 100 queries in any minute, the first included.
	for _, thinkTime := range []string{
		`"599s"`, `{ dist = "exponential", mean = "599s" }`, `{ dist = "lognormal", mean = "599s", cv = 1 }`,
		`{ dist = "empirical", values = ["99s", "1099s"] }`,
	} {
		result := runScenario(t, newQueueScenario("duration = '1m'\nreplications = 20", 50, 50, `{ name = "q", clients = 1000, work = "1s", think = `+thinkTime+` }`))[0]
		assertNear(t, "arrivals with think = "+thinkTime, float64(result.Total.CountArrived())/20, 100, 8)
	}
}

func TestBurstsMultiplyClients(t *testing.T) {
	// Each client sends a query every 10 s: 10 clients for 50 minutes, 30 for 5 and none for 5.
	result := runScenario(t, newQueueScenario("duration = '1h'\nstart = '08:00'\nreplications = 2", 50, 50, `{ name = "q", clients = 10, think = "9s", `+
		`work = "1s", bursts = [{ at = "08:10", lasts = "5m", factor = 3 }, { at = "30m", lasts = "5m", factor = 0 }] }`))[0]
	assertNear(t, "arrivals", float64(result.Total.CountArrived())/2, 6*(10*50+30*5), 0)
}

func TestThroughputObjectivesIgnoreSamplingErrorButNotOverload(t *testing.T) {
	for _, c := range []struct {
		class, limit string
		isMet        bool
	}{
		{`rate = "1200/m", work = "10ms"`, "1200/m", true},
		{`rate = "1200/m", work = "10ms"`, "1205/m", false},
		{`rate = "1200/m", work = "55ms"`, "1200/m", false},
		{`rate = "60/m", count = 2, work = "10ms", bursts = [{ at = "0s", lasts = "1m", factor = 3 }]`, "168/m", true},
		{`every = "1s", work = "1s"`, "60/m", true},
		{`at = "0s", count = 600, work = "1s"`, "61/m", false},
		{`clients = 10, work = "1s"`, "61/m", false},
	} {
		for seed := range 5 {
			topLevelKeys := fmt.Sprintf("duration = '5m'\nreplications = 2\nseed = %d\nobjectives = ['total.throughput >= %s']", seed, c.limit)
			if check := runScenario(t, newQueueScenario(topLevelKeys, 1, 1, `{ name = "q", `+c.class+` }`))[0].Checks[0]; check.Met != c.isMet {
				t.Errorf("%s, seed %d: %s has the value %s and Met = %v, expected %v", c.class, seed, check.Text, check.FormatValue(), check.Met, c.isMet)
			}
		}
	}
}
