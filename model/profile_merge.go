package model

import (
	"maps"
	"slices"
)

// MergeProfiles applies simplify to a copy of each profile, and merges the copies that are then equal. It returns the
// distinct ones in order of first appearance, and the index among them of each of profiles.
func MergeProfiles(profiles []Profile, simplify func(index int, profile *Profile)) (merged []Profile, mergedIndices []int32) {
	// Profiles hold slices and maps, so a key has only some fields, and the latest profiles of a key are compared in full.
	type profileKey struct {
		class, user, queryGroup, pool string
		memoryEstimate                Bytes
	}
	const maxComparisonCount = 32
	indicesByKey, profile := map[profileKey][]int32{}, new(Profile)
	mergedIndices = make([]int32, len(profiles))
	for i := range profiles {
		*profile = profiles[i]
		simplify(i, profile)
		key := profileKey{profile.Class, profile.User, profile.QueryGroup, profile.Pool, profile.MemoryEstimate}
		indices := indicesByKey[key]
		recent := indices[max(0, len(indices)-maxComparisonCount):]
		if at := slices.IndexFunc(recent, func(index int32) bool { return merged[index].isEqual(profile) }); at >= 0 {
			mergedIndices[i] = recent[at]
		} else {
			mergedIndices[i] = int32(len(merged))
			indicesByKey[key], merged = append(indices, mergedIndices[i]), append(merged, *profile)
		}
	}
	return merged, mergedIndices
}

// isEqual compares every field. reflect.DeepEqual takes longer than the simulation of a query.
func (p *Profile) isEqual(other *Profile) bool {
	return p.Statement == other.Statement && p.Class == other.Class && p.User == other.User && p.QueryGroup == other.QueryGroup &&
		p.Superuser == other.Superuser && p.SlotCount == other.SlotCount && p.Skew == other.Skew && p.Queue == other.Queue &&
		(p.UserGroups == nil) == (other.UserGroups == nil) && slices.Equal(p.UserGroups, other.UserGroups) && slices.Equal(p.UserRoles, other.UserRoles) &&
		p.Plan == other.Plan && p.Hints.isEqual(&other.Hints) && p.Effects.isEqual(&other.Effects)
}

func (h *Hints) isEqual(other *Hints) bool {
	return h.Pool == other.Pool && slices.Equal(h.ClientTags, other.ClientTags) && h.SessionPriority == other.SessionPriority &&
		h.MemLimit == other.MemLimit && h.MTDop == other.MTDop && h.MemoryEstimate == other.MemoryEstimate && h.UsefulCores == other.UsefulCores &&
		h.Trivial == other.Trivial && h.CoordinatorOnly == other.CoordinatorOnly && h.MaxHosts == other.MaxHosts
}

func (e *Effects) isEqual(other *Effects) bool {
	return e.PythonUDF == other.PythonUDF && e.UDF == other.UDF && e.MainClusterOnly == other.MainClusterOnly &&
		slices.Equal(e.Reads, other.Reads) && slices.Equal(e.Writes, other.Writes) && e.ReturningPercent == other.ReturningPercent &&
		e.StatementTimeout == other.StatementTimeout && maps.Equal(e.Metrics, other.Metrics)
}
