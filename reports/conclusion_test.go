package reports

import (
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

func TestConclusionStatesOnlySupportedResults(t *testing.T) {
	newResult := func(name string) *study.Result {
		class := metrics.Class{Name: "q"}
		class.Ended[model.Completed] = 1
		return &study.Result{Name: name, Summary: &metrics.Summary{Classes: []metrics.Class{class}}}
	}
	for expected, differences := range map[string][study.MeasureCount]study.Difference{
		"b makes no clear difference to any class.": {
			study.MeanResponse: {Base: 10, Value: 11, Verdict: study.WithinNoise},
		},
		"too little evidence to tell for q (mean response 10 s to 2 s)": {
			study.MeanResponse: {Base: 10, Value: 2, Verdict: study.WithinNoise},
		},
		"better for q (mean response 150 s to 90 s), but worse for q (p95 response 300 s to 540 s)": {
			study.MeanResponse: {Base: 150, Value: 90, Verdict: study.Better},
			study.P95Response:  {Base: 300, Value: 540, Verdict: study.Worse},
		},
		"worse for q (mean job duration 100 s to 300 s, p95 response 300 s to 540 s).": {
			study.MeanResponse: {Base: 150, Value: 90, Verdict: study.Better},
			study.P95Response:  {Base: 300, Value: 540, Verdict: study.Worse},
			study.JobDuration:  {Base: 100, Value: 300, Verdict: study.Worse},
		},
		"The effect is unknown for q (mean response 10 s to 12 s).": {
			study.MeanResponse: {Base: 10, Value: 12, Margin: 0.001, Verdict: study.Unknown},
		},
		"b is worse for q (not completed 0% to 10%).": {
			study.MeanResponse: {Base: 10, Value: 2, Verdict: study.Better}, study.FailedShare: {Value: 0.1, Verdict: study.Worse},
		},
		"not shown to be better or worse. There is too little evidence to tell for q (not completed 0% to 1%)": {
			study.MeanResponse: {Base: 10, Value: 2, Verdict: study.Better}, study.FailedShare: {Value: 0.01, Verdict: study.WithinNoise},
		},
	} {
		if actual := formatConclusion(newResult("a"), newResult("b"), study.Comparison{{}, differences}); !strings.Contains(actual, expected) {
			t.Errorf("actual %q, expected it to contain %q", actual, expected)
		}
	}
}

func TestClassThatIsWorseOnTwoMeasuresCountsOnce(t *testing.T) {
	effects := []study.ClassEffect{{Class: "a", Measure: study.P95Response}, {Class: "b"}, {Class: "a", Measure: study.JobDuration}}
	if actual := countClasses(effects); actual != 2 {
		t.Errorf("class count = %d, expected 2", actual)
	}
}
