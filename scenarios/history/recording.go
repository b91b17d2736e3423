// Package history analyses an imported recording by queue, so that a vendor can infer its config and its routing.
package history

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/trace"
)

// Recording has a profile for each sender in each queue, so that each can be routed as it was.
type Recording struct {
	*trace.Reading
	// HomeQueues has each profile's recorded queue, or 0 if it is unknown. RowCounts has its number of queries.
	HomeQueues []int16
	RowCounts  []int
	// Cluster is what the scenario will run on, with assumed figures filled in.
	Cluster model.Cluster
	// IsAnonymous is true if no user's name may be added to the config.
	IsAnonymous bool
	// IsInferred is true if the config is derived from this recording.
	IsInferred bool
	// Notes and Warnings collect what was assumed while routing.
	Notes    []string
	Warnings diagnostic.List
}

// NewRecording splits the profiles of reading by recorded queue. It changes the rows of reading.
func NewRecording(reading *trace.Reading) *Recording {
	type profileInQueue struct {
		profile int32
		queue   int16
	}
	rec, indices := &Recording{Reading: reading}, map[profileInQueue]int32{}
	var profiles []model.Profile
	for i := range rec.Rows {
		row := &rec.Rows[i]
		index, seen := indices[profileInQueue{row.Profile, row.Queue}]
		if !seen {
			index = int32(len(profiles))
			indices[profileInQueue{row.Profile, row.Queue}] = index
			profiles = append(profiles, rec.Profiles[row.Profile])
			rec.HomeQueues = append(rec.HomeQueues, row.Queue)
			rec.RowCounts = append(rec.RowCounts, 0)
		}
		row.Profile = index
		rec.RowCounts[index]++
	}
	rec.Profiles = profiles
	rec.assignHomeQueues()
	return rec
}

// CopyProfile adds a copy of a profile that has no rows yet, and returns its index.
func (rec *Recording) CopyProfile(profile int32) int32 {
	rec.Profiles = append(rec.Profiles, rec.Profiles[profile])
	rec.HomeQueues, rec.RowCounts = append(rec.HomeQueues, rec.HomeQueues[profile]), append(rec.RowCounts, 0)
	return int32(len(rec.Profiles) - 1)
}

// MoveRow gives row, which is one of Rows, another profile.
func (rec *Recording) MoveRow(row *model.Row, profile int32) {
	rec.RowCounts[row.Profile]--
	rec.RowCounts[profile]++
	row.Profile = profile
}

// assignHomeQueues gives accelerated queries, whose own queue is not recorded, the one that their user uses most.
func (rec *Recording) assignHomeQueues() {
	rowCountsByUser := map[string]map[int16]int{}
	for i, queue := range rec.HomeQueues {
		if user := rec.Profiles[i].User; rec.isUserQueue(queue) {
			if rowCountsByUser[user] == nil {
				rowCountsByUser[user] = map[int16]int{}
			}
			rowCountsByUser[user][queue] += rec.RowCounts[i]
		}
	}
	for i, queue := range rec.HomeQueues {
		if !rec.isUserQueue(queue) {
			rec.HomeQueues[i] = 0
		}
		if counts := rowCountsByUser[rec.Profiles[i].User]; rec.QueueInfos[queue].ShortQuery && counts != nil {
			rec.HomeQueues[i] = slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b int16) int {
				return cmp.Compare(counts[a], counts[b])
			})
		}
	}
}

func (rec *Recording) isUserQueue(queue int16) bool {
	return queue != 0 && !rec.QueueInfos[queue].ShortQuery && !rec.QueueInfos[queue].Superuser
}

// ListUserQueues lists the queues that a config could have, in the order in which they were first seen.
func (rec *Recording) ListUserQueues() (queues []int16) {
	for queue := range int16(len(rec.Queues)) {
		if rec.isUserQueue(queue) {
			queues = append(queues, queue)
		}
	}
	return queues
}

// DescribeMisrouted returns a warning about the profiles that are not routed to their recorded queues, or "" if they have no rows.
func (rec *Recording) DescribeMisrouted(misrouted []int) string {
	const maxNamedCount = 5
	var queues []string
	rowCount := 0
	for _, i := range misrouted {
		if name := fmt.Sprintf("%q", rec.Queues[rec.HomeQueues[i]]); len(queues) < maxNamedCount && !slices.Contains(queues, name) {
			queues = append(queues, name)
		}
		rowCount += rec.RowCounts[i]
	}
	if rowCount == 0 {
		return ""
	}
	return fmt.Sprintf("the config sends %s of the %s recorded queries elsewhere than they ran (%s); "+
		"check that it is the config of that time, and the users' groups",
		textfmt.FormatCount(int64(rowCount)), textfmt.FormatCount(int64(len(rec.Rows))), textfmt.JoinList(queues))
}
