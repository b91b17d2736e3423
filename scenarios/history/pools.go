package history

import (
	"maps"
	"slices"
	"strings"

	"wlmsim/model"
)

// MeasurePools lists the recorded pools by name, with what each shows of its limits. Rows with no pool count as defaultPool's.
// adjustRow is as in MeasureUsage.
func (rec *Recording) MeasurePools(canonicalize func(string) string, defaultPool string, adjustRow func(*model.Row)) ([]string, []QueueUsage) {
	names := make([]string, len(rec.Queues))
	for queue, name := range rec.Queues {
		if names[queue] = canonicalize(name); name == "" {
			names[queue] = defaultPool
		}
	}
	var distinct []string
	for _, queue := range rec.HomeQueues {
		distinct = append(distinct, names[queue])
	}
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	indices := make([]int, len(names))
	for queue, name := range names {
		index, isFound := slices.BinarySearch(distinct, name)
		if indices[queue] = index; !isFound {
			indices[queue] = -1
		}
	}
	return distinct, rec.MeasureUsage(len(distinct), func(queue int16) int { return indices[queue] }, adjustRow)
}

// PoolList is the part of a config's pools that routing reads and changes.
type PoolList struct {
	// FindPool returns the index of the pool with a recorded name, or -1.
	FindPool func(name string) int
	// Users and UserGroups point to each pool's lists of those.
	Users, UserGroups []*[]string
}

// RouteUsers adds a user whose queries all ran in one pool to that pool's Users, so that a change of config can move
// them. For any other query it sets Profile.Pool, since its session must have requested the pool. It returns the
// indices of the profiles whose pool is not in the config.
func (l PoolList) RouteUsers(rec *Recording) (misrouted []int) {
	const severalPools = -2
	poolsByUser := map[string]int{}
	for index, users := range slices.Backward(l.Users) {
		for _, user := range *users {
			poolsByUser[strings.ToLower(user)] = index
		}
	}
	listedUsers, poolsByQueue := maps.Clone(poolsByUser), make([]int, len(rec.Queues))
	for queue, name := range rec.Queues {
		poolsByQueue[queue] = l.FindPool(name)
	}
	for i := range rec.Profiles {
		user, pool := strings.ToLower(rec.Profiles[i].User), poolsByQueue[rec.HomeQueues[i]]
		if _, isListed := listedUsers[user]; !isListed && rec.HomeQueues[i] != 0 {
			if previous, seen := poolsByUser[user]; seen && previous != pool || user == "" {
				pool = severalPools
			}
			poolsByUser[user] = pool
		}
	}
	for i := range rec.Profiles {
		p := &rec.Profiles[i]
		user, pool := strings.ToLower(p.User), poolsByQueue[rec.HomeQueues[i]]
		_, isListed := listedUsers[user]
		switch {
		case rec.HomeQueues[i] == 0 || p.Pool != "" || rec.Source.IsOwnFormat() && p.Queue == "":
		case pool < 0:
			misrouted = append(misrouted, i)
		case poolsByUser[user] != pool:
			p.Pool = rec.Queues[rec.HomeQueues[i]]
		case !isListed && rec.IsAnonymous:
			// A group named after the pool stands for its users.
			group := rec.Queues[rec.HomeQueues[i]]
			if p.UserGroups = append([]string{group}, p.UserGroups...); !slices.Contains(*l.UserGroups[pool], group) {
				*l.UserGroups[pool] = append(*l.UserGroups[pool], group)
			}
		case !isListed:
			listedUsers[user], *l.Users[pool] = pool, append(*l.Users[pool], p.User)
		}
	}
	return misrouted
}
