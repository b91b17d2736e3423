package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"wlmsim/reports"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/study"
)

func newBacktestCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backtest SCENARIO",
		Short: "Check the model's predictions against what really happened",
		Long: `Fit the model to the first part of the scenario's recording, predict the rest from its arrivals and
templates alone, and set that against what was recorded. With --against, predict another config from
the whole recording, and set that against a recording of the changed system.`,
		Example: `  wlmsim backtest recorded.toml --out backtest
  wlmsim backtest recorded.toml --against after.csv --config proposed`,
		Args: requireArguments(1, 1),
	}
	flags := addCommonFlags(cmd)
	split := cmd.Flags().Float64("split", 0.5, "fit on this `SHARE` of the queries, and predict the rest")
	against := cmd.Flags().String("against", "", "score the config that --config names against this `TRACE` of it")
	flags.setConfigUsage("with --against, predict the config with this `NAME`")
	flags.hideFlag("load")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch isGiven := cmd.Flags().Changed; {
		case isGiven("load"):
			return errors.New("--load: a backtest replays the load that was recorded; leave it out")
		case isGiven("split") && *against != "":
			return errors.New("--split: with --against, the fit uses the whole recording; leave it out")
		case !(*split > 0 && *split < 1):
			return fmt.Errorf("--split %v: give a share between 0 and 1, such as 0.7", *split)
		}
		return a.runBacktest(cmd.Context(), flags, args[0], *split, *against)
	}
	return cmd
}

func (a *app) runBacktest(ctx context.Context, flags *commonFlags, path string, split float64, against string) error {
	scenario, err := flags.loadScenario(path)
	if err != nil {
		return err
	}
	candidate, err := selectBacktestConfig(flags, scenario, against != "")
	if err != nil {
		return err
	}
	flags.inputs = append(flags.inputs, against)
	backtest, err := a.runEvaluation(flags, 0, func(options study.EvaluateOptions) (*study.Backtest, error) {
		if against == "" {
			return study.BacktestLaterPart(ctx, scenario, split, options)
		}
		return study.BacktestWhatIf(ctx, scenario, candidate, against, options)
	})
	if err != nil {
		return err
	}
	return a.writeReport(flags, reports.BuildBacktestReport(backtest))
}

// selectBacktestConfig returns the config to predict: the recorded one, or for a what-if the one that --config names.
func selectBacktestConfig(flags *commonFlags, scenario *scenarios.Scenario, isWhatIf bool) (sim.Candidate, error) {
	if scenario.Trace == nil {
		return sim.Candidate{}, nil // the backtest reports that it needs a trace
	}
	recorded := scenario.Trace.Candidate
	isOther := func(config int) bool { return scenario.Candidates[config].Name != recorded.Name }
	config, err := selectConfig(flags, scenario, func(config int) bool { return isOther(config) == isWhatIf })
	switch {
	case err != nil:
		return recorded, err
	case isWhatIf && len(flags.configs) == 0 && len(scenario.Candidates) > 2:
		return recorded, fmt.Errorf("--against: say which config it is a recording of, as in --config %q", scenario.Candidates[config].Name)
	case isWhatIf && len(flags.configs) == 0 && !isOther(config):
		return recorded, fmt.Errorf("--against: the scenario has only %q, the config of its own recording; add the config that you applied, "+
			"or add --config %[1]q if the other recording is of that too", recorded.Name)
	case isWhatIf:
		return scenario.Candidates[config], nil
	case isOther(config):
		return recorded, fmt.Errorf("--config: the recording is of %q, so it cannot score %q; add --against with a trace of that",
			recorded.Name, flags.configs[0])
	}
	return recorded, nil
}
