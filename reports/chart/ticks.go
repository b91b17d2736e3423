package chart

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"gonum.org/v1/plot"

	"wlmsim/model"
	"wlmsim/model/textfmt"
)

// Lengths of time, in seconds.
const (
	minute = 60
	hour   = 60 * minute
	day    = 24 * hour
)

// clockSteps are the round intervals of a clock axis, in seconds.
var clockSteps = []float64{0.001, 0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
	hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour, day, 2 * day, 7 * day}

// chooseTicks returns about maxCount ticks at round values.
func (s *scale) chooseTicks(maxCount int) []plot.Tick {
	low, high := s.getRange()
	var ticks []plot.Tick
	switch {
	case len(s.Categories) > 0:
		for i, name := range s.Categories {
			if name != "" {
				ticks = append(ticks, plot.Tick{Value: float64(i), Label: name})
			}
		}
		return thinTicks(ticks, maxCount)
	case s.Tail:
		return thinTicks(chooseTailTicks(high, maxCount), maxCount)
	case s.isLogarithmic():
		return s.chooseLogTicks(low, high, maxCount)
	case !s.Origin.IsZero():
		return s.chooseClockTicks(low, high, maxCount)
	case s.minValue >= 0 && s.maxValue <= 0:
		return []plot.Tick{{Label: s.formatTick(0, 1)}}
	case s.Whole: // plot.DefaultTicks takes steps such as 2.5, and leaves two whole labels
		step := chooseWholeStep((high - low) / float64(maxCount))
		return listMultiples(low, high, step, func(value float64) string { return s.formatTick(value, 1) })
	case s.Seconds && low > 0 && high > 4*minute && high-low > float64(maxCount): // 2h3m is clearer than 2.05 h
		step := chooseClockStep((high - low) / float64(maxCount))
		return listMultiples(low, high, step, func(value float64) string { return model.FromSeconds(value).FormatOffset() })
	}
	return s.chooseLinearTicks(low, high, maxCount)
}

// listMultiples returns a tick at each multiple of step from low to high.
func listMultiples(low, high, step float64, formatLabel func(float64) string) (ticks []plot.Tick) {
	for n := math.Ceil(low / step); n*step <= high; n++ {
		ticks = append(ticks, plot.Tick{Value: n * step, Label: formatLabel(n * step)})
	}
	return ticks
}

// chooseWholeStep returns the first of 1, 2, 5, 10, 20 and so on that is at least minimum.
func chooseWholeStep(minimum float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(max(1, minimum))))
	steps := []float64{power, 2 * power, 5 * power, 10 * power}
	i, _ := slices.BinarySearch(steps[:3], minimum)
	return steps[i]
}

// chooseLinearTicks labels all of plot.DefaultTicks if they fit, and otherwise its major ticks.
func (s *scale) chooseLinearTicks(low, high float64, maxCount int) []plot.Tick {
	size, _ := s.getUnit()
	ticks := plot.DefaultTicks{}.Ticks(low/size, high/size)
	if len(ticks) > maxCount {
		ticks = slices.DeleteFunc(ticks, plot.Tick.IsMinor)
	}
	slices.SortFunc(ticks, func(a, b plot.Tick) int { return cmp.Compare(a.Value, b.Value) })
	for i, tick := range ticks {
		ticks[i] = plot.Tick{Value: tick.Value * size, Label: s.formatTick(tick.Value, (high-low)/size)}
	}
	return thinTicks(ticks, maxCount)
}

// thinTicks keeps every nth tick, so that at most maxCount remain.
func thinTicks(ticks []plot.Tick, maxCount int) (kept []plot.Tick) {
	for i := 0; i < len(ticks); i += (len(ticks) + maxCount - 1) / maxCount {
		kept = append(kept, ticks[i])
	}
	return kept
}

// getUnit returns the one unit of the axis's labels: its size in the units of the values, and its suffix.
func (s *scale) getUnit() (size float64, suffix string) {
	switch {
	case s.Percent:
		return 0.01, "%"
	case s.Rate && s.maxValue < 10:
		return 1.0 / hour, "/h"
	case s.Rate:
		return 1, "/s"
	case !s.Seconds:
		return 1, ""
	}
	unit := cmp.Or(s.Unit, model.ChooseCommonUnit(s.maxValue))
	if s.Log {
		unit = cmp.Or(s.Unit, model.ChooseCommonUnit(s.minPositive, s.maxValue))
	}
	return unit.Size.ToSeconds(), " " + unit.Name
}

