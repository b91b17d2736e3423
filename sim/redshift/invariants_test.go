package redshift_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/redshift"
	"wlmsim/sim/simtest"
)

// The reference implementation shares the policy, so it checks only how the engine executes it. invariantChecker
// checks the policy itself: it compares each event of a run with AWS's rules.
type invariantChecker struct {
	t        *testing.T
	config   *redshift.Config
	profiles []model.Profile
	layout   *sim.Layout
	now      model.Time
	running  []*sim.Task
	// lockHolders are the queries that have started and not ended, so must hold their locks.
	lockHolders []*sim.Task
	// busyTimes is each scaling cluster's busy time in its current activation, and chargedTime that of earlier activations.
	busyTimes   map[int32]model.Time
	chargedTime model.Time
	// counts is shared by all runs, and records how often each conditional rule was checked.
	counts map[string]int
}

func (c *invariantChecker) BeginRun(layout *sim.Layout) {
	c.layout, c.busyTimes = layout, map[int32]model.Time{}
}

func (c *invariantChecker) requireInvariant(isSatisfied bool, rule string) {
	if !isSatisfied {
		c.t.Fatalf("at %v: AWS rule violated: %s", c.now, rule)
	}
}

func (c *invariantChecker) filterTasks(predicate func(*sim.Task) bool) []*sim.Task {
	return slices.DeleteFunc(slices.Clone(c.running), func(task *sim.Task) bool { return !predicate(task) })
}

func (c *invariantChecker) isUserQueue(queue int32) bool {
	return int(queue) < len(c.config.ListUserQueues())
}

func (c *invariantChecker) ObserveEvent(event sim.Event) {
	for group := int32(1); int(group) < len(c.layout.Groups); group++ {
		if len(c.filterTasks(func(task *sim.Task) bool { return task.Grant.Group == group })) > 0 {
			c.busyTimes[group] += event.Now - c.now
		}
	}
	c.now = event.Now
	switch task := event.Task; event.Kind {
	case sim.Started, sim.Regranted:
		c.running = append(c.running, task)
		c.checkCapacity(task)
		c.checkPlacement(task)
		c.checkLocks(task)
	case sim.Stopped:
		c.running = c.filterTasks(func(other *sim.Task) bool { return other != task })
	case sim.Refused:
		if c.layout.Resources[event.WaitReason].Name == "a slot" {
			c.counts["slot refusal"]++
			c.requireInvariant(c.countHeldSlots(event.Queue) == c.layout.Queues[event.Queue].Slots, "a query waits for a slot only if its queue is full")
		}
	case sim.Done:
		c.lockHolders = slices.DeleteFunc(c.lockHolders, func(other *sim.Task) bool { return other == task })
		c.checkTimeouts(task)
	case sim.GroupStopped:
		c.chargeGroup(event.Group)
	default:
	}
}

func (c *invariantChecker) chargeGroup(group int32) {
	if busyTime := c.busyTimes[group]; busyTime > 0 {
		c.chargedTime += max(busyTime, model.Minute)
	}
	delete(c.busyTimes, group)
}

func (c *invariantChecker) countHeldSlots(queue int32) (slots int) {
	for _, task := range c.filterTasks(func(task *sim.Task) bool { return task.Queue == queue && task.Grant.Group == 0 }) {
		slots += int(task.Grant.Slots)
	}
	return slots
}

func (c *invariantChecker) checkCapacity(task *sim.Task) {
	udfs, slots := c.filterTasks(func(task *sim.Task) bool { return c.profiles[task.Profile].PythonUDF }), 0
	for _, q := range c.layout.Queues[:len(c.config.ListUserQueues())] {
		slots += q.Slots
	}
	c.requireInvariant(len(udfs) <= max(1, slots/4), "the Python UDF cap holds over all queues")
	if c.config.Mode == redshift.Manual {
		return
	}
	var memory model.Bytes
	pooled := c.filterTasks(func(other *sim.Task) bool { return c.isUserQueue(other.Queue) && other.Grant.Group == task.Grant.Group })
	for _, other := range pooled {
		memory += other.Grant.Memory
	}
	c.requireInvariant(memory <= redshift.GetWLMMemory(c.layout.Groups[0].Cluster), "auto WLM grants no more memory than a cluster has")
	c.requireInvariant(len(pooled) <= c.config.Auto.MaxConcurrency, "auto WLM runs at most MaxConcurrency queries")
}

func (c *invariantChecker) checkPlacement(task *sim.Task) {
	p := &c.profiles[task.Profile]
	rerunnable := p.Statement == model.Select || p.Statement == model.CTAS
	c.requireInvariant(task.Restarts == 0 || rerunnable, "only reads and CTAS restart")
	if !c.isUserQueue(task.Queue) {
		c.requireInvariant(rerunnable && task.Restarts == 0 && task.Grant.Group == 0, "a short query is a read or a CTAS, on its first attempt")
		return
	}
	matchesQueue := func(q redshift.Queue) bool { return slices.Contains(q.UserRoles, p.Class) }
	if others := c.config.Queues[:len(c.config.ListUserQueues())-1]; int(task.Queue) == len(others) {
		c.requireInvariant(!slices.ContainsFunc(others, matchesQueue), "the default queue has only what no other queue matches")
	} else {
		c.requireInvariant(matchesQueue(others[task.Queue]), "a query runs in a queue that it matches")
	}
	if task.Grant.Group > 0 {
		c.counts["scaled query"]++
		scales := c.config.Mode == redshift.Serverless ||
			c.config.Queues[task.Queue].ConcurrencyScaling == redshift.ScalingAuto && int(task.Grant.Group) <= c.config.GetMaxScalingClusters()
		c.requireInvariant(scales && !p.PythonUDF && !p.MainClusterOnly, "only eligible queries of a queue that scales leave the main cluster")
	}
}

