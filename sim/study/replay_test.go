package study_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/generic"
	"wlmsim/scenarios"
	"wlmsim/sim/metrics"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

// sharedCoreCluster is a cluster on which two queries each run at half speed, and a GiB spilled takes 2 s.
const sharedCoreCluster = `[cluster]
nodes = 1
cores = 1
wlm_memory = "10GiB"
disk_per_second = "1GiB"
[model]
sharing = "ideal"
`

func newReplayExperiment(t *testing.T, rows, extraTOML string) *study.Experiment {
	t.Helper()
	return parseRecordedScenario(t, writeTraceFile(t, []byte(rows)), "base", extraTOML)
}

func TestWorkMatchesManualCalculation(t *testing.T) {
	for name, c := range map[string]struct {
		rows     string
		expected []float64
	}{
		"contention is subtracted":                      {"arrival,run_s\n0,10\n4,2\n", []float64{9, 1}},
		"queue wait is not run time":                    {"arrival,wait_s,run_s\n0,0,10\n4,6,2\n", []float64{10, 2}},
		"lock wait is not run time":                     {"arrival,lock_s,run_s\n0,0,10\n4,5,2\n", []float64{9.5, 1.5}},
		"an aborted attempt contends":                   {"id,arrival,wait_s,run_s,lost_s,lost_after_s\na,0,0,10,,\nb,4,7,5,2,1\n", []float64{9, 3}},
		"an aborted attempt contends during lock wait":  {"id,arrival,lock_s,run_s,lost_s\na,0,0,10,\nb,4,9,3,2\n", []float64{9, 3}},
		"separate clusters do not contend":              {"arrival,cluster,run_s\n0,,10\n4,added,2\n", []float64{10, 2}},
		"work_s overrides run_s, which still contends":  {"arrival,work_s,run_s\n0,,10\n4,7,2\n", []float64{9, 7}},
		"recorded spill time is subtracted":             {"arrival,run_s,spill_mb\n0,10,1024\n", []float64{8}},
		"spill time implied by memory_mb is subtracted": {"arrival,run_s,memory_mb\n0,10,4096\n", []float64{6}},
		"a missing run time is the template's median, else the class's": {
			"arrival,class,template,run_s\n0,a,x,1\n10,a,x,2\n20,a,x,9\n30,a,y,8\n40,a,x,\n50,a,z,\n", []float64{1, 2, 9, 8, 2, 5},
		},
		"a censored run time is a lower bound": {
			"arrival,template,run_s,status\n0,x,1,\n100,x,20,\n200,x,30,\n300,x,10,unfinished\n400,x,40,unfinished\n500,x,0,rejected\n",
			[]float64{1, 20, 30, 25, 80, 20},
		},
		"a failed query's run time is not a lower bound": {"arrival,template,run_s,status\n0,x,20,\n100,x,1,failed\n", []float64{20, 1}},
	} {
		var actual []float64
		for _, q := range newReplayExperiment(t, c.rows, sharedCoreCluster+formatSingleQueueConfig("base", 5, "")).Load.Replay.Queries {
			actual = append(actual, q.Work.ToSeconds())
		}
		if diff := cmp.Diff(c.expected, actual); diff != "" {
			t.Errorf("%s: work differs:\n%s", name, diff)
		}
	}
}

func TestASpillIsNoLongerThanItsQuery(t *testing.T) {
	s := newReplayExperiment(t, "arrival,run_s,spill_mb\n0,10,10240\n", sharedCoreCluster+formatSingleQueueConfig("base", 5, ""))
	assertWithin(t, "spill cost", generic.GetOrDefault(s.Model.SpillCost, 1), 0.25, 1e-6)
	assertWithin(t, "replayed response", runCandidates(t, s)[0].Total.Response.GetMean(), 10, 1e-6)
}

func TestMemoryNeed(t *testing.T) {
	rows := "arrival,template,run_s,spill_mb\n0,big,20,1024\n100,big,20,1024\n200,big,,\n"
	for i := range 100 {
		rows += fmt.Sprintf("%d,small,20,0\n", 300+100*i)
	}
	s := newReplayExperiment(t, rows, sharedCoreCluster+formatSingleQueueConfig("base", 5, "")+formatSingleQueueConfig("narrow", 20, ""))
	if count := len(s.Load.Replay.Queries); count != 103 {
		t.Fatalf("the replay has %d queries, expected 103", count)
	}
	for i, q := range s.Load.Replay.Queries {
		if i < 3 && q.Memory != 3*model.GiB || i >= 3 && (q.Memory <= 0 || q.Memory > 2*model.GiB) {
			t.Errorf("query %d needs %v, expected 3 GiB for the first three and at most 2 GiB for the rest", i, q.Memory)
		}
	}
	results := runCandidates(t, s)
	if baselineSpills, narrowSlotSpills := results[0].Total.Spilled, results[1].Total.Spilled; baselineSpills != 3 ||
		narrowSlotSpills < 20 || narrowSlotSpills > 100 {
		t.Errorf("%d queries spill with 5 slots and %d with 20; expected 3, and 20 to 100", baselineSpills, narrowSlotSpills)
	}
	if s.Replay.MemoryEvidence {
		t.Error("memory needs that were nearly all imputed count as evidence")
	}
}

