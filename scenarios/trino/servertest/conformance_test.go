package servertest

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/simtest"
	"wlmsim/sim/trino"
)

// conformancePath has a line for each case: its name, and each query's start time in seconds or its error code.
const conformancePath = "testdata/conformance.txt"

// exportConfigs returns the resource-groups.json that wlmsim writes for the union of configs.
func exportConfigs(t *testing.T, configs ...trino.Config) []byte {
	var union trino.Config
	for _, config := range configs {
		union.Groups, union.Selectors = append(union.Groups, config.Groups...), append(union.Selectors, config.Selectors...)
		union.CPUQuotaPeriod = max(union.CPUQuotaPeriod, config.CPUQuotaPeriod)
	}
	export, err := scenarios.ExportConfig(dialect.Target{Config: &union}, "json")
	requireSuccess(t, err)
	return export.Files[0].Text
}

func parseConfig(text []byte) (*trino.Config, error) {
	result, err := scenarios.ParseVendorConfig([]dialect.File{{Path: "resource-groups.json", Text: text}})
	if err != nil {
		return nil, err
	}
	return result.Config.(*trino.Config), nil
}

func formatSeconds(value model.Time) string { return string(value.AppendSeconds(nil)) }

// simulateClasses runs the [[workload]] inline tables in classes under config, with no contention.
func simulateClasses(t *testing.T, config *trino.Config, classes []string) []simtest.Record {
	scenario, err := simtest.Case{
		Cluster: "nodes = 1, cores = 1000, slices = 1, memory = '1GiB'", Workload: strings.Join(classes, ", "), Config: "name = 'c', engine = 'trino'",
	}.ParseScenario()
	requireSuccess(t, err)
	candidate := scenario.Candidates[0]
	candidate.Config = config
	records, _ := simtest.RunChecked(t, simtest.NewExperiment(t, scenario), candidate)
	return records
}

// simulateCase returns wlmsim's result for each query, under the config as it is exported and read back.
func simulateCase(t *testing.T, c conformanceCase) (results []string) {
	var classes []string
	for i, q := range c.queries {
		classes = append(classes, fmt.Sprintf("{ name = 'q%d', user = '%s', query_group = '%s', client_tags = ['%s'], session_priority = %d, at = '%ss', work = '%ss' }",
			i, q.user, q.source, strings.Join(q.tags, "', '"), q.priority, formatSeconds(q.arrival), formatSeconds(q.duration)))
	}
	config, err := parseConfig(exportConfigs(t, c.config))
	requireSuccess(t, err)
	for _, record := range simulateClasses(t, config, classes) {
		if record.Outcome == model.Completed {
			record.Reason = formatSeconds(record.Began)
		}
		results = append(results, record.Reason)
	}
	return results
}

func assertConformance(t *testing.T, serverResults map[string][]string) {
	for _, c := range listCases() {
		if actual, expected := simulateCase(t, c), serverResults[c.name]; !slices.Equal(actual, expected) {
			t.Errorf("%s:\nwlmsim %v\nTrino  %v\n%s", c.name, actual, expected, exportConfigs(t, c.config))
		}
	}
}

// readRecordedResults returns the fields of each line of path that is not a comment, by its first field.
func readRecordedResults(t *testing.T, path string) map[string][]string {
	text, err := os.ReadFile(path)
	requireSuccess(t, err)
	resultsByName := map[string][]string{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); fields[0] != "#" {
			resultsByName[fields[0]] = fields[1:]
		}
	}
	return resultsByName
}

func TestSimulationMatchesRecordedServerOrder(t *testing.T) {
	assertConformance(t, readRecordedResults(t, conformancePath))
}

func TestServerConformance(t *testing.T) {
	trinoInstallation, cases := findInstallation(t), listCases()
	var configs []trino.Config
	for _, c := range cases {
		configs = append(configs, c.config)
	}
	s := startServer(t, trinoInstallation, exportConfigs(t, configs...), "-XX:TieredStopAtLevel=1")
	text := fmt.Sprintf("# Trino %s: each query's start time in seconds, or its error code. Written by make test-trino-conformance.\n", s.version)
	for _, c := range cases {
		text += c.name + " " + strings.Join((&caseDriver{server: s, t: t, conformanceCase: c}).runCase(), " ") + "\n"
	}
	s.stopProcess()
	writeFile(t, conformancePath, []byte(text))
	assertConformance(t, readRecordedResults(t, conformancePath))
}

