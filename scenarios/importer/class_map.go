package importer

import (
	"errors"
	"slices"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/workload"
	"wlmsim/scenarios/history"
)

// A ClassMap gives queries a class by who sent them. The first rule that matches wins. It is a pflag.Value.
type ClassMap []classRule

type classRule struct {
	text, class string
	keyIndex    int
	matches     func(string) bool
}

var classKeys = []string{"user", "group", "label", "queue", "statement"}

// Set adds "class=key:pattern".
func (m *ClassMap) Set(text string) error {
	class, condition, _ := strings.Cut(text, "=")
	key, pattern, found := strings.Cut(condition, ":")
	if class = strings.TrimSpace(class); !found || class == "" {
		return errors.New("write it like dashboards=user:tableau_*")
	}
	keyIndex, err := enum.ParseName("key to match by", key, classKeys)
	*m = append(*m, classRule{text, class, keyIndex, workload.CompileWildcards(strings.TrimSpace(pattern))})
	return err
}

func (*ClassMap) String() string { return "" }

// Type names the flag's value in help.
func (*ClassMap) Type() string { return "CLASS=KEY:PATTERN" }

// applyTo sets the class of each profile that a rule matches, and warns of the rules that match none.
func (m ClassMap) applyTo(rec *history.Recording) {
	used := make([]bool, len(m))
	for i := range rec.Profiles {
		p := &rec.Profiles[i]
		values := [][]string{{p.User}, p.UserGroups, {p.QueryGroup}, {rec.Queues[rec.HomeQueues[i]]}, {p.Statement.String()}}
		index := slices.IndexFunc(m, func(rule classRule) bool {
			return slices.ContainsFunc(values[rule.keyIndex], rule.matches)
		})
		if index >= 0 {
			if rec.Source.IsOwnFormat() {
				p.UserGroups = p.GetUserGroups() // its old class still routes it
			}
			p.Class, used[index] = m[index].class, true
		}
	}
	for index, rule := range m {
		if !used[index] {
			rec.Warnings.AddWarning(diagnostic.NoEffect, "",
				"--class %s matches no query; check it against the trace's %s", rule.text, classKeys[rule.keyIndex])
		}
	}
}
