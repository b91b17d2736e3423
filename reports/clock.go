package reports

import (
	"time"

	"wlmsim/model"
	"wlmsim/reports/chart"
)

// getOrigin returns the clock time at which the run starts. hasDate is true if the load is a recording with timestamps.
func (s *studyReport) getOrigin() (origin time.Time, hasDate bool) {
	if replay := s.Load.Replay; replay != nil && s.Scenario.Trace != nil && !replay.Recording.Start.IsZero() {
		return s.Scenario.Trace.Start, true
	}
	return addTime(time.Time{}, model.Time(s.Load.Start)), false
}

// addTime adds duration to start. time.Time.Add would overflow at 292 years, which a backlog may exceed.
func addTime(start time.Time, duration model.Time) time.Time {
	return time.UnixMicro(start.UnixMicro() + int64(duration)).In(start.Location())
}

// getClockAxis returns the axis for seconds since the start: clock time, if the load has one.
func (s *studyReport) getClockAxis() chart.Axis {
	switch origin, hasDate := s.getOrigin(); {
	case hasDate:
		return chart.Axis{Label: addTime(origin, s.Scenario.GetWindowStart()).Format("time (MST), from 2 Jan 2006"), Origin: origin}
	case s.Load.Start != 0 && s.Load.Duration <= 7*model.Day:
		return chart.Axis{Label: "time of day", Origin: origin}
	}
	return chart.Axis{Label: "time since the start", Seconds: true}
}

// formatInstant formats a simulated instant as clock time, if the load has one, or else as the time since the start.
func (s *studyReport) formatInstant(t model.Time) string {
	switch origin, hasDate := s.getOrigin(); {
	case hasDate:
		return addTime(origin, t).Format(time.DateTime)
	case s.Load.Start != 0 && max(t, s.Load.Duration) <= model.Day:
		return addTime(origin, t).Format(time.TimeOnly)
	}
	return t.FormatOffset()
}

// formatWindow returns a phrase for the start of the trace's window, after a space, or "" if it starts with the recording.
func (s *studyReport) formatWindow() string {
	start := s.Scenario.GetWindowStart()
	if start == 0 {
		return ""
	}
	if origin, hasDate := s.getOrigin(); hasDate {
		return addTime(origin, start).Format(" from Mon 2006-01-02 15:04 MST")
	}
	return " from " + start.FormatOffset()
}

// toWindowSeconds converts a time of the run to seconds since the start of the trace's window.
func (s *studyReport) toWindowSeconds(t model.Time) float64 {
	return (t - s.Scenario.GetWindowStart()).ToSeconds()
}
