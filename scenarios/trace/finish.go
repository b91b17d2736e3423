package trace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

// SkipReason is why a row is not a query of the recording.
type SkipReason uint8

// Values of SkipReason. skipReasonNames describes each.
const (
	notSkipped SkipReason = iota
	skipFiltered
	skipCacheHit
	SkipSystemQuery
	SkipNoSlot
	skipRunning
	SkipDuplicate
	skipAttempt
	skipOutlier
	skipUnreadable
	skipReasonCount
)

var skipReasonNames = [skipReasonCount]string{
	skipFiltered: "not chosen by --where", skipCacheHit: "result cache hit", SkipSystemQuery: "system query", SkipNoSlot: "took no slot",
	skipRunning: "still running, with no time yet", SkipDuplicate: "repeats a row, or is another node's", skipAttempt: "later attempt of a query",
	skipOutlier: "over a year from the rest", skipUnreadable: "unreadable",
}

// SkippedRowCount counts the rows that were omitted for one reason.
type SkippedRowCount struct {
	Reason string `json:"reason"`
	Rows   int    `json:"rows"`
}

// finishRows converts the rows to queries in order of arrival.
func (r *reader) finishRows() error {
	r.Templates, r.Sessions, r.Clusters = r.templates.ListTexts(), r.sessions.Names, r.clusters.ListTexts()
	r.Profiles, r.templates, r.sessions = r.profiles.listProfiles(), nameTable{}, nameTable{}
	for metric, values := range r.metrics {
		if values != nil {
			if r.Metrics == nil {
				r.Metrics = map[string][]float32{}
			}
			r.Metrics[model.MetricNames[metric]] = padValues(values, len(r.Rows))
		}
	}
	if len(r.Rows) > 0 && (r.Source != ownSource || r.MergeDuplicates) {
		r.removeSkippedRows()
	}
	r.sortRows()
	r.dropTimestampOutliers()
	r.warnOfGap()
	var counts []string
	for reason, rowCount := range r.skipped {
		if rowCount > 0 {
			r.Skipped = append(r.Skipped, SkippedRowCount{skipReasonNames[reason], rowCount})
			counts = append(counts, fmt.Sprintf("%s: %d", skipReasonNames[reason], rowCount))
		}
	}
	switch {
	case len(r.Rows) == 0 && len(counts) > 0:
		return fmt.Errorf("no query is left to replay (%s); export a busier time, as a user who sees every query",
			strings.Join(counts, "; "))
	case len(r.Rows) == 0:
		return errors.New("no queries under the header; add a row for each")
	case r.Rows[len(r.Rows)-1].Arrival-r.Rows[0].Arrival > model.MaxTime:
		return errors.New("the arrivals span more than the limit of 100 years; check their dates")
	}
	if err := r.checkPlausibility(); err != nil {
		return err
	}
	if first := r.Rows[0].Arrival; r.hasDates {
		r.Start = time.UnixMicro(int64(first)).UTC()
		for i := range r.Rows {
			r.Rows[i].Arrival -= first
		}
	}
	return nil
}

// removeSkippedRows merges the rows of each query, and removes those that used no resource.
func (r *reader) removeSkippedRows() {
	skipReasons := make([]SkipReason, len(r.Rows))
	if r.MergeDuplicates {
		r.mergeDuplicateRows(skipReasons)
	}
	for i, reason := range skipReasons {
		if reason == notSkipped {
			skipReasons[i] = r.getUnreplayableReason(&r.Rows[i])
		}
		if skipReasons[i] != notSkipped {
			r.skipped[skipReasons[i]]++
		}
	}
	r.Rows = compactItems(r.Rows, skipReasons)
	for name, values := range r.Metrics {
		r.Metrics[name] = compactItems(values, skipReasons)
	}
}

// compactItems removes, in place, the items that have a skip reason.
func compactItems[T any](items []T, skipReasons []SkipReason) []T {
	count := 0
	for i, reason := range skipReasons {
		if reason == notSkipped {
			if count < i {
				items[count] = items[i]
			}
			count++
		}
	}
	return items[:count]
}

// sortRows orders the rows by arrival, then by wait, then by index. Of simultaneous arrivals, the one that was admitted
// first was queued first.
func (r *reader) sortRows() {
	var order []sortEntry
	for from, until := 0, 1; until <= len(r.Rows); until++ {
		if until < len(r.Rows) && r.Rows[until].Arrival < r.Rows[from].Arrival {
			r.sortRange(0, len(r.Rows), nil)
			return
		}
		// While arrivals ascend, only each run of equal ones needs a sort.
		if until == len(r.Rows) || r.Rows[until].Arrival > r.Rows[from].Arrival {
			if until-from > 1 {
				order = r.sortRange(from, until, order)
			}
			from = until
		}
	}
}

