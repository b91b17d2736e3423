package calibrate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
	"wlmsim/model/workload"
)

// SynthesizeClasses fits synthetic classes to the replay of a load. routes names the queue of each profile.
// A recorded class becomes one class for each queue and statement that it has, sent as its most frequent
// profile is. No id, template, session or single arrival is kept.
func SynthesizeClasses(load *workload.Load, routes []string) []workload.Class {
	type kind struct {
		class, queue string
		statement    model.Statement
	}
	profiles := load.Replay.Recording.Profiles
	kinds := make([]kind, len(profiles))
	for i, p := range profiles {
		kinds[i] = kind{p.Class, routes[i], p.Statement}
	}
	kindOf, kinds := generic.AssignIDs(kinds)
	members, queryCounts := make([][]*model.Query, len(kinds)), make([]int, len(profiles))
	for i := range load.Replay.Queries {
		q := &load.Replay.Queries[i]
		members[kindOf[q.Profile]] = append(members[kindOf[q.Profile]], q)
		queryCounts[q.Profile]++
	}
	slices.SortStableFunc(members, func(a, b []*model.Query) int { return len(b) - len(a) })
	isNameUsed := map[string]bool{}
	for _, k := range kinds {
		isNameUsed[k.class] = false
	}
	var classes []workload.Class
	for _, queries := range members {
		if len(queries) == 0 {
			break
		}
		mostFrequent := slices.MaxFunc(queries, func(a, b *model.Query) int { return queryCounts[a.Profile] - queryCounts[b.Profile] })
		class := workload.Class{Profile: profiles[mostFrequent.Profile]}
		if name := class.Class; isNameUsed[name] {
			class.UserGroups = class.GetUserGroups()
			for n, used := 2, true; used; n++ {
				class.Class = fmt.Sprintf("%s-%d", name, n)
				_, used = isNameUsed[class.Class]
			}
		}
		isNameUsed[class.Class] = true
		fitArrivals(&class, queries, load)
		fitWork(&class, queries)
		fitMemory(&class, queries)
		fitCPUShare(&class, queries, load.Replay)
		classes = append(classes, class)
	}
	return classes
}

// workBands are the percentiles that divide a class's queries, closer together in the tail.
var workBands = []float64{5, 10, 20, 30, 40, 47.5, 52.5, 60, 70, 75, 80, 85, 88.5, 91.5, 94, 96, 97.5, 98.5, 99.5, 99.9, 100}

// fitWork gives each band of the queries its mean, which keeps the total work and the shape of the
// tail. No family of distributions does both for a mix of templates.
func fitWork(class *workload.Class, queries []*model.Query) {
	works := make([]float64, len(queries))
	for i, q := range queries {
		works[i] = float64(q.Work)
	}
	slices.Sort(works)
	dist, from := &workload.Dist[model.Time]{Family: workload.Empirical}, 0
	for _, percentile := range workBands {
		until := int(math.Round(percentile / 100 * float64(len(works))))
		if until == from {
			continue
		}
		if work := model.Time(textfmt.RoundSignificant(stat.Mean(works[from:until], nil))); !slices.Contains(dist.Values, work) {
			dist.Values = append(dist.Values, work)
			dist.Weights = append(dist.Weights, 0)
		}
		dist.Weights[len(dist.Weights)-1] += float64(until - from)
		from = until
	}
	class.Work = dist
	if len(dist.Values) == 1 {
		class.Work = workload.NewConstant(dist.Values[0])
	}
}

// fitMemory regresses the logarithm of need on that of work, and models the residual as lognormal.
func fitMemory(class *workload.Class, queries []*model.Query) {
	var works, needs []float64
	var maxNeed model.Bytes
	for _, q := range queries {
		maxNeed = max(maxNeed, q.Memory)
		if q.Memory > 0 && q.Work > 0 {
			works = append(works, math.Log(float64(q.Work)/float64(max(1, class.Work.GetMean()))))
			needs = append(needs, math.Log(float64(q.Memory)))
		}
	}
	if len(needs) == 0 {
		return
	}
	if len(class.Work.Values) > 1 && len(needs) >= minRuns {
		if _, power := stat.LinearRegression(works, needs, nil, false); power > 0.05 {
			class.MemoryFollowsWork = math.Round(min(power, 2)*100) / 100
		}
	}
	var needed, expected float64
	for i := range needs {
		needed, expected = needed+math.Exp(needs[i]), expected+math.Exp(class.MemoryFollowsWork*works[i])
		needs[i] -= class.MemoryFollowsWork * works[i]
	}
	roundUpToMiB := func(bytes float64) model.Bytes {
		return model.Bytes(math.Ceil(textfmt.RoundSignificant(bytes/float64(model.MiB)))) * model.MiB
	}
	cv := math.Sqrt(math.Expm1(stat.PopVariance(needs, nil)))
	class.Memory = workload.NewConstant(roundUpToMiB(needed / expected))
	if cv > 0.01 {
		class.Memory.Family, class.Memory.CV = workload.Lognormal, new(textfmt.RoundSignificant(min(cv, 100)))
		class.Memory.Max = new(max(roundUpToMiB(float64(maxNeed)), *class.Memory.Mean))
	}
}

// fitCPUShare gives class the mean CPU share of queries, weighted by work, if the recording has CPU times.
func fitCPUShare(class *workload.Class, queries []*model.Query, replay *workload.Replay) {
	var work, idle float64
	for _, q := range queries {
		work, idle = work+float64(q.Work), idle+float64(q.Work)*replay.GetIntensity(int(q.ID), false).IdleShare
	}
	if idle > 0 {
		class.CPUShare = new(textfmt.RoundSignificant(1 - idle/work))
	}
}
