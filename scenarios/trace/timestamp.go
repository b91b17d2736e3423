package trace

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"wlmsim/model"
	"wlmsim/model/enum"
)

// A DateOrder says how to read a date such as 03/04/2026. It is a pflag.Value.
type DateOrder uint8

const (
	unstatedOrder DateOrder = iota
	dayFirst
	monthFirst
	yearFirst
)

var dateOrderNames = []string{"", "day-first", "month-first", "year-first"}

func (o DateOrder) String() string { return dateOrderNames[o] }

// Type names the flag's value in help.
func (DateOrder) Type() string { return "ORDER" }

// Set reads an order's name.
func (o *DateOrder) Set(name string) error {
	i, err := enum.ParseName("order", name, dateOrderNames[1:])
	*o = DateOrder(i + 1)
	return err
}

// splitTimestamp splits a timestamp before the hour.
func splitTimestamp(cell []byte) (date, clock []byte) {
	hour := bytes.IndexByte(cell, ':')
	if hour < 0 {
		return cell, nil
	}
	for stop := max(0, hour-2); hour > stop && cell[hour-1]-'0' < 10; {
		hour--
	}
	return cell[:hour], cell[hour:]
}

// parseUnixTime reads a number as a Unix time in whichever of seconds, milliseconds, microseconds and
// nanoseconds puts it between 2001 and 2128. No recording is the 31 years long that would be mistaken for one.
func parseUnixTime(value float64) (model.Time, bool) {
	for _, unit := range []float64{Seconds, Milliseconds, Microseconds, Microseconds / 1000} {
		if at := value * unit; at >= 1e15 && at < 5e15 {
			return model.Time(at + 0.5), true
		}
	}
	return 0, false
}

