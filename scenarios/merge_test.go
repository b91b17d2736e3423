package scenarios_test

import (
	"path/filepath"
	"testing"

	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
)

func TestAddedScenarioKeepsItsOriginalFiles(t *testing.T) {
	const prefix = "cluster = { node_type = \"ra3.4xlarge\", nodes = 4 }\n[[config]]\nqueue = [{ name = \"all\", slots = 5 }]\n"
	secondDirectory := t.TempDir()
	secondPath := vendortest.WriteFile(t, secondDirectory, "second.toml", prefix+"name = \"second\"\noriginal = [\"wlm.json\"]")
	vendortest.WriteFile(t, secondDirectory, "wlm.json", `[{"name": "all", "query_concurrency": 5}]`)
	s, err := scenarios.ParseScenario(t.Context(), filepath.Join(t.TempDir(), "first.toml"), []byte(prefix+`name = "first"`), scenarios.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := s.AddConfigFiles(t.Context(), []string{secondPath}, scenarios.Overrides{}); err != nil {
		t.Fatal(err)
	}
	if _, err := s.ExportChange(s.Candidates[0], s.Candidates[1], ""); err != nil {
		t.Errorf("export from the first config: %v", err)
	}
	if target, err := s.GetExportTarget("second"); err != nil || len(target.Original) != 1 {
		t.Errorf("%d original files and error %v, expected 1 file", len(target.Original), err)
	}
}
