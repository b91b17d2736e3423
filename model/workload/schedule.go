package workload

import (
	"fmt"
	"sort"
	"strings"
	"time"

	"wlmsim/model"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
)

// A Weekday is a day of the week. Its zero value is Monday.
type Weekday uint8

const saturday Weekday = 5

var weekdayNames = []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}

func (d Weekday) String() string { return weekdayNames[d] }

// MarshalText writes the day's name.
func (d Weekday) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a day's name.
func (d *Weekday) UnmarshalText(text []byte) error {
	return enum.ParseInto(d, "day of the week", text, weekdayNames)
}

// GetWeekday returns the day of the week of t, in its own location.
func GetWeekday(t time.Time) Weekday { return Weekday((t.Weekday() + 6) % 7) }

// AddTime returns the day that contains the instant sinceMidnight after the start of d.
func (d Weekday) AddTime(sinceMidnight model.Time) Weekday {
	return Weekday((model.Time(d) + sinceMidnight/model.Day) % 7)
}

// A Bound is one end of a class's active time: a time since the start of the run, or a time of day.
type Bound struct {
	Time        model.Time
	IsTimeOfDay bool
}

// UnmarshalText reads "2h" or "08:00". "24:00" is midnight.
func (b *Bound) UnmarshalText(text []byte) error {
	*b = Bound{IsTimeOfDay: strings.Contains(string(text), ":")}
	switch {
	case !b.IsTimeOfDay:
		if err := b.Time.UnmarshalText(text); err != nil {
			return fmt.Errorf("%w, or give a time of day such as %q", err, "08:00")
		}
	case string(text) != "24:00":
		return (*model.TimeOfDay)(&b.Time).UnmarshalText(text)
	}
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (b Bound) MarshalText() ([]byte, error) {
	if b.IsTimeOfDay {
		return model.TimeOfDay(b.Time).MarshalText()
	}
	return b.Time.MarshalText()
}

// resolveTime returns the bound as a time since the start. A time of day is its first occurrence at or after earliest.
func (b *Bound) resolveTime(start model.TimeOfDay, earliest model.Time) model.Time {
	if !b.IsTimeOfDay {
		return b.Time
	}
	return earliest + getTimeUntil(model.Time(start)+earliest, b.Time)
}

// getTimeUntil returns the time, under a day, from now until the next occurrence of timeOfDay.
func getTimeUntil(now, timeOfDay model.Time) model.Time {
	return ((timeOfDay-now)%model.Day + model.Day) % model.Day
}

// A schedule is the times at which a class is active, and its rates, on the clock of one load.
type schedule struct {
	class    *Class
	start    model.TimeOfDay
	startDay Weekday
	// The class sends nothing before from, or from until on.
	from, until model.Time
	// dailyLength, if not zero, is how long the class is active each day from the time of day in Class.From.
	dailyLength model.Time
}

func (l *Load) newSchedule(c *Class) *schedule {
	s := &schedule{class: c, start: l.Start, startDay: l.StartDay, until: l.Duration}
	if c.From != nil && c.Until != nil && c.From.IsTimeOfDay && c.Until.IsTimeOfDay {
		s.dailyLength = 1 + getTimeUntil(c.From.Time+1, c.Until.Time)
		begin, _ := s.findInterval(0)
		s.from = max(0, begin)
		return s
	}
	if c.From != nil {
		s.from = c.From.resolveTime(l.Start, 0)
	}
	if c.Until != nil {
		s.until = min(s.until, c.Until.resolveTime(l.Start, s.from+1))
	}
	return s
}

// findInterval returns the active interval that contains now, or else the next one. begin may be negative, and neither
// result is limited to the run. Without daily hours there is one interval.
func (s *schedule) findInterval(now model.Time) (begin, end model.Time) {
	if s.dailyLength == 0 {
		return s.from, model.Never
	}
	end = now + 1 + getTimeUntil(model.Time(s.start)+now+1, s.class.Until.Time)
	return end - s.dailyLength, end
}

// getFactor returns the multiplier of the class's load at now, from its daily hours and bursts, and when that next changes.
func (s *schedule) getFactor(now model.Time) (factor float64, change model.Time) {
	begin, change := s.findInterval(now)
	if now < begin {
		return 0, begin
	}
	factor = 1
	for _, burst := range s.class.Bursts {
		begin := burst.At.resolveTime(s.start, 0)
		if burst.Every != 0 && now > begin {
			begin += (now - begin) / burst.Every * burst.Every
		}
		switch {
		case now < begin:
			change = min(change, begin)
		case now < begin+burst.Duration:
			factor, change = factor*burst.Factor, min(change, begin+burst.Duration)
		case burst.Every != 0:
			change = min(change, begin+burst.Every)
		}
	}
	return factor, change
}

// findPeakFactor returns the largest result of getFactor during the run.
func (s *schedule) findPeakFactor() (peak float64) {
	for now := s.from; now < s.until; {
		factor, change := s.getFactor(now)
		peak, now = max(peak, factor), change
	}
	return peak
}

// getRate returns the Poisson arrivals per second at now, and when that next changes.
func (s *schedule) getRate(now model.Time) (rate float64, change model.Time) {
	factor, change := s.getFactor(now)
	sinceMidnight := now + model.Time(s.start)
	clock, parts := sinceMidnight%model.Day, s.class.Daily
	if s.class.Weekend != nil {
		if change = min(change, now-clock+model.Day); s.startDay.AddTime(sinceMidnight) >= saturday {
			parts = s.class.Weekend
		}
	}
	rate = float64(generic.GetOrDefault(s.class.Rate, 0))
	if count := len(parts); count > 0 {
		next := sort.Search(count, func(i int) bool { return model.Time(parts[i].From) > clock })
		rate = float64(parts[(next+count-1)%count].Rate)
		change = min(change, now-clock+model.Time(parts[next%count].From)+model.Time(next/count)*model.Day)
	}
	return rate * factor, change
}

// countRateChanges returns about how many steps getRate takes over a whole run.
func (c *Class) countRateChanges(duration model.Time) float64 {
	changes := float64(len(c.Daily)+len(c.Weekend)) * float64(duration/model.Day+1)
	for _, burst := range c.Bursts {
		changes += 2
		if burst.Every != 0 {
			changes += 2 * float64(duration/burst.Every)
		}
	}
	return changes * float64(1+len(c.Bursts))
}
