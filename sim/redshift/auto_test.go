package redshift_test

import (
	"fmt"
	"testing"

	"wlmsim/model"
	"wlmsim/sim/simtest"
)

func formatPriorityConfig(settings string) string {
	return `mode = "auto", auto = { estimate_error = 1, headroom = 1, ` + settings +
		` }, queue = [{ user_groups = "highest", priority = "highest" },
		{ user_groups = "high", priority = "high" }, { user_groups = "lowest", priority = "lowest" }, {}]`
}

func TestVector30TheLowestPriorityIsNeverStarved(t *testing.T) {
	workload := newClass("lowest", "60s", "1s", `memory = "40GiB"`) + `{ name = "highest", clients = 40, work = "1s", memory = "10GiB" }`
	if record := newCase(oneCoreCluster, workload, formatPriorityConfig("")).RunSimulation(t).Records[0]; record.Wait == 0 || record.End > 10*model.Minute {
		t.Errorf("under highest-priority load, a lowest-priority query waited %v and ended at %v, expected a wait and an end by 10 min",
			record.Wait, record.End)
	}
}

func TestPrioritiesWeightProcessorShares(t *testing.T) {
	newCase(oneCoreCluster, newClass("high", "0s", "10s", "")+newClass("q", "0s", "10s", ""), formatPriorityConfig("")).RunSimulation(t).ExpectRecords(formatOutcome, "0-15, 0-20")
	newCase(oneCoreCluster, newClass("lowest", "0s", "10s", ""), formatPriorityConfig("")).RunSimulation(t).ExpectRecords(formatOutcome, "0-10")
}

func TestAdmissionIsAWeightedRoundRobin(t *testing.T) {
	runCase(t, newClass("high", "0s", "1s", "count = 5")+newClass("q", "0s", "1s", "count = 3"), formatPriorityConfig("max_concurrency = 1")).
		ExpectRecords(formatOutcome, "0-1, 1-2, 3-4, 4-5, 6-7, 2-3, 5-6, 7-8")
}

func TestCancelledQueriesDoNotConsumeRoundRobinShare(t *testing.T) {
	workload := newClass("first", "0s", "100s", "") + newClass("cancelled", "1s", "1s", `count = 50, user_groups = "high", statement_timeout = "5s"`) +
		newClass("q", "20s", "1s", "") + newClass("high", "21s", "1s", "")
	runCase(t, workload, formatPriorityConfig("max_concurrency = 1, max_waste_percent = 0")).ExpectRecords(formatOutcome, "0-100, 50× cancelled at 6, 101-102, 100-101")
}

func TestConcurrencyDependsOnMemory(t *testing.T) {
	runCase(t, newClass("heavy", "0s", "10s", `count = 4, memory = "40GiB"`), formatPriorityConfig("")).ExpectRecords(formatOutcome, "2× 0-10, 2× 10-20")
	runCase(t, newClass("light", "0s", "10s", `count = 25, memory = "1GiB"`), formatPriorityConfig("")).ExpectRecords(formatOutcome, "20× 0-10, 5× 10-20")
}

func TestConcurrencyDecreasesToPreserveThroughput(t *testing.T) {
	// With a contention of 1, n queries make 1 / (1 + coherency × (n − 1)) of the best throughput.
	for coherency, expected := range map[string]int{"0": 20, "0.005": 11, "0.5": 5} {
		x := simtest.ParseExperiment(t, `duration = "1h"
cluster = { `+oneCoreCluster+` }
model = { contention = 1, coherency = `+coherency+` }
workload = [`+newClass("q", "0s", "1s", "count = 30")+`]
config = [{ mode = "auto" }]`)
		if _, summary := simtest.RunChecked(t, x, x.Scenario.Candidates[0]); summary.Groups[0].PeakRunning != expected {
			t.Errorf("coherency %s: %d ran at once, expected %d", coherency, summary.Groups[0].PeakRunning, expected)
		}
	}
}

