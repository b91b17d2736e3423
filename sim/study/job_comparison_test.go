package study_test

import (
	"fmt"
	"math"
	"testing"

	"wlmsim/sim/study"
)

// A client with fewer threads has faster queries and slower jobs, so only the job duration shows the regression.
func TestGateFailsOnSlowerJobs(t *testing.T) {
	const jobCount, threadCount, stepsPerThread = 20, 4, 10
	trace := "arrival,user,run_s\n"
	for job := range jobCount {
		for thread := range threadCount {
			arrival := float64(job*3600) + 0.01*float64(thread)
			for step := range stepsPerThread {
				run := 10 + float64((job*7+thread*5+step*3)%11) + 0.13*float64(thread)
				trace += fmt.Sprintf("%.3f,dbt,%.3f\n", arrival, run)
				arrival += run + 0.05
			}
		}
	}
	x := newReplayExperiment(t, trace,
		"[cluster]\nnode_type = \"ra3.4xlarge\"\nnodes = 2\n[model]\ncontention = 0.1\n"+formatSingleQueueConfig("base", 10, "")+
			"[[config]]\nname = \"one thread\"\nextends = \"base\"\n[[config.workload_change]]\nmatch = \"user:dbt\"\nclient_threads = 1\n")
	evaluation, err := x.EvaluateCandidates(t.Context(), x.Scenario.Candidates, study.EvaluateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	review, err := evaluation.BuildReview(t.Context(), &study.GateOptions{Threshold: 0.1})
	if err != nil {
		t.Fatal(err)
	}
	response, job := review.Comparisons[0][1][study.MeanResponse], review.Comparisons[0][1][study.JobDuration]
	// Each job runs its steps in sequence, so it lasts for the sum of their response times.
	expected := threadCount * stepsPerThread * response.Value
	if job.Verdict != study.Worse || math.Abs(job.Value/expected-1) > 0.02 ||
		!(0 < job.GetLow() && job.GetLow() < job.GetChange() && job.GetChange() < job.GetHigh()) {
		t.Errorf("job duration is %+v; expected about %.0f s, worse, with an interval around it", job, expected)
	}
	if study.IsParetoImprovement(evaluation.Results[0], review.Comparisons[0]) {
		t.Error("a config with slower jobs counts as a Pareto improvement")
	}
	if gate := review.Gate; response.GetChange() > 0 || gate.IsPassed || len(gate.Regressions) != 1 || gate.Regressions[0].Measure != study.JobDuration {
		t.Errorf("response is %+v and the gate %+v; expected faster queries, and a regression of the job duration alone", response, gate)
	}
}

// Each of 200 overlapping sessions loads for 10 s, and then transforms for 20 s and for 30 s, after pauses of 1 s.
func TestAJobInTwoClassesCountsInEach(t *testing.T) {
	const jobCount = 200
	trace := "arrival,class,user,session,run_s\n"
	for job := range jobCount {
		trace += fmt.Sprintf("%d,load,u%d,s%[2]d,10\n%d,transform,u%[2]d,s%[2]d,20\n%[4]d,transform,u%[2]d,s%[2]d,30\n", 2*job, job, 2*job+11, 2*job+32)
	}
	x := newReplayExperiment(t, trace,
		"[cluster]\nnode_type = \"ra3.4xlarge\"\nnodes = 2\n[model]\ncontention = 0\ncoherency = 0\n"+formatSingleQueueConfig("base", 50, ""))
	summary, err := x.RunReplication(t.Context(), x.Scenario.Candidates[0], 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	for class, expected := range map[string]float64{"load": 10, "transform": 51} {
		if jobs := summary.FindClass(class).GetJobs(); jobs.Count != jobCount || math.Abs(jobs.Duration.GetMean()-expected) > 1e-3 {
			t.Errorf("%s: actual %d jobs of %v s, expected %d of %v s", class, jobs.Count, jobs.Duration.GetMean(), jobCount, expected)
		}
	}
}
