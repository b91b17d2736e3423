package redshift

import (
	"cmp"

	"wlmsim/model"
)

// A UsageLimit bounds the use of concurrency scaling, or of a Serverless workgroup, in each period.
type UsageLimit struct {
	// Amount is the serving time of scaling clusters. RPUHours replaces it under Serverless.
	Amount   model.Time   `toml:"amount,omitzero"`
	RPUHours int          `toml:"rpu_hours,omitzero" range:"1,100000000"`
	Period   Period       `toml:"period,omitzero"`
	Action   BreachAction `toml:"action,omitzero"`
}

// ServerlessSettings size and price a Serverless workgroup. Zero takes the default.
type ServerlessSettings struct {
	BaseRPU         int      `toml:"base_rpu,omitzero" range:"4,1024"`
	MaxRPU          int      `toml:"max_rpu,omitzero" range:"4,5632"`
	PricePerRPUHour *float64 `toml:"price_per_rpu_hour,omitempty" range:"0,1000"`
	// PricePerformanceTarget is the level of AI-driven scaling. It is reported, and is not simulated.
	PricePerformanceTarget int `toml:"price_performance_target,omitzero" range:"1,100"`
}

// SQASettings are the constants of short query acceleration, which AWS does not publish. Zero takes
// the default.
type SQASettings struct {
	Slots int `toml:"slots,omitzero" range:"1,50"`
	// MemoryPercent sizes its own memory against that of the user queues.
	MemoryPercent float64 `toml:"memory_percent,omitzero" range:"0.1,100"`
	// EstimateError is the factor within which half of all predicted times fall; 1 is perfect.
	EstimateError float64 `toml:"estimate_error,omitzero" range:"1,100"`
}

// ScalingSettings are the constants of concurrency scaling, which AWS does not publish, and the
// account's initial credit. Nil takes the default.
type ScalingSettings struct {
	// Startup is from the request for a cluster until it takes queries.
	Startup *model.Time `toml:"startup,omitempty"`
	// IdleRelease is how long a cluster is kept with nothing to run.
	IdleRelease *model.Time `toml:"idle_release,omitempty"`
	// Credit is the balance of free time at the start of the run.
	Credit model.Time `toml:"credit,omitzero"`
}

// AutoSettings are the constants of auto WLM, none of which AWS publishes. Zero takes the default.
type AutoSettings struct {
	// These bound the concurrency level.
	MinConcurrency int `toml:"min_concurrency,omitzero" range:"1,10000"`
	MaxConcurrency int `toml:"max_concurrency,omitzero" range:"1,10000"`
	// EstimateError is the factor within which half of all memory estimates fall; 1 is perfect.
	EstimateError float64 `toml:"estimate_error,omitzero" range:"1,100"`
	// Headroom multiplies the estimate to give the grant.
	Headroom        float64 `toml:"headroom,omitzero" range:"0.1,100"`
	MinGrantPercent float64 `toml:"min_grant_percent,omitzero" range:"0.001,100"`
	MaxGrantPercent float64 `toml:"max_grant_percent,omitzero" range:"0.001,100"`
	// PriorityRatio is each priority's weight over the next lower one's, in admission and in CPU.
	PriorityRatio float64 `toml:"priority_ratio,omitzero" range:"1,10"`
	// MaxWastePercent is the share of all run time that preemption may discard. Nil takes the
	// default, and zero turns preemption off.
	MaxWastePercent *float64 `toml:"max_waste_percent,omitempty" range:"0,100"`
}

func (s AutoSettings) withDefaults() AutoSettings {
	maxConcurrency := cmp.Or(s.MaxConcurrency, max(20, s.MinConcurrency))
	return AutoSettings{
		MinConcurrency:  cmp.Or(s.MinConcurrency, min(5, maxConcurrency)),
		MaxConcurrency:  maxConcurrency,
		EstimateError:   cmp.Or(s.EstimateError, 1.25),
		Headroom:        cmp.Or(s.Headroom, 1.25),
		MinGrantPercent: cmp.Or(s.MinGrantPercent, 2),
		MaxGrantPercent: cmp.Or(s.MaxGrantPercent, 80),
		PriorityRatio:   cmp.Or(s.PriorityRatio, 2),
		MaxWastePercent: cmp.Or(s.MaxWastePercent, new(5.0)),
	}
}

// The default error is the published median of Redshift's Stage predictor.
func (s SQASettings) withDefaults() SQASettings {
	return SQASettings{Slots: cmp.Or(s.Slots, 5), MemoryPercent: cmp.Or(s.MemoryPercent, 10), EstimateError: cmp.Or(s.EstimateError, 1.6)}
}

func (s ScalingSettings) withDefaults() ScalingSettings {
	return ScalingSettings{
		Startup: cmp.Or(s.Startup, new(30*model.Second)), IdleRelease: cmp.Or(s.IdleRelease, new(model.Minute)), Credit: s.Credit,
	}
}

func (s ServerlessSettings) withDefaults() ServerlessSettings {
	base := cmp.Or(s.BaseRPU, defaultRPU)
	return ServerlessSettings{
		BaseRPU: base, MaxRPU: cmp.Or(s.MaxRPU, min(maxRPU, base*(1+MaxScalingClusters))),
		PricePerRPUHour: cmp.Or(s.PricePerRPUHour, new(0.375)),
	}
}
