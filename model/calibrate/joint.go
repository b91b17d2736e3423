package calibrate

import (
	"context"
	"errors"
	"math"

	"wlmsim/model/generic"
)

// FitJointly returns c adjusted so that a template has the same work in second, a recording under another
// config that was calibrated with the same Model.Base. If the cluster sizes differ it fits the scaling
// exponent, and otherwise the contention.
func (c *Calibration) FitJointly(ctx context.Context, second *Calibration) (*Calibration, error) {
	// The speed of one cluster differs by about gapStdDev from day to day. The priors are on the logarithms.
	const rounds, step, gapStdDev = 3, 0.05, 0.05
	isResized := c.Options.Cluster.CountWorkers() != second.Options.Cluster.CountWorkers()
	priorStdDev, isStated := 0.2, c.Options.Model.Contention != nil
	if isResized {
		priorStdDev, isStated = 0.4, c.Options.Model.ScalingExponent != nil
	}
	if isStated {
		return c, nil
	}
	aligned := second.alignModel(c)
	deriveCalibration := func(from *Calibration, logFactor float64) (*Calibration, error) {
		p := Central
		if isResized {
			p.ScalingExponent = math.Exp(logFactor)
		} else {
			p.Contention = math.Exp(logFactor)
		}
		derived := from.perturbModel(p)
		return derived, derived.rederiveQueries(ctx, p)
	}
	measureGap := func(logFactor float64) (float64, error) {
		a, errA := deriveCalibration(c, logFactor)
		b, errB := deriveCalibration(aligned, logFactor)
		if err := errors.Join(errA, errB); err != nil {
			return 0, err
		}
		return computeWorkGap(a, b)
	}
	logFactor := 0.0
	for range rounds { // Gauss-Newton
		gap, err := measureGap(logFactor)
		if err != nil {
			return nil, err
		}
		shifted, err := measureGap(logFactor + step)
		if err != nil {
			return nil, err
		}
		slope, priorWeight := (shifted-gap)/step, gapStdDev*gapStdDev/(priorStdDev*priorStdDev)
		logFactor = min(1, max(-1, logFactor-(slope*gap+priorWeight*logFactor)/(slope*slope+priorWeight)))
	}
	result, err := deriveCalibration(c, logFactor)
	if err != nil {
		return nil, err
	}
	result = result.cloneQueries()
	for i, work := range result.Replay.Works {
		result.Replay.Queries[i].Work = work
	}
	result.Replay.Works = nil
	result.Fit.HasSecondRecording, result.Fit.IsScalingFitted = true, isResized
	return result, nil
}

// alignModel returns c with the model of other, and its intensities for the templates of the same name.
func (c *Calibration) alignModel(other *Calibration) *Calibration {
	aligned := new(*c)
	aligned.Replay = new(*c.Replay)
	aligned.Model, aligned.Replay.Intensities = other.Model, nil
	if other.Replay.Intensities != nil {
		byName := map[string]int{}
		for i, name := range other.Replay.Recording.Templates {
			byName[name] = i
		}
		for _, name := range c.Replay.Recording.Templates {
			aligned.Replay.Intensities = append(aligned.Replay.Intensities, other.Replay.Intensities[byName[name]])
		}
	}
	return aligned
}

// computeWorkGap returns the logarithm of the ratio of the work in b to the work in a, for equal numbers of each template
// that both have. Rows with no template are matched by class.
func computeWorkGap(a, b *Calibration) (float64, error) {
	type sums struct{ work, count [2]float64 }
	var totals []sums
	indexByKey := map[[2]string]int{}
	for side, c := range []*Calibration{a, b} {
		recording := c.Replay.Recording
		for i := range recording.Rows {
			if row := &recording.Rows[i]; needsCalibration(row) && isUncensored(row) {
				key := [2]string{recording.Profiles[row.Profile].Class, recording.Templates[row.Template]}
				if _, found := indexByKey[key]; !found {
					indexByKey[key], totals = len(totals), append(totals, sums{})
				}
				total := &totals[indexByKey[key]]
				total.work[side] += float64(c.Replay.Works[i])
				total.count[side]++
			}
		}
	}
	var work [2]float64
	for _, total := range totals {
		if count := min(total.count[0], total.count[1]); count > 0 {
			work[0], work[1] = work[0]+total.work[0]*count/total.count[0], work[1]+total.work[1]*count/total.count[1]
		}
	}
	if gap := math.Log(work[1] / work[0]); generic.IsFinite(gap) {
		return gap, nil
	}
	return 0, errors.New("trace.second has no completed query of the same class and template; import both recordings with the same options")
}
