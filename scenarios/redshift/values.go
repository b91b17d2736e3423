package redshift

import (
	"encoding"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
	"wlmsim/scenarios/configfile"
	"wlmsim/sim/redshift"
)

// A setting is a value under AWS's key for it. The value is nil if it is absent or null.
type setting struct {
	key string
	*node
}

// A wlmDecoder turns AWS's JSON into a config, and continues after an error.
type wlmDecoder struct {
	configfile.Collector
	config redshift.Config
	// hasInvalidPercent suppresses the checks of all memory shares, which would report the same fault again.
	hasInvalidPercent bool
}

// getLocation returns the position of the setting, with its text as typed.
func (s setting) getLocation() configfile.Location {
	switch s.kind {
	case plainNode:
		return configfile.NewLocation(s.path, s.line, s.key+" = "+s.text)
	case textNode:
		return configfile.NewLocation(s.path, s.line, s.key+" = "+strconv.Quote(s.text))
	default:
		return configfile.NewLocation(s.path, s.line, s.key)
	}
}

// settings is an object's values that are not null, by AWS's keys.
type settings map[string]*node

func (s settings) getSetting(key string) setting { return setting{key, s[key]} }

// keySynonyms maps keys that users write to AWS's, where edit distance would suggest another or none.
var keySynonyms = map[string]string{
	"queue_name": "name", "name": "rule_name", "slots": "query_concurrency", "concurrency": "query_concurrency",
	"timeout": "max_execution_time", "memory_percent": "memory_percent_to_use", "metric": "metric_name",
}

func (d *wlmDecoder) decodeObject(s setting, known []string) settings {
	found := settings{}
	if s.kind != objectNode {
		d.AddError(diagnostic.InvalidValue, s.getLocation(), "must be an object, in braces, with keys such as %s", known[0])
	}
	for i, written := range s.keys {
		value, key := setting{written, s.items[i]}, findKey(written, known)
		advice := enum.SuggestName(written, known)
		synonym := keySynonyms[written]
		hasSynonym := slices.Contains(known, synonym)
		if hasSynonym {
			advice = fmt.Sprintf("did you mean %q?", synonym)
		}
		switch {
		case value.kind == nullNode:
		// A misspelt key would otherwise leave its default in force.
		case key == "" && (enum.FindNearest(written, known) != "" && !strings.HasPrefix(written, "short_query") || hasSynonym):
			d.AddError(diagnostic.UnknownName, value.getLocation(), "unknown key; %s", advice)
		case key == "":
			d.AddWarning(diagnostic.UnknownName, value.getLocation(), "unknown key, which is ignored here and which AWS may refuse; %s", advice)
		case found[key] != nil:
			d.AddError(diagnostic.Duplicate, value.getLocation(), "given twice; remove one")
		default:
			found[key] = value.node
			if key != written {
				d.AddWarning(diagnostic.Lint, value.getLocation(), "read as %s, which is how AWS needs it spelt", key)
			}
		}
	}
	return found
}

// listItems returns the non-null elements of s. A single value is a list of one, as in AWS's examples.
func (s setting) listItems() (items []setting) {
	switch {
	case s.node == nil:
	case s.kind != listNode:
		return []setting{s}
	default:
		for _, item := range s.items {
			if item.kind != nullNode {
				items = append(items, setting{s.key, item})
			}
		}
	}
	return items
}

func (d *wlmDecoder) decodeString(s setting) string {
	if s.node == nil {
		return ""
	} else if !s.isScalar() {
		d.AddError(diagnostic.InvalidValue, s.getLocation(), "must be a single value; remove the brackets or braces")
	}
	return s.text
}

func (d *wlmDecoder) decodeStrings(s setting) (texts []string) {
	for _, item := range s.listItems() {
		if text := d.decodeString(item); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (d *wlmDecoder) decodeEnum(s setting, into encoding.TextUnmarshaler) {
	if text := d.decodeString(s); text != "" {
		if err := into.UnmarshalText([]byte(text)); err != nil {
			d.AddError(diagnostic.InvalidValue, s.getLocation(), "%v", err)
		}
	}
}

// decodeScalar returns the text of a number or a boolean. It warns of quotes, except in a parameter's value, which is always a string.
func (d *wlmDecoder) decodeScalar(s setting) string {
	if s.kind == textNode && s.key != timeoutParameter && s.key != clustersParameter {
		d.AddWarning(diagnostic.Lint, s.getLocation(), "read without its quotes; AWS documents a plain value, so remove them")
	}
	return strings.ToLower(strings.TrimSpace(s.text))
}

func (d *wlmDecoder) decodeBool(s setting) bool {
	if s.node == nil {
		return false
	}
	value, err := strconv.ParseBool(strings.TrimSuffix(d.decodeScalar(s), ".0"))
	if err != nil {
		d.AddError(diagnostic.InvalidValue, s.getLocation(), "must be true or false, or 1 or 0")
	}
	return value
}

// parseWholeNumber accepts any notation of a whole number from 0 to maximum, such as 5.0.
func parseWholeNumber(text string, maximum float64) (value int, isValid bool) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number != math.Trunc(number) || number < 0 || number > maximum {
		return 0, false
	}
	return int(number), true
}

func (d *wlmDecoder) decodeCount(s setting) *int {
	if s.node == nil {
		return nil
	}
	value, isValid := parseWholeNumber(d.decodeScalar(s), math.MaxInt32)
	if !isValid {
		d.AddError(diagnostic.InvalidValue, s.getLocation(), "must be a whole number from 0 to %d, without a unit", math.MaxInt32)
		return nil
	}
	return &value
}

// decodePercent reads a share of memory.
func (d *wlmDecoder) decodePercent(s setting) *int {
	if s.node == nil {
		return nil
	}
	if _, isValid := parseWholeNumber(strings.TrimSpace(s.text), 100); !isValid {
		d.AddError(diagnostic.InvalidValue, s.getLocation(), "must be a whole percentage, at most 100, without a percent sign")
		d.hasInvalidPercent = true
		return nil
	}
	return d.decodeCount(s)
}

func (d *wlmDecoder) decodeMillis(s setting) model.Time {
	return model.Time(generic.GetOrDefault(d.decodeCount(s), 0)) * model.Millisecond
}

// trackSource records the position of s as the source of the config key path.key, and returns s.
func (d *wlmDecoder) trackSource(path, key string, s setting) setting {
	if s.node != nil {
		d.Locations[diagnostic.JoinKey(path, key)] = s.getLocation()
	}
	return s
}
