package render

import (
	"bytes"
	"fmt"
	"strings"

	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "#", `\#`,
	"~~", `\~\~`, "<", "&lt;", ">", "&gt;", "&", "&amp;")

func escapeMarkdown(s string) string { return markdownEscaper.Replace(textfmt.SanitizeText(s)) }

func (r *Report) writeMarkdown(out *bytes.Buffer) {
	fmt.Fprintf(out, "# %s\n", escapeMarkdown(r.Title))
	for _, b := range r.Blocks {
		out.WriteString("\n")
		switch {
		case b.Heading != "":
			fmt.Fprintf(out, "## %s\n", escapeMarkdown(b.Heading))
		case b.Code != "":
			// No run of backticks in the text can close a fence that is longer.
			fence := "```"
			for strings.Contains(b.Code, fence) {
				fence += "`"
			}
			fmt.Fprintf(out, "%s\n%s%s\n", fence, sanitizeLines(b.Code), fence)
		case b.lines != nil:
			fmt.Fprintln(out, escapeMarkdown(strings.Join(b.lines, " ")))
		case b.Table != nil:
			w := b.Table.newWriter(generic.ListIndices(len(b.Table.Header)), func(_, _ int, content string) string { return escapeMarkdown(content) })
			fmt.Fprintln(out, w.RenderMarkdown())
			if note := b.Table.formatOmittedRows(); note != "" {
				out.WriteString("\n" + note)
			}
		case b.Text != "":
			fmt.Fprintln(out, escapeMarkdown(b.Text))
		}
		for _, point := range b.Points {
			fmt.Fprintf(out, "- %s\n", escapeMarkdown(point))
		}
	}
}
