// Package dialect is the interface between a vendor and the rest of scenarios.
package dialect

import (
	"fmt"
	"io/fs"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/history"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
)

// A Dialect is everything that reading and writing one vendor's files needs.
type Dialect struct {
	// Engine is the value of a config's engine key.
	Engine string
	// NewConfig returns empty settings, whose toml tags are the keys of a [[config]] table.
	NewConfig func() sim.Config

	// ConfigDescription names the vendor's config files in help and error messages.
	ConfigDescription string
	// MatchesFile reports whether the content of a file is one of those.
	MatchesFile func(File) bool
	// ReadConfig parses the files of one config. Its error lists every problem with its position.
	ReadConfig func(files []File) (*ParseResult, error)
	// Forms are the formats that WriteConfig can write. The first is the default.
	Forms       []string
	WriteConfig func(target Target, form string) (*Export, error)

	// HistorySources are the views that hold the vendor's query history, in the order in which they are tried.
	HistorySources []*trace.Source
	// HistorySQL holds sql/NAME.sql for each query that wlmsim sql prints. {{days}} stands for --days.
	HistorySQL fs.FS
	// InferConfig derives a config from a history that was imported without one.
	InferConfig func(recording *history.Recording) sim.Config
	// RouteHistory changes the profiles of recording, or config, so that each query reaches its recorded
	// queue. It returns the indices of the profiles that still do not.
	RouteHistory func(recording *history.Recording, config sim.Config) (misrouted []int)

	// NodeTypes may be empty. DefaultNodeType, if not empty, is assumed by an import that states no hardware.
	NodeTypes       model.NodeCatalog
	DefaultNodeType string
	// DescribeSizing, if not nil, returns a comment for [cluster] if config sets its own capacity, or else "".
	DescribeSizing func(config sim.Config) string
}

// A File is a vendor's config file, decoded to UTF-8.
type File struct {
	Path string
	Text []byte
}

// ParseResult is the one config that some files describe.
type ParseResult struct {
	// Engine is the value of the config's engine key.
	Engine string
	Config sim.Config
	// Notes say which defaults were filled in.
	Notes    []string
	Warnings diagnostic.List
	// Original is the WLM part of the files, with no credential or unrelated resource. Import stores it
	// beside the scenario under each file's base name, and Target.Original returns it to the writer.
	Original []File
	// Cluster holds the hardware that the files declare, if any.
	Cluster model.Cluster
	// RetainSettings, if not nil, copies into Config the settings of baseline that deploying these files leaves unchanged.
	// baseline has the type of Config.
	RetainSettings func(baseline sim.Config)
}

// A Target is a config to write, with what it runs on and for.
type Target struct {
	Name     string
	Config   sim.Config
	Cluster  model.Cluster
	Profiles []model.Profile
	// Baseline is the config that it would replace, or nil if that is not known.
	Baseline sim.Config
	// Original is ParseResult.Original of the import that Config derives from, with base names as paths.
	// The writer applies Config to it. If it is empty, the export must state that it is only the WLM part.
	Original []File
}

// NewRollbackError returns the error for a rollback of a target that has neither Original nor Baseline.
func (t *Target) NewRollbackError() error {
	return fmt.Errorf("config %q has no original and no baseline, so there is no state to roll back to; import the current pools with --wlm", t.Name)
}

// An Export is a config in a vendor's format.
type Export struct {
	// Files are ready to paste or save. Their paths are bare names.
	Files []File
	// Notes say what the format cannot hold, and how to apply it.
	Notes []string
}
