package scenarios

import (
	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
)

// rollbackForm is the export form that undoes a change, in the dialects that have one.
const rollbackForm = "rollback"

// A Rollback undoes the deployment of a config.
type Rollback struct {
	dialect.Export
	// RestoresOriginal is true if it restores the imported files, which may differ from the baseline.
	RestoresOriginal bool
}

// ExportChange returns deployed in a form of its vendor, as a change from baseline, which is one of the scenario's configs.
func (s *Scenario) ExportChange(baseline, deployed sim.Candidate, form string) (*dialect.Export, error) {
	index, err := s.FindConfig(baseline.Name)
	if err != nil {
		return nil, err
	}
	target := s.newExportTarget(deployed)
	if GetConfigDialect(baseline.Config) == GetConfigDialect(deployed.Config) {
		if target, err = s.BuildExportTarget(index, deployed); err != nil {
			return nil, err
		}
		if deployed.Name != baseline.Name {
			target.Baseline = baseline.Config
		}
	}
	return ExportConfig(target, form)
}

// ExportRollback returns what undoes a change from baseline, which is one of the scenario's configs, to deployed.
// That is the vendor's rollback form where it applies, and otherwise the export of baseline: a vendor may have
// no such form, or the two configs may be for different engines or services.
func (s *Scenario) ExportRollback(baseline, deployed sim.Candidate) (*Rollback, error) {
	index, err := s.FindConfig(baseline.Name)
	if err != nil {
		return nil, err
	}
	if GetConfigDialect(baseline.Config) == GetConfigDialect(deployed.Config) {
		if export, err := s.ExportChange(baseline, deployed, rollbackForm); err == nil {
			return &Rollback{*export, len(s.findOriginalPaths(index)) > 0}, nil
		}
	}
	export, err := s.ExportChange(baseline, baseline, "")
	if err != nil {
		return nil, err
	}
	return &Rollback{Export: *export}, nil
}
