// Package impala is Apache Impala's admission control and Cloudera Data Warehouse's workload-aware
// autoscaling, as a policy over the shared engine. docs/impala.md separates the vendor's rules from
// our assumptions.
package impala

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim"
)

// Impala's and Cloudera's limits and defaults.
const (
	DefaultMaxQueued    = 200
	DefaultQueueTimeout = model.Minute
	DefaultMinGroups    = 1
	DefaultMaxGroups    = 5
	MaxGroupSets        = 5
	MaxGroupSize        = 100
	MaxSetExecutors     = 200
	MaxMTDop            = 64
	// HostShare is the share of a host's memory that queries may take, unless wlm_memory says otherwise.
	HostShare = 0.8
)

// Assumptions, where Cloudera publishes nothing.
const (
	DefaultScaleUpDelay       = 20 * model.Second
	DefaultScaleDownDelay     = 5 * model.Minute
	DefaultAutoSuspendTimeout = 5 * model.Minute
	DefaultStartUp            = 3 * model.Minute
	// DefaultSetQueueTimeout exceeds DefaultStartUp, unlike Impala's own default.
	DefaultSetQueueTimeout = 10 * model.Minute
	DefaultWorkPerCore     = 10 * model.Second
)

// Our own limits, far above real use.
const (
	MaxPools = 2000
	MaxCores = 100_000
)

// A Config has either pools, which share the whole cluster, or executor group sets, each of which is
// a pool with groups of its own. With neither there is only Impala's default pool.
type Config struct {
	// EstimateError is the factor within which half of the planner's memory estimates lie. Zero
	// means 1: they are exact.
	EstimateError float64 `toml:"estimate_error,omitzero" range:"1,100"`
	// Quotas are the root pool's, so they count a user's queries in all pools.
	Quotas

	// Placement defaults to the pool asked for and then the default pool.
	Placement []Rule `toml:"placement,omitempty"`
	// Undeclared are the limits of each pool that a placement rule creates.
	Undeclared Limits `toml:"undeclared,omitempty"`

	// Group sets only. Slots are per executor, and default to its cores.
	Slots                 int        `toml:"admission_control_slots,omitzero" range:"1,100000"`
	BalanceQueries        bool       `toml:"balance_queries,omitempty"`
	ComputeProcessingCost bool       `toml:"compute_processing_cost,omitempty"`
	CPUCountDivisor       float64    `toml:"query_cpu_count_divisor,omitzero" range:"0.001,1000"`
	WorkPerCore           model.Time `toml:"work_per_core,omitzero" range:"1,"`
	Coordinators          int        `toml:"coordinators,omitzero" range:"0,100"`

	Pools     []Pool     `toml:"pool,omitempty"`
	GroupSets []GroupSet `toml:"group_set,omitempty"`
	// EntryPools are the pools of a config with group sets that have no executors. A query that Placement puts in one
	// takes its default options and must pass its access list. The planner then picks a set, unless OnlyCoordinators is set.
	EntryPools []Pool `toml:"entry_pool,omitempty"`
}

// A Pool is a leaf of Impala's tree of resource pools.
type Pool struct {
	// Name may omit "root.". The pool with no name is the default pool.
	Name string `toml:"name,omitempty"`
	// Users and UserGroups list the users and groups whose sessions request the pool. They stand for REQUEST_POOL, which
	// clients set, so Impala's files do not hold them.
	Users      []string `toml:"users,omitempty"`
	UserGroups []string `toml:"user_groups,omitempty"`
	Limits
}

