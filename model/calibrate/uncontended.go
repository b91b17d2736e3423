package calibrate

import (
	"slices"

	"wlmsim/model"
	"wlmsim/model/generic"
)

// clusterState is one recorded cluster during the sweep. As in the engine, each rate class has a virtual clock
// that counts the work done by each of its queries.
type clusterState struct {
	clusterModel  model.ClusterModel
	at            model.Time
	running, peak int
	classes       []*model.RateClass // non-empty, in descending order of weight
	clocks        []*virtualClock    // parallel to classes
	spareClocks   []*virtualClock
	isStarted     bool
}

type virtualClock struct {
	model.RateClass
	virtualTime float64
}

func (cluster *clusterState) advanceTo(now model.Time) {
	if now > cluster.at && cluster.running > 0 {
		// A shorter overlap may be only the rounding of recorded times.
		if now-cluster.at > model.Millisecond {
			cluster.peak = max(cluster.peak, cluster.running)
		}
		cluster.clusterModel.ComputeSpeeds(cluster.classes)
		elapsed := float64(now - cluster.at)
		for _, clock := range cluster.clocks {
			clock.virtualTime += elapsed * clock.Speed
		}
	}
	cluster.at = now
}

func (cluster *clusterState) addQuery(clock *virtualClock) {
	cluster.running++
	if clock.Size++; clock.Size > 1 {
		return
	}
	clock.virtualTime, cluster.clocks, cluster.classes = 0, append(cluster.clocks, clock), append(cluster.classes, &clock.RateClass)
	for i := len(cluster.clocks) - 1; i > 0 && cluster.clocks[i-1].Weight < clock.Weight; i-- {
		cluster.clocks[i-1], cluster.clocks[i], cluster.classes[i-1], cluster.classes[i] = clock, cluster.clocks[i-1], &clock.RateClass, cluster.classes[i-1]
	}
}

func (cluster *clusterState) removeQuery(clock *virtualClock) {
	cluster.running--
	if clock.Size--; clock.Size > 0 {
		return
	}
	cluster.spareClocks = append(cluster.spareClocks, clock)
	i := slices.Index(cluster.clocks, clock)
	for ; i+1 < len(cluster.clocks); i++ {
		cluster.clocks[i], cluster.classes[i] = cluster.clocks[i+1], cluster.classes[i+1]
	}
	cluster.clocks, cluster.classes = cluster.clocks[:i], cluster.classes[:i]
}

// computeUncontendedTimes sets the work of each row that ran to its uncontended time.
func (c *calibrator) computeUncontendedTimes() {
	c.works = make([]model.Time, len(c.Rows))
	// A class key is a weight and a width. Each profile has one for each of its steps, from its first on.
	var classKeys [][2]float64
	firstStepIndices := make([]int, len(c.Grants))
	for i := range c.Grants {
		firstStepIndices[i] = len(classKeys)
		for steps := range int16(len(c.Grants[i].WeightSteps)) + 1 {
			classKeys = append(classKeys, [2]float64{c.Grants[i].getWeight(steps), c.Grants[i].Width})
		}
	}
	keyIndices, classKeys := generic.AssignIDs(classKeys)
	clusters, lost := make([]clusterState, c.countClusters()), map[int32]model.Time{}
	getClock := func(cluster *clusterState, rowIndex int32, steps int16) *virtualClock {
		key := classKeys[keyIndices[firstStepIndices[c.Rows[rowIndex].Profile]+int(steps)]]
		intensity := c.result.Replay.GetIntensity(int(rowIndex), cluster.clusterModel.IsResized())
		for _, clock := range cluster.clocks {
			if clock.Intensity == intensity && clock.Weight == key[0] && clock.Width == key[1] {
				return clock
			}
		}
		if len(cluster.spareClocks) == 0 {
			cluster.spareClocks = append(cluster.spareClocks, new(virtualClock))
		}
		clock := cluster.spareClocks[len(cluster.spareClocks)-1]
		cluster.spareClocks, clock.RateClass = cluster.spareClocks[:len(cluster.spareClocks)-1], cluster.clusterModel.NewRateClass(intensity, key[0], key[1])
		return clock
	}
	c.sweepRuns(c.Rows, func(e sweepEvent) float64 {
		row := &c.Rows[e.row]
		cluster := &clusters[c.getClusterIndex(row)]
		if !cluster.isStarted {
			cluster.clusterModel, cluster.isStarted = c.result.Model.ApplyToCluster(c.sizes[c.getSizeIndex(row)]), true
		}
		cluster.advanceTo(e.at)

		endInterval := func(clock *virtualClock) {
			if uncontendedTime := model.Time(clock.virtualTime - e.virtualStart + 0.5); e.isLost {
				lost[e.row] += uncontendedTime
			} else {
				c.works[e.row] += uncontendedTime
			}
			cluster.removeQuery(clock)
		}
		if e.isEnd {
			endInterval(getClock(cluster, e.row, e.steps))
			return 0
		}
		if e.steps > 0 {
			endInterval(getClock(cluster, e.row, e.steps-1))
		}
		clock := getClock(cluster, e.row, e.steps)
		cluster.addQuery(clock)
		return clock.virtualTime
	})
	// A query that was restarted needed more than its lost attempt did, however quick its last one.
	for i, uncontendedTime := range lost {
		c.works[i] = max(c.works[i], uncontendedTime+uncontendedTime/100)
	}
	for i := range clusters {
		c.result.PeakConcurrency = max(c.result.PeakConcurrency, clusters[i].peak)
	}
	for i := range c.Rows {
		if row := &c.Rows[i]; !needsCalibration(row) {
			c.works[i] = row.Work
		}
	}
}

// computePeakConcurrency returns the most queries that ran at once on one cluster.
func (c *calibrator) computePeakConcurrency() (maxRunning int) {
	running := make([]int, c.countClusters())
	c.sweepRuns(c.Rows, func(e sweepEvent) float64 {
		if n := &running[c.getClusterIndex(&c.Rows[e.row])]; e.isEnd {
			*n--
		} else if e.steps == 0 {
			*n++
			maxRunning = max(maxRunning, *n)
		}
		return 0
	})
	return maxRunning
}
