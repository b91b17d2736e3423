package redshift

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"wlmsim/model/textfmt"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/redshift"
)

// The values of --as. importedForm is the form that was imported, or jsonForm if none was.
const (
	importedForm       = "imported"
	jsonForm           = "json"
	parametersForm     = "parameters"
	cliForm            = "cli"
	terraformForm      = "terraform"
	cloudFormationForm = "cloudformation"
	rollbackForm       = "rollback"
)

const partialNote = "This is only the WLM part: merge it into your own parameter group or workgroup, and keep its other parameters."

func writeConfig(target dialect.Target, form string) (*dialect.Export, error) {
	to := target.Config.(*redshift.Config)
	original, from, err := resolveBaseline(target)
	if err != nil {
		return nil, err
	}
	if form == rollbackForm {
		return writeRollback(target.Name, from, to, original)
	}
	c := newChange(from, to, original)
	if c.entries != nil {
		if length := len([]rune(formatCompactJSON(c.entries))); length > maxWLMLength {
			return nil, fmt.Errorf("config %q comes to %d characters of JSON, and AWS takes %d; shorten its lists of groups with wildcards",
				target.Name, length, maxWLMLength)
		}
	}
	export := new(dialect.Export)
	if original == nil {
		_, export.Notes = buildWLMEntries(to, nil)
		export.Notes = append(export.Notes, partialNote)
	} else {
		_, export.Notes = buildWLMEntries(to, original.settings)
	}
	var notes []string
	if original != nil && (form == importedForm || form == original.form) && (c.isEmpty() || original.isEditable(to)) {
		form = original.form
		if export.Files, notes, err = original.patchFiles(c); err != nil {
			return nil, fmt.Errorf("config %q: %w", target.Name, err)
		}
		if slices.ContainsFunc(export.Files, isExcerpt) {
			notes = append(notes, "An excerpt holds only the blocks of your file that bear on WLM: replace those blocks, not the file.")
		}
	} else {
		form = resolveForm(form, to, original)
		export.Files, notes = c.formatFile(form, original)
	}
	export.Notes = slices.Concat(export.Notes, notes, c.listExternalSettings(), []string{c.describeEffect(form, "the baseline config")})
	if from != nil && !c.isEmpty() && isSameService(from, to) {
		export.Notes = append(export.Notes, "To roll back, restore the earlier file, or run the command that wlmsim export --as rollback prints.")
	}
	return export, nil
}

// resolveBaseline returns the original files of target, and the deployed config. Either is nil if it is unknown.
func resolveBaseline(target dialect.Target) (original *deployment, from *redshift.Config, err error) {
	to := target.Config.(*redshift.Config)
	from, _ = target.Baseline.(*redshift.Config)
	if len(target.Original) == 0 {
		return nil, from, nil
	}
	if original, err = readDeployment(target.Original); err != nil {
		return nil, nil, fmt.Errorf("the original files of config %q: %w", target.Name, err)
	}
	if !isSameService(original.settings, to) {
		return nil, from, nil
	}
	// The scenario's baseline supplies the settings that the original files cannot state.
	baseline, deployed := cmp.Or(from, to), *original.settings
	deployed.UsageLimit, deployed.Isolation, deployed.MultiAZ = baseline.UsageLimit, baseline.Isolation, baseline.MultiAZ
	if original.parameter == nil && original.resource == nil && from != nil {
		deployed.StatementTimeout, deployed.MaxScalingClusters, deployed.QueryLimits = from.StatementTimeout, from.MaxScalingClusters, from.QueryLimits
	}
	if deployed.Serverless.BaseRPU == 0 {
		deployed.Serverless = baseline.Serverless
	}
	return original, &deployed, nil
}

// resolveForm returns the form in which to generate config.
func resolveForm(form string, config *redshift.Config, original *deployment) string {
	if form == importedForm {
		form = jsonForm
		if original != nil {
			form = original.form
		}
	}
	if form == jsonForm && config.Mode == redshift.Serverless {
		return parametersForm // a workgroup may have no WLM JSON
	}
	return form
}

// writeRollback returns the command that takes a deployment of to back to from, which may be nil.
func writeRollback(name string, from, to *redshift.Config, original *deployment) (*dialect.Export, error) {
	if from == nil || !isSameService(from, to) {
		return nil, fmt.Errorf("config %q has no baseline on the same cluster or workgroup to roll back to; import the deployed config with --wlm", name)
	}
	reverse := newChange(to, from, original)
	notes := append(reverse.listExternalSettings(), reverse.describeEffect(cliForm, strconv.Quote(name)))
	return &dialect.Export{Files: []dialect.File{{Path: "rollback-wlm.sh", Text: []byte(reverse.formatCommand(original))}}, Notes: notes}, nil
}

// A wireParameter is a parameter in the JSON of the AWS CLI. Key and KeyValue are for a workgroup.
type wireParameter struct {
	Name      string  `json:"ParameterName,omitempty"`
	Value     *string `json:"ParameterValue,omitempty"`
	ApplyType string  `json:"ApplyType,omitempty"`
	Key       string  `json:"parameterKey,omitempty"`
	KeyValue  *string `json:"parameterValue,omitempty"`
}

