package redshift_test

import (
	"testing"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/sim/simtest"
)

const exactSQA = `short_query_queue = true, short_query_limit = "5s", sqa = { estimate_error = 1, slots = 1 }, `

var queueBlocker = newClass("long", "0s", "100s", "")

func TestVector27OnlyWaitingReadsAreAccelerated(t *testing.T) {
	workload := queueBlocker + newClass("insert", "1s", "1s", formatStatement("insert")) + newClass("select", "2s", "2s", "count = 2") +
		newClass("later", "200s", "2s", "")
	for _, config := range []string{
		`queue = [{ name = "q", slots = 1 }]`, `mode = "auto", auto = { max_concurrency = 1 }, queue = [{ name = "q" }]`,
	} {
		runCase(t, workload, exactSQA+config).ExpectRecords(formatOutcome, "0-100, 100-101, 2-4, 4-6, 200-202").ExpectRecords(formatQueue, "2× q, 2× Short query queue, q")
	}
}

func TestVector28AnOverrunIsEvictedToItsFirstQueue(t *testing.T) {
	// An inaccurate predictor classifies some of these 60 s queries as short.
	const config = `short_query_queue = true, short_query_limit = "5s", sqa = { estimate_error = 100, slots = 50 },
		queue = [{ name = "first", user_groups = "q", slots = 1 }, { user_groups = "q", name = "second" }, {}]`
	result := runCase(t, newClass("q", "0s", "60s", "count = 20"), config).ExpectRecords(formatQueue, "20× first")
	evictedCount, lastUnevictedStart, firstEvictedStart := 0, model.Time(0), model.Never
	for _, r := range result.Records {
		if r.Wasted != 5*model.Second*model.Time(r.Restarts) || r.Restarts > 1 || r.End-r.Began != model.Minute {
			t.Errorf("%d restarts wasted %v, and the last attempt took %v, expected at most 1 restart of 5 s and then 1 min",
				r.Restarts, r.Wasted, r.End-r.Began)
		}
		if evictedCount += r.Restarts; r.Restarts > 0 {
			firstEvictedStart = min(firstEvictedStart, r.Began)
		} else {
			lastUnevictedStart = max(lastUnevictedStart, r.Began)
		}
	}
	if evictedCount == 0 || firstEvictedStart < lastUnevictedStart {
		t.Errorf("%d were evicted and the first began at %v, expected at least 1 and not before %v", evictedCount, firstEvictedStart, lastUnevictedStart)
	}
	result.ExpectCell("short queries", "evicted", textfmt.FormatCount(int64(evictedCount)))
}

func TestVector29TheShortQueryLimitIsNoTimeout(t *testing.T) {
	result := runCase(t, newClass("q", "0s", "60s", "count = 6"), exactSQA+`queue = [{ slots = 5 }]`).ExpectRecords(formatOutcome, "5× 0-60, 60-120").
		ExpectRecords(formatQueue, "6× Default queue")
	result.ExpectCell("short queries", "limit at the end", "5 s")
}

func TestTheDynamicLimitFollowsAWSsRecommendation(t *testing.T) {
	for longer, expected := range map[string]string{"7s": "9 s", "0.1s": "2 s", "10m": "20 s"} {
		workload := `{ name = "a", every = "3m", work = "0.1s" }, { name = "b", every = "3m", work = "` + longer + `" }`
		runCase(t, workload, `short_query_queue = true`).ExpectCell("short queries", "limit at the end", expected)
	}
}

func TestPredictorErrorMatchesSetting(t *testing.T) {
	// Half of all predictions are within the factor, so a quarter are too low by more than it.
	const config = `short_query_queue = true, short_query_limit = "5s", queue = [{ slots = 1 }]`
	records := runCase(t, newClass("long", "0s", "5h", "")+`{ name = "q", every = "6s", work = "8s" }`, config).Records
	share := computeShare(records, func(r simtest.Record) bool { return r.Restarts > 0 })
	simtest.AssertNear(t, "evicted share of queries of 1.6 times the limit", share, 0.25, 0.03)
}

func TestPredictorAdaptsToContention(t *testing.T) {
	// With three concurrent queries a 2 s query takes 8 s. The predictor then excludes it from SQA, but still admits a 1 s query.
	workload := newClass("long", "0s", "5h", "count = 3") +
		`{ name = "two", every = "1m", from = "20m", work = "2s" }, { name = "one", every = "1m", from = "10s", work = "1s" }`
	result := newCase(oneCoreCluster, workload, exactSQA+`queue = [{ slots = 3 }]`).RunSimulation(t)
	result.ExpectCell("short queries", "taken", "240").ExpectCell("short queries", "evicted", "0")
}

func computeShare(records []simtest.Record, predicate func(simtest.Record) bool) float64 {
	n := 0
	for _, r := range records {
		if predicate(r) {
			n++
		}
	}
	return float64(n) / float64(len(records))
}
