package servertest

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

func computeMean(values []float64) float64 { return stat.Mean(values, nil) }

func formatClassTimes(secondsByClass map[string]float64) string {
	var parts []string
	for _, class := range slices.Sorted(maps.Keys(secondsByClass)) {
		parts = append(parts, fmt.Sprintf("%s %.3f s", class, secondsByClass[class]))
	}
	return strings.Join(parts, ", ")
}

// isComplete reports whether the workload ran under the winner, which is the last stage.
func (r *workloadResult) isComplete() bool {
	return slices.ContainsFunc(r.runs, func(run measuredRun) bool { return run.config == winnerConfig })
}

// listMeasuredMeans returns the mean response of class in each run of config after the recording.
func (r *workloadResult) listMeasuredMeans(config, class string) (means []float64) {
	for _, run := range r.runs {
		if run.config == config && run.number > 0 {
			means = append(means, run.meanResponses[class])
		}
	}
	return means
}

// computeSlowdown returns the measure that tune minimises: mean response over uncontended time, averaged over classes.
func (r *workloadResult) computeSlowdown(config string) float64 {
	var slowdowns []float64
	for _, class := range r.listClasses() {
		slowdowns = append(slowdowns, computeMean(r.listMeasuredMeans(config, class))/r.workByClass[class])
	}
	return computeMean(slowdowns)
}

// A workloadScore has the figures of one workload. Its lists are sorted.
type workloadScore struct {
	// replayError is the relative error of the replay's mean wait, and gain the first config's slowdown over the winner's.
	replayError, gain float64
	// qErrors and coveredCount are of the class means under the winner.
	qErrors      []float64
	coveredCount int
	// driftRatios are the first config's class means after the restart over those of the recording, and repeatRatios
	// the largest over the smallest of each class mean's repeats.
	driftRatios, repeatRatios []float64
}

func (r *workloadResult) computeScore() workloadScore {
	score := workloadScore{replayError: r.replayedWait/r.recordedWait - 1, gain: 1}
	if !r.isFirstKept {
		score.gain = r.computeSlowdown(firstConfig) / r.computeSlowdown(winnerConfig)
	}
	for _, class := range r.listClasses() {
		first, winner := r.listMeasuredMeans(firstConfig, class), r.listMeasuredMeans(winnerConfig, class)
		measured, predicted := computeMean(winner), r.predictions[configClass{winnerConfig, class}]
		score.qErrors = append(score.qErrors, max(measured/predicted.mean, predicted.mean/measured))
		if measured >= predicted.low && measured <= predicted.high {
			score.coveredCount++
		}
		score.driftRatios = append(score.driftRatios, computeMean(first)/r.runs[0].meanResponses[class])
		score.repeatRatios = append(score.repeatRatios, slices.Max(first)/slices.Min(first), slices.Max(winner)/slices.Min(winner))
	}
	slices.Sort(score.qErrors)
	slices.Sort(score.driftRatios)
	slices.Sort(score.repeatRatios)
	return score
}

// formatTableCells returns the workload's row in docs/accuracy.md, without its first cell.
func (s workloadScore) formatTableCells() string {
	qErrors := strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.2f", s.qErrors), "[]"), " ", ", ")
	return strings.ReplaceAll(fmt.Sprintf("| %+.1f%% | %s | %d of %d | %.2f |", 100*s.replayError, qErrors, s.coveredCount, len(s.qErrors), s.gain), "-", "−")
}

// summarizeExperiment returns the figures of one experiment in the format of docs/accuracy.md, and the targets that it missed.
func summarizeExperiment(results []*workloadResult, experiment int) (figures, missedTargets []string) {
	var qErrors []float64
	coveredCount := 0
	for _, r := range results {
		if r.experiment != experiment {
			continue
		} else if !r.isComplete() {
			text := fmt.Sprintf("Experiment %d did not complete", experiment)
			return []string{text}, []string{text}
		}
		score := r.computeScore()
		figures, qErrors, coveredCount = append(figures, score.formatTableCells()), append(qErrors, score.qErrors...), coveredCount+score.coveredCount
		if !(math.Abs(score.replayError) <= 0.15) {
			missedTargets = append(missedTargets, r.name+": replayed mean wait within 15%")
		}
		if !(score.gain > 1) {
			missedTargets = append(missedTargets, r.name+": winner better than the first config")
		}
	}
	slices.Sort(qErrors)
	medianQError := (qErrors[(len(qErrors)-1)/2] + qErrors[len(qErrors)/2]) / 2
	if !(medianQError <= 1.15) {
		missedTargets = append(missedTargets, "median Q-error at most 1.15")
	}
	if 10*coveredCount < 8*len(qErrors) {
		missedTargets = append(missedTargets, "8 in 10 means inside the interval")
	}
	return append(figures, fmt.Sprintf("median Q-error is %.2f", medianQError), fmt.Sprintf("%d of the %d means", coveredCount, len(qErrors))), missedTargets
}

func TestAccuracyPageHasTheFiguresOfEveryExperiment(t *testing.T) {
	text, err := os.ReadFile("../../../docs/accuracy.md")
	requireSuccess(t, err)
	page, results := strings.Join(strings.Fields(string(text)), " "), readResults(t, "testdata")
	for index := range results[len(results)-1].experiment {
		figures, _ := summarizeExperiment(results, index+1)
		for _, figure := range figures {
			if !strings.Contains(page, figure) {
				t.Errorf("docs/accuracy.md lacks %q of experiment %d", figure, index+1)
			}
		}
	}
}

func TestSummaryExcludesTheRecordingAndAveragesRepeats(t *testing.T) {
	result := workloadResult{
		experiment: 2, name: "w", workByClass: map[string]float64{"a": 0.5}, recordedWait: 4, replayedWait: 5,
		predictions: map[configClass]meanPrediction{{winnerConfig, "a"}: {2, 1.5, 2.4}},
		runs: []measuredRun{
			{firstConfig, 0, map[string]float64{"a": 99}}, {firstConfig, 1, map[string]float64{"a": 10}},
			{winnerConfig, 1, map[string]float64{"a": 2}}, {winnerConfig, 2, map[string]float64{"a": 3}},
		},
	}
	results := []*workloadResult{{experiment: 1}, &result}
	for index, expected := range [][]string{{"Experiment 1 did not complete"}, {"| +25.0% | 1.25 | 0 of 1 | 4.00 |", "median Q-error is 1.25", "0 of the 1 means"}} {
		if figures, missedTargets := summarizeExperiment(results, index+1); !slices.Equal(figures, expected) || len(missedTargets) != len(expected) {
			t.Errorf("actual %q and the missed targets %q; expected %q and %d missed targets", figures, missedTargets, expected, len(expected))
		}
	}
}
