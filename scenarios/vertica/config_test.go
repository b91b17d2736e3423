package vertica_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/simtest"
)

func newSQLFiles(text string) []dialect.File {
	return []dialect.File{{Path: "a.sql", Text: []byte(text)}}
}

func TestVerticaSetupScript(t *testing.T) {
	result := vendortest.AssertParsed(t, vendortest.ReadSamples(t, "v1*"), `pool = [
		{ name = "ferry_read", users = ["ferry_ro"], memory_size = "12%", max_memory_size = "28%", planned_concurrency = 8, max_concurrency = 14,
			runtime_cap = "90s", queue_timeout = "25s", priority = 70, runtime_priority = "high" },
		{ name = "ferry_load", max_memory_size = "44%", planned_concurrency = 3, max_concurrency = 5, runtime_cap = "none", queue_timeout = "none", priority = -15 }]`)
	vendortest.AssertExplained(t, result.Config, map[[2]string]string{{"ferry_read", "budget"}: "1.5%", {"ferry_load", "budget"}: "13.93%", {"general", "queue timeout"}: "300 s"})
	vendortest.AssertRoundTrip(t, result, "")
}

func TestVerticaCatalogDump(t *testing.T) {
	result := vendortest.AssertParsed(t, vendortest.ReadSamples(t, "v2*"), `pool = [
		{ name = "sprint", memory_size = "6G", max_memory_size = "6G", execution_parallelism = 4, priority = 20, runtime_priority = "high",
			runtime_priority_threshold = "0s", queue_timeout = "40s", planned_concurrency = 12, runtime_cap = "15s", cascade_to = "marathon" },
		{ name = "marathon", max_memory_size = "65%", queue_timeout = "420s", max_concurrency = 3, runtime_cap = "7200s" }]`)
	vendortest.AssertExplained(t, result.Config, map[[2]string]string{{"sprint", "budget"}: "512 MiB", {"sprint", "at most"}: "6 GiB, standalone"})
	vendortest.AssertRoundTrip(t, result, "")
}

func TestVerticaPastedSession(t *testing.T) {
	vendortest.AssertRejected(t, vendortest.ReadSamples(t, "v4*"), ":2: CASCADE TO second_try: the cascade goes round in a cycle", ":3: MEMORYSIZE '30%': second_try reserves 30%, which is above",
		"curly quotes", "drop the B", "only as one word", "no longer than its own", "parked is on HOLD")
}

func TestVerticaStatementsAreParsed(t *testing.T) {
	for _, c := range []struct {
		script, keys string
		warnings     []string
	}{
		{script: "create resource pool P\r\n  maxconcurrency 2 -- no; more\r\n", keys: `pool = [{ name = "p", max_concurrency = 2 }]`},
		{script: "-- pools\rCREATE RESOURCE POOL a; -- and\rCREATE RESOURCE POOL b;", keys: `pool = [{ name = "a" }, { name = "b" }]`},
		{script: `CREATE RESOURCE POOL a; CREATE USER u RESOURCE POOL a; ALTER USER u RENAME TO v`, keys: `pool = [{ name = "a", users = ["v"] }]`},
		{script: `CREATE RESOURCE POOL "a;""b" PRIORITY 5 MAXCONCURRENCY 2; ALTER RESOURCE POOL "A;""B" PRIORITY DEFAULT`, keys: `pool = [{ name = 'a;"b', max_concurrency = 2 }]`},
		{script: `ALTER RESOURCE POOL GENERAL MAXMEMORYSIZE 'Special: 90%' EXECUTIONPARALLELISM 0 SINGLEINITIATOR false`, keys: `pool = [{ name = "general", max_memory_size = "90%" }]`},
		{script: `CREATE RESOURCE POOL a; CREATE USER u IDENTIFIED BY 'RUNTIMECAP' RESOURCE POOL a MEMORYCAP '1G'; DROP RESOURCE POOL a;`, keys: `user = [{ name = "u", memory_cap = "1G" }]`},
		{script: `CREATE USER u RESOURCE POOL general RUNTIMECAP '1 day 02:03:04.5'`, keys: `pool = [{ name = "general", users = ["u"] }], user = [{ name = "u", runtime_cap = "26h3m4.5s" }]`},
		{script: `CREATE RESOURCE POOL a RUNTIMECAP '1 year' QUEUETIMEOUT '250 milliseconds'`, keys: `pool = [{ name = "a", runtime_cap = "365d", queue_timeout = "250ms" }]`},
		{script: `CREATE RESOURCE POOL a FOR SUBCLUSTER s PRIORITY 2; CREATE RESOURCE POOL a PRIORITY 1 MAXCONCURRENCY 3`, keys: `pool = [{ name = "a", subcluster = "s", priority = 2, max_concurrency = 3 }]`},
		{script: `CREATE RESOURCE POOL a; SELECT SET_CONFIG_PARAMETER('CascadeResourcePoolAlwaysReplan', 1);`, keys: `always_replan = true, pool = [{ name = "a" }]`},
		{script: "=> CREATE RESOURCE POOL a\n   PRIORITY 1;\nCREATE RESOURCE POOL\n=> SELECT 1;\n it's\n(1 row)\nCREATE RESOURCE POOL b;", keys: `pool = [{ name = "a", priority = 1 }, { name = "b" }]`},
		{script: `ALTER RESOURCE POOL a PRIORITY 1`, keys: `pool = [{ name = "a", priority = 1 }]`, warnings: []string{"without creating it"}},
	} {
		vendortest.AssertRoundTrip(t, vendortest.AssertParsed(t, newSQLFiles(c.script), c.keys, c.warnings...), "")
	}
}

