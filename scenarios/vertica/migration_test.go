package vertica_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim"
	"wlmsim/sim/simtest"
	"wlmsim/sim/vertica"
)

func exportScript(t *testing.T, target dialect.Target, form string) string {
	t.Helper()
	return string(vendortest.MustExportTarget(t, target, form).Files[0].Text)
}

// listStatements returns the statements of a script without its comment lines, each on one line.
func listStatements(script string) (statements []string) {
	lines := slices.DeleteFunc(strings.Split(script, "\n"), func(line string) bool { return strings.HasPrefix(line, "--") })
	for statement := range strings.SplitSeq(strings.Join(lines, " "), ";") {
		if words := strings.Fields(statement); len(words) > 0 {
			statements = append(statements, strings.Join(words, " "))
		}
	}
	return statements
}

func TestMigrationOrder(t *testing.T) {
	result := vendortest.MustReadConfig(t, newSQLFiles(`CREATE RESOURCE POOL bi MEMORYSIZE '40%';
		CREATE RESOURCE POOL etl MEMORYSIZE '30%' MAXCONCURRENCY 2 RUNTIMECAP '1 minute' CASCADE TO bi;
		GRANT USAGE ON RESOURCE POOL bi TO analyst_role; ALTER DATABASE DEFAULT SET PARAMETER DefaultResourcePoolForUsers = 'bi';
		CREATE USER joe MEMORYCAP '1G';`)...)
	target := dialect.Target{Original: result.Original, Config: vendortest.ParseConfig(t, "vertica",
		`pool = [{ name = "short", memory_size = "50%", users = ["joe"] }, { name = "etl", memory_size = "20%", runtime_cap = "1m" }]`)}
	for form, expected := range map[string][]string{
		"migrate": {
			"ALTER DATABASE DEFAULT CLEAR PARAMETER DefaultResourcePoolForUsers", "ALTER RESOURCE POOL etl CASCADE TO DEFAULT", "DROP RESOURCE POOL bi",
			"ALTER RESOURCE POOL etl MEMORYSIZE '20%' MAXCONCURRENCY DEFAULT", "CREATE RESOURCE POOL short MEMORYSIZE '50%'",
			"GRANT USAGE ON RESOURCE POOL short TO joe", "ALTER USER joe RESOURCE POOL short", "ALTER USER joe MEMORYCAP NONE",
		},
		"rollback": {
			"DROP RESOURCE POOL short", "CREATE RESOURCE POOL bi MEMORYSIZE '40%'", "GRANT USAGE ON RESOURCE POOL bi TO analyst_role",
			"ALTER RESOURCE POOL etl MEMORYSIZE '30%' MAXCONCURRENCY 2", "ALTER RESOURCE POOL etl CASCADE TO bi",
			"GRANT USAGE ON RESOURCE POOL bi TO joe", "ALTER USER joe RESOURCE POOL bi", "ALTER USER joe MEMORYCAP '1G'",
			"ALTER DATABASE DEFAULT SET PARAMETER DefaultResourcePoolForUsers = 'bi'",
		},
	} {
		if diff := cmp.Diff(expected, listStatements(exportScript(t, target, form))); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", form, diff)
		}
	}
}

// listPoolStatements returns the settings of a config as sorted statements, so that the order of pools is ignored.
func listPoolStatements(t *testing.T, config sim.Config) []string {
	t.Helper()
	statements := slices.Sorted(slices.Values(listStatements(exportScript(t, dialect.Target{Config: config}, "alter"))))
	return slices.DeleteFunc(statements, func(s string) bool {
		return strings.HasPrefix(s, "ALTER USER") && strings.HasSuffix(s, "RESOURCE POOL general") // the same as no assignment
	})
}

func TestMigrationAndRollbackReachTheirConfigs(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		script := exportScript(t, dialect.Target{Config: simtest.DrawVerticaConfig(r)}, "create")
		before := vendortest.MustReadConfig(t, newSQLFiles(script)...)
		after := vendortest.MustReadConfig(t, newSQLFiles(exportScript(t, dialect.Target{Config: simtest.DrawVerticaConfig(r)}, "create"))...)
		target := dialect.Target{Config: after.Config, Original: before.Original}
		for i, expected := range []sim.Config{after.Config, before.Config} {
			script += exportScript(t, target, []string{"migrate", "rollback"}[i])
			actual := vendortest.MustReadConfig(t, newSQLFiles(script)...).Config
			if diff := cmp.Diff(listPoolStatements(t, expected), listPoolStatements(t, actual)); diff != "" {
				t.Fatalf("seed %d (-expected +actual):\n%s\nafter\n%s", seed, diff, script)
			}
		}
	}
}

