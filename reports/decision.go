package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// A proposal is a config to deploy in place of a baseline.
type proposal struct {
	baseline, result *study.Result
	diff             study.ConfigDiff
	comparison       study.Comparison
	// effects has the classes' effects by verdict.
	effects map[study.Verdict][]study.ClassEffect
	// validation has the sentences on how a search confirmed result, if a search found it.
	validation []string
}

func newProposal(baseline, result *study.Result, diff study.ConfigDiff, comparison study.Comparison) proposal {
	effects := study.GroupEffects(baseline, comparison)
	for _, job := range listJobEffects(baseline, comparison) {
		if !containsEffect(effects[job.Verdict], job) {
			effects[job.Verdict] = append(effects[job.Verdict], job)
		}
	}
	return proposal{baseline: baseline, result: result, diff: diff, comparison: comparison, effects: effects}
}

// buildReviewDecision has a proposal for each config of review but the first.
func (s *studyReport) buildReviewDecision(review *study.Review) render.Decision {
	var proposals []proposal
	for i, result := range s.Results[1:] {
		proposals = append(proposals, newProposal(s.Results[0], result, review.Diffs[i], review.Comparisons[i]))
	}
	decision := s.buildDecision(proposals...)
	if len(proposals) > 0 && s.MatchesRecording() {
		var gate render.Report
		addGate(&gate, review)
		decision.Verdict = gate.Verdict
		if len(proposals) > maxExpandedProposals {
			decision.Verdict = append(decision.Verdict, s.summarizeConfigs(review.Comparisons)...)
			return decision
		}
		for _, p := range proposals {
			decision.Verdict = append(decision.Verdict, p.summarizeEffects())
		}
	}
	return decision
}

// maxExpandedProposals is the number of proposals up to which report.html opens with each of them.
const maxExpandedProposals = 2

// summarizeEffects returns the short verdict of report.html: the count of classes by verdict, the overall mean and the cost.
func (p *proposal) summarizeEffects() string {
	better, worse := p.listClassNames(study.Better), p.listClassNames(study.Worse)
	mixed := slices.DeleteFunc(slices.Clone(better), func(name string) bool { return !slices.Contains(worse, name) })
	isMixed := func(name string) bool { return slices.Contains(mixed, name) }
	var clauses []string
	for _, group := range []struct {
		label string
		names []string
	}{
		{"better", slices.DeleteFunc(better, isMixed)}, {"worse", slices.DeleteFunc(worse, isMixed)}, {"both better and worse", mixed},
		{"uncertain", p.listClassNames(study.Unknown, study.Inconclusive)},
	} {
		if len(group.names) > 2 {
			clauses = append(clauses, fmt.Sprintf("%s for %d classes", group.label, len(group.names)))
		} else if len(group.names) > 0 {
			clauses = append(clauses, group.label+" for "+textfmt.JoinList(group.names))
		}
	}
	text := fmt.Sprintf("Against %s, %s makes no clear difference to any class.", p.baseline.Name, p.result.Name)
	if len(clauses) > 0 {
		text = fmt.Sprintf("Against %s, %s is %s.", p.baseline.Name, p.result.Name, strings.Join(clauses, "; "))
	}
	text += p.describeFailedQueries()
	unit := chooseComparisonUnit(p.comparison)
	text += fmt.Sprintf(" The mean response of completed queries goes from %s to %s.",
		formatTotalResponse(p.baseline, metrics.Mean, unit), formatTotalResponse(p.result, metrics.Mean, unit))
	if failed := p.comparison[0][study.FailedShare]; failed.IsSignificant() {
		text += fmt.Sprintf(" Overall, the share that does not complete goes from %s to %s.", textfmt.FormatPercent(failed.Base), textfmt.FormatPercent(failed.Value))
	}
	if p.comparison[0][study.Cost].IsSignificant() {
		text += " The monthly cost changes by " + formatMonthlyCostChange(p.baseline, p.result) + "."
	}
	return text + formatResultStatus(p.result)
}

