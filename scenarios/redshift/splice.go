package redshift

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"wlmsim/scenarios/dialect"
)

// A span is a range of bytes in a file.
type span struct {
	path       string
	start, end int
}

func (s span) containsSpan(inner span) bool {
	return s.path == inner.path && s.start <= inner.start && inner.end <= s.end
}

// A splice replaces a span with text.
type splice struct {
	span
	text string
}

// An editor collects splices, so that every byte outside them stays as the user wrote it.
type editor struct {
	files   []dialect.File
	splices []splice
	// inlined names the variables whose references were replaced by literal values.
	inlined []string
}

func findFile(files []dialect.File, path string) dialect.File {
	return files[slices.IndexFunc(files, func(f dialect.File) bool { return f.Path == path })]
}

func (e *editor) getFile(path string) dialect.File { return findFile(e.files, path) }

func (e *editor) isTerraformPath(path string) bool { return isTerraform(e.getFile(path)) }

func (e *editor) getText(s span) string { return string(e.getFile(s.path).Text[s.start:s.end]) }

func (e *editor) replaceSpan(s span, text string) { e.splices = append(e.splices, splice{s, text}) }

func (e *editor) insertText(path string, offset int, text string) {
	e.replaceSpan(span{path, offset, offset}, text)
}

// markInlined records that replaced, once it is a literal, no longer follows the variables whose defaults it used.
func (e *editor) markInlined(replaced *node) {
	e.inlined = append(e.inlined, replaced.listDefaults()...)
}

// getLinePrefix returns the text between the start of a line and offset.
func (e *editor) getLinePrefix(path string, offset int) string {
	before := e.getFile(path).Text[:offset]
	return string(before[bytes.LastIndexByte(before, '\n')+1:])
}

// getIndent returns the leading white space of the line that contains offset.
func (e *editor) getIndent(path string, offset int) string {
	prefix := e.getLinePrefix(path, offset)
	return prefix[:len(prefix)-len(strings.TrimLeft(prefix, " \t"))]
}

// applySplices returns the edited files. The splices must not overlap.
func (e *editor) applySplices() []dialect.File {
	slices.SortStableFunc(e.splices, func(a, b splice) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	edited := slices.Clone(e.files)
	for i, file := range e.files {
		var text []byte
		offset := 0
		for _, s := range e.splices {
			if s.path != file.Path {
				continue
			}
			if bytes.Contains(file.Text, []byte("\r\n")) {
				s.text = strings.ReplaceAll(strings.ReplaceAll(s.text, "\r\n", "\n"), "\n", "\r\n")
			}
			text = append(append(text, file.Text[offset:max(offset, s.start)]...), s.text...)
			offset = max(offset, s.end)
		}
		edited[i].Text = append(text, file.Text[offset:]...)
	}
	return edited
}

// patchValue edits the source of old, a member of a literal, so that it has the value updated.
func (e *editor) patchValue(old, updated *node) {
	switch {
	case updated == old:
	case updated.base == old && !updated.isReplacement && old.isLiteral && old.site == old.definition:
		e.patchMembers(old, updated)
	default:
		e.markInlined(old)
		e.replaceSpan(old.site, e.formatValue(updated, old.site))
	}
}

// formatValue formats value in the syntax of the file of target, on one line if target is on one line.
func (e *editor) formatValue(value *node, target span) string {
	isMultiline := strings.Contains(e.getText(target), "\n")
	return formatNode(value, e.isTerraformPath(target.path), isMultiline, e.getIndent(target.path, target.start))
}

// patchMembers edits the literal old into updated, whose members are those of old, copies of them, or new.
func (e *editor) patchMembers(old, updated *node) {
	// origins maps each member of updated to its index in old, in ascending order, or to -1 if it is inserted.
	origins, last := make([]int, len(updated.items)), -1
	for i, item := range updated.items {
		origins[i] = slices.IndexFunc(old.items, func(member *node) bool { return member == item || member == item.base })
		if origins[i] <= last {
			origins[i] = -1
		}
		last = max(last, origins[i])
	}
	if last < 0 {
		e.replaceSpan(old.definition, e.formatValue(updated, old.definition))
		return
	}
	path := old.definition.path
	isHCL := e.isTerraformPath(path)
	var pending []int
	for i, origin := range origins {
		if origin < 0 {
			pending = append(pending, i)
			continue
		}
		member := old.items[origin]
		e.patchValue(member, updated.items[i])
		for _, k := range pending {
			e.insertText(path, member.memberStart, e.formatMember(updated, k, member)+e.getSeparator(old, member))
		}
		pending = nil
	}
	for _, k := range pending {
		e.appendMember(old, old.items[last], e.formatMember(updated, k, old.items[last]))
	}
	for i, member := range old.items {
		switch {
		case slices.Contains(origins, i):
		case isHCL:
			e.deleteHCLMember(member)
		case i < last:
			e.replaceSpan(span{path, member.memberStart, old.items[i+1].memberStart}, "")
		default:
			e.replaceSpan(span{path, old.items[i-1].site.end, member.site.end}, "")
		}
	}
}

// getSeparator returns the text that separates a new member of container from its neighbor.
func (e *editor) getSeparator(container, neighbor *node) string {
	prefix := e.getLinePrefix(neighbor.site.path, neighbor.memberStart)
	switch {
	case strings.TrimSpace(prefix) != "":
		return ", "
	case container.kind == objectNode && e.isTerraformPath(neighbor.site.path):
		return "\n" + prefix
	}
	return ",\n" + prefix
}

// formatMember formats the member of container at index, with its key, in the style of neighbor.
func (e *editor) formatMember(container *node, index int, neighbor *node) string {
	path, value := neighbor.site.path, container.items[index]
	isHCL := e.isTerraformPath(path)
	if container.kind == listNode {
		if value.site.path == path && value.site.end > 0 {
			return e.getText(value.site) // a moved member keeps its comments and references
		}
		return e.formatValue(value, neighbor.site)
	}
	isMultiline := strings.TrimSpace(e.getLinePrefix(path, neighbor.memberStart)) == ""
	return formatKey(container.keys[index], isHCL) + formatNode(value, isHCL, isMultiline, e.getIndent(path, neighbor.memberStart))
}

// memberTail matches what follows a Terraform member on its line: a comma, a comment and the line end.
var memberTail = regexp.MustCompile(`^[ \t]*(,[ \t]*)?((?:(?:#|//)[^\n]*)?\r?\n)?`)

// appendMember inserts text after last, which is the last retained member of container.
func (e *editor) appendMember(container, last *node, text string) {
	file, separator := e.getFile(last.site.path), e.getSeparator(container, last)
	if tail := memberTail.FindSubmatch(file.Text[last.site.end:]); separator[0] == '\n' && tail[2] != nil {
		e.insertText(file.Path, last.site.end+len(tail[0]), separator[1:]+text+"\n")
		return
	}
	e.insertText(file.Path, last.site.end, separator+text)
}

// deleteHCLMember deletes member with its comma, and its line if it shares that with no other member.
func (e *editor) deleteHCLMember(member *node) {
	target := span{member.site.path, member.memberStart, member.site.end}
	tail := memberTail.FindSubmatch(e.getFile(target.path).Text[target.end:])
	if prefix := e.getLinePrefix(target.path, target.start); strings.TrimSpace(prefix) == "" && tail[2] != nil {
		target.start, target.end = target.start-len(prefix), target.end+len(tail[0])
	} else {
		target.end += len(tail[0]) - len(tail[2])
	}
	e.replaceSpan(target, "")
}
