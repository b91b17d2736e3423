package reports

import (
	"fmt"
	"strings"
	"testing"

	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

func TestJobTableHasEveryClassAndChartNamesItsLimit(t *testing.T) {
	const classCount = maxChartedClasses + 1
	var text strings.Builder
	text.WriteString("duration = '2h'\nreplications = 1\ncluster = { node_type = 'ra3.4xlarge', nodes = 4 }\nconfig = [{ queue = [{ slots = 5 }] }]\n")
	for i := range classCount {
		fmt.Fprintf(&text, "[[workload]]\nname = 'c%d'\nevery = '1h'\ncount = 3\nwork = '1s'\n", i)
	}
	x := simtest.ParseExperiment(t, text.String())
	results, err := x.RunCandidates(t.Context(), x.Scenario.Candidates, study.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if actual := len(buildJobTable(results[0]).Rows); actual != classCount {
		t.Errorf("the job table has %d rows, expected %d", actual, classCount)
	}
	jobChart := newStudyReport(x.NewEvaluation(results)).buildJobCharts()[0]
	if len(jobChart.Panels) != maxChartedClasses || !strings.Contains(jobChart.Caption, "Of 21 classes") {
		t.Errorf("the chart has %d panels and the caption %q, expected %d and the class count", len(jobChart.Panels), jobChart.Caption, maxChartedClasses)
	}
}
