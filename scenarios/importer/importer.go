// Package importer makes a scenario of a vendor's exports. It gives a recording's queries their
// classes and routes, and infers the config that produced it if none is given.
package importer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/history"
	"wlmsim/scenarios/trace"
	"wlmsim/sim"
)

// TraceFile is the name of the trace beside an imported scenario.
const TraceFile = "trace.csv"

// A Request is what the user gave: a recording, a config, or both.
type Request struct {
	// Trace is changed: its profiles gain classes and routes.
	Trace *trace.Reading
	WLM   *dialect.ParseResult
	// Cluster holds the fields that were given, if any.
	Cluster model.Cluster
	Members Members
	Classes ClassMap
	// IsAnonymous keeps the names of the recording's users out of the config.
	IsAnonymous bool
}

// An Import is a scenario, with what was assumed to make it.
type Import struct {
	File scenarios.File
	// Cluster has every figure filled in.
	Cluster model.Cluster
	// IsInferred marks a config that was derived from the recording.
	IsInferred bool
	Notes      []string
	Warnings   diagnostic.List
	// Original holds the files that the config's original key names.
	Original []dialect.File

	clusterComment string
}

// AssumedNodes substitutes for a cluster's size when nothing states it.
const AssumedNodes = 4

// The assumed hardware of a node, for a vendor that has no default node type.
const (
	assumedCores  = 16
	assumedMemory = 128 * model.GiB
)

// BuildImport makes the scenario.
func BuildImport(ctx context.Context, r Request) (*Import, error) {
	im := &Import{IsInferred: r.WLM == nil}
	config := scenarios.Config{Name: "current"}
	if r.WLM != nil {
		config.Engine, config.Settings = r.WLM.Engine, r.WLM.Config
		im.Notes, im.Warnings = r.WLM.Notes, r.WLM.Warnings
		config.Original = im.storeOriginal(r.WLM.Original)
	}
	if r.Trace != nil {
		if engine := r.Trace.Source.Engine; r.WLM != nil && engine != "" && engine != config.Engine {
			return nil, fmt.Errorf("the recording is %s, but the config is for %s; import the recording with its own config or none, "+
				"and add the other to the scenario afterwards", r.Trace.Source.Name, config.Engine)
		}
		im.Warnings = append(im.Warnings, r.Trace.Warnings...)
		im.routeProfiles(r, &config)
		im.File.Trace = &scenarios.Trace{File: TraceFile, RecordedUnder: config.Name}
	}
	im.File.Name, im.File.Configs = config.Engine, []scenarios.Config{config}
	if r.Trace != nil && !r.Trace.Start.IsZero() {
		im.File.Name += "-" + r.Trace.Start.Format(time.DateOnly)
	}
	im.chooseCluster(r, config)
	return im, im.validateScenario(ctx, r)
}

// routeProfiles gives the recording's profiles their classes, and sends each to its recorded queue.
func (im *Import) routeProfiles(r Request, config *scenarios.Config) {
	rec := history.NewRecording(r.Trace)
	rec.IsInferred, rec.IsAnonymous = im.IsInferred, r.IsAnonymous
	if !rec.HasStatementTypes && !rec.Source.IsOwnFormat() {
		im.Notes = append(im.Notes, "The export does not say what kind each statement is, so all are taken for SELECTs, "+
			"which timeouts and scaling treat differently from writes.")
	}
	r.Members.applyTo(rec)
	usesDefaultClasses := len(r.Classes) == 0 && !r.IsAnonymous && hasStatementClasses(rec)
	if usesDefaultClasses {
		assignDefaultClasses(rec)
	}
	r.Classes.applyTo(rec)
	vendor := scenarios.GetDialect(cmp.Or(config.Engine, r.Trace.Source.Engine))
	cluster, _ := completeCluster(r, vendor)
	rec.Cluster, _ = model.Cluster{}.ApplyOverride(cluster, scenarios.ListNodeTypes()) // validateScenario reports its errors
	if im.IsInferred {
		if r.IsAnonymous {
			rec.AnonymizeSenders()
		}
		rec.Warnings.AddWarning(diagnostic.AssumedValue, "", "the config is inferred from the recording, which shows no memory shares and only "+
			"the limits that were reached; give the real one with --wlm before you rely on a comparison")
		config.Name, config.Engine, config.Settings = "inferred", vendor.Engine, vendor.InferConfig(rec)
	}
	recordedNames := slices.Clone(rec.Queues)
	if message := rec.DescribeMisrouted(vendor.RouteHistory(rec, config.Settings)); message != "" && !im.IsInferred {
		rec.Warnings.AddWarning(diagnostic.RoutingMismatch, "", "%s", message)
	}
	if usesDefaultClasses {
		renameQueueClasses(rec, recordedNames)
	}
	im.Notes, im.Warnings = append(im.Notes, rec.Notes...), append(im.Warnings, rec.Warnings...)
}

