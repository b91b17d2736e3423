package workload

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
)

// A Selector chooses queries by one attribute, as in "user:dbt_*". Without a key it matches the class.
// In the pattern, * and ? are wildcards and case is ignored.
type Selector string

var selectorKeys = []string{"class", "user", "group", "label", "template", "statement"}

func (s Selector) splitKey() (key, pattern string) {
	if key, pattern, found := strings.Cut(string(s), ":"); found {
		return strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(pattern)
	}
	return "class", strings.TrimSpace(string(s))
}

// IsEqual reports whether s and other have the same key and pattern.
func (s Selector) IsEqual(other Selector) bool {
	key, pattern := s.splitKey()
	otherKey, otherPattern := other.splitKey()
	return key == otherKey && strings.EqualFold(pattern, otherPattern)
}

// compilePattern returns the key, and a function that reports whether a value of it matches.
func (s Selector) compilePattern() (key string, matches func(string) bool) {
	key, pattern := s.splitKey()
	matchesPattern := CompileWildcards(pattern)
	return key, func(value string) bool { return value != "" && matchesPattern(value) }
}

// CompileLiterals returns a function that reports whether a value equals any of names, ignoring case.
func CompileLiterals(names ...string) func(value string) bool {
	return func(value string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, value) })
	}
}

// CompileWildcards returns a function that reports whether a value matches any of patterns, in which * and ? are wildcards
// and case is ignored.
func CompileWildcards(patterns ...string) func(value string) bool {
	if !strings.ContainsAny(strings.Join(patterns, ""), "*?") {
		return CompileLiterals(patterns...)
	}
	expressions := make([]string, len(patterns))
	for i, pattern := range patterns {
		expressions[i] = strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")))
	}
	compiled, err := regexp.Compile("(?is)^(?:" + strings.Join(expressions, "|") + ")$")
	return func(value string) bool { return err == nil && compiled.MatchString(value) }
}

// listValues returns a profile's values of a selector key. Its template is that of a synthetic class.
func listValues(key string, p *model.Profile) []string {
	switch key {
	case "user":
		return []string{p.User}
	case "group":
		return slices.Concat(p.GetUserGroups(), p.UserRoles)
	case "label":
		return []string{p.QueryGroup}
	case "statement":
		return []string{p.Statement.String()}
	}
	return []string{p.Class}
}

// matchesClass reports whether s selects the queries of a synthetic class.
func (s Selector) matchesClass(class *Class) bool {
	key, matches := s.compilePattern()
	return slices.ContainsFunc(listValues(key, &class.Profile), matches)
}

// compileForRows returns a function that reports whether s selects a row of recording.
func (s Selector) compileForRows(recording *model.Recording) func(*model.Row) bool {
	key, matches := s.compilePattern()
	var selected []bool
	if key == "template" {
		for _, template := range recording.Templates {
			selected = append(selected, matches(template))
		}
		return func(row *model.Row) bool { return int(row.Template) < len(selected) && selected[row.Template] }
	}
	for i := range recording.Profiles {
		selected = append(selected, slices.ContainsFunc(listValues(key, &recording.Profiles[i]), matches))
	}
	return func(row *model.Row) bool { return selected[row.Profile] }
}

// validateSelection returns the diagnostic of s, if any, under the key match.
func (s Selector) validateSelection(recording *model.Recording, classes []Class) (diagnostics diagnostic.List) {
	if s == "" {
		diagnostics.AddError(diagnostic.MissingValue, "match", "missing; select the queries, as in match = %q", "user:dbt_prod")
	} else if err := s.CheckSelection(recording, classes); err != nil {
		diagnostics.AddError(diagnostic.UnknownName, "match", "%v", err)
	}
	return diagnostics
}

// CheckSelection returns an error that suggests similar values if s selects no query of recording, which
// may be nil, or of classes.
func (s Selector) CheckSelection(recording *model.Recording, classes []Class) error {
	key, pattern := s.splitKey()
	if !slices.Contains(selectorKeys, key) {
		return fmt.Errorf("%q is not a key to match by; %s", key, enum.SuggestName(key, selectorKeys))
	}
	listKnown := func(key string) (values []string) {
		for i := range classes {
			values = append(values, listValues(key, &classes[i].Profile)...)
		}
		if recording != nil && key == "template" {
			values = append(values, recording.Templates...)
		} else if recording != nil {
			for i := range recording.Profiles {
				values = append(values, listValues(key, &recording.Profiles[i])...)
			}
		}
		slices.Sort(values)
		return slices.DeleteFunc(slices.Compact(values), func(value string) bool { return value == "" })
	}
	_, matches := s.compilePattern()
	known := listKnown(key)
	if slices.ContainsFunc(known, matches) {
		return nil
	}
	const maxSuggestions = 4
	var suggestions []string
	stem := strings.ToLower(strings.Trim(pattern, "*?"))
	nearest := enum.FindNearest(stem, known)
	for _, otherKey := range slices.Concat([]string{key}, selectorKeys) {
		for _, value := range listKnown(otherKey) {
			isNear := matches(value) || otherKey == key && (value == nearest || stem != "" && strings.Contains(strings.ToLower(value), stem))
			if text := fmt.Sprintf("%q", otherKey+":"+value); isNear && len(suggestions) < maxSuggestions && !slices.Contains(suggestions, text) {
				suggestions = append(suggestions, text)
			}
		}
	}
	switch {
	case len(suggestions) > 0:
		return fmt.Errorf("%q selects no query; did you mean %s?", s, strings.Join(suggestions, " or "))
	case len(known) == 0:
		return fmt.Errorf("%q selects no query, since no query has a %s; match by another of %s", s, key, strings.Join(selectorKeys, ", "))
	}
	return fmt.Errorf("%q selects no query; %s", s, enum.SuggestName(pattern, known))
}
