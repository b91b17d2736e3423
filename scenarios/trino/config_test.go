package trino

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/trino"
)

func readTestFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parseText(text string) (*dialect.ParseResult, error) {
	return readConfig([]dialect.File{{Path: "input", Text: []byte(text)}})
}

// exportEdited returns text in a form, after edit has changed its config.
func exportEdited(t *testing.T, text, form string, edit func(*trino.Config)) string {
	t.Helper()
	parsed, err := parseText(text)
	if err != nil {
		t.Fatal(err)
	}
	config := parsed.Config.(*trino.Config)
	edit(config)
	export, err := writeConfig(dialect.Target{Config: config, Original: parsed.Original}, form)
	if err != nil {
		t.Fatal(err)
	}
	reparsed, err := parseText(string(export.Files[0].Text))
	if err != nil {
		t.Fatalf("%v\n%s", err, export.Files[0].Text)
	}
	if diff := cmp.Diff(config, reparsed.Config); diff != "" {
		t.Errorf("the export changed the config (-before +after):\n%s", diff)
	}
	return string(export.Files[0].Text)
}

func TestSelectorsRouteQueries(t *testing.T) {
	for _, test := range []struct {
		file     string
		profile  model.Profile
		expected string
	}{
		{"a-flat.json", model.Profile{User: "svc_kiln_east", QueryGroup: "tillboard-7"}, "kilns"},
		{"a-flat.json", model.Profile{User: "svc_kiln2"}, "porch"},
		{"a-flat.json", model.Profile{User: "u", QueryGroup: "tillboard-7"}, "counters"},
		{"a-flat.json", model.Profile{User: "u", QueryGroup: "tillboard-7", Statement: model.CTAS}, "porch"},
		{"a-flat.json", model.Profile{User: "u", QueryGroup: "Tillboard"}, "porch"},
		{"a-flat.json", model.Profile{User: "u", ClientTags: []string{"rush", "till", "blue"}}, "counters"},
		{"a-flat.json", model.Profile{User: "u", ClientTags: []string{"till"}}, "porch"},
		{"b-per-user.json", model.Profile{User: "u", UserGroups: []string{"x", "press-night"}, QueryGroup: "market:figs"}, "orchard/presses"},
		{"b-per-user.json", model.Profile{User: "u", Class: "press-day"}, "orchard/pickers/u"},
		{"b-per-user.json", model.Profile{User: "u", Pool: "orchard.presses"}, "orchard/presses"},
		{"b-per-user.json", model.Profile{User: "u", QueryGroup: "market:figs"}, "orchard/stall-figs"},
		{"b-per-user.json", model.Profile{User: "ada.wren", QueryGroup: "market:figs-2"}, "orchard/pickers/ada.wren"},
	} {
		parsed, err := parseText(readTestFile(t, test.file))
		if err != nil || len(parsed.Warnings) > 0 {
			t.Fatalf("%s: %v %v", test.file, err, parsed)
		}
		if _, path := parsed.Config.(*trino.Config).RouteProfile(&test.profile); strings.Join(path, "/") != test.expected {
			t.Errorf("%s: %+v is routed to %q, expected %s", test.file, test.profile, path, test.expected)
		}
	}
}

const helmPrefix = "auth:\n  password: hunter2\nresourceGroups:\n  type: configmap\n  resourceGroupsConfig: |-\n    "

func wrapInHelm(json string) string {
	return helmPrefix + strings.ReplaceAll(strings.TrimSpace(json), "\n", "\n    ") + "\nworker:\n  replicas: 3\n"
}

func TestEveryErrorAndWarningIsListedAtItsLine(t *testing.T) {
	expected := map[diagnostic.Severity][]int{
		diagnostic.Error:   {22, 23, 29, 29, 35, 37, 44, 44, 47},
		diagnostic.Warning: {7, 11, 12, 13, 15, 26, 34, 43, 45, 47},
	}
	text := readTestFile(t, "c-mistakes.json")
	for lineOffset, input := range map[int]string{0: text, 5: wrapInHelm(text)} {
		_, err := parseText(input)
		diagnostics, _ := errors.AsType[diagnostic.List](err)
		actual := map[diagnostic.Severity][]int{}
		for _, d := range diagnostics {
			actual[d.Severity] = append(actual[d.Severity], d.Position.Line-lineOffset)
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s\n%v", diff, err)
		}
	}
}

