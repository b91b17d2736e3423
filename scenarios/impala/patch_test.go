package impala_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"wlmsim/model"
	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim"
	"wlmsim/sim/impala"
	"wlmsim/sim/simtest"
)

func exportOntoOriginal(t *testing.T, original []dialect.File, config sim.Config) []dialect.File {
	t.Helper()
	return vendortest.MustExportTarget(t, dialect.Target{Config: config, Original: original}, "").Files
}

func assertText(t *testing.T, file dialect.File, expected string) {
	t.Helper()
	if diff := cmp.Diff(expected, string(file.Text)); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", file.Path, diff)
	}
}

func TestUnchangedExportIsByteIdentical(t *testing.T) {
	for _, sample := range vendortest.ParseValidSamples(t, 3,
		"../../../shared/inputs/impala/*", "../../../shared/cases/impala/*", "../../../shared/cases/reports/*/*.flags") {
		exportedFiles := exportOntoOriginal(t, sample.Original, sample.Config)
		if len(exportedFiles) != len(sample.Files) {
			t.Fatalf("%s: the export has %d files, expected %d", sample.Path, len(exportedFiles), len(sample.Files))
		}
		for i, file := range exportedFiles {
			expected, err := os.ReadFile(sample.Files[i].Path)
			if err != nil {
				t.Fatal(err)
			}
			assertText(t, file, string(expected))
		}
	}
}

func TestExportChangesOnlyWhatDiffers(t *testing.T) {
	const scheduler = `<allocations>
  <!-- owned by the platform team -->
  <queue name="root">
    <queue name="a">
      <weight>2</weight>
      <maxResources>1024 mb, 4 vcores</maxResources>
    </queue>
    <queue name="gone"/>
    <queue name="sysq"><onlyCoordinators>true</onlyCoordinators></queue>
    <queue name="teams" type="parent"/>
  </queue>
</allocations>
`
	formatProperty := func(name, value string) string {
		return "  <property>\n    <name>" + name + "</name>\n    <value>" + value + "</value>\n  </property>\n"
	}
	formatSiteFile := func(properties ...string) string {
		return "<configuration>\n" + strings.Join(properties, "") + "</configuration>\n"
	}
	unrelatedProperty := formatProperty("other.setting", "1")
	result := vendortest.MustReadConfig(t, dialect.File{Path: "f.xml", Text: []byte(scheduler)},
		dialect.File{Path: "l.xml", Text: []byte(formatSiteFile(unrelatedProperty,
			formatProperty("ldap.password", "hunter2"), formatProperty(maxRunningKey+".root.a", "3"), formatProperty(maxRunningKey+".root.gone", "3"),
			formatProperty(defaultQueryOptionsKey+".root.a", "X=1,MEM_LIMIT=1g,mt_dop=2")))})
	config := result.Config.(*impala.Config)
	pool := &config.Pools[0]
	pool.MaxMemory, pool.MaxRunning, pool.MTDop = new(2*model.GiB), nil, 4
	config.Pools[1] = impala.Pool{Name: "fresh", MaxRunning: new(5)}
	files := exportOntoOriginal(t, result.Original, config)
	assertText(t, files[0], strings.NewReplacer("1024", "2048", "    <queue name=\"gone\"/>\n", "",
		"\"parent\"/>\n", "\"parent\"/>\n    <queue name=\"fresh\"></queue>\n").Replace(scheduler))
	assertText(t, files[1], formatSiteFile(unrelatedProperty, "  <!-- wlmsim omitted a credential here -->\n",
		formatProperty(defaultQueryOptionsKey+".root.a", "X=1,MEM_LIMIT=1g,mt_dop=4"), formatProperty(maxRunningKey+".root.fresh", "5")))
}

// ExportConfig parses its own output and returns an error unless that equals config, so exportOntoOriginal is the main assertion.
func TestAnyConfigAppliesToAnyOriginal(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 2))
		original := vendortest.MustWriteConfig(t, simtest.DrawImpalaConfig(r), "").Files
		if seed%2 == 0 {
			original = vendortest.ReadSamples(t, []string{"a", "b", "c"}[seed%3]+"-*/*")
		}
		if seed%7 == 0 {
			original = original[seed%2:][:1]
		}
		config := simtest.DrawImpalaConfig(r)
		if seed%5 == 0 {
			config = vendortest.MustReadConfig(t, vendortest.ReadSamples(t, []string{"a", "b"}[r.IntN(2)]+"-*/*")...).Config.(*impala.Config)
		}
		actual := vendortest.MustReadConfig(t, exportOntoOriginal(t, original, config)...).Config.(*impala.Config)
		if len(actual.GroupSets) != len(config.GroupSets) || len(actual.Pools) < len(config.Pools) {
			t.Errorf("seed %d: actual %+v, expected %+v", seed, actual, config)
		}
	}
}

