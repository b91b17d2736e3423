package redshift_test

import (
	"testing"

	"wlmsim/sim/metrics"
	"wlmsim/sim/simtest"
)

const benchmarkWorkload = `
	{ name = "reports", rate = "60/h", work = { dist = "lognormal", mean = "10s", cv = 1 }, memory = { dist = "lognormal", mean = "15GiB", cv = 0.6 } },
	{ name = "imports", statement = "copy", rate = "120/h", work = { dist = "lognormal", mean = "4s", cv = 0.5 }, memory = { dist = "lognormal", mean = "4GiB", cv = 0.5 } },
	{ name = "bi", rate = "2400/h", work = { dist = "lognormal", mean = "0.4s", cv = 1 }, memory = { dist = "lognormal", mean = "2GiB", cv = 1 } },
	{ name = "adhoc", rate = "900/h", work = { dist = "lognormal", mean = "2s", cv = 2 }, memory = { dist = "lognormal", mean = "6GiB", cv = 1 } }`

// BenchmarkMechanisms times one busy workload under each mechanism. Compare them with "slots".
func BenchmarkMechanisms(b *testing.B) {
	formatManualConfig := func(adhocSettings, defaultSettings string) string {
		return `queue = [{ user_groups = ["reports", "imports"], slots = 3, memory_percent = 30 },
			{ user_groups = "adhoc", slots = 4, memory_percent = 20, ` + adhocSettings + ` },
			{ user_groups = "adhoc", slots = 3, memory_percent = 30 }, { slots = 5, memory_percent = 20, ` + defaultSettings + ` }]`
	}
	for _, c := range [][2]string{
		{"slots", formatManualConfig("", "")},
		{"hops", formatManualConfig(`timeout = "10s"`, "")},
		{
			"rules", formatManualConfig(formatRules(formatRule("a", `"query_execution_time > 10"`, "hop"),
				formatRule("b", `"query_temp_blocks_to_disk > 5000"`, "log")), ""),
		},
		{"sqa", "short_query_queue = true, " + formatManualConfig("", "")},
		{"scaling", formatManualConfig(`concurrency_scaling = "auto"`, `concurrency_scaling = "auto"`)},
		{"auto", `mode = "auto"`},
		{
			"priorities", `mode = "auto", queue = [{ user_groups = ["reports", "imports"], priority = "low" }, { user_groups = "adhoc" }, { priority = "high" }]`,
		},
	} {
		b.Run(c[0], func(b *testing.B) {
			benchmarkCase := newCase(`node_type = "ra3.4xlarge", nodes = 4, slices = 8`, benchmarkWorkload, c[1])
			benchmarkCase.Top = `duration = "100h"`
			s := benchmarkCase.RequireScenario(b)
			x := simtest.NewExperiment(b, s)
			simtest.MeasureTimePerQuery(b, func() (*metrics.Summary, error) { return x.RunReplication(b.Context(), s.Candidates[0], 0, nil) })
		})
	}
}
