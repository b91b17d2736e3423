package workload

import "wlmsim/model"

// LongPause divides the pauses in a session. After a shorter one, we assume that the client was
// waiting for the last query's end, as a dbt run does. After a longer one, that it was waiting for
// the clock, as a schedule or a pooled connection does.
const LongPause = model.Minute

// noRow is the index of a row that does not exist.
const noRow = -1

// A link relates a recorded row to its session and its job.
type link struct {
	// next is the row that waits for this one to end, or noRow.
	next int32
	// pause is the microseconds from the end of the row that this one waits for. A value above LongPause
	// also keeps the query from arriving before its recorded time.
	pause int32
	// job is the first row of the job. In that row itself it is the negated number of rows in the job.
	job int32
}

// linkSessions makes each row of a session wait for the one before it. A row that the recording shows
// beside the one before it did not wait then, so it does not now. Each row starts as a job of its own.
func linkSessions(recording *model.Recording) []link {
	rows := recording.Rows
	links := make([]link, len(rows))
	latest := make([]int32, recording.Sessions.GetCount()) // from 1: the row of each session that ends last
	for i := range rows {
		row := &rows[i]
		if links[i] = (link{next: noRow, job: -1}); row.Session == 0 {
			continue
		}
		if previous := latest[row.Session] - 1; previous >= 0 {
			if pause, follows := measurePause(&rows[previous], row); follows {
				links[previous].next, links[i].pause = int32(i), int32(pause)
			} else if GetEndTime(&rows[previous]) > GetEndTime(row) {
				continue
			}
		}
		latest[row.Session] = int32(i + 1)
	}
	return links
}

// measurePause returns the time from the end of previous to the arrival of row, and whether row waited for previous.
func measurePause(previous, row *model.Row) (pause model.Time, follows bool) {
	if previous.Run == model.Unknown {
		return unknownPause, true
	}
	pause = row.Arrival - GetEndTime(previous)
	return min(max(pause, 0), LongPause+1), pause >= -getRoundingTolerance(GetEndTime(previous)-previous.Arrival)
}

// unknownPause is the pause after a row whose run time was not recorded.
const unknownPause = LongPause + 2

// getRoundingTolerance returns by how much a query of some duration can seem to overlap its successor, since
// some engines record arrivals to the second.
func getRoundingTolerance(duration model.Time) model.Time { return min(model.Second, duration/10) }

// getArrival returns when the row arrives if its predecessor ends at end.
func (l link) getArrival(end, recorded model.Time) model.Time {
	switch pause := model.Time(l.pause); {
	case pause == unknownPause:
		return max(end, recorded)
	case pause > LongPause:
		return max(end+LongPause, recorded)
	default:
		return end + pause
	}
}

// GetStartTime returns when a recorded query started to run.
func GetStartTime(row *model.Row) model.Time {
	return row.Arrival + max(0, row.Wait) + max(0, row.Lock)
}

// GetEndTime is when a recorded query ended.
func GetEndTime(row *model.Row) model.Time { return GetStartTime(row) + max(0, row.Run) }
