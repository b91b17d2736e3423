package trino

import (
	"slices"
	"strings"

	"wlmsim/scenarios/configfile"
)

// A jsonPatcher rewrites only the parts of a JSON text whose meaning changes.
type jsonPatcher struct {
	text string
	// lineEnd is "\n" or "\r\n", and indent is one level of the text's indentation.
	lineEnd, indent string
}

// patchJSON returns text, whose value is source, with the differences from before to after applied. before is the
// canonical encoding of source.
func patchJSON(text string, source, before, after *configfile.JSONNode) string {
	p := jsonPatcher{text: text, lineEnd: "\n"}
	if strings.Contains(text, "\r\n") {
		p.lineEnd = "\r\n"
	}
	p.indent = strings.TrimPrefix(p.getLineBreak(source.Children[0].MemberStart), p.getLineBreak(source.Start))
	return text[:source.Start] + p.patchValue(source, before, after) + text[source.End:]
}

// getLineBreak returns lineEnd and the indentation of the line that holds offset.
func (p *jsonPatcher) getLineBreak(offset int) string {
	line := p.text[strings.LastIndexByte(p.text[:offset], '\n')+1:]
	return p.lineEnd + line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// formatInStyle formats node on one line if container is on one line of the text, and otherwise at the indentation of neighbor.
func (p *jsonPatcher) formatInStyle(node, container, neighbor *configfile.JSONNode) string {
	if !strings.Contains(p.text[container.Start:container.End], "\n") {
		return node.FormatValue("", "")
	}
	return node.FormatValue(p.getLineBreak(neighbor.MemberStart), p.indent)
}

// A patchedMember is the text of a member of the result, and its index in the source, or -1 if it is new.
type patchedMember struct {
	text        string
	sourceIndex int
}

func (p *jsonPatcher) patchValue(source, before, after *configfile.JSONNode) string {
	switch {
	case before.HasEqualValue(after):
		return p.text[source.Start:source.End]
	case len(source.Children) == 0 || len(after.Children) == 0 || source.Kind != after.Kind:
		return after.FormatValue(p.getLineBreak(source.Start), p.indent)
	case source.Kind == '[':
		return p.joinMembers(source, p.patchArray(source, before, after))
	}
	return p.joinMembers(source, p.patchObject(source, before, after))
}

func (p *jsonPatcher) patchObject(source, before, after *configfile.JSONNode) (members []patchedMember) {
	isPresent := map[string]bool{}
	for i, member := range source.Children {
		key := getCanonicalKey(member.Key)
		value, oldValue, newValue := p.text[member.Start:member.End], before.FindMember(key), after.FindMember(key)
		isPresent[key] = true
		switch {
		case oldValue != nil && newValue == nil:
			continue
		case oldValue != nil:
			value = p.patchValue(member, oldValue, newValue)
		case newValue != nil:
			value = p.formatInStyle(newValue, source, member)
		}
		members = append(members, patchedMember{p.text[member.MemberStart:member.Start] + value, i})
	}
	for _, member := range after.Children {
		if oldValue := before.FindMember(member.Key); !isPresent[member.Key] && (oldValue == nil || !oldValue.HasEqualValue(member)) {
			// A new setting goes before a final list of children.
			index := len(members)
			if last := source.Children[len(source.Children)-1]; last.Key == subGroupsKey && index > 0 && members[index-1].sourceIndex == len(source.Children)-1 {
				index--
			}
			members = slices.Insert(members, index, patchedMember{member.FormatKey() + p.formatInStyle(member, source, source.Children[0]), -1})
		}
	}
	return members
}

// patchArray pairs each new element with an old one that is equal, or else has the same name or group.
func (p *jsonPatcher) patchArray(source, before, after *configfile.JSONNode) []patchedMember {
	members, isUsed := make([]patchedMember, len(after.Children)), make([]bool, len(before.Children))
	haveSameIdentity := func(a, b *configfile.JSONNode) bool {
		return slices.ContainsFunc([]string{"name", "group"}, func(key string) bool {
			return a.FindMember(key) != nil && b.FindMember(key) != nil && a.FindMember(key).Text == b.FindMember(key).Text
		})
	}
	for _, isMatch := range []func(a, b *configfile.JSONNode) bool{(*configfile.JSONNode).HasEqualValue, haveSameIdentity} {
		for i, element := range after.Children {
			for k, oldElement := range before.Children {
				if members[i].text == "" && !isUsed[k] && isMatch(oldElement, element) {
					members[i], isUsed[k] = patchedMember{p.patchValue(source.Children[k], oldElement, element), k}, true
				}
			}
		}
	}
	for i, element := range after.Children {
		if first := source.Children[0]; members[i].text == "" {
			members[i] = patchedMember{p.formatInStyle(element, first, first), -1}
		}
	}
	return members
}

// joinMembers puts members between the brackets of source, with its own separators.
func (p *jsonPatcher) joinMembers(source *configfile.JSONNode, members []patchedMember) string {
	children := source.Children
	opening := p.text[source.Start:children[0].MemberStart]
	var result strings.Builder
	result.WriteString(opening)
	for i, member := range members {
		switch index := max(1, member.sourceIndex); {
		case i == 0:
		case index < len(children):
			result.WriteString(p.text[children[index-1].End:children[index].MemberStart])
		default:
			result.WriteString("," + opening[1:])
		}
		result.WriteString(member.text)
	}
	return result.String() + p.text[children[len(children)-1].End:source.End]
}
