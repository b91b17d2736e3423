package metrics_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// isWithinBucketError reports whether actual is within 0.4% of expected, the resolution of a histogram.
func isWithinBucketError(actual, expected model.Time) bool {
	return math.Abs(float64(actual-expected)) <= 0.004*float64(expected)
}

func isObjectiveMet(t *testing.T, text string, summary *metrics.Summary) bool {
	t.Helper()
	var objective metrics.Objective
	if err := objective.UnmarshalText([]byte(text)); err != nil {
		t.Fatalf("objective %q: %v", text, err)
	}
	return objective.CheckSummary(summary).Met
}

func TestHistogramMatchesSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, n := range []int{1, 2, 20, 1023, 1024, 1025, 50_000} {
		var parts [3]metrics.Histogram
		var values []model.Time
		sum := 0.0
		for range n {
			value := model.Time(r.IntN(2)) * model.Time(math.Exp(14+4*r.NormFloat64()))
			parts[r.IntN(3)].AddTime(value)
			values, sum = append(values, value), sum+value.ToSeconds()
		}
		h := &parts[0]
		h.MergeHistogram(&parts[1])
		h.MergeHistogram(&parts[2])
		slices.Sort(values)
		if h.GetMax() != values[n-1] || !(math.Abs(h.GetSum()-sum) <= 1e-9*sum) {
			t.Errorf("%d values: max %d and sum %v, expected %d and %v", n, h.GetMax(), h.GetSum(), values[n-1], sum)
		}
		var iteratedCount, aboveCount int64
		limit := values[n*3/4]
		for value, count := range h.IterateValues() {
			if iteratedCount += count; value > limit {
				aboveCount += count
			}
		}
		if iteratedCount != int64(n) || h.CountAbove(limit) != aboveCount {
			t.Errorf("%d values: iterated over %d with %d above %d, and CountAbove is %d", n, iteratedCount, aboveCount, limit, h.CountAbove(limit))
		}
		for percent := 1; percent < 100; percent++ {
			actual, expected := h.GetQuantile(float64(percent)/100), values[(n*percent+99)/100-1]
			if !isWithinBucketError(actual, expected) {
				t.Errorf("%d values: p%d is %d, expected %d", n, percent, actual, expected)
			}
		}
	}
}

func TestIncompleteQueryHasInfiniteResponseTime(t *testing.T) {
	s := &metrics.Summary{Replications: 1, Classes: []metrics.Class{{Name: "a.b"}}}
	class := &s.Classes[0]
	class.Ended[model.Completed], class.Ended[model.Cancelled], class.Queued = 97, 3, 100
	for range 97 {
		class.Wait.AddTime(4 * model.Second)
		class.Run.AddTime(model.Second)
		class.Response.AddTime(5 * model.Second)
	}
	for text, expected := range map[string]bool{
		"a.b.response.p95 <= 5s": true, "a.b.response.p95 < 5s": false, "a.b.response.p99 < 1h": false, "a.b.wait.mean < 1h": false,
		"a.b.run.max < 1h": false, "a.b.completed > 96%": true, "a.b.queued < 50%": false, "total.response.p50 < 1h": false,
	} {
		if actual := isObjectiveMet(t, text, s); actual != expected {
			t.Errorf("%s: Met = %v, expected %v", text, actual, expected)
		}
	}
	for _, text := range []string{
		"", "a.response < 1s", "a.response.p97 < 1s", "a.response.p95 < 60", "a.response.p95 > 1s", "a.spilled < 5", "a.cost < 5",
	} {
		if err := new(metrics.Objective).UnmarshalText([]byte(text)); err == nil {
			t.Errorf("UnmarshalText(%q) succeeded, expected an error", text)
		}
	}
}

func TestUserCancelledQueryIsExcludedFromObjectives(t *testing.T) {
	s := &metrics.Summary{Replications: 1}
	s.Total.Ended[model.Completed], s.Total.Ended[model.Cancelled] = 1, 1
	s.Total.Response.AddTime(model.Second)
	for reason, expected := range map[string]bool{sim.CancelledByUser: true, "timeout": false} {
		s.Total.Reasons = map[metrics.Reason]int64{{Outcome: model.Cancelled, Text: reason}: 1}
		for _, text := range []string{"response.max < 2s", "completed >= 100%"} {
			if actual := isObjectiveMet(t, text, s); actual != expected {
				t.Errorf("reason %q, %s: Met = %v, expected %v", reason, text, actual, expected)
			}
		}
	}
}

// Merged histograms share their buckets, so each must stay correct whatever is added to the others later.
func TestMergedHistogramsAreIndependent(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var histograms [4]metrics.Histogram
	var values [len(histograms)][]model.Time
	for step := range 60 {
		target, source := r.IntN(len(histograms)), r.IntN(len(histograms))
		if target != source && len(values[source]) < 20_000 {
			histograms[target].MergeHistogram(&histograms[source])
			values[target] = append(values[target], values[source]...)
		}
		for range 1100 {
			value := model.Time(1 + math.Exp(10+float64(source)+r.NormFloat64()))
			histograms[source].AddTime(value)
			values[source] = append(values[source], value)
		}
		if i := r.IntN(len(histograms)); step%5 == 4 && len(values[i]) > 0 {
			slices.Sort(values[i])
			actual, expected := histograms[i].GetAtRank(int64(len(values[i])/2+1)), values[i][len(values[i])/2]
			if histograms[i].GetCount() != int64(len(values[i])) || !isWithinBucketError(actual, expected) {
				t.Fatalf("step %d: the median of %d values is %d, expected %d of %d", step, histograms[i].GetCount(), actual, expected, len(values[i]))
			}
		}
	}
}

func TestWeightedSampleEqualsRepeatedSamples(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	var weighted, repeated metrics.Histogram
	for range 500 {
		value, weight := model.Time(r.IntN(2))*model.Time(math.Exp(14+2*r.NormFloat64())), r.Int64N(9)
		weighted.AddWeightedTime(value, weight)
		for range weight {
			repeated.AddTime(value)
		}
		actual, expected := weighted.GetQuantile(0.9), repeated.GetQuantile(0.9)
		if weighted.GetCount() != repeated.GetCount() || weighted.GetSum() != repeated.GetSum() || !isWithinBucketError(actual, expected) {
			t.Fatalf("actual p90 %d of %d values, expected %d of %d", actual, weighted.GetCount(), expected, repeated.GetCount())
		}
	}
}
