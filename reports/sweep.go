package reports

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim/study"
)

type sweepJSON struct {
	studyJSON
	Sweep struct {
		Config   string           `json:"config"`
		Keys     []string         `json:"keys"`
		Points   []sweepPointJSON `json:"points"`
		Series   []seriesJSON     `json:"series"`
		Fastest  *string          `json:"fastest"`
		Knee     *string          `json:"knee"`
		Smallest *string          `json:"smallest_meeting"`
		Largest  *string          `json:"largest_meeting"`
		Verdict  []string         `json:"verdict"`
	} `json:"sweep"`
}

type sweepPointJSON struct {
	Name   string   `json:"name"`
	Config string   `json:"config"`
	Values []string `json:"values"`
	Met    bool     `json:"objectives_met"`
	Regime string   `json:"regime,omitempty"`
}

// A sweepReport is a sweep with its fastest, knee, smallest and largest passing points, each of which may be nil.
type sweepReport struct {
	*study.Sweep
	hasObjectives                    bool
	fastest, knee, smallest, largest *study.Point
	series                           []study.Series
	isSaturating                     bool
	regimes                          map[*study.Point]study.Regime
}

// BuildSweepReport reports on a sweep.
func BuildSweepReport(sweep *study.Sweep) *render.Report {
	s, config := newStudyReport(sweep.Evaluation), textfmt.JoinList(sweep.ConfigNames)
	w := &sweepReport{Sweep: sweep, hasObjectives: len(s.Objectives) > 0, fastest: sweep.FindFastest(), regimes: sweep.ClassifySteps()}
	w.series = sweep.SplitSeries()
	w.knee, w.isSaturating = sweep.FindKnee()
	if w.hasObjectives {
		w.smallest, w.largest = sweep.FindPassingRange()
	}
	data := sweepJSON{studyJSON: s.toJSON()}

	report := &render.Report{Title: s.getTitle(), Rows: w.buildRows(), Warnings: s.Warnings, Charts: w.buildCharts(s)}
	addReplayMatch(report, s.Experiment)
	if w.variesThreads() {
		report.AddVerdict(slices.Concat(w.formatJobVerdict(), w.formatVerdict())...)
	} else {
		report.AddVerdict(slices.Concat(w.formatVerdict(), w.formatJobVerdict())...)
	}
	report.AddHeading(fmt.Sprintf("%s, by %s", config, textfmt.JoinList(w.Keys)))
	if w.variesThreads() { // the summary always keeps its first table
		w.addJobSummary(report)
	}
	if len(w.series) > 1 {
		w.addSeriesTable(report)
		report.AddDetail(func() { report.AddTable(w.buildTable()) })
	} else {
		report.AddTable(w.buildTable())
		if !w.variesThreads() {
			w.addJobSummary(report)
		}
	}
	report.AddEvidence(func() {
		addJobComparison(report, w.listResults())
		if w.regimes != nil {
			report.AddParagraph("Throughput = Concurrency × Performance, as measured. Below overload, throughput is just the arrival rate, " +
				"so each step is judged by capacity: what the cluster completes while the most that ever ran at once are running.")
			report.AddTable(w.buildConcurrencyTable())
		}
	})
	report.AddDetail(func() {
		report.AddTable(buildPredictionTable(s.Results...))
		report.AddTable(w.buildClassTable())
	})
	report.NextCommand = s.chooseNextCommand("tune")
	s.addAssumptions(report)

	out := &data.Sweep
	out.Config, out.Keys, out.Verdict = w.ConfigNames[0], w.Keys, report.Verdict
	out.Fastest = getPointName(w.fastest)
	out.Knee = getPointName(w.knee)
	out.Smallest = getPointName(w.smallest)
	out.Largest = getPointName(w.largest)
	for _, p := range w.Points {
		out.Points = append(out.Points, sweepPointJSON{p.Candidate.Name, p.ConfigName, p.Values, !p.Result.MissesObjective(), w.regimes[p].String()})
	}
	for _, series := range w.series {
		out.Series = append(out.Series, newSeriesJSON(series, w.hasObjectives))
	}
	report.JSON = data
	return report
}

func (w *sweepReport) formatMarks(p *study.Point) string {
	var marks []string
	if p == w.knee {
		marks = append(marks, "knee")
	}
	if p == w.fastest {
		marks = append(marks, "fastest")
	}
	if p.Result.HasOverload() {
		marks = append(marks, "overload")
	}
	return strings.Join(marks, ", ")
}

// listLabelHeaders returns the headers of the columns that identify a point.
func (w *sweepReport) listLabelHeaders() []string {
	if len(w.ConfigNames) > 1 {
		return slices.Concat([]string{"config"}, w.Keys)
	}
	return slices.Clone(w.Keys)
}

// listLabels returns the cells under listLabelHeaders.
func (w *sweepReport) listLabels(p *study.Point) []string {
	if len(w.ConfigNames) > 1 {
		return slices.Concat([]string{p.ConfigName}, p.Values)
	}
	return slices.Clone(p.Values)
}

// hasMeasure reports whether m is positive for all queries together at any point.
func (w *sweepReport) hasMeasure(m study.Measure) bool {
	return slices.ContainsFunc(w.Points, func(p *study.Point) bool { return m.ComputeFrom(p.Result.Summary, 0) > 0 })
}

// chooseTimeUnit returns one unit for the mean responses of every point.
func (w *sweepReport) chooseTimeUnit() model.TimeUnit {
	var seconds []float64
	for _, p := range w.Points {
		seconds = append(seconds, p.Result.Total.Response.GetMean())
	}
	return model.ChooseCommonUnit(seconds...)
}

