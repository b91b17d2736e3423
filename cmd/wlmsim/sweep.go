package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"wlmsim/model/generic"
	"wlmsim/reports"
	"wlmsim/scenarios"
	"wlmsim/sim/study"
)

func newSweepCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep SCENARIO --vary KEY=VALUES",
		Short: "Try a range of values for any setting",
		Long: `Try a range of values for any config, cluster or load key, a row for each. Repeat --vary for a grid.

A key is written as in the scenario, with a queue, pool or class called by its name. Values are
separated by commas, and FROM..TO or FROM..TO:STEP stands for a run of them. The exit code is 3 if
there are objectives and no value meets them.`,
		Example: `  wlmsim sweep monday-morning.toml --vary default.slots=1..30
  wlmsim sweep monday-morning.toml --vary load=1..3:0.25
  wlmsim sweep monday-morning.toml --vary nodes=2,4,8 --vary adhoc.work.mean=10s,20s --out report`,
		Args: requireArguments(1, 1),
	}
	flags := addCommonFlags(cmd)
	flags.setConfigUsage("vary the config with this `NAME`; may be repeated (default: all for load keys, else the first that has every key)")
	flags.hideFlag("queries")
	vary := cmd.Flags().StringArray("vary", nil, "try these values of a setting, as `KEY=VALUES`; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(*vary) == 0 {
			return errors.New("nothing to vary; add a flag such as --vary default.slots=1..30")
		}
		if flags.queryLogPath != "" {
			return errors.New("--queries: the file holds one config's queries, and a sweep has many; use wlmsim run")
		}
		axes := make([]scenarios.Axis, len(*vary))
		for i, text := range *vary {
			var err error
			if axes[i], err = scenarios.ParseAxis(text); err != nil {
				return fmt.Errorf("--vary %s: %w", text, err)
			}
		}
		return a.runSweep(cmd.Context(), flags, args[0], axes)
	}
	return cmd
}

func (a *app) runSweep(ctx context.Context, flags *commonFlags, path string, axes []scenarios.Axis) error {
	scenario, err := flags.loadScenario(path)
	if err != nil {
		return err
	}
	configIndices, err := selectSweepConfigs(flags, scenario, axes)
	if err != nil {
		return err
	}
	var names []string
	for _, i := range configIndices {
		names = append(names, scenario.Candidates[i].Name)
	}
	scenario.RetainConfigWarnings(names)
	progress := a.startProgress("sweeping")
	sweep, err := study.RunSweep(ctx, scenario, configIndices, axes, study.SweepOptions{SkipDetail: flags.isSummaryOnly(), Progress: progress.addStep})
	progress.finish()
	if err != nil {
		return err
	}
	if err := a.writeReport(flags, reports.BuildSweepReport(sweep)); err != nil {
		return err
	}
	if smallest, _ := sweep.FindPassingRange(); smallest == nil {
		return errObjectiveMissed
	}
	return nil
}

// selectSweepConfigs returns the indices of the configs that --config names. Without it they are all of the configs if
// no axis changes a config, and otherwise the first that has every key.
func selectSweepConfigs(flags *commonFlags, scenario *scenarios.Scenario, axes []scenarios.Axis) (indices []int, err error) {
	for _, name := range flags.configs {
		i, err := scenario.FindConfig(name)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		if !slices.Contains(indices, i) {
			indices = append(indices, i)
		}
	}
	if indices != nil {
		return indices, nil
	}
	first, err := selectConfig(flags, scenario, func(config int) bool {
		return !slices.ContainsFunc(axes, func(axis scenarios.Axis) bool { return scenario.CheckSettingKey(config, axis.Key) != nil })
	})
	if slices.ContainsFunc(axes, func(axis scenarios.Axis) bool { return scenario.IsConfigKey(first, axis.Key) }) {
		return []int{first}, err
	}
	return generic.ListIndices(len(scenario.Candidates)), err
}
