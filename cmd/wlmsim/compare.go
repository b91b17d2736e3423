package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/model/diagnostic"
	"wlmsim/reports"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/study"
)

func newCompareCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare SCENARIO [FILE...]",
		Short: "Run the same queries under every config, side by side",
		Long: `Run the same queries under every config, side by side. The first config is the baseline. Each FILE
is another scenario or a vendor's config, and its configs meet the first scenario's workload. The
exit code is 3 if any config misses one of the scenario's objectives, or fails --fail-on-regression.`,
		Example: `  wlmsim compare monday-morning.toml --out report
  wlmsim compare monday-morning.toml --config one-queue --config auto --load 1.5 --detail
  wlmsim compare prod/scenario.toml new-wlm.json --fail-on-regression 10% --format markdown`,
		Args: requireArguments(1, math.MaxInt),
	}
	flags := addCommonFlags(cmd)
	var gate *study.GateOptions
	cmd.Flags().Func("fail-on-regression", "exit 3 if a class is significantly slower by more than this `PERCENT`, such as 10%", func(text string) error {
		threshold, isValid := parsePercentage(text)
		if !isValid || !strings.HasSuffix(text, "%") {
			return errors.New("give a percentage of 0 or more with its sign, such as 10%")
		}
		gate = &study.GateOptions{Threshold: threshold}
		return nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.runCompare(cmd.Context(), flags, args, gate) }
	return cmd
}

func (a *app) runCompare(ctx context.Context, flags *commonFlags, paths []string, gate *study.GateOptions) error {
	scenario, err := flags.loadScenario(paths[0])
	if err != nil {
		return err
	}
	scenario.RetainConfigWarnings(flags.configs)
	ownConfigCount := len(scenario.Candidates)
	if err := flags.addConfigFiles(scenario, paths[1:]); err != nil {
		return err
	}
	candidates, err := scenario.SelectCandidates(flags.configs)
	if err != nil {
		return err
	}
	if gate != nil {
		// The configs of further files are the subject of the gate, whatever --config selects.
		for _, c := range scenario.Candidates[ownConfigCount:] {
			if gate.Configs = append(gate.Configs, c.Name); !slices.ContainsFunc(candidates, func(selected sim.Candidate) bool { return selected.Name == c.Name }) {
				candidates = append(candidates, c)
			}
		}
		if err := validateGate(scenario, candidates, gate); err != nil {
			return fmt.Errorf("--fail-on-regression: %w", err)
		}
	}
	evaluation, err := a.evaluateConfigs(ctx, flags, scenario, candidates, nil)
	if err != nil {
		return err
	}
	if len(candidates) == 1 {
		evaluation.Warnings.AddWarning(diagnostic.NoEffect, "", "there is only one config, so nothing to compare it with; "+
			"add a [[config]] or another file, or find one with wlmsim tune --save FILE and compare that file.")
	}
	progress := a.startProgress("comparing")
	review, err := evaluation.BuildReview(ctx, gate)
	progress.finish()
	if err != nil {
		return err
	}
	if err := a.writeReport(flags, reports.BuildCompareReport(review, len(paths) == 1)); err != nil {
		return err
	}
	if gate != nil && !review.Gate.IsPassed {
		return errGateFailed
	}
	return checkObjectives(evaluation)
}

// validateGate returns an error if the gate could not fail.
func validateGate(scenario *scenarios.Scenario, candidates []sim.Candidate, gate *study.GateOptions) error {
	switch {
	case len(candidates) < 2:
		return errors.New("there is only one config; add the file to check, as in wlmsim compare scenario.toml new-wlm.json")
	case len(gate.Configs) == 1 && gate.Configs[0] == candidates[0].Name:
		return fmt.Errorf("%s is the baseline; name another config with the first --config", candidates[0].Name)
	case scenario.Load.IsRandom() && scenario.Replications < 2:
		return errors.New("one replication of a random workload cannot show a regression; use --replications 10")
	}
	return nil
}
