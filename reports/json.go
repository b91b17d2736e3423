package reports

import (
	"cmp"
	"encoding/json"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/sim/explain"
	"wlmsim/sim/metrics"
	"wlmsim/sim/study"
)

// studyJSON is the JSON of run and compare. Other commands embed it. docs/json.md describes it.
type studyJSON struct {
	Name         string           `json:"name"`
	Seed         uint64           `json:"seed"`
	Replications int              `json:"replications"`
	LoadScale    float64          `json:"load_scale"`
	Workload     []string         `json:"workload"`
	Verdict      []string         `json:"verdict,omitempty"`
	Replay       *replayJSON      `json:"replay,omitempty"`
	Clients      []clientJSON     `json:"clients,omitempty"`
	Configs      []configJSON     `json:"configs"`
	Comparisons  []comparisonJSON `json:"comparisons,omitempty"`
	Gate         *gateJSON        `json:"gate,omitempty"`
	Notes        []string         `json:"notes,omitempty"`
	Warnings     []string         `json:"warnings"`
}

// configJSON is the result of one config.
type configJSON struct {
	Name         string                `json:"name"`
	Total        statsJSON             `json:"total"`
	Classes      map[string]statsJSON  `json:"classes"`
	Queues       map[string]queueJSON  `json:"queues"`
	Cost         float64               `json:"cost_usd"`
	MonthlyCost  float64               `json:"monthly_cost_usd"`
	Terminations []explain.Termination `json:"terminations,omitempty"`
	CostWindow   float64               `json:"cost_window_s"`
	Backlog      float64               `json:"backlog_count"`
	BacklogCost  float64               `json:"backlog_cost_usd"`
	Lengths      []lengthJSON          `json:"by_length,omitempty"`
	Objectives   []checkJSON           `json:"objectives,omitempty"`
	Findings     []string              `json:"findings,omitempty"`
	Figures      []figureJSON          `json:"figures,omitempty"`
	Status       []statusJSON          `json:"status,omitempty"`
	Assumptions  []string              `json:"assumptions,omitempty"`
}

type statsJSON struct {
	*jobsJSON
	Arrived            int64            `json:"arrived"`
	Completed          int64            `json:"completed"`
	Cancelled          int64            `json:"cancelled"`
	Rejected           int64            `json:"rejected"`
	Unfinished         int64            `json:"unfinished"`
	Reasons            map[string]int64 `json:"reasons,omitempty"`
	Queued             int64            `json:"queued"`
	Spilled            int64            `json:"spilled"`
	SpilledMB          float64          `json:"spilled_mb"`
	Hops               int64            `json:"hops"`
	Restarts           int64            `json:"restarts"`
	Wasted             float64          `json:"wasted_s"`
	Offered            float64          `json:"offered_per_s"`
	Throughput         float64          `json:"throughput_per_s"`
	Concurrency        float64          `json:"concurrency"`
	Performance        float64          `json:"performance_per_s"`
	Wait               timesJSON        `json:"wait_s"`
	Run                timesJSON        `json:"run_s"`
	Response           timesJSON        `json:"response_s"`
	PredictionInterval *predictionJSON  `json:"prediction_interval_s,omitempty"`
	// Unsupported names the statistics that too few queries completed for.
	Unsupported []string `json:"unsupported,omitempty"`
}

// timesJSON computes its percentiles only when it is written, since every output format builds the JSON document.
type timesJSON struct{ histogram *metrics.Histogram }

// MarshalJSON implements json.Marshaler.
func (t timesJSON) MarshalJSON() ([]byte, error) {
	h := t.histogram
	return json.Marshal(struct {
		Mean float64 `json:"mean"`
		P50  float64 `json:"p50"`
		P90  float64 `json:"p90"`
		P95  float64 `json:"p95"`
		P99  float64 `json:"p99"`
		Max  float64 `json:"max"`
	}{h.GetMean(), metrics.P50.ComputeFrom(h), metrics.P90.ComputeFrom(h), metrics.P95.ComputeFrom(h), metrics.P99.ComputeFrom(h), metrics.Max.ComputeFrom(h)})
}

type queueJSON struct {
	statsJSON
	Slots        int                `json:"slots"`
	SlotUse      float64            `json:"slot_use"`
	MemoryMB     float64            `json:"memory_mb"`
	MemoryUse    float64            `json:"memory_use"`
	MemoryNeeded float64            `json:"memory_needed"`
	PeakWaiting  int                `json:"peak_waiting"`
	PeakRunning  int                `json:"peak_running"`
	HoppedOut    int64              `json:"hopped_out"`
	WaitedFor    map[string]float64 `json:"waited_for_s,omitempty"`
	Overloaded   bool               `json:"overloaded"`
}

