package tune_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/impala"
	"wlmsim/sim/redshift"
	"wlmsim/sim/searchspace"
	"wlmsim/sim/simtest"
	"wlmsim/sim/study"
	"wlmsim/sim/study/tune"
	"wlmsim/sim/trino"
)

// loadTrace returns the experiment of a scenario, whose remaining text is configs, that replays rows.
func loadTrace(t *testing.T, rows []string, configs string) *study.Experiment {
	t.Helper()
	traceText := "arrival,work_s,memory_mb,class,user,user_groups,query_group\n" + strings.Join(rows, "\n")
	return parseScenarioWithTrace(t, []byte("cluster = { node_type = \"ra3.4xlarge\", nodes = 4 }\ntrace = { file = \"trace.csv\" }\n"+configs), traceText)
}

// listHourlyRows returns, for each hour, 12 long queries of batchProfile, and then quickCount short ones of
// getQuickProfile(index). A profile is the cells for class, user, user_groups and query_group.
func listHourlyRows(hourCount, quickCount int, batchProfile string, getQuickProfile func(index int) string) (rows []string) {
	for hour := range hourCount {
		for range 12 {
			rows = append(rows, fmt.Sprintf("%d,60,1,%s", 3600*hour, batchProfile))
		}
		for i := range quickCount {
			rows = append(rows, fmt.Sprintf("%d,%d,1,%s", 3600*hour+1+i*3500/quickCount, 1+i%3, getQuickProfile(hour*quickCount+i)))
		}
	}
	return rows
}

func pinLimits(limits searchspace.Limits) func(*tune.Options) {
	return func(options *tune.Options) { options.Limits = limits }
}

func TestNewQueuesRouteByRealGroupsAndKeepEveryRule(t *testing.T) {
	rows := listHourlyRows(24, 60, "transform,job,etl;transform,", func(i int) string {
		return []string{"adhoc,ana,analysts;adhoc,", "adhoc,monitor,,", "adhoc,viz,bi;adhoc,"}[i%3]
	})
	x := loadTrace(t, rows, `config = [{ name = "base", queue = [
		{ name = "boards", user_groups = ["bi"], slots = 2 },
		{ name = "idle", user_groups = ["interns"], slots = 1, timeout = "1m" },
		{ name = "rest", slots = 4, rule = [{ name = "runaway", predicate = ["query_execution_time > 7200"], action = "abort" }] }] }]`)
	o := runSearch(t, x, pinLimits(searchspace.Limits{"layout": {"regrouped"}, "mode": {"manual"}, "short_query_queue": nil}))
	if o.Gain != tune.Faster {
		t.Fatalf("gain %v, expected faster", o.Gain)
	}
	c := o.GetWinner().Config.(*redshift.Config)
	for _, q := range c.Queues {
		for _, group := range q.UserGroups {
			if !slices.Contains([]string{"etl", "analysts", "bi", "interns"}, group) {
				t.Errorf("queue %q routes by %q, which is no user group", q.Name, group)
			}
		}
	}
	for _, group := range []string{"etl", "analysts", "bi", "interns", "unknown"} {
		q := c.Queues[c.RouteProfiles([]model.Profile{{UserGroups: []string{group}}})[0]]
		if expectsRule := group != "bi" && group != "interns"; (len(q.Rules) == 1) != expectsRule || group == "interns" && q.Timeout != model.Minute {
			t.Errorf("group %q goes to %+v", group, q)
		}
	}
	if name := c.Queues[len(c.Queues)-1].Name; name != "rest" {
		t.Errorf("the default queue is named %q, expected rest", name)
	}
}

