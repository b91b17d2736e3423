package workload_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/model/workload"
)

// A testRow is a recorded query of one user, in seconds.
type testRow struct {
	arrival, duration float64
	session, template int
}

func buildReplay(options workload.ClientOptions, rows []testRow) *workload.Replay {
	slices.SortStableFunc(rows, func(a, b testRow) int { return cmp.Compare(a.arrival, b.arrival) })
	recording := &model.Recording{
		Profiles: []model.Profile{{Class: "etl", User: "dbt_prod"}}, Templates: []string{"", "slow_model"},
	}
	for range len(rows) + 1 {
		recording.Sessions.AddName(nil)
	}
	replay := &workload.Replay{Recording: recording}
	for i, r := range rows {
		row := model.Row{Arrival: model.FromSeconds(r.arrival), Run: model.FromSeconds(r.duration), Session: int32(r.session), Template: int32(r.template)}
		recording.Rows = append(recording.Rows, row)
		replay.Queries = append(replay.Queries, model.Query{ID: uint64(i), Arrival: row.Arrival, Work: row.Run})
	}
	replay.Clients = workload.InferClients(recording, options)
	return replay
}

// runUnlimited sends every query of load to a warehouse without contention, and returns them in order of arrival.
func runUnlimited(t *testing.T, load workload.Load, changes ...workload.Change) []model.Query {
	t.Helper()
	source := load.NewSource(1, changes...)
	queries := collectBatches(t, source.NextBatch)
	var running []model.Query // by descending end
	addRunning := func(added []model.Query) {
		for _, q := range added {
			if q.Chain != 0 {
				i, _ := slices.BinarySearchFunc(running, q, func(a, b model.Query) int { return cmp.Compare(b.Arrival+b.Work, a.Arrival+a.Work) })
				running = slices.Insert(running, i, q)
			}
		}
	}
	for addRunning(queries); len(running) > 0; {
		last := running[len(running)-1]
		running = running[:len(running)-1]
		followUps := source.GetFollowUps(&last, last.Arrival+last.Work, model.Completed)
		queries = append(queries, followUps...)
		addRunning(followUps)
	}
	slices.SortStableFunc(queries, compareArrivals)
	return queries
}

func getPeakConcurrency(queries []model.Query) (peak int) {
	var ends []model.Time
	for _, q := range queries {
		ends = append(slices.DeleteFunc(ends, func(end model.Time) bool { return end <= q.Arrival }), q.Arrival+q.Work)
		peak = max(peak, len(ends))
	}
	return peak
}

func getMakespan(queries []model.Query) float64 {
	var end model.Time
	for _, q := range queries {
		end = max(end, q.Arrival+q.Work)
	}
	return (end - queries[0].Arrival).ToSeconds()
}

// generatePool returns three daily runs of 300 queries on threadCount threads. getSession maps a query and its thread to a session.
func generatePool(random *rand.Rand, threadCount int, getSession func(query, thread int) int) (rows []testRow) {
	for day := range 3 {
		freeTimes := slices.Repeat([]float64{86400 * float64(day)}, threadCount)
		for range 300 {
			thread := slices.Index(freeTimes, slices.Min(freeTimes))
			row := testRow{arrival: freeTimes[thread], duration: 30 * math.Exp(random.NormFloat64()), session: getSession(len(rows), thread)}
			rows, freeTimes[thread] = append(rows, row), row.arrival+row.duration+0.2*random.ExpFloat64()
		}
	}
	return rows
}

func TestPoolsAreInferredWithTheirThreads(t *testing.T) {
	for name, getSession := range map[string]func(query, thread int) int{
		"a connection per query": func(query, _ int) int { return query + 1 },
		"persistent connections": func(_, thread int) int { return thread + 1 },
		"no session column":      func(int, int) int { return 0 },
	} {
		for _, threadCount := range []int{2, 3, 8, 24} {
			rows := generatePool(rand.New(rand.NewPCG(1, uint64(threadCount))), threadCount, getSession)
			replay := buildReplay(workload.ClientOptions{}, rows)
			if client := replay.Clients.List[0]; client.Threads != threadCount || client.JobCount != 3 {
				t.Errorf("%s: inferred %+v, expected %d threads and 3 jobs", name, client, threadCount)
			}
			load := workload.Load{Replay: replay}
			if !slices.EqualFunc(runUnlimited(t, load), replay.Queries, func(a, b model.Query) bool { return a.Arrival == b.Arrival }) {
				t.Errorf("%s, %d threads: the recorded durations do not reproduce the recorded arrivals", name, threadCount)
			}
			slower := runUnlimited(t, load, workload.Change{Match: "etl", WorkScale: new(3.0)})
			if peak := getPeakConcurrency(slower); peak != threadCount || len(slower) != len(rows) {
				t.Errorf("%s: a slower warehouse has %d queries, peak concurrency %d; expected %d and %d", name, len(slower), peak, len(rows), threadCount)
			}
			for _, limit := range []int{1, threadCount + 2} {
				if peak := getPeakConcurrency(runUnlimited(t, load, workload.Change{Match: "etl", ClientThreads: limit})); peak != limit {
					t.Errorf("%s, %d threads: client_threads = %d gives peak concurrency %d", name, threadCount, limit, peak)
				}
			}
		}
	}
}

