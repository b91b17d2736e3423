package workload_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"wlmsim/model"
	"wlmsim/model/workload"
)

type timeDistribution = workload.Dist[model.Time]

func compareArrivals(a, b model.Query) int { return cmp.Compare(a.Arrival, b.Arrival) }

// collectBatches calls nextBatch until it returns no queries. It fails the test unless the arrivals are sorted and not negative.
func collectBatches(t *testing.T, nextBatch func() []model.Query) (queries []model.Query) {
	t.Helper()
	for batch := nextBatch(); len(batch) > 0; batch = nextBatch() {
		queries = append(queries, batch...)
	}
	if !slices.IsSortedFunc(queries, compareArrivals) || len(queries) > 0 && queries[0].Arrival < 0 {
		t.Fatal("arrivals are out of order or negative")
	}
	return queries
}

func drawQueries(t *testing.T, load workload.Load) []model.Query {
	t.Helper()
	if diagnostics := load.ValidateLimits(0); diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return collectBatches(t, load.NewSource(1).NextBatch)
}

func newClass(name string, c workload.Class) workload.Class {
	c.Class, c.Work = name, cmp.Or(c.Work, workload.NewConstant(model.Second))
	return c
}

func TestDistributionsMatchTheirQuantiles(t *testing.T) {
	second, sigma := new(model.Second), math.Sqrt(math.Log(5))
	for dist, quantile := range map[*timeDistribution]func(float64) float64{
		{Family: workload.Exponential, Mean: second}:                        distuv.Exponential{Rate: 1}.Quantile,
		{Family: workload.Lognormal, Mean: second, CV: new(2.0)}:            distuv.LogNormal{Mu: -sigma * sigma / 2, Sigma: sigma}.Quantile,
		{Family: workload.Uniform, Min: second, Max: new(3 * model.Second)}: distuv.Uniform{Min: 1, Max: 3}.Quantile,
		{Family: workload.Pareto, Mean: second, Shape: new(2.0)}:            distuv.Pareto{Xm: 0.5, Alpha: 2}.Quantile,
		{Family: workload.Empirical, Values: []model.Time{1e6, 9e6, 5e6}, Weights: []float64{3, 0, 1}}: func(p float64) float64 {
			return 1 + 4*math.Floor(p+0.25)
		},
	} {
		var work []float64
		for _, q := range drawQueries(t, workload.Load{
			Duration: 1, Classes: []workload.Class{newClass("q", workload.Class{Every: 1, Count: 100_000, Work: dist})},
		}) {
			work = append(work, q.Work.ToSeconds())
		}
		slices.Sort(work)
		for _, p := range []float64{0.1, 0.5, 0.9, 0.99} {
			if actual := stat.Quantile(p, stat.Empirical, work, nil); math.Abs(actual/quantile(p)-1) > 0.05 {
				t.Errorf("%v: quantile %v is %v, expected %v", dist.Family, p, actual, quantile(p))
			}
		}
	}
}

func TestRatesApplyDailyProfileBurstsAndScale(t *testing.T) {
	var hourlyCounts [24]float64
	for _, q := range drawQueries(t, workload.Load{Duration: model.Day, Start: model.TimeOfDay(6 * model.Hour), Scale: 2,
		Classes: []workload.Class{newClass("q", workload.Class{
			Daily:  []workload.DayPart{{From: model.TimeOfDay(9 * model.Hour), Rate: 1}, {From: model.TimeOfDay(17 * model.Hour), Rate: 0}},
			Bursts: []workload.Burst{{At: workload.Bound{Time: 4 * model.Hour}, Duration: model.Hour, Factor: 3, Every: 4 * model.Hour}},
		})}}) {
		hourlyCounts[q.Arrival/model.Hour]++
	}
	for hour, rate := range [24]float64{3: 2, 6, 2, 2, 2, 6, 2, 2} {
		if expected := 3600 * rate; math.Abs(hourlyCounts[hour]-expected) > 4*math.Sqrt(expected) {
			t.Errorf("hour %d had %v arrivals, expected about %v", hour, hourlyCounts[hour], expected)
		}
	}
}

func TestScheduledArrivalsScaleWithoutLoss(t *testing.T) {
	queries := drawQueries(t, workload.Load{Duration: model.Hour, Scale: 1.5, Classes: []workload.Class{
		newClass("periodic", workload.Class{Every: model.Minute}), newClass("listed", workload.Class{At: []model.Time{90e6, 0}, Count: 2}),
	}})
	if len(queries) != 90+6 {
		t.Errorf("actual %d queries, expected 96", len(queries))
	}
}

func TestClassQueriesAreIndependentOfOtherClasses(t *testing.T) {
	randomClass := workload.Class{Rate: new(model.Rate(1)), Work: &timeDistribution{Family: workload.Exponential, Mean: new(model.Second)}}
	singleClassQueries := drawQueries(t, workload.Load{Duration: model.Hour, Classes: []workload.Class{newClass("q", randomClass)}})
	multiClassQueries := drawQueries(t, workload.Load{
		Duration: model.Hour, Classes: []workload.Class{newClass("x", randomClass), newClass("q", randomClass), newClass("y", randomClass)},
	})
	multiClassQueries = slices.DeleteFunc(multiClassQueries, func(q model.Query) bool { return q.Profile != 1 })
	if len(singleClassQueries) == 0 {
		t.Fatal("the class has no queries")
	}
	if !slices.EqualFunc(singleClassQueries, multiClassQueries, func(a, b model.Query) bool { return a.Arrival == b.Arrival && a.Work == b.Work }) {
		t.Error("adding classes changed the queries of another")
	}
}

func TestMemoryCorrelatesWithWork(t *testing.T) {
	queries := drawQueries(t, workload.Load{Duration: model.Minute, Classes: []workload.Class{newClass("q", workload.Class{
		Every: model.Second, Work: &timeDistribution{Family: workload.Exponential, Mean: new(model.Second)},
		Memory: workload.NewConstant(model.GiB), MemoryFollowsWork: 0.5,
	})}})
	if count := len(queries); count != 60 {
		t.Fatalf("%d queries, expected 60", count)
	}
	for _, q := range queries {
		if expected := 1024 * math.Sqrt(q.Work.ToSeconds()); math.Abs(q.Memory.ToMB()-expected) > 0.1 {
			t.Errorf("work %v needs %v, expected %v MiB", q.Work, q.Memory, expected)
		}
	}
}