// Limits are one pool's settings in Impala's two files. A nil field takes Impala's default.
type Limits struct {
	MaxRunning   *int        `toml:"max_running,omitempty"`
	MaxQueued    *int        `toml:"max_queued,omitempty"`
	QueueTimeout *model.Time `toml:"queue_timeout,omitempty"`
	// MaxMemory is over the whole cluster. Every other size is per host.
	MaxMemory      *model.Bytes `toml:"max_memory,omitempty"`
	MinQueryMemory model.Bytes  `toml:"min_query_memory,omitzero"`
	MaxQueryMemory model.Bytes  `toml:"max_query_memory,omitzero"`
	ClampMemLimit  *bool        `toml:"clamp_mem_limit,omitempty"`
	MaxMTDop       *int         `toml:"max_mt_dop,omitempty"`
	CoresPerNode   int          `toml:"max_query_cores_per_node,omitzero" range:"0,100000"`
	// CoordinatorCores is kept for export, and not simulated.
	CoordinatorCores int `toml:"max_query_cores_coordinator,omitzero" range:"0,100000"`
	// OnlyCoordinators runs every query of the pool on the coordinator, so that it needs no executor.
	OnlyCoordinators bool `toml:"only_coordinators,omitempty"`
	Options
	// Everyone may submit while both lists are nil.
	SubmitUsers  []string `toml:"submit_users,omitempty"`
	SubmitGroups []string `toml:"submit_groups,omitempty"`
	Quotas
}

// Options are a pool's default query options.
type Options struct {
	MemLimit          model.Bytes  `toml:"mem_limit,omitzero"`
	MemLimitExecutors model.Bytes  `toml:"mem_limit_executors,omitzero"`
	MaxMemEstimate    model.Bytes  `toml:"max_mem_estimate_for_admission,omitzero"`
	MTDop             int          `toml:"mt_dop,omitzero" range:"0,64"`
	ExecTimeLimit     model.Time   `toml:"exec_time_limit,omitzero"`
	ScratchLimit      *model.Bytes `toml:"scratch_limit,omitempty"`
	// Other options, each as KEY=value, are kept for export and not simulated.
	Other []string `toml:"other_query_options,omitempty"`
}

// Quotas limit the queries that one user has queued and running, by the user's name or Everyone,
// and by the user's groups.
type Quotas struct {
	UserQueryLimits  map[string]int `toml:"user_query_limits,omitempty" range:"0,"`
	GroupQueryLimits map[string]int `toml:"group_query_limits,omitempty" range:"0,"`
}

// Everyone stands for any user, in an access list or a quota.
const Everyone = "*"

// A GroupSet is a pool with executor groups of one size. An executor is one node of the cluster.
type GroupSet struct {
	Pool
	// Executors is the size of each group.
	Executors          int         `toml:"executors"`
	MinGroups          *int        `toml:"min_groups,omitempty"`
	MaxGroups          *int        `toml:"max_groups,omitempty"`
	ScaleUpDelay       *model.Time `toml:"scale_up_delay,omitempty"`
	ScaleDownDelay     *model.Time `toml:"scale_down_delay,omitempty"`
	AutoSuspendTimeout *model.Time `toml:"auto_suspend_timeout,omitempty"`
	DisableAutoSuspend bool        `toml:"disable_auto_suspend,omitempty"`
	StartUp            *model.Time `toml:"start_up,omitempty"`
}

const unlimited = math.MaxInt

// GetRunningLimit returns the most queries that may run at once, or math.MaxInt.
func (l *Limits) GetRunningLimit() int {
	if n := generic.GetOrDefault(l.MaxRunning, -1); n >= 0 {
		return n
	}
	return unlimited
}

// GetQueuedLimit returns the most queries that may wait.
func (l *Limits) GetQueuedLimit() int { return generic.GetOrDefault(l.MaxQueued, DefaultMaxQueued) }

// GetTimeout is how long a query may wait. Impala reads zero as its default, not as never.
func (l *Limits) GetTimeout() model.Time {
	return cmp.Or(generic.GetOrDefault(l.QueueTimeout, 0), DefaultQueueTimeout)
}

// IsRestricted reports whether the access list excludes any user.
func (l *Limits) IsRestricted() bool {
	return (l.SubmitUsers != nil || l.SubmitGroups != nil) && !slices.Contains(l.SubmitUsers, Everyone)
}

