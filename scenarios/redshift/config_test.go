package redshift_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/redshift"
)

func newFiles(path, text string) []dialect.File {
	return []dialect.File{{Path: path, Text: []byte(text)}}
}

func readSample(t testing.TB, name string) []dialect.File {
	t.Helper()
	files := vendortest.ReadSamples(t, name+"*")
	text, err := scenarios.ReadText("testdata/" + files[0].Path)
	if err != nil {
		t.Fatal(err)
	}
	return newFiles(files[0].Path, string(text))
}

func TestRedshiftSamplesParseAsExpected(t *testing.T) {
	const quotesWarning, spellingWarning = "without its quotes", "how AWS needs it spelt"
	for name, c := range map[string]struct {
		keys     string
		warnings []string
	}{
		"r01": {`short_query_queue = true, short_query_limit = "7s", queue = [
			{ name = "Night loads", slots = 3, memory_percent = 42, user_groups = ["loaders"], query_groups = ["nightly"] },
			{ name = "Boards", slots = 9, memory_percent = 36, timeout = "45s", user_groups = ["viz_*", "kiosk?"], user_group_wildcard = true, concurrency_scaling = "auto" },
			{ name = "Default queue", slots = 2, memory_percent = 22 }]`, []string{":17: max_execution_time = 45000: the timeout has no target"}},
		"r02": {`mode = "auto", short_query_queue = true, queue = [
			{ name = "tills", priority = "highest", user_roles = ["till_reader"], concurrency_scaling = "auto" },
			{ name = "research", priority = "low", query_groups = ["lab*"], query_group_wildcard = true, rule = [
				{ name = "sink_slow", predicate = "query_execution_time > 240", action = "change_query_priority", priority = "lowest" },
				{ name = "give_up", predicate = "query_queue_time > 900", action = "abort" }] }, {}]`, nil},
		"r03": {`queue = [{ slots = 11 }]`, nil},
		"r05": {`short_query_queue = true, queue = [
			{ name = "quick look", user_groups = ["pickers"], slots = 7, memory_percent = 21, timeout = "12s" },
			{ name = "long look", user_groups = ["pickers"], slots = 2, memory_percent = 48, timeout = "2700s" },
			{ slots = 4, memory_percent = 18 }]`, []string{":28: memory_percent_to_use = 18: 13% of memory is unallocated"}},
		"r06": {`queue = [{ name = "cranes", slots = 4, memory_percent = 58, user_groups = ["crane_*"], user_group_wildcard = true }, { slots = 6, memory_percent = 42 }]`,
			[]string{`:8: query_concurrency = "4"`, quotesWarning, quotesWarning, `:12: short_query_queue = "false"`}},
		"r09": {`max_concurrency_scaling_clusters = 2, queue = [
			{ name = "press", query_groups = ["press"], slots = 6, memory_percent = 66, concurrency_scaling = "auto" }, { slots = 2, memory_percent = 34 }]`,
			[]string{"default value of Burst and PressSlots"}},
		"r10": {`queue = [{ name = "feeds", slots = 4, memory_percent = 64, user_groups = ["feeders"] }, { name = "rest", slots = 6, memory_percent = 36 }]`,
			[]string{"read as query_concurrency", spellingWarning, spellingWarning, spellingWarning, spellingWarning}},
		"r11": {`mode = "auto", short_query_queue = true, queue = [{ name = "Default queue" }, { name = "kilns", priority = "high" }]`,
			[]string{"auto WLM has no slots", "unreachable", "read as auto WLM", "has no slots", "has no slots", "is last"}},
		"r13": {`mode = "serverless", queue = [
			{ name = "kiosks", user_roles = ["kiosk"], rule = [{ name = "cap", predicate = "query_execution_time > 35", action = "abort" }] }, { name = "others" }]`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			result := vendortest.AssertParsed(t, readSample(t, name), c.keys, c.warnings...)
			vendortest.AssertRoundTrip(t, result, "parameters")
			vendortest.AssertRoundTrip(t, result, "terraform")
		})
	}
}

