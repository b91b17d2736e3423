// Package generic has the helpers on values and slices that the standard library lacks.
package generic

import (
	"math"
	"slices"
	"strings"
)

// GetOrDefault returns the value of an optional setting.
func GetOrDefault[T any](setting *T, fallback T) T {
	if setting == nil {
		return fallback
	}
	return *setting
}

// ListIndices lists the indices 0 to n-1.
func ListIndices(n int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// ContainsFold reports whether a list holds any of the names, in any case. An empty name is on no list.
func ContainsFold(list []string, names ...string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return name != "" && strings.EqualFold(entry, name) })
	})
}

// IsFinite reports whether x is a number, and not an infinite one.
func IsFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// AssignIDs gives equal values the same ID, from 0. It returns the ID of each value, and the distinct values.
func AssignIDs[T comparable](values []T) (ids []int32, distinct []T) {
	ids, seen := make([]int32, len(values)), map[T]int32{}
	for i, value := range values {
		n, known := seen[value]
		if !known {
			n, distinct = int32(len(distinct)), append(distinct, value)
			seen[value] = n
		}
		ids[i] = n
	}
	return ids, distinct
}
