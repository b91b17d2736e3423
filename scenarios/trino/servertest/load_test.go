package servertest

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"wlmsim/sim/trino"
)

// classResponses has the response times of each class, in seconds.
type classResponses map[string][]float64

func mergeResponses(parts ...classResponses) classResponses {
	merged := classResponses{}
	for _, part := range parts {
		for class, responses := range part {
			merged[class] = append(merged[class], responses...)
		}
	}
	return merged
}

func (r classResponses) computeMeans() map[string]float64 {
	means := map[string]float64{}
	for class, responses := range r {
		means[class] = computeMean(responses)
	}
	return means
}

// runSessions runs sessions concurrently under the config that tag selects. It returns their entries in GET /v1/query,
// and their response times as the server measured them.
func (s *server) runSessions(t *testing.T, sessions []session, tag string) (history []jsontext.Value, responses classResponses) {
	var clients errgroup.Group
	var classByID sync.Map
	queryCount := 0
	for _, session := range sessions {
		queryCount += len(session.steps)
		clients.Go(func() error {
			for _, step := range session.steps {
				time.Sleep(step.delay)
				id, err := s.executeQuery(step.sql, map[string]string{"User": session.user, "Client-Tags": tag, "Catalog": "memory", "Schema": "default"})
				if err != nil {
					return err
				}
				classByID.Store(id, session.class)
			}
			return nil
		})
	}
	requireSuccess(t, clients.Wait())
	waitUntil(t, "the history has every query of the sessions", stepTimeout, 100*time.Millisecond, func() bool {
		history, responses = nil, classResponses{}
		requireSuccess(t, s.sendRequest(http.MethodGet, s.url+"/v1/query?state=FINISHED", "", nil, &history))
		history = slices.DeleteFunc(history, func(entry jsontext.Value) bool {
			var info struct {
				QueryID    string
				QueryStats struct{ CreateTime, EndTime time.Time }
			}
			requireSuccess(t, json.Unmarshal(entry, &info, json.MatchCaseInsensitiveNames(true)))
			class, isInSessions := classByID.Load(info.QueryID)
			if isInSessions {
				responses[class.(string)] = append(responses[class.(string)], info.QueryStats.EndTime.Sub(info.QueryStats.CreateTime).Seconds())
			}
			return !isInSessions
		})
		return len(history) == queryCount
	})
	return history, responses
}

// setupTag is the client tag that selects the unlimited group of newSetupConfig.
const setupTag = "setup"

func newSetupConfig() trino.Config {
	return trino.Config{Groups: []trino.Group{newGroup(setupTag, 100, 100)}, Selectors: []trino.Selector{{ClientTags: []string{setupTag}, Group: setupTag}}}
}

// waitForWorker returns once a query can run, which is after the server has started.
func (s *server) waitForWorker(t *testing.T) {
	waitUntil(t, "the coordinator has discovered its worker", stepTimeout, 500*time.Millisecond, func() bool {
		_, err := s.executeQuery("SELECT max(name) FROM tpch.tiny.region", map[string]string{"Client-Tags": setupTag})
		return err == nil
	})
}

// Uncontended times are stable when, for every class, the mean of the last warmUpWindow rounds is within
// warmUpTolerance of the mean of the warmUpWindow rounds before them.
const (
	warmUpWindow    = 3
	warmUpTolerance = 0.04
)

func isWarmUpStable(rounds []classResponses) bool {
	windowStart := len(rounds) - warmUpWindow
	if windowStart < warmUpWindow {
		return false
	}
	previous := mergeResponses(rounds[windowStart-warmUpWindow : windowStart]...).computeMeans()
	for class, mean := range mergeResponses(rounds[windowStart:]...).computeMeans() {
		if math.Abs(mean/previous[class]-1) > warmUpTolerance {
			return false
		}
	}
	return true
}

// warmUpServer loads the tables, and then runs rounds of every template, first concurrently and then alone, until the
// uncontended times are stable or timeout has passed. It returns each class's mean uncontended time in seconds.
func (s *server) warmUpServer(t *testing.T, timeout time.Duration) map[string]float64 {
	deadline := time.Now().Add(timeout)
	s.waitForWorker(t)
	for _, statement := range setupStatements {
		_, err := s.executeQuery(fmt.Sprintf(statement, tpchSchema), map[string]string{"Client-Tags": setupTag})
		requireSuccess(t, err)
	}
	planSession := func(class string, repeatCount int) session {
		classSession := session{class: class, user: class}
		for _, sql := range slices.Repeat(templatesByClass[class], repeatCount) {
			classSession.steps = append(classSession.steps, sessionStep{sql: sql})
		}
		return classSession
	}
	// The JIT compiler needs many short queries for the planner.
	sessions := []session{planSession("dash", 20), planSession("adhoc", 3), planSession("etl", 2), planSession("load", 1)}
	var rounds []classResponses
	for !isWarmUpStable(rounds) && (len(rounds) == 0 || time.Now().Before(deadline)) {
		s.runSessions(t, sessions, setupTag)
		round := classResponses{}
		for _, classSession := range sessions {
			_, responses := s.runSessions(t, []session{classSession}, setupTag)
			maps.Copy(round, responses)
		}
		rounds = append(rounds, round)
		t.Logf("Warm-up round %d, stable: %t, uncontended times: %s", len(rounds), isWarmUpStable(rounds), formatClassTimes(round.computeMeans()))
	}
	return mergeResponses(rounds[max(0, len(rounds)-warmUpWindow):]...).computeMeans()
}

func TestWarmUpEndsOnlyWhenEveryClassIsStable(t *testing.T) {
	var rounds []classResponses
	for i, seconds := range []float64{2, 1.2, 1, 1, 1, 1, 1, 1} {
		rounds = append(rounds, classResponses{"constant": {5}, "falling": {seconds}})
		if actual, expected := isWarmUpStable(rounds), i == 7; actual != expected {
			t.Errorf("after round %d: actual %t, expected %t", i+1, actual, expected)
		}
	}
}