func TestMalformedFilesAreErrors(t *testing.T) {
	valid := readTestFile(t, "a-flat.json")
	for text, expected := range map[string]string{
		valid[:200]:       "not valid JSON",
		valid + "}":       "text follows the JSON object",
		"[" + valid + "]": "must be a JSON object",
		strings.Replace(valid, `"kilns",`, `"kilns", // batch`, 1): "input:4: not valid JSON",
		strings.Replace(valid, `: 60`, `: [60]`, 1):                "must be a single value",
		strings.Replace(valid, `: 60`, `: 60, "maxQueued": 6`, 1):  "given twice",
		strings.Replace(valid, `["till", "rush"]`, `"till"`, 1):    "starts with [",
		strings.Replace(valid, `tillboard.*`, `[a-z&&[^b]]+`, 1):   "cannot evaluate &&",
		`{"rootGroups": {}, "selectors": []}`:                      "must be a list of objects",
		`{"rootGroups": ` + strings.Repeat("[", 200):               "nested deeper",
		"# {\"rootGroups\": []}\nresourceGroups: {}":               "no YAML string",
		wrapInHelm(valid) + "other: '{\"rootGroups\": []}'":        "several YAML strings",
	} {
		if _, err := parseText(text); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("actual %v, expected an error with %q", err, expected)
		}
	}
}

func TestExportChangesOnlyWhatWasChanged(t *testing.T) {
	flat := readTestFile(t, "a-flat.json")
	variants := strings.NewReplacer(`"hardConcurrencyLimit": 3`, `"maxRunning":3`, "24GB", "24576.0MB", "query_priority", "QUERY_PRIORITY", "\n", "\r\n", "  ", "\t")
	for name, test := range map[string]struct {
		original     string
		edit         func(*trino.Config)
		replacements []string
	}{
		"nothing":                {variants.Replace(flat), func(*trino.Config) {}, nil},
		"a value under an alias": {variants.Replace(flat), func(c *trino.Config) { c.Groups[0].HardConcurrencyLimit = 7 }, []string{`"maxRunning":3`, `"maxRunning":7`}},
		"a key added": {flat, func(c *trino.Config) { c.Groups[0].SchedulingPolicy = trino.Weighted },
			[]string{`"maxQueued": 60`, "\"maxQueued\": 60,\n      \"schedulingPolicy\": \"weighted\""}},
		"a key removed": {flat, func(c *trino.Config) { c.Groups[1].JMXExport = false }, []string{",\n      \"jmxExport\": true", ""}},
		"a selector added": {flat, func(c *trino.Config) {
			c.Selectors = slices.Insert(c.Selectors, 3, trino.Selector{User: new(`a\."b`), Group: "porch"})
		}, []string{`{ "group": "porch" }`, `{"user": "a\\.\"b", "group": "porch"},` + "\n    " + `{ "group": "porch" }`}},
		"a selector removed": {flat, func(c *trino.Config) { c.Selectors = c.Selectors[1:] }, []string{`{ "user": "svc_kiln(_[a-z]+)?", "group": "kilns" },` + "\n    ", ""}},
		"a child added": {flat, func(c *trino.Config) {
			c.Groups[0].Groups = []trino.Group{{Name: "x", SoftMemoryLimit: trino.FullMemory, HardConcurrencyLimit: 1}}
		}, []string{`"maxQueued": 60`, `"maxQueued": 60,
      "subGroups": [
        {
          "name": "x",
          "softMemoryLimit": "100%",
          "hardConcurrencyLimit": 1,
          "maxQueued": 0
        }
      ]`}},
	} {
		if diff := cmp.Diff(strings.NewReplacer(test.replacements...).Replace(test.original), exportEdited(t, test.original, importedForm, test.edit)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestHelmValuesKeepOnlyTheResourceGroups(t *testing.T) {
	text := strings.TrimSpace(readTestFile(t, "b-per-user.json"))
	edit := func(c *trino.Config) { c.Groups[0].MaxQueued = 301 }
	expected := "resourceGroups:\n  resourceGroupsConfig: |-\n    " + strings.NewReplacer("\n", "\n    ", "300", "301").Replace(text) + "\n"
	for _, values := range []string{wrapInHelm(text), "password: hunter2\nresourceGroups:\n  resourceGroupsConfig: " + configfile.QuoteJSON(text)} {
		if diff := cmp.Diff(expected, exportEdited(t, values, importedForm, edit)); diff != "" {
			t.Error(diff)
		}
	}
	if actual := exportEdited(t, wrapInHelm(text), jsonForm, edit); !strings.HasPrefix(actual, "{\n") {
		t.Errorf("not JSON:\n%s", actual)
	}
	if actual := exportEdited(t, text, helmForm, edit); !strings.HasPrefix(actual, helmHeader) {
		t.Errorf("not Helm values:\n%s", actual)
	}
}

func FuzzAcceptedConfigsExport(f *testing.F) {
	for _, name := range []string{"a-flat.json", "b-per-user.json", "c-mistakes.json"} {
		f.Add(readTestFile(f, name))
		f.Add(wrapInHelm(readTestFile(f, name)))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseText(text); err == nil {
			exportEdited(t, text, importedForm, func(c *trino.Config) { c.Groups[0].JMXExport = !c.Groups[0].JMXExport })
		}
	})
}
