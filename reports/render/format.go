package render

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"

	"wlmsim/model/enum"
	"wlmsim/model/textfmt"
)

// A Format is an output format of a report. It is a pflag.Value.
type Format uint8

// The formats.
const (
	Text Format = iota
	JSON
	CSV
	Markdown
	// Coloured is Text for a terminal. Users do not ask for it by name.
	Coloured
)

// FormatNames lists the formats as users type them.
var FormatNames = []string{"text", "json", "csv", "markdown"}

func (f Format) String() string { return FormatNames[f] }

// Type names the flag's value in help.
func (Format) Type() string { return "format" }

// Set parses a format's name.
func (f *Format) Set(name string) error {
	return enum.ParseInto(f, "format", []byte(name), FormatNames)
}

func (f Format) getMedium() Media {
	if f == Markdown {
		return InMarkdown
	}
	return InText
}

// WriteFormat renders the report to a buffer and then writes it to w, so that an error leaves no partial output.
func (r *Report) WriteFormat(w io.Writer, format Format) error {
	var out bytes.Buffer
	document := Report{Title: r.Title, Blocks: r.selectBlocks(format.getMedium(), func(b Block) bool { return b.part != summaryPart })}
	switch format {
	case Text, Coloured:
		document.writeText(&out, colorizer(format == Coloured))
	case Markdown:
		document.writeMarkdown(&out)
	case CSV:
		rows := r.Rows.escapeCells(func(cell string) string { return textfmt.EscapeFormula(textfmt.SanitizeText(cell)) })
		if err := csv.NewWriter(&out).WriteAll(rows.listCells()); err != nil {
			return err
		}
	case JSON:
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(r.JSON); err != nil {
			return err
		}
	}
	_, err := out.WriteTo(w)
	return err
}
