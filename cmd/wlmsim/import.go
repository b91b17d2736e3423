package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wlmsim/model"
	"wlmsim/reports"
	"wlmsim/reports/render"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/importer"
	"wlmsim/scenarios/trace"
	"wlmsim/sim/study"
)

type importFlags struct {
	options                     trace.Options
	wlmPaths                    []string
	cluster                     *clusterFlags
	groupsPath, outputDirectory string
	classes                     importer.ClassMap
	format                      render.Format
	synthesize, force, detail   bool
}

func newImportCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import [TRACE...] [--wlm FILE]... --out DIR",
		Short: "Turn a warehouse's query history and WLM config into a scenario",
		Long: `Turn exports of a warehouse's query history and its WLM config into DIR/scenario.toml and
DIR/trace.csv. The view and the file format are recognised by their content; wlmsim sql prints the
best query to export with. With no --wlm, the config is inferred from the recording.`,
		Example: `  wlmsim import history.csv --wlm wlm.json --node-type ra3.4xlarge --nodes 4 --out prod
  wlmsim import unload/ --class 'dashboards=user:tableau_*' --out prod
  wlmsim import jobs.csv --column arrival=submitted --column run_s=took:ms --out jobs`,
	}
	f := &importFlags{options: trace.Options{MergeDuplicates: true, Sources: scenarios.ListHistorySources(), OnLargeTrace: reduceHeapHeadroom}, cluster: addClusterFlags(cmd)}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.wlmPaths, "wlm", nil, "a `FILE` of the config that produced the recording; may be repeated")
	flags.StringVar(&f.outputDirectory, "out", ".", "write to this `DIR`")
	flags.StringVar(&f.groupsPath, "groups", "", "a `FILE` with the columns user and group, or role")
	flags.Var(&f.classes, "class", "give a class to the queries whose user, group, label, queue or statement matches; may be repeated")
	flags.Var(&f.options.Columns, "column", "say which of a table's columns stands for one of a trace's; may be repeated")
	flags.Var(&f.options.Where, "where", "keep only the rows with this value; may be repeated")
	flags.StringSliceVar(&f.options.Header, "header", nil, "the column `NAMES` of files that have no header")
	flags.Var(&f.options.Dates, "dates", "day-first, month-first or year-first, for dates such as 03/04/2026")
	flags.BoolVar(&f.options.SkipsBadRows, "skip-bad-rows", false, "leave out and count the rows that cannot be read")
	flags.BoolVar(&f.synthesize, "synthesize", false, "write [[workload]] classes fitted to the recording, and no trace")
	flags.Var(&f.format, "format", "text, json, csv or markdown")
	flags.BoolVar(&f.detail, "detail", false, detailUsage)
	flags.BoolVar(&f.force, "force", false, "replace files that exist")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args)+len(f.wlmPaths) == 0 {
			return errors.New("nothing to import; give a query history, a config with --wlm, or both. " +
				"wlmsim sql ENGINE prints the query that exports a history")
		}
		if f.synthesize && len(args) == 0 {
			return errors.New("--synthesize: there is nothing to fit classes to; give a query history")
		}
		return a.runImport(cmd.Context(), f, args)
	}
	return cmd
}

