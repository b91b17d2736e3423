package workload

import "wlmsim/model"

// GetJob returns a key that the queries of one job share, and the most queries that the job can have.
func (s *Source) GetJob(q *model.Query) (key uint64, size int) {
	if q.ID>>classShift != 0 {
		count := max(1, s.load.getClass(q).Count)
		return getSyntheticJob(q, count), count
	}
	if s.recordedClients == nil {
		return q.ID, 1
	}
	job := s.recordedClients.getJob(int32(q.ID % (1 << numberBits)))
	return q.ID>>numberBits<<numberBits | uint64(job), int(-s.recordedClients.links[job].job)
}

// HasBatches reports whether any query of a profile is in a job of several queries.
func (s *Source) HasBatches(profile int32) bool {
	if replay := s.load.Replay; replay != nil && int(profile) < len(replay.ListProfiles()) {
		return s.recordedClients != nil && s.listBatchFlags()[profile]
	}
	return s.load.getClass(&model.Query{Profile: profile}).Count > 1
}

// listBatchFlags returns the hasBatches of the recorded clients, by the profile index that a run uses.
func (s *Source) listBatchFlags() []bool {
	replay := s.load.Replay
	if replay.ProfileIndices == nil {
		return s.recordedClients.hasBatches
	}
	if s.mergedBatchFlags == nil {
		s.mergedBatchFlags = make([]bool, len(replay.Profiles))
		for i, index := range replay.ProfileIndices {
			if s.recordedClients.hasBatches[i] {
				s.mergedBatchFlags[index] = true
			}
		}
	}
	return s.mergedBatchFlags
}
