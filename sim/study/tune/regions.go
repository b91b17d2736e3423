package tune

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// The keys that divide the search space into regions, each of which has a search of its own.
const (
	modeKey     = "mode"
	nodesKey    = "nodes"
	nodeTypeKey = "node_type"
)

func isClusterKey(key string) bool { return key == nodesKey || key == nodeTypeKey }

// A region is the part of the search space that one search covers.
type region struct {
	limits searchspace.Limits
	// narrowIndex is the index of the region with the same limits on the baseline's cluster, or -1.
	narrowIndex int
}

// omitUnusedLimits returns limits without those that match no parameter, and the parameters.
func (t *tuner) omitUnusedLimits(limits searchspace.Limits) (searchspace.Limits, []searchspace.Parameter) {
	parameters := t.newSearch(limits).listAllParameters()
	for _, key := range (&searchspace.ParameterResolver{Limits: limits, Parameters: parameters}).ListUnusedLimits() {
		delete(limits, key)
	}
	return limits, parameters
}

// listLimitsByMode returns the pins once for each mode that they vary, without those that only another mode has.
// Before them come the pins without the mode, if they vary every mode that a search tries by default.
func (t *tuner) listLimitsByMode() (all []searchspace.Limits, err error) {
	modes := t.pins[modeKey]
	if len(modes) < 2 {
		return []searchspace.Limits{t.pins}, nil
	}
	unvaried := maps.Clone(t.pins)
	delete(unvaried, modeKey)
	unvaried, parameters := t.omitUnusedLimits(unvaried)
	var defaultModes []string
	if i := slices.IndexFunc(parameters, func(k searchspace.Parameter) bool { return k.Key == modeKey }); i >= 0 {
		defaultModes = parameters[i].Values
	}
	if !slices.ContainsFunc(defaultModes, func(mode string) bool { return !slices.Contains(modes, mode) }) {
		all = append(all, unvaried)
		// With one default mode, that search is also the search of the mode.
		modes = slices.DeleteFunc(slices.Clone(modes), func(mode string) bool { return slices.Equal(defaultModes, []string{mode}) })
	} else {
		parameters = nil
	}
	for _, mode := range modes {
		limits := maps.Clone(t.pins)
		limits[modeKey] = []string{mode}
		limits, modeParameters := t.omitUnusedLimits(limits)
		all, parameters = append(all, limits), append(parameters, modeParameters...)
	}
	return all, checkLimitsAreUsed(t.pins, parameters)
}

// pinCluster returns limits with the baseline's cluster, or nil if they allow only one cluster, or not that one.
func (t *tuner) pinCluster(limits searchspace.Limits) searchspace.Limits {
	pinned, isVaried := maps.Clone(limits), false
	for key, value := range map[string]string{nodesKey: strconv.Itoa(t.cluster.Nodes), nodeTypeKey: t.cluster.NodeType} {
		if values, isLimited := limits[key]; isLimited && !slices.Contains(values, value) {
			return nil
		}
		isVaried = isVaried || len(limits[key]) > 1
		delete(pinned, key)
	}
	if !isVaried {
		return nil
	}
	return pinned
}

// listRegions returns each mode on the baseline's cluster, and then each on every allowed cluster. The regions of a
// call that does not vary the cluster, or the mode, are thus the first regions of a call that does.
func (t *tuner) listRegions() ([]region, error) {
	limitsByMode, err := t.listLimitsByMode()
	if err != nil {
		return nil, err
	}
	var narrow, wide []region
	for _, limits := range limitsByMode {
		// An invalid pin is reported before any region is searched.
		if _, err := t.newSearch(limits).listStarts(); err != nil {
			return nil, err
		}
		r := region{limits: limits, narrowIndex: -1}
		if pinned := t.pinCluster(limits); pinned != nil {
			r.narrowIndex, narrow = len(narrow), append(narrow, region{limits: pinned, narrowIndex: -1})
		}
		wide = append(wide, r)
	}
	return append(narrow, wide...), nil
}

