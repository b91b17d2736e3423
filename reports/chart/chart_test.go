package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	edgeCaseValues = []float64{0, 0, 1e-6, 0.25, 1, 1, 2, 90, 3600, 3.2e7, 1e13, -3, math.NaN(), math.Inf(1)}
	edgeCaseNames  = []string{"", "a", "分析クエリ", "<b>&\x1b[31m-->\uffff", strings.Repeat("a very long name ", 12)}
	allAxes        = []Axis{
		{}, {Seconds: true}, {Seconds: true, Log: true}, {Dollars: true, Tight: true}, {Percent: true}, {Whole: true},
		{Rate: true}, {Log: true},
		{Tail: true}, {Categories: edgeCaseNames}, {Origin: time.Date(2024, 3, 30, 22, 0, 0, 0, time.UTC)}, {Origin: time.Time{}.Add(time.Hour)},
	}
)

func pickElement[T any](r *rand.Rand, values []T) T { return values[r.IntN(len(values))] }

func drawEdgeCaseChart(r *rand.Rand) *Chart {
	drawValue := func() float64 { return pickElement(r, edgeCaseValues) }
	c := &Chart{
		Name: "edge-cases", Title: pickElement(r, edgeCaseNames), Caption: pickElement(r, edgeCaseNames), X: pickElement(r, allAxes), Y: pickElement(r, allAxes),
	}
	for range r.IntN(4) {
		panel := Panel{Title: pickElement(r, edgeCaseNames)}
		for range r.IntN(3) {
			line := Line{Name: pickElement(r, edgeCaseNames), Colour: r.IntN(24) - 12, Style: Style(r.IntN(int(Stacked) + 1))}
			for range r.IntN(4) {
				line.X, line.Y, line.Labels = append(line.X, drawValue()), append(line.Y, drawValue()), append(line.Labels, pickElement(r, edgeCaseNames))
				line.Low, line.High = append(line.Low, drawValue()), append(line.High, drawValue())
			}
			panel.Lines = append(panel.Lines, line)
		}
		if r.IntN(2) == 0 {
			panel.Marks = []Marker{{drawValue(), drawValue(), pickElement(r, edgeCaseNames)}}
			panel.Guides = []Guide{{GuideKind(r.IntN(3)), drawValue(), pickElement(r, edgeCaseNames)}}
			panel.Spans = []Span{{pickElement(r, edgeCaseNames), 0, drawValue(), drawValue(), drawValue(), drawValue()}}
		}
		c.Panels = append(c.Panels, panel)
	}
	return c
}

func TestEdgeCaseChartsAreWellFormed(t *testing.T) {
	for seed := range uint64(150) {
		c := drawEdgeCaseChart(rand.New(rand.NewPCG(seed, 0)))
		var svg, pngData bytes.Buffer
		if err := c.WriteSVG(&svg); err != nil {
			t.Fatal(err)
		}
		if text := svg.String(); strings.Contains(text, "NaN") || strings.Contains(text, "Inf") {
			t.Errorf("seed %d: a coordinate is not a number", seed)
		}
		for decoder, err := xml.NewDecoder(&svg), error(nil); !errors.Is(err, io.EOF); _, err = decoder.Token() {
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		if seed%15 == 0 {
			if err := c.WritePNG(&pngData); err != nil {
				t.Fatal(err)
			}
			if _, err := png.Decode(&pngData); err != nil {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
	}
}

func TestTickLabels(t *testing.T) {
	startTime := time.Date(2024, 3, 4, 22, 10, 0, 0, time.UTC)
	for _, c := range []struct {
		axis               Axis
		minValue, maxValue float64
		expected           []string
	}{
		{Axis{Seconds: true}, 0, 0.7, []string{"0", "300 ms", "600 ms"}},
		{Axis{Seconds: true}, 0, 400, []string{"0", "3 min", "6 min"}},
		{Axis{Seconds: true, Log: true}, 0.1, 3600, []string{"0.1 s", "1 s", "10 s", "100 s", "1,000 s"}},
		{Axis{Seconds: true, Log: true}, 0, 0, []string{"0"}},
		{Axis{Rate: true}, 0, 0.04, []string{"0", "50/h", "100/h", "150/h"}},
		{Axis{Whole: true}, 0, 2, []string{"0", "1", "2"}},
		{Axis{Whole: true, Tight: true}, 1, 12, []string{"5", "10"}},
		{Axis{Whole: true}, 0, 26, []string{"0", "5", "10", "15", "20", "25"}},
		{Axis{Seconds: true, Tight: true}, 7200, 8100, []string{"2h", "2h5m", "2h10m", "2h15m"}},
		{Axis{Seconds: true, Log: true}, 15, 60, []string{"20 s", "30 s", "50 s"}},
		{Axis{Tail: true}, 0.001, 1, []string{"p50", "p90", "p99", "p99.9"}},
		{Axis{Origin: startTime}, 0, 4 * hour, []string{"23:00", "5 Mar", "01:00", "02:00"}},
	} {
		s := newScale(c.axis)
		s.includeValues(c.minValue, c.maxValue)
		var actual []string
		for _, tick := range s.chooseTicks(6) {
			actual = append(actual, tick.Label)
		}
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%+v from %v to %v: actual %q, expected %q", c.axis, c.minValue, c.maxValue, actual, c.expected)
		}
	}
}
