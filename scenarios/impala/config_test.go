package impala_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"wlmsim/scenarios/dialect"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/impala"
	"wlmsim/sim/simtest"
)

// newFilePair builds both config files from the body of the allocations element, and from alternating property names and values.
func newFilePair(allocations string, properties ...string) []dialect.File {
	site := ""
	for i := 0; i < len(properties); i += 2 {
		site += "<property><name>" + properties[i] + "</name><value>" + properties[i+1] + "</value></property>\n"
	}
	return []dialect.File{
		{Path: "fair.xml", Text: []byte("<allocations>" + allocations + "</allocations>")},
		{Path: "llama.xml", Text: []byte("<configuration>" + site + "</configuration>")},
	}
}

func TestImpalaBasicPair(t *testing.T) {
	result := vendortest.AssertParsed(t, vendortest.ReadSamples(t, "a-*/*"), `undeclared = { submit_users = [] }, pool = [
		{ name = "root.default", max_memory = "36GiB", max_running = 7, max_queued = 35, queue_timeout = "42s", mem_limit = "768MiB", other_query_options = ["query_timeout_s=180"] },
		{ name = "root.ledger", max_memory = "144GiB", max_running = 3, min_query_memory = "2GiB", max_query_memory = "12GiB", submit_groups = ["audit", "finance"] }]`)
	vendortest.AssertExplained(t, result.Config, map[[2]string]string{
		{"root.ledger", "max queued"}: "200", {"root.ledger", "queue timeout"}: "60 s", {"a query that names no pool", "result"}: "root.default",
	})
	vendortest.AssertRoundTrip(t, result, "")
}

func TestImpalaNestedPair(t *testing.T) {
	result := vendortest.AssertParsed(t, vendortest.ReadSamples(t, "b-*/*"), `placement = [{ rule = "specified", create = false }, { rule = "reject" }],
		undeclared = { max_running = 6, queue_timeout = "75s", submit_users = [] }, pool = [
		{ name = "root.shop.webFront", max_memory = "20GiB", queue_timeout = "75s", user_query_limits = { "*" = 4 }, submit_users = ["svc_web"] },
		{ name = "root.shop.stock", max_running = 6, max_queued = 0, queue_timeout = "75s", submit_users = [] },
		{ name = "root.retired", max_running = 0, max_memory = "8GiB", queue_timeout = "75s", submit_users = [] }]`,
		"<weight>", "<schedulingPolicy>", "vcores are unused", "nobody may submit to root.shop.stock", "nobody may submit to root.retired",
		"llama-site.xml:17: queued.reservations.root.shop.stock = 0: root.shop.stock rejects every query", "disabled", "root.shop.returns is not defined")
	vendortest.AssertExplained(t, result.Config, map[[2]string]string{{"a query that names no pool", "result"}: "rejected"})
	vendortest.AssertRoundTrip(t, result, "")
}

func TestImpalaGroupSetPair(t *testing.T) {
	result := vendortest.AssertParsed(t, vendortest.ReadSamples(t, "c-*/*"), `group_set = [
		{ name = "small", executors = 2, min_groups = 1, max_groups = 5, max_running = 16, max_query_memory = "3GiB", max_query_cores_per_node = 6, queue_timeout = "60s" },
		{ name = "large", executors = 10, min_groups = 1, max_groups = 5, min_query_memory = "3221225473B", max_query_memory = "40GiB", max_query_cores_per_node = 24,
			clamp_mem_limit = false, queue_timeout = "480s" }]`,
		"guesses: executors = 2 for small and 10 for large", "before a group has started", "write 3221225472")
	vendortest.AssertLines(t, result.Notes, []string{"scale_up_delay = 20 s"})
	vendortest.AssertLines(t, vendortest.MustWriteConfig(t, result.Config, "").Notes, []string{"small execGroupSize=2", "large execGroupSize=10", "only the WLM part"})
	vendortest.AssertRoundTrip(t, result, "")
}

const (
	maxRunningKey          = "llama.am.throttling.maximum.placed.reservations"
	defaultQueryOptionsKey = "impala.admission-control.pool-default-query-options"
	defaultPlacement       = `placement = [{ rule = "specified" }, { rule = "user" }], `
	poolAAllocation        = `<queue name="a"/>`
)

