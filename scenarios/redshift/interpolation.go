package redshift

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An interpolation is the template that a string was computed from: a Terraform string, or the argument of Fn::Sub.
type interpolation struct {
	// site is the template as written, including a YAML tag.
	site       span
	references []templateReference
}

// A templateReference is one ${...} of a template. start and end are the offsets of its value in the computed string.
type templateReference struct {
	start, end int
	source     string
}

// replaceTemplate replaces the string old with the output of inner, an editor of the text of old.
// Each reference whose value inner leaves unchanged remains a reference.
func (e *editor) replaceTemplate(old *node, inner *editor) {
	target, escaper := old.definition, strings.NewReplacer()
	var references []templateReference
	if old.interpolation != nil {
		target, references = old.interpolation.site, old.interpolation.references
		if !e.isTerraformPath(target.path) {
			escaper = strings.NewReplacer("${", "${!")
		}
	} else if !e.isTerraformPath(target.path) || strings.Contains(e.getText(target), "%{") {
		e.markInlined(old)
	}
	// A token stands for each retained reference while the text is escaped and quoted.
	var tokenPairs []string
	edits := slices.Clone(inner.splices)
	for i, r := range references {
		if slices.ContainsFunc(edits, func(s splice) bool { return s.start < r.end && r.start < s.end }) {
			e.inlined = append(e.inlined, r.source)
			continue
		}
		token := fmt.Sprintf("wlmsim-reference-%d;", i)
		inner.replaceSpan(span{inner.files[0].Path, r.start, r.end}, token)
		tokenPairs = append(tokenPairs, token, r.source)
	}
	quoted := e.quoteInStyle(target, escaper.Replace(string(inner.applySplices()[0].Text)), old.interpolation != nil)
	e.replaceSpan(target, strings.NewReplacer(tokenPairs...).Replace(quoted))
}

var (
	heredocOpening = regexp.MustCompile(`^<<-?\w+\r?\n`)
	yamlSubTag     = regexp.MustCompile(`^!Sub\s+`)
	// yamlBlockOpening matches the header of a literal block, and the indentation of its first line.
	yamlBlockOpening = regexp.MustCompile(`^(\|[+-]?[ \t]*(?:#.*)?\r?\n)( *)`)
)

// quoteInStyle returns text as a string in the style of the one at target: a heredoc, a YAML block, or either kind
// of quotes. If keepsTag is set, a leading !Sub is retained.
func (e *editor) quoteInStyle(target span, text string, keepsTag bool) string {
	file, source, tag := e.getFile(target.path), e.getText(target), ""
	if keepsTag {
		tag = yamlSubTag.FindString(source)
	}
	source = source[len(tag):]
	indentLines := func(text, indent string) string { return indentText(strings.TrimRight(text, "\r\n"), indent) }
	if opening := heredocOpening.FindString(source); opening != "" {
		indent := ""
		if strings.HasPrefix(opening, "<<-") {
			indent = e.getIndent(target.path, target.start+len(opening)+max(0, strings.IndexAny(source[len(opening):], "[{")))
		}
		closing := source[strings.LastIndexByte(strings.TrimRight(source, "\r\n"), '\n'):]
		return opening + indentLines(strings.NewReplacer("${", "$${", "%{", "%%{").Replace(text), indent) + closing
	}
	if opening := yamlBlockOpening.FindStringSubmatch(source); opening != nil {
		return tag + opening[1] + indentLines(text, opening[2])
	}
	if strings.HasPrefix(source, "'") && !strings.Contains(text, "\n") {
		return tag + "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return tag + quoteString(text, isTerraform(file))
}