func TestUnchangedExportChangesNothing(t *testing.T) {
	for _, sample := range vendortest.ParseValidSamples(t, 2,
		"../../../shared/inputs/vertica/*", "../../../shared/cases/vertica/*.*", "../../../shared/cases/*/*/pools.sql") {
		target := dialect.Target{Config: sample.Config, Original: sample.Original}
		if statements := listStatements(exportScript(t, target, "")); statements != nil {
			t.Errorf("%s: the migration is %q, expected none", sample.Path, statements)
		}
		if diff := cmp.Diff(sample.Config, vendortest.MustReadConfig(t, newSQLFiles(exportScript(t, target, "create"))...).Config); diff != "" {
			t.Errorf("%s: the form create changed the config (-before +after):\n%s", sample.Path, diff)
		}
	}
}

func TestRecordedUsersAreNotReassigned(t *testing.T) {
	result := vendortest.MustReadConfig(t, newSQLFiles("CREATE RESOURCE POOL etl MAXCONCURRENCY 1;")...)
	result.Config.(*vertica.Config).Pools[0].Users = []string{"dbadmin"}
	script := exportScript(t, dialect.Target{Config: result.Config, Original: result.Original, Profiles: []model.Profile{{User: "dbadmin"}}}, "")
	if statements := listStatements(script); statements != nil {
		t.Errorf("an unchanged config gave %q", statements)
	}
}

func TestOriginalKeepsCommentsAndNoPassword(t *testing.T) {
	result := vendortest.MustReadConfig(t, newSQLFiles(`-- for dashboards
CREATE RESOURCE POOL bi /* small */ PRIORITY 1;
\set pw 'hunter2'
-- CREATE USER old IDENTIFIED BY 'hunter2';
GRANT USAGE ON RESOURCE POOL bi TO analyst_role;
ALTER DATABASE DEFAULT SET PARAMETER DefaultResourcePoolForUsers = 'bi', AWSAuth = 'hunter2';
CREATE USER joe IDENTIFIED BY 'hunter2' MEMORYCAP '1G';
ALTER USER ann IDENTIFIED BY 'hunter2';
ALTER AUTHENTICATION ldap SET bind_password = 'hunter2';`)...)
	const expected = `-- for dashboards
CREATE RESOURCE POOL bi /* small */ PRIORITY 1;


GRANT USAGE ON RESOURCE POOL bi TO analyst_role;
ALTER DATABASE DEFAULT SET PARAMETER DefaultResourcePoolForUsers = 'bi';
ALTER USER joe RESOURCE POOL bi MEMORYCAP '1G';
`
	if diff := cmp.Diff(expected, exportScript(t, dialect.Target{Config: result.Config, Original: result.Original}, "create")); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestSubclusterOverridesAreSeparateStatements(t *testing.T) {
	statements := []string{
		"ALTER RESOURCE POOL general PLANNEDCONCURRENCY 8", "ALTER RESOURCE POOL general FOR SUBCLUSTER dash MAXMEMORYSIZE '80%'",
		"CREATE RESOURCE POOL bi MAXCONCURRENCY 4", "ALTER RESOURCE POOL bi FOR SUBCLUSTER dash MEMORYSIZE '16G'",
	}
	result := vendortest.MustReadConfig(t, newSQLFiles(strings.Join(statements, ";"))...)
	if diff := cmp.Diff(statements, listStatements(exportScript(t, dialect.Target{Config: result.Config}, "create"))); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	vendortest.AssertRejected(t, newSQLFiles("ALTER RESOURCE POOL general FOR SUBCLUSTER s PRIORITY 1"), "a built-in pool takes only MEMORYSIZE")
}

func TestCatalogTables(t *testing.T) {
	vendortest.AssertParsed(t, newSQLFiles(`  name   | memorysize | maxmemorysize | maxconcurrency | queuetimeout | runtimecap | cascadeto
---------+------------+---------------+----------------+--------------+------------+----------
 skiff   | 6G         |               |                | 00:01        | 00:02      | barge
 barge   | 0%         | 40%           |              3 |              |            |
 general |            | Special: 90%  |                |              |            |
(3 rows)
user_name|resource_pool|memory_cap_kb|run_time_cap
ann|skiff|1024|unlimited
dbadmin|general|unlimited|unlimited`), `user = [{ name = "ann", memory_cap = "1M" }], pool = [
		{ name = "skiff", users = ["ann"], memory_size = "6G", queue_timeout = "1m", runtime_cap = "2m", cascade_to = "barge" },
		{ name = "barge", max_memory_size = "40%", max_concurrency = 3 }, { name = "general", max_memory_size = "90%" }]`)
}

func TestBuiltInPoolDefaults(t *testing.T) {
	vendortest.AssertParsed(t, newSQLFiles("ALTER RESOURCE POOL tm PLANNEDCONCURRENCY 5; ALTER RESOURCE POOL sysquery PRIORITY 1"),
		`pool = [{ name = "tm", memory_size = "5%", max_concurrency = 7, planned_concurrency = 5 }, { name = "sysquery", priority = 1 }]`, "depend on the version")
}

func TestUnquotedIntervalIsOneError(t *testing.T) {
	vendortest.AssertRejected(t, newSQLFiles("CREATE RESOURCE POOL a QUEUETIMEOUT 00:07 PRIORITY 1"), "quote the interval, as in '00:07'")
	vendortest.AssertRejected(t, newSQLFiles("CREATE RESOURCE POOL a RUNTIMECAP 5 minutes"), "quote the interval, as in '5 minutes'")
}

func assertStatements(t *testing.T, target dialect.Target, form string, expected ...string) {
	t.Helper()
	actual := listStatements(exportScript(t, target, form))
	for i := range actual {
		actual[i], _, _ = strings.Cut(actual[i], " MAXMEMORYSIZE DEFAULT") // the start of the full reset
	}
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", form, diff)
	}
}

