package study_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
	"wlmsim/sim/study"
)

// A recordingSet is recordings of the same arrivals under several configs.
type recordingSet struct {
	// cluster is the scenario's, and configs has one named after each file, without its "-again" suffix.
	cluster, configs string
	directory        string
	names            []string
	// nodeCounts, if not nil, has the size of each recording, whose config is one queue of 10 slots.
	nodeCounts []int
	// until, if not 0, ends the arrivals that are compared.
	until model.Time
}

func formatQueues(name string, queues ...string) string {
	return fmt.Sprintf("[[config]]\nname = %q\nqueue = [{ %s }]\n", name, strings.Join(queues, " }, { "))
}

func formatClassQueue(class string, slots int) string {
	return fmt.Sprintf("name = %q, user_groups = [%[1]q], slots = %d", class, slots)
}

var trinoSet = recordingSet{
	cluster: "nodes = 1\ncores = 2\nslices = 2\nmemory = \"8GiB\"",
	configs: formatSingleQueueConfig("one-2", 2, "") + formatSingleQueueConfig("one-5", 5, "") + formatSingleQueueConfig("one-12", 12, "") +
		formatQueues("etl-1", formatClassQueue("transform", 1), "slots = 5") +
		formatQueues("four", formatClassQueue("dash", 4), formatClassQueue("load", 3), formatClassQueue("transform", 2), "slots = 1"),
	directory: "trino/", names: []string{"one-2", "one-5", "one-12", "etl-1", "four", "one-5-again"},
}

// trinoBatchSet is the interleaved runs of one workload of make test-trino-end-to-end, in which long queries seldom ran
// alone under the first config.
var trinoBatchSet = recordingSet{
	cluster: trinoSet.cluster,
	configs: formatSingleQueueConfig("first", 3, "") + `[[config]]
name = "winner"
engine = "trino"
selector = [{ user = "dash", group = "all.dash" }, { group = "all.other" }]
group = [{ name = "all", hard_concurrency_limit = 3, max_queued = 1000, group = [
  { name = "dash", hard_concurrency_limit = 3, max_queued = 1000 }, { name = "other", hard_concurrency_limit = 1, max_queued = 1000 }] }]
`,
	directory: "testdata/trino-batch/", names: []string{"first", "winner", "first-again", "winner-again"},
}

var duckDBSet = recordingSet{
	cluster: "nodes = 1\ncores = 2\nslices = 2\nwlm_memory = \"2400MiB\"",
	configs: formatSingleQueueConfig("one-2", 2, "") + formatSingleQueueConfig("one-5", 5, "") + formatSingleQueueConfig("one-15", 15, "") +
		formatQueues("three", formatClassQueue("load", 2)+", memory_percent = 15", formatClassQueue("transform", 1)+", memory_percent = 55",
			"slots = 4, memory_percent = 30"),
	directory: "lab/", names: []string{"one-2", "one-5", "one-15", "three", "one-5-again", "one-15-again"},
}

// The client had 10 connections. The 4-node cluster became about a third faster after 70 minutes, and the 2-node
// one only after 110, so only the first 70 minutes differ by size alone.
var resizeSet = recordingSet{
	directory: "public/", names: []string{"redshift-cab-2-nodes", "redshift-cab-4-nodes"}, nodeCounts: []int{2, 4}, until: 70 * model.Minute,
}

// serverlessSets are two databases on three Serverless capacities, with a node for every 4 RPU.
var serverlessSets = []recordingSet{
	{directory: "public/sizes/", names: []string{"a-8-rpu", "a-16-rpu", "a-24-rpu"}, nodeCounts: []int{2, 4, 6}},
	{directory: "public/sizes/", names: []string{"c-8-rpu", "c-16-rpu", "c-24-rpu"}, nodeCounts: []int{2, 4, 6}},
}

// An ablation disables one part of the model.
type ablation struct {
	name string
	// modelKeys is the content of the [model] table, and hiddenColumn a column that the fit does not see.
	modelKeys, hiddenColumn string
}

var ablations = []ablation{
	{name: "full model"},
	{name: "no CPU times", hiddenColumn: "cpu_s"},
	{name: "no templates, so no fit", hiddenColumn: "template"},
	{name: "no spill cost", modelKeys: "spill_cost = 0"},
	{name: "one serial share", modelKeys: "serial = 0.2"},
}

// forEachPair calls visit with each recording of set as an experiment, and with each other config and its recording.
func (set recordingSet) forEachPair(t *testing.T, a ablation, visit func(x *study.Experiment, config string, truth *model.Recording)) {
	t.Helper()
	for fromIndex, from := range set.names {
		text, err := os.ReadFile(findRecordingPath(t, set.directory+from))
		if err != nil {
			t.Fatal(err)
		}
		if a.hiddenColumn != "" {
			text = bytes.Replace(text, []byte(a.hiddenColumn), []byte("hidden"), 1)
		}
		recorded, window, cluster := strings.TrimSuffix(from, "-again"), "", set.cluster
		if set.until > 0 {
			window = fmt.Sprintf("until = %q\n", set.until.FormatOffset())
		}
		// An import describes the cluster of its own recording.
		configs := set.configs
		for i, nodeCount := range set.nodeCounts {
			cluster = fmt.Sprintf("node_type = \"ra3.xlplus\"\nnodes = %d", set.nodeCounts[fromIndex])
			configs += formatSingleQueueConfig(set.names[i], 10, fmt.Sprintf("cluster = { nodes = %d }", nodeCount))
		}
		x := parseRecordedScenario(t, writeTraceFile(t, text), recorded, window+"[model]\n"+a.modelKeys+"\n[cluster]\n"+cluster+"\n"+configs)
		for _, to := range set.names {
			if to != recorded && !strings.HasSuffix(to, "-again") {
				truth := readRecording(t, set.directory+to)
				truth.Rows = slices.DeleteFunc(truth.Rows, func(row model.Row) bool { return set.until > 0 && row.Arrival >= set.until })
				visit(x, to, truth)
			}
		}
	}
}

