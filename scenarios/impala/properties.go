package impala

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/enum"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/configfile"
	"wlmsim/sim/impala"
)

const (
	throttlingPrefix     = "llama.am.throttling.maximum."
	admissionPrefix      = "impala.admission-control."
	queryOptionsProperty = admissionPrefix + "pool-default-query-options"
)

// A property is a key of llama-site.xml or a flag of impalad. defaultValue is the text that sets Impala's default.
type property struct {
	configfile.Binding[impala.Limits]
	defaultValue string
}

var properties = func() []property {
	type l = impala.Limits
	formatInteger := func(n *int) string { return strconv.Itoa(*n) }
	return []property{
		{configfile.NewBinding(throttlingPrefix+"placed.reservations", "max_running", func(l *l) **int { return &l.MaxRunning }, readLimit, formatInteger), "-1"},
		{configfile.NewBinding(throttlingPrefix+"queued.reservations", "max_queued", func(l *l) **int { return &l.MaxQueued }, configfile.ParseOptional(readInteger), formatInteger),
			strconv.Itoa(impala.DefaultMaxQueued)},
		{configfile.NewBinding(admissionPrefix+"pool-queue-timeout-ms", "queue_timeout", func(l *l) **model.Time { return &l.QueueTimeout },
			configfile.ParseOptional(newTimeParser(model.Millisecond)),
			func(t *model.Time) string { return newTimeFormatter(model.Millisecond)(*t) }), newTimeFormatter(model.Millisecond)(impala.DefaultQueueTimeout)},
		{
			configfile.NewBinding(admissionPrefix+"min-query-mem-limit", "min_query_memory", func(l *l) *model.Bytes { return &l.MinQueryMemory },
				readMemory, writeMemory), "0",
		},
		{
			configfile.NewBinding(admissionPrefix+"max-query-mem-limit", "max_query_memory", func(l *l) *model.Bytes { return &l.MaxQueryMemory },
				readMemory, writeMemory), "0",
		},
		{configfile.NewBinding(admissionPrefix+"clamp-mem-limit-query-option", "clamp_mem_limit", func(l *l) **bool { return &l.ClampMemLimit }, configfile.ParseOptional(readBoolean),
			func(on *bool) string { return strconv.FormatBool(*on) }), "true"},
		{configfile.NewBinding(admissionPrefix+"max-mt-dop", "max_mt_dop", func(l *l) **int { return &l.MaxMTDop }, readLimit, formatInteger), "-1"},
		{
			configfile.NewBinding(admissionPrefix+"max-query-cpu-core-per-node-limit", "max_query_cores_per_node",
				func(l *l) *int { return &l.CoresPerNode }, newBoundedParser(impala.MaxCores), strconv.Itoa), "0",
		},
		{
			configfile.NewBinding(admissionPrefix+"max-query-cpu-core-coordinator-limit", "max_query_cores_coordinator",
				func(l *l) *int { return &l.CoordinatorCores }, newBoundedParser(impala.MaxCores), strconv.Itoa), "0",
		},
		{configfile.Binding[l]{Name: queryOptionsProperty, Key: "mem_limit", Read: readOptions, Write: writeOptions}, " "},
	}
}()

// renameProperties returns the properties whose Key is in nameByKey, each with the Name that it maps to.
func renameProperties(nameByKey map[string]string) (renamed []property) {
	for _, p := range properties {
		if p.Name = nameByKey[p.Key]; p.Name != "" {
			renamed = append(renamed, p)
		}
	}
	return renamed
}

// splitPropertyName splits a name of llama-site.xml into its key and its pool's full name, which is empty if it has none.
func splitPropertyName(name string) (key, pool string) {
	key, _, _ = strings.Cut(name, "."+impala.Root+".")
	return key, strings.TrimPrefix(name[len(key):], ".")
}

