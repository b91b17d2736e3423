package tune

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wlmsim/model/enum"
	"wlmsim/scenarios"
	"wlmsim/sim"
	"wlmsim/sim/searchspace"
)

// resolvePins converts the keys of Options.Limits to canonical ones, and gives a pin with no value the
// baseline's. A setting that the vendor's search space does not vary goes to extraKeys.
func (t *tuner) resolvePins() error {
	if t.pins = (searchspace.Limits{}); len(t.Limits) == 0 {
		return nil
	}
	defaults, unpinned := new(searchspace.ParameterResolver), t.newSearch(nil)
	_, _ = unpinned.buildCandidate(defaults) // only its parameters matter
	searched := unpinned.listAllParameters()
	for _, mode := range t.Limits[modeKey] {
		searched = append(searched, t.newSearch(searchspace.Limits{modeKey: {mode}}).listAllParameters()...)
	}
	var extraKeys []string
	for _, key := range slices.Sorted(maps.Keys(t.Limits)) {
		values := t.Limits[key]
		matchesKey := func(k searchspace.Parameter) bool { return k.MatchesKey(key) }
		canonical, err := scenarios.ResolveConfigKey(t.base, key)
		if err == nil && len(canonical) == 1 && strings.Contains(key, ".") && !slices.ContainsFunc(searched, matchesKey) {
			key = canonical[0]
		}
		isExtra := err == nil && !slices.ContainsFunc(searched, matchesKey)
		switch {
		case len(values) > 0:
			if t.pins[key] = values; isExtra {
				extraKeys = append(extraKeys, key)
			}
		case !isExtra && !slices.ContainsFunc(defaults.Parameters, matchesKey):
			return fmt.Errorf("config %q has no setting %q to keep; %s", t.base.Name, key, enum.SuggestName(key, listKeys(defaults.Parameters)))
		default:
			for _, k := range defaults.Parameters {
				if matchesKey(k) {
					t.pins[k.Key] = k.Values[k.Index : k.Index+1]
				}
			}
		}
	}
	t.extraKeys = extraKeys
	return nil
}

// listAllParameters returns the parameters of the default config and of every start.
func (s *search) listAllParameters() (parameters []searchspace.Parameter) {
	for _, choices := range append([]searchspace.Choices{{}}, s.space.Starts...) {
		d := &searchspace.ParameterResolver{Choices: choices, Limits: s.limits}
		_, _ = s.buildCandidate(d) // an illegal config has parameters too
		parameters = append(parameters, d.Parameters...)
	}
	return parameters
}

// checkLimitsAreUsed returns an error for the first key of limits that matches none of parameters.
func checkLimitsAreUsed(limits searchspace.Limits, parameters []searchspace.Parameter) error {
	if unknown := (&searchspace.ParameterResolver{Limits: limits, Parameters: parameters}).ListUnusedLimits(); len(unknown) > 0 {
		return fmt.Errorf("no setting that tune searches here is named %q; %s", unknown[0], enum.SuggestName(unknown[0], listKeys(parameters)))
	}
	return nil
}

// satisfiesPins reports whether c has every setting that is fixed to one value.
func (t *tuner) satisfiesPins(c sim.Candidate) bool {
	for key, values := range t.pins {
		if len(values) > 1 {
			continue
		}
		pinned, err := scenarios.ApplyConfigSettings(c, []scenarios.Setting{{Key: key, Value: values[0]}})
		if err != nil || len(scenarios.DiffConfigs(c, pinned)) > 0 {
			return false
		}
	}
	return true
}

func listKeys(parameters []searchspace.Parameter) (keys []string) {
	for _, k := range parameters {
		keys = append(keys, k.Key)
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
