package scenarios

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/workload"
	"wlmsim/sim"
)

// This file resolves a key to the settings that it names. A key is a dotted path of
// TOML keys in which a member of a list is selected by its name: "etl.slots". The leading tables may be
// omitted, and a key that names no member stands for that setting of every member.

// A boundSetting is a field of a File with its canonical key.
type boundSetting struct {
	field
	canonicalKey string
}

// A root is a table in which a key may start.
type root struct {
	name   string
	fields []field
	// changes is set in the one root whose keys are those of findChangeSettings.
	changes *workload.Changes
}

// structuralKeys name a config or contain other roots, so they are not settings.
var structuralKeys = []string{"name", "engine", "extends", "original", "objectives", "config", "cluster", "model", "workload", "trace", workloadChangeKey}

func listSettingFields(v reflect.Value) []field {
	return slices.DeleteFunc(listFields(v), func(f field) bool { return slices.Contains(structuralKeys, f.key) })
}

// listConfigRoots returns the roots of one config. It first gives implicit queues and pools their names.
func listConfigRoots(config *Config) []root {
	if namer, ok := config.Settings.(sim.Namer); ok {
		config.Settings = namer.WithDefaultNames()
	}
	return []root{{name: "cluster", fields: listFields(getSettableValue(&config.Cluster))}, {name: "config", fields: listSettingFields(getSettableValue(config))}}
}

func listFileRoots(f *File, configIndex int) []root {
	fields := listSettingFields(getSettableValue(f))
	loadAlias := getField(fields, "load_scale")
	loadAlias.key = "load"
	roots := append(listConfigRoots(&f.Configs[configIndex]),
		root{changes: &f.Configs[configIndex].WorkloadChanges},
		root{fields: append(fields, loadAlias, field{key: "workload", value: getSettableValue(&f.Workload)})},
		root{name: "model", fields: listFields(getSettableValue(&f.Model))})
	if f.Trace != nil {
		roots = append(roots, root{name: "trace", fields: listFields(getSettableValue(f.Trace))})
	}
	return roots
}

// resolveKey returns the fields that key stands for. An exact path wins over a path into a list's
// members or a nested table.
func resolveKey(roots []root, configName, key string) ([]boundSetting, error) {
	var knownKeys []string
	for _, searchNested := range []bool{false, true} {
		for _, r := range roots {
			if r.changes != nil {
				if found := findChangeSettings(r.changes, key); found != nil {
					return found, nil
				}
			}
			path, _ := cutName(key, r.name)
			if found := findSettings("", r.fields, path, searchNested); found != nil {
				return found, nil
			}
		}
	}
	for _, r := range roots {
		for _, setting := range listLeaves("", r.fields) {
			if setting.key != "name" {
				knownKeys = append(knownKeys, setting.canonicalKey)
			}
		}
	}
	// Where only the last part is misspelt, suggest it with the prefix as it was typed.
	if prefix, last, found := strings.CutLast(key, "."); found {
		var lastParts []string
		for _, known := range knownKeys {
			lastParts = append(lastParts, known[strings.LastIndexByte(known, '.')+1:])
		}
		if nearest := enum.FindNearest(last, lastParts); nearest != "" && nearest != last {
			knownKeys = []string{prefix + "." + nearest}
		}
	}
	return nil, fmt.Errorf("config %q has no key %q; %s", configName, key, enum.SuggestName(key, knownKeys))
}

// cutName removes name and its dot from the start of path. A name may contain dots itself.
func cutName(path, name string) (rest string, found bool) {
	if len(path) > len(name) && path[len(name)] == '.' && strings.EqualFold(path[:len(name)], name) {
		return path[len(name)+1:], true
	}
	return path, false
}

func getMemberName(member reflect.Value) string {
	return getNameField(member).String()
}

func getNameField(member reflect.Value) reflect.Value {
	return getField(listFields(member), "name").value
}

// hasMemberName reports whether name identifies a member of a list. A member with a HasName method may have several names.
func hasMemberName(member reflect.Value, name string) bool {
	if matcher, ok := reflect.TypeAssert[interface{ HasName(string) bool }](member.Addr()); ok {
		return matcher.HasName(name)
	}
	return strings.EqualFold(getMemberName(member), name)
}

func isNamedList(f field) bool {
	return f.value.Kind() == reflect.Slice && hasNameField(f.value.Type().Elem())
}