func TestClouderaManagerPools(t *testing.T) {
	const pools = `{"queuePlacementRules": [{"name": "specified", "create": false}, {"name": "default", "create": null}], "queues": [{"name": "root", "queues": [
		{"name": "default", "aclSubmitApps": null, "schedulablePropertiesList": [{"scheduleName": "default", "weight": 1.5, "impalaMaxMemory": 65536,
		"impalaMaxRunningQueries": 6, "impalaQueueTimeout": 90000, "impalaDefaultQueryMemLimit": 512, "impalaMaxQueuedQueries": null}]}]}]}`
	apiResponse := `{"items": [{"name": "ldap_bind_password", "value": "hunter2"}, {"name": "impala_scheduled_allocations", "value": "` +
		strings.NewReplacer(`"`, `\"`, "\n", "", "\t", "").Replace(pools) + `"}]}`
	for _, text := range []string{pools, apiResponse} {
		result := vendortest.AssertParsed(t, []dialect.File{{Path: "p.json", Text: []byte(text)}},
			`pool = [{ name = "root.default", max_memory = "64GiB", max_running = 6, queue_timeout = "90s", mem_limit = "512MiB" }]`)
		const changedKeys = `pool = [{ name = "root.default", max_queued = 9, mt_dop = 2 }, { name = "root.etl.night", max_query_memory = "2GiB" }]`
		files := exportOntoOriginal(t, result.Original, vendortest.ParseConfig(t, "impala", changedKeys))
		vendortest.AssertParsed(t, files, changedKeys, "read as MiB")
		if text := string(files[0].Text); !strings.Contains(text, "1.5") || strings.Contains(text, "hunter2") {
			t.Errorf("expected the weight and no password in %s", text)
		}
	}
}

func TestFlagsAreParsedAndPatched(t *testing.T) {
	flags := dialect.File{Path: "impalad.flags", Text: []byte("--mem_limit=80%\n--default_pool_max_requests=12\n--default_pool_mem_limit=300g\n--queue_wait_timeout_ms=120000\n")}
	result := vendortest.AssertParsed(t, []dialect.File{flags}, `placement = [{ rule = "default", pool = "default-pool" }],
		pool = [{ name = "default-pool", max_running = 12, max_memory = "300GiB", queue_timeout = "2m" }]`)
	pool := &result.Config.(*impala.Config).Pools[0]
	pool.MaxRunning, pool.MaxQueued = nil, new(40)
	assertText(t, exportOntoOriginal(t, result.Original, result.Config)[0],
		"--mem_limit=80%\n--default_pool_max_queued=40\n--default_pool_max_requests=-1\n--default_pool_mem_limit=300g\n--queue_wait_timeout_ms=120000\n")
	vendortest.AssertParsed(t, slices.Concat(newFilePair(poolAAllocation), []dialect.File{flags}),
		defaultPlacement+`undeclared = { queue_timeout = "2m" }, pool = [{ name = "root.a", queue_timeout = "2m" }]`, "ignores this flag", "ignores this flag")
}

func TestEntryPoolAndTerminalRules(t *testing.T) {
	files := newFilePair(`<queue name="default"/><queue name="group-set-small"/><queuePlacementPolicy><rule name="default"/></queuePlacementPolicy>`,
		defaultQueryOptionsKey+".root.default", "exec_time_limit_s=3600")
	result := vendortest.MustReadConfig(t, files...)
	if c := result.Config.(*impala.Config); len(c.EntryPools) != 1 || c.EntryPools[0].ExecTimeLimit != model.Hour {
		t.Errorf("actual entry pools %+v, expected root.default with a limit of 1h", c.EntryPools)
	}
	vendortest.AssertRoundTrip(t, result, "")
	vendortest.AssertRejected(t, newFilePair(`<queuePlacementPolicy><rule name="user"/><rule name="default"/></queuePlacementPolicy>`), "the user rule is terminal")
}

func TestExportOntoOneFileIsReadBack(t *testing.T) {
	// The root's default access list admits every user and would override SubmitUsers, which only parsing the export detects.
	original := newFilePair(`<queue name="root"><queue name="a"/></queue>`)[:1]
	config := vendortest.MustReadConfig(t, original...).Config.(*impala.Config)
	config.Pools[0].SubmitUsers, config.Pools[0].OnlyCoordinators = []string{"ann"}, true
	files := exportOntoOriginal(t, original, config)
	if actual := vendortest.MustReadConfig(t, files...).Config.(*impala.Config).Pools; len(files) != 1 || !cmp.Equal(config.Pools, actual) {
		t.Errorf("actual %+v from %s, expected %+v from one file", actual, files, config.Pools)
	}
}

func TestExportNamesChangedFlags(t *testing.T) {
	baseline := vendortest.ParseConfig(t, "impala", `admission_control_slots = 4, balance_queries = true, group_set = [{ executors = 2 }]`)
	config := vendortest.ParseConfig(t, "impala", `admission_control_slots = 4, group_set = [{ executors = 2 }]`)
	export := vendortest.MustExportTarget(t, dialect.Target{Config: config, Baseline: baseline}, "")
	vendortest.AssertLines(t, export.Notes, []string{"with --balance_queries_across_executor_groups=false. Changing a flag needs a restart", "only the WLM part"})
}

func TestExportWithAnOmittedAdmissionFlag(t *testing.T) {
	// The only flag that identifies each file matches the pattern of credentials, so the stored copy lacks it.
	newFlagFile := func(text string) []dialect.File { return []dialect.File{{Path: "impalad.flags", Text: []byte(text)}} }
	for _, files := range [][]dialect.File{
		slices.Concat(newFilePair(poolAAllocation), newFlagFile("--fair_scheduler_allocation_path=/etc/secrets/fair-scheduler.xml\n")),
		newFlagFile("--admission_control_slots=4 --ldap_bind_password=hunter2\n"),
	} {
		result := vendortest.MustReadConfig(t, files...)
		result.Config.(*impala.Config).Pools[0].MaxRunning = new(3)
		actual := vendortest.MustReadConfig(t, exportOntoOriginal(t, result.Original, result.Config)...)
		if diff := cmp.Diff(result.Config, actual.Config); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", files, diff)
		}
	}
}
