package redshift

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model/textfmt"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/redshift"
)

// A deployment is the user's original files, with the config that they hold.
type deployment struct {
	*configMatch
	settings *redshift.Config
	result   *dialect.ParseResult
}

func readDeployment(files []dialect.File) (*deployment, error) {
	match, err := locateConfig(files)
	if err != nil {
		return nil, err
	}
	result, err := match.parseConfig()
	if err != nil {
		return nil, err
	}
	return &deployment{match, result.Config.(*redshift.Config), result}, nil
}

// isEditable reports whether the original files can express config. A command is generated again, and so is
// a workgroup's bare JSON if it would no longer read as Serverless.
func (d *deployment) isEditable(config *redshift.Config) bool {
	return d.form != cliForm && (config.Mode != redshift.Serverless || d.workgroup != nil ||
		slices.ContainsFunc(config.Queues, func(q redshift.Queue) bool { return len(q.UserRoles)+len(q.QueryGroups)+len(q.Rules) > 0 }))
}

var errNotEditable = errors.New("the change cannot be applied to the original files; use --as parameters or --as json, and edit them by hand")

// mergeConfig returns the user's WLM JSON with the smallest change that makes it read as config.
func (d *deployment) mergeConfig(config *redshift.Config) *node {
	if d.entries == nil {
		entries, _ := buildWLMEntries(config, d.settings)
		return convertToNode(entries)
	}
	merged := mergeEntries(d.entries, d.settings, config, false)
	// A key that had no effect in the deployed config, such as the slots of auto WLM, can have one after the change.
	result, err := decodeConfig(&configMatch{entries: merged, config: merged, workgroup: d.workgroup})
	if merged != d.entries && (err != nil || !hasSameEntries(result.Config.(*redshift.Config), config, d.settings)) {
		return mergeEntries(d.entries, d.settings, config, true)
	}
	return merged
}

// hasSameEntries reports whether configs a and b have the same WLM JSON, given the names in deployed.
func hasSameEntries(a, b, deployed *redshift.Config) bool {
	encodeEntries := func(config *redshift.Config) string {
		entries, _ := buildWLMEntries(config.WithDefaultNames().(*redshift.Config), deployed)
		return encodeJSON(entries, "")
	}
	return encodeEntries(a) == encodeEntries(b)
}

// patchFiles returns the original files with the change applied.
func (d *deployment) patchFiles(c *change) (files []dialect.File, notes []string, err error) {
	e := &editor{files: d.files}
	if c.isWLMChanged {
		if err := d.patchWLM(e, c.entries); err != nil {
			return nil, nil, err
		}
	}
	for _, p := range c.changedParameters {
		if value := d.siblings[p.name]; value != nil {
			e.markInlined(value)
			e.replaceSpan(value.site, quoteString(p.value, e.isTerraformPath(value.site.path)))
		} else if !d.insertParameter(e, p.name, newTextNode(p.value)) {
			notes = append(notes, describeSeparateParameter(p))
		}
	}
	for _, capacity := range c.changedCapacities {
		if value := d.workgroup.getMember(capacity.name); value != nil && value.site.end > 0 {
			if !capacity.isSet && d.form == terraformForm {
				capacity.value = "null" // the provider sends noLimit, and cannot store it
			}
			e.markInlined(value)
			e.replaceSpan(value.site, capacity.value)
		} else {
			notes = append(notes, describeSeparateParameter(capacity))
		}
	}
	files = e.applySplices()
	if edited, err := readDeployment(files); err != nil || !hasSameEntries(edited.settings, c.to, d.settings) {
		return nil, nil, errNotEditable
	}
	if slices.Sort(e.inlined); len(e.inlined) > 0 {
		notes = append(notes, fmt.Sprintf("A changed value is now a literal, and no longer follows %s.", textfmt.JoinList(slices.Compact(e.inlined))))
	}
	return files, notes, nil
}

// patchWLM sets the value of wlm_json_configuration to entries.
func (d *deployment) patchWLM(e *editor, entries *node) error {
	old := d.config
	switch {
	case old == nil:
		if !d.insertParameter(e, wlmParameter, entries) {
			return errNotEditable
		}
	case old.kind == textNode:
		inner := &editor{files: []dialect.File{{Path: d.entries.site.path, Text: []byte(d.entriesText)}}}
		inner.patchValue(d.entries, entries)
		e.replaceTemplate(old, inner)
		if source := d.parameter.getMember("Source"); d.isDefault && source != nil {
			e.replaceSpan(source.site, `"user"`)
		}
	case isYAML(e.getFile(old.definition.path)):
		e.markInlined(old)
		e.replaceSpan(old.definition, quoteString(formatCompactJSON(entries), false))
	case old.isLiteral && entries.base == old && old.kind == listNode:
		e.patchMembers(old, entries)
	default:
		e.markInlined(old)
		e.replaceSpan(old.definition, e.formatValue(entries, old.definition))
	}
	return nil
}

var yamlItemPrefix = regexp.MustCompile(`^ *- +$`)

// insertParameter adds a parameter to the group or workgroup. It returns false if the files have no list of parameters.
func (d *deployment) insertParameter(e *editor, name string, value *node) bool {
	if d.resource != nil && e.isTerraformPath(d.resource.site.path) {
		block := indentText(formatParameterBlock(name, value, d.workgroup != nil), "  ")
		e.insertText(d.resource.site.path, d.resource.site.end-1, "\n"+block)
		return true
	}
	if d.parameter == nil || e.isTerraformPath(d.parameter.site.path) || d.parameter.memberStart != d.parameter.site.start {
		return false
	}
	text := value.text
	if value.kind != textNode {
		text = formatCompactJSON(value)
	}
	entry := &node{kind: objectNode}
	for _, key := range d.parameter.keys {
		if findKey(key, parameterNameKeys) != "" {
			entry.addMember(key, newTextNode(name))
		} else if findKey(key, parameterValueKeys) != "" {
			entry.addMember(key, newTextNode(text))
		}
	}
	anchor := d.parameter.site
	if prefix := e.getLinePrefix(anchor.path, anchor.start); yamlItemPrefix.MatchString(prefix) {
		e.insertText(anchor.path, anchor.start, formatYAMLMapping(entry, strings.Repeat(" ", len(prefix)))+"\n"+prefix)
	} else {
		e.insertText(anchor.path, anchor.start, e.formatValue(entry, anchor)+e.getSeparator(&node{kind: listNode}, d.parameter))
	}
	return true
}

// formatYAMLMapping formats entry, whose values are strings, as a block mapping. indent precedes each line but the first.
func formatYAMLMapping(entry *node, indent string) string {
	var lines []string
	for i, key := range entry.keys {
		lines = append(lines, key+": "+quoteString(entry.items[i].text, false))
	}
	return strings.Join(lines, "\n"+indent)
}

func indentText(text, indent string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(indent + line)
	}
	return out.String()
}
