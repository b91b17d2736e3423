package scenarios

import (
	"context"
	"slices"

	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/trace"
)

// SecondTrace is the [trace.second] table: a recording of a similar workload under another config or cluster
// size. It is used for the fit, and is not replayed.
type SecondTrace struct {
	File          string `toml:"file"`
	RecordedUnder string `toml:"recorded_under"`
}

// buildSecondTrace reads the second recording, unless there is none or it has been read.
func (s *Scenario) buildSecondTrace(ctx context.Context, diagnostics *diagnostic.List) {
	second := s.File.Trace.Second
	if second == nil || s.Trace.SecondRecording != nil {
		return
	}
	i, err := s.FindConfig(second.RecordedUnder)
	if err != nil {
		diagnostics.AddError(diagnostic.UnknownName, "trace.second.recorded_under", "%v", err)
		return
	}
	recording, warnings, err := trace.ReadRecording(ctx, s.resolvePath(second.File), trace.Options{Sources: ListHistorySources()})
	if err != nil {
		diagnostics.AddError(diagnostic.InvalidValue, "trace.second.file", "%v", err)
		return
	}
	s.Trace.SecondRecording, s.Trace.SecondCandidate = recording, s.Candidates[i]
	s.Trace.SecondCandidate.Changes = nil // they apply after calibration
	s.Trace.warnings = slices.Concat(s.Trace.warnings, warnings)
}
