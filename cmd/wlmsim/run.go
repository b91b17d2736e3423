package main

import (
	"github.com/spf13/cobra"

	"wlmsim/reports"
	"wlmsim/sim/study"
)

func newRunCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run SCENARIO",
		Short: "Simulate each config and print its report",
		Long: `Simulate each config, and print what it does to each class of query, what is most wrong with it,
and what to try. The exit code is 3 if any config misses one of the scenario's objectives.`,
		Example: `  wlmsim run monday-morning.toml
  wlmsim run monday-morning.toml --config three-queues --at 09:15
  wlmsim run monday-morning.toml --detail --out report
  wlmsim run monday-morning.toml --config auto --load 2 --queries queries.csv`,
		Args: requireArguments(1, 1),
	}
	flags := addCommonFlags(cmd)
	var instants []study.Instant
	cmd.Flags().Func("at", "show the queues at this `TIME`: since the start (9h15m), of day (09:15) or busiest; may be repeated", func(text string) error {
		instant, err := study.ParseInstant(text)
		instants = append(instants, instant)
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hasInstants := len(instants) > 0
		if !hasInstants && !flags.isSummaryOnly() {
			instants = []study.Instant{study.DefaultInstant}
		}
		scenario, err := flags.loadScenario(args[0])
		if err != nil {
			return err
		}
		candidates, err := scenario.SelectCandidates(flags.configs)
		if err != nil {
			return err
		}
		scenario.RetainConfigWarnings(flags.configs)
		evaluation, err := a.evaluateConfigs(cmd.Context(), flags, scenario, candidates, instants)
		if err != nil {
			return err
		}
		if err := a.writeReport(flags, reports.BuildRunReport(evaluation, hasInstants)); err != nil {
			return err
		}
		return checkObjectives(evaluation)
	}
	return cmd
}
