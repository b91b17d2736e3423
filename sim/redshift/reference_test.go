package redshift_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/redshift"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

// configGenerator draws settings, of which each is omitted more often than not.
type configGenerator struct{ *rand.Rand }

func (g configGenerator) drawOneIn(n int) bool { return g.IntN(n) == 0 }

func (g configGenerator) drawOptionalTime(n int, maximum float64) model.Time {
	if !g.drawOneIn(n) {
		return 0
	}
	return model.FromSeconds(1 + (maximum-1)*g.Float64())
}

func (g configGenerator) drawPriority() redshift.Priority {
	return redshift.Lowest + redshift.Priority(g.IntN(5))
}

func (g configGenerator) drawRule(name string, mode redshift.Mode) redshift.Rule {
	rule := redshift.Rule{Name: name, Action: redshift.Action(g.IntN(4))}
	switch {
	case mode == redshift.Auto && (rule.Action == redshift.ChangePriority || rule.Action == redshift.Hop):
		rule.Action, rule.Priority = redshift.ChangePriority, new(g.drawPriority())
	case mode == redshift.Manual && rule.Action == redshift.ChangePriority:
		rule.Action = redshift.Hop
	case mode == redshift.Serverless && rule.Action != redshift.Abort:
		rule.Action = redshift.Log
	}
	metrics := []string{redshift.ExecutionTime, redshift.ExecutionTime, redshift.QueueTime, redshift.TempBlocks, "scan_row_count"}
	for range 1 + g.IntN(3)/2 {
		rule.Predicates = append(rule.Predicates, redshift.Predicate{
			Metric: metrics[g.IntN(len(metrics))], Operator: string(">>>><="[g.IntN(6)]), Value: float64(1+g.IntN(30)) +
				0.25*float64(g.IntN(2)),
		})
	}
	return rule
}

func (g configGenerator) drawConfig() *redshift.Config {
	c := &redshift.Config{
		Mode: []redshift.Mode{
			redshift.Manual, redshift.Manual, redshift.Manual, redshift.Auto, redshift.Auto, redshift.Serverless,
		}[g.IntN(6)],
		Queues: make([]redshift.Queue, 1+g.IntN(4)), StatementTimeout: g.drawOptionalTime(5, 200), CommitTime: g.drawOptionalTime(4, 4),
		Isolation: redshift.Isolation(g.IntN(2)),
	}
	for i := range c.Queues {
		q := &c.Queues[i]
		q.UserRoles = []string{simtest.Classes[g.IntN(4)], simtest.Classes[g.IntN(4)], simtest.Classes[g.IntN(4)]}
		switch c.Mode {
		case redshift.Manual:
			q.Slots, q.MemoryPercent, q.Timeout = new(1+g.IntN(5)), new(1+g.IntN(25)), g.drawOptionalTime(2, 30)
		case redshift.Auto:
			q.Priority = g.drawPriority()
		case redshift.Serverless:
		}
		if c.Mode != redshift.Serverless && g.drawOneIn(3) {
			q.ConcurrencyScaling = redshift.ScalingAuto
		}
		for k := range g.IntN(2) * g.IntN(4) {
			q.Rules = append(q.Rules, g.drawRule(fmt.Sprint("r", i, k), c.Mode))
		}
	}
	c.Scaling = redshift.ScalingSettings{Startup: new(g.drawOptionalTime(2, 20)), IdleRelease: new(g.drawOptionalTime(2, 20))}
	if c.Mode != redshift.Manual {
		c.Auto = redshift.AutoSettings{MaxConcurrency: 1 + g.IntN(6), MaxWastePercent: new(50 * g.Float64())}
	}
	if c.Mode == redshift.Serverless {
		c.Serverless = redshift.ServerlessSettings{BaseRPU: 4, MaxRPU: 12}
		return c
	}
	c.ShortQueryQueue, c.ShortQueryLimit, c.SQA.Slots = g.drawOneIn(3), g.drawOptionalTime(2, 20), 1+g.IntN(2)
	if c.MaxScalingClusters = new(g.IntN(4)); g.drawOneIn(3) {
		c.UsageLimit = &redshift.UsageLimit{Amount: model.Minute, Action: redshift.BreachDisable, Period: redshift.Daily}
	}
	return c
}

func (g configGenerator) drawExperiment() (*study.Experiment, sim.Candidate) {
	x := simtest.DrawExperiment(g.Rand)
	x.Load.Start = model.TimeOfDay(model.Day - 3*model.Minute)
	for i := range x.Load.Classes {
		p := &x.Load.Classes[i].Profile
		p.UserRoles, p.PythonUDF, p.MainClusterOnly = []string{p.Class}, g.drawOneIn(8), g.drawOneIn(8)
		p.ReturningPercent, p.Metrics = float64(g.IntN(2)*g.IntN(60)), map[string]float64{"scan_row_count": 40 * g.Float64()}
		if p.Reads = []string{fmt.Sprint("t", g.IntN(2))}; p.Statement != model.Select && p.Statement != model.Unload {
			p.Writes = []string{fmt.Sprint("t", g.IntN(2))}
		}
	}
	return x, sim.Candidate{Cluster: simtest.DrawCluster(g.Rand), Config: g.drawConfig()}
}

func TestEveryMechanismMatchesTheReference(t *testing.T) {
	counts := map[string]float64{}
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			x, c := configGenerator{rand.New(rand.NewPCG(seed, 1))}.drawExperiment()
			simtest.AssertValidConfig(t, x, c)
			simtest.AssertMatchesReference(t, x, c)
			_, summary := simtest.RunChecked(t, x, c)
			if n := summary.Total.Ended[model.Unfinished]; n > 0 {
				t.Errorf("%d queries never finished", n)
			}
			for _, cell := range summary.GetReportCells() {
				counts[cell.Table+": "+cell.Column] += cell.Value
			}
		})
	}
	simtest.AssertCoverage(t, counts, 10,
		"timeouts and hops in: reassigned", "timeouts and hops in: restarted", "timeouts and hops in: cancelled",
		"timeouts and hops in: carried on",
		"rule: logged", "rule: hopped", "rule: killed", "rule: priority changed", "rule: no effect", "rule: outranked",
		"short query acceleration: evicted", "auto WLM: preempted", "concurrency scaling: queries",
		"concurrency scaling: usage limit reached",
		"Serverless: queries on added capacity", "waiting for: waited",
	)
}
