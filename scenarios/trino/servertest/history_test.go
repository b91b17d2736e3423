package servertest

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"wlmsim/model"
	"wlmsim/scenarios"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/vendortest"
	"wlmsim/sim/trino"
)

func indexRows(reading *trace.Reading) map[string]model.Row {
	rows := map[string]model.Row{}
	for _, row := range reading.Rows {
		rows[reading.IDs.GetText(row.ID)] = row
	}
	return rows
}

// An eventSink collects the events of Trino's HTTP event listener, one a line.
type eventSink struct {
	mutex sync.Mutex
	lines []byte
}

// startEventSink listens on loopback, and returns the JVM option that makes a server post its events there.
func startEventSink(t *testing.T) (sink *eventSink, jvmOption string) {
	sink = new(eventSink)
	listener := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		event, err := io.ReadAll(request.Body)
		if err != nil {
			t.Error(err)
		}
		sink.mutex.Lock()
		defer sink.mutex.Unlock()
		sink.lines = append(append(sink.lines, event...), '\n')
	}))
	t.Cleanup(listener.Close)
	path := filepath.Join(t.TempDir(), "listener.properties")
	writeFile(t, path, fmt.Appendf(nil, "event-listener.name=http\nhttp-event-listener.log-completed=true\nhttp-event-listener.connect-ingest-uri=%s\n", listener.URL))
	return sink, "-Devent-listener.config-files=" + path
}

// waitForEvents returns the events once each of ids is among them.
func (sink *eventSink) waitForEvents(t *testing.T, ids []string) (lines []byte) {
	waitUntil(t, "the listener has posted every query", stepTimeout, 100*time.Millisecond, func() bool {
		sink.mutex.Lock()
		defer sink.mutex.Unlock()
		lines = sink.lines
		return !slices.ContainsFunc(ids, func(id string) bool { return !bytes.Contains(lines, []byte(id)) })
	})
	return lines
}

// assertSameQueries compares the queries with ids in two sources. Durations may differ by the rounding of GET /v1/query.
func assertSameQueries(t *testing.T, actual, expected *trace.Reading, ids []string) {
	actualRows, expectedRows := indexRows(actual), indexRows(expected)
	listFields := func(reading *trace.Reading, row model.Row) (attributes string, times []model.Time) {
		return fmt.Sprintf("%+v in %s, %s, %d bytes", reading.Profiles[row.Profile], reading.Queues[row.Queue], row.GetStatus(), row.Memory),
			[]model.Time{model.Time(reading.Start.UnixMicro()) + row.Arrival, row.Wait, row.Run, row.CPU}
	}
	for _, id := range ids {
		actualAttributes, actualTimes := listFields(actual, actualRows[id])
		expectedAttributes, expectedTimes := listFields(expected, expectedRows[id])
		tolerance := 10*model.Millisecond + expectedRows[id].Wait/200
		if actualAttributes != expectedAttributes || !slices.EqualFunc(actualTimes, expectedTimes, func(a, b model.Time) bool { return max(a-b, b-a) <= tolerance }) {
			t.Errorf("query %s:\n%s: %s %d\n%s: %s %d", id, actual.Source.Name, actualAttributes, actualTimes, expected.Source.Name, expectedAttributes, expectedTimes)
		}
	}
}

// TestServerHistoryQuery runs the SQL that wlmsim sql trino prints, and imports its result.
func TestServerHistoryQuery(t *testing.T) {
	config := trino.Config{Groups: []trino.Group{newGroup("r", 9, 9, newGroup("${USER}", 9, 9))}, Selectors: []trino.Selector{{Group: "r.${USER}"}}}
	s := startServer(t, findInstallation(t), exportConfigs(t, config), "-XX:TieredStopAtLevel=1")
	s.waitForWorker(t)
	id, err := s.executeQuery("SELECT count(*) FROM tpch.tiny.nation", map[string]string{"User": "ann", "Source": "bi"})
	requireSuccess(t, err)
	sql, err := scenarios.GetHistoryQuery("trino", 1)
	requireSuccess(t, err)

	var rows []map[string]jsontext.Value
	response, err := s.submitQuery(strings.TrimSuffix(sql, ";\n"), nil)
	for requireSuccess(t, err); response.NextURI != ""; {
		response, err = s.fetchNextResponse(response, "")
		requireSuccess(t, err)
		for _, cells := range response.Data {
			rows = append(rows, map[string]jsontext.Value{})
			for i, cell := range cells {
				rows[len(rows)-1][response.Columns[i].Name] = cell
			}
		}
	}
	if response.Error != nil {
		t.Fatal(response.Error.Message)
	}
	text, err := json.Marshal(rows)
	requireSuccess(t, err)
	reading := vendortest.MustImportHistory(t, string(text), trace.Options{})
	if !slices.ContainsFunc(reading.Rows, func(row model.Row) bool {
		profile := reading.Profiles[row.Profile]
		return reading.IDs.GetText(row.ID) == id && profile.User == "ann" && profile.QueryGroup == "bi" && reading.Queues[row.Queue] == "r.ann" &&
			row.Outcome == model.Completed && row.Run > 0 && row.Template != 0
	}) {
		t.Errorf("query %s of ann in r.ann is not among the rows imported from\n%s", id, text)
	}
}
