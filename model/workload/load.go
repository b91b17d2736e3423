// Package workload makes the queries of a run, from synthetic classes and from a recording.
//
// Each seed, replication, class and purpose has its own random stream, and a query is drawn whole
// when it is made. Every config therefore receives the same queries, and adding a class leaves the
// others as they were.
package workload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

// Limits on a workload, far above what a warehouse sees.
const (
	MaxClasses  = 5000
	MaxQueries  = 1e9 // in one replication
	MaxDuration = 3660 * model.Day
	MaxClients  = 1_000_000 // in all classes together
	maxChanges  = 1e8       // of the rate, times the bursts that each must scan
)

// A query's ID holds its class's rank in sortClassIndices (0 for a recorded one), its client and its number.
const (
	numberBits = 30
	clientBits = 20
	classShift = numberBits + clientBits
)

// A Load is everything that arrives during a run.
type Load struct {
	Classes []Class
	// Replay is the recorded part, if there is one.
	Replay *Replay
	// Duration is when synthetic arrivals stop.
	Duration model.Time
	// Start is the time of day at instant 0.
	Start model.TimeOfDay
	// StartDay is the day of the week at instant 0.
	StartDay Weekday
	// Scale multiplies the traffic; zero means one.
	Scale float64
}

func (l *Load) getScale() float64 { return cmp.Or(l.Scale, 1) }

// SliceWindow returns the load from one instant until just before another, as a run of its own: its clock
// starts at from. It may have no queries. Synthetic classes start afresh and run for that long.
func (l *Load) SliceWindow(from, until model.Time) Load {
	w := *l
	w.Duration = max(0, min(until, l.Duration)-from)
	w.Start = model.TimeOfDay((model.Time(l.Start) + from) % model.Day)
	w.StartDay = l.StartDay.AddTime(model.Time(l.Start) + from)
	if l.Replay != nil {
		w.Replay = l.Replay.SliceWindow(from, until)
	}
	w.Classes = slices.Clone(l.Classes)
	for i, class := range w.Classes {
		w.Classes[i].At = slices.DeleteFunc(slices.Clone(class.At), func(at model.Time) bool { return at > w.Duration })
	}
	return w
}

// ValidateLimits returns every diagnostic, by keys of the scenario file.
func (l *Load) ValidateLimits(recordedCount int) (diagnostics diagnostic.List) {
	if len(l.Classes) > MaxClasses {
		diagnostics.AddError(diagnostic.LimitExceeded, "workload", "more than the limit of %d classes; merge some", MaxClasses)
		return diagnostics
	}
	if l.Duration == 0 && len(l.Classes) > 0 {
		diagnostics.AddError(diagnostic.MissingValue, "duration", "missing or zero; say how long queries arrive, as in duration = %q", "8h")
	}
	if l.Duration > MaxDuration && len(l.Classes) > 0 {
		diagnostics.AddError(diagnostic.LimitExceeded, "duration", "longer than the limit of %v; shorten it", MaxDuration)
	}
	seen, changes, clientCount := map[string]bool{}, 0.0, 0.0
	for i := range l.Classes {
		class, key := &l.Classes[i], diagnostic.JoinIndex("workload", i)
		diagnostics.AddNested(key, class.validateFields(l))
		if seen[class.Class] && class.Class != "" {
			diagnostics.AddError(diagnostic.Duplicate, key+".name", "another class has this name; rename one")
		}
		seen[class.Class] = true
		if changes += class.countRateChanges(l.Duration); class.Clients == 0 || changes > maxChanges || diagnostics.HasErrors() {
			continue
		}
		// Each client steps through the bursts by itself.
		previousCount, peakCount := clientCount, l.countClients(class)
		changes += peakCount * class.countRateChanges(l.Duration)
		if clientCount += peakCount; clientCount > MaxClients && previousCount <= MaxClients {
			diagnostics.AddError(diagnostic.LimitExceeded, key+".clients", "at this load, more than the limit of %s clients in all classes together; "+
				"lower clients or the load, or use a rate", textfmt.FormatCount(MaxClients))
		}
	}
	switch {
	case diagnostics.HasErrors():
	case changes > maxChanges:
		diagnostics.AddError(diagnostic.InvalidValue, "workload", "the rates change too often for a run this long; use fewer bursts or a shorter duration")
	case !(l.EstimateWithRecorded(recordedCount) <= MaxQueries):
		diagnostics.AddError(diagnostic.LimitExceeded, "duration", "about %.2g queries would arrive, over the limit of %s in a replication; "+
			"check the rates' units, or shorten it",
			l.EstimateWithRecorded(recordedCount), textfmt.FormatCount(MaxQueries))
	}
	return diagnostics
}

