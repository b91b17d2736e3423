// Package vertica is Vertica's Resource Manager, as a policy over the shared engine.
// docs/vertica.md separates the vendor's rules from our assumptions.
package vertica

import (
	"cmp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim"
)

// Vertica's limits and defaults.
const (
	// General is the pool that owns all the memory that no other reserves.
	General             = "general"
	DefaultQueueTimeout = 300 * model.Second
	DefaultThreshold    = 2 * model.Second
	MaxRuntimeCap       = 366 * model.Day
	MaxPriority         = 100
	// PoolShare is the share of a node's memory that all pools have, unless wlm_memory or GENERAL's
	// max_memory_size says otherwise.
	PoolShare = 0.95
)

// MaxPools is our own limit, far above real use.
const MaxPools = 2000

// A Config is the resource pools of one cluster or Eon subcluster, and the caps of its users.
type Config struct {
	Weights Weights `toml:"runtime_weights,omitempty"`
	// AlwaysReplan is CascadeResourcePoolAlwaysReplan: a SELECT that cascades starts again.
	AlwaysReplan bool `toml:"always_replan,omitempty"`
	// Pools need not hold GENERAL, which always exists.
	Pools []Pool `toml:"pool,omitempty"`
	Users []User `toml:"user,omitempty"`
}

// Weights are the relative CPU shares of the run-time priorities. Vertica publishes none, so
// the defaults are our assumption.
type Weights struct {
	High   float64 `toml:"high,omitzero" range:"0.001,1000"`
	Medium float64 `toml:"medium,omitzero" range:"0.001,1000"`
	Low    float64 `toml:"low,omitzero" range:"0.001,1000"`
}

// GetWeight returns the weight of a priority.
func (w Weights) GetWeight(level RuntimePriority) float64 {
	return [...]float64{High: cmp.Or(w.High, 4), Medium: cmp.Or(w.Medium, 2), Low: cmp.Or(w.Low, 1)}[level]
}

// A Pool is one resource pool. Every size is per node, and a zero or nil field takes Vertica's default.
type Pool struct {
	// Name is empty for GENERAL. Names ignore case.
	Name string `toml:"name,omitempty"`
	// Users are those whose RESOURCE POOL this is. UserGroups are ours, and stand for all their members.
	Users      []string `toml:"users,omitempty"`
	UserGroups []string `toml:"user_groups,omitempty"`

	MemorySize Size `toml:"memory_size,omitzero"`
	// MaxMemorySize bounds own and borrowed memory. GENERAL's bounds all pools together.
	MaxMemorySize      Size `toml:"max_memory_size,omitzero"`
	MaxQueryMemorySize Size `toml:"max_query_memory_size,omitzero"`

	// PlannedConcurrency divides memory into budgets. It is not a limit.
	PlannedConcurrency   Count    `toml:"planned_concurrency,omitzero"`
	MaxConcurrency       *Slots   `toml:"max_concurrency,omitempty"`
	ExecutionParallelism Count    `toml:"execution_parallelism,omitzero"`
	Priority             Priority `toml:"priority,omitzero"`
	QueueTimeout         *Limit   `toml:"queue_timeout,omitempty"`

	RuntimePriority          RuntimePriority `toml:"runtime_priority,omitzero"`
	RuntimePriorityThreshold *model.Time     `toml:"runtime_priority_threshold,omitempty"`
	RuntimeCap               *Limit          `toml:"runtime_cap,omitempty"`
	CascadeTo                string          `toml:"cascade_to,omitempty"`

	// These are kept for export, and not simulated.
	CPUAffinitySet  string       `toml:"cpu_affinity_set,omitempty"`
	CPUAffinityMode AffinityMode `toml:"cpu_affinity_mode,omitzero"`
	Subcluster      string       `toml:"subcluster,omitempty"`
	// SubclusterKeys, if not empty, make the pool a global one, of which Subcluster overrides only these settings.
	SubclusterKeys []string `toml:"subcluster_keys,omitempty"`
}

// MemoryKeys are the settings of a built-in pool that a subcluster can override.
var MemoryKeys = []string{"memory_size", "max_memory_size", "max_query_memory_size"}

// GetSubcluster returns the subcluster for which the setting key is set, or "" if it is global.
// The empty key stands for the pool itself.
func (p *Pool) GetSubcluster(key string) string {
	keys := p.SubclusterKeys
	if len(keys) == 0 && IsBuiltIn(cmp.Or(p.Name, General)) {
		keys = MemoryKeys
	}
	if len(keys) > 0 && !slices.Contains(keys, key) {
		return ""
	}
	return p.Subcluster
}

// A User holds the caps on each query of one user.
type User struct {
	Name         string `toml:"name"`
	MemoryCap    Size   `toml:"memory_cap,omitzero"`
	TempSpaceCap Size   `toml:"temp_space_cap,omitzero"`
	RuntimeCap   *Limit `toml:"runtime_cap,omitempty"`
}

// NormalizeQueueName implements sim.NameNormalizer.
func (*Config) NormalizeQueueName(name string) string { return strings.ToLower(name) }

// HasName reports whether name is the pool's, ignoring case.
func (p *Pool) HasName(name string) bool { return strings.EqualFold(cmp.Or(p.Name, General), name) }

// GetTimeout returns how long a query may wait, or model.Never.
func (p *Pool) GetTimeout() model.Time {
	return model.Time(generic.GetOrDefault(p.QueueTimeout, Limit(DefaultQueueTimeout)))
}

// GetThreshold returns how long a query runs at HIGH before it takes the pool's run-time priority.
func (p *Pool) GetThreshold() model.Time {
	return generic.GetOrDefault(p.RuntimePriorityThreshold, DefaultThreshold)
}

var builtInPoolNames = []string{General, "sysquery", "sysdata", "wosdata", "tm", "recovery", "refresh", "dbd", "jvm", "metadata", "blobdata"}

// IsBuiltIn reports whether every database has a pool of this name.
func IsBuiltIn(name string) bool { return slices.Contains(builtInPoolNames, strings.ToLower(name)) }

// ListAllPools lists the pools, each with its name, and last GENERAL if it is not among them.
func (c *Config) ListAllPools() []Pool {
	pools := append(make([]Pool, 0, len(c.Pools)+1), c.Pools...)
	if FindPoolIndex(pools, General) < 0 {
		pools = append(pools, Pool{})
	}
	for i := range pools {
		pools[i].Name = cmp.Or(pools[i].Name, General)
	}
	return pools
}

// FindPoolIndex returns the index of the first of pools that has name, or -1.
func FindPoolIndex(pools []Pool, name string) int {
	for i := range pools {
		if pools[i].HasName(name) {
			return i
		}
	}
	return -1
}

// WithDefaultNames implements sim.Namer.
func (c *Config) WithDefaultNames() sim.Config {
	named := *c
	named.Pools = c.ListAllPools()
	return &named
}
