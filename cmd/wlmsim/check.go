package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"github.com/spf13/cobra"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/reports"
	"wlmsim/reports/render"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
)

func newCheckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Explain and lint a scenario or a vendor's config, with no simulation",
		Long: `Explain a config with its defaults filled in, and report every broken rule and likely mistake at
once. Give a scenario, or the files of one vendor's config. A broken rule exits 2; a likely mistake
is a warning.`,
		Example: `  wlmsim check monday-morning.toml
  wlmsim check wlm.json --node-type ra3.4xlarge --nodes 4
  wlmsim check fair-scheduler.xml llama-site.xml`,
		Args: requireArguments(1, math.MaxInt),
	}
	var format render.Format
	cmd.Flags().Var(&format, "format", "text, json, csv or markdown")
	showsDetail := cmd.Flags().Bool("detail", false, detailUsage)
	names := cmd.Flags().StringArray("config", nil, "explain only the scenario's config with this `NAME`; may be repeated")
	cluster := addClusterFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := scenarios.ReadConfigFiles(args)
		if err != nil {
			return err
		}
		var report *render.Report
		switch {
		case len(files) > 1 || !scenarios.IsScenario(files[0]):
			report, err = checkVendorConfig(files, cluster)
		case cluster.isGiven():
			err = fmt.Errorf("%s is a scenario and has its own [cluster]; leave out the flags that describe one", files[0].Path)
		default:
			progress := a.startProgress("reading")
			report, err = checkScenario(cmd.Context(), files[0], *names)
			progress.finish()
		}
		if err != nil {
			return err
		}
		return a.printReport(report, format, *showsDetail)
	}
	return cmd
}

func checkScenario(ctx context.Context, file dialect.File, names []string) (*render.Report, error) {
	scenario, err := scenarios.ParseScenario(ctx, file.Path, file.Text, scenarios.Overrides{})
	if err != nil {
		return nil, err
	}
	candidates, err := scenario.SelectCandidates(names)
	if err != nil {
		return nil, err
	}
	scenario.RetainConfigWarnings(names)
	var configs []reports.CheckedConfig
	for _, c := range candidates {
		configs = append(configs, reports.CheckedConfig{Name: c.Name, Engine: scenarios.GetConfigDialect(c.Config).Engine, Config: c.Config, Cluster: &c.Cluster})
	}
	report := reports.BuildCheckReport(scenario.Name, configs, nil, scenario.Warnings)
	report.NextCommand = "wlmsim run " + textfmt.FormatScenarioArgument(file.Path)
	return report, nil
}

func checkVendorConfig(files []dialect.File, flags *clusterFlags) (*render.Report, error) {
	cluster, err := flags.buildCluster()
	if err != nil {
		return nil, err
	}
	parsed, err := scenarios.ParseVendorConfig(files)
	if err != nil {
		return nil, err
	}
	path := files[0].Path
	if cluster == nil && parsed.Cluster.NodeType != "" {
		if declared, diagnostics := (model.Cluster{}).ApplyOverride(parsed.Cluster, scenarios.ListNodeTypes()); !diagnostics.HasErrors() {
			cluster = &declared
		}
	}
	if cluster == nil {
		parsed.Notes = append(parsed.Notes, "For sizes in bytes and the checks that need them, add --node-type and --nodes, or --cores, "+
			"--memory and --nodes.")
	} else {
		diagnostics := scenarios.ValidateOnCluster(path, parsed.Config, *cluster)
		if diagnostics.HasErrors() {
			return nil, diagnostics.FilterSeverity(diagnostic.Error)
		}
		parsed.Warnings = append(parsed.Warnings, diagnostics...)
	}
	config := reports.CheckedConfig{Name: filepath.Base(path), Engine: parsed.Engine, Config: parsed.Config, Cluster: cluster}
	return reports.BuildCheckReport(textfmt.ShortenPath(path), []reports.CheckedConfig{config}, parsed.Notes, parsed.Warnings), nil
}
