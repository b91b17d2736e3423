package servertest

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"wlmsim/sim/trino"
)

// The names of a workload's two configs.
const (
	firstConfig  = "first"
	winnerConfig = "winner"
)

// jvmOptions turn off the optimising JIT compiler, which on a few cores would make queries faster for many minutes
// after each start, and so make later runs incomparable with the recording.
var jvmOptions = []string{"-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=512M", "-Xms4G", "-XX:+AlwaysPreTouch"}

// An experimentSchedule is the size of an experiment. A run of a workload is its blockCount distinct blocks of arrivals.
type experimentSchedule struct {
	warmUpTimeout, blockLength time.Duration
	blockCount, repeatCount    int
	// timeout bounds the whole test: a repeat after the first is omitted unless it would end before that.
	timeout time.Duration
}

var (
	fullSchedule  = experimentSchedule{warmUpTimeout: 140 * time.Second, blockLength: 16 * time.Second, blockCount: 4, repeatCount: 2, timeout: 27 * time.Minute}
	smokeSchedule = experimentSchedule{blockLength: 2 * time.Second, blockCount: 2, repeatCount: 1, timeout: time.Hour}
)

// A workloadTrial is one workload's part in an experiment.
type workloadTrial struct {
	*workload
	directory string
	blocks    [][]session
	result    *workloadResult
}

// TestServerEndToEnd records each workload under its first config, runs import, tune and export, restarts the server
// with the winners, and runs the same blocks under both configs in alternation. It appends its results to those in
// testdata after each stage, so that a failed experiment is reported too. With -short it only checks the harness.
func TestServerEndToEnd(t *testing.T) {
	trinoInstallation, schedule, startTime := findInstallation(t), fullSchedule, time.Now()
	projectDirectory, err := filepath.Abs("../../..")
	requireSuccess(t, err)
	outputDirectory := filepath.Join(projectDirectory, ".tools", "trino-runs", startTime.Format("20060102-150405"))
	dataDirectory, chartDirectory := "testdata", filepath.Join(projectDirectory, "docs")
	if testing.Short() {
		schedule, dataDirectory, chartDirectory = smokeSchedule, outputDirectory, outputDirectory
	}
	executable := filepath.Join(t.TempDir(), "wlmsim")
	runCommand(t, projectDirectory, "go", "build", "-pgo=off", "-o", executable, "./cmd/wlmsim")
	results := readResults(t, "testdata")
	experiment := results[len(results)-1].experiment + 1

	configs := []trino.Config{newSetupConfig()}
	for _, w := range workloads {
		configs = append(configs, isolateConfig(w.config, w.getTag(firstConfig), func(root string) string { return root }))
	}
	s := startServer(t, trinoInstallation, exportConfigs(t, configs...), jvmOptions...)
	workByClass := s.warmUpServer(t, schedule.warmUpTimeout)
	trials := make([]workloadTrial, len(workloads))
	for i := range workloads {
		w, random := &workloads[i], rand.New(rand.NewPCG(uint64(i), uint64(experiment)))
		trials[i] = workloadTrial{
			workload: w, directory: filepath.Join(outputDirectory, w.name),
			result: &workloadResult{experiment: experiment, name: w.name, workByClass: workByClass},
		}
		for range schedule.blockCount {
			trials[i].blocks = append(trials[i].blocks, w.planSessions(random, schedule.blockLength, workByClass))
		}
		results = append(results, trials[i].result)
	}
	writeResults(t, results, dataDirectory)
	s.measureRuns(t, trials, 0, firstConfig)
	writeResults(t, results, dataDirectory)
	s.stopProcess()

	for _, trial := range trials {
		tag := trial.getTag(winnerConfig)
		configs = append(configs, isolateConfig(trial.tuneConfig(t, executable), tag, func(root string) string { return tag + "_" + root }))
		trial.readPredictions(t, executable)
		writeResults(t, results, dataDirectory)
	}
	s = startServer(t, trinoInstallation, exportConfigs(t, configs...), jvmOptions...)
	s.warmUpServer(t, schedule.warmUpTimeout)
	for runNumber := 1; runNumber <= schedule.repeatCount; runNumber++ {
		runStart := time.Now()
		s.measureRuns(t, trials, runNumber, firstConfig, winnerConfig)
		writeResults(t, results, dataDirectory)
		if runNumber < schedule.repeatCount && time.Since(startTime)+time.Since(runStart) > schedule.timeout {
			t.Logf("The runs after run %d are omitted, as they would exceed the timeout of %v.", runNumber, schedule.timeout)
			break
		}
	}
	s.stopProcess()

	results = readResults(t, dataDirectory) // the published figures come from the rounded values in the files
	writeChart(t, results, chartDirectory)
	for _, r := range results[len(results)-len(trials):] {
		score := r.computeScore()
		t.Logf("%s: first config over its recording %.2f; slowest over fastest repeat %.2f", r.name, score.driftRatios, score.repeatRatios)
	}
	figures, missedTargets := summarizeExperiment(results, experiment)
	t.Logf("Experiment %d on Trino %s took %v, and its files are in %s. The figures for docs/accuracy.md:\n%s",
		experiment, s.version, time.Since(startTime).Round(time.Second), outputDirectory, strings.Join(figures, "\n"))
	if !testing.Short() && len(missedTargets) > 0 {
		t.Errorf("missed targets: %q", missedTargets)
	}
}

