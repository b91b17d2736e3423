package reports

import (
	"testing"

	"wlmsim/sim/study"
)

func TestGetSummaryMeasureNameRenamesOnlyFailedShare(t *testing.T) {
	for measure, expected := range map[study.Measure]string{study.FailedShare: "completion rate", study.MeanResponse: "mean response"} {
		if actual := getSummaryMeasureName(measure); actual != expected {
			t.Errorf("getSummaryMeasureName(%v) = %q, expected %q", measure, actual, expected)
		}
	}
}
