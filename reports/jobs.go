package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// jobsJSON is the jobs of a class or of the total. A queue has none.
type jobsJSON struct {
	JobCount     int64     `json:"job_count"`
	LostJobCount int64     `json:"lost_job_count"`
	JobDuration  timesJSON `json:"job_duration_s"`
}

func newJobsJSON(s *metrics.Stats) *jobsJSON {
	jobs := s.GetJobs()
	return &jobsJSON{jobs.Count, jobs.LostCount, timesJSON{jobs.Duration}}
}

// A jobClass identifies a class in several results, by its name and by its index in the first.
type jobClass struct {
	name  string
	index int
}

// findStats returns the class in r, or nil. It searches only if r has other classes, as under a workload change.
func (c jobClass) findStats(r *study.Result) *metrics.Stats {
	if c.index < len(r.Classes) && r.Classes[c.index].Name == c.name {
		return &r.Classes[c.index].Stats
	}
	return r.FindClass(c.name)
}

// listJobClasses returns the classes whose jobs have two queries or more on average, under any of results.
func listJobClasses(results ...*study.Result) (classes []jobClass) {
	for i := range results[0].Classes {
		class := jobClass{results[0].Classes[i].Name, i}
		if slices.ContainsFunc(results, func(r *study.Result) bool {
			stats := class.findStats(r)
			return stats != nil && stats.HasLargeJobs()
		}) {
			classes = append(classes, class)
		}
	}
	return classes
}

// getMeanJobDuration returns the mean duration of a class's jobs in seconds, or NaN if none completed.
func getMeanJobDuration(r *study.Result, class jobClass) float64 {
	if stats := class.findStats(r); stats != nil {
		return metrics.Mean.ComputeIfSupported(stats.GetJobs().Duration)
	}
	return math.NaN()
}

// chooseJobUnit returns one unit for the mean job duration of a class under each of results.
func chooseJobUnit(class jobClass, results ...*study.Result) model.TimeUnit {
	var seconds []float64
	for _, r := range results {
		seconds = append(seconds, getMeanJobDuration(r, class))
	}
	return model.ChooseCommonUnit(seconds...)
}

func formatMeanJobDuration(r *study.Result, class jobClass, unit model.TimeUnit) string {
	text := unit.FormatSeconds(getMeanJobDuration(r, class))
	if stats := class.findStats(r); stats != nil && stats.GetJobs().LostCount > 0 {
		text += " with " + textfmt.FormatCount(stats.GetJobs().LostCount) + " lost"
	}
	return text
}

// buildJobTable returns the count and duration of each class's jobs.
func buildJobTable(r *study.Result) render.Table {
	t := render.Table{Labels: 1, Header: []string{"job duration", "jobs", "mean", "p50", "p95", "max"}}
	var times [][]float64
	for _, class := range listJobClasses(r) {
		jobs := class.findStats(r).GetJobs()
		row := []string{class.name, textfmt.FormatCount(jobs.Count - jobs.LostCount)}
		times = append(times, listStatistics(jobs.Duration, metrics.Mean, metrics.P50, metrics.P95, metrics.Max))
		if t.AddRow(row...); jobs.LostCount > 0 {
			t.Rows[len(t.Rows)-1][1] += " of " + textfmt.FormatCount(jobs.Count)
			t.SetStatus(1, render.Bad)
		}
	}
	appendTimeColumns(&t, times)
	return t
}

// buildJobComparisonTable has a row for each of results, with the mean duration and the count of the jobs of each of classes.
// getPriority ranks the row at an index.
func buildJobComparisonTable(results []*study.Result, classes []jobClass, getPriority func(int) float64) render.Table {
	t := render.Table{Labels: 1, Header: []string{"mean job duration (jobs)"}}
	if len(classes) == 0 {
		return t
	}
	for i, r := range results {
		t.AddRow(r.Name)
		t.SetPriority(getPriority(i))
	}
	for _, class := range classes {
		t.Header = append(t.Header, class.name)
		unit := chooseJobUnit(class, results...)
		for i, r := range results {
			cell := formatMeanJobDuration(r, class, unit)
			if stats := class.findStats(r); stats != nil {
				cell += " (" + textfmt.FormatCount(stats.GetJobs().Count) + ")"
			}
			t.Rows[i] = append(t.Rows[i], cell)
		}
	}
	return t
}

