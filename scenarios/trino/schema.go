package trino

import (
	"encoding"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/scenarios/configfile"
	"wlmsim/sim/trino"
)

// The keys whose values are lists of objects.
const (
	rootGroupsKey = "rootGroups"
	subGroupsKey  = "subGroups"
	selectorsKey  = "selectors"
)

// getCanonicalKey resolves the one alias in the format.
func getCanonicalKey(key string) string {
	if key == "maxRunning" {
		return "hardConcurrencyLimit"
	}
	return key
}

// A property binds a JSON key to a field of S. The text of a value of kind '[' or '{' is its JSON.
type property[S any] struct {
	configfile.Binding[S]
	kind       jsontext.Kind
	isRequired bool
}

// A codec converts between a field's type and the text of a JSON value.
type codec[T any] struct {
	kind   jsontext.Kind
	parse  func(string) (T, error)
	format func(T) string
}

func bindProperty[S any, T comparable](name, key string, c codec[T], getField func(*S) *T) property[S] {
	return property[S]{Binding: configfile.NewBinding(name, key, getField, c.parse, c.format), kind: c.kind}
}

// makeAlwaysWritten returns p, an integer property, changed to be written even if it is zero.
func makeAlwaysWritten[S any](p property[S]) property[S] {
	write := p.Write
	p.Write = func(settings *S) (string, bool) {
		if text, isSet := write(settings); isSet {
			return text, true
		}
		return "0", true
	}
	return p
}

func makeRequired[S any](p property[S]) property[S] {
	p.isRequired = true
	return p
}

func makeOptional[T any](c codec[T]) codec[*T] {
	return codec[*T]{c.kind, configfile.ParseOptional(c.parse), func(value *T) string { return c.format(*value) }}
}

func newIntegerCodec(minimum int) codec[int] {
	return codec[int]{'0', func(text string) (int, error) {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || value != math.Trunc(value) || value < float64(minimum) || value > math.MaxInt32 {
			return 0, fmt.Errorf("must be a whole number from %d to %d", minimum, math.MaxInt32)
		}
		return int(value), nil
	}, strconv.Itoa}
}

func newEnumCodec[T any, P interface {
	*T
	encoding.TextUnmarshaler
}]() codec[T] {
	return codec[T]{'"', configfile.ParseText[T, P], func(value T) string { return fmt.Sprint(value) }}
}

// A unit is one of Trino's, as a multiple of a microsecond or a byte.
type unit struct {
	name string
	size float64
}

var (
	durationUnits     = []unit{{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}, {"d", 86400e6}}
	sizeUnits         = []unit{{"B", 1}, {"kB", 1 << 10}, {"MB", 1 << 20}, {"GB", 1 << 30}, {"TB", 1 << 40}, {"PB", 1 << 50}}
	quantityPattern   = regexp.MustCompile(`^\s*(\d+(?:\.\d+)?)\s*([a-zA-Z]*)\s*$`)
	percentagePattern = regexp.MustCompile(`^\d{1,3}(\.\d+)?%$`)
)

// newQuantityCodec accepts only Trino's spelling of units, and clamps a value to maximum. It formats a value in
// the largest unit that divides it, and zero as 0s or 0kB.
func newQuantityCodec[T ~int64](typeName string, units []unit, maximum T) codec[T] {
	parseQuantity := func(text string) (T, error) {
		parts, example := quantityPattern.FindStringSubmatch(text), "10"+units[3].name
		var names []string
		for _, u := range units {
			names = append(names, u.name)
			if parts != nil && parts[2] == u.name {
				value, _ := strconv.ParseFloat(parts[1], 64) // quantityPattern has matched a number
				return T(min(value*u.size+0.5, float64(maximum))), nil
			} else if parts != nil && parts[2] != "" && strings.EqualFold(parts[2][:1], u.name[:1]) {
				example = parts[1] + u.name
			}
		}
		return 0, fmt.Errorf("not a %s; write it like %q, with one of the units %s", typeName, example, strings.Join(names, ", "))
	}
	return codec[T]{'"', parseQuantity, func(value T) (text string) {
		for _, u := range units {
			if u.size >= 1 && value%T(u.size) == 0 && (value != 0 || u.size <= 1e6) {
				text = fmt.Sprint(int64(value/T(u.size)), u.name)
			}
		}
		return text
	}}
}

