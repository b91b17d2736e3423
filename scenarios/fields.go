package scenarios

import (
	"reflect"
	"slices"
	"strings"
)

// A field is one key of a TOML table, and the struct field that holds it.
//
// Settings are plain structs. The tag toml:"key" names a field's key, with omitempty or omitzero if
// a zero value need not be written, and range:"min,max" bounds a number or each number of a list.
// A key without either option is always written. The keys of an embedded struct belong to the outer one.
type field struct {
	key      string
	value    reflect.Value
	optional bool
	bounds   string
}

// listFields lists the keys of a struct. A Config has those of its engine's settings too.
func listFields(v reflect.Value) []field {
	fields := make([]field, 0, v.NumField())
	for i := range v.NumField() {
		spec, value := v.Type().Field(i), v.Field(i)
		key, options, _ := strings.Cut(spec.Tag.Get("toml"), ",")
		switch {
		case spec.Anonymous && key == "":
			fields = append(fields, listFields(value)...)
		case options == "inline" && !value.IsNil():
			fields = append(fields, listFields(value.Elem().Elem())...)
		case key != "" && key != "-":
			fields = append(fields, field{key, value, strings.HasPrefix(options, "omit"), spec.Tag.Get("range")})
		}
	}
	return fields
}

// getField returns the one of fields with key, which must exist.
func getField(fields []field, key string) field {
	return fields[slices.IndexFunc(fields, func(f field) bool { return f.key == key })]
}

func getSettableValue[T any](pointer *T) reflect.Value { return reflect.ValueOf(pointer).Elem() }
