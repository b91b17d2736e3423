package sim

import (
	"fmt"
	"math"

	"wlmsim/model"
)

// This file shares the processors of one group, by virtual time. For each rate class c:
//
//	speed(c) = ClusterModel.ComputeSpeeds(the sizes of all classes)
//	virtualTime(c) += speed(c) * elapsed time
//
// A task that starts with work w gets virtualFinishTime = virtualTime(c) + w, so the next finish is after
//
//	min over c of (least virtualFinishTime in c - virtualTime(c)) / speed(c)

// A rateClass holds the running tasks of one weight, width and intensity, which all have the same speed.
type rateClass struct {
	rate
	// virtualTime is the work that each task has done since some instant when the class was empty.
	virtualTime float64
	taskCount   int
	key         classKey
	// hash depends only on the weight, the width and the intensity.
	hash uint64

	// tasks is keyed by virtualFinishTime.
	tasks      taskPriorityQueue
	modelClass model.RateClass
}

// A classKey identifies the weight and the width of a grant.
type classKey struct {
	weight      uint64
	unusedShare uint32
}

func getClassKey(grant *Grant) classKey {
	return classKey{math.Float64bits(grant.Weight), math.Float32bits(grant.Unused)}
}

// A rate is the work that a task does per microsecond, and the inverse of that.
type rate struct{ speed, timePerWork float64 }

func (c *rateClass) advanceBy(elapsed float64) { c.virtualTime += elapsed * c.speed }

// getTimeToFinish returns the microseconds until the first task of the class finishes, or infinity if it is empty.
func (c *rateClass) getTimeToFinish() float64 {
	return (c.tasks.minKey.decodeFloat() - c.virtualTime) * c.timePerWork
}

// A processorScheduler divides the processors of one group among its running tasks.
type processorScheduler struct {
	running int
	// updatedAt is the instant of the classes' virtual times.
	updatedAt model.Time
	// nextFinish is when the first task of nextClass finishes. isStale is true if tasks have changed since.
	nextFinish model.Time
	nextClass  *rateClass
	isStale    bool
	classes    []*rateClass // in descending order of weight, and then of hash
	// onlyClass is the class if there is a single one, which saves a loop in every event.
	onlyClass *rateClass
	// stateHash sums the hash of each of classes times 2*taskCount+1. It is unused while there is a single class.
	stateHash uint64

	rates rateCache
	// intensity is nil if every query is typical.
	intensity func(*model.Query) model.Intensity
	// lastClass is the class that findClass last returned, if only a classKey distinguishes classes.
	lastClass    *rateClass
	spareClasses []*rateClass
	// hasManyClasses is true once there have been more than maxKeptClasses intensities. Empty classes are then dropped.
	hasManyClasses bool
}

// advanceTo brings the virtual times up to now.
func (s *processorScheduler) advanceTo(now model.Time) {
	elapsed := float64(now - s.updatedAt)
	s.updatedAt = now
	if c := s.onlyClass; c != nil {
		c.advanceBy(elapsed)
		return
	}
	for _, c := range s.classes {
		c.advanceBy(elapsed)
	}
}

// addTask starts task on an amount of work. Like removeTask, it needs the virtual times to be current.
func (s *processorScheduler) addTask(task *Task, work float64) {
	c := s.lastClass
	if c == nil || c.key != getClassKey(&task.Grant) {
		c = s.findClass(task)
	}
	if c.virtualTime > float64(model.Hour) && c.taskCount == 0 {
		c.virtualTime = 0 // before it loses precision
	}
	task.rateClass, task.virtualFinishTime = c, c.virtualTime+work
	c.tasks.pushTask(task, encodeFloat(task.virtualFinishTime))
	s.changeCount(c, 1)
}

// removeTask stops task and returns its remaining work.
func (s *processorScheduler) removeTask(task *Task) float64 {
	task.rateClass.tasks.removeTask(task)
	s.changeCount(task.rateClass, -1)
	return s.getRemainingWork(task, s.updatedAt)
}

func (s *processorScheduler) getRemainingWork(task *Task, now model.Time) float64 {
	c := task.rateClass
	return max(0, task.virtualFinishTime-c.virtualTime-float64(now-s.updatedAt)*c.speed)
}

func (s *processorScheduler) changeCount(c *rateClass, change int) {
	s.running += change
	c.taskCount += change
	if bySize := s.rates.bySize; uint(c.taskCount) < uint(len(bySize)) {
		c.rate = bySize[c.taskCount]
		s.setNextFinish(c.getTimeToFinish())
	} else {
		s.stateHash, s.isStale = s.stateHash+uint64(2*change)*c.hash, true
	}
}

