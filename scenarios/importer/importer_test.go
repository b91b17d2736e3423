package importer_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/importer"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim"
	"wlmsim/sim/redshift"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
)

func requireSuccess[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// simulateLog runs a scenario's first config, and returns its log.
func simulateLog(t *testing.T, s *scenarios.Scenario) string {
	t.Helper()
	var logText strings.Builder
	experiment := simtest.NewExperiment(t, s)
	log := trace.NewLog(&logText, &experiment.Load)
	requireSuccess(experiment.RunCandidates(t.Context(), s.Candidates[:1], study.Options{NewObserver: func(int) sim.Observer { return log }}))
	return requireSuccess(&logText, log.Close()).String()
}

func readLog(t *testing.T, log string) *model.Recording {
	t.Helper()
	recording, _, err := trace.ReadRecording(t.Context(), vendortest.WriteFile(t, t.TempDir(), "log", log),
		trace.Options{Sources: scenarios.ListHistorySources()})
	return requireSuccess(recording, err)
}

func readMembers(t *testing.T, text string) importer.Members {
	t.Helper()
	return requireSuccess(importer.ReadMembers(t.Context(), vendortest.WriteFile(t, t.TempDir(), "groups", text)))
}

// importAndRun imports history with the config text wlm, writes the scenario and its trace, and simulates them.
func importAndRun(t *testing.T, request importer.Request, history, wlm string) (imported *importer.Import, replay *model.Recording) {
	t.Helper()
	request.Trace = vendortest.MustImportHistory(t, history, trace.Options{MergeDuplicates: true, Nodes: 4})
	if wlm != "" {
		request.WLM = vendortest.MustReadConfig(t, dialect.File{Path: "wlm", Text: []byte(wlm)})
	}
	imported = vendortest.MustBuildImport(t, request)
	var traceText strings.Builder
	if err := trace.WriteRecording(t.Context(), &traceText, &request.Trace.Recording); err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	vendortest.WriteFile(t, directory, importer.TraceFile, traceText.String())
	scenarioPath := vendortest.WriteFile(t, directory, "scenario.toml", string(imported.FormatScenario()))
	return imported, readLog(t, simulateLog(t, requireSuccess(scenarios.LoadScenario(t.Context(), scenarioPath, scenarios.Overrides{}))))
}

// formatOutcomes returns the class and the last queue of each query.
func formatOutcomes(r *model.Recording) string {
	var outcomes []string
	for _, row := range r.Rows {
		outcomes = append(outcomes, r.Profiles[row.Profile].Class+">"+r.Queues[row.Queue])
	}
	return strings.Join(outcomes, " ")
}

func newHistory(header string, rows ...string) string {
	for i, row := range rows {
		header += fmt.Sprintf("\n2026-01-05 09:%02d:00.5,%s", i, row)
	}
	return header
}

func TestQueriesFollowTheirRecordedQueue(t *testing.T) {
	const wlm = `[{"name":"boards","user_group":["viz_*"],"user_group_wild_card":1},{"name":"etl","query_group":["nightly"]},
		{"name":"roles","user_role":["r"]},{"name":"unmatched","user_group":["adhoc"]},{"name":"rest"}]`
	imported, replay := importAndRun(t, importer.Request{}, newHistory("start_time,execution_time,user_id,query_type,service_class_id",
		"1000,101,SELECT,6", "1000,102,COPY,7", "1000,103,INSERT,8", "1000,104,SELECT,10", "1000,101,SELECT,14", "1000,100,SELECT,5"), wlm)
	if actual, expected := formatOutcomes(replay), "boards>boards etl>etl roles>roles rest>rest boards>boards adhoc>superuser"; actual != expected {
		t.Errorf("actual %s, expected %s", actual, expected)
	}
	if warnings := strings.Join(imported.Warnings.FormatLines(), "\n"); strings.Contains(warnings, "elsewhere") {
		t.Errorf("actual warnings %q, expected no routing mismatch", warnings)
	}
}

func TestConfigThatMismatchesHistoryWarns(t *testing.T) {
	imported, _ := importAndRun(t, importer.Request{}, newHistory("start_time,execution_time,service_class_id,service_class_name", "1,100,old"),
		`[{"user_group":["a"]},{}]`)
	if warnings := strings.Join(imported.Warnings.FormatLines(), "\n"); !strings.Contains(warnings, "of the other mode") ||
		!strings.Contains(warnings, `elsewhere than they ran ("old")`) {
		t.Errorf("actual warnings %q, expected a mode mismatch and a routing mismatch", warnings)
	}
}

func TestServerlessIsInferred(t *testing.T) {
	imported, replay := importAndRun(t, importer.Request{}, newHistory("start_time,execution_time,service_class_id", "2000000,-1"), "")
	if difference := replay.Rows[0].Run - 2*model.Second; imported.File.Configs[0].Settings.(*redshift.Config).Mode != redshift.Serverless ||
		max(difference, -difference) > model.Millisecond {
		t.Errorf("a run of 2 s took %v under\n%s", replay.Rows[0].Run, imported.FormatScenario())
	}
}

func TestUserSpecifiedGroupsAndClasses(t *testing.T) {
	request := importer.Request{Members: readMembers(t, "usename;groname\nAnn;experiment\nann;bi\nbob;experiment\n")}
	for _, rule := range []string{"dash=group:b?", "batch=user:B*", "none=label:z"} {
		if err := request.Classes.Set(rule); err != nil {
			t.Fatal(err)
		}
	}
	imported, replay := importAndRun(t, request, newHistory("start_time,execution_time,username,service_class_name", "1,ann,fast", "1,bob,fast", "1,cy,fast"),
		`[{"name":"fast","user_group":["bi"]},{"name":"rest"}]`)
	if actual, expected := formatOutcomes(replay), "dash>fast batch>rest adhoc>fast"; actual != expected {
		t.Errorf("actual %s, expected %s", actual, expected)
	}
	for _, expected := range []string{
		`1 user of the recording, such as "cy"`, "none=label:z matches no query", "sends 1 of the 3 recorded queries elsewhere",
	} {
		if !strings.Contains(strings.Join(imported.Warnings.FormatLines(), "\n"), expected) {
			t.Errorf("no warning %q among %q", expected, imported.Warnings)
		}
	}
}

func TestQueriesAreRoutedToTheirRecordedPools(t *testing.T) {
	rows := []string{"5,ann,a", "5,bob,a", "5,bob,b", "5,,b"}
	for _, c := range []struct{ header, wlm, expected string }{
		{"start_time,duration_ms,user_name,resource_pool", "", "a>a a>a b>b b>b"},
		{"start_time,duration_ms,user_name,resource_pool",
			"CREATE RESOURCE POOL a; CREATE RESOURCE POOL b; CREATE USER ann RESOURCE POOL b;", "a>a a>a b>b b>b"},
		{"start_time_utc,total_time_ms,db_user,resource_pool", "", "a>root.a a>root.a b>root.b b>root.b"},
	} {
		if _, replay := importAndRun(t, importer.Request{}, newHistory(c.header, rows...), c.wlm); formatOutcomes(replay) != c.expected {
			t.Errorf("%s: actual %s, expected %s", c.header, formatOutcomes(replay), c.expected)
		}
	}
}

func TestASimulatedConfigIsInferredFromItsOwnLog(t *testing.T) {
	s := vendortest.MustParseScenario(t, `duration = "2h"
		replications = 1
		cluster = { node_type = "ra3.4xlarge", nodes = 4 }
		workload = [{ name = "load", rate = "100/h", work = { dist = "exponential", mean = "10s" } },
			{ name = "adhoc", rate = "50/h", count = 10, work = { dist = "lognormal", mean = "5s", cv = 1 } }]
		config = [{ queue = [{ name = "loads", user_groups = ["load"], slots = 2 }, { name = "default", slots = 7 }] }]`)
	log := simulateLog(t, s)
	imported, replay := importAndRun(t, importer.Request{}, log, "")
	if diff := cmp.Diff(s.Candidates[0].Config, imported.File.Configs[0].Settings); diff != "" ||
		!strings.Contains(string(imported.FormatScenario()), "# Inferred") {
		t.Errorf("%s\n%s", diff, imported.FormatScenario())
	}
	recorded := readLog(t, log)
	if len(recorded.Rows) == 0 || len(replay.Rows) != len(recorded.Rows) {
		t.Fatalf("the replay has %d queries and the log %d, expected equal counts above 0", len(replay.Rows), len(recorded.Rows))
	}
	for i, row := range recorded.Rows {
		if difference := row.Wait - replay.Rows[i].Wait; max(difference, -difference) > 10*model.Millisecond {
			t.Fatalf("query %d waited %v, and %v in the replay", i, row.Wait, replay.Rows[i].Wait)
		}
	}
}

func TestAHopIsInferredAndReplayed(t *testing.T) {
	imported, replay := importAndRun(t, importer.Request{}, string(requireSuccess(os.ReadFile("../trace/testdata/t02-stl-wlm-psql.txt"))), "")
	c := imported.File.Configs[0].Settings.(*redshift.Config)
	actual := fmt.Sprintf("%s %v %v %v", c.Queues[0].Name, c.Queues[0].Timeout, c.ShortQueryQueue, replay.Queues[replay.Rows[2].Queue])
	if expected := "quick look 12 s true long look"; actual != expected {
		t.Errorf("actual %q, expected %q", actual, expected)
	}
}
