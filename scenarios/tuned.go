package scenarios

import (
	"fmt"
	"path/filepath"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// UnconfirmedNote accompanies the best config of an interrupted search, wherever it is written.
const UnconfirmedNote = "The search for this config was interrupted, so it is unconfirmed; run wlmsim tune to the end before you apply it."

// BuildConfigTable returns the table for a candidate that is a config of s, or was derived from the one at sourceIndex.
func (s *Scenario) BuildConfigTable(sourceIndex int, c sim.Candidate) Config {
	if ownIndex := slices.IndexFunc(s.Candidates, func(other sim.Candidate) bool { return other.Config == c.Config && other.Cluster == c.Cluster }); ownIndex >= 0 {
		sourceIndex = ownIndex
	}
	config, oldCluster := s.File.Configs[sourceIndex], s.Candidates[sourceIndex].Cluster
	config.Name, config.Settings = c.Name, c.Config
	if sim.IsSelfSizing(c.Config) {
		return config // its node type is derived from its settings, and is not valid in a file
	} else if sim.IsSelfSizing(s.Candidates[sourceIndex].Config) {
		oldCluster = s.Model.Base
	}
	if c.Cluster.NodeType != oldCluster.NodeType {
		config.Cluster = model.Cluster{NodeType: c.Cluster.NodeType, Nodes: config.Cluster.Nodes}
	}
	if c.Cluster.Nodes != oldCluster.Nodes {
		config.Cluster.Nodes = c.Cluster.Nodes
	}
	return config
}

// FormatTuned returns the text of a scenario, to be saved at path, that holds the baseline and, last, the winner.
func (s *Scenario) FormatTuned(path string, baselineIndex int, winner sim.Candidate, isInterrupted bool) ([]byte, error) {
	f := s.File
	f.Name, f.Configs = s.Name, []Config{s.BuildConfigTable(baselineIndex, s.Candidates[baselineIndex])}
	if f.Trace != nil {
		f.Trace = new(*f.Trace)
		if f.Trace.RecordedUnder == "" && baselineIndex != 0 {
			f.Trace.RecordedUnder = s.Candidates[0].Name // which is no longer first
		}
		recordedNames := []string{f.Trace.RecordedUnder}
		if f.Trace.Second != nil {
			second := *f.Trace.Second
			var err error
			if second.File, err = getRelativePath(path, s.resolvePath(second.File)); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
			f.Trace.Second, recordedNames = &second, append(recordedNames, second.RecordedUnder)
		}
		for _, name := range slices.Compact(recordedNames) {
			if recordedIndex, err := s.FindConfig(name); err == nil && recordedIndex != baselineIndex {
				f.Configs = append(f.Configs, s.BuildConfigTable(recordedIndex, s.Candidates[recordedIndex]))
			}
		}
		var err error
		if f.Trace.File, err = getRelativePath(path, s.GetTracePath()); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	f.Configs = append(f.Configs, s.BuildConfigTable(baselineIndex, winner))
	f.Configs[0].Original = s.findOriginalPaths(baselineIndex)
	if err := s.rebaseOriginalPaths(path, f.Configs); err != nil {
		return nil, err
	}
	header := "# The first config is the baseline, and the last is what wlmsim tune chose.\n"
	if f.Configs[len(f.Configs)-1].Unconfirmed = isInterrupted; isInterrupted {
		header = "# The first config is the baseline, and the last is the best so far of wlmsim tune: interrupted, unconfirmed.\n"
	}
	return append([]byte(header), f.EncodeTOML()...), nil
}

// getRelativePath returns the path of target relative to the directory of file, or its absolute path if there is none.
func getRelativePath(file, target string) (string, error) {
	directory, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return "", err
	}
	if target, err = filepath.Abs(target); err != nil {
		return "", err
	}
	if relativePath, err := filepath.Rel(directory, target); err == nil {
		target = relativePath
	}
	return filepath.ToSlash(target), nil
}
