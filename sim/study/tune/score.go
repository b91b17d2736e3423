package tune

import (
	"cmp"
	"math"
	"slices"

	"wlmsim/model"
	"wlmsim/sim/metrics"
)

// FailedSlowdown is what a query that does not complete adds to its class's slowdown, so that a config
// that completes it is preferred.
const FailedSlowdown = 100

// ComputeSlowdown returns the mean, over the classes that sent queries, of mean response over mean work.
func ComputeSlowdown(s *metrics.Summary) float64 {
	sum, classes := 0.0, 0.0
	for i := range s.Classes {
		if c := &s.Classes[i]; c.CountArrived() > 0 {
			work := max(c.Work/float64(c.CountArrived()), float64(model.Millisecond)) / float64(model.Second)
			sum, classes = sum+c.Response.GetMean()/work+FailedSlowdown*c.GetShare(c.CountFailed()), classes+1
		}
	}
	return metrics.DivideOrZero(sum, classes)
}

// A Score holds the metrics of a config relative to the baseline, on the same queries.
type Score struct {
	Slowdown float64
	// Cost is the cost of a whole run, in dollars or, with no price, in node-hours.
	Cost float64
	// constraints and objectives hold the logarithm of each value over its limit, which is a violation if positive.
	// costViolation is the same for Cost, or zero.
	constraints, objectives []float64
	costViolation           float64
	// failsMoreQueries is true if some class completes fewer of its queries than under the baseline.
	failsMoreQueries bool
	// Checks has the value of each objective.
	Checks []metrics.Check
	// SlowedName is the class or busy user that is furthest over the limit of Options.MaxWorse, if any is.
	SlowedName string
}

// maxViolation is the violation of a value that is not finite.
const maxViolation = 10

func sumViolations(excesses []float64, headroom float64) (sum float64) {
	for _, excess := range excesses {
		sum += max(0, excess+headroom)
	}
	return sum
}

// GetConstraintViolation returns the total violation of the limits on classes, users and cost.
func (s *Score) GetConstraintViolation() float64 {
	return sumViolations(s.constraints, 0) + s.costViolation
}

func (s *Score) violatesOnlyClassLimits() bool {
	return s.GetConstraintViolation() > 0 && !s.failsMoreQueries && s.costViolation == 0 && s.GetObjectiveViolation() == 0
}

// GetObjectiveViolation returns the total violation of the objectives.
func (s *Score) GetObjectiveViolation() float64 { return sumViolations(s.objectives, 0) }

// IsCheaperThan reports whether s costs clearly less than other.
func (s *Score) IsCheaperThan(other *Score) bool { return s.Cost*costTolerance < other.Cost }

func (s *Score) meetsObjectives() bool { return s.GetObjectiveViolation() == 0 }

// isFeasible reports whether s meets the constraints and the objectives.
func (s *Score) isFeasible() bool { return s.GetConstraintViolation() == 0 && s.meetsObjectives() }

// computeLogExcess returns the logarithm of value over limit. It is positive if and only if isMet is false.
func computeLogExcess(value, limit float64, isMet bool) float64 {
	const epsilon = 1e-6
	excess := min(math.Log((value+epsilon)/(limit+epsilon)), maxViolation)
	switch {
	case isMet && limit == 0:
		return math.Inf(-1) // no headroom is possible
	case isMet:
		return min(excess, 0)
	}
	return max(excess, epsilon)
}

// scorer scores and ranks summaries.
type scorer struct {
	*Options
	objectives []metrics.Objective
	users      *busyUsers
}

// minimizesCost reports whether there are objectives, so that cost is minimised subject to them.
func (sc *scorer) minimizesCost() bool { return len(sc.objectives) > 0 }

// Two costs count as equal within the ratio costTolerance, and differ only by floating-point error within roundingTolerance.
const (
	costTolerance     = 1.01
	roundingTolerance = 1 + 1e-9
)

// baselineMetrics holds the metrics of the baseline on some queries.
type baselineMetrics struct {
	// scale converts their cost to that of a whole run, which is cost.
	scale, cost float64
	users       []userTotals
	classes     []classMetrics
}

type classMetrics struct{ failed, mean, p95 float64 }

func getClassMetrics(c *metrics.Class) classMetrics {
	return classMetrics{c.GetShare(c.CountFailed()), c.Response.GetMean(), metrics.P95.ComputeFrom(&c.Response)}
}

func newBaselineMetrics(s *metrics.Summary, users []userTotals, scale float64) *baselineMetrics {
	base := &baselineMetrics{scale: scale, cost: scale * s.GetCost(), users: slices.Clone(users)}
	for i := range s.Classes {
		base.classes = append(base.classes, getClassMetrics(&s.Classes[i]))
	}
	return base
}

// addConstraint adds excess, the logarithm of a metric of the class or user name over its limit.
func (s *Score) addConstraint(name string, excess float64) {
	if excess > 0 && (len(s.constraints) == 0 || excess > slices.Max(s.constraints)) {
		s.SlowedName = name
	}
	s.constraints = append(s.constraints, excess)
}

