package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"wlmsim/scenarios/vendortest"
)

func TestPrintedThroughputEqualsConcurrencyTimesPerformance(t *testing.T) {
	identityPattern := regexp.MustCompile(`Throughput ([\d.]+)/(\w) = concurrency ([\d.]+) × performance ([\d.]+)/(\w)`)
	directory := t.TempDir()
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := fmt.Sprintf(`duration = "10m"
warmup = "%ds"
replications = %d
cluster = { node_type = "ra3.4xlarge", nodes = 2 }
workload = [
  { name = "open", rate = "%d/m", work = { dist = "exponential", mean = "%dms" } },
  { name = "closed", clients = %d, think = "20s", work = "1s" },
  { name = "batch", at = "0s", count = %d, work = "20s" },
]
config = [{ queue = [{ slots = %d, timeout = "%ds" }] }]`,
			r.IntN(500), 1+r.IntN(3), 1+r.IntN(90), 100+r.IntN(5000), 1+r.IntN(9), 1+r.IntN(20), 1+r.IntN(8), 10+r.IntN(100))
		stdout, stderr, _ := runWlmsim(t, "run", vendortest.WriteFile(t, directory, "random.toml", text), "--detail")
		terms := identityPattern.FindStringSubmatch(strings.ReplaceAll(strings.Join(strings.Fields(stdout), " "), ",", ""))
		if terms == nil {
			t.Fatalf("seed %d: no identity in %s%s", seed, stdout, stderr)
		}
		parseTerm := func(i int) float64 { value, _ := strconv.ParseFloat(terms[i], 64); return value }
		// Each term has three significant digits.
		if terms[2] != terms[5] || !(math.Abs(parseTerm(3)*parseTerm(4)/parseTerm(1)-1) <= 0.015) {
			t.Errorf("seed %d: the two sides of %q differ in unit or by more than 1.5%%", seed, terms[0])
		}
	}
}
