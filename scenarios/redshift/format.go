package redshift

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"
)

func encodeJSON[T any](value T, indent string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		panic(fmt.Sprintf("redshift: a valid config cannot be encoded as JSON: %v", err))
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// quoteString returns text as a Terraform string literal if isHCL, and otherwise as a JSON string.
func quoteString(text string, isHCL bool) string {
	if isHCL {
		return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes())
	}
	return encodeJSON(text, "")
}

// formatKey returns the key of an object's member with the separator that follows it.
func formatKey(key string, isHCL bool) string {
	switch {
	case !isHCL:
		return quoteString(key, false) + ": "
	case hclsyntax.ValidIdentifier(key):
		return key + " = "
	}
	return quoteString(key, true) + " = "
}

// formatNode formats n as a Terraform expression if isHCL, and otherwise as JSON. If isMultiline, each member
// has its own line, and indent is that of the first line.
func formatNode(n *node, isHCL, isMultiline bool, indent string) string {
	switch n.kind {
	case nullNode, unresolvedNode:
		return "null"
	case textNode:
		return quoteString(n.text, isHCL)
	case plainNode:
		return n.text
	case listNode, objectNode:
	}
	opening, separator, closing := "[", ", ", "]"
	if n.kind == objectNode {
		opening, closing = "{", "}"
	}
	members := make([]string, len(n.items))
	for i, item := range n.items {
		if n.kind == objectNode {
			members[i] = formatKey(n.keys[i], isHCL)
		}
		members[i] += formatNode(item, isHCL, isMultiline, indent+"  ")
	}
	if isMultiline && len(members) > 0 && (n.kind == objectNode || n.items[0].kind == objectNode) {
		separator = ","
		if isHCL && n.kind == objectNode {
			separator = ""
		}
		opening, separator, closing = opening+"\n  "+indent, separator+"\n  "+indent, "\n"+indent+closing
	}
	return opening + strings.Join(members, separator) + closing
}

// formatCompactJSON returns n as JSON without white space, which is the form that counts against maxWLMLength.
func formatCompactJSON(n *node) string {
	return encodeJSON(json.RawMessage(formatNode(n, false, false, "")), "")
}