// formatTick labels count of the axis's unit. span is the magnitude against which rounding errors are dropped.
func (s *scale) formatTick(count, span float64) string {
	text := strconv.FormatFloat(count, 'f', max(1, 3-int(math.Floor(math.Log10(span)))), 64)
	text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	isWhole := !strings.Contains(text, ".")
	if math.Abs(count) >= 1e15 {
		text = strconv.FormatFloat(count, 'g', 3, 64)
	} else if isWhole {
		text = textfmt.FormatCount(int64(math.Round(count)))
	}
	switch _, suffix := s.getUnit(); {
	case s.Dollars && !isWhole && span >= 0.1:
		return textfmt.FormatDollars(count)
	case s.Dollars:
		return "$" + text
	case text == "0" && !s.Percent:
		return text
	default:
		return text + suffix
	}
}

func chooseTailTicks(high float64, maxCount int) []plot.Tick {
	ticks := []plot.Tick{{Value: math.Log10(2), Label: "p50"}, {Value: 1, Label: "p90"}}
	if high*3.5 <= float64(maxCount+4) && high > math.Log10(20) {
		ticks = append(ticks, plot.Tick{Value: math.Log10(20), Label: "p95"})
	}
	for nines := 2; float64(nines) <= high; nines++ {
		ticks = append(ticks, plot.Tick{Value: float64(nines), Label: strings.TrimSuffix("p99."+strings.Repeat("9", nines-2), ".")})
	}
	return ticks
}

// chooseLogTicks takes the densest subset of plot.LogTicks that fits, by their leading digits.
func (s *scale) chooseLogTicks(low, high float64, maxCount int) (ticks []plot.Tick) {
	if s.minValue <= 0 {
		ticks = append(ticks, plot.Tick{Value: s.getPosition(0), Label: s.formatTick(0, 1)})
		low = s.getPosition(s.minPositive / 1.5)
	}
	size, _ := s.getUnit()
	candidates := plot.LogTicks{}.Ticks(math.Pow(10, max(-300, low))/size/10, math.Pow(10, min(high, 300))/size)
	const maxDenseDecades = 1.3 // 1, 2 and 5 give a wider range at least three ticks
	digitSets := []string{"125", "13", "1"}
	if high-low < maxDenseDecades {
		digitSets = slices.Insert(digitSets, 0, "12357", "1246")
	}
	var kept []plot.Tick
	for _, digits := range digitSets {
		kept = nil
		for _, tick := range candidates {
			position := math.Log10(tick.Value * size)
			if position >= low && position <= high && strings.Contains(digits, fmt.Sprintf("%.0e", tick.Value)[:1]) {
				kept = append(kept, plot.Tick{Value: position, Label: s.formatTick(tick.Value, tick.Value)})
			}
		}
		if kept = slices.Compact(kept); len(kept) <= maxCount {
			break
		}
	}
	return append(ticks, thinTicks(kept, maxCount)...)
}

// chooseClockStep returns the first of clockSteps that is at least minimum, or else a whole number of weeks.
func chooseClockStep(minimum float64) float64 {
	if i, _ := slices.BinarySearch(clockSteps, minimum); i < len(clockSteps) {
		return clockSteps[i]
	}
	return 7 * day * math.Ceil(minimum/(7*day))
}

// chooseClockTicks returns ticks at round times of day, days or months. plot.TimeTicks would choose round numbers of seconds.
func (s *scale) chooseClockTicks(low, high float64, maxCount int) (ticks []plot.Tick) {
	toTime := func(v float64) time.Time { return s.Origin.Add(time.Duration(max(-9e9, min(v, 9e9)) * 1e9)) }
	first, last, hasDate := toTime(low), toTime(high), s.Origin.Year() > 1
	step := chooseClockStep((high - low) / float64(maxCount))
	addTick := func(t time.Time, label string) {
		if !t.Before(first) {
			ticks = append(ticks, plot.Tick{Value: t.Sub(s.Origin).Seconds(), Label: label})
		}
	}
	if months := int(math.Ceil(step / (31 * day))); hasDate && step > 14*day {
		for t := time.Date(first.Year(), 1, 1, 0, 0, 0, 0, first.Location()); !t.After(last); t = t.AddDate(0, months, 0) {
			addTick(t, t.Format("Jan 2006"))
		}
		return ticks
	}
	midnight := time.Date(first.Year(), first.Month(), first.Day(), 0, 0, 0, 0, first.Location())
	stride := time.Duration(min(step, 9e9) * 1e9)
	for t := midnight.Add(first.Sub(midnight).Truncate(stride)); !t.After(last); t = t.Add(stride) {
		date := t.Format("2 Jan")
		if !hasDate {
			date = fmt.Sprintf("day %d", 1+t.Sub(time.Time{})/(day*time.Second))
		}
		switch clock := t.Format("15:04"); {
		case step >= day || step >= minute && clock == "00:00" && (hasDate || t.After(s.Origin)):
			addTick(t, date)
		case step >= minute:
			addTick(t, clock)
		default:
			addTick(t, t.Format("15:04:05.999"))
		}
	}
	return ticks
}
