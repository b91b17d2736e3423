package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/explain"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

type explanationJSON struct {
	studyJSON
	Verdict      []string            `json:"verdict"`
	Classes      []classCausesJSON   `json:"classes,omitempty"`
	TopUsers     []explain.Consumer  `json:"top_users,omitempty"`
	TopTemplates []explain.Consumer  `json:"top_templates,omitempty"`
	Query        *explainedQueryJSON `json:"query,omitempty"`
}

type causeJSON struct {
	Kind     string  `json:"kind"`
	Resource string  `json:"lacking,omitempty"`
	Seconds  float64 `json:"seconds"`
	Share    float64 `json:"share"`
}

type classCausesJSON struct {
	Name      string             `json:"name"`
	Queries   int                `json:"queries"`
	Causes    []causeJSON        `json:"causes"`
	BlockedBy map[string]float64 `json:"waited_behind_s"`
	Episodes  []episodeJSON      `json:"episodes"`
	Slowest   []queryJSON        `json:"most_delayed"`
}

type episodeJSON struct {
	From      float64            `json:"from_s"`
	Until     float64            `json:"until_s"`
	Peak      int                `json:"most_waiting"`
	Waited    float64            `json:"waited_s"`
	BlockedBy map[string]float64 `json:"waited_behind_s"`
}

type queryJSON struct {
	ID       string  `json:"id"`
	Class    string  `json:"class"`
	Queue    string  `json:"queue"`
	Status   string  `json:"status"`
	Arrival  float64 `json:"arrival_s"`
	Response float64 `json:"response_s"`
	Wait     float64 `json:"wait_s"`
	Alone    float64 `json:"alone_s"`
	SpillMB  float64 `json:"spill_mb"`
}

func (s *studyReport) newQueryJSON(q *explain.Query) queryJSON {
	return queryJSON{
		q.ID, q.Class, q.Queue, q.Outcome.String(), s.toWindowSeconds(q.Arrival), q.Response.ToSeconds(), q.Wait.ToSeconds(),
		q.UncontendedTime.ToSeconds(), q.Spill.ToMB(),
	}
}

func newCausesJSON(secondsByKey explain.SecondsByKey[explain.Cause]) []causeJSON {
	causes := []causeJSON{}
	for _, e := range secondsByKey.RankEntries(explain.Cause.String) {
		causes = append(causes, causeJSON{e.Key.Kind.String(), e.Key.Resource.Name, e.Seconds, e.Seconds / secondsByKey.GetTotal()})
	}
	return causes
}

// formatLargestShares lists the classes with the most seconds, with their shares.
func formatLargestShares(secondsByKey explain.SecondsByKey[string]) string {
	const maxNamedCount, minShare = 3, 0.05
	var parts []string
	for _, e := range secondsByKey.RankEntries(getName) {
		if share := e.Seconds / secondsByKey.GetTotal(); len(parts) == 0 || len(parts) < maxNamedCount && share >= minShare {
			parts = append(parts, fmt.Sprintf("%s (%s)", e.Key, textfmt.FormatPercent(share)))
		}
	}
	return textfmt.JoinList(parts)
}

// formatMainDelay formats the largest cause other than the queries' own work, or is empty if there is none.
func formatMainDelay(causes explain.SecondsByKey[explain.Cause], blockedBy explain.SecondsByKey[string]) string {
	for _, e := range causes.RankEntries(explain.Cause.String) {
		if e.Key.Kind == explain.Work {
			continue
		}
		text := fmt.Sprintf("%v, %s of the time", e.Key, textfmt.FormatPercent(e.Seconds/causes.GetTotal()))
		if holders := formatLargestShares(blockedBy); e.Key.Kind == explain.Waiting && holders != "" {
			text += ", behind " + holders
		}
		return text
	}
	return ""
}

func (s *studyReport) newExplanationReport() (*render.Report, *explanationJSON) {
	data := &explanationJSON{studyJSON: s.toJSON()}
	title := fmt.Sprintf("%s under %s%s: the first replication of seed %d", s.Name, s.Results[0].Name, s.formatWindow(), s.Seed)
	rows := render.Table{Labels: 3, Header: []string{"name", "kind", "lacking", "seconds", "share"}}
	report := &render.Report{Title: title, Rows: rows, JSON: data, Warnings: s.Warnings, Charts: s.listObservedCharts()}
	report.NextCommand = s.chooseNextCommand("tune")
	addReplayMatch(report, s.Experiment)
	return report, data
}

func addCauseRows(r *render.Report, name string, causes []causeJSON) {
	for _, c := range causes {
		r.Rows.AddRow(name, c.Kind, c.Resource, formatUnrounded(c.Seconds), formatUnrounded(c.Share))
	}
}

// BuildExplainReport reports on every class, or on the one query that e follows.
func BuildExplainReport(e *study.Explanation) *render.Report {
	if e.Tracer != nil {
		return explainQuery(newStudyReport(e.Evaluation), e.Tracer)
	}
	return explainClasses(newStudyReport(e.Evaluation), e)
}

