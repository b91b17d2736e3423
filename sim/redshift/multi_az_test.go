package redshift_test

import "testing"

func TestMultiAZHasTwoActiveClusters(t *testing.T) {
	for _, config := range []string{`queue = [{ slots = 1 }]`, `mode = "auto", auto = { max_concurrency = 1 }`} {
		result := runCase(t, threeClassWorkload, "multi_az = true, "+config)
		result.ExpectRecords(formatCluster, "cluster 0, cluster 1, cluster 0")
		if single := runCase(t, threeClassWorkload, config); result.GetCost() <= single.GetCost() {
			t.Errorf("%s: cost %v, expected more than the %v of one cluster", config, result.GetCost(), single.GetCost())
		}
	}
}

func TestMultiAZScalesOnlyWhenBothClustersAreFull(t *testing.T) {
	workload := newClass("a", "0s", "5m", "") + newClass("b", "0s", "5m", "") + newClass("c", "0s", "1s", "")
	runCase(t, workload, `multi_az = true, queue = [{ slots = 1, concurrency_scaling = "auto" }]`).
		ExpectRecords(formatCluster, "cluster 0, cluster 1, cluster 2")
}
