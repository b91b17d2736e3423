package impala

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

// An element is an XML element, with its descendants.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Text       []byte     `xml:",chardata"`
	Children   []*element `xml:",any"`
	// at holds the element's start tag.
	at configfile.Location
	// outer and inner locate it in its file, with and without its tags. They are zero for a new element.
	outer, inner span
}

func (e *element) isSelfClosing() bool { return e.inner.end == e.outer.end }

func newElement(name, text string, children ...*element) *element {
	return &element{XMLName: xml.Name{Local: name}, Text: []byte(text), Children: children}
}

func (e *element) getName() string { return e.XMLName.Local }

func (e *element) getValue() string { return string(bytes.TrimSpace(e.Text)) }

// getLocation returns the element's location, with its text.
func (e *element) getLocation() configfile.Location {
	return configfile.NewLocation(e.at.Path, e.at.Line, e.at.Text+e.getValue())
}

func (e *element) getAttribute(name string) string {
	for _, a := range e.Attributes {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	return ""
}

func (e *element) withAttribute(attribute, value string) *element {
	e.Attributes = append(e.Attributes, xml.Attr{Name: xml.Name{Local: attribute}, Value: value})
	return e
}

func (e *element) addChildren(children ...*element) { e.Children = append(e.Children, children...) }

// findChildren returns the children whose tag is name.
func (e *element) findChildren(name string) (found []*element) {
	for _, child := range e.Children {
		if child.getName() == name {
			found = append(found, child)
		}
	}
	return found
}

func (e *element) encodeFile(path string) dialect.File {
	return dialect.File{Path: path, Text: []byte(xml.Header + newXMLEditor(nil).formatElement(e, "", true) + "\n")}
}

// maxElementDepth allows for the elements that enclose the deepest pool, and those inside it.
const maxElementDepth = impala.MaxDepth + 8

// parseXML returns the file's root element, or nil if it has an error.
func (r *poolReader) parseXML(file dialect.File) *element {
	decoder := xml.NewDecoder(bytes.NewReader(file.Text))
	// A File is UTF-8 by now, whatever its declaration says.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	openElements := []*element{{}}
	for {
		line, _ := decoder.InputPos()
		start := int(decoder.InputOffset())
		token, err := decoder.Token()
		end := int(decoder.InputOffset())
		if errors.Is(err, io.EOF) && len(openElements[0].Children) == 1 {
			return openElements[0].Children[0]
		} else if err != nil {
			message := "a file has one root element"
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				line, message = syntax.Line, syntax.Msg
			}
			r.AddError(diagnostic.Syntax, configfile.NewLocation(file.Path, line, ""), "not well-formed XML: %s; correct it, or copy the file again", message)
			return nil
		}
		switch current := openElements[len(openElements)-1]; token := token.(type) {
		case xml.StartElement:
			child := &element{XMLName: token.Name, Attributes: token.Attr, at: configfile.NewLocation(file.Path, line, "<"+token.Name.Local+">")}
			if len(openElements) > maxElementDepth {
				r.AddError(diagnostic.LimitExceeded, child.at, "nested deeper than the limit of %d pools; flatten them", impala.MaxDepth)
				return nil
			}
			child.outer.start, child.inner.start = start, end
			current.addChildren(child)
			openElements = append(openElements, child)
		case xml.EndElement:
			current.inner.end, current.outer.end = start, end
			openElements = openElements[:len(openElements)-1]
		case xml.CharData:
			current.Text = append(current.Text, token...)
		}
	}
}
