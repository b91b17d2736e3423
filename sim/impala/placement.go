package impala

import (
	"cmp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
)

// A RuleName is one of the rules of a queue placement policy.
type RuleName uint8

// The rules.
const (
	Specified RuleName = iota
	User
	PrimaryGroup
	SecondaryGroup
	Default
	Reject
)

var ruleNames = []string{"specified", "user", "primaryGroup", "secondaryGroupExistingQueue", "default", "reject"}

func (r RuleName) String() string { return ruleNames[r] }

// MarshalText writes the rule's name.
func (r RuleName) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reads a rule's name.
func (r *RuleName) UnmarshalText(text []byte) error {
	return enum.ParseInto(r, "placement rule", text, ruleNames)
}

// A Rule proposes a pool for a query. The first rule whose pool exists, or may be created, decides.
type Rule struct {
	Name RuleName `toml:"rule"`
	// Create defaults to true, as in Impala.
	Create *bool `toml:"create,omitempty"`
	// Pool replaces root.default in the default rule.
	Pool string `toml:"pool,omitempty"`
	// NestedUser takes the user's own pool under the one proposed, as nestedUserQueue does.
	NestedUser bool `toml:"nested_user,omitempty"`
}

// IsCatchAll reports whether the rule places every query in one pool, whether or not that pool is declared.
func (r Rule) IsCatchAll() bool {
	return r.Name == Default && generic.GetOrDefault(r.Create, true) && !r.NestedUser
}

// GetPlacementRules returns the placement policy, with its default filled in.
func (c *Config) GetPlacementRules() []Rule {
	if len(c.Placement) > 0 {
		return c.Placement
	}
	return []Rule{{Name: Specified, Create: new(false)}, {Name: Default}}
}

// The results of resolvePool that are not an index.
const (
	noPool    = -1
	byPlanner = -2
)

// poolResolver finds the pool of each profile.
type poolResolver struct {
	config *Config
	// pools are those declared, and after them those that the rules have created.
	pools         []Pool
	declaredCount int
	byName        map[string]int
	// entryResolver resolves getEntryConfig. It is nil unless the config has group sets and entry pools.
	entryResolver *poolResolver
}

func newPoolResolver(c *Config) *poolResolver {
	p := &poolResolver{config: c, pools: c.listDeclaredPools(), byName: map[string]int{}}
	p.declaredCount = len(p.pools)
	for i, pool := range p.pools {
		p.byName[QualifyName(pool.Name)] = i
	}
	if len(c.GroupSets) > 0 && len(c.EntryPools) > 0 {
		p.entryResolver = newPoolResolver(c.getEntryConfig())
	}
	return p
}

// NewPoolPredictor returns a function that gives the full name of a profile's pool, or "" if the placement rules
// reject its queries. c must have no group sets.
func (c *Config) NewPoolPredictor() func(*model.Profile) string {
	resolver := newPoolResolver(c)
	return func(profile *model.Profile) string {
		if i := resolver.resolvePool(profile); i != noPool {
			return QualifyName(resolver.pools[i].Name)
		}
		return ""
	}
}

// findPool returns the index of the pool with a full name, if the config declares it.
func (p *poolResolver) findPool(name string) (i int, declared bool) {
	i, known := p.byName[name]
	return i, known && i < p.declaredCount
}

// resolvePool returns the index of the profile's pool, noPool if it is rejected, or byPlanner.
func (p *poolResolver) resolvePool(profile *model.Profile) int {
	if len(p.config.GroupSets) > 0 {
		return p.resolveSet(profile)
	}
	request := p.getRequestedPool(profile)
	for _, rule := range p.config.GetPlacementRules() {
		if rule.Name == Reject {
			break
		}
		name := p.applyRule(rule, profile, request)
		if name == "" {
			continue
		}
		if i, declared := p.findPool(name); declared {
			return i
		}
		if generic.GetOrDefault(rule.Create, true) {
			return p.createPool(name, p.config.Undeclared)
		}
	}
	return noPool
}