// formatSingleTemplateTrace returns a trace of one template, in which row i has the run time getRunTime(i) and the interarrival time getInterval(i).
func formatSingleTemplateTrace(template string, getRunTime, getInterval func(i int) float64) string {
	rows, arrival := "arrival,template,run_s\n", 0.0
	for i := range 200 {
		arrival += getInterval(i)
		rows += fmt.Sprintf("%v,%s,%v\n", arrival, template, getRunTime(i))
	}
	return rows
}

func TestUnidentifiedParametersKeepTheirDefaults(t *testing.T) {
	getVariedRunTime := func(i int) float64 { return 5 + float64(i%7) }
	for expected, rows := range map[calibrate.Basis]string{
		calibrate.NoRepeats: formatSingleTemplateTrace("", getVariedRunTime, func(i int) float64 { return float64(i % 9) }),
		calibrate.NoOverlap: formatSingleTemplateTrace("x", getVariedRunTime, func(int) float64 { return 20 }),
	} {
		s := newReplayExperiment(t, rows, smallCluster+formatSingleQueueConfig("base", 10, ""))
		if s.Replay.Fit.Basis != expected || s.Model.Contention != nil || s.Model.Coherency != nil ||
			!strings.Contains(fmt.Sprint(s.Warnings), "keeps its defaults") {
			t.Errorf("expected basis %v, actual %+v and warnings %q", expected, s.Replay.Fit, s.Warnings)
		}
	}
}

func TestSpecifiedParameterIsNotFitted(t *testing.T) {
	path := recordScenario(t, formatBurstyWorkload("%q", "")+"[model]\ncontention = 0.9\ncoherency = 0\n"+smallCluster+formatSingleQueueConfig("base", 10, ""))
	s := parseRecordedScenario(t, path, "base", "[model]\ncoherency = 0\n"+smallCluster+formatSingleQueueConfig("base", 10, ""))
	if assertWithin(t, "contention", *s.Model.Contention, 0.9, 0.01); *s.Model.Coherency != 0 {
		t.Errorf("coherency = %v, expected 0", *s.Model.Coherency)
	}
	scenario, err := s.Scenario.ApplySettings(t.Context(), 0, []scenarios.Setting{{Key: "model.contention", Value: "0.4"}, {Key: "default.slots", Value: "2"}})
	if err != nil {
		t.Fatal(err)
	}
	varied := simtest.NewExperiment(t, scenario)
	if *varied.Model.Contention != 0.4 || varied.Replay.Input.Candidate != s.Replay.Input.Candidate || varied.Replay.Rows.Work <= s.Replay.Rows.Work {
		t.Errorf("a varied contention model gave contention %v and %+v", *varied.Model.Contention, varied.Replay.Rows)
	}
}

func TestIntensitiesMatchManualCalculation(t *testing.T) {
	s := newReplayExperiment(t, "arrival,template,work_s\n0,heavy,10\n0,light,4\n",
		"[model]\ncontention = 0.5\ncoherency = 0\nserial = 0.25\n"+smallCluster+formatSingleQueueConfig("base", 5, "")+
			formatSingleQueueConfig("twice", 5, "cluster = { nodes = 4 }"))
	s.Load.Replay.Intensities = []model.Intensity{model.TypicalIntensity, {LoadFactor: 2, Sensitivity: 1}, {LoadFactor: 1, Sensitivity: 0.5}}
	// Together both take 1.5 times as long. On twice the nodes, the light one keeps half of its time
	// alone and the heavy one a quarter, so their times per unit of work are 1 and 0.875, and then the heavy one's is 0.625.
	for config, expected := range [][]float64{{12, 6}, {4 + (10-4/0.875)*0.625, 4}} {
		records, _ := simtest.RunChecked(t, s, s.Scenario.Candidates[config])
		if count := len(records); count != len(expected) {
			t.Fatalf("%d queries ended, expected %d", count, len(expected))
		}
		for i, r := range records {
			assertWithin(t, fmt.Sprintf("config %d, end of query %d", config, i), r.End.ToSeconds(), expected[i], 1e-6)
		}
	}
}

