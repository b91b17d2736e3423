package reports

import (
	"fmt"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/sim"
	"wlmsim/sim/study"
	"wlmsim/sim/study/tune"
)

func (t *tuneReport) formatVerdict() []string {
	if !t.MatchesRecording() {
		return []string{"No config is recommended until the replay matches the recording."}
	}
	sentences := []string{t.describeChoice()}
	if t.GetWinner().MissesObjective() && !t.Interrupted {
		sentences = append(sentences, t.describeShortfall())
	}
	sentences = append(sentences, t.describeSmallerClusters()...)
	sentences = append(sentences, t.describeUncertainAlternative()...)
	sentences = append(sentences, t.describeModes()...)
	if t.HasFasterExcluded() {
		sentences = append(sentences,
			fmt.Sprintf("Another config reaches a mean slowdown of %s, but slows %s by more than the %s that --max-worse allows.",
				textfmt.FormatNumber(t.Excluded.Slowdown), t.Excluded.SlowedName, textfmt.FormatPercent(t.options.MaxWorse)))
	}
	if t.options.KeepMemory {
		sentences = append(sentences,
			"The recording does not show how little memory would do for its queries, so none gets less than it does now. "+
				"To search smaller slots on guessed needs, add --shrink-memory.")
	}
	return sentences
}

// describeSmallerClusters returns a sentence on the smaller node counts that were allowed, if the objectives are met.
func (t *tuneReport) describeSmallerClusters() []string {
	nodeCount := t.GetWinner().Cluster.Nodes
	isSmaller := func(value string) bool { return study.ParseMagnitude(value) < float64(nodeCount) }
	if !t.hasObjectives || t.Interrupted || t.GetWinner().MissesObjective() || sim.IsSelfSizing(t.GetWinner().Config) ||
		len(t.options.Limits["node_type"]) > 1 || !slices.ContainsFunc(t.options.Limits["nodes"], isSmaller) {
		return nil
	}
	return []string{fmt.Sprintf("No cheaper config on fewer than %s was confirmed to meet the objectives within --max-worse.", textfmt.FormatPlural(nodeCount, "node"))}
}

// describeUncertainAlternative returns a sentence on the first config that lost only because its objectives are more
// uncertain than the winner's, if it is cheaper or is a config of the scenario.
func (t *tuneReport) describeUncertainAlternative() []string {
	winnerIndex := slices.IndexFunc(t.Frontier, func(p tune.Point) bool { return p.Role == tune.Winner })
	if winnerIndex < 0 {
		return nil
	}
	winner := &t.Frontier[winnerIndex]
	for _, p := range t.Frontier {
		switch {
		case !p.IsUncertain || p.Role == tune.Winner || p.Role == tune.Resized:
		case p.IsCheaperThan(&winner.Score) && !winner.IsUncertain:
			return []string{fmt.Sprintf("For %s, %s may meet the objectives too, but that is unknown. Try it and record it before you pay more.",
				t.formatCost(p.Cost), formatPointLabel(&p))}
		case p.SourceName != "" && !winner.IsCheaperThan(&p.Score) && p.MemberViolation > winner.MemberViolation:
			return []string{fmt.Sprintf("The central estimate of the scenario's config %q meets the objectives too, "+
				"but it is further from them under another model that fits the recording.", p.SourceName)}
		}
	}
	return nil
}

// describeModes returns a sentence on the best config of each mode, if several were searched.
func (t *tuneReport) describeModes() []string {
	var parts []string
	for _, p := range t.Frontier {
		if p.Mode == "" {
			continue
		}
		cost, result := t.formatCost(p.Cost), "slowdown "+textfmt.FormatNumber(p.Slowdown)
		if t.isPriced {
			cost = textfmt.FormatDollars(t.getMonthlyCost(&p)) + " a month"
		}
		if t.hasObjectives {
			result = formatPointStatus(&p)
		}
		parts = append(parts, fmt.Sprintf("%s on %s for %s (%s)", p.Mode, formatCapacity(&p), cost, result))
	}
	if len(parts) == 0 {
		return nil
	}
	return []string{"The best of each mode: " + strings.Join(parts, "; ") + "."}
}

