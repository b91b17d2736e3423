package configfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// A JSONNode is a JSON value. If it was parsed, it has its byte offsets in the source.
type JSONNode struct {
	Kind jsontext.Kind
	// Key is set for a member of an object. Text is a scalar's value, with no quotes.
	Key, Text string
	Children  []*JSONNode
	// MemberStart is the offset of the key, or equals Start if there is none.
	MemberStart, Start, End int
}

// ParseJSON parses the first value of text, and ignores what follows it. It keeps duplicate keys, and returns the offset of any error.
func ParseJSON(text []byte, options ...jsontext.Options) (root *JSONNode, errorOffset int, err error) {
	parser := &jsonParser{Decoder: jsontext.NewDecoder(bytes.NewReader(text), append(options, jsontext.AllowDuplicateNames(true))...), text: text}
	root, err = parser.parseNode()
	if errors.Is(err, io.EOF) {
		err = &jsontext.SyntacticError{Err: io.ErrUnexpectedEOF}
	}
	if syntaxError, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, int(syntaxError.ByteOffset), fmt.Errorf("not valid JSON: %w; it takes straight double quotes, no comments, "+
			"no template expressions and no comma before a closing bracket", syntaxError.Err)
	}
	return root, int(parser.InputOffset()), err
}

type jsonParser struct {
	*jsontext.Decoder
	text      []byte
	nodeCount int
}

func (p *jsonParser) parseNode() (*JSONNode, error) {
	p.nodeCount++
	if err := CheckSize(p.StackDepth(), p.nodeCount); err != nil {
		return nil, err
	}
	start := len(p.text) - len(bytes.TrimLeft(p.text[p.InputOffset():], " \t\r\n,:"))
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	node := &JSONNode{Kind: token.Kind(), Text: token.String(), MemberStart: start, Start: start}
	if node.IsContainer() {
		node.Text = ""
		for p.PeekKind() != '}' && p.PeekKind() != ']' {
			child, err := p.parseNode()
			if err == nil && node.Kind == '{' {
				key := child
				if child, err = p.parseNode(); err == nil {
					child.Key, child.MemberStart = key.Text, key.Start
				}
			}
			if err != nil {
				return nil, err
			}
			node.Children = append(node.Children, child)
		}
		_, err = p.ReadToken()
	}
	node.End = int(p.InputOffset())
	return node, err
}

// IsContainer reports whether n is an object or an array.
func (n *JSONNode) IsContainer() bool { return n.Kind == '{' || n.Kind == '[' }

// FindMember returns the member of an object with key, or nil.
func (n *JSONNode) FindMember(key string) *JSONNode {
	if index := slices.IndexFunc(n.Children, func(child *JSONNode) bool { return child.Key == key }); index >= 0 {
		return n.Children[index]
	}
	return nil
}

// HasEqualValue reports whether n and other differ only in their formatting.
func (n *JSONNode) HasEqualValue(other *JSONNode) bool {
	return n.Kind == other.Kind && n.Text == other.Text &&
		slices.EqualFunc(n.Children, other.Children, func(a, b *JSONNode) bool { return a.Key == b.Key && a.HasEqualValue(b) })
}

// QuoteJSON returns text as a JSON string.
func QuoteJSON(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 is replaced
	return string(quoted)
}

// FormatKey returns the text that precedes the value of a member.
func (n *JSONNode) FormatKey() string {
	if n.Key == "" {
		return ""
	}
	return QuoteJSON(n.Key) + ": "
}

// FormatValue formats n. lineBreak is the line end and the indentation of the line on which n starts, and indent is one
// more level. If lineBreak is empty, the result is one line.
func (n *JSONNode) FormatValue(lineBreak, indent string) string {
	if n.Kind == '"' {
		return QuoteJSON(n.Text)
	} else if !n.IsContainer() {
		return n.Text
	}
	isInline := lineBreak == "" || n.Kind == '[' && !slices.ContainsFunc(n.Children, (*JSONNode).IsContainer)
	innerBreak, separator := lineBreak+indent, ","+lineBreak+indent
	if isInline {
		lineBreak, innerBreak, separator = "", "", ", "
	}
	members := make([]string, len(n.Children))
	for i, child := range n.Children {
		members[i] = child.FormatKey() + child.FormatValue(innerBreak, indent)
	}
	closing := "]"
	if n.Kind == '{' {
		closing = "}"
	}
	return n.Kind.String() + innerBreak + strings.Join(members, separator) + lineBreak + closing
}
