package reports

import (
	"fmt"

	"wlmsim/model/calibrate"
	"wlmsim/reports/render"
	"wlmsim/sim/metrics"
	"wlmsim/sim/replay"
	"wlmsim/sim/study"
)

type backtestReport struct {
	*study.Backtest
	view *studyReport
}

type backtestJSON struct {
	Scenario    string      `json:"scenario"`
	Config      string      `json:"config"`
	Against     string      `json:"against,omitempty"`
	Split       *float64    `json:"split_s,omitempty"`
	Grade       string      `json:"grade"`
	Verdict     []string    `json:"verdict"`
	Model       modelJSON   `json:"model"`
	Prediction  scoreSet    `json:"prediction"`
	ReplayCheck scoreSet    `json:"replay_check"`
	Replay      *replayJSON `json:"replay"`
	Warnings    []string    `json:"warnings"`
}

type modelJSON struct {
	Fitted     bool    `json:"fitted"`
	Contention float64 `json:"contention"`
	Coherency  float64 `json:"coherency"`
	SpillCost  float64 `json:"spill_cost"`
}

type scoreSet struct {
	Total   scoreJSON            `json:"total"`
	Classes map[string]scoreJSON `json:"classes"`
}

type scoreJSON struct {
	Recorded     sideJSON `json:"recorded"`
	Predicted    sideJSON `json:"predicted"`
	MeanRatio    *float64 `json:"mean_ratio"`
	P95Ratio     *float64 `json:"p95_ratio"`
	MedianQError *float64 `json:"median_q_error"`
}

type sideJSON struct {
	Arrived            int64           `json:"arrived"`
	Completed          int64           `json:"completed"`
	Spilled            int64           `json:"spilled"`
	Wait               timesJSON       `json:"wait_s"`
	Response           timesJSON       `json:"response_s"`
	PredictionInterval *predictionJSON `json:"prediction_interval_s,omitempty"`
}

// BuildBacktestReport compares a prediction with its recording.
func BuildBacktestReport(backtest *study.Backtest) *render.Report {
	b := &backtestReport{backtest, newStudyReport(backtest.Evaluation)}
	name := b.Results[0].Name
	report := &render.Report{Title: b.view.Name + ": backtest of " + name, Rows: b.buildRows(), Warnings: b.Warnings, Charts: b.buildCharts()}
	grade := b.GetGrade()
	verdict := b.describeGrade(grade)
	if b.WholeReplay.Mismatch != nil {
		if grade != study.GradeTooFewQueries {
			verdict = nil
		}
		verdict = append([]string{describeReplayMatch(&b.WholeReplay)}, verdict...)
	}
	report.AddVerdict(verdict...)
	report.AddSummary(func() { b.addSummary(report) })
	report.AddEvidence(func() { b.addEvidence(report) })
	b.view.addAssumptions(report)

	clusterModel := b.Model.ApplyToCluster(b.Model.Base)
	data := backtestJSON{
		Scenario: b.view.Name, Config: name, Against: b.Against, Grade: grade.String(), Verdict: verdict, Warnings: b.Warnings.FormatLines(),
		Model:      modelJSON{b.Replay.Fit.Basis == calibrate.Fitted, clusterModel.Contention, clusterModel.Coherency, clusterModel.SpillCost},
		Prediction: b.newPredictionScoreSet(), ReplayCheck: newScoreSet(b.ReplayScore), Replay: convertReplayToJSON(&b.WholeReplay),
	}
	if b.Against == "" {
		data.Split = new(b.SplitTime.ToSeconds())
	}
	report.JSON = data
	return report
}

// addSummary adds the one table of the default output: the replay if it does not match, or else the prediction.
func (b *backtestReport) addSummary(report *render.Report) {
	if b.WholeReplay.Mismatch != nil {
		report.AddTable(buildReplayScoreTable(b.ReplayScore))
		return
	}
	report.AddParagraph(describeReplayMatch(&b.WholeReplay))
	report.AddTable(b.buildPredictionScoreTable(false))
	if b.GetGrade() == study.GradeGood {
		report.NextCommand = b.view.formatCommand("tune")
	} else if b.Against == "" {
		report.NextCommand = "record under another config, and test a change with --against."
	}
}

