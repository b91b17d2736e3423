package redshift

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
)

// terraformFunctions are the pure functions of Terraform that can be evaluated.
var terraformFunctions = map[string]function.Function{
	"jsonencode": stdlib.JSONEncodeFunc, "jsondecode": stdlib.JSONDecodeFunc, "concat": stdlib.ConcatFunc, "merge": stdlib.MergeFunc,
	"flatten": stdlib.FlattenFunc, "compact": stdlib.CompactFunc, "distinct": stdlib.DistinctFunc, "lookup": stdlib.LookupFunc,
	"keys": stdlib.KeysFunc, "values": stdlib.ValuesFunc, "length": stdlib.LengthFunc, "contains": stdlib.ContainsFunc,
	"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "trimspace": stdlib.TrimSpaceFunc, "chomp": stdlib.ChompFunc,
	"min": stdlib.MinFunc, "max": stdlib.MaxFunc, "floor": stdlib.FloorFunc, "ceil": stdlib.CeilFunc,
	"tostring": stdlib.MakeToFunc(cty.String), "tonumber": stdlib.MakeToFunc(cty.Number), "tobool": stdlib.MakeToFunc(cty.Bool),
	"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
}

// A terraformModule is a set of Terraform files that share variables and locals.
type terraformModule struct {
	// expressions holds those of var.NAME and local.NAME, and isAssigned marks those from a .tfvars file.
	expressions map[string]hclsyntax.Expression
	isAssigned  map[string]bool
	values      map[string]*evaluation
	texts       map[string][]byte
	nodeCount   int
	// files are those given, and those that file() added. referenced has the paths that file() named.
	files      []dialect.File
	referenced []string
}

// An evaluation is an expression's value, or else its unresolved dependencies.
type evaluation struct {
	value cty.Value
	// size estimates the bytes of value from the length of its source, with references expanded.
	size     int
	defaults []string
	missing  []*node
}

func getRangePosition(r hcl.Range) sourcePosition { return sourcePosition{r.Filename, r.Start.Line} }

func convertRange(r hcl.Range) span { return span{r.Filename, r.Start.Byte, r.End.Byte} }

func newTerraformModule(files []dialect.File) *terraformModule {
	return &terraformModule{
		files:       slices.Clone(files),
		expressions: map[string]hclsyntax.Expression{}, isAssigned: map[string]bool{}, values: map[string]*evaluation{}, texts: map[string][]byte{},
	}
}

// parseTerraform returns the blocks that deploy something, and the variables and locals.
func (m *terraformModule) parseTerraform() (deployed, declared *node, err error) {
	var blocks hclsyntax.Blocks
	for _, file := range m.files {
		if !isTerraform(file) {
			continue
		}
		body, err := parseHCL(file)
		if err != nil {
			return nil, nil, err
		}
		m.texts[file.Path] = file.Text
		for name, attribute := range body.Attributes {
			m.expressions["var."+name], m.isAssigned["var."+name] = attribute.Expr, true
		}
		for _, block := range body.Blocks {
			switch value := block.Body.Attributes["default"]; {
			case block.Type == "locals":
				for name, attribute := range block.Body.Attributes {
					m.expressions["local."+name] = attribute.Expr
				}
			case block.Type != "variable":
				blocks = append(blocks, block)
			case value != nil && len(block.Labels) == 1 && !m.isAssigned["var."+block.Labels[0]]:
				m.expressions["var."+block.Labels[0]] = value.Expr
			}
		}
	}
	declared = &node{kind: objectNode}
	for _, name := range slices.Sorted(maps.Keys(m.expressions)) {
		declared.addMember(name[strings.IndexByte(name, '.')+1:], m.followReference(name, 0))
	}
	return m.convertBody(&hclsyntax.Body{Blocks: blocks}), declared, nil
}

