package reports

import (
	"math"
	"slices"

	"wlmsim/reports/render"
	"wlmsim/sim/study"
)

// listSummaryMeasures returns, by scope, mean response and the other measures that decide a verdict and have changed.
func (s *studyReport) listSummaryMeasures(comparisons []study.Comparison) [][]study.Measure {
	byScope := s.listShownMeasures()
	for scope := range byScope {
		byScope[scope] = slices.DeleteFunc(byScope[scope], func(m study.Measure) bool {
			hasChanged := slices.ContainsFunc(comparisons, func(c study.Comparison) bool { return c[scope][m].IsSignificant() })
			switch m {
			case study.MeanResponse:
				return false
			case study.P95Response:
				return scope > 0 && !hasChanged
			case study.JobDuration:
				return !slices.ContainsFunc(comparisons, func(c study.Comparison) bool { return isNotableJobChange(c[scope][m]) })
			case study.FailedShare, study.Cost:
				return !hasChanged
			default:
				return true
			}
		})
	}
	return byScope
}

// getChangePriority ranks a row of a comparison: the total, then changes that are significant or unknown, each by its
// relative size. A loss has three times the weight of a gain.
func getChangePriority(comparisons []study.Comparison, scope int, m study.Measure) (priority float64) {
	if scope == 0 {
		return math.Inf(1)
	}
	for _, c := range comparisons {
		if d := c[scope][m]; d.Base+d.Value > 0 {
			weight := map[study.Verdict]float64{study.Worse: 3, study.Better: 1, study.Unknown: 1}[d.Verdict]
			priority = max(priority, min(weight, 1)+max(weight, 1)*math.Abs(d.GetChange())/(d.Base+d.Value))
		}
	}
	return priority
}

// addCompareSummary adds the one table of compare's default output: by class if the configs fit side by side, or else by config.
func (s *studyReport) addCompareSummary(report *render.Report, comparisons []study.Comparison) {
	measures := s.listSummaryMeasures(comparisons)
	table := s.buildComparisonTable(comparisons, measures, 0, len(comparisons))
	classTableMedia := render.InText | render.InMarkdown
	if len(comparisons) > maxConclusions {
		classTableMedia = 0
	} else if !table.FitsTerminal() {
		classTableMedia = render.InMarkdown
	}
	report.AddOnlyIn(^classTableMedia, func() { report.AddTable(s.buildSummaryTable(comparisons)) })
	report.AddOnlyIn(classTableMedia, func() {
		report.AddTable(*table)
		if len(comparisons) > 0 {
			report.AddParagraph(s.describeNotation(comparisons, measures))
		}
	})
}
