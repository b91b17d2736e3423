package vertica

import (
	"cmp"
	"fmt"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
)

const memoryTable = "memory a node"

// ExplainSettings implements sim.Explainer.
func (c *Config) ExplainSettings(cluster *model.Cluster) (cells []model.ReportCell) {
	resolver := newPoolResolver(c)
	var sizings []Sizing
	if cluster != nil {
		sizings = c.ListSizings(*cluster)
	}
	for i := range resolver.pools {
		pool := &resolver.pools[i]
		addMemoryCell := model.NewTextRowWriter(&cells, memoryTable, pool.Name)
		if cluster != nil {
			_, general := c.GetMemory(*cluster)
			pool.explainSizing(addMemoryCell, &sizings[i], general)
			cells = append(cells, model.ReportCell{Table: memoryTable, Row: pool.Name, Column: "budget", Unit: model.InBytes, Value: float64(sizings[i].Budget)})
			if !pool.MaxQueryMemorySize.IsZero() {
				addMemoryCell("most a query", pool.MaxQueryMemorySize.formatResolved(sizings[i].MaxPerQuery))
			}
		} else {
			pool.explainSettings(addMemoryCell)
		}
		addAdmissionCell := model.NewTextRowWriter(&cells, "admission", pool.Name)
		addAdmissionCell("max concurrency", generic.GetOrDefault(pool.MaxConcurrency, Unlimited).String())
		addAdmissionCell("priority", pool.Priority.String())
		addAdmissionCell("queue timeout", Limit(pool.GetTimeout()).String())
		addAdmissionCell("users", formatFirstNames(pool.Users))
		addAdmissionCell("groups", formatFirstNames(pool.UserGroups))
		if pool.Subcluster != "" {
			addAdmissionCell("subcluster", pool.Subcluster)
		}
		addRunningCell := model.NewTextRowWriter(&cells, "running", pool.Name)
		addRunningCell("threads", pool.ExecutionParallelism.String())
		addRunningCell("run-time priority", pool.describePriority())
		addRunningCell("run-time cap", Limit(pool.RuntimeCap.ToTime()).String())
		if target := resolver.findCascadeTarget(i); target >= 0 {
			action := "cascades to " + resolver.pools[target].Name
			if c.AlwaysReplan {
				action += ", always replanned"
			}
			addRunningCell("at the cap", action)
		} else if pool.RuntimeCap.ToTime() != model.Never {
			addRunningCell("at the cap", "fails")
		}
	}
	return append(cells, c.explainUsers()...)
}

// explainUsers returns one row for each group of users with the same caps.
func (c *Config) explainUsers() (cells []model.ReportCell) {
	var distinctCaps [][3]string
	users := map[[3]string][]string{}
	for _, user := range c.Users {
		caps := [3]string{user.MemoryCap.formatOrNone(), user.TempSpaceCap.formatOrNone(), Limit(user.RuntimeCap.ToTime()).String()}
		if users[caps] = append(users[caps], user.Name); len(users[caps]) == 1 {
			distinctCaps = append(distinctCaps, caps)
		}
	}
	for _, caps := range distinctCaps {
		for i, column := range []string{"memory cap", "temp space cap", "run-time cap"} {
			model.NewTextRowWriter(&cells, "user", formatFirstNames(users[caps]))(column, caps[i])
		}
	}
	return cells
}

// formatFirstNames lists the first few names, and counts the rest.
func formatFirstNames(names []string) string {
	const maximum = 5
	if len(names) > maximum {
		return strings.Join(names[:maximum-1], ", ") + " and " + textfmt.FormatPlural(len(names)-maximum+1, "other")
	}
	return strings.Join(names, ", ")
}

func (s Size) formatOrNone() string {
	if s.IsZero() {
		return none
	}
	return s.String()
}

// formatResolved returns resolved, followed by s if that is a percentage.
func (s Size) formatResolved(resolved model.Bytes) string {
	if s.Percent > 0 {
		return fmt.Sprintf("%v (%v)", resolved, s)
	}
	return resolved.String()
}

func (p *Pool) describePriority() string {
	if p.RuntimePriority == High || p.GetThreshold() == 0 {
		return p.RuntimePriority.String()
	}
	return fmt.Sprintf("%v for %s, then %v", High, p.GetThreshold().FormatSeconds(), p.RuntimePriority)
}

func (p *Pool) explainSizing(addCell func(column, text string), s *Sizing, general model.Bytes) {
	reserved, maximum := p.MemorySize.formatResolved(s.Reserved), p.MaxMemorySize.formatResolved(s.Max)
	if p.HasName(General) {
		reserved, maximum = general.String()+" (the rest)", s.Max.String()
	} else if s.IsStandalone() {
		maximum += ", standalone"
	}
	planned := Count(s.Planned).String()
	if p.PlannedConcurrency == Auto {
		planned += " (auto)"
	}
	addCell("reserved", reserved)
	addCell("at most", maximum)
	addCell("planned concurrency", planned)
}

// explainSettings adds the memory cells that do not depend on a cluster.
func (p *Pool) explainSettings(addCell func(column, text string)) {
	reserved, maximum := p.MemorySize.formatOrNone(), "no limit"
	basis, share := cmp.Or(p.MemorySize, p.MaxMemorySize), 1.0
	switch {
	case p.HasName(General):
		reserved, basis = "the rest", Size{}
		maximum = cmp.Or(p.MaxMemorySize, Size{Percent: 100 * PoolShare}).String() + " for all pools"
	case p.MaxMemorySize.IsZero():
	case p.MemorySize == p.MaxMemorySize:
		maximum = p.MaxMemorySize.String() + ", standalone"
	default:
		maximum = p.MaxMemorySize.String()
	}
	if p.MemorySize.IsZero() {
		share = float64(thresholdPercent) / 100
	}
	share /= float64(max(1, p.PlannedConcurrency))
	budget := model.FormatSize(share * float64(basis.Bytes))
	if p.PlannedConcurrency == Auto || basis.IsZero() {
		budget = "depends on the node"
	} else if basis.Percent > 0 {
		budget = fmt.Sprintf("%.4g%%", share*float64(basis.Percent))
	}
	addCell("reserved", reserved)
	addCell("at most", maximum)
	addCell("planned concurrency", p.PlannedConcurrency.String())
	addCell("budget", budget)
	if !p.MaxQueryMemorySize.IsZero() {
		addCell("most a query", p.MaxQueryMemorySize.String())
	}
}