var (
	stringCodec   = codec[string]{'"', func(text string) (string, error) { return text, nil }, func(text string) string { return text }}
	patternCodec  = makeOptional(stringCodec)
	durationCodec = newQuantityCodec("duration", durationUnits, model.MaxTime)
	sizeCodec     = newQuantityCodec("size", sizeUnits, model.MaxBytes)
	booleanCodec  = codec[bool]{'t', func(text string) (bool, error) {
		if text != "true" && text != "false" {
			return false, errors.New("must be true or false")
		}
		return text == "true", nil
	}, strconv.FormatBool}
	memoryCodec = codec[trino.MemoryLimit]{'"', func(text string) (trino.MemoryLimit, error) {
		if percentagePattern.MatchString(text) {
			return configfile.ParseText[trino.MemoryLimit](text)
		}
		size, err := sizeCodec.parse(text)
		return trino.MemoryLimit{IsSet: true, Size: size}, err
	}, func(limit trino.MemoryLimit) string {
		if limit.IsPercent {
			return limit.String()
		}
		return sizeCodec.format(limit.Size)
	}}
)

var configProperties = []property[trino.Config]{
	bindProperty("cpuQuotaPeriod", "cpu_quota_period", durationCodec, func(c *trino.Config) *model.Time { return &c.CPUQuotaPeriod }),
	bindProperty("physicalDataScanQuotaPeriod", "physical_data_scan_quota_period", durationCodec, func(c *trino.Config) *model.Time { return &c.ScanQuotaPeriod }),
}

var groupProperties = []property[trino.Group]{
	bindProperty("name", "name", stringCodec, func(g *trino.Group) *string { return &g.Name }),
	bindProperty("softMemoryLimit", "soft_memory_limit", memoryCodec, func(g *trino.Group) *trino.MemoryLimit { return &g.SoftMemoryLimit }),
	bindProperty("softConcurrencyLimit", "soft_concurrency_limit", makeOptional(newIntegerCodec(0)), func(g *trino.Group) **int { return &g.SoftConcurrencyLimit }),
	makeRequired(makeAlwaysWritten(bindProperty("hardConcurrencyLimit", "hard_concurrency_limit", newIntegerCodec(0),
		func(g *trino.Group) *int { return &g.HardConcurrencyLimit }))),
	makeAlwaysWritten(bindProperty("maxQueued", "max_queued", newIntegerCodec(0), func(g *trino.Group) *int { return &g.MaxQueued })),
	bindProperty("softCpuLimit", "soft_cpu_limit", makeOptional(durationCodec), func(g *trino.Group) **model.Time { return &g.SoftCPULimit }),
	bindProperty("hardCpuLimit", "hard_cpu_limit", makeOptional(durationCodec), func(g *trino.Group) **model.Time { return &g.HardCPULimit }),
	bindProperty("hardPhysicalDataScanLimit", "hard_physical_data_scan_limit", makeOptional(sizeCodec), func(g *trino.Group) **model.Bytes { return &g.HardScanLimit }),
	bindProperty("schedulingPolicy", "scheduling_policy", newEnumCodec[trino.SchedulingPolicy](), func(g *trino.Group) *trino.SchedulingPolicy { return &g.SchedulingPolicy }),
	bindProperty("schedulingWeight", "scheduling_weight", newIntegerCodec(1), func(g *trino.Group) *int { return &g.SchedulingWeight }),
	bindProperty("jmxExport", "jmx_export", booleanCodec, func(g *trino.Group) *bool { return &g.JMXExport }),
}

var selectorProperties = []property[trino.Selector]{
	bindProperty("user", "user", patternCodec, func(s *trino.Selector) **string { return &s.User }),
	bindProperty("originalUser", "original_user", patternCodec, func(s *trino.Selector) **string { return &s.OriginalUser }),
	bindProperty("authenticatedUser", "authenticated_user", patternCodec, func(s *trino.Selector) **string { return &s.AuthenticatedUser }),
	bindProperty("userGroup", "user_group", patternCodec, func(s *trino.Selector) **string { return &s.UserGroup }),
	bindProperty("source", "source", patternCodec, func(s *trino.Selector) **string { return &s.Source }),
	bindProperty("queryText", "query_text", patternCodec, func(s *trino.Selector) **string { return &s.QueryText }),
	bindProperty("queryType", "query_type", newEnumCodec[trino.QueryType](), func(s *trino.Selector) *trino.QueryType { return &s.QueryType }),
	{kind: '[', Name: "clientTags", Key: "client_tags", Read: readClientTags, Write: writeClientTags},
	bindProperty("selectorResourceEstimate", "resource_estimate", codec[string]{'{', stringCodec.parse, stringCodec.format},
		func(s *trino.Selector) *string { return &s.ResourceEstimate }),
	bindProperty("group", "group", stringCodec, func(s *trino.Selector) *string { return &s.Group }),
}