func TestCalibrationRecoversIntensities(t *testing.T) {
	random, arrival, rows := rand.New(rand.NewPCG(1, 2)), 0.0, "arrival,template,work_s\n"
	for i := range 1500 {
		arrival += 9 * random.ExpFloat64()
		rows += fmt.Sprintf("%v,t%d,%v\n", arrival, i%3, float64(3+2*(i%3))*math.Exp(0.05*random.NormFloat64()))
	}
	config := smallCluster + formatSingleQueueConfig("base", 20, "")
	groundTruth := newReplayExperiment(t, rows, "[model]\ncontention = 0.6\ncoherency = 0\n"+config)
	expected := []model.Intensity{
		model.TypicalIntensity, {LoadFactor: 0.5, Sensitivity: 1.4}, {LoadFactor: 1, Sensitivity: 0.4}, {LoadFactor: 1.3, Sensitivity: 1},
	}
	groundTruth.Load.Replay.Intensities = expected
	path, _ := recordRun(t, groundTruth)
	s := parseRecordedScenario(t, path, "base", config)
	actual, names := s.Load.Replay.Intensities, s.Load.Replay.Recording.Templates
	if actual == nil {
		t.Fatal("no intensities were fitted")
	}
	for i := range 3 {
		for j := range 3 {
			delayed, concurrent := actual[slices.Index(names, fmt.Sprint("t", i))], actual[slices.Index(names, fmt.Sprint("t", j))]
			assertWithin(t, fmt.Sprintf("delay of t%d by t%d", i, j), *s.Model.Contention*delayed.Sensitivity*concurrent.LoadFactor,
				0.6*expected[i+1].Sensitivity*expected[j+1].LoadFactor, 0.08)
		}
	}
	score := scoreReplay(t, s)
	assertWithin(t, "replayed over recorded", score.Total.GetMedianQError(), 1, 0.005)
}

// Each seed is another day of one workload, so the mean change over all of them approximates the true change.
func TestIntervalsOnARecordingCoverOtherDays(t *testing.T) {
	const dayCount = 300
	configs := smallCluster + formatSingleQueueConfig("base", 2, "") + formatSingleQueueConfig("wide", 8, "")
	var differences [study.MeanWait + 1][]study.Difference
	for seed := range dayCount {
		text := fmt.Sprintf("duration = \"8h\"\nseed = %d\n"+
			"workload = [{ name = \"q\", rate = \"150/h\", work = { dist = \"lognormal\", mean = \"15s\", cv = 1.5 } }]\n", seed)
		path := recordScenario(t, text+configs)
		s := parseRecordedScenario(t, path, "base", "[model]\ncontention = 0.5\ncoherency = 0.005\n"+configs)
		results, err := s.RunCandidates(t.Context(), s.Scenario.Candidates, study.Options{SkipMembers: true})
		if err != nil {
			t.Fatal(err)
		}
		for m := range differences {
			differences[m] = append(differences[m], s.CompareResults(results[0], results[1])[0][m])
		}
	}
	for m, dailyDifferences := range differences {
		var base, value, margin, squaredErrorSum float64
		for _, d := range dailyDifferences {
			base, value, margin = base+d.Base/dayCount, value+d.Value/dayCount, margin+(d.GetHigh()-d.GetLow())/2/dayCount
		}
		coveredCount := 0
		for _, d := range dailyDifferences {
			// A response time has an interval on its ratio, and a wait on its difference, which ends at -100%.
			trueChange := d.Base * (value/base - 1)
			if study.Measure(m) == study.MeanWait {
				trueChange = max(value-base, -d.Base)
			}
			if squaredErrorSum += math.Pow(d.GetChange()-trueChange, 2); d.GetLow() <= trueChange && trueChange <= d.GetHigh() {
				coveredCount++
			}
		}
		standardDeviation := math.Sqrt(squaredErrorSum / dayCount)
		t.Logf("%v: covered %d of %d; margin %.2f standard deviations", study.Measure(m), coveredCount, dayCount, margin/standardDeviation)
		// An exact interval has a margin of 1.96 standard deviations.
		if coveredCount < dayCount*85/100 || !(margin <= 3.5*standardDeviation) {
			t.Errorf("%v: expected a coverage of at least 85%% and a margin of at most 3.5 standard deviations", study.Measure(m))
		}
	}
}

