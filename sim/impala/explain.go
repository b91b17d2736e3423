package impala

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

const noLimit = "no limit"

// ExplainSettings implements sim.Explainer.
func (c *Config) ExplainSettings(cluster *model.Cluster) (cells []model.ReportCell) {
	resolver := newPoolResolver(c)
	fallbackIndex := resolver.resolvePool(&model.Profile{User: "USER", UserGroups: []string{"GROUP"}})
	for i, pool := range resolver.pools {
		executorCount := 0
		if i < len(c.GroupSets) {
			executorCount = c.GroupSets[i].Executors
		} else if cluster != nil {
			executorCount = cluster.Nodes
		}
		pool.explainLimits(model.NewTextRowWriter(&cells, "pool", pool.Name), executorCount)
	}
	for _, pool := range resolver.pools {
		pool.explainAccess(model.NewTextRowWriter(&cells, "access to", pool.Name))
	}
	model.NewTextRowWriter(&cells, "access to", "(all pools)")("queries per user", c.describeQuotas())
	for n, i := range c.GetPlannerOrder() {
		set := c.GroupSets[i].WithDefaults()
		set.explainScaling(model.NewTextRowWriter(&cells, "group set", set.Name), cluster)
		model.NewTextRowWriter(&cells, "planner tries", fmt.Sprintf("%d. %s", n+1, set.Name))("takes a query with",
			c.describeFit(&set, n == len(c.GroupSets)-1))
	}
	for _, pool := range c.EntryPools {
		addCell := model.NewTextRowWriter(&cells, "entry pool", QualifyName(pool.Name))
		pool.explainOptions(addCell)
		pool.explainAccess(addCell)
	}
	if len(c.GroupSets) == 0 {
		var rules []string
		for _, rule := range c.GetPlacementRules() {
			rules = append(rules, rule.describeRule())
		}
		fallbackPool := "rejected"
		if fallbackIndex >= 0 {
			fallbackPool = resolver.pools[fallbackIndex].Name
		}
		model.NewTextRowWriter(&cells, "placement", "rules, in order")("result", strings.Join(rules, ", then "))
		model.NewTextRowWriter(&cells, "placement", "a query that names no pool")("result", fallbackPool)
	}
	return cells
}

func (l *Limits) explainLimits(addCell func(column, text string), executorCount int) {
	running, memory, perQuery := noLimit, noLimit, noLimit
	if n := l.GetRunningLimit(); n != unlimited {
		running = textfmt.FormatCount(int64(n))
	}
	if l.MaxMemory != nil {
		memory = l.MaxMemory.String()
	}
	switch {
	case l.MaxQueryMemory > 0:
		perQuery = fmt.Sprintf("%v to %v", l.MinQueryMemory, l.MaxQueryMemory)
	case l.MinQueryMemory > 0:
		perQuery = fmt.Sprintf("%v or more", l.MinQueryMemory)
	case l.isManaged():
		perQuery = "its estimate"
	}
	if !generic.GetOrDefault(l.ClampMemLimit, true) {
		perQuery += ", clamp off"
	}
	addCell("max running", running)
	addCell("max queued", textfmt.FormatCount(int64(l.GetQueuedLimit())))
	addCell("queue timeout", l.GetTimeout().FormatSeconds())
	addCell("max memory", memory)
	addCell("query memory per host", perQuery)
	l.explainOptions(addCell)
	if l.CoresPerNode > 0 {
		addCell("cores per node", textfmt.FormatCount(int64(l.CoresPerNode)))
	}
	if maximum := generic.GetOrDefault(l.MaxMemory, 0); maximum > 0 && executorCount > 0 && l.MaxQueryMemory > 0 {
		addCell("largest that fit", textfmt.FormatCount(int64(maximum/model.Bytes(executorCount)/l.MaxQueryMemory)))
	}
	if key, _ := l.findRejectingSetting(); key != "" {
		addCell("state", "rejects every query")
	}
}

func (l *Limits) explainOptions(addCell func(column, text string)) {
	if l.OnlyCoordinators {
		addCell("runs on", "coordinators")
	}
	if l.MemLimit > 0 {
		addCell("mem_limit", l.MemLimit.String())
	}
	if l.MTDop > 0 {
		addCell("mt_dop", textfmt.FormatCount(int64(l.MTDop)))
	}
	if l.ExecTimeLimit > 0 {
		addCell("time limit", l.ExecTimeLimit.FormatSeconds())
	}
}

func (p *Pool) explainAccess(addCell func(column, text string)) {
	submitters := "everyone"
	if p.IsRestricted() {
		submitters = cmp.Or(describeMembers(p.SubmitUsers, p.SubmitGroups), "nobody")
	}
	addCell("may submit", submitters)
	addCell("asked for by", describeMembers(p.Users, p.UserGroups))
	addCell("queries per user", p.describeQuotas())
}

func describeMembers(users, groups []string) string {
	var parts []string
	if len(users) > 0 {
		parts = append(parts, "users "+strings.Join(users, ", "))
	}
	if len(groups) > 0 {
		parts = append(parts, "groups "+strings.Join(groups, ", "))
	}
	return strings.Join(parts, "; ")
}

func (q *Quotas) describeQuotas() string {
	var parts []string
	for _, user := range slices.Sorted(maps.Keys(q.UserQueryLimits)) {
		name := user
		if user == Everyone {
			name = "anyone"
		}
		parts = append(parts, fmt.Sprintf("%d for %s", q.UserQueryLimits[user], name))
	}
	for _, group := range slices.Sorted(maps.Keys(q.GroupQueryLimits)) {
		parts = append(parts, fmt.Sprintf("%d in group %s", q.GroupQueryLimits[group], group))
	}
	return strings.Join(parts, ", ")
}

func (r Rule) describeRule() string {
	text := r.Name.String()
	if r.Pool != "" {
		text += " " + QualifyName(r.Pool)
	}
	if r.NestedUser {
		text = "the user's pool under " + text
	}
	if !generic.GetOrDefault(r.Create, true) && r.Name != Reject {
		text += " (if declared)"
	}
	return text
}

// explainScaling adds the autoscaling cells of s, which must have its defaults filled in.
func (s *GroupSet) explainScaling(addCell func(column, text string), cluster *model.Cluster) {
	minimum, maximum := s.GetGroupRange()
	suspend := s.AutoSuspendTimeout.FormatSeconds()
	if s.DisableAutoSuspend {
		suspend = "off"
	}
	addCell("executors a group", textfmt.FormatCount(int64(s.Executors)))
	addCell("groups", fmt.Sprintf("%d to %d", minimum, maximum))
	addCell("scale up after", s.ScaleUpDelay.FormatSeconds())
	addCell("start-up", s.StartUp.FormatSeconds())
	addCell("scale down after", s.ScaleDownDelay.FormatSeconds())
	addCell("auto-suspend", suspend)
	if cluster != nil && cluster.PricePerHour != nil {
		addCell("a group-hour", textfmt.FormatDollars(float64(s.Executors)**cluster.PricePerHour))
	}
}

func (c *Config) describeFit(s *GroupSet, last bool) string {
	var conditions []string
	memory, cores := s.getPlannerBounds()
	if memory != unlimited {
		conditions = append(conditions,
			fmt.Sprintf("an estimate up to %v a host (%s in all)", memory, model.FormatSize(float64(memory)*float64(s.Executors))))
	}
	if cores != unlimited && c.ComputeProcessingCost {
		conditions = append(conditions, "an ask up to "+textfmt.FormatPlural(cores, "core"))
	}
	if last || conditions == nil {
		return "any size"
	}
	return textfmt.JoinList(conditions)
}
