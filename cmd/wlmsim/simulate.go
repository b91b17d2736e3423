package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"wlmsim/reports/chart"
	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
	"wlmsim/sim/study"
)

// runEvaluation calls evaluate with the options that the common flags ask for, under a progress bar of
// stepCount steps, and writes the --queries file.
func (a *app) runEvaluation[T any](flags *commonFlags, stepCount int, evaluate func(study.EvaluateOptions) (T, error)) (result T, err error) {
	progress := a.startProgress("simulating")
	defer progress.finish()
	options := study.EvaluateOptions{Progress: func() { progress.addStep(stepCount) }}
	options.ByLength = flags.detail || flags.outputDirectory != ""
	if flags.outputDirectory != "" {
		options.ChartCount = chart.Colours
	}
	if flags.queryLogPath == "" {
		return evaluate(options)
	}
	file, err := createQueryLog(flags)
	if err != nil {
		return result, fmt.Errorf("--queries: %w", err)
	}
	defer file.discardFile()
	options.QueryLog = file
	if result, err = evaluate(options); err != nil {
		return result, err
	}
	return result, file.commitFile(nil)
}

func createQueryLog(flags *commonFlags) (*atomicFile, error) {
	if flags.queryLogPath == "-" || flags.queryLogPath == os.Stdout.Name() {
		return nil, errors.New("standard output holds the report; name a file, such as queries.csv")
	}
	isQueryLog := strings.HasPrefix(readFileStart(flags.queryLogPath), trace.LogHeader)
	if err := checkOverwrite(flags.queryLogPath, flags.force || isQueryLog, flags.inputs...); err != nil {
		return nil, err
	}
	return newAtomicFile(flags.queryLogPath)
}

// buildExperiment calibrates the scenario's recording, if it has one, under a progress spinner.
func (a *app) buildExperiment(ctx context.Context, scenario *scenarios.Scenario) (*study.Experiment, error) {
	defer a.startProgress("calibrating").finish()
	return study.NewExperiment(ctx, scenario)
}

// evaluateConfigs simulates candidates for run and compare.
func (a *app) evaluateConfigs(ctx context.Context, flags *commonFlags, scenario *scenarios.Scenario, candidates []sim.Candidate,
	instants []study.Instant) (*study.Evaluation, error) {
	if flags.queryLogPath != "" && len(candidates) > 1 {
		return nil, fmt.Errorf("--queries: the file holds one config's queries, and there are %d; choose one, as in --config %q",
			len(candidates), candidates[0].Name)
	}
	x, err := a.buildExperiment(ctx, scenario)
	if err != nil {
		return nil, err
	}
	return a.runEvaluation(flags, len(candidates)*scenario.Replications, func(options study.EvaluateOptions) (*study.Evaluation, error) {
		options.SnapshotInstants = instants
		return x.EvaluateCandidates(ctx, candidates, options)
	})
}

// checkObjectives returns errObjectiveMissed if any result misses an objective.
func checkObjectives(evaluation *study.Evaluation) error {
	if evaluation.MissesObjective() {
		return errObjectiveMissed
	}
	return nil
}
