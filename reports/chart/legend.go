package chart

import (
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A legend is laid out in rows above the panels, so that it hides no data.
type legend []legendEntry

type legendEntry struct {
	Line
	row  int
	left vg.Length
}

const (
	swatchWidth     vg.Length = 18
	legendRowHeight vg.Length = 17
)

// listNamedLines returns the style of each named line and span, once for each name.
func (c *Chart) listNamedLines() (styles []Line) {
	seen := map[string]bool{"": true}
	addStyle := func(name string, colour int, style Style) {
		if !seen[name] {
			seen[name] = true
			styles = append(styles, Line{Name: name, Colour: colour, Style: style})
		}
	}
	for _, panel := range c.Panels {
		for _, span := range panel.Spans {
			addStyle(span.Name, span.Colour, Bars)
		}
	}
	for _, panel := range c.Panels {
		for _, line := range panel.Lines {
			addStyle(line.Name, line.Colour, line.Style)
		}
	}
	return styles
}

func newLegend(c *Chart, fallbackMode fontFallbackMode) (entries legend) {
	const entryGap, maxRowCount = 16, 8
	row, left := 0, vg.Length(0)
	for _, line := range c.listNamedLines() {
		line.Name = fallbackMode.fitText(legendText, line.Name, width/2-2*margin-swatchWidth)
		entryWidth := swatchWidth + 4 + legendText.Width(line.Name)
		if left+entryWidth > width-2*margin {
			row, left = row+1, 0
		}
		if row < maxRowCount {
			entries = append(entries, legendEntry{line, row, left})
		}
		left += entryWidth + entryGap
	}
	return entries
}

func (entries legend) getHeight() vg.Length {
	if len(entries) == 0 {
		return 0
	}
	return 4 + vg.Length(entries[len(entries)-1].row+1)*legendRowHeight
}

func (entries legend) drawLegend(c draw.Canvas, corner vg.Point) {
	style := legendText
	style.YAlign = draw.YCenter
	for _, e := range entries {
		x, y := corner.X+e.left, corner.Y-4-(vg.Length(e.row)+0.5)*legendRowHeight
		switch {
		case e.isBar():
			fillRectangle(c, getColour(e.Colour), vg.Rectangle{Min: vg.Point{X: x, Y: y - 5}, Max: vg.Point{X: x + swatchWidth, Y: y + 5}})
		case e.isJoined():
			stroke := e.getStroke()
			stroke.Width = 2.5
			c.StrokeLine2(stroke, x, y, x+swatchWidth, y)
		default:
			c.DrawGlyph(e.getGlyph(), vg.Point{X: x + swatchWidth/2, Y: y})
		}
		c.FillText(style, vg.Point{X: x + swatchWidth + 4, Y: y + 1}, e.Name)
	}
}
