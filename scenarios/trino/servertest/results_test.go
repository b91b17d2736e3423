package servertest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The results files have the rows of every experiment that was run. Their times, and those below, are in seconds.
const (
	replayWaitsFile = "replay_waits.csv"
	classMeansFile  = "class_means.csv"
)

// A meanPrediction is wlmsim's mean response for a class, and its 90% prediction interval.
type meanPrediction struct{ mean, low, high float64 }

type configClass struct{ config, class string }

// A measuredRun is one pass over all blocks of a workload. Run 0 is the recording that the predictions come from.
type measuredRun struct {
	config        string
	number        int
	meanResponses map[string]float64
}

// A workloadResult is the result of one workload in one experiment. Values of stages that did not run are zero.
type workloadResult struct {
	experiment                 int
	name                       string
	workByClass                map[string]float64
	recordedWait, replayedWait float64
	// isFirstKept is true if the winner is the first config, so that any measured gain is noise.
	isFirstKept bool
	predictions map[configClass]meanPrediction
	runs        []measuredRun
}

func (r *workloadResult) listClasses() []string {
	return slices.Sorted(maps.Keys(r.runs[0].meanResponses))
}

// writeResults writes a row for each workload to replayWaitsFile, and for each class of each run to classMeansFile.
func writeResults(t *testing.T, results []*workloadResult, directory string) {
	waits := []byte("experiment,workload,recorded_s,replayed_s,is_first_kept\n")
	means := []byte("experiment,workload,config,run,class,work_s,measured_s,predicted_s,low_s,high_s\n")
	for _, r := range results {
		waits = fmt.Appendf(waits, "%d,%s,%.4f,%.4f,%t\n", r.experiment, r.name, r.recordedWait, r.replayedWait, r.isFirstKept)
		for _, run := range r.runs {
			for _, class := range r.listClasses() {
				predicted := r.predictions[configClass{run.config, class}]
				means = fmt.Appendf(means, "%d,%s,%s,%d,%s,%.4f,%.4f,%.4f,%.4f,%.4f\n", r.experiment, r.name, run.config, run.number, class,
					r.workByClass[class], run.meanResponses[class], predicted.mean, predicted.low, predicted.high)
			}
		}
	}
	writeFile(t, filepath.Join(directory, replayWaitsFile), waits)
	writeFile(t, filepath.Join(directory, classMeansFile), means)
}

// readRows returns the lines of a results file after its header, with spaces between the fields.
func readRows(t *testing.T, path string) []string {
	text, err := os.ReadFile(path)
	requireSuccess(t, err)
	return slices.Collect(strings.Lines(strings.ReplaceAll(string(text), ",", " ")))[1:]
}

// readResults is the inverse of writeResults.
func readResults(t *testing.T, directory string) (results []*workloadResult) {
	for _, row := range readRows(t, filepath.Join(directory, replayWaitsFile)) {
		r := &workloadResult{workByClass: map[string]float64{}, predictions: map[configClass]meanPrediction{}}
		_, err := fmt.Sscanln(row, &r.experiment, &r.name, &r.recordedWait, &r.replayedWait, &r.isFirstKept)
		requireSuccess(t, err)
		results = append(results, r)
	}
	for _, row := range readRows(t, filepath.Join(directory, classMeansFile)) {
		var (
			experiment, runNumber int
			name, config, class   string
			work, measured        float64
			predicted             meanPrediction
		)
		_, err := fmt.Sscanln(row, &experiment, &name, &config, &runNumber, &class, &work, &measured, &predicted.mean, &predicted.low, &predicted.high)
		requireSuccess(t, err)
		index := slices.IndexFunc(results, func(r *workloadResult) bool { return r.experiment == experiment && r.name == name })
		if index < 0 {
			t.Fatalf("%s has no row for workload %s of experiment %d", replayWaitsFile, name, experiment)
		}
		r := results[index]
		if last := len(r.runs) - 1; last < 0 || r.runs[last].config != config || r.runs[last].number != runNumber {
			r.runs = append(r.runs, measuredRun{config, runNumber, map[string]float64{}})
		}
		r.workByClass[class], r.predictions[configClass{config, class}], r.runs[len(r.runs)-1].meanResponses[class] = work, predicted, measured
	}
	return results
}

// An experiment rewrites the files with its rows appended, which must not alter the rows of earlier experiments.
func TestRewritingResultsKeepsEveryRow(t *testing.T) {
	directory := t.TempDir()
	writeResults(t, readResults(t, "testdata"), directory)
	for _, name := range []string{replayWaitsFile, classMeansFile} {
		if actual, expected := readRows(t, filepath.Join(directory, name)), readRows(t, filepath.Join("testdata", name)); !slices.Equal(actual, expected) {
			t.Errorf("%s: actual\n%s\nexpected\n%s", name, actual, expected)
		}
	}
}
