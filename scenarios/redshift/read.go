package redshift

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/dialect"
)

// The parameters of a parameter group that affect WLM.
const (
	wlmParameter      = "wlm_json_configuration"
	timeoutParameter  = "statement_timeout"
	clustersParameter = "max_concurrency_scaling_clusters"
)

var (
	jsonOpening      = regexp.MustCompile(`^\s*(?:\{|\[\s*[\]{]|(?:\[\s*)?"\[)`)
	hclOpening       = regexp.MustCompile(`(?m)^\s*(?:(?:resource|variable|module)\s+"|(?:locals|parameter|terraform)\s*\{)`)
	wlmAssignment    = regexp.MustCompile(`(?m)^\s*\w*wlm\w*\s*=\s*(?:<<|jsonencode|"\[|\[)`)
	yamlWLMReference = regexp.MustCompile(`(?m)^[\s-]*[\w"']+:.*wlm_json_configuration|AWS::Redshift`)
	// quotedQueueKey detects WLM JSON after a comment or in a Markdown code block, so that its syntax error is reported.
	quotedQueueKey  = regexp.MustCompile(`"(?:query_concurrency|auto_wlm|queue_type)"\s*:`)
	queueKeyPattern = regexp.MustCompile(
		`(?i)query_?concurrency|auto_?wlm|queue_?type|short_?query_?queue|memory_?percent_?to|(?:user|query)_?group\b|user_?role\b`)
)

func isTerraform(file dialect.File) bool {
	extension := strings.ToLower(filepath.Ext(file.Path))
	return !jsonOpening.Match(file.Text) &&
		(extension == ".tf" || extension == ".tfvars" || extension != ".toml" && (hclOpening.Match(file.Text) || wlmAssignment.Match(file.Text)))
}

func isConfigFile(file dialect.File) bool {
	return jsonOpening.Match(file.Text) || isTerraform(file) || yamlWLMReference.Match(file.Text) || quotedQueueKey.Match(file.Text) || isCommand(file)
}

func isYAML(file dialect.File) bool {
	return !jsonOpening.Match(file.Text) && !isTerraform(file) && !isCommand(file) && yamlWLMReference.Match(file.Text)
}

func isCommand(file dialect.File) bool {
	return !jsonOpening.Match(file.Text) && !isTerraform(file) && awsCommand.Match(file.Text)
}

// configMatch is a WLM config in a file, with the parameters beside it. Any of its nodes but root may be nil.
type configMatch struct {
	// config is the value as written. entries is its JSON, which is parsed from entriesText if config is a string.
	config, entries *node
	entriesText     string
	// isDefault is set if the group has AWS's default config.
	isDefault bool
	// siblings are the parameters of its group by name. defaulted names those whose Source is engine-default.
	siblings  map[string]*node
	defaulted []string
	// parameter is an item of the list of parameters: the one with the config, or else the first.
	parameter *node
	// workgroup has the attributes of a Serverless workgroup, and resource is a Terraform or CloudFormation resource.
	workgroup, resource *node
	// root is the document that holds the match, and documents are all that deploy something.
	root      *node
	documents []*node
	// name is that of the group or workgroup, if the files state it.
	name string
	// form is the export form that corresponds to the syntax of files.
	form  string
	files []dialect.File
	// alternative is a value in the same role as config that is not a WLM config itself, such as a URL.
	alternative *node
}

// newMatch returns the match for config, which is inside ancestors.
func newMatch(config *node, ancestors []*node) *configMatch {
	m := &configMatch{config: config, root: config, siblings: map[string]*node{}}
	for _, ancestor := range slices.Backward(ancestors) {
		m.root = ancestor
		if ancestor.hasType(groupTypes) || ancestor.hasType(workgroupTypes) {
			m.resource = ancestor
		}
		if isWorkgroup(ancestor) {
			m.workgroup = ancestor
		}
		name := ancestor.getMember("parameter_group_name", "workgroup_name")
		if ancestor.resourceType == groupTypes[0] {
			name = ancestor.getMember("name")
		}
		if text := name.getScalar(); m.name == "" && !strings.Contains(text, "$") {
			m.name = text
		}
	}
	return m
}

func (m *configMatch) addSiblings(parameters []*node) {
	for _, sibling := range parameters {
		name, value := getParameter(sibling)
		m.siblings[name] = value
		if sibling.getMember("Source").getScalar() == "engine-default" {
			m.defaulted = append(m.defaulted, name)
		}
	}
}

func readConfig(files []dialect.File) (*dialect.ParseResult, error) {
	d, err := readDeployment(files)
	if err != nil {
		return nil, err
	}
	d.result.Original = d.extractOriginal()
	addDeclaredCluster(d.result, d.documents)
	addDeclaredUsageLimit(d.result, d.documents)
	d.result.RetainSettings = d.newSettingsRetainer()
	return d.result, nil
}

