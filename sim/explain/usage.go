package explain

import (
	"cmp"
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// A Consumer is a user or a template, with its work and the waiting that it caused, in seconds.
type Consumer struct {
	Name       string  `json:"name"`
	QueryCount int64   `json:"query_count"`
	Work       float64 `json:"work_s"`
	// CausedWait is its share of the waiting of other consumers' queries, by the slots that it held meanwhile.
	CausedWait float64 `json:"caused_wait_s"`
}

// A Usage is a sim.Observer that attributes work and waiting to consumers. It covers the queries that end
// after the warm-up, and the waiting of those that arrive after it.
type Usage struct {
	observerState
	consumers   []Consumer
	getConsumer func(*sim.Task) int32
	warmup      model.Time
	// waiting is indexed by wait list, and running by queue. Each is by consumer, and counts tasks or slots.
	waiting       []map[int32]int
	waitingTotals []int
	running       [][]consumerSlots
}

type consumerSlots struct {
	consumer int32
	slots    int
}

// getUserName returns the user of a profile, or its class if it has none.
func getUserName(p *model.Profile) string { return cmp.Or(p.User, p.Class) }

// NewUserUsage returns a Usage whose consumers are users.
func NewUserUsage(load *workload.Load, contentionModel model.ContentionModel, warmup model.Time) *Usage {
	u := &Usage{observerState: newObserverState(load, contentionModel), warmup: warmup}
	users := make([]string, len(u.profiles))
	for i := range u.profiles {
		users[i] = getUserName(&u.profiles[i])
	}
	indices, names := generic.AssignIDs(users)
	for _, name := range names {
		u.consumers = append(u.consumers, Consumer{Name: name})
	}
	u.getConsumer = func(task *sim.Task) int32 { return indices[task.Profile] }
	return u
}

// NewTemplateUsage returns a Usage whose consumers are templates. A query without one counts under its class.
func NewTemplateUsage(load *workload.Load, contentionModel model.ContentionModel, warmup model.Time) *Usage {
	u, indices := &Usage{observerState: newObserverState(load, contentionModel), warmup: warmup}, map[string]int32{}
	u.getConsumer = func(task *sim.Task) int32 {
		name := cmp.Or(load.GetTemplate(&task.Query), u.profiles[task.Profile].Class)
		index, found := indices[name]
		if !found {
			index = int32(len(u.consumers))
			indices[name], u.consumers = index, append(u.consumers, Consumer{Name: name})
		}
		return index
	}
	return u
}

// BeginRun implements sim.Observer.
func (u *Usage) BeginRun(layout *sim.Layout) {
	u.observerState.BeginRun(layout)
	u.waitingTotals, u.running = make([]int, len(layout.WaitLists)), make([][]consumerSlots, len(layout.Queues))
	for range layout.WaitLists {
		u.waiting = append(u.waiting, map[int32]int{})
	}
}

// ObserveEvent implements sim.Observer.
func (u *Usage) ObserveEvent(event sim.Event) {
	if event.Now > u.now {
		u.attributeWaiting((event.Now - u.now).ToSeconds())
	}
	u.applyEvent(event)
	switch task, kind := event.Task, event.Kind; {
	case kind == sim.Started || kind == sim.Regranted:
		u.running[event.Queue] = append(u.running[event.Queue], consumerSlots{u.getConsumer(task), countSlots(task)})
	case kind == sim.Stopped:
		if i := slices.Index(u.running[event.Queue], consumerSlots{u.getConsumer(task), countSlots(task)}); i >= 0 {
			u.running[event.Queue] = slices.Delete(u.running[event.Queue], i, i+1)
		}
	case kind == sim.Enqueued && task.Arrival >= u.warmup:
		u.waiting[event.WaitList][u.getConsumer(task)]++
		u.waitingTotals[event.WaitList]++
	case kind == sim.Dequeued && task.Arrival >= u.warmup:
		u.waiting[event.WaitList][u.getConsumer(task)]--
		u.waitingTotals[event.WaitList]--
	case kind == sim.Done && event.Now >= u.warmup:
		index, work := u.getConsumer(task), task.Work
		if task.Outcome != model.Completed {
			work = min(work, task.Run)
		}
		u.consumers[index].QueryCount++
		u.consumers[index].Work += work.ToSeconds()
	}
}

// attributeWaiting divides the waiting of the last seconds among the running tasks that block it.
func (u *Usage) attributeWaiting(seconds float64) {
	for waitList, total := range u.waitingTotals {
		if total == 0 {
			continue
		}
		first, end, held := u.findBlockingQueues(int32(waitList))
		for _, tasks := range u.running[first:end] {
			for _, task := range tasks {
				u.consumers[task.consumer].CausedWait += seconds * float64((total-u.waiting[waitList][task.consumer])*task.slots) / float64(held)
			}
		}
	}
}

// RankConsumers returns the union of the limit consumers that caused the most waiting and the limit with the most
// work, by descending CausedWait and then Work.
func (u *Usage) RankConsumers(limit int) []Consumer {
	ranked := slices.DeleteFunc(slices.Clone(u.consumers), func(c Consumer) bool { return c.QueryCount == 0 })
	compareWork := func(a, b Consumer) int { return cmp.Or(cmp.Compare(b.Work, a.Work), cmp.Compare(a.Name, b.Name)) }
	compareWait := func(a, b Consumer) int { return cmp.Or(cmp.Compare(b.CausedWait, a.CausedWait), compareWork(a, b)) }
	limit = min(limit, len(ranked))
	slices.SortFunc(ranked, compareWork)
	mostWork := slices.Clone(ranked[:limit])
	slices.SortFunc(ranked, compareWait)
	ranked = slices.Concat(ranked[:limit], mostWork)
	slices.SortFunc(ranked, compareWait)
	return slices.Compact(ranked)
}