func TestImpalaSettingsAreParsed(t *testing.T) {
	for _, c := range []struct {
		files    []dialect.File
		keys     string
		warnings []string
	}{
		{files: newFilePair(`<queueMaxResourcesDefault>0 vcores, 1024.9 MB</queueMaxResourcesDefault><pool name="a"/>`),
			keys: defaultPlacement + `undeclared = { max_memory = "1GiB" }, pool = [{ name = "root.a", max_memory = "1GiB" }]`},
		{files: newFilePair(`<queue name="root"><aclSubmitApps>boss </aclSubmitApps><groupQueryLimit><group>g</group><totalCount>2</totalCount></groupQueryLimit>
			<queue name="a"><aclSubmitApps>x,y g</aclSubmitApps></queue></queue>`),
			keys: defaultPlacement + `group_query_limits = { g = 2 }, undeclared = { submit_users = ["boss"] }, pool = [{ name = "root.a", submit_users = ["boss", "x", "y"], submit_groups = ["g"] }]`},
		{files: newFilePair(`<queuePlacementPolicy><rule name="nestedUserQueue" create="false"><rule name="primaryGroup"/></rule><rule name="default" queue="root.x"/></queuePlacementPolicy>`, maxRunningKey+".root.x", "3"),
			keys: `placement = [{ rule = "primaryGroup", nested_user = true, create = false }, { rule = "default", pool = "root.x" }], pool = [{ name = "root.x", max_running = 3 }]`},
		{files: newFilePair(poolAAllocation+`<queue name="b"/>`, defaultQueryOptionsKey, `MT_DOP=4, SCRATCH_LIMIT=0, x="1,2"`, defaultQueryOptionsKey+".root.b", " "),
			keys: defaultPlacement + `undeclared = { mt_dop = 4, scratch_limit = "0", other_query_options = ['x="1,2"'] },
				pool = [{ name = "root.a", mt_dop = 4, scratch_limit = "0", other_query_options = ['x="1,2"'] }, { name = "root.b" }]`},
		{files: newFilePair(`<queue name="a"><aclSubmitApps>x </aclSubmitApps></queue>`), keys: defaultPlacement + `pool = [{ name = "root.a" }]`, warnings: []string{"denies no user access"}},
		{files: newFilePair(`<queue name="p">`+poolAAllocation+`</queue>`, maxRunningKey+".root.p", "3"), keys: defaultPlacement + `pool = [{ name = "root.p.a" }]`, warnings: []string{"inherit no limit"}},
		{files: newFilePair(`<queue name="a"><maxResource>1 mb</maxResource></queue>`, "llama.am.throttling.maximum.placed.reservation.root.a", "3"),
			keys: defaultPlacement + `pool = [{ name = "root.a" }]`, warnings: []string{`did you mean "maxResources"`, `did you mean "` + maxRunningKey}},
		{files: newFilePair("", maxRunningKey+".root.a", "3", maxRunningKey+".root.a", "4")[1:], keys: `pool = [{ name = "root.a", max_running = 4 }]`,
			warnings: []string{"without fair-scheduler.xml", "the later one wins"}},
	} {
		vendortest.AssertRoundTrip(t, vendortest.AssertParsed(t, c.files, c.keys, c.warnings...), "")
	}
}

func TestImpalaInvalidFilesAreRejected(t *testing.T) {
	for expected, files := range map[string][]dialect.File{
		"fair.xml:2: not well-formed XML":                                 newFilePair("\n<queue name='a'>"),
		"<maxResources>40 gb, 0 vcores: Impala reads memory here only in": newFilePair(`<queue name="a"><maxResources>40 gb, 0 vcores</maxResources></queue>`),
		"a pool needs a name":                                             newFilePair(`<queue/>`),
		"declared twice":                                                  newFilePair(poolAAllocation + poolAAllocation),
		`did you mean "specified"`:                                        newFilePair(`<queuePlacementPolicy><rule name="specifed"/></queuePlacementPolicy>`),
		"llama.xml:1: placed.reservations.root.a = ten: not a whole":      newFilePair(poolAAllocation, maxRunningKey+".root.a", "ten"),
		"mem_limit is not a size":                                         newFilePair(poolAAllocation, defaultQueryOptionsKey, "mem_limit=lots"),
		"nested deeper than the limit":                                    newFilePair(strings.Repeat(`<queue name="a">`, 100)),
		"the same kind of file":                                           {newFilePair("")[0], newFilePair("")[0]},
	} {
		vendortest.AssertRejected(t, files, expected)
	}
}

func TestImpalaExportKeepsAccessListsAndTheDefaultPool(t *testing.T) {
	export := vendortest.MustWriteConfig(t, vendortest.ParseConfig(t, "impala", `pool = [{ name = '<a & "b">', submit_users = ["</x>"] }]`), "")
	vendortest.AssertParsed(t, export.Files, `undeclared = { submit_users = [] }, pool = [{ name = 'root.<a & "b">', submit_users = ["</x>"] }, { name = "root.default" }]`)
}

func TestImpalaRoundTrip(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 0))
		config := simtest.DrawImpalaConfig(r)
		result := vendortest.MustReadConfig(t, vendortest.MustWriteConfig(t, config, "").Files...)
		vendortest.AssertRoundTrip(t, result, "")
		// The files contain only the pools' limits, so every other setting is copied from config.
		restored, parsed := *config, result.Config.(*impala.Config)
		restored.Pools, restored.GroupSets = parsed.Pools, parsed.GroupSets
		for i, set := range config.GroupSets {
			set.Pool = parsed.GroupSets[i].Pool
			restored.GroupSets[i] = set
		}
		vendortest.AssertSameOutcomes(t, r, config, &restored)
	}
}

func FuzzImpala(f *testing.F) {
	for _, name := range []string{"a", "b", "c"} {
		files := vendortest.ReadSamples(f, name+"-*/*")
		f.Add(files[0].Text, files[1].Text)
	}
	f.Fuzz(func(t *testing.T, scheduler, site []byte) {
		vendortest.AssertExportable(t, dialect.File{Path: "fair.xml", Text: scheduler}, dialect.File{Path: "llama.xml", Text: site})
	})
}
