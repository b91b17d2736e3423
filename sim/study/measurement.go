package study

import (
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
)

// A Measurement is the evidence that would narrow a prediction most.
type Measurement uint8

// The measurements.
const (
	MeasureContention Measurement = iota
	MeasureClusterSize
	MeasureCensoredWork
	MeasureMemoryNeeds
	MeasureConstants
)

// chooseMeasurement returns the Measurement of the first model input that r depends on and the recording does not identify.
func (x *Experiment) chooseMeasurement(r *Result) Measurement {
	recorded, replayed := x.Replay.Input.Candidate.Cluster, &x.Replay.Score.Total.Predicted
	const materialShare = 0.001
	switch {
	case r.Cluster.CountWorkers() != recorded.CountWorkers() || hasOtherProcessor(r.Cluster, recorded):
		return MeasureClusterSize
	case x.Replay.Rows.Censored > 0 && r.Total.GetShare(r.Total.CountFailed()) < replayed.GetFailedShare()-materialShare:
		return MeasureCensoredWork
	case len(x.listUnidentifiedConstants(r.Candidate)) > 0:
		return MeasureConstants
	case !x.Replay.SpillsRecorded && r.Total.GetShare(r.Total.Spilled) > float64(replayed.Spilled)/float64(replayed.Arrived)+materialShare:
		return MeasureMemoryNeeds
	}
	return MeasureContention
}

// GetMeasurement returns the evidence that would resolve an Unknown difference between base and other.
func GetMeasurement(base, other *Result) Measurement {
	switch {
	case hasOtherProcessor(base.Cluster, other.Cluster):
		return MeasureClusterSize
	case other.Members == nil:
		return base.Measurement
	}
	return other.Measurement
}

// hasOtherProcessor reports whether a and b have node types of different families. The family is the part of the
// name before the dot, without the leading capacity of a serverless type.
func hasOtherProcessor(a, b model.Cluster) bool {
	familyA, _, _ := strings.Cut(strings.TrimLeft(a.NodeType, "0123456789"), ".")
	familyB, _, _ := strings.Cut(strings.TrimLeft(b.NodeType, "0123456789"), ".")
	return familyA != familyB && familyA != "" && familyB != ""
}

// checkProcessors warns if a result is on another node family than the one on which work is measured.
func (x *Experiment) checkProcessors(results []*Result) (warnings diagnostic.List) {
	if i := slices.IndexFunc(results, func(r *Result) bool { return hasOtherProcessor(r.Cluster, x.Model.Base) }); i >= 0 {
		warnings.AddWarning(diagnostic.Extrapolation, "",
			"%q runs on %s, and work is measured on %s. The model knows nothing of a core's speed, and takes the two to be equal; "+
				"time some queries on both.", results[i].Name, results[i].Cluster.NodeType, x.Model.Base.NodeType)
	}
	return warnings
}
