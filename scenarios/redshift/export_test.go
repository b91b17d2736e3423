package redshift_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/redshift"
)

func exportChange(t *testing.T, original []dialect.File, config *redshift.Config, form string) *dialect.Export {
	t.Helper()
	return vendortest.MustExportTarget(t, dialect.Target{Name: "new", Config: config, Original: original}, form)
}

func joinFiles(files []dialect.File) (text string) {
	for _, file := range files {
		text += string(file.Text)
	}
	return text
}

func assertContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in\n%s", part, text)
		}
	}
}

// readValidSamples parses each valid config in testdata, and in the shared inputs and cases if they exist.
func readValidSamples(t *testing.T) []vendortest.Sample {
	t.Helper()
	return vendortest.ParseValidSamples(t, 9,
		"../../../shared/inputs/redshift/*", "../../../shared/cases/redshift/*", "../../../shared/cases/reports/redshift-*/*")
}

func TestUnchangedExportIsByteIdentical(t *testing.T) {
	for _, sample := range readValidSamples(t) {
		actual := exportChange(t, sample.Original, sample.Config.(*redshift.Config), "").Files
		expected := sample.Original
		if text, err := scenarios.ReadText(sample.Path); err == nil && len(actual) == 1 && sample.Cluster.Nodes == 0 {
			expected = newFiles(filepath.Base(sample.Path), string(text))
		}
		if diff := cmp.Diff(expected, actual); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", sample.Path, diff)
		}
	}
}

func TestAnyChangeAppliesToAnyOriginal(t *testing.T) {
	for _, sample := range readValidSamples(t) {
		checkedCount := 0
		for seed := range 12 {
			config := newConfigGenerator().Example(seed)
			if (config.Mode == redshift.Serverless) != (sample.Config.(*redshift.Config).Mode == redshift.Serverless) {
				continue
			}
			export := exportChange(t, sample.Original, config, "")
			actual := vendortest.MustReadConfig(t, export.Files...).Config.(*redshift.Config)
			if slices.ContainsFunc(export.Notes, func(note string) bool { return strings.Contains(note, "outside this file") }) {
				actual.StatementTimeout, actual.MaxScalingClusters = config.StatementTimeout, config.MaxScalingClusters
			}
			actual.Serverless = config.Serverless
			actual.MaxScalingClusters, config.MaxScalingClusters = new(actual.GetMaxScalingClusters()), new(config.GetMaxScalingClusters())
			if diff := cmp.Diff(config.WithDefaultNames(), actual.WithDefaultNames()); diff != "" {
				t.Fatalf("%s with seed %d (-expected +actual):\n%s\n%s", sample.Path, seed, diff, export.Files)
			}
			checkedCount++
		}
		if checkedCount == 0 {
			t.Errorf("%s: no generated config has a compatible mode", sample.Path)
		}
	}
}

const terraformGroup = `# Production.
resource "aws_redshift_parameter_group" "prod" {
  name   = "prod"
  family = "redshift-2.0"
  tags   = { team = "data" }
  parameter {
    name  = "require_ssl"
    value = "true"
  }
  parameter {
    name  = "statement_timeout"
    value = "60000"
  }
  parameter {
    name = "wlm_json_configuration"
    value = jsonencode([
      {
        name               = "etl-queue" # nightly loads
        user_group         = local.loaders
        query_concurrency  = 3
        max_execution_time = 50000
      },
      { query_concurrency = 2 },
    ])
  }
}
`

const terraformLocals = "locals {\n  loaders = [\"etl\"]\n}\n"

