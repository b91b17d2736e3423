package metrics

import (
	"maps"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// A JobSink is a sim.Sink that is also given each job that a Collector measures.
type JobSink interface {
	// RecordJob takes the key of a job from JobSource.GetJob, its first arrival and its duration.
	RecordJob(class int32, key uint64, start, duration model.Time)
}

// An openJob is the queries of one job that have ended so far, by class.
type openJob struct {
	key        uint64
	endedCount int
	parts      []jobPart
}

// A jobPart is the queries of one class in a job. It counts as a job of that class.
type jobPart struct {
	start, lastArrival, end model.Time
	class                   int32
	isLost                  bool
}

// A jobTracker measures the jobs of the classes that have batches. It keeps only the jobs in progress.
type jobTracker struct {
	source  JobSource
	sinks   []JobSink
	warmup  model.Time
	classOf []int32     // by profile
	classes []*JobStats // nil if each query of the class is a job
	// A job in progress is in cached, a direct-mapped table whose free entries have no endedCount, or else in evicted.
	cached  [1 << jobCacheBits]openJob
	evicted map[uint64]openJob
}

const jobCacheBits = 6

// newJobTracker returns nil if every job is one query.
func newJobTracker(setup *sim.Setup, classOf []int32, classCount int, sinks []sim.Sink) *jobTracker {
	source, ok := setup.Source.(JobSource)
	t, hasBatches := &jobTracker{source: source, warmup: setup.Warmup, classOf: classOf, classes: make([]*JobStats, classCount), evicted: map[uint64]openJob{}}, false
	for profile, class := range classOf {
		if ok && t.classes[class] == nil && source.HasBatches(int32(profile)) {
			t.classes[class], hasBatches = &JobStats{Duration: new(Histogram)}, true
		}
	}
	if !hasBatches {
		return nil
	}
	for _, sink := range sinks {
		if jobSink, ok := sink.(JobSink); ok {
			t.sinks = append(t.sinks, jobSink)
		}
	}
	return t
}

func (t *jobTracker) recordTasks(tasks []*sim.Task) {
	for _, task := range tasks {
		class := t.classOf[task.Profile]
		if t.classes[class] == nil {
			continue
		}
		key, size := t.source.GetJob(&task.Query)
		job := t.findJob(key)
		part := job.findPart(class)
		part.start, part.lastArrival, part.end = min(part.start, task.Arrival), max(part.lastArrival, task.Arrival), max(part.end, task.Since)
		if task.Outcome != model.Completed && task.Reason != sim.CancelledByUser {
			part.isLost = true
		}
		if job.endedCount++; job.endedCount == size {
			t.closeJob(job)
		}
	}
}

// findJob returns the job with key, which it opens if it is not in progress.
func (t *jobTracker) findJob(key uint64) *openJob {
	const goldenRatio = 0x9e3779b97f4a7c15 // Fibonacci hashing
	job := &t.cached[key*goldenRatio>>(64-jobCacheBits)]
	if job.endedCount > 0 {
		if job.key == key {
			return job
		}
		t.evicted[job.key], *job = *job, openJob{}
	}
	if job.key = key; len(t.evicted) > 0 {
		if evicted, isOpen := t.evicted[key]; isOpen {
			*job = evicted
			delete(t.evicted, key)
		}
	}
	return job
}

// findPart returns the part of class, which it adds if there is none.
func (j *openJob) findPart(class int32) *jobPart {
	for i := range j.parts {
		if j.parts[i].class == class {
			return &j.parts[i]
		}
	}
	j.parts = append(j.parts, jobPart{start: model.Never, class: class})
	return &j.parts[len(j.parts)-1]
}

// closeJob counts the parts of job, and leaves it empty.
func (t *jobTracker) closeJob(job *openJob) {
	for i := range job.parts {
		part := &job.parts[i]
		if part.lastArrival < t.warmup {
			continue
		}
		stats := t.classes[part.class]
		if stats.Count++; part.isLost {
			stats.LostCount++
			continue
		}
		stats.Duration.AddTime(part.end - part.start)
		for _, sink := range t.sinks {
			sink.RecordJob(part.class, job.key, part.start, part.end-part.start)
		}
	}
	job.endedCount, job.parts = 0, job.parts[:0]
}

// fillSummary closes the jobs that are short of queries, because some were excluded, and adds all jobs to s.
func (t *jobTracker) fillSummary(s *Summary) {
	for _, job := range &t.cached {
		if job.endedCount > 0 {
			t.evicted[job.key] = job
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.evicted)) {
		if !t.source.IsTruncated(key) {
			t.closeJob(new(t.evicted[key]))
		}
	}
	for i, jobs := range t.classes {
		s.Classes[i].jobs = jobs
		s.Total.addJobs(s.Classes[i].GetJobs())
	}
}
