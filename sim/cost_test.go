package sim_test

import "testing"

func TestConfigsArePricedOverOneWindow(t *testing.T) {
	results := runScenario(t, `duration = "70m"
warmup = "10m"
replications = 2
cluster = { node_type = "ra3.4xlarge", nodes = 8, price_per_hour = 3 }
workload = [{ name = "reports", rate = "120/h", work = "25s" }]
config = [
  { name = "eight", queue = [{ slots = 5 }] },
  { name = "two", cluster = { nodes = 2 }, queue = [{ slots = 5 }] },
  { name = "serverless", mode = "serverless", serverless = { base_rpu = 8, max_rpu = 8, price_per_rpu_hour = 0.5 } },
]`)
	for i, expected := range []float64{24, 6, 4} {
		assertNear(t, results[i].Name+" cost", results[i].GetCost(), expected, 1e-9)
		assertNear(t, results[i].Name+" window", results[i].GetCostWindow().ToHours(), 1, 1e-9)
	}
	twoNodeResult := results[1]
	if !twoNodeResult.HasOverload() || twoNodeResult.CountBacklog() < 10 {
		t.Errorf("two nodes leave a backlog of %v queries, expected overload", twoNodeResult.CountBacklog())
	}
	assertNear(t, "backlog cost", twoNodeResult.GetBacklogCost(), 6*twoNodeResult.GetDrainTime().ToHours(), 1e-6)
	costCellCount := 0
	for _, cell := range results[2].GetReportCells() {
		if cell.Column == "cost" {
			costCellCount++
			assertNear(t, "the cost in the Serverless table", cell.Value, 4, 1e-9)
		}
	}
	assertNear(t, "cost cells", float64(costCellCount), 1, 0)
}
