package servertest

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/trino"
)

// validationPath has a line for each config: its name, and whether Trino accepted or refused it.
const validationPath = "testdata/validation.txt"

const validConfig = `{"cpuQuotaPeriod": "1h", "rootGroups": [
{"name": "r", "softMemoryLimit": "90%", "hardConcurrencyLimit": 9, "maxQueued": 99, "schedulingPolicy": "weighted", "subGroups": [
  {"name": "a", "softMemoryLimit": "8GB", "hardConcurrencyLimit": 4, "maxQueued": 10, "schedulingWeight": 3, "softCpuLimit": "5m", "hardCpuLimit": "9m"},
  {"name": "b-${team}", "softMemoryLimit": "10%", "hardConcurrencyLimit": 2, "maxQueued": 20, "schedulingWeight": 1}]}],
"selectors": [{"user": "x", "queryType": "SELECT", "group": "r.a"}, {"source": "(?<team>.+)", "group": "r.b-${team}"}]}`

// configEdits are replacements in validConfig, as pairs of old and new text.
var configEdits = map[string][]string{
	"unchanged":                   {},
	"alias_max_running":           {`"hardConcurrencyLimit": 4`, `"maxRunning": 4`},
	"no_max_queued":               {`"maxQueued": 10, `, ``},
	"no_weights":                  {`"schedulingWeight": 3, `, ``, `, "schedulingWeight": 1`, ``},
	"weights_with_no_policy":      {`"schedulingPolicy": "weighted", `, ``},
	"policy_in_upper_case":        {`"weighted"`, `"WEIGHTED_FAIR"`},
	"query_type_in_lower_case":    {`"SELECT"`, `"select"`},
	"fractional_percentage":       {`"10%"`, `"12.5%"`},
	"quoted_integer":              {`"maxQueued": 10`, `"maxQueued": "10"`},
	"child_above_parent":          {`"hardConcurrencyLimit": 4`, `"hardConcurrencyLimit": 40`},
	"selector_names_parent":       {`"r.a"`, `"r"`},
	"zero_concurrency":            {`"hardConcurrencyLimit": 4`, `"hardConcurrencyLimit": 0`},
	"look_around":                 {`"x"`, `"(?!etl).*(?<!_bot)"`},
	"capture_with_look_ahead":     {`"(?<team>.+)"`, `"(?!cli)(?<team>.+)"`},
	"unclosed_look_ahead":         {`"x"`, `"(?!etl.*"`},
	"unknown_key":                 {`"maxQueued": 10`, `"maxQueuedQueries": 10`},
	"unknown_top_level_key":       {`"cpuQuotaPeriod"`, `"comment": "x", "cpuQuotaPeriod"`},
	"unknown_selector_key":        {`"user"`, `"users"`},
	"duplicate_sibling":           {`"b-${team}"`, `"a"`, `"r.b-${team}"`, `"r.a"`},
	"empty_name":                  {`"b-${team}"`, `""`, `"r.b-${team}"`, `"r.a"`},
	"dot_in_name":                 {`"b-${team}"`, `"b.c"`, `"r.b-${team}"`, `"r.a"`},
	"stray_dollar_in_name":        {`"b-${team}"`, `"$USER"`, `"r.b-${team}"`, `"r.a"`},
	"no_concurrency_limit":        {`"hardConcurrencyLimit": 4, `, ``},
	"negative_concurrency":        {`"hardConcurrencyLimit": 4`, `"hardConcurrencyLimit": -1`},
	"negative_max_queued":         {`"maxQueued": 10`, `"maxQueued": -1`},
	"soft_above_hard_concurrency": {`"maxQueued": 10`, `"maxQueued": 10, "softConcurrencyLimit": 5`},
	"size_without_b":              {`"8GB"`, `"8G"`},
	"size_in_gib":                 {`"8GB"`, `"8GiB"`},
	"duration_in_min":             {`"5m"`, `"5min"`},
	"no_quota_period":             {`"cpuQuotaPeriod": "1h", `, ``},
	"soft_cpu_alone":              {`, "hardCpuLimit": "9m"`, ``},
	"soft_above_hard_cpu":         {`"5m"`, `"15m"`},
	"unknown_policy":              {`"weighted"`, `"weight"`},
	"weights_on_some":             {`"schedulingWeight": 3, `, ``},
	"weights_under_fair":          {`"weighted"`, `"fair"`},
	"weights_under_priority":      {`"weighted"`, `"query_priority"`},
	"invalid_pattern":             {`"x"`, `"*x"`},
	"underscore_in_capture":       {`"x"`, `"(?<a_b>x)"`},
	"unknown_query_type":          {`"SELECT"`, `"SHOW"`},
	"unknown_group":               {`"r.a"`, `"r.c"`},
	"undefined_variable":          {`"(?<team>.+)"`, `".+"`},
	"variable_from_user_group":    {`"source"`, `"userGroup"`},
	"variable_defined_twice":      {`"source"`, `"user": "(?<team>.+)", "source"`},
	"no_selector_group":           {`, "group": "r.a"`, ``},
	"no_selectors":                {`{"user": "x", "queryType": "SELECT", "group": "r.a"}, {"source": "(?<team>.+)", "group": "r.b-${team}"}`, ``},
	"null_selectors":              {`[{"user": "x", "queryType": "SELECT", "group": "r.a"}, {"source": "(?<team>.+)", "group": "r.b-${team}"}]`, `null`},
	"trailing_comma":              {`"schedulingWeight": 1}`, `"schedulingWeight": 1,}`},
}

