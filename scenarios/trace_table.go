package scenarios

import (
	"context"
	"errors"
	"io/fs"
	"sort"
	"time"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/model/workload"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
)

// Trace is the [trace] table.
type Trace struct {
	// File is relative to the scenario.
	File string `toml:"file"`
	// RecordedUnder names the config, with its cluster, that produced the recording.
	RecordedUnder string       `toml:"recorded_under,omitempty"`
	Second        *SecondTrace `toml:"second,omitempty"`
	// From and Until choose the arrivals that are reported. Earlier ones are replayed too, and the fit uses them all.
	From  Instant `toml:"from,omitempty"`
	Until Instant `toml:"until,omitempty"`
	// TimeZone is that of From, Until and the times in reports.
	TimeZone TimeZone `toml:"timezone,omitempty"`
	// SessionOrder, unless false, makes each query of a session wait for the previous one.
	SessionOrder *bool `toml:"session_order,omitempty"`
	// Clients correct what is inferred about the senders of the recorded queries.
	Clients []workload.ClientOverride `toml:"client,omitempty"`
}

// GetTracePath returns the path of the scenario's trace.
func (s *Scenario) GetTracePath() string { return s.resolvePath(s.File.Trace.File) }

// RecordedTrace is the [trace] table with its file read and its keys resolved.
type RecordedTrace struct {
	Recording *model.Recording
	// Candidate is the config that produced the recording.
	Candidate sim.Candidate
	// SecondRecording, if not nil, was made under SecondCandidate.
	SecondRecording *model.Recording
	SecondCandidate sim.Candidate
	// From and Until bound the reported arrivals on the recording's clock, which is also that of a run.
	From, Until model.Time
	// RowCount counts the rows that are replayed: all before Until. Those before FirstRow are the lead-in.
	FirstRow, RowCount int
	// Start is that of the recording in the scenario's time zone, or the zero time if it has no dates.
	Start         time.Time
	ClientOptions workload.ClientOptions

	warnings diagnostic.List
}

// readTrace reads the trace file, unless the overrides supply the recording.
func (s *Scenario) readTrace(ctx context.Context, overrides Overrides) (*RecordedTrace, error) {
	if overrides.Recording != nil {
		return &RecordedTrace{Recording: overrides.Recording}, nil
	}
	recording, warnings, err := trace.ReadRecording(ctx, s.GetTracePath(), trace.Options{Sources: ListHistorySources(), OnLargeTrace: overrides.OnLargeTrace})
	if err != nil {
		return nil, err
	}
	return &RecordedTrace{Recording: recording, warnings: warnings}, nil
}

// buildTrace sets Trace, and reads the file only if Trace is nil. It adds the errors of the scenario to
// diagnostics, and returns those of the trace. isDecoded is false if some setting could not be decoded.
func (s *Scenario) buildTrace(ctx context.Context, overrides Overrides, diagnostics *diagnostic.List, isDecoded bool) error {
	candidate := s.findRecordedCandidate(diagnostics, isDecoded)
	if s.File.Trace.File == "" {
		diagnostics.AddError(diagnostic.MissingValue, "trace.file", "missing; name the trace, as in file = %q", "trace.csv")
		return nil
	}
	if s.Trace == nil {
		var err error
		s.Trace, err = s.readTrace(ctx, overrides)
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			diagnostics.AddError(diagnostic.InvalidValue, "trace.file", "%s: %v; the path is relative to the scenario", pathError.Path, pathError.Err)
			return nil
		} else if err != nil {
			return err
		}
	}
	// A sweep may have changed the config, but the recording was made under the one in the file.
	if s.Trace.Candidate.Config == nil || s.Trace.Candidate.Name != candidate.Name {
		s.Trace.Candidate = candidate
	}
	s.Trace.Candidate.Changes = nil // they apply after calibration
	s.Trace.ClientOptions = workload.ClientOptions{OpenLoop: !generic.GetOrDefault(s.File.Trace.SessionOrder, true), Overrides: s.File.Trace.Clients}
	diagnostics.AddNested("trace", s.Trace.ClientOptions.ValidateOverrides(s.Trace.Recording))
	s.buildSecondTrace(ctx, diagnostics)
	s.resolveWindow(diagnostics)
	return nil
}

