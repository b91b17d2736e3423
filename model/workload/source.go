package workload

import (
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// A stream gives queries in order of arrival, a batch at a time, and then empty batches.
// A batch is valid until the next call.
type stream interface{ nextBatch() []model.Query }

// sliceStream is a stream whose queries all exist already.
type sliceStream struct{ queries []model.Query }

func (f *sliceStream) nextBatch() []model.Query {
	queries := f.queries
	f.queries = nil
	return queries
}

// A Source gives the queries of one replication, once.
type Source struct {
	load     *Load
	arrivals stream
	clients  []client
	chains   chainTable

	changes          Changes
	recordedClients  *Clients
	truncatedJobs    map[int32]bool          // cache of IsTruncated
	mergedBatchFlags []bool                  // cache of listBatchFlags
	changedClasses   map[int32]*changedClass // by profile
	followUps        []model.Query
}

// DeriveSeed returns the root of every random draw in one replication.
func DeriveSeed(seed uint64, replication int) uint64 {
	return model.MixSeed(model.MixSeed(0, seed), uint64(replication))
}

// NewSource starts the replication that DeriveSeed gave the seed for, with changes applied.
func (l *Load) NewSource(seed uint64, changes ...Change) *Source {
	source := &Source{load: l, changes: changes, changedClasses: map[int32]*changedClass{}}
	var streams []stream
	firstProfile := 0
	if l.Replay != nil {
		effects := source.changes.compileEffects(l.Replay, l.getScale())
		source.recordedClients = effects.clients
		for _, p := range l.Replay.createPlaybacks(effects, seed, &source.chains) {
			streams = append(streams, p)
		}
		firstProfile = len(l.Replay.ListProfiles())
	}
	// Batches are small enough for all classes' together to stay in the processor's cache.
	batch := min(256, max(16, 2048/max(1, len(l.Classes))))
	// Classes whose arrivals can coincide, and are not listed, share one stream that breaks their ties.
	var tieable []stream
	for rank, i := range l.sortClassIndices() {
		class := &l.Classes[i]
		classSeed, firstID, profile := getClassSeed(seed, class), uint64(rank+1)<<classShift, int32(firstProfile+i)
		classStream := source.createClassStream(l, class, source.changes.getClassEffect(class, l.getScale()), profile, func(l *Load, class *Class) stream {
			if class.Clients != 0 {
				return source.addClients(l, class, classSeed, firstID, profile)
			}
			return newOpenLoop(l, class, newQueryGenerator(newClassSamplers(class), classSeed, firstID, profile), classSeed, batch)
		})
		if class.canTie() {
			tieable = append(tieable, classStream)
		} else {
			streams = append(streams, classStream)
		}
	}
	if len(tieable) > 1 {
		tieable = []stream{&shuffler{input: mergeStreams(tieable, batch), seed: model.MixSeed(seed, forTies)}}
	}
	streams = append(streams, tieable...)
	source.arrivals = mergeStreams(streams, batch)
	return source
}

// sortClassIndices orders the classes so that only those with listed arrivals depend on their position in the file:
// they come first, and the rest follow by name.
func (l *Load) sortClassIndices() []int {
	getKey := func(i int) string {
		if l.Classes[i].At != nil {
			return ""
		}
		return l.Classes[i].Class
	}
	indices := generic.ListIndices(len(l.Classes))
	slices.SortStableFunc(indices, func(a, b int) int { return strings.Compare(getKey(a), getKey(b)) })
	return indices
}

// NextBatch returns the next queries in order of arrival, or none at the end. Within one instant, recorded and listed
// queries come first in their own order, and periodic and closed-loop queries are shuffled. The slice is valid until the next call.
func (s *Source) NextBatch() []model.Query { return s.arrivals.nextBatch() }

// GetFollowUps returns the queries that were waiting for last to end. The slice is valid until the next call.
func (s *Source) GetFollowUps(last *model.Query, end model.Time, outcome model.Outcome) []model.Query {
	if last.Chain < 0 {
		s.followUps = s.chains.entries[^last.Chain].playback.appendFollowUps(s.followUps[:0], last, end)
		return s.followUps
	}
	var next model.Query
	var ok bool
	if changed := s.changedClasses[last.Profile]; changed != nil {
		next, ok = changed.getFollowUp(s.clients, *last, end, outcome)
	} else {
		next, ok = s.clients[last.Chain-1].getFollowUp(last, end, outcome)
	}
	if !ok {
		return nil
	}
	s.followUps = append(s.followUps[:0], next)
	return s.followUps
}
