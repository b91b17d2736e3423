package redshift_test

import (
	"strings"
	"testing"

	"wlmsim/scenarios"
	"wlmsim/sim/simtest"
)

const scalingQueue = `queue = [{ slots = 1, concurrency_scaling = "auto" }]`

var mainClusterBlocker = newClass("long", "0s", "1h", "")

// runCaseWithTopLevelKeys simulates a case with other top-level keys than its duration of four hours.
func runCaseWithTopLevelKeys(t *testing.T, topLevelKeys string, c simtest.Case) *simtest.CaseResult {
	t.Helper()
	c.Top = topLevelKeys
	return c.RunSimulation(t)
}

func TestVector31DC2ScalesOnlyReads(t *testing.T) {
	workload := mainClusterBlocker + newClass("insert", "1s", "10s", formatStatement("insert")) + newClass("select", "2s", "10s", "")
	newCase(`node_type = "dc2.large", nodes = 2`, workload, scalingQueue).RunSimulation(t).ExpectRecords(formatOutcome, "0-3600, 3600-3610, 32-42").ExpectRecords(formatCluster,
		"2× cluster 0, cluster 1")
	newCase(`node_type = "ra3.4xlarge", nodes = 2`, workload, scalingQueue).RunSimulation(t).ExpectRecords(formatOutcome, "0-3600, 31-41, 41-51")
}

func TestVector32IneligibleQueriesWait(t *testing.T) {
	formatWorkload := func(extraSettings string) string {
		return mainClusterBlocker + newClass("q", "1s", "10s", extraSettings)
	}
	for _, c := range []simtest.Case{
		newCase(`node_type = "ra3.xlplus", nodes = 1`, formatWorkload(""), scalingQueue),
		newCase(`node_type = "ra3.4xlarge", nodes = 33`, formatWorkload(""), scalingQueue),
		newCase(`node_type = "ds2.xlarge", nodes = 2`, formatWorkload(""), scalingQueue),
		newCase(uncontendedCluster, formatWorkload(""), `max_concurrency_scaling_clusters = 0, `+scalingQueue),
		newCase(uncontendedCluster, formatWorkload("main_cluster_only = true"), scalingQueue),
		newCase(uncontendedCluster, formatWorkload("python_udf = true"), scalingQueue),
		newCase(uncontendedCluster, formatWorkload(formatStatement("ddl")), scalingQueue),
		newCase(uncontendedCluster, formatWorkload(""), `queue = [{ user_groups = "other", concurrency_scaling = "auto" }, { slots = 1 }]`),
	} {
		c.RunSimulation(t).ExpectRecords(formatOutcome, "0-3600, 3600-3610")
	}
}

func TestVector33TwoScalingClustersForFiveMinutes(t *testing.T) {
	c := newCase(`node_type = "dc2.8xlarge", nodes = 10`,
		mainClusterBlocker+newClass("q", "1s", "300s", "count = 2"), `max_concurrency_scaling_clusters = 2, `+scalingQueue)
	assertCost(t, runCaseWithTopLevelKeys(t, `duration = "1h"`, c).ExpectRecords(formatOutcome, "0-3600, 2× 31-331").ExpectCell("up to 2 clusters", "cost", "$8.00"),
		"$56.00")
}

func TestVector34AnActivationBillsAMinuteAtLeast(t *testing.T) {
	runCase(t, mainClusterBlocker+newClass("q", "1s", "10s", ""), scalingQueue).ExpectCell("up to 1 cluster", "serving a run",
		"10 s").ExpectCell("up to 1 cluster", "cost", "$60.00")
}

func TestVector35CreditIsEarnedAndCapped(t *testing.T) {
	for duration, expected := range map[string]string{"24h": "1 h", "40d": "30 h"} {
		runCaseWithTopLevelKeys(t, `duration = "`+duration+`"`, newCase(uncontendedCluster, mainClusterBlocker, scalingQueue)).ExpectCell("up to 1 cluster", "credit left", expected)
	}
}

