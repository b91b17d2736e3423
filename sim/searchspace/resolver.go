// Package searchspace lets a vendor describe the configs that tune may try, without tune knowing the vendor.
//
// A vendor writes a function that builds one config, and gets the value of each parameter from a
// ParameterResolver. Later parameters may depend on earlier values, so one mechanism covers structure and numbers:
// a queue's slots are resolved only if the queue exists. The search changes a value and calls the function again.
package searchspace

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/enum"
)

// Choices are parameter values by key. A parameter with none takes its default. Here and in Limits, a key such as
// "slots" applies to every queue, unless "etl.slots" is present too.
type Choices map[string]string

// WithValue returns a copy of c in which key has value.
func (c Choices) WithValue(key, value string) Choices {
	changed := Choices{}
	maps.Copy(changed, c)
	changed[key] = value
	return changed
}

// Limits replace the values that parameters offer.
type Limits map[string][]string

// Parameter is one setting that a design resolved.
type Parameter struct {
	Key    string
	Values []string
	// Index is the index of the chosen value, and DefaultIndex that of the value nearest to the default.
	Index, DefaultIndex int
	// mayHelp is nil if any change may.
	mayHelp func(index int, o *Observation) bool
	// Ordered is true if neighbouring values have similar effects.
	Ordered bool
}

// ParameterResolver resolves and records the parameters of one config.
type ParameterResolver struct {
	Choices    Choices
	Limits     Limits
	Parameters []Parameter
	// Err names the first limit whose value could not be read.
	Err error
}

// MatchesKey reports whether key names the parameter, with or without its queue.
func (k Parameter) MatchesKey(key string) bool { return k.Key == key || getSettingName(k.Key) == key }

// getSettingName returns the part of a key after the name of its queue, pool or set.
func getSettingName(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }

func lookUpKey[T any](table map[string]T, key string) (T, bool) {
	value, found := table[key]
	if !found {
		value, found = table[getSettingName(key)]
	}
	return value, found
}

// HasLimit reports whether Limits has values for key.
func (d *ParameterResolver) HasLimit(key string) bool {
	_, isLimited := lookUpKey(d.Limits, key)
	return isLimited
}

// ListUnusedLimits returns the keys of Limits that the design did not resolve. A config that lacks a pinned
// setting does not satisfy the pin.
func (d *ParameterResolver) ListUnusedLimits() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.Limits)), func(key string) bool {
		return slices.ContainsFunc(d.Parameters, func(k Parameter) bool { return k.MatchesKey(key) })
	})
}

// parameterType is a type of setting. Distance is nil if its values have no order.
type parameterType[T cmp.Ordered] struct {
	parse    func(string) (T, error)
	format   func(T) string
	distance func(a, b T) T
}

func resolveParameter[T cmp.Ordered](d *ParameterResolver, k parameterType[T], key string, defaultValue T, offered []T) T {
	values := append(append(make([]T, 0, len(offered)+1), offered...), defaultValue)
	if texts, isLimited := lookUpKey(d.Limits, key); isLimited {
		values = values[:0]
		for _, text := range texts {
			value, err := k.parse(text)
			if values = append(values, value); err != nil && d.Err == nil {
				d.Err = fmt.Errorf("%s=%s: %w", key, text, err)
			}
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	target := defaultValue
	if text, isChosen := lookUpKey(d.Choices, key); isChosen {
		if value, err := k.parse(text); err == nil && (k.distance != nil || slices.Contains(values, value)) {
			target = value
		}
	}
	parameter := Parameter{Key: key, Values: make([]string, len(values)), Ordered: k.distance != nil}
	for i, value := range values {
		parameter.Values[i] = k.format(value)
		if value == target || parameter.Ordered && k.distance(value, target) < k.distance(values[parameter.Index], target) {
			parameter.Index = i
		}
		if value == defaultValue || parameter.Ordered && k.distance(value, defaultValue) < k.distance(values[parameter.DefaultIndex], defaultValue) {
			parameter.DefaultIndex = i
		}
	}
	d.Parameters = append(d.Parameters, parameter)
	return values[parameter.Index]
}

func computeDistance[T ~int | ~int64](a, b T) T { return max(a-b, b-a) }

// Unlimited is the value of the word of ResolveIntOrWord. It is greater than every valid number.
const Unlimited = 1 << 20

// ResolveInt resolves an integer parameter. defaultValue is always among its values.
func (d *ParameterResolver) ResolveInt(key string, defaultValue int, offered ...int) int {
	return d.ResolveIntOrWord(key, "", defaultValue, offered...)
}

// ResolveIntOrWord resolves an integer, or word, such as "none", which stands for Unlimited.
func (d *ParameterResolver) ResolveIntOrWord(key, word string, defaultValue int, offered ...int) int {
	parse := func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if word != "" && strings.EqualFold(text, word) {
			return Unlimited, nil
		} else if err != nil || n <= -Unlimited || n >= Unlimited {
			return 0, errors.New("write a whole number, such as 5")
		}
		return n, nil
	}
	format := func(n int) string {
		if n == Unlimited {
			return word
		}
		return strconv.Itoa(n)
	}
	return resolveParameter(d, parameterType[int]{parse, format, computeDistance[int]}, key, defaultValue, offered)
}

func formatValue[T encoding.TextMarshaler](value T) string {
	text, _ := value.MarshalText()
	return string(text)
}

// ResolveTime resolves a duration parameter.
func (d *ParameterResolver) ResolveTime(key string, defaultValue model.Time, offered ...model.Time) model.Time {
	return resolveParameter(d, parameterType[model.Time]{model.ParseTime, formatValue[model.Time], computeDistance[model.Time]}, key, defaultValue, offered)
}

// ResolveQueueTimeout resolves how long a query may wait. It bounds the queue's users, so only a limit can change it.
func (d *ParameterResolver) ResolveQueueTimeout(key string, current model.Time) model.Time {
	timeout := d.ResolveTime(key, current)
	d.MarkAsLimit()
	return timeout
}

// ResolveSize resolves a memory size parameter.
func (d *ParameterResolver) ResolveSize(key string, defaultValue model.Bytes, offered ...model.Bytes) model.Bytes {
	return resolveParameter(d, parameterType[model.Bytes]{model.ParseBytes, formatValue[model.Bytes], computeDistance[model.Bytes]}, key, defaultValue, offered)
}

// ResolveEnum resolves a parameter to one of offered. A limit may also name one of known.
func (d *ParameterResolver) ResolveEnum(key, defaultValue string, offered []string, known ...string) string {
	parse := func(text string) (string, error) {
		if slices.Contains(offered, text) {
			return text, nil
		}
		names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(offered, known, []string{defaultValue}))))
		i, err := enum.ParseName("value", text, names)
		return names[i], err
	}
	return resolveParameter(d, parameterType[string]{parse: parse, format: func(word string) string { return word }}, key, defaultValue, offered)
}

// ResolveBool resolves a boolean parameter. Unless mayChange is true, only a limit can change it from
// defaultValue.
func (d *ParameterResolver) ResolveBool(key string, defaultValue, mayChange bool) bool {
	both := []string{"false", "true"}
	offered := both
	if !mayChange {
		offered = nil
	}
	return d.ResolveEnum(key, strconv.FormatBool(defaultValue), offered, both...) == "true"
}