func TestRedshiftSamplesAreRejectedWithEveryError(t *testing.T) {
	vendortest.AssertRejected(t, readSample(t, "r08"), ":9: var.mill_slots has no value", "describe-cluster-parameters")
	vendortest.AssertRejected(t, readSample(t, "r12"), `"north": another queue`, "1 to 50 slots", "52 slots", "112%", "26000")
	vendortest.AssertRejected(t, readSample(t, "r14"), "only auto WLM", `"abrot"`, "another rule has this name", "only some queues", "no target", "90 ms",
		"read as one predicate", "no target", "join_row_count", "query_cpu_time", "short_query_enabled")
}

func TestRedshiftWrapperFormatsAreParsed(t *testing.T) {
	const sevenSlotKeys = `queue = [{ slots = 7 }]`
	const groupFormat = "resource \"aws_redshift_parameter_group\" \"g\" {\nparameter {\nname = \"wlm_json_configuration\"\nvalue = %s\n}\n}\n"
	const templatePrefix = "Resources:\n G:\n  Type: AWS::Redshift::ClusterParameterGroup\n  Properties:\n" +
		"   Parameters:\n   - ParameterName: wlm_json_configuration\n     ParameterValue: "
	defaultValueWarnings := []string{"used the default value"}
	for name, c := range map[string]struct {
		files    []dialect.File
		keys     string
		warnings []string
	}{
		"describe-cluster-parameters": {files: newFiles("a.json", `{"Parameters":[{"ParameterName":"statement_timeout","ParameterValue":"60000"},
			{"ParameterName":"wlm_json_configuration","ParameterValue":"[{\"query_concurrency\":7}]","Source":"user"}]}`),
			keys: `statement_timeout = "1m", ` + sevenSlotKeys},
		"the value alone, still quoted": {files: newFiles("a.txt", `"[{\"query_concurrency\":7}]"`), keys: sevenSlotKeys},
		"the value, chosen by --query":  {files: newFiles("a.json", "[\n    "+`"[{\"query_concurrency\":7}]"]`), keys: sevenSlotKeys},
		"the default group":             {files: newFiles("a.json", `[{"auto_wlm":true}]`), keys: `mode = "auto", queue = [{}]`},
		"the SQA entry is not a queue": {files: newFiles("a.json", `[{"query_concurrency":7},{"short_query_queue":true,"max_execution_time":5000}]`),
			keys: `short_query_queue = true, short_query_limit = "5s", ` + sevenSlotKeys},
		"a group as a string": {files: newFiles("a.json", `[{"user_group":"a"},{}]`), keys: `queue = [{ user_groups = ["a"] }, {}]`},
		"Fn::Join":            {files: newFiles("a.yaml", templatePrefix+`!Join ["", ['[{"query_concurrency":', 7, '}]']]`), keys: sevenSlotKeys},
		"Sub with list":       {files: newFiles("a.yaml", templatePrefix+`!Sub ['[{"query_concurrency":${n}}]', {n: 7}]`), keys: sevenSlotKeys},
		"locals and arithmetic": {files: newFiles("a.tf", "locals {\nn = 3\nqueues = [for n in [local.n] : { query_concurrency = 2 * n + 1 }]\n}\n"+
			fmt.Sprintf(groupFormat, "jsonencode(local.queues)")), keys: sevenSlotKeys},
		"a variable's default": {files: newFiles("a.tf", "variable \"n\" { default = 7 }\n"+fmt.Sprintf(groupFormat,
			`"[{\"query_concurrency\":${var.n}}]"`)), keys: sevenSlotKeys, warnings: defaultValueWarnings},
		"tfvars over a default": {files: append(newFiles("a.tfvars", "n = 7"), newFiles("a.tf", "variable \"n\" { default = 2 }\n"+
			fmt.Sprintf(groupFormat, "jsonencode([{ query_concurrency = var.n }])"))...), keys: sevenSlotKeys},
		"only a variables file": {files: newFiles("variables.tf", "variable \"region\" {}\n"+
			"variable \"queues\" {\ndefault = <<X\n[{\"query_concurrency\": 7}]\nX\n}\n"),
			keys: sevenSlotKeys, warnings: defaultValueWarnings},
		"only a tfvars file": {files: newFiles("a.tfvars", `wlm_json_configuration = "[{\"query_concurrency\":7}]"`), keys: sevenSlotKeys},
		"a module's argument": {files: newFiles("a.tf",
			"module \"m\" {\nvpc = aws_vpc.a.id\nwlm_json_configuration = jsonencode([{ query_concurrency = 7 }])\n}\n"), keys: sevenSlotKeys},
		"a workgroup": {files: newFiles("a.json", `{"workgroup":{"baseCapacity":32,"configParameters":[{"parameterKey":"wlm_json_configuration","parameterValue":"[{\"name\":\"a\"}]"}]}}`),
			keys: `mode = "serverless", serverless = { base_rpu = 32 }, queue = [{ name = "a" }]`},
	} {
		t.Run(name, func(t *testing.T) { vendortest.AssertParsed(t, c.files, c.keys, c.warnings...) })
	}
}

