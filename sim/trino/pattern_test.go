package trino

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"wlmsim/model"
)

// setMatchTimeout sets matchTimeout until the test ends. It clears patternCache before and after, because a cached
// pattern keeps its timeout and its hasTimedOut flag.
func setMatchTimeout(t *testing.T, timeout time.Duration) {
	previousTimeout := matchTimeout
	matchTimeout = timeout
	patternCache.Clear()
	t.Cleanup(func() {
		matchTimeout = previousTimeout
		patternCache.Clear()
	})
}

func TestPatternsMatchAsInJava(t *testing.T) {
	setMatchTimeout(t, time.Hour)
	for _, test := range []struct{ pattern, text, expected string }{
		{`^(?!etl|svc).*$`, "ann", "true map[]"},
		{`^(?!etl|svc).*$`, "etl_east", "false map[]"},
		{`(?!etl)a`, "ann", "false map[]"},
		{`(?!etl)ann`, "ann\n", "false map[]"},
		{`.*(?<!_bot)`, "svc_bot", "false map[]"},
		{`(?i)(?=BI)(bi)-(?<tool>.+)`, "bi-map", "true map[tool:map]"},
		{`(?<first>\w)(\w)\1`, "aba", "true map[first:a]"},
		{`(?<first>\w)\k<first>`, "ab", "false map[]"},
		{`\w*+a`, "aa", "false map[]"},
		{`(?!x)\w+`, "é", "false map[]"},
	} {
		variables := map[string]string{}
		if _, err := compilePattern(test.pattern); err != nil {
			t.Errorf("%s: %v", test.pattern, err)
		} else if actual := fmt.Sprint(matchPattern(&test.pattern, test.text, variables), variables); actual != test.expected {
			t.Errorf("%s on %q: actual %s, expected %s", test.pattern, test.text, actual, test.expected)
		}
	}
}

func TestExponentialPatternIsAnError(t *testing.T) {
	setMatchTimeout(t, time.Millisecond)
	config := Config{Groups: []Group{{Name: "g", HardConcurrencyLimit: 1}}, Selectors: []Selector{{User: new(`(?!x)(a|aa|\1)+\1b`), Group: "g"}}}
	profiles := []model.Profile{{Class: "c", User: strings.Repeat("a", 200) + "cb"}}
	if diagnostics := config.ValidateSettings(model.Cluster{}, profiles); !diagnostics.HasErrors() || !strings.Contains(fmt.Sprint(diagnostics), "backtracks") {
		t.Errorf("actual %v, expected an error about backtracking", diagnostics)
	}
}

func TestTimeoutDoesNotChangeAnEarlierMatch(t *testing.T) {
	setMatchTimeout(t, time.Hour)
	pattern := `(?!etl)\w+`
	compiled, err := compilePattern(pattern)
	if err != nil || !matchPattern(&pattern, "ann", nil) {
		t.Fatalf("%s does not match ann: %v", pattern, err)
	}
	if compiled.hasTimedOut.Store(true); !matchPattern(&pattern, "ann", nil) {
		t.Errorf("%s does not match ann after a timeout", pattern)
	}
}
