package vertica

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/sim/vertica"
)

func formatUpper[T fmt.Stringer](value T) string { return strings.ToUpper(value.String()) }

const cascadeTo = "CASCADE TO"

var poolParameters = func() []configfile.Binding[vertica.Pool] {
	type p = vertica.Pool
	return []configfile.Binding[p]{
		configfile.NewBinding("MEMORYSIZE", "memory_size", func(p *p) *vertica.Size { return &p.MemorySize }, readSQLSize, writeSQLSize),
		configfile.NewBinding("MAXMEMORYSIZE", "max_memory_size", func(p *p) *vertica.Size { return &p.MaxMemorySize }, readSQLSize, writeSQLSize),
		configfile.NewBinding("MAXQUERYMEMORYSIZE", "max_query_memory_size", func(p *p) *vertica.Size { return &p.MaxQueryMemorySize },
			readSQLSize, writeSQLSize),
		configfile.NewBinding("PLANNEDCONCURRENCY", "planned_concurrency", func(p *p) *vertica.Count { return &p.PlannedConcurrency },
			configfile.ParseText[vertica.Count], formatUpper),
		configfile.NewBinding("MAXCONCURRENCY", "max_concurrency", func(p *p) **vertica.Slots { return &p.MaxConcurrency },
			configfile.ParseOptional(configfile.ParseText[vertica.Slots]), formatUpper),
		configfile.NewBinding("EXECUTIONPARALLELISM", "execution_parallelism", func(p *p) *vertica.Count { return &p.ExecutionParallelism },
			readParallelism, formatUpper),
		configfile.NewBinding("PRIORITY", "priority", func(p *p) *vertica.Priority { return &p.Priority }, configfile.ParseText[vertica.Priority], formatUpper),
		configfile.NewBinding("QUEUETIMEOUT", "queue_timeout", func(p *p) **vertica.Limit { return &p.QueueTimeout }, configfile.ParseOptional(readQueueTimeout),
			writeQueueTimeout),
		configfile.NewBinding("RUNTIMEPRIORITY", "runtime_priority", func(p *p) *vertica.RuntimePriority { return &p.RuntimePriority },
			configfile.ParseText[vertica.RuntimePriority], formatUpper),
		configfile.NewBinding("RUNTIMEPRIORITYTHRESHOLD", "runtime_priority_threshold", func(p *p) **model.Time { return &p.RuntimePriorityThreshold },
			configfile.ParseOptional(readSeconds), func(t *model.Time) string { return writeSeconds(*t) }),
		configfile.NewBinding("RUNTIMECAP", "runtime_cap", func(p *p) **vertica.Limit { return &p.RuntimeCap }, configfile.ParseOptional(readInterval), writeInterval),
		configfile.NewBinding("CPUAFFINITYSET", "cpu_affinity_set", func(p *p) *string { return &p.CPUAffinitySet }, readAffinitySet, quoteSQLString),
		configfile.NewBinding("CPUAFFINITYMODE", "cpu_affinity_mode", func(p *p) *vertica.AffinityMode { return &p.CPUAffinityMode },
			configfile.ParseText[vertica.AffinityMode], formatUpper),
		configfile.NewBinding(cascadeTo, "cascade_to", func(p *p) *string { return &p.CascadeTo },
			func(name string) (string, error) { return strings.ToLower(name), nil }, quoteSQLName),
	}
}()

var userParameters = []configfile.Binding[vertica.User]{
	configfile.NewBinding("MEMORYCAP", "memory_cap", func(u *vertica.User) *vertica.Size { return &u.MemoryCap }, readSQLSize, writeSQLSize),
	configfile.NewBinding("TEMPSPACECAP", "temp_space_cap", func(u *vertica.User) *vertica.Size { return &u.TempSpaceCap }, readSQLSize, writeSQLSize),
	configfile.NewBinding("RUNTIMECAP", "runtime_cap", func(u *vertica.User) **vertica.Limit { return &u.RuntimeCap }, configfile.ParseOptional(readInterval), writeInterval),
}

// readSQLSize also takes what v_catalog.resource_pools shows: nothing, "unlimited" and "Special: 95%".
func readSQLSize(text string) (vertica.Size, error) {
	if text == "" || strings.EqualFold(text, "unlimited") {
		return vertica.Size{}, nil
	}
	size, err := configfile.ParseText[vertica.Size](strings.TrimPrefix(text, "Special:"))
	if err != nil {
		return size, errors.New("not a size; write a whole percentage up to '100%', or a number with K, M, G or T, as in '4G'")
	}
	return size, nil
}

func writeSQLSize(size vertica.Size) string {
	text, _ := size.MarshalText()
	return quoteSQLString(strings.TrimSuffix(string(text), "iB"))
}

func readParallelism(text string) (vertica.Count, error) {
	if text == "0" {
		return vertica.Auto, nil
	}
	return configfile.ParseText[vertica.Count](text)
}

func readAffinitySet(text string) (string, error) {
	if strings.EqualFold(text, "none") {
		return "", nil
	}
	return strings.ReplaceAll(text, " ", ""), nil
}

func readSeconds(text string) (model.Time, error) {
	seconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, errors.New("not a whole number of seconds; write it like 30")
	}
	return model.Time(seconds) * model.Second, nil
}

