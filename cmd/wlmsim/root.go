package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/model/textfmt"
)

// An app holds the arguments and output streams of the process.
type app struct {
	stdout, stderr io.Writer
	args           []string
}

// commands holds the constructor of every subcommand, each of which has a file of its own.
var commands = []func(*app) *cobra.Command{
	newInitCommand, newRunCommand, newCompareCommand, newSweepCommand, newTuneCommand, newExplainCommand, newSQLCommand,
	newImportCommand, newBacktestCommand, newCheckCommand, newExportCommand,
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "wlmsim",
		Short: "Try a workload-management change before production does",
		Long: `wlmsim replays synthetic or recorded queries against a modelled warehouse, and reports what a
workload-management config would do to them.

Exit codes: 0 done, 1 internal fault, 2 bad input, 3 an objective missed or the regression gate
failed.`,
		Example:       "  wlmsim init\n  wlmsim compare monday-morning.toml --out report",
		Version:       getVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetArgs(append([]string{}, a.args...)) // never nil, for which cobra would read os.Args
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 100 "))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	for _, newCommand := range commands {
		cmd := newCommand(a)
		addCompletions(cmd)
		root.AddCommand(cmd)
	}
	root.InitDefaultCompletionCmd(a.args...)
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Short = "Print a script that lets a shell complete commands, flags and names"
		completion.Example = "  source <(wlmsim completion bash)\n  wlmsim completion fish > ~/.config/fish/completions/wlmsim.fish"
	}
	return root
}

// requireArguments accepts from minCount to maxCount arguments, and otherwise shows the command's usage line.
func requireArguments(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < minCount || len(args) > maxCount {
			return fmt.Errorf("%s given; usage: %s", textfmt.FormatPlural(len(args), "argument"), cmd.UseLine())
		}
		return nil
	}
}
