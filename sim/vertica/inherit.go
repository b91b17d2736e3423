package vertica

import (
	"maps"
	"strings"

	"wlmsim/sim"
)

// InheritSettings implements sim.Inheritor. A user stays in the baseline's pool unless this script assigns
// them, or the original did and this one no longer does.
func (c *Config) InheritSettings(baseline, original sim.Config) {
	base, assigned := baseline.(*Config), newPoolResolver(c).byUser
	if original != nil {
		maps.Copy(assigned, newPoolResolver(original.(*Config)).byUser)
	}
	c.Weights = base.Weights
	for _, old := range base.ListAllPools() {
		i := FindPoolIndex(c.Pools, old.Name)
		if i < 0 {
			continue
		}
		c.Pools[i].UserGroups = old.UserGroups
		for _, user := range old.Users {
			if _, isAssigned := assigned[strings.ToLower(user)]; !isAssigned {
				c.Pools[i].Users = append(c.Pools[i].Users, user)
			}
		}
	}
}
