// Package calibrate converts a recording into queries that can be replayed.
//
// A recorded run time includes contention and spill, so replaying it as work would slow every query twice. The
// start and end times give the concurrent queries, and the contention model gives the speed of each. The integral
// of that speed over a run is its uncontended time, and its work is that time minus the cost of its spill. The
// model's parameters minimise the variance within each template: see likelihood.go.
package calibrate

import (
	"cmp"
	"context"

	"wlmsim/model"
	"wlmsim/model/workload"
)

// Options holds the inputs of a calibration other than the recorded rows.
type Options struct {
	// Model is the scenario's contention model. Its nil parameters are fitted.
	Model model.ContentionModel
	// Cluster is the one that the recording was made on.
	Cluster model.Cluster
	// Sets gives the size of the groups of each queue that has its own, and does not run on Cluster.
	Sets map[string]model.Cluster
	// Grants has the recorded config's Grant for each profile.
	Grants []Grant
	// Slots is the memory of one slot in each of that config's queues that has a fixed number.
	Slots map[string]model.Bytes
}

// A Grant is the memory and the processor weight that a config assigns to one query.
type Grant struct {
	// MinMemory and MaxMemory are the grants of a query with a small and a large memory need. They differ only if the
	// engine sizes grants by need, and Pool is then the memory that all running queries share.
	MinMemory, MaxMemory, Pool model.Bytes
	// Weight and Width are as in a model.RateClass.
	Weight, Width float64
	// WeightSteps are the changes of its weight as it runs, in order.
	WeightSteps []WeightStep
	Queue       string
	// needs has the minimum and the maximum need that the config is known to send to each set of groups.
	needs map[string][2]model.Bytes
}

// AddReachableNeed records that the config routes need to set. Calls must be in ascending order of need.
func (g *Grant) AddReachableNeed(set string, need model.Bytes) {
	if g.needs == nil {
		g.needs = map[string][2]model.Bytes{}
	}
	g.needs[set] = [2]model.Bytes{cmp.Or(g.needs[set][0], need), need}
}

// WeightStep is the weight of a query from when it has run for some time.
type WeightStep struct {
	After  model.Time
	Weight float64
}

// getWeight returns the weight after the first steps of WeightSteps.
func (g *Grant) getWeight(steps int16) float64 {
	if steps == 0 {
		return g.Weight
	}
	return g.WeightSteps[steps-1].Weight
}

// NewWholeClusterGrant returns the default grant: all the memory of cluster.
func NewWholeClusterGrant(cluster model.Cluster) Grant {
	memory := model.Bytes(cluster.Nodes) * cluster.Memory
	return Grant{MinMemory: memory, MaxMemory: memory, Pool: memory, Weight: 1, Width: 1}
}

// Calibration is a recording with estimated work and memory, and the statistics of that estimation.
type Calibration struct {
	// Name is empty for the central estimate, and describes any other member of the ensemble.
	Name string
	// IsSizeOnly is true of a member that predicts as the central estimate does on the base cluster.
	IsSizeOnly bool
	Replay     *workload.Replay
	// Model is Options.Model with the fitted parameters set.
	Model model.ContentionModel
	Fit   Fit
	// PeakConcurrency is the most queries that the recording shows running at once on one cluster.
	PeakConcurrency int
	// SpillsRecorded is true if the recording has spills or needs at all, and MemoryEvidence that they
	// give the need of nearly every query, so that smaller grants can be judged.
	SpillsRecorded, MemoryEvidence bool
	// NeedScale is the factor that was put on estimated needs, or zero.
	NeedScale float64
	Rows      RowCounts

	// Options are those that it was fitted under.
	Options Options

	// setByQueue names the set of groups, if any, that each recorded queue stands for.
	setByQueue []string
	// cancelledWork has the work that each cancelled row had done.
	cancelledWork map[int]model.Time
}

// RowCounts counts rows by where their work and memory came from.
type RowCounts struct {
	// Timed rows have a run time, and Imputed rows use the median of similar rows. Censored rows stopped early, so
	// their time is a lower bound. Abandoned rows were cancelled by their users.
	Timed, Imputed, Censored, Abandoned int
	// Spilled rows had a spill cost subtracted, and Drawn rows have a randomly drawn memory need.
	Spilled, Drawn int
	// Run and Work are the totals of the timed rows, in microseconds.
	Run, Work float64
}

// FitRecording fits the model to a recording, and gives every row its work and its need of memory.
func FitRecording(ctx context.Context, recording *model.Recording, options Options) (*Calibration, error) {
	c := &calibrator{Recording: recording, Options: options, perturbation: Central}
	c.result = Calibration{
		Replay: &workload.Replay{Recording: recording}, Model: options.Model, Options: options,
		cancelledWork: map[int]model.Time{},
	}
	if err := c.runSteps(ctx, c.indexClasses, c.resolveClusterSizes, c.estimateGrants, c.fitModel, c.computeUncontendedTimes, c.assignLatencies, c.subtractSpills); err != nil {
		return nil, err
	}
	queries := make([]model.Query, len(recording.Rows))
	for i, need := range c.iterateNeeds {
		queries[i] = model.Query{Arrival: c.Rows[i].Arrival, Work: c.works[i], Memory: need, ID: uint64(i), Profile: c.Rows[i].Profile}
	}
	c.result.Replay.Queries = queries
	result := c.result
	return &result, nil
}

// runSteps runs steps in order, and then imputes the work that they leave unknown.
func (c *calibrator) runSteps(ctx context.Context, steps ...func()) error {
	for _, step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		step()
	}
	return c.fillWork()
}

type calibrator struct {
	perturbation Perturbation

	*model.Recording
	Options
	clusterSizes
	works  []model.Time // by row
	result Calibration

	classByProfile    []int32
	classes           []string
	grantByProfile    []model.Bytes // the estimated grant
	slotMemoryByQueue []model.Bytes // by recorded queue; zero if it has no slots
}

func (c *calibrator) indexClasses() { c.classByProfile, c.classes = model.IndexClasses(c.Profiles) }

// needsCalibration reports whether a row's work must come from its run time.
func needsCalibration(row *model.Row) bool {
	return row.Work == model.Unknown && row.Run != model.Unknown
}

// isUncensored reports whether the run time of row covers all of its work.
func isUncensored(row *model.Row) bool { return row.Outcome == model.Completed && !row.Failed }