func (c *invariantChecker) checkLocks(task *sim.Task) {
	if slices.Contains(c.lockHolders, task) {
		return
	}
	hasLockConflict := func(p, other *model.Profile) bool {
		switch p.Statement {
		case model.Alter, model.DDL:
			return slices.Contains(slices.Concat(other.Reads, other.Writes), p.Writes[0])
		case model.Update, model.Delete, model.Merge:
			return slices.Contains(other.Writes, p.Writes[0]) && other.Statement != model.Vacuum && other.Statement != model.Analyze
		default:
			return false
		}
	}
	for _, other := range c.lockHolders {
		p, q := &c.profiles[task.Profile], &c.profiles[other.Profile]
		c.requireInvariant(!hasLockConflict(p, q) && !hasLockConflict(q, p), "an exclusive lock is not shared")
	}
	c.lockHolders = append(c.lockHolders, task)
}

func (c *invariantChecker) checkTimeouts(task *sim.Task) {
	p := &c.profiles[task.Profile]
	if limit := c.config.StatementTimeout; limit > 0 && c.config.CommitTime == 0 {
		c.requireInvariant(task.GetResponseTime() <= limit, "no response time exceeds statement_timeout")
	}
	if limit := c.layout.Queues[task.Queue].Timeout; limit > 0 && task.Outcome == model.Completed && p.Statement <= model.Merge &&
		p.ReturningPercent == 0 {
		c.requireInvariant(task.Run-task.Wasted <= limit, "a statement that can time out completes within its queue's timeout")
	}
	if p.Statement == model.Copy && task.Outcome == model.Cancelled {
		c.counts["cancelled COPY"]++
		c.requireInvariant(task.Reason == "statement_timeout", "only statement_timeout stops a COPY")
	}
}

func TestRandomRunsSatisfyAWSInvariants(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			x, c := configGenerator{rand.New(rand.NewPCG(seed, 2))}.drawExperiment()
			checker := &invariantChecker{t: t, config: c.Config.(*redshift.Config), profiles: x.Load.ListProfiles(), counts: counts}
			summary, err := x.RunReplication(t.Context(), c, 0, checker)
			if err != nil {
				t.Fatal(err)
			}
			for group := range checker.busyTimes {
				checker.chargeGroup(group)
			}
			meteredSeconds := 0.0
			for _, cell := range summary.GetReportCells() {
				if cell.Column == "free" || cell.Column == "billed" {
					meteredSeconds += cell.Value
				}
			}
			if checker.config.Mode != redshift.Serverless {
				simtest.AssertNear(t, "metered seconds", meteredSeconds, checker.chargedTime.ToSeconds(), 1e-6)
			}
		})
	}
	simtest.AssertCoverage(t, counts, 10, "slot refusal", "scaled query", "cancelled COPY")
}

// pollingConfig is a config whose timers fire at every rule check, as Redshift's are.
type pollingConfig struct{ sim.Config }

type pollingPolicy struct{ sim.Policy }

func (p pollingConfig) NewPolicy(env sim.Environment) sim.Policy {
	return pollingPolicy{p.Config.NewPolicy(env)}
}

func schedulePoll(task *sim.Task, t *sim.PolicyContext) {
	const period = 10 * model.Second
	task.TimerDeadline = min(task.TimerDeadline, (t.Now/period+1)*period)
}

func (p pollingPolicy) RouteTask(task *sim.Task, t *sim.PolicyContext) string {
	defer schedulePoll(task, t)
	return p.Policy.RouteTask(task, t)
}

func (p pollingPolicy) AdmitTask(task *sim.Task, t *sim.PolicyContext) sim.WaitReason {
	reason := p.Policy.AdmitTask(task, t)
	if reason == sim.Admitted {
		schedulePoll(task, t)
	}
	return reason
}

func (p pollingPolicy) HandleTimer(task *sim.Task, t *sim.PolicyContext) sim.TimerDecision {
	defer schedulePoll(task, t)
	return p.Policy.(sim.TimerHandler).HandleTimer(task, t)
}

func TestSkippingIdleChecksPreservesResults(t *testing.T) {
	for seed := range uint64(200) {
		generator := configGenerator{rand.New(rand.NewPCG(seed, 3))}
		x, c := generator.drawExperiment()
		// pollingPolicy forwards only the TimerHandler methods, so there are no locks, commits or added clusters.
		config := c.Config.(*redshift.Config)
		if config.Mode == redshift.Serverless {
			continue
		}
		config.CommitTime, config.MaxScalingClusters = 0, new(0)
		// The policy handles timers only for the queries that can have one.
		config.StatementTimeout = cmp.Or(config.StatementTimeout, 20*model.Day)
		config.Queues[0].Rules = append(config.Queues[0].Rules, generator.drawRule("extra", config.Mode))
		for i := range x.Load.Classes {
			x.Load.Classes[i].Writes = nil
		}
		skipping, _ := simtest.RunChecked(t, x, c)
		polling, _ := simtest.RunChecked(t, x, sim.Candidate{Cluster: c.Cluster, Config: pollingConfig{config}})
		if len(skipping) == 0 || len(skipping) != len(polling) {
			t.Fatalf("seed %d: %d records with skipping and %d with polling, expected equal counts above 0", seed, len(skipping), len(polling))
		}
		for i, actual := range skipping {
			if expected := polling[i]; actual.Reason != expected.Reason || actual.Grant != expected.Grant ||
				max(actual.End-expected.End, expected.End-actual.End) > model.Millisecond {
				t.Errorf("seed %d:\nskipping %+v\npolling  %+v", seed, actual, expected)
			}
		}
	}
}