// addEvidence adds the full tables of the prediction and of the replay.
func (b *backtestReport) addEvidence(report *render.Report) {
	if b.Against == "" {
		report.AddHeading("Prediction of the later part")
		report.AddParagraph(fmt.Sprintf("Fitted on the first %v of the recording. "+
			"Of the later queries, the model was told only who sent which template, and when.", b.SplitTime))
	} else {
		report.AddHeading("Prediction of " + b.Results[0].Name)
		report.AddParagraph(fmt.Sprintf("Fitted on the recording of %s alone, and set against %s.", b.RecordedConfigName, b.Against))
	}
	report.AddTable(b.buildPredictionScoreTable(true))
	report.AddParagraph("Times are of completed queries. Q-error is the factor by which one query's response is off, either way; 1 is exact.")
	report.AddHeading("Replay of " + b.RecordedConfigName + ": a check of the import, not of the model")
	if b.WholeReplay.Mismatch == nil {
		report.AddParagraph(describeReplayMatch(&b.WholeReplay) + " Each query's work comes from its own run, so that holds under any contention model.")
	}
	report.AddTable(buildReplayScoreTable(b.ReplayScore))
}

func (b *backtestReport) buildPredictionScoreTable(isFull bool) render.Table {
	table := scoreTable{score: b.Prediction, simulatedHeader: "predicted", isFull: isFull, findPrediction: b.findPrediction}
	if b.Against != "" {
		table.getEarlier, table.earlierHeader = b.GetRecordedBefore, b.RecordedConfigName
	}
	return table.buildTable()
}

func newScoreSet(score *replay.Score) scoreSet {
	convertSide := func(s *replay.OutcomeStats) sideJSON {
		return sideJSON{s.Arrived, s.Response.GetCount(), s.Spilled, timesJSON{&s.Wait}, timesJSON{&s.Response}, nil}
	}
	convertScope := func(s *replay.ScopeScore) scoreJSON {
		return scoreJSON{
			convertSide(&s.Recorded), convertSide(&s.Predicted), toNullable(s.GetRatio(metrics.Mean)), toNullable(s.GetRatio(metrics.P95)),
			toNullable(s.GetMedianQError()),
		}
	}
	set := scoreSet{Total: convertScope(&score.Total), Classes: map[string]scoreJSON{}}
	for _, class := range score.Classes {
		set.Classes[class.Name] = convertScope(class)
	}
	return set
}

// newPredictionScoreSet returns the scores of b.Prediction, with the prediction intervals of the predicted side.
func (b *backtestReport) newPredictionScoreSet() scoreSet {
	set := newScoreSet(b.Prediction)
	set.Total.Predicted.PredictionInterval = newPredictionJSON(b.findPrediction(&b.Prediction.Total))
	for _, scope := range b.Prediction.Classes {
		class := set.Classes[scope.Name]
		class.Predicted.PredictionInterval = newPredictionJSON(b.findPrediction(scope))
		set.Classes[scope.Name] = class
	}
	return set
}

func (b *backtestReport) buildRows() render.Table {
	t := render.Table{Labels: 3, Header: []string{"check", "scope", "name", "queries"}}
	for _, figure := range []string{"response_mean_s", "response_p95_s", "wait_mean_s", "not_completed_share", "spilled_share"} {
		t.Header = append(t.Header, "recorded_"+figure, "predicted_"+figure)
	}
	t.Header = append(t.Header, "median_q_error")
	for i, score := range []*replay.Score{b.Prediction, b.ReplayScore} {
		kind := "total"
		for _, scope := range append([]*replay.ScopeScore{&score.Total}, score.Classes...) {
			row := []string{[]string{"prediction", "replay"}[i], kind, scope.Name, fmt.Sprint(scope.Recorded.Arrived)}
			for _, f := range scoreFigures {
				row = append(row, formatUnrounded(f.getValue(&scope.Recorded)), formatUnrounded(f.getValue(&scope.Predicted)))
			}
			t.AddRow(append(row, formatUnrounded(scope.GetMedianQError()))...)
			kind = "class"
		}
	}
	return t
}
