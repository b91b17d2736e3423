package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
	"wlmsim/model/workload"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// Defaults and limits of a scenario.
const (
	defaultSeed         = 1
	defaultReplications = 10
	maxConfigs          = 200
	// MaxReplications bounds the replications of a config, and MaxTotalQueries the queries of all of them.
	MaxReplications = 10_000
	MaxTotalQueries = 1e10
)

// Scenario is a validated scenario file with its defaults filled in. It is plain data.
type Scenario struct {
	Path, Name string
	// File is what was read, with the overrides applied.
	File File
	// Load is the synthetic part of the workload. Its Replay is nil: package replay makes one from Trace.
	Load workload.Load
	// Model is the contention model as stated, with the cluster on which work is measured.
	Model        model.ContentionModel
	Warmup       model.Time
	Seed         uint64
	Replications int
	Objectives   []metrics.Objective
	// Candidates are the configs, in the order of the file.
	Candidates []sim.Candidate
	// Trace is nil without a [trace] table.
	Trace    *RecordedTrace
	Warnings diagnostic.List

	doc *document
}

// Overrides are settings from the command line, which take precedence over the file's. A zero value overrides nothing.
type Overrides struct {
	Seed         *int64
	Replications int
	LoadScale    float64
	// From, Until and TimeZone apply only to a scenario with a [trace].
	From, Until Instant
	TimeZone    TimeZone
	// Recording substitutes for the file that [trace] names.
	Recording *model.Recording
	// OnLargeTrace is as in trace.Options.
	OnLargeTrace func()
}

// LoadScenario reads a scenario file, and its trace if it has one. The error lists all diagnostics of severity Error.
func LoadScenario(ctx context.Context, path string, overrides Overrides) (*Scenario, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return ParseScenario(ctx, path, text, overrides)
}

// ParseScenario is LoadScenario for text that has already been read. The path of a trace is relative to path.
func ParseScenario(ctx context.Context, path string, text []byte, overrides Overrides) (*Scenario, error) {
	doc, err := parseDocument(path, text)
	if err != nil {
		return nil, err
	}
	file, decodeErrors := doc.decodeFile()
	s := &Scenario{Path: path, File: file, doc: doc}
	s.File.Seed = cmp.Or(overrides.Seed, s.File.Seed)
	s.File.Replications = cmp.Or(overrides.Replications, s.File.Replications)
	s.File.LoadScale = cmp.Or(overrides.LoadScale, s.File.LoadScale)
	if t := s.File.Trace; t != nil {
		t.From, t.Until, t.TimeZone = cmp.Or(overrides.From, t.From), cmp.Or(overrides.Until, t.Until), cmp.Or(overrides.TimeZone, t.TimeZone)
		doc.overrideFlags = map[string]string{"trace.from": formatFlag("from", overrides.From), "trace.until": formatFlag("until", overrides.Until)}
	}
	if err := s.buildFromFile(ctx, overrides, decodeErrors); err != nil {
		return nil, err
	}
	return s, nil
}

// formatFlag returns a flag as it was typed, or "" if it has no value.
func formatFlag(name string, value Instant) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf("--%s %q", name, value)
}

// buildFromFile fills the scenario from its File. decodeErrors are those already found in decoding it. The trace
// is read only if Trace is nil.
func (s *Scenario) buildFromFile(ctx context.Context, overrides Overrides, decodeErrors diagnostic.List) error {
	f := &s.File
	s.Name = cmp.Or(f.Name, strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path)))
	s.Load = workload.Load{Classes: f.Workload, Duration: f.Duration, Start: generic.GetOrDefault(f.Start, 0), Scale: f.LoadScale}
	s.Load.StartDay = generic.GetOrDefault(f.StartDay, 0)
	s.Model, s.Warmup, s.Seed, s.Objectives = f.Model, f.Warmup, uint64(generic.GetOrDefault(f.Seed, defaultSeed)), f.Objectives
	diagnostics := s.buildClusters()
	var traceErr error
	if f.Trace != nil {
		traceErr = s.buildTrace(ctx, overrides, &diagnostics, !decodeErrors.HasErrors())
	}
	if f.Trace == nil || s.Trace != nil {
		diagnostics = append(diagnostics, s.buildLoad()...)
		s.addLeadIn()
	}
	diagnostics = append(diagnostics, s.validateConfigs()...)

	diagnostics = slices.DeleteFunc(s.doc.translateKeys(diagnostics), func(d diagnostic.Diagnostic) bool { return isCausedBy(d, decodeErrors) })
	diagnostics = s.doc.locateDiagnostics(append(decodeErrors, diagnostics...))
	switch {
	case diagnostics.HasErrors() && traceErr != nil:
		return errors.Join(diagnostics.FilterSeverity(diagnostic.Error), traceErr)
	case diagnostics.HasErrors():
		return diagnostics.FilterSeverity(diagnostic.Error)
	case traceErr != nil:
		return traceErr
	}
	s.Warnings = diagnostics
	if s.Trace != nil {
		s.Warnings = append(s.Warnings, s.Trace.warnings...)
	}
	return nil
}

// RequireWorkload returns the error for simulating a scenario that has no queries, or nil.
func (s *Scenario) RequireWorkload() error {
	if !s.HasWorkload() {
		return fmt.Errorf("%s:1: workload: missing; add a [[workload]] class or a [trace] to simulate", s.Path)
	}
	return nil
}

// FindConfig returns the index of the config with a name.
func (s *Scenario) FindConfig(name string) (int, error) {
	names := make([]string, len(s.Candidates))
	for i, c := range s.Candidates {
		names[i] = c.Name
	}
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("%s has no config named %q; %s", s.Path, name, enum.SuggestName(name, names))
}

// ListInputFiles lists the files that the scenario was read from.
func (s *Scenario) ListInputFiles() []string {
	paths := []string{s.Path}
	if s.File.Trace != nil {
		paths = append(paths, s.GetTracePath())
		if second := s.File.Trace.Second; second != nil {
			paths = append(paths, s.resolvePath(second.File))
		}
	}
	return append(paths, s.listOriginalFiles()...)
}

// HasWorkload reports whether there is any query to simulate.
func (s *Scenario) HasWorkload() bool { return len(s.Load.Classes) > 0 || s.Trace != nil }

// ListProfiles returns the profiles of the recording, and then one for each synthetic class. The result must not be modified.
func (s *Scenario) ListProfiles() []model.Profile {
	if s.Trace == nil {
		return s.Load.ListProfiles()
	}
	return append(slices.Clip(s.Trace.Recording.Profiles), s.Load.ListProfiles()...)
}

func (s *Scenario) countRecordedQueries() int {
	if s.Trace == nil {
		return 0
	}
	return s.Trace.RowCount
}

// EstimateQueryCount returns an upper estimate of the queries in one replication.
func (s *Scenario) EstimateQueryCount() float64 {
	return s.Load.EstimateWithRecorded(s.countRecordedQueries())
}

// SelectCandidates returns the configs with these names, or all if names is empty.
func (s *Scenario) SelectCandidates(names []string) ([]sim.Candidate, error) {
	if len(names) == 0 {
		return s.Candidates, nil
	}
	var chosen []sim.Candidate
	for _, name := range names {
		i, err := s.FindConfig(name)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		if !slices.ContainsFunc(chosen, func(c sim.Candidate) bool { return c.Name == name }) {
			chosen = append(chosen, s.Candidates[i])
		}
	}
	return chosen, nil
}