// locateConfig finds the one WLM config in files.
func locateConfig(files []dialect.File) (*configMatch, error) {
	var deployed, declared []*node
	module := newTerraformModule(files)
	if slices.ContainsFunc(files, isTerraform) {
		blocks, variables, err := module.parseTerraform()
		if err != nil {
			return nil, err
		}
		deployed, declared = []*node{blocks}, []*node{variables}
	}
	for _, file := range files {
		if isTerraform(file) || slices.Contains(module.referenced, file.Path) {
			continue
		}
		documents, err := parseDocuments(file)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			deployed = append(deployed, (&templateResolver{parameters: document.getMember("Parameters")}).resolveFunctions(document))
		}
	}
	// A variable counts only if nothing deployed says which value is used.
	all := slices.Concat(deployed, declared)
	matches := findMatches(deployed, matchParameter)
	for _, matcher := range []configMatcher{matchParameter, matchKey, matchQueues, matchDefaultGroup} {
		if len(matches) == 0 {
			matches = findMatches(all, matcher)
		}
	}
	const secondConfig = "%v: a second WLM config, beside the one at %v; give only the one to read, since a scenario's config holds for the whole run"
	switch {
	case len(matches) == 0:
		return nil, fmt.Errorf("%s:1: no %s here; get it with: aws redshift describe-cluster-parameters --parameter-group-name NAME",
			files[0].Path, wlmParameter)
	case len(matches) > 1:
		return nil, fmt.Errorf(secondConfig, matches[1].getPosition(), matches[0].getPosition())
	case matches[0].alternative != nil:
		return nil, fmt.Errorf(secondConfig, matches[0].alternative.sourcePosition, matches[0].getPosition())
	}
	match := matches[0]
	match.files, match.documents = module.files, deployed
	match.form = match.detectForm()
	return match, nil
}

// getPosition returns the position of the config, or of its group if it sets none.
func (m *configMatch) getPosition() sourcePosition {
	return cmp.Or(m.config, m.resource, m.workgroup).sourcePosition
}

func (m *configMatch) detectForm() string {
	index := slices.IndexFunc(m.files, func(file dialect.File) bool { return file.Path == m.root.path })
	switch {
	case index < 0: // the root of a Terraform module spans its files
		return terraformForm
	case isCommand(m.files[index]):
		return cliForm
	case m.resource != nil || isYAML(m.files[index]):
		return cloudFormationForm
	case slices.Contains(m.root.items, m.parameter) && m.root.kind == listNode:
		return parametersForm
	case m.root == m.config && m.config.kind != textNode:
		return jsonForm
	}
	return importedForm
}

func parseDocuments(file dialect.File) ([]*node, error) {
	if isYAML(file) {
		root, err := parseYAML(file)
		if err != nil {
			return nil, err
		}
		return root.items, nil
	}
	if isCommand(file) {
		document, err := parseCommands(file)
		return []*node{document}, err
	}
	document, err := parseJSON(file.Text, sourcePosition{file.Path, 1}, true)
	return []*node{document}, err
}

// A configMatcher returns the WLM config that n is or contains in one form, or nil.
type configMatcher func(n *node, ancestors []*node) *configMatch

// findMatches returns the first two distinct matches in roots, which is enough to detect an ambiguity.
func findMatches(roots []*node, matcher configMatcher) (matches []*configMatch) {
	for _, root := range roots {
		root.walkTree(nil, func(n *node, ancestors []*node) {
			m := matcher(n, ancestors)
			isDuplicate := func(earlier *configMatch) bool {
				a, b := earlier.config, m.config
				return a != nil && b != nil && (a.sourcePosition == b.sourcePosition && a.text == b.text || slices.Contains(ancestors, a))
			}
			if m != nil && len(matches) < 2 && !slices.ContainsFunc(matches, isDuplicate) {
				matches = append(matches, m)
			}
		})
	}
	return matches
}

// The keys of a parameter's name and value in the AWS CLI, CloudFormation and Terraform.
var (
	parameterNameKeys  = []string{"ParameterName", "ParameterKey", "name"}
	parameterValueKeys = []string{"ParameterValue", "value"}
)

func getParameter(n *node) (name string, value *node) {
	if key := n.getMember(parameterNameKeys...); key != nil {
		return strings.ToLower(key.getScalar()), n.getMember(parameterValueKeys...)
	}
	return "", nil
}

