package redshift

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"wlmsim/scenarios/configfile"
)

// A templateResolver resolves CloudFormation's functions, where the file determines their values.
type templateResolver struct {
	parameters *node
	// expandedSize counts the bytes generated so far, since nested substitutions grow exponentially.
	expandedSize int
}

const maxExpandedSize = 16 << 20

var placeholderPattern = regexp.MustCompile(`\$\{[^}]*\}`)

func newUnresolvedNode(position sourcePosition, format string, args ...any) *node {
	return &node{sourcePosition: position, kind: unresolvedNode, text: fmt.Sprintf(format, args...)}
}

// resolveFunctions replaces each function in n by its value, innermost first.
func (t *templateResolver) resolveFunctions(n *node) *node {
	for i, item := range n.items {
		if resolved := t.resolveFunctions(item); resolved != item {
			if !resolved.isLiteral || resolved.kind == textNode {
				resolved.definition = item.site
			}
			resolved.site, resolved.memberStart, n.items[i] = item.site, item.memberStart, resolved
		}
	}
	if len(n.keys) != 1 {
		return n
	}
	switch name, argument := n.keys[0], n.items[0]; {
	case name == "Ref":
		return t.resolveParameter(argument.text, n.sourcePosition)
	case name == "Fn::ToJsonString":
		return argument
	case name == "Fn::Sub" && argument.kind == textNode:
		argument.site = cmp.Or(argument.site, n.site) // the argument of a YAML tag has no span of its own
		return t.substituteVariables(argument, nil)
	case name == "Fn::Sub" && len(argument.items) == 2 && argument.items[0].kind == textNode:
		return t.substituteVariables(argument.items[0], argument.items[1])
	case name == "Fn::Join" && len(argument.items) == 2 && argument.items[1].kind == listNode:
		var parts []*node
		for _, part := range argument.items[1].items {
			parts = append(parts, argument.items[0], part)
		}
		return t.joinParts(&node{sourcePosition: n.sourcePosition, kind: textNode}, parts[min(1, len(parts)):])
	case strings.HasPrefix(name, "Fn::"):
		return newUnresolvedNode(n.sourcePosition, "%s is evaluated only when the stack is deployed", name)
	}
	return n
}

func (t *templateResolver) resolveParameter(name string, position sourcePosition) *node {
	declaration := t.parameters.getMember(name)
	value := declaration.getMember("Default")
	if !value.isScalar() || strings.Contains(declaration.getTypeName(), "SSM") {
		return newUnresolvedNode(position, "%s has no default value in this template", name)
	}
	return &node{sourcePosition: position, kind: value.kind, text: value.text, defaults: []string{name}}
}

func (n *node) getTypeName() string {
	return n.getMember("Type").getScalar()
}

func (t *templateResolver) substituteVariables(text, variables *node) *node {
	var parts []*node
	position, offset, length := text.sourcePosition, 0, 0
	origin := &interpolation{site: text.site}
	for _, match := range placeholderPattern.FindAllStringIndex(text.text, configfile.MaxNodes) {
		before, name := text.text[offset:match[0]], text.text[match[0]+2:match[1]-1]
		if text.isBlock {
			position.line += strings.Count(before, "\n")
		}
		value := variables.getMember(name)
		if strings.HasPrefix(name, "!") {
			value = newTextNode("${" + name[1:] + "}")
		} else if value == nil {
			value = t.resolveParameter(name, position)
		}
		parts, offset = append(parts, newTextNode(before), value), match[1]
		length += len(before) + len(value.text)
		origin.references = append(origin.references, templateReference{length - len(value.text), length, text.text[match[0]:match[1]]})
	}
	return t.joinParts(&node{sourcePosition: text.sourcePosition, kind: textNode, isBlock: text.isBlock, interpolation: origin}, append(parts, newTextNode(text.text[offset:])))
}

// joinParts sets the text of into to the concatenation of parts. If any part is unresolved, it returns a list of those.
func (t *templateResolver) joinParts(into *node, parts []*node) *node {
	var text strings.Builder
	missing := &node{sourcePosition: into.sourcePosition, kind: listNode}
	for _, part := range parts {
		if t.expandedSize += len(part.text); t.expandedSize > maxExpandedSize {
			return newUnresolvedNode(into.sourcePosition, "the substitutions generate more text than the limit of %d MiB", maxExpandedSize>>20)
		} else if !part.isScalar() {
			missing.addMember("", part)
		}
		text.WriteString(part.text)
		into.defaults = append(into.defaults, part.defaults...)
	}
	if into.text = text.String(); len(missing.items) > 0 {
		return missing
	}
	return into
}
