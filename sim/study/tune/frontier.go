package tune

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// A Point is a config's latency and cost, on the same queries as the winner's.
type Point struct {
	sim.Candidate
	Score
	Role   Role
	Layout sim.Layout
	// Mode is set on the best config of each mode, where several are searched.
	Mode string
	// SourceName names the config of the scenario, if the point is one other than the baseline.
	SourceName string
	// IsUncertain is true if it meets the objectives, but not under every member of the model ensemble.
	IsUncertain bool
	// MemberViolation is the largest objective violation under a member of the ensemble, if it was simulated under them.
	MemberViolation float64
	// Efficient is true if no other point is both cheaper and faster.
	Efficient bool
}

// A Role is the reason for which a Point is shown.
type Role uint8

// The roles.
const (
	Baseline Role = iota
	Winner
	Tried   // a config that the search evaluated, or one of the scenario
	Resized // the winner on another number of nodes
)

func (r Role) String() string { return [...]string{"baseline", "winner", "tried", "resized"}[r] }

func compareCostThenSlowdown(a, b *Score) int {
	return cmp.Or(compareWithTolerance(a.Cost, b.Cost, roundingTolerance), cmp.Compare(a.Slowdown, b.Slowdown))
}

// markEfficient sorts points by cost, and marks those that are faster than every cheaper one.
func markEfficient(points []Point) {
	slices.SortStableFunc(points, func(a, b Point) int { return compareCostThenSlowdown(&a.Score, &b.Score) })
	minSlowdown := math.Inf(1)
	for i := range points {
		if points[i].Efficient = points[i].Slowdown*minStepGain < minSlowdown; points[i].Efficient {
			minSlowdown = points[i].Slowdown
		}
	}
}

// listEfficientTrials returns a few trials, spread over the costs, that no other beats in both cost and slowdown.
func (s *search) listEfficientTrials() (selected []*trial) {
	const maxCount = 6
	tried := slices.DeleteFunc(slices.Clone(s.tried), func(c *trial) bool { return c.scores[0].failsMoreQueries })
	slices.SortStableFunc(tried, func(a, b *trial) int { return compareCostThenSlowdown(&a.scores[0], &b.scores[0]) })
	var efficient []*trial
	for _, c := range tried {
		if len(efficient) == 0 || c.scores[0].Slowdown*minStepGain < efficient[len(efficient)-1].scores[0].Slowdown {
			efficient = append(efficient, c)
		}
	}
	// With one cost there is no trade-off, and the other finalists cover it.
	if count := min(len(efficient), maxCount); count > 1 {
		for i := range count {
			selected = append(selected, efficient[i*(len(efficient)-1)/(count-1)])
		}
	}
	return selected
}

func (f *finalist) toPoint(role Role) Point {
	return Point{
		Candidate: f.Candidate, Score: *f.getScore(), Role: role, Layout: f.validated.layout, SourceName: f.sourceName,
		IsUncertain: f.isUncertain(), MemberViolation: f.memberViolation,
	}
}

func (c *trial) hasMode(mode string) bool {
	return slices.ContainsFunc(c.parameters, func(k searchspace.Parameter) bool { return k.Key == modeKey && k.Values[k.Index] == mode })
}

// findBestOfMode returns the winner if it has mode, or else the first finalist with mode whose objectives are not
// uncertain, or else the first.
func (v *validation) findBestOfMode(ctx context.Context, mode string) (best *finalist, err error) {
	if v.winner != nil && v.winner.hasMode(mode) {
		return v.winner, nil
	}
	for _, f := range v.finalists {
		if !f.hasMode(mode) || best != nil && v.isRedundant(f) {
			continue
		}
		if !f.getScore().isFeasible() || !v.minimizesCost() {
			return cmp.Or(best, f), nil
		}
		if err := v.ensureResult(ctx, f); err != nil || !f.isUncertain() {
			return f, err
		}
		best = cmp.Or(best, f)
	}
	return best, nil
}