func TestTerraformExportEditsOnlyWhatChanged(t *testing.T) {
	result := vendortest.MustReadConfig(t, newFiles("main.tf", terraformGroup+terraformLocals)...)
	config := result.Config.(*redshift.Config)
	config.StatementTimeout, config.Queues[0].Slots, config.Queues[0].Timeout, config.Queues[0].ConcurrencyScaling = 0, new(4), 0, redshift.ScalingAuto
	expected := strings.NewReplacer(`"60000"`, `"0"`, "= 3", "= 4", "max_execution_time = 50000", `concurrency_scaling = "auto"`).Replace(terraformGroup)
	export := exportChange(t, result.Original, config, "terraform")
	if diff := cmp.Diff(expected+terraformLocals, joinFiles(export.Files)); diff != "" {
		t.Error(diff)
	}
	vendortest.AssertLines(t, export.Notes, []string{"needs a reboot, for the change of statement_timeout", "To roll back"})

	export = exportChange(t, result.Original, config, "cli")
	assertContains(t, joinFiles(export.Files), "--parameter-group-name prod ", `"ApplyType":"dynamic"`, `"require_ssl"`, "etl-queue",
		`"statement_timeout","ParameterValue":"0"`)
	rollback := exportChange(t, result.Original, config, "rollback").Files
	if restored := vendortest.MustReadConfig(t, rollback...).Config.(*redshift.Config); restored.StatementTimeout != model.Minute || *restored.Queues[0].Slots != 3 {
		t.Errorf("the rollback does not restore the baseline:\n%s", rollback)
	}
}

func TestOriginalContainsNoCredentialOrUnrelatedResource(t *testing.T) {
	const template = "Parameters:\n  Pass: {Type: String, Default: MARKER}\nResources:\n  C:\n    Type: AWS::Redshift::Cluster\n    Properties:\n" +
		"      MasterUserPassword: !Ref Pass\n  # The queues.\n  G:\n    Type: AWS::Redshift::ClusterParameterGroup\n    Properties:\n      Parameters:\n" +
		"      - ParameterName: wlm_json_configuration\n        ParameterValue: '[{\"query_concurrency\":7}]'\nOutputs:\n  O: {Value: MARKER}\n"
	const parameters = `[{"ParameterName":"wlm_json_configuration","ParameterValue":"[{\"query_concurrency\":7}]"}]`
	for retainedText, files := range map[string][]dialect.File{
		"# nightly loads": slices.Concat(newFiles("terraform.tfvars", `key = "MARKER"`), newFiles("main.tf", terraformGroup+
			"locals {\n  loaders = [\"etl\"]\n  other = \"MARKER\"\n}\nresource \"aws_redshift_cluster\" \"c\" {\n  master_password = \"MARKER\"\n}\n")),
		"module \"m\"":  newFiles("a.tf", "module \"m\" {\nadmin = \"MARKER\"\nwlm_json_configuration = jsonencode([{ query_concurrency = 7 }])\n}\n"),
		"ParameterName": newFiles("a.tfvars", `db = { password = "MARKER", wlm_json_configuration = "[{\"query_concurrency\":7}]" }`),
		"# The queues.": newFiles("a.yaml", template),
		"ClusterParameterGroup": newFiles("a.json", `{"Resources":{"B":{"Type":"MARKER"},"G":{"Type":"AWS::Redshift::ClusterParameterGroup",`+
			`"Properties":{"Parameters":`+parameters+`}}},"Outputs":{"O":"MARKER"}}`),
		"query_concurrency": newFiles("state.json", `{"admin":"MARKER","group":`+parameters+`}`),
		"-name g":           newFiles("a.sh", "export KEY=MARKER\naws redshift modify-cluster-parameter-group --parameter-group-name g \\\n --parameters '"+parameters+"'\necho MARKER\n"),
	} {
		text := joinFiles(vendortest.MustReadConfig(t, files...).Original)
		if strings.Contains(text, "MARKER") {
			t.Errorf("Original contains MARKER:\n%s", text)
		}
		assertContains(t, text, retainedText)
	}
}

