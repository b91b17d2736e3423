package model

import (
	"slices"
	"strconv"

	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

// LintProfiles returns warnings for a config against a workload. It calls check for each profile, with a function
// that takes a key and a message that follows "queries of CLASS". A trace has a profile for each user, so each
// message is reported once, with the first few classes that it applies to.
func LintProfiles(profiles []Profile, check func(profile *Profile, warn func(key, message string))) (diagnostics diagnostic.List) {
	type finding struct{ key, message string }
	const maxNamedCount = 4
	var findings []finding
	classes := map[finding][]string{}
	for i := range profiles {
		check(&profiles[i], func(key, message string) {
			m, class := finding{key, message}, strconv.Quote(profiles[i].Class)
			if classes[m] == nil {
				findings = append(findings, m)
			}
			if len(classes[m]) <= maxNamedCount && !slices.Contains(classes[m], class) {
				classes[m] = append(classes[m], class)
			}
		})
	}
	for _, m := range findings {
		named := classes[m]
		if len(named) > maxNamedCount {
			named[maxNamedCount] = "others"
		}
		diagnostics.AddWarning(diagnostic.Lint, m.key, "queries of %s %s", textfmt.JoinList(named), m.message)
	}
	return diagnostics
}
