package reports

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/explain"
)

type explainedQueryJSON struct {
	queryJSON
	Causes  []causeJSON  `json:"causes"`
	Steps   []stepJSON   `json:"steps"`
	Holders []holderJSON `json:"holders"`
}

type stepJSON struct {
	At   float64 `json:"at_s"`
	What string  `json:"what"`
}

type holderJSON struct {
	ID      string  `json:"id"`
	Class   string  `json:"class"`
	Queue   string  `json:"queue"`
	Seconds float64 `json:"held_s"`
}

// explainQuery reports the events of one query, which must have been found.
func explainQuery(s *studyReport, tracer *explain.QueryTracer) *render.Report {
	const maxHolderCount = 10
	report, data := s.newExplanationReport()
	q := tracer.Query
	data.Query = &explainedQueryJSON{queryJSON: s.newQueryJSON(q), Causes: newCausesJSON(tracer.Causes), Holders: []holderJSON{}}
	addCauseRows(report, q.ID, data.Query.Causes)

	holders := render.Table{Labels: 3, Header: []string{"in its way", "class", "queue", "takes alone", "for"}}
	var holderTimes [][]float64
	blockedBy := explain.SecondsByKey[string]{}
	ranked := tracer.Holders.RankEntries(func(h explain.Holder) string { return h.ID })
	for i, e := range ranked {
		blockedBy[e.Key.Class] += e.Seconds
		if i < maxHolderCount {
			data.Query.Holders = append(data.Query.Holders, holderJSON{e.Key.ID, e.Key.Class, e.Key.Queue, e.Seconds})
			holders.AddRow(e.Key.ID, e.Key.Class, e.Key.Queue)
			holderTimes = append(holderTimes, []float64{e.Key.Work.ToSeconds(), e.Seconds})
		}
	}
	appendTimeColumns(&holders, holderTimes)
	unit := model.ChooseCommonUnit(q.UncontendedTime.ToSeconds(), q.Response.ToSeconds())
	alone, response := unit.FormatSeconds(q.UncontendedTime.ToSeconds()), unit.FormatSeconds(q.Response.ToSeconds())
	verdict := fmt.Sprintf("Query %s (%s) takes %s alone, and took %s.", q.ID, q.Class, alone, response)
	if q.Outcome != model.Completed {
		verdict = fmt.Sprintf("Query %s (%s) takes %s alone, and was %v after %s: %s.", q.ID, q.Class, alone, q.Outcome, response, q.Reason)
	}
	if delay := formatMainDelay(tracer.Causes, blockedBy); delay != "" {
		verdict += " The largest delay was " + delay + "."
	}
	report.AddVerdict(verdict)
	data.Verdict = report.Verdict

	causes := render.Table{Labels: 1, Header: []string{"its time went to", "time", "share"}}
	for _, e := range tracer.Causes.RankEntries(explain.Cause.String) {
		causes.AddRow(e.Key.String(), unit.FormatSeconds(e.Seconds), textfmt.FormatPercent(e.Seconds/tracer.Causes.GetTotal()))
	}
	report.AddTable(causes)
	steps := render.Table{Labels: 3, Header: []string{"at", "after", "the query"}}
	for _, step := range tracer.Steps {
		data.Query.Steps = append(data.Query.Steps, stepJSON{s.toWindowSeconds(step.At), step.Description})
		steps.AddRow(s.formatInstant(step.At), unit.FormatSeconds((step.At - q.Arrival).ToSeconds()), step.Description)
	}
	report.AddTable(steps)
	report.AddTable(holders)
	if len(ranked) > maxHolderCount {
		report.AddParagraph(fmt.Sprintf("%d more queries were in its way for less time.", len(ranked)-maxHolderCount))
	}
	if concurrent := formatLargestShares(tracer.Neighbours); concurrent != "" {
		report.AddParagraph(fmt.Sprintf("While it ran, %s other queries ran beside it on average: %s.",
			textfmt.FormatNumber(tracer.Neighbours.GetTotal()/(q.Response-q.Wait).ToSeconds()), concurrent))
	}
	s.addAssumptions(report)
	return report
}
