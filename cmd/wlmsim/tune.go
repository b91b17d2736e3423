package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/model/textfmt"
	"wlmsim/reports"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/study"
	"wlmsim/sim/study/tune"
)

// tuneFlags holds the flags of tune.
type tuneFlags struct {
	*commonFlags
	tune.Options
	pins, vary         []string
	maxWorse, savePath string
	shrinkMemory       bool
}

func newTuneCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune SCENARIO",
		Short: "Search for the best config",
		Long: `Search for the config that meets the scenario's objectives at least cost or, if it has none, for the
one with the least mean slowdown. The baseline is the first config, unless --config names another.
The winner is confirmed on queries that the search never saw, and --detail prints it in its vendor's
format.

The cluster stays as it is unless --vary allows other nodes. The exit code is 3 if nothing meets the
objectives.`,
		Example: `  wlmsim tune monday-morning.toml --save tuned.toml
  wlmsim tune monday-morning.toml --pin mode=manual --pin short_query_queue
  wlmsim tune monday-morning.toml --vary nodes=2..8 --max-cost 150 --out report
  wlmsim tune monday-morning.toml --vary mode=manual,auto,serverless --vary nodes=2..8`,
		Args: requireArguments(1, 1),
	}
	t, flags := &tuneFlags{commonFlags: addCommonFlags(cmd)}, cmd.Flags()
	t.setConfigUsage("take the config with this `NAME` as the baseline (default: the first)")
	cmd.Flag("queries").Usage = "write the winner's simulated queries to this CSV `FILE`"
	flags.StringVar(&t.savePath, "save", "", "write a scenario that holds the baseline and the winner to this `FILE`")
	flags.StringArrayVar(&t.pins, "pin", nil, "keep a setting as the baseline has it, or fix it, as `KEY[=VALUE]`")
	flags.StringArrayVar(&t.vary, "vary", nil, "try these values of a setting, such as nodes or node_type, as `KEY=VALUES`")
	flags.StringVar(&t.maxWorse, "max-worse", textfmt.FormatPercent(tune.DefaultMaxWorse),
		"the `PERCENT` by which a busy user, or a class with no objective, may get slower")
	flags.Float64Var(&t.MaxCost, "max-cost", 0, "the most `DOLLARS` that the simulated period may cost")
	flags.IntVar(&t.Budget, "budget", 0, "stop searching after the work of `N` plain simulations (default: 600, by the workload's size)")
	flags.BoolVar(&t.shrinkMemory, "shrink-memory", false,
		"allow less memory per query than the baseline, though the recording does not show that it would do")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := t.parseOptions(); err != nil {
			return err
		}
		return a.runTune(cmd.Context(), t, args[0])
	}
	return cmd
}

// parseOptions validates the flags, and sets Options from them.
func (t *tuneFlags) parseOptions() (err error) {
	const maxBudget = 1_000_000
	maxWorse, isValid := parsePercentage(t.maxWorse)
	switch isGiven := t.cmd.Flags().Changed; {
	case !isValid:
		return fmt.Errorf("--max-worse %s: write a percentage, such as 25%%", t.maxWorse)
	case isGiven("max-cost") && !(t.MaxCost > 0):
		return fmt.Errorf("--max-cost %v: give a number of dollars above 0", t.MaxCost)
	case isGiven("budget") && (t.Budget < 1 || t.Budget > maxBudget):
		return fmt.Errorf("--budget %d: use 1 to the limit of %s", t.Budget, textfmt.FormatCount(maxBudget))
	}
	t.MaxWorse, t.Limits = maxWorse, searchspace.Limits{}
	for i, text := range append(t.pins, t.vary...) {
		flag, axis := "--vary", scenarios.Axis{Key: strings.TrimSpace(text)}
		if i < len(t.pins) {
			flag = "--pin"
		}
		if flag == "--vary" || strings.Contains(text, "=") {
			if axis, err = scenarios.ParseAxis(text); err != nil {
				return fmt.Errorf("%s %s: %w", flag, text, err)
			}
		}
		if _, isDuplicate := t.Limits[axis.Key]; isDuplicate {
			return fmt.Errorf("%s %s: that key has been given already; give all its values at once", flag, text)
		}
		t.Limits[axis.Key] = axis.Values
	}
	return nil
}

// saveWinner writes the file of --save. An interrupted search replaces no file, even with --force.
func (a *app) saveWinner(t *tuneFlags, outcome *tune.Outcome, baseline int, winner sim.Candidate) error {
	if t.savePath == "" {
		return nil
	}
	if info, err := os.Stat(t.savePath); err == nil && info.Mode().IsRegular() && outcome.Interrupted {
		a.printNotes(fmt.Sprintf("%s is left as it was, since the search was interrupted.", t.savePath))
		return nil
	}
	text, err := outcome.Scenario.FormatTuned(t.savePath, baseline, winner, outcome.Interrupted)
	if err != nil {
		return err
	}
	return writeFileAtomically(t.savePath, text)
}

func (a *app) runTune(ctx context.Context, t *tuneFlags, path string) error {
	scenario, err := t.loadScenario(path)
	if err != nil {
		return err
	}
	baseline, err := selectConfig(t.commonFlags, scenario, func(int) bool { return true })
	if err == nil && t.savePath != "" {
		err = checkOverwrite(t.savePath, t.force, scenario.ListInputFiles()...)
	}
	if err != nil {
		return err
	}
	progress := a.startProgress("tuning")
	defer progress.finish()
	x, err := study.NewExperiment(ctx, scenario)
	if err == nil {
		t.Options, err = t.WithScenario(x, baseline, t.shrinkMemory)
	}
	if err != nil {
		return err
	}
	t.SkipDetail = t.isSummaryOnly()
	t.Progress = func() { progress.addStep(tune.ProgressStepCount) }
	outcome, err := tune.FindBestConfig(ctx, x, scenario.Candidates[baseline], t.Options)
	progress.finish()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	winner := outcome.GetWinner().Candidate
	winner.Name = t.Name
	if t.queryLogPath != "" && !outcome.Interrupted {
		_, err := a.runEvaluation(t.commonFlags, 0, func(options study.EvaluateOptions) (*study.Evaluation, error) {
			return x.EvaluateCandidates(ctx, []sim.Candidate{winner}, options)
		})
		if err != nil {
			return err
		}
	}
	if err := a.saveWinner(t, outcome, baseline, winner); err != nil {
		return err
	}
	report := reports.BuildTuneReport(outcome, &t.Options, baseline)
	if outcome.Gain != tune.None {
		report.NextCommand = "add --save tuned.toml to keep the winner, or --detail to print it in its vendor's format."
		if t.savePath != "" {
			report.NextCommand = fmt.Sprintf("wlmsim export %s --config %s", textfmt.QuoteShellArgument(t.savePath), textfmt.QuoteShellArgument(t.Name))
		}
	}
	if err := a.writeReport(t.commonFlags, report); err != nil {
		return err
	}
	switch {
	case outcome.Interrupted:
		return context.Canceled
	case outcome.GetWinner().MissesObjective():
		return errObjectiveMissed
	}
	return nil
}
