package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/scenarios/trace"
)

// An Import is what wlmsim import read and wrote.
type Import struct {
	// Trace is nil if only a config was read.
	Trace      *trace.Reading
	Config     CheckedConfig
	IsInferred bool
	// Files were written, the scenario first.
	Files    []string
	Notes    []string
	Warnings diagnostic.List
}

type importJSON struct {
	Source     string                   `json:"source,omitempty"`
	Rows       int                      `json:"rows"`
	Skipped    []trace.SkippedRowCount  `json:"left_out"`
	Start      time.Time                `json:"start,omitzero"`
	Span       float64                  `json:"span_s"`
	Wasted     float64                  `json:"wasted_s"`
	Total      *importTotals            `json:"total,omitempty"`
	Classes    map[string]*importTotals `json:"classes,omitempty"`
	IsInferred bool                     `json:"config_inferred"`
	Files      []string                 `json:"files"`
	Notes      []string                 `json:"notes"`
	Warnings   []string                 `json:"warnings"`
}

// importTotals sums the recorded times of some queries, in seconds.
type importTotals struct {
	Queries      int     `json:"queries"`
	NotCompleted int     `json:"not_completed"`
	MedianRun    float64 `json:"median_run_s"`
	MaxRun       float64 `json:"max_run_s"`
	Run          float64 `json:"run_s"`
	Wait         float64 `json:"wait_s"`
	runs         []float32
}

func (t *importTotals) addRow(row *model.Row) {
	t.Queries++
	if row.Outcome != model.Completed || row.Failed {
		t.NotCompleted++
	}
	if run := max(row.Run, row.Work); run != model.Unknown {
		t.runs = append(t.runs, float32(run.ToSeconds()))
		t.Run += run.ToSeconds()
		t.MaxRun = max(t.MaxRun, run.ToSeconds())
	}
	t.Wait += max(0, row.Wait).ToSeconds()
}

// listSeconds returns the median and longest run, and the sums of the runs and of the waits.
func (t *importTotals) listSeconds() []float64 {
	return []float64{t.MedianRun, t.MaxRun, t.Run, t.Wait}
}

// BuildReport shows enough of the recording for a wrong unit or a skipped row to be noticed.
func (im *Import) BuildReport() *render.Report {
	r := &render.Report{Title: "Imported a config", Warnings: im.Warnings}
	summary := &importJSON{
		Skipped: []trace.SkippedRowCount{}, IsInferred: im.IsInferred, Files: im.Files, Notes: append([]string{}, im.Notes...),
		Warnings: im.Warnings.FormatLines(),
	}
	r.JSON = summary
	r.Rows = render.Table{Labels: 1, Header: []string{"class", "queries", "not_completed", "median_run_s", "max_run_s", "run_s", "wait_s"}}
	nextSubcommand := "check"
	if im.Trace != nil {
		r.Title, nextSubcommand = "Imported "+im.Trace.Source.Name, "run"
		summary.addTraceSummary(r, im.Trace)
	}
	origin := "Config"
	if im.IsInferred {
		origin = "Config inferred from the recording"
	}
	r.AddHeading(fmt.Sprintf("%s (%s) on %v", origin, im.Config.Engine, im.Config.Cluster))
	cells := im.Config.listCells()
	r.AddList(im.Notes...)
	r.AddCells(slices.DeleteFunc(slices.Clone(cells), func(f model.ReportCell) bool { return f.Table != cells[0].Table }))
	r.AddParagraph(fmt.Sprintf("Wrote %s.", textfmt.JoinList(im.Files)))
	r.NextCommand = fmt.Sprintf("wlmsim %s %s", nextSubcommand, textfmt.QuoteShellArgument(im.Files[0]))
	return r
}

func (s *importJSON) addTraceSummary(r *render.Report, t *trace.Reading) {
	span := t.Rows[len(t.Rows)-1].Arrival - t.Rows[0].Arrival
	s.Source = t.Source.Name
	s.Rows = t.RowsRead
	s.Skipped = append(s.Skipped, t.Skipped...)
	s.Start = t.Start
	s.Span = span.ToSeconds()
	s.Wasted = t.Wasted.ToSeconds()
	s.Total, s.Classes = &importTotals{runs: make([]float32, 0, len(t.Rows))}, map[string]*importTotals{}
	totalsByProfile := make([]*importTotals, len(t.Profiles))
	for i, p := range t.Profiles {
		s.Classes[p.Class] = cmp.Or(s.Classes[p.Class], new(importTotals))
		totalsByProfile[i] = s.Classes[p.Class]
	}
	for i := range t.Rows {
		s.Total.addRow(&t.Rows[i])
		totalsByProfile[t.Rows[i].Profile].addRow(&t.Rows[i])
	}
	classes := render.Table{
		Labels: 1, Header: []string{"", "queries", "not completed", "median run", "longest run", "all runs", "all waits"},
	}
	var secondsByColumn [4][]float64
	addClassRow := func(name string, totals *importTotals) {
		if n := len(totals.runs); n > 0 {
			slices.Sort(totals.runs)
			totals.MedianRun = model.FromSeconds(float64(totals.runs[(n-1)/2]+totals.runs[n/2]) / 2).ToSeconds()
		}
		classes.AddRow(name, textfmt.FormatCount(int64(totals.Queries)), textfmt.FormatCount(int64(totals.NotCompleted)), "", "", "", "")
		classes.SetPriority(totals.Run + totals.Wait)
		row := []string{name, fmt.Sprint(totals.Queries), fmt.Sprint(totals.NotCompleted)}
		for column, seconds := range totals.listSeconds() {
			row, secondsByColumn[column] = append(row, formatUnrounded(seconds)), append(secondsByColumn[column], seconds)
		}
		r.Rows.AddRow(row...)
	}
	addClassRow("all queries", s.Total)
	for _, name := range slices.Sorted(maps.Keys(s.Classes)) {
		addClassRow(name, s.Classes[name])
	}
	fillTimeColumn(&classes, 3, secondsByColumn[0], model.ChooseCommonUnit)
	fillTimeColumn(&classes, 4, secondsByColumn[1], model.ChooseCommonUnit)
	fillTimeColumn(&classes, 5, secondsByColumn[2], chooseTotalUnit)
	fillTimeColumn(&classes, 6, secondsByColumn[3], chooseTotalUnit)
	text := fmt.Sprintf("%s of %s to replay, arriving over a span of %v",
		textfmt.FormatCount(int64(len(t.Rows))), textfmt.FormatPlural(t.RowsRead, "row"), span)
	if !t.Start.IsZero() {
		text += " from " + t.Start.Format(time.DateTime) + " UTC"
	}
	r.AddParagraph(fmt.Sprintf("%s. The median run is %v.", text, model.FromSeconds(s.Total.MedianRun)))
	r.AddTable(classes)
	skipped := render.Table{Labels: 1, Header: []string{"left out", "rows"}}
	for _, l := range t.Skipped {
		skipped.AddRow(l.Reason, textfmt.FormatCount(int64(l.Rows)))
	}
	r.AddTable(skipped)
	if t.Wasted > 0 {
		r.AddParagraph(fmt.Sprintf("Attempts that were started again ran for %v, which is not counted as work.", t.Wasted))
	}
}
