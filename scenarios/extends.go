package scenarios

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/sim"
)

// A config with an extends key is decoded over a copy of its parent, so a File holds only complete configs.

// inheritance records what extends did, so that a diagnostic can be located in the file.
type inheritance struct {
	// parentKeys maps the key of a config to that of the config that it extends.
	parentKeys map[string]string
	// writtenKeys maps the key of a member of a merged list to its key in the file, or to "" if it is only inherited.
	writtenKeys map[string]string
}

// configKeyPattern matches the start of a diagnostic's key that identifies a config.
var configKeyPattern = regexp.MustCompile(`^config\.\d+`)

// findRawValue returns the value of key in raw, ignoring case.
func findRawValue(raw table, key string) (value any, found bool) {
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		if strings.EqualFold(name, key) {
			return raw[name], true
		}
	}
	return nil, false
}

// deleteRawKey deletes key from raw, ignoring case.
func deleteRawKey(raw table, key string) {
	maps.DeleteFunc(raw, func(name string, _ any) bool { return strings.EqualFold(name, key) })
}

// listRawItems returns the items of a TOML array, or raw as a list of one.
func listRawItems(raw any) (items []any) {
	if reflect.ValueOf(raw).Kind() != reflect.Slice {
		return []any{raw}
	}
	for _, item := range reflect.ValueOf(raw).Seq2() {
		items = append(items, item.Interface())
	}
	return items
}

// getRawText returns the string at key in raw, or "" if raw is no table or has no such string.
func getRawText(raw any, key string) string {
	rawTable, _ := raw.(table)
	value, _ := findRawValue(rawTable, key)
	text, _ := value.(string)
	return text
}

// decodeConfigs decodes the [[config]] tables, each after the one that it extends.
func (d *decoder) decodeConfigs(path string, raw any) []Config {
	items := listRawItems(raw)
	configs, names, isVisited := make([]Config, len(items)), make([]string, len(items)), make([]bool, len(items))
	for i, item := range items {
		names[i] = getRawText(item, "name")
	}
	var decodeConfig func(i int, descendants []int)
	decodeConfig = func(i int, descendants []int) {
		if isVisited[i] {
			return
		}
		isVisited[i] = true
		key, parentName := diagnostic.JoinIndex(path, i), getRawText(items[i], "extends")
		if parentName == "" || len(items) > maxConfigs {
			d.decodeValue(key, items[i], getSettableValue(&configs[i]), "")
			return
		}
		configs[i].Name = names[i]
		chain, parent := append(slices.Clone(descendants), i), slices.Index(names, parentName)
		switch start := slices.Index(chain, parent); {
		case parent < 0:
			d.diagnostics.AddError(diagnostic.UnknownName, key+".extends", "no config has this name; %s",
				enum.SuggestName(parentName, slices.Delete(slices.Clone(names), i, i+1)))
		case start >= 0:
			var cycle []string
			for _, member := range append(chain[start:], parent) {
				cycle = append(cycle, fmt.Sprintf("%q", names[member]))
			}
			d.diagnostics.AddError(diagnostic.InvalidValue, key+".extends", "a cycle: %s; remove extends from one of them", strings.Join(cycle, " extends "))
		default:
			if decodeConfig(parent, chain); configs[parent].Settings != nil {
				d.parentKeys[key] = diagnostic.JoinIndex(path, parent)
				configs[i] = d.extendConfig(key, items[i].(table), configs[parent])
			}
		}
	}
	for i := range items {
		decodeConfig(i, nil)
	}
	return configs
}

// extendConfig returns a copy of parent, converted to the mode that raw names, with the other keys of raw applied.
func (d *decoder) extendConfig(path string, raw table, parent Config) Config {
	config := cloneSettings(parent)
	config.Name, config.ConversionWarnings = "", nil
	if engine, parentEngine := getRawText(raw, "engine"), GetConfigDialect(parent.Settings).Engine; engine != "" && !strings.EqualFold(engine, parentEngine) {
		d.diagnostics.AddError(diagnostic.InvalidValue, path+".engine", "config %q, which this extends, has engine %q; remove engine or extends", parent.Name, parentEngine)
		return config
	}
	if namer, ok := config.Settings.(sim.Namer); ok {
		config.Settings = namer.WithDefaultNames()
	}
	if mode := getRawText(raw, "mode"); mode != "" {
		_ = config.convertMode(mode) // decodeFields reports an unknown mode
	}
	if cluster, _ := findRawValue(raw, "cluster"); getRawText(cluster, "node_type") != "" {
		config.Cluster = model.Cluster{Nodes: config.Cluster.Nodes}
	}
	d.decodeFields(path, raw, getSettableValue(&config), true)
	config.Extends = ""
	return config
}

// convertMode converts the settings to a mode, if their engine has modes.
func (c *Config) convertMode(mode string) error {
	converter, ok := c.Settings.(sim.ModeConverter)
	if !ok {
		return nil
	}
	converted, warnings, err := converter.ConvertMode(mode)
	if err == nil {
		c.Settings, c.ConversionWarnings = converted, warnings
	}
	return err
}

// applyModeSetting converts config if one of settings sets its mode. It must precede applySettings, so that
// the other settings apply to the converted config.
func applyModeSetting(config *Config, settings []Setting) error {
	for _, setting := range settings {
		if key, _ := cutName(setting.Key, "config"); strings.EqualFold(key, "mode") {
			if err := config.convertMode(setting.Value); err != nil {
				return fmt.Errorf("%v: %w", setting, err)
			}
		}
	}
	return nil
}

