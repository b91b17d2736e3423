package workload_test

import (
	"slices"
	"strings"
	"testing"

	"wlmsim/model"
	"wlmsim/model/workload"
)

// buildPages returns a day of 400 pages, each of 6 tiles 10 ms apart.
func buildPages() *workload.Replay {
	var rows []testRow
	for i := range 2400 {
		rows = append(rows, testRow{arrival: float64(i/6)*216 + float64(i%6)/100, duration: 1, template: i % 6 / 5})
	}
	return buildReplay(workload.ClientOptions{}, rows)
}

func TestLoadGrowsByWholeJobs(t *testing.T) {
	for _, scale := range []float64{0.5, 1.5, 3} {
		load := workload.Load{Replay: buildPages(), Scale: scale}
		source, jobs := load.NewSource(1), map[uint64][]model.Query{}
		for _, q := range runUnlimited(t, load) {
			key, _ := source.GetJob(&q)
			jobs[key] = append(jobs[key], q)
		}
		if count := float64(len(jobs)); count < 400*scale-35 || count > 400*scale+35 {
			t.Errorf("load %v: %v jobs, expected about %v", scale, count, 400*scale)
		}
		for _, job := range jobs {
			if len(job) != 6 || job[5].Arrival-job[0].Arrival != model.Second/20 {
				t.Fatalf("load %v: a job is %v, expected 6 tiles over 50 ms", scale, job)
			}
		}
	}
}

func TestAFractionOfADominantJobKeepsThatShareOfItsThreads(t *testing.T) {
	var rows []testRow
	for i := range 400 {
		rows = append(rows, testRow{arrival: float64(i/4) * 25.1, duration: 25})
	}
	queries := runUnlimited(t, workload.Load{Replay: buildReplay(workload.ClientOptions{}, rows), Scale: 0.5})
	if len(queries) < 170 || len(queries) > 230 || getPeakConcurrency(queries) != 2 {
		t.Errorf("%d queries, peak concurrency %d; expected about 200 and 2", len(queries), getPeakConcurrency(queries))
	}
}

func TestChangesApplyToRecordedAndSyntheticQueries(t *testing.T) {
	pages := workload.Class{Every: 216 * model.Second, Count: 6}
	for name, load := range map[string]workload.Load{
		"recorded":  {Replay: buildPages()},
		"synthetic": {Duration: model.Day, Classes: []workload.Class{newClass("etl", pages)}},
	} {
		runWithChange := func(change workload.Change) []model.Query {
			change.Match = "class:ET?"
			return runUnlimited(t, load, change)
		}
		if queries := runWithChange(workload.Change{TimeShift: new(workload.Shift(2 * model.Hour))}); len(queries) != 2400 || queries[0].Arrival != 2*model.Hour {
			t.Errorf("%s: time_shift = 2h gives %d queries from %v, expected 2400 from 2 h", name, len(queries), queries[0].Arrival)
		}
		earlier := runWithChange(workload.Change{TimeShift: new(workload.Shift(-16 * model.Second))})
		if len(earlier) != 2400 || earlier[0].Arrival != 200*model.Second || earlier[2394].Arrival != model.Day-16*model.Second {
			t.Errorf("%s: time_shift = -16s gives %d queries from %v, expected 2400 from 200 s", name, len(earlier), earlier[0].Arrival)
		}
		if count := len(runWithChange(workload.Change{LoadScale: new(2.0)})); count != 4800 {
			t.Errorf("%s: load_scale = 2 gives %d queries, expected 4800", name, count)
		}
		if count := len(runWithChange(workload.Change{Exclude: new(true)})); count != 0 {
			t.Errorf("%s: exclude leaves %d queries, expected 0", name, count)
		}
		shorter := runWithChange(workload.Change{WorkScale: new(0.1)})
		if len(shorter) != 2400 || slices.ContainsFunc(shorter, func(q model.Query) bool { return q.Work != model.Second/10 }) {
			t.Errorf("%s: work_scale = 0.1 does not give 2400 queries of 100 ms", name)
		}
		if queries := runWithChange(workload.Change{ClientThreads: 2}); len(queries) != 2400 || getPeakConcurrency(queries) != 2 {
			t.Errorf("%s: client_threads = 2 gives %d queries, peak concurrency %d; expected 2400 and 2", name, len(queries), getPeakConcurrency(queries))
		}
	}
}

func TestChangeDoesNotAffectUnselectedQueries(t *testing.T) {
	replay := buildPages()
	queries := runUnlimited(t, workload.Load{Replay: replay}, workload.Change{Match: "template:slow*", TimeShift: new(workload.Shift(model.Hour))})
	if count := len(queries); count != len(replay.Queries) {
		t.Fatalf("%d queries, expected %d", count, len(replay.Queries))
	}
	for _, q := range queries {
		if expected := replay.Queries[q.ID].Arrival + model.Time(q.ID%6/5)*model.Hour; q.Arrival != expected {
			t.Fatalf("query %d arrives at %v, expected %v", q.ID, q.Arrival, expected)
		}
	}
}

func TestChangesApplyToSyntheticClients(t *testing.T) {
	load := workload.Load{Duration: model.Minute, Classes: []workload.Class{newClass("etl", workload.Class{Clients: 8})}}
	queries := runUnlimited(t, load, workload.Change{Match: "etl", ClientThreads: 3, WorkScale: new(2.0), TimeShift: new(workload.Shift(model.Hour))})
	if len(queries) != 3*30 || queries[0].Arrival != model.Hour || getPeakConcurrency(queries) != 3 {
		t.Errorf("%d queries from %v, expected 90 from 1 h on 3 threads", len(queries), queries[0].Arrival)
	}
}

func TestEmptySelectionSuggestsSimilarNames(t *testing.T) {
	recording := buildPages().Recording
	for selector, expected := range map[workload.Selector]string{
		"user:dbt_prd": `"user:dbt_prod"`, "user:dbt": `"user:dbt_prod"`, "dbt_prod": `"user:dbt_prod"`, "usr:dbt_prod": `"user"`,
		"template:slow_mdel": `"template:slow_model"`, "label:nightly": "no query has a label",
	} {
		if err := selector.CheckSelection(recording, nil); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error %v, expected it to contain %s", selector, err, expected)
		}
	}
}

func TestShiftTakesOneSign(t *testing.T) {
	for text, isValid := range map[string]bool{"1h": true, "+1h": true, "-1h": true, "+-1h": false, "-+1h": false} {
		if err := new(workload.Shift).UnmarshalText([]byte(text)); (err == nil) != isValid {
			t.Errorf("%q: error %v, expected valid = %v", text, err, isValid)
		}
	}
}
