package reports

import (
	"fmt"
	"slices"

	"wlmsim/model/textfmt"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

func (w *sweepReport) formatVerdict() []string {
	if w.Points[0].Result.HasReplayMismatch {
		return nil
	}
	if w.fastest == nil {
		return []string{"No query completed at any point, so there is nothing to choose between."}
	}
	if len(w.series) > 1 && w.hasObjectives {
		var sentences []string
		for _, s := range w.series {
			sentences = append(sentences, describeSeries(s))
		}
		return append(sentences, w.describeCheapest()...)
	}
	sentences := []string{w.describeShape()}
	if w.regimes != nil {
		sentences = append(sentences, w.describeRegimes())
	}
	if w.hasObjectives {
		sentences = append(sentences, w.describePassingRange())
	}
	return sentences
}

func (w *sweepReport) describeShape() string {
	unit := w.chooseTimeUnit()
	formatMean := func(p *study.Point) string {
		return unit.FormatSeconds(metrics.Mean.ComputeIfSupported(&p.Result.Total.Response))
	}
	text := fmt.Sprintf("Mean response is least, %s, at %s.", formatTotalResponse(w.fastest.Result, metrics.Mean, unit), w.fastest.Candidate.Name)
	switch curve := w.GetCurve(); {
	case w.knee != nil && w.isSaturating:
		return text + fmt.Sprintf(" The knee is at %s (%s): beyond it, response grows faster than throughput.",
			w.knee.Candidate.Name, formatMean(w.knee))
	case w.knee != nil:
		return text + fmt.Sprintf(" The knee is at %s (%s), the smallest value within %s of that.",
			w.knee.Candidate.Name, formatMean(w.knee), textfmt.FormatPercent(study.KneeTolerance))
	case len(curve) > 2 && !w.isSaturating:
		return text + " It is still falling there, so the knee lies at or beyond the end of this range."
	case len(curve) > 2:
		return text + " There is no knee inside this range."
	}
	return text
}

func (w *sweepReport) describeRegimes() string {
	var parts []string
	curve := w.GetCurve()
	for from := 0; from < len(curve)-1; {
		regime, to := w.regimes[curve[from+1]], from+1
		for to+1 < len(curve) && w.regimes[curve[to+1]] == regime {
			to++
		}
		parts = append(parts, fmt.Sprintf("%v from %s to %s", regime, curve[from].Values[0], curve[to].Values[0]))
		from = to
	}
	return "More concurrency is " + textfmt.JoinList(parts) + "."
}

func (w *sweepReport) describePassingRange() string {
	curve := w.GetCurve()
	switch {
	case w.smallest == nil:
		return fmt.Sprintf("No value meets the objectives. Even the fastest, %s, %s.",
			w.fastest.Candidate.Name, describeMiss(w.fastest.Result))
	case curve == nil:
		return fmt.Sprintf("The cheapest point that meets the objectives is %s%s.", w.smallest.Candidate.Name, formatPriceSuffix(w.smallest))
	}
	text := fmt.Sprintf("The smallest value that meets the objectives is %s%s.", w.smallest.Candidate.Name, formatPriceSuffix(w.smallest))
	if next := slices.Index(curve, w.largest) + 1; next < len(curve) {
		return text + fmt.Sprintf(" They hold up to %s; %s %s.",
			w.largest.Candidate.Name, curve[next].Candidate.Name, describeMiss(curve[next].Result))
	}
	return text + " They hold to the end of the range."
}

// formatPriceSuffix returns a clause on the point's monthly cost, or nothing if it has no price.
func formatPriceSuffix(p *study.Point) string {
	if p.Result.GetCost() == 0 {
		return ""
	}
	return ", at " + textfmt.FormatDollars(p.Result.GetMonthlyCost()) + " a month"
}