func TestTerraformFileIsFollowedOnlyInsideItsDirectory(t *testing.T) {
	root := t.TempDir()
	vendortest.WriteFile(t, root, "outside.json", `[{"query_concurrency": 9}]`)
	vendortest.WriteFile(t, root, "module/wlm/queues.json", `[{"query_concurrency": 7}]`)
	newFileCallConfig := func(name string) []dialect.File {
		return newFiles(filepath.Join(root, "module/main.tf"), "parameter {\nname = \"wlm_json_configuration\"\nvalue = file(\"${path.module}/"+name+"\")\n}\n")
	}
	vendortest.AssertRejected(t, newFileCallConfig("../outside.json"), "file() does not name", "does not guess")
	result := vendortest.AssertParsed(t, newFileCallConfig("wlm/queues.json"), `queue = [{ slots = 7 }]`)
	config := result.Config.(*redshift.Config)
	config.Queues[0].Slots = new(8)
	assertContains(t, joinFiles(exportChange(t, result.Original, config, "").Files), `file("${path.module}/wlm/queues.json")`, `[{"query_concurrency": 8}]`)
}

func TestExportWithoutOriginalIsNotAWholeResource(t *testing.T) {
	export := vendortest.MustWriteConfig(t, vendortest.ParseConfig(t, "redshift", `queue = [{ slots = 3 }]`), "terraform")
	if text := joinFiles(export.Files); strings.Contains(text, "resource") || !strings.Contains(text, "only the WLM part") {
		t.Errorf("expected only parameter blocks under a comment, actual:\n%s", text)
	}
}

func TestWorkgroupExportEnablesQueuesOnlyIfItHasThem(t *testing.T) {
	export := vendortest.MustWriteConfig(t, vendortest.ParseConfig(t, "redshift", `mode = "serverless", serverless = { base_rpu = 32 }`), "cli")
	if text := joinFiles(export.Files); strings.Contains(text, "wlm_json") || !strings.Contains(text, "--base-capacity 32") {
		t.Errorf("expected only the capacity, actual:\n%s", text)
	}
	export = vendortest.MustWriteConfig(t, vendortest.ParseConfig(t, "redshift", `mode = "serverless", queue = [{ user_roles = "a" }]`), "cli")
	assertContains(t, joinFiles(export.Files), `Queue 1`)
	assertContains(t, strings.Join(export.Notes, " "), "restarts its database", "cannot be undone")
}

func TestDefaultsAndWorkgroupsAreRead(t *testing.T) {
	const defaultKeys = `mode = "auto", short_query_queue = true, queue = [{}]`
	const group = "resource \"aws_redshift_parameter_group\" \"g\" {\nparameter {\nname = %s\nvalue = \"600000\"\n}\n}\n"
	vendortest.AssertParsed(t, newFiles("a.json",
		`{"Parameters":[{"ParameterName":"wlm_json_configuration","ParameterValue":"[{\"auto_wlm\":true}]","Source":"engine-default"}]}`), defaultKeys)
	vendortest.AssertParsed(t, newFiles("a.tf", strings.Replace(group, "%s", `"statement_timeout"`, 1)), `statement_timeout = "10m", `+defaultKeys)
	vendortest.AssertRejected(t, newFiles("a.tf", strings.Replace(group, "%s", "var.name", 1)), "no wlm_json_configuration")
	vendortest.AssertParsed(t, newFiles("a.json", `{"workgroup":{"baseCapacity":16,"pricePerformanceTarget":{"level":25,"status":"ENABLED"},
		"configParameters":[{"parameterKey":"max_query_execution_time","parameterValue":"90"}]}}`),
		`mode = "serverless", query_limits = "query_execution_time > 90", serverless = { base_rpu = 16, price_performance_target = 25 }`, "not simulated")
	vendortest.AssertParsed(t, newFiles("a.json", `[{"name":"a","user_role":["r"]}]`),
		`mode = "serverless", queue = [{ name = "a", user_roles = "r" }]`, "read as a Serverless")
	result := vendortest.MustReadConfig(t, newFiles("a.tf", terraformGroup+terraformLocals+
		"resource \"aws_redshift_cluster\" \"c\" {\nnode_type = \"ra3.large\"\nnumber_of_nodes = 3\nmulti_az = true\n}\n")...)
	if result.Cluster.NodeType != "ra3.large" || result.Cluster.Nodes != 3 || !result.Config.(*redshift.Config).MultiAZ {
		t.Errorf("cluster %+v, expected 3 ra3.large nodes in Multi-AZ", result.Cluster)
	}
}