// A caseDriver runs a case on the server in virtual time, one event after another, so the result does not depend on
// the machine's speed. A started query holds its slot by waiting for workers that do not exist, until the driver kills
// it at its virtual end time.
type caseDriver struct {
	*server
	conformanceCase
	t       *testing.T
	now     model.Time
	results []string
	// queued and running are the queries in the server, the second by ascending end time.
	queued, running []activeQuery
}

type activeQuery struct {
	id      string
	index   int
	endTime model.Time
}

func (d *caseDriver) runCase() []string {
	d.results = make([]string, len(d.queries))
	for next := 0; next < len(d.queries) || len(d.running) > 0; d.recordStarts() {
		if len(d.running) > 0 && (next == len(d.queries) || d.running[0].endTime <= d.queries[next].arrival) {
			d.now = d.running[0].endTime
			requireSuccess(d.t, d.sendRequest(http.MethodDelete, d.url+"/v1/query/"+d.running[0].id, "", nil, nil))
			d.running = d.running[1:]
		} else {
			d.now = d.queries[next].arrival
			d.submitCaseQuery(next)
			next++
		}
	}
	return d.results
}

// countQueries returns the counts of the case's root group, which Trino reads under the scheduler's lock.
func (d *caseDriver) countQueries() (runningCount, queuedCount int) {
	var state struct{ NumRunningQueries, NumQueuedQueries int }
	if err := d.sendRequest(http.MethodGet, d.url+"/v1/resourceGroupState/"+d.name, "", nil, &state); !errors.Is(err, errNotFound) {
		requireSuccess(d.t, err)
	}
	return state.NumRunningQueries, state.NumQueuedQueries
}

// submitCaseQuery returns once the query is in its group or has failed.
func (d *caseDriver) submitCaseQuery(index int) {
	query := d.queries[index]
	response, err := d.submitQuery("SELECT 1 FROM tpch.tiny.region", map[string]string{
		"User": query.user, "Source": query.source, "Client-Tags": strings.Join(query.tags, ","),
		"Session": fmt.Sprintf("query_priority=%d,required_workers_count=1000,required_workers_max_wait_time=1h", query.priority),
	})
	requireSuccess(d.t, err)
	waitUntil(d.t, d.name+" has accepted or rejected a query", stepTimeout, time.Millisecond, func() bool {
		response, err = d.fetchNextResponse(response, "?maxWait=5ms")
		if requireSuccess(d.t, err); response.Error != nil {
			d.results[index] = response.Error.ErrorName
			return true
		}
		runningCount, queuedCount := d.countQueries()
		return runningCount+queuedCount > len(d.running)+len(d.queued)
	})
	if response.Error == nil {
		d.queued = append(d.queued, activeQuery{id: response.ID, index: index})
	}
}

// recordStarts waits until the server has processed the last event, and moves the queries that it started to running.
func (d *caseDriver) recordStarts() {
	waitUntil(d.t, d.name+" has processed an event", stepTimeout, time.Millisecond, func() bool {
		runningCount, queuedCount := d.countQueries()
		if runningCount+queuedCount != len(d.running)+len(d.queued) {
			return false
		} else if runningCount == len(d.running) {
			return true
		}
		var started []struct{ QueryID string }
		requireSuccess(d.t, d.sendRequest(http.MethodGet, d.url+"/v1/query?state=WAITING_FOR_RESOURCES", "", nil, &started))
		for _, info := range started {
			if queuedIndex := slices.IndexFunc(d.queued, func(q activeQuery) bool { return q.id == info.QueryID }); queuedIndex >= 0 {
				query := d.queued[queuedIndex]
				query.endTime, d.results[query.index] = d.now+d.queries[query.index].duration, formatSeconds(d.now)
				d.queued, d.running = slices.Delete(d.queued, queuedIndex, queuedIndex+1), append(d.running, query)
			}
		}
		return runningCount == len(d.running)
	})
	slices.SortStableFunc(d.running, func(a, b activeQuery) int { return int(a.endTime - b.endTime) })
}
