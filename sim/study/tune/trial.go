package tune

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// A trial is one valid config, with its scores in a search.
type trial struct {
	sim.Candidate
	choices    searchspace.Choices
	parameters []searchspace.Parameter
	// search is nil for a config of the scenario.
	search *search
	// maySpend is the search's at the time that parameters were resolved.
	maySpend bool
	evaluationResult
}

var errNoConfig = errors.New("the queues cannot all have their minimum memory and their rules")

// buildCandidate builds the config that d resolves, and returns an error if it is not valid.
func (s *search) buildCandidate(d *searchspace.ParameterResolver) (c sim.Candidate, validationError error) {
	base := s.cluster
	s.summary.MaySpend = s.maySpend
	var change model.Cluster
	if nodeType := d.ResolveEnum(nodeTypeKey, base.NodeType, nil, s.nodeTypes.ListNames()...); nodeType != base.NodeType {
		change.NodeType = nodeType
	}
	change.Nodes = max(1, d.ResolveInt(nodesKey, base.Nodes))
	cluster, diagnostics := base.ApplyOverride(change, s.nodeTypes)
	if err := cluster.CheckNodeCount(); err != nil && cluster != base {
		diagnostics.AddError(diagnostic.InvalidValue, "nodes", "%v", err)
	}
	c = sim.Candidate{Name: s.Name, Cluster: cluster, Config: s.space.BuildConfig(d, cluster)}
	if c.Config == nil {
		return c, errNoConfig
	}
	c = sim.NewCandidate(c.Name, c.Cluster, c.Config)
	if len(s.extraKeys) > 0 {
		var settings []scenarios.Setting
		for _, key := range s.extraKeys {
			values := s.limits[key]
			settings = append(settings, scenarios.Setting{Key: key, Value: d.ResolveEnum(key, values[0], nil, values...)})
		}
		if c, validationError = scenarios.ApplyConfigSettings(c, settings); validationError != nil {
			return c, validationError
		}
	}
	c.Changes = s.base.Changes
	for _, p := range append(diagnostics, c.Config.ValidateSettings(c.Cluster, s.summary.Profiles)...) {
		if p.Severity == diagnostic.Error {
			return c, fmt.Errorf("%s: %s", p.Key, p.Message)
		}
	}
	return c, nil
}

// proposeTrial returns the trial that some choices give, or nil if that breaks a vendor's rule or a pin.
func (s *search) proposeTrial(choices searchspace.Choices) *trial {
	d := &searchspace.ParameterResolver{Choices: choices, Limits: s.limits, Parameters: s.parameterBuffer[:0]}
	defer func() { s.parameterBuffer = d.Parameters }()
	c, validationError := s.buildCandidate(d)
	if validationError != nil || d.Err != nil || len(d.ListUnusedLimits()) > 0 {
		return nil
	}
	found := s.internTrial(c)
	if found.search == nil || found.maySpend != s.maySpend {
		found.choices, found.parameters, found.search, found.maySpend = choices, slices.Clone(d.Parameters), s, s.maySpend
	}
	return found
}

// internTrial returns the same trial for equal configs.
func (s *search) internTrial(c sim.Candidate) *trial {
	key, err := json.Marshal(c)
	if err != nil {
		panic(fmt.Sprintf("tune: cannot encode a config as JSON: %v", err))
	}
	if s.trials[string(key)] == nil {
		s.trials[string(key)] = &trial{Candidate: c}
	}
	return s.trials[string(key)]
}

// listStarts returns the vendor's starts that are valid. A start that a pin excludes is replaced by its first valid neighbour.
func (s *search) listStarts() ([]*trial, error) {
	var starts []*trial
	var seen []searchspace.Parameter
	var reason error
	for _, choices := range append([]searchspace.Choices{{}}, s.space.Starts...) {
		d := &searchspace.ParameterResolver{Choices: choices, Limits: s.limits}
		_, validationError := s.buildCandidate(d)
		seen = append(seen, d.Parameters...)
		if d.Err != nil {
			return nil, d.Err
		}
		if start := s.proposeTrial(choices); start != nil {
			starts = append(starts, start)
		} else if len(s.limits) > 0 {
			moves := s.listNeighbors(&trial{choices: choices, parameters: d.Parameters}, skipNoMove)
			starts = append(starts, listTrials(moves[:min(len(moves), 1)])...)
		}
		if reason == nil && len(d.ListUnusedLimits()) == 0 {
			reason = validationError
		}
	}
	if len(starts) > 0 || len(s.limits) == 0 {
		return starts, nil
	}
	if err := checkLimitsAreUsed(s.limits, seen); err != nil {
		return nil, err
	}
	if reason == nil {
		reason = errors.New("no config has them all")
	}
	return nil, fmt.Errorf("no legal config has the pinned settings (%w); pin fewer, or other values", reason)
}

// A move is a trial that differs from another in the value of one parameter.
type move struct {
	*trial
	parameter searchspace.Parameter
	value     string
}

// listNeighbors changes each parameter of from to every other value or, if it is ordered, by one or three positions.
// It omits the changes that cannot help, given from.observation, and those for which isSkipped is true.
func (s *search) listNeighbors(from *trial, isSkipped func(move) bool) (moves []move) {
	choices := from.choices
	for _, k := range from.parameters {
		for i, value := range k.Values {
			m := move{parameter: k, value: value}
			if distance := max(i-k.Index, k.Index-i); distance == 0 || k.Ordered && distance != 1 && distance != 3 || !k.MayHelp(i, from.observation) || isSkipped(m) {
				continue
			}
			if m.trial = s.proposeTrial(choices.WithValue(k.Key, value)); m.trial != nil && m.trial != from {
				moves = append(moves, m)
			}
		}
	}
	return moves
}

func skipNoMove(move) bool { return false }
