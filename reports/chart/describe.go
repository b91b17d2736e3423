package chart

import (
	"time"

	"wlmsim/model"
)

// A Chart is a grid of panels that share their axes and one legend.
type Chart struct {
	// Name is the file's name without its extension.
	Name, Title string
	// Caption says in a sentence how to read the chart. It is drawn under the title.
	Caption string
	X, Y    Axis
	Panels  []Panel
	// Columns is the number of panels in a row. If it is zero, the panel count determines it.
	Columns int
}

// A Panel is one plot of a chart.
type Panel struct {
	Title string
	// X and Y, if set, replace the chart's axes, and give the panel ranges of its own.
	X, Y   *Axis
	Lines  []Line
	Marks  []Marker
	Guides []Guide
	Spans  []Span
}

// A Line is a series of points. One that is NaN or infinite leaves a gap.
type Line struct {
	// Name is for the legend, which lists each name once and omits an empty one.
	Name string
	// Colour is an index in the palette, Grey, Pale, Black or GetOtherColour. A config keeps its own in every chart.
	Colour int
	Style  Style
	X, Y   []float64
	// Low and High, if given, are the ends of an interval around each Y.
	Low, High []float64
	// Labels, if given, are written beside the points. Those that would collide are omitted.
	Labels []string
}

// Colours outside the palette: Grey and Pale for background series, and Black for glyphs drawn over other colours.
const (
	Grey  = -1
	Pale  = -2
	Black = -3
)

// A Style is a way to draw a Line.
type Style uint8

// The styles.
const (
	Joined  Style = iota // a solid line, with its points shown if they are few
	Dashed               // the same, dashed
	Steps                // each Y holds until the next X
	Dots                 // the points alone
	Crosses              // the same, as crosses
	Arrows               // the same, as triangles
	Bars                 // side by side with the panel's other bars; X is a category
	Stacked              // bars laid end to end with the panel's others; X is a category
)

// Marker circles and labels one point, such as a knee or a winner.
type Marker struct {
	X, Y  float64
	Label string
}

// A Guide is a dashed reference line across a panel, such as an objective.
type Guide struct {
	Kind GuideKind
	// At is the Y of a Horizontal guide and the X of a Vertical one.
	At    float64
	Label string
}

// A GuideKind is the direction of a Guide.
type GuideKind uint8

// The kinds of guide.
const (
	Horizontal GuideKind = iota
	Vertical
	Diagonal // y = x; it gives both axes the same range
)

// A Span is a filled rectangle, such as a query in its slots.
type Span struct {
	Name        string
	Colour      int
	From, Until float64
	Low, High   float64
}

// An Axis describes the scale and tick labels of one dimension. The zero value is plain numbers from zero.
type Axis struct {
	Label string
	// At most one of these selects the tick format: as times, as money, as a share of one in
	// percent, as whole numbers, or as a rate that is given per second.
	Seconds, Dollars, Percent, Whole, Rate bool
	// Unit is the unit of the labels of a Seconds axis. If it is zero, the values choose it.
	Unit model.TimeUnit
	// Log spaces the axis by ratio. A zero is drawn at its lower end.
	Log bool
	// Tight fits the axis to the data, where it would otherwise start at zero.
	Tight bool
	// Categories names the values 0, 1, 2 and so on. A chart with Bars or Stacked lines lists them
	// down its side.
	Categories []string
	// Origin, if set, makes values seconds since that instant, and ticks clock times in its zone.
	// One in the year 1 is a time of day with no date.
	Origin time.Time
	// Tail makes values the share of queries that are slower, from 1 down, written as percentiles
	// and spaced so that each further nine has the same width.
	Tail bool
}