// getRequestedPool returns the REQUEST_POOL of a profile's sessions. Without profile.Pool, it is assumed to be the pool
// that lists its user or group, else profile.Queue, else the pool named like its class.
func (p *poolResolver) getRequestedPool(profile *model.Profile) string {
	if profile.Pool != "" {
		return profile.Pool
	}
	if i := p.findListingPool(profile); i >= 0 {
		return p.pools[i].Name
	}
	if profile.Queue != "" {
		return profile.Queue
	}
	class := strings.ToLower(QualifyName(profile.Class))
	for _, pool := range p.pools[:p.declaredCount] {
		if name := strings.ToLower(QualifyName(pool.Name)); profile.Class != "" && strings.HasSuffix(name, class[len(Root):]) {
			return pool.Name
		}
	}
	return ""
}

// findListingPool finds the first pool whose users or user_groups name the profile.
func (p *poolResolver) findListingPool(profile *model.Profile) int {
	return slices.IndexFunc(p.pools[:p.declaredCount], func(pool Pool) bool {
		return generic.ContainsFold(pool.Users, profile.User) || generic.ContainsFold(pool.UserGroups, profile.GetUserGroups()...)
	})
}

// applyRule returns the full pool name that rule gives, or "" if it does not apply.
func (p *poolResolver) applyRule(rule Rule, profile *model.Profile, request string) string {
	// A dot in the name of a user or a group must not start another level of pools.
	escapeDots := func(name string) string { return strings.ReplaceAll(name, ".", "_dot_") }
	name, user, groups := "", escapeDots(cmp.Or(profile.User, profile.Class)), profile.GetUserGroups()
	switch rule.Name {
	case Specified:
		name = request
	case User:
		name = user
	case PrimaryGroup:
		if len(groups) > 0 {
			name = escapeDots(groups[0])
		}
	case SecondaryGroup:
		for _, group := range groups[min(1, len(groups)):] {
			if _, declared := p.findPool(QualifyName(escapeDots(group))); declared {
				name = cmp.Or(name, escapeDots(group))
			}
		}
	default:
		name = QualifyName(rule.Pool)
	}
	switch {
	case name == "":
		return ""
	case !rule.NestedUser:
		return QualifyName(name)
	}
	if _, declared := p.findPool(QualifyName(name)); declared {
		return "" // a leaf has no pools under it
	}
	return QualifyName(name) + "." + user
}

func (p *poolResolver) createPool(name string, limits Limits) int {
	i, isCreated := p.byName[name]
	if !isCreated {
		i = len(p.pools)
		p.byName[name] = i
		if p.declaredCount == 0 && name == QualifyName(defaultPool) {
			name = "default-pool" // Impala's name for it when there are no files
		}
		p.pools = append(p.pools, Pool{Name: name, Limits: limits})
	}
	return i
}

// resolveSet is resolvePool for a config with group sets. REQUEST_POOL selects the first set whose name ends with it, and
// a config with one set sends every query to it.
func (p *poolResolver) resolveSet(profile *model.Profile) int {
	sets := p.config.GroupSets
	findSet := func(request string) int {
		for _, i := range p.config.GetPlannerOrder() {
			if strings.HasSuffix(sets[i].GetFullName(), request) || QualifyName(sets[i].Name) == request {
				return i
			}
		}
		return noPool
	}
	if p.usesEntryPool(profile) {
		if entry, _ := p.findEntryPool(profile); entry.OnlyCoordinators {
			return p.createPool(QualifyName(entry.Name), entry.Limits)
		}
	}
	switch listing := p.findListingPool(profile); {
	case len(sets) == 1:
		return 0
	case profile.Pool != "":
		return findSet(profile.Pool)
	case listing >= 0:
		return listing
	case profile.Queue != "" && findSet(profile.Queue) != noPool:
		return findSet(profile.Queue)
	case profile.Trivial || profile.CoordinatorOnly || profile.Statement == model.DDL || profile.Statement == model.Alter || profile.Statement == model.Other:
		return p.config.GetPlannerOrder()[0]
	}
	return byPlanner
}
