package study_test

import (
	"fmt"
	"testing"

	"wlmsim/scenarios"
)

func TestASecondRecordingGivesTheScalingExponent(t *testing.T) {
	const work = `{ dist = "lognormal", mean = %q, cv = 0.2 }`
	small, large := formatSingleQueueConfig("small", 10, ""), formatSingleQueueConfig("large", 10, "cluster = { nodes = 8 }")
	for _, expected := range []float64{0.7, 1.4} {
		groundTruth := formatBurstyWorkload(work, "") + fmt.Sprintf("[model]\nserial = 0.1\nscaling_exponent = %v\n", expected) + smallCluster
		firstPath := recordScenario(t, groundTruth+small)
		secondPath := recordScenario(t, "seed = 2\n"+groundTruth+large)
		x := parseRecordedScenario(t, firstPath, "small",
			fmt.Sprintf("second = { file = %q, recorded_under = \"large\" }\n[model]\nserial = 0.1\n", secondPath)+smallCluster+small+large)
		assertWithin(t, "scaling exponent", *x.Model.ScalingExponent, expected, 0.05)
	}
}

func TestVaryingTheSecondRecordingReadsItsFile(t *testing.T) {
	const header = "arrival,run_s\n"
	oneRowPath, twoRowPath := writeTraceFile(t, []byte(header+"0,1\n")), writeTraceFile(t, []byte(header+"0,1\n5,1\n"))
	s := parseRecordedScenario(t, oneRowPath, "small",
		fmt.Sprintf("second = { file = %q, recorded_under = \"small\" }\n", oneRowPath)+smallCluster+formatSingleQueueConfig("small", 10, "")).Scenario
	varied, err := s.ApplySettings(t.Context(), 0, []scenarios.Setting{{Key: "trace.second.file", Value: twoRowPath}})
	if err != nil {
		t.Fatal(err)
	}
	if count := len(varied.Trace.SecondRecording.Rows); count != 2 {
		t.Errorf("the second recording has %d rows, expected 2", count)
	}
}