func TestAPoolIsInferredFromWholeSecondArrivals(t *testing.T) {
	rows := generatePool(rand.New(rand.NewPCG(5, 5)), 8, func(query, _ int) int { return query + 1 })
	for i := range rows {
		rows[i].arrival = math.Floor(rows[i].arrival)
	}
	if client := buildReplay(workload.ClientOptions{}, rows).Clients.List[0]; client.Threads < 8 || client.Threads > 9 {
		t.Errorf("inferred %+v, expected 8 or 9 threads", client)
	}
}

func TestIndependentArrivalsAreOpenLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	generateRows := func(getInterval func(i int) float64, getDuration func() float64) (rows []testRow) {
		arrival := 0.0
		for i := range 3000 {
			arrival += getInterval(i)
			rows = append(rows, testRow{arrival: arrival, duration: getDuration(), session: i + 1})
		}
		return rows
	}
	sampleLognormal := func() float64 { return 5 * math.Exp(random.NormFloat64()) }
	cases := map[string][]testRow{
		"a schedule that is nearly always busy": generateRows(func(int) float64 { return 60 }, func() float64 { return 45 + 14*random.Float64() }),
		"a schedule of equal queries":           generateRows(func(int) float64 { return 10 }, func() float64 { return 8 }),
		"a schedule that overlaps":              generateRows(func(int) float64 { return 10 }, func() float64 { return 28 }),
		"whole seconds": generateRows(func(int) float64 { return math.Round(3 * random.ExpFloat64()) },
			func() float64 { return 10 + sampleLognormal() }),
		"whole-second durations": generateRows(func(int) float64 { return math.Round(random.ExpFloat64()) },
			func() float64 { return math.Ceil(sampleLognormal()) }),
		"pages of tiles": generateRows(func(i int) float64 {
			if i%10 == 0 {
				return 30 * random.ExpFloat64()
			}
			return 0.05 * random.Float64()
		}, func() float64 { return float64(random.IntN(2)) * sampleLognormal() }),
	}
	for _, meanInterval := range []float64{0.05, 1, 8, 200} {
		cases[fmt.Sprint("Poisson every ", meanInterval)] = generateRows(func(int) float64 { return meanInterval * random.ExpFloat64() }, sampleLognormal)
	}
	for name, rows := range cases {
		replay := buildReplay(workload.ClientOptions{}, rows)
		slower := runUnlimited(t, workload.Load{Replay: replay}, workload.Change{Match: "etl", WorkScale: new(5.0)})
		if client := replay.Clients.List[0]; client.Threads != 0 || slower[len(slower)-1].Arrival != replay.GetLastArrival() {
			t.Errorf("%s: inferred %+v, expected an open loop", name, client)
		}
		if count := replay.Clients.List[0].JobCount; strings.HasPrefix(name, "Poisson") && count != len(rows) ||
			name == "pages of tiles" && (count < 280 || count > 300) {
			t.Errorf("%s: %d jobs, expected one per Poisson arrival or 280 to 300 pages", name, count)
		}
	}
}

// generateStages returns 20 stages. Each has one query of 30 s with firstTemplate, and then dependentCount concurrent
// queries of 10 s, 11 s and so on.
func generateStages(firstTemplate, dependentCount int) (rows []testRow) {
	for stage, start := 0, 0.0; stage < 20; stage, start = stage+1, start+39.2+float64(dependentCount) {
		rows = append(rows, testRow{arrival: start, duration: 30, template: firstTemplate})
		for i := range dependentCount {
			rows = append(rows, testRow{arrival: start + 30.1, duration: 10 + float64(i)})
		}
	}
	return rows
}

