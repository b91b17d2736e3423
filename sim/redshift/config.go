// Package redshift is Amazon Redshift's workload management, manual and automatic, as a policy
// over the shared engine. docs/redshift.md separates AWS's rules from our assumptions.
package redshift

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim"
)

// AWS's limits and defaults.
const (
	MaxQueues              = 8
	MaxSlots               = 50
	AdvisedSlots           = 15
	DefaultSlots           = 5
	MaxRules               = 25
	MaxPredicates          = 3
	DefaultScalingClusters = 1
	MaxScalingClusters     = 10 // unless AWS has raised the account's quota
	MinShortQueryLimit     = model.Second
	MaxShortQueryLimit     = 20 * model.Second
)

// Assumptions, where AWS publishes nothing.
const (
	// WLMShare is the share of a node's memory that WLM allocates, unless wlm_memory is set.
	WLMShare = 0.6
	// superuserShare sizes the superuser queue's own memory against that of the user queues. It is
	// the ratio in the one sample that AWS's guide shows.
	superuserShare = 0.09
)

// A Config is a WLM configuration, with the other parameters of the cluster that affect it.
type Config struct {
	Mode Mode `toml:"mode,omitzero"`
	// StatementTimeout runs from arrival. Zero is off.
	StatementTimeout model.Time `toml:"statement_timeout,omitzero"`
	// ShortQueryQueue turns on short query acceleration.
	ShortQueryQueue bool `toml:"short_query_queue,omitempty"`
	// ShortQueryLimit is the max_execution_time of AWS's SQA object. Zero is dynamic.
	ShortQueryLimit model.Time `toml:"short_query_limit,omitzero"`
	// MaxScalingClusters is nil for AWS's default.
	MaxScalingClusters *int `toml:"max_concurrency_scaling_clusters,omitempty" range:"0,100"`
	// UsageLimit bounds the use of concurrency scaling, or of a Serverless workgroup.
	UsageLimit *UsageLimit `toml:"usage_limit,omitempty"`
	// CommitTime is how long the commit queue takes for each write. Zero disables that queue.
	CommitTime model.Time `toml:"commit_time,omitzero"`
	Isolation  Isolation  `toml:"isolation,omitzero"`
	// MultiAZ adds a second active cluster with the same nodes and queues.
	MultiAZ bool `toml:"multi_az,omitempty"`
	// QueryLimits are a Serverless workgroup's own maxima, which abort a query in any queue.
	QueryLimits []Predicate `toml:"query_limits,omitempty"`

	Serverless ServerlessSettings `toml:"serverless,omitempty"`
	Auto       AutoSettings       `toml:"auto,omitempty"`
	SQA        SQASettings        `toml:"sqa,omitempty"`
	Scaling    ScalingSettings    `toml:"scaling,omitempty"`

	// Queues are in routing order, and the last is the default queue. With none there is only that.
	Queues []Queue `toml:"queue,omitempty"`
}

// A Queue is one user queue.
type Queue struct {
	Name               string   `toml:"name,omitempty"`
	UserGroups         []string `toml:"user_groups,omitempty"`
	UserGroupWildcard  bool     `toml:"user_group_wildcard,omitempty"`
	QueryGroups        []string `toml:"query_groups,omitempty"`
	QueryGroupWildcard bool     `toml:"query_group_wildcard,omitempty"`
	UserRoles          []string `toml:"user_roles,omitempty"`
	UserRoleWildcard   bool     `toml:"user_role_wildcard,omitempty"`

	// Manual WLM only. Nil takes AWS's default.
	Slots         *int `toml:"slots,omitempty"`
	MemoryPercent *int `toml:"memory_percent,omitempty"`
	// Timeout is AWS's max_execution_time. Zero is none.
	Timeout model.Time `toml:"timeout,omitzero"`

	// Auto WLM only.
	Priority Priority `toml:"priority,omitzero"`

	ConcurrencyScaling ScalingMode `toml:"concurrency_scaling,omitzero"`
	Rules              []Rule      `toml:"rule,omitempty"`
}

// GetMaxScalingClusters returns the most concurrency-scaling clusters that may run at once.
func (c *Config) GetMaxScalingClusters() int {
	return generic.GetOrDefault(c.MaxScalingClusters, DefaultScalingClusters)
}

// GetSlotCount returns the queue's slots under manual WLM.
func (q *Queue) GetSlotCount() int { return generic.GetOrDefault(q.Slots, DefaultSlots) }

// ListUserQueues lists the queues with AWS's default names filled in. On Serverless the last queue may have
// conditions, and the default queue then follows it.
func (c *Config) ListUserQueues() []Queue {
	queues := make([]Queue, max(1, len(c.Queues)))
	copy(queues, c.Queues)
	if c.Mode == Serverless && queues[len(queues)-1].hasConditions() {
		queues = append(queues, Queue{})
	}
	for i := range queues {
		if q := &queues[i]; q.Name == "" && i == len(queues)-1 {
			q.Name = DefaultQueueName
		} else if q.Name == "" {
			q.Name = fmt.Sprintf("Queue %d", i+1)
		}
	}
	return queues
}

// GetMemoryPercents returns each user queue's share of memory under manual WLM. Queues that state none
// divide the rest equally.
func (c *Config) GetMemoryPercents() []float64 {
	queues := c.ListUserQueues()
	remainingPercent, unsetCount := 100, 0
	for _, q := range queues {
		if q.MemoryPercent == nil {
			unsetCount++
		} else {
			remainingPercent -= *q.MemoryPercent
		}
	}
	percents := make([]float64, len(queues))
	for i, q := range queues {
		percents[i] = float64(generic.GetOrDefault(q.MemoryPercent, 0))
		if q.MemoryPercent == nil {
			percents[i] = float64(remainingPercent) / float64(unsetCount)
		}
	}
	return percents
}

// GetWLMMemory returns the memory that WLM allocates over the whole cluster.
func GetWLMMemory(cluster model.Cluster) model.Bytes {
	return cluster.GetQueryMemory(WLMShare) * model.Bytes(cluster.Nodes)
}

// WithDefaultNames implements sim.Namer.
func (c *Config) WithDefaultNames() sim.Config {
	named := *c
	named.Queues = c.ListUserQueues()
	return &named
}
