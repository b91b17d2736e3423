package workload

import (
	"maps"
	"math"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
)

// A Class is a stream of synthetic queries: who sends them, when, and how large they are.
type Class struct {
	model.Profile

	// Poisson arrivals: a steady rate or one for each part of the day.
	Rate  *model.Rate `toml:"rate,omitempty"`
	Daily []DayPart   `toml:"daily,omitempty"`
	// Weekend replaces Rate or Daily on Saturday and Sunday.
	Weekend []DayPart `toml:"weekend,omitempty"`
	// Bursts multiply the rate, or the number of clients.
	Bursts []Burst `toml:"bursts,omitempty"`
	// Periodic and listed arrivals.
	Every model.Time   `toml:"every,omitzero" range:"1,"`
	At    []model.Time `toml:"at,omitempty"`
	// A closed loop: each client thinks after a query ends, then sends the next.
	Clients int               `toml:"clients,omitzero" range:"1,1000000"`
	Think   *Dist[model.Time] `toml:"think,omitempty"`

	// Count is the number of queries in each arrival; zero means one.
	Count int `toml:"count,omitzero" range:"1,10000000"`
	// If From and Until are both times of day, the class is active between them every day.
	From  *Bound `toml:"from,omitempty"`
	Until *Bound `toml:"until,omitempty"`

	Work   *Dist[model.Time]  `toml:"work,omitempty"`
	Memory *Dist[model.Bytes] `toml:"memory,omitempty"`
	// MemoryFollowsWork is the power of work over mean work by which a drawn need is multiplied.
	MemoryFollowsWork float64 `toml:"memory_follows_work,omitzero" range:"0,2"`
	// CPUShare is the share of its time alone that a query spends on the processors; nil means 1.
	CPUShare *float64 `toml:"cpu_share,omitempty" range:"0,1"`
}

// A DayPart sets the rate from a time of day until the next part begins.
type DayPart struct {
	From model.TimeOfDay `toml:"from"`
	Rate model.Rate      `toml:"rate"`
}

// A Burst multiplies the rate for Duration, once or periodically.
type Burst struct {
	At       Bound      `toml:"at"`
	Duration model.Time `toml:"lasts" range:"1,"`
	Factor   float64    `toml:"factor" range:"0,100000"`
	Every    model.Time `toml:"every,omitzero" range:"1000000,"`
}

func (c *Class) isPoisson() bool { return c.Rate != nil || c.Daily != nil }

// canTie reports whether the class's arrivals can coincide with those of another, with no order given between them.
func (c *Class) canTie() bool { return c.Every != 0 || c.Clients != 0 }

func (c *Class) validateFields(l *Load) diagnostic.List {
	diagnostics := append(c.validateArrivals(), l.newSchedule(c).validateTimes(l.Duration)...)
	if strings.TrimSpace(c.Class) == "" {
		diagnostics.AddError(diagnostic.MissingValue, "name", "missing; name the class, as in name = %q", "adhoc")
	}
	if c.Work == nil {
		diagnostics.AddError(diagnostic.MissingValue, "work", "missing; say how long a query takes alone, as in work = %q", "20s")
	}
	if c.MemoryFollowsWork != 0 && c.Memory == nil {
		diagnostics.AddError(diagnostic.InvalidValue, "memory_follows_work", "the class has no memory; add the need of a query of mean work, as in memory = %q", "4GiB")
	}
	for _, name := range slices.Sorted(maps.Keys(c.Metrics)) {
		if !slices.Contains(model.MetricNames, name) {
			diagnostics.AddError(diagnostic.UnknownName, "metrics."+name, "not a metric that a class can give; %s", enum.SuggestName(name, model.MetricNames))
		}
	}
	diagnostics.AddNested("work", c.Work.validateFields())
	diagnostics.AddNested("memory", c.Memory.validateFields())
	diagnostics.AddNested("think", c.Think.validateFields())
	return diagnostics
}

