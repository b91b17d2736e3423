package main

import (
	"context"

	"github.com/spf13/cobra"

	"wlmsim/reports"
	"wlmsim/sim/study"
)

func newExplainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain SCENARIO",
		Short: "Show why queries were slow",
		Long: `Split each class's time into its own work, waiting (by what was lacking), sharing, spill and
restarted work, and list its worst episodes and queries. With --query, list one query's events, and
the queries that blocked it. It follows the first replication of one config.`,
		Example: `  wlmsim explain monday-morning.toml
  wlmsim explain monday-morning.toml --config auto --query adhoc-120`,
		Args: requireArguments(1, 1),
	}
	flags := addCommonFlags(cmd)
	flags.setConfigUsage("explain the config with this `NAME` (default: the first)")
	flags.hideFlag("replications")
	query := cmd.Flags().String("query", "", "follow the query with this `ID`, as explain and --queries name it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runExplain(cmd.Context(), flags, args[0], *query)
	}
	return cmd
}

func (a *app) runExplain(ctx context.Context, flags *commonFlags, path, query string) error {
	scenario, err := flags.loadScenario(path)
	if err != nil {
		return err
	}
	config, err := selectConfig(flags, scenario, func(int) bool { return true })
	if err != nil {
		return err
	}
	scenario.RetainConfigWarnings([]string{scenario.Candidates[config].Name})
	x, err := a.buildExperiment(ctx, scenario)
	if err != nil {
		return err
	}
	explanation, err := a.runEvaluation(flags, 0, func(options study.EvaluateOptions) (*study.Explanation, error) {
		return x.ExplainRun(ctx, scenario.Candidates[config], query, options)
	})
	if err != nil {
		return err
	}
	return a.writeReport(flags, reports.BuildExplainReport(explanation))
}
