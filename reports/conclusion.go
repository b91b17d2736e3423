package reports

import (
	"fmt"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/study"
)

// formatEffectValues names the measure with its value before and after. An unknown effect has a range for the latter,
// unless both ends round to one value.
func formatEffectValues(e study.ClassEffect, unit model.TimeUnit) string {
	if e.Verdict == study.Unknown {
		if values := formatInUnit(e.Measure, unit, e.Base, e.Base+e.GetLow(), e.Base+e.GetHigh()); values[1] != values[2] {
			return fmt.Sprintf("%v %s to between %s and %s", e.Measure, values[0], values[1], values[2])
		}
	}
	return fmt.Sprintf("%v %s", e.Measure, strings.Join(formatInUnit(e.Measure, unit, e.Base, e.Value), " to "))
}

// formatConclusion states for which classes r is better or worse than base, and the change in cost.
func formatConclusion(base, r *study.Result, c study.Comparison) string {
	if r.HasReplayMismatch {
		return fmt.Sprintf("Against %s, the effect of %s is unknown, since the replay does not match the recording.", base.Name, r.Name)
	}
	byVerdict, unit := study.GroupEffects(base, c), chooseComparisonUnit(c)
	var clauses []string
	for _, verdict := range []study.Verdict{study.Better, study.Worse} {
		if len(byVerdict[verdict]) > 0 {
			clauses = append(clauses, fmt.Sprintf("%v for %s", verdict, formatLargestEffects(byVerdict[verdict], unit)))
		}
	}
	text := fmt.Sprintf("Against %s, %s ", base.Name, r.Name)
	switch {
	case len(clauses) > 0:
		text += "is " + strings.Join(clauses, ", but ") + "."
	case len(byVerdict[study.Unknown]) > 0:
		text += "has no clear verdict."
	case len(byVerdict[study.Inconclusive]) == 0:
		text += "makes no clear difference to any class."
	default:
		text += "is not shown to be better or worse."
	}
	if len(byVerdict[study.Inconclusive]) > 0 {
		text += " There is too little evidence to tell for " + formatLargestEffects(byVerdict[study.Inconclusive], unit) + "."
	}
	if len(byVerdict[study.Unknown]) > 0 {
		text += " The effect is unknown for " + formatLargestEffects(byVerdict[study.Unknown], unit) + ". " + describeMeasurement(study.GetMeasurement(base, r))
	}
	text += formatJobChanges(base, c, byVerdict)
	if cost := c[0][study.Cost]; cost.IsSignificant() {
		text += fmt.Sprintf(" It costs %s instead of %s.", textfmt.FormatDollars(cost.Value), textfmt.FormatDollars(cost.Base))
	}
	return text
}

// formatLargestEffects names the first few classes of effects, each once with all of its effects, and counts the rest.
func formatLargestEffects(effects []study.ClassEffect, unit model.TimeUnit) string {
	const maxNamedCount = 3
	var classNames, phrases []string
	valuesByClass := map[string][]string{}
	for _, e := range effects {
		if valuesByClass[e.Class] == nil {
			classNames = append(classNames, e.Class)
		}
		valuesByClass[e.Class] = append(valuesByClass[e.Class], formatEffectValues(e, unit))
	}
	for i, name := range classNames {
		if i == maxNamedCount && len(classNames) > maxNamedCount+1 {
			return textfmt.JoinList(append(phrases, fmt.Sprintf("%d more classes", len(classNames)-i)))
		}
		phrases = append(phrases, fmt.Sprintf("%s (%s)", name, strings.Join(valuesByClass[name], ", ")))
	}
	return textfmt.JoinList(phrases)
}

// summarizeConfigs returns the verdict of a comparison that has too many configs for a sentence each.
func (s *studyReport) summarizeConfigs(comparisons []study.Comparison) []string {
	if !s.MatchesRecording() {
		return nil
	}
	var passing, paretoImprovements []string
	for i, r := range s.Results {
		if !r.MissesObjective() {
			passing = append(passing, r.Name)
		}
		if i > 0 && study.IsParetoImprovement(s.Results[0], comparisons[i-1]) {
			paretoImprovements = append(paretoImprovements, r.Name)
		}
	}
	sentences := []string{"No config is shown to help some class and harm none."}
	if len(paretoImprovements) > 0 {
		sentences[0] = "Better than the baseline for some class, and worse for none: " + textfmt.JoinList(paretoImprovements) + "."
	}
	switch {
	case len(s.Objectives) == 0:
		return sentences
	case len(passing) == 0:
		return append(sentences, "No config is shown to meet every objective.")
	}
	return append(sentences, "Every objective is met by "+textfmt.JoinList(passing)+".")
}

// countClasses returns the number of distinct classes among effects.
func countClasses(effects []study.ClassEffect) int {
	classes := map[string]bool{}
	for _, effect := range effects {
		classes[effect.Class] = true
	}
	return len(classes)
}

// buildSummaryTable has a row for each config.
func (s *studyReport) buildSummaryTable(comparisons []study.Comparison) render.Table {
	t := render.Table{
		Labels: 1,
		Header: []string{"all queries", "mean response", "p95 response", "not completed", "cost", "classes better", "classes worse"},
	}
	var times [][]float64
	for _, r := range s.Results {
		times = append(times, listTimes(&r.Total.Response, &r.Total.Wait)[:2])
	}
	timeCells := formatTimeRows(times)
	for i, r := range s.Results {
		row := []string{
			r.Name, timeCells[i][0], timeCells[i][1],
			textfmt.FormatPercent(r.Total.GetShare(r.Total.CountFailed())), "-", "", "",
		}
		if r.GetCost() > 0 {
			row[4] = textfmt.FormatDollars(r.GetCost())
		}
		if i > 0 {
			byVerdict := study.GroupEffects(s.Results[0], comparisons[i-1])
			row[5], row[6] = strconv.Itoa(countClasses(byVerdict[study.Better])), strconv.Itoa(countClasses(byVerdict[study.Worse]))
		}
		t.AddRow(row...)
	}
	return t
}
