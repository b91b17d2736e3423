package simtest

import (
	"math/rand/v2"
	"slices"

	"wlmsim/model"
	"wlmsim/sim/impala"
	"wlmsim/sim/vertica"
)

// drawOptional returns a setting half of the time, and else its zero value.
func drawOptional[T any](r *rand.Rand, setting T) (value T) {
	if r.IntN(2) == 0 {
		return setting
	}
	return value
}

func drawSeconds(r *rand.Rand, maximum int) model.Time {
	return model.Time(1+r.IntN(maximum)) * model.Second
}

func drawGibibytes(r *rand.Rand, maximum int) model.Bytes {
	return model.Bytes(1+r.IntN(maximum)) * model.GiB
}

// DrawVerticaConfig draws valid pools for DrawExperiment on a DrawCluster.
func DrawVerticaConfig(r *rand.Rand) *vertica.Config {
	c := &vertica.Config{AlwaysReplan: r.IntN(8) == 0}
	names := append(slices.Clone(Classes[:r.IntN(4)]), vertica.General)
	for i, name := range names {
		pool := vertica.Pool{
			Name:                     name,
			MaxQueryMemorySize:       drawOptional(r, vertica.Size{Bytes: drawGibibytes(r, 8) / 2}),
			PlannedConcurrency:       vertica.Count(r.IntN(12)),
			MaxConcurrency:           drawOptional(r, new(vertica.Slots(1+r.IntN(5)))),
			ExecutionParallelism:     drawOptional(r, vertica.Count(r.IntN(4))),
			Priority:                 vertica.Priority(10*r.IntN(3) - 10),
			QueueTimeout:             drawOptional(r, new([]vertica.Limit{vertica.None, vertica.Limit(drawSeconds(r, 60))}[r.IntN(2)])),
			RuntimePriority:          vertica.RuntimePriority(r.IntN(3)),
			RuntimePriorityThreshold: drawOptional(r, new(drawSeconds(r, 8)-model.Second)),
		}
		if name != vertica.General {
			pool.MemorySize = drawOptional(r, vertica.Size{Percent: 1 + r.IntN(24)})
			pool.MaxMemorySize = drawOptional(r, vertica.Size{Percent: pool.MemorySize.Percent + drawOptional(r, r.IntN(70))})
			pool.RuntimeCap, pool.CascadeTo = drawOptional(r, new(vertica.Limit(drawSeconds(r, 25)))), names[i+1]
		}
		c.Pools = append(c.Pools, pool)
	}
	c.Pools[0].Users = drawOptional(r, []string{"u1"})
	c.Users = drawOptional(r, []vertica.User{
		{Name: "u0", MemoryCap: vertica.Size{Bytes: drawGibibytes(r, 4)}, RuntimeCap: drawOptional(r, new(vertica.Limit(drawSeconds(r, 90))))},
	})
	return c
}

// DrawImpalaConfig draws valid pools or group sets for DrawExperiment on a DrawCluster.
func DrawImpalaConfig(r *rand.Rand) *impala.Config {
	c := &impala.Config{EstimateError: drawOptional(r, 1+r.Float64())}
	if r.IntN(2) == 0 {
		for _, name := range append(slices.Clone(Classes[:r.IntN(3)]), "shop.c3", "default") {
			c.Pools = append(c.Pools, impala.Pool{Name: name, Limits: drawLimits(r)})
		}
		return c
	}
	c.Slots, c.BalanceQueries, c.ComputeProcessingCost = 2+r.IntN(4), r.IntN(2) == 0, r.IntN(2) == 0
	for i, name := range []string{"small", "custom-1", "large"}[r.IntN(3):] {
		minGroups := r.IntN(3)
		c.GroupSets = append(c.GroupSets, impala.GroupSet{
			Name: name, Limits: drawLimits(r), Executors: 1 << i, MinGroups: &minGroups,
			MaxGroups:    new(max(1, minGroups+r.IntN(3))),
			ScaleUpDelay: new(drawSeconds(r, 10) - model.Second), ScaleDownDelay: new(drawSeconds(r, 30) - model.Second),
			StartUp:            new(drawSeconds(r, 20) - model.Second),
			AutoSuspendTimeout: new(drawSeconds(r, 30) - model.Second), DisableAutoSuspend: r.IntN(4) == 0,
		})
	}
	return c
}

func drawLimits(r *rand.Rand) impala.Limits {
	return impala.Limits{
		MaxRunning: drawOptional(r, new(1+r.IntN(6))), MaxQueued: drawOptional(r, new(1+r.IntN(8))), QueueTimeout: drawOptional(r, new(drawSeconds(r, 90))),
		MaxMemory: drawOptional(r, new(4*drawGibibytes(r, 8))), MinQueryMemory: drawOptional(r, model.GiB/2), MaxQueryMemory: drawOptional(r, drawGibibytes(r, 4)),
		ClampMemLimit: drawOptional(r, new(false)), CoresPerNode: drawOptional(r, 2),
		MemLimit: drawOptional(r, drawOptional(r, drawGibibytes(r, 5))), MTDop: drawOptional(r, 2), ExecTimeLimit: drawOptional(r, drawSeconds(r, 120)),
		ScratchLimit:    drawOptional(r, drawOptional(r, new(drawGibibytes(r, 2)))),
		UserQueryLimits: drawOptional(r, drawOptional(r, map[string]int{impala.Everyone: 1 + r.IntN(6)})),
	}
}
