package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/redshift"
)

const parentScenario = `cluster = { node_type = "ra3.4xlarge", nodes = 4 }
[[config]]
name = "current"
short_query_queue = true
queue = [
  { name = "etl", user_groups = ["etl"], slots = 2, timeout = "90s" },
  { name = "rest", slots = 5 },
]
[[config]]
name = "child"
`

func parseChild(t *testing.T, child string) (*scenarios.Scenario, error) {
	t.Helper()
	return scenarios.ParseScenario(t.Context(), "s.toml", []byte(parentScenario+child), scenarios.Overrides{})
}

func formatDiff(changes []scenarios.SettingChange) string {
	var parts []string
	for _, change := range changes {
		parts = append(parts, fmt.Sprintf("%s=%s", change.Key, change.Value))
	}
	return strings.Join(parts, " ")
}

func TestExtendsChangesOnlyTheSpecifiedSettings(t *testing.T) {
	for child, expected := range map[string]string{
		``:                          "",
		`short_query_queue = false`: "short_query_queue=",
		`cluster = { nodes = 8 }`:   "nodes=8",
		`queue = [{ name = "ETL", slots = 3 }, { name = "default", slots = 9 }]`: "etl.slots=3 rest.slots=9",
		`queue = [{ name = "etl", remove = true }]`:                              "etl.user_groups= etl.slots= etl.timeout=",
		`queue = [{ name = "bi", user_groups = ["bi"] }]`:                        `bi.user_groups=["bi"]`,
		`mode = "auto"`: `etl.slots= etl.timeout= rest.slots= mode="auto" etl.timeout_of_queue_1.predicate=["query_execution_time > 90"] etl.timeout_of_queue_1.action="abort"`,
	} {
		s, err := parseChild(t, "extends = 'current'\n"+child)
		if err != nil {
			t.Fatalf("%s: %v", child, err)
		}
		if actual := formatDiff(scenarios.DiffConfigs(s.Candidates[0], s.Candidates[1])); actual != expected {
			t.Errorf("%s: changed %s, expected %s", child, actual, expected)
		}
		if text := string(scenarios.EncodeConfig(s.File.Configs[1])); strings.LastIndex(text, "[[config.queue]]") > strings.Index(text, `"rest"`) {
			t.Errorf("%s: the default queue is not last:\n%s", child, text)
		}
	}
}

func TestExtendsErrorsNameTheLineAndTheFix(t *testing.T) {
	for child, expected := range map[string]string{
		"extends = 'curent'": `s.toml:11: config.extends = "curent": no config has this name; did you mean "current"?`,
		"extends = 'other'\n[[config]]\nname = 'other'\nextends = 'child'":  `"child" extends "other" extends "child"`,
		"extends = 'current'\nengine = 'vertica'":                           `s.toml:12: config.engine = "vertica"`,
		"extends = 'current'\nqueue = [{ name = 'etll', remove = true }]":   `did you mean "etl"?`,
		"extends = 'current'\n[[config.queue]]\nname = 'rest'\nslots = 500": "s.toml:14: config.queue.slots = 500",
	} {
		if _, err := parseChild(t, child); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual %v, expected %s", child, err, expected)
		}
	}
}

func TestModeSettingConvertsBetweenAllModes(t *testing.T) {
	modes := []string{"manual", "auto", "serverless"}
	for _, from := range modes {
		s, err := parseChild(t, fmt.Sprintf("extends = 'current'\nmode = %q", from))
		if err != nil {
			t.Fatal(err)
		}
		for _, to := range modes {
			converted, err := s.ApplySettings(t.Context(), 1, []scenarios.Setting{{Key: "mode", Value: to}})
			if err != nil {
				t.Fatalf("%s to %s: %v", from, to, err)
			}
			if actual := converted.Candidates[1].Config.(*redshift.Config).Mode; actual.String() != to {
				t.Errorf("%s to %s: the mode is %v", from, to, actual)
			}
			if text := string(scenarios.EncodeConfig(converted.File.Configs[1])); !strings.Contains(text, "> 90") && !strings.Contains(text, "timeout = ") {
				t.Errorf("%s to %s lost the 90 s limit:\n%s", from, to, text)
			}
		}
	}
}

func TestAPoolIsOneMemberUnderEachOfItsNames(t *testing.T) {
	s := vendortest.MustParseScenario(t, `cluster = { nodes = 2, cores = 8, memory = "64GiB" }
config = [
  { name = "a", engine = "impala", pool = [{ name = "root.etl", max_running = 2 }, { name = "root.old" }] },
  { name = "b", extends = "a", pool = [{ name = "etl", max_running = 3 }, { name = "old", remove = true }] },
  { name = "c", engine = "impala", pool = [{ name = "etl", max_running = 3 }] },
]`)
	for _, c := range s.Candidates[1:] {
		if actual, expected := formatDiff(scenarios.DiffConfigs(s.Candidates[0], c)), "root.etl.max_running=3 root.old.name="; actual != expected {
			t.Errorf("%s changed %s, expected %s", c.Name, actual, expected)
		}
	}
	if keys, err := scenarios.ResolveConfigKey(s.Candidates[0], "pool.etl.max_running"); fmt.Sprint(keys) != "[root.etl.max_running]" {
		t.Errorf("pool.etl.max_running resolves to %v with error %v, expected root.etl.max_running", keys, err)
	}
}

func TestOnlyTheWarningsOfSelectedConfigsAreRetained(t *testing.T) {
	for name, expected := range map[string]bool{"current": false, "child": true, "grandchild": true} {
		s, err := parseChild(t, "extends = 'current'\nqueue = [{ name = 'etll', user_groups = ['x'] }]\n[[config]]\nname = 'grandchild'\nextends = 'child'")
		if err != nil {
			t.Fatal(err)
		}
		s.RetainConfigWarnings([]string{name})
		if lines := s.Warnings.FormatLines(); strings.Contains(fmt.Sprint(lines), "this adds a queue") != expected {
			t.Errorf("the warnings for %s are %q, expected a warning of an added queue: %t", name, lines, expected)
		}
	}
}
