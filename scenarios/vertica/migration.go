package vertica

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/configfile"
	"wlmsim/sim/vertica"
)

// A deployment is the state of a database's pools. Its keys are lower-case names.
type deployment struct {
	config *vertica.Config
	pools  []vertica.Pool
	// poolByUser holds each user's pool. A user who is absent is in GENERAL.
	poolByUser map[string]string
	// grants and defaultPool are known only from an imported script.
	grants      map[string][]grant
	defaultPool string
}

func newDeployment(config *vertica.Config, pools []vertica.Pool) *deployment {
	d := &deployment{config: config, pools: pools, poolByUser: map[string]string{}}
	for _, pool := range pools {
		for _, user := range pool.Users {
			d.poolByUser[strings.ToLower(user)] = strings.ToLower(pool.Name)
		}
	}
	return d
}

// findPool returns the pool that is the same database object as other, or nil. A built-in pool always exists.
func (d *deployment) findPool(other *vertica.Pool) *vertica.Pool {
	for i := range d.pools {
		if d.pools[i].HasName(other.Name) && d.pools[i].GetSubcluster("") == other.GetSubcluster("") {
			return &d.pools[i]
		}
	}
	if vertica.IsBuiltIn(other.Name) {
		return &vertica.Pool{Name: other.Name}
	}
	return nil
}

func (d *deployment) findPoolByName(name string) *vertica.Pool {
	if i := vertica.FindPoolIndex(d.pools, name); i >= 0 {
		return &d.pools[i]
	}
	return nil
}

// A migration is the statements that turn one deployment into another, in an order that Vertica accepts.
type migration struct {
	from, to   *deployment
	cluster    model.Cluster
	statements []string
	// droppedPools names the pools that are dropped, and movedUsers the users who get another pool.
	droppedPools, movedUsers []string
	altersGeneral            bool
	// sharedPools are altered for every subcluster, though the config describes one.
	sharedPools []string
}

// planMigration frees memory before it reserves any, and unlinks a cascade before it drops the target.
func planMigration(from, to *deployment, cluster model.Cluster) *migration {
	m := &migration{from: from, to: to, cluster: cluster}
	m.cluster.Memory = cmp.Or(cluster.Memory, cluster.WLMMemory, model.TiB) // any size orders percentages
	if from.defaultPool != to.defaultPool && from.defaultPool != "" {
		m.addStatement(formatConfigParameter(defaultPoolParameter, ""))
	}
	m.dropPools()
	m.alterPools()
	for i := range to.pools {
		if pool := &to.pools[i]; pool.CascadeTo != "" && !m.keepsCascade(from.findPool(pool)) {
			m.addStatement(formatCascade(pool, pool.CascadeTo))
		}
	}
	m.moveUsers()
	m.alterCaps()
	if from.defaultPool != to.defaultPool && to.defaultPool != "" {
		m.addStatement(formatConfigParameter(defaultPoolParameter, to.defaultPool))
	}
	if to.config.AlwaysReplan && !from.config.AlwaysReplan {
		m.addStatement(formatConfigParameter(alwaysReplanParameter, "1"))
	} else if from.config.AlwaysReplan && !to.config.AlwaysReplan {
		m.addStatement(formatConfigParameter(alwaysReplanParameter, ""))
	}
	return m
}

// addStatement appends text and a semicolon to the statements.
func (m *migration) addStatement(text string) {
	m.statements = append(m.statements, text+";\n")
}

// formatPoolName returns the pool's name, with the subcluster for which key is set.
func formatPoolName(pool *vertica.Pool, key string) string {
	return quoteSQLName(pool.Name) + formatSubclusterClause(pool.GetSubcluster(key))
}

// formatCascade returns the statement, without its semicolon, that sets pool's cascade target, or resets it if target is empty.
func formatCascade(pool *vertica.Pool, target string) string {
	value := "DEFAULT"
	if target != "" {
		value = quoteSQLName(target)
	}
	return fmt.Sprintf("ALTER RESOURCE POOL %s %s %s", formatPoolName(pool, "cascade_to"), cascadeTo, value)
}

// keepsCascade reports whether old, which may be nil, cascades to the same database object afterwards.
func (m *migration) keepsCascade(old *vertica.Pool) bool {
	if old == nil || old.CascadeTo == "" {
		return false
	}
	next, target := m.to.findPool(old), m.from.findPoolByName(old.CascadeTo)
	return next != nil && strings.EqualFold(next.CascadeTo, old.CascadeTo) && target != nil && m.to.findPool(target) != nil
}

