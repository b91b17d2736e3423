package searchspace_test

import (
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// listEffectiveValues returns the values of the resolver's first parameter for which MayHelp is true.
func listEffectiveValues(resolver *searchspace.ParameterResolver, observation *searchspace.Observation) (values []string) {
	for i, value := range resolver.Parameters[0].Values {
		if resolver.Parameters[0].MayHelp(i, observation) {
			values = append(values, value)
		}
	}
	return values
}

func TestSearchSpaceOmitsIneffectiveChanges(t *testing.T) {
	const waitsForSlot, waitsForMemory = 0, 1
	newObservation := func(waitReason int) *searchspace.Observation {
		usage := sim.Usage{PeakRunning: 3, Waiting: make([]float64, 2)}
		if waitReason >= 0 {
			usage.Waiting[waitReason] = 1
		}
		return &searchspace.Observation{Queues: map[string]sim.Usage{"etl": usage}}
	}
	markAsMemory := func(resolver *searchspace.ParameterResolver) { resolver.MarkAsMemorySetting(waitsForMemory) }
	markAsLimit, markAsRunningLimit := (*searchspace.ParameterResolver).MarkAsLimit, (*searchspace.ParameterResolver).MarkAsRunningLimit
	for name, c := range map[string]struct {
		markParameter func(*searchspace.ParameterResolver)
		observation   *searchspace.Observation
		expected      []string
	}{
		"limit, not observed":        {markAsLimit, nil, []string{"2", "3", "8"}},
		"limit, not reached":         {markAsLimit, newObservation(-1), []string{"2", "3"}},
		"limit, reached":             {markAsLimit, newObservation(waitsForSlot), []string{"2", "3", "8"}},
		"limit, queries lost":        {markAsLimit, &searchspace.Observation{HasLosses: true}, []string{"2", "3", "8"}},
		"running limit, not reached": {markAsRunningLimit, newObservation(-1), []string{"2"}},
		"memory, waits for slots":    {markAsMemory, newObservation(waitsForSlot), nil},
		"memory, waits for memory":   {markAsMemory, newObservation(waitsForMemory), []string{"2", "3", "8"}},
		"memory, spills":             {markAsMemory, &searchspace.Observation{HasSpills: true}, []string{"2", "3", "8"}},
	} {
		resolver := new(searchspace.ParameterResolver)
		resolver.ResolveInt("etl.setting", 5, 2, 3, 8)
		c.markParameter(resolver)
		actual := slices.DeleteFunc(listEffectiveValues(resolver, c.observation), func(value string) bool { return value == "5" })
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%s: actual %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestRunTimeThatNoQueryReachesIsOmitted(t *testing.T) {
	longestRuns := map[string]model.Time{"etl": 10 * model.Second}
	for name, c := range map[string]struct {
		observation searchspace.Observation
		expected    []string
	}{
		"observed":                    {searchspace.Observation{LongestRuns: longestRuns}, []string{"0s", "10s"}},
		"no query ended in the queue": {searchspace.Observation{}, []string{"0s", "10s", "30s"}},
		"queries moved to another queue": {
			searchspace.Observation{LongestRuns: longestRuns, Queues: map[string]sim.Usage{"etl": {MovedOut: 1}}}, []string{"0s", "10s", "30s"},
		},
	} {
		resolver := new(searchspace.ParameterResolver)
		resolver.ResolveTime("etl.cap", 0, 10*model.Second, 30*model.Second)
		resolver.MarkAsRunTimeSetting()
		if actual := listEffectiveValues(resolver, &c.observation); !slices.Equal(actual, c.expected) {
			t.Errorf("%s: actual %q, expected %q", name, actual, c.expected)
		}
	}
}
