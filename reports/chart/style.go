package chart

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Colours is the size of the config palette. Larger indices wrap around.
const Colours = 8

// configColours are Okabe and Ito's, with a brown for their yellow, which is faint on white.
// otherColours are Paul Tol's muted scheme. Both were made to stay distinct under colour blindness.
var (
	configColours = [Colours]uint32{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x222222, 0x8c6d31}
	otherColours  = [OtherColours]uint32{0x44aa99, 0x882255, 0xddcc77, 0x88ccee, 0xcc6677, 0x332288, 0x999933, 0xaa4499, 0x117733}
)

// OtherColours is the size of the palette of GetOtherColour.
const OtherColours = 9

// GetOtherColour returns the Colour of the ith series that is not a config, such as a class, so that it is not
// mistaken for one.
func GetOtherColour(i int) int { return Black - 1 - i }

var backgroundColour, textColour, mutedTextColour, gridColour = parseRGB(0xffffff), parseRGB(0x1c2128), parseRGB(0x57606a), parseRGB(0xe4e7eb)

func parseRGB(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

func getColour(colour int) color.NRGBA {
	switch {
	case colour == Black:
		return textColour
	case colour == Grey:
		return parseRGB(0xa8afb7)
	case colour == Pale:
		return gridColour
	case colour < Black:
		return parseRGB(otherColours[(GetOtherColour(0)-colour)%OtherColours])
	}
	return parseRGB(configColours[colour%Colours])
}

func applyOpacity(c color.NRGBA, opacity uint8) color.NRGBA {
	c.A = opacity
	return c
}

var (
	dashes       = []vg.Length{5, 3}
	guideStroke  = draw.LineStyle{Color: mutedTextColour, Width: 0.8, Dashes: dashes}
	whiskerOnBar = draw.LineStyle{Color: textColour, Width: 0.9}
)

func (l Line) isBar() bool { return l.Style == Bars || l.Style == Stacked }

func (l Line) isJoined() bool { return l.Style == Joined || l.Style == Dashed || l.Style == Steps }

func (l Line) getStroke() draw.LineStyle {
	style := draw.LineStyle{Color: getColour(l.Colour), Width: 1.5}
	if l.Style == Dashed {
		style.Dashes = dashes
	}
	return style
}

func (l Line) getGlyph() draw.GlyphStyle {
	style := draw.GlyphStyle{Color: getColour(l.Colour), Radius: 2.5, Shape: draw.CircleGlyph{}}
	switch l.Style {
	case Crosses:
		style.Radius, style.Shape = 3, crossGlyph{}
	case Arrows:
		style.Radius, style.Shape = 3.5, draw.PyramidGlyph{}
	case Dots:
		const maxLargeDots = 300
		style.Radius = 3
		if len(l.X) > maxLargeDots {
			style.Radius, style.Color = 1.5, applyOpacity(getColour(l.Colour), 130)
		}
	default:
	}
	return style
}

// crossGlyph is bolder than gonum's, and edged in white so that it shows on any fill.
type crossGlyph struct{}

func (crossGlyph) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	r := style.Radius * 0.8
	for _, stroke := range []draw.LineStyle{{Color: backgroundColour, Width: 2.6}, {Color: style.Color, Width: 1.3}} {
		c.StrokeLine2(stroke, at.X-r, at.Y-r, at.X+r, at.Y+r)
		c.StrokeLine2(stroke, at.X-r, at.Y+r, at.X+r, at.Y-r)
	}
}

func fillRectangle(c draw.Canvas, colour color.Color, box vg.Rectangle) {
	c.SetColor(colour)
	c.Fill(box.Path())
}
