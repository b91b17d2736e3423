package vertica_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/simtest"
	"wlmsim/sim/vertica"
)

// borrowingChecker checks, from events alone, that pools never borrow more than GENERAL has.
type borrowingChecker struct {
	t             *testing.T
	sizings       []vertica.Sizing
	used          []model.Bytes
	generalMemory model.Bytes
	nodeCount     model.Bytes
}

func (c *borrowingChecker) BeginRun(layout *sim.Layout) {
	c.used = make([]model.Bytes, len(layout.Queues))
}

func (c *borrowingChecker) ObserveEvent(event sim.Event) {
	switch event.Kind {
	case sim.Started, sim.Regranted:
		c.used[event.Queue] += event.Task.Grant.Memory
	case sim.Stopped:
		c.used[event.Queue] -= event.Task.Grant.Memory
	default:
	}
	var borrowedMemory model.Bytes
	for i, used := range c.used {
		borrowedMemory += max(0, used-c.sizings[i].Reserved*c.nodeCount)
	}
	if borrowedMemory > c.generalMemory*c.nodeCount {
		c.t.Fatalf("at %v pools have borrowed %v from GENERAL, expected at most %v", event.Now, borrowedMemory, c.generalMemory*c.nodeCount)
	}
}

func TestRandomPoolsMatchTheReference(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			x, config := simtest.DrawExperiment(r), simtest.DrawVerticaConfig(r)
			x.Load.Classes[0].FixedMemory, x.Load.Classes[1].MinMemory = true, model.Bytes(r.IntN(3))*model.GiB
			c := sim.Candidate{Cluster: simtest.DrawCluster(r), Config: config}
			simtest.AssertValidConfig(t, x, c)
			for _, q := range simtest.AssertMatchesReference(t, x, c) {
				counts[q.Outcome.String()]++
				counts["replanned"] += q.Restarts
				counts["moved without a restart"] += q.Moves - q.Restarts
				counts["spilled"] += min(1, int(q.Spilled))
				counts["limited by parallelism"] += min(1, int(10*q.Grant.Unused))
			}
			_, generalMemory := config.GetMemory(c.Cluster)
			checker := &borrowingChecker{t: t, sizings: config.ListSizings(c.Cluster), generalMemory: generalMemory, nodeCount: model.Bytes(c.Cluster.Nodes)}
			if _, err := x.RunReplication(t.Context(), c, 0, checker); err != nil {
				t.Fatal(err)
			}
		})
	}
	simtest.AssertCoverage(t, counts, 50, "completed", "cancelled", "rejected", "replanned", "moved without a restart", "spilled", "limited by parallelism")
}
