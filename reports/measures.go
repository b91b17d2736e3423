package reports

import (
	"fmt"
	"math"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// formatMeasure formats a value of a measure in its own unit.
func formatMeasure(m study.Measure, value float64) string {
	switch {
	case math.IsNaN(value):
		return "-"
	case m == study.Cost:
		return textfmt.FormatDollars(value)
	case m == study.Throughput:
		return model.Rate(value).String()
	case m == study.FailedShare || m == study.SpilledShare:
		return textfmt.FormatPercent(value)
	}
	return model.FromSeconds(value).String()
}

// computeSupportedValue is Measure.ComputeFrom, but NaN for a p95 that too few queries support.
func computeSupportedValue(m study.Measure, r *study.Result, scope int) float64 {
	if m == study.P95Response {
		return metrics.P95.ComputeIfSupported(&study.GetScopeStats(r.Summary, scope).Response)
	}
	return m.ComputeFrom(r.Summary, scope)
}

// formatInUnit formats values of m in one unit, which is timeUnit if m is a time.
func formatInUnit(m study.Measure, timeUnit model.TimeUnit, values ...float64) []string {
	cells, formatRate := make([]string, len(values)), newRateFormatter(10, values...)
	for i, value := range values {
		switch {
		case m.IsTime():
			cells[i] = timeUnit.FormatSeconds(value)
		case m == study.Throughput && !math.IsNaN(value):
			cells[i] = formatRate(value)
		default:
			cells[i] = formatMeasure(m, value)
		}
	}
	return cells
}

// chooseComparisonUnit returns one unit for every response time of c.
func chooseComparisonUnit(c study.Comparison) model.TimeUnit {
	var seconds []float64
	for scope := range c {
		for _, m := range []study.Measure{study.MeanResponse, study.P95Response} {
			seconds = append(seconds, c[scope][m].Base, c[scope][m].Value)
		}
	}
	return model.ChooseCommonUnit(seconds...)
}

// formatChange formats a difference as a share of the baseline, or in the measure's unit where that is
// clearer.
func formatChange(m study.Measure, d study.Difference, timeUnit model.TimeUnit) string {
	if d.Verdict == study.Same || math.IsNaN(d.GetChange()) || d.Base == 0 && d.GetHigh() == 0 {
		return ""
	}
	formatAbsolute := func(x float64) string { return formatInUnit(m, timeUnit, math.Abs(x))[0] }
	formatMagnitude, unit := formatAbsolute, ""
	if m == study.FailedShare || m == study.SpilledShare {
		formatMagnitude, unit = func(x float64) string { return strings.TrimSuffix(textfmt.FormatPercent(math.Abs(x)), "%") }, " pt"
	} else if math.Abs(d.GetChange()) < 10*d.Base {
		formatMagnitude = func(x float64) string { return textfmt.FormatPercent(math.Abs(x) / d.Base) }
	}
	// Beside a sign, "<0.1" and ">99.9" would read as arrows.
	formatSigned := func(x float64) string {
		if x < 0 {
			return "-" + strings.TrimLeft(formatMagnitude(x), "<>")
		}
		return "+" + strings.TrimLeft(formatMagnitude(x), "<>")
	}
	text := formatSigned(d.GetChange())
	if !math.IsNaN(d.Margin) && !d.IsSymmetric() {
		if d.GetHigh() >= 100*d.Base && unit == "" {
			formatMagnitude = formatAbsolute
			text = formatSigned(d.GetChange())
		}
		text += " [" + formatSigned(d.GetLow()) + ", " + formatSigned(d.GetHigh()) + "]"
	} else if d.Margin > 0 {
		text += " ±" + strings.TrimLeft(formatMagnitude(d.Margin), "<>")
	}
	text += unit
	switch d.Verdict {
	case study.WithinNoise:
		return "~ " + text
	case study.Inconclusive:
		return text + " ±?"
	case study.Unknown:
		return "? " + text
	default:
		return text
	}
}

// describeNotation explains the notation of the changes that the comparison table shows.
func (s *studyReport) describeNotation(comparisons []study.Comparison, measuresByScope [][]study.Measure) string {
	var hasSymmetric, hasSkewed, hasNoise, hasPoints, hasInconclusive, hasUnknown bool
	for scope, measures := range measuresByScope {
		for _, m := range measures {
			for _, c := range comparisons {
				if d := c[scope][m]; d.Verdict != study.Same && !math.IsNaN(d.GetChange()) {
					hasSymmetric = hasSymmetric || d.Margin > 0 && d.IsSymmetric()
					hasSkewed = hasSkewed || !math.IsNaN(d.Margin) && !d.IsSymmetric()
					hasNoise = hasNoise || d.Verdict == study.WithinNoise
					hasPoints = hasPoints || m == study.FailedShare || m == study.SpilledShare
					hasInconclusive = hasInconclusive || d.Verdict == study.Inconclusive
					hasUnknown = hasUnknown || d.Verdict == study.Unknown
				}
			}
		}
	}
	var legend strings.Builder
	fmt.Fprintf(&legend, "Changes are against %s on the same queries", s.Results[0].Name)
	for _, notation := range []struct {
		isUsed  bool
		meaning string
	}{
		{hasSymmetric, ", ± a paired 95% interval"}, {hasSkewed, "; [low, high] is an asymmetric interval"},
		{hasNoise, "; ~ is within noise"}, {hasPoints, "; pt is percentage points"},
		{hasUnknown, "; a leading ? is unknown"}, {hasInconclusive, "; ±? needs more replications, or more queries in each"},
	} {
		if notation.isUsed {
			legend.WriteString(notation.meaning)
		}
	}
	return legend.String() + "."
}

// formatRatioError formats ratio - 1 as a signed percentage, or returns "" for NaN.
func formatRatioError(ratio float64) string {
	switch {
	case math.IsNaN(ratio):
		return ""
	case math.Abs(ratio-1) < 0.001:
		return "0%"
	case ratio > 1:
		return "+" + textfmt.FormatPercent(ratio-1)
	}
	return "-" + textfmt.FormatPercent(1-ratio)
}

func formatPassOrFail(met bool) string {
	if met {
		return "pass"
	}
	return "FAIL"
}

func getObjectiveStatus(isMet bool) render.CellStatus {
	if isMet {
		return render.Good
	}
	return render.Bad
}
