// Package vendortest has the assertions that the tests of every vendor's config formats share.
package vendortest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/importer"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
	"wlmsim/sim/simtest"
)

// WriteFile writes text to the path name under directory, with its parent directories, and returns the full path.
func WriteFile(t testing.TB, directory, name, text string) string {
	t.Helper()
	path := filepath.Join(directory, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// ReadSamples reads the files under testdata that match a pattern.
func ReadSamples(t testing.TB, pattern string) (files []dialect.File) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, dialect.File{Path: filepath.Base(path), Text: text})
	}
	if files == nil {
		t.Fatalf("no sample matches %s", pattern)
	}
	return files
}

// A Sample is the result of parsing Files, which were read from the file or directory at Path.
type Sample struct {
	*dialect.ParseResult
	Path  string
	Files []dialect.File
}

// ParseValidSamples returns the valid configs in testdata, of which there must be at least minCount, and then those
// that match optionalPatterns. It skips scenario files and invalid configs.
func ParseValidSamples(t testing.TB, minCount int, optionalPatterns ...string) []Sample {
	t.Helper()
	samples := parseMatchingSamples(t, "testdata/*")
	if len(samples) < minCount {
		t.Fatalf("testdata has %d valid configs, expected at least %d", len(samples), minCount)
	}
	for _, pattern := range optionalPatterns {
		samples = append(samples, parseMatchingSamples(t, pattern)...)
	}
	return samples
}

func parseMatchingSamples(t testing.TB, pattern string) (samples []Sample) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		files, err := scenarios.ReadConfigFiles([]string{path})
		if err != nil {
			// A directory may contain only histories.
			if info, statErr := os.Stat(path); statErr != nil || !info.IsDir() {
				t.Fatal(err)
			}
		} else if result, err := scenarios.ParseVendorConfig(files); err == nil && filepath.Ext(path) != ".toml" {
			samples = append(samples, Sample{result, path, files})
		}
	}
	return samples
}

// MustReadConfig parses files, and fails the test on an error.
func MustReadConfig(t testing.TB, files ...dialect.File) *dialect.ParseResult {
	t.Helper()
	result, err := scenarios.ParseVendorConfig(files)
	if err != nil {
		t.Fatalf("%v\nin %s", err, files)
	}
	return result
}

// MustWriteConfig exports config, and fails the test on an error.
func MustWriteConfig(t testing.TB, config sim.Config, form string) *dialect.Export {
	t.Helper()
	return MustExportTarget(t, dialect.Target{Name: "test", Config: config}, form)
}

// MustExportTarget exports target in form, and fails the test on an error.
func MustExportTarget(t testing.TB, target dialect.Target, form string) *dialect.Export {
	t.Helper()
	export, err := scenarios.ExportConfig(target, form)
	if err != nil {
		t.Fatalf("%v\nexporting %+v with the original files %s", err, target.Config, target.Original)
	}
	return export
}

