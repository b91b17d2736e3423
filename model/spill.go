package model

// Demand is what a query must do once its memory grant is known.
type Demand struct {
	// Work is in microseconds alone on the base cluster, and includes SpillWork.
	Work, SpillWork float64
	Spilled         Bytes
}

// ComputeDemand computes the spill of q under a grant, both over the whole cluster. The busiest slice
// holds skew times the mean share of the data and of the need, but only an even share of the grant
// and of the disks, so it sets the time.
func (c *ClusterModel) ComputeDemand(q *Query, skew float64, grant Bytes) Demand {
	skew = min(max(skew, 1), c.slices)
	demand := Demand{Work: float64(q.Work) * skew}
	need := float64(q.Memory)
	busiestExcess := need*skew - float64(grant)
	if busiestExcess < float64(KiB) { // less is only the rounding of a share of memory
		return demand
	}
	othersExcess := max(0, need*(c.slices-skew)-float64(grant)*(c.slices-1))
	demand.Spilled = Bytes((busiestExcess+othersExcess)/c.slices + 0.5)
	demand.SpillWork = busiestExcess * c.spillPerByte / c.ComputeTimePerWork(1)
	demand.Work += demand.SpillWork
	return demand
}
