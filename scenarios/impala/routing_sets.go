package impala

import (
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/model/workload"
	"wlmsim/scenarios/history"
	"wlmsim/sim/impala"
)

// minSizingQueryCount is how many queries a group set needs before the widest of them is taken to fill a group.
const minSizingQueryCount = 20

// routeToSets leaves each query to the planner, unless its estimate cannot explain the set that it ran in.
func routeToSets(rec *history.Recording, c *impala.Config) {
	setIndices := make([]int, len(rec.Profiles))
	for i, queue := range rec.HomeQueues {
		setIndices[i] = slices.IndexFunc(c.GroupSets, func(s impala.GroupSet) bool { return s.GetFullName() == impala.QualifyName(rec.Queues[queue]) })
	}
	measureSetSizes(rec, c, setIndices)
	measureSuspension(rec, c, setIndices)
	pinnedCount := 0
	for i, setIndex := range setIndices {
		if setIndex < 0 {
			if queue := rec.Queues[rec.HomeQueues[i]]; c.IsCoordinatorPool(queue) && rec.Profiles[i].Pool == "" {
				rec.Profiles[i].Pool = queue
			}
			continue
		}
		p, set := &rec.Profiles[i], &c.GroupSets[setIndex]
		if !rec.Source.IsOwnFormat() {
			clearFullWidth(p, set.Executors)
		}
		if p.Pool == "" && p.MemoryEstimate > 0 && !c.ComputeProcessingCost && c.PredictSet(p) != setIndex {
			p.Pool, pinnedCount = set.GetFullName(), pinnedCount+rec.RowCounts[i]
		}
	}
	if pinnedCount > 0 {
		rec.Notes = append(rec.Notes, fmt.Sprintf("The memory estimate does not explain the group set of %s of the %s queries, so the trace's pool column "+
			"sends them to their recorded set under every config. Check the sets' sizes and compute_processing_cost.",
			textfmt.FormatCount(int64(pinnedCount)), textfmt.FormatCount(int64(len(rec.Rows)))))
	}
}

// measureSetSizes replaces the assumed size of each group set with the maximum executor count of its queries.
func measureSetSizes(rec *history.Recording, c *impala.Config, setIndices []int) {
	if !rec.IsClusterSizeEstimated {
		return
	}
	widths, queryCounts := make([]int, len(c.GroupSets)), make([]int, len(c.GroupSets))
	for i, setIndex := range setIndices {
		if setIndex >= 0 {
			widths[setIndex], queryCounts[setIndex] = max(widths[setIndex], rec.Profiles[i].MaxHosts), queryCounts[setIndex]+rec.RowCounts[i]
		}
	}
	measured := *c
	measured.GroupSets = slices.Clone(c.GroupSets)
	var changes []string
	for i, width := range widths {
		if set := &measured.GroupSets[i]; width > set.Executors || width > 0 && width < set.Executors && queryCounts[i] >= minSizingQueryCount {
			set.Executors, set.MaxGroups = width, new(max(1, min(impala.DefaultMaxGroups, impala.MaxSetExecutors/width)))
			changes = append(changes, fmt.Sprintf("%d for %s", width, set.Name))
		}
	}
	if changes != nil && !measured.ValidateSettings(model.Cluster{}, nil).HasErrors() {
		*c = measured
		rec.Notes = append(rec.Notes, textfmt.SanitizeText("The recording replaces the guessed group sizes: executors = "+textfmt.JoinList(changes)+"."))
	}
}

// maxWarmWait is the longest wait that cannot have been for an executor group to start.
const maxWarmWait = 10 * model.Second

// measureSuspension raises or disables the auto-suspend timeout of each set that was still up after a longer idle time.
func measureSuspension(rec *history.Recording, c *impala.Config, setIndices []int) {
	type idleStats struct {
		busyUntil, maxWarmIdleTime model.Time
		hasColdStart               bool
	}
	stats := make([]idleStats, len(c.GroupSets))
	for i := range rec.Rows {
		row := &rec.Rows[i]
		if p := &rec.Profiles[row.Profile]; setIndices[row.Profile] < 0 || p.Trivial || p.CoordinatorOnly || row.Wait == model.Unknown {
			continue
		}
		s := &stats[setIndices[row.Profile]]
		if idle := row.Arrival - s.busyUntil; idle > impala.DefaultAutoSuspendTimeout && row.Wait > maxWarmWait {
			s.hasColdStart = true
		} else if row.Wait <= maxWarmWait && row.Run > 0 {
			s.maxWarmIdleTime = max(s.maxWarmIdleTime, idle)
		}
		s.busyUntil = max(s.busyUntil, workload.GetEndTime(row))
	}
	for i, s := range stats {
		set, setting := &c.GroupSets[i], "disable_auto_suspend = true"
		switch {
		case s.maxWarmIdleTime <= impala.DefaultAutoSuspendTimeout:
			continue
		case s.hasColdStart:
			set.AutoSuspendTimeout = new(getNextMinute(s.maxWarmIdleTime))
			setting = fmt.Sprintf("auto_suspend_timeout = %v", *set.AutoSuspendTimeout)
		default:
			set.DisableAutoSuspend = true
		}
		rec.Notes = append(rec.Notes, textfmt.SanitizeText(fmt.Sprintf("A query found %s up after %v idle, so it has %s.", set.Name, s.maxWarmIdleTime, setting)))
	}
}

// clearFullWidth clears MaxHosts of a query that used all executorCount executors, as it might have used more.
func clearFullWidth(p *model.Profile, executorCount int) {
	if p.MaxHosts >= executorCount {
		p.MaxHosts = 0
	}
}

// clearFullWidths applies clearFullWidth where all pools share the cluster. If no query used more hosts than
// the cluster has nodes, the coordinators are executors too, and each query had one more than was counted.
func clearFullWidths(rec *history.Recording) {
	if !rec.IsClusterSizeEstimated {
		return
	}
	for i := range rec.Profiles {
		p := &rec.Profiles[i]
		if rec.ClusterSize == rec.Cluster.Nodes-1 && p.MaxHosts > 0 {
			p.MemoryEstimate += p.MemoryEstimate / model.Bytes(p.MaxHosts)
			p.MaxHosts++
		}
		clearFullWidth(p, rec.Cluster.Nodes)
	}
}