func (c *Class) validateArrivals() (diagnostics diagnostic.List) {
	var keys []string
	for i, given := range []bool{c.Rate != nil, c.Daily != nil, c.Every != 0, c.At != nil, c.Clients != 0} {
		if given {
			keys = append(keys, []string{"rate", "daily", "every", "at", "clients"}[i])
		}
	}
	switch {
	case len(keys) == 0:
		diagnostics.AddError(diagnostic.MissingValue, "rate", "missing; say when queries arrive with one of rate, daily, every, at or clients")
	case len(keys) > 1:
		diagnostics.AddError(diagnostic.InvalidValue, keys[1], "a class arrives in one way, and this one also has %s; keep one, or make two classes", keys[0])
	}
	if c.Bursts != nil && !c.isPoisson() && c.Clients == 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "bursts", "bursts multiply a rate or a number of clients; use them with rate, daily or clients")
	}
	if c.Weekend != nil && !c.isPoisson() {
		diagnostics.AddError(diagnostic.InvalidValue, "weekend", "weekend replaces the weekday rate; use it with rate or daily")
	}
	if c.Think != nil && c.Clients == 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "think", "only clients think; add clients or remove it")
	}
	if c.Count > 1 && c.Clients != 0 {
		diagnostics.AddError(diagnostic.InvalidValue, "count", "a client sends one query at a time; raise clients instead")
	}
	diagnostics = slices.Concat(diagnostics, validateDayParts("daily", c.Daily), validateDayParts("weekend", c.Weekend))
	for i, burst := range c.Bursts {
		if burst.Every != 0 && burst.Every <= burst.Duration {
			diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex("bursts", i)+".every", "no longer than the burst lasts; raise it, or raise the rate instead")
		}
	}
	return diagnostics
}

func validateDayParts(key string, parts []DayPart) (diagnostics diagnostic.List) {
	if parts != nil && len(parts) == 0 {
		diagnostics.AddError(diagnostic.InvalidValue, key, "empty; give parts like { from = %q, rate = %q }", "09:00", "600/h")
	}
	for i := 1; i < len(parts); i++ {
		if parts[i].From <= parts[i-1].From {
			diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex(key, i)+".from", "not later than the part before; list the parts in order from midnight")
		}
	}
	return diagnostics
}

func (s *schedule) validateTimes(duration model.Time) (diagnostics diagnostic.List) {
	if duration == 0 {
		return nil
	}
	c, from, until := s.class, s.from, s.until
	switch {
	case from >= until && c.From != nil && c.From.IsTimeOfDay:
		start, _ := s.start.MarshalText()
		diagnostics.AddError(diagnostic.InvalidValue, "from", "first occurs %v after the start at %s, and the class stops after %v; "+
			"change it or start, raise duration, or give until as a time of day", from, start, until)
	case from >= until:
		diagnostics.AddError(diagnostic.InvalidValue, "from", "not before the class stops at %v; lower it, or raise duration or until", until)
	}
	if i := slices.IndexFunc(c.At, func(at model.Time) bool { begin, _ := s.findInterval(at); return at < begin }); i >= 0 && s.dailyLength != 0 {
		diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex("at", i), "outside the daily hours in from and until; move it, or remove them")
		return diagnostics
	}
	if i := slices.IndexFunc(c.At, func(at model.Time) bool { return at < from || at > until }); i >= 0 {
		diagnostics.AddError(diagnostic.InvalidValue, diagnostic.JoinIndex("at", i), "outside the class's time from %v to %v; move it or raise duration", from, until)
	}
	return diagnostics
}

// estimateCount returns an upper estimate of the number of queries that the class sends.
func (s *schedule) estimateCount() float64 {
	c, from, until := s.class, s.from, s.until
	span, count := float64(until-from), float64(max(c.Count, 1))
	switch {
	case c.Every != 0:
		return count * math.Ceil(span/float64(c.Every))
	case c.At != nil:
		return count * float64(len(c.At))
	}
	rate := generic.GetOrDefault(c.Rate, 0)
	for _, part := range slices.Concat(c.Daily, c.Weekend) {
		rate = max(rate, part.Rate)
	}
	for _, burst := range c.Bursts {
		share := min(1, float64(burst.Duration)/float64(until-from))
		if burst.Every != 0 {
			share = max(share, float64(burst.Duration)/float64(burst.Every))
		}
		span *= 1 + share*max(0, burst.Factor-1)
	}
	if c.Clients != 0 {
		return float64(c.Clients) * (1 + span/max(1, c.Think.newSampler().mean+c.Work.newSampler().mean))
	}
	return count * float64(rate) * span / float64(model.Second)
}