// describeFailedQueries returns a sentence, after a space, on the classes that complete fewer queries. The overall mean
// falls when slow queries are cancelled, so it must not stand alone.
func (p *proposal) describeFailedQueries() string {
	const maxNamedClasses = 2
	var losses []string
	for _, e := range p.effects[study.Worse] {
		if e.Measure == study.FailedShare {
			losses = append(losses, fmt.Sprintf("from %s to %s for %s", textfmt.FormatPercent(e.Base), textfmt.FormatPercent(e.Value), e.Class))
		}
	}
	if len(losses) == 0 {
		return ""
	}
	return " The share of queries that do not complete rises " + joinFirstItems(losses, maxNamedClasses, "other change") + "."
}

// buildDecision has the changes, effects, cost, confidence and rollback of each of proposals. Without any, it states the cost of the
// study's configs and the confidence in them.
func (s *studyReport) buildDecision(proposals ...proposal) render.Decision {
	decision := render.Decision{Evidence: s.buildReplayEvidence()}
	var overview render.Report
	if len(proposals) == 0 {
		addMonthlyCosts(&overview, s.Results...)
		overview.AddHeading(confidenceHeading)
		overview.AddList(s.listConfidenceReasons(s.Results...)...)
	} else if len(proposals) > 1 && s.MatchesRecording() {
		overview.AddHeading("Options")
		overview.AddTable(buildProposalTable(proposals))
	}
	decision.Overview = overview.Blocks
	for _, p := range proposals {
		var section render.Report
		p.addSummary(&section)
		p.addChanges(&section)
		p.addEffects(&section)
		addMonthlyCosts(&section, p.baseline, p.result)
		section.AddHeading(confidenceHeading)
		section.AddParagraph(p.describeConfidence())
		section.AddList(slices.Concat(p.validation, s.listConfidenceReasons(p.result))...)
		p.addDeploymentNotes(&section, s.Scenario)
		p.addRollback(&section, s.Scenario)
		decision.Proposals = append(decision.Proposals, render.Proposal{
			Title: fmt.Sprintf("From %s to %s", p.baseline.Name, p.result.Name), Blocks: section.Blocks, IsCollapsed: len(proposals) > maxExpandedProposals,
		})
	}
	return decision
}

// buildProposalTable has a row for each of proposals, which share a baseline.
func buildProposalTable(proposals []proposal) render.Table {
	table := render.Table{Labels: 4, Header: append([]string{"Against " + proposals[0].baseline.Name}, summaryLabels...)}
	for _, p := range proposals {
		table.AddRow(append([]string{p.result.Name}, p.listSummaryValues()...)...)
	}
	return table
}

var summaryLabels = []string{"Clear gains", "Clear losses", "Uncertain", "Change in monthly cost"}

// listSummaryValues returns a value for each of summaryLabels.
func (p *proposal) listSummaryValues() (values []string) {
	const maxNamedClasses = 6
	for _, verdicts := range [][]study.Verdict{{study.Better}, {study.Worse}, {study.Unknown, study.Inconclusive}} {
		var names []string
		for _, verdict := range verdicts {
			for _, effect := range p.effects[verdict] {
				// A class may gain on one measure and lose on another.
				if effect.Measure == study.MeanResponse {
					names = append(names, effect.Class)
				} else if !slices.Contains(names, effect.Class) {
					names = append(names, fmt.Sprintf("%s (%s)", effect.Class, getSummaryMeasureName(effect.Measure)))
				}
			}
		}
		values = append(values, cmp.Or(joinFirstItems(names, maxNamedClasses, "other"), "none"))
	}
	return append(values, formatMonthlyCostChange(p.baseline, p.result))
}

// getSummaryMeasureName names measure in a list of gains or losses, where "not completed" would read as the class's status.
func getSummaryMeasureName(measure study.Measure) string {
	if measure == study.FailedShare {
		return "completion rate"
	}
	return measure.String()
}

func (p *proposal) addSummary(section *render.Report) {
	if p.result.HasReplayMismatch {
		return
	}
	points := p.listSummaryValues()
	for i, label := range summaryLabels {
		points[i] = label + ": " + points[i]
	}
	if status := formatResultStatus(p.result); status != "" {
		points = append(points, strings.TrimSpace(status))
	}
	section.AddList(points...)
}

