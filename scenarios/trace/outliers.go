package trace

import (
	"time"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

const year = 365 * model.Day

// dropTimestampOutliers skips the rows that are dated far from all the rest, such as Redshift's placeholder of
// 2000-01-01. They would lengthen the run, and distort every rate and cost. Seconds from the start have no
// placeholders, so none of those is skipped.
func (r *reader) dropTimestampOutliers() {
	n := len(r.Rows)
	if n < 2 || !r.hasDates {
		return
	}
	from, until := findInlierRange(r.Rows, countPlaceholders(r.Rows))
	if r.skipped[skipOutlier] = from + n - until; r.skipped[skipOutlier] == 0 {
		return
	}
	example := r.Rows[n-1].Arrival
	if from > 0 {
		example = r.Rows[0].Arrival
	}
	r.addWarning(diagnostic.IncompleteTrace, "left out %s over a year from all the others, such as the one that arrives at %s; correct or remove any such row",
		textfmt.FormatPlural(r.skipped[skipOutlier], "row"), r.formatArrival(example))
	r.retainRange(from, until)
}

// countPlaceholders counts the first rows, however many, that are dated before any warehouse kept such a history.
func countPlaceholders(rows []model.Row) (n int) {
	earliest := model.Time(time.Date(2000, 1, 2, 0, 0, 0, 0, time.UTC).UnixMicro())
	for n < len(rows) && rows[n].Arrival < earliest {
		n++
	}
	if n == 0 || n == len(rows) || rows[n].Arrival-rows[n-1].Arrival <= year {
		return 0
	}
	if 2*n > len(rows) && rows[0].Arrival != rows[n-1].Arrival {
		return 0 // they are the recording, timed from an epoch
	}
	return n
}

// findInlierRange bounds the rows from first on, less up to 5% at each end that lie beyond a long gap.
func findInlierRange(rows []model.Row, first int) (from, until int) {
	n := len(rows) - first
	if n < 3 {
		return first, len(rows)
	}
	maxOutlierCount := max(1, n/20)
	from, until = first+maxOutlierCount, len(rows)-maxOutlierCount
	gap := max(year, 10*(rows[until-1].Arrival-rows[from].Arrival))
	for from > first && rows[from].Arrival-rows[from-1].Arrival <= gap {
		from--
	}
	for until < len(rows) && rows[until].Arrival-rows[until-1].Arrival <= gap {
		until++
	}
	if 2*(until-from) <= n {
		return first, len(rows)
	}
	return from, until
}

func (r *reader) formatArrival(at model.Time) []byte {
	return (&arrivalFormatter{hasDates: r.hasDates}).appendArrival(nil, at)
}

// warnOfGap warns of a year with no arrival between rows too many to be outliers.
func (r *reader) warnOfGap() {
	for i := 1; i < len(r.Rows); i++ {
		if from, until := r.Rows[i-1].Arrival, r.Rows[i].Arrival; until-from > year {
			r.addWarning(diagnostic.IncompleteTrace, "nothing arrives from %s until %s, and throughput and cost span that gap; check those arrivals",
				r.formatArrival(from), r.formatArrival(until))
			return
		}
	}
}
