package trino

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/scenarios/history"
	"wlmsim/scenarios/trace"
	"wlmsim/sim/trino"
)

func importTexts(t *testing.T, texts ...string) *trace.Reading {
	t.Helper()
	var paths []string
	for _, text := range texts {
		paths = append(paths, filepath.Join(t.TempDir(), "history"))
		if err := os.WriteFile(paths[len(paths)-1], []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	reading, err := trace.ImportHistory(t.Context(), paths, trace.Options{Sources: historySources, MergeDuplicates: true})
	if err != nil {
		t.Fatal(err)
	}
	return reading
}

// formatQueryInfo returns an element of GET /v1/query. stateMembers is its state and any further members.
func formatQueryInfo(stateMembers, endTime string) string {
	return fmt.Sprintf(`{"queryId": "20270104_183250_00001_m8krp", "session": {"queryId": "x", "querySpan": {}, "user": "ann", "groups": ["eng", "bi"],
"source": "cli", "path": {"path": [{"catalogName": "system"}, {"catalogName": "b"}]}, "clientTags": ["t1", "t2"], "systemProperties": {"query_priority": "5"}},
"resourceGroupId": ["global", "ann"], "query": "select secret_column from t", "queryType": "SELECT", "state": %s,
"queryStats": {"createTime": "2027-01-04T18:32:50.000Z", %s "queuedTime": "1.50s", "elapsedTime": "0.07m", "totalCpuTime": "2.50m",
"peakUserMemoryReservation": "2097152B"}}`, stateMembers, endTime)
}

const (
	endTimeMember = `"endTime": "2027-01-04T18:32:54.000Z",`
	eventLine     = `{"metadata": {"queryId": "q1", "query": "select secret_column from t", "queryState": "FINISHED"}, ` +
		`"statistics": {"cpuTime": 150.000000000, "queuedTime": "PT1.5S", "peakUserMemoryBytes": 2097152, "stageGcStatistics": [{"a": 1}, {"a": 2}]}, ` +
		`"context": {"user": "ann", "groups": ["eng", "bi"], "source": "cli", "clientTags": ["t1", "t2"], "resourceGroupId": ["global", "ann"], ` +
		`"sessionProperties": {"query_priority": "5"}, "queryType": "SELECT"}, "ioMetadata": {"inputs": [{"user": "x", "table": "t"}]}, ` +
		`"createTime": "2027-01-04T18:32:50.000Z", "endTime": "2027-01-04T18:32:54.000Z"}`
)

func TestEverySourceGivesTheSameQuery(t *testing.T) {
	const allFieldsQuery = "18:32:50 wait 1.5 s, run 2.5 s, CPU 2.5 min, 2 MiB, ann [eng bi] cli [t1 t2] priority 5, select in global.ann, completed"
	finished := formatQueryInfo(`"FINISHED"`, endTimeMember)
	for name, test := range map[string]struct {
		texts    []string
		expected string
	}{
		"polls in files": {[]string{"[" + formatQueryInfo(`"WAITING_FOR_RESOURCES"`, "") + "]", "[]", "[" + finished + "]", "[" + finished + "]"},
			allFieldsQuery},
		"polls in one file": {[]string{"[" + formatQueryInfo(`"RUNNING"`, "") + "]\n[" + finished + "][" + finished + "]"}, allFieldsQuery},
		"HTTP events":       {[]string{eventLine + "\n" + eventLine + "\n"}, allFieldsQuery},
		"Kafka events":      {[]string{`{"eventPayload": ` + eventLine + `, "eventMetadata": {"a": "b"}}`}, allFieldsQuery},
		"MySQL": {[]string{"query_id\tquery\tquery_state\tuser\tsource\tclient_tags_json\tsession_properties_json\tresource_group_id\tquery_type\terror_code\t" +
			"queued_time_millis\twall_time_millis\tcpu_time_millis\tpeak_memory_bytes\n20270104_183250_00001_m8krp\tselect secret_column from t\tFINISHED\tann\tcli\t" +
			"[\"t1\",\"t2\"]\t{\"query_priority\":\"5\"}\tglobal.ann\tSELECT\tNULL\t1500\t4000\t150000\t2097152\n"},
			strings.Replace(allFieldsQuery, "eng bi", "", 1)},
		"system.runtime.queries": {[]string{`"query_id","state","user","source","query","resource_group_id","queued_time_ms","created","end","error_code"` + "\n" +
			`"q1","FINISHED","ann","cli","select secret_column from t","[global, ann]","1500","2027-01-04 18:32:50.000 UTC","2027-01-04 18:32:54.000 UTC",""` + "\n"},
			"18:32:50 wait 1.5 s, run 2.5 s, CPU 0 s, 0 B, ann [] cli [] priority 0, select in global.ann, completed"},
	} {
		t.Run(name, func(t *testing.T) {
			reading := importTexts(t, test.texts...)
			var actual []string
			for _, row := range reading.Rows {
				p := reading.Profiles[row.Profile]
				actual = append(actual, fmt.Sprintf("%s wait %v, run %v, CPU %v, %v, %s %v %s %v priority %d, %v in %s, %s", reading.Start.Format("15:04:05"),
					row.Wait, row.Run, row.CPU, max(0, row.Memory), p.User, p.UserGroups, p.QueryGroup, p.ClientTags, p.SessionPriority, p.Statement, reading.Queues[row.Queue], row.GetStatus()))
			}
			if diff := cmp.Diff([]string{test.expected}, actual); diff != "" {
				t.Error(diff)
			}
			var written bytes.Buffer
			if err := trace.WriteRecording(t.Context(), &written, &reading.Recording); err != nil || strings.Contains(written.String(), "secret") {
				t.Errorf("the trace has SQL text, or failed with %v:\n%s", err, &written)
			}
		})
	}
}

func TestErrorCodesDecideTheOutcome(t *testing.T) {
	for code, expected := range map[string]string{
		"QUERY_QUEUE_FULL": "rejected", "EXCEEDED_TIME_LIMIT": "cancelled", "USER_CANCELED": "cancelled", "DIVISION_BY_ZERO": "failed",
	} {
		info := formatQueryInfo(`"FAILED", "errorCode": {"code": 1, "name": "`+code+`"}`, endTimeMember)
		if actual := importTexts(t, "["+info+"]").Rows[0].GetStatus(); actual != expected {
			t.Errorf("%s: status %s, expected %s", code, actual, expected)
		}
	}
}

func TestMetadataStatementsTakeASlot(t *testing.T) {
	info := strings.NewReplacer("select secret_column from t", "SHOW TABLES", "SELECT", "DESCRIBE", "1.50s", "875.00ns").Replace(formatQueryInfo(`"FINISHED"`, endTimeMember))
	if reading := importTexts(t, "["+info+"]"); reading.Profiles[0].Statement != model.Other || reading.Rows[0].Wait != model.Microsecond {
		t.Errorf("actual %+v, expected the statement other and a wait of 1 µs", reading.Recording)
	}
}

func TestQueriesReachTheirRecordedGroups(t *testing.T) {
	const text = "query_id,user,source,resource_group_id,queued_time_millis,wall_time_millis\n" +
		"20270104_183250_00001_a,ann,cli,orchard.presses,0,4000\n20270104_183251_00002_a,ann,cli,orchard.presses,3000,7000\n" +
		"20270104_183252_00003_a,bo.k,cli,orchard.pickers.bo.k,0,1000\n20270104_183253_00004_a,bo.k,bi,elsewhere,0,1000\n"
	listGroups := func(recording *history.Recording, config *trino.Config) (groups []string) {
		for i := range recording.Profiles {
			_, path := config.RouteProfile(&recording.Profiles[i])
			groups = append(groups, strings.Join(path, "."))
		}
		return groups
	}
	parsed, err := parseText(readTestFile(t, "b-per-user.json"))
	if err != nil {
		t.Fatal(err)
	}
	recording := history.NewRecording(importTexts(t, text))
	misrouted := routeHistory(recording, parsed.Config)
	if groups := listGroups(recording, parsed.Config.(*trino.Config)); groups[0] != "orchard.presses" || !slices.Equal(misrouted, []int{2}) ||
		len(recording.Warnings) != 1 {
		t.Errorf("actual groups %v, misrouted %v, warnings %v; expected orchard.presses first, [2] and 1 warning", groups, misrouted, recording.Warnings)
	}

	recording = history.NewRecording(importTexts(t, text))
	inferred := inferConfig(recording).(*trino.Config)
	if diff := cmp.Diff([]string{"orchard_presses", "orchard_pickers_bo_k", "elsewhere"}, listGroups(recording, inferred)); diff != "" ||
		inferred.Groups[2].HardConcurrencyLimit != 1 {
		t.Errorf("%s\n%+v", diff, inferred.Groups)
	}
}

func TestPerUserGroupsAreInferredAsOneTemplate(t *testing.T) {
	text := "query_id,user,resource_group_id,queued_time_ms,created,end\n" +
		"a,svc1,all.etl,0,2027-01-04 18:00:00,2027-01-04 18:00:04\nb,svc2,all.etl,0,2027-01-04 18:00:00,2027-01-04 18:00:04\n" +
		"c,u.0,all.adhoc.u.0,3000,2027-01-04 18:00:01,2027-01-04 18:00:08\n"
	for i := range 50 {
		text += fmt.Sprintf("q%[1]d,u.%[1]d,all.adhoc.u.%[1]d,0,2027-01-04 18:00:00,2027-01-04 18:00:04\n", i)
	}
	expected := &trino.Config{
		Groups: []trino.Group{
			{Name: "all_adhoc_${USER}", HardConcurrencyLimit: 1, MaxQueued: inferredMaxQueued},
			{Name: "all_etl", HardConcurrencyLimit: unsaturatedLimit, MaxQueued: inferredMaxQueued},
		},
		Selectors: []trino.Selector{{User: new("svc1|svc2"), Group: "all_etl"}, {Group: "all_adhoc_${USER}"}},
	}
	if diff := cmp.Diff(expected, inferConfig(history.NewRecording(importTexts(t, text)))); diff != "" {
		t.Error(diff)
	}
}

func TestISODurationsWithSeveralUnits(t *testing.T) {
	line := strings.Replace(eventLine, "150.000000000", `"PT1H2M3.5S"`, 1)
	if actual, expected := importTexts(t, line).Rows[0].CPU, 3723500*model.Millisecond; actual != expected {
		t.Errorf("CPU time %v, expected %v", actual, expected)
	}
}

func TestRoundedWaitsDoNotHideALimit(t *testing.T) {
	const text = "query_id,user,resource_group_id,queued_time_ms,created,end\n" +
		"a,ann,g,0,2027-01-04 18:00:00.000,2027-01-04 18:00:04.004\nb,ann,g,3000,2027-01-04 18:00:01.000,2027-01-04 18:00:08.000\n"
	if limit := inferConfig(history.NewRecording(importTexts(t, text))).(*trino.Config).Groups[0].HardConcurrencyLimit; limit != 1 {
		t.Errorf("hard_concurrency_limit is %d, expected 1", limit)
	}
}