func (m *migration) dropPools() {
	for i := range m.from.pools {
		if old := &m.from.pools[i]; old.CascadeTo != "" && !m.keepsCascade(old) {
			m.addStatement(formatCascade(old, ""))
		}
	}
	for i := range m.from.pools {
		if old := &m.from.pools[i]; m.to.findPool(old) == nil {
			m.addStatement("DROP RESOURCE POOL " + formatPoolName(old, ""))
			m.droppedPools = append(m.droppedPools, strings.ToLower(old.Name))
		}
	}
}

// alterPools alters and creates pools, those that free memory first.
func (m *migration) alterPools() {
	pools := slices.Clone(m.to.pools)
	for _, old := range m.from.pools {
		if vertica.IsBuiltIn(old.Name) && m.to.findPoolByName(old.Name) == nil {
			pools = append(pools, vertica.Pool{Name: old.Name})
		}
	}
	oldTotal, _ := m.from.config.GetMemory(m.cluster)
	newTotal, _ := m.to.config.GetMemory(m.cluster)
	// GENERAL's maximum is the total of all pools, so it grows first and shrinks last.
	getPhase := func(pool vertica.Pool) int {
		switch old := m.from.findPool(&pool); {
		case pool.HasName(vertica.General) && newTotal < oldTotal:
			return 3
		case pool.HasName(vertica.General):
			return 0
		case old != nil && pool.MemorySize.ResolveBytes(max(oldTotal, newTotal)) < old.MemorySize.ResolveBytes(max(oldTotal, newTotal)):
			return 1
		}
		return 2
	}
	slices.SortStableFunc(pools, func(a, b vertica.Pool) int { return getPhase(a) - getPhase(b) })
	for i := range pools {
		pool := &pools[i]
		old := m.from.findPool(pool)
		statements := formatPoolChange(old, pool, false)
		m.statements = append(m.statements, statements...)
		if old == nil {
			m.statements = append(m.statements, m.to.listGrantStatements(pool)...)
		}
		m.altersGeneral = m.altersGeneral || statements != nil && pool.HasName(vertica.General)
		if m.hasSubcluster() && old != nil && slices.ContainsFunc(listChangedParameters(poolParameters, old, pool), func(p configfile.Binding[vertica.Pool]) bool {
			return pool.GetSubcluster(p.Key) == ""
		}) {
			m.sharedPools = append(m.sharedPools, pool.Name)
		}
	}
}

func (m *migration) hasSubcluster() bool {
	return slices.ContainsFunc(m.to.pools, func(p vertica.Pool) bool { return p.Subcluster != "" })
}

func listChangedParameters[S any](parameters []configfile.Binding[S], old, next *S) []configfile.Binding[S] {
	return slices.DeleteFunc(slices.Clone(parameters), func(p configfile.Binding[S]) bool { return formatClause(p, old) == formatClause(p, next) })
}

// formatClause returns a parameter with its value in settings, which is DEFAULT if it is not set.
func formatClause[S any](p configfile.Binding[S], settings *S) string {
	if value, isSet := p.Write(settings); isSet {
		return p.Name + " " + value
	}
	return p.Name + " DEFAULT"
}

func formatStatement(head string, clauses []string) string {
	return strings.Join(append([]string{head}, clauses...), "\n    ") + ";\n"
}