func TestBillingFollowsServingTime(t *testing.T) {
	fourHourBlocker := newClass("long", "0s", "4h", "")
	for name, c := range map[string]struct{ workload, scaling, expected string }{
		"idle time within an activation is free": {newClass("a", "0s", "50s", "") + newClass("b", "100s", "50s", ""), "", "$100.00"},
		"the minimum is per activation": {
			newClass("a", "0s", "10s", "") + newClass("b", "50s", "10s", "") + newClass("c", "500s", "10s", ""), "", "$120.00",
		},
		"opening credit pays first":          {newClass("a", "0s", "500s", ""), `credit = "3m"`, "$320.00"},
		"credit is spent only once earned":   {newClass("a", "3470s", "400s", ""), "", "$250.00"},
		"credit earned in a long activation": {newClass("a", "0s", "7200s", ""), "", "$7,020"},
	} {
		t.Run(name, func(t *testing.T) {
			runCase(t, fourHourBlocker+c.workload, "scaling = { "+c.scaling+" }, "+scalingQueue).ExpectCell("up to 1 cluster", "cost", c.expected)
		})
	}
	earlyCase := newCase(uncontendedCluster, fourHourBlocker+newClass("a", "0s", "1000s", ""), scalingQueue)
	runCaseWithTopLevelKeys(t, "duration = '4h'\nwarmup = '530s'",
		earlyCase).ExpectCell("up to 1 cluster", "cost", "$500.00").ExpectCell("up to 1 cluster", "queries", "0")
	earlyCase.RunSimulation(t).ExpectCell("up to 1 cluster", "cost", "$1,000").ExpectCell("up to 1 cluster", "if the run repeats", "$400.00")
}

func TestMainClusterIsPreferredAndClusterCountIsLimited(t *testing.T) {
	runCase(t, newClass("q", "0s", "20s", "count = 2"), scalingQueue).ExpectRecords(formatOutcome, "0-20, 20-40").ExpectRecords(formatCluster,
		"2× cluster 0").ExpectCell("up to 1 cluster", "cost", "$0.00")
	for _, config := range []string{
		scalingQueue, `mode = "auto", auto = { max_concurrency = 1 }, queue = [{ concurrency_scaling = "auto" }]`,
	} {
		runCase(t, newClass("q", "0s", "100s", "count = 5"), `max_concurrency_scaling_clusters = 2, scaling = { startup = "5s" }, `+config).
			ExpectRecords(formatOutcome, "0-100, 2× 5-105, 100-200, 105-205").ExpectRecords(formatCluster, "cluster 0, cluster 1, cluster 2, cluster 0, cluster 1")
	}
}

func TestScaledQueryDoesNotBlockOthers(t *testing.T) {
	workload := newClass("first", "0s", "1h", "") + newClass("wide", "1s", "10s", "slot_count = 2") +
		newClass("ineligible", "2s", "10s", "main_cluster_only = true")
	runCase(t, workload, `queue = [{ slots = 2, concurrency_scaling = "auto" }]`).ExpectRecords(formatOutcome, "0-3600, 2× 31-41")
}

func TestQueueUtilizationCountsOnlyOwnSlots(t *testing.T) {
	q := runCase(t, newClass("q", "0s", "2h", "count = 2"), scalingQueue).Queues[0]
	if q.GetSlotUse() != 0.5 || q.GetMemoryUse() != 0.5 {
		t.Errorf("slot use %v and memory use %v, expected 0.5 for both", q.GetSlotUse(), q.GetMemoryUse())
	}
}

