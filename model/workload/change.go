package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

// A Change is one [[config.workload_change]] table: a what-if on the queries that it matches.
type Change struct {
	Match         Selector `toml:"match"`
	TimeShift     *Shift   `toml:"time_shift,omitempty"`
	LoadScale     *float64 `toml:"load_scale,omitempty" range:"0,1000"`
	WorkScale     *float64 `toml:"work_scale,omitempty" range:"0.000001,1000"`
	Exclude       *bool    `toml:"exclude,omitempty"`
	ClientThreads int      `toml:"client_threads,omitzero" range:"1,100000"`
}

// Changes are the workload changes of one config. Where several match a query, their shifts add, their
// scales multiply, and the first client_threads applies.
type Changes []Change

// A Shift is a length of time that may be negative.
type Shift model.Time

// UnmarshalText reads what model.ParseTime does, after an optional sign.
func (s *Shift) UnmarshalText(text []byte) error {
	magnitude, isNegative := strings.CutPrefix(strings.TrimSpace(string(text)), "-")
	if !isNegative {
		magnitude = strings.TrimPrefix(magnitude, "+")
	}
	length, err := model.ParseTime(magnitude)
	if *s = Shift(length); isNegative {
		*s = -*s
	}
	return err
}

// MarshalText writes s exactly.
func (s Shift) MarshalText() ([]byte, error) {
	text, err := model.Time(max(s, -s)).MarshalText()
	if s < 0 {
		text = append([]byte("-"), text...)
	}
	return text, err
}

// getWrapPeriod returns the whole days that cover duration.
func getWrapPeriod(duration model.Time) model.Time {
	return max(1, (duration+model.Day-1)/model.Day) * model.Day
}

// reduceShift removes whole wrap periods from a negative shift.
func reduceShift(shift, duration model.Time) model.Time {
	if shift < 0 {
		return shift % getWrapPeriod(duration)
	}
	return shift
}

// shiftTime adds shift to at. A result before instant 0 wraps around to the end of the run's last day.
func shiftTime(at, shift, duration model.Time) model.Time {
	if at += reduceShift(shift, duration); at < 0 {
		at += getWrapPeriod(duration)
	}
	return at
}

// ValidateChanges returns every diagnostic of changes, by keys of a config. recording may be nil.
func (l *Load) ValidateChanges(changes Changes, recording *model.Recording) (diagnostics diagnostic.List) {
	for i, change := range changes {
		key := diagnostic.JoinIndex("workload_change", i)
		diagnostics.AddNested(key, change.Match.validateSelection(recording, l.Classes))
		if change == (Change{Match: change.Match}) {
			diagnostics.AddError(diagnostic.MissingValue, key+".match", "nothing is changed about these queries; add time_shift, load_scale, work_scale, exclude or client_threads")
		}
	}
	if len(changes) == 0 || diagnostics.HasErrors() {
		return diagnostics
	}
	const maxScale = 1000
	var queryCount, clientCount, largestScale float64
	for i := range l.Classes {
		e := changes.getClassEffect(&l.Classes[i], l.getScale())
		diagnostics = append(diagnostics, l.validateClientShift(&l.Classes[i], e)...)
		queryCount += l.newSchedule(&l.Classes[i]).estimateCount() * e.loadScale
		clientCount += float64(min(1, l.Classes[i].Clients)*cmp.Or(e.threads, l.Classes[i].Clients)) * e.loadScale
	}
	if recording != nil {
		effects := changes.compileEffects(&Replay{Recording: recording}, l.getScale())
		for i := range recording.Rows {
			scale := effects.getEffect(&recording.Rows[i]).loadScale
			queryCount, largestScale = queryCount+scale, max(largestScale, scale)
		}
	}
	switch {
	case queryCount == 0:
		diagnostics.AddError(diagnostic.InvalidValue, "workload_change", "every query is excluded, so there is nothing to simulate; narrow match")
	case queryCount > MaxQueries || clientCount > MaxClients || largestScale > maxScale:
		diagnostics.AddError(diagnostic.LimitExceeded, "workload_change", "over the limit of %s queries, %s clients or %d times the recorded load; "+
			"lower load_scale or client_threads", textfmt.FormatCount(MaxQueries), textfmt.FormatCount(MaxClients), maxScale)
	}
	return diagnostics
}