// listClassNames returns each class that has an effect with one of verdicts, once.
func (p *proposal) listClassNames(verdicts ...study.Verdict) (names []string) {
	isListed := map[string]bool{}
	for _, verdict := range verdicts {
		for _, effect := range p.effects[verdict] {
			if !isListed[effect.Class] {
				isListed[effect.Class], names = true, append(names, effect.Class)
			}
		}
	}
	return names
}

func (p *proposal) addChanges(section *render.Report) {
	section.AddHeading("What changes")
	var points []string
	if p.baseline.Cluster.String() != p.result.Cluster.String() {
		points = append(points, fmt.Sprintf("The cluster changes from %v to %v.", p.baseline.Cluster, p.result.Cluster))
	}
	points = append(points, p.describeRoutes())
	if len(p.diff.Settings) == 0 {
		points = append(points, "No simulated setting changes.")
	}
	table := render.Table{Labels: 3, Header: []string{"setting", "from", "to"}}
	for _, change := range slices.SortedStableFunc(slices.Values(p.diff.Settings), compareSettingPriority) {
		from, to := formatSettingValues(change)
		table.AddRow(change.Key, from, to)
	}
	section.AddTable(table)
	section.AddList(points...)
}

func (p *proposal) describeRoutes() string {
	const maxNamedRoutes = 8
	var routes []string
	for _, route := range p.diff.Routes {
		routes = append(routes, formatRouteChange(route))
	}
	text := "No user or class is routed to another queue."
	if len(routes) > 0 {
		text = "It routes " + joinFirstItems(routes, maxNamedRoutes, "other group") + "."
	}
	if hasSeveralGroupSets(p.baseline) || hasSeveralGroupSets(p.result) {
		text += " " + smallestQueryNote
	}
	return text
}

func hasSeveralGroupSets(r *study.Result) bool {
	var setCount int
	for _, queue := range r.Layout.Queues {
		if queue.OwnGroups && slices.ContainsFunc(r.Layout.Groups, func(group sim.Group) bool { return group.Set == queue.Name }) {
			setCount++
		}
	}
	return setCount > 1
}

// effectLabels are the verdicts that get rows in the table of effects, in its order.
var effectLabels = []struct {
	verdict study.Verdict
	text    string
	status  render.CellStatus
}{
	{study.Worse, "loses", render.Bad}, {study.Better, "gains", render.Good},
	{study.Unknown, "unknown", render.Plain}, {study.Inconclusive, "too little evidence", render.Plain},
}

func (p *proposal) addEffects(section *render.Report) {
	const maxRowsPerVerdict, maxNamedClasses = 10, 8
	section.AddHeading("Who gains and who loses")
	if p.result.HasReplayMismatch {
		section.AddParagraph("That is unknown until the replay matches the recording.")
		return
	}
	table := render.Table{Labels: 3, Header: []string{"class", "effect", "change, with its 95% interval"}}
	var points []string
	hasRow, unit := map[string]bool{}, chooseComparisonUnit(p.comparison)
	for _, label := range effectLabels {
		effects := p.effects[label.verdict]
		for i, effect := range effects {
			if hasRow[effect.Class] = true; i < maxRowsPerVerdict {
				table.AddRow(effect.Class, label.text, describeEffectSize(effect, unit))
				table.SetStatus(1, label.status)
			}
		}
		if omitted := len(effects) - maxRowsPerVerdict; omitted > 0 {
			points = append(points, fmt.Sprintf("The table omits %s marked %q.", textfmt.FormatPlural(omitted, "smaller effect"), label.text))
		}
	}
	section.AddTable(table)
	if unaffected := slices.DeleteFunc(p.listClassNames(study.Same, study.WithinNoise), func(name string) bool { return hasRow[name] }); len(unaffected) > 0 {
		points = append(points, "There is no clear difference for "+joinFirstItems(unaffected, maxNamedClasses, "other")+".")
	}
	section.AddList(points...)
	section.AddTable(buildObjectiveTable([]*study.Result{p.baseline, p.result}))
}

// describeEffectSize returns a phrase such as "mean response 6 s to 3 s: -50% ±4%". Only a significant effect
// has a change.
func describeEffectSize(effect study.ClassEffect, unit model.TimeUnit) string {
	if effect.IsSignificant() {
		return formatEffectValues(effect, unit) + ": " + formatChange(effect.Measure, effect.Difference, unit)
	}
	return formatEffectValues(effect, unit)
}
