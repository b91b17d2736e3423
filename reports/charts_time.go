package reports

import (
	"slices"

	"wlmsim/model"
	"wlmsim/reports/chart"
	"wlmsim/sim"
	"wlmsim/sim/metrics"
)

// listTimeGuides returns a guide at the end of the warm-up. If marksDrain is true, it adds one at the end of arrivals
// when a backlog extends the run by over a fifth.
func (s *studyReport) listTimeGuides(marksDrain bool) (guides []chart.Guide) {
	if s.Warmup > s.Scenario.GetWindowStart() {
		guides = append(guides, chart.Guide{Kind: chart.Vertical, At: s.Warmup.ToSeconds(), Label: "warm-up ends"})
	}
	for _, r := range s.Results {
		if marksDrain && r.End > s.Load.Duration+s.Load.Duration/5 && r.End < 50*s.Load.Duration {
			return append(guides, chart.Guide{Kind: chart.Vertical, At: s.Load.Duration.ToSeconds(), Label: "arrivals stop"})
		}
	}
	return guides
}

func (s *studyReport) buildLatencyTimeChart() chart.Chart {
	c := chart.Chart{
		Name: "latency-over-time", Title: "Response time through the run", X: s.getClockAxis(),
		Caption: "The mean of completed queries, by when they arrived. Each panel has its own scale." + s.formatReplicationNote(),
	}
	scopes := s.listClassScopes()
	for _, scope := range scopes {
		panel := chart.Panel{Title: getScopeTitle(s.Results[0], scope), Y: &chart.Axis{Seconds: true}, Guides: append(s.listTimeGuides(false), s.listResponseGuides(scope, metrics.Mean)...)}
		// A point aggregates several queries, which reduces sampling noise.
		const queriesPerPoint, minPointCount = 5, 30
		queries := float64(s.Results[0].Classes[scope-1].CountArrived()) / float64(s.Replications)
		span := (s.Load.Duration - s.Scenario.GetWindowStart()).ToSeconds() / max(minPointCount, min(queries/queriesPerPoint, 300/float64(2+len(scopes)/3)))
		for config, r := range s.Results {
			line := s.newLine(r, chart.Joined)
			line.X, line.Y = s.Observations[config].Timeline.GetMeanResponses(scope-1, span)
			panel.Lines = append(panel.Lines, line)
		}
		c.Panels = append(c.Panels, panel)
	}
	return c
}

// fillLevelLine draws a level's average in each of a timeline's bins, and a band up to its peak.
func fillLevelLine(line chart.Line, t *metrics.Timeline, level *metrics.Level) chart.Line {
	repeatLast := func(values []float64) []float64 { return append(slices.Clip(values), values[len(values)-1]) }
	for bin := range t.CountBins() + 1 {
		line.X = append(line.X, (t.Origin + model.Time(bin)*t.Width).ToSeconds())
	}
	line.Style, line.Y, line.High = chart.Steps, repeatLast(t.GetAverages(level)), repeatLast(t.GetPeaks(level))
	line.Low = line.Y
	return line
}

const levelCaption = "Lines are averages over short steps of time, and any shading reaches the most in each."

func (s *studyReport) buildDepthChart() chart.Chart {
	c := chart.Chart{
		Name: "queue-depth", Title: "Queries waiting and running", X: s.getClockAxis(), Columns: 1,
		Caption: levelCaption + s.formatReplicationNote(),
	}
	for _, kind := range []struct {
		title        string
		getLevels    func(*metrics.Timeline) []metrics.Level
		maxBandCount int
	}{
		// Many bands would be unreadable, and those of the running count nearly always overlap.
		{"waiting", func(t *metrics.Timeline) []metrics.Level { return t.Waiting }, 3},
		{"running", func(t *metrics.Timeline) []metrics.Level { return t.Running }, 1},
	} {
		panel := chart.Panel{Title: kind.title, Y: &chart.Axis{Label: "queries", Whole: true}, Guides: s.listTimeGuides(true)}
		for config, r := range s.Results {
			t := s.Observations[config].Timeline
			levels := kind.getLevels(t)
			if queues := listShownQueues(r); len(s.Results) > 1 || len(queues) < 2 || len(queues) > chart.OtherColours {
				panel.Lines = append(panel.Lines, fillLevelLine(s.newLine(r, chart.Steps), t, &levels[0]))
			} else {
				for i, q := range queues {
					panel.Lines = append(panel.Lines, fillLevelLine(chart.Line{Name: r.Queues[q].Name, Colour: chart.GetOtherColour(i)}, t, &levels[1+q]))
				}
				c.Title = "Queries waiting and running in each queue of " + r.Name
			}
		}
		if len(panel.Lines) > kind.maxBandCount {
			for i := range panel.Lines {
				panel.Lines[i].Low, panel.Lines[i].High = nil, nil
			}
		}
		c.Panels = append(c.Panels, panel)
	}
	return c
}

// buildGroupChart has a panel for each set of groups. It omits a single cluster that is always up.
func (s *studyReport) buildGroupChart() chart.Chart {
	c := chart.Chart{
		Name: "groups-over-time", Title: "Clusters and executor groups in use", X: s.getClockAxis(), Columns: 1,
		Caption: "Each counts from when it is asked for until it stops. " + levelCaption + s.formatReplicationNote(),
	}
	for config, r := range s.Results {
		t := s.Observations[config].Timeline
		for i := range t.Groups {
			set := &t.Groups[i]
			if countGroups(r.Layout.Groups, set.Name) == 1 && slices.Min(t.GetAverages(set)) == slices.Max(t.GetPeaks(set)) {
				continue
			}
			panelIndex := slices.IndexFunc(c.Panels, func(p chart.Panel) bool { return p.Title == set.Name })
			if panelIndex < 0 {
				panelIndex = len(c.Panels)
				c.Panels = append(c.Panels, chart.Panel{
					Title: set.Name, Y: &chart.Axis{Label: "in use", Whole: true}, Guides: s.listTimeGuides(true),
				})
			}
			c.Panels[panelIndex].Lines = append(c.Panels[panelIndex].Lines, fillLevelLine(s.newLine(r, chart.Steps), t, set))
		}
	}
	return c
}

func countGroups(groups []sim.Group, set string) int {
	return len(slices.DeleteFunc(slices.Clone(groups), func(g sim.Group) bool { return g.Set != set }))
}
