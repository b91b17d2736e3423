package scenarios_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/study"
)

const companyScenario = `cluster = { node_type = "ra3.4xlarge", nodes = 4 }
model = { contention = 0.08, coherency = 0 }
trace = { file = "trace.csv", recorded_under = "current" }
[[config]]
name = "current"
queue = [{ name = "etl", user_groups = ["etl"], slots = %d }, { name = "bi", slots = 5 }]
`

const companyWhatIf = `[[config]]
name = "%d slots, %d threads"
extends = "current"
queue = [{ name = "etl", slots = %[1]d }]
`

// The contention model is specified, so that the errors are those of client inference. A recording does not show every
// dependency, so a few predictions exceed the tolerance.
func TestWhatIfsMatchGeneratedCompanies(t *testing.T) {
	const companyCount, tolerance, maxOutlierFraction = 28, 0.15, 0.02
	var predictionCount int
	var outliers []string
	for seed := range companyCount {
		slots, threads := []int{4, 6, 3, 10, 5}[seed%5], 3+seed%14
		for _, p := range predictWhatIfs(t, generateCompany(uint64(seed)), slots, threads) {
			if predictionCount++; !(math.Abs(p.actual/p.expected-1) <= tolerance) {
				outliers = append(outliers, fmt.Sprintf("seed %d, %s: %.3g s, expected %.3g s", seed, p.name, p.actual, p.expected))
			}
		}
	}
	report := fmt.Sprintf("%d of %d predictions have a relative error above %v:\n%s", len(outliers), predictionCount, tolerance, strings.Join(outliers, "\n"))
	if t.Log(report); predictionCount == 0 || float64(len(outliers)) > maxOutlierFraction*float64(predictionCount) {
		t.Errorf("expected a fraction of outliers of at most %v", maxOutlierFraction)
	}
}

type whatIfPrediction struct {
	name             string
	actual, expected float64
}

// predictWhatIfs records c under slots and threads, and predicts each class's mean response and job duration under other values.
func predictWhatIfs(t *testing.T, c *companyWorkload, slots, threads int) (predictions []whatIfPrediction) {
	t.Helper()
	whatIfs := []struct{ slots, threads int }{{slots, threads}, {(slots + 1) / 2, threads}, {slots, (threads + 1) / 2}, {slots, 2}, {2 * slots, threads}}
	if threads <= 4 {
		whatIfs[3].threads = 1
	}
	text := fmt.Appendf(nil, companyScenario, slots)
	for _, whatIf := range whatIfs[1:] {
		if text = fmt.Appendf(text, companyWhatIf, whatIf.slots, whatIf.threads); whatIf.threads != threads {
			text = fmt.Appendf(text, "workload_change = [{ match = 'user:*ly', client_threads = %d }]\n", whatIf.threads)
		}
	}
	directory := t.TempDir()
	vendortest.WriteFile(t, directory, "trace.csv", c.simulateConfig(slots, threads).formatTrace())
	scenario, err := scenarios.ParseScenario(t.Context(), filepath.Join(directory, "company.toml"), text, scenarios.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	experiment, err := study.NewExperiment(t.Context(), scenario)
	if err != nil {
		t.Fatal(err)
	}
	for _, client := range experiment.Load.Replay.Clients.List {
		// The hourly models take about 3 s, and a think time of 1 s can hide their dependencies.
		isDbt := client.Name == "nightly" || client.Name == "hourly"
		mayBeUndetected := client.Name == "hourly" && c.thinkTime >= 1
		if isDbt != (client.Threads > 0) && !mayBeUndetected || client.Threads > threads {
			t.Errorf("inferred %+v from dbt runs on %d threads", client, threads)
		}
	}
	results, err := experiment.RunCandidates(t.Context(), scenario.Candidates, study.Options{SkipMembers: true})
	if err != nil {
		t.Fatal(err)
	}
	for i, result := range results {
		referenceRun := c.simulateConfig(whatIfs[i].slots, whatIfs[i].threads)
		for _, class := range result.Classes {
			name := result.Name + ", " + class.Name
			predictions = append(predictions, whatIfPrediction{name + " response", class.Response.GetMean(), stat.Mean(referenceRun.listResponseTimes(class.Name), nil)})
			if durations := referenceRun.runDurations[class.Name]; durations != nil {
				predictions = append(predictions, whatIfPrediction{name + " job", class.GetJobs().Duration.GetMean(), stat.Mean(durations, nil)})
			}
		}
	}
	return predictions
}
