package servertest

import (
	"encoding/json/jsontext"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"wlmsim/model"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/trino"
)

// limitsPath has a line for each limitCase: its name, and a measuredQuery for each query.
const limitsPath = "testdata/limits.txt"

// limitTolerance covers the server's checks once a second, and the planning before a query uses CPU or memory.
const limitTolerance = 2500 * model.Millisecond

// caseInterval separates the starts of the cases, so that a busy machine does not plan all their queries at once.
const caseInterval = 5 * time.Second

const (
	sleepDuration = 16 * model.Second
	// sleepSQL holds a slot and a hash table for sleepDuration, and cpuSQL uses about 2 s of CPU time.
	sleepSQL = "SELECT count(*) FROM blackhole.default.slow LEFT JOIN tpch.tiny.orders ON id = orderkey"
	cpuSQL   = `SELECT max(length(comment)) FROM tpch."sf0.3".lineitem`
	// warmUpSQL shortens the planning of later queries.
	warmUpSQL = "SELECT count(*) FROM tpch.tiny.region LEFT JOIN tpch.tiny.nation USING (regionkey)"
)

// A limitCase depends on elapsed time, CPU time or memory, so it runs on the server in real time.
type limitCase struct {
	// config has one group, which is named as the case.
	config trino.Config
	// If usesCPU is true, cpuSQL runs to its end first. sleepSQL then arrives after each of delays, in seconds.
	usesCPU bool
	delays  []float64
	// expected has each query's error code, or whether it waited. It shows that the case exercised its limit.
	expected string
}

func (c *limitCase) getName() string { return c.config.Groups[0].Name }

func listLimitCases() []limitCase {
	newConfig := func(name string, limit int, setLimits func(*trino.Config, *trino.Group)) trino.Config {
		config := trino.Config{
			CPUQuotaPeriod: 30 * model.Second, Groups: []trino.Group{newGroup(name, limit, 9)}, Selectors: []trino.Selector{{User: &name, Group: name}},
		}
		setLimits(&config, &config.Groups[0])
		return config
	}
	limitMemory := func(size model.Bytes) func(*trino.Config, *trino.Group) {
		return func(_ *trino.Config, g *trino.Group) { g.SoftMemoryLimit = trino.MemoryLimit{IsSet: true, Size: size} }
	}
	limitRunTime := func(c *trino.Config, _ *trino.Group) { c.MaxRunTime = 26 * model.Second }
	limitExecutionTime := func(c *trino.Config, _ *trino.Group) { c.MaxExecutionTime = 26 * model.Second }
	return []limitCase{
		{newConfig("above_soft_memory", 9, limitMemory(10*model.KiB)), false, []float64{0, 8}, "started waited"},
		{newConfig("below_soft_memory", 9, limitMemory(100*model.MiB)), false, []float64{0, 8}, "started started"},
		{newConfig("burst_above_soft_memory", 9, limitMemory(10*model.KiB)), false, []float64{0, 0, 0}, "started started started"},
		{newConfig("max_memory", 9, func(c *trino.Config, _ *trino.Group) { c.MaxMemory = 10 * model.KiB }), false, []float64{4}, trino.MaxMemoryExceeded},
		{newConfig("hard_cpu", 9, func(_ *trino.Config, g *trino.Group) { g.HardCPULimit = new(model.Second) }), true, []float64{0.5}, "started waited"},
		{newConfig("soft_cpu", 2, func(_ *trino.Config, g *trino.Group) {
			g.SoftCPULimit, g.HardCPULimit = new(100*model.Millisecond), new(2*model.Second)
		}), true, []float64{0.5, 1.5}, "started started waited"},
		{newConfig("max_run_time", 1, limitRunTime), false, []float64{0, 1}, "started " + trino.TimeLimitExceeded},
		{newConfig("max_run_time_in_queue", 0, limitRunTime), false, []float64{0}, trino.TimeLimitExceeded},
		{newConfig("within_max_execution_time", 1, limitExecutionTime), false, []float64{0, 1}, "started waited"},
		{newConfig("above_max_execution_time", 1, func(c *trino.Config, _ *trino.Group) { c.MaxExecutionTime = 8 * model.Second }), false, []float64{2}, trino.TimeLimitExceeded},
	}
}

// A measuredQuery is a query as the server recorded it, in microseconds and bytes. Its outcome is an error code, or finishedOutcome.
type measuredQuery struct {
	arrival, wait, run, cpu model.Time
	memory                  model.Bytes
	outcome                 string
}

const (
	measuredQueryFormat = "%d,%d,%d,%d,%d,%s"
	finishedOutcome     = "FINISHED"
)