func TestAUsageLimit(t *testing.T) {
	workload := newClass("long", "0s", "4h", "") + newClass("q", "0s", "100s", "count = 3")
	newUsageLimitCase := func(action string) simtest.Case {
		return newCase(uncontendedCluster, workload, `usage_limit = { amount = "2m", period = "daily", action = "`+action+`" }, `+scalingQueue)
	}
	newUsageLimitCase("log").RunSimulation(t).ExpectRecords(formatOutcome, "0-14400, 30-130, 130-230, 230-330").ExpectCell("up to 1 cluster", "usage limit reached", "1")
	newUsageLimitCase("disable").RunSimulation(t).ExpectRecords(formatOutcome, "0-14400, 30-130, 130-230, 14400-14500")
	runCaseWithTopLevelKeys(t, "duration = '4h'\nstart = '23:00'", newUsageLimitCase("disable")).ExpectRecords(formatOutcome, "0-14400, 30-130, 130-230, 3630-3730")
}

func TestAScaledQueryIsReassignedOnlyToAQueueThatScales(t *testing.T) {
	workload := newClass("long", "0s", "1h", `user_groups = "q", statement = "copy"`) + newClass("q", "1s", "30s", "")
	runCase(t, workload,
		formatTwoQueues(`timeout = "10s", concurrency_scaling = "auto"`, `concurrency_scaling = "auto"`)).ExpectRecords(formatOutcome, "0-3600, 31-61")
	runCase(t, workload, formatTwoQueues(`timeout = "10s", concurrency_scaling = "auto"`, "")).ExpectRecords(formatOutcome,
		"0-3600, 41-71").ExpectRecords(formatCluster, "2× cluster 0")
}

const (
	// eightRPUCluster has the size of a workgroup of 8 RPU.
	eightRPUCluster = `nodes = 2, cores = 8, slices = 1, memory = "64GiB"`
	eightRPUConfig  = `mode = "serverless", serverless = { base_rpu = 8 }`
)

func TestVector38ServerlessBillsAMinuteAtLeast(t *testing.T) {
	assertCost(t, newCase(eightRPUCluster, newClass("q", "0s", "10s", ""), eightRPUConfig).RunSimulation(t).ExpectRecords(formatOutcome, "0-10"), "$0.05")
}

func TestServerlessBillsWallClockBusyTime(t *testing.T) {
	// At this price a second costs a dollar.
	const config = `mode = "serverless", serverless = { base_rpu = 8, price_per_rpu_hour = 450 }`
	for expected, workload := range map[string]string{
		"$60.00":  newClass("a", "0s", "10s", "count = 2") + newClass("b", "40s", "10s", ""),
		"$90.00":  newClass("a", "0s", "10s", "") + newClass("b", "40s", "50s", ""),
		"$160.00": newClass("a", "0s", "100s", "") + newClass("b", "1h", "1s", ""),
	} {
		assertCost(t, newCase(eightRPUCluster, workload, config).RunSimulation(t), expected)
	}
}

func TestServerlessCapacity(t *testing.T) {
	newCase(eightRPUCluster, newClass("q", "0s", "40s", ""), `mode = "serverless", serverless = { base_rpu = 32 }`).RunSimulation(t).ExpectRecords(formatOutcome, "0-10")
	result := newCase(eightRPUCluster, newClass("q", "0s", "100s", "count = 3"),
		`mode = "serverless", auto = { max_concurrency = 1 }, serverless = { base_rpu = 8, max_rpu = 16, price_per_rpu_hour = 450 }`).RunSimulation(t)
	assertCost(t, result.ExpectRecords(formatOutcome, "0-100, 30-130, 100-200"), "$300.00")
	s, err := scenarios.ParseScenario(t.Context(), "case.toml",
		[]byte("cluster = { "+eightRPUCluster+" }\nconfig = [{ "+eightRPUConfig+" }]"), scenarios.Overrides{})
	if err != nil || !strings.Contains(s.Candidates[0].Cluster.String(), "8 RPU (16 cores, 2 slices, 128 GiB") {
		t.Errorf("actual scenario %+v and error %v, expected 8 RPU with 16 cores, 2 slices and 128 GiB", s, err)
	}
}
