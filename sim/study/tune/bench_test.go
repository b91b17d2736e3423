package tune_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
	"wlmsim/sim/study/tune"
)

// recordAndReplay runs the first config of a scenario, and returns an experiment that replays what it recorded.
func recordAndReplay(t testing.TB, text string) *study.Experiment {
	t.Helper()
	s := simtest.ParseExperiment(t, text)
	var file bytes.Buffer
	log := trace.NewLog(&file, &s.Load)
	if _, err := s.RunReplication(t.Context(), s.Scenario.Candidates[0], 0, log); err != nil {
		t.Fatal(err)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	replay := scenarios.File{
		Cluster: s.Scenario.File.Cluster, Configs: s.Scenario.File.Configs[:1], Trace: &scenarios.Trace{
			File: "trace.csv", RecordedUnder: s.Scenario.Candidates[0].Name,
		},
	}
	return parseScenarioWithTrace(t, replay.EncodeTOML(), file.String())
}

// parseScenarioWithTrace parses scenarioText in a directory whose trace.csv holds traceText.
func parseScenarioWithTrace(t testing.TB, scenarioText []byte, traceText string) *study.Experiment {
	t.Helper()
	directory := t.TempDir()
	vendortest.WriteFile(t, directory, "trace.csv", traceText)
	scenario, err := scenarios.ParseScenario(t.Context(), filepath.Join(directory, "scenario.toml"), scenarioText, scenarios.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return simtest.NewExperiment(t, scenario)
}

// drawWarehouseScenario draws a day's loads, transforms and ad hoc queries, with a utilization from 0.35
// to 1. Its configs are one queue of five slots, and the conventional heuristic split.
func drawWarehouseScenario(seed uint64, duration string) string {
	random := rand.New(rand.NewPCG(seed, 1))
	drawLogUniform := func(low, high float64) float64 { return low * math.Pow(high/low, random.Float64()) }
	utilization, load, transform, adhoc := drawLogUniform(0.35, 1), drawLogUniform(2, 20), drawLogUniform(30, 300), drawLogUniform(2, 40)
	return fmt.Sprintf(`
		duration = %q
		cluster = { node_type = "ra3.4xlarge", nodes = 4 }
		workload = [
		  { name = "load", statement = "copy", every = "10m", count = %.0f, work = { dist = "lognormal", mean = "%.1fs", cv = 0.4 }, memory = "%.1fGiB" },
		  { name = "transform", statement = "ctas", every = "1h", count = %.0f, work = { dist = "lognormal", mean = "%.0fs", cv = 0.7 },
		    memory = { dist = "lognormal", mean = "%.0fGiB", cv = 0.5 } },
		  { name = "adhoc", rate = "%.0f/h", work = { dist = "lognormal", mean = "%.1fs", cv = %.1f }, memory = { dist = "lognormal", mean = "%.0fGiB", cv = 0.8 } },
		]
		config = [
		  { name = "one", queue = [{ name = "default", slots = 5 }] },
		  { name = "heuristic", queue = [
		    { name = "load", user_groups = ["load"], slots = 3, memory_percent = 10 },
		    { name = "transform", user_groups = ["transform"], slots = 2, memory_percent = 40 },
		    { name = "adhoc", slots = 8, memory_percent = 50 },
		  ] },
		]`,
		duration, math.Ceil(0.15*utilization*600/load), load, drawLogUniform(0.5, 6), math.Ceil(0.4*utilization*3600/transform), transform, drawLogUniform(15, 80),
		0.45*utilization*3600/adhoc, adhoc, drawLogUniform(0.8, 3), drawLogUniform(2, 20))
}

// parseLimits parses axes that are separated by spaces.
func parseLimits(t testing.TB, text string) searchspace.Limits {
	t.Helper()
	limits := searchspace.Limits{}
	for item := range strings.FieldsSeq(text) {
		axis, err := scenarios.ParseAxis(item)
		if err != nil {
			t.Fatal(err)
		}
		limits[axis.Key] = axis.Values
	}
	return limits
}

// The last steps to the best config gain less on the first stage than on all the queries.
func TestSearchEndsWithinOneStepOfTheExhaustiveBest(t *testing.T) {
	const minStepGain = 1.002
	x := simtest.ParseExperiment(t, drawWarehouseScenario(0, "4h"))
	limits := parseLimits(t, "layout=current short_query_queue=false mode=manual slots=1..5 "+
		"load.memory_percent=10 transform.memory_percent=40 adhoc.memory_percent=50")
	searchBest, exhaustiveBest, _, _, err := tune.SearchExhaustively(t.Context(), x, x.Scenario.Candidates[1], tune.Options{
		MaxWorse: tune.DefaultMaxWorse, Limits: limits,
	})
	if err != nil || !(searchBest.Slowdown < minStepGain*exhaustiveBest.Slowdown) {
		t.Errorf("the search ends at a slowdown of %v, expected %v; error %v", searchBest.Slowdown, exhaustiveBest.Slowdown, err)
	}
}

// BenchmarkAgainstExhaustiveSearch reports how far the search ends from the best config of a space that is
// small enough to enumerate, and the share of the space that it tried.
func BenchmarkAgainstExhaustiveSearch(b *testing.B) {
	const commonLimits = "layout=current short_query_queue=false "
	for i, space := range []struct{ name, objective, limits string }{
		{"slots", "", commonLimits + "mode=manual slots=1..14 load.memory_percent=10 transform.memory_percent=40 adhoc.memory_percent=50"},
		{"slots-and-memory", "",
			commonLimits + "mode=manual slots=1..6 load.memory_percent=5 transform.memory_percent=10..90:10 adhoc.memory_percent=20,40,60"},
		{"memory", "", commonLimits + "mode=manual load.slots=2 transform.slots=2 adhoc.slots=2,4,6 memory_percent=5,10,15,20,25,30,40,50,60,80"},
		{"grouping", "", "layout=regrouped short_query_queue=false mode=manual hop_after=0s slots=1,2,3,4,6,8 memory_percent=10,30,90"},
		{"nodes", `objectives = ["adhoc.response.p95 < 2m", "transform.response.mean < 20m"]`,
			commonLimits + "mode=manual nodes=2..12 slots=1..6 load.memory_percent=10 transform.memory_percent=40 adhoc.memory_percent=50 " +
				"concurrency_scaling=off"},
		{"sqa-and-slots", "",
			"layout=current mode=manual slots=1..8 load.memory_percent=10 transform.memory_percent=40 adhoc.memory_percent=50"},
	} {
		b.Run(space.name, func(b *testing.B) {
			for b.Loop() {
				s := simtest.ParseExperiment(b, space.objective+drawWarehouseScenario(uint64(i), "4h"))
				searchBest, exhaustiveBest, evaluatedCount, totalCount, err := tune.SearchExhaustively(b.Context(), s, s.Scenario.Candidates[1], tune.Options{
					MaxWorse: tune.DefaultMaxWorse, Limits: parseLimits(b, space.limits),
				})
				if err != nil || searchBest.GetConstraintViolation() > exhaustiveBest.GetConstraintViolation() ||
					searchBest.GetObjectiveViolation() > exhaustiveBest.GetObjectiveViolation() {
					b.Fatalf("found %+v, and the best is %+v: %v", searchBest, exhaustiveBest, err)
				}
				gap := searchBest.Slowdown / exhaustiveBest.Slowdown
				if space.objective != "" {
					gap = searchBest.Cost / exhaustiveBest.Cost
				}
				b.ReportMetric(100*(gap-1), "%-from-best")
				b.ReportMetric(100*float64(evaluatedCount)/float64(totalCount), "%-tried")
				b.ReportMetric(float64(totalCount), "configs")
			}
		})
	}
}

// BenchmarkAgainstHeuristicConfig reports the winner's slowdown over that of one queue and of the heuristic
// split, on held-out seeds. The search starts from one queue, and does not receive the split.
func BenchmarkAgainstHeuristicConfig(b *testing.B) {
	for seed := uint64(200); seed < 212; seed++ {
		b.Run(fmt.Sprint(seed), func(b *testing.B) {
			for b.Loop() {
				s := simtest.ParseExperiment(b, drawWarehouseScenario(seed, "8h"))
				winner := runSearch(b, s, func(options *tune.Options) { options.Budget = 0 }).GetWinner()
				s.Seed, s.Replications = 1000, 40
				results, err := s.RunCandidates(b.Context(), append(s.Scenario.Candidates, winner.Candidate), study.Options{})
				if err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(tune.ComputeSlowdown(results[2].Summary)/tune.ComputeSlowdown(results[0].Summary), "x-one-queue")
				b.ReportMetric(tune.ComputeSlowdown(results[2].Summary)/tune.ComputeSlowdown(results[1].Summary), "x-heuristic")
			}
		})
	}
}

// BenchmarkTuningATrace reports the time of a default search of about 100,000 recorded queries, in plain
// simulations of them.
func BenchmarkTuningATrace(b *testing.B) {
	s := recordAndReplay(b, drawWarehouseScenario(7, "1000h"))
	for b.Loop() {
		const runCount = 20
		start := time.Now()
		for range runCount {
			if _, err := s.RunCandidates(b.Context(), s.Scenario.Candidates, study.Options{}); err != nil {
				b.Fatal(err)
			}
		}
		runTime := time.Since(start) / runCount
		start = time.Now()
		runSearch(b, s, func(options *tune.Options) { options.Budget = 0 })
		b.ReportMetric(float64(time.Since(start))/float64(runTime), "x-plain-run")
		b.ReportMetric(s.Load.EstimateCount(), "queries")
	}
}
