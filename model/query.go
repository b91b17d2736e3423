package model

import (
	"cmp"
	"math"
)

// A Query is one arrival. It is small and holds no pointer, because there are millions.
type Query struct {
	Arrival Time
	// Work is the time that the query takes alone on the scenario's cluster, with enough memory.
	Work Time
	// Memory is its true need, over the whole cluster.
	Memory Bytes
	// ID is unique in a replication, and the same under every config.
	ID uint64
	// Profile is the index of its Profile in the workload's list.
	Profile int32
	// Chain is not zero when another query may be waiting for this one to end.
	Chain int32
}

// GetRequiredMemory returns the smallest grant under which no slice spills. skew is from GetSkew.
func (q *Query) GetRequiredMemory(skew float64) Bytes {
	if skew > 1 {
		return Bytes(math.Ceil(float64(q.Memory) * skew))
	}
	return q.Memory
}

// CompareAge orders queries oldest first: by arrival, and then by ID.
func (q *Query) CompareAge(other *Query) int {
	return cmp.Or(cmp.Compare(q.Arrival, other.Arrival), cmp.Compare(q.ID, other.ID))
}

// IsOlder reports whether CompareAge is negative, and is small enough to be inlined.
func (q *Query) IsOlder(other *Query) bool {
	return q.Arrival < other.Arrival || q.Arrival == other.Arrival && q.ID < other.ID
}

// An Outcome is how a query ended.
type Outcome uint8

// Every query ends in exactly one of these ways.
const (
	Completed    Outcome = iota
	Cancelled            // stopped by a timeout or a rule
	Rejected             // refused without running
	Unfinished           // could never progress
	OutcomeCount         // how many there are
)

func (o Outcome) String() string {
	return [...]string{"completed", "cancelled", "rejected", "unfinished"}[o]
}
