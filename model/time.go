// Package model defines the domain: units, queries, clusters, and the contention and spill models. It does no I/O.
package model

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"wlmsim/model/textfmt"
)

// Time is an instant since the start of a run, or a length of time, in microseconds.
// Microseconds are what warehouses record, and leave enough range to drain any backlog.
type Time int64

// Lengths of time.
const (
	Microsecond Time = 1
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond
	Minute           = 60 * Second
	Hour             = 60 * Minute
	Day              = 24 * Hour
	// MaxTime is the longest time that any input may state.
	MaxTime = 36525 * Day
	// Never is later than every instant.
	Never Time = math.MaxInt64
)

// FromSeconds rounds a number of seconds, which must not be negative, to a Time.
func FromSeconds(s float64) Time { return Time(s*1e6 + 0.5) }

// ToSeconds returns t in seconds.
func (t Time) ToSeconds() float64 { return float64(t) / 1e6 }

// AppendSeconds writes t in seconds, exactly and with no trailing zeros. It is several times as quick as
// formatting a float, which matters in a file of millions of rows.
func (t Time) AppendSeconds(text []byte) []byte {
	if t < 0 {
		return (-t).AppendSeconds(append(text, '-'))
	}
	text = strconv.AppendInt(text, int64(t/Second), 10)
	if t%Second == 0 {
		return text
	}
	point := len(text)
	text = strconv.AppendInt(text, int64(Second+t%Second), 10) // the leading 1 is replaced by the decimal point
	text[point] = '.'
	return bytes.TrimRight(text, "0")
}

// ToHours returns t in hours.
func (t Time) ToHours() float64 { return float64(t) / float64(Hour) }

var timeUnits = map[string]Time{
	"us": Microsecond, "µs": Microsecond, "ms": Millisecond,
	"s": Second, "sec": Second, "secs": Second, "second": Second, "seconds": Second,
	"m": Minute, "min": Minute, "mins": Minute, "minute": Minute, "minutes": Minute,
	"h": Hour, "hr": Hour, "hrs": Hour, "hour": Hour, "hours": Hour,
	"d": Day, "day": Day, "days": Day,
}

const numberPattern = `((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)`

var quantityPattern = regexp.MustCompile(`^` + numberPattern + `\s*([a-zµ]*)\s*`)

// ParseTime reads a length of time such as "90s", "1h30m" or "2 days". Only zero needs no unit.
func ParseTime(text string) (Time, error) {
	rest, total := strings.ToLower(strings.TrimSpace(text)), 0.0
	if strings.HasPrefix(rest, "-") {
		return 0, fmt.Errorf("a time cannot be negative; write it like %q", "30s")
	}
	for first := true; first || rest != ""; first = false {
		part := quantityPattern.FindStringSubmatch(rest)
		if part == nil {
			return 0, fmt.Errorf("not a length of time; write it like %q, %q or %q", "250ms", "90s", "1h30m")
		}
		value, _ := strconv.ParseFloat(part[1], 64)
		unit, known := timeUnits[part[2]]
		if !known && (value != 0 || part[2] != "") {
			return 0, fmt.Errorf("a time needs a unit (ms, s, m, h or d), as in %q", part[1]+"s")
		}
		total, rest = total+value*float64(unit), rest[len(part[0]):]
	}
	if !(total <= float64(MaxTime)) {
		return 0, fmt.Errorf("longer than the limit of 100 years; check the unit")
	}
	return Time(total + 0.5), nil
}

// UnmarshalText reads what ParseTime does.
func (t *Time) UnmarshalText(text []byte) (err error) {
	*t, err = ParseTime(string(text))
	return err
}

// MarshalText writes t exactly, in the largest unit that divides it.
func (t Time) MarshalText() ([]byte, error) {
	switch {
	case t != 0 && t%Hour == 0:
		return fmt.Appendf(nil, "%dh", t/Hour), nil
	case t != 0 && t%Minute == 0:
		return fmt.Appendf(nil, "%dm", t/Minute), nil
	}
	return append(t.AppendSeconds(nil), 's'), nil
}

// String formats t to about three digits, in a readable unit: 250 ms, 12.5 s, 2 min.
func (t Time) String() string {
	if t == Never {
		return "never"
	}
	size, unit := t.ChooseUnit()
	return textfmt.FormatNumber(float64(t)/float64(size)) + " " + unit
}

// ChooseUnit returns the unit in which to display t.
func (t Time) ChooseUnit() (size Time, unit string) {
	size, unit = Day, "d"
	switch abs := max(t, -t); {
	case abs != 0 && abs < Second:
		size, unit = Millisecond, "ms"
	case abs < 2*Minute && abs != Minute:
		size, unit = Second, "s"
	case abs < 2*Hour && abs != Hour:
		size, unit = Minute, "min"
	case abs < 2*Day:
		size, unit = Hour, "h"
	}
	return size, unit
}

// FormatSeconds formats a vendor's setting as its config does, in seconds, while that is readable.
func (t Time) FormatSeconds() string {
	if t >= Second && t < 10_000*Second {
		return string(t.AppendSeconds(nil)) + " s"
	}
	return t.String()
}

// FormatOffset formats an instant to the second, in a form that ParseTime reads: 9h15m20s.
func (t Time) FormatOffset() string {
	var text string
	for _, unit := range []string{"d", "h", "m", "s"} {
		// 16h17s would be read as 16:17.
		if size := timeUnits[unit]; t >= size || t >= Second && text != "" {
			text += strconv.FormatInt(int64(t/size), 10) + unit
			t %= size
		}
	}
	if text == "" {
		return "0s"
	}
	return text
}

// TimeOfDay is a time since midnight, written "09:30".
type TimeOfDay Time

var timeOfDayPattern = regexp.MustCompile(`^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$`)

// UnmarshalText reads "09:30" or "09:30:15".
func (t *TimeOfDay) UnmarshalText(text []byte) error {
	parts := timeOfDayPattern.FindStringSubmatch(strings.TrimSpace(string(text)))
	if parts == nil {
		return fmt.Errorf("not a time of day; write it like %q", "09:30")
	}
	*t = 0
	for i, unit := range []Time{Hour, Minute, Second} {
		n, _ := strconv.Atoi(parts[i+1])
		*t += TimeOfDay(Time(n) * unit)
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (t TimeOfDay) MarshalText() ([]byte, error) {
	since := Time(t)
	text := fmt.Appendf(nil, "%02d:%02d", since/Hour, since%Hour/Minute)
	if seconds := since % Minute / Second; seconds != 0 {
		text = fmt.Appendf(text, ":%02d", seconds)
	}
	return text, nil
}