// assertLimits simulates each case with the arrivals, run times, CPU times and memory in limitsPath, and compares each
// query's outcome and end time with the server's.
func assertLimits(t *testing.T) {
	recordedResults := readRecordedResults(t, limitsPath)
	for _, c := range listLimitCases() {
		queries := make([]measuredQuery, len(recordedResults[c.getName()]))
		var classes, observed []string
		for i, text := range recordedResults[c.getName()] {
			q := &queries[i]
			_, err := fmt.Sscanf(text, measuredQueryFormat, &q.arrival, &q.wait, &q.run, &q.cpu, &q.memory, &q.outcome)
			requireSuccess(t, err)
			work, observation := q.run, "started"
			if q.outcome != finishedOutcome {
				work, observation = sleepDuration, q.outcome
			} else if q.wait > limitTolerance {
				observation = "waited"
			}
			observed = append(observed, observation)
			classes = append(classes, fmt.Sprintf("{ name = 'q%d', user = '%s', at = '%ss', work = '%ss', memory = '%dB', metrics = { query_cpu_time = %s } }",
				i, c.getName(), formatSeconds(q.arrival), formatSeconds(work), max(1, q.memory), formatSeconds(q.cpu)))
		}
		if actual := strings.Join(observed, " "); actual != c.expected {
			t.Errorf("%s: the server's queries %s, expected %s", c.getName(), actual, c.expected)
		}
		for i, record := range simulateClasses(t, &c.config, classes) {
			q := queries[i]
			if record.Outcome == model.Completed {
				record.Reason = finishedOutcome
			}
			if end := q.arrival + q.wait + q.run; record.Reason != q.outcome || max(record.End-end, end-record.End) > limitTolerance {
				t.Errorf("%s, query %d: wlmsim has %s at %v, Trino %s at %v", c.getName(), i, record.Reason, record.End, q.outcome, end)
			}
		}
	}
}

func TestSimulationMatchesRecordedServerLimits(t *testing.T) { assertLimits(t) }

// TestServerLimits also checks that the HTTP event listener and GET /v1/query import as the same queries.
func TestServerLimits(t *testing.T) {
	trinoInstallation, cases := findInstallation(t), listLimitCases()
	configs := []trino.Config{newSetupConfig()}
	for _, c := range cases {
		configs = append(configs, c.config)
	}
	sink, listenerOption := startEventSink(t)
	s := startServer(t, trinoInstallation, exportConfigs(t, configs...), "-XX:TieredStopAtLevel=1", listenerOption)
	s.waitForWorker(t)
	createSQL := fmt.Sprintf("CREATE TABLE blackhole.default.slow (id bigint) WITH (split_count = 1, pages_per_split = 1, rows_per_page = 1, page_processing_delay = '%ss')",
		formatSeconds(sleepDuration))
	for _, sql := range slices.Concat([]string{createSQL, cpuSQL, sleepSQL}, slices.Repeat([]string{warmUpSQL}, 20)) {
		_, err := s.executeQuery(sql, map[string]string{"Client-Tags": setupTag})
		requireSuccess(t, err)
	}
	responses := make([][]queryResponse, len(cases))
	for _, usesCPU := range []bool{false, true} { // cpuSQL would delay the queries of the other cases
		var clients errgroup.Group
		for i, c := range cases {
			if c.usesCPU == usesCPU {
				clients.Go(func() (err error) {
					responses[i], err = s.runLimitCase(c)
					return err
				})
				time.Sleep(caseInterval)
			}
		}
		requireSuccess(t, clients.Wait())
	}

	var ids []string
	for _, response := range slices.Concat(responses...) {
		ids = append(ids, response.ID)
	}
	events := vendortest.MustImportHistory(t, string(sink.waitForEvents(t, ids)), trace.Options{})
	var history jsontext.Value
	requireSuccess(t, s.sendRequest(http.MethodGet, s.url+"/v1/query", "", nil, &history))
	assertSameQueries(t, events, vendortest.MustImportHistory(t, string(history), trace.Options{}), ids)

	rows := indexRows(events)
	text := fmt.Sprintf("# Trino %s: each query's arrival, wait, run and CPU time in microseconds, peak bytes and outcome. Written by make test-trino-conformance.\n", s.version)
	for i, c := range cases {
		slices.SortFunc(responses[i], func(a, b queryResponse) int { return int(rows[a.ID].Arrival - rows[b.ID].Arrival) })
		text += c.getName()
		for _, response := range responses[i] {
			row, outcome := rows[response.ID], finishedOutcome
			if response.Error != nil {
				outcome = response.Error.ErrorName
			}
			text += fmt.Sprintf(" "+measuredQueryFormat, row.Arrival-rows[responses[i][0].ID].Arrival, row.Wait, row.Run, row.CPU, max(0, row.Memory), outcome)
		}
		text += "\n"
	}
	writeFile(t, limitsPath, []byte(text))
	assertLimits(t)
}

// runLimitCase returns the last response of each query. Session properties substitute for the limits of config.properties.
func (s *server) runLimitCase(c limitCase) (responses []queryResponse, err error) {
	// With a fixed join order, sleepSQL builds its hash table before it sleeps.
	properties := []string{"query_priority=2", "join_reordering_strategy=NONE", "join_distribution_type=BROADCAST"}
	for name, limit := range map[string]model.Time{"query_max_run_time": c.config.MaxRunTime, "query_max_execution_time": c.config.MaxExecutionTime} {
		if limit > 0 {
			properties = append(properties, fmt.Sprintf("%s=%ss", name, formatSeconds(limit)))
		}
	}
	if c.config.MaxMemory > 0 {
		properties = append(properties, fmt.Sprintf("query_max_memory=%dB", c.config.MaxMemory))
	}
	headers := map[string]string{"User": c.getName(), "Source": "cli", "Client-Tags": "limits", "Session": strings.Join(properties, ",")}
	responses = make([]queryResponse, len(c.delays))
	if c.usesCPU {
		response, err := s.fetchLastResponse(cpuSQL, headers)
		if err != nil {
			return nil, err
		}
		responses = append(responses, response)
	}
	var clients errgroup.Group
	for i, delay := range c.delays {
		clients.Go(func() (err error) {
			time.Sleep(time.Duration(delay * float64(time.Second)))
			responses[i], err = s.fetchLastResponse(sleepSQL, headers)
			return err
		})
	}
	return responses, clients.Wait()
}
