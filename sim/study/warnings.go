package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// listWarnings returns the warnings about the layout, queues, objectives and failed queries of r.
func (r *Result) listWarnings() diagnostic.List {
	if r.Total.CountArrived() == 0 {
		return diagnostic.List{diagnostic.NewWarning(diagnostic.TooFewQueries, "no query arrived in the measured time; raise the duration or the rates.")}
	}
	warnings := slices.Clone(r.Layout.Warnings)
	for i := range r.Queues {
		q := &r.Queues[i]
		if r.IsOverloaded(q) {
			warnings.AddWarning(diagnostic.Overload, q.Name,
				"overload in queue %q: queries arrive faster than they finish, and %s were still there when arrivals stopped. "+
					"Its times grow with the length of the run; add capacity or lower the load.",
				q.Name, textfmt.FormatCount(int64(math.Round(q.Use.Backlog[2]/float64(r.Replications)))))
		}
		if isRarelyUsed(r, q) {
			use := fmt.Sprintf("is rarely used (busy at most %s of the time)", textfmt.FormatPercent(q.GetConcurrency()))
			if q.GetConcurrency() == 0 {
				use = "is rarely used (never, in this workload)"
			}
			warnings.AddWarning(diagnostic.UnusedQueue, q.Name,
				"queue %q %s but holds %v of memory that no other queue can use; shrink it or merge it with another.",
				q.Name, use, q.Memory)
		}
	}
	for _, check := range r.Checks {
		if stats := cmp.Or(r.FindClass(check.Scope), &r.Total); stats.CountArrived() > 0 && !check.Statistic.IsSupported(stats.CountArrived()) {
			warnings = append(warnings, diagnostic.NewWarning(diagnostic.TooFewQueries, "too few queries (%s) for a %v, so %q was judged on the slowest; simulate for longer.",
				textfmt.FormatCount(stats.CountArrived()), check.Statistic, check.Text))
		}
	}
	for _, reason := range r.Total.RankReasons() {
		code := diagnostic.FailedQueries
		if reason.Text == sim.CancelledByUser {
			code = diagnostic.UserCancellation
		}
		warnings.AddWarning(code, reason.Text, "%s of %s queries were %v: %s. Times cover completed queries only.",
			textfmt.FormatCount(r.Total.Reasons[reason]), textfmt.FormatCount(r.Total.CountArrived()), reason.Outcome, reason.Text)
	}
	return warnings
}

// isRarelyUsed reports whether a queue reserves at least minMemoryShare of the memory, but has a mean concurrency
// below maxConcurrency and less than maxWorkShare of the busy time.
func isRarelyUsed(r *Result, q *metrics.Queue) bool {
	const maxConcurrency, maxWorkShare, minMemoryShare = 0.05, 0.1, 0.1
	var reserved model.Bytes
	for i := range r.Queues {
		if !r.Queues[i].BuiltIn {
			reserved += r.Queues[i].Memory
		}
	}
	return q.Reserved && !q.BuiltIn && q.GetConcurrency() < maxConcurrency && q.Busy < maxWorkShare*r.Total.Busy &&
		float64(q.Memory) >= minMemoryShare*float64(reserved)
}

// listWarnings returns one warning of each kind, which names the affected points, and the warnings of their layouts.
func (s *Sweep) listWarnings() (warnings diagnostic.List) {
	warn := func(code diagnostic.Code, text string, applies func(*Point) bool) {
		const maxNameCount = 4
		var names []string
		for _, p := range s.Points {
			if applies(p) {
				names = append(names, p.Candidate.Name)
			}
		}
		if len(names) > maxNameCount {
			names = append(names[:maxNameCount-1], fmt.Sprintf("%d more", len(names)-maxNameCount+1))
		}
		if len(names) > 0 {
			warnings.AddWarning(code, "", text, textfmt.JoinList(names))
		}
	}
	warn(diagnostic.Overload, "overload at %s: queries arrive faster than they finish, so times there grow with the length of the run.",
		func(p *Point) bool { return p.Result.HasOverload() })
	warn(diagnostic.FailedQueries, "some queries did not complete at %s. Times cover completed queries only.",
		func(p *Point) bool { return p.Result.Total.CountLost() > 0 })
	warn(diagnostic.UserCancellation, "users cancel some queries at %s, as in the recording. Times cover completed queries only.",
		func(p *Point) bool { return p.Result.Total.CountFailed() > p.Result.Total.CountLost() })
	warn(diagnostic.TooFewQueries, "no query arrived at %s.", func(p *Point) bool { return p.Result.Total.CountArrived() == 0 })
	for _, p := range s.Points {
		for _, warning := range p.Result.Layout.Warnings {
			if !slices.Contains(warnings, warning) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}
