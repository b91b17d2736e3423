package reports

import (
	"fmt"

	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/explain"
)

// The limits that explain.Usage.RankConsumers is given.
const maxTextConsumers, maxJSONConsumers = 3, 20

func buildConsumerTable(kind string, consumers []explain.Consumer) render.Table {
	table := render.Table{Labels: 1, Header: []string{kind, "queries", "work", "made others wait"}}
	var totals []float64
	for _, c := range consumers {
		totals = append(totals, c.Work, c.CausedWait)
	}
	unit := chooseTotalUnit(totals...)
	for _, c := range consumers {
		table.AddRow(textfmt.TruncateText(c.Name), textfmt.FormatCount(c.QueryCount), unit.FormatSeconds(c.Work), unit.FormatSeconds(c.CausedWait))
	}
	return table
}

// listTerminations returns the terminations in the first replication of a result, or nil if not all of it was observed.
func (s *studyReport) listTerminations(resultIndex int) []explain.Termination {
	if s.Observations == nil || s.Observations[resultIndex].IsCauseSample {
		return nil
	}
	return s.Observations[resultIndex].Causes.ListTerminations()
}

// addTerminations says whose queries each rule, timeout or limit of a result's config ends.
func (s *studyReport) addTerminations(report *render.Report, resultIndex int) {
	const maxReasons, maxUsers = 3, 3
	var reasons, sentences []string
	users, totals := map[string][]string{}, map[string]int64{}
	for _, t := range s.listTerminations(resultIndex) {
		if totals[t.Reason] == 0 {
			reasons = append(reasons, t.Reason)
		}
		totals[t.Reason] += t.QueryCount
		users[t.Reason] = append(users[t.Reason], fmt.Sprintf("%s (%s)", t.User, textfmt.FormatCount(t.QueryCount)))
	}
	scope := "Under " + s.Results[resultIndex].Name
	if s.Replications > 1 {
		scope += ", in the first replication"
	}
	for _, reason := range reasons {
		sentences = append(sentences, fmt.Sprintf("%s, %s ended (%s), sent by %s.",
			scope, formatQueryCount(totals[reason]), reason, joinFirstItems(users[reason], maxUsers, "other user")))
	}
	shownCount := min(len(sentences), maxReasons)
	report.AddList(sentences[:shownCount]...)
	report.AddDetail(func() { report.AddList(sentences[shownCount:]...) })
}
