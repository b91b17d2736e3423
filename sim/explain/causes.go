// Package explain accounts for where queries' time went, by observing one run.
package explain

import (
	"cmp"
	"maps"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
)

// A Kind is a way to spend time.
type Kind uint8

// The kinds, which together make up a response time.
const (
	Work    Kind = iota // what the query takes alone
	Waiting             // in a wait list, or to commit
	Sharing             // slowed by other running queries
	Spill               // writing and reading what did not fit in memory
	Lost                // running an attempt that was restarted or cancelled
)

func (k Kind) String() string {
	return [...]string{"work", "waiting", "sharing", "spill", "lost"}[k]
}

// A Cause is a kind of time and, for waiting, the resource.
type Cause struct {
	Kind     Kind
	Resource sim.Resource
}

func (c Cause) String() string {
	return [...]string{
		"its own work", "waiting for " + c.Resource.Name, "sharing the cluster", "spilling to disk", "work lost to a restart or cancellation",
	}[c.Kind]
}

// SecondsByKey adds up seconds under keys.
type SecondsByKey[K comparable] map[K]float64

// An Entry is one key and value of a SecondsByKey.
type Entry[K comparable] struct {
	Key     K
	Seconds float64
}

// GetTotal returns the sum of all entries.
func (s SecondsByKey[K]) GetTotal() (seconds float64) {
	for _, value := range slices.Sorted(maps.Values(s)) {
		seconds += value
	}
	return seconds
}

// RankEntries lists the entries of a millisecond or more, largest first. getName breaks ties.
func (s SecondsByKey[K]) RankEntries(getName func(K) string) []Entry[K] {
	var entries []Entry[K]
	for key, seconds := range s {
		if seconds >= model.Millisecond.ToSeconds() {
			entries = append(entries, Entry[K]{key, seconds})
		}
	}
	slices.SortFunc(entries, func(a, b Entry[K]) int {
		if a.Seconds != b.Seconds {
			return cmp.Compare(b.Seconds, a.Seconds)
		}
		return cmp.Compare(getName(a.Key), getName(b.Key))
	})
	return entries
}

// insertTopK inserts item into list, which keeps the limit highest-scoring items in descending order.
func insertTopK[T any](list []T, item T, limit int, getScore func(T) float64) []T {
	index := len(list)
	for index > 0 && getScore(list[index-1]) < getScore(item) {
		index--
	}
	if index == limit {
		return list
	}
	list = slices.Insert(list, index, item)
	return list[:min(len(list), limit)]
}
