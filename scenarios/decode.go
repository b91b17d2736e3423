package scenarios

import (
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
)

// A decoder fills settings from parsed TOML. Unlike the library's, it continues after an error,
// knows each error's full path, and takes no bare number as a time.
type decoder struct {
	diagnostics diagnostic.List
	inheritance
}

func (d *decoder) decodeValue(path string, raw any, into reflect.Value, bounds string) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	rawTable, isTable := raw.(table)
	isList := reflect.ValueOf(raw).Kind() == reflect.Slice
	unmarshaler, isText := into.Addr().Interface().(encoding.TextUnmarshaler)
	switch kind := into.Kind(); {
	case kind == reflect.Struct && isTable && len(listFields(into)) > 0:
		d.decodeTable(path, rawTable, into)
	case into.Type() == reflect.TypeFor[[]Config]():
		into.Set(reflect.ValueOf(d.decodeConfigs(path, raw)))
	case kind == reflect.Slice:
		d.decodeList(path, raw, into, bounds)
	case kind == reflect.Map && isTable:
		into.Set(reflect.MakeMap(into.Type()))
		for _, key := range slices.Sorted(maps.Keys(rawTable)) {
			value := reflect.New(into.Type().Elem()).Elem()
			d.decodeValue(diagnostic.JoinKey(path, key), rawTable[key], value, bounds)
			into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), value)
		}
	case !isText && (kind == reflect.Struct || kind == reflect.Map):
		d.diagnostics.AddError(diagnostic.InvalidValue, path, "must be one table; write it under [single brackets] or as { key = value }")
	case isTable || isList:
		d.diagnostics.AddError(diagnostic.InvalidValue, path, "must be a single value; remove the brackets or braces")
	case isText:
		if err := unmarshaler.UnmarshalText(fmt.Append(nil, raw)); err != nil {
			d.diagnostics.AddError(diagnostic.InvalidValue, path, "%v", err)
		} else {
			d.checkRange(path, into, bounds)
		}
	default:
		if message := setScalar(raw, into); message != "" {
			d.diagnostics.AddError(diagnostic.InvalidValue, path, "%s", message)
		} else {
			d.checkRange(path, into, bounds)
		}
	}
}

func (d *decoder) decodeTable(path string, raw table, into reflect.Value) {
	if config, ok := into.Addr().Interface().(*Config); ok && !d.chooseEngine(path, raw, config) {
		return
	}
	d.decodeFields(path, raw, into, false)
}

// decodeFields decodes the keys of raw. If isInherited, they are merged with the values that into already has.
func (d *decoder) decodeFields(path string, raw table, into reflect.Value, isInherited bool) {
	fields := listFields(into)
	keys, seen := make([]string, len(fields)), make([]bool, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	for _, key := range slices.Sorted(maps.Keys(raw)) {
		switch i, err := enum.ParseName("key", key, keys); {
		case err != nil:
			d.diagnostics.AddError(diagnostic.UnknownName, diagnostic.JoinKey(path, key), "%v", explainMisplacedKey(key, path, err))
			d.diagnostics[len(d.diagnostics)-1].Suggestion = enum.FindNearest(key, keys)
		case seen[i]:
			d.diagnostics.AddError(diagnostic.Duplicate, diagnostic.JoinKey(path, key), "given twice; remove one")
		case isInherited:
			seen[i] = true
			d.mergeField(diagnostic.JoinKey(path, keys[i]), raw[key], fields[i])
		default:
			seen[i] = true
			d.decodeValue(diagnostic.JoinKey(path, keys[i]), raw[key], fields[i].value, fields[i].bounds)
		}
	}
	for i, f := range fields {
		if !seen[i] && !isInherited && !f.optional && f.value.Kind() != reflect.String {
			d.diagnostics.AddError(diagnostic.MissingValue, diagnostic.JoinKey(path, f.key), "missing; add it")
		}
	}
}

// explainMisplacedKey explains a common TOML error: a key belongs to the table header above it.
func explainMisplacedKey(key, path string, unknownKeyErr error) error {
	isTopLevel := slices.ContainsFunc(listFields(reflect.ValueOf(File{})), func(f field) bool {
		return f.key == key && f.value.Kind() != reflect.Struct
	})
	if isTopLevel && path != "" {
		return fmt.Errorf("unknown key here; %s belongs at the top of the file, above the first [table]", key)
	}
	return unknownKeyErr
}

// decodeList takes a single value as a list of one.
func (d *decoder) decodeList(path string, raw any, into reflect.Value, bounds string) {
	items := reflect.ValueOf(raw)
	if items.Kind() != reflect.Slice {
		into.Set(reflect.MakeSlice(into.Type(), 1, 1))
		d.decodeValue(path, raw, into.Index(0), bounds)
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), items.Len(), items.Len()))
	for i := range items.Len() {
		d.decodeValue(diagnostic.JoinIndex(path, i), items.Index(i).Interface(), into.Index(i), bounds)
	}
}

