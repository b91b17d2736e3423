package study_test

import (
	"fmt"
	"slices"
	"testing"

	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

// recordSingleSlotQueue records a single-slot queue for duration, and returns the trace's path and the TOML of its cluster and config.
func recordSingleSlotQueue(t *testing.T, duration string) (tracePath, configs string) {
	t.Helper()
	configs = smallCluster + formatSingleQueueConfig("base", 1, "")
	return recordScenario(t, "duration = \""+duration+"\"\nworkload = [{ name = \"q\", every = \"1m\", count = 4, work = \"5s\" }]\n"+configs), configs
}

// runSweep sweeps the first config of x along the axis in axisSpec.
func runSweep(t *testing.T, x *study.Experiment, axisSpec string, skipsDetail bool) *study.Sweep {
	t.Helper()
	axis, err := scenarios.ParseAxis(axisSpec)
	if err != nil {
		t.Fatal(err)
	}
	sweep, err := study.RunSweep(t.Context(), x.Scenario, []int{0}, []scenarios.Axis{axis}, study.SweepOptions{SkipDetail: skipsDetail, Progress: func(int) {}})
	if err != nil {
		t.Fatal(err)
	}
	return sweep
}

func TestSweepWithoutDetailKeepsTheFastestInterval(t *testing.T) {
	path, configs := recordSingleSlotQueue(t, "2h")
	var predictions []study.Prediction
	for skipsDetail, expectedCount := range map[bool]int{false: 4, true: 1} {
		sweep := runSweep(t, parseRecordedScenario(t, path, "base", "[model]\ncontention = 1\n"+configs), "default.slots=2..5", skipsDetail)
		predictions = append(predictions, *sweep.FindFastest().Result.GetPrediction(0))
		if count := len(slices.DeleteFunc(sweep.Points, func(p *study.Point) bool { return p.Result.Members == nil })); count != expectedCount {
			t.Errorf("with SkipDetail %v, %d points have an ensemble; expected %d", skipsDetail, count, expectedCount)
		}
	}
	if predictions[0] != predictions[1] || !(predictions[0].Mean.Low < predictions[0].Mean.High) {
		t.Errorf("the fastest point has the intervals %+v; expected one that is not empty", predictions)
	}
}

// The points share the score of the recording, so `make race` fails here if reading its percentiles modifies it.
func TestSweepPointsEqualSingleRuns(t *testing.T) {
	path, configs := recordSingleSlotQueue(t, "20h")
	sweep := runSweep(t, parseRecordedScenario(t, path, "base", configs), "default.slots=2..9", false)
	if count := len(sweep.Points); count != 8 {
		t.Fatalf("the sweep has %d points, expected 8", count)
	}
	for _, p := range sweep.Points {
		results, err := p.Experiment.RunCandidates(t.Context(), []sim.Candidate{p.Candidate}, study.Options{Workers: 1})
		if err != nil {
			t.Fatal(err)
		}
		if actual, expected := *p.Result.GetPrediction(0), *results[0].GetPrediction(0); actual != expected {
			t.Errorf("%s: the sweep predicts %+v, and a single run %+v", p.Candidate.Name, actual, expected)
		}
	}
}

func TestSweepChecksObjectivesUnderEveryMemberAsASingleRunDoes(t *testing.T) {
	path, configs := recordSingleSlotQueue(t, "2h")
	for _, objective := range []string{
		"response.p95 < 9s", "wait.mean < 1s", "run.mean < 9s", "job_duration.mean < 9s", "queued < 9%", "spilled < 9%", "completed > 9%", "throughput > 1/h",
	} {
		x := simtest.ParseExperiment(t, fmt.Sprintf("objectives = [%q]\ntrace = { file = %q }\n[model]\ncontention = 1\n%s", "total."+objective, path, configs))
		point := runSweep(t, x, "default.slots=2,3", false).Points[0]
		results, err := point.Experiment.RunCandidates(t.Context(), []sim.Candidate{point.Candidate}, study.Options{})
		if err != nil || len(point.Result.Members) == 0 {
			t.Fatalf("%s: %d members, error %v", objective, len(point.Result.Members), err)
		}
		for i, member := range point.Result.Members {
			simtest.AssertNear(t, objective, member.Checks[0].Value, results[0].Members[i].Checks[0].Value, 0)
		}
	}
}

// A query with the label b waits for 10 s behind one with the label a, unless a point routes one of them apart.
func TestSweepRoutesByTheLabelsOfEachPoint(t *testing.T) {
	const header = "arrival,work_s,class,query_group\n"
	path, otherPath := writeTraceFile(t, []byte(header+"0,10,c,a\n0,10,c,b\n")), writeTraceFile(t, []byte(header+"0,10,c,x\n0,10,c,y\n99,1,c,z\n99,1,c,a\n"))
	const config = `config = [{ name = "base", queue = [{ name = "own", query_groups = ["x"], slots = 1 }, { slots = 1 }] }]`
	for axisSpec, expected := range map[string][]float64{"own.query_groups=x,B": {5, 0}, "trace.file=" + path + "," + otherPath: {5, 0.25}} {
		x := simtest.ParseExperiment(t, fmt.Sprintf("%s\ntrace = { file = %q }\n%s", config, path, sharedCoreCluster))
		sweep := runSweep(t, x, axisSpec, false)
		if actual := []float64{sweep.Points[0].Result.Total.Wait.GetMean(), sweep.Points[1].Result.Total.Wait.GetMean()}; !slices.Equal(actual, expected) {
			t.Errorf("%s: the mean waits are %v, expected %v", axisSpec, actual, expected)
		}
	}
}
