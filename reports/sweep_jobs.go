package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/reports/render"
	"wlmsim/sim/study"
)

func (w *sweepReport) listResults() (results []*study.Result) {
	for _, p := range w.Points {
		results = append(results, p.Result)
	}
	return results
}

// variesThreads reports whether a key is a client's thread count, whose effect is on job durations.
func (w *sweepReport) variesThreads() bool {
	return slices.ContainsFunc(w.Keys, func(key string) bool { return strings.HasSuffix(key, ".client_threads") })
}

// addJobSummary adds, to the summary, the job durations of the classes in which they vary most over the sweep.
func (w *sweepReport) addJobSummary(report *render.Report) {
	const maxClasses = 3
	results, spreads := w.listResults(), map[jobClass]float64{}
	classes := listJobClasses(results...)
	for _, class := range classes {
		shortest, longest := math.Inf(1), 0.0
		for _, r := range results {
			if seconds := getMeanJobDuration(r, class); !math.IsNaN(seconds) {
				shortest, longest = min(shortest, seconds), max(longest, seconds)
			}
		}
		// A client whose threads are varied is shown even if its jobs stay the same, since that is an answer too.
		if w.variesThreads() || longest >= (1+minJobChange)*shortest {
			spreads[class] = longest - shortest
		}
	}
	classes = slices.DeleteFunc(classes, func(class jobClass) bool { _, isShown := spreads[class]; return !isShown })
	slices.SortStableFunc(classes, func(a, b jobClass) int { return cmp.Compare(spreads[b], spreads[a]) })
	report.AddSummary(func() {
		report.AddTable(buildJobComparisonTable(results, classes[:min(len(classes), maxClasses)], w.getPointPriority))
	})
}

// formatJobVerdict names the point at which a class's jobs are shortest, where that is not the fastest point.
func (w *sweepReport) formatJobVerdict() (sentences []string) {
	const maxSentences = 2
	results := w.listResults()
	for _, class := range listJobClasses(results...) {
		if w.fastest == nil || w.fastest.Result.HasReplayMismatch || len(sentences) == maxSentences {
			break
		}
		best := w.fastest.Result
		for _, r := range results {
			if getMeanJobDuration(r, class) < getMeanJobDuration(best, class) && class.findStats(r).GetJobs().LostCount == 0 {
				best = r
			}
		}
		if getMeanJobDuration(w.fastest.Result, class) >= (1+minJobChange)*getMeanJobDuration(best, class) {
			sentences = append(sentences, w.describeShortestJobs(class, best))
		}
	}
	return sentences
}

// describeShortestJobs names the point at which the jobs of a class are shortest. Of the points at which they are about
// as short, it prefers the one with the least mean response: more threads that gain nothing only slow other queries.
func (w *sweepReport) describeShortestJobs(class jobClass, shortest *study.Result) string {
	const tolerance = 0.02
	results, best := w.listResults(), shortest
	for _, r := range results {
		isAsShort := getMeanJobDuration(r, class) <= (1+tolerance)*getMeanJobDuration(shortest, class)
		if isAsShort && r.Total.CountLost() <= shortest.Total.CountLost() && r.Total.Response.GetMean() < best.Total.Response.GetMean() {
			best = r
		}
	}
	unit, fastest := chooseJobUnit(class, results...), w.fastest.Result
	bestDuration, fastestDuration := formatMeanJobDuration(best, class, unit), formatMeanJobDuration(fastest, class, unit)
	if best == shortest {
		return fmt.Sprintf("Jobs of %s are shortest, %s, at %s; they take %s at %s.", class.name, bestDuration, best.Name, fastestDuration, fastest.Name)
	}
	return fmt.Sprintf("Jobs of %s take %s at %s, which is within %s of their shortest; they take %s at %s.",
		class.name, bestDuration, best.Name, textfmt.FormatPercent(tolerance), fastestDuration, fastest.Name)
}

// buildJobPanels returns a panel of mean job duration for each of the first maxPanels classes that have jobs.
func (w *sweepReport) buildJobPanels(series []resultSeries) (panels []chart.Panel) {
	const maxPanels = 6
	classes := listJobClasses(w.listResults()...)
	for _, class := range classes[:min(len(classes), maxPanels)] {
		panel := chart.Panel{Title: class.name + ": mean job duration", Y: &chart.Axis{Seconds: true}}
		addSeries(&panel, series, func(r *study.Result) float64 { return getMeanJobDuration(r, class) })
		panels = append(panels, panel)
	}
	return panels
}
