package explain

import (
	"slices"

	"wlmsim/model"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// How many of the worst an Overview keeps for each class.
const maxEpisodes, maxQueries = 3, 3

// maxBufferedBlockers bounds the linear search of a class's blockers.
const maxBufferedBlockers = 16

// An Overview is a sim.Observer that accounts for the time of every class, after the warm-up.
type Overview struct {
	observerState
	Classes []*Class

	classByProfile    []*Class
	waiting, running  []taskCount
	warmup            model.Time
	terminationCounts map[Termination]int64
}

// A Class is where the time of one class's queries went.
type Class struct {
	Name    string
	Queries int
	Causes  SecondsByKey[Cause]
	// BlockedBy divides the class's waiting among the classes that held what it waited for.
	BlockedBy SecondsByKey[string]
	// Episodes are the periods in which the class waited most, and Slowest the queries that were
	// delayed most, worst first.
	Episodes []Episode
	Slowest  []Query

	waiting       int
	episode       Episode
	blockers      []blocker
	waitSeconds   []float64 // by sim.WaitReason
	secondsByKind [Lost + 1]float64
}

// An Episode is a continuous period in which a class had queries waiting.
type Episode struct {
	From, Until model.Time
	// Peak is the most that waited at once, and Waited their waiting in all, in seconds.
	Peak      int
	Waited    float64
	BlockedBy SecondsByKey[string]
}

// taskCount is the tasks of one class in one wait list, or their slots in one queue.
type taskCount struct {
	class *Class
	index int32
	size  int
}

// NewOverview makes an observer for one run of an experiment.
func NewOverview(load *workload.Load, contentionModel model.ContentionModel, warmup model.Time) *Overview {
	o, byName := &Overview{observerState: newObserverState(load, contentionModel), warmup: warmup}, map[string]*Class{}
	o.terminationCounts = map[Termination]int64{}
	for _, name := range load.ListClassNames() {
		byName[name] = &Class{Name: name, Causes: SecondsByKey[Cause]{}, BlockedBy: SecondsByKey[string]{}}
		o.Classes = append(o.Classes, byName[name])
	}
	for i := range o.profiles {
		o.classByProfile = append(o.classByProfile, byName[o.profiles[i].Class])
	}
	return o
}

func adjustCount(classes []taskCount, class *Class, index int32, change int) []taskCount {
	for i := range classes {
		if c := &classes[i]; c.class == class && c.index == index {
			if c.size += change; c.size == 0 {
				return slices.Delete(classes, i, i+1)
			}
			return classes
		}
	}
	return append(classes, taskCount{class, index, change})
}

// BeginRun implements sim.Observer.
func (o *Overview) BeginRun(layout *sim.Layout) {
	o.observerState.BeginRun(layout)
	for _, class := range o.Classes {
		class.waitSeconds = make([]float64, len(layout.Resources))
	}
}

// ObserveEvent implements sim.Observer.
func (o *Overview) ObserveEvent(event sim.Event) {
	if event.Now > o.now {
		o.advanceTo(event.Now)
	}
	o.applyEvent(event)
	task := event.Task
	if task == nil {
		return
	}
	class, isCounted := o.classByProfile[task.Profile], task.Arrival >= o.warmup
	switch kind := event.Kind; {
	case kind == sim.Started || kind == sim.Regranted:
		o.running = adjustCount(o.running, class, event.Queue, countSlots(task))
	case kind == sim.Stopped:
		o.running = adjustCount(o.running, class, event.Queue, -countSlots(task))
	case kind == sim.Enqueued && isCounted:
		o.waiting = adjustCount(o.waiting, class, event.WaitList, 1)
		class.waiting++
	case kind == sim.Dequeued && isCounted:
		o.waiting = adjustCount(o.waiting, class, event.WaitList, -1)
		if class.waiting--; class.waiting == 0 {
			class.endEpisode()
		}
	case kind == sim.Done && isCounted:
		o.recordEnd(class, task)
	}
}

// advanceTo charges the waiting between the last event and now.
func (o *Overview) advanceTo(now model.Time) {
	for _, w := range o.waiting {
		class, seconds := w.class, float64(w.size)*(now-o.now).ToSeconds()
		e := &class.episode
		if e.Peak == 0 {
			e.From = o.now
		}
		e.Until, e.Peak, e.Waited = now, max(e.Peak, class.waiting), e.Waited+seconds
		class.waitSeconds[o.waitReasons[w.index]] += seconds
		first, end, held := o.findBlockingQueues(w.index)
		secondsPerSlot := seconds / float64(held)
		for _, r := range o.running {
			if first <= r.index && r.index < end {
				class.addBlocker(r.class, secondsPerSlot*float64(r.size))
			}
		}
	}
}

// A blocker is the waiting that one class has caused another.
type blocker struct {
	class                        *Class
	episodeSeconds, totalSeconds float64
}

func (c *Class) addBlocker(other *Class, seconds float64) {
	for i := range c.blockers {
		if b := &c.blockers[i]; b.class == other {
			b.episodeSeconds += seconds
			return
		}
	}
	c.blockers = append(c.blockers, blocker{class: other, episodeSeconds: seconds})
}

func (c *Class) endEpisode() {
	if c.episode.Peak == 0 {
		return
	}
	if n := len(c.Episodes); n < maxEpisodes || c.episode.Waited > c.Episodes[n-1].Waited {
		c.episode.BlockedBy = SecondsByKey[string]{}
		for _, b := range c.blockers {
			if b.episodeSeconds > 0 {
				c.episode.BlockedBy[b.class.Name] = b.episodeSeconds
			}
		}
		c.Episodes = insertTopK(c.Episodes, c.episode, maxEpisodes, func(e Episode) float64 { return e.Waited })
	}
	for i := range c.blockers {
		b := &c.blockers[i]
		b.totalSeconds, b.episodeSeconds = b.totalSeconds+b.episodeSeconds, 0
	}
	if len(c.blockers) > maxBufferedBlockers {
		c.flushBlockers()
	}
	c.secondsByKind[Waiting] -= c.episode.Waited
	c.episode = Episode{}
}

// flushBlockers moves the totals of blockers to BlockedBy, which is too slow to update at every event.
func (c *Class) flushBlockers() {
	for _, b := range c.blockers {
		c.BlockedBy[b.class.Name] += b.totalSeconds
	}
	c.blockers = c.blockers[:0]
}

func (o *Overview) recordEnd(class *Class, task *sim.Task) {
	class.Queries++
	o.countTermination(task)
	class.secondsByKind[Waiting] += task.GetWaitTime().ToSeconds()
	for kind, seconds := range o.splitRunTime(task) {
		class.secondsByKind[kind] += seconds
	}
	getDelay := func(q Query) float64 { return float64(q.Response - q.UncontendedTime) }
	n, delayTime := len(class.Slowest), task.GetResponseTime()-o.getUncontendedTime(task)
	if delayTime >= model.Millisecond && (n < maxQueries || float64(delayTime) > getDelay(class.Slowest[n-1])) {
		class.Slowest = insertTopK(class.Slowest, o.describeTask(task), maxQueries, getDelay)
	}
}

// Close completes the classes' totals, once the run is over.
func (o *Overview) Close() {
	for _, class := range o.Classes {
		class.flushBlockers()
		for reason, seconds := range class.waitSeconds {
			if seconds > 0 {
				class.Causes[Cause{Waiting, o.layout.Resources[reason]}] += seconds
			}
		}
		for kind, seconds := range class.secondsByKind {
			if Kind(kind) != Waiting {
				class.Causes[Cause{Kind: Kind(kind)}] = seconds
			} else if seconds > 1e-6*class.Causes.GetTotal() { // what no wait list accounts for, beyond rounding
				class.Causes[commitCause] = seconds
			}
		}
	}
}
