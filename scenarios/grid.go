package scenarios

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

// MaxGridPoints is the most points that a sweep may have.
const MaxGridPoints = 1000

// An Axis is a key and the values that a sweep gives it.
type Axis struct {
	Key    string
	Values []string
}

var rangePattern = regexp.MustCompile(`^([\d.]*\d)([^\d.:]*)\.\.([\d.]*\d)([^\d.:]*)(?::([\d.]*\d)([^\d.:]*))?$`)

// ParseAxis reads KEY=VALUES. Values are separated by commas, and FROM..TO or FROM..TO:STEP stands
// for a range of them, in one unit: 1..30, 0.5..3:0.5, 10s..60s:10s.
func ParseAxis(text string) (Axis, error) {
	separatorIndex := strings.LastIndexByte(text, '=')
	if separatorIndex < 1 {
		return Axis{}, errors.New("write a key and its values, as in default.slots=1..30 or nodes=2,4,8")
	}
	axis := Axis{Key: strings.TrimSpace(text[:separatorIndex])}
	for item := range strings.SplitSeq(text[separatorIndex+1:], ",") {
		values, err := expandRange(strings.TrimSpace(item))
		if err != nil {
			return axis, err
		}
		for _, value := range values {
			if !slices.Contains(axis.Values, value) {
				axis.Values = append(axis.Values, value)
			}
		}
		if len(axis.Values) > MaxGridPoints {
			return axis, errTooManyPoints
		}
	}
	return axis, nil
}

var errTooManyPoints = fmt.Errorf("more than the limit of %s points; use fewer values or a larger step, or let wlmsim tune search",
	textfmt.FormatCount(MaxGridPoints))

func expandRange(item string) ([]string, error) {
	if item == "" {
		return nil, errors.New("a value is empty; list them like 2,4,8")
	}
	if !strings.Contains(item, "..") {
		return []string{item}, nil
	}
	malformedErr := fmt.Errorf("%q is not a rising range in one unit; write it like 1..30, 0.5..3:0.5 or 10s..60s:10s", item)
	groups := rangePattern.FindStringSubmatch(strings.ReplaceAll(item, " ", ""))
	if groups == nil {
		return nil, malformedErr
	}
	unit, step := groups[4], 1.0
	from, fromErr := strconv.ParseFloat(groups[1], 64)
	to, toErr := strconv.ParseFloat(groups[3], 64)
	if groups[5] != "" {
		step, _ = strconv.ParseFloat(groups[5], 64)
	}
	if fromErr != nil || toErr != nil || to < from || step <= 0 || groups[2] != "" && groups[2] != unit || groups[6] != "" && groups[6] != unit {
		return nil, malformedErr
	}
	stepCount := math.Floor((to-from)/step + 1e-9)
	if !(stepCount < MaxGridPoints) {
		return nil, errTooManyPoints
	}
	values := make([]string, int(stepCount)+1)
	for i := range values {
		values[i] = strconv.FormatFloat(from+float64(i)*step, 'g', 12, 64) + unit
	}
	return values, nil
}

// A GridPoint is a scenario with one combination of values applied.
type GridPoint struct {
	// Name lists the settings as KEY=VALUE.
	Name     string
	Values   []string
	Scenario *Scenario
}

// BuildGrid makes a point for every combination of the axes' values, the last axis changing fastest.
// In a grid of several axes the combinations that break a vendor's rule are omitted, with a warning.
func (s *Scenario) BuildGrid(ctx context.Context, configIndex int, axes []Axis) (points []GridPoint, warnings diagnostic.List, err error) {
	var keys []string
	combinations := [][]Setting{nil}
	for _, axis := range axes {
		if slices.Contains(keys, axis.Key) {
			return nil, nil, fmt.Errorf("%s is varied twice; give all its values at once", axis.Key)
		}
		if len(combinations)*len(axis.Values) > MaxGridPoints {
			return nil, nil, errTooManyPoints
		}
		var extended [][]Setting
		for _, settings := range combinations {
			for _, value := range axis.Values {
				extended = append(extended, append(slices.Clone(settings), Setting{axis.Key, value}))
			}
		}
		keys, combinations = append(keys, axis.Key), extended
	}
	var invalid diagnostic.List
	queryCount, inapplicable, seen := 0.0, s.findInapplicableKeys(ctx, configIndex, axes), map[string]bool{}
	for _, combination := range combinations {
		settings, values := removeInapplicable(combination, inapplicable)
		name := formatSettings(settings)
		if seen[name] {
			continue
		}
		seen[name] = true
		varied, err := s.ApplySettings(ctx, configIndex, settings)
		if validationErr, ok := errors.AsType[ValidationError](err); ok {
			invalid = append(invalid, validationErr.List[0])
			continue
		} else if err != nil {
			return nil, nil, err
		}
		points = append(points, GridPoint{Name: name, Values: values, Scenario: varied})
		queryCount += varied.EstimateQueryCount() * float64(varied.Replications)
	}
	switch {
	case len(invalid) > 0 && (len(axes) == 1 || len(points) == 0):
		return nil, nil, invalid
	case queryCount > MaxTotalQueries:
		return nil, nil, fmt.Errorf("the points have about %.2g queries in all, over the limit of %s; use fewer values or replications",
			queryCount, textfmt.FormatCount(MaxTotalQueries))
	case len(invalid) > 0:
		warnings.AddWarning(diagnostic.InvalidValue, "",
			"%d of %d combinations are not legal and were left out, such as %s", len(invalid), len(seen), invalid[0])
	}
	return points, warnings, nil
}