// isManaged reports whether the pool limits every query to the memory that it charges.
func (l *Limits) isManaged() bool {
	return l.MaxMemory != nil || l.MinQueryMemory > 0 || l.MaxQueryMemory > 0
}

// GetGroupRange returns the minimum and the maximum number of groups. The default maximum adapts to
// min_groups and executors, so that it never causes a validation error.
func (s *GroupSet) GetGroupRange() (minimum, maximum int) {
	minimum = generic.GetOrDefault(s.MinGroups, DefaultMinGroups)
	return minimum, generic.GetOrDefault(s.MaxGroups, max(minimum, min(DefaultMaxGroups, MaxSetExecutors/max(1, s.Executors))))
}

// WithDefaults returns the set with its name, its queue timeout and every autoscaling default written out.
func (s GroupSet) WithDefaults() GroupSet {
	minimum, maximum := s.GetGroupRange()
	s.Name = cmp.Or(s.Name, defaultPool)
	s.MinGroups, s.MaxGroups = &minimum, &maximum
	s.QueueTimeout = cmp.Or(s.QueueTimeout, new(DefaultSetQueueTimeout))
	s.ScaleUpDelay = cmp.Or(s.ScaleUpDelay, new(DefaultScaleUpDelay))
	s.ScaleDownDelay = cmp.Or(s.ScaleDownDelay, new(DefaultScaleDownDelay))
	s.AutoSuspendTimeout = cmp.Or(s.AutoSuspendTimeout, new(DefaultAutoSuspendTimeout))
	s.StartUp = cmp.Or(s.StartUp, new(DefaultStartUp))
	return s
}

// Names in the tree of pools.
const (
	Root = "root"
	// SetPrefix starts the name of each group set's pool in Cloudera Data Warehouse.
	SetPrefix   = "group-set-"
	defaultPool = "default"
)

// QualifyName returns a pool's name from the root, as Impala's files and logs write it.
func QualifyName(name string) string {
	return Root + "." + cmp.Or(strings.TrimPrefix(name, Root+"."), defaultPool)
}

// NormalizeQueueName implements sim.NameNormalizer.
func (*Config) NormalizeQueueName(name string) string { return QualifyName(name) }

// GetFullName returns the name of the set's pool as Cloudera writes it, such as root.group-set-small.
func (s *GroupSet) GetFullName() string {
	return QualifyName(SetPrefix + strings.TrimPrefix(strings.TrimPrefix(QualifyName(s.Name), Root+"."), SetPrefix))
}

// HasName reports whether name is the pool's, with or without "root.".
func (p *Pool) HasName(name string) bool { return QualifyName(p.Name) == QualifyName(name) }

// HasName reports whether name is the set's, with or without "root." and SetPrefix.
func (s *GroupSet) HasName(name string) bool {
	return s.GetFullName() == (&GroupSet{Name: name}).GetFullName()
}

// listDeclaredPools lists the pools, or the sets' pools, with their names and timeouts filled in.
func (c *Config) listDeclaredPools() []Pool {
	var pools []Pool
	for _, set := range c.GroupSets {
		pools = append(pools, set.WithDefaults().Pool)
	}
	if pools != nil {
		return pools
	}
	for _, pool := range c.Pools {
		pool.Name = cmp.Or(pool.Name, defaultPool)
		pools = append(pools, pool)
	}
	return pools
}

// getSlots returns how many admission slots an executor has.
func (c *Config) getSlots(cluster model.Cluster) int { return cmp.Or(c.Slots, cluster.Cores) }

// WithDefaultNames implements sim.Namer.
func (c *Config) WithDefaultNames() sim.Config {
	named := *c
	if len(c.GroupSets) == 0 {
		named.Pools = c.listDeclaredPools()
	}
	return &named
}