func parseHCL(file dialect.File) (*hclsyntax.Body, error) {
	tokens, _ := hclsyntax.LexConfig(file.Text, file.Path, hcl.InitialPos) // the parser reports the same errors
	depth := 0
	for i, token := range tokens {
		var err error
		switch token.Type {
		case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp,
			hclsyntax.TokenTemplateControl:
			depth++
		case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			depth = max(0, depth-1)
		case hclsyntax.TokenNumberLit:
			if _, exponent, found := bytes.Cut(bytes.ToLower(token.Bytes), []byte("e")); found && len(exponent) > 3 {
				err = errors.New("the number is out of range; correct it")
			}
		default:
		}
		if err = cmp.Or(err, configfile.CheckSize(depth, i)); err != nil {
			return nil, fmt.Errorf("%v: %w", getRangePosition(token.Range), err)
		}
	}
	parsed, diagnostics := hclsyntax.ParseConfig(file.Text, file.Path, hcl.InitialPos)
	if diagnostics.HasErrors() {
		return nil, fmt.Errorf("%v: not valid Terraform: %s. %s", getRangePosition(*diagnostics[0].Subject), diagnostics[0].Summary, diagnostics[0].Detail)
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

func (m *terraformModule) convertBody(body *hclsyntax.Body) *node {
	n := &node{sourcePosition: getRangePosition(body.SrcRange), kind: objectNode}
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		n.addMember(name, m.convertExpression(body.Attributes[name].Expr, 0))
	}
	for _, block := range body.Blocks {
		member := m.convertBody(block.Body)
		member.site, member.blockType = convertRange(block.Range()), block.Type
		if block.Type == "resource" && len(block.Labels) > 0 {
			member.resourceType = block.Labels[0]
		}
		n.addMember(block.Type, member)
	}
	return n
}

func getReferenceName(reference hcl.Traversal) string {
	if len(reference) > 1 {
		if attribute, ok := reference[1].(hcl.TraverseAttr); ok {
			return reference.RootName() + "." + attribute.Name
		}
	}
	return reference.RootName()
}

// listDefaultUse returns name as a list of one if its value is a variable's default, and otherwise nil.
func (m *terraformModule) listDefaultUse(name string) []string {
	if strings.HasPrefix(name, "var.") && !m.isAssigned[name] {
		return []string{name}
	}
	return nil
}

func (m *terraformModule) followReference(name string, depth int) *node {
	n := m.convertExpression(m.expressions[name], depth+1)
	n.defaults = append(n.defaults, m.listDefaultUse(name)...)
	return n
}

// convertExpression returns the value of expr with its spans.
func (m *terraformModule) convertExpression(expr hclsyntax.Expression, depth int) *node {
	n := m.resolveExpression(expr, depth)
	n.site = convertRange(expr.Range())
	n.definition, n.memberStart = cmp.Or(n.definition, n.site), n.site.start
	return n
}

// resolveExpression converts literals and references structurally, so that each value keeps its position, and evaluates the rest.
// A value that is encoded as JSON stands for that JSON.
func (m *terraformModule) resolveExpression(expr hclsyntax.Expression, depth int) *node {
	position := getRangePosition(expr.Range())
	m.nodeCount++
	if err := configfile.CheckSize(depth, m.nodeCount); err != nil {
		return newUnresolvedNode(position, "the value refers to itself, or is too large")
	}
	switch expr := expr.(type) {
	case *hclsyntax.FunctionCallExpr:
		if expr.Name == "jsonencode" && len(expr.Args) == 1 {
			return m.convertExpression(expr.Args[0], depth+1)
		}
		if expr.Name == "file" && len(expr.Args) == 1 {
			return cmp.Or(m.convertFileCall(expr), newUnresolvedNode(position, "file() does not name a readable .json file under this file's directory"))
		}
		if len(expr.Args) == 1 && expr.Name == "jsondecode" {
			if inner, ok := expr.Args[0].(*hclsyntax.FunctionCallExpr); ok && inner.Name == "file" {
				return m.resolveExpression(inner, depth+1)
			}
		}
	case *hclsyntax.TemplateWrapExpr:
		return m.convertExpression(expr.Wrapped, depth+1)
	case *hclsyntax.ScopeTraversalExpr:
		if name := getReferenceName(expr.Traversal); len(expr.Traversal) == 2 && m.expressions[name] != nil {
			return m.followReference(name, depth)
		}
	case *hclsyntax.TupleConsExpr:
		n := &node{sourcePosition: position, kind: listNode, isLiteral: true}
		for _, item := range expr.Exprs {
			n.addMember("", m.convertExpression(item, depth+1))
		}
		return n
	case *hclsyntax.ObjectConsExpr:
		n := &node{sourcePosition: position, kind: objectNode, isLiteral: true}
		for _, item := range expr.Items {
			key, value := m.convertExpression(item.KeyExpr, depth+1), m.convertExpression(item.ValueExpr, depth+1)
			if key.kind == listNode {
				value = key
			}
			value.memberStart = key.site.start
			n.addMember(key.text, value)
		}
		return n
	}
	e := m.evaluateExpression(expr, depth)
	if e.missing != nil {
		return &node{sourcePosition: position, kind: listNode, items: e.missing}
	}
	n := m.convertValue(e.value, position)
	n.defaults = e.defaults
	if bytes.HasPrefix(expr.Range().SliceBytes(m.texts[position.path]), []byte("<<")) {
		n.line, n.isBlock = n.line+1, true
	}
	if template, isTemplate := expr.(*hclsyntax.TemplateExpr); isTemplate && !template.IsStringLiteral() {
		n.interpolation = m.locateReferences(template, depth)
	}
	return n
}

var interpolationOpening = regexp.MustCompile(`\$\{~?\s*$`)

// locateReferences returns where each ${...} of template is in its value. It returns nil if template has a %{...} directive.
func (m *terraformModule) locateReferences(template *hclsyntax.TemplateExpr, depth int) *interpolation {
	origin, length := &interpolation{site: convertRange(template.Range())}, 0
	source, previousEnd := m.texts[origin.site.path], origin.site.start
	for _, part := range template.Parts {
		evaluated, site := m.evaluateExpression(part, depth), convertRange(part.Range())
		if evaluated.missing != nil || site.start < previousEnd {
			return nil
		}
		start := length
		length += len(m.convertValue(evaluated.value, sourcePosition{}).text)
		if interpolationOpening.Match(source[previousEnd:site.start]) {
			origin.references = append(origin.references, templateReference{start, length, "${" + string(source[site.start:site.end]) + "}"})
		} else if _, isLiteral := part.(*hclsyntax.LiteralValueExpr); !isLiteral {
			return nil
		}
		previousEnd = site.start
	}
	return origin
}

func (m *terraformModule) evaluateExpression(expr hclsyntax.Expression, depth int) *evaluation {
	const maxMissing = 20
	e := &evaluation{size: expr.Range().End.Byte - expr.Range().Start.Byte}
	scopes := map[string]map[string]cty.Value{"var": {}, "local": {}}
	for _, reference := range expr.Variables() {
		name, position := getReferenceName(reference), getRangePosition(reference.SourceRange())
		if m.expressions[name] == nil || depth > configfile.MaxDepth {
			e.missing = append(e.missing, newUnresolvedNode(position, "%s has no value in the files given", name))
			continue
		}
		if m.values[name] == nil {
			m.values[name] = &evaluation{missing: []*node{newUnresolvedNode(position, "%s refers to itself", name)}}
			m.values[name] = m.evaluateExpression(m.expressions[name], depth+1)
		}
		used := m.values[name]
		scopes[reference.RootName()][name[len(reference.RootName())+1:]] = used.value
		e.size += used.size
		e.missing = append(e.missing, used.missing...)
		e.defaults = slices.Concat(e.defaults, used.defaults, m.listDefaultUse(name))
		slices.Sort(e.defaults)
		e.defaults = slices.Compact(e.defaults)
	}
	loopCount := 0
	_ = hclsyntax.VisitAll(expr, func(part hclsyntax.Node) hcl.Diagnostics {
		if call, ok := part.(*hclsyntax.FunctionCallExpr); ok && terraformFunctions[call.Name] == (function.Function{}) {
			e.missing = append(e.missing, newUnresolvedNode(getRangePosition(call.Range()), "%s() is not a function that wlmsim evaluates", call.Name))
		} else if _, ok := part.(*hclsyntax.ForExpr); ok {
			loopCount++
		}
		return nil
	})
	// A for expression may repeat the whole source, so each multiplies size by 8, the most queues that a config has.
	if e.size <<= min(3*loopCount, 24); e.size > maxExpandedSize {
		e.size = 0
		e.missing = append(e.missing, newUnresolvedNode(getRangePosition(expr.Range()), "the value is too large to evaluate"))
	}
	e.missing = e.missing[:min(len(e.missing), maxMissing)]
	if e.missing != nil {
		return e
	}
	value, diagnostics := expr.Value(&hcl.EvalContext{
		Functions: terraformFunctions, Variables: map[string]cty.Value{"var": cty.ObjectVal(scopes["var"]), "local": cty.ObjectVal(scopes["local"])},
	})
	e.value = value
	if diagnostics.HasErrors() {
		e.missing = []*node{newUnresolvedNode(getRangePosition(expr.Range()), "the expression cannot be evaluated (%s)", diagnostics[0].Summary)}
	}
	return e
}

func (m *terraformModule) convertValue(value cty.Value, position sourcePosition) *node {
	n := &node{sourcePosition: position}
	switch m.nodeCount++; {
	case m.nodeCount > configfile.MaxNodes || !value.IsKnown():
		return newUnresolvedNode(position, "the value is too large to evaluate")
	case value.IsNull():
	case value.Type() == cty.String:
		n.kind, n.text = textNode, value.AsString()
	case value.Type() == cty.Bool:
		n.kind, n.text = plainNode, strconv.FormatBool(value.True())
	case value.Type() == cty.Number:
		number, _ := value.AsBigFloat().Float64()
		n.kind, n.text = plainNode, strconv.FormatFloat(number, 'f', -1, 64)
	default:
		n.kind = listNode
		if value.Type().IsObjectType() || value.Type().IsMapType() {
			n.kind = objectNode
		}
		for key, item := range value.Elements() {
			name := ""
			if n.kind == objectNode {
				name = key.AsString()
			}
			n.addMember(name, m.convertValue(item, position))
		}
	}
	return n
}