func (a *app) runImport(ctx context.Context, f *importFlags, args []string) error {
	traces, err := listTraceFiles(args)
	if err != nil {
		return err
	}
	inputs := slices.Concat(traces, f.wlmPaths, []string{f.groupsPath})
	paths := []string{filepath.Join(f.outputDirectory, "scenario.toml")}
	if len(traces) > 0 && !f.synthesize {
		paths = append(paths, filepath.Join(f.outputDirectory, importer.TraceFile))
	}
	for _, path := range paths {
		if err := checkOverwrite(path, f.force, inputs...); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	progress := a.startProgress("importing")
	defer progress.finish()
	request, err := f.readRequest(ctx, traces)
	if err != nil {
		return err
	}
	im, err := importer.BuildImport(ctx, request)
	if err == nil && f.synthesize {
		err = synthesizeWorkload(ctx, im, &request.Trace.Recording)
	}
	if err != nil {
		return err
	}
	if err := writeFiles(f.outputDirectory, im.Original, f.force, inputs...); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	if err := saveImport(ctx, im, request.Trace, paths); err != nil {
		return err
	}
	config := im.File.Configs[0]
	result := reports.Import{
		Trace: request.Trace, IsInferred: im.IsInferred, Files: paths, Notes: im.Notes, Warnings: im.Warnings,
		Config: reports.CheckedConfig{Name: config.Name, Engine: config.Engine, Config: config.Settings, Cluster: &im.Cluster},
	}
	report := result.BuildReport()
	progress.finish()
	return a.printReport(report, f.format, f.detail)
}

// listTraceFiles expands each directory in args to its files, without the manifests and markers that exporters add.
func listTraceFiles(args []string) (paths []string, err error) {
	for _, arg := range args {
		entries, err := os.ReadDir(arg)
		if err != nil {
			paths = append(paths, arg)
			continue
		}
		previousCount := len(paths)
		for _, entry := range entries {
			if name := entry.Name(); !entry.IsDir() && name[0] != '.' && name[0] != '_' && !strings.HasSuffix(name, "manifest") {
				paths = append(paths, filepath.Join(arg, name))
			}
		}
		if len(paths) == previousCount {
			return nil, fmt.Errorf("trace directory %q contains no data files; pass the path of an exported file", arg)
		}
	}
	return paths, nil
}

// readRequest reads the small files first, so that an error in one does not wait for a large trace.
func (f *importFlags) readRequest(ctx context.Context, traces []string) (r importer.Request, err error) {
	r = importer.Request{Cluster: f.cluster.Cluster, Classes: f.classes, IsAnonymous: f.synthesize}
	if err := f.cluster.validateFlags(); err != nil {
		return r, err
	}
	if len(f.wlmPaths) > 0 {
		files, err := scenarios.ReadConfigFiles(f.wlmPaths)
		if err != nil {
			return r, err
		}
		if r.WLM, err = scenarios.ParseVendorConfig(files); err != nil {
			return r, err
		}
	}
	if f.groupsPath != "" {
		if r.Members, err = importer.ReadMembers(ctx, f.groupsPath); err != nil {
			return r, fmt.Errorf("--groups: %w", err)
		}
	}
	if len(traces) == 0 {
		return r, nil
	}
	f.options.Nodes = cmp.Or(f.cluster.Nodes, importer.AssumedNodes)
	r.Trace, err = trace.ImportHistory(ctx, traces, f.options)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return r, fmt.Errorf("%s: %w; check the path", pathErr.Path, pathErr.Err)
	} else if err != nil && !errors.Is(err, context.Canceled) {
		for _, path := range traces {
			if info, _ := os.Stat(path); info != nil && info.Mode().IsRegular() && isVendorConfig(path) {
				return r, fmt.Errorf("%w\nif %s is a WLM config, give it with --wlm", err, path)
			}
		}
	}
	return r, err
}

func isVendorConfig(path string) bool {
	text, err := scenarios.ReadText(path)
	if err == nil {
		_, err = scenarios.ParseVendorConfig([]dialect.File{{Path: path, Text: text}})
	}
	return err == nil
}

// saveImport renames neither file until both are written.
func saveImport(ctx context.Context, im *importer.Import, reading *trace.Reading, paths []string) error {
	scenario, err := newAtomicFile(paths[0])
	if err != nil {
		return err
	}
	defer scenario.discardFile()
	if _, err = scenario.Write(im.FormatScenario()); err == nil && len(paths) > 1 {
		recording, err := newAtomicFile(paths[1])
		if err != nil {
			return err
		}
		defer recording.discardFile()
		if err := recording.commitFile(trace.WriteRecording(ctx, recording, &reading.Recording)); err != nil {
			return err
		}
	}
	return scenario.commitFile(err)
}

// synthesizeWorkload replaces the trace of im with classes fitted to recording.
func synthesizeWorkload(ctx context.Context, im *importer.Import, recording *model.Recording) error {
	scenario, err := im.LoadScenario(ctx, recording)
	if err != nil {
		return err
	}
	x, err := study.NewExperiment(ctx, scenario)
	if err != nil {
		return err
	}
	file, warnings, err := x.SynthesizeScenario(ctx)
	if err == nil {
		im.UseSynthesized(file, warnings)
	}
	return err
}
