package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/reports/render"
	"wlmsim/sim/runner"
)

const pageFileName = "report.html"

// writeReport writes what --out asks for, and prints the report.
func (a *app) writeReport(flags *commonFlags, report *render.Report) error {
	var note string
	if flags.outputDirectory != "" {
		files, err := a.renderFiles(flags, report)
		if err != nil {
			return err
		}
		if note, err = flags.saveReport(files); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
	}
	if err := a.printReport(report, flags.format, flags.detail); err != nil {
		return err
	}
	if note != "" {
		fmt.Fprintln(a.stderr, textfmt.SanitizeText(note))
	}
	return nil
}

// An outputFile is a file of the --out directory.
type outputFile struct {
	name    string
	content []byte
}

// renderFiles renders the charts in parallel, and then the page. It ignores cancellation, so an interrupted command has a report too.
func (a *app) renderFiles(flags *commonFlags, report *render.Report) ([]outputFile, error) {
	n := len(report.Charts)
	files := make([]outputFile, 2*n) // the PNGs, which take longest, and then the SVGs
	progress := a.startProgress("drawing")
	defer progress.finish()
	err := runner.RunParallel(context.WithoutCancel(flags.cmd.Context()), len(files), 0, func(_ context.Context, i int) error {
		defer progress.addStep(len(files))
		c := &report.Charts[i%n]
		name, write := c.Name+".png", c.WritePNG
		if i >= n {
			name, write = c.Name+".svg", c.WriteSVG
		}
		var content bytes.Buffer
		err := write(&content)
		files[i] = outputFile{name, content.Bytes()}
		return err
	})
	if err != nil {
		return nil, err
	}
	page := render.Page{Command: a.formatCommandLine(flags), Version: getVersion()}
	for _, svg := range files[n:] {
		page.ChartImages = append(page.ChartImages, svg.content)
	}
	if !flags.svg {
		files = files[:n]
	}
	var html bytes.Buffer
	err = report.WriteHTML(&html, page)
	return append(files, outputFile{pageFileName, html.Bytes()}), err
}

// saveReport replaces the report in the --out directory, and returns a message on that. No file is renamed until
// all are written, so a full disk leaves the earlier report as it was.
func (f *commonFlags) saveReport(files []outputFile) (note string, err error) {
	temporaryFiles := make([]*atomicFile, len(files))
	for _, file := range files {
		if err := f.checkReportOverwrite(file.name); err != nil {
			return "", err
		}
	}
	for i, file := range files {
		if temporaryFiles[i], err = newAtomicFile(filepath.Join(f.outputDirectory, file.name)); err != nil {
			return "", err
		}
		defer temporaryFiles[i].discardFile()
		if _, err := temporaryFiles[i].Write(file.content); err != nil {
			return "", err
		}
	}
	for _, temporaryFile := range temporaryFiles {
		if err := temporaryFile.commitFile(nil); err != nil {
			return "", err
		}
	}
	note = fmt.Sprintf("Wrote %s and %s.", filepath.Join(f.outputDirectory, pageFileName), textfmt.FormatPlural(len(files)-1, "chart"))
	removedCount, err := f.removeStaleCharts(files)
	if removedCount > 0 {
		note += fmt.Sprintf(" Removed %s of the report that it replaces.", textfmt.FormatPlural(removedCount, "other chart"))
	}
	return note, err
}

// removeStaleCharts removes the charts of an earlier report, which would be mistaken for part of this one.
func (f *commonFlags) removeStaleCharts(current []outputFile) (removedCount int, err error) {
	entries, err := os.ReadDir(f.outputDirectory)
	if err != nil {
		return 0, writeError{err}
	}
	for _, entry := range entries {
		if name := entry.Name(); !slices.ContainsFunc(current, func(o outputFile) bool { return o.name == name }) && f.isReportFile(name) {
			if err := os.Remove(filepath.Join(f.outputDirectory, name)); err != nil {
				return removedCount, writeError{err}
			}
			removedCount++
		}
	}
	return removedCount, nil
}

// isReportFile reports whether wlmsim wrote a file of the --out directory, under the same name.
func (f *commonFlags) isReportFile(name string) bool {
	path := filepath.Join(f.outputDirectory, name)
	switch extension := filepath.Ext(name); {
	case name == pageFileName:
		return strings.Contains(readFileStart(path), render.PageSignature)
	case extension == ".png" || extension == ".svg":
		return strings.Contains(readFileStart(path), chart.GetSignature(strings.TrimSuffix(name, extension)))
	}
	return false
}

func (f *commonFlags) checkReportOverwrite(name string) error {
	return checkOverwrite(filepath.Join(f.outputDirectory, name), f.force || f.isReportFile(name), f.inputs...)
}

// checkOutputDirectory validates --out before the simulation starts.
func (f *commonFlags) checkOutputDirectory() error {
	if f.outputDirectory == "" {
		return nil
	}
	if err := f.checkReportOverwrite(pageFileName); err != nil {
		return err
	}
	// The directory is not created yet, so that a command that fails leaves no empty directory.
	existingAncestor := f.outputDirectory
	info, err := os.Stat(existingAncestor)
	for ; err != nil && existingAncestor != filepath.Dir(existingAncestor); info, err = os.Stat(existingAncestor) {
		existingAncestor = filepath.Dir(existingAncestor)
	}
	if err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file; name a directory for %s and the charts", existingAncestor, pageFileName)
	}
	probe, err := newAtomicFile(filepath.Join(existingAncestor, pageFileName))
	if err == nil {
		probe.discardFile()
	}
	return err
}

// formatCommandLine returns this command as a POSIX shell reads it, with its seed and without the
// directories of the user's machine.
func (a *app) formatCommandLine(flags *commonFlags) string {
	words := []string{"wlmsim"}
	for _, arg := range a.args {
		if flag, value, hasValue := strings.Cut(arg, "="); hasValue && strings.HasPrefix(flag, "--") {
			arg = flag + "=" + textfmt.ShortenPath(value)
		}
		words = append(words, textfmt.QuoteShellArgument(textfmt.ShortenPath(arg)))
	}
	if !flags.cmd.Flags().Changed("seed") {
		end := slices.Index(append(words, "--"), "--")
		words = slices.Insert(words, end, "--seed", fmt.Sprint(flags.seed))
	}
	return strings.Join(words, " ")
}