func TestRedshiftRejectsAmbiguousInput(t *testing.T) {
	const hint = "does not guess"
	formatParameterGroup := func(value string) string {
		return "parameter {\nname = \"wlm_json_configuration\"\nvalue = " + value + "\n}\n"
	}
	exponentialLocals := "locals {\na0 = \"xxxxxxxx\"\n"
	for i := range 40 {
		exponentialLocals += fmt.Sprintf("a%d = \"${local.a%d}${local.a%[2]d}\"\n", i+1, i)
	}
	vendortest.AssertRejected(t, newFiles("a.json", `[{"query_concurency":7}]`), `did you mean "query_concurrency"`)
	vendortest.AssertRejected(t, newFiles("a.json", `[{"name":"a","slots":7}]`), "slots = 7: unknown key")
	vendortest.AssertRejected(t, newFiles("a.json", `[{"query_concurrency":7,"query_concurrency":8}]`), "given twice")
	vendortest.AssertRejected(t, newFiles("a.json", "[{\"query_concurrency\":7},\n]"), "a.json:1: not valid JSON")
	vendortest.AssertRejected(t, newFiles("a.json", `[{"query_concurrency":7.5}]`), "whole number")
	vendortest.AssertRejected(t, newFiles("a.json", "// prod\n"+`[{"query_concurrency":7}]`), "a.json:1: not valid JSON")
	vendortest.AssertRejected(t, newFiles("a.json", `[]`), "no queue")
	vendortest.AssertRejected(t, newFiles("a.json", `{"Parameters":[]}`), "no wlm_json_configuration")
	vendortest.AssertRejected(t, newFiles("a.json", strings.Repeat(`{"a":`, 200)+"1"+strings.Repeat("}", 200)), "nested deeper")
	vendortest.AssertRejected(t, newFiles("a.tf", formatParameterGroup(`file("wlm.json")`)), ":3: file()", hint)
	vendortest.AssertRejected(t, newFiles("a.tf", formatParameterGroup("local.a")+"locals {\na = \"x${local.a}\"\n}\n"), "refers to itself", hint)
	vendortest.AssertRejected(t, newFiles("a.tf", formatParameterGroup("local.a40")+exponentialLocals+"}\n"), "too large", hint)
	vendortest.AssertRejected(t, newFiles("a.tf", formatParameterGroup(`"[{}]"`)+formatParameterGroup(`"[{},{}]"`)), "a second WLM config")
	vendortest.AssertRejected(t, newFiles("a.yaml", "- ParameterName: wlm_json_configuration\n  ParameterValue: !Sub '[{\"query_concurrency\":${N}}]'"), ":2: N has no default", hint)
	vendortest.AssertRejected(t, newFiles("a.yaml", "- ParameterName: wlm_json_configuration\n  ParameterValue: !If [C, a, b]"), "Fn::If", hint)
}