// validateClientShift rejects a shift that moves the start of a closed-loop class before instant 0. Its arrivals
// depend on earlier completions, so they cannot wrap around as those of an open-loop class do.
func (l *Load) validateClientShift(class *Class, e effect) (diagnostics diagnostic.List) {
	if from := l.newSchedule(class).from; class.Clients != 0 && e.loadScale > 0 && from+e.shift < 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "workload_change",
			"time_shift = -%v moves the clients of class %q, which start %v into the run, before the run starts; "+
				"use a smaller shift, or give the class a later from", -e.shift, class.Class, from)
	}
	return diagnostics
}

// An effect is the combination of the changes that match a query.
type effect struct {
	shift                model.Time
	loadScale, workScale float64
	threads              int
}

func (e effect) applyChange(c *Change) effect {
	e.shift = min(max(e.shift+model.Time(generic.GetOrDefault(c.TimeShift, 0)), -model.MaxTime), model.MaxTime)
	e.loadScale *= generic.GetOrDefault(c.LoadScale, 1)
	e.workScale *= generic.GetOrDefault(c.WorkScale, 1)
	if e.threads = cmp.Or(e.threads, c.ClientThreads); generic.GetOrDefault(c.Exclude, false) {
		e.loadScale = 0
	}
	return e
}

func (e effect) scaleWork(work model.Time) model.Time {
	return model.Time(min(float64(work)*e.workScale+0.5, float64(model.MaxTime)))
}

func (changes Changes) getClassEffect(class *Class, scale float64) effect {
	e := effect{loadScale: scale, workScale: 1}
	for i := range changes {
		if changes[i].Match.matchesClass(class) {
			e = e.applyChange(&changes[i])
		}
	}
	return e
}

// recordedEffects is the changes and the load scale of a run, compiled for a recording.
type recordedEffects struct {
	// clients has the changes' client_threads applied. It is nil if the replay has no Clients.
	clients *Clients
	changes Changes
	matches []func(*model.Row) bool // by change
	base    effect
	// maxScales has the largest load scale of the replay's queries, by time shift.
	maxScales map[model.Time]float64
}

func (changes Changes) compileEffects(r *Replay, scale float64) *recordedEffects {
	effects := &recordedEffects{clients: r.Clients, changes: changes, base: effect{loadScale: scale, workScale: 1}, maxScales: map[model.Time]float64{}}
	if len(changes) == 0 {
		effects.maxScales[0] = scale
		return effects
	}
	var threadLimits []int
	for _, change := range changes {
		effects.matches = append(effects.matches, change.Match.compileForRows(r.Recording))
		if change.ClientThreads > 0 && r.Clients != nil {
			threadLimits = append(threadLimits, make([]int, len(r.Clients.List)-len(threadLimits))...)
			for _, client := range r.Clients.selectClients(change.Match) {
				threadLimits[client] = cmp.Or(threadLimits[client], change.ClientThreads)
			}
		}
	}
	if threadLimits != nil {
		effects.clients = r.Clients.applyThreadLimits(threadLimits)
	}
	for i := range r.Queries {
		if e := effects.getEffect(r.getRow(&r.Queries[i])); e.loadScale > effects.maxScales[e.shift] {
			effects.maxScales[e.shift] = e.loadScale
		}
	}
	return effects
}

func (r *recordedEffects) getEffect(row *model.Row) effect {
	e := r.base
	for i, matches := range r.matches {
		if matches(row) {
			e = e.applyChange(&r.changes[i])
		}
	}
	return e
}

// isIdentity reports whether the first pass over the recording sends it as it is.
func (r *recordedEffects) isIdentity() bool { return len(r.changes) == 0 && r.base.loadScale >= 1 }

func (r *recordedEffects) listShifts() []model.Time { return slices.Sorted(maps.Keys(r.maxScales)) }

func (r *recordedEffects) getMaxScale(shift model.Time) float64 { return r.maxScales[shift] }
