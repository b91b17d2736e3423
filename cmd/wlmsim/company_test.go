package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"wlmsim/scenarios/vendortest"
)

// listCompanyImportArgs returns the arguments that import the company's week into outputDirectory. It skips the test if that history is missing.
func listCompanyImportArgs(tb testing.TB, outputDirectory string, extraArgs ...string) []string {
	tb.Helper()
	const source = "../../../shared/cases/workload/company/"
	if _, err := os.Stat(source); err != nil {
		tb.Skip("needs ../shared/cases")
	}
	return append([]string{
		"import", source + "history.csv.gz", "--wlm", source + "wlm.json", "--groups", source + "groups.csv",
		"--node-type", "ra3.4xlarge", "--nodes", "4", "--out", outputDirectory,
	}, extraArgs...)
}

// The company's history is a week from a separate simulator, which gives the ground truth of each what-if.
func TestWhatIfsMatchCompanyGroundTruth(t *testing.T) {
	const tolerance = 0.15
	outputDirectory := t.TempDir()
	importArgs := listCompanyImportArgs(t, outputDirectory, "--class", "extracts=user:tableau_extract", "--class", "dashboards=group:bi",
		"--class", "nightly=user:dbt_prod", "--class", "hourly=user:dbt_hourly", "--class", "analysts=group:analysts")
	if _, stderr, code := runWlmsim(t, importArgs...); code != exitSuccess {
		t.Fatal(stderr)
	}
	// The mean and p95 of dashboards, the mean of analysts, and the mean query and job of hourly and of nightly.
	expectedValues := map[string][7]float64{
		`queue = [{ name = "etl", slots = 2 }]`:                            {6.28, 6.15, 9.1, 9.37, 121, 61.7, 5227},
		`queue = [{ name = "etl", slots = 8 }]`:                            {6.38, 6.51, 9.38, 5.19, 76, 46.4, 4028},
		`workload_change = [{ match = "user:dbt_*", client_threads = 4 }]`: {6.33, 6.29, 9.23, 3.26, 84.9, 25.8, 4417},
		`workload_change = [{ match = "nightly", time_shift = "2h" }]`:     {6.65, 7.55, 11.2, 7.13, 95.6, 56.9, 4906},
		`workload_change = [{ match = "dashboards", load_scale = 2 }]`:     {7.39, 6.9, 9.62, 6.99, 95.6, 51.9, 4462},
		`workload_change = [{ match = "extracts", exclude = true }]`:       {2.31, 5.87, 8.82, 6.69, 93.1, 51.3, 4410},
	}
	text := readFile(t, filepath.Join(outputDirectory, "scenario.toml"))
	for _, change := range slices.Sorted(maps.Keys(expectedValues)) {
		text += fmt.Sprintf("\n[[config]]\nname = %q\nextends = \"current\"\n%s\n", change, change)
	}
	path := vendortest.WriteFile(t, outputDirectory, "scenario.toml", text)
	type durationStatistics struct {
		Mean float64 `json:"mean"`
		P95  float64 `json:"p95"`
	}
	var output struct {
		Configs []struct {
			Name    string `json:"name"`
			Classes map[string]struct {
				Response    durationStatistics `json:"response_s"`
				JobDuration durationStatistics `json:"job_duration_s"`
			} `json:"classes"`
		} `json:"configs"`
	}
	stdout, stderr, _ := runWlmsim(t, "run", path, "--format", "json")
	if err := json.Unmarshal([]byte(stdout), &output); err != nil || len(output.Configs) != 1+len(expectedValues) {
		t.Fatalf("%d configs, expected %d; error %v, stderr %q", len(output.Configs), 1+len(expectedValues), err, stderr)
	}
	for _, config := range output.Configs[1:] {
		dashboards, hourly, nightly := config.Classes["dashboards"], config.Classes["hourly"], config.Classes["nightly"]
		for i, actual := range []float64{
			dashboards.Response.Mean, dashboards.Response.P95, config.Classes["analysts"].Response.Mean,
			hourly.Response.Mean, hourly.JobDuration.Mean, nightly.Response.Mean, nightly.JobDuration.Mean,
		} {
			if expected := expectedValues[config.Name][i]; math.Abs(actual/expected-1) > tolerance {
				t.Errorf("%s: column %d is %.3g s, expected %v s", config.Name, i, actual, expected)
			}
		}
	}
}