// validateMeans logs the Q-errors of mean response under each ablation, and checks those of the full model. It
// also checks that the model is not far worse without CPU times.
func (set recordingSet) validateMeans(t *testing.T, isByClass bool, maxMedian, maxP90 float64) {
	t.Helper()
	t.Logf("%-24s  median  9 in 10  worst", "Q-error of mean response")
	for i, a := range ablations {
		var qErrors []float64
		set.forEachPair(t, a, func(x *study.Experiment, config string, truth *model.Recording) {
			score := scoreConfig(t, x, config, replay.ScoreOther(&x.Load, truth, 0))
			scopes := []*replay.ScopeScore{&score.Total}
			if isByClass {
				scopes = score.Classes
			}
			for _, scope := range scopes {
				qErrors = append(qErrors, replay.ComputeQError(scope.GetRatio(metrics.Mean)))
			}
		})
		slices.Sort(qErrors)
		n := len(qErrors)
		median, p90 := (qErrors[(n-1)/2]+qErrors[n/2])/2, qErrors[n*9/10]
		t.Logf("%-24s  %.3f   %.3f    %.2f", a.name, median, p90, qErrors[n-1])
		if i == 0 && !(median <= maxMedian && p90 <= maxP90) {
			t.Errorf("the Q-error has median %.3f and p90 %.3f, expected at most %v and %v", median, p90, maxMedian, maxP90)
		} else if a.hiddenColumn == "cpu_s" && !(p90 <= 1.3*maxP90) {
			t.Errorf("without CPU times the Q-error has p90 %.3f, expected at most %.2f", p90, 1.3*maxP90)
		}
	}
}

func TestValidateAnotherConfigOnTrino(t *testing.T) { trinoSet.validateMeans(t, true, 1.15, 1.4) }

func TestValidateAnotherConfigOnTrinoBatches(t *testing.T) {
	trinoBatchSet.validateMeans(t, true, 1.15, 1.25)
}

func TestValidateAnotherConfigOnDuckDB(t *testing.T) { duckDBSet.validateMeans(t, true, 1.15, 1.3) }

func TestValidateAnotherSize(t *testing.T) { resizeSet.validateMeans(t, false, 1.15, 1.2) }

// The model cannot know that one cluster changed speed, so this only checks the published figures.
func TestValidateAnotherSizeWithDrift(t *testing.T) {
	set := resizeSet
	set.until = 0
	set.validateMeans(t, false, 2.4, 3.4)
}

func TestValidateAnotherServerlessSize(t *testing.T) {
	for _, set := range serverlessSets {
		set.validateMeans(t, false, 1.25, 2.1)
	}
}

// validateIntervals checks how often the prediction interval of a mean holds the recorded one, and its median width.
func validateIntervals(t *testing.T, isByClass bool, maxWidth float64, sets ...recordingSet) {
	t.Helper()
	var widths []float64
	coveredCount := 0
	visit := func(x *study.Experiment, config string, truth *model.Recording) {
		candidates, err := x.Scenario.SelectCandidates([]string{config})
		if err != nil {
			t.Fatal(err)
		}
		results, err := x.RunCandidates(t.Context(), candidates, study.Options{})
		if err != nil {
			t.Fatal(err)
		}
		score := replay.ScoreOther(&x.Load, truth, 0)
		scopes := map[int]*replay.ScopeScore{0: &score.Total}
		if isByClass {
			clear(scopes)
			for i, class := range results[0].Classes {
				scopes[i+1] = score.FindClass(class.Name)
			}
		}
		for index, scope := range scopes {
			interval, recorded := results[0].GetPrediction(index).Mean, scope.Recorded.Response.GetMean()
			if widths = append(widths, interval.High/interval.Low); interval.Low <= recorded && recorded <= interval.High {
				coveredCount++
			}
		}
	}
	for _, set := range sets {
		set.forEachPair(t, ablations[0], visit)
	}
	slices.Sort(widths)
	t.Logf("%s: %d of %d means covered, at a median high over low of %.2f", sets[0].directory, coveredCount, len(widths), widths[len(widths)/2])
	if coveredCount < len(widths)*8/10 || widths[len(widths)/2] > maxWidth {
		t.Errorf("expected a coverage of at least 80%% and a median high over low of at most %v", maxWidth)
	}
}

func TestValidatePredictionIntervals(t *testing.T) {
	validateIntervals(t, true, 1.7, trinoBatchSet)
	validateIntervals(t, true, 1.7, trinoSet)
	validateIntervals(t, true, 1.7, duckDBSet)
	fullResizeSet := resizeSet
	fullResizeSet.until = 0
	validateIntervals(t, false, 2.5, append(serverlessSets, fullResizeSet)...)
}
