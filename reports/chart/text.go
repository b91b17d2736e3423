package chart

import (
	"fmt"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"wlmsim/model/textfmt"
)

var (
	titleText   = newTextStyle(16, textColour)
	captionText = newTextStyle(10.5, mutedTextColour)
	panelText   = newTextStyle(12, textColour)
	legendText  = newTextStyle(11, textColour)
	axisText    = newTextStyle(10, mutedTextColour)
	labelText   = newTextStyle(9.5, textColour)
)

func newTextStyle(size vg.Length, colour color.Color) text.Style {
	return text.Style{Color: colour, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

func getLeading(style text.Style) vg.Length { return 1.4 * style.Font.Size }

// fontFallbackMode selects the handling of characters that the built-in font lacks, such as Chinese ones.
type fontFallbackMode uint8

const (
	// embeddedFont is for PNG. It writes their code points, where they would otherwise vanish.
	embeddedFont fontFallbackMode = iota
	// viewerFonts is for SVG, which leaves them to the viewer.
	viewerFonts
)

// escapeText sanitises content, and handles the characters that the font lacks.
func (l fontFallbackMode) escapeText(content string) string {
	face := font.DefaultCache.Lookup(labelText.Font, labelText.Font.Size).Face
	var escaped strings.Builder
	missingGlyphCount := 0
	for _, r := range textfmt.SanitizeText(content) {
		if glyph, _ := face.GlyphIndex(nil, r); glyph != 0 {
			escaped.WriteRune(r)
		} else if l == embeddedFont || r == 0xfffe || r == 0xffff { // XML forbids these two code points
			fmt.Fprintf(&escaped, "‹%X›", r)
		} else {
			escaped.WriteRune(r)
			missingGlyphCount++
		}
	}
	// A missing glyph is measured about a space too narrow, and a viewer drops trailing spaces.
	return escaped.String() + strings.Repeat(" ", missingGlyphCount)
}

// fitText escapes content, and elides its middle if it is wider than maxWidth, since long names tend to differ
// at their ends.
func (l fontFallbackMode) fitText(style text.Style, content string, maxWidth vg.Length) string {
	const maxRuneCount = 200
	runes := []rune(content)
	fitted := l.escapeText(content)
	for kept := min(len(runes)-1, maxRuneCount); kept >= 2 && style.Width(fitted) > maxWidth; kept -= 1 + kept/20 {
		fitted = l.escapeText(string(runes[:(kept+1)/2]) + "…" + string(runes[len(runes)-kept/2:]))
	}
	return fitted
}

// wrapText breaks a paragraph into escaped lines.
func (l fontFallbackMode) wrapText(style text.Style, paragraph string, maxWidth vg.Length) (lines []string) {
	for word := range strings.FieldsSeq(paragraph) {
		if last := len(lines) - 1; last >= 0 && style.Width(l.escapeText(lines[last]+" "+word)) <= maxWidth {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	for i := range lines {
		lines[i] = l.fitText(style, lines[i], maxWidth)
	}
	return lines
}

// writeLines draws lines downwards from cursor, their top left corner, and returns the corner of the next line.
func writeLines(c draw.Canvas, style text.Style, cursor vg.Point, lines []string) vg.Point {
	style.YAlign = draw.YTop
	for _, line := range lines {
		c.FillText(style, cursor, line)
		cursor.Y -= getLeading(style)
	}
	return cursor
}