// optionBindings are the default query options that are simulated.
var optionBindings = func() []configfile.Binding[impala.Options] {
	type o = impala.Options
	return []configfile.Binding[o]{
		configfile.NewBinding("mem_limit", "", func(o *o) *model.Bytes { return &o.MemLimit }, readMemory, writeMemory),
		configfile.NewBinding("mem_limit_executors", "", func(o *o) *model.Bytes { return &o.MemLimitExecutors }, readMemory, writeMemory),
		configfile.NewBinding("max_mem_estimate_for_admission", "", func(o *o) *model.Bytes { return &o.MaxMemEstimate }, readMemory, writeMemory),
		configfile.NewBinding("mt_dop", "", func(o *o) *int { return &o.MTDop }, newBoundedParser(impala.MaxMTDop), strconv.Itoa),
		configfile.NewBinding("exec_time_limit_s", "", func(o *o) *model.Time { return &o.ExecTimeLimit }, newTimeParser(model.Second), newTimeFormatter(model.Second)),
		configfile.NewBinding("scratch_limit", "", func(o *o) **model.Bytes { return &o.ScratchLimit }, readScratchLimit, func(b *model.Bytes) string {
			return writeMemory(*b)
		}),
	}
}()

func readInteger(text string) (int, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("not a whole number; write it in digits alone, with no unit")
	}
	return int(n), nil
}

// readLimit returns nil for a negative number, which is no limit.
func readLimit(text string) (*int, error) {
	if n, err := readInteger(text); n >= 0 {
		return &n, err
	}
	return nil, nil
}

func newBoundedParser(maximum int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := readInteger(text)
		if n > maximum {
			err = errors.New("too large; use at most " + textfmt.FormatCount(int64(maximum)))
		}
		return max(0, n), err
	}
}

// newTimeParser returns a parser of a whole number of unit. Impala reads a negative number as zero.
func newTimeParser(unit model.Time) func(string) (model.Time, error) {
	return func(text string) (model.Time, error) {
		n, err := readInteger(text)
		return model.Time(min(max(0, n), int(model.MaxTime/unit))) * unit, err
	}
}

func newTimeFormatter(unit model.Time) func(model.Time) string {
	return func(t model.Time) string { return strconv.FormatInt(int64(t/unit), 10) }
}

func readBoolean(text string) (bool, error) {
	i, err := enum.ParseName("value", text, []string{"false", "true"})
	return i == 1, err
}

// readMemory reads bytes, or a size with a unit. A negative number is no limit.
func readMemory(text string) (model.Bytes, error) {
	if n, err := readInteger(text); err == nil {
		return min(model.Bytes(max(0, n)), model.MaxBytes), nil
	}
	bytes, err := model.ParseBytes(text)
	if err != nil {
		return 0, errors.New("not a size; give it in bytes, as in 2147483648")
	}
	return bytes, nil
}

func writeMemory(b model.Bytes) string { return strconv.FormatInt(int64(b), 10) }

// convertMegabytes returns count MiB, clamped to the range from 0 to model.MaxBytes.
func convertMegabytes(count int) model.Bytes {
	return min(model.Bytes(max(0, count)), model.MaxBytes/model.MiB) * model.MiB
}

func formatMegabytes(memory model.Bytes) string {
	return strconv.FormatInt(int64(memory/model.MiB), 10)
}

func readScratchLimit(text string) (*model.Bytes, error) {
	if text == "-1" {
		return nil, nil
	}
	return configfile.ParseOptional(readMemory)(text)
}

// optionPattern is an item of a list of options, in which a quoted value may hold commas.
var optionPattern = regexp.MustCompile(`(?:"[^"]*"|[^,])+`)

func readOptions(l *impala.Limits, text string) error {
	l.Options = impala.Options{}
	var errs []error
	for _, option := range optionPattern.FindAllString(text, -1) {
		name, value, _ := strings.Cut(option, "=")
		if i, err := enum.ParseName("", name, configfile.ListNames(optionBindings)); err == nil {
			if err := optionBindings[i].Read(&l.Options, strings.Trim(value, "\" \t\r\n")); err != nil {
				errs = append(errs, errors.New(optionBindings[i].Name+" is "+err.Error()))
			}
		} else if option = strings.TrimSpace(option); option != "" {
			l.Other = append(l.Other, option)
		}
	}
	return errors.Join(errs...)
}

func writeOptions(l *impala.Limits) (string, bool) {
	var list []string
	for _, option := range optionBindings {
		if value, set := option.Write(&l.Options); set {
			list = append(list, option.Name+"="+value)
		}
	}
	list = append(list, l.Other...)
	return strings.Join(list, ","), len(list) > 0
}
