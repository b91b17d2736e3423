package redshift

import (
	"fmt"
	"slices"
	"strings"
)

type nodeKind uint8

const (
	nullNode nodeKind = iota
	textNode
	plainNode // a number or a boolean
	listNode
	objectNode
	// unresolvedNode is a value that is determined only at deployment. Its text is the error message.
	unresolvedNode
)

// sourcePosition is a line of a file.
type sourcePosition struct {
	path string
	line int
}

func (s sourcePosition) String() string { return fmt.Sprintf("%s:%d", s.path, s.line) }

// A node is a value of JSON, YAML or Terraform with its source position.
type node struct {
	sourcePosition
	kind nodeKind
	text string
	// items are the elements of a list, or the values of an object in the order of keys.
	items []*node
	keys  []string
	// isBlock is set on multi-line text whose lines correspond to those of the file, starting at sourcePosition.
	isBlock bool
	// defaults name the variables whose default values went into it.
	defaults []string

	// interpolation is nil unless text was computed from a template.
	interpolation *interpolation

	// site is the expression as written in its parent, and definition is the one that site refers to.
	site, definition span
	// memberStart is the offset of its key, or that of site if it has no key.
	memberStart int
	// isLiteral is set on a list or an object whose members are all written inside definition.
	isLiteral bool
	// blockType and resourceType are the keyword and the first label of a Terraform block.
	blockType, resourceType string

	// base is the node of the user's file that a merged node derives from, or replaces if isReplacement is set.
	base          *node
	isReplacement bool
}

func newTextNode(text string) *node { return &node{kind: textNode, text: text} }

// isScalar reports whether n is a string, a number or a boolean. n may be nil.
func (n *node) isScalar() bool { return n != nil && (n.kind == textNode || n.kind == plainNode) }

// getScalar returns the text of a string, a number or a boolean, and "" for any other value. n may be nil.
func (n *node) getScalar() string {
	if !n.isScalar() {
		return ""
	}
	return n.text
}

// listDefaults returns the variables whose default values went into n or its members.
func (n *node) listDefaults() (names []string) {
	n.walkTree(nil, func(member *node, _ []*node) { names = append(names, member.defaults...) })
	return names
}

func (n *node) addMember(key string, value *node) {
	n.items = append(n.items, value)
	if n.kind == objectNode {
		n.keys = append(n.keys, key)
	}
}

var punctuationRemover = strings.NewReplacer("_", "", "-", "", " ", "")

// isSameKey compares keys without case and punctuation, so that query_concurrency equals queryConcurrency.
func isSameKey(a, b string) bool {
	return strings.EqualFold(punctuationRemover.Replace(a), punctuationRemover.Replace(b))
}

// getMember returns the value of the first of keys that n has, or nil. n may be nil.
func (n *node) getMember(keys ...string) *node {
	if n == nil {
		return nil
	}
	for _, key := range keys {
		if i := slices.IndexFunc(n.keys, func(candidate string) bool { return isSameKey(candidate, key) }); i >= 0 {
			return n.items[i]
		}
	}
	return nil
}

// walkTree calls visit for n and each descendant in preorder. ancestors lists the enclosing nodes, outermost first.
func (n *node) walkTree(ancestors []*node, visit func(n *node, ancestors []*node)) {
	visit(n, ancestors)
	ancestors = append(ancestors, n)
	for _, item := range n.items {
		item.walkTree(ancestors, visit)
	}
}