func newImportedTarget(t *testing.T, script string) dialect.Target {
	t.Helper()
	result := vendortest.MustReadConfig(t, newSQLFiles(script)...)
	return dialect.Target{Config: result.Config, Original: result.Original}
}

func TestAlterFormReleasesFirstAndKeepsGrants(t *testing.T) {
	target := newImportedTarget(t, `CREATE RESOURCE POOL a MEMORYSIZE '60%'; CREATE RESOURCE POOL b; GRANT USAGE ON RESOURCE POOL a, b TO analysts;
		ALTER DATABASE DEFAULT SET PARAMETER DefaultResourcePoolForUsers = 'b';`)
	target.Config.(*vertica.Config).Pools[0].Users, target.Profiles = []string{"dbadmin"}, []model.Profile{{User: "dbadmin"}}
	assertStatements(t, target, "alter",
		"ALTER RESOURCE POOL a CASCADE TO DEFAULT", "ALTER RESOURCE POOL a MEMORYSIZE DEFAULT",
		"ALTER RESOURCE POOL b CASCADE TO DEFAULT", "ALTER RESOURCE POOL b MEMORYSIZE DEFAULT", "ALTER RESOURCE POOL general CASCADE TO DEFAULT",
		"ALTER RESOURCE POOL general", "ALTER RESOURCE POOL a MEMORYSIZE '60%'", "ALTER RESOURCE POOL b MEMORYSIZE DEFAULT",
		"GRANT USAGE ON RESOURCE POOL a TO analysts", "GRANT USAGE ON RESOURCE POOL b TO analysts",
		"ALTER DATABASE DEFAULT SET PARAMETER DefaultResourcePoolForUsers = 'b'")

	target.Config = vendortest.ParseConfig(t, "vertica", `pool = [{ name = "a", memory_size = "60%" }]`)
	assertStatements(t, target, "rollback", "CREATE RESOURCE POOL b", "GRANT USAGE ON RESOURCE POOL b TO analysts",
		"ALTER DATABASE DEFAULT SET PARAMETER DefaultResourcePoolForUsers = 'b'")
}

func TestCreateFormRunsWithoutThePools(t *testing.T) {
	assertStatements(t, newImportedTarget(t, `DROP RESOURCE POOL old; ALTER RESOURCE POOL a PRIORITY 1; GRANT USAGE ON RESOURCE POOL a TO analysts;`), "create",
		"CREATE RESOURCE POOL a PRIORITY 1", "GRANT USAGE ON RESOURCE POOL a TO analysts")
	const usage = "GRANT USAGE ON RESOURCE POOL a TO joe"
	assertStatements(t, newImportedTarget(t, `CREATE RESOURCE POOL a; CREATE USER joe IDENTIFIED BY 'x' RESOURCE POOL a; `+usage), "create",
		"CREATE RESOURCE POOL a", usage, "ALTER USER joe RESOURCE POOL a", usage)
}

func TestCatalogTableWithEveryBuiltInPool(t *testing.T) {
	result := vendortest.MustReadConfig(t, newSQLFiles(`name|memorysize|maxmemorysize|priority|queuetimeout|plannedconcurrency|maxconcurrency|cpuaffinityset|cpuaffinitymode
general||Special: 95%|0|00:05|AUTO|||
sysquery|1G||110|00:05|AUTO|||
tm|3G||105|00:05|7|7||
recovery|0%||107|00:05|AUTO|4||
jvm|0%|2G|10|00:05|AUTO|||
blobdata|0%|10%|0|0|2|||
metadata|0%||108|0|1|0||`)...)
	if poolCount := len(result.Config.(*vertica.Config).Pools); poolCount != 7 {
		t.Errorf("actual %d pools, expected 7", poolCount)
	}
}
