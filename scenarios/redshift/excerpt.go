package redshift

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"wlmsim/scenarios/dialect"
)

// excerptPrefix starts the name of a file that lacks part of the user's, so that it cannot overwrite that file.
const excerptPrefix = "excerpt-"

const excerptHeader = "# An excerpt with only the blocks that bear on WLM. Replace those blocks in your file, not the file.\n"

func isExcerpt(file dialect.File) bool {
	return strings.HasPrefix(filepath.Base(file.Path), excerptPrefix)
}

func newExcerpt(file dialect.File, text string) dialect.File {
	return dialect.File{Path: excerptPrefix + strings.TrimPrefix(filepath.Base(file.Path), excerptPrefix), Text: []byte(text)}
}

// credentialAssignment matches a key that holds a credential.
var credentialAssignment = regexp.MustCompile(`(?i)(?:password|passwd|secret|token|private_key|access_key)\w*\\?["']?\s*[=:]|NoEcho|sensitive\s*=\s*true`)

// extractOriginal returns the part of the user's files that holds the WLM config. If that part has a
// credential or does not parse alone, it returns the config's parameters as a generated file.
func (d *deployment) extractOriginal() []dialect.File {
	var files []dialect.File
	for _, file := range slices.Concat(d.extractTerraform(), d.extractDocument()) {
		files = append(files, dialect.File{Path: filepath.Base(file.Path), Text: file.Text})
	}
	if len(files) > 0 && !slices.ContainsFunc(files, func(f dialect.File) bool { return credentialAssignment.Match(f.Text) }) {
		if excerpt, err := readDeployment(files); err == nil && newChange(d.settings, excerpt.settings, nil).isEmpty() {
			return files
		}
	}
	known := *d
	known.siblings = nil
	if d.parameter != nil && d.parameter.getMember("ParameterName", "ParameterKey") != nil || d.resource != nil {
		known.siblings = d.siblings
	}
	files, _ = newChange(d.settings, d.settings, d).formatFile(parametersForm, &known)
	return files
}

// cliKeys are the top-level keys of the AWS CLI's inputs and outputs that hold only parameters or one workgroup.
var cliKeys = strings.Fields("Parameters Marker NextToken ResponseMetadata ParameterGroupName workgroup")

// extractDocument returns the WLM part of the JSON, YAML or shell file that holds the config, or nil if it has none.
func (d *deployment) extractDocument() []dialect.File {
	if d.form == terraformForm {
		return nil
	}
	e := &editor{files: d.files}
	file := e.getFile(d.root.path)
	switch {
	case d.form == cliForm:
		return []dialect.File{{Path: file.Path, Text: bytes.Join(awsCommand.FindAll(file.Text, maxListLength), nil)}}
	case isYAML(file) && yamlDocumentSeparator.Match(file.Text):
		return nil
	case d.root.getMember("Resources") != nil && d.resource != nil:
		return d.extractTemplate(e, file)
	case d.root == d.config || d.root == d.parameter || d.root == d.workgroup || slices.Contains(d.root.items, d.config) && len(d.root.items) == 1,
		slices.Contains(d.root.items, d.parameter),
		d.root.kind == objectNode && !slices.ContainsFunc(d.root.keys, func(key string) bool { return findKey(key, cliKeys) == "" }):
		return []dialect.File{file}
	}
	return nil
}

var yamlDocumentSeparator = regexp.MustCompile(`(?ms)^[^#\s-].*^---`)

