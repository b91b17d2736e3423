package redshift

import (
	"slices"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/sim"
)

// reportCellBuilder collects report cells one row at a time.
type reportCellBuilder struct {
	cells      []model.ReportCell
	table, row string
}

func (s *reportCellBuilder) beginRow(table, row string) { s.table, s.row = table, row }

func (s *reportCellBuilder) addCell(column string, unit model.Unit, value float64) {
	s.cells = append(s.cells, model.ReportCell{Table: s.table, Row: s.row, Column: column, Unit: unit, Value: value})
}

func (s *reportCellBuilder) addCount(column string, n int64) {
	s.addCell(column, model.InCount, float64(n))
}

func (s *reportCellBuilder) addTime(column string, length model.Time) {
	s.addCell(column, model.InSeconds, length.ToSeconds())
}

func (s *reportCellBuilder) addText(column, text string) {
	s.addCell(column, model.InText, 0)
	s.cells[len(s.cells)-1].Text = text
}

// ListReportCells implements sim.Reporter. Counts are summed over the replications. Other values are
// averaged, and their column names say "a run".
func (w *wlm) ListReportCells(end model.Time, _ []sim.GroupUse) []model.ReportCell {
	var s reportCellBuilder
	for i, q := range w.config.ListUserQueues() {
		if hops := &w.queues[i].hops; q.canHop() {
			s.beginRow("timeouts and hops in", q.Name)
			s.addCount("reassigned", hops.reassigned)
			s.addCount("restarted", hops.restarted)
			s.addCount("cancelled", hops.cancelled)
			s.addCount("carried on", hops.continued)
			s.addTime("work lost a run", hops.lostRunTime)
		}
		for _, m := range w.queues[i].rules {
			row := m.Name
			if len(w.config.Queues) > 0 && !slices.ContainsFunc(q.Rules, func(r Rule) bool { return r.Name == m.Name }) {
				row += " in " + q.Name // a query limit has a row for each queue
			}
			s.beginRow("rule", row)
			s.addText("queue", q.Name)
			m.addCells(&s)
		}
	}
	if w.sqa != nil {
		hops := &w.queues[w.sqa.queue].hops
		s.beginRow("short query acceleration", "short queries")
		s.addCount("taken", w.sqa.admittedCount)
		s.addCount("evicted", hops.restarted)
		s.addTime("work lost a run", hops.lostRunTime)
		s.addTime("limit at the end", *w.sqa.getLimit())
	}
	if w.auto != nil {
		s.beginRow("auto WLM", "main cluster")
		s.addCell("concurrency level", model.InNumber, float64(w.auto.concurrency))
		s.addCount("preempted", w.auto.preemptedCount)
		s.addTime("work lost a run", w.auto.lostRunTime)
	}
	if w.scaler != nil {
		w.scaler.addCells(&s, end)
	}
	if w.writes != nil {
		w.writes.lockWaits.addCells(&s, "table locks")
		w.writes.commitWaits.addCells(&s, "the commit queue")
	}
	return s.cells
}

// canHop reports whether a queue's timeout or rules can hop a query.
func (q *Queue) canHop() bool {
	return q.Timeout > 0 || slices.ContainsFunc(q.Rules, func(r Rule) bool { return r.Action == Hop && !r.isIgnored() })
}

func (m *monitor) addCells(s *reportCellBuilder) {
	var countByAction [Abort + 1]int64
	countByAction[m.Action], countByAction[Abort] = m.actedCount-m.cancelledCount, m.cancelledCount
	s.addCount("logged", countByAction[Log])
	if m.Action == ChangePriority {
		s.addCount("priority changed", countByAction[ChangePriority])
	}
	s.addCount("hopped", countByAction[Hop])
	s.addCount("killed", countByAction[Abort])
	s.addCount("no effect", m.noEffectCount)
	s.addCount("outranked", m.outrankedCount)
}

func (scaler *concurrencyScaler) addCells(s *reportCellBuilder, end model.Time) {
	m := &scaler.meter
	m.advanceTo(end)
	if m.serverless {
		s.beginRow("Serverless", "workgroup")
		s.addCount("queries on added capacity", scaler.queryCount)
		s.addTime("serving a run", m.served)
		s.addCell("RPU-hours a run", model.InNumber, m.billed.ToHours()*float64(scaler.w.config.Serverless.withDefaults().BaseRPU))
	} else {
		s.beginRow("concurrency scaling", "up to "+textfmt.FormatPlural(len(m.clusters)-int(m.firstAdded), "cluster"))
		s.addCount("queries", scaler.queryCount)
		s.addCount("activations", m.activationCount)
		s.addTime("serving a run", m.served)
		s.addTime("free", m.free)
		s.addTime("billed", m.billed)
		s.addTime("credit left", m.credit)
	}
	if cluster := scaler.w.env.Cluster; cluster.PricePerHour != nil {
		s.addCell("cost", model.InDollars, m.billed.ToHours()*cluster.GetHourlyCost())
		if !m.serverless {
			// In steady state the initial credit is irrelevant, and credit from idle hours offsets busy ones.
			earned := (end - m.warmup).ToHours() * creditPerHour.ToHours()
			s.addCell("if the run repeats", model.InDollars, max(0, (m.free+m.billed).ToHours()-earned)*cluster.GetHourlyCost())
		}
	}
	if m.limit != nil {
		s.addCount("usage limit reached", m.breachCount)
	}
}

func (w *waitStats) addCells(s *reportCellBuilder, resource string) {
	if w.queryCount == 0 {
		return
	}
	s.beginRow("waiting for", resource)
	s.addCount("queries", w.queryCount)
	s.addCount("waited", w.delayedCount)
	s.addCell("mean wait", model.InSeconds, w.totalSeconds/float64(w.queryCount))
	s.addTime("longest of a run", w.maxWait)
}
