package study_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

const smallCluster = "[cluster]\nnode_type = \"ra3.xlplus\"\nnodes = 2\nwlm_memory = \"20GiB\"\n"

func writeTraceFile(t testing.TB, content []byte) string {
	t.Helper()
	return vendortest.WriteFile(t, t.TempDir(), "trace.csv", string(content))
}

// workRecorder keeps the true work of each query, by its id.
type workRecorder struct {
	getLabel func(*model.Query) string
	work     map[string]model.Time
}

func (*workRecorder) BeginRun(*sim.Layout) {}

func (w *workRecorder) ObserveEvent(event sim.Event) {
	if event.Kind == sim.Done {
		w.work[w.getLabel(&event.Task.Query)] = event.Task.Work
	}
}

// recordRun simulates a scenario's first config, and returns its --queries file and the true work.
func recordRun(t testing.TB, s *study.Experiment) (string, map[string]model.Time) {
	t.Helper()
	var out bytes.Buffer
	log, w := trace.NewLog(&out, &s.Load), &workRecorder{s.Load.GetLabel, map[string]model.Time{}}
	if _, err := s.RunReplication(t.Context(), s.Scenario.Candidates[0], 0, sim.ObserverList{log, w}); err != nil {
		t.Fatal(err)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	return writeTraceFile(t, out.Bytes()), w.work
}

// recordScenario simulates the first config of the scenario in text, and returns the path of its --queries file.
func recordScenario(t testing.TB, text string) string {
	t.Helper()
	path, _ := recordRun(t, simtest.ParseExperiment(t, text))
	return path
}

// scoreReplay scores a replay of the config "base" against the recording of s.
func scoreReplay(t *testing.T, s *study.Experiment) *replay.Score {
	t.Helper()
	return scoreConfig(t, s, "base", replay.ScoreRows(&s.Load, s.Load.Replay.Recording, 0))
}

func runCandidates(t testing.TB, s *study.Experiment) []*study.Result {
	t.Helper()
	results, err := s.RunCandidates(t.Context(), s.Scenario.Candidates, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func assertWithin(t *testing.T, label string, actual, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(actual-expected) <= tolerance*expected) {
		t.Errorf("%s = %.4g, expected %.4g within %s", label, actual, expected, textfmt.FormatPercent(tolerance))
	}
}

// formatBurstyWorkload returns the TOML of three bursty classes with mean work of 1 s, 20 s and 150 s. work is the format
// of their distribution, with one verb for the mean.
func formatBurstyWorkload(work, extraSettings string) string {
	text := "duration = \"24h\"\n"
	for i, class := range []struct{ name, rate, mean string }{{"dash", "120/h", "1s"}, {"adhoc", "25/h", "20s"}, {"etl", "4/h", "150s"}} {
		text += fmt.Sprintf("[[workload]]\nname = %q\nrate = %q\nwork = %s\n"+
			"bursts = [{ at = \"%dm\", lasts = \"15m\", factor = 5, every = \"%dh\" }]\n%s\n",
			class.name, class.rate, fmt.Sprintf(work, class.mean), 20+5*i, 2+i, extraSettings)
	}
	return text
}

const priorityConfig = `[[config]]
name = "base"
mode = "auto"
queue = [{ name = "dash", user_groups = ["dash"], priority = "high" }, { name = "default" }]
`

const shortQueryBiasConfig = `[[config]]
name = "base"
engine = "vertica"
pool = [{ planned_concurrency = 15, queue_timeout = "none", runtime_priority = "low", runtime_priority_threshold = "5s" }]
`

const hopConfig = `[[config]]
name = "base"
queue = [
	{ name = "fast", user_groups = ["dash", "adhoc"], slots = 3, memory_percent = 50, timeout = "10s" },
	{ name = "slow", user_groups = ["adhoc", "dash", "etl"], slots = 1, memory_percent = 40 },
	{ name = "default", slots = 1, memory_percent = 10 },
]
`

const groupSetConfig = `[[config]]
name = "base"
engine = "impala"
admission_control_slots = 10
group_set = [
	{ name = "small", user_groups = ["dash", "adhoc"], executors = 1, max_groups = 2,
		max_query_memory = "2GiB", min_query_memory = "2GiB", queue_timeout = "9h" },
	{ name = "large", user_groups = ["etl"], executors = 4, max_groups = 1 },
]
`

func TestCalibrationRecoversAKnownModelAndWork(t *testing.T) {
	const lognormal, spills = `{ dist = "lognormal", mean = %q, cv = 1.5 }`, `memory = { dist = "lognormal", mean = "3GiB", cv = 1 }`
	for name, c := range map[string]struct {
		contention, coherency, spillCost float64
		work, extraSettings, config      string
		tolerance                        float64
	}{
		"exact repeats":      {0.8, 0.02, 1, "%q", "", formatSingleQueueConfig("base", 15, ""), 0.01},
		"little contention":  {0.2, 0, 1, "%q", "", formatSingleQueueConfig("base", 15, ""), 0.01},
		"lognormal":          {0.8, 0.01, 1, lognormal, "", formatSingleQueueConfig("base", 15, ""), 0.1},
		"lognormal, low":     {0.3, 0.005, 1, lognormal, "", formatSingleQueueConfig("base", 15, ""), 0.1},
		"pareto":             {0.8, 0.005, 1, `{ dist = "pareto", mean = %q, shape = 1.6 }`, "", formatSingleQueueConfig("base", 10, ""), 0.1},
		"exponential":        {0.3, 0.005, 1, `{ dist = "exponential", mean = %q }`, "", formatSingleQueueConfig("base", 10, ""), 0.1},
		"spills":             {0.7, 0.01, 2.5, "%q", spills, formatSingleQueueConfig("base", 10, ""), 0.01},
		"spills, lognormal":  {0.7, 0.01, 0.5, lognormal, spills, formatSingleQueueConfig("base", 10, ""), 0.1},
		"priorities":         {0.8, 0.005, 1, "%q", "", priorityConfig, 0.05},
		"short query bias":   {0.8, 0.005, 1, "%q", "", shortQueryBiasConfig, 0.05},
		"group sets":         {0.6, 0.01, 1, "%q", "", groupSetConfig, 0.01},
		"on another cluster": {0.8, 0.01, 1, "%q", spills, formatSingleQueueConfig("base", 10, `cluster = { node_type = "ra3.4xlarge", nodes = 2 }`), 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			contentionModel := fmt.Sprintf("[model]\ncontention = %v\ncoherency = %v\nspill_cost = %v\nserial = 0.2\n", c.contention, c.coherency, c.spillCost)
			groundTruth := simtest.ParseExperiment(t, formatBurstyWorkload(c.work, c.extraSettings)+contentionModel+smallCluster+c.config)
			path, trueWork := recordRun(t, groundTruth)
			s := parseRecordedScenario(t, path, "base", "[model]\nserial = 0.2\n"+smallCluster+c.config)
			actual, expected := s.Model.ApplyToCluster(s.Model.Base), groundTruth.Model.ApplyToCluster(s.Model.Base)
			t.Logf("contention %.3f, coherency %.4f, spill cost %.2f", actual.Contention, actual.Coherency, generic.GetOrDefault(s.Model.SpillCost, 1))
			assertWithin(t, "contention", actual.Contention, c.contention, 1.5*c.tolerance)
			assertWithin(t, "time per work at concurrency 10", actual.ComputeTimePerWork(10), expected.ComputeTimePerWork(10), c.tolerance)
			assertWithin(t, "spill cost", generic.GetOrDefault(s.Model.SpillCost, 1), c.spillCost, 2*c.tolerance)
			if s.Load.GetIntensityFunc(true) != nil {
				t.Error("templates that do not differ were given intensities")
			}
			var total, totalError float64
			for _, q := range s.Load.Replay.Queries {
				work := trueWork[s.Load.GetLabel(&q)]
				total, totalError = total+float64(work), totalError+math.Abs(float64(q.Work-work))
			}
			assertWithin(t, "total work plus its errors", total+totalError, total, c.tolerance)
			score := scoreReplay(t, s)
			assertWithin(t, "replayed over recorded", score.Total.GetMedianQError(), 1, 0.005)
			if warnings := listExtrapolations(s, runCandidates(t, s)); len(warnings) > 0 {
				t.Errorf("the recorded config has warnings: %q", warnings)
			}
		})
	}
}

func TestSynthesizedClassesBehaveLikeTheRecording(t *testing.T) {
	const config = `[[config]]
name = "base"
queue = [{ name = "fast", user_groups = ["dash"], slots = 3, memory_percent = 30 }, { name = "default", slots = 4, memory_percent = 70 }]
`
	for _, duration := range []string{"24h", "96h"} {
		text := formatBurstyWorkload(`{ dist = "lognormal", mean = %q, cv = 1 }`,
			"user = \"alice\"\nmemory = { dist = \"lognormal\", mean = \"2GiB\", cv = 1 }\nmemory_follows_work = 0.5")
		text = strings.NewReplacer("24h", duration, `rate = "120/h"`, "rate = \"30/h\"\ncount = 4").Replace(text)
		path := recordScenario(t, text+smallCluster+config)
		s := parseRecordedScenario(t, path, "base", smallCluster+config)
		file, warnings, err := s.SynthesizeScenario(t.Context())
		if err != nil || warnings != nil {
			t.Fatalf("SynthesizeScenario returned warnings %v and error %v, expected neither", warnings, err)
		}
		scenarioText := string(file.EncodeTOML())
		if strings.Contains(scenarioText, "alice") || strings.Contains(scenarioText, "[trace]") || !strings.Contains(scenarioText, "count = 4") ||
			strings.Contains(scenarioText, "daily") != (duration == "96h") {
			t.Errorf("duration %s: expected count = 4, no user name, no [trace], and daily rates only for 96h; actual:\n%s", duration, scenarioText)
		}
		expected, actual := runCandidates(t, s)[0], runCandidates(t, simtest.ParseExperiment(t, scenarioText))[0]
		for _, class := range expected.Classes {
			fitted := actual.FindClass(class.Name)
			assertWithin(t, class.Name+" arrivals", fitted.GetOfferedRate(), class.GetOfferedRate(), 0.1)
			assertWithin(t, class.Name+" mean response", fitted.Response.GetMean(), class.Response.GetMean(), 0.2)
		}
		assertWithin(t, "share that spills", actual.Total.GetShare(actual.Total.Spilled), expected.Total.GetShare(expected.Total.Spilled), 0.15)
	}
}

// The runs that a timeout stops are those that contention slowed most.
func TestATimeoutDoesNotHideContention(t *testing.T) {
	config := smallCluster + formatSingleQueueConfig("base", 15, "") + "timeout = \"20s\"\n"
	path := recordScenario(t, `duration = "12h"
workload = [{ name = "q", rate = "400/h", work = { dist = "lognormal", mean = "7s", cv = 0.7 } }]
model = { contention = 0.8 }
`+config)
	s := parseRecordedScenario(t, path, "base", config)
	assertWithin(t, "contention", *s.Model.Contention, 0.8, 0.1)
	assertReplayMatches(t, s, 0.01)
}

// A larger input increases both run time and memory. The fit must not attribute that run time to the spill.
func TestInputSizeDoesNotBiasSpillCost(t *testing.T) {
	config := smallCluster + formatSingleQueueConfig("base", 10, "")
	path := recordScenario(t, formatBurstyWorkload(`{ dist = "lognormal", mean = %q, cv = 0.5 }`, "memory = \"4GiB\"\nmemory_follows_work = 1")+
		"[model]\nspill_cost = 0.02\n"+config)
	if s := parseRecordedScenario(t, path, "base", config); s.Replay.Fit.SpillFitted && *s.Model.SpillCost > 0.04 {
		t.Errorf("a spill cost of %v is reported as fitted, expected at most 0.04", *s.Model.SpillCost)
	}
	path = recordScenario(t, `duration = "24h"
workload = [{ name = "q", rate = "30/h", work = { dist = "lognormal", mean = "60s", cv = 0.5 }, memory = "4GiB", memory_follows_work = 1 }]
`+config)
	assertWithin(t, "spill cost", generic.GetOrDefault(parseRecordedScenario(t, path, "base", config).Model.SpillCost, 1), 1, 0.2)
}

func TestALongRecordingOfRareTemplatesIsFitted(t *testing.T) {
	random, arrival := rand.New(rand.NewPCG(1, 2)), 0.0
	rows := []byte("arrival,template,work_s\n")
	for range 100_000 {
		arrival += 3 * random.ExpFloat64()
		template := random.IntN(40_000)
		rows = fmt.Appendf(rows, "%.3f,t%d,%d\n", arrival, template, 1+template%3)
	}
	config := smallCluster + formatSingleQueueConfig("base", 10, "")
	path, _ := recordRun(t, parseRecordedScenario(t, writeTraceFile(t, rows), "base", "[model]\ncontention = 0.8\n"+config))
	s := parseRecordedScenario(t, path, "base", config)
	if assertWithin(t, "contention", generic.GetOrDefault(s.Model.Contention, 0), 0.8, 0.02); s.Replay.Fit.Runs < 1000 {
		t.Errorf("fitted on %d runs, expected at least 1000", s.Replay.Fit.Runs)
	}
}

// listExtrapolations returns the warnings on x and on how far results extrapolate from its recording.
func listExtrapolations(x *study.Experiment, results []*study.Result) []string {
	return slices.DeleteFunc(x.NewEvaluation(results).Warnings, func(d diagnostic.Diagnostic) bool {
		return d.Code != diagnostic.Extrapolation && !slices.Contains(x.Warnings, d)
	}).FormatLines()
}

// The width of a grant depends on the serial share, which a calibration replaces.
func TestRecordingWithCappedThreadsReplays(t *testing.T) {
	const configs = `[cluster]
nodes = 4
cores = 16
memory = "128GiB"
[[config]]
name = "base"
engine = "vertica"
pool = [{ name = "capped", user_groups = ["q"], execution_parallelism = 4 }]
`
	path := recordScenario(t, "duration = \"2h\"\nworkload = [{ name = \"q\", rate = \"2/m\", work = \"5s\" }]\n"+configs)
	assertWithin(t, "replayed over recorded mean", parseRecordedScenario(t, path, "base", configs).Replay.Score.Total.GetRatio(metrics.Mean), 1, 0.01)
}

func TestSingleHostQueriesDoNotScale(t *testing.T) {
	path := writeTraceFile(t, []byte("arrival,class,run_s,max_hosts\n0,one,60,1\n1000,all,60,\n"))
	x := parseRecordedScenario(t, path, "base",
		smallCluster+formatSingleQueueConfig("base", 5, "")+formatSingleQueueConfig("larger", 5, "cluster = { nodes = 8 }"))
	larger := runCandidates(t, x)[1]
	assertWithin(t, "response on one host", larger.FindClass("one").Response.GetMean(), 60, 0.001)
	if mean := larger.FindClass("all").Response.GetMean(); mean > 30 {
		t.Errorf("the response on all hosts is %v s; expected under 30 s", mean)
	}
}
