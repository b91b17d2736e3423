package scenarios

import (
	"embed"
	"io/fs"
	"strings"

	"wlmsim/model/enum"
)

//go:embed *.toml *.csv
var exampleFiles embed.FS

// An Example is a shipped, commented scenario.
type Example struct {
	// Summary is the first line of its opening comment.
	Name, Summary string
	// Files holds the scenario, and its traces if it has any, by file name.
	Files map[string][]byte
}

// DefaultExample is the one that a new user sees first.
const DefaultExample = "monday-morning"

// ListExamples lists the shipped scenarios by name.
func ListExamples() []Example {
	var examples []Example
	paths, _ := fs.Glob(exampleFiles, "*.toml")
	for _, path := range paths {
		text, _ := exampleFiles.ReadFile(path)
		summary, _, _ := strings.Cut(string(text), "\n")
		example := Example{strings.TrimSuffix(path, ".toml"), strings.TrimPrefix(summary, "# "), map[string][]byte{path: text}}
		traces, _ := fs.Glob(exampleFiles, example.Name+".*csv")
		for _, name := range traces {
			example.Files[name], _ = exampleFiles.ReadFile(name)
		}
		examples = append(examples, example)
	}
	return examples
}

// FindExample finds a shipped scenario by name.
func FindExample(name string) (Example, error) {
	examples := ListExamples()
	names := make([]string, len(examples))
	for i, example := range examples {
		names[i] = example.Name
	}
	i, err := enum.ParseName("example", strings.TrimSuffix(name, ".toml"), names)
	return examples[i], err
}