// completeCluster fills in the fields that were not given, and returns the flags that would set them.
func completeCluster(r Request, vendor *dialect.Dialect) (c model.Cluster, missingFlags []string) {
	c = r.Cluster
	if r.WLM != nil {
		c.Nodes = cmp.Or(c.Nodes, r.WLM.Cluster.Nodes)
		if c.Cores == 0 {
			c.NodeType = cmp.Or(c.NodeType, r.WLM.Cluster.NodeType)
		}
	}
	if c.Nodes == 0 && r.Trace != nil {
		c.Nodes = r.Trace.ClusterSize
		if r.Trace.IsClusterSizeEstimated {
			missingFlags = append(missingFlags, "--nodes")
		}
	}
	if c.Nodes == 0 {
		c.Nodes, missingFlags = AssumedNodes, append(missingFlags, "--nodes")
	}
	switch {
	case c.NodeType != "" || c.Cores > 0 && c.Memory+c.WLMMemory > 0:
	case vendor.DefaultNodeType != "":
		c.NodeType, missingFlags = vendor.DefaultNodeType, append(missingFlags, "--node-type")
	default:
		c.Cores = cmp.Or(c.Cores, assumedCores)
		c.Memory = cmp.Or(c.Memory, max(c.WLMMemory, assumedMemory))
		missingFlags = append(missingFlags, "--cores", "--memory")
	}
	return c, missingFlags
}

func (im *Import) chooseCluster(r Request, config scenarios.Config) {
	vendor := scenarios.GetDialect(config.Engine)
	c, missingFlags := completeCluster(r, vendor)
	im.File.Cluster = c
	im.Cluster, _ = model.Cluster{}.ApplyOverride(c, scenarios.ListNodeTypes()) // validateScenario reports its errors
	if vendor.DescribeSizing != nil {
		im.clusterComment = vendor.DescribeSizing(config.Settings)
	}
	if im.clusterComment != "" {
		im.Cluster = sim.NewCandidate(config.Name, im.Cluster, config.Settings).Cluster
	} else if missingFlags != nil {
		im.clusterComment = "Assumed, since the export does not say. Put the real figures here: memory per slot, spills and cost depend on them."
		im.Warnings.AddWarning(diagnostic.AssumedValue, "",
			"the cluster is assumed to be %v; give the real one with %s, or edit [cluster]", im.Cluster, textfmt.JoinList(missingFlags))
	}
}

// validateScenario reads the scenario back, without its trace, so that nothing is written that would not run.
func (im *Import) validateScenario(ctx context.Context, r Request) error {
	file := im.File
	file.Trace = nil
	if _, err := scenarios.ParseScenario(ctx, "the scenario", file.EncodeTOML(), scenarios.Overrides{}); err != nil {
		return fmt.Errorf("%w\nnothing was written, as the config does not fit %v; check the flags that describe the cluster",
			err, im.Cluster)
	}
	if r.Trace == nil {
		return nil
	}
	for _, d := range file.Configs[0].Settings.ValidateSettings(im.Cluster, r.Trace.Profiles) {
		if d.Severity == diagnostic.Error {
			return fmt.Errorf("the config does not fit the recording: %s: %s", d.Key, d.Message)
		}
	}
	return nil
}

// LoadScenario returns the imported scenario with recording as its trace.
func (im *Import) LoadScenario(ctx context.Context, recording *model.Recording) (*scenarios.Scenario, error) {
	return scenarios.ParseScenario(ctx, "the scenario", im.File.EncodeTOML(), scenarios.Overrides{Recording: recording})
}

// UseSynthesized replaces the scenario with one whose classes were fitted to the recording.
func (im *Import) UseSynthesized(file *scenarios.File, warnings diagnostic.List) {
	im.File, im.Warnings = *file, slices.Concat(im.Warnings, warnings)
	// The original files hold comments, tags and parameters that are not to be shared.
	im.Original, im.File.Configs = nil, slices.Clone(file.Configs)
	im.File.Configs[0].Original = nil
	im.Notes = append(im.Notes,
		"The scenario has no trace, but [[workload]] classes fitted to it. It keeps the names of classes and queues, "+
			"and the users, groups and labels that the config routes by; read it before you share it.")
}

const workloadExample = `
# To simulate this config, import it again with a recording, or put duration = "8h" at the top of
# this file and describe the load:
#
# [[workload]]
# name = "adhoc"    # also its user group
# rate = "120/h"
# work = { dist = "lognormal", mean = "20s", cv = 1.5 }
`

// FormatScenario returns the scenario file, with comments on what was assumed.
func (im *Import) FormatScenario() []byte {
	text := append([]byte{'\n'}, im.File.EncodeTOML()...)
	insertComment := func(header string, lines ...string) {
		text = bytes.Replace(text, []byte("\n"+header+"\n"), []byte("\n# "+strings.Join(lines, "\n# ")+"\n"+header+"\n"), 1)
	}
	if im.clusterComment != "" {
		insertComment("[cluster]", im.clusterComment)
	}
	const nextStepHint = "To try a change, add a [[config]] that extends this one, and run wlmsim compare."
	if im.IsInferred {
		insertComment("[[config]]", "Inferred from the recording, not read from the warehouse: each limit is the concurrency seen,",
			"and memory is at its defaults. Check it, or import again with --wlm.", nextStepHint)
	} else {
		insertComment("[[config]]", nextStepHint)
	}
	if im.File.Trace == nil && im.File.Workload == nil {
		text = append(text, workloadExample...)
	}
	return append([]byte("# Written by wlmsim import.\n"), text...)
}
