package calibrate

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/workload"
)

// This file fits the model to a recording with CPU times. The run time of a query is taken to be
//
//	idle(template) + demand * slowdown(mean load of concurrent queries),  demand = (cpu / workers + overhead) / coreShare
//
// where each concurrent query adds the share of its run time that it spent on the processors.

// cpuParameters are what the CPU times leave unknown.
type cpuParameters struct {
	// coreShare is the share of the cluster's workers that a query gets alone.
	coreShare float64
	// overhead is the time on all workers that the recording omits from each query, such as planning, in microseconds.
	overhead              float64
	contention, coherency float64
}

// A cpuFit holds the state of the fit.
type cpuFit struct {
	*calibrator
	// loads is the time-average load of the concurrent queries, and busyShares each row's own part in that.
	loads, busyShares []float32
	// groups holds the sampled rows of each repeated template, and runWeights the weight of each of its rows in the fit.
	groups       [][]int32
	runWeights   []float64
	workerCounts []float64 // by size index
}

// hasCPUTimes reports whether the rows with a CPU time cover most of the recorded run time.
func (c *calibrator) hasCPUTimes() bool {
	balance := 0.0
	for i := range c.Rows {
		if row := &c.Rows[i]; needsCalibration(row) && row.CPU > 0 {
			balance += float64(row.Run)
		} else if needsCalibration(row) {
			balance -= float64(row.Run)
		}
	}
	return balance > 0
}

// fitCPUModel sets the contention and coherency that the scenario leaves nil, and the ShareLevel of each row.
func (c *calibrator) fitCPUModel() {
	const rounds = 3
	f := &cpuFit{calibrator: c, loads: make([]float32, len(c.Rows)), busyShares: make([]float32, len(c.Rows))}
	for _, size := range c.sizes {
		f.workerCounts = append(f.workerCounts, float64(size.CountWorkers()))
	}
	f.sampleGroups()
	f.assignRunWeights()
	// With CPU times, a contention of 1 is plain time-slicing of the workers.
	prior := cpuParameters{0.7, 0.04 * float64(model.Second), generic.GetOrDefault(c.Model.Contention, 1), generic.GetOrDefault(c.Model.Coherency, 0)}
	p := prior
	for range rounds {
		f.updateLoads(p)
		p = f.minimizeCost(p, prior)
	}
	f.updateLoads(p)
	c.result.Model.Contention, c.result.Model.Coherency = roundParameter(p.contention, 10), new(p.coherency)
	if c.Model.Serial == nil {
		c.result.Model.Serial = new(0.0) // the idle part of each query is what does not scale
	}
	if c.result.Fit.UsesCPU = true; c.Model.Contention == nil {
		if c.result.Fit.Basis = Fitted; c.result.Fit.Runs < minRuns {
			c.result.Fit.Basis = NoRepeats
		}
	}
	c.result.Replay.BusyLevels = f.computeBusyLevels(p)
}

// computeBusyLevels uses the median idle time of a row's template. The row's own would include its noise, and
// so treat a run that was slow by chance as one that contention cannot slow.
func (f *cpuFit) computeBusyLevels(p cpuParameters) []workload.ShareLevel {
	getIdleTime := func(i int) (float64, bool) {
		row := &f.Rows[i]
		return float64(row.Run) - f.getDemand(p, row)*f.getSlowdown(p, int32(i)), hasCPUTime(row)
	}
	idleTimes, levels := newImputer(f.calibrator, hasCPUTime, getIdleTime), make([]workload.ShareLevel, len(f.Rows))
	for i := range f.Rows {
		if idle, isKnown := getIdleTime(i); isKnown {
			if repeats := idleTimes.byTemplate[f.Rows[i].Template]; len(repeats) >= minRepeats {
				idle = getMedian(repeats)
			}
			demand := f.getDemand(p, &f.Rows[i])
			levels[i] = workload.NewShareLevel(demand / (demand + max(0, idle)))
		}
	}
	isCPUTimeMissing := func(row *model.Row) bool { return !hasCPUTime(row) }
	known := newImputer(f.calibrator, isCPUTimeMissing, func(i int) (workload.ShareLevel, bool) { return levels[i], hasCPUTime(&f.Rows[i]) })
	for i := range f.Rows {
		if row := &f.Rows[i]; !hasCPUTime(row) {
			levels[i] = workload.MaxShareLevel
			if similar := known.getValues(row); len(similar) > 0 {
				levels[i] = similar[len(similar)/2]
			}
		}
	}
	return levels
}

func hasCPUTime(row *model.Row) bool { return row.CPU > 0 && row.Run > 0 }

func (f *cpuFit) sampleGroups() {
	byTemplate := map[int32][]int32{}
	for i := 0; i < len(f.Rows); i += 1 + len(f.Rows)/maxRuns {
		if row := &f.Rows[i]; needsCalibration(row) && isUncensored(row) && hasCPUTime(row) && row.Template != 0 && row.Spill <= 0 {
			byTemplate[row.Template] = append(byTemplate[row.Template], int32(i))
		}
	}
	for _, template := range slices.Sorted(maps.Keys(byTemplate)) {
		if group := byTemplate[template]; len(group) >= minRepeats {
			f.groups = append(f.groups, group)
			f.result.Fit.Runs += len(group)
		}
	}
	f.result.Fit.Templates = len(f.groups)
}

