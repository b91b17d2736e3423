package importer_test

import (
	"fmt"
	"maps"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/importer"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
)

func TestDefaultClassesSeparateGroupsQueuesAndHeavyUsers(t *testing.T) {
	var rows []string
	for range 5 {
		rows = append(rows, "1000000,viz_a,bi", "1500000,viz_b,bi", "1200000,viz_b,bi", "50000000,extracts,bi", "9000000,ann,rest", "9000000,probe,rest")
	}
	members := "user,group\nviz_a,viz;staff\nviz_b,viz;staff\nextracts,viz;staff\nann,analysts;staff\nprobe,staff\n"
	for isAnonymous, expected := range map[bool]map[string]string{
		false: {"viz_a": "viz", "viz_b": "viz", "extracts": "extracts", "ann": "analysts", "probe": "rest"},
		true:  {"viz_a": "adhoc", "viz_b": "adhoc", "extracts": "adhoc", "ann": "adhoc", "probe": "adhoc"},
	} {
		request := importer.Request{Members: readMembers(t, members), IsAnonymous: isAnonymous}
		_, replay := importAndRun(t, request, newHistory("start_time,execution_time,username,service_class_name", rows...),
			`[{"name":"bi","user_group":["viz"]},{"name":"rest"}]`)
		actual := map[string]string{}
		for _, p := range replay.Profiles {
			actual[p.User] = p.Class
		}
		if !maps.Equal(actual, expected) {
			t.Errorf("IsAnonymous %v: actual %v, expected %v", isAnonymous, actual, expected)
		}
	}
}

func TestMinorQueuesShareTheClassOfTheirParentPath(t *testing.T) {
	text := "start_time,execution_time,service_class_name\n"
	for i := range 200 {
		text += fmt.Sprintf("2026-01-05 09:00:00.1%03d,1000000,team.user.%[1]d\n2026-01-05 09:00:00.2%03[1]d,1000000,Default queue\n", i)
	}
	reading := vendortest.MustImportHistory(t, text, trace.Options{})
	wlm := vendortest.MustReadConfig(t, dialect.File{Path: "wlm.json", Text: []byte(`[{"query_concurrency": 5}]`)})
	vendortest.MustBuildImport(t, importer.Request{Trace: reading, WLM: wlm})
	if _, classes := model.IndexClasses(reading.Profiles); fmt.Sprint(classes) != "[team.user other]" {
		t.Errorf("the classes are %q, expected team.user and other", classes)
	}
}
