package vertica

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// poolResolver finds each profile's pool and caps.
type poolResolver struct {
	pools  []Pool
	byName map[string]int
	byUser map[string]int
	users  map[string]*User
}

func newPoolResolver(c *Config) *poolResolver {
	pools, userCount := c.ListAllPools(), 0
	for i := range pools {
		userCount += len(pools[i].Users)
	}
	resolver := &poolResolver{pools: pools, byName: make(map[string]int, len(pools)), byUser: make(map[string]int, userCount), users: map[string]*User{}}
	for i, pool := range slices.Backward(resolver.pools) {
		resolver.byName[strings.ToLower(pool.Name)] = i
		for _, user := range pool.Users {
			resolver.byUser[strings.ToLower(user)] = i
		}
	}
	for i := range c.Users {
		resolver.users[strings.ToLower(c.Users[i].Name)] = &c.Users[i]
	}
	return resolver
}

func (r *poolResolver) findByName(name string) (int, bool) {
	i, known := r.byName[strings.ToLower(name)]
	return i, known
}

// getUser returns profile.User in lower case, or profile.Class if there is none.
func getUser(profile *model.Profile) string {
	return strings.ToLower(cmp.Or(profile.User, profile.Class))
}

// resolvePool returns the pool that the session sets, or else the user's. Vertica would then use GENERAL, but a
// scenario need not list every user, so we first try groups, the recorded pool and the class's name.
func (r *poolResolver) resolvePool(profile *model.Profile) int {
	if i, known := r.findByName(profile.Pool); known {
		return i
	}
	if i, known := r.byUser[getUser(profile)]; known {
		return i
	}
	for i := range r.pools {
		if generic.ContainsFold(r.pools[i].UserGroups, profile.GetUserGroups()...) {
			return i
		}
	}
	if i, known := r.findByName(cmp.Or(profile.Queue, profile.Class)); known {
		return i
	}
	return r.byName[General]
}

// ListAssignments gives, for each user of a workload whom no pool lists, the pool that their queries
// reach by our own rules. It is empty for a user whose queries reach several. Sessions that set their
// pool are omitted.
func (c *Config) ListAssignments(profiles []model.Profile) map[string]string {
	resolver, pools := newPoolResolver(c), map[string]string{}
	for i := range profiles {
		profile := &profiles[i]
		_, listed := resolver.byUser[getUser(profile)]
		if _, set := resolver.findByName(profile.Pool); listed || set || profile.User == "" {
			continue
		}
		pool := resolver.pools[resolver.resolvePool(profile)].Name
		if other, seen := pools[profile.User]; seen && other != pool {
			pool = ""
		}
		pools[profile.User] = pool
	}
	return pools
}

// caps are the limits that a user and a session put on each query. Memory is per node.
type caps struct {
	memory  model.Bytes
	runtime model.Time
}

// getCaps returns the lower of the session's and the user's caps.
func (r *poolResolver) getCaps(profile *model.Profile, total model.Bytes) caps {
	c := caps{cmp.Or(profile.MemLimit, math.MaxInt64), cmp.Or(generic.GetOrDefault(profile.StatementTimeout, 0), model.Never)}
	if user := r.users[getUser(profile)]; user != nil {
		c.runtime = min(c.runtime, user.RuntimeCap.ToTime())
		if !user.MemoryCap.IsZero() {
			c.memory = min(c.memory, user.MemoryCap.ResolveBytes(total))
		}
	}
	return c
}

// findCascadeTarget returns the pool that a query moves to at the cap of the pool at index from: the first along the chain whose
// cap is larger. It is -1 if there is none, even on a cyclic chain.
func (r *poolResolver) findCascadeTarget(from int) int {
	current := from
	for range r.pools {
		next, known := r.findByName(r.pools[current].CascadeTo)
		if !known {
			break
		}
		if current = next; r.pools[current].RuntimeCap.ToTime() > r.pools[from].RuntimeCap.ToTime() {
			return current
		}
	}
	return -1
}
