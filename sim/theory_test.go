package sim_test

import (
	"fmt"
	"testing"

	"wlmsim/sim/study"
)

// newQueueScenario returns one queue of slots in front of cores, under the ideal model.
func newQueueScenario(topLevelKeys string, cores, slots int, workload string) string {
	return fmt.Sprintf(`%s
cluster = { nodes = 1, cores = %d, slices = 1, memory = "16GiB" }
model = { sharing = "ideal" }
workload = [%s]
config = [{ queue = [{ slots = %d }] }]`, topLevelKeys, cores, workload, slots)
}

func TestMeanResponseOfTwoQueries(t *testing.T) {
	for _, c := range []struct {
		name, first, second string
		cores, slots        int
		minutes             float64
	}{
		{"equal in series", "1h", "1h", 1, 1, 90},
		{"equal shared", "1h", "1h", 1, 2, 120},
		{"equal on two cores", "1h", "1h", 2, 2, 60},
		{"short first", "1h", "2h", 1, 1, 120},
		{"long first", "2h", "1h", 1, 1, 150},
		{"unequal shared", "1h", "2h", 1, 2, 150},
	} {
		tasks := fmt.Sprintf(`{ name = "a", at = "0s", work = %q }, { name = "b", at = "0s", work = %q }`, c.first, c.second)
		result := runScenario(t, newQueueScenario(`duration = "1s"`, c.cores, c.slots, tasks))[0]
		assertNear(t, c.name, result.Total.Response.GetMean(), 60*c.minutes, 0)
	}
}

func computeErlangC(servers int, offeredLoad float64) float64 {
	blockingProbability := 1.0
	for n := 1.0; n <= float64(servers); n++ {
		blockingProbability = offeredLoad * blockingProbability / (n + offeredLoad*blockingProbability)
	}
	return blockingProbability / (1 - offeredLoad/float64(servers)*(1-blockingProbability))
}

// solveRepairmanModel returns the mean response of the finite-population model, by mean value analysis.
func solveRepairmanModel(clients int, think, work float64) (response float64) {
	queueLength := 0.0
	for n := 1.0; n <= float64(clients); n++ {
		response = work * (1 + queueLength)
		queueLength = n * response / (response + think)
	}
	return response
}

func TestQueueingFormulas(t *testing.T) {
	const exponential = `{ dist = "exponential", mean = "1s" }`
	for _, c := range []struct {
		name         string
		cores, slots int
		class        string
		measure      study.Measure
		expected     float64
	}{
		{"Erlang C", 5, 5, `rate = "4/s", work = ` + exponential, study.MeanWait, computeErlangC(5, 4) / (5 - 4)},
		{"Pollaczek-Khinchine, constant", 1, 1, `rate = "0.7/s", work = "1s"`, study.MeanWait, 0.7 / (2 * 0.3)},
		{"Pollaczek-Khinchine, lognormal", 1, 1, `rate = "0.6/s", work = { dist = "lognormal", mean = "1s", cv = 1.5 }`, study.MeanWait, 0.6 * (1 + 2.25) / (2 * 0.4)},
		{"Pollaczek-Khinchine, uniform", 1, 1, `rate = "0.7/s", work = { dist = "uniform", min = "0s", max = "2s" }`, study.MeanWait, 0.7 * 4 / 3 / (2 * 0.3)},
		{"processor sharing, lognormal", 1, 50, `rate = "0.7/s", work = { dist = "lognormal", mean = "1s", cv = 2 }`, study.MeanResponse, 1 / 0.3},
		{"processor sharing, Pareto", 1, 50, `rate = "0.6/s", work = { dist = "pareto", mean = "1s", shape = 2.5 }`, study.MeanResponse, 1 / 0.4},
		{"finite population", 1, 1, `clients = 8, think = { dist = "exponential", mean = "10s" }, work = ` + exponential, study.MeanResponse, solveRepairmanModel(8, 10, 1)},
	} {
		t.Run(c.name, func(t *testing.T) {
			result := runScenario(t, newQueueScenario("duration = '24h'\nwarmup = '30m'\nreplications = 20", c.cores, c.slots, `{ name = "q", `+c.class+` }`))[0]
			var values []float64
			for _, sample := range result.Samples {
				values = append(values, sample[0][c.measure])
			}
			// Seven 95% intervals would exclude an expected value for one seed in three, so this one is widened to 99.5%.
			margin := 1.5 * study.ComputeMargin(values)
			assertNear(t, "margin", margin, 0, 0.06*c.expected)
			assertNear(t, c.measure.String(), c.measure.ComputeFrom(result.Summary, 0), c.expected, margin)
			total := &result.Total
			assertNear(t, "concurrency × performance", total.GetConcurrency()*total.GetPerformance(), total.GetThroughput(), 0.002*total.GetThroughput())
		})
	}
}

func TestOverloadIsReportedAndFullLoadIsNot(t *testing.T) {
	for rate, expected := range map[string]bool{"0.5/s": false, "0.95/s": false, "1.1/s": true, "5/s": true} {
		result := runScenario(t, newQueueScenario(`duration = "1h"`, 1, 5, `{ name = "q", rate = "`+rate+`", work = { dist = "exponential", mean = "1s" } }`))[0]
		if actual := result.IsOverloaded(&result.Queues[0]); actual != expected || result.Total.CountFailed() != 0 {
			t.Errorf("at %s: overloaded = %v with %d not completed, expected %v and none", rate, actual, result.Total.CountFailed(), expected)
		}
	}
}