func writeSeconds(t model.Time) string { return strconv.FormatFloat(t.ToSeconds(), 'f', -1, 64) }

func readQueueTimeout(text string) (vertica.Limit, error) {
	if seconds, err := readSeconds(text); err == nil {
		return vertica.Limit(seconds), nil
	}
	return readInterval(text)
}

func writeQueueTimeout(limit *vertica.Limit) string {
	if limit.ToTime()%model.Second == 0 {
		return writeSeconds(limit.ToTime())
	}
	return writeInterval(limit)
}

var (
	// clockInterval is [days] hours:minutes[:seconds]. Two parts are never minutes and seconds.
	clockInterval = regexp.MustCompile(`(?:^(\d+) +)?(\d+):(\d\d?)(?::([\d.]+))?$`)
	longUnit      = regexp.MustCompile(`(\d+) *(week|month|year)s?`)
	daysByUnit    = map[string]int{"week": 7, "month": 30, "year": 365}
)

func readInterval(text string) (vertica.Limit, error) {
	text = clockInterval.ReplaceAllString(strings.ToLower(text), "0${1}d ${2}h ${3}m 0${4}s")
	text = longUnit.ReplaceAllStringFunc(text, func(part string) string {
		parts := longUnit.FindStringSubmatch(part)
		n, _ := strconv.ParseFloat(parts[1], 64)
		return fmt.Sprintf("%gd", n*float64(daysByUnit[parts[2]]))
	})
	abbreviations := strings.NewReplacer("milliseconds", "ms", "millisecond", "ms", "unlimited", "none")
	limit, err := configfile.ParseText[vertica.Limit](abbreviations.Replace(text))
	if err != nil {
		return limit, errors.New("not an interval of up to 100 years; write it like '90 seconds', '5 minutes' or '01:30:00', or NONE")
	}
	return limit, nil
}

func writeInterval(limit *vertica.Limit) string {
	if *limit == vertica.None {
		return "NONE"
	}
	return quoteSQLString(writeSeconds(limit.ToTime()) + " seconds")
}

var (
	twoPartInterval = regexp.MustCompile(`^\d+:\d+$`)
	sizeInBytes     = regexp.MustCompile(`(?i)^[\d.]+ *[KMGT]i?B$`)
	intervalUnit    = regexp.MustCompile(`(?i)^(?:millisecond|second|sec|minute|min|hour|day|week|month|year)s?$`)
)

// takeIntervalTail reads what follows the first number of an interval that has no quotes.
func (s *sqlStatement) takeIntervalTail() (text string) {
	for len(*s) > 0 && !(*s)[0].quoted {
		switch next := (*s)[0].value; {
		case next == ":" || strings.HasSuffix(text, ":"):
			text += s.takeToken().value
		case intervalUnit.MatchString(next) || text != "" && next[0]-'0' < 10:
			text += " " + s.takeToken().value
		default:
			return text
		}
	}
	return text
}

// readParameter reads one parameter with its value, and reports whether one came next.
func readParameter[S any](collector *configfile.Collector, statement *sqlStatement, parameters []configfile.Binding[S], into *configfile.Declaration[S]) bool {
	words := *statement
	var p *configfile.Binding[S]
	for n, typed := 0, ""; p == nil; n++ {
		if n == min(3, len(words)) || words[n].quoted {
			return false
		}
		typed += words[n].value
		for i := range parameters {
			if strings.EqualFold(strings.ReplaceAll(parameters[i].Name, " ", ""), typed) {
				p, *statement = &parameters[i], words[n+1:]
			}
		}
	}
	at := configfile.NewLocation(words[0].Path, words[0].Line, p.Name)
	if len(words)-len(*statement) > len(strings.Fields(p.Name)) {
		collector.AddWarning(diagnostic.Lint, at, "Vertica takes this only as one word; remove the space")
	}
	statement.takeKeywords("=")
	statement.takeKeywords("INTERVAL")
	if statement.takeKeywords("DEFAULT") {
		p.Reset(&into.Settings)
		delete(into.Locations, p.Key)
		return true
	}
	value := statement.takeToken()
	at.Text = strings.TrimSpace(at.Text + " " + value.Text)
	into.Locations[p.Key] = at
	if rest := statement.takeIntervalTail(); rest != "" {
		at.Text += rest
		collector.AddError(diagnostic.Syntax, at, "quote the interval, as in %s", quoteSQLString(value.value+rest))
		return true
	}
	if p.Name != cascadeTo {
		value.value = strings.TrimSpace(value.value)
	}
	if value.Text == "" {
		collector.AddError(diagnostic.MissingValue, at, "the value is missing; add it")
	} else if err := p.Read(&into.Settings, value.value); err != nil {
		collector.AddError(diagnostic.InvalidValue, at, "%v", err)
	} else if twoPartInterval.MatchString(value.value) {
		collector.AddNote("%s:%d: %s is hours and minutes.", at.Path, at.Line, at.Text)
	} else if sizeInBytes.MatchString(value.value) && p.Name != cascadeTo {
		collector.AddWarning(diagnostic.Lint, at, "Vertica writes a size with K, M, G or T alone; drop the B")
	}
	return true
}
