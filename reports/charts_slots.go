package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/reports/chart"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// maxSlotRows is the maximum number of slots that the chart shows for one queue.
const maxSlotRows = 100

func (s *studyReport) buildSlotChart() chart.Chart {
	c := chart.Chart{
		Name: "slot-occupancy", Title: "Who held the slots at the worst moment", Columns: 1,
		Caption: "Each bar is a running query and each row a slot, around the moment (dashed) when most were waiting." +
			s.formatReplicationNote(),
	}
	styles := s.getClassStyles()
	for config, r := range s.Results {
		peakWindow, clock := s.Observations[config].PeakWindow, s.getClockAxis()
		clock.Tight = true
		p := slotPanel{
			Title: r.Name, X: &clock, Y: &chart.Axis{}, peakWindow: peakWindow, styles: styles,
			spills: chart.Line{Name: "spilled", Colour: chart.Black, Style: chart.Crosses},
			moves:  chart.Line{Name: "moved to another queue", Colour: chart.Black, Style: chart.Arrows},
			losses: chart.Line{Name: "cancelled or restarted", Colour: chart.Black, Style: chart.Dots},
		}
		if peakWindow.Until > peakWindow.From {
			p.Title += fmt.Sprintf(": %s waiting and %s running at %s",
				textfmt.FormatCount(int64(peakWindow.Waiting)), textfmt.FormatCount(int64(peakWindow.Running)), s.formatInstant(peakWindow.At))
			p.addBands(&r.Layout)
		}
		c.Panels = append(c.Panels, p.Panel)
	}
	return c
}

// getClassStyles returns the name and colour of each profile's class. If there are more classes than chart.OtherColours,
// those with the least slot time are grey.
func (s *studyReport) getClassStyles() []chart.Span {
	profiles, slotTimeByClass := s.Load.ListProfiles(), map[string]float64{}
	for config := range s.Results {
		peakWindow := s.Observations[config].PeakWindow
		for _, interval := range peakWindow.Intervals {
			visibleTime := min(interval.Until, peakWindow.Until) - max(interval.From, peakWindow.From)
			slotTimeByClass[profiles[interval.Profile].Class] += float64(visibleTime) / float64(peakWindow.Until-peakWindow.From)
		}
	}
	classes := s.Load.ListClassNames()
	if len(classes) > chart.OtherColours {
		slices.SortStableFunc(classes, func(a, b string) int { return cmp.Compare(slotTimeByClass[b], slotTimeByClass[a]) })
		classes = classes[:chart.OtherColours]
	}
	styles := make([]chart.Span, len(profiles))
	for i := range profiles {
		styles[i] = chart.Span{Name: "other classes", Colour: chart.Grey}
		if classIndex := slices.Index(classes, profiles[i].Class); classIndex >= 0 {
			styles[i] = chart.Span{Name: classes[classIndex], Colour: chart.GetOtherColour(classIndex)}
		}
	}
	return styles
}

// A slotPanel lays one config's peak window out in bands of rows, a band for each queue in each group.
type slotPanel struct {
	chart.Panel
	peakWindow *metrics.PeakWindowRecorder
	styles     []chart.Span

	spills, moves, losses chart.Line
}

func (p *slotPanel) addBands(layout *sim.Layout) {
	bands := map[[2]int32][]metrics.GrantInterval{}
	for i, q := range layout.Queues {
		if q.Reserved && !q.BuiltIn { // idle slots are drawn too
			bands[[2]int32{0, int32(i)}] = nil
		}
	}
	for _, interval := range p.peakWindow.Intervals {
		key := [2]int32{interval.Group, interval.Queue}
		bands[key] = append(bands[key], interval)
	}
	for _, key := range slices.SortedFunc(maps.Keys(bands), func(a, b [2]int32) int { return slices.Compare(a[:], b[:]) }) {
		q := layout.Queues[key[1]]
		if !q.Reserved || key[0] > 0 {
			q.Slots = 0
		}
		p.addBand(formatBandName(layout, q.Name, int(key[0])), min(q.Slots, maxSlotRows), bands[key])
	}
	p.Lines = slices.DeleteFunc([]chart.Line{p.spills, p.moves, p.losses}, func(l chart.Line) bool { return len(l.X) == 0 })
	p.Guides = []chart.Guide{{Kind: chart.Vertical, At: p.peakWindow.At.ToSeconds()}}
}

// formatBandName returns the name of queue, with its group's if there are several groups.
func formatBandName(layout *sim.Layout, queue string, group int) string {
	set := layout.Groups[group].Set
	if countGroups(layout.Groups, set) == 1 && (group == 0 || set == queue) {
		return queue
	}
	if set != queue {
		set = queue + " on " + set
	}
	return fmt.Sprintf("%s #%d", set, countGroups(layout.Groups[:group+1], layout.Groups[group].Set))
}

// addBand assigns each of intervals to the first free rows, since slots have no identity in the model.
func (p *slotPanel) addBand(name string, slots int, intervals []metrics.GrantInterval) {
	if len(p.Y.Categories) > 0 {
		p.Y.Categories = append(p.Y.Categories, "")
	}
	firstRow, freeFrom := len(p.Y.Categories), make([]model.Time, max(1, slots))
	slices.SortStableFunc(intervals, func(a, b metrics.GrantInterval) int { return cmp.Compare(a.From, b.From) })
	for row := firstRow; row < firstRow+slots; row++ {
		p.Spans = append(p.Spans, p.newSpan(chart.Span{Name: "free slot", Colour: chart.Pale}, p.peakWindow.From, p.peakWindow.Until, float64(row)))
	}
	isTruncated := false
	for _, interval := range intervals {
		row := 0
		for ; row < maxSlotRows && interval.Slots > 0; row++ {
			if row == len(freeFrom) {
				freeFrom = append(freeFrom, 0)
			}
			if freeFrom[row] <= interval.From {
				freeFrom[row] = interval.Until
				interval.Slots--
				p.addInterval(interval, float64(firstRow+row))
			}
		}
		isTruncated = isTruncated || interval.Slots > 0
	}
	if isTruncated {
		name += fmt.Sprintf(" (first %d)", maxSlotRows)
	}
	p.Y.Categories = append(p.Y.Categories, make([]string, len(freeFrom))...)
	p.Y.Categories[firstRow+(len(freeFrom)-1)/2] = name
}

func (p *slotPanel) newSpan(style chart.Span, from, until model.Time, row float64) chart.Span {
	const halfHeight = 0.43
	style.From = max(from, p.peakWindow.From).ToSeconds()
	style.Until = min(until, p.peakWindow.Until).ToSeconds()
	style.Low = row - halfHeight
	style.High = row + halfHeight
	return style
}

func (p *slotPanel) addInterval(interval metrics.GrantInterval, row float64) {
	span := p.newSpan(p.styles[interval.Profile], interval.From, interval.Until, row)
	p.Spans = append(p.Spans, span)
	addMark := func(line *chart.Line, applies bool, x float64) {
		if applies && interval.Slots == 0 { // on the last of its rows
			line.X, line.Y = append(line.X, x), append(line.Y, row)
		}
	}
	addMark(&p.spills, interval.Spilled, (span.From+span.Until)/2)
	addMark(&p.moves, interval.Moved, span.Until)
	addMark(&p.losses, interval.Lost, span.Until)
}
