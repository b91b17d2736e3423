package metrics

import (
	"wlmsim/model"
)

// A JobSource is a sim.Source that groups its queries into jobs. Under any other, each query is a job.
type JobSource interface {
	// GetJob returns a key that the queries of one job share, and the most queries that the job can have.
	GetJob(q *model.Query) (key uint64, size int)
	// HasBatches reports whether any query of a profile is in a job of several queries.
	HasBatches(profile int32) bool
	// IsTruncated reports whether the job with a key has queries after the end of the run, so that its duration is unknown.
	IsTruncated(key uint64) bool
}

// JobStats describes the jobs with a query that arrived after the warm-up. A job is a client's batch of queries,
// and is measured whole even if it started during the warm-up.
type JobStats struct {
	// Count includes LostCount, the jobs in which the config failed to complete a query.
	Count, LostCount int64
	// Duration is from the first arrival to the last finish, of the jobs that were not lost.
	Duration *Histogram
}

func (j *JobStats) mergeJobs(other JobStats) {
	j.Count += other.Count
	j.LostCount += other.LostCount
	j.Duration.MergeHistogram(other.Duration)
}

// GetJobs returns the jobs of a class or of the total.
func (s *Stats) GetJobs() JobStats {
	if s.jobs != nil {
		return *s.jobs
	}
	return JobStats{Count: s.CountArrived(), LostCount: s.CountLost(), Duration: &s.Response}
}

// addJobs adds jobs that may have several queries.
func (s *Stats) addJobs(other JobStats) {
	if s.jobs == nil {
		s.jobs = &JobStats{Duration: new(Histogram)}
	}
	s.jobs.mergeJobs(other)
}

// HasLargeJobs reports whether the jobs have two queries or more on average, so that their duration says more than the
// response time does.
func (s *Stats) HasLargeJobs() bool {
	return s.jobs != nil && s.jobs.Count > 0 && s.CountArrived() >= 2*s.jobs.Count
}
