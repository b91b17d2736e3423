package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/model/textfmt"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
)

func newExportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export SCENARIO",
		Short: "Print a config in its vendor's own format",
		Long: `Print a config in its vendor's own format.
How to apply it, and whether that needs a reboot, goes to stderr. Without --config it is the
scenario's last config, which is where tune puts its winner.`,
		Example: `  wlmsim export monday-morning.toml --config auto > wlm.json
  wlmsim export monday-morning.toml --as terraform`,
		Args: requireArguments(1, 1),
	}
	name := cmd.Flags().String("config", "", "export the config with this `NAME` (default: the last)")
	var formUsage strings.Builder
	formUsage.WriteString("the `FORM`")
	for _, vendor := range scenarios.ListDialects() {
		fmt.Fprintf(&formUsage, "; for %s %s", vendor.Engine, strings.Join(vendor.Forms, ", "))
	}
	form := cmd.Flags().String("as", "", formUsage.String())
	cmd.Flags().StringVar(form, "format", "", "the same as --as")
	outputDirectory := cmd.Flags().String("out", "", "write files to this `DIR` instead of printing them")
	force := cmd.Flags().Bool("force", false, "replace files that exist")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		progress := a.startProgress("reading")
		scenario, err := scenarios.LoadScenario(cmd.Context(), args[0], scenarios.Overrides{})
		progress.finish()
		if err != nil {
			return err
		}
		target, err := scenario.GetExportTarget(*name)
		if err != nil {
			return err
		}
		if strings.EqualFold(*form, "text") {
			*form = "" // the other commands' default --format
		}
		export, err := scenarios.ExportConfig(target, *form)
		if err != nil {
			return err
		}
		if *outputDirectory == "" {
			err = a.printFiles(export.Files)
		} else {
			err = a.saveFiles(export.Files, *outputDirectory, *force, scenario.ListInputFiles())
		}
		if err != nil {
			return err
		}
		if *name == "" && len(scenario.Candidates) > 1 {
			verb := "is"
			if strings.EqualFold(*form, "rollback") {
				verb = "reverts"
			}
			a.printNotes(fmt.Sprintf("This %s %q, the last of %d configs; choose another with --config.", verb, target.Name, len(scenario.Candidates)))
		}
		a.printNotes(export.Notes...)
		scenario.RetainConfigWarnings([]string{target.Name})
		a.printWarnings(scenario.Warnings)
		return nil
	}
	return cmd
}

func (a *app) saveFiles(files []dialect.File, dir string, force bool, inputs []string) error {
	if err := writeFiles(dir, files, force, inputs...); err != nil {
		return err
	}
	for _, file := range files {
		fmt.Fprintln(a.stdout, "Wrote", textfmt.SanitizeText(filepath.Join(dir, file.Path)))
	}
	return nil
}