// setScalar sets a string, a boolean or a number, or returns an error message that names the expected type.
func setScalar(raw any, into reflect.Value) (message string) {
	value := reflect.ValueOf(raw)
	switch {
	case into.Kind() == reflect.String && value.Kind() != reflect.String:
		return "must be text; put it in quotes"
	case into.Kind() == reflect.Bool && value.Kind() != reflect.Bool:
		return "must be true or false, without quotes"
	case into.CanInt() && !value.CanInt() && !(value.CanFloat() && value.Float() == float64(int32(value.Float()))):
		return "must be a whole number, without quotes or a unit"
	case into.CanInt() && value.CanInt() && into.OverflowInt(value.Int()):
		return "too large; lower it"
	case into.CanFloat() && !value.CanInt() && !(value.CanFloat() && math.Abs(value.Float()) <= math.MaxFloat64):
		return "must be a finite number, without quotes or a unit"
	}
	into.Set(value.Convert(into.Type()))
	return ""
}

// checkRange checks a number against its range tag, and zeroes one that is out of range so that no later
// step works with it.
func (d *decoder) checkRange(path string, v reflect.Value, bounds string) {
	if bounds == "" {
		return
	}
	minText, maxText, _ := strings.Cut(bounds, ",")
	minValue, _ := strconv.ParseFloat(minText, 64)
	maxValue, _ := strconv.ParseFloat(maxText, 64)
	value := v.Convert(reflect.TypeFor[float64]()).Float()
	formatLimit := func(limit float64) string {
		if v.CanInt() {
			return fmt.Sprint(reflect.ValueOf(limit).Convert(v.Type()))
		}
		return fmt.Sprint(limit)
	}
	switch {
	case maxText != "" && (value < minValue || value > maxValue):
		d.diagnostics.AddError(diagnostic.InvalidValue, path, "out of range; use %s to %s", formatLimit(minValue), formatLimit(maxValue))
	case value < minValue && value == 0:
		d.diagnostics.AddError(diagnostic.InvalidValue, path, "must be above zero; raise it")
	case value < minValue:
		d.diagnostics.AddError(diagnostic.InvalidValue, path, "too small; use %s or more", formatLimit(minValue))
	default:
		return
	}
	v.SetZero()
}

// decodeFile decodes the document into a new File, and returns the errors.
func (d *document) decodeFile() (f File, decodeErrors diagnostic.List) {
	d.inheritance = inheritance{parentKeys: map[string]string{}, writtenKeys: map[string]string{}}
	fileDecoder := decoder{inheritance: d.inheritance}
	fileDecoder.decodeTable("", d.root, getSettableValue(&f))
	return f, fileDecoder.diagnostics
}

// chooseEngine sets config.Settings to the empty settings of the engine that raw names. It returns false if that is unknown.
func (d *decoder) chooseEngine(path string, raw table, config *Config) bool {
	name, names := "", ListEngines()
	if value, found := findRawValue(raw, "engine"); found {
		name = fmt.Sprint(value)
	}
	i, err := enum.ParseName("engine", cmp.Or(name, GetDialect("").Engine), names)
	if err != nil {
		d.diagnostics.AddError(diagnostic.UnknownName, diagnostic.JoinKey(path, "engine"), "%v", err)
		return false
	}
	config.Settings = GetDialect(names[i]).NewConfig()
	return true
}
