package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"wlmsim/model/textfmt"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
)

func newInitCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init [EXAMPLE]",
		Short:   "Write a commented example scenario",
		Long:    "Write a commented example scenario: " + scenarios.DefaultExample + ", unless you name another.\n",
		Example: "  wlmsim init\n  wlmsim init replay --out trial",
		Args:    requireArguments(0, 1),
	}
	for _, example := range scenarios.ListExamples() {
		cmd.Long += fmt.Sprintf("\n  %s\n      %s", example.Name, example.Summary)
		cmd.ValidArgs = append(cmd.ValidArgs, cobra.CompletionWithDesc(example.Name, example.Summary))
	}
	outputDirectory := cmd.Flags().String("out", ".", "write to this `DIR`")
	force := cmd.Flags().Bool("force", false, "replace files that exist")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name := append(args, scenarios.DefaultExample)[0]
		example, err := scenarios.FindExample(name)
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		return a.writeExample(example, *outputDirectory, *force)
	}
	return cmd
}

func (a *app) writeExample(example scenarios.Example, dir string, force bool) error {
	var files []dialect.File
	for _, name := range slices.Sorted(maps.Keys(example.Files)) {
		files = append(files, dialect.File{Path: name, Text: example.Files[name]})
	}
	if err := writeFiles(dir, files, force); err != nil {
		return err
	}
	path := filepath.Join(dir, example.Name+".toml")
	fmt.Fprintf(a.stdout, "Wrote %s\nNext: wlmsim compare %s\n", textfmt.SanitizeText(path), textfmt.SanitizeText(textfmt.QuoteShellArgument(path)))
	return nil
}
