package study_test

import (
	"fmt"
	"testing"

	"wlmsim/sim/simtest"
)

func TestPoolAliasIsNotARouteChange(t *testing.T) {
	for engine, names := range map[string][2]string{"impala": {"root.etl", "etl"}, "vertica": {"ETL", "etl"}} {
		text := "duration = \"1h\"\ncluster = { nodes = 4, cores = 16, memory = \"128GiB\" }\nworkload = [{ name = \"q\", rate = \"1/m\", work = \"1s\" }]\n"
		for i, name := range []string{names[0], names[1], "other"} {
			text += fmt.Sprintf("[[config]]\nname = \"c%d\"\nengine = %q\npool = [{ name = %q, user_groups = [\"q\"] }]\n", i, engine, name)
		}
		x := simtest.ParseExperiment(t, text)
		for expectedCount, other := range x.Scenario.Candidates[1:] {
			if diff, err := x.DiffCandidates(t.Context(), x.Scenario.Candidates[0], other); err != nil || len(diff.Routes) != expectedCount {
				t.Errorf("%s, %s: routes %+v and error %v; expected %d routes", engine, other.Name, diff.Routes, err, expectedCount)
			}
		}
	}
}
