package study

import (
	"cmp"
	"slices"

	"wlmsim/model"
	"wlmsim/sim"
	"wlmsim/sim/explain"
	"wlmsim/sim/metrics"
)

// A FindingKind is a way in which a config loses time or queries.
type FindingKind uint8

// The kinds of finding.
const (
	GrowingBacklog FindingKind = iota
	LostWork
	CancelledByUser
	QueriesFail
	QueriesWait
	QueriesSpill
	QueriesContend
)

// A Finding is one of the largest problems of a result.
type Finding struct {
	Kind FindingKind
	// Class is nil for GrowingBacklog and LostWork.
	Class *metrics.Class
	// Share is the affected share of the queries for a failure, and otherwise of the time.
	Share       float64
	Queues      []string        // for GrowingBacklog
	Reason      metrics.Reason  // for CancelledByUser and QueriesFail
	Attribution WaitAttribution // for QueriesWait

	weight float64
	causes *explain.Class
}

// A delay is a finding from these shares of a class's time, if its mean response is at least minResponseSeconds.
const (
	minWaitShare, minSpillShare, minContentionShare, minLostShare = 0.25, 0.1, 0.4, 0.05
	minResponseSeconds                                            = 0.1
)

// ListFindings returns the largest problems of the result at resultIndex, or nil if it was not observed.
// Shares come from all replications, and attributions from the first.
func (e *Evaluation) ListFindings(resultIndex int) []Finding {
	const maxFindings = 3
	if e.Observations == nil {
		return nil
	}
	r := e.Results[resultIndex]
	findings := listConfigFindings(r)
	for i := range r.Classes {
		causes := e.Observations[resultIndex].Causes.Classes[i]
		findings = append(findings, listClassFindings(r, &r.Classes[i], causes)...)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.weight, a.weight) })
	findings = findings[:min(len(findings), maxFindings)]
	for i := range findings {
		if f := &findings[i]; f.Kind == QueriesWait {
			f.Attribution = attributeWait(f.causes)
		}
	}
	return findings
}

func listConfigFindings(r *Result) (findings []Finding) {
	var queues []string
	for i := range r.Queues {
		if q := &r.Queues[i]; r.IsOverloaded(q) {
			queues = append(queues, q.Name)
		}
	}
	if len(queues) > 0 {
		findings = append(findings, Finding{Kind: GrowingBacklog, Queues: queues, weight: 3})
	}
	if t := &r.Total; t.Restarts > 0 && t.Wasted >= minLostShare*t.Busy {
		share := t.Wasted / max(t.Busy, t.Wasted)
		findings = append(findings, Finding{Kind: LostWork, Share: share, weight: 2 * share})
	}
	return findings
}

func listClassFindings(r *Result, class *metrics.Class, causes *explain.Class) (findings []Finding) {
	if class.CountFailed() > 0 {
		const rareShare = 0.01 // the tables and a warning show even one failure
		reason := class.RankReasons()[0]
		share := class.GetShare(class.Reasons[reason])
		f := Finding{Kind: QueriesFail, Class: class, Share: share, Reason: reason, weight: min(1+share, share/rareShare)}
		if reason.Text == sim.CancelledByUser {
			f.Kind, f.weight = CancelledByUser, min(1, share/rareShare)
		}
		findings = append(findings, f)
	}
	if class.Response.GetMean() < minResponseSeconds {
		return findings
	}
	if share := class.Wait.GetSum() / class.Response.GetSum(); share >= minWaitShare && !r.HasOverload() {
		findings = append(findings, Finding{Kind: QueriesWait, Class: class, Share: share, weight: share, causes: causes})
	}
	if share := class.Spilling / float64(model.Second) / class.Response.GetSum(); share >= minSpillShare {
		findings = append(findings, Finding{Kind: QueriesSpill, Class: class, Share: share, weight: share})
	}
	// Some contention is inherent in concurrency, so it has half the weight of other delays.
	if share := metrics.DivideOrZero(causes.Causes[explain.Cause{Kind: explain.Sharing}], causes.Causes.GetTotal()); share >= minContentionShare {
		findings = append(findings, Finding{Kind: QueriesContend, Class: class, Share: share, weight: share / 2})
	}
	return findings
}

// A WaitAttribution is what a class mostly waits for, and which class mostly holds that.
type WaitAttribution struct {
	// Resource is the zero value, and Holder is empty, if none has half of the waiting time.
	Resource sim.Resource
	Holder   string
	// HasHolders is true if any class is known to hold the resource.
	HasHolders bool
}

func attributeWait(causes *explain.Class) WaitAttribution {
	waits := explain.SecondsByKey[sim.Resource]{}
	for cause, seconds := range causes.Causes {
		if cause.Kind == explain.Waiting && seconds > 0 {
			waits[cause.Resource] = seconds
		}
	}
	return WaitAttribution{
		Resource: findMajority(waits, func(resource sim.Resource) string { return resource.Name }),
		Holder:   findMajority(causes.BlockedBy, func(name string) string { return name }), HasHolders: causes.BlockedBy.GetTotal() > 0,
	}
}

// findMajority returns the key that has at least half of the total, or the zero value.
func findMajority[K comparable](seconds explain.SecondsByKey[K], getName func(K) string) (key K) {
	if ranked := seconds.RankEntries(getName); len(ranked) > 0 && ranked[0].Seconds >= seconds.GetTotal()/2 {
		return ranked[0].Key
	}
	return key
}