func TestImputedMemoryNeedsAddNoQueueing(t *testing.T) {
	const auto = "[[config]]\nname = \"base\"\nmode = \"auto\"\n"
	path := recordScenario(t, `duration = "4h"
workload = [{ name = "q", rate = "30/m", work = { dist = "lognormal", mean = "3s", cv = 1 }, memory = { dist = "lognormal", mean = "500MiB", cv = 1 } }]
`+smallCluster+auto)
	s := newReplayExperiment(t, removeMemoryNeeds(t, path), smallCluster+auto)
	if s.Replay.NeedScale >= 1 {
		t.Errorf("NeedScale is %v, expected less than 1", s.Replay.NeedScale)
	}
	assertReplayMatches(t, s, 0.03)
}

// assertReplayMatches checks that a replay of the recorded config gives each class its recorded mean response and
// completed count, within the relative tolerance.
func assertReplayMatches(t *testing.T, s *study.Experiment, tolerance float64) {
	t.Helper()
	classes := scoreReplay(t, s).Classes
	if len(classes) == 0 {
		t.Fatal("the score has no classes")
	}
	for _, class := range classes {
		assertWithin(t, class.Name+" replayed over recorded", class.GetRatio(metrics.Mean), 1, tolerance)
		assertWithin(t, class.Name+" completed", float64(class.Predicted.Response.GetCount()), float64(class.Recorded.Response.GetCount()), tolerance)
	}
}

func TestReplayMatchesLogWithRestarts(t *testing.T) {
	groundTruth := simtest.ParseExperiment(t, formatBurstyWorkload(`{ dist = "lognormal", mean = %q, cv = 1 }`, "")+smallCluster+hopConfig)
	path, _ := recordRun(t, groundTruth)
	s := parseRecordedScenario(t, path, "base", smallCluster+hopConfig)
	assertWithin(t, "contention", *s.Model.Contention, 0.5, 0.15)
	if restarts := runCandidates(t, s)[0].Total.Restarts; restarts < 100 {
		t.Fatalf("%d restarts, expected at least 100", restarts)
	}
	assertReplayMatches(t, s, 0.03)
}

func removeMemoryNeeds(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(string(text), "memory_mb", "ignored", 1)
}

func TestImputedMemoryNeedsPreserveGroupSets(t *testing.T) {
	const config = smallCluster + `[[config]]
name = "base"
engine = "impala"
group_set = [
	{ name = "small", executors = 1, max_groups = 2, max_query_memory = "2GiB", queue_timeout = "9h", disable_auto_suspend = true },
	{ name = "large", executors = 4, max_groups = 1, queue_timeout = "9h", disable_auto_suspend = true },
]
`
	path := recordScenario(t, formatBurstyWorkload("%q", `memory = { dist = "lognormal", mean = "2GiB", cv = 1 }`)+config)
	assertReplayMatches(t, newReplayExperiment(t, removeMemoryNeeds(t, path), config), 0.03)
}

func TestCancellationSourceIsInferred(t *testing.T) {
	s := newReplayExperiment(t, "arrival,template,run_s,status\n0,x,50,\n100,x,20,cancelled\n200,x,60,cancelled\n",
		sharedCoreCluster+formatSingleQueueConfig("base", 5, "")+"timeout = \"60s\"\n"+formatSingleQueueConfig("no timeout", 5, ""))
	// The timeout explains only the last query, whose work is twice its recorded run time. A user cancels the second under either config.
	for config, expected := range [][]string{
		{"completed 50", "cancelled 20", "cancelled 60"}, {"completed 50", "cancelled 20", "completed 120"},
	} {
		var actual []string
		records, _ := simtest.RunChecked(t, s, s.Scenario.Candidates[config])
		for i, r := range records {
			actual = append(actual, fmt.Sprint(r.Outcome, " ", r.End.ToSeconds()-float64(100*i)))
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("config %d:\n%s", config, diff)
		}
	}
}

// The recording is of Trino 434 on 2 cores, with one resource group of 5 slots.
func TestReplayMatchesRealRecording(t *testing.T) {
	path, err := filepath.Abs("testdata/trino-one-5.csv")
	if err != nil {
		t.Fatal(err)
	}
	x := parseRecordedScenario(t, path, "base", "[cluster]\nnodes = 1\ncores = 2\nslices = 2\nmemory = \"8GiB\"\n"+formatSingleQueueConfig("base", 5, ""))
	assertReplayMatches(t, x, 0.05)
}
