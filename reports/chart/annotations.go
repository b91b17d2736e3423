package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"wlmsim/model/generic"
)

func (p *panelRenderer) drawMarker(m Marker) {
	const radius = 6
	if !generic.IsFinite(m.X) || !generic.IsFinite(m.Y) {
		return
	}
	centre := p.toPoint(m.X, m.Y)
	var ring vg.Path
	ring.Move(centre.Add(vg.Point{X: radius}))
	ring.Arc(centre, radius, 0, 2*math.Pi)
	p.SetLineStyle(draw.LineStyle{Color: textColour, Width: 1.3})
	p.Stroke(ring)
	p.drawLabel(centre, m.Label, textColour)
}

func (p *panelRenderer) drawGuide(g Guide) {
	if !generic.IsFinite(g.At) {
		return
	}
	left, right := p.x.getRange()
	bottom, top := p.y.getRange()
	switch g.Kind {
	case Horizontal:
		bottom, top = p.y.getPosition(g.At), p.y.getPosition(g.At)
	case Vertical:
		left, right = p.x.getPosition(g.At), p.x.getPosition(g.At)
	case Diagonal:
		left, right = max(left, bottom), min(right, top)
		bottom, top = left, right
	}
	end := p.toPointAt(right, top)
	line := []vg.Point{p.toPointAt(left, bottom), end}
	if len(p.panel.Spans) > 0 { // so that it shows on any fill
		p.StrokeLines(draw.LineStyle{Color: backgroundColour, Width: 2}, line)
	}
	p.StrokeLines(guideStroke, line)
	p.drawLabel(end, g.Label, textColour)
}

func (p *panelRenderer) drawLabels(l Line) {
	for i, label := range l.Labels {
		if !l.isBar() && i < len(l.X) && l.hasPoint(i) {
			colour := textColour
			if l.isJoined() && l.Colour >= 0 { // where lines cross, only colour identifies a label's line
				colour = getColour(l.Colour)
			}
			p.drawLabel(p.toPoint(l.X[i], l.Y[i]), label, colour)
		}
	}
}

// reserveLabelledPoints keeps labels off the points that are drawn one by one, except those of a joined line that has no labels.
func (p *panelRenderer) reserveLabelledPoints() {
	for _, l := range p.panel.Lines {
		if l.isBar() || len(l.X) > maxReservedPoints || l.isJoined() && (len(l.Labels) == 0 || len(l.X) > maxMarkedPoints/p.columns) {
			continue
		}
		radius := vg.Point{X: l.getGlyph().Radius, Y: l.getGlyph().Radius}
		for i := range l.X {
			if l.hasPoint(i) {
				centre := p.toPoint(l.X[i], l.Y[i])
				p.occupied = append(p.occupied, vg.Rectangle{Min: centre.Sub(radius), Max: centre.Add(radius)})
			}
		}
	}
}

// maxReservedPoints is the length above which a line's points are too dense for labels to avoid.
const maxReservedPoints = 1000

// drawLabel writes content at the first free position around point, if there is one.
func (p *panelRenderer) drawLabel(point vg.Point, content string, colour color.Color) {
	const offset = 5
	if content == "" {
		return
	}
	content = p.fitText(labelText, content, p.Size().X/2)
	size := vg.Point{X: labelText.Width(content), Y: labelText.Font.Size + 1}
	for _, shift := range []vg.Point{
		{X: offset, Y: offset}, {X: -offset - size.X, Y: offset}, {X: offset, Y: -offset - size.Y},
		{X: -offset - size.X, Y: -offset - size.Y}, {X: offset + 1, Y: -size.Y / 2}, {X: -offset - 1 - size.X, Y: -size.Y / 2},
	} {
		box := vg.Rectangle{Min: point.Add(shift), Max: point.Add(shift).Add(size)}
		overlapsLabel := func(other vg.Rectangle) bool {
			return box.Min.X < other.Max.X && other.Min.X < box.Max.X && box.Min.Y < other.Max.Y && other.Min.Y < box.Max.Y
		}
		if p.Contains(box.Min) && p.Contains(box.Max) && !slices.ContainsFunc(p.occupied, overlapsLabel) {
			fillRectangle(p.Canvas, applyOpacity(backgroundColour, 190), box)
			p.FillText(newTextStyle(labelText.Font.Size, colour), box.Min, content)
			p.occupied = append(p.occupied, box)
			return
		}
	}
}