func TestMisleadingConfigsAreRejected(t *testing.T) {
	for text, expected := range map[string]string{
		`{"periods":[{"wlm":"s3://bucket/day.json"},{"wlm":[{"query_concurrency":2}]}]}`:                                   "a second WLM config",
		`[{"queue_name":"a","query_concurrency":2}]`:                                                                       `did you mean "name"`,
		`[{"query_group":["a"],"memory_percent_to_use":"40%"},{"memory_percent_to_use":60}]`:                               "a whole percentage",
		`[{"query_group":["a"],"memory_percent_to_use":33.3},{"memory_percent_to_use":66}]`:                                "a whole percentage",
		`[{"rules":[{"rule_name":"` + strings.Repeat("r", 33) + `","action":"log","predicate":[` + timePredicate + `]}]}]`: "at most 32",
	} {
		vendortest.AssertRejected(t, newFiles("a.json", text), expected)
	}
}

const timePredicate = `{"metric_name":"query_execution_time","operator":">","value":60}`

func TestEditedTemplateKeepsItsOtherReferences(t *testing.T) {
	const template = "Parameters:\n  Slots: {Type: Number, Default: 6}\n  Team: {Type: String, Default: etl}\nResources:\n  G:\n" +
		"    Type: AWS::Redshift::ClusterParameterGroup\n    Properties:\n      Parameters:\n      - ParameterName: wlm_json_configuration\n        ParameterValue:"
	const module = "locals {\n  Slots = 6\n  Team = \"etl\"\n}\nresource \"aws_redshift_parameter_group\" \"g\" {\n  parameter {\n" +
		"    name = \"wlm_json_configuration\"\n    value = "
	const queues = `[{"user_group": ["${Team}_a"], "query_concurrency": ${Slots}}, {"query_concurrency": 2}]`
	hclQueues := strings.ReplaceAll(queues, "${", "${local.")
	for path, text := range map[string]string{
		"block.yaml":  template + " !Sub |\n          " + queues + "\n",
		"quoted.yaml": template + " !Sub '" + queues + "'\n",
		"long.yaml":   template + "\n          Fn::Sub: |-\n            " + queues + "\n",
		"list.yaml":   template + " !Sub\n          - |\n            " + queues + "\n          - {Team: other}\n",
		"a.json": `{"Parameters": {"Slots": {"Default": 6}, "Team": {"Default": "etl"}}, "Resources": {"G": {"Type": "AWS::Redshift::ClusterParameterGroup",
			"Properties": {"Parameters": [{"ParameterName": "wlm_json_configuration", "ParameterValue": {"Fn::Sub": ` + strconv.Quote(queues) + `}}]}}}}`,
		"heredoc.tf": module + "<<-END\n      " + hclQueues + "\n    END\n  }\n}\n",
		"quoted.tf":  module + strconv.Quote(hclQueues) + "\n  }\n}\n",
		"wrapped.tf": module + `"${jsonencode([{"user_group": ["${local.Team}_a"], "query_concurrency": local.Slots}, {"query_concurrency": 2}])}"` + "\n  }\n}\n",
	} {
		result := vendortest.MustReadConfig(t, newFiles(path, text)...)
		config := result.Config.(*redshift.Config)
		config.Queues[1].Slots = new(3)
		expected := strings.Replace(text, ": 2}", ": 3}", 1)
		if diff := cmp.Diff(expected, joinFiles(exportChange(t, result.Original, config, "").Files)); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", path, diff)
		}
		config.Queues[0].Slots = new(7)
		export := exportChange(t, result.Original, config, "")
		assertContains(t, joinFiles(export.Files), "Team}_a", ": 7}")
		if path != "wrapped.tf" {
			assertContains(t, strings.Join(export.Notes, " "), "no longer follows ${", "Slots}.")
		}
	}
}

