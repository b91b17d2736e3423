package tune

import (
	"wlmsim/model"
	"wlmsim/sim/study"
)

// An evaluationUnit is one run: a replication, or a time block of a recording.
type evaluationUnit struct {
	x           *study.Experiment
	replication int
	// omittedCount is how many of its queries a sample omits.
	omittedCount int
}

// estimateCost returns the approximate work of simulating the unit, in queries.
func (u *evaluationUnit) estimateCost() float64 {
	const setupCost = 500
	return u.x.Load.EstimateCount() - float64(u.omittedCount) + setupCost
}

// getWeight returns how many queries q stands for, which is 0 in the warm-up.
func (u *evaluationUnit) getWeight(q *model.Query) int {
	if q.Arrival < u.x.Warmup {
		return 0
	}
	return u.x.Load.GetWeight(q)
}

func listReplicationUnits(x *study.Experiment, n int) []*evaluationUnit {
	units := make([]*evaluationUnit, n)
	for i := range units {
		units[i] = &evaluationUnit{x: x, replication: i}
	}
	return units
}

func sumCosts(units []*evaluationUnit) (sum float64) {
	for _, unit := range units {
		sum += unit.estimateCost()
	}
	return sum
}
