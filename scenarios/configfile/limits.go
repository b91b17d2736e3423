package configfile

import "fmt"

// Limits on a JSON, YAML or Terraform file, far above any real one.
const (
	MaxDepth = 100
	MaxNodes = 300_000
)

// CheckSize returns an error if a value at depth, which is the nodeCount-th of its file, is past a limit.
func CheckSize(depth, nodeCount int) error {
	if depth > MaxDepth {
		return fmt.Errorf("nested deeper than the limit of %d; give only the WLM config", MaxDepth)
	} else if nodeCount > MaxNodes {
		return fmt.Errorf("more values than the limit of %d; give only the WLM config", MaxNodes)
	}
	return nil
}
