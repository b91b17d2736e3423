package trace

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/textfmt"
)

// Limits on a trace, beyond those that package table sets on a file.
const (
	MaxRows = 50_000_000
	// MaxProfiles bounds the combinations of class, user, groups, label and the like.
	MaxProfiles = 200_000
	// MaxNames bounds the classes and the clusters, each.
	MaxNames = 2000
	// MaxQueues bounds the queues, of which an engine may create one for each user. A batch beyond it must still fit an int16.
	MaxQueues = 25_000

	maxNamesSize       = 3 * model.GiB
	maxErrors          = 10
	largeTraceRowCount = 3_000_000
	maxClusterNodes    = 10_000
)

// reserveRows reserves capacity for n more rows, and for as many as progress predicts. Incremental growth
// would hold two copies of a large trace at once.
func (r *reader) reserveRows(n int, progress float64) {
	requiredCount := len(r.Rows) + n
	if requiredCount <= cap(r.Rows) || progress == 0 {
		return
	}
	// An early prediction is unreliable, so capacity grows by at most maxGrowth at a time.
	const maxGrowth = 40
	size := int(min(1.04*float64(requiredCount)/progress, MaxRows))
	for size > maxGrowth*requiredCount {
		size /= maxGrowth / 2
	}
	if size > largeTraceRowCount && r.OnLargeTrace != nil {
		r.OnLargeTrace()
	}
	// Unlike slices.Grow, make leaves fresh pages untouched until they are used.
	r.Rows = append(make([]model.Row, 0, max(requiredCount, size, len(r.Rows)*5/4)), r.Rows...)
	const idMargin = 1.25 // serial ids get longer
	r.IDs.ReserveSize(model.Bytes(min(idMargin*float64(r.IDs.GetSize())*float64(cap(r.Rows))/float64(max(1, len(r.Rows))), float64(maxNamesSize))))
	if r.MergeDuplicates {
		r.keys = append(make([]uint64, 0, cap(r.Rows)), r.keys...)
	}
}

func (r *reader) checkLimits(progress float64) error {
	// A file that is predicted to have twice MaxRows is refused before it exhausts memory.
	const minRowCount = 500_000 // for a reliable prediction
	exceedsLimit := len(r.Rows) > minRowCount && progress > 0 && len(r.Where) == 0 && float64(len(r.Rows))/progress > 2*MaxRows
	switch {
	case exceedsLimit || len(r.Rows) > MaxRows || max(r.IDs.GetSize(), r.sessions.GetSize(), r.templates.GetSize(), r.profiles.getSize()) > maxNamesSize:
		return fmt.Errorf("more than the limit of %s queries or %v of ids or names; export fewer days", textfmt.FormatCount(MaxRows), maxNamesSize)
	case max(r.profiles.countProfiles(), len(r.profiles.bases)) > MaxProfiles:
		return fmt.Errorf("more than the limit of %s combinations of class, user, groups and label; leave out the column that differs "+
			"in every row, as with wlmsim import --column query_group=", textfmt.FormatCount(MaxProfiles))
	case max(r.classes.GetCount(), r.clusters.GetCount()) > MaxNames+1 || r.queues.GetCount() > MaxQueues+1:
		return fmt.Errorf("more than the limit of %s classes or clusters, or %s queues; what differs from query to query belongs in template",
			textfmt.FormatCount(MaxNames), textfmt.FormatCount(MaxQueues))
	case r.instances.GetCount() > 2:
		return fmt.Errorf("the rows are from several clusters; choose one, as in --where instance_id=%s", r.instances.GetText(1))
	}
	return nil
}