func TestWorkgroupCommandsKeepTheBaseBelowTheMaximum(t *testing.T) {
	result := vendortest.MustReadConfig(t, newFiles("a.json", `{"workgroup":{"workgroupName":"w","baseCapacity":16,"maxCapacity":32,
		"configParameters":[{"parameterKey":"max_scan_row_count","parameterValue":"90"}]}}`)...)
	config := result.Config.(*redshift.Config)
	config.Serverless.BaseRPU, config.Serverless.MaxRPU, config.QueryLimits = 64, 0, nil
	for form, expected := range map[string]string{
		"cli":      `(?s)--max-capacity -1.*--base-capacity 64.*"max_scan_row_count","parameterValue":"-1"`,
		"rollback": `(?s)--base-capacity 16.*--max-capacity 32.*"max_scan_row_count","parameterValue":"90"`,
	} {
		if actual := joinFiles(exportChange(t, result.Original, config, form).Files); !regexp.MustCompile(expected).MatchString(actual) {
			t.Errorf("%s: expected %s in\n%s", form, expected, actual)
		}
	}
}

func TestTerraformUsageLimitIsReadIfItDisables(t *testing.T) {
	const workgroup = "resource \"aws_redshiftserverless_workgroup\" \"w\" {\nbase_capacity = 8\n}\n" +
		"resource \"aws_redshiftserverless_usage_limit\" \"l\" {\nusage_type = \"serverless-compute\"\nperiod = \"daily\"\n"
	const keys = `mode = "serverless", serverless = { base_rpu = 8 }`
	vendortest.AssertParsed(t, newFiles("a.tf", workgroup+"amount = 60\nbreach_action = \"deactivate\"\n}\n"),
		keys+`, usage_limit = { rpu_hours = 60, period = "daily", action = "disable" }`)
	vendortest.AssertParsed(t, newFiles("a.tf", workgroup+"amount = 60\n}\n"), keys)
	vendortest.AssertParsed(t, newFiles("a.tf", workgroup+"amount = var.hours\nbreach_action = \"deactivate\"\n}\n"), keys, "usage limit is not simulated")
}

func TestMoveToServerlessIsNotDescribedAsNoChange(t *testing.T) {
	export := vendortest.MustExportTarget(t,
		dialect.Target{Name: "new", Config: &redshift.Config{Mode: redshift.Serverless}, Baseline: new(redshift.Config)}, "cli")
	vendortest.AssertLines(t, export.Notes, []string{"only the WLM part", "apply it to a new cluster or workgroup"})
}

func TestSanitizedNameDiffersFromRetainedNames(t *testing.T) {
	const original = `[{"name":"a_b","query_concurrency":2,"rules":[{"rule_name":"r_1","action":"log","predicate":[` + timePredicate + `]}]}]`
	result := vendortest.MustReadConfig(t, newFiles("a.json", original)...)
	config := result.Config.(*redshift.Config)
	added := redshift.Queue{Name: "a-b", UserGroups: []string{"g"}, Rules: slices.Clone(config.Queues[0].Rules)}
	added.Rules[0].Name = "r-1"
	config.Queues = slices.Insert(config.Queues, 0, added)
	for _, form := range []string{"cli", "imported"} {
		var actual []string
		for _, q := range vendortest.MustReadConfig(t, exportChange(t, result.Original, config, form).Files...).Config.(*redshift.Config).Queues {
			actual = append(actual, q.Name, q.Rules[0].Name)
		}
		if diff := cmp.Diff([]string{"a_b_2", "r_1_2", "a_b", "r_1"}, actual); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", form, diff)
		}
	}
}
