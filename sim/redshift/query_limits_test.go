package redshift_test

import (
	"fmt"
	"testing"

	"wlmsim/model"
	"wlmsim/sim/simtest"
)

func TestServerlessLimitAppliesInEveryQueue(t *testing.T) {
	workload := newClass("a", "0s", "100s", `user_roles = "loader"`) + newClass("b", "0s", "100s", "")
	runCase(t, workload, `mode = "serverless", query_limits = "query_execution_time > 15", queue = [{ name = "etl", user_roles = "loader" }]`).
		ExpectRecords(formatReason, `2× aborted by rule "max_query_execution_time"`)
}

func TestServerlessLastQueueTakesOnlyItsRoles(t *testing.T) {
	workload := newClass("a", "0s", "1s", `user_roles = "loader"`) + newClass("b", "0s", "1s", "")
	runCase(t, workload, `mode = "serverless", queue = [{ name = "etl", user_roles = "loader" }]`).ExpectRecords(formatQueue, "etl, Default queue")
}

func TestServerlessSettingsAreValidated(t *testing.T) {
	for config, expected := range map[string]string{
		`mode = "serverless", queue = [{ rule = [{ name = "r", predicate = "query_cpu_time > 1", action = "abort" }] }]`: "error: no metric query_cpu_time",
		`mode = "serverless", query_limits = "query_execution_time < 5"`:                                                 "error: a maximum above 0",
		`mode = "serverless", serverless = { price_performance_target = 50 }`:                                            "warning: is not simulated",
		`mode = "serverless", usage_limit = { amount = "1h" }`:                                                           "error: has rpu_hours and no amount",
		`mode = "serverless", query_limits = "query_execution_time > 5", queue = [{ user_roles = "a" }]`:                 "warning: AWS accepts only one of them",
		`query_limits = "query_execution_time > 5"`:                                                                      "error: only a Serverless workgroup",
	} {
		newCase(uncontendedCluster, "", config).AssertDiagnostic(t, expected)
	}
}

// At 8 RPU, 2 RPU-hours are 15 minutes of billed time, which the first query exceeds.
func TestServerlessUsageLimitRejectsQueriesUntilTheNextPeriod(t *testing.T) {
	workload := newClass("a", "0s", "20m", "") + newClass("b", "10m", "1s", "") + newClass("c", "16m", "1s", "") + newClass("d", "25h", "1s", "")
	for action, expected := range map[string]string{"disable": "2× false, true, false", "log": "4× false"} {
		c := newCase(`nodes = 1, cores = 16, slices = 1, memory = "128GiB"`, workload,
			`mode = "serverless", serverless = { base_rpu = 8 }, usage_limit = { rpu_hours = 2, period = "daily", action = "`+action+`" }`)
		c.Top = `duration = "26h"`
		c.RunSimulation(t).ExpectRecords(func(r simtest.Record) string { return fmt.Sprint(r.Outcome == model.Rejected) }, expected)
	}
}

func TestAssumedServerlessCapacityIsReported(t *testing.T) {
	for config, expected := range map[string]string{
		`mode = "serverless"`: "warning: default of 128 RPU",
		`mode = "serverless", serverless = { base_rpu = 32, max_rpu = 80 }`: "warning: stops at 64 RPU",
	} {
		newCase(uncontendedCluster, newClass("a", "0s", "1s", ""), config).AssertDiagnostic(t, expected)
	}
}