// addJobComparison adds the mean job duration of each class of listJobClasses, under each of results.
func addJobComparison(report *render.Report, results []*study.Result) {
	report.AddTable(buildJobComparisonTable(results, listJobClasses(results...), func(int) float64 { return 0 }))
}

// minJobChange is the relative change in mean job duration that a verdict mentions.
const minJobChange = 0.1

// isNotableJobChange reports whether d, a difference in mean job duration, is of minJobChange or more, and is significant or
// an increase. An increase that is not established still qualifies the faster queries of a client with fewer threads.
func isNotableJobChange(d study.Difference) bool {
	return d.GetChange() >= minJobChange*d.Base || d.IsSignificant() && -d.GetChange() >= minJobChange*d.Base
}

// listJobEffects returns the notable changes in mean job duration, by descending ratio.
func listJobEffects(base *study.Result, c study.Comparison) (effects []study.ClassEffect) {
	for i := range base.Classes {
		if d := c[1+i][study.JobDuration]; d.Base > 0 && isNotableJobChange(d) {
			if d.Verdict == study.WithinNoise {
				d.Verdict = study.Inconclusive
			}
			effects = append(effects, study.ClassEffect{Class: base.Classes[i].Name, Measure: study.JobDuration, Difference: d})
		}
	}
	slices.SortStableFunc(effects, func(a, b study.ClassEffect) int { return cmp.Compare(b.Value/b.Base, a.Value/a.Base) })
	return effects
}

// formatJobChanges returns a sentence, after a space, on the effects of listJobEffects that are not among named.
func formatJobChanges(base *study.Result, c study.Comparison, named map[study.Verdict][]study.ClassEffect) string {
	const maxNamedChanges = 3
	var changes []string
	for _, e := range listJobEffects(base, c) {
		if containsEffect(named[e.Verdict], e) {
			continue
		}
		times := formatTimes(e.Base, e.Value)
		change := fmt.Sprintf("from %s to %s for %s", times[0], times[1], e.Class)
		if !e.IsSignificant() {
			change += " (uncertain)"
		}
		changes = append(changes, change)
	}
	if len(changes) == 0 {
		return ""
	}
	return " Mean job duration goes " + joinFirstItems(changes, maxNamedChanges, "other change") + "."
}

// buildJobCharts returns the chart of job durations, or none if no class has jobs.
func (s *studyReport) buildJobCharts() []chart.Chart {
	statistics := []metrics.Statistic{metrics.Mean, metrics.P95, metrics.Max}
	c := chart.Chart{
		Name: "job-duration", Title: "Job duration",
		Caption: "From a job's first arrival to its last finish, of the jobs that lost no query. Each panel has its own scale.",
	}
	for _, statistic := range statistics {
		c.X.Categories = append(c.X.Categories, statistic.String())
	}
	classes := listJobClasses(s.Results...)
	if len(classes) > maxChartedClasses {
		c.Caption += fmt.Sprintf(" Of %s classes with jobs, these are the first %d.", textfmt.FormatCount(int64(len(classes))), maxChartedClasses)
		classes = classes[:maxChartedClasses]
	}
	for _, class := range classes {
		unit := chooseJobUnit(class, s.Results...)
		panel := chart.Panel{Title: class.name, Y: &chart.Axis{Seconds: true, Unit: unit}}
		for _, r := range s.Results {
			jobs, bars := r.Classes[class.index].GetJobs(), s.newLine(r, chart.Bars)
			for i, statistic := range statistics {
				seconds, label := statistic.ComputeIfSupported(jobs.Duration), "too few jobs"
				if !math.IsNaN(seconds) {
					label = unit.FormatSeconds(seconds)
				}
				bars.X, bars.Y, bars.Labels = append(bars.X, float64(i)), append(bars.Y, seconds), append(bars.Labels, label)
			}
			panel.Lines = append(panel.Lines, bars)
		}
		c.Panels = append(c.Panels, panel)
	}
	if len(c.Panels) == 0 {
		return nil
	}
	return []chart.Chart{c}
}

func containsEffect(effects []study.ClassEffect, effect study.ClassEffect) bool {
	return slices.ContainsFunc(effects, func(e study.ClassEffect) bool { return e.Class == effect.Class && e.Measure == effect.Measure })
}
