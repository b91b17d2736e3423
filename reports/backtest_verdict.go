package reports

import (
	"fmt"
	"math"

	"wlmsim/model/textfmt"
	"wlmsim/sim/replay"
	"wlmsim/sim/study"
)

// describeLargestError states the largest error of score. verb says how its simulated side was obtained.
func describeLargestError(score *replay.Score, verb string) string {
	e := study.FindLargestError(score)
	name, recorded, predicted := getScoreTitle(score, e.Scope), &e.Scope.Recorded, &e.Scope.Predicted
	if math.IsInf(e.QError, 1) {
		return fmt.Sprintf("of %s, %s did not complete, against %s %s", name,
			textfmt.FormatPercent(recorded.GetFailedShare()), textfmt.FormatPercent(predicted.GetFailedShare()), verb)
	}
	times := formatTimes(e.Statistic.ComputeFrom(&recorded.Response), e.Statistic.ComputeFrom(&predicted.Response))
	return fmt.Sprintf("%v response of %s, %s recorded and %s %s (%s)", e.Statistic, name, times[0], times[1], verb, formatRatioError(e.Scope.GetRatio(e.Statistic)))
}

func (b *backtestReport) describeGrade(grade study.Grade) []string {
	advice := "Do not change production on this model's word alone."
	switch {
	case grade == study.GradeTooFewQueries:
		return []string{fmt.Sprintf("There are too few queries to judge. At least %d must be predicted and recorded; use a longer recording.", replay.MinScoredQueries)}
	case grade == study.GradeGood && b.Against == "":
		advice = "That supports the model at this load, under this config; only --against can test a change."
	case grade == study.GradeGood:
		advice = "For changes of this kind, trust differences that are well above that error."
	case grade == study.GradeInconclusive:
		advice = "Sampling error in the later queries could cause that under a right model, so this neither supports nor refutes it. " +
			"Use a longer recording, or --against."
	case grade == study.GradeRough:
		advice = "Trust the direction of large differences between configs, and not their size."
	}
	sentences := []string{fmt.Sprintf("The prediction is %v. Its largest error: %s. %s", grade, describeLargestError(b.Prediction, "predicted"), advice)}
	switch {
	case b.Against != "":
		sentences = append(sentences, describeDirections(b.CheckDirections()))
	case grade == study.GradeGood && b.IsUncontended():
		sentences = append(sentences, "But these queries seldom met or waited, so this says little of how they would share a busy cluster.")
	case grade != study.GradeGood && len(b.Replay.Input.Recording.Templates) <= 1:
		sentences = append(sentences, "The trace has no templates, so each later query was guessed from its class. "+
			"A what-if keeps each query's own work and may do better; export a template column to find out.")
	case grade >= study.GradeRough:
		sentences = append(sentences,
			"Each later query was guessed from its template, so a workload that drifts, or has a few huge queries, scores badly here. "+
				"A what-if keeps each query's own work and may do better; --against tests that.")
	}
	return sentences
}

func describeDirections(correct, incorrect []string) string {
	switch {
	case len(incorrect) > 0:
		return fmt.Sprintf("It got the direction of the change wrong for %s.", textfmt.JoinList(incorrect))
	case len(correct) > 0:
		return fmt.Sprintf("It got the direction right for every class that clearly changed: %s.", textfmt.JoinList(correct))
	}
	return "No class really changed by much, so this was an easy test."
}
