package scenarios

import (
	"fmt"
	"path/filepath"
	"slices"

	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
)

// findOriginalPaths returns the original key of the config at index. A config without one inherits that of
// the first config of the same engine that has one, since it is a change to the same deployment.
func (s *Scenario) findOriginalPaths(index int) []string {
	vendor := GetConfigDialect(s.Candidates[index].Config)
	for _, config := range slices.Concat(s.File.Configs[index:index+1], s.File.Configs) {
		if len(config.Original) > 0 && GetConfigDialect(config.Settings) == vendor {
			return config.Original
		}
	}
	return nil
}

// resolvePath resolves a path that is relative to the scenario's directory.
func (s *Scenario) resolvePath(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(s.Path), path)
}

// listOriginalFiles returns the resolved paths of the original files of all configs.
func (s *Scenario) listOriginalFiles() (paths []string) {
	for _, config := range s.File.Configs {
		for _, path := range config.Original {
			paths = append(paths, s.resolvePath(path))
		}
	}
	return paths
}

// rebaseOriginalPaths makes the original keys of configs relative to the scenario file at path.
func (s *Scenario) rebaseOriginalPaths(path string, configs []Config) (err error) {
	for i := range configs {
		configs[i].Original = slices.Clone(configs[i].Original)
		for k, original := range configs[i].Original {
			if configs[i].Original[k], err = getRelativePath(path, s.resolvePath(original)); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return nil
}

// newExportTarget returns the target for candidate, with neither Baseline nor Original.
func (s *Scenario) newExportTarget(candidate sim.Candidate) dialect.Target {
	return dialect.Target{Name: candidate.Name, Config: candidate.Config, Cluster: candidate.Cluster, Profiles: s.ListProfiles()}
}

// BuildExportTarget returns the target for candidate, which is the config at index or is derived from it.
// It reads that config's original files, and leaves Baseline nil.
func (s *Scenario) BuildExportTarget(index int, candidate sim.Candidate) (dialect.Target, error) {
	target := s.newExportTarget(candidate)
	for _, path := range s.findOriginalPaths(index) {
		text, err := ReadText(s.resolvePath(path))
		if err != nil {
			return target, fmt.Errorf("config %q: original = %q cannot be read; restore the file, or remove the key to export only the WLM settings",
				candidate.Name, path)
		}
		target.Original = append(target.Original, dialect.File{Path: filepath.Base(path), Text: text})
	}
	return target, nil
}