func TestDependenciesAreKept(t *testing.T) {
	load := workload.Load{Replay: buildReplay(workload.ClientOptions{}, generateStages(1, 4))}
	for _, c := range []struct {
		change       workload.Change
		stageSeconds float64
	}{
		{workload.Change{Match: "user:dbt*", ClientThreads: 16}, 43.2},
		{workload.Change{Match: "template:slow_model", WorkScale: new(0.1)}, 16.2},
		{workload.Change{Match: "template:slow_model", Exclude: new(true)}, 13.1},
	} {
		if actual := getMakespan(runUnlimited(t, load, c.change)); math.Abs(actual-20*c.stageSeconds) > 0.5 {
			t.Errorf("%+v: the run takes %v s, expected %v s", c.change, actual, 20*c.stageSeconds)
		}
	}
}

func TestOverridesCorrectTheInference(t *testing.T) {
	rows := generatePool(rand.New(rand.NewPCG(3, 3)), 4, func(int, int) int { return 0 })
	for expected, override := range map[int]workload.ClientOverride{0: {Match: "etl", ClosedLoop: new(false)}, 6: {Match: "user:dbt_prod", Threads: 6}} {
		if client := buildReplay(workload.ClientOptions{Overrides: []workload.ClientOverride{override}}, rows).Clients.List[0]; client.Threads != expected {
			t.Errorf("%+v: %d threads, expected %d", override, client.Threads, expected)
		}
	}
}

func TestAWindowKeepsAJobThatBeganBeforeIt(t *testing.T) {
	replay := buildReplay(workload.ClientOptions{}, generatePool(rand.New(rand.NewPCG(4, 4)), 4, func(int, int) int { return 0 }))
	window := replay.SliceWindow(500*model.Second, model.Day+500*model.Second)
	if queries := runUnlimited(t, workload.Load{Replay: window}); len(queries) != len(window.Queries) || getPeakConcurrency(queries) != 4 {
		t.Errorf("%d queries, peak concurrency %d; expected %d and 4", len(queries), getPeakConcurrency(queries), len(window.Queries))
	}
}

func TestASmallPoolIsInferred(t *testing.T) {
	for seed := range uint64(20) {
		rows := generatePool(rand.New(rand.NewPCG(seed, 6)), 4, func(query, _ int) int { return query + 1 })[:10]
		if client := buildReplay(workload.ClientOptions{}, rows).Clients.List[0]; client.Threads != 4 {
			t.Errorf("seed %d: inferred %+v from 6 follow-up queries, expected 4 threads", seed, client)
		}
	}
}

func TestPoolInferenceHasFewFalsePositives(t *testing.T) {
	const userCount = 3000
	random, closedCount := rand.New(rand.NewPCG(7, 7)), 0
	for user := range userCount {
		var rows []testRow
		arrival, tileCount, meanInterval := 0.0, 1+5*(user%2), []float64{2, 10, 100}[user%3]
		for range 5 + random.IntN(100/tileCount) {
			arrival += meanInterval * random.ExpFloat64()
			for range tileCount {
				rows = append(rows, testRow{arrival: arrival + 0.1*random.Float64(), duration: 4 * math.Exp(random.NormFloat64()), session: len(rows) + 1})
			}
		}
		closedCount += len(buildReplay(workload.ClientOptions{}, rows).Clients.ListClosedLoop())
	}
	if closedCount > userCount/200 {
		t.Errorf("%d of %d independent users are inferred to be closed-loop, expected at most %d", closedCount, userCount, userCount/200)
	}
}

func TestDeclaredPoolUsesWorkWhenRunTimesAreMissing(t *testing.T) {
	var rows []testRow
	for i := range 8 {
		rows = append(rows, testRow{arrival: 10 * float64(i/2), duration: 10})
	}
	replay := buildReplay(workload.ClientOptions{}, rows)
	for i := range replay.Recording.Rows {
		row := &replay.Recording.Rows[i]
		row.Work, row.Run = row.Run, model.Unknown
	}
	replay.Clients = workload.InferClients(replay.Recording, workload.ClientOptions{Overrides: []workload.ClientOverride{{Match: "etl", ClosedLoop: new(true)}}})
	for scale, expected := range map[float64]float64{1: 40, 2: 80} {
		if actual := getMakespan(runUnlimited(t, workload.Load{Replay: replay}, workload.Change{Match: "etl", WorkScale: &scale})); actual != expected {
			t.Errorf("with work_scale = %v the job takes %v s, expected %v s", scale, actual, expected)
		}
	}
}

func TestAPoolIsInferredWhereOneStepReleasesMany(t *testing.T) {
	rows := generateStages(0, 16)
	if client := buildReplay(workload.ClientOptions{}, rows).Clients.List[0]; client.Threads != 16 {
		t.Errorf("inferred %+v, expected 16 threads", client)
	}
}
