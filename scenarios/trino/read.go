package trino

import (
	"bytes"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/trino"
)

// A configReader decodes one document, and collects its diagnostics.
type configReader struct {
	configfile.Collector
	*document
}

func readConfig(files []dialect.File) (*dialect.ParseResult, error) {
	if len(files) > 1 {
		return nil, fmt.Errorf("%s and %s: Trino has one resource group config; give one file", files[0].Path, files[1].Path)
	}
	doc, err := parseDocument(files[0])
	if err != nil {
		return nil, err
	}
	r := &configReader{configfile.NewCollector(files[0]), doc}
	r.KeyReplacer = strings.NewReplacer(slices.Concat(listKeyPairs(configProperties), listKeyPairs(groupProperties), listKeyPairs(selectorProperties))...)
	result, err := r.BuildResult(engineName, r.decodeConfig())
	if err == nil {
		result.Original = []dialect.File{doc.extractConfigFile()}
	}
	return result, err
}

// listKeyPairs returns each scenario key that has an underscore, followed by its JSON key.
func listKeyPairs[S any](properties []property[S]) (pairs []string) {
	for _, p := range properties {
		if strings.Contains(p.Key, "_") {
			pairs = append(pairs, p.Key, p.Name)
		}
	}
	return pairs
}

func (r *configReader) locateNode(node *configfile.JSONNode) configfile.Location {
	text, _, _ := bytes.Cut(r.json[node.MemberStart:node.End], []byte("\n"))
	return configfile.NewLocation(r.file.Path, r.getLine(node.MemberStart), strings.TrimSpace(string(text)))
}

func (r *configReader) decodeConfig() *trino.Config {
	config := new(trino.Config)
	decodeObject(r, r.root, "", config, configProperties, rootGroupsKey, selectorsKey)
	config.Groups = r.decodeGroups(r.root, rootGroupsKey, "group")
	for i, node := range r.listObjects(r.root, selectorsKey) {
		config.Selectors = append(config.Selectors, trino.Selector{})
		decodeObject(r, node, diagnostic.JoinIndex("selector", i), &config.Selectors[i], selectorProperties)
	}
	if len(config.Groups) == 0 {
		r.AddError(diagnostic.MissingValue, r.Locations[""], "%s is missing or empty; list at least one group", rootGroupsKey)
	}
	if list := r.root.FindMember(selectorsKey); list == nil || list.Kind == 'n' {
		r.AddError(diagnostic.MissingValue, r.Locations[""], "%s is missing; add a list with at least one selector", selectorsKey)
	}
	return config
}

func (r *configReader) decodeGroups(parent *configfile.JSONNode, jsonKey, listKey string) (groups []trino.Group) {
	for i, node := range r.listObjects(parent, jsonKey) {
		// An unreadable limit keeps this value, so that it causes no further diagnostics.
		group, key := trino.Group{HardConcurrencyLimit: 1}, diagnostic.JoinIndex(listKey, i)
		decodeObject(r, node, key, &group, groupProperties, subGroupsKey)
		if node.FindMember("softMemoryLimit") == nil {
			r.AddWarning(diagnostic.Lint, r.Locations[key], "has no softMemoryLimit, without which Trino before 476 does not start; add \"100%%\"")
		}
		if node.FindMember("maxQueued") == nil {
			r.AddWarning(diagnostic.Lint, r.Locations[key], "has no maxQueued, so a query that cannot start at once is rejected; add it")
		}
		group.Groups = r.decodeGroups(node, subGroupsKey, key+".group")
		groups = append(groups, group)
	}
	return groups
}

// listObjects returns the elements of the list at key in parent, if they are all objects.
func (r *configReader) listObjects(parent *configfile.JSONNode, key string) []*configfile.JSONNode {
	list := parent.FindMember(key)
	if list == nil || list.Kind == 'n' {
		return nil
	}
	if list.Kind != '[' || slices.ContainsFunc(list.Children, func(element *configfile.JSONNode) bool { return element.Kind != '{' }) {
		r.AddError(diagnostic.InvalidValue, r.locateNode(list), "must be a list of objects, as in [{...}, {...}]")
		return nil
	}
	return list.Children
}

// decodeObject reads the properties of node, whose scenario key is tableKey, into settings. The caller reads listKeys.
func decodeObject[S any](r *configReader, node *configfile.JSONNode, tableKey string, settings *S, properties []property[S], listKeys ...string) {
	r.Locations[tableKey] = r.locateNode(node)
	if name := node.FindMember("name"); name != nil {
		r.Locations[tableKey] = r.locateNode(name)
	}
	names, isPresent := slices.Clone(listKeys), map[string]bool{}
	for _, p := range properties {
		names = append(names, p.Name)
	}
	for _, member := range node.Children {
		name, location := getCanonicalKey(member.Key), r.locateNode(member)
		switch index := slices.Index(names, name) - len(listKeys); {
		case isPresent[name]:
			r.AddError(diagnostic.Duplicate, location, "%s is given twice; remove one", name)
		case !slices.Contains(names, name):
			r.AddError(diagnostic.UnknownName, location, "unknown key; %s", suggestKey(name, names))
		case index >= 0 && member.Kind != 'n':
			r.Locations[diagnostic.JoinKey(tableKey, properties[index].Key)] = location
			if err := properties[index].decodeValue(member, settings); err != nil {
				r.AddError(diagnostic.InvalidValue, location, "%v", err)
			}
		}
		isPresent[name] = member.Kind != 'n'
	}
	for _, p := range properties {
		if p.isRequired && !isPresent[p.Name] {
			r.AddError(diagnostic.MissingValue, r.Locations[tableKey], "%s is missing; add it", p.Name)
		}
	}
}

// suggestKey prefers a known key that is a prefix of the unknown one, as maxQueued is of maxQueuedQueries.
func suggestKey(unknown string, known []string) string {
	if index := slices.IndexFunc(known, func(name string) bool { return strings.HasPrefix(unknown, name) }); index >= 0 && enum.FindNearest(unknown, known) == "" {
		return fmt.Sprintf("did you mean %q?", known[index])
	}
	return enum.SuggestName(unknown, known)
}

func (p *property[S]) decodeValue(node *configfile.JSONNode, settings *S) error {
	switch expectsContainer := p.kind == '{' || p.kind == '['; {
	case expectsContainer && node.Kind == p.kind:
		return p.Read(settings, node.FormatValue("", ""))
	case expectsContainer:
		return fmt.Errorf("must be a JSON value that starts with %v", p.kind)
	case node.IsContainer():
		return errors.New("must be a single value; remove the brackets or braces")
	}
	return p.Read(settings, node.Text)
}

func readClientTags(s *trino.Selector, text string) error {
	if json.Unmarshal([]byte(text), &s.ClientTags) != nil {
		return errors.New(`must be a list of strings, as in ["batch"]`)
	}
	return nil
}

func writeClientTags(s *trino.Selector) (string, bool) {
	text, err := json.Marshal(s.ClientTags)
	return string(text), err == nil && len(s.ClientTags) > 0
}