func (w *workload) getTag(config string) string { return w.name + "_" + config }

func formatHistoryName(config string, runNumber, blockIndex int) string {
	return fmt.Sprintf("history-%s-%d-block-%d.json", config, runNumber, blockIndex)
}

// measureRuns runs every trial under each of configs, and saves each block's history. The trials and the configs
// alternate block by block, so that drift in the machine's speed affects all of them equally.
func (s *server) measureRuns(t *testing.T, trials []workloadTrial, runNumber int, configs ...string) {
	responsesByTag := map[string]classResponses{}
	for blockIndex := range trials[0].blocks {
		for trialIndex, trial := range trials {
			for offset := range configs {
				config := configs[(offset+runNumber+blockIndex+trialIndex)%len(configs)]
				tag := trial.getTag(config)
				entries, responses := s.runSessions(t, trial.blocks[blockIndex], tag)
				history, err := json.Marshal(entries)
				requireSuccess(t, err)
				writeFile(t, filepath.Join(trial.directory, formatHistoryName(config, runNumber, blockIndex)), history)
				t.Logf("%-14s run %d, block %d: %3d queries, mean response: %s", tag, runNumber, blockIndex, len(entries), formatClassTimes(responses.computeMeans()))
				responsesByTag[tag] = mergeResponses(responsesByTag[tag], responses)
			}
		}
	}
	for _, trial := range trials {
		for _, config := range configs {
			trial.result.runs = append(trial.result.runs, measuredRun{config, runNumber, responsesByTag[trial.getTag(config)].computeMeans()})
		}
	}
}

// tuneConfig runs the commands that a user would, and returns the exported winner. The recording is the server's
// unaltered replies, one for each block.
func (tr *workloadTrial) tuneConfig(t *testing.T, executable string) trino.Config {
	first := exportConfigs(t, tr.config)
	writeFile(t, filepath.Join(tr.directory, "first.json"), first)
	arguments := []string{"import", "--wlm", "first.json", "--nodes", "1", "--cores", strconv.Itoa(runtime.NumCPU()), "--memory", "4GiB", "--out", "."}
	for _, s := range tr.streams {
		arguments = append(arguments, "--class", fmt.Sprintf("%[1]s=user:%[1]s*", s.class))
	}
	for blockIndex := range tr.blocks {
		arguments = append(arguments, formatHistoryName(firstConfig, 0, blockIndex))
	}
	runCommand(t, tr.directory, executable, arguments...)
	writeFile(t, filepath.Join(tr.directory, "tune.txt"), runCommand(t, tr.directory, executable, "tune", "scenario.toml", "--save", "tuned.toml"))
	exported := runCommand(t, tr.directory, executable, "export", "tuned.toml")
	writeFile(t, filepath.Join(tr.directory, "winner.json"), exported)
	if tr.result.isFirstKept = bytes.Equal(exported, first); tr.result.isFirstKept {
		t.Logf("%s: tune kept the first config", tr.name)
	}
	winner, err := parseConfig(exported)
	requireSuccess(t, err)
	return *winner
}

// readPredictions stores the replay's mean wait and the predicted class means from wlmsim compare.
func (tr *workloadTrial) readPredictions(t *testing.T, executable string) {
	var report struct {
		Replay struct {
			Total struct {
				Recorded, Predicted struct {
					WaitS struct{ Mean float64 }
				}
			}
		}
		Configs []struct {
			Classes map[string]struct {
				ResponseS           struct{ Mean float64 }
				PredictionIntervalS struct{ Mean [2]float64 }
			}
		}
	}
	output := runCommand(t, tr.directory, executable, "compare", "tuned.toml", "--format", "json")
	writeFile(t, filepath.Join(tr.directory, "compare.json"), output)
	requireSuccess(t, json.Unmarshal(output, &report, json.MatchCaseInsensitiveNames(true)))
	r := tr.result
	r.recordedWait, r.replayedWait = report.Replay.Total.Recorded.WaitS.Mean, report.Replay.Total.Predicted.WaitS.Mean
	r.predictions = map[configClass]meanPrediction{}
	for config, index := range map[string]int{firstConfig: 0, winnerConfig: len(report.Configs) - 1} {
		for _, class := range r.listClasses() {
			stats := report.Configs[index].Classes[class]
			if slices.Contains(stats.PredictionIntervalS.Mean[:], 0) {
				t.Fatalf("compare.json in %s has no prediction interval for class %s under the %s config", tr.directory, class, config)
			}
			r.predictions[configClass{config, class}] = meanPrediction{stats.ResponseS.Mean, stats.PredictionIntervalS.Mean[0], stats.PredictionIntervalS.Mean[1]}
		}
	}
}

// runCommand returns the standard output of a command that must succeed.
func runCommand(t *testing.T, directory, executable string, arguments ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), executable, arguments...)
	command.Dir, command.Stderr = directory, &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q in %s: %v\n%s", executable, arguments, directory, err, &stderr)
	}
	return output
}
