package vertica

import (
	"strings"

	"wlmsim/scenarios/history"
	"wlmsim/sim"
	"wlmsim/sim/vertica"
)

// inferConfig limits only the pools in which queries waited.
func inferConfig(rec *history.Recording) sim.Config {
	c := new(vertica.Config)
	names, usages := rec.MeasurePools(strings.ToLower, vertica.General, nil)
	for i, u := range usages {
		pool := vertica.Pool{Name: names[i]}
		if u.IsSaturated {
			pool.MaxConcurrency = new(vertica.Slots(max(1, u.MaxRunning)))
		}
		if u.MaxWait >= vertica.DefaultQueueTimeout {
			pool.QueueTimeout = new(vertica.None)
		}
		c.Pools = append(c.Pools, pool)
	}
	return c
}

func routeHistory(rec *history.Recording, config sim.Config) []int {
	c := config.(*vertica.Config)
	markFixedPlans(rec, c)
	pools := c.ListAllPools()
	poolList := history.PoolList{FindPool: func(name string) int { return vertica.FindPoolIndex(pools, name) }}
	for i := range pools {
		poolList.Users, poolList.UserGroups = append(poolList.Users, &pools[i].Users), append(poolList.UserGroups, &pools[i].UserGroups)
	}
	misrouted := poolList.RouteUsers(rec)
	c.Pools = pools[:len(c.Pools)] // a user of GENERAL needs no listing
	return misrouted
}