func TestVerticaInvalidScriptsAreRejected(t *testing.T) {
	for script, expected := range map[string]string{
		"CREATE RESOURCE POOL a\nMAXCONCURENCY 2":                                          `a.sql:2: MAXCONCURENCY: unknown parameter; did you mean "MAXCONCURRENCY"?`,
		"CREATE RESOURCE POOL a\nCREATE RESOURCE POOL b;":                                  "a.sql:2: CREATE: the statement before this one has no end",
		"CREATE RESOURCE POOL a; CREATE RESORCE POOL b;":                                   "RESORCE: not understood",
		"CREATE RESOURCE POOL a;\nCREATE RESOURCE POOL A;":                                 "created on line 1",
		"CREATE RESOURCE POOL a;\nCRAETE RESOURCE POOL b;":                                 "a.sql:2: CRAETE: not understood",
		"CREATE RESOURCE POOL a;\n\x1b[32mCREATE RESOURCE POOL b;":                         "not understood",
		"CREATE RESOURCE POOL a; CREATE RESOURCE_POOL b;":                                  "RESOURCE_POOL: not understood",
		"CREATE RESOURCE POOL a; ALTER USER u RESORCE POOL a;":                             "POOL: not understood",
		"CREATE RESOURCE POOL a; GRANT x TO y\nDROP RESOURCE POOL a;":                      "a.sql:2: DROP: the statement before this one has no end",
		"CREATE RESOURCE POOL tm":                                                          "use ALTER",
		"CREATE RESOURCE POOL;":                                                            "has no name",
		"CREATE RESOURCE POOL a MEMORYSIZE '4'":                                            "MEMORYSIZE '4': not a size",
		"CREATE RESOURCE POOL a MEMORYSIZE '4G":                                            "never closed",
		"CREATE RESOURCE POOL a RUNTIMECAP '90'":                                           "not an interval",
		"CREATE RESOURCE POOL a PRIORITY":                                                  "the value is missing",
		"CREATE RESOURCE POOL a MEMORYSIZE '80%'":                                          "GENERAL must keep 25%",
		"ALTER USER u RESOURCE POOL gone":                                                  "gone: the script has no pool of this name",
		"=> CREATE RESOURCE POOL a;\nROLLBACK 4593: it exists\n":                           "a.sql:2: Vertica refused",
		"CREATE RESOURCE POOL a FOR SUBCLUSTER x; CREATE RESOURCE POOL b FOR SUBCLUSTER y": "subclusters x and y",
	} {
		vendortest.AssertRejected(t, newSQLFiles(script), expected)
	}
}

func TestVerticaAlterFormResetsWhatIsNotSet(t *testing.T) {
	initialScript := "CREATE RESOURCE POOL a MAXCONCURRENCY 3 RUNTIMECAP '1 minute' CASCADE TO general; ALTER RESOURCE POOL general PRIORITY 9;\n"
	const keys = `pool = [{ name = "a", priority = 4 }]`
	alterScript := exportScript(t, dialect.Target{Name: "test", Config: vendortest.ParseConfig(t, "vertica", keys)}, "alter")
	vendortest.AssertParsed(t, newSQLFiles(initialScript+alterScript), keys)
}

func TestVerticaExportNamesTheWorkloadsUsers(t *testing.T) {
	export := vendortest.MustExportTarget(t, dialect.Target{
		Config:   vendortest.ParseConfig(t, "vertica", `pool = [{ name = "select", user_groups = ["bi"] }]`),
		Profiles: []model.Profile{{Class: "bi", User: `o"; DROP USER x; --`}, {Class: "bi", User: "both"}, {Class: "etl", User: "both"}},
	}, "")
	vendortest.AssertParsed(t, export.Files, `pool = [{ name = "select", users = ['o"; drop user x; --'] }]`)
	if !strings.Contains(export.Notes[0], "sessions of both") {
		t.Errorf("the notes do not name the user with two pools: %q", export.Notes)
	}
}

func TestVerticaRoundTrip(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		config, form := simtest.DrawVerticaConfig(r), []string{"create", "alter"}[seed%2]
		result := vendortest.MustReadConfig(t, vendortest.MustWriteConfig(t, config, form).Files...)
		vendortest.AssertSameOutcomes(t, r, config, result.Config)
		vendortest.AssertRoundTrip(t, result, form)
	}
}

func FuzzVertica(f *testing.F) {
	for _, file := range vendortest.ReadSamples(f, "*") {
		f.Add(file.Text)
	}
	f.Add([]byte(`CREATE RESOURCE POOL "a" FOR SUBCLUSTER s CPUAFFINITYSET '0-3' CPUAFFINITYMODE SHARED; ALTER USER u RESOURCE POOL a MEMORYCAP '1G'; DROP USER v`))
	f.Fuzz(func(t *testing.T, text []byte) {
		vendortest.AssertExportable(t, dialect.File{Path: "a.sql", Text: text})
	})
}

func TestVerticaUsersWithTheSameCapsShareARow(t *testing.T) {
	script := "ALTER USER z MEMORYCAP '2G';"
	for _, user := range "abcdef" {
		script += "ALTER USER " + string(user) + " MEMORYCAP '1G';"
	}
	vendortest.AssertExplained(t, vendortest.MustReadConfig(t, newSQLFiles(script)...).Config, map[[2]string]string{{"z", "memory cap"}: "2 GiB", {"a, b, c, d and 2 others", "memory cap"}: "1 GiB"})
}