// assignRunWeights weights a run by the root of its template's mean CPU time, since short queries are numerous but say
// little of how long ones are slowed. Consecutive runs share their errors, so correlatedRunCount count as one.
func (f *cpuFit) assignRunWeights() {
	const correlatedRunCount = 10
	totalWeight := 0.0
	for _, group := range f.groups {
		meanCPU := 0.0
		for _, i := range group {
			meanCPU += float64(f.Rows[i].CPU) / float64(len(group))
		}
		f.runWeights, totalWeight = append(f.runWeights, math.Sqrt(meanCPU)), totalWeight+math.Sqrt(meanCPU)*float64(len(group))
	}
	floats.Scale(float64(f.result.Fit.Runs)/correlatedRunCount/totalWeight, f.runWeights)
}

// getDemand returns the microseconds that row would spend on the processors alone.
func (f *cpuFit) getDemand(p cpuParameters, row *model.Row) float64 {
	return (float64(row.CPU)/f.workerCounts[f.getSizeIndex(row)] + p.overhead) / p.coreShare
}

func (f *cpuFit) getSlowdown(p cpuParameters, rowIndex int32) float64 {
	clusterModel := model.ClusterModel{Contention: p.contention, Coherency: p.coherency}
	return clusterModel.ComputeSlowdown(float64(f.loads[rowIndex]), 1)
}

// updateLoads makes one step toward the fixed point of busyShares and loads.
func (f *cpuFit) updateLoads(p cpuParameters) {
	for i := range f.Rows {
		if row := &f.Rows[i]; hasCPUTime(row) {
			f.busyShares[i] = float32(min(1, f.getDemand(p, row)*f.getSlowdown(p, int32(i))/float64(row.Run)))
		} else {
			f.busyShares[i] = 1
		}
	}
	type integrator struct {
		at             model.Time
		load, integral float64
	}
	clusters := make([]integrator, f.countClusters())
	f.sweepRuns(f.Rows, func(e sweepEvent) float64 {
		row, share := &f.Rows[e.row], float64(f.busyShares[e.row])
		cluster := &clusters[f.getClusterIndex(row)]
		cluster.at, cluster.integral = e.at, cluster.integral+cluster.load*float64(e.at-cluster.at)
		switch {
		case e.isEnd:
			if cluster.load -= share; !e.isLost {
				f.loads[e.row] = float32(max(0, (cluster.integral-e.virtualStart)/float64(row.Run)-share))
			}
		case e.steps > 0:
			return e.virtualStart
		default:
			cluster.load += share
		}
		return cluster.integral
	})
}

// minimizeCost returns the maximum a posteriori parameters under the current loads.
func (f *cpuFit) minimizeCost(start, prior cpuParameters) cpuParameters {
	maxCoreShare := float64(f.Cluster.Nodes*f.Cluster.Cores) / f.workerCounts[0]
	decodeParameters := func(x []float64) cpuParameters {
		return cpuParameters{
			min(maxCoreShare, prior.coreShare*math.Exp(x[0])), prior.overhead * math.Exp(x[1]),
			generic.GetOrDefault(f.Model.Contention, prior.contention*math.Exp(x[2])), prior.coherency,
		}
	}
	// The priors are lognormal, and the noise of the logarithm of a run time has Student's t distribution.
	const noise = 0.2
	priorStdDevs := []float64{0.5, 1, 0.3}
	var busyTimes, idleTimes []float64
	computeCost := func(x []float64) float64 {
		p, sum := decodeParameters(x), 0.0
		for i := range x {
			sum += x[i] * x[i] / (2 * priorStdDevs[i] * priorStdDevs[i])
		}
		for groupIndex, group := range f.groups {
			busyTimes, idleTimes = busyTimes[:0], idleTimes[:0]
			for _, i := range group {
				busy := f.getDemand(p, &f.Rows[i]) * f.getSlowdown(p, i)
				busyTimes, idleTimes = append(busyTimes, busy), append(idleTimes, float64(f.Rows[i].Run)-busy)
			}
			slices.Sort(idleTimes)
			idle := max(0, getMedian(idleTimes))
			for j, i := range group {
				z := math.Log(float64(f.Rows[i].Run)/(idle+busyTimes[j])) / noise
				sum += f.runWeights[groupIndex] * (tailDegrees + 1) / 2 * math.Log1p(z*z/tailDegrees)
			}
		}
		return sum
	}
	x := []float64{math.Log(start.coreShare / prior.coreShare), math.Log(start.overhead / prior.overhead), math.Log(max(start.contention, 1e-9) / max(prior.contention, 1e-9))}
	// An error means only that FuncEvaluations was reached. result still has the best point.
	result, _ := optimize.Minimize(optimize.Problem{Func: computeCost}, x, &optimize.Settings{FuncEvaluations: 60}, &optimize.NelderMead{SimplexSize: 0.2})
	return decodeParameters(result.X)
}
