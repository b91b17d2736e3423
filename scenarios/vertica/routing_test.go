package vertica_test

import (
	"fmt"
	"slices"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios/importer"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/vertica"
)

// importConcurrentQueries imports queryCount queries of 50 MiB per node that overlap in a pool with PLANNEDCONCURRENCY 4.
func importConcurrentQueries(t *testing.T, queryCount int, isAnonymous bool) (*trace.Reading, *vertica.Config) {
	t.Helper()
	text := "transaction_id|user_name|resource_pool|start_time|duration_ms|queue_wait_ms|peak_memory_kb\n"
	for i := range queryCount {
		text += fmt.Sprintf("%d|ann|bi|2026-01-05 09:00:00.%03d|20000|0|51200\n", i+1, i+1)
	}
	reading := vendortest.MustImportHistory(t, text, trace.Options{MergeDuplicates: true, Nodes: 4})
	if len(reading.Rows) != queryCount {
		t.Fatalf("imported %d rows, expected %d", len(reading.Rows), queryCount)
	}
	wlm := vendortest.MustReadConfig(t, newSQLFiles("CREATE RESOURCE POOL bi PLANNEDCONCURRENCY 4;")...)
	vendortest.MustBuildImport(t, importer.Request{Trace: reading, WLM: wlm, IsAnonymous: isAnonymous})
	return reading, wlm.Config.(*vertica.Config)
}

func TestMemoryIsFixedOnlyAbovePlannedConcurrency(t *testing.T) {
	for queryCount, expected := range map[int]bool{4: false, 12: true} {
		reading, _ := importConcurrentQueries(t, queryCount, false)
		if slices.ContainsFunc(reading.Rows, func(row model.Row) bool { return reading.Profiles[row.Profile].FixedMemory != expected }) {
			t.Errorf("with %d queries, expected fixed_memory = %v for all", queryCount, expected)
		}
	}
}

func TestAnonymousImportListsNoUser(t *testing.T) {
	reading, config := importConcurrentQueries(t, 1, true)
	if pool := config.Pools[0]; pool.Users != nil || !slices.Equal(pool.UserGroups, []string{"bi"}) || !slices.Equal(reading.Profiles[0].UserGroups, pool.UserGroups) {
		t.Errorf("actual %+v and %+v, expected routing by the group bi alone", pool, reading.Profiles[0])
	}
}

func TestScriptInheritsRecordedUsers(t *testing.T) {
	parseScript := func(script string) *vertica.Config {
		return vendortest.MustReadConfig(t, newSQLFiles("CREATE RESOURCE POOL a; CREATE RESOURCE POOL b;"+script)...).Config.(*vertica.Config)
	}
	config := parseScript("ALTER USER moved RESOURCE POOL b;")
	config.InheritSettings(vendortest.ParseConfig(t, "vertica", `pool = [{ name = "a", users = ["recorded", "moved", "removed"] }]`),
		parseScript("ALTER USER removed RESOURCE POOL a;"))
	if !slices.Equal(config.Pools[0].Users, []string{"recorded"}) || !slices.Equal(config.Pools[1].Users, []string{"moved"}) {
		t.Errorf("actual %+v, expected recorded in a and moved in b", config.Pools)
	}
}