// scoreSummary scores s against base. users has the totals of each busy user, or is nil if they were not collected.
func (sc *scorer) scoreSummary(s *metrics.Summary, users []userTotals, base *baselineMetrics) Score {
	score := Score{Slowdown: ComputeSlowdown(s), Cost: base.scale * s.GetCost()}
	if sc.MaxCost > 0 && score.Cost > sc.MaxCost || sc.MaxCost == 0 && !sc.minimizesCost() && score.Cost > base.cost*roundingTolerance {
		score.costViolation = computeLogExcess(score.Cost, cmp.Or(sc.MaxCost, base.cost), false)
	}
	for i, baseline := range base.classes {
		current := getClassMetrics(&s.Classes[i])
		if current.failed > baseline.failed {
			score.addConstraint(s.Classes[i].Name, 1+10*(current.failed-baseline.failed))
			score.failsMoreQueries = true
		}
		// Response times are not comparable if the config completes queries that the baseline does not.
		if current.failed >= baseline.failed && !slices.ContainsFunc(sc.objectives, func(o metrics.Objective) bool {
			return o.Scope == s.Classes[i].Name
		}) {
			mean, p95 := baseline.mean*(1+sc.MaxWorse), baseline.p95*(1+TailFactor*sc.MaxWorse)
			score.addConstraint(s.Classes[i].Name, computeLogExcess(current.mean, mean, current.mean <= mean))
			score.addConstraint(s.Classes[i].Name, computeLogExcess(current.p95, p95, current.p95 <= p95))
		}
	}
	// Only the worst user counts, so that many users do not outweigh the objectives under headroom.
	worstName, worstExcess := "", math.Inf(-1)
	for i, current := range users {
		if excess := sc.users.limits[i].computeExcess(current, base.users[i], sc.MaxWorse); excess > worstExcess {
			worstName, worstExcess = sc.users.limits[i].name, excess
		}
	}
	score.addConstraint(worstName, worstExcess)
	for _, objective := range sc.objectives {
		if objective.Measure == "cost" {
			objective.Limit /= base.scale
		}
		check := objective.CheckSummary(s)
		switch score.Checks = append(score.Checks, check); {
		case math.IsNaN(check.Value): // these queries have no value for it
			score.objectives = append(score.objectives, math.Inf(-1))
		case check.IsLowerBound && check.Met && check.Measure == "completed":
			score.objectives = append(score.objectives, computeLogExcess(1-check.Value, 1-check.Limit, true))
		case check.IsLowerBound:
			score.objectives = append(score.objectives, computeLogExcess(check.Limit, check.Value, check.Met))
		default:
			score.objectives = append(score.objectives, computeLogExcess(check.Value, check.Limit, check.Met))
		}
	}
	return score
}

// compareWithTolerance compares a and b, which are equal if neither exceeds ratio times the other.
func compareWithTolerance(a, b, ratio float64) int {
	if a <= b*ratio && b <= a*ratio {
		return 0
	}
	return cmp.Compare(a, b)
}

// objectiveMargin is the share by which a config should be within its objectives, where that costs nothing.
const objectiveMargin = 0.1

// compareScores orders by constraint violation, objective violation, cost and margin under the objectives if
// minimizesCost, and slowdown. headroom tightens every limit by that share. Slowdowns within ratio are equal.
func (sc *scorer) compareScores(a, b *Score, headroom, ratio float64) int {
	order := cmp.Or(cmp.Compare(sumViolations(a.constraints, headroom)+a.costViolation, sumViolations(b.constraints, headroom)+b.costViolation),
		compareViolations(a, b, headroom))
	if sc.minimizesCost() {
		order = cmp.Or(order, compareWithTolerance(a.Cost, b.Cost, costTolerance), compareViolations(a, b, headroom+objectiveMargin))
	}
	return cmp.Or(order, compareWithTolerance(a.Slowdown, b.Slowdown, ratio))
}

// compareViolations treats two similar objective violations as equal, so that a small gain does not justify any
// cost. No violation is always better than some.
func compareViolations(a, b *Score, headroom float64) int {
	const violationTolerance = 0.01
	first, second := sumViolations(a.objectives, headroom), sumViolations(b.objectives, headroom)
	if first > 0 && second > 0 && math.Abs(first-second) < violationTolerance {
		return 0
	}
	return cmp.Compare(first, second)
}

// shouldPrune reports whether a, which is scored on part of the queries, is unlikely to beat b on all of them: it is
// worse by more than margin, or it is about equal and not ahead by minPartialGain.
func (sc *scorer) shouldPrune(a, b *Score, margin, headroom float64) bool {
	const violationMarginFactor = 6 // a percentile is noisier than a mean
	// A step that gains minStepGain on all the queries may gain much less on a part of them.
	const minPartialGain = 1.0005
	violation := a.GetConstraintViolation() + sumViolations(a.objectives, headroom)
	incumbentViolation := b.GetConstraintViolation() + sumViolations(b.objectives, headroom)
	switch {
	case violation > incumbentViolation+violationMarginFactor*margin:
		return true
	case sc.minimizesCost() && compareWithTolerance(a.Cost, b.Cost, costTolerance) != 0 && incumbentViolation == 0:
		return a.Cost > b.Cost*(costTolerance+margin)
	case sc.compareScores(a, b, headroom, minStepGain) == 0 && sc.compareScores(a, b, headroom, minPartialGain) >= 0:
		return true
	}
	return incumbentViolation == 0 && a.Slowdown > b.Slowdown*(1+margin)
}
