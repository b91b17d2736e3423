// Package reports formats each command's result as sentences, tables, JSON and charts. Packages render and chart
// write those in each file format.
package reports

import (
	"cmp"
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/calibrate"
	"wlmsim/model/textfmt"
	"wlmsim/reports/render"
	"wlmsim/sim"
	"wlmsim/sim/study"
)

// A studyReport is an evaluation with the data that all of its reports share.
type studyReport struct {
	*study.Evaluation
	Name string
	// Configs are all of the scenario's, simulated or not. Their order gives each its colour.
	Configs []sim.Candidate
	// Notes precede the other assumptions.
	Notes []string
}

func newStudyReport(e *study.Evaluation) *studyReport {
	return &studyReport{e, e.Scenario.Name, e.Scenario.Candidates, e.Notes}
}

// getTitle names the scenario and what was simulated.
func (s *studyReport) getTitle() string {
	replications := textfmt.FormatPlural(s.Replications, "replication")
	if s.Replications > 1 {
		replications += " (counts are their total)"
	}
	return fmt.Sprintf("%s: %v of arrivals%s, %s, seed %d", s.Name, s.Load.Duration-s.Scenario.GetWindowStart(), s.formatWindow(),
		replications, s.Seed)
}

// addAssumptions adds the section on what the answer depends on.
func (s *studyReport) addAssumptions(report *render.Report) {
	var points []string
	addPoint := func(point string) {
		if !slices.Contains(points, point) {
			points = append(points, point)
		}
	}
	for _, r := range s.Results {
		clusterModel := s.Model.ApplyToCluster(r.Cluster)
		if clusterModel.Sharing == model.Ideal {
			addPoint("Running queries divide the cores evenly, with no other overhead (model.sharing).")
		} else {
			addPoint(fmt.Sprintf("Running queries slow each other with contention %s and coherency %s (model.contention, model.coherency).",
				textfmt.FormatNumber(clusterModel.Contention), textfmt.FormatNumber(clusterModel.Coherency)))
		}
		if isResized := r.Cluster.CountWorkers() != s.Model.Base.CountWorkers(); isResized && s.Replay != nil && s.Replay.Replay.LatencyLevels != nil {
			addPoint(fmt.Sprintf("On another cluster size, %v of each recorded query does not scale (model.serial).", calibrate.FixedLatency))
		} else if isResized && clusterModel.Serial > 0 {
			addPoint(fmt.Sprintf("On another cluster size, %s of a query's time does not scale (model.serial).", textfmt.FormatPercent(clusterModel.Serial)))
		}
		if r.Total.Spilled > 0 {
			addPoint("A spill costs the time to write and read it at the disks' bandwidth, times " +
				textfmt.FormatNumber(clusterModel.SpillCost) + " (model.spill_cost).")
		}
		for _, assumption := range r.Layout.Assumptions {
			addPoint(assumption)
		}
	}
	workload, omitted := summarizeWorkload(&s.Load, s.Warmup-s.Scenario.GetWindowStart())
	if len(s.Load.Classes) > 0 || cmp.Or(s.Load.Scale, 1) != 1 {
		report.AddSummary(func() { report.AddParagraph(workload) })
	}
	report.AddAssumptions(slices.Concat([]string{workload}, s.Notes, mergeAssumptions(points))...)
	report.AddDetail(func() { report.AddList(omitted...) })
}
