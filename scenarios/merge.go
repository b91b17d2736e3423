package scenarios

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"

	"wlmsim/model/diagnostic"
	"wlmsim/sim"
)

// addConfigsOf adds the configs of another scenario, each with its own cluster. They run this
// scenario's workload, so that only the configs differ.
func (s *Scenario) addConfigsOf(other *Scenario) {
	for _, c := range other.Candidates {
		name := c.Name
		for suffix := 1; slices.ContainsFunc(s.Candidates, func(existing sim.Candidate) bool { return existing.Name == c.Name }); suffix++ {
			c.Name = other.Name + "/" + name
			if suffix > 1 {
				c.Name += fmt.Sprintf(" (%d)", suffix)
			}
		}
		s.Candidates = append(s.Candidates, c)
	}
	s.File.Configs = append(s.File.Configs, other.File.Configs...)
	s.Warnings = append(s.Warnings, other.Warnings...)
	if other.HasWorkload() && !bytes.Equal(s.encodeConditions(), other.encodeConditions()) {
		s.Warnings.AddWarning(diagnostic.WorkloadMismatch, "",
			"%s has another workload or model than %s. Its configs were run with the first file's, so that all meet the same queries; "+
				"use wlmsim run to see it with its own.",
			other.Path, s.Path)
	}
}

// encodeConditions writes out the settings that decide a scenario's queries and their speed.
func (s *Scenario) encodeConditions() []byte {
	f := File{
		Duration: s.File.Duration, Warmup: s.File.Warmup, Start: s.File.Start, StartDay: s.File.StartDay, LoadScale: s.File.LoadScale,
		Model: s.File.Model, Workload: s.File.Workload,
	}
	if s.File.Trace != nil {
		f.Trace = new(*s.File.Trace)
		f.Trace.File, _ = filepath.Abs(s.GetTracePath())
		f.Trace.RecordedUnder = ""
	}
	return f.EncodeTOML()
}