// listValidationConfigs returns the edited configs, and exports that patch an original and that have none.
func listValidationConfigs(t *testing.T) map[string][]byte {
	configs := map[string][]byte{}
	for name, pairs := range configEdits {
		configs[name] = []byte(strings.NewReplacer(pairs...).Replace(validConfig))
	}
	config, err := parseConfig([]byte(validConfig))
	requireSuccess(t, err)
	config.CPUQuotaPeriod = 1500 * model.Millisecond
	config.Groups = append(config.Groups, trino.Group{
		Name: "new", HardConcurrencyLimit: 3, SoftConcurrencyLimit: new(2), JMXExport: true, HardCPULimit: new(90 * model.Second),
		SoftMemoryLimit: trino.MemoryLimit{IsSet: true, Size: 1536 * model.KiB}, Groups: []trino.Group{newGroup("${USER}", 1, 0)},
	})
	config.Selectors = append(config.Selectors, trino.Selector{
		UserGroup: new(`a\.b`), ClientTags: []string{"t"}, ResourceEstimate: `{"cpuTime": {"max": "5m"}}`, Group: "new.${USER}",
	})
	for name, originals := range map[string][]dialect.File{"export": nil, "export_of_original": {{Path: "a.json", Text: []byte(validConfig)}}} {
		export, err := scenarios.ExportConfig(dialect.Target{Config: config, Original: originals}, "")
		requireSuccess(t, err)
		configs[name] = export.Files[0].Text
	}
	return configs
}

func assertSameValidity(t *testing.T) {
	recordedResults := readRecordedResults(t, validationPath)
	for name, text := range listValidationConfigs(t) {
		actual := "accepted"
		_, err := parseConfig(text)
		if err != nil {
			actual = "refused"
		}
		if !slices.Equal(recordedResults[name], []string{actual}) {
			t.Errorf("%s: Trino %v it, but wlmsim %s it: %v", name, recordedResults[name], actual, err)
		}
	}
}

func TestCheckMatchesRecordedServerValidation(t *testing.T) { assertSameValidity(t) }

// TestServerValidation runs the server's start-up validation on every config in one JVM, since a start for each would
// take half an hour.
func TestServerValidation(t *testing.T) {
	trinoInstallation, configs, directory := findInstallation(t), listValidationConfigs(t), t.TempDir()
	classPath := filepath.Join(trinoInstallation.serverDirectory, "plugin", "resource-group-managers", "*") +
		string(filepath.ListSeparator) + filepath.Join(trinoInstallation.serverDirectory, "lib", "*")
	names, arguments := slices.Sorted(maps.Keys(configs)), []string{"-XX:TieredStopAtLevel=1", "-cp", classPath, "testdata/LoadConfigs.java"}
	for _, name := range names {
		writeFile(t, filepath.Join(directory, name), configs[name])
		arguments = append(arguments, filepath.Join(directory, name))
	}
	if output, err := exec.CommandContext(t.Context(), trinoInstallation.javaPath, arguments...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	text := "# Whether Trino's resource group manager starts with each config. Written by make test-trino-conformance.\n"
	for _, name := range names {
		result, err := os.ReadFile(filepath.Join(directory, name+".result"))
		requireSuccess(t, err)
		text += fmt.Sprintf("%s %s\n", name, result)
	}
	writeFile(t, validationPath, []byte(text))
	assertSameValidity(t)
}
