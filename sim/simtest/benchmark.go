package simtest

import (
	"testing"

	"wlmsim/sim/metrics"
)

// MeasureTimePerQuery calls runSimulation in the benchmark's loop, and reports the elapsed time as "ns/query".
func MeasureTimePerQuery(b *testing.B, runSimulation func() (*metrics.Summary, error)) {
	b.Helper()
	var queryCount int64
	for b.Loop() {
		summary, err := runSimulation()
		if err != nil {
			b.Fatal(err)
		}
		queryCount += summary.Total.CountArrived()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(queryCount), "ns/query")
}