func TestAutoWLMSpillsDependOnGrants(t *testing.T) {
	measureSpillShare := func(memory, config string) float64 {
		records := runCase(t, `{ name = "q", every = "30s", work = "5s", memory = "`+memory+`" }`, config).Records
		return computeShare(records, func(r simtest.Record) bool { return r.Spilled > 0 })
	}
	if largerShare, smallerShare := measureSpillShare("30GiB", ""), measureSpillShare("15GiB", ""); largerShare != 1 || smallerShare != 0 {
		t.Errorf("in 20 GiB slots, %v of larger queries and %v of smaller ones spill, expected 1 and 0", largerShare, smallerShare)
	}
	// The headroom equals the typical error, which a quarter of all estimates fall short by.
	simtest.AssertNear(t, "share of queries that spill under auto WLM", measureSpillShare("30GiB", `mode = "auto"`), 0.25, 0.06)
}

func TestARuleChangesPriority(t *testing.T) {
	formatPriorityRuleConfig := func(predicate, priority, extraSettings string) string {
		return `mode = "auto", auto = { ` + extraSettings + ` }, queue = [{ user_groups = "q", rule = [
			{ name = "r", predicate = ` + predicate + `, action = "change_query_priority", priority = "` + priority + `" }] }, {}]`
	}
	// Each has 10 s left at the check, and then they run at 1/3 and 2/3.
	newCase(oneCoreCluster, newClass("q", "0s", "15s", "")+newClass("other", "0s", "15s", ""), formatPriorityRuleConfig(fiveSecondPredicate, "low", "")).RunSimulation(t).
		ExpectRecords(formatOutcome, "0-30, 0-25").ExpectCell("r", "priority changed", "1")
	runCase(t, newClass("other", "0s", "30s", "count = 3")+newClass("q", "1s", "1s", ""),
		formatPriorityRuleConfig(`"query_queue_time > 5"`, "highest", "max_concurrency = 1")).
		ExpectRecords(formatOutcome, "0-30, 31-61, 61-91, 30-31")
}

func TestPreemptionIsBoundedByWastedTime(t *testing.T) {
	// At 1,010 s the cluster has run for 1,010 s, of which preemption discards 10 s.
	formatWorkload := func(extraSettings string) string {
		return newClass("earlier", "0s", "1000s", "") + newClass("lowest", "1000s", "100s", extraSettings) + newClass("high", "1010s", "5s", "")
	}
	const preempted, notPreempted = "0-1000, 1015-1115, 1010-1015", "0-1000, 1000-1100, 1100-1105"
	runCase(t, formatWorkload(""), formatPriorityConfig("max_concurrency = 1, max_waste_percent = 1")).ExpectRecords(formatOutcome, preempted).
		ExpectCell("main cluster", "preempted", "1").ExpectCell("main cluster", "work lost a run", "10 s")
	runCase(t, formatWorkload(""), formatPriorityConfig("max_concurrency = 1, max_waste_percent = 0.9")).ExpectRecords(formatOutcome, notPreempted)
	runCase(t, formatWorkload(formatStatement("insert")), formatPriorityConfig("max_concurrency = 1")).ExpectRecords(formatOutcome, notPreempted)
	runCase(t, formatWorkload(`user_groups = "high"`), formatPriorityConfig("max_concurrency = 1")).ExpectRecords(formatOutcome, notPreempted)
}

func TestEachPreemptionHalvesPreemptionProbability(t *testing.T) {
	// Without the halving, every lowest query would be preempted indefinitely. It is once, and then 1/2 + 1/4 + ... times.
	records := runCase(t, `{ name = "lowest", clients = 1, work = "8s" }, { name = "high", every = "5s", work = "0.1s" }`,
		formatPriorityConfig("max_concurrency = 1, max_waste_percent = 100")).Records
	for restarts, expected := range []float64{1, 0.5, 0.25} {
		lowestShare := computeShare(records, func(r simtest.Record) bool { return r.Profile == 0 })
		actual := computeShare(records, func(r simtest.Record) bool { return r.Restarts > restarts }) / lowestShare
		simtest.AssertNear(t, fmt.Sprintf("share preempted more than %d times", restarts), actual, expected, 0.06)
	}
}