// EstimateCount returns an upper estimate of the queries in one replication.
func (l *Load) EstimateCount() float64 {
	if l.Replay == nil {
		return l.EstimateWithRecorded(0)
	}
	return l.EstimateWithRecorded(len(l.Replay.Queries))
}

// EstimateWithRecorded returns the same for the synthetic classes and recordedCount recorded queries.
func (l *Load) EstimateWithRecorded(recordedCount int) float64 {
	total := float64(recordedCount)
	for i := range l.Classes {
		total += l.newSchedule(&l.Classes[i]).estimateCount()
	}
	return total * l.getScale()
}

// IsRandom reports whether the synthetic queries differ from one replication to the next.
func (l *Load) IsRandom() bool {
	tieableCount := 0
	return slices.ContainsFunc(l.Classes, func(c Class) bool {
		if c.canTie() {
			tieableCount++
		}
		return tieableCount > 1 || c.isPoisson() || c.Work.isRandom() || c.Memory.isRandom() || c.Think.newSampler().mean > 0
	})
}

// ListProfiles lists what Query.Profile points into: the recording's, then one for each class. The result must
// not be modified.
func (l *Load) ListProfiles() []model.Profile {
	var profiles []model.Profile
	if l.Replay != nil {
		profiles = slices.Clip(l.Replay.ListProfiles())
	}
	for i := range l.Classes {
		profiles = append(profiles, l.Classes[i].Profile)
	}
	return profiles
}

// ListClassNames lists the recorded and synthetic classes in order of first appearance.
func (l *Load) ListClassNames() []string {
	_, names := model.IndexClasses(l.ListProfiles())
	return names
}

// GetRow returns the recorded row that q replays, or nil for a synthetic query.
func (l *Load) GetRow(q *model.Query) *model.Row {
	if q.ID>>classShift != 0 {
		return nil
	}
	return l.Replay.getRow(q)
}

// CPUMetric is the name under which GetMetricFunc gives a row's CPU time, in seconds.
const CPUMetric = "cpu_s"

// GetMetricFunc returns the recorded value of a metric for a query, which is NaN where there is none.
// It is nil if the trace does not have the metric at all.
func (l *Load) GetMetricFunc(name string) func(*model.Query) float64 {
	if name == CPUMetric && l.Replay != nil && slices.ContainsFunc(l.Replay.Recording.Rows, func(row model.Row) bool { return row.CPU > 0 }) {
		return func(q *model.Query) float64 {
			if row := l.GetRow(q); row != nil && row.CPU > 0 {
				return row.CPU.ToSeconds()
			}
			return math.NaN()
		}
	}
	if l.Replay == nil || l.Replay.Recording.Metrics[name] == nil {
		return nil
	}
	values := l.Replay.Recording.Metrics[name]
	return func(q *model.Query) float64 {
		if q.ID>>classShift != 0 {
			return math.NaN()
		}
		return float64(values[q.ID%(1<<numberBits)])
	}
}

// getClass returns the class of a synthetic query.
func (l *Load) getClass(q *model.Query) *Class {
	if l.Replay == nil {
		return &l.Classes[q.Profile]
	}
	return &l.Classes[int(q.Profile)-len(l.Replay.ListProfiles())]
}

// GetLabel returns the name by which users know q: its recorded id, or its class, client and number.
func (l *Load) GetLabel(q *model.Query) string {
	if q.ID>>classShift == 0 {
		return l.Replay.getLabel(q)
	}
	class, number := l.getClass(q), q.ID%(1<<numberBits)+1
	if class.Clients != 0 {
		return fmt.Sprintf("%s-%d.%d", class.Class, q.ID>>numberBits%(1<<clientBits)+1, number)
	}
	return class.Class + "-" + strconv.FormatUint(number, 10)
}

// GetTemplate names what q is a repeat of. The queries of a synthetic class are all draws of one kind.
func (l *Load) GetTemplate(q *model.Query) string {
	if row := l.GetRow(q); row != nil {
		return l.Replay.Recording.Templates[row.Template]
	}
	return l.getClass(q).Class
}

// GetSession names the client or recorded session that sent q, if there is one.
func (l *Load) GetSession(q *model.Query) string {
	if row := l.GetRow(q); row != nil {
		name := l.Replay.Recording.Sessions.GetText(row.Session)
		if n := q.ID >> numberBits; n > 0 && name != "" {
			return fmt.Sprintf("%s+%d", name, n)
		}
		return name
	}
	if class := l.getClass(q); class.Clients != 0 {
		return fmt.Sprintf("%s-%d", class.Class, q.ID>>numberBits%(1<<clientBits)+1)
	}
	return ""
}
