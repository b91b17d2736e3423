package redshift

import (
	"fmt"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/sim"
)

// A lockMode is how a statement holds a table.
type lockMode uint8

const (
	readLock   lockMode = iota
	appendLock          // INSERT and COPY under snapshot isolation
	writeLock           // any other write
	vacuumLock
	alterLock // DDL, which blocks reads too
	lockModeCount
)

// conflictMasks has, for each mode, a bit for each mode that it must wait for.
var conflictMasks = [lockModeCount]uint8{
	readLock:   1 << alterLock,
	appendLock: 1<<alterLock | 1<<writeLock,
	writeLock:  1<<alterLock | 1<<writeLock | 1<<appendLock,
	vacuumLock: 1<<alterLock | 1<<vacuumLock,
	alterLock:  1<<lockModeCount - 1,
}

func (c *Config) getWriteMode(statement model.Statement) lockMode {
	switch statement {
	case model.Insert, model.Copy:
		if c.Isolation == Snapshot {
			return appendLock
		}
	case model.Analyze:
		return readLock
	case model.Vacuum:
		return vacuumLock
	case model.Alter, model.DDL:
		return alterLock
	default:
	}
	return writeLock
}

type table struct {
	name    string
	holders [lockModeCount]int32
	// A bit for each mode that some profile takes, that is held now, and that a query refused in admission round
	// refusedRound is waiting for.
	used, held, awaited uint8
	refusedRound        uint64
}

type lock struct {
	table *table
	mode  lockMode
}

// writeTracker tracks the table locks and the commit queue. A query takes all its locks at once, in order
// of arrival and before its slot, so none deadlocks. It frees them when its commit is done.
type writeTracker struct {
	w     *wlm
	locks [][]lock // by profile
	round uint64
	// commitQueueEmptyAt is when the commit queue will next be empty.
	commitQueueEmptyAt model.Time

	lockWaits, commitWaits waitStats
}

// waitStats summarizes the waits for one resource.
type waitStats struct {
	queryCount, delayedCount int64
	totalSeconds             float64
	maxWait                  model.Time
}

func (w *waitStats) addWait(weight int64, wait model.Time) {
	w.queryCount += weight
	if wait > 0 && weight > 0 {
		w.delayedCount, w.totalSeconds, w.maxWait = w.delayedCount+1, w.totalSeconds+wait.ToSeconds(), max(w.maxWait, wait)
	}
}

// newWriteTracker adds a wait list for each set of locks in each queue that needs it. It returns nil if no lock
// can conflict and commits take no time.
func newWriteTracker(w *wlm) *writeTracker {
	locks, waitListsByKey := w.config.listLocks(w.env.Profiles), map[string]int32{}
	for i := range locks {
		locks[i] = slices.DeleteFunc(locks[i], func(l lock) bool { return l.table.used&conflictMasks[l.mode] == 0 })
		if len(locks[i]) == 0 {
			continue
		}
		route := &w.routes[i]
		key := fmt.Append(nil, route.queue)
		for _, l := range locks[i] {
			key = fmt.Appendf(key, " %d%q", l.mode, l.table.name)
		}
		if route.lockWaitList = waitListsByKey[string(key)]; route.lockWaitList == 0 {
			route.lockWaitList = int32(len(w.layout.WaitLists))
			w.layout.WaitLists = append(w.layout.WaitLists, route.queue)
			waitListsByKey[string(key)] = route.lockWaitList
		}
	}
	if len(waitListsByKey) == 0 && w.config.CommitTime == 0 {
		return nil
	}
	return &writeTracker{w: w, locks: locks}
}

func (c *Config) listLocks(profiles []model.Profile) [][]lock {
	locks, tables := make([][]lock, len(profiles)), map[string]*table{}
	for i := range profiles {
		addLocks := func(names []string, mode lockMode) {
			for _, name := range names {
				if name = strings.ToLower(name); tables[name] == nil {
					tables[name] = &table{name: name}
				}
				tables[name].used |= 1 << mode
				locks[i] = append(locks[i], lock{tables[name], mode})
			}
		}
		addLocks(profiles[i].Reads, readLock)
		addLocks(profiles[i].Writes, c.getWriteMode(profiles[i].Statement))
	}
	return locks
}

// tryLock takes a query's locks, unless one conflicts with what is held or an earlier query waits for.
func (tracker *writeTracker) tryLock(task *sim.Task, t *sim.PolicyContext) bool {
	if t.BlockedResourceMask&locksBlocked == 0 {
		tracker.round++
	}
	locks, isFree := tracker.locks[task.Profile], true
	for _, l := range locks {
		if l.table.refusedRound != tracker.round {
			l.table.refusedRound, l.table.awaited = tracker.round, 0
		}
		isFree = isFree && (l.table.held|l.table.awaited)&conflictMasks[l.mode] == 0
	}
	for _, l := range locks {
		if isFree {
			l.table.holders[l.mode]++
			l.table.held |= 1 << l.mode
		} else {
			l.table.awaited |= 1 << l.mode
			t.BlockedResourceMask |= locksBlocked
		}
	}
	if isFree {
		tracker.lockWaits.addWait(tracker.w.getCountWeight(task), t.Now-task.Arrival)
	}
	return isFree
}

// GetCompletionTime implements sim.CompletionHandler: writes commit one at a time, after they have left their slots.
func (tracker *writeTracker) GetCompletionTime(task *sim.Task, t *sim.PolicyContext) model.Time {
	length := tracker.w.config.CommitTime
	statement := tracker.w.env.Profiles[task.Profile].Statement
	if length == 0 || statement == model.Select || statement == model.Unload || statement == model.Other {
		return t.Now
	}
	tracker.commitWaits.addWait(tracker.w.getCountWeight(task), tracker.commitQueueEmptyAt-t.Now)
	tracker.commitQueueEmptyAt = max(tracker.commitQueueEmptyAt, t.Now) + length
	return tracker.commitQueueEmptyAt
}

// FinalizeTask implements sim.CompletionHandler.
func (tracker *writeTracker) FinalizeTask(task *sim.Task, _ *sim.PolicyContext) {
	if !tracker.w.records.GetRecord(task).holdsLocks {
		return
	}
	for _, l := range tracker.locks[task.Profile] {
		if l.table.holders[l.mode]--; l.table.holders[l.mode] == 0 {
			l.table.held &^= 1 << l.mode
		}
	}
}
