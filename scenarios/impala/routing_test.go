package impala_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/importer"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/impala"
)

// importLog imports a query log with a config, and returns the routed recording and the warnings.
func importLog(t *testing.T, log string, wlm *dialect.ParseResult) (*trace.Reading, diagnostic.List) {
	t.Helper()
	reading := vendortest.MustImportHistory(t, log, trace.Options{MergeDuplicates: true})
	return reading, vendortest.MustBuildImport(t, importer.Request{Trace: reading, WLM: wlm}).Warnings
}

func TestImportFollowsPlacementRules(t *testing.T) {
	const pools = `<queue name="root"><aclSubmitApps> </aclSubmitApps><queue name="default"/><queue name="finance"><aclSubmitApps> audit</aclSubmitApps></queue></queue>`
	const specified, fallback = `<rule name="specified" create="false"/>`, `<rule name="default"/>`
	for _, c := range []struct{ rules, recordedPool, expected string }{
		{specified + `<rule name="user"/>`, "root.ann", `pool "", groups [], mismatch false`},
		{specified + `<rule name="user"/>`, "root.bob", `pool "", groups [], mismatch true`},
		{`<rule name="specified"/>` + fallback, "root.fresh", `pool "root.fresh", groups [], mismatch false`},
		{`<rule name="primaryGroup" create="false"/>` + fallback, "root.finance", `pool "", groups [finance audit], mismatch false`},
		{`<rule name="secondaryGroupExistingQueue"/>` + fallback, "root.finance", `pool "", groups [unknown finance audit], mismatch false`},
		{fallback, "root.finance", `pool "", groups [], mismatch true`},
	} {
		wlm := vendortest.MustReadConfig(t, newFilePair(pools+"<queuePlacementPolicy>"+c.rules+"</queuePlacementPolicy>")...)
		reading, warnings := importLog(t, "query_id|db_user|resource_pool|start_time_utc|total_time_ms\n1|ann|"+c.recordedPool+"|2026-01-05 09:00:00.5|1000\n", wlm)
		hasMismatch := slices.ContainsFunc(warnings, func(d diagnostic.Diagnostic) bool { return d.Code == diagnostic.RoutingMismatch })
		if actual := fmt.Sprintf("pool %q, groups %v, mismatch %t", reading.Profiles[0].Pool, reading.Profiles[0].UserGroups, hasMismatch); actual != c.expected {
			t.Errorf("%s, recorded in %s: actual %s, expected %s", c.rules, c.recordedPool, actual, c.expected)
		}
	}
}

func TestRecordingCorrectsInferredGroupSets(t *testing.T) {
	log := "query_id|resource_pool|start_time_utc|total_time_ms|event_submit_for_admission|event_completed_admission|event_last_row_fetched|" +
		"backends_count|per_host_mem_estimate\n"
	for i, row := range []struct {
		set                       string
		minute, backends, hostGiB int
	}{{"small", 0, 3, 3}, {"large", 1, 13, 3}, {"large", 30, 13, 3}, {"small", 2, 3, 20}} {
		log += fmt.Sprintf("%d|root.group-set-%s|2026-01-05 09:%02d:00.5|1010|10|10|1010|%d|%d\n", i, row.set, row.minute, row.backends, row.hostGiB<<30)
	}
	wlm := vendortest.MustReadConfig(t, vendortest.ReadSamples(t, "c-*/*")...)
	reading, _ := importLog(t, log, wlm)
	config := wlm.Config.(*impala.Config)
	if small, large := config.GroupSets[0], config.GroupSets[1]; large.Executors != 12 || !large.DisableAutoSuspend || small.DisableAutoSuspend {
		t.Errorf("actual %+v, expected large with 12 executors, and only it without auto-suspend", config.GroupSets)
	}
	// Only the query whose estimate of 20 GiB per host exceeds small's limit of 3 GiB needs an explicit pool.
	for _, p := range reading.Profiles {
		if isPinned := p.Pool != ""; isPinned != (p.MemoryEstimate == 40*model.GiB) {
			t.Errorf("the profile with memory_estimate = %v has pool = %q", p.MemoryEstimate, p.Pool)
		}
	}
	if !slices.ContainsFunc(reading.Profiles, func(p model.Profile) bool { return p.Pool != "" }) {
		t.Errorf("actual profiles %+v, expected one with a pool", reading.Profiles)
	}

	reparsed := vendortest.MustReadConfig(t, vendortest.ReadSamples(t, "c-*/*")...).Config.(*impala.Config)
	reparsed.InheritSettings(config, nil)
	if reparsed.GroupSets[1].Executors != 12 {
		t.Errorf("a reparsed config has %d executors in large, expected the baseline's 12", reparsed.GroupSets[1].Executors)
	}
	reparsed.GroupSets[1].MaxGroups = new(2)
	export := vendortest.MustExportTarget(t, dialect.Target{Config: reparsed, Baseline: config, Original: wlm.Original}, "")
	if notes := strings.Join(export.Notes, "\n"); !strings.Contains(notes, "give large maxExecutorGroups=2.") || strings.Contains(notes, "small") {
		t.Errorf("actual notes %q, expected only the changed setting of large", notes)
	}
}
