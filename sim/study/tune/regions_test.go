package tune_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"wlmsim/sim/searchspace"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study/tune"
)

// getChosenPoint returns the frontier point of the winner, or of the baseline if that is kept.
func getChosenPoint(o *tune.Outcome) tune.Point {
	role := tune.Winner
	if o.Gain == tune.None {
		role = tune.Baseline
	}
	return o.Frontier[slices.IndexFunc(o.Frontier, func(p tune.Point) bool { return p.Role == role })]
}

// Even seeds are synthetic workloads. Odd seeds are recordings, whose objectives can be uncertain.
func TestLargerSearchSpaceNeverGivesWorseResult(t *testing.T) {
	nodes, modes := strings.Fields("2 3 4 5 6 8"), []string{"serverless", "auto", "manual"}
	limitsByWidth := []searchspace.Limits{nil, {"nodes": nodes}, {"mode": modes}, {"mode": modes, "nodes": nodes}}
	replacedCount, metCount := 0, 0
	for seed := range uint64(6) {
		x := simtest.ParseExperiment(t, "replications = 1"+drawWarehouseScenario(seed, "2h"))
		if seed%2 == 1 {
			x = recordAndReplay(t, drawWarehouseScenario(seed, "4h"))
		}
		limit := getClassMean(t, x, x.Scenario.Candidates[0], "adhoc") * math.Exp(0.2-1.5*rand.New(rand.NewPCG(seed, 2)).Float64())
		x.Objectives = simtest.ParseExperiment(t, fmt.Sprintf(`objectives = ["adhoc.response.mean < %.1fs"]`, limit)+drawWarehouseScenario(seed, "1h")).Objectives
		var points []tune.Point
		for _, limits := range limitsByWidth {
			outcome := runSearch(t, x, func(options *tune.Options) { options.Limits, options.Budget, options.SkipDetail = limits, 40, true })
			points = append(points, getChosenPoint(outcome))
		}
		for _, pair := range [][2]int{{0, 1}, {0, 2}, {2, 3}} {
			narrow, wide := points[pair[0]], points[pair[1]]
			isMet := narrow.GetObjectiveViolation() == 0
			if wide.GetObjectiveViolation() > narrow.GetObjectiveViolation() || isMet && (wide.Cost > narrow.Cost*(1+1e-9) || wide.IsUncertain && !narrow.IsUncertain) {
				t.Errorf("seed %d: with %v the winner is %+v, and with %v it is %+v", seed, limitsByWidth[pair[0]], narrow, limitsByWidth[pair[1]], wide)
			}
			if isMet {
				metCount++
			}
			if !reflect.DeepEqual(narrow.Candidate, wide.Candidate) {
				replacedCount++
			}
		}
	}
	if replacedCount == 0 || metCount == 0 {
		t.Errorf("%d narrow winners met the objective and %d were replaced; expected some of each", metCount, replacedCount)
	}
}
