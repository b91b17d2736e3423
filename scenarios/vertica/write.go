package vertica

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/vertica"
)

const (
	// migrateForm changes a database that has the imported or the baseline pools, and rollbackForm changes it back.
	migrateForm  = "migrate"
	rollbackForm = "rollback"
	// createForm is for a database that has none of the pools. alterForm is for one that has them all
	// in an unknown state, so it also resets what the config does not set.
	createForm = "create"
	alterForm  = "alter"

	currentSubcluster = "current"
)

// A scriptWriter writes one config as SQL.
type scriptWriter struct {
	strings.Builder
	target dialect.Target
	// next is the state that the config describes. deployed is the state before it, or nil if that is unknown.
	next, deployed *deployment
	// original is the state after the imported script, or nil if there is none.
	original *script
	// recordedPoolByUser holds the pool of each user whom the recording puts in one, though the imported script does not.
	recordedPoolByUser map[string]string
	// routingNotes name the users that the script cannot assign.
	notes, routingNotes []string
}

func writeConfig(target dialect.Target, form string) (*dialect.Export, error) {
	config, w := target.Config.(*vertica.Config), &scriptWriter{target: target, recordedPoolByUser: map[string]string{}}
	pools, routingNotes := assignUsers(config, target.Profiles)
	w.next, w.routingNotes = newDeployment(config, pools), routingNotes
	if err := w.loadDeployedState(); err != nil {
		return nil, err
	}
	for _, d := range []*deployment{w.next, w.deployed} {
		if d == nil {
			continue
		}
		for _, name := range listSQLNames(d.pools, d.config.Users) {
			if textfmt.SanitizeText(name) != name {
				return nil, fmt.Errorf("config %q: the name %q holds a control character, which a script cannot; rename it", target.Name, name)
			}
		}
	}
	path := "pools.sql"
	switch {
	case form == rollbackForm && w.deployed == nil:
		return nil, target.NewRollbackError()
	case form == rollbackForm:
		path = "rollback.sql"
		w.writeMigration("Rollback of", planMigration(w.next, w.deployed, target.Cluster))
	case form == migrateForm && w.deployed != nil:
		if w.writeMigration("Migration to", planMigration(w.deployed, w.next, target.Cluster)) {
			w.notes = slices.Concat(w.routingNotes, w.notes, []string{`Export the form "rollback" for the statements that undo these.`})
		}
	case form == createForm && w.original != nil && !w.original.needsExistingPools:
		w.writeOriginal()
	default:
		w.writeFullScript(form == alterForm)
	}
	if (form == createForm || form == alterForm) && slices.ContainsFunc(pools, func(p vertica.Pool) bool { return vertica.IsBuiltIn(p.Name) && !p.HasName(vertica.General) }) {
		w.notes = append(w.notes, "Some settings of built-in pools cannot be altered, depending on the version; remove any clause that Vertica refuses.")
	}
	if strings.Contains(w.String(), " FOR SUBCLUSTER ") {
		w.notes = append(w.notes, "Vertica takes FOR SUBCLUSTER only from a session on another subcluster; on that one, write FOR CURRENT SUBCLUSTER.")
	}
	if len(target.Original) == 0 {
		w.notes = append(w.notes, "The scenario has no imported script, so this is only the WLM part: it knows no grant or user that the config does not name.")
	}
	for i, note := range w.notes {
		w.notes[i] = textfmt.SanitizeText(note)
	}
	return &dialect.Export{Files: []dialect.File{{Path: path, Text: []byte(w.String())}}, Notes: w.notes}, nil
}

// loadDeployedState takes the database's state from the original script, or else from the baseline.
func (w *scriptWriter) loadDeployedState() error {
	if baseline, isVertica := w.target.Baseline.(*vertica.Config); isVertica {
		pools, _ := assignUsers(baseline, w.target.Profiles)
		w.deployed = newDeployment(baseline, pools)
	}
	if len(w.target.Original) == 0 {
		return nil
	}
	s := executeScripts(w.target.Original)
	if _, err := s.BuildResult(engineName, &s.config); err != nil {
		return fmt.Errorf("config %q: its original script no longer reads: %w", w.target.Name, err)
	}
	original := newDeployment(&s.config, s.config.ListAllPools())
	original.grants, original.defaultPool = s.grants, s.defaultPool.value
	if original.defaultPool != "" && w.next.findPoolByName(original.defaultPool) != nil {
		w.next.defaultPool = original.defaultPool
	}
	// The recording adds users to the imported config. They already run in those pools, though the script does not say so.
	var recorded map[string]string
	if w.deployed != nil {
		recorded = w.deployed.poolByUser
	} else {
		recorded = map[string]string{}
		for _, profile := range w.target.Profiles {
			if user := strings.ToLower(profile.User); w.next.poolByUser[user] != "" {
				recorded[user] = w.next.poolByUser[user]
			}
		}
	}
	for user, pool := range recorded {
		if original.poolByUser[user] == "" && original.findPoolByName(pool) != nil {
			original.poolByUser[user], w.recordedPoolByUser[user] = pool, pool
		}
	}
	if len(w.recordedPoolByUser) > 0 && w.deployed == nil {
		w.notes = append(w.notes, fmt.Sprintf("The imported script does not assign %s of the workload, taken to be in the listed pools already. "+
			"To move one, make the change in a second config.", textfmt.FormatPlural(len(w.recordedPoolByUser), "user")))
	}
	w.deployed, w.original = original, s
	return nil
}

