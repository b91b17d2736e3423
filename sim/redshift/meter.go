package redshift

import (
	"wlmsim/model"
	"wlmsim/sim"
)

// AWS's terms for concurrency scaling. The minimum holds for Serverless too.
const (
	minimumCharge = model.Minute
	creditPerHour = model.Hour / 24
	maxCredit     = 30 * model.Hour
)

// usageMeter measures the time for which clusters serve queries, and charges it to the free credit and
// then to the bill. The main cluster is metered only under Serverless, which has no credit.
type usageMeter struct {
	serverless        bool
	clusters          []clusterUsage
	firstAdded        int32 // the index of the first scaling cluster
	busyCount         int   // the number of metered clusters that run a query
	updatedAt, warmup model.Time
	credit            model.Time

	limit *UsageLimit
	// allowance is the limit in time of one cluster. Under Serverless it bounds billed time, and otherwise serving time.
	allowance         model.Time
	periodEnd, period model.Time
	used              model.Time // in this period

	// These exclude the warm-up.
	served, free, billed         model.Time
	activationCount, breachCount int64
}

type clusterUsage struct {
	running int
	// minimumCharge is charged on activation, and covers the cluster until paidUntil. prepaid is
	// its remainder when the cluster became idle.
	paidUntil, prepaid model.Time
	active             bool
}

func newUsageMeter(c *Config, env sim.Environment, clusters int) usageMeter {
	m := usageMeter{
		serverless: c.Mode == Serverless, clusters: make([]clusterUsage, clusters), warmup: env.Warmup, credit: c.Scaling.Credit,
		limit: c.UsageLimit, firstAdded: c.countBaseClusters(), periodEnd: model.Never,
	}
	if m.limit != nil {
		m.period = [...]model.Time{Monthly: 30, Weekly: 7, Daily: 1}[m.limit.Period] * model.Day
		m.periodEnd, m.allowance = m.period-model.Time(env.Start), m.limit.Amount
		if m.serverless {
			m.allowance = model.Time(m.limit.RPUHours) * model.Hour / model.Time(c.Serverless.withDefaults().BaseRPU)
		}
	}
	return m
}

// beginQuery records that a query starts on a cluster.
func (m *usageMeter) beginQuery(cluster int32, now model.Time) {
	u := &m.clusters[cluster]
	if u.running > 0 || cluster < m.firstAdded && !m.serverless {
		u.running++
		return
	}
	m.advanceTo(now)
	u.running, m.busyCount = 1, m.busyCount+1
	if m.serverless {
		// The minimum of Serverless is wall-clock time, including idle time.
		u.active, u.prepaid = now < u.paidUntil, u.paidUntil-now
	}
	if !u.active {
		u.active, u.prepaid = true, minimumCharge
		m.chargeTime(minimumCharge)
		if now >= m.warmup {
			m.activationCount++
		}
	}
	u.paidUntil = now + u.prepaid
}

// endQuery records that a query stops on cluster.
func (m *usageMeter) endQuery(cluster int32, now model.Time) {
	u := &m.clusters[cluster]
	if u.running == 1 && (cluster >= m.firstAdded || m.serverless) {
		m.advanceTo(now)
		u.prepaid, m.busyCount = max(0, u.paidUntil-now), m.busyCount-1
	}
	u.running--
}

// releaseCluster ends a cluster's activation.
func (m *usageMeter) releaseCluster(cluster int32) { m.clusters[cluster].active = false }

// isDisabled reports whether the usage limit keeps new queries off the metered clusters.
func (m *usageMeter) isDisabled(now model.Time) bool {
	if m.limit == nil || m.limit.Action != BreachDisable {
		return false
	}
	m.advanceTo(now)
	return m.used >= m.allowance
}

// advanceTo accrues usage and credit until now, in steps within which no credit is earned and no period ends.
func (m *usageMeter) advanceTo(now model.Time) {
	for m.updatedAt < now {
		until := min(now, m.periodEnd)
		if m.busyCount > 0 {
			until = min(until, (m.updatedAt/model.Hour+1)*model.Hour)
			if m.updatedAt < m.warmup {
				until = min(until, m.warmup)
			}
			m.accrueUsage(until)
		}
		if !m.serverless {
			m.credit = min(maxCredit, m.credit+(until/model.Hour-m.updatedAt/model.Hour)*creditPerHour)
		}
		if m.updatedAt = until; m.updatedAt == m.periodEnd {
			m.used, m.periodEnd = 0, m.periodEnd+m.period
		}
	}
}

func (m *usageMeter) accrueUsage(until model.Time) {
	for i, u := range m.clusters {
		if u.running > 0 && (int32(i) >= m.firstAdded || m.serverless) {
			m.chargeTime(max(0, until-max(m.updatedAt, u.paidUntil)))
		}
	}
	served := model.Time(m.busyCount) * (until - m.updatedAt)
	if m.updatedAt >= m.warmup {
		m.served += served
	}
	if !m.serverless {
		m.consumeAllowance(served)
	}
}

// consumeAllowance counts length toward the usage limit of the current period.
func (m *usageMeter) consumeAllowance(length model.Time) {
	if m.updatedAt >= m.warmup && m.used < m.allowance && m.used+length >= m.allowance {
		m.breachCount++
	}
	m.used += length
}

func (m *usageMeter) chargeTime(length model.Time) {
	if m.serverless {
		m.consumeAllowance(length)
	}
	free := min(length, m.credit)
	m.credit -= free
	if m.updatedAt >= m.warmup {
		m.free, m.billed = m.free+free, m.billed+length-free
	}
}
