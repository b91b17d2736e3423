package calibrate

import (
	"fmt"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

func formatQueryCount(n int) string {
	if n == 1 {
		return "1 query"
	}
	return textfmt.FormatCount(int64(n)) + " queries"
}

// ListNotes returns how the recording was turned into work and memory, a sentence or two each.
func (c *Calibration) ListNotes() []string {
	var notes []string
	addNote := func(when bool, format string, args ...any) {
		if when {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	clusterModel, rows, fit := c.Model.ApplyToCluster(c.Model.Base), &c.Rows, &c.Fit
	addNote(fit.Basis == Fitted, "Fitted to the recording: contention %s and coherency %s, from %s of %s.",
		textfmt.FormatNumber(clusterModel.Contention), textfmt.FormatNumber(clusterModel.Coherency), textfmt.FormatPlural(fit.Runs, "run"),
		textfmt.FormatPlural(fit.Templates, "template"))
	addNote(fit.HasSecondRecording && !fit.IsScalingFitted, "The contention is fitted to both recordings (trace.second).")
	addNote(fit.IsScalingFitted, "Fitted to both recordings: scaling_exponent %s (trace.second).", textfmt.FormatNumber(generic.GetOrDefault(c.Model.ScalingExponent, 1)))
	addNote(fit.UsesCPU, "From cpu_s, each query competes only for the share of its time that it spends on the processors.")
	addNote(fit.IntensityCount > 0, "Templates differ in how much they slow others and are slowed, so %d of them have figures of their own.", fit.IntensityCount)
	addNote(rows.Run > 0, "Without the recorded contention and spill, %v of run time is %v of work.",
		model.Time(rows.Run), model.Time(rows.Work))
	cost := textfmt.FormatNumber(clusterModel.SpillCost)
	switch {
	case fit.SpillBounded:
		addNote(true, "The %s that spilled ran too fast for the usual cost of a spill, so spill_cost is lowered to %s.",
			formatQueryCount(rows.Spilled), cost)
	case fit.SpillFitted:
		addNote(true, "Fitted to the %s that spilled: spill_cost %s.", formatQueryCount(rows.Spilled), cost)
	default:
		addNote(rows.Spilled > 0, "The %s that spilled say little of what a spill costs; spill_cost is taken as %s.",
			formatQueryCount(rows.Spilled), cost)
	}
	addNote(rows.Drawn > 0, "The memory need of %s is not known. "+
		"It is drawn from a lognormal that grows with work, capped at the grant that each ran with.",
		formatQueryCount(rows.Drawn))
	addNote(c.NeedScale != 0 && c.NeedScale != 1,
		"The recorded config admits queries by memory, and its replay fits best with %s times those needs.", textfmt.FormatNumber(c.NeedScale))
	addNote(rows.Imputed > 0, "For %s with no time, work is the median of the template, or else of the class.", formatQueryCount(rows.Imputed))
	addNote(rows.Censored > 0,
		"For %s that did not complete, the recorded time is a lower bound: work is the median of like queries that needed more, "+
			"or else twice what was done.", formatQueryCount(rows.Censored))
	addNote(rows.Abandoned > 0,
		"Nothing in the recorded config explains the cancelling of %s, so under every config their users cancel them after the same work.",
		formatQueryCount(rows.Abandoned))
	return notes
}

// GetFitWarning returns why the contention model could not be fitted, or "" if it was fitted or not needed.
func (c *Calibration) GetFitWarning() string {
	const prefix = "the contention model could not be fitted and keeps its defaults, so results at another concurrency are rough: "
	switch {
	case c.Rows.Timed == 0:
	case c.Fit.Basis == NoRepeats:
		return prefix + "too few runs repeat a template, and without repeats a heavy batch looks just like contention. " +
			"Export a template column, or set contention under [model]."
	case c.Fit.Basis == NoOverlap:
		return prefix + "the runs of each template overlapped with too few others, or always with as many. " +
			"Record a time with both busy and quiet hours, or set contention under [model]."
	}
	return ""
}