// listResized returns c on other numbers of nodes: on more of them if it misses its objectives.
func (t *tuner) listResized(c Point) (resized []sim.Candidate) {
	factors := []float64{0.75, 1.5}
	if c.GetObjectiveViolation() > 0 {
		factors = []float64{1.25, 1.5, 2}
	}
	for _, factor := range factors {
		cluster := c.Cluster
		cluster.Nodes = max(1, int(math.Round(factor*float64(cluster.Nodes))))
		other := c.Candidate
		other.Cluster = sim.NewCandidate(c.Name, cluster, c.Config).Cluster
		isNew := other.Cluster.Nodes != c.Cluster.Nodes && !slices.Contains(t.pins[nodesKey], strconv.Itoa(cluster.Nodes))
		hasEnoughMemory := cluster.Nodes >= t.cluster.Nodes || !t.summary.HasMemoryFloor()
		if isNew && hasEnoughMemory && cluster.CheckNodeCount() == nil && !c.Config.ValidateSettings(cluster, t.summary.Profiles).HasErrors() {
			resized = append(resized, other)
		}
	}
	return resized
}

// addBestOfModes marks or appends the best point of each mode, if several are searched. The last of points is the winner, if there is one.
func (v *validation) addBestOfModes(ctx context.Context, points []Point) ([]Point, error) {
	modes, winnerIndex := v.pins[modeKey], len(points)-1
	if len(modes) < 2 {
		return points, nil
	}
	for _, mode := range modes {
		switch best, err := v.findBestOfMode(ctx, mode); {
		case err != nil:
			return nil, err
		case best == nil:
		case best == v.winner:
			points[winnerIndex].Mode = mode
		default:
			points = append(points, best.toPoint(Tried))
			points[len(points)-1].Mode = mode
		}
	}
	return points, nil
}

// buildFrontier returns the baseline and any winner, the best of each mode and of each other cost, the scenario's
// configs that meet the objectives, and the chosen config on other numbers of nodes.
func (v *validation) buildFrontier(ctx context.Context) ([]Point, error) {
	first := v.validators[0]
	points := []Point{{Candidate: v.base, Score: *v.getBaseScore(), Layout: first.base.layout}}
	points[0].IsUncertain = points[0].meetsObjectives() && v.baseResult.MissesObjective()
	if v.winner != nil {
		points = append(points, v.winner.toPoint(Winner))
	}
	chosenIndex := len(points) - 1
	chosen := points[chosenIndex]
	points, err := v.addBestOfModes(ctx, points)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(slices.Clone(v.finalists), func(f *finalist) bool {
		s := f.getScore()
		return f == v.winner || s.failsMoreQueries || s.Cost == points[0].Cost && s.Slowdown*minStepGain >= points[0].Slowdown
	})
	if !v.SkipDetail || !chosen.meetsObjectives() {
		resized := v.listResized(chosen)
		results, err := first.evaluateAll(ctx, resized)
		if err != nil {
			return nil, err
		}
		for i, c := range resized {
			others = append(others, &finalist{trial: &trial{Candidate: c}, validated: results[i]})
		}
	}
	for _, f := range others {
		// Of the points at about one cost, the best is enough.
		const similarCostRatio = 1.08
		hasSimilarCost := func(p Point) bool { return compareWithTolerance(p.Cost, f.getScore().Cost, similarCostRatio) == 0 }
		isMet := v.minimizesCost() && f.getScore().meetsObjectives()
		if slices.ContainsFunc(points[chosenIndex:], hasSimilarCost) && (!isMet || f.sourceName == "") {
			continue
		}
		// A point is shown to meet the objectives only if it does under every member of the ensemble.
		if isMet && v.x.GetReplayScore() != nil && (!v.SkipDetail || !chosen.IsCheaperThan(f.getScore())) {
			if err := v.ensureResult(ctx, f); err != nil {
				return nil, err
			}
		}
		role := Tried
		if f.search == nil && f.sourceName == "" {
			role = Resized
		}
		points = append(points, f.toPoint(role))
	}
	markEfficient(points)
	return points, nil
}
