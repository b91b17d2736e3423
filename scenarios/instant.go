package scenarios

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for systems without a time zone database

	"wlmsim/model"
)

// An Instant is a time in a recording, as the user wrote it: a duration since the start, a timestamp, or a
// time of day with an optional weekday.
type Instant string

// UnmarshalText checks the syntax.
func (i *Instant) UnmarshalText(text []byte) error {
	*i = Instant(text)
	_, err := i.ResolveTime(time.Unix(0, 0), 0)
	return err
}

// Set implements pflag.Value.
func (i *Instant) Set(text string) error { return i.UnmarshalText([]byte(text)) }

// Type implements pflag.Value.
func (*Instant) Type() string { return "TIME" }

func (i *Instant) String() string { return string(*i) }

// ResolveTime returns the time since start, whose location applies where the text has no offset. A time of day
// stands for its first occurrence from notBefore on. start is the zero time if the recording has no dates.
func (i *Instant) ResolveTime(start time.Time, notBefore model.Time) (model.Time, error) {
	if offset, err := model.ParseTime(string(*i)); err == nil {
		return offset, nil
	}
	timestamp, isValid := parseTimestamp(string(*i), start.Location())
	if !isValid {
		timestamp, isValid = findTimeOfDay(string(*i), time.UnixMicro(start.UnixMicro()+int64(notBefore)).In(start.Location()))
	}
	switch {
	case !isValid:
		return 0, fmt.Errorf("give a timestamp (%q), a time of day (%q or %q), or the time since the recording's start (%q)",
			"2026-01-05 09:00", "Tue 09:00", "09:00", "2h")
	case start.IsZero():
		return 0, fmt.Errorf("the trace's arrivals are seconds, with no dates; give the time since its start, as in %q", "2h")
	}
	return model.Time(max(0, timestamp.UnixMicro()-start.UnixMicro())), nil
}

func parseTimestamp(text string, location *time.Location) (timestamp time.Time, isValid bool) {
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", "2006-01-02 15:04Z07:00", time.DateTime, time.DateTime + "Z07:00"} {
		if timestamp, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), location); err == nil {
			return timestamp, true
		}
	}
	return timestamp, false
}

// findTimeOfDay returns the first time that text, such as "09:00" or "Tue 09:00", names from the minute of notBefore on.
func findTimeOfDay(text string, notBefore time.Time) (timestamp time.Time, isValid bool) {
	weekday, clockText, hasWeekday := strings.Cut(strings.ToLower(text), " ")
	if !hasWeekday {
		weekday, clockText = "", weekday
	}
	clock, err := time.Parse("15:04", clockText)
	if err != nil || hasWeekday && len(weekday) < len("tue") {
		return timestamp, false
	}
	year, month, day := notBefore.Date()
	for dayOffset := range 8 {
		timestamp = time.Date(year, month, day+dayOffset, clock.Hour(), clock.Minute(), 0, 0, notBefore.Location())
		if !timestamp.Before(notBefore.Truncate(time.Minute)) && strings.HasPrefix(strings.ToLower(timestamp.Weekday().String()), weekday) {
			return timestamp, true
		}
	}
	return timestamp, false
}

// A TimeZone is an IANA name such as "Europe/Paris". The empty name is UTC.
type TimeZone string

// UnmarshalText checks that the time zone exists.
func (z *TimeZone) UnmarshalText(text []byte) error {
	if _, err := time.LoadLocation(string(text)); err != nil {
		return fmt.Errorf("unknown time zone; give an IANA name, such as %q or %q", "America/New_York", "UTC")
	}
	*z = TimeZone(text)
	return nil
}

// Set implements pflag.Value.
func (z *TimeZone) Set(text string) error { return z.UnmarshalText([]byte(text)) }

// Type implements pflag.Value.
func (*TimeZone) Type() string { return "ZONE" }

func (z *TimeZone) String() string { return string(*z) }

func (z *TimeZone) loadLocation() *time.Location {
	location, err := time.LoadLocation(string(*z))
	if err != nil {
		return time.UTC // UnmarshalText has reported it
	}
	return location
}