// listWrittenParameters returns the WLM JSON, each modelled parameter that is set or reset, and the others of original.
func (c *change) listWrittenParameters(original *deployment) (written []parameter) {
	if c.entries != nil {
		written = append(written, parameter{name: wlmParameter, value: formatCompactJSON(c.entries)})
	}
	modelled := listParameters(c.to)
	for _, p := range modelled {
		if p.isSet || slices.Contains(c.changedParameters, p) {
			written = append(written, p)
		}
	}
	if original == nil {
		return written
	}
	for _, name := range slices.Sorted(maps.Keys(original.siblings)) {
		value := original.siblings[name]
		isModelled := name == wlmParameter || slices.ContainsFunc(modelled, func(p parameter) bool { return p.name == name })
		if !isModelled && value.isScalar() && !slices.Contains(original.defaulted, name) {
			written = append(written, parameter{name: name, value: value.text})
		}
	}
	return written
}

func (c *change) encodeParameters(original *deployment, indent string) string {
	encoded := []wireParameter{}
	for _, p := range c.listWrittenParameters(original) {
		switch {
		case c.to.Mode == redshift.Serverless:
			encoded = append(encoded, wireParameter{Key: p.name, KeyValue: &p.value})
		case p.name == wlmParameter:
			encoded = append(encoded, wireParameter{Name: p.name, Value: &p.value, ApplyType: "dynamic"})
		default:
			encoded = append(encoded, wireParameter{Name: p.name, Value: &p.value})
		}
	}
	return encodeJSON(encoded, indent)
}

// formatCommand returns the AWS CLI commands that apply c. AWS updates one attribute of a workgroup in each call.
func (c *change) formatCommand(original *deployment) string {
	getName := func(variable string) string {
		if original != nil && original.name != "" {
			return textfmt.QuoteShellArgument(original.name)
		}
		return `"${` + variable + `:?}"`
	}
	parameters := textfmt.QuoteShellWord(c.encodeParameters(original, ""))
	if c.to.Mode != redshift.Serverless {
		return "aws redshift modify-cluster-parameter-group --parameter-group-name " + getName("PARAMETER_GROUP") + " \\\n  --parameters " + parameters + "\n"
	}
	var commands []string
	prefix := "aws redshift-serverless update-workgroup --workgroup-name " + getName("WORKGROUP")
	for _, capacity := range c.changedCapacities {
		commands = append(commands, fmt.Sprintf("%s --%s %s\n", prefix, strings.ReplaceAll(capacity.name, "_", "-"), capacity.value))
	}
	if len(c.listWrittenParameters(original)) > 0 && (commands == nil || c.isWLMChanged || c.changedParameters != nil) {
		commands = append(commands, prefix+" \\\n  --config-parameters "+parameters+"\n")
	}
	if commands == nil {
		return "# The workgroup has no queue, limit or capacity to set.\n"
	}
	return strings.Join(commands, "# Wait until the workgroup's status is AVAILABLE again.\n")
}

// formatFile generates c in a form other than that of original, which may be nil.
func (c *change) formatFile(form string, original *deployment) (files []dialect.File, notes []string) {
	isServerless, separate := c.to.Mode == redshift.Serverless, c.changedCapacities
	var path, text string
	switch form {
	case jsonForm:
		path, text = "wlm.json", formatNode(c.entries, false, true, "")+"\n"
		separate = c.listWrittenParameters(nil)[1:]
	case parametersForm:
		path, text = "parameters.json", c.encodeParameters(original, "  ")+"\n"
	case cliForm:
		path, text, separate = "apply-wlm.sh", c.formatCommand(original), nil
	case terraformForm:
		path, text = "wlm.tf", "# "+partialNote+"\n"
		for _, p := range c.listWrittenParameters(original) {
			value := newTextNode(p.value)
			if p.name == wlmParameter {
				value = c.entries
			}
			text += "\n" + formatParameterBlock(p.name, value, isServerless)
		}
	default:
		path, text = "wlm.yaml", "# "+partialNote+"\n"
		entry := &node{kind: objectNode, keys: []string{"ParameterName", "ParameterValue"}}
		if isServerless {
			entry.keys[0] = "ParameterKey"
		}
		for _, p := range c.listWrittenParameters(original) {
			entry.items = []*node{{text: p.name}, {text: p.value}}
			text += "- " + formatYAMLMapping(entry, "  ") + "\n"
		}
	}
	for _, p := range separate {
		notes = append(notes, describeSeparateParameter(p))
	}
	return []dialect.File{{Path: path, Text: []byte(text)}}, notes
}

// formatParameterBlock returns the Terraform block of one parameter. A value that is not a string is JSON-encoded.
func formatParameterBlock(name string, value *node, isServerless bool) string {
	template := "parameter {\nname = %q\nvalue = %s\n}\n"
	if isServerless {
		template = "config_parameter {\nparameter_key = %q\nparameter_value = %s\n}\n"
	}
	expression := formatNode(value, true, true, "")
	if value.kind != textNode {
		expression = "jsonencode(" + expression + ")"
	}
	return string(hclwrite.Format(fmt.Appendf(nil, template, name, expression)))
}