// sortRange sorts small keys and then moves each row once, in place, since rows are most of the memory in use. It
// returns the buffer order for reuse.
func (r *reader) sortRange(from, until int, order []sortEntry) []sortEntry {
	rows := r.Rows[from:until]
	order = slices.Grow(order[:0], len(rows))
	for i := range rows {
		order = append(order, sortEntry{int64(rows[i].Arrival), int32(i)})
	}
	slices.SortFunc(order, func(a, b sortEntry) int {
		if a.key != b.key {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(rows[a.row].Wait, rows[b.row].Wait), cmp.Compare(a.row, b.row))
	})
	if !slices.IsSortedFunc(order, func(a, b sortEntry) int { return cmp.Compare(a.row, b.row) }) {
		for _, values := range r.Metrics {
			permuteItems(values[from:until], order)
		}
		permuteItems(rows, order)
	}
	return order
}

// permuteItems moves the item at index order[i].row to index i, for each i.
func permuteItems[T any](items []T, order []sortEntry) {
	isDone := make([]bool, len(items))
	for start := range items {
		first, i := items[start], start
		for ; !isDone[i]; i = int(order[i].row) {
			isDone[i], items[i] = true, items[order[i].row]
			if int(order[i].row) == start {
				items[i] = first
			}
		}
	}
}

// getUnreplayableReason returns why a vendor's row has nothing to replay, or notSkipped. If run times are in whole
// seconds, a zero is a short query.
func (r *reader) getUnreplayableReason(row *model.Row) SkipReason {
	switch {
	case r.Source.Engine == "" || row.Run > 0 || row.Work != model.Unknown:
	case row.Outcome == model.Unfinished:
		return skipRunning
	case row.Wait <= 0 && row.Outcome != model.Rejected && r.layout.unit[FieldRun] < Seconds:
		return SkipNoSlot
	}
	return notSkipped
}

func (r *reader) retainRange(from, until int) {
	r.Rows = r.Rows[from:until]
	for name, values := range r.Metrics {
		r.Metrics[name] = values[from:until]
	}
}

// checkPlausibility warns of rounded, incomplete or unreadable data, and refuses arrivals that are day numbers.
func (r *reader) checkPlausibility() error {
	const minRowCount = 10 // for rounded times to be no coincidence
	isTrueOfAll := func(predicate func(*model.Row) bool) bool {
		for i := range r.Rows {
			if !predicate(&r.Rows[i]) {
				return false
			}
		}
		return true
	}
	isRoundedTo := func(unit model.Time) bool {
		return r.hasDates && len(r.Rows) >= minRowCount && isTrueOfAll(func(row *model.Row) bool { return row.Arrival%unit == 0 })
	}
	const spreadsheetPrecision = 10_000 * model.Second // of a Unix time, in 6 significant digits
	if (isRoundedTo(model.Minute) || isRoundedTo(spreadsheetPrecision)) && !isTrueOfAll(func(row *model.Row) bool { return max(0, row.Run)%model.Second == 0 }) {
		r.addWarning(diagnostic.ImpreciseTrace, "every arrival is rounded to a minute or more, as after a spreadsheet has saved the file; queries that came apart now "+
			"arrive together, so waits will be far too long. Export it again, and do not save it from a spreadsheet")
	} else if r.Source != ownSource && isRoundedTo(model.Second) {
		r.addWarning(diagnostic.ImpreciseTrace, "the arrivals have lost their fractions of a second, so short queries may queue more than they did; "+
			"export with microseconds")
	}
	const maxDayCount = 100
	hasWholeSeconds := isTrueOfAll(func(row *model.Row) bool { return row.Arrival%model.Second == 0 })
	first, last := r.Rows[0].Arrival.ToSeconds(), r.Rows[len(r.Rows)-1].Arrival.ToSeconds()
	if !r.hasDates && first > 43000 && last < 51000 && last > first && last-first < maxDayCount && len(r.Rows) > 2 && !hasWholeSeconds {
		return fmt.Errorf("the arrivals, from %v on, look like a spreadsheet's day numbers; "+
			"write them like 2026-01-05 09:00:00, or as seconds from 0", first)
	}
	if r.Source.Limitation != "" {
		r.addWarning(diagnostic.ImpreciseTrace, "%s; wlmsim sql %s prints a better export", r.Source.Limitation, r.Source.Engine)
	} else if r.Source.Engine != "" && isTrueOfAll(func(row *model.Row) bool { return row.Wait == model.Unknown }) {
		r.addWarning(diagnostic.ImpreciseTrace, "the export has no waits, so any time in a queue may be counted as running; wlmsim sql %s prints one that has",
			r.Source.Engine)
	}
	if r.resultRowCount > r.RowsRead {
		r.addWarning(diagnostic.IncompleteTrace, "only %d of the result's %d rows are here; fetch the other pages with NextToken, and give all the files",
			r.RowsRead, r.resultRowCount)
	}
	if len(r.errors) > 0 {
		r.Warnings.AddWarning(diagnostic.UnreadableRow, "",
			"left out %s, the first at %v", textfmt.FormatPlural(r.skipped[skipUnreadable], "unreadable row"), r.errors[0])
	}
	return nil
}
