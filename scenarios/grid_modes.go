package scenarios

import (
	"context"
	"reflect"
	"slices"
)

// NotApplicable is the value of a GridPoint for a key that its mode does not have, such as nodes under Serverless.
const NotApplicable = "-"

// findInapplicableKeys returns, for each value of the mode axis, the keys of the other axes that change the config under
// some other mode, but under this one are refused or have no effect.
func (s *Scenario) findInapplicableKeys(ctx context.Context, configIndex int, axes []Axis) map[Setting][]string {
	modeIndex := slices.IndexFunc(axes, func(axis Axis) bool { return axis.Key == "mode" || axis.Key == "config.mode" })
	if modeIndex < 0 {
		return nil
	}
	inapplicable := map[Setting][]string{}
	for i, axis := range axes {
		if i == modeIndex {
			continue
		}
		var unaffected []Setting
		for _, value := range axes[modeIndex].Values {
			if mode := (Setting{axes[modeIndex].Key, value}); !s.changesConfig(ctx, configIndex, mode, axis) {
				unaffected = append(unaffected, mode)
			}
		}
		if len(unaffected) < len(axes[modeIndex].Values) {
			for _, mode := range unaffected {
				inapplicable[mode] = append(inapplicable[mode], axis.Key)
			}
		}
	}
	return inapplicable
}

// changesConfig reports whether some value of axis is legal under mode, and gives another candidate than mode alone.
func (s *Scenario) changesConfig(ctx context.Context, configIndex int, mode Setting, axis Axis) bool {
	base, err := s.ApplySettings(ctx, configIndex, []Setting{mode})
	return err != nil || slices.ContainsFunc(axis.Values, func(value string) bool {
		varied, err := s.ApplySettings(ctx, configIndex, []Setting{mode, {axis.Key, value}})
		if err != nil {
			return false
		}
		a, b := varied.Candidates[configIndex], base.Candidates[configIndex]
		return !reflect.DeepEqual(a.Cluster, b.Cluster) || !reflect.DeepEqual(a.Config, b.Config)
	})
}

// removeInapplicable returns settings without those whose keys are inapplicable under its mode, and the value of each
// of settings, which is NotApplicable for those.
func removeInapplicable(settings []Setting, inapplicable map[Setting][]string) (kept []Setting, values []string) {
	var keys []string
	for _, setting := range settings {
		keys = append(keys, inapplicable[setting]...)
	}
	for _, setting := range settings {
		if slices.Contains(keys, setting.Key) {
			values = append(values, NotApplicable)
		} else {
			kept, values = append(kept, setting), append(values, setting.Value)
		}
	}
	return kept, values
}