// MustImportHistory imports text as a history file, with every vendor's sources in options. It fails the test on an error.
func MustImportHistory(t testing.TB, text string, options trace.Options) *trace.Reading {
	t.Helper()
	options.Sources = scenarios.ListHistorySources()
	reading, err := trace.ImportHistory(t.Context(), []string{WriteFile(t, t.TempDir(), "history", text)}, options)
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

// MustBuildImport builds the import for request, and fails the test on an error.
func MustBuildImport(t testing.TB, request importer.Request) *importer.Import {
	t.Helper()
	result, err := importer.BuildImport(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// MustParseScenario parses text as a scenario, and fails the test on an error.
func MustParseScenario(t testing.TB, text string) *scenarios.Scenario {
	t.Helper()
	scenario, err := scenarios.ParseScenario(t.Context(), "test.toml", []byte(text), scenarios.Overrides{})
	if err != nil {
		t.Fatalf("%v\nin %s", err, text)
	}
	return scenario
}

// ParseConfig parses the body of a config's TOML table.
func ParseConfig(t testing.TB, engine, keys string) sim.Config {
	t.Helper()
	return parseFirstConfig(t, "config = [{ engine = '"+engine+"', "+keys+" }]")
}

// parseFirstConfig parses text as a scenario with a fixed cluster, and returns its first config.
func parseFirstConfig(t testing.TB, text string) sim.Config {
	t.Helper()
	return MustParseScenario(t, "cluster = { nodes = 1, cores = 8, memory = '1024TiB' }\n"+text).Candidates[0].Config
}

// AssertParsed fails unless files parse to the config with the TOML keys, with one warning that contains each of warnings.
func AssertParsed(t *testing.T, files []dialect.File, keys string, warnings ...string) *dialect.ParseResult {
	t.Helper()
	result := MustReadConfig(t, files...)
	if diff := cmp.Diff(ParseConfig(t, result.Engine, keys), result.Config); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", files, diff)
	}
	AssertLines(t, result.Warnings.FormatLines(), warnings)
	return result
}

// AssertRejected fails unless files are rejected, with one error line that contains each of substrings.
func AssertRejected(t *testing.T, files []dialect.File, substrings ...string) {
	t.Helper()
	if _, err := scenarios.ParseVendorConfig(files); err == nil {
		t.Errorf("%s was accepted, expected errors with %q", files, substrings)
	} else {
		AssertLines(t, strings.Split(err.Error(), "\n"), substrings)
	}
}

// AssertLines fails unless each of lines contains the corresponding one of substrings.
func AssertLines(t *testing.T, lines, substrings []string) {
	t.Helper()
	isMatch := len(lines) == len(substrings)
	for i := 0; isMatch && i < len(substrings); i++ {
		isMatch = strings.Contains(lines[i], substrings[i])
	}
	if !isMatch {
		t.Errorf("actual\n%s\nexpected\n%s", strings.Join(lines, "\n"), strings.Join(substrings, "\n"))
	}
}

// AssertExplained fails unless ExplainSettings(nil) gives the text in cells for each row and column.
func AssertExplained(t *testing.T, config sim.Config, cells map[[2]string]string) {
	t.Helper()
	actual := map[[2]string]string{}
	for _, cell := range config.(sim.Explainer).ExplainSettings(nil) {
		actual[[2]string{cell.Row, cell.Column}] = cell.String()
	}
	for cell, expected := range cells {
		if actual[cell] != expected {
			t.Errorf("%s is %q, expected %q", cell, actual[cell], expected)
		}
	}
}

// AssertRoundTrip fails unless a config that was read is the same after it is exported and parsed again, and
// after being saved in a scenario.
func AssertRoundTrip(t *testing.T, result *dialect.ParseResult, form string) {
	t.Helper()
	export := MustWriteConfig(t, result.Config, form)
	if diff := cmp.Diff(result.Config, MustReadConfig(t, export.Files...).Config); diff != "" {
		t.Errorf("an export changed the config (-before +after):\n%s\n%s", diff, export.Files)
	}
	encodedConfig := scenarios.EncodeConfig(scenarios.Config{Name: "test", Engine: result.Engine, Settings: result.Config})
	if diff := cmp.Diff(result.Config, parseFirstConfig(t, string(encodedConfig))); diff != "" {
		t.Errorf("EncodeConfig changed the config (-before +after):\n%s", diff)
	}
}

// AssertExportable fails if files that are accepted give a config that cannot be explained, or whose export
// is rejected or changes in a round trip.
func AssertExportable(t *testing.T, files ...dialect.File) {
	t.Helper()
	result, err := scenarios.ParseVendorConfig(files)
	if err != nil {
		return
	}
	result.Config.(sim.Explainer).ExplainSettings(nil)
	result.Config.(sim.Explainer).ExplainSettings(&model.Cluster{Nodes: 2, Cores: 4, Slices: 4, Memory: model.GiB})
	if export, err := scenarios.ExportConfig(dialect.Target{Name: "test", Config: result.Config}, ""); err == nil {
		secondExport := MustWriteConfig(t, MustReadConfig(t, export.Files...).Config, "")
		if diff := cmp.Diff(export.Files, secondExport.Files); diff != "" {
			t.Errorf("a second export differs (-first +second):\n%s", diff)
		}
	}
}

// AssertSameOutcomes fails unless configs a and b give every query of a random workload the same outcome.
func AssertSameOutcomes(t *testing.T, r *rand.Rand, a, b sim.Config) {
	t.Helper()
	experiment, cluster := simtest.DrawExperiment(r), simtest.DrawCluster(r)
	expected, _ := simtest.RunChecked(t, experiment, sim.Candidate{Cluster: cluster, Config: a})
	actual, _ := simtest.RunChecked(t, experiment, sim.Candidate{Cluster: cluster, Config: b})
	if !slices.EqualFunc(actual, expected, func(first, second simtest.Record) bool {
		return first.End == second.End && first.Reason == second.Reason && first.Spilled == second.Spilled
	}) {
		t.Errorf("an export changed the outcomes of queries under %+v", a)
	}
}