type checkJSON struct {
	Objective string   `json:"objective"`
	Value     *float64 `json:"value"`
	Met       bool     `json:"met"`
	Unknown   bool     `json:"unknown,omitempty"`
}

type figureJSON struct {
	Table  string  `json:"table"`
	Row    string  `json:"row"`
	Column string  `json:"column"`
	Value  float64 `json:"value"`
	Text   string  `json:"text"`
}

// toNullable returns a pointer to x, or nil (JSON null) if x is infinite or NaN.
func toNullable(x float64) *float64 {
	if !generic.IsFinite(x) {
		return nil
	}
	return &x
}

func newStatsJSON(s *metrics.Stats) statsJSON {
	out := statsJSON{
		Arrived: s.CountArrived(), Completed: s.Ended[model.Completed], Cancelled: s.Ended[model.Cancelled],
		Rejected: s.Ended[model.Rejected], Unfinished: s.Ended[model.Unfinished], Reasons: map[string]int64{},
		Queued: s.Queued, Spilled: s.Spilled, SpilledMB: s.SpilledBytes / float64(model.MiB),
		Hops: s.Moves, Restarts: s.Restarts, Wasted: s.Wasted / float64(model.Second),
		Offered: s.GetOfferedRate(), Throughput: s.GetThroughput(), Concurrency: s.GetConcurrency(), Performance: s.GetPerformance(),
		Wait: timesJSON{&s.Wait}, Run: timesJSON{&s.Run}, Response: timesJSON{&s.Response},
	}
	for reason, n := range s.Reasons {
		out.Reasons[reason.Text] += n
	}
	for st := metrics.Mean; st <= metrics.Max; st++ {
		if !st.IsSupported(out.Completed) {
			out.Unsupported = append(out.Unsupported, st.String())
		}
	}
	return out
}

func newQueueJSON(s *metrics.Summary, q *metrics.Queue) queueJSON {
	return queueJSON{
		statsJSON: newStatsJSON(&q.Stats), Slots: q.Slots, SlotUse: q.GetSlotUse(), MemoryMB: q.Memory.ToMB(), MemoryUse: q.GetMemoryUse(),
		MemoryNeeded: q.GetMemoryNeeded(), PeakWaiting: q.Use.PeakWaiting, PeakRunning: q.Use.PeakRunning,
		HoppedOut: q.Use.MovedOut, WaitedFor: study.SumWaitsByResource(s, q), Overloaded: s.IsOverloaded(q),
	}
}

// newConfigJSON converts r to its JSON form.
func newConfigJSON(r *study.Result) configJSON {
	out := configJSON{
		Name: r.Name, Total: newScopeJSON(r, 0), Classes: map[string]statsJSON{}, Queues: map[string]queueJSON{},
		CostWindow: r.GetCostWindow().ToSeconds(), Backlog: r.CountBacklog(), BacklogCost: r.GetBacklogCost(), Lengths: newLengthsJSON(r),
		Cost: r.GetCost(), MonthlyCost: r.GetMonthlyCost(), Assumptions: r.Layout.Assumptions,
	}
	out.Total.jobsJSON = newJobsJSON(&r.Total)
	for i := range r.Classes {
		stats := newScopeJSON(r, 1+i)
		stats.jobsJSON = newJobsJSON(&r.Classes[i].Stats)
		out.Classes[r.Classes[i].Name] = stats
	}
	for i := range r.Queues {
		if q := &r.Queues[i]; q.IsShown() {
			out.Queues[q.Name] = newQueueJSON(r.Summary, q)
		}
	}
	for _, check := range r.Checks {
		out.Objectives = append(out.Objectives, checkJSON{check.Text, toNullable(check.Value), check.Met, check.Unknown})
	}
	for _, f := range r.GetReportCells() {
		out.Figures = append(out.Figures, figureJSON{f.Table, f.Row, f.Column, f.Value, f.String()})
	}
	return out
}

// toJSON converts the study to its JSON form.
func (s *studyReport) toJSON() studyJSON {
	out := studyJSON{Name: s.Name, Seed: s.Seed, Replications: s.Replications, Notes: s.Notes, Warnings: s.Warnings.FormatLines()}
	out.LoadScale, out.Workload = cmp.Or(s.Load.Scale, 1), describeWorkload(&s.Load)
	out.Replay, out.Clients = newReplayJSON(s.Experiment), listClientsJSON(s.Experiment)
	for config, r := range s.Results {
		out.Configs = append(out.Configs, newConfigJSON(r))
		for _, finding := range s.ListFindings(config) {
			out.Configs[config].Findings = append(out.Configs[config].Findings, describeFinding(r, finding))
		}
		out.Configs[config].Terminations = s.listTerminations(config)
		out.Configs[config].Status = s.listStatusJSON(config)
	}
	return out
}