func newConfigGenerator() *rapid.Generator[*redshift.Config] {
	names := rapid.SliceOfN(rapid.OneOf(rapid.StringMatching(`[\x00-~é日]{1,8}`), rapid.SampledFrom([]string{"a*", "${x}", "$${x}", "%{x}", `it's "\b"`})), 1, 3)
	return rapid.Custom(func(t *rapid.T) *redshift.Config {
		drawBool := func() bool { return rapid.Bool().Draw(t, "bool") }
		drawCount := func(maximum int) int { return rapid.IntRange(1, maximum).Draw(t, "count") }
		c := &redshift.Config{Mode: redshift.Mode(drawCount(3) - 1), Queues: make([]redshift.Queue, drawCount(redshift.MaxQueues))}
		isProvisioned, hasMemoryPercents := c.Mode != redshift.Serverless, drawBool()
		if c.ShortQueryQueue = isProvisioned && drawBool(); c.ShortQueryQueue {
			c.ShortQueryLimit, c.StatementTimeout = model.Time(drawCount(21)-1)*model.Second, model.Time(drawCount(1e7))*model.Millisecond
			c.MaxScalingClusters = new(drawCount(11) - 1)
		}
		metrics := redshift.ServerlessMetrics
		if isProvisioned {
			metrics = model.MetricNames
		}
		for i := range c.Queues {
			q := &c.Queues[i]
			if i < len(c.Queues)-1 {
				q.Name, q.QueryGroups, q.QueryGroupWildcard, q.UserRoles = fmt.Sprint("q ", i), names.Draw(t, "labels"), drawBool(), names.Draw(t, "roles")
				if isProvisioned {
					q.UserGroups, q.UserGroupWildcard, q.ConcurrencyScaling = names.Draw(t, "groups"), drawBool(), redshift.ScalingMode(drawCount(2)-1)
				}
			}
			if !isProvisioned {
				q.Name = fmt.Sprint("q ", i)
			}
			rule := redshift.Rule{Name: fmt.Sprint("r", i), Action: redshift.Abort, Predicates: []redshift.Predicate{
				{Metric: rapid.SampledFrom(metrics).Draw(t, "metric"), Operator: ">", Value: float64(drawCount(400)) / 4},
			}}
			switch {
			case c.Mode == redshift.Auto:
				q.Priority, rule.Action, rule.Priority = redshift.Priority(drawCount(5)-3), redshift.ChangePriority, new(redshift.Low)
				rule.Predicates = append(rule.Predicates, redshift.Predicate{Metric: redshift.QueryPriority, Operator: "=", Value: float64(redshift.High)})
			case c.Mode == redshift.Manual && hasMemoryPercents:
				q.Slots, q.MemoryPercent, q.Timeout = new(drawCount(6)), new(drawCount(12)), model.Time(drawCount(1e6))*model.Millisecond
			}
			if drawBool() {
				q.Rules = []redshift.Rule{rule}
			}
		}
		return c
	})
}

func TestRedshiftRoundTrip(t *testing.T) {
	for seed := range 50 {
		c := newConfigGenerator().Example(seed)
		for _, form := range []string{"parameters", "terraform", "cloudformation", "cli", "json"} {
			if form == "json" {
				c.StatementTimeout, c.MaxScalingClusters = 0, nil // parameters of their own
			}
			vendortest.AssertRoundTrip(t, &dialect.ParseResult{Engine: "redshift", Config: c}, form)
		}
	}
}