func (w *scriptWriter) writeStatements(statements []string) {
	for _, statement := range statements {
		if !strings.HasPrefix(statement, "ALTER USER") || !strings.Contains(statement, " RESOURCE POOL ") {
			w.WriteByte('\n')
		}
		w.WriteString(statement)
	}
}

// writeMigration writes m under a comment that starts with title, and reports whether m has any statement.
func (w *scriptWriter) writeMigration(title string, m *migration) bool {
	name := textfmt.SanitizeText(w.target.Name)
	if m.statements == nil {
		fmt.Fprintf(w, "-- Nothing to do: the config %q changes no pool and no user.\n", name)
		w.notes = append(w.notes, `For the script that sets up these pools in a new database, export the form "create".`)
		return false
	}
	fmt.Fprintf(w, "-- %s the config %q. Every size is per node.\n", title, name)
	w.writeStatements(m.statements)
	w.notes = append(w.notes, m.listNotes()...)
	return true
}

// writeOriginal writes the imported script, and then what the config changes.
func (w *scriptWriter) writeOriginal() {
	for _, file := range w.target.Original {
		statements, trailing := w.original.splitStatements(file)
		w.WriteString(w.original.insertUsageGrants(statements) + trailing)
	}
	if m := planMigration(w.deployed, w.next, w.target.Cluster); m.statements != nil {
		fmt.Fprintf(w, "\n-- The changes of the config %q.\n", textfmt.SanitizeText(w.target.Name))
		w.writeStatements(m.statements)
		w.notes = append(w.notes, w.routingNotes...)
	}
	w.notes = append(w.notes, `The script is for a database without the pools, and holds no password, so create the users that it alters, and the roles, first. `+
		`For a database that has the pools, export the form "migrate".`)
	w.noteRecordedUsers()
}

func (w *scriptWriter) noteRecordedUsers() {
	if len(w.recordedPoolByUser) > 0 {
		w.notes = append(w.notes, "A user whom only the recording puts in a pool is not assigned to it, and must get there as before.")
	}
}

// writeFullScript writes every pool and user. With isAlter it alters pools that exist, and otherwise creates them.
func (w *scriptWriter) writeFullScript(isAlter bool) {
	fmt.Fprintf(w, "-- Resource pools of the config %q. Every size is per node.\n", textfmt.SanitizeText(w.target.Name))
	pools, config := w.next.pools, w.next.config
	if isAlter {
		w.writeResetStatements()
	}
	// GENERAL's maximum is the base of the other pools' percentages, so it comes first.
	for _, isGeneral := range []bool{true, false} {
		for i := range pools {
			if pools[i].HasName(vertica.General) == isGeneral {
				w.writePool(&pools[i], isAlter)
			}
		}
	}
	for i := range pools {
		if pool := &pools[i]; pool.CascadeTo != "" {
			fmt.Fprintf(w, "\n%s;\n", formatCascade(pool, pool.CascadeTo))
		}
		if w.deployed != nil {
			w.writeStatements(w.deployed.listGrantStatements(&pools[i]))
		}
		for _, user := range pools[i].Users {
			if !strings.EqualFold(w.recordedPoolByUser[strings.ToLower(user)], pools[i].Name) {
				w.writeStatements(formatAssignment(user, &pools[i]))
			}
		}
	}
	if w.next.defaultPool != "" || isAlter && w.deployed != nil && w.deployed.defaultPool != "" {
		fmt.Fprintf(w, "\n%s;\n", formatConfigParameter(defaultPoolParameter, w.next.defaultPool))
	}
	for i := range config.Users {
		var clauses []string
		for _, p := range userParameters {
			if _, isSet := p.Write(&config.Users[i]); isSet || isAlter {
				clauses = append(clauses, formatUserClause(p, &config.Users[i]))
			}
		}
		if clauses != nil {
			w.writeStatements([]string{formatStatement("ALTER USER "+quoteSQLName(config.Users[i].Name), clauses)})
		}
	}
	if config.AlwaysReplan {
		fmt.Fprintf(w, "\n%s;\n", formatConfigParameter(alwaysReplanParameter, "1"))
	} else if isAlter && w.deployed != nil && w.deployed.config.AlwaysReplan {
		fmt.Fprintf(w, "\n%s;\n", formatConfigParameter(alwaysReplanParameter, ""))
	}
	w.notes = slices.Concat(w.routingNotes, w.notes)
	w.noteRecordedUsers()
	if !isAlter {
		w.notes = append(w.notes, `The script creates the pools. For a database that already has them, export the form "alter".`)
		return
	}
	w.notes = append(w.notes, `The script creates and drops no pool, and resets GENERAL, which may take effect only when the database restarts. `+
		`To add or remove a pool, export the form "migrate".`)
}

