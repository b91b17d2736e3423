package workload

import (
	"testing"

	"wlmsim/model"
)

func TestSampleDurationCoversRareAndTimedClasses(t *testing.T) {
	const duration = 1_000_000 * model.Second
	frequent := Class{Rate: new(model.Rate(10))}
	for name, c := range map[string]struct {
		other    Class
		expected model.Time
	}{
		"20 a second for 100,000 queries":        {frequent, 5000 * model.Second},
		"0.01 a second for 1,000 arrivals":       {Class{Rate: new(model.Rate(0.01))}, 100_000 * model.Second},
		"a listed arrival at the end of the run": {Class{At: []model.Time{duration}}, duration},
	} {
		load := Load{Duration: duration, Classes: []Class{frequent, c.other}}
		if actual := load.FindSampleDuration(100_000); max(actual-c.expected, c.expected-actual) > c.expected/100 {
			t.Errorf("%s: actual %v, expected %v", name, actual, c.expected)
		}
	}
}
