package redshift_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
)

func TestComparedFileRetainsInexpressibleSettings(t *testing.T) {
	const queues = `{"ParameterName":"wlm_json_configuration","ParameterValue":"[{\"query_concurrency\":7}]"}`
	const group = `{"Parameters":[` + queues + `,{"ParameterName":"statement_timeout","ParameterValue":"60000"},
		{"ParameterName":"max_concurrency_scaling_clusters","ParameterValue":"1"}]}`
	const groupKeys = `statement_timeout = "1m", max_concurrency_scaling_clusters = 1`
	const workgroup = `{"workgroup":{"baseCapacity":16,"maxCapacity":32,"configParameters":[{"parameterKey":"max_query_execution_time","parameterValue":"90"}]}}`
	const workgroupKeys = `mode = "serverless", serverless = { base_rpu = 16, max_rpu = 32 }, query_limits = "query_execution_time > 90"`
	for name, c := range map[string]struct{ original, baselineKeys, file, expectedKeys string }{
		"bare JSON":      {group, groupKeys, `[{"query_concurrency":7}]`, groupKeys + `, queue = [{ slots = 7 }]`},
		"parameter list": {group, groupKeys, `[` + queues + `]`, groupKeys + `, queue = [{ slots = 7 }]`},
		"stated zero": {
			`[{"query_concurrency":7}]`, `statement_timeout = "1m"`,
			`[` + queues + `,{"ParameterName":"statement_timeout","ParameterValue":"0"}]`, `queue = [{ slots = 7 }]`,
		},
		"whole resource": {
			group, groupKeys, `{"Resources":{"G":{"Type":"AWS::Redshift::ClusterParameterGroup","Properties":{"Parameters":[` + queues + `]}}}}`, `queue = [{ slots = 7 }]`,
		},
		"workgroup's JSON": {workgroup, workgroupKeys, `[{"name":"a","user_role":["r"]}]`, workgroupKeys + `, queue = [{ name = "a", user_roles = "r" }]`},
		"whole workgroup":  {workgroup, workgroupKeys, `{"workgroup":{"configParameters":[]}}`, `mode = "serverless", serverless = { base_rpu = 16 }`},
	} {
		directory := t.TempDir()
		vendortest.WriteFile(t, directory, "original/wlm.json", c.original)
		s, err := scenarios.LoadScenario(t.Context(), vendortest.WriteFile(t, directory, "scenario.toml", `duration = "1m"
cluster = { node_type = "ra3.4xlarge", nodes = 2 }
workload = [{ name = "q", at = "0s", work = "1s" }]
config = [{ original = ["original/wlm.json"], `+c.baselineKeys+` }]`), scenarios.Overrides{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if _, err := s.AddConfigFiles(t.Context(), []string{vendortest.WriteFile(t, directory, "new.json", c.file)}, scenarios.Overrides{}); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(vendortest.ParseConfig(t, "redshift", c.expectedKeys), s.Candidates[1].Config); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", name, diff)
		}
	}
}
