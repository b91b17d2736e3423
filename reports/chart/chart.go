// Package chart renders charts as PNG and SVG. It is the only importer of gonum/plot.
//
// Callers describe a Chart in their own units. Each axis becomes a scale that maps those onto a plain
// linear axis, so a zero on a log axis or an empty range never reaches the plotting library.
package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Sizes, in points.
const (
	width  vg.Length = 760
	margin vg.Length = 16
	gutter vg.Length = 18
)

// chartLayout is a chart laid out for one file format.
type chartLayout struct {
	*Chart
	fontFallbackMode
	title, caption []string
	legend         legend
	columns        int
	panelHeight    vg.Length
	// isTransposed is true if the X axis is vertical.
	isTransposed bool
}

func (c *Chart) computeLayout(fallbackMode fontFallbackMode) *chartLayout {
	s := &chartLayout{Chart: c, fontFallbackMode: fallbackMode, columns: c.Columns}
	caption := c.Caption
	if slices.ContainsFunc(c.listUserTexts(), func(name string) bool { return fallbackMode.escapeText(name) != viewerFonts.escapeText(name) }) {
		caption += " ‹…› is the code of a character that this picture's font lacks; report.html and SVG show it."
	}
	s.title = fallbackMode.wrapText(titleText, c.Title, width-2*margin)
	s.caption = fallbackMode.wrapText(captionText, caption, width-2*margin)
	s.legend = newLegend(c, fallbackMode)
	s.isTransposed = slices.ContainsFunc(c.Panels, func(p Panel) bool { return slices.ContainsFunc(p.Lines, Line.isBar) })
	switch n := len(c.Panels); {
	case s.columns > 0:
	case n <= 3:
		s.columns = 1
	case n <= 8:
		s.columns = 2
	default:
		s.columns = 3
	}
	s.columns = max(1, min(s.columns, len(c.Panels)))
	s.panelHeight = s.computePanelHeight()
	return s
}

// listUserTexts returns the titles, categories and legend names, which may hold users' text.
func (c *Chart) listUserTexts() []string {
	names := append([]string{c.Title}, c.X.Categories...)
	for _, p := range c.Panels {
		names = append(names, p.Title)
		if p.Y != nil {
			names = append(names, p.Y.Categories...)
		}
	}
	for _, e := range c.listNamedLines() {
		names = append(names, e.Name)
	}
	return names
}

func (s *chartLayout) computePanelHeight() vg.Length {
	const axesHeight, barHeight, categoryGap, maxHeight = 62, 13, 9, 2400
	if !s.isTransposed {
		categoryCount := 0
		for _, p := range s.Panels {
			if p.Y != nil {
				categoryCount = max(categoryCount, len(p.Y.Categories))
			}
		}
		switch {
		case categoryCount > 0:
			return vg.Length(max(150, min(axesHeight+11*categoryCount, 420)))
		case len(s.Panels) == 1:
			return 340
		}
		return 190
	}
	barCount := 1
	for i := range s.Panels {
		barCount = max(barCount, s.Panels[i].countAdjacentBars())
	}
	return vg.Length(min(maxHeight, axesHeight+len(s.X.Categories)*(barCount*barHeight+categoryGap)))
}

func (s *chartLayout) countRows() int { return (len(s.Panels) + s.columns - 1) / s.columns }

func (s *chartLayout) getHeaderHeight() vg.Length {
	return margin + vg.Length(len(s.title))*getLeading(titleText) + vg.Length(len(s.caption))*getLeading(captionText) + s.legend.getHeight()
}

func (s *chartLayout) getHeight() vg.Length {
	return s.getHeaderHeight() + vg.Length(s.countRows())*(s.panelHeight+gutter/2) + margin
}

func (s *chartLayout) drawChart(canvas vg.CanvasSizer) {
	c := draw.New(canvas)
	cursor := vg.Point{X: margin, Y: c.Max.Y - margin}
	cursor = writeLines(c, titleText, cursor, s.title)
	cursor = writeLines(c, captionText, cursor, s.caption)
	s.legend.drawLegend(c, cursor)
	if len(s.Panels) == 0 {
		return
	}

	plots := make([][]*plot.Plot, s.countRows())
	for row := range plots {
		plots[row] = make([]*plot.Plot, s.columns)
	}
	for i, f := range s.buildFrames() {
		plots[i/s.columns][i%s.columns] = f.buildPlot(i%s.columns == 0, i+s.columns >= len(s.Panels))
	}
	tiles := draw.Tiles{
		Rows: s.countRows(), Cols: s.columns, PadX: gutter, PadY: gutter / 2,
		PadTop: s.getHeaderHeight() + gutter/2, PadBottom: margin, PadLeft: margin, PadRight: margin,
	}
	for row, canvases := range plot.Align(plots, tiles, c) {
		for column, panelCanvas := range canvases {
			if p := plots[row][column]; p != nil {
				p.Draw(panelCanvas)
			}
		}
	}
}

// buildFrames returns a frame for each panel. Scales are shared unless the panel has axes of its own.
func (s *chartLayout) buildFrames() []*frame {
	x, y := newScale(s.X), newScale(s.Y)
	frames := make([]*frame, len(s.Panels))
	for i := range s.Panels {
		f := &frame{chartLayout: s, panel: &s.Panels[i], x: x, y: y}
		if f.panel.X != nil {
			f.x = newScale(*f.panel.X)
		}
		if f.panel.Y != nil {
			f.y = newScale(*f.panel.Y)
		}
		f.fitScales()
		frames[i] = f
	}
	for _, f := range frames {
		if slices.ContainsFunc(f.panel.Guides, func(g Guide) bool { return g.Kind == Diagonal }) {
			f.x.includeScale(f.y)
			f.y.includeScale(f.x)
		}
	}
	return frames
}
