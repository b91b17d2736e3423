package trino

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
)

// A document is a file with the resource group JSON in it: the whole file, or a string in YAML.
type document struct {
	file dialect.File
	json []byte
	root *configfile.JSONNode
	// firstLine is the line of the file on which json starts.
	firstLine int
	// lineEnds are the offsets of the line feeds in json.
	lineEnds []int
	// match is nil for a JSON file.
	match *yamlMatch
}

func (d *document) getLine(offset int) int {
	index, _ := slices.BinarySearch(d.lineEnds, offset)
	return d.firstLine + index
}

// isVerbatim reports whether json is the file's own text from firstLine to its end, and not a decoded YAML string.
func (d *document) isVerbatim() bool {
	return d.match == nil || d.match.node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func parseDocument(file dialect.File) (*document, error) {
	d := &document{file: file, json: file.Text, firstLine: 1}
	newError := func(line int, format string, args ...any) error {
		return diagnostic.List{diagnostic.NewError(diagnostic.Syntax, format, args...).WithPosition(file.Path, line)}
	}
	if text := bytes.TrimSpace(file.Text); !bytes.HasPrefix(text, []byte("{")) && !bytes.HasPrefix(text, []byte("[")) {
		if err := d.findJSONInYAML(); err != nil {
			return nil, newError(0, "%v", err)
		}
	}
	for offset, character := range d.json {
		if character == '\n' && d.isVerbatim() {
			d.lineEnds = append(d.lineEnds, offset)
		}
	}
	root, errorOffset, err := configfile.ParseJSON(d.json)
	switch {
	case err != nil:
		return nil, newError(d.getLine(errorOffset), "%v", err)
	case root.Kind != '{':
		return nil, newError(d.firstLine, "the config must be a JSON object with the keys %s and %s", rootGroupsKey, selectorsKey)
	case d.match == nil && len(bytes.TrimSpace(d.json[root.End:])) > 0:
		return nil, newError(d.getLine(root.End), "text follows the JSON object; remove it, or check the braces")
	}
	d.root = root
	return d, nil
}

// findJSONInYAML sets json to the one YAML string that holds a config, such as resourceGroups.resourceGroupsConfig.
func (d *document) findJSONInYAML() error {
	var matches []yamlMatch
	for decoder := yaml.NewDecoder(bytes.NewReader(d.file.Text)); ; {
		node := new(yaml.Node)
		if err := decoder.Decode(node); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return errors.New("neither a JSON object nor valid YAML: " + err.Error())
		}
		matches = appendConfigStrings(matches, node, "", "")
	}
	switch {
	case len(matches) == 0:
		return errors.New("no YAML string holds the resource groups; put their JSON under resourceGroups.resourceGroupsConfig, outside any comment")
	case len(matches) > 1:
		return errors.New("several YAML strings hold resource groups; remove all but the one in use, or give its JSON as a file")
	}
	d.match, d.json, d.firstLine = &matches[0], []byte(matches[0].node.Value), matches[0].node.Line
	if d.isVerbatim() { // the indentation of a block scalar is white space in JSON
		lines := bytes.SplitAfterN(d.file.Text, []byte("\n"), d.firstLine+1)
		d.json, d.firstLine = lines[len(lines)-1], d.firstLine+1
	}
	return nil
}

// A yamlMatch is a string that holds a config, and the YAML of only the keys that lead to it.
type yamlMatch struct {
	node           *yaml.Node
	header, indent string
}

func appendConfigStrings(matches []yamlMatch, node *yaml.Node, header, indent string) []yamlMatch {
	if node.Kind == yaml.ScalarNode && configKeyPattern.MatchString(node.Value) {
		return append(matches, yamlMatch{node, header + " |-\n", indent})
	}
	for i, child := range node.Content {
		switch {
		case node.Kind == yaml.DocumentNode:
			matches = appendConfigStrings(matches, child, header, indent)
		case node.Kind == yaml.SequenceNode:
			matches = appendConfigStrings(matches, child, header+"\n"+indent+"-", indent+"  ")
		case i%2 == 1:
			key := node.Content[i-1].Value
			if !plainKeyPattern.MatchString(key) {
				key = configfile.QuoteJSON(key)
			}
			matches = appendConfigStrings(matches, child, header+"\n"+indent+key+":", indent+"  ")
		}
	}
	return matches
}

var plainKeyPattern = regexp.MustCompile(`^\w[\w.-]*$`)

// extractConfigFile returns the file, or of a YAML file only the config and the keys that lead to it, since its other
// values may be passwords.
func (d *document) extractConfigFile() dialect.File {
	if d.match == nil {
		return d.file
	}
	text := strings.ReplaceAll(strings.TrimSpace(d.match.node.Value), "\n", "\n"+d.match.indent)
	return dialect.File{Path: d.file.Path, Text: []byte(strings.TrimPrefix(d.match.header, "\n") + d.match.indent + text + "\n")}
}
