package chart

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"wlmsim/model/generic"
)

// A frame is a panel with its scales.
type frame struct {
	*chartLayout
	panel *Panel
	x, y  *scale
}

// countAdjacentBars returns the number of adjacent bars in a category, which is 1 if all are Stacked.
func (p *Panel) countAdjacentBars() (bars int) {
	for _, line := range p.Lines {
		if line.Style == Bars {
			bars++
		}
	}
	return max(1, bars)
}

// fitScales widens the scales to include everything that the panel draws.
func (f *frame) fitScales() {
	stackTotals, barWidth := map[float64]float64{}, f.getPanelWidth()-10
	if f.isTransposed {
		maxLabelWidth := vg.Length(0)
		for _, name := range f.x.Categories {
			maxLabelWidth = max(maxLabelWidth, axisText.Width(f.escapeText(name)))
		}
		barWidth -= min(maxLabelWidth, f.getPanelWidth()/3)
	}
	for _, line := range f.panel.Lines {
		f.x.includeValues(line.X...)
		f.y.includeValues(line.Y...)
		f.y.includeValues(line.High...)
		for _, low := range line.Low {
			// An interval may reach below zero, where no time or cost can be.
			if low > 0 || f.y.minValue < 0 {
				f.y.includeValues(low)
			}
		}
		for i, y := range line.Y {
			if line.Style == Stacked && generic.IsFinite(y) {
				stackTotals[line.X[i]] += y
				y = stackTotals[line.X[i]]
			} else if line.hasInterval(i) {
				y = line.High[i]
			}
			f.y.includeValues(y)
			if line.isBar() && i < len(line.Labels) {
				f.y.includeValues(y / max(0.25, 1-float64((labelText.Width(line.Labels[i])+6)/barWidth)))
			}
		}
	}
	for _, mark := range f.panel.Marks {
		f.x.includeValues(mark.X)
		f.y.includeValues(mark.Y)
	}
	for _, span := range f.panel.Spans {
		f.x.includeValues(span.From, span.Until)
		f.y.includeValues(span.Low, span.High)
		f.x.headroom = 0
	}
	for _, guide := range f.panel.Guides {
		switch guide.Kind {
		case Horizontal:
			f.y.includeValues(guide.At)
		case Vertical:
			f.x.includeValues(guide.At)
			if guide.Label != "" {
				f.y.headroom = 0.16
			}
		case Diagonal:
		}
	}
}

// getPanelWidth returns the width of a panel, with its axes.
func (s *chartLayout) getPanelWidth() vg.Length {
	return (width-2*margin+gutter)/vg.Length(s.columns) - gutter
}

// buildPlot sets up the panel's axes. A shared axis is named only along the edge of the grid.
func (f *frame) buildPlot(isLeftmost, isBottom bool) *plot.Plot {
	panelWidth := f.getPanelWidth()
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.Title.Padding = f.fitText(panelText, f.panel.Title, panelWidth), 5
	p.Title.TextStyle.Font, p.Title.TextStyle.Color = panelText.Font, panelText.Color

	horizontal, vertical := f.x, f.y
	if f.isTransposed {
		horizontal, vertical = vertical, horizontal
	}
	maxVerticalTicks := int(f.panelHeight-40) / 26
	if len(vertical.Categories) > 0 {
		maxVerticalTicks = int(f.panelHeight-40) / 10
	} else if vertical.Log { // whose ticks come in coarse steps of density
		maxVerticalTicks = int(f.panelHeight-40) / 18
	}
	maxHorizontalTicks := max(2, int(panelWidth-40)/52)
	for _, tick := range horizontal.chooseTicks(maxHorizontalTicks) {
		maxHorizontalTicks = min(maxHorizontalTicks, max(2, int((panelWidth-60)/(axisText.Width(tick.Label)+12))))
	}
	f.setAxis(&p.X, horizontal, maxHorizontalTicks, (panelWidth-60)/vg.Length(min(maxHorizontalTicks, cmp.Or(len(horizontal.Categories), 1))))
	f.setAxis(&p.Y, vertical, max(2, maxVerticalTicks), panelWidth/3)
	if isBottom || horizontal.Label != f.X.Label && horizontal.Label != f.Y.Label {
		p.X.Label.Text = f.fitText(axisText, horizontal.Label, panelWidth)
	}
	if isLeftmost || vertical.Label != f.X.Label && vertical.Label != f.Y.Label {
		p.Y.Label.Text = f.fitText(axisText, vertical.Label, f.panelHeight-20)
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = gridColour, gridColour
	if len(vertical.Categories) > 0 {
		p.Y.Scale, p.Y.Tick.Length, grid.Horizontal.Color = plot.InvertedScale{Normalizer: plot.LinearScale{}}, 0, nil
	}
	p.Add(grid, f)
	return p
}

func (f *frame) setAxis(axis *plot.Axis, s *scale, maxTickCount int, labelWidth vg.Length) {
	ticks := s.chooseTicks(maxTickCount)
	for i := range ticks {
		ticks[i].Label = f.fitText(axisText, ticks[i].Label, labelWidth)
	}
	axis.Min, axis.Max = s.getRange()
	axis.Padding, axis.Color, axis.Label.Padding = 0, mutedTextColour, 4
	axis.Tick.Marker, axis.Tick.Color, axis.Tick.Length = plot.ConstantTicks(ticks), mutedTextColour, 4
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = axisText.Font, axisText.Color
	axis.Tick.Label.Font, axis.Tick.Label.Color = axisText.Font, axisText.Color
}

// Plot implements plot.Plotter.
func (f *frame) Plot(c draw.Canvas, p *plot.Plot) {
	renderer := &panelRenderer{frame: f, Canvas: c}
	renderer.transformX, renderer.transformY = p.Transforms(&c)
	for _, span := range f.panel.Spans {
		renderer.drawSpan(span)
	}
	for _, line := range f.panel.Lines {
		renderer.drawInterval(line)
	}
	renderer.drawBars()
	for i, line := range f.panel.Lines {
		renderer.drawLine(line, f.panel.Lines[i+1:])
	}
	renderer.reserveLabelledPoints()
	// Labels are drawn in order of importance, since one that has no free position is omitted.
	for _, mark := range f.panel.Marks {
		renderer.drawMarker(mark)
	}
	for _, guide := range f.panel.Guides {
		renderer.drawGuide(guide)
	}
	for _, line := range f.panel.Lines {
		renderer.drawLabels(line)
	}
	if len(f.panel.Spans) == 0 && !slices.ContainsFunc(f.panel.Lines, func(l Line) bool { return slices.ContainsFunc(l.Y, generic.IsFinite) }) {
		renderer.drawLabel(c.Center(), "nothing to show", mutedTextColour)
	}
}
