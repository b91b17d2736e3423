package workload

import (
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// A ShareLevel is a share from 0 to 1, quantised so that queries have few rate classes. The steps are finest
// near zero, where contention multiplies a small share most.
type ShareLevel uint8

// MaxShareLevel is a share of 1.
const MaxShareLevel ShareLevel = 16

// NewShareLevel returns the level nearest to share.
func NewShareLevel(share float64) ShareLevel {
	return ShareLevel(math.Round(math.Sqrt(min(1, max(0, share))) * float64(MaxShareLevel)))
}

func (l ShareLevel) toShare() float64 {
	return float64(l) * float64(l) / (float64(MaxShareLevel) * float64(MaxShareLevel))
}

// GetIntensity returns the intensity of the row at rowIndex. Its LatencyShare has no effect, and is left zero, unless
// isResized is true: the cluster has another size than the one on which work is measured.
func (r *Replay) GetIntensity(rowIndex int, isResized bool) model.Intensity {
	intensity := model.TypicalIntensity
	if r.Intensities != nil {
		intensity = r.Intensities[r.Recording.Rows[rowIndex].Template]
	}
	if r.BusyLevels != nil {
		intensity.IdleShare = 1 - r.BusyLevels[rowIndex].toShare()
	}
	if isResized && r.LatencyLevels != nil {
		intensity.LatencyShare = r.LatencyLevels[rowIndex].toShare()
	}
	return intensity
}

// GetIntensityFunc returns a function that gives the intensity of a query, or nil if all are typical.
// isResized is as in Replay.GetIntensity.
func (l *Load) GetIntensityFunc(isResized bool) func(*model.Query) model.Intensity {
	isReplayTypical := l.Replay == nil || l.Replay.Intensities == nil && l.Replay.BusyLevels == nil && (!isResized || l.Replay.LatencyLevels == nil)
	if isReplayTypical && !slices.ContainsFunc(l.Classes, func(c Class) bool { return c.CPUShare != nil }) {
		return nil
	}
	firstClassProfile := 0
	if l.Replay != nil {
		firstClassProfile = len(l.Replay.ListProfiles())
	}
	return func(q *model.Query) model.Intensity {
		if int(q.Profile) < firstClassProfile {
			return l.Replay.GetIntensity(int(q.ID%(1<<numberBits)), isResized)
		}
		intensity := model.TypicalIntensity
		intensity.IdleShare = 1 - generic.GetOrDefault(l.Classes[int(q.Profile)-firstClassProfile].CPUShare, 1)
		return intensity
	}
}