// getClassMean simulates the first replication of candidate under x, and returns the mean response of class.
func getClassMean(t *testing.T, x *study.Experiment, candidate sim.Candidate, class string) float64 {
	t.Helper()
	summary, err := x.RunReplication(t.Context(), candidate, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	return summary.FindClass(class).Response.GetMean()
}

func TestRegressionLimitAppliesToUserWithinClass(t *testing.T) {
	const configs = `model = { contention = 1, coherency = 0.1 }
		config = [{ name = "base", queue = [{ name = "boards", user_groups = ["bi"], slots = 2 }, { name = "rest", slots = 10 }] },
		{ name = "merged", queue = [{ name = "rest", slots = 1 }] }]`
	loadExperiment := func(class string) *study.Experiment {
		return loadTrace(t, listHourlyRows(24, 10, "adhoc,ana,analysts,", func(int) string { return class + ",viz,bi," }), configs)
	}
	hidden, visible := loadExperiment("adhoc"), loadExperiment("viz")
	for _, maxWorse := range []float64{tune.DefaultMaxWorse, 1e6} {
		o := runSearch(t, hidden, func(options *tune.Options) {
			options.MaxWorse, options.ExtraFinalists = maxWorse, hidden.Scenario.Candidates[1:]
			options.Limits = searchspace.Limits{"short_query_queue": nil, "mode": nil, "slots": {"10", "11"}}
		})
		ratio := getClassMean(t, visible, o.Results[len(o.Results)-1].Candidate, "viz") / getClassMean(t, visible, o.Results[0].Candidate, "viz")
		if isWithinLimit := ratio <= 1+tune.DefaultMaxWorse; isWithinLimit != (maxWorse == tune.DefaultMaxWorse) {
			t.Errorf("with MaxWorse %v, the mean response of viz is %.2f of its baseline", maxWorse, ratio)
		}
	}
}

func TestWinnerHasNoIneffectiveChange(t *testing.T) {
	o := runSearch(t, simtest.ParseExperiment(t, blockedQueueScenario), pinLimits(searchspace.Limits{"layout": nil, "mode": nil}))
	if len(o.Contributions) == 0 || len(o.Diff.Settings) == 0 {
		t.Fatalf("gain %v with changes %v and no contributions", o.Gain, o.Diff.Settings)
	}
	for _, c := range o.Contributions {
		if slowdown := tune.ComputeSlowdown(o.GetWinner().Summary); !c.IsRequired && c.SlowedName == "" && c.Slowdown < 1.02*slowdown {
			t.Errorf("slowdown is %v, and %v without the change to %s", slowdown, c.Slowdown, c.Key)
		}
	}
}

func TestAnotherConfigOfTheScenarioCanWinUnlessItBreaksAPin(t *testing.T) {
	x := simtest.ParseExperiment(t, `duration = "1h"
		objectives = ["q.completed >= 100%"]
		cluster = { node_type = "ra3.4xlarge", nodes = 4 }
		workload = [{ name = "q", every = "10m", work = "100s" }]
		config = [{ name = "capped", statement_timeout = "1m" }, { name = "uncapped", short_query_queue = true }]`)
	for _, c := range []struct {
		limits   searchspace.Limits
		expected string
	}{{searchspace.Limits{"slots": {"4", "5"}}, "uncapped"}, {searchspace.Limits{"short_query_queue": nil}, ""}} {
		o := runSearch(t, x, func(options *tune.Options) {
			options.Limits = c.limits
			var err error
			if *options, err = options.WithScenario(x, 0, false); err != nil {
				t.Fatal(err)
			}
		})
		if o.SourceName != c.expected || o.Tests[0].Kind != tune.SameQueries || len(o.Tests) > 1 {
			t.Errorf("with %v the source is %q after tests %+v; expected %q, and no claim of confirmation", c.limits, o.SourceName, o.Tests, c.expected)
		}
	}
}

func TestEachModeHasItsBestConfigAtOnePrice(t *testing.T) {
	x := simtest.ParseExperiment(t, `duration = "4h"
		objectives = ["q.response.mean < 60s"]
		cluster = { node_type = "ra3.4xlarge", nodes = 4 }
		workload = [{ name = "q", every = "1h", count = 4, work = "20s" }]
		config = [{ name = "base" }]`)
	o := runSearch(t, x, pinLimits(searchspace.Limits{
		"mode": {"manual", "auto", "serverless"}, "nodes": strings.Fields("2 4 6 8"), "base_rpu": {"8", "32", "64"},
	}))
	costs := map[string]float64{}
	for _, p := range o.Frontier {
		if p.Mode != "" && p.GetObjectiveViolation() == 0 {
			costs[p.Mode] = p.Cost
		}
	}
	// The workgroup is billed for about a minute an hour, and the clusters for all of it.
	if winnerCost := o.GetWinner().GetCost(); len(costs) != 3 || math.Abs(costs["serverless"]/winnerCost-1) > 1e-9 || winnerCost > costs["manual"]/2 {
		t.Errorf("the costs by mode are %v, and the winner's is %v", costs, winnerCost)
	}
	text, err := x.Scenario.FormatTuned("tuned.toml", 0, o.GetWinner().Candidate, true)
	if err != nil {
		t.Fatal(err)
	}
	saved := simtest.ParseExperiment(t, string(text)).Scenario
	if saved.Candidates[1].Cluster.Slices != o.GetWinner().Cluster.Slices || !strings.Contains(fmt.Sprint(saved.Warnings), "unconfirmed") {
		t.Errorf("saved with warnings %v:\n%s", saved.Warnings, text)
	}
}

func TestUnroutedLabelsDoNotAffectResults(t *testing.T) {
	searchWithLabels := func(labelCount int) (*tune.Outcome, int) {
		x := loadTrace(t, listHourlyRows(24, 100, "batch,job,etl,", func(i int) string {
			return fmt.Sprintf("quick,viz,bi,%s", strings.Repeat(fmt.Sprint("l", i), labelCount))
		}),
			`config = [{ name = "base" }]`)
		return runSearch(t, x, nil), tune.CountSearchedProfiles(t, x, tune.Options{})
	}
	unlabelled, _ := searchWithLabels(0)
	labelled, profileCount := searchWithLabels(1)
	expected, actual := unlabelled.GetWinner().Total.Response.GetMean(), labelled.GetWinner().Total.Response.GetMean()
	if actual != expected || unlabelled.Gain == tune.None || profileCount != 2 {
		t.Errorf("the mean is %v with 2,400 labels in %d profiles, and %v with none", actual, profileCount, expected)
	}
}

func TestARareLabelIsKeptForAConfigOrAPinThatRoutesByIt(t *testing.T) {
	rows := listHourlyRows(24, 100, "batch,job,etl,", func(i int) string { return fmt.Sprint("quick,viz,bi,l", i) })
	const baseConfig = `{ name = "base", queue = [{ name = "fast", query_groups = ["none"], slots = 2 }, { slots = 1 }] }`
	const labelConfig = `{ name = "by label", queue = [{ name = "fast", query_groups = ["l*"], query_group_wildcard = true, slots = 2 }, { slots = 1 }] }`
	for name, c := range map[string]struct {
		configs string
		limits  searchspace.Limits
	}{
		"config": {baseConfig + "," + labelConfig, nil},
		"pin":    {baseConfig, searchspace.Limits{"fast.query_groups": {"l*"}, "fast.query_group_wildcard": {"true"}}},
	} {
		x := loadTrace(t, rows, "config = ["+c.configs+"]")
		options, err := tune.Options{Limits: c.limits}.WithScenario(x, 0, false)
		if count := tune.CountSearchedProfiles(t, x, options); err != nil || count != 1+2400 {
			t.Errorf("%s: actual %d profiles and error %v, expected 2,401", name, count, err)
		}
	}
}

func TestSampledSearchMatchesFullSearchWithFewerSimulations(t *testing.T) {
	x := loadTrace(t, listHourlyRows(400, 100, "batch,job,etl,", func(int) string { return "quick,viz,bi," }), `config = [{ name = "base" }]`)
	limits := searchspace.Limits{"mode": nil, "short_query_queue": nil}
	sampled := runSearch(t, x, pinLimits(limits))
	full := runSearch(t, x, func(options *tune.Options) {
		options.Limits, options.MaxCost = limits, 1.001*sampled.Results[0].GetCost()
	})
	ratio := tune.ComputeSlowdown(sampled.GetWinner().Summary) / tune.ComputeSlowdown(full.GetWinner().Summary)
	if !(ratio <= 1.03) || sampled.Simulations > full.Simulations/2 || sampled.GetWinner().Total.CountArrived() != 400*112 {
		t.Errorf("slowdown is %.3f of the full search's, for %v simulations against %v", ratio, sampled.Simulations, full.Simulations)
	}
}

func TestAReplayThatDoesNotMatchGetsNoRecommendation(t *testing.T) {
	x := recordAndReplay(t, strings.Replace(blockedQueueScenario, `"4h"`, `"24h"`, 1))
	x.Scenario.Candidates[0].Config.(*redshift.Config).Queues[0].Slots = new(1)
	x, err := study.NewExperiment(t.Context(), x.Scenario)
	if err != nil {
		t.Fatal(err)
	}
	if o := runSearch(t, x, nil); x.MatchesRecording() || o.Gain != tune.None || o.Candidates > 0 {
		t.Errorf("the replay matches: %v; gain %v after %d configs", x.MatchesRecording(), o.Gain, o.Candidates)
	}
}

func TestANewGroupIsOnlySuggested(t *testing.T) {
	rows := listHourlyRows(24, 100, `bi,"ex""tract",bi,`, func(int) string { return "bi,viz,bi," })
	x := loadTrace(t, rows, `config = [{ name = "base", queue = [{ name = "rest", slots = 3 }] }]`)
	o := runSearch(t, x, pinLimits(searchspace.Limits{"short_query_queue": nil, "mode": nil, "slots": nil}))
	const expected = `CREATE GROUP "wlm_ex_tract" WITH USER "ex""tract";`
	if o.Gain != tune.None || o.Suggestion == nil || o.Suggestion.Statement != expected {
		t.Errorf("gain %v and suggestion %+v; expected no gain, and %s", o.Gain, o.Suggestion, expected)
	}
}

func TestADefaultQueueTimeoutChangesOnlyIfItIsVaried(t *testing.T) {
	for _, engine := range []string{"impala", "vertica"} {
		replacer := strings.NewReplacer(`queue = [{ name = "default", slots = 5 }]`, fmt.Sprintf("engine = %q", engine), "30GiB", "10GiB")
		x := simtest.ParseExperiment(t, replacer.Replace(blockedQueueScenario))
		for _, limits := range []searchspace.Limits{nil, {"queue_timeout": {"1m", "5m", "24h"}}} {
			o := runSearch(t, x, pinLimits(limits))
			config := string(scenarios.EncodeConfig(scenarios.Config{Settings: o.GetWinner().Config}))
			if strings.Contains(config, "queue_timeout") != (limits != nil) {
				t.Errorf("with %v the winner is\n%s", limits, config)
			}
		}
	}
}

func TestATrinoGroupIsSplitUnderItsOwnLimits(t *testing.T) {
	rows := listHourlyRows(24, 60, "batch,job,,", func(i int) string { return []string{"quick,viz,,", "admin,root,,"}[i%2] })
	x := loadTrace(t, rows, `[[config]]
		engine = "trino"
		cpu_quota_period = "1h"
		group = [{ name = "admin", hard_concurrency_limit = 9, max_queued = 1000 },
			{ name = "rest", hard_concurrency_limit = 3, max_queued = 1000, hard_cpu_limit = "9000h" }]
		selector = [{ user = "root", group = "admin" }, { group = "rest" }]`)
	c := runSearch(t, x, pinLimits(searchspace.Limits{"rest.hard_concurrency_limit": nil})).GetWinner().Config.(*trino.Config)
	for user, expected := range map[string]string{"root": "admin", "viz": "rest.viz", "job": "rest.other", "unknown": "rest.other"} {
		if _, path := c.RouteProfile(&model.Profile{User: user}); strings.Join(path, ".") != expected {
			t.Errorf("user %q goes to %v, expected %s", user, path, expected)
		}
	}
	if len(c.Groups) != 2 || c.Groups[1].HardCPULimit == nil {
		t.Errorf("the groups are %+v, expected both roots and the quota", c.Groups)
	}
}

// The long queries that fill the queue arrive before the window, so only a warm-up shows the search that anything waits.
func TestTheSearchIncludesQueriesThatBeganBeforeTheWindow(t *testing.T) {
	rows := []string{"0,3000,1,batch,job,etl,", "0,3000,1,batch,job,etl,"}
	for i := range 2000 {
		rows = append(rows, fmt.Sprintf("%d,1,1,quick,viz,bi,", 600+100*i))
	}
	x := loadTrace(t, rows, `warmup = "10m"
		config = [{ name = "base", queue = [{ name = "rest", slots = 2 }] }]`)
	if slowdown := tune.GetSearchedBaseSlowdown(t, x); slowdown < 10 {
		t.Errorf("the baseline's slowdown in the search is %v, expected over 10", slowdown)
	}
}

func TestUncertainConfigsAreRankedByObjectiveViolation(t *testing.T) {
	const path = "../../../../shared/cases/trust/lifted-cap/objectives.toml"
	if _, err := os.Stat(path); err != nil {
		t.Skip("the shared cases directory was not found")
	}
	scenario, err := scenarios.LoadScenario(t.Context(), path, scenarios.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	x := simtest.NewExperiment(t, scenario)
	options, err := tune.Options{MaxWorse: tune.DefaultMaxWorse}.WithScenario(x, 1, false)
	if err != nil {
		t.Fatal(err)
	}
	o, err := tune.FindBestConfig(t.Context(), x, scenario.Candidates[1], options)
	if err != nil {
		t.Fatal(err)
	}
	if o.SourceName != "cascade" || !slices.ContainsFunc(o.Frontier, func(p tune.Point) bool { return p.SourceName == "no-cap" && p.IsUncertain }) {
		t.Errorf("%q wins with the frontier %+v; expected cascade, and no-cap as uncertain", o.SourceName, o.Frontier)
	}
}

func TestAGroupSetIsRemovedOnlyIfItsQueriesKeepTheirTimeout(t *testing.T) {
	for timeout, expectedCount := range map[string]int{"10m": 1, "2m": 2} {
		x := simtest.ParseExperiment(t, fmt.Sprintf(`duration = "1h"
			cluster = { nodes = 4, cores = 16, memory = "128GiB" }
			workload = [{ name = "q", every = "10m", work = "20s", memory = "1GiB" }]
			config = [{ engine = "impala", group_set = [
				{ name = "small", executors = 2, max_query_memory = "4GiB", queue_timeout = %q },
				{ name = "large", executors = 10, max_query_memory = "50GiB", queue_timeout = "10m" }] }]`, timeout))
		base := x.Scenario.Candidates[0]
		space := base.Config.(searchspace.Tunable).GetSearchSpace(new(searchspace.WorkloadSummary))
		config := space.BuildConfig(&searchspace.ParameterResolver{Choices: searchspace.Choices{"group_sets": "1"}}, base.Cluster)
		count, warnings := len(config.(*impala.Config).GroupSets), fmt.Sprint(space.ListCaveats(config))
		if count != expectedCount || strings.Contains(warnings, `leaves out group set "small"`) != (count == 1) {
			t.Errorf("with a timeout of %s there are %d sets and the warnings %q; expected %d sets", timeout, count, warnings, expectedCount)
		}
	}
}

// Redshift ignores case, so a new queue for the frequent label "batch" also takes the rare label "Batch".
func TestReportedWinnerEqualsItsReplay(t *testing.T) {
	rows := listHourlyRows(24, 100, "batch,app,all,batch", func(i int) string {
		if i%300 == 0 {
			return "adhoc,app,all,Batch"
		}
		return "dash,app,all,dash"
	})
	x := loadTrace(t, rows, `config = [{ name = "base", queue = [{ slots = 2 }] }]`)
	outcome := runSearch(t, x, pinLimits(searchspace.Limits{"mode": nil, "short_query_queue": nil}))
	actual, expected := outcome.GetWinner().FindClass("adhoc").Response.GetMean(), getClassMean(t, x, outcome.GetWinner().Candidate, "adhoc")
	if actual != expected || outcome.Gain == tune.None {
		t.Errorf("with gain %v, tune reports a mean of %v s, and a replay of its winner gives %v s", outcome.Gain, actual, expected)
	}
}