// writeResetStatements clears the reservations and cascades of existing pools. Their values are unknown, and with the
// new ones they could leave GENERAL too little memory or form a cycle.
func (w *scriptWriter) writeResetStatements() {
	needsMemory := slices.ContainsFunc(w.next.pools, func(p vertica.Pool) bool {
		return !p.MemorySize.IsZero() || p.HasName(vertica.General) && !p.MaxMemorySize.IsZero()
	})
	for i := range w.next.pools {
		pool := &w.next.pools[i]
		if pool.HasName(vertica.General) || !vertica.IsBuiltIn(pool.Name) {
			fmt.Fprintf(w, "%s;\n", formatCascade(pool, ""))
		}
		if needsMemory && !vertica.IsBuiltIn(pool.Name) {
			fmt.Fprintf(w, "ALTER RESOURCE POOL %s MEMORYSIZE DEFAULT;\n", formatPoolName(pool, "memory_size"))
		}
	}
}

func (w *scriptWriter) writePool(pool *vertica.Pool, isAlter bool) {
	isGeneral, isBuiltIn := pool.HasName(vertica.General), vertica.IsBuiltIn(pool.Name)
	var old *vertica.Pool
	if isAlter || isBuiltIn {
		old = new(vertica.Pool)
	}
	// The other built-in pools have defaults of their own, which the config does not model.
	statements := formatPoolChange(old, pool, isAlter && (!isBuiltIn || isGeneral && pool.Subcluster == ""))
	// An ALTER needs a clause. GENERAL can go without one, unless the script would then be empty.
	if statements == nil && (!isGeneral || len(w.next.pools) == 1) {
		statements = []string{formatStatement("ALTER RESOURCE POOL "+quoteSQLName(pool.Name), []string{"MAXQUERYMEMORYSIZE DEFAULT"})}
	}
	w.writeStatements(statements)
}

func listSQLNames(pools []vertica.Pool, users []vertica.User) (names []string) {
	for _, pool := range pools {
		names = append(append(names, pool.Name, pool.Subcluster), pool.Users...)
	}
	for _, user := range users {
		names = append(names, user.Name)
	}
	return names
}

// assignUsers returns the pools of config, each with the workload's users who reach it by a rule that Vertica does not have.
func assignUsers(config *vertica.Config, profiles []model.Profile) (pools []vertica.Pool, notes []string) {
	pools = config.ListAllPools()
	poolByUser := config.ListAssignments(profiles)
	var multiPoolUsers []string
	usersByPool := map[string][]string{}
	for _, user := range slices.Sorted(maps.Keys(poolByUser)) {
		usersByPool[poolByUser[user]] = append(usersByPool[poolByUser[user]], user)
		if poolByUser[user] == "" {
			multiPoolUsers = append(multiPoolUsers, user)
		}
	}
	if multiPoolUsers != nil {
		notes = append(notes,
			textfmt.SanitizeText("A user has one pool, so the sessions of "+textfmt.JoinList(multiPoolUsers)+" must each SET SESSION RESOURCE_POOL."))
	}
	for i := range pools {
		pool := &pools[i]
		if pool.HasName(vertica.General) {
			continue
		}
		pool.Users = slices.Concat(pool.Users, usersByPool[pool.Name])
		isCascadeTarget := slices.ContainsFunc(pools, func(from vertica.Pool) bool { return pool.HasName(from.CascadeTo) })
		if len(pool.UserGroups) > 0 || len(pool.Users) == 0 && !isCascadeTarget && !vertica.IsBuiltIn(pool.Name) {
			notes = append(notes, textfmt.SanitizeText(fmt.Sprintf(
				"Vertica routes by user, not by group or class: give each user of %s that the script does not name ALTER USER name "+
					"RESOURCE POOL %s, and USAGE on it.",
				pool.Name, quoteSQLName(pool.Name))))
		}
	}
	return pools, notes
}

func formatSubclusterClause(subcluster string) string {
	switch subcluster {
	case "":
		return ""
	case currentSubcluster:
		return " FOR CURRENT SUBCLUSTER"
	}
	return " FOR SUBCLUSTER " + quoteSQLName(subcluster)
}
