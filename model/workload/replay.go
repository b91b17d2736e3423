package workload

import (
	"fmt"
	"slices"
	"sort"
	"strconv"

	"wlmsim/model"
)

// A Replay is a recording whose rows have been given work and memory.
type Replay struct {
	Recording *model.Recording
	// Queries are in order of arrival. The ID of each is the index of its row.
	Queries []model.Query
	// Works and Needs, if not nil, replace the Work and Memory of Queries, by row. They let several replays share Queries.
	Works []model.Time
	Needs []model.Bytes
	// Profiles, if not nil, replace those of Recording in a run. ProfileIndices, if not nil, maps the Profile of Queries to
	// an index in them.
	Profiles       []model.Profile
	ProfileIndices []int32
	// From is where its clock starts on the recording's, which is the clock of Queries.
	From model.Time
	// Intensities has an entry for each template, or is nil if all are typical.
	Intensities []model.Intensity
	// BusyLevels has the quantised CPU utilisation of each row when alone, or is nil if that is not known.
	BusyLevels []ShareLevel
	// LatencyLevels has the quantised Intensity.LatencyShare of each row, or is nil if all are zero.
	LatencyLevels []ShareLevel
	// Abandoned marks the rows whose users cancel them, or is nil. Their work is what they do until then.
	Abandoned []bool
	// Clients says which queries wait for others. If it is nil, each is a job that arrives at its recorded time.
	Clients *Clients
	// Weights, if not nil, makes the replay a sample. It has, for each of Queries, how many queries it stands for, or 0
	// to omit it. A sample must be the whole load, unscaled and unchanged, and cannot be sliced.
	Weights []uint8

	// endRow, if not zero, is the first row that TruncateAt removed.
	endRow int32
}

// ListProfiles returns the profiles of the queries that a run sends. The result must not be modified.
func (r *Replay) ListProfiles() []model.Profile {
	if r.Profiles != nil {
		return r.Profiles
	}
	return r.Recording.Profiles
}

// WithProfiles returns a copy of r with the given Profiles and ProfileIndices.
func (r *Replay) WithProfiles(profiles []model.Profile, indices []int32) *Replay {
	changed := *r
	changed.Profiles, changed.ProfileIndices = profiles, indices
	return &changed
}

// GetProfileIndex returns the index among ListProfiles of the profile of q, which is one of Queries.
func (r *Replay) GetProfileIndex(q *model.Query) int32 {
	if r.ProfileIndices == nil {
		return q.Profile
	}
	return r.ProfileIndices[q.Profile]
}

// MergeProfiles returns a copy of r whose profiles are merged as by model.MergeProfiles, and the new index of each
// of ListProfiles.
func (r *Replay) MergeProfiles(simplify func(index int, profile *model.Profile)) (*Replay, []int32) {
	merged, indices := model.MergeProfiles(r.ListProfiles(), simplify)
	switch {
	case len(merged) == len(indices):
		return r.WithProfiles(merged, r.ProfileIndices), indices
	case r.ProfileIndices == nil:
		return r.WithProfiles(merged, indices), indices
	}
	composed := make([]int32, len(r.ProfileIndices))
	for i, index := range r.ProfileIndices {
		composed[i] = indices[index]
	}
	return r.WithProfiles(merged, composed), indices
}

// GetLastArrival returns the last arrival, on the clock of the replay.
func (r *Replay) GetLastArrival() model.Time {
	if len(r.Queries) == 0 {
		return 0
	}
	return r.Queries[len(r.Queries)-1].Arrival - r.From
}

// SliceWindow returns the queries that arrive from one instant until just before another, of which there may be
// none. Its clock starts at from, and it shares the Queries of r.
func (r *Replay) SliceWindow(from, until model.Time) *Replay {
	find := func(at model.Time) int {
		return sort.Search(len(r.Queries), func(i int) bool { return r.Queries[i].Arrival-r.From >= at })
	}
	first, last := find(from), find(max(from, until))
	w := new(*r)
	w.Queries, w.From = r.Queries[first:last:last], r.From+from
	return w
}

func (r *Replay) getRow(q *model.Query) *model.Row { return &r.Recording.Rows[q.ID%(1<<numberBits)] }

func (r *Replay) getLabel(q *model.Query) string {
	label := r.Recording.IDs.GetText(r.getRow(q).ID)
	if label == "" {
		label = strconv.FormatUint(q.ID%(1<<numberBits)+1, 10)
	}
	if n := q.ID >> numberBits; n > 0 {
		return fmt.Sprintf("%s+%d", label, n)
	}
	return label
}

// GetAbandonedFunc returns a function that reports whether a query's user cancels it. It is nil if none does.
func (l *Load) GetAbandonedFunc() func(*model.Query) bool {
	if l.Replay == nil || l.Replay.Abandoned == nil {
		return nil
	}
	abandoned := l.Replay.Abandoned
	return func(q *model.Query) bool { return q.ID>>classShift == 0 && abandoned[q.ID%(1<<numberBits)] }
}

// CloneQueries returns a copy of r that has its own Queries.
func (r *Replay) CloneQueries() *Replay {
	clone := *r
	clone.Queries = slices.Clone(r.Queries)
	return &clone
}