func TestRedshiftCommandPassesNamesThroughAShellAsText(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("no shell on the PATH")
	}
	c := vendortest.ParseConfig(t, "redshift", `queue = [{ user_groups = ["it's $(echo x) \\ \"y\""] }, {}]`)
	script := "PARAMETER_GROUP=g; aws() { printf %s \"$6\"; }\n" + string(vendortest.MustWriteConfig(t, c, "cli").Files[0].Text)
	parameters, err := exec.CommandContext(t.Context(), "sh", "-c", script).Output()
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(c, vendortest.MustReadConfig(t, newFiles("a.json", string(parameters))...).Config); diff != "" {
		t.Error(diff)
	}
}

func TestRedshiftExportConformsToAWSGrammar(t *testing.T) {
	export := vendortest.MustWriteConfig(t, vendortest.ParseConfig(t, "redshift", `queue = [
		{ name = "a-b", user_groups = ["a"], memory_percent = 40, timeout = "100us" }, { name = "a/b", user_groups = ["b"] }]`), "")
	expected := vendortest.ParseConfig(t, "redshift", `queue = [
		{ name = "a_b", user_groups = ["a"], memory_percent = 40, timeout = "1ms" }, { name = "a_b_2", memory_percent = 60 }]`)
	if diff := cmp.Diff(expected, vendortest.MustReadConfig(t, export.Files...).Config); diff != "" {
		t.Error(diff)
	}
	vendortest.AssertLines(t, export.Notes, []string{"groups and roles are left out", `"a_b"`, `"a_b_2"`, "only the WLM part", "A reboot is needed to"})
	oversizedConfig := vendortest.ParseConfig(t, "redshift", `queue = [{ user_groups = ["`+strings.Repeat("g", 8000)+`"] }, {}]`)
	if _, err := scenarios.ExportConfig(dialect.Target{Config: oversizedConfig}, ""); err == nil || !strings.Contains(err.Error(), "AWS takes 8000") {
		t.Errorf("a config over AWS's length limit returned %v, expected an error with the limit", err)
	}
}

func TestRedshiftRebootRules(t *testing.T) {
	const manual, auto = `queue = [{ user_groups = ["a"] }, {}]`, `mode = "auto", queue = [{}]`
	for _, c := range []struct{ baselineKeys, keys, expectedNote string }{
		{manual, `short_query_queue = true, queue = [{ user_groups = ["a"], slots = 9, timeout = "1m", concurrency_scaling = "auto" }, {}]`, "needs no reboot"},
		{manual, `queue = [{ user_groups = ["b"] }, {}]`, "needs a reboot, for the groups"},
		{manual, `queue = [{ user_groups = ["a"], user_group_wildcard = true }, {}]`, "needs a reboot, for the groups"},
		{manual, `queue = [{}]`, "needs a reboot, for going from 2 to 1 queue"},
		{manual, `max_concurrency_scaling_clusters = 2, ` + manual, "needs a reboot, for the change of max_concurrency_scaling_clusters"},
		{manual, auto, "needs a reboot, for the switch"},
		{auto, `mode = "auto", queue = [{ user_groups = ["a"], priority = "high" }, {}]`, "needs no reboot"},
	} {
		baseline, config := vendortest.ParseConfig(t, "redshift", c.baselineKeys), vendortest.ParseConfig(t, "redshift", c.keys)
		export := vendortest.MustExportTarget(t, dialect.Target{Baseline: baseline, Config: config}, "")
		vendortest.AssertLines(t, export.Notes[len(export.Notes)-2:], []string{c.expectedNote, "To roll back"})
	}
}

func FuzzRedshift(f *testing.F) {
	for _, sample := range vendortest.ReadSamples(f, "*") {
		f.Add(sample.Text, strings.HasSuffix(sample.Path, ".tf"))
	}
	f.Fuzz(func(t *testing.T, text []byte, isTerraform bool) {
		path := "a"
		if isTerraform {
			path = "a.tf"
		}
		vendortest.AssertExportable(t, dialect.File{Path: path, Text: text})
	})
}
