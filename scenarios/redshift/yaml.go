package redshift

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
)

// parseYAML reads every document of a file. A tag such as !Sub becomes CloudFormation's long form of it.
func parseYAML(file dialect.File) (*node, error) {
	source := newYAMLSource(file)
	root, nodeCount := &node{sourcePosition: sourcePosition{file.Path, 1}, kind: listNode}, 0
	var convert func(y *yaml.Node, depth int) (*node, error)
	convert = func(y *yaml.Node, depth int) (*node, error) {
		nodeCount++
		if err := configfile.CheckSize(depth, nodeCount); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", file.Path, y.Line, err)
		} else if y.Alias != nil {
			return convert(y.Alias, depth+1)
		}
		n, step := convertYAML(y, file.Path), 1
		if n.kind == objectNode {
			step = 2
		}
		for i := 0; i+step <= len(y.Content); i += step {
			item, err := convert(y.Content[i+step-1], depth+1)
			if err != nil {
				return nil, err
			}
			item.memberStart = source.getOffset(y.Content[i])
			item.site = span{file.Path, item.memberStart, item.memberStart}
			if y.Kind == yaml.MappingNode {
				item.site = source.getValueSpan(y.Content[i].Column, y.Content[i+1])
			} else if element := y.Content[i]; y.Kind == yaml.SequenceNode && element.Kind == yaml.ScalarNode {
				item.site = source.getValueSpan(element.Column-len("- "), element)
			}
			item.definition = item.site
			n.addMember(y.Content[i].Value, item)
		}
		if name, isTagged := strings.CutPrefix(y.Tag, "!"); isTagged && !strings.HasPrefix(name, "!") {
			if name != "Ref" {
				name = "Fn::" + name
			}
			return &node{sourcePosition: sourcePosition{file.Path, y.Line}, kind: objectNode, keys: []string{name}, items: []*node{n}}, nil
		}
		return n, nil
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(file.Text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w; correct it, or give only the WLM JSON", file.Path, err)
		}
		n, err := convert(&document, 0)
		if err != nil {
			return nil, err
		}
		root.items = append(root.items, n.items...)
	}
}

func convertYAML(y *yaml.Node, path string) *node {
	n := &node{sourcePosition: sourcePosition{path, y.Line}, kind: textNode, text: y.Value, isBlock: y.Style&yaml.LiteralStyle != 0}
	switch tag := y.ShortTag(); {
	case y.Kind == yaml.MappingNode:
		n.kind = objectNode
	case y.Kind != yaml.ScalarNode:
		n.kind = listNode
	case tag == "!!null":
		n.kind = nullNode
	case tag == "!!int" || tag == "!!float" || tag == "!!bool":
		n.kind = plainNode
	case n.isBlock:
		n.line++
	}
	return n
}

// yamlSource converts the line and column of YAML nodes to spans, since the parser records no end positions.
type yamlSource struct {
	path, text string
	lineStarts []int
}

func newYAMLSource(file dialect.File) *yamlSource {
	s, offset := &yamlSource{path: file.Path, text: string(file.Text)}, 0
	for line := range strings.Lines(s.text) {
		s.lineStarts, offset = append(s.lineStarts, offset), offset+len(line)
	}
	return s
}

func (s *yamlSource) getOffset(y *yaml.Node) int {
	if y.Line < 1 || y.Line > len(s.lineStarts) {
		return len(s.text)
	}
	offset := s.lineStarts[y.Line-1]
	for range y.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return offset
}

var yamlQuotedScalar = regexp.MustCompile(`^(?:[!&]\S+\s+)*(?:"(?:[^"\\]|\\(?s:.))*"|'(?:[^']|'')*')`)

// getValueSpan returns the span of value, whose key or dash is in parentColumn. A value that is not a simple
// scalar extends over the lines that are indented more than that.
func (s *yamlSource) getValueSpan(parentColumn int, value *yaml.Node) span {
	start := s.getOffset(value)
	rest := s.text[start:]
	if value.Kind == yaml.ScalarNode {
		if quoted := yamlQuotedScalar.FindString(rest); quoted != "" {
			return span{s.path, start, start + len(quoted)}
		} else if value.Style == 0 && strings.HasPrefix(rest, value.Value) {
			return span{s.path, start, start + len(value.Value)}
		}
	}
	offset, end := start, start
	for line := range strings.Lines(rest) {
		content := strings.TrimLeft(line, " ")
		if strings.TrimSpace(content) != "" {
			if offset > start && len(line)-len(content) < parentColumn {
				break
			}
			end = offset + len(strings.TrimRight(line, " \r\n"))
		}
		offset += len(line)
	}
	return span{s.path, start, end}
}
