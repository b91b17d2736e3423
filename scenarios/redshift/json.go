package redshift

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"

	"wlmsim/scenarios/configfile"
)

// parseJSON parses text, which begins at start. Unless isBlock is set, every value is reported on the line of start.
func parseJSON(text []byte, start sourcePosition, isBlock bool) (*node, error) {
	converter := &jsonConverter{text: text, position: start, isBlock: isBlock}
	root, errorOffset, err := configfile.ParseJSON(text, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, fmt.Errorf("%v: %w", converter.advanceTo(errorOffset), err)
	}
	if rest := bytes.TrimLeft(text[root.End:], " \t\r\n"); len(rest) > 0 {
		return nil, fmt.Errorf("%v: not valid JSON: expected exactly one value; remove what follows it, or check the brackets",
			converter.advanceTo(len(text)-len(rest)))
	}
	return converter.convertNode(root), nil
}

// A jsonConverter gives JSON values their line numbers. position is that of the byte at offset.
type jsonConverter struct {
	text     []byte
	position sourcePosition
	isBlock  bool
	offset   int
}

func (c *jsonConverter) advanceTo(offset int) sourcePosition {
	if c.isBlock && offset > c.offset {
		c.position.line += bytes.Count(c.text[c.offset:offset], []byte{'\n'})
		c.offset = offset
	}
	return c.position
}

func (c *jsonConverter) convertNode(value *configfile.JSONNode) *node {
	site := span{c.position.path, value.Start, value.End}
	n := &node{sourcePosition: c.advanceTo(value.Start), site: site, definition: site, memberStart: value.MemberStart, isLiteral: true}
	switch value.Kind {
	case '"':
		n.kind, n.text = textNode, value.Text
	case '0', 't', 'f':
		n.kind, n.text = plainNode, value.Text
	case '[':
		n.kind = listNode
	case '{':
		n.kind = objectNode
	default:
	}
	for _, child := range value.Children {
		n.addMember(child.Key, c.convertNode(child))
	}
	return n
}
