package trino

import (
	"bytes"
	"fmt"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/trino"
)

// The values of --as. importedForm is the form of the imported file, or jsonForm if there was none.
const (
	importedForm = "imported"
	jsonForm     = "json"
	helmForm     = "helm"
)

const helmHeader = "resourceGroups:\n  type: configmap\n  resourceGroupsConfig: |-\n    "

func writeConfig(target dialect.Target, form string) (*dialect.Export, error) {
	config := target.Config.(*trino.Config).ApplyDefaults()
	file, err := formatFile(config, target.Original, form)
	if err != nil {
		return nil, err
	}
	notes := []string{"Trino reads its resource groups only at start-up, so restart the coordinator."}
	if file.Path == getFileName(true) {
		notes = append(notes, "These values are only the resource groups: give the file to helm after your own, as a second --values.")
	}
	for _, limit := range []struct {
		property, value string
		isSet           bool
	}{
		{"query.max-run-time", durationCodec.format(config.MaxRunTime), config.MaxRunTime > 0},
		{"query.max-execution-time", durationCodec.format(config.MaxExecutionTime), config.MaxExecutionTime > 0},
		{"query.max-memory", sizeCodec.format(config.MaxMemory), config.MaxMemory > 0},
	} {
		if limit.isSet {
			notes = append(notes, fmt.Sprintf("Set %s=%s in config.properties.", limit.property, limit.value))
		}
	}
	return &dialect.Export{Files: []dialect.File{file}, Notes: notes}, nil
}

// formatFile returns config in a form. If there is an original, only the settings that differ from it are rewritten.
func formatFile(config *trino.Config, originals []dialect.File, form string) (dialect.File, error) {
	root, err := encodeConfig(config)
	if err != nil {
		return dialect.File{}, err
	}
	if len(originals) > 0 {
		doc, patchedJSON, err := patchOriginal(originals, root)
		if err != nil {
			return dialect.File{}, err
		}
		if isYAML := doc.match != nil; form == importedForm || isYAML == (form == helmForm) {
			return dialect.File{Path: getFileName(isYAML), Text: append(bytes.Clone(bytes.TrimSuffix(doc.file.Text, doc.json)), patchedJSON...)}, nil
		}
		if root, _, err = configfile.ParseJSON([]byte(patchedJSON)); err != nil {
			return dialect.File{}, err
		}
	}
	text := root.FormatValue("\n", "  ")
	if form == helmForm {
		text = helmHeader + strings.ReplaceAll(text, "\n", "\n    ")
	}
	return dialect.File{Path: getFileName(form == helmForm), Text: []byte(text + "\n")}, nil
}

// patchOriginal returns the original document, and its JSON text changed to have the settings of after.
func patchOriginal(originals []dialect.File, after *configfile.JSONNode) (doc *document, patchedJSON string, err error) {
	parsed, err := readConfig(originals)
	if err != nil {
		return nil, "", err
	}
	if doc, err = parseDocument(parsed.Original[0]); err != nil {
		return nil, "", err
	}
	before, err := encodeConfig(parsed.Config.(*trino.Config))
	if err != nil {
		return nil, "", err
	}
	return doc, patchJSON(string(doc.json), doc.root, before, after), nil
}

func getFileName(isYAML bool) string {
	if isYAML {
		return "values.yaml"
	}
	return "resource-groups.json"
}

// encodeConfig returns the canonical JSON of config.
func encodeConfig(config *trino.Config) (*configfile.JSONNode, error) {
	root, selectors := encodeObject(config, configProperties), &configfile.JSONNode{Kind: '[', Key: selectorsKey}
	for i := range config.Selectors {
		if estimate := config.Selectors[i].ResourceEstimate; estimate != "" {
			if node, _, err := configfile.ParseJSON([]byte(estimate)); err != nil || node.Kind != '{' {
				return nil, fmt.Errorf("%s.resource_estimate = %q: must be a JSON object", diagnostic.JoinIndex("selector", i), estimate)
			}
		}
		selectors.Children = append(selectors.Children, encodeObject(&config.Selectors[i], selectorProperties))
	}
	root.Children = append(root.Children, encodeGroups(rootGroupsKey, config.Groups), selectors)
	return root, nil
}

func encodeGroups(key string, groups []trino.Group) *configfile.JSONNode {
	list := &configfile.JSONNode{Kind: '[', Key: key}
	for _, group := range groups {
		if !group.SoftMemoryLimit.IsSet {
			group.SoftMemoryLimit = trino.FullMemory // Trino before 476 requires the key
		}
		node := encodeObject(&group, groupProperties)
		if len(group.Groups) > 0 {
			node.Children = append(node.Children, encodeGroups(subGroupsKey, group.Groups))
		}
		list.Children = append(list.Children, node)
	}
	return list
}

func encodeObject[S any](settings *S, properties []property[S]) *configfile.JSONNode {
	object := &configfile.JSONNode{Kind: '{'}
	for _, p := range properties {
		if text, isSet := p.Write(settings); isSet {
			member := &configfile.JSONNode{Kind: p.kind, Text: text}
			if member.IsContainer() {
				member, _, _ = configfile.ParseJSON([]byte(text)) // encodeConfig has validated it
			}
			member.Key = p.Name
			object.Children = append(object.Children, member)
		}
	}
	return object
}
