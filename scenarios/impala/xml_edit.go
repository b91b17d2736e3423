package impala

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"slices"
	"strings"
)

// A span is a range of byte offsets in a file.
type span struct{ start, end int }

// An xmlEditor changes elements of a parsed file, and leaves every other byte as it is.
type xmlEditor struct {
	text  []byte
	edits []textEdit
	// additions are the new children of each element.
	additions map[*element][]*element
}

type textEdit struct {
	span
	text string
}

func newXMLEditor(text []byte) *xmlEditor {
	return &xmlEditor{text: text, additions: map[*element][]*element{}}
}

// getIndent returns the white space before offset, and whether nothing else precedes it on its line.
func (x *xmlEditor) getIndent(offset int) (indent string, startsLine bool) {
	before := x.text[:offset]
	trimmed := bytes.TrimRight(before, " \t")
	return string(before[len(trimmed):]), bytes.HasSuffix(trimmed, []byte("\n"))
}

func (x *xmlEditor) getNewline() string {
	if bytes.Contains(x.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (x *xmlEditor) removeElements(elements ...*element) {
	for _, e := range elements {
		at := e.outer
		if indent, startsLine := x.getIndent(at.start); startsLine && bytes.HasPrefix(x.text[at.end:], []byte(x.getNewline())) {
			at = span{at.start - len(indent), at.end + len(x.getNewline())}
		}
		x.edits = append(x.edits, textEdit{span: at})
	}
}

func (x *xmlEditor) replaceElement(old, next *element) {
	indent, startsLine := x.getIndent(old.outer.start)
	x.edits = append(x.edits, textEdit{old.outer, x.formatElement(next, indent, startsLine)})
}

// setText replaces the content of e.
func (x *xmlEditor) setText(e *element, text string) {
	if e.isSelfClosing() {
		x.replaceElement(e, &element{XMLName: e.XMLName, Attributes: e.Attributes, Text: []byte(text)})
		return
	}
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text)) // a Builder never fails
	x.edits = append(x.edits, textEdit{e.inner, escaped.String()})
}

// addChildren appends children to parent, which may itself be new.
func (x *xmlEditor) addChildren(parent *element, children ...*element) {
	if parent.outer == (span{}) {
		parent.addChildren(children...)
	} else if len(children) > 0 {
		x.additions[parent] = append(x.additions[parent], children...)
	}
}

// setChild gives parent's last child of next's name the text of next, or adds next if there is none.
func (x *xmlEditor) setChild(parent, next *element) {
	if found := parent.findChildren(next.getName()); found == nil {
		x.addChildren(parent, next)
	} else if last := found[len(found)-1]; !bytes.Equal(last.Text, next.Text) {
		x.setText(last, string(next.Text))
	}
}

func (x *xmlEditor) formatElement(e *element, indent string, isIndented bool) string {
	text, _ := xml.Marshal(e) // names are constants, and text is escaped
	if isIndented {
		text, _ = xml.MarshalIndent(e, indent, "  ")
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(text), indent), "\n", x.getNewline())
}

// insertChildren returns the edit that appends children to a parsed element, indented as the file is.
func (x *xmlEditor) insertChildren(parent *element, children []*element) textEdit {
	parentIndent, isIndented := x.getIndent(parent.outer.start)
	indent := parentIndent + "  "
	if len(parent.Children) > 0 {
		indent, isIndented = x.getIndent(parent.Children[0].outer.start)
	}
	var text, lineBreak string
	if isIndented {
		lineBreak = x.getNewline()
	} else {
		indent, parentIndent = "", ""
	}
	for _, child := range children {
		text += indent + x.formatElement(child, indent, isIndented) + lineBreak
	}
	if parent.isSelfClosing() {
		return textEdit{span{parent.outer.end - len("/>"), parent.outer.end}, ">" + lineBreak + text + parentIndent + "</" + parent.getName() + ">"}
	}
	at := parent.inner.end
	if closingIndent, startsLine := x.getIndent(at); startsLine {
		return textEdit{span{at - len(closingIndent), at - len(closingIndent)}, text}
	}
	return textEdit{span{at, at}, lineBreak + text + parentIndent}
}

// applyEdits returns the changed file. An edit inside a removed element is dropped.
func (x *xmlEditor) applyEdits() []byte {
	edits := slices.Clone(x.edits)
	for parent, children := range x.additions {
		edits = append(edits, x.insertChildren(parent, children))
	}
	slices.SortStableFunc(edits, func(a, b textEdit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	var out []byte
	copiedOffset := 0
	for _, edit := range edits {
		if edit.start >= copiedOffset {
			out, copiedOffset = append(append(out, x.text[copiedOffset:edit.start]...), edit.text...), edit.end
		}
	}
	return append(out, x.text[copiedOffset:]...)
}
