package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/model/generic"
	"wlmsim/reports/render"
	"wlmsim/scenarios"
)

// commonFlags holds the flags that the simulating commands have in common.
type commonFlags struct {
	cmd                           *cobra.Command
	configs                       []string
	seed                          int64
	replications                  int
	load                          float64
	format                        render.Format
	outputDirectory, queryLogPath string
	detail, svg                   bool
	force                         bool
	from, until                   scenarios.Instant
	timeZone                      scenarios.TimeZone
	// inputs are the files that the command has read, and must not overwrite.
	inputs []string
}

func addCommonFlags(cmd *cobra.Command) *commonFlags {
	f, flags := &commonFlags{cmd: cmd}, cmd.Flags()
	flags.StringArrayVar(&f.configs, "config", nil, "use only the config with this `NAME`; may be repeated")
	flags.Int64Var(&f.seed, "seed", 0, "draw the queries from the seed `N` (default: the scenario's, or 1)")
	flags.IntVar(&f.replications, "replications", 0, "simulate each config `N` times (default: the scenario's)")
	flags.Float64Var(&f.load, "load", 0, "multiply the traffic by this `FACTOR`: 2 is twice today's")
	flags.Var(&f.from, "from", `report the recorded arrivals from this time: "2026-01-06 09:00", "Tue 09:00" or 2h`)
	flags.Var(&f.until, "until", "replay the recorded arrivals until this time")
	flags.Var(&f.timeZone, "timezone", "read and print times in this zone, such as Europe/Paris (default: UTC)")
	flags.Var(&f.format, "format", "text, json, csv or markdown")
	flags.StringVar(&f.outputDirectory, "out", "", "write report.html and PNG charts to this `DIR`")
	flags.BoolVar(&f.svg, "svg", false, "with --out, write each chart as SVG too")
	flags.BoolVar(&f.detail, "detail", false, detailUsage)
	flags.StringVar(&f.queryLogPath, "queries", "", "write a row for each query of one config's first replication to this `FILE`")
	flags.BoolVar(&f.force, "force", false, "replace a file that wlmsim did not write")
	return f
}

// setConfigUsage sets the help text of --config.
func (f *commonFlags) setConfigUsage(usage string) { f.cmd.Flag("config").Usage = usage }

// hideFlag removes from the help a flag that the command does not use.
func (f *commonFlags) hideFlag(name string) { f.cmd.Flag(name).Hidden = true }

func (f *commonFlags) getOverrides() (scenarios.Overrides, error) {
	overrides := scenarios.Overrides{Replications: f.replications, LoadScale: f.load, OnLargeTrace: reduceHeapHeadroom}
	overrides.From, overrides.Until, overrides.TimeZone = f.from, f.until, f.timeZone
	isGiven := f.cmd.Flags().Changed
	if isGiven("seed") {
		overrides.Seed = &f.seed
	}
	switch {
	case f.svg && f.outputDirectory == "":
		return overrides, errors.New("--svg: the charts need a directory; add --out DIR")
	case f.seed < 0:
		return overrides, fmt.Errorf("--seed %d: use 0 or more", f.seed)
	case isGiven("replications") && (f.replications < 1 || f.replications > scenarios.MaxReplications):
		return overrides, fmt.Errorf("--replications %d: use 1 to the limit of %d", f.replications, scenarios.MaxReplications)
	case isGiven("load") && !(f.load >= 0.001 && f.load <= 1000):
		return overrides, fmt.Errorf("--load %v: use 0.001 to 1000", f.load)
	}
	return overrides, nil
}

// loadScenario reads the scenario at path, and validates its workload and the flags that depend on it, including --out.
func (f *commonFlags) loadScenario(path string) (*scenarios.Scenario, error) {
	overrides, err := f.getOverrides()
	if err != nil {
		return nil, err
	}
	defer newProgress(f.cmd.ErrOrStderr(), "reading").finish()
	scenario, err := scenarios.LoadScenario(f.cmd.Context(), path, overrides)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"from", "until", "timezone"} {
		if f.cmd.Flags().Changed(name) && scenario.Trace == nil {
			return nil, fmt.Errorf("--%s: %s has no [trace]; for synthetic classes, set warmup and duration in the scenario", name, scenario.Path)
		}
	}
	f.seed, f.inputs = int64(scenario.Seed), scenario.ListInputFiles()
	if err := scenario.RequireWorkload(); err != nil {
		return nil, err
	}
	if err := f.checkOutputDirectory(); err != nil {
		return nil, fmt.Errorf("--out: %w", err)
	}
	return scenario, nil
}

// addConfigFiles adds the configs of further scenarios and vendors' files to scenario.
func (f *commonFlags) addConfigFiles(scenario *scenarios.Scenario, paths []string) error {
	overrides, err := f.getOverrides()
	if err != nil {
		return err
	}
	defer newProgress(f.cmd.ErrOrStderr(), "reading").finish()
	inputs, err := scenario.AddConfigFiles(f.cmd.Context(), paths, overrides)
	f.inputs = append(f.inputs, inputs...)
	return err
}

// selectConfig returns the index of the config that --config names, or else of the first for which isSuitable is true.
func selectConfig(flags *commonFlags, scenario *scenarios.Scenario, isSuitable func(config int) bool) (int, error) {
	switch len(flags.configs) {
	case 0:
		for i := range scenario.Candidates {
			if isSuitable(i) {
				return i, nil
			}
		}
		return 0, nil
	case 1:
		return scenario.FindConfig(flags.configs[0])
	}
	return 0, fmt.Errorf("--config: %s works on one config at a time; name one", flags.cmd.Name())
}

// isSummaryOnly reports whether the command prints only its summary, and so needs no simulation for the details.
func (f *commonFlags) isSummaryOnly() bool {
	return !f.detail && f.outputDirectory == "" && (f.format == render.Text || f.format == render.Markdown)
}

// parsePercentage returns the share that a finite percentage of 0 or more stands for. Only zero needs no percent sign.
func parsePercentage(text string) (share float64, isValid bool) {
	number, hasPercentSign := strings.CutSuffix(text, "%")
	percent, err := strconv.ParseFloat(number, 64)
	return percent / 100, err == nil && percent >= 0 && generic.IsFinite(percent) && (hasPercentSign || percent == 0)
}