// findSettings follows path from a table whose canonical key is prefix. It allocates an optional
// table only if the path leads through it.
func findSettings(prefix string, fields []field, path string, searchNested bool) []boundSetting {
	if searchNested {
		// The members of a list come first, so that "slots" means those of the queues and not sqa.slots.
		isOther := func(f field) bool { return !isNamedList(f) }
		fields = slices.Concat(slices.DeleteFunc(slices.Clone(fields), isOther), slices.DeleteFunc(slices.Clone(fields), isNamedList))
	}
	for _, f := range fields {
		var found []boundSetting
		rest, isInside := cutName(path, f.key)
		switch key := diagnostic.JoinKey(prefix, f.key); {
		case isNamedList(f):
			found = findInMembers(prefix, f, rest, searchNested)
		case strings.EqualFold(f.key, path):
			found = []boundSetting{{f, key}}
		case f.value.Kind() == reflect.Struct && (isInside || searchNested):
			found = findSettings(key, listFields(f.value), rest, false)
		case isInside && f.value.Kind() == reflect.Pointer && f.value.Type().Elem().Kind() == reflect.Struct:
			pointer := f.value
			if pointer.IsNil() {
				pointer = reflect.New(f.value.Type().Elem())
			}
			if found = findSettings(key, listFields(pointer.Elem()), rest, false); found != nil {
				f.value.Set(pointer)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// findInMembers searches the member that path names, or else every member. The last queue is also named "default".
func findInMembers(prefix string, list field, path string, searchNested bool) (found []boundSetting) {
	findInMember := func(member reflect.Value, path string) []boundSetting {
		return findSettings(diagnostic.JoinKey(prefix, getMemberName(member)), listFields(member), path, searchNested)
	}
	for dot := strings.LastIndexByte(path, '.'); dot >= 0; dot = strings.LastIndexByte(path[:dot], '.') { // a name may contain dots
		for _, member := range list.value.Seq2() {
			if hasMemberName(member, path[:dot]) {
				return findInMember(member, path[dot+1:])
			}
		}
	}
	memberCount := list.value.Len()
	if rest, ok := cutName(path, "default"); ok && (memberCount == 1 || list.key == "queue" && memberCount > 0) {
		return findInMember(list.value.Index(memberCount-1), rest)
	}
	if memberCount == 1 || searchNested {
		for _, member := range list.value.Seq2() {
			found = append(found, findInMember(member, path)...)
		}
	}
	return found
}

// listLeaves returns every setting under a table whose canonical key is prefix.
func listLeaves(prefix string, fields []field) (leaves []boundSetting) {
	for _, f := range fields {
		switch key, inner := diagnostic.JoinKey(prefix, f.key), reflect.Indirect(f.value); {
		case isNamedList(f):
			for _, member := range f.value.Seq2() {
				leaves = append(leaves, listLeaves(diagnostic.JoinKey(prefix, getMemberName(member)), listFields(member))...)
			}
		case inner.Kind() == reflect.Struct && len(listFields(inner)) > 0:
			leaves = append(leaves, listLeaves(key, listFields(inner))...)
		default:
			leaves = append(leaves, boundSetting{f, key})
		}
	}
	return leaves
}

// applySettings decodes each value into the fields that its key stands for.
func applySettings(roots []root, configName string, settings []Setting) error {
	for _, setting := range settings {
		targets, err := resolveKey(roots, configName, setting.Key)
		if err != nil {
			return err
		}
		var d decoder
		for _, target := range targets {
			d.decodeValue("", convertToTOMLValue(setting.Value, target.value.Type()), target.value, target.bounds)
		}
		if d.diagnostics.HasErrors() {
			return fmt.Errorf("%v: %s", setting, d.diagnostics[0].Message)
		}
	}
	return nil
}

// cloneSettings returns a deep copy of the exported fields of value.
func cloneSettings[T any](value T) T {
	detachValue(getSettableValue(&value))
	return value
}

// detachValue replaces every pointer and slice under v with a copy. Maps stay shared, since a setting replaces one whole.
func detachValue(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet() || v.IsZero():
	case kind == reflect.Struct:
		for _, fieldValue := range v.Fields() {
			detachValue(fieldValue)
		}
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			detachValue(v.Index(i))
		}
	case kind == reflect.Pointer || kind == reflect.Interface:
		target := reflect.Indirect(v.Elem())
		clone := reflect.New(target.Type())
		clone.Elem().Set(target)
		detachValue(clone.Elem())
		v.Set(clone)
	}
}

func cloneConfig(c sim.Candidate) *Config {
	return &Config{Name: c.Name, Cluster: c.Cluster, Settings: cloneSettings(c.Config), WorkloadChanges: c.ListChanges()}
}

// ResolveConfigKey returns the canonical keys of the settings of c that key stands for.
func ResolveConfigKey(c sim.Candidate, key string) (canonicalKeys []string, err error) {
	settings, err := resolveKey(listConfigRoots(cloneConfig(c)), c.Name, key)
	for _, setting := range settings {
		canonicalKeys = append(canonicalKeys, setting.canonicalKey)
	}
	return canonicalKeys, err
}

// ApplyConfigSettings returns a copy of c with settings applied. It does not validate the result.
func ApplyConfigSettings(c sim.Candidate, settings []Setting) (sim.Candidate, error) {
	config := cloneConfig(c)
	config.Cluster = model.Cluster{}
	if err := applyModeSetting(config, settings); err != nil {
		return c, err
	}
	if err := applySettings(listConfigRoots(config), c.Name, settings); err != nil {
		return c, err
	}
	cluster, diagnostics := c.Cluster.ApplyOverride(config.Cluster, ListNodeTypes())
	if diagnostics.HasErrors() {
		return c, diagnostics
	}
	return config.buildCandidate(c.Name, cluster), nil
}
