package redshift_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/scenarios/importer"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
)

func TestOnlyOvertakenTemplatesThatNeverScaledAreMainClusterOnly(t *testing.T) {
	text := "start_time,queue_time,execution_time,service_class_id,compute_type,generic_query_hash\n"
	for _, row := range []struct {
		arrival, wait     int
		cluster, template string
	}{
		{0, 0, "primary", "never_waited"},
		{1, 4, "primary", "waited_for_startup"},
		{2, 30, "primary", "overtaken"},
		{3, 40, "primary", "scaled_once"},
		{10, 0, "primary-scale", "scaled_once"},
		{55, 0, "primary", "overtaken"},
	} {
		text += fmt.Sprintf("2026-12-01 09:00:%02d,%d,5000000,6,%s,%s\n", row.arrival, row.wait*1e6, row.cluster, row.template)
	}
	reading := vendortest.MustImportHistory(t, text, trace.Options{})
	config := vendortest.MustReadConfig(t, newFiles("wlm.json", `[{"query_concurrency":1,"concurrency_scaling":"auto"}]`)...)
	vendortest.MustBuildImport(t, importer.Request{Trace: reading, WLM: config})
	var actual []string
	for _, row := range reading.Rows {
		if reading.Profiles[row.Profile].MainClusterOnly {
			actual = append(actual, reading.Templates[row.Template])
		}
	}
	if diff := cmp.Diff([]string{"overtaken", "overtaken"}, actual); diff != "" {
		t.Errorf("templates of the marked rows (-expected +actual):\n%s", diff)
	}
}
