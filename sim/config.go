package sim

import (
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/model/workload"
)

// A Config is one vendor's workload-management settings.
type Config interface {
	// ValidateSettings returns an error for every vendor rule that the settings break on cluster, and lint warnings.
	// profiles are the workload's, and may be empty.
	ValidateSettings(cluster model.Cluster, profiles []model.Profile) diagnostic.List
	// NewPolicy returns the policy state for one run. It must not modify the Config: runs are concurrent.
	NewPolicy(env Environment) Policy
}

// An Explainer is a Config that can list its effective settings, with no workload.
type Explainer interface {
	// ExplainSettings lays out the queues with defaults filled in. The cluster is nil if it is not known.
	ExplainSettings(cluster *model.Cluster) []model.ReportCell
}

// A Sizer is a Config that sets its own capacity, as a serverless one does.
type Sizer interface {
	// SizeCluster is the cluster that the config runs on in place of the given one.
	SizeCluster(cluster model.Cluster) model.Cluster
}

// IsSelfSizing reports whether config sets its own capacity, so that it runs on no cluster of the scenario.
func IsSelfSizing(config Config) bool {
	return NewCandidate("", model.Cluster{}, config).Cluster.Nodes > 0
}

// A ModeConverter is a Config whose mode key selects among sets of settings that exclude each other.
type ModeConverter interface {
	// ConvertMode returns the nearest valid config in the named mode, with a warning for each limit that it
	// drops and each value that it assumes. It does not modify the receiver. The error is for an unknown mode.
	ConvertMode(mode string) (Config, diagnostic.List, error)
}

// An Inheritor is a Config with settings that its vendor's files do not hold, such as the users that a
// recording puts in each pool.
type Inheritor interface {
	// InheritSettings copies those settings from baseline into a config that was just read from such files.
	// original is what the baseline's own files state, or nil. Both have the type of the receiver.
	InheritSettings(baseline, original Config)
}

// A Namer is a Config with queues or pools that exist, or have a name, without being stated.
type Namer interface {
	// WithDefaultNames returns an equivalent config that states them, so that a setting's key can name them.
	WithDefaultNames() Config
}

// A Candidate is a config on a cluster.
type Candidate struct {
	Name    string
	Cluster model.Cluster
	Config  Config
	// Changes alter the workload under this candidate only. It is nil if there are none.
	Changes *workload.Changes
}

// NewCandidate returns config on cluster, or on the cluster that config sizes itself if it is a Sizer.
func NewCandidate(name string, cluster model.Cluster, config Config) Candidate {
	if sizer, ok := config.(Sizer); ok {
		cluster = sizer.SizeCluster(cluster)
	}
	return Candidate{Name: name, Cluster: cluster, Config: config}
}

// ListChanges returns the workload changes of c.
func (c Candidate) ListChanges() workload.Changes {
	return generic.GetOrDefault(c.Changes, nil)
}

// A NameNormalizer is a Config in which a queue's name has several spellings.
type NameNormalizer interface {
	// NormalizeQueueName returns one text for all the spellings of name.
	NormalizeQueueName(name string) string
}

// A LabelReader is a Config that may route by Profile.QueryGroup. Any other Config must ignore that field.
type LabelReader interface {
	// NewLabelFilter returns a predicate for whether a profile may be treated differently without its QueryGroup.
	NewLabelFilter() func(*model.Profile) bool
}

// NewLabelFilter returns a predicate for whether any of configs may treat a profile differently without its QueryGroup.
func NewLabelFilter(configs ...Config) func(*model.Profile) bool {
	var filters []func(*model.Profile) bool
	for _, config := range configs {
		if reader, ok := config.(LabelReader); ok {
			filters = append(filters, reader.NewLabelFilter())
		}
	}
	return func(p *model.Profile) bool {
		return slices.ContainsFunc(filters, func(isRead func(*model.Profile) bool) bool { return isRead(p) })
	}
}
