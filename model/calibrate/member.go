package calibrate

import (
	"context"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// A Perturbation sets the quantities that a recording leaves uncertain.
type Perturbation struct {
	// Name describes the member to users.
	Name string
	// Contention, Coherency, SpillCost and ScalingExponent multiply those of the model.
	Contention, Coherency, SpillCost, ScalingExponent float64
	// AddedCoherency is added after that, as a share of the contention.
	AddedCoherency float64
	// MaxNeedShare bounds a memory need as a share of the recorded grant, if the recording has no spill data.
	MaxNeedShare float64
	// CensoredFactor is the work of a stopped query over what it had done, if no similar query ran longer.
	CensoredFactor float64
}

// Central changes nothing. A stopped query was half done, which is the median for heavy-tailed run times.
var Central = Perturbation{Contention: 1, Coherency: 1, SpillCost: 1, ScalingExponent: 1, MaxNeedShare: 0.25, CensoredFactor: 2}

// DeriveMember returns a calibration of the same recording under p. It derives its own work, so that it
// reproduces the recording as c does.
func (c *Calibration) DeriveMember(ctx context.Context, p Perturbation) (*Calibration, error) {
	member := c.perturbModel(p)
	unscaled := p
	unscaled.Name, unscaled.ScalingExponent = "", 1
	member.IsSizeOnly = unscaled == Central
	if member.IsSizeOnly && len(c.Options.Sets) == 0 && c.Options.Cluster.CountWorkers() == c.Model.Base.CountWorkers() {
		return member, nil
	}
	return member, member.rederiveQueries(ctx, p)
}

// perturbModel returns a shallow copy of c with p applied to its Model.
func (c *Calibration) perturbModel(p Perturbation) *Calibration {
	member, base := *c, c.Model.ApplyToCluster(c.Model.Base)
	member.Name = p.Name
	member.Model.Contention, member.Model.SpillCost = new(base.Contention*p.Contention), new(base.SpillCost*p.SpillCost)
	member.Model.Coherency = new(base.Coherency*p.Coherency + base.Contention*p.AddedCoherency)
	member.Model.ScalingExponent = new(generic.GetOrDefault(c.Model.ScalingExponent, 1) * p.ScalingExponent)
	return &member
}

// rederiveQueries replaces Replay with a copy whose Works and Needs follow from Model and p.
func (c *Calibration) rederiveQueries(ctx context.Context, p Perturbation) error {
	recording := c.Replay.Recording
	d := &calibrator{Recording: recording, Options: c.Options, perturbation: p}
	d.Model = c.Model
	d.result = Calibration{
		Replay: c.Replay,
		Model:  c.Model, Options: c.Options, cancelledWork: map[int]model.Time{},
	}
	if err := d.runSteps(ctx, d.indexClasses, d.resolveClusterSizes, d.estimateGrants, d.computeUncontendedTimes, d.subtractSpills); err != nil {
		return err
	}
	c.Replay, c.cancelledWork = new(*c.Replay), d.result.cancelledWork
	c.Replay.Works = d.works
	if p.MaxNeedShare != Central.MaxNeedShare && !c.SpillsRecorded {
		c.Replay.Needs = make([]model.Bytes, len(recording.Rows))
		for i, need := range d.iterateNeeds {
			if c.Replay.Needs[i] = need; c.isNeedScalable(&recording.Rows[i]) {
				c.Replay.Needs[i] = c.Replay.Queries[i].Memory
			}
		}
	}
	return nil
}