// matchParameter finds a parameter's name beside its value, as the CLI, CloudFormation and Terraform write them.
func matchParameter(n *node, ancestors []*node) *configMatch {
	name, value := getParameter(n)
	if name != wlmParameter || value == nil {
		return nil
	}
	m := newMatch(value, append(slices.Clip(ancestors), n))
	m.parameter = n
	if n.getMember("ParameterKey") != nil {
		m.workgroup = cmp.Or(m.workgroup, n)
	}
	if len(ancestors) > 0 {
		m.addSiblings(ancestors[len(ancestors)-1].items)
	}
	m.isDefault = slices.Contains(m.defaulted, wlmParameter) && strings.ReplaceAll(value.text, " ", "") == `[{"auto_wlm":true}]`
	return m
}

// matchKey finds a key or a variable with the parameter's name.
func matchKey(n *node, ancestors []*node) *configMatch {
	value := n.getMember(wlmParameter)
	if value == nil || value.kind == nullNode || value.kind == textNode && value.text == "" {
		return nil
	}
	if inner := value.getMember("value", "default"); inner != nil {
		value = inner
	}
	m := newMatch(value, append(slices.Clip(ancestors), n))
	m.siblings = map[string]*node{timeoutParameter: n.getMember(timeoutParameter), clustersParameter: n.getMember(clustersParameter)}
	return m
}

// matchQueues finds the config by its content: a whole file, or a variable of any name.
func matchQueues(n *node, ancestors []*node) *configMatch {
	isQueue := func(n *node) bool { return slices.ContainsFunc(n.keys, queueKeyPattern.MatchString) }
	// A whole file may have only names and rules, or misspelt keys.
	mayBeQueue := func(n *node) bool {
		_, parameterValue := getParameter(n)
		return n.kind == objectNode && parameterValue == nil &&
			(len(n.keys) == 0 || slices.ContainsFunc(n.keys[:min(len(n.keys), maxListLength)], func(key string) bool {
				return enum.FindNearest(key, queueKeys) != ""
			}))
	}
	switch isWholeFile := len(ancestors) == 0 && n.path != ""; {
	case n.kind == textNode && jsonOpening.MatchString(n.text) && queueKeyPattern.MatchString(n.text),
		n.kind == listNode && slices.ContainsFunc(n.items, isQueue),
		isWholeFile && (isQueue(n) || n.kind == listNode && (len(n.items) == 0 || mayBeQueue(n.items[0]))):
		m := newMatch(n, ancestors)
		m.alternative = findAlternative(n, ancestors)
		return m
	}
	return nil
}

// findAlternative returns the value under the key of config in another item of the same list, or nil.
func findAlternative(config *node, ancestors []*node) *node {
	if len(ancestors) < 2 || ancestors[len(ancestors)-2].kind != listNode || ancestors[len(ancestors)-1].kind != objectNode {
		return nil
	}
	parent := ancestors[len(ancestors)-1]
	key := parent.keys[slices.Index(parent.items, config)]
	for _, item := range ancestors[len(ancestors)-2].items {
		if value := item.getMember(key); item != parent && value != nil && value.kind != nullNode && findKey(key, parameterValueKeys) == "" {
			return value
		}
	}
	return nil
}

// parseConfig decodes the config, or returns an error for each unresolved value.
func (m *configMatch) parseConfig() (*dialect.ParseResult, error) {
	var missing diagnostic.List
	var defaults []string
	for _, value := range []*node{m.config, m.siblings[timeoutParameter], m.siblings[clustersParameter]} {
		if value == nil {
			continue
		}
		defaults = append(defaults, value.listDefaults()...)
		value.walkTree(nil, func(n *node, _ []*node) {
			if n.kind == unresolvedNode {
				missing = append(missing, diagnostic.NewError(diagnostic.MissingValue, "%s", n.text).WithPosition(n.path, n.line))
			}
		})
	}
	if missing != nil {
		return nil, append(slices.Compact(missing), diagnostic.NewError(diagnostic.MissingValue,
			"wlmsim does not guess. Give the file that sets the value too, such as a .tfvars file, "+
				"or export the deployed value with: aws redshift describe-cluster-parameters --parameter-group-name NAME > wlm.json"))
	}
	m.entries, m.entriesText = m.config, m.config.getScalar()
	if m.isDefault {
		m.entriesText = defaultWLM
	}
	if m.isDefault || m.config != nil && m.config.kind == textNode {
		var err error
		if m.entries, err = parseJSON([]byte(m.entriesText), m.getPosition(), m.config != nil && m.config.isBlock); err != nil {
			return nil, err
		}
	}
	result, err := decodeConfig(m)
	slices.Sort(defaults)
	if err == nil && defaults != nil {
		result.Warnings = append(result.Warnings,
			diagnostic.NewWarning(diagnostic.AssumedValue, "used the default value of %s; check that the deployment does not set another",
				textfmt.JoinList(slices.Compact(defaults))).WithPosition(m.getPosition().path, m.getPosition().line))
	}
	return result, err
}