// explainClasses ranks the causes of delay, and the worst episodes and queries, of each class.
func explainClasses(s *studyReport, explanation *study.Explanation) *render.Report {
	report, data := s.newExplanationReport()
	classes := explanation.Overview.Classes
	var delayedQueries []explain.Query
	for _, class := range classes {
		out := s.newClassCausesJSON(class)
		addCauseRows(report, class.Name, out.Causes)
		data.Classes, delayedQueries = append(data.Classes, out), append(delayedQueries, class.Slowest...)
	}
	report.AddVerdict(describeClassDelays(classes)...)
	report.AddTable(s.buildEpisodeTable(classes, 1))
	data.TopUsers, data.TopTemplates = explanation.Users.RankConsumers(maxJSONConsumers), explanation.Templates.RankConsumers(maxJSONConsumers)
	s.addTerminations(report, 0)
	report.AddTable(buildConsumerTable("user", explanation.Users.RankConsumers(maxTextConsumers)))
	if !slices.Equal(data.TopUsers, data.TopTemplates) {
		report.AddTable(buildConsumerTable("template", explanation.Templates.RankConsumers(maxTextConsumers)))
	}
	var mostDelayed explain.Query
	for _, q := range delayedQueries {
		if q.Response-q.UncontendedTime > mostDelayed.Response-mostDelayed.UncontendedTime {
			mostDelayed = q
		}
	}
	if mostDelayed.ID != "" {
		report.AddParagraph(fmt.Sprintf("To follow the most delayed query, add --query %q.", mostDelayed.ID))
	}
	report.AddDetail(func() {
		report.AddTable(buildClassCauseTable(classes))
		report.AddTable(s.buildEpisodeTable(classes, math.MaxInt))
		report.AddTable(s.buildDelayedQueryTable(delayedQueries))
	})
	s.addAssumptions(report)
	data.Verdict = report.Verdict
	return report
}

func (s *studyReport) newClassCausesJSON(class *explain.Class) classCausesJSON {
	out := classCausesJSON{class.Name, class.Queries, newCausesJSON(class.Causes), class.BlockedBy, []episodeJSON{}, []queryJSON{}}
	for _, e := range class.Episodes {
		out.Episodes = append(out.Episodes, episodeJSON{s.toWindowSeconds(e.From), s.toWindowSeconds(e.Until), e.Peak, e.Waited, e.BlockedBy})
	}
	for _, q := range class.Slowest {
		out.Slowest = append(out.Slowest, s.newQueryJSON(&q))
	}
	return out
}

// describeClassDelays returns a sentence on each class that has queries, by descending total delay.
func describeClassDelays(classes []*explain.Class) (sentences []string) {
	getDelay := func(class *explain.Class) float64 {
		return class.Causes.GetTotal() - class.Causes[explain.Cause{Kind: explain.Work}]
	}
	for _, class := range slices.SortedFunc(slices.Values(classes), func(a, b *explain.Class) int {
		return cmp.Or(cmp.Compare(getDelay(b), getDelay(a)), cmp.Compare(a.Name, b.Name))
	}) {
		if delay := formatMainDelay(class.Causes, class.BlockedBy); delay != "" {
			sentences = append(sentences, fmt.Sprintf("%s: the largest delay is %s.", class.Name, delay))
		} else if class.Queries > 0 {
			sentences = append(sentences, class.Name+": nothing delays these queries.")
		}
	}
	return sentences
}

// buildClassCauseTable divides the mean response of each class among its causes.
func buildClassCauseTable(classes []*explain.Class) render.Table {
	t := render.Table{Labels: 2, Header: []string{"class", "time goes to", "a query", "share"}}
	var seconds []float64
	for _, class := range classes {
		name := class.Name
		for _, e := range class.Causes.RankEntries(explain.Cause.String) {
			t.AddRow(name, e.Key.String(), "", textfmt.FormatPercent(e.Seconds/class.Causes.GetTotal()))
			name, seconds = "", append(seconds, metrics.DivideOrZero(e.Seconds, float64(class.Queries)))
		}
	}
	fillTimeColumn(&t, 2, seconds, model.ChooseCommonUnit)
	return t
}

// buildEpisodeTable lists the worst episodes of each class, at most maxPerClass.
func (s *studyReport) buildEpisodeTable(classes []*explain.Class, maxPerClass int) render.Table {
	t := render.Table{Labels: 4, Header: []string{"class", "waited from", "until", "behind", "most waiting", "waiting in all"}}
	var seconds []float64
	for _, class := range classes {
		for _, e := range class.Episodes[:min(len(class.Episodes), maxPerClass)] {
			t.AddRow(class.Name, s.formatInstant(e.From), s.formatInstant(e.Until), cmp.Or(formatLargestShares(e.BlockedBy), "nothing running"),
				textfmt.FormatCount(int64(e.Peak)), "")
			t.SetPriority(e.Waited)
			seconds = append(seconds, e.Waited)
		}
	}
	fillTimeColumn(&t, 5, seconds, chooseTotalUnit)
	return t
}

func (s *studyReport) buildDelayedQueryTable(queries []explain.Query) render.Table {
	t := render.Table{Labels: 3, Header: []string{"most delayed", "arrived", "outcome", "alone", "response", "wait"}}
	var times [][]float64
	for _, q := range queries {
		t.AddRow(q.ID, s.formatInstant(q.Arrival), q.Outcome.String())
		times = append(times, []float64{q.UncontendedTime.ToSeconds(), q.Response.ToSeconds(), q.Wait.ToSeconds()})
	}
	appendTimeColumns(&t, times)
	return t
}

// getName is the tie-breaking key of RankEntries for string keys.
func getName(name string) string { return name }
