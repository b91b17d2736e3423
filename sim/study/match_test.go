package study_test

import (
	"fmt"
	"math"
	"testing"

	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

// serialTrace is three queries that ran one after another in one slot.
const serialTrace = "arrival,wait_s,run_s\n0,0,10\n0,10,10\n0,20,10\n"

func TestMismatchedReplayGivesNoVerdict(t *testing.T) {
	for slotCount, isMatchExpected := range map[int]bool{1: true, 3: false} {
		x := newReplayExperiment(t, serialTrace, sharedCoreCluster+formatSingleQueueConfig("base", slotCount, "")+formatSingleQueueConfig("other", 2, ""))
		x.Objectives = []metrics.Objective{{Scope: metrics.Total, Measure: "response", Statistic: metrics.Mean, Limit: 1000}}
		results := runCandidates(t, x)
		verdict, check := x.CompareResults(results[0], results[1])[0][study.MeanWait].Verdict, results[1].Checks[0]
		if x.MatchesRecording() != isMatchExpected || check.Met != isMatchExpected || check.Unknown == isMatchExpected ||
			(verdict == study.Unknown) == isMatchExpected {
			t.Errorf("%d slots: match %v, verdict %v, check %+v", slotCount, x.MatchesRecording(), verdict, check)
		}
		if mismatch := x.Replay.Mismatch; mismatch != nil && mismatch.GetLikelyCause() != replay.ExcessCapacity {
			t.Errorf("%d slots: cause %v, expected ExcessCapacity", slotCount, mismatch.GetLikelyCause())
		}
	}
}

func TestAutoWLMWaitsAreReproducedWithoutMemoryNeeds(t *testing.T) {
	const config = smallCluster + "[[config]]\nname = \"base\"\nmode = \"auto\"\n"
	for seed := range 3 {
		path := recordScenario(t, fmt.Sprintf(`duration = "6h"
seed = %d
workload = [
  { name = "small", rate = "200/h", work = { dist = "lognormal", mean = "3s", cv = 1 }, memory = "300MiB" },
  { name = "large", every = "30m", count = 10, work = { dist = "lognormal", mean = "40s", cv = 0.5 },
    memory = { dist = "lognormal", mean = "9GiB", cv = 0.5 } },
]
`, 10+seed)+config)
		x := newReplayExperiment(t, removeMemoryNeeds(t, path), config)
		total := &x.Replay.Score.Total
		if !x.MatchesRecording() || total.Recorded.Wait.GetMean() < 0.2*total.Recorded.Response.GetMean() {
			t.Errorf("seed %d: mismatch %+v, recorded wait %v", seed, x.Replay.Mismatch, total.Recorded.Wait.GetMean())
		}
		assertWithin(t, "mean wait", total.Predicted.Wait.GetMean(), total.Recorded.Wait.GetMean(), 0.1)
	}
}

func TestFittedConstantsApplyToOtherConfigs(t *testing.T) {
	const load = "duration = \"4h\"\nworkload = [{ name = \"q\", every = \"10m\", count = 30, work = { dist = \"lognormal\", mean = \"9s\", cv = 0.5 } }]\n"
	const scaling = "queue = [{ slots = 3, concurrency_scaling = \"auto\" }]\n"
	for _, c := range []struct {
		config, hiddenSetting, name string
		expected                    float64
	}{
		{"mode = \"auto\"\n", "auto = { max_concurrency = 7 }\n", "auto.max_concurrency", 7},
		{scaling, "max_concurrency_scaling_clusters = 3\n", "max_concurrency_scaling_clusters", 3},
		{scaling, "scaling = { startup = \"120s\" }\n", "scaling.startup", 120},
	} {
		config := smallCluster + "[[config]]\nname = \"base\"\n" + c.config
		path := recordScenario(t, load+config+c.hiddenSetting)
		x := parseRecordedScenario(t, path, "base", config+"[[config]]\nname = \"other\"\nstatement_timeout = \"9h\"\n"+c.config)
		if actual := x.Replay.Constants[c.name]; actual != c.expected {
			t.Errorf("%s is %v, expected %v", c.name, actual, c.expected)
		}
		assertWithin(t, c.name+": mean wait of another config", runCandidates(t, x)[1].Total.Wait.GetMean(), x.Replay.Score.Total.Recorded.Wait.GetMean(), 0.03)
	}
}

func TestPredictionIntervalsWidenAwayFromTheRecording(t *testing.T) {
	const load = "duration = \"8h\"\nworkload = [{ name = \"q\", rate = \"150/h\", work = { dist = \"lognormal\", mean = \"15s\", cv = 0.3 } }]\n"
	configs := smallCluster + formatSingleQueueConfig("base", 4, "") + formatSingleQueueConfig("near", 5, "") +
		formatSingleQueueConfig("far", 4, "cluster = { nodes = 4 }")
	groundTruth := simtest.ParseExperiment(t, "replications = 1\n"+load+configs)
	path, _ := recordRun(t, groundTruth)
	trueResults, previousWidth := runCandidates(t, groundTruth), 0.0
	for i, r := range runCandidates(t, parseRecordedScenario(t, path, "base", configs)) {
		interval, trueMean := r.GetPrediction(0).Mean, trueResults[i].Total.Response.GetMean()
		width := math.Log(interval.High / interval.Low)
		if !(interval.Low*0.999 <= trueMean && trueMean <= interval.High*1.001 && width >= previousWidth) || (r.Members == nil) != (i == 0) {
			t.Errorf("%s: interval %v with %d members, truth %v, previous width %v", r.Name, interval, len(r.Members), trueMean, previousWidth)
		}
		previousWidth = width
	}
}

func TestRemovingTimeoutGivesUnknownResult(t *testing.T) {
	const load = `duration = "8h"
workload = [{ name = "quick", rate = "300/h", work = { dist = "lognormal", mean = "1s", cv = 0.5 } }, { name = "runaway", rate = "12/h", work = "2m" }]
objectives = ["quick.response.mean < 3s"]
`
	configs := smallCluster + formatSingleQueueConfig("base", 4, "") + "timeout = \"10s\"\n" + formatSingleQueueConfig("no timeout", 4, "")
	groundTruth := simtest.ParseExperiment(t, load+configs)
	path, _ := recordRun(t, groundTruth)
	x := parseRecordedScenario(t, path, "base", configs)
	x.Objectives = groundTruth.Objectives
	results := runCandidates(t, x)
	for _, effect := range study.GroupEffects(results[0], x.CompareResults(results[0], results[1]))[study.Unknown] {
		if noTimeoutResult := results[1]; effect.Class == "quick" && noTimeoutResult.Checks[0].Unknown && noTimeoutResult.Measurement == study.MeasureCensoredWork {
			return
		}
	}
	t.Errorf("expected an unknown effect and objective for quick, with MeasureCensoredWork; check %+v", results[1].Checks[0])
}

// One incident holds most of the change, so Student's interval alone includes zero.
func TestConcentratedSlowdownIsWorse(t *testing.T) {
	const load = `duration = "10h"
workload = [{ name = "tiles", every = "5m", count = 4, work = "1s" }, { name = "extract", at = "5h", work = "20m" }]
`
	configs := smallCluster + formatSingleQueueConfig("base", 5, "") + formatSingleQueueConfig("one", 1, "")
	path := recordScenario(t, load+configs)
	x := parseRecordedScenario(t, path, "base", configs)
	results := runCandidates(t, x)
	if d := x.CompareResults(results[0], results[1])[0][study.MeanResponse]; d.Verdict != study.Worse || d.Margin < d.GetChange() {
		t.Errorf("expected Worse with a margin above the change: %+v", d)
	}
	if d := x.CompareResults(results[1], results[0])[0][study.MeanResponse]; d.Verdict != study.Better || d.GetLow() <= -d.Base {
		t.Errorf("expected Better with an interval that starts above -100%%: %+v", d)
	}
}

// assertMeanResponseVerdict checks the verdict on the total mean response of the second config of x against the first.
func assertMeanResponseVerdict(t *testing.T, x *study.Experiment, expected study.Verdict) {
	t.Helper()
	results := runCandidates(t, x)
	if actual := x.CompareResults(results[0], results[1])[0][study.MeanResponse].Verdict; actual != expected {
		t.Errorf("actual verdict %v, expected %v", actual, expected)
	}
}

func TestServerlessSizesShareAProcessor(t *testing.T) {
	x := simtest.ParseExperiment(t, `duration = "1h"
cluster = { node_type = "ra3.xlplus", nodes = 4 }
workload = [{ name = "q", every = "1m", work = "0s" }]
config = [{ name = "a", mode = "serverless", serverless = { base_rpu = 8 } }, { name = "b", mode = "serverless", serverless = { base_rpu = 16 } }]
`)
	assertMeanResponseVerdict(t, x, study.Same)
}

func TestAnotherNodeFamilyIsUnknown(t *testing.T) {
	x := simtest.ParseExperiment(t, `duration = "1h"
cluster = { node_type = "ra3.xlplus", nodes = 4 }
workload = [{ name = "q", rate = "60/h", work = "30s" }]
config = [{ name = "ra3" }, { name = "rg", cluster = { node_type = "rg.xlarge" } }]
`)
	assertMeanResponseVerdict(t, x, study.Unknown)
}
