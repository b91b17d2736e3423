package impala_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/simtest"
)

func TestRandomConfigsMatchTheReference(t *testing.T) {
	counts := map[string]int{}
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			x, config := simtest.DrawExperiment(r), simtest.DrawImpalaConfig(r)
			x.Load.Classes[0].Trivial, x.Load.Classes[1].MinMemory = r.IntN(2) == 0, model.Bytes(r.IntN(2))*model.GiB
			x.Load.Classes[0].Memory = nil
			c := sim.Candidate{Cluster: simtest.DrawCluster(r), Config: config}
			simtest.AssertValidConfig(t, x, c)
			for _, q := range simtest.AssertMatchesReference(t, x, c) {
				counts[q.Outcome.String()]++
				counts["spilled"] += min(1, int(q.Spilled))
				counts["on a later group"] += min(1, int(q.Grant.Group))
			}
		})
	}
	simtest.AssertCoverage(t, counts, 100, "completed", "cancelled", "rejected", "spilled", "on a later group")
}
