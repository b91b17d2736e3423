package redshift

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

// ExplainSettings implements sim.Explainer.
func (c *Config) ExplainSettings(cluster *model.Cluster) []model.ReportCell {
	var s reportCellBuilder
	if c.Mode == Serverless {
		cluster = new(c.SizeCluster(generic.GetOrDefault(cluster, model.Cluster{})))
	}
	queues, percents := c.ListUserQueues(), c.GetMemoryPercents()
	layout := c.buildLayout(generic.GetOrDefault(cluster, model.Cluster{}))
	for i, q := range queues {
		s.beginRow("queue", q.Name)
		if c.Mode == Serverless {
			continue
		}
		s.addText("service class", strconv.Itoa(layout.Queues[i].ServiceClass))
		if c.Mode == Auto {
			s.addText("priority", q.Priority.String())
		} else {
			slots := float64(max(1, q.GetSlotCount()))
			s.addCell("slots", model.InNumber, float64(q.GetSlotCount()))
			s.addText("memory", textfmt.FormatNumber(percents[i])+"%")
			s.addText("a slot", textfmt.FormatNumber(percents[i]/slots)+"%")
			if cluster != nil {
				s.addCell("memory per slot", model.InBytes, float64(layout.Queues[i].Memory)/slots)
				s.addCell("per slice", model.InBytes, float64(layout.Queues[i].Memory)/slots/float64(cluster.Nodes*cluster.Slices))
			}
			if q.Timeout > 0 {
				s.addTime("timeout", q.Timeout)
			} else {
				s.addText("timeout", "none")
			}
		}
		s.addText("scaling", q.ConcurrencyScaling.String())
	}
	explainRouting(&s, queues)
	for _, q := range queues {
		for _, rule := range q.Rules {
			rule.explainRule(&s, q.Name)
		}
	}
	for _, rule := range c.listLimitRules() {
		rule.explainRule(&s, "every queue")
	}
	c.explainSettings(&s, cluster)
	return s.cells
}

func formatTimeOr(length model.Time, ifZero string) string {
	if length == 0 {
		return ifZero
	}
	return length.String()
}

func explainRouting(s *reportCellBuilder, queues []Queue) {
	for i, r := range analyzeReachability(queues, nil) {
		q := &queues[i]
		s.beginRow("routing, in order", q.Name)
		switch conditions := q.describeConditions(); {
		case i == len(queues)-1:
			s.addText("takes", "every other query")
		case r.isDirectTarget:
			s.addText("takes", conditions)
		case r.isHopTarget:
			s.addText("takes", conditions+", only by a hop")
		default:
			s.addText("takes", "nothing: it is unreachable")
		}
		if q.canHop() {
			var targets []string
			for _, target := range r.targets {
				targets = append(targets, queues[target].Name)
			}
			s.addText("hops to", cmp.Or(strings.Join(targets, " or "), "nowhere: cancelled"))
		}
	}
}

func (q *Queue) describeConditions() string {
	var parts []string
	for _, list := range q.listConditions() {
		if len(list.names) == 0 {
			continue
		}
		part := strings.ReplaceAll(list.keyPrefix, "_", " ") + " " + strings.Join(list.names, ", ")
		if list.wildcards {
			part += " (wildcards on)"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "; ")
}

func (r *Rule) explainRule(s *reportCellBuilder, queue string) {
	var predicates []string
	for _, p := range r.Predicates {
		predicates = append(predicates, p.String())
	}
	action := r.Action.String()
	if r.Priority != nil {
		action += " to " + r.Priority.String()
	} else if r.isIgnored() {
		action += " (ignored)"
	}
	s.beginRow("rule", r.Name)
	s.addText("queue", queue)
	s.addText("when", strings.Join(predicates, " and "))
	s.addText("action", action)
	if supplied := r.listSuppliedMetrics(); supplied != nil {
		s.addText("needs from the workload", textfmt.JoinList(supplied))
	}
}

func (c *Config) explainSettings(s *reportCellBuilder, cluster *model.Cluster) {
	addSetting := func(name, format string, args ...any) {
		s.beginRow("setting", name)
		s.addText("value", fmt.Sprintf(format, args...))
	}
	addSetting("mode", "%s", c.formatSummary())
	if c.Mode == Manual {
		advice, unallocated := "", 100.0
		if c.countSlots() > AdvisedSlots {
			advice = fmt.Sprintf("; AWS advises %d or fewer", AdvisedSlots)
		}
		for _, percent := range c.GetMemoryPercents() {
			unallocated -= percent
		}
		addSetting("slots in all", "%d of %d%s", c.countSlots(), MaxSlots, advice)
		addSetting("unallocated memory", "%.0f%%", max(0, unallocated))
	}
	if cluster != nil {
		addSetting("WLM memory", "%v over the cluster", GetWLMMemory(*cluster))
	}
	if settings := c.Serverless.withDefaults(); c.Mode == Serverless {
		addSetting("capacity", "%d to %d RPU, at $%v an RPU-hour", settings.BaseRPU, settings.MaxRPU, *settings.PricePerRPUHour)
	} else {
		sqa := "off"
		if c.ShortQueryQueue {
			sqa = "on, limit " + formatTimeOr(c.ShortQueryLimit, "dynamic")
		}
		addSetting("short query acceleration", "%s", sqa)
		addSetting("scaling clusters", "at most %d", c.GetMaxScalingClusters())
	}
	if limit := c.UsageLimit; limit != nil {
		amount := limit.Amount.String()
		if c.Mode == Serverless {
			amount = textfmt.FormatPlural(limit.RPUHours, "RPU-hour")
		}
		addSetting("usage limit", "%s %v, then %v", amount, limit.Period, limit.Action)
	}
	addSetting("statement_timeout", "%s", formatTimeOr(c.StatementTimeout, "off"))
	addSetting("Python UDFs at once", "%d", c.getUDFLimit())
}
