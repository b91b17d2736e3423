package scenarios

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
)

// AddConfigFiles adds the configs of paths, each a scenario, a vendor's config file or a directory of such
// files. It returns the files that it read.
func (s *Scenario) AddConfigFiles(ctx context.Context, paths []string, overrides Overrides) (inputs []string, err error) {
	for len(paths) > 0 {
		count := countConfigPaths(paths)
		files, err := ReadConfigFiles(paths[:count])
		if err != nil {
			return nil, err
		}
		if IsScenario(files[0]) && len(files) == 1 {
			other, err := ParseScenario(ctx, paths[0], files[0].Text, overrides)
			if err != nil {
				return nil, err
			}
			inputs = append(inputs, other.ListInputFiles()...)
			if err := other.rebaseOriginalPaths(s.Path, other.File.Configs); err != nil {
				return nil, err
			}
			s.addConfigsOf(other)
		} else if err := s.addVendorConfig(filepath.Clean(paths[0]), files); err != nil {
			return nil, err
		}
		for _, file := range files {
			inputs = append(inputs, file.Path)
		}
		paths = paths[count:]
	}
	return inputs, nil
}

// countConfigPaths returns how many of the leading paths hold one config: two for a pair of XML files that
// parse together, and otherwise one.
func countConfigPaths(paths []string) int {
	if len(paths) < 2 || slices.ContainsFunc(paths[:2], func(path string) bool { return !strings.EqualFold(filepath.Ext(path), ".xml") }) {
		return 1
	}
	if files, err := ReadConfigFiles(paths[:2]); err == nil && filepath.Dir(paths[0]) == filepath.Dir(paths[1]) {
		if _, err := ParseVendorConfig(files); err == nil {
			return 2
		}
	}
	return 1
}

// inheritSettings gives a config that was read from a vendor's files the first config's settings that such files do not hold.
func (s *Scenario) inheritSettings(parsed *dialect.ParseResult) error {
	config := parsed.Config
	inheritor, isInheritor := config.(sim.Inheritor)
	if !isInheritor || GetConfigDialect(config) != GetConfigDialect(s.Candidates[0].Config) {
		return nil
	}
	target, err := s.BuildExportTarget(0, s.Candidates[0])
	if err != nil {
		return err
	}
	var original sim.Config
	if len(target.Original) > 0 {
		parsedOriginal, err := GetConfigDialect(config).ReadConfig(target.Original)
		if err != nil {
			return err
		}
		original = parsedOriginal.Config
	}
	inheritor.InheritSettings(target.Config, original)
	if parsed.RetainSettings != nil {
		parsed.RetainSettings(target.Config)
	}
	return nil
}

// addVendorConfig adds the config in files, named after path, on the cluster of the first config.
func (s *Scenario) addVendorConfig(path string, files []dialect.File) error {
	parsed, err := ParseVendorConfig(files)
	if err != nil {
		return err
	}
	if err := s.inheritSettings(parsed); err != nil {
		return err
	}
	config := Config{Engine: parsed.Engine, Cluster: s.File.Configs[0].Cluster, Settings: parsed.Config}
	cluster, _ := s.Model.Base.ApplyOverride(config.Cluster, ListNodeTypes()) // validated with the first config
	candidate := sim.NewCandidate(filepath.Base(path), cluster, parsed.Config)
	diagnostics := parsed.Config.ValidateSettings(candidate.Cluster, s.ListProfiles())
	for i, d := range diagnostics {
		d.Source = listIndexPattern.ReplaceAllString(d.Key, "")
		diagnostics[i] = d.WithPosition(path, 0)
	}
	if diagnostics.HasErrors() {
		return diagnostics.FilterSeverity(diagnostic.Error)
	}
	// The parser validated the config without a workload, so those of its warnings are superseded.
	superseded := parsed.Config.ValidateSettings(model.Cluster{}, nil)
	warnings := append(slices.DeleteFunc(slices.Clone(parsed.Warnings), func(d diagnostic.Diagnostic) bool {
		return slices.ContainsFunc(superseded, func(other diagnostic.Diagnostic) bool { return other.Message == d.Message })
	}), diagnostics...)
	config.Name = candidate.Name
	s.addConfigsOf(&Scenario{Name: filepath.Base(filepath.Dir(path)), File: File{Configs: []Config{config}}, Candidates: []sim.Candidate{candidate}, Warnings: warnings})
	return nil
}