var (
	errNotTimestamp  = errors.New("not a timestamp; write it like 2026-01-05 09:00:00.25, with an offset such as +01:00 unless it is UTC")
	errNoDate        = errors.New("the date is missing, as when a spreadsheet has saved the file; export it again, and do not save it from a spreadsheet")
	errZoneName      = errors.New("a zone's name can stand for several offsets; write the time in UTC, or with an offset such as +01:00")
	errAmbiguousDate = tableFormatError{errors.New("the date is ambiguous: the day, month and year could be in more than one order; " +
		"write dates like 2026-01-05, or give wlmsim import --dates day-first, month-first or year-first")}
	errConflictingDateOrder = tableFormatError{errors.New("the day and month are the other way round from --dates or the other rows; write dates like 2026-01-05")}

	zoneNamePattern        = regexp.MustCompile(`[\dM] ?(?:[A-Z]{2,4}T|\w+/\w+)$`)
	datePunctuationPattern = regexp.MustCompile(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|[-/.,\s]+`)
)

// dateLayouts has a space for any punctuation. Those at index unstatedOrder are unambiguous.
var dateLayouts = [...][]string{
	unstatedOrder: {"2006 1 2", "20060102", "2 Jan 2006", "2 Jan 06", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2"},
	dayFirst:      {"2 1 2006", "2 1 06"},
	monthFirst:    {"1 2 2006", "1 2 06"},
	yearFirst:     {"06 01 02"},
}

// clockLayouts are for upper-case text. The standard library also accepts a fraction after the seconds.
var clockLayouts = func() (layouts []string) {
	for _, zone := range []string{"", "Z07", "Z07:00", "Z0700", " Z07", " Z07:00", " Z0700", " UTC", " GMT", "UTC", " UTC-07:00", " GMT-0700", " -0700 MST"} {
		for _, clock := range []string{"15:04:05", "15:04", "3:04:05 PM", "3:04 PM", "3:04:05PM", "3:04PM"} {
			layouts = append(layouts, clock+zone)
		}
	}
	return layouts
}()

// A timestampFormat is how one file writes timestamps. A date is parsed once.
type timestampFormat struct {
	// orders are those that every date so far fits.
	orders       []DateOrder
	clockLayout  string
	lastDate     []byte
	lastMidnight model.Time
	midnights    map[string]model.Time
	// zoneText is what followed the seconds of the last 24-hour clock that time.Parse read, and zoneOffset its offset from UTC.
	zoneText   string
	zoneOffset model.Time
}

func newTimestampFormat(stated DateOrder) timestampFormat {
	f := timestampFormat{orders: []DateOrder{dayFirst, monthFirst, yearFirst}, midnights: map[string]model.Time{}}
	if stated != unstatedOrder {
		f.orders = []DateOrder{stated}
	}
	return f
}

// parseDate returns the zero time if date is not in this order.
func (o DateOrder) parseDate(date []byte) time.Time {
	if o == monthFirst && bytes.IndexByte(date, '.') >= 0 {
		return time.Time{} // no locale puts the month first with dots
	}
	text := strings.Join(strings.Fields(datePunctuationPattern.ReplaceAllString(strings.TrimRight(string(date), "Tt_"), " ")), " ")
	for _, layout := range dateLayouts[o] {
		if day, err := time.Parse(layout, text); err == nil && day.Year() >= 1900 && day.Year() <= 2200 {
			return day
		}
	}
	return time.Time{}
}

// narrowOrders drops the orders that date does not fit, and returns false if that would leave none.
func (f *timestampFormat) narrowOrders(date []byte) bool {
	fitting := slices.DeleteFunc(slices.Clone(f.orders), func(o DateOrder) bool { return o.parseDate(date).IsZero() })
	if len(fitting) > 0 {
		f.orders = fitting
	}
	return len(fitting) > 0
}

func (f *timestampFormat) parseMidnight(date []byte) (time.Time, error) {
	if day := unstatedOrder.parseDate(date); !day.IsZero() {
		return day, nil
	}
	switch {
	case len(date) == 0:
		return time.Time{}, errNoDate
	case f.narrowOrders(date):
	case dayFirst.parseDate(date).IsZero() && monthFirst.parseDate(date).IsZero():
		return time.Time{}, errNotTimestamp
	default:
		return time.Time{}, errConflictingDateOrder
	}
	day := f.orders[0].parseDate(date)
	if slices.ContainsFunc(f.orders, func(o DateOrder) bool { return !o.parseDate(date).Equal(day) }) {
		return day, errAmbiguousDate
	}
	return day, nil
}

// parseISOClock reads hh:mm:ss and any fraction from the start of clock. It takes a tenth of the time of time.Parse.
func parseISOClock(clock []byte) (sinceMidnight model.Time, rest []byte, ok bool) {
	if len(clock) < len(time.TimeOnly) || clock[2] != ':' || clock[5] != ':' {
		return 0, nil, false
	}
	for i, limit := range [...]byte{24, 60, 60} {
		tens, ones := clock[3*i]-'0', clock[3*i+1]-'0'
		if tens > 9 || ones > 9 || 10*tens+ones >= limit {
			return 0, nil, false
		}
		sinceMidnight = 60*sinceMidnight + model.Time(10*tens+ones)*model.Second
	}
	if rest = clock[len(time.TimeOnly):]; len(rest) > 1 && rest[0] == '.' && rest[1]-'0' < 10 {
		unit := model.Second
		for rest = rest[1:]; len(rest) > 0 && rest[0]-'0' < 10; rest = rest[1:] {
			unit /= 10
			sinceMidnight += unit * model.Time(rest[0]-'0')
		}
	}
	return sinceMidnight, rest, true
}

// parseClock returns the time since midnight in UTC.
func (f *timestampFormat) parseClock(clock []byte) (model.Time, error) {
	local, zone, isISO := parseISOClock(clock)
	if isISO && string(zone) == f.zoneText {
		return local - f.zoneOffset, nil
	}
	utc, err := f.parseClockByLayout(clock)
	if isISO && err == nil && f.clockLayout[0] != '3' && !bytes.HasPrefix(zone, []byte{','}) {
		f.zoneText, f.zoneOffset = string(zone), local-utc
	}
	return utc, err
}

// parseClockByLayout is parseClock for any of clockLayouts.
func (f *timestampFormat) parseClockByLayout(clock []byte) (model.Time, error) {
	at, err := time.Parse(f.clockLayout, string(clock))
	if err != nil || f.clockLayout == "" {
		text := strings.ToUpper(strings.ReplaceAll(string(clock), "\u202f", " "))
		i := slices.IndexFunc(clockLayouts, func(layout string) bool { at, err = time.Parse(layout, text); return err == nil })
		switch {
		case i < 0 && zoneNamePattern.Match(clock):
			return 0, errZoneName
		case i < 0:
			return 0, errNotTimestamp
		}
		f.clockLayout = clockLayouts[i]
	}
	// The standard library accepts an hour of 0 before PM.
	if f.clockLayout[0] == '3' && bytes.TrimLeft(clock, "0")[0] == ':' {
		return 0, errNotTimestamp
	}
	return model.Time(at.UnixMicro() - yearZero), nil
}

// yearZero is the date that time.Parse gives a clock.
var yearZero = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()

// parseTimestamp returns cell as microseconds since 1970 in UTC.
func (f *timestampFormat) parseTimestamp(cell []byte) (model.Time, error) {
	date, clock := splitTimestamp(cell)
	if len(date) == 0 || !bytes.Equal(date, f.lastDate) {
		midnight, isKnown := f.midnights[string(date)]
		if !isKnown {
			day, err := f.parseMidnight(date)
			if err != nil {
				return 0, err
			}
			midnight = model.Time(day.UnixMicro())
			f.midnights[string(date)] = midnight
		}
		f.lastDate, f.lastMidnight = append(f.lastDate[:0], date...), midnight
	}
	sinceMidnight, err := f.parseClock(clock)
	return f.lastMidnight + sinceMidnight, err
}
