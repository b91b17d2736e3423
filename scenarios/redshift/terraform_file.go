package redshift

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"wlmsim/scenarios/dialect"
)

// maxReferencedSize bounds the bytes read from a file that Terraform's file() names.
const maxReferencedSize = 4 << 20

// convertFileCall returns the JSON in the file that call names, or nil if that is not a JSON file under the
// directory of the calling file. A file that was given with the same base name takes precedence.
func (m *terraformModule) convertFileCall(call *hclsyntax.FunctionCallExpr) *node {
	currentDirectory := cty.StringVal(".")
	argument, diagnostics := call.Args[0].Value(&hcl.EvalContext{
		Variables: map[string]cty.Value{"path": cty.ObjectVal(map[string]cty.Value{"module": currentDirectory, "root": currentDirectory})},
	})
	if diagnostics.HasErrors() || argument.Type() != cty.String || argument.IsNull() || !strings.HasSuffix(argument.AsString(), ".json") {
		return nil
	}
	name, directory := filepath.Clean(argument.AsString()), filepath.Dir(call.Range().Filename)
	index := slices.IndexFunc(m.files, func(f dialect.File) bool {
		return f.Path == filepath.Join(directory, name) || f.Path == filepath.Join(directory, filepath.Base(name))
	})
	if index < 0 {
		text, err := readFileInDirectory(directory, name)
		if err != nil {
			return nil
		}
		index, m.files = len(m.files), append(m.files, dialect.File{Path: filepath.Join(directory, name), Text: text})
	}
	file := m.files[index]
	m.referenced = append(m.referenced, file.Path)
	document, err := parseJSON(file.Text, sourcePosition{file.Path, 1}, true)
	if err != nil {
		return newUnresolvedNode(getRangePosition(call.Range()), "%v", err)
	}
	document.walkTree(nil, func(*node, []*node) { m.nodeCount++ })
	return document
}

// readFileInDirectory reads name, and fails if it resolves to a path outside directory.
func readFileInDirectory(directory, name string) ([]byte, error) {
	file, err := os.OpenInRoot(directory, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxReferencedSize))
}
