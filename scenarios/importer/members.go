package importer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/history"
	"wlmsim/scenarios/trace"
	"wlmsim/scenarios/trace/table"
)

// Members has the groups and roles of each user, by the user's name or id in lower case.
type Members map[string]*model.Profile

// memberColumns are the names that each column of a table of members may have: two for the user, then groups and roles.
var memberColumns = [][]string{
	{"user", "usename", "username", "user_name"}, {"user_id", "userid", "usesysid"},
	{"group", "groups", "user_group", "user_groups", "groname", "group_name"}, {"role", "roles", "user_role", "user_roles", "role_name"},
}

func findMemberColumns(names []string) (positions []int) {
	for _, spellings := range memberColumns {
		positions = append(positions, slices.IndexFunc(names, func(name string) bool { return slices.Contains(spellings, name) }))
	}
	return positions
}

// ReadMembers reads a table with a row for each user, or for each user and group.
func ReadMembers(ctx context.Context, path string) (Members, error) {
	members := Members{}
	chooseColumns := func(names []string) []int {
		if positions := findMemberColumns(names); max(positions[0], positions[1]) >= 0 && max(positions[2], positions[3]) >= 0 {
			return slices.DeleteFunc(positions, func(position int) bool { return position < 0 })
		}
		return nil
	}
	_, err := table.ReadRows(ctx, path, table.Options{ChooseColumns: chooseColumns}, func(b *table.Batch) error {
		if len(b.RowErrors) > 0 {
			return fmt.Errorf("line %d: %s", b.RowErrors[0].Line, b.RowErrors[0].Message)
		}
		positions := findMemberColumns(b.Header.Names)
		for i := range b.Lines {
			row, cells, cellIndex := b.GetRow(i), make([]string, len(positions)), 0
			for column, position := range positions {
				if position >= 0 {
					cells[column], cellIndex = string(row.GetCell(cellIndex)), cellIndex+1
				}
			}
			members.addMember(cells[0], cells[2], cells[3])
			members.addMember(cells[1], cells[2], cells[3])
		}
		if len(members) > trace.MaxProfiles {
			return fmt.Errorf("more users than the limit of %s; list only those who run queries", textfmt.FormatCount(trace.MaxProfiles))
		}
		return nil
	})
	if _, hasNoHeader := errors.AsType[*table.NoHeaderError](err); hasNoHeader {
		return nil, fmt.Errorf("%s:1: the header needs a column user, and a column group or role", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return members, nil
}

func (m Members) addMember(user, groups, roles string) {
	if user = strings.ToLower(user); user == "" {
		return
	} else if m[user] == nil {
		m[user] = new(model.Profile)
	}
	m[user].UserGroups = append(m[user].UserGroups, trace.SplitList(groups)...)
	m[user].UserRoles = append(m[user].UserRoles, trace.SplitList(roles)...)
}

// applyTo sets the groups and roles of each profile, and warns of the users that are not listed.
func (m Members) applyTo(rec *history.Recording) {
	unlisted := map[string]bool{}
	var example string
	for i := range rec.Profiles {
		p := &rec.Profiles[i]
		if member := m[strings.ToLower(p.User)]; member != nil {
			p.UserGroups, p.UserRoles, p.Queue = member.UserGroups, member.UserRoles, ""
		} else if m != nil {
			unlisted[p.User], example = true, p.User
		}
	}
	if len(unlisted) > 0 {
		rec.Warnings.AddWarning(diagnostic.RoutingMismatch, "",
			"--groups does not list %s of the recording, such as %q; their queries follow their recorded queue",
			textfmt.FormatPlural(len(unlisted), "user"), example)
	}
}