// formatPoolChange returns the statements that turn old into pool, or create pool if old is nil, except for its cascade
// target. With resetsAll, they also name the parameters that do not differ.
func formatPoolChange(old, pool *vertica.Pool, resetsAll bool) (statements []string) {
	before := cmp.Or(old, &vertica.Pool{})
	changed := listChangedParameters(poolParameters, before, pool)
	isAffinity := func(p configfile.Binding[vertica.Pool]) bool { return strings.HasPrefix(p.Key, "cpu_affinity") }
	clauses := map[string][]string{} // by subcluster
	for _, p := range poolParameters {
		_, isSet := p.Write(pool)
		subcluster := pool.GetSubcluster(p.Key)
		if !isSet && old != nil {
			subcluster = cmp.Or(subcluster, old.GetSubcluster(p.Key))
		}
		switch {
		case p.Name == cascadeTo, p.Key == "memory_size" && pool.HasName(vertica.General):
		case resetsAll, slices.ContainsFunc(changed, func(c configfile.Binding[vertica.Pool]) bool { return c.Key == p.Key }),
			isAffinity(p) && slices.ContainsFunc(changed, isAffinity): // Vertica takes the set and the mode only together
			clauses[subcluster] = append(clauses[subcluster], formatClause(p, pool))
		}
	}
	if ownSubcluster := pool.GetSubcluster(""); old == nil {
		statements = append(statements, formatStatement("CREATE RESOURCE POOL "+formatPoolName(pool, ""), clauses[ownSubcluster]))
		delete(clauses, ownSubcluster)
	}
	for _, subcluster := range slices.Sorted(maps.Keys(clauses)) {
		statements = append(statements, formatStatement("ALTER RESOURCE POOL "+quoteSQLName(pool.Name)+formatSubclusterClause(subcluster), clauses[subcluster]))
	}
	return statements
}

// formatAssignment returns the statements that put user in pool.
func formatAssignment(user string, pool *vertica.Pool) []string {
	assignment := fmt.Sprintf("ALTER USER %s RESOURCE POOL %s;\n", quoteSQLName(user), formatPoolName(pool, ""))
	if pool.HasName(vertica.General) {
		return []string{assignment}
	}
	return []string{formatUsageGrant(user, pool), assignment}
}

func (m *migration) moveUsers() {
	users := slices.Concat(slices.Collect(maps.Keys(m.from.poolByUser)), slices.Collect(maps.Keys(m.to.poolByUser)))
	slices.Sort(users)
	for _, user := range slices.Compact(users) {
		old, next := cmp.Or(m.from.poolByUser[user], vertica.General), cmp.Or(m.to.poolByUser[user], vertica.General)
		if old != next || slices.Contains(m.droppedPools, old) {
			m.statements = append(m.statements, formatAssignment(user, cmp.Or(m.to.findPoolByName(next), &vertica.Pool{Name: next}))...)
			m.movedUsers = append(m.movedUsers, user)
		}
	}
}

func (m *migration) alterCaps() {
	caps := map[string]*[2]vertica.User{}
	for side, d := range []*deployment{m.from, m.to} {
		for _, user := range d.config.Users {
			name := strings.ToLower(user.Name)
			caps[name] = cmp.Or(caps[name], new([2]vertica.User))
			caps[name][side] = user
		}
	}
	for _, name := range slices.Sorted(maps.Keys(caps)) {
		var clauses []string
		for _, p := range listChangedParameters(userParameters, &caps[name][0], &caps[name][1]) {
			clauses = append(clauses, formatUserClause(p, &caps[name][1]))
		}
		if clauses != nil {
			m.statements = append(m.statements, formatStatement("ALTER USER "+quoteSQLName(name), clauses))
		}
	}
}

// formatUserClause is formatClause for ALTER USER, which removes a cap with NONE.
func formatUserClause(p configfile.Binding[vertica.User], user *vertica.User) string {
	if _, isSet := p.Write(user); !isSet {
		return p.Name + " NONE"
	}
	return formatClause(p, user)
}

// listNotes says when the statements take effect, and what a rollback cannot restore.
func (m *migration) listNotes() (notes []string) {
	if m.altersGeneral {
		notes = append(notes, "A change to GENERAL may take effect only when the database restarts; check v_monitor.resource_pool_status. The rest needs no restart.")
	} else {
		notes = append(notes, "The statements need no restart. Each commits at once, so a failure leaves the earlier ones in force.")
	}
	if m.movedUsers != nil {
		notes = append(notes, "Users who change pool keep their old grants, and should reconnect.")
	}
	if m.droppedPools != nil {
		notes = append(notes, fmt.Sprintf("Dropping %s moves its sessions and any other users to GENERAL, fails a later SET SESSION RESOURCE_POOL, and "+
			"discards its grants. A rollback restores only the users and grants that wlmsim was given, so save v_catalog.grants and v_catalog.users first.",
			textfmt.JoinList(m.droppedPools)))
	}
	if m.sharedPools != nil {
		notes = append(notes, fmt.Sprintf("The change to %s is global, so it reaches the other subclusters too.", textfmt.JoinList(m.sharedPools)))
	}
	return notes
}