// findRecordedCandidate returns the config that recorded_under names, or else the first one on the scenario's cluster.
func (s *Scenario) findRecordedCandidate(diagnostics *diagnostic.List, isDecoded bool) (candidate sim.Candidate) {
	if name := s.File.Trace.RecordedUnder; name != "" {
		i, err := s.FindConfig(name)
		if err == nil {
			return s.Candidates[i]
		}
		if isDecoded {
			diagnostics.AddError(diagnostic.UnknownName, "trace.recorded_under", "%v", err)
		}
	} else if len(s.Candidates) > 0 {
		candidate = s.Candidates[0]
	}
	candidate.Cluster = s.Model.Base
	return candidate
}

// resolveWindow converts from and until to the recording's clock, and derives the default duration and start.
func (s *Scenario) resolveWindow(diagnostics *diagnostic.List) {
	t, rows := s.Trace, s.Trace.Recording.Rows
	t.Start = t.Recording.Start.In(s.File.Trace.TimeZone.loadLocation())
	resolveInstant := func(key string, instant Instant, notBefore, defaultValue model.Time) model.Time {
		if instant == "" {
			return defaultValue
		}
		at, err := instant.ResolveTime(t.Start, notBefore)
		if err != nil {
			diagnostics.AddError(diagnostic.InvalidValue, key, "%v", err)
			return defaultValue
		}
		return at
	}
	findRow := func(at model.Time) int {
		return sort.Search(len(rows), func(i int) bool { return rows[i].Arrival >= at })
	}
	t.From = resolveInstant("trace.from", s.File.Trace.From, 0, 0)
	t.Until = resolveInstant("trace.until", s.File.Trace.Until, t.From+model.Minute, model.Never)
	start, end := t.Recording.Start, rows[len(rows)-1].Arrival
	if t.FirstRow, t.RowCount = findRow(t.From), findRow(t.Until); t.RowCount <= t.FirstRow {
		key, span := "trace.until", end.String()
		if s.File.Trace.From != "" {
			key = "trace.from"
		}
		if !start.IsZero() {
			span += " from " + t.Start.Format(time.DateTime+" MST")
		}
		diagnostics.AddError(diagnostic.InvalidValue, key, "no query arrives in this window of the recording, which covers %s; widen it", span)
	}
	if s.Load.Duration == 0 {
		s.Load.Duration = max(0, min(t.Until, end)-t.From)
	}
	if s.File.StartDay == nil && !start.IsZero() {
		s.Load.StartDay = workload.GetWeekday(start.UTC().Add(time.Duration(t.From) * time.Microsecond))
	}
	if s.File.Start == nil && !start.IsZero() {
		s.Load.Start = model.TimeOfDay((model.Time(start.UnixMicro()) + t.From) % model.Day)
	}
}

// addLeadIn moves the start of a run from that of the window to that of the recording. The queries in between
// hold their slots, and are not counted.
func (s *Scenario) addLeadIn() {
	s.Load.AddLeadIn(s.GetWindowStart())
	s.Warmup += s.GetWindowStart()
}

// GetWindowStart returns the time of a run at which the trace's window starts, or 0 without a trace.
func (s *Scenario) GetWindowStart() model.Time {
	if s.Trace == nil {
		return 0
	}
	return s.Trace.From
}

// GetTimeOfDay returns the time of day at a time of a run, in the trace's time zone.
func (s *Scenario) GetTimeOfDay(at model.Time) model.TimeOfDay {
	sinceMidnight := model.Time(s.Load.Start) + at
	if s.Trace != nil && !s.Trace.Start.IsZero() && s.File.Start == nil {
		_, offsetSeconds := time.UnixMicro(s.Trace.Start.UnixMicro() + int64(at)).In(s.Trace.Start.Location()).Zone()
		sinceMidnight += model.Day + model.Time(offsetSeconds)*model.Second
	}
	return model.TimeOfDay(sinceMidnight % model.Day)
}