// mergeField decodes raw over the inherited value of f. Tables and named lists merge, workload changes
// accumulate, and any other value is replaced.
func (d *decoder) mergeField(path string, raw any, f field) {
	rawTable, isTable := raw.(table)
	switch inherited := reflect.Indirect(f.value); {
	case isTable && inherited.Kind() == reflect.Struct && len(listFields(inherited)) > 0:
		d.decodeFields(path, rawTable, inherited, true)
	case isNamedList(f) && len(listRawItems(raw)) > 0:
		d.mergeNamedList(path, listRawItems(raw), f)
	case f.key == workloadChangeKey && len(listRawItems(raw)) > 0:
		previous := reflect.ValueOf(f.value.Interface())
		d.decodeValue(path, raw, f.value, f.bounds)
		f.value.Set(reflect.AppendSlice(f.value, previous)) // its own come first, so that their indices are those of the file
	default:
		d.decodeValue(path, raw, f.value, f.bounds)
	}
}

// mergeNamedList merges each item into the inherited member of the same name, or removes that member if the item
// has remove = true. Other items are appended, or inserted before the default queue, which stays last.
func (d *decoder) mergeNamedList(path string, items []any, list field) {
	type member struct {
		writtenKey string
		value      reflect.Value
	}
	var members []member
	inheritedNames := listMemberNames(list)
	for _, value := range list.value.Seq2() {
		members = append(members, member{value: value})
	}
	hasDefaultQueue := list.key == "queue" && len(members) > 0
	for i, item := range items {
		key, name := diagnostic.JoinIndex(path, i), getRawText(item, "name")
		if name == "" {
			d.diagnostics.AddError(diagnostic.MissingValue, key+".name", "missing; name the %s to change or add; %s", list.key, enum.SuggestName("", inheritedNames))
			continue
		}
		rawTable := maps.Clone(item.(table))
		remove, hasRemove := findRawValue(rawTable, "remove")
		deleteRawKey(rawTable, "remove")
		var isRemoved bool
		if hasRemove {
			d.decodeValue(key+".remove", remove, getSettableValue(&isRemoved), "")
		}
		index := slices.IndexFunc(members, func(m member) bool { return hasMemberName(m.value, name) })
		if index < 0 && hasDefaultQueue && strings.EqualFold(name, "default") {
			index = len(members) - 1
		}
		switch {
		case index < 0 && isRemoved:
			d.diagnostics.AddError(diagnostic.UnknownName, key+".name", "no inherited %s has this name; %s", list.key, enum.SuggestName(name, inheritedNames))
		case index < 0:
			if nearest := enum.FindNearest(name, inheritedNames); nearest != "" {
				d.diagnostics.AddWarning(diagnostic.Lint, key+".name", "this adds a %s; to change the inherited one, write %q", list.key, nearest)
			}
			added := member{key, reflect.New(list.value.Type().Elem()).Elem()}
			d.decodeFields(key, rawTable, added.value, false)
			if members = append(members, added); hasDefaultQueue {
				slices.Reverse(members[len(members)-2:])
			}
		case members[index].writtenKey != "":
			d.diagnostics.AddError(diagnostic.Duplicate, key+".name", "another %s of this config has this name; merge the two", list.key)
		case isRemoved:
			hasDefaultQueue = hasDefaultQueue && index < len(members)-1
			members = slices.Delete(members, index, index+1)
		default:
			deleteRawKey(rawTable, "name")
			d.decodeFields(key, rawTable, members[index].value, true)
			members[index].writtenKey = key
		}
	}
	merged := reflect.MakeSlice(list.value.Type(), 0, len(members))
	for i, m := range members {
		merged = reflect.Append(merged, m.value)
		d.writtenKeys[diagnostic.JoinIndex(path, i)] = m.writtenKey
	}
	list.value.Set(merged)
}

// translateKeys rewrites the keys of diagnostics, which index merged lists, to index the lists as the file has them.
// An inherited member is located at the extends key. A warning that the parent config also has is dropped.
func (d *document) translateKeys(diagnostics diagnostic.List) (translated diagnostic.List) {
	for _, entry := range diagnostics {
		configKey := configKeyPattern.FindString(entry.Key)
		if parentKey, isChild := d.parentKeys[configKey]; isChild {
			inherited := entry
			if inherited.Key = parentKey + strings.TrimPrefix(entry.Key, configKey); slices.Contains(diagnostics, inherited) {
				continue
			}
		}
		for prefix := entry.Key; prefix != ""; prefix = diagnostic.GetParentKey(prefix) {
			if written, isMerged := d.writtenKeys[prefix]; isMerged {
				if written == "" {
					entry.Key, entry.Message = configKey+".extends", "inherited "+listIndexPattern.ReplaceAllString(strings.TrimPrefix(entry.Key, configKey+"."), "")+": "+entry.Message
				} else {
					entry.Key = written + strings.TrimPrefix(entry.Key, prefix)
				}
				break
			}
		}
		translated = append(translated, entry)
	}
	return translated
}

// RetainConfigWarnings removes the warnings about each config that is not in names, unless one in names extends it or
// the trace was recorded under it. If names is empty, it removes none.
func (s *Scenario) RetainConfigWarnings(names []string) {
	if len(names) == 0 {
		return
	}
	isRetained := map[string]bool{}
	for i, c := range s.Candidates {
		if slices.Contains(names, c.Name) || s.Trace != nil && s.Trace.Candidate.Name == c.Name {
			for key := diagnostic.JoinIndex("config", i); key != ""; key = s.doc.parentKeys[key] {
				isRetained[key] = true
			}
		}
	}
	s.Warnings = slices.DeleteFunc(slices.Clone(s.Warnings), func(d diagnostic.Diagnostic) bool {
		key := configKeyPattern.FindString(d.Key)
		return key != "" && !isRetained[key]
	})
}