func (w *sweepReport) buildTable() render.Table {
	labels := w.listLabelHeaders()
	t := render.Table{Labels: len(labels), Header: append(labels, "throughput", "mean", "p95", "wait")}
	optional := slices.DeleteFunc([]study.Measure{study.FailedShare, study.SpilledShare, study.Cost}, func(m study.Measure) bool { return !w.hasMeasure(m) })
	for _, m := range optional {
		t.Header = append(t.Header, m.String())
	}
	showsBacklog := slices.ContainsFunc(w.Points, func(p *study.Point) bool { return hasBacklog(p.Result) })
	if showsBacklog {
		t.Header = append(t.Header, "backlog")
	}
	if w.hasObjectives {
		t.Header = append(t.Header, "objectives")
	}
	t.Header = append(t.Header, "")
	var throughputs []float64
	var times [][]float64
	for _, p := range w.Points {
		throughputs, times = append(throughputs, p.Result.Total.GetThroughput()), append(times, listTimes(&p.Result.Total.Response, &p.Result.Total.Wait))
	}
	formatRate, timeCells := newRateFormatter(10, throughputs...), formatTimeRows(times)
	for i, p := range w.Points {
		row := slices.Concat(w.listLabels(p), []string{formatRate(throughputs[i])}, timeCells[i])
		for _, m := range optional {
			row = append(row, formatMeasure(m, m.ComputeFrom(p.Result.Summary, 0)))
		}
		if showsBacklog {
			row = append(row, textfmt.FormatNumber(math.Round(p.Result.CountBacklog())))
		}
		outcome, status := formatObjectiveOutcome(p.Result)
		if w.hasObjectives {
			row = append(row, outcome)
		}
		t.AddRow(append(row, w.formatMarks(p))...)
		t.SetPriority(w.getPointPriority(i))
		if w.hasObjectives {
			t.SetStatus(len(row)-1, status)
		}
	}
	return t
}

func (w *sweepReport) buildConcurrencyTable() render.Table {
	t := render.Table{
		Labels: 1, Header: []string{w.Keys[0], "throughput", "= concurrency", "× performance", "most running", "capacity", "the step is"},
	}
	formatRate := func(x float64) string { return textfmt.FormatNumber(x) + "/s" }
	for _, p := range w.GetCurve() {
		total := &p.Result.Total
		running, capacity := p.ComputeCapacity()
		t.AddRow(p.Values[0], formatRate(total.GetThroughput()), textfmt.FormatNumber(total.GetConcurrency()), formatRate(total.GetPerformance()),
			textfmt.FormatCount(int64(running)), formatRate(capacity), w.regimes[p].String())
	}
	return t
}

func (w *sweepReport) buildClassTable() render.Table {
	labels := append(w.listLabelHeaders(), "class")
	t := render.Table{Labels: len(labels), Header: append(labels, "arrived", "completed", "spilled", "mean", "p95", "wait")}
	var times [][]float64
	for _, p := range w.Points {
		for i := range p.Result.Classes {
			c := &p.Result.Classes[i]
			t.AddRow(append(w.listLabels(p), c.Name, textfmt.FormatCount(c.CountArrived()), textfmt.FormatCount(c.Ended[model.Completed]),
				textfmt.FormatPercent(c.GetShare(c.Spilled)))...)
			times = append(times, listTimes(&c.Response, &c.Wait))
		}
	}
	appendTimeColumns(&t, times)
	return t
}

// classColumns are the columns of a run's CSV that a sweep's repeats for each class.
var classColumns = []string{
	"arrived", "completed", "throughput_per_s", "wait_mean_s", "response_mean_s", "response_p50_s", "response_p95_s", "response_p99_s",
	"job_count", "lost_job_count", "job_duration_mean_s", "job_duration_p95_s", "job_duration_max_s",
}

// buildRows has one row for each point: its values, the columns that a run gives for all queries, and then classColumns.
func (w *sweepReport) buildRows() render.Table {
	var classNames []string
	for _, class := range w.Points[0].Result.Classes {
		classNames = append(classNames, class.Name)
	}
	t := render.Table{Labels: len(w.listLabelHeaders())}
	for _, p := range w.Points {
		run := buildStatsRows([]*study.Result{p.Result})
		t.Header = slices.Concat(w.listLabelHeaders(), run.Header[run.Labels:], []string{"objectives_met", "regime", "marks"})
		outcomeCells := []string{fmt.Sprint(!p.Result.MissesObjective()), w.regimes[p].String(), w.formatMarks(p)}
		row := slices.Concat(w.listLabels(p), run.Rows[0][run.Labels:], outcomeCells)
		for i, name := range classNames {
			for _, column := range classColumns {
				t.Header, row = append(t.Header, name+"."+column), append(row, run.Rows[1+i][slices.Index(run.Header, column)])
			}
		}
		t.AddRow(row...)
	}
	return t
}

// getPointPriority ranks the row of the point at index: those that the verdict names, then the ends of the range,
// then by getSamplePriority.
func (w *sweepReport) getPointPriority(index int) float64 {
	if slices.Contains([]*study.Point{w.fastest, w.knee, w.smallest, w.largest}, w.Points[index]) {
		return math.Inf(1)
	}
	return getSamplePriority(index, len(w.Points))
}

// getSamplePriority ranks count rows so that the highest ranks include both ends and are evenly spaced between them.
func getSamplePriority(index, count int) float64 {
	if index == count-1 {
		index = 0
	}
	return float64(bits.TrailingZeros(uint(index)))
}