// setNextFinish maps an infinite delay, as of an empty group, to an instant past the horizon.
func (s *processorScheduler) setNextFinish(delay float64) {
	// One unsigned comparison excludes a negative delay too, and any that overflows the conversion.
	if rounded := model.Time(delay + 0.5); uint64(rounded) < uint64(2*horizon) {
		s.nextFinish = s.updatedAt + rounded
	} else if delay > 0 {
		s.nextFinish = 2 * horizon
	} else {
		s.nextFinish = s.updatedAt
	}
}

// findFinishedClass returns a class with a task that finishes in this instant, or nil.
func (s *processorScheduler) findFinishedClass() *rateClass {
	for _, c := range s.classes {
		if c.getTimeToFinish() < 0.5 {
			return c
		}
	}
	return nil
}

// updateSchedule recomputes the speeds and the next finish, if they are stale.
func (s *processorScheduler) updateSchedule() {
	if s.isStale {
		s.recomputeSchedule()
	}
}

func (s *processorScheduler) recomputeSchedule() {
	s.isStale = false
	if s.hasManyClasses {
		s.dropEmptyClasses()
	} else if len(s.classes) == 1 {
		s.nextClass, s.onlyClass = s.classes[0], s.classes[0]
		s.rates.extendSingleClassRates(s.nextClass)
		s.changeCount(s.nextClass, 0)
		return
	}
	// Delays are compared by their bits, which needs no branch. That misorders only negative ones, which all mean now.
	delayBits, next := int64(math.Float64bits(math.Inf(1))), s.nextClass
	if classes := s.classes; len(classes) > 0 {
		rates := s.rates.getRates(classes, s.stateHash)[:len(classes)]
		for i, c := range classes {
			c.rate = rates[i]
			if bits := int64(math.Float64bits(c.getTimeToFinish())); bits <= delayBits {
				next, delayBits = c, bits
			}
		}
	}
	s.nextClass = next
	s.setNextFinish(math.Float64frombits(uint64(delayBits)))
}

// findClass returns the class of task, and adds it if there is none.
//
//go:noinline
func (s *processorScheduler) findClass(task *Task) *rateClass {
	key, intensity := getClassKey(&task.Grant), model.TypicalIntensity
	if s.intensity != nil {
		intensity = s.intensity(&task.Query)
	}
	for _, c := range s.classes {
		if c.key == key && (s.intensity == nil || c.modelClass.Intensity == intensity) {
			if s.intensity == nil {
				s.lastClass = c
			}
			return c
		}
	}
	c := s.addClass(new(s.rates.clusterModel.NewRateClass(intensity, task.Grant.Weight, task.Grant.GetWidth())))
	c.key = key
	return c
}

func (s *processorScheduler) addClass(class *model.RateClass) *rateClass {
	if !(class.Weight > 0) {
		panic(fmt.Sprintf("sim: Grant.Weight must be greater than 0, got %g", class.Weight))
	}
	if len(s.spareClasses) == 0 {
		s.spareClasses = append(s.spareClasses, &rateClass{tasks: newTaskPriorityQueue(byFinish)})
	}
	c := s.spareClasses[len(s.spareClasses)-1]
	s.spareClasses, c.modelClass, c.hash = s.spareClasses[:len(s.spareClasses)-1], *class, class.ComputeHash()
	if len(s.classes) == 1 {
		s.stateHash = uint64(2*s.classes[0].taskCount+1) * s.classes[0].hash
	}
	classes := append(s.classes, c) //nolint:gocritic // it is assigned below
	for i := len(classes) - 1; i > 0 && c.isAheadOf(classes[i-1]); i-- {
		classes[i], classes[i-1] = classes[i-1], c
	}
	const maxKeptClasses = 7
	s.classes, s.stateHash, s.onlyClass, s.rates.bySize = classes, s.stateHash+c.hash, nil, nil
	s.hasManyClasses = s.hasManyClasses || s.intensity != nil && len(classes) > maxKeptClasses
	return c
}

func (c *rateClass) isAheadOf(other *rateClass) bool {
	return c.modelClass.Weight > other.modelClass.Weight || c.modelClass.Weight == other.modelClass.Weight && c.hash > other.hash
}

func (s *processorScheduler) dropEmptyClasses() {
	keptCount := 0
	for _, c := range s.classes {
		if c.taskCount == 0 {
			s.spareClasses, s.stateHash = append(s.spareClasses, c), s.stateHash-c.hash
		} else {
			s.classes[keptCount], keptCount = c, keptCount+1
		}
	}
	s.classes = s.classes[:keptCount]
}
