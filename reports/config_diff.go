package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/scenarios"
	"wlmsim/sim/study"
)

// addConfigDiff adds what each config changes, and who is routed to another queue. The summary has
// a sentence for each config in place of the table.
func addConfigDiff(report *render.Report, diffs ...study.ConfigDiff) {
	maxSummarySettings := 3
	if len(diffs) == 1 {
		maxSummarySettings = 6
	}
	table := render.Table{Labels: 4, Header: []string{"config", "setting", "from", "to"}}
	var summaries, notes, allRoutes []string
	for _, diff := range diffs {
		var settings, routes []string
		for _, change := range diff.Settings {
			from, to := formatSettingValues(change)
			table.AddRow(diff.Config, change.Key, from, to)
		}
		for _, change := range slices.SortedStableFunc(slices.Values(diff.Settings), compareSettingPriority) {
			from, to := formatSettingValues(change)
			if change.Baseline == "" {
				settings = append(settings, change.Key+" to "+to)
			} else {
				settings = append(settings, fmt.Sprintf("%s from %s to %s", change.Key, from, to))
			}
		}
		for _, route := range diff.Routes {
			routes = append(routes, formatRouteChange(route))
		}
		switch {
		case len(settings) > 0:
			summaries = append(summaries, fmt.Sprintf("%s changes %s.", diff.Config, joinFirstItems(settings, maxSummarySettings, "other setting")))
		case len(routes) == 0:
			notes = append(notes, fmt.Sprintf("%s has the same simulated settings as %s.", diff.Config, diff.Baseline))
		}
		if len(routes) > 0 {
			notes = append(notes, fmt.Sprintf("%s routes %s.", diff.Config, joinFirstItems(routes, 2, "other group")))
		}
		if len(routes) > 2 {
			allRoutes = append(allRoutes, fmt.Sprintf("%s routes %s.", diff.Config, strings.Join(routes, "; ")))
		}
	}
	report.AddSummary(func() { report.AddList(append(summaries, notes...)...) })
	report.AddEvidence(func() {
		report.AddOnlyIn(render.InText|render.InMarkdown, func() { // the decision of report.html has both
			report.AddTable(table)
			report.AddList(notes...)
		})
	})
	report.AddDetail(func() { report.AddList(allRoutes...) })
}

// smallestQueryNote qualifies route changes under a config that has several group sets.
const smallestQueryNote = "Route changes are those of each sender's smallest query; one that needs more memory may go to a larger group set."

// addRouteNote adds smallestQueryNote, if it applies to a route change of diffs.
func (s *studyReport) addRouteNote(report *render.Report, diffs ...study.ConfigDiff) {
	if slices.ContainsFunc(s.Results, hasSeveralGroupSets) && slices.ContainsFunc(diffs, func(diff study.ConfigDiff) bool { return len(diff.Routes) > 0 }) {
		report.AddOnlyIn(render.InText|render.InMarkdown, func() { report.AddParagraph(smallestQueryNote) })
	}
}

// compareSettingPriority orders top-level settings, such as the mode, first, then removed guards, and other removed settings last.
func compareSettingPriority(a, b scenarios.SettingChange) int {
	getDepth := func(change scenarios.SettingChange) int {
		if isRemovedGuard(change) {
			return 1
		}
		return 2 * strings.Count(change.Key, ".")
	}
	return cmp.Or(cmp.Compare(getDepth(a), getDepth(b)), cmp.Compare(min(len(b.Value), 1), min(len(a.Value), 1)))
}

// isRemovedGuard reports whether change removes a rule's action, a timeout or a cap. No recorded query need have reached it,
// so the simulated results may not show the risk.
func isRemovedGuard(change scenarios.SettingChange) bool {
	return change.Value == "" && slices.ContainsFunc([]string{".action", "timeout", "_cap", "_time_limit"}, func(suffix string) bool {
		return strings.HasSuffix(change.Key, suffix)
	})
}

func formatSettingValues(change scenarios.SettingChange) (from, to string) {
	return cmp.Or(textfmt.TruncateText(change.Baseline), "unset"), cmp.Or(textfmt.TruncateText(change.Value), "unset")
}

func formatRouteChange(route study.RouteChange) string {
	senders := joinFirstItems(route.Senders, 3, "other")
	if route.QueryCount > 0 {
		senders += fmt.Sprintf(" (%s)", formatQueryCount(route.QueryCount))
	}
	return fmt.Sprintf("%s from %s to %s", senders, cmp.Or(route.From, "no queue"), cmp.Or(route.To, "no queue"))
}

func formatQueryCount(count int64) string {
	if count == 1 {
		return "1 query"
	}
	return textfmt.FormatCount(count) + " queries"
}

// joinFirstItems lists up to limit items, and then the count of the rest with noun.
func joinFirstItems(items []string, limit int, noun string) string {
	if len(items) > limit {
		items = append(items[:limit:limit], textfmt.FormatPlural(len(items)-limit, noun))
	}
	return textfmt.JoinList(items)
}
