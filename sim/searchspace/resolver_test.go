package searchspace_test

import (
	"slices"
	"testing"

	"wlmsim/sim/searchspace"
)

func TestParameterPrecedence(t *testing.T) {
	for name, c := range map[string]struct {
		choices  searchspace.Choices
		limits   searchspace.Limits
		expected int
	}{
		"default":                {nil, nil, 5},
		"choice":                 {searchspace.Choices{"etl.slots": "8"}, nil, 8},
		"choice for every queue": {searchspace.Choices{"slots": "2"}, nil, 2},
		"specific choice first":  {searchspace.Choices{"slots": "2", "etl.slots": "8"}, nil, 8},
		"limit over choice":      {searchspace.Choices{"etl.slots": "8"}, searchspace.Limits{"slots": {"3"}}, 3},
	} {
		resolver := searchspace.ParameterResolver{Choices: c.choices, Limits: c.limits}
		if actual := resolver.ResolveInt("etl.slots", 5, 2, 8); actual != c.expected || resolver.Err != nil {
			t.Errorf("%s: actual %d and error %v, expected %d", name, actual, resolver.Err, c.expected)
		}
	}
}

func TestInvalidAndUnusedLimitsAreReported(t *testing.T) {
	resolver := searchspace.ParameterResolver{Limits: searchspace.Limits{"slots": {"many"}, "timeout": {"1s"}}}
	resolver.ResolveInt("etl.slots", 5)
	if unused := resolver.ListUnusedLimits(); resolver.Err == nil || !slices.Equal(unused, []string{"timeout"}) {
		t.Errorf(`actual error %v and unused limits %q, expected an error and ["timeout"]`, resolver.Err, unused)
	}
}