// searchRegion searches r, and appends the search to t.searches, which has one for each earlier region.
func (t *tuner) searchRegion(ctx context.Context, r region) (*search, error) {
	s := t.newSearch(r.limits)
	t.searches = append(t.searches, s)
	s.maySpend = s.maySpend || t.minimizesCost() && len(r.limits[nodesKey])+len(r.limits[nodeTypeKey]) > 1
	starts, _ := s.listStarts() // there are none if the pins are valid only on another cluster
	var narrow []*trial
	if r.narrowIndex >= 0 {
		narrow = t.rankTrials(t.searches[r.narrowIndex].tried, 0)
	}
	switch {
	case len(narrow) > 0 && sim.IsSelfSizing(narrow[0].Config):
		return s, nil
	case len(narrow) > 0:
		starts = s.listClusterVariants(narrow[0].choices)
	case len(starts) > 0:
		starts = append(starts, s.listClusterVariants(starts[0].choices)...)
	}
	return s, s.runSearch(ctx, starts)
}

// findWinner searches and validates each region in turn. A region's result does not depend on later regions, and
// replaces the winner only if it beats it, so a wider search cannot give a worse answer.
func (t *tuner) findWinner(ctx context.Context) (*Outcome, error) {
	regions, err := t.listRegions()
	if err != nil {
		return nil, err
	}
	v, err := t.newValidation(ctx)
	if err != nil {
		return nil, err
	}
	// The scenario's configs on another cluster challenge the winner as a wider region does.
	var onSameCluster, onOtherCluster []*trial
	for _, c := range t.ExtraFinalists {
		if !t.satisfiesPins(c) {
			continue
		} else if c.Cluster.Nodes == t.base.Cluster.Nodes && c.Cluster.NodeType == t.base.Cluster.NodeType {
			onSameCluster = append(onSameCluster, &trial{Candidate: c})
		} else {
			onOtherCluster = append(onOtherCluster, &trial{Candidate: c})
		}
	}
	for _, r := range regions {
		s, err := t.searchRegion(ctx, r)
		if err == nil {
			err = v.challengeWinner(ctx, s, onSameCluster)
		}
		if err == nil {
			err = v.challengeWinner(ctx, nil, onOtherCluster)
		}
		if err != nil {
			return nil, err
		}
		onSameCluster, onOtherCluster = nil, nil
	}
	return v.buildOutcome(ctx)
}

// listClusterVariants returns choices on each allowed node type, at up to maxSizeCount of the allowed sizes.
func (s *search) listClusterVariants(choices searchspace.Choices) (variants []*trial) {
	const maxSizeCount = 12
	sizes, nodeTypes := s.limits[nodesKey], s.limits[nodeTypeKey]
	for i := range max(1, len(nodeTypes)) {
		if len(nodeTypes) > 0 {
			choices = choices.WithValue(nodeTypeKey, nodeTypes[i])
		}
		variants = append(variants, s.proposeTrial(choices))
		for j := 0; j < len(sizes); j += 1 + len(sizes)/maxSizeCount {
			variants = append(variants, s.proposeTrial(choices.WithValue(nodesKey, sizes[j])))
		}
	}
	return slices.DeleteFunc(variants, func(c *trial) bool { return c == nil })
}

// shrinkCluster moves the leader to the next cheaper cluster and tunes it there, for as long as that is better.
// A single step would reject a smaller cluster that meets the objectives only with other settings.
func (s *search) shrinkCluster(ctx context.Context) error {
	const rounds = 3
	for leader := s.getLeader(); leader != nil && leader.getLastScore().meetsObjectives(); {
		var next *trial
		for _, m := range s.listNeighbors(leader, func(m move) bool { return !isClusterKey(m.parameter.Key) }) {
			if price := m.getHourlyCost(); price < leader.getHourlyCost() && (next == nil || price > next.getHourlyCost()) {
				next = m.trial
			}
		}
		if next == nil {
			return nil
		}
		err := s.evaluateTrials(ctx, []*trial{next}, nil)
		if err == nil {
			next, err = s.hillClimb(ctx, next, rounds, func(m move) bool { return isClusterKey(m.parameter.Key) })
		}
		if err != nil || !s.isBetter(next, leader) {
			return err
		}
		leader = next
	}
	return nil
}

func (c *trial) getHourlyCost() float64 { return withPrice(c.Candidate).Cluster.GetHourlyCost() }