// extractTemplate keeps the resource that holds the config, and the template parameters that it refers to.
func (d *deployment) extractTemplate(e *editor, file dialect.File) []dialect.File {
	resourceText := e.getText(d.resource.site)
	var deleted []*node
	filterMembers := func(parent *node, retainMember func(key string, member *node) *node) *node {
		filtered := &node{kind: objectNode, base: parent}
		for i, key := range parent.keys {
			if member := retainMember(key, parent.items[i]); member != nil {
				filtered.addMember(key, member)
			} else {
				deleted = append(deleted, parent.items[i])
			}
		}
		return filtered
	}
	filtered := filterMembers(d.root, func(section string, members *node) *node {
		switch section {
		case "AWSTemplateFormatVersion", "Description", "Transform":
			return members
		case "Resources", "Parameters":
			return filterMembers(members, func(name string, member *node) *node {
				if member == d.resource || section == "Parameters" && regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b`).MatchString(resourceText) {
					return member
				}
				return nil
			})
		}
		return nil
	})
	if deleted == nil {
		return []dialect.File{file}
	}
	if !isYAML(file) {
		e.patchMembers(d.root, filtered)
		return []dialect.File{newExcerpt(file, string(findFile(e.applySplices(), file.Path).Text))}
	}
	text := excerptHeader
	for i, section := range filtered.items {
		if section.base == nil {
			text += e.getLines(span{file.Path, section.memberStart, section.site.end})
		} else if len(section.items) > 0 {
			text += filtered.keys[i] + ":\n"
			for _, member := range section.items {
				text += e.getLines(span{file.Path, member.memberStart, member.site.end})
			}
		}
	}
	return []dialect.File{newExcerpt(file, text)}
}

var trailingComments = regexp.MustCompile(`(?m)(?:^[ \t]*(?:#|//)[^\n]*\n)*\z`)

// getLines returns the text of target with its indentation, the comment lines directly above it, and a line end.
func (e *editor) getLines(target span) string {
	indent := e.getLinePrefix(target.path, target.start)
	if strings.TrimSpace(indent) != "" {
		return e.getText(target) + "\n"
	}
	comments := trailingComments.Find(e.getFile(target.path).Text[:target.start-len(indent)])
	return string(comments) + indent + e.getText(target) + "\n"
}

// A terraformUnit is a part of a Terraform file that an excerpt keeps or drops whole.
type terraformUnit struct {
	span
	// header is that of the enclosing block, for an attribute of locals or of a module.
	header span
	// name is how other units refer to it, such as var.slots.
	name       string
	syntax     hclsyntax.Node
	isRetained bool
}

func listTerraformUnits(file dialect.File) (units []*terraformUnit) {
	body, err := parseHCL(file)
	if err != nil {
		return nil
	}
	addAttributes := func(attributes hclsyntax.Attributes, scope string, header span) {
		for name, attribute := range attributes {
			units = append(units, &terraformUnit{span: convertRange(attribute.SrcRange), header: header, name: scope + name, syntax: attribute})
		}
	}
	addAttributes(body.Attributes, "var.", span{})
	for _, block := range body.Blocks {
		header := convertRange(hcl.RangeBetween(block.TypeRange, block.OpenBraceRange))
		switch unit := (&terraformUnit{span: convertRange(block.Range()), syntax: block}); block.Type {
		case "locals":
			addAttributes(block.Body.Attributes, "local.", header)
		case "module":
			addAttributes(block.Body.Attributes, "", header)
		case "variable":
			unit.name = "var." + strings.Join(block.Labels, "")
			fallthrough
		default:
			units = append(units, unit)
		}
	}
	slices.SortFunc(units, func(a, b *terraformUnit) int { return a.start - b.start })
	return units
}

// extractTerraform keeps the block that holds the config, and the variables, locals and files that it refers to.
func (d *deployment) extractTerraform() (excerpts []dialect.File) {
	if d.form != terraformForm {
		return nil
	}
	unitsByFile, unitsByName := make([][]*terraformUnit, len(d.files)), map[string][]*terraformUnit{}
	var pending []*terraformUnit
	roots := slices.DeleteFunc([]*node{d.config, d.resource, d.siblings[timeoutParameter], d.siblings[clustersParameter]}, func(n *node) bool { return n == nil })
	for i, file := range d.files {
		if isTerraform(file) {
			unitsByFile[i] = listTerraformUnits(file)
		}
		for _, unit := range unitsByFile[i] {
			unitsByName[unit.name] = append(unitsByName[unit.name], unit)
			if slices.ContainsFunc(roots, func(n *node) bool { return unit.containsSpan(n.site) }) {
				pending = append(pending, unit)
			}
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		if unit := pending[0]; !unit.isRetained {
			unit.isRetained = true
			_ = hclsyntax.VisitAll(unit.syntax, func(part hclsyntax.Node) hcl.Diagnostics {
				if reference, ok := part.(*hclsyntax.ScopeTraversalExpr); ok && len(reference.Traversal) > 1 {
					pending = append(pending, unitsByName[getReferenceName(reference.Traversal)]...)
				}
				return nil
			})
		}
	}
	e := &editor{files: d.files}
	for i, file := range d.files {
		retained := slices.DeleteFunc(slices.Clone(unitsByFile[i]), func(unit *terraformUnit) bool { return !unit.isRetained })
		switch {
		case len(retained) > 0 && len(retained) == len(unitsByFile[i]), !isTerraform(file) && d.config != nil && d.config.definition.path == file.Path:
			excerpts = append(excerpts, file)
		case len(retained) > 0:
			excerpts = append(excerpts, newExcerpt(file, e.formatUnits(retained)))
		}
	}
	return excerpts
}

// formatUnits returns the source of units, each inside the header of its block.
func (e *editor) formatUnits(units []*terraformUnit) string {
	var text strings.Builder
	text.WriteString(excerptHeader)
	for i, unit := range units {
		isNested := unit.header != span{}
		if !isNested || i == 0 || units[i-1].header != unit.header {
			text.WriteString("\n")
			if isNested {
				text.WriteString(e.getText(unit.header) + "\n")
			}
		}
		text.WriteString(e.getLines(unit.span))
		if isNested && (i == len(units)-1 || units[i+1].header != unit.header) {
			text.WriteString("}\n")
		}
	}
	return text.String()
}
