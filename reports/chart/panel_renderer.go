package chart

import (
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"wlmsim/model/generic"
)

// maxMarkedPoints is the number of points across the chart up to which a joined line marks each.
const maxMarkedPoints = 60

// panelRenderer draws inside one panel's axes.
type panelRenderer struct {
	*frame
	draw.Canvas
	transformX, transformY func(float64) vg.Length
	// occupied has the bounds of the labels and points that are drawn.
	occupied []vg.Rectangle
}

// toPoint returns the point for two values, clamped to the axes.
func (p *panelRenderer) toPoint(x, y float64) vg.Point {
	return p.toPointAt(p.x.getPosition(x), p.y.getPosition(y))
}

func (p *panelRenderer) toPointAt(x, y float64) vg.Point {
	if p.isTransposed {
		x, y = y, x
	}
	return vg.Point{X: max(p.Min.X, min(p.transformX(x), p.Max.X)), Y: max(p.Min.Y, min(p.transformY(y), p.Max.Y))}
}

func newRectangle(a, b vg.Point) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: min(a.X, b.X), Y: min(a.Y, b.Y)}, Max: vg.Point{X: max(a.X, b.X), Y: max(a.Y, b.Y)}}
}

func (l Line) hasPoint(i int) bool {
	return i < len(l.Y) && generic.IsFinite(l.X[i]) && generic.IsFinite(l.Y[i])
}

func (l Line) hasInterval(i int) bool {
	return l.hasPoint(i) && i < min(len(l.Low), len(l.High)) && generic.IsFinite(l.Low[i]) && generic.IsFinite(l.High[i])
}

// listRuns returns the runs of consecutive point indices for which predicate is true.
func (l Line) listRuns(predicate func(int) bool) (runs [][]int) {
	for i := range l.X {
		switch {
		case !predicate(i):
		case i > 0 && predicate(i-1):
			runs[len(runs)-1] = append(runs[len(runs)-1], i)
		default:
			runs = append(runs, []int{i})
		}
	}
	return runs
}

// getPath returns the points of the indices in run, at the heights ys.
func (p *panelRenderer) getPath(l Line, run []int, ys []float64) (points []vg.Point) {
	for k, i := range run {
		if l.Style == Steps && k > 0 {
			points = append(points, p.toPoint(l.X[i], ys[i-1]))
		}
		points = append(points, p.toPoint(l.X[i], ys[i]))
	}
	return points
}

// isCovering reports whether over would hide at least 95% of the points of under.
func (p *panelRenderer) isCovering(over, under Line) bool {
	if !over.isJoined() || !under.isJoined() || over.Colour == under.Colour {
		return false
	}
	overlapCount := 0
	for i := range min(len(over.X), len(over.Y), len(under.X), len(under.Y)) {
		if gap := p.toPoint(over.X[i], over.Y[i]).Sub(p.toPoint(under.X[i], under.Y[i])); max(gap.X, -gap.X, gap.Y, -gap.Y) < 1 {
			overlapCount++
		}
	}
	return overlapCount*20 >= len(under.X)*19
}

// drawLine draws l, with a wider stroke if one of laterLines would hide it.
func (p *panelRenderer) drawLine(l Line, laterLines []Line) {
	if l.isBar() {
		return
	}
	const widthIncrement, maxWidth = 1.8, 5.1
	stroke := l.getStroke()
	for _, over := range laterLines {
		if p.isCovering(over, l) {
			stroke.Width = min(stroke.Width+widthIncrement, maxWidth)
		}
	}
	for _, run := range l.listRuns(l.hasPoint) {
		points := p.getPath(l, run, l.Y)
		if l.isJoined() {
			p.StrokeLines(stroke, points)
		}
		if !l.isJoined() || len(run) == 1 || l.Style != Steps && len(l.X) <= maxMarkedPoints/p.columns {
			p.drawDots(l, points)
		}
	}
}

// drawDots draws each occupied pixel cell once, so that the work is bounded by the image size.
func (p *panelRenderer) drawDots(l Line, points []vg.Point) {
	glyph, drawn := l.getGlyph(), map[[2]int]bool{}
	for _, point := range points {
		if cell := [2]int{int(point.X / glyph.Radius), int(point.Y / glyph.Radius)}; !drawn[cell] {
			drawn[cell] = true
			p.DrawGlyphNoClip(glyph, point)
		}
	}
}

// drawInterval draws a band along a joined line, and whiskers on single points.
func (p *panelRenderer) drawInterval(l Line) {
	if l.isBar() {
		return
	}
	for _, run := range l.listRuns(l.hasInterval) {
		low, high := p.getPath(l, run, l.Low), p.getPath(l, run, l.High)
		if l.isJoined() && len(run) > 1 {
			slices.Reverse(high)
			p.FillPolygon(applyOpacity(getColour(l.Colour), 44), append(low, high...))
			continue
		}
		for i := range low {
			p.drawWhisker(draw.LineStyle{Color: getColour(l.Colour), Width: 0.9}, low[i], high[i])
		}
	}
}

func (p *panelRenderer) drawWhisker(style draw.LineStyle, from, to vg.Point) {
	if from == to {
		return
	}
	capOffset := vg.Point{X: 2.5}
	if p.isTransposed {
		capOffset = vg.Point{Y: 2.5}
	}
	p.StrokeLines(style, []vg.Point{from, to}, []vg.Point{from.Sub(capOffset), from.Add(capOffset)}, []vg.Point{to.Sub(capOffset), to.Add(capOffset)})
}

func (p *panelRenderer) drawBars() {
	const fillRatio = 0.8 // of a category's width
	thickness, barIndex := fillRatio/float64(p.panel.countAdjacentBars()), 0.0
	stackTotals, style := map[float64]float64{}, labelText
	style.YAlign = draw.YCenter
	for _, l := range p.panel.Lines {
		for i, x := range l.X {
			if !l.isBar() || !generic.IsFinite(x) {
				continue
			}
			side, from := x-fillRatio/2+barIndex*thickness, stackTotals[x]
			middle := side + thickness/2
			end := p.toPoint(middle, from)
			if l.hasPoint(i) {
				end = p.toPoint(middle, from+l.Y[i])
				if l.Style == Stacked {
					stackTotals[x] += l.Y[i]
				}
				fillRectangle(p.Canvas, getColour(l.Colour), newRectangle(p.toPoint(side+thickness*0.05, from), p.toPoint(side+thickness*0.95, from+l.Y[i])))
			}
			if l.hasInterval(i) {
				end = p.toPoint(middle, l.High[i])
				p.drawWhisker(whiskerOnBar, p.toPoint(middle, l.Low[i]), end)
			}
			if i < len(l.Labels) {
				p.FillText(style, end.Add(vg.Point{X: 4, Y: 1}), p.fitText(style, l.Labels[i], p.Max.X-end.X+gutter/2))
			}
		}
		if l.Style == Bars {
			barIndex++
		}
	}
}

// drawSpan leaves a gap after a span that is wide enough, so that adjacent spans are distinct.
func (p *panelRenderer) drawSpan(s Span) {
	const gapWidth, minWidth = 0.9, 0.8
	if !generic.IsFinite(s.From + s.Until + s.Low + s.High) {
		return
	}
	box := newRectangle(p.toPoint(s.From, s.Low), p.toPoint(s.Until, s.High))
	box.Max.X = max(box.Max.X-gapWidth, box.Min.X+minWidth)
	fillRectangle(p.Canvas, getColour(s.Colour), box)
}
