package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
)

// ReadConfigFiles reads config files. A directory stands for the XML or Terraform files in it, since those come in sets.
func ReadConfigFiles(paths []string) ([]dialect.File, error) {
	var files []dialect.File
	for _, path := range paths {
		members := []string{path}
		if entries, err := os.ReadDir(path); err == nil {
			members = nil
			for _, entry := range entries {
				name := entry.Name()
				if slices.Contains([]string{".xml", ".tf"}, filepath.Ext(name)) || name == "terraform.tfvars" ||
					strings.HasSuffix(name, ".auto.tfvars") {
					members = append(members, filepath.Join(path, name))
				}
			}
		}
		if members == nil {
			return nil, fmt.Errorf("%s: a directory with no XML or Terraform file; name the file itself", path)
		}
		for _, member := range members {
			text, err := ReadText(member)
			if err != nil {
				return nil, err
			}
			files = append(files, dialect.File{Path: member, Text: text})
		}
	}
	return files, nil
}

// findFileDialect returns the vendor whose config file this is, or nil.
func findFileDialect(file dialect.File) *dialect.Dialect {
	for _, d := range slices.Concat(registry[1:], registry[:1]) {
		if d.MatchesFile(file) {
			return d
		}
	}
	return nil
}

// IsScenario tells a scenario from a vendor's config. It tests the extension first, since the comments
// of a scenario may quote a vendor's syntax.
func IsScenario(file dialect.File) bool {
	extension := strings.ToLower(filepath.Ext(file.Path))
	return extension == ".toml" || findFileDialect(file) == nil && !slices.Contains([]string{".json", ".yaml", ".yml", ".sql", ".xml"}, extension)
}

// ParseVendorConfig parses the files of one vendor's config. files must not be empty.
func ParseVendorConfig(files []dialect.File) (*dialect.ParseResult, error) {
	first := findFileDialect(files[0])
	for _, file := range files {
		switch vendor := findFileDialect(file); {
		case vendor == nil:
			var formats []string
			for _, d := range registry {
				formats = append(formats, d.ConfigDescription)
			}
			return nil, fmt.Errorf("%s: not a WLM config that wlmsim knows; give %s", file.Path, strings.Join(formats, ", or "))
		case vendor != first:
			return nil, fmt.Errorf("%s and %s are for different engines; give one engine's files at a time", files[0].Path, file.Path)
		}
	}
	return first.ReadConfig(files)
}

// ValidateOnCluster returns the diagnostics of the config in path that appear only on cluster.
func ValidateOnCluster(path string, config sim.Config, cluster model.Cluster) (diagnostics diagnostic.List) {
	clusterIndependent := config.ValidateSettings(model.Cluster{}, nil)
	for _, d := range config.ValidateSettings(cluster, nil) {
		if !slices.Contains(clusterIndependent, d) {
			d.Source = fmt.Sprintf("on %v: %s", cluster, d.Key)
			diagnostics = append(diagnostics, d.WithPosition(path, 0))
		}
	}
	return diagnostics
}

// ExportConfig writes a config in one of its vendor's forms, or in the default one if form is empty.
func ExportConfig(target dialect.Target, form string) (*dialect.Export, error) {
	vendor := GetConfigDialect(target.Config)
	i, err := enum.ParseName("form for "+vendor.Engine, form, vendor.Forms)
	if err != nil && form != "" {
		return nil, fmt.Errorf("%q: %w", form, err)
	}
	return vendor.WriteConfig(target, vendor.Forms[i])
}

// GetExportTarget returns the config with a name, or the last one if name is empty. Its baseline is
// the config of the recording, or else the first.
func (s *Scenario) GetExportTarget(name string) (target dialect.Target, err error) {
	targetIndex, baselineIndex := len(s.Candidates)-1, 0
	if name != "" {
		if targetIndex, err = s.FindConfig(name); err != nil {
			return target, fmt.Errorf("--config: %w", err)
		}
	}
	if s.File.Trace != nil {
		baselineIndex, _ = s.FindConfig(s.File.Trace.RecordedUnder) // the first, if it is blank
	}
	target, err = s.BuildExportTarget(targetIndex, s.Candidates[targetIndex])
	if baselineIndex != targetIndex {
		target.Baseline = s.Candidates[baselineIndex].Config
	}
	return target, err
}
