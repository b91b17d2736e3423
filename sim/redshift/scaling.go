package redshift

import (
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/sim"
)

// maxScalingNodes is the size of the largest cluster that can scale.
const maxScalingNodes = 32

// canScaleQueue reports whether a queue's waiting queries may go to added clusters.
func (c *Config) canScaleQueue(q Queue) bool {
	return c.Mode == Serverless || q.ConcurrencyScaling == ScalingAuto
}

// countAddedClusters returns the most clusters that may run beside the main one.
func (c *Config) countAddedClusters(main model.Cluster) int {
	switch settings := c.Serverless.withDefaults(); {
	case c.Mode == Serverless:
		return max(0, settings.MaxRPU/settings.BaseRPU-1)
	case findScalingObstacle(main) != "" || !slices.ContainsFunc(c.Queues, c.canScaleQueue):
		return 0
	}
	return c.GetMaxScalingClusters()
}

// findScalingObstacle describes why main is ineligible for concurrency scaling, or returns "".
func findScalingObstacle(main model.Cluster) string {
	switch {
	case main.Nodes == 1:
		return "a single-node cluster"
	case main.Nodes > maxScalingNodes:
		return "a cluster of more than 32 nodes"
	case strings.HasPrefix(main.NodeType, "ds2"):
		return "a DS2 cluster"
	}
	return ""
}

// canScale reports whether a scaling cluster can run a kind of query.
func canScale(p *model.Profile, main model.Cluster) bool {
	switch p.Statement {
	case model.Select, model.Unload:
	case model.Analyze, model.Alter, model.DDL, model.Other:
		return false
	default:
		if strings.HasPrefix(main.NodeType, "dc2") {
			return false
		}
	}
	return !p.MainClusterOnly && !p.PythonUDF
}

// concurrencyScaler starts copies of the main cluster while queries that could use one wait, and stops them
// when they have been idle for idleRelease.
type concurrencyScaler struct {
	w                    *wlm
	startup, idleRelease model.Time
	demands              []demand
	// hasBacklog is set when a query finds no capacity on any cluster, and cleared when none waits for one.
	hasBacklog bool
	// activeLimit is one more than the index of the last cluster that is not down.
	activeLimit int32
	meter       usageMeter
	queryCount  int64
}

// A demand is a set of wait lists that compete for the same capacity. One cluster runs clusterCapacity of their queries.
type demand struct {
	waitLists       []int32
	clusterCapacity int
}

func newConcurrencyScaler(w *wlm) *concurrencyScaler {
	settings := w.config.Scaling.withDefaults()
	scaler := &concurrencyScaler{
		w: w, startup: *settings.Startup, idleRelease: *settings.IdleRelease, activeLimit: w.config.countBaseClusters(),
		meter: newUsageMeter(w.config, w.env, len(w.layout.Groups)),
	}
	if w.auto != nil {
		scaler.demands = []demand{{clusterCapacity: w.auto.concurrency}}
	}
	for i, q := range w.config.ListUserQueues() {
		if !w.queues[i].scales {
			continue
		}
		if w.auto == nil {
			scaler.demands = append(scaler.demands, demand{clusterCapacity: q.GetSlotCount()})
		}
		d := &scaler.demands[len(scaler.demands)-1]
		for _, priority := range q.listPriorities() {
			d.waitLists = append(d.waitLists, getWaitList(int32(i), priority, toScaling), getWaitList(int32(i), priority, toScaling|toShortQueue))
		}
	}
	return scaler
}

// tryReserve reserves capacity on the first scaling cluster that has it, so that the others can become idle.
func (scaler *concurrencyScaler) tryReserve(task *sim.Task, r *record, t *sim.PolicyContext) bool {
	if scaler.activeLimit > scaler.meter.firstAdded && !scaler.meter.isDisabled(t.Now) {
		for cluster := scaler.meter.firstAdded; cluster < scaler.activeLimit; cluster++ {
			if t.GetGroupState(cluster).Status == sim.Up && scaler.tryReserveOn(cluster, task, r) {
				scaler.queryCount += scaler.w.getCountWeight(task)
				return true
			}
		}
	}
	scaler.hasBacklog = true
	return false
}

func (scaler *concurrencyScaler) tryReserveOn(cluster int32, task *sim.Task, r *record) bool {
	if scaler.w.auto != nil {
		return scaler.w.auto.tryReserve(task, r, cluster)
	}
	return scaler.w.getAllocator(cluster, r.queue).tryAllocate(&task.Grant, scaler.w.routes[task.Profile].slots)
}

// countNeededClusters returns how many more clusters the waiting queries would fill.
func (scaler *concurrencyScaler) countNeededClusters(t *sim.PolicyContext) (clusters int) {
	for _, d := range scaler.demands {
		waiting := 0
		for _, waitList := range d.waitLists {
			waiting += t.CountWaiting(waitList)
		}
		clusters = max(clusters, (waiting+d.clusterCapacity-1)/d.clusterCapacity)
	}
	scaler.hasBacklog = clusters > 0
	return clusters
}

// ScaleGroups implements sim.Scaler.
func (scaler *concurrencyScaler) ScaleGroups(clusters sim.GroupController, t *sim.PolicyContext) model.Time {
	nextCall, neededCount := model.Never, 0
	if scaler.hasBacklog {
		if neededCount = scaler.countNeededClusters(t); neededCount > 0 && scaler.meter.isDisabled(t.Now) {
			nextCall, neededCount = scaler.meter.periodEnd, 0
		}
	}
	activeLimit := scaler.meter.firstAdded
	for cluster := scaler.meter.firstAdded; cluster < scaler.activeLimit; cluster++ {
		g := t.GetGroupState(cluster)
		switch releaseAt := g.IdleSince + scaler.idleRelease; {
		case g.Status == sim.Down:
			continue
		case g.Status == sim.Starting:
			neededCount--
		case g.Running > 0:
		case releaseAt > t.Now:
			nextCall = min(nextCall, releaseAt)
		default:
			clusters.StopGroup(cluster)
			scaler.meter.releaseCluster(cluster)
			continue
		}
		activeLimit = cluster + 1
	}
	for cluster := scaler.meter.firstAdded; neededCount > 0 && int(cluster) < len(scaler.w.layout.Groups); cluster++ {
		if t.GetGroupState(cluster).Status == sim.Down {
			clusters.StartGroup(cluster, max(model.Microsecond, scaler.startup))
			neededCount, activeLimit = neededCount-1, max(activeLimit, cluster+1)
		}
	}
	scaler.activeLimit = activeLimit
	return nextCall
}

// ComputeCost implements sim.Biller. A scaling cluster costs what the main one does.
func (scaler *concurrencyScaler) ComputeCost(end model.Time, _ []sim.GroupUse) float64 {
	scaler.meter.advanceTo(end)
	hours := scaler.meter.billed.ToHours()
	if !scaler.meter.serverless {
		hours += (end - scaler.w.env.Warmup).ToHours() * float64(scaler.meter.firstAdded)
	}
	return hours * scaler.w.env.Cluster.GetHourlyCost()
}
