package scenarios

import (
	"errors"
	"fmt"

	"github.com/pelletier/go-toml/v2/unstable"

	"wlmsim/model/textfmt"
)

// Limits on the nesting depth and the key count of a scenario file. The deepest valid key has depth 6.
const (
	maxDepth = 16
	maxKeys  = 100_000
)

const syntaxHint = `; a scenario is TOML, with text in straight quotes, as in duration = "8h"`

// findLimitViolation finds where a text breaks the limits or TOML's grammar, if it does. The parser that decodes
// takes time and memory quadratic in the depth, so it runs only after this check.
func findLimitViolation(text []byte) (offset int, message string) {
	var parser unstable.Parser
	keyCount, headerDepth := 0, 0
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		depth := measureDepth(node, &keyCount)
		if node.Kind != unstable.KeyValue {
			headerDepth, depth = depth, 0
		}
		keyParts := node.Key()
		keyParts.Next()
		switch offset = int(keyParts.Node().Raw.Offset); {
		case headerDepth+depth > maxDepth:
			return offset, fmt.Sprintf("nested deeper than the limit of %d tables and lists; no setting lies that deep", maxDepth)
		case keyCount > maxKeys:
			return offset, fmt.Sprintf("more than the limit of %s keys; put single queries in a trace", textfmt.FormatCount(maxKeys))
		}
	}
	if syntaxErr, ok := errors.AsType[*unstable.ParserError](parser.Error()); ok {
		return min(len(text), cap(text)-cap(syntaxErr.Highlight)), syntaxErr.Message + syntaxHint
	}
	return 0, ""
}

// measureDepth returns the number of keys and lists on the longest path from node. It adds every key under node to keyCount.
func measureDepth(node *unstable.Node, keyCount *int) (depth int) {
	maxChildDepth := 0
	for children := node.Children(); children.Next(); {
		if child := children.Node(); child.Kind == unstable.Key {
			depth, *keyCount = depth+1, *keyCount+1
		} else {
			maxChildDepth = max(maxChildDepth, measureDepth(child, keyCount))
		}
	}
	if node.Kind == unstable.Array {
		depth++
	}
	return depth + maxChildDepth
}