// describeChoice returns the recommendation with its reason.
func (t *tuneReport) describeChoice() string {
	base, winner := t.base, t.GetWinner()
	if t.Gain == tune.None {
		return "Keep your config: " + t.describeKeepReason()
	}
	slowdown := fmt.Sprintf("mean slowdown goes from %s to %s",
		textfmt.FormatNumber(tune.ComputeSlowdown(base.Summary)), textfmt.FormatNumber(tune.ComputeSlowdown(winner.Summary)))
	if i := slices.IndexFunc(t.Tests, func(test tune.Test) bool { return test.Kind == tune.HeldOutTime }); i >= 0 {
		slowdown += fmt.Sprintf(" (%s to %s on held-out time)", textfmt.FormatNumber(t.Tests[i].Base.Slowdown),
			textfmt.FormatNumber(t.Tests[i].Score.Slowdown))
	}
	reasonFormat := map[tune.Gain]string{
		tune.Faster:     "it is faster than %s",
		tune.Cheaper:    "it does as well by the objectives as %s, for less",
		tune.Closer:     "it comes closer to the objectives than %s",
		tune.Meets:      "it meets the objectives, which %s misses",
		tune.Affordable: "it keeps within --max-cost, which %s does not",
	}[t.Gain]
	if t.Gain == tune.Closer && len(t.Tests) > 0 && t.Tests[0].Score.GetObjectiveViolation() == 0 {
		reasonFormat = "its central estimate meets the objectives, which %s misses"
	}
	opening := "Use " + winner.Name
	if t.SourceName != "" {
		opening += fmt.Sprintf(", which is the scenario's config %q", t.SourceName)
	}
	switch {
	case t.Interrupted:
		opening = "Interrupted, so nothing is confirmed. The best so far is " + winner.Name
	case t.wasValidatedOn(tune.WholeRecording) && !t.wasValidatedOn(tune.HeldOutTime):
		opening = "The recording is too short to confirm anything on held-out time, so record longer before you act. " +
			"The best on these very queries is " + winner.Name
	}
	if winner.Cluster.Nodes != base.Cluster.Nodes || winner.Cluster.NodeType != base.Cluster.NodeType {
		opening += fmt.Sprintf(", on %v", winner.Cluster)
	}
	text := fmt.Sprintf("%s: %s, and %s.", opening, fmt.Sprintf(reasonFormat, base.Name), slowdown)
	if cost := formatMonthlyCost(winner); cost != "" && (t.hasObjectives || winner.GetCost() != base.GetCost()) {
		text += " It costs " + cost + "."
	}
	return text
}

func (t *tuneReport) describeKeepReason() string {
	if t.Interrupted {
		return "the search was interrupted before it found a better one."
	}
	i := slices.IndexFunc(t.Tests, func(test tune.Test) bool { return !test.Passed })
	if i < 0 {
		return "the search found no other that is legal."
	}
	switch test := t.Tests[i]; {
	case test.Base.Slowdown == 0:
		return "no query takes any time under it."
	case test.Score.GetConstraintViolation() > 0:
		return "nothing else keeps within the limits on cost and on harm to each class and user."
	case test.Kind == tune.EnsembleMember:
		return "the best other config looked better, but not under every model that fits the recording."
	case i > 0:
		return fmt.Sprintf("the best other config looked better, but its gain on %s is too small or too uneven (mean slowdown %s).",
			test.Kind, formatRatioError(test.Score.Slowdown/test.Base.Slowdown))
	default:
		return fmt.Sprintf("nothing is clearly better. The best other config changes mean slowdown by %s.",
			formatRatioError(test.Score.Slowdown/test.Base.Slowdown))
	}
}

func (t *tuneReport) describeShortfall() string {
	winner := t.GetWinner()
	if !slices.ContainsFunc(winner.Checks, isKnownMiss) && (len(t.Tests) == 0 || t.getChosenScore().GetObjectiveViolation() == 0) {
		return strings.TrimSpace(describeUnknownObjectives(winner))
	}
	check := winner.FindBindingObjective()
	text := fmt.Sprintf("The objective that binds is %s, at %s.", check.Text, check.FormatValue())
	if t.Excluded != nil {
		return text + fmt.Sprintf(" Another config meets the objectives, but slows %s by more than the %s that --max-worse allows.",
			t.Excluded.SlowedName, textfmt.FormatPercent(t.options.MaxWorse))
	}
	for _, p := range t.Frontier {
		switch {
		case p.GetObjectiveViolation() > 0:
		case p.Role == tune.Resized:
			return text + fmt.Sprintf(" On %s this config is estimated to meet them all, for %s; add --vary nodes=%d..%d to search there.",
				textfmt.FormatPlural(p.Cluster.Nodes, "node"), t.formatCost(p.Cost), min(t.base.Cluster.Nodes, p.Cluster.Nodes), p.Cluster.Nodes)
		case t.options.MaxCost > 0 && p.Cost > t.options.MaxCost:
			return text + fmt.Sprintf(" With %s they are all met, but for %s, which is over --max-cost.", formatPointLabel(&p), t.formatCost(p.Cost))
		case p.Role == tune.Tried:
			return text + fmt.Sprintf(" With %s they are all met, but that was not confirmed.", formatPointLabel(&p))
		}
	}
	return "No config was found that meets the objectives. " + text + " Relax it, or allow more with --vary nodes=… or --max-worse."
}

// getChosenScore returns the first test's score of the winner, or of the baseline if that is kept.
func (t *tuneReport) getChosenScore() *tune.Score {
	if t.Gain == tune.None {
		return &t.Tests[0].Base
	}
	return &t.Tests[0].Score
}

// wasValidatedOn reports whether the winner was tested with a kind of validation.
func (t *tuneReport) wasValidatedOn(kind tune.ValidationKind) bool {
	return slices.ContainsFunc(t.Tests, func(test tune.Test) bool { return test.Kind == kind })
}

// listConstraints describes the constraints on the winner.
func (t *tuneReport) listConstraints() []string {
	return []string{fmt.Sprintf("No class or busy user may complete fewer of its queries than now, "+
		"or get more than %s slower in the mean and %s at p95 (--max-worse), unless an objective allows it. "+
		"Every user keeps its rules and timeouts, unless --vary or --pin names them.",
		textfmt.FormatPercent(t.options.MaxWorse), textfmt.FormatPercent(tune.TailFactor*t.options.MaxWorse))}
}
