package scenarios

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// isCausedBy reports whether d is only a consequence of one of decodeErrors.
func isCausedBy(d diagnostic.Diagnostic, decodeErrors diagnostic.List) bool {
	const maxComparedCount = 100 // keeps the time linear in the number of diagnostics
	return slices.ContainsFunc(decodeErrors[:min(len(decodeErrors), maxComparedCount)], func(decodeError diagnostic.Diagnostic) bool {
		scope := decodeError.Key
		for _, discriminator := range []string{".dist", ".mode", ".engine"} {
			scope = strings.TrimSuffix(scope, discriminator)
		}
		isMisspelledKey := d.Code == diagnostic.MissingValue && decodeError.Suggestion != "" && d.Key == diagnostic.JoinKey(diagnostic.GetParentKey(decodeError.Key), decodeError.Suggestion)
		replacesRate := strings.HasSuffix(decodeError.Key, ".every") || strings.HasSuffix(decodeError.Key, ".clients")
		return isMisspelledKey || d.Key == scope || strings.HasPrefix(d.Key, scope+".") || replacesRate && d.Key == diagnostic.GetParentKey(decodeError.Key)+".rate"
	})
}

// buildClusters sets Model.Base and Candidates, and validates their clusters.
func (s *Scenario) buildClusters() (diagnostics diagnostic.List) {
	base, baseDiagnostics := model.Cluster{}.ApplyOverride(s.File.Cluster, ListNodeTypes())
	if s.File.Cluster == (model.Cluster{}) {
		diagnostics.AddError(diagnostic.MissingValue, "cluster", "missing; add a [cluster] table with node_type = %q and nodes = 4, or your own figures", GetDialect("").DefaultNodeType)
	} else {
		diagnostics.AddNested("cluster", baseDiagnostics)
	}
	s.Model.Base, s.Candidates = base, nil
	for i, config := range s.File.Configs {
		cluster, clusterDiagnostics := base.ApplyOverride(config.Cluster, ListNodeTypes())
		if !baseDiagnostics.HasErrors() {
			diagnostics.AddNested(diagnostic.JoinIndex("config", i)+".cluster", clusterDiagnostics)
		}
		name := cmp.Or(config.Name, fmt.Sprintf("config %d", i+1))
		s.Candidates = append(s.Candidates, config.buildCandidate(name, cluster))
	}
	if contentionModel := s.File.Model; contentionModel.Sharing == model.Ideal && (contentionModel.Contention != nil || contentionModel.Coherency != nil) {
		diagnostics.AddWarning(diagnostic.NoEffect, "model.sharing", "the ideal model has no contention or coherency, so they have no effect; remove them, or use %q",
			model.USL)
	}
	return diagnostics
}

// buildLoad sets Replications, and validates the workload, the warm-up and the objectives.
func (s *Scenario) buildLoad() diagnostic.List {
	diagnostics := s.Load.ValidateLimits(s.countRecordedQueries())
	s.Replications = cmp.Or(s.File.Replications, defaultReplications)
	if len(s.Load.Classes) == 0 {
		s.Replications = max(1, s.File.Replications)
	}
	if s.Warmup > 0 && s.Warmup >= s.Load.Duration && s.HasWorkload() {
		diagnostics.AddError(diagnostic.InvalidValue, "warmup", "leaves nothing to measure, as arrivals stop at %v; shorten it", s.Load.Duration)
	}
	if !diagnostics.HasErrors() && s.EstimateQueryCount()*float64(s.Replications) > MaxTotalQueries {
		diagnostics.AddError(diagnostic.LimitExceeded, "replications", "%d replications of about %.2g queries are over the limit of %s in all; use fewer",
			s.Replications, s.EstimateQueryCount(), textfmt.FormatCount(MaxTotalQueries))
	}
	_, classes := model.IndexClasses(s.ListProfiles())
	scopes := append(slices.Clone(classes), metrics.Total)
	hasUnpricedCluster := slices.ContainsFunc(s.Candidates, func(c sim.Candidate) bool { return c.Cluster.PricePerHour == nil })
	for i, objective := range s.Objectives {
		if objective.Text != "" && s.HasWorkload() && !slices.Contains(scopes, objective.Scope) {
			diagnostics.AddError(diagnostic.UnknownName, diagnostic.JoinIndex("objectives", i), "no class is named %q; %s", objective.Scope,
				enum.SuggestName(objective.Scope, scopes))
		}
		if objective.Scope == metrics.Total && len(classes) > 1 && slices.Contains(classes, metrics.Total) {
			diagnostics.AddError(diagnostic.Duplicate, diagnostic.JoinIndex("objectives", i),
				"%q means all queries, and is also the name of a class; rename the class, as with wlmsim import --class", metrics.Total)
		}
		if objective.Measure == "cost" && hasUnpricedCluster {
			diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex("objectives", i), "the cluster has no price; give it a price_per_hour")
		}
	}
	return diagnostics
}

func (s *Scenario) validateConfigs() (diagnostics diagnostic.List) {
	if len(s.Candidates) == 0 {
		diagnostics.AddError(diagnostic.MissingValue, "config", "missing; add a [[config]] table with a name and its queues")
	}
	if len(s.Candidates) > maxConfigs {
		diagnostics.AddError(diagnostic.LimitExceeded, "config", "more than the limit of %d configs; use wlmsim sweep for a range of values", maxConfigs)
		return diagnostics
	}
	profiles, seen := s.ListProfiles(), map[string]bool{}
	for i, c := range s.Candidates {
		key := diagnostic.JoinIndex("config", i)
		if seen[c.Name] {
			diagnostics.AddError(diagnostic.Duplicate, key+".name", "another config has this name; rename one")
		}
		seen[c.Name] = true
		diagnostics.AddNested(key, s.validateChanges(c))
		diagnostics.AddNested(key, s.File.Configs[i].ConversionWarnings)
		if s.File.Configs[i].Unconfirmed {
			diagnostics.AddWarning(diagnostic.Lint, key+".unconfirmed", "%s", UnconfirmedNote)
		}
		if c.Config != nil {
			diagnostics.AddNested(key, c.Config.ValidateSettings(fillMissingFields(c.Cluster), profiles))
		}
	}
	return diagnostics
}

// fillMissingFields sets the zero fields of an invalid cluster, so that the configs on it can still be checked.
func fillMissingFields(c model.Cluster) model.Cluster {
	c.Nodes = max(1, c.Nodes)
	c.Cores = max(1, c.Cores)
	c.Slices = max(1, c.Slices)
	c.Memory = cmp.Or(c.Memory, model.TiB)
	return c
}
