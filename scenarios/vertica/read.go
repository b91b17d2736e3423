package vertica

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/vertica"
)

// poolStatement finds a statement about a pool or a user's caps at the start of a line or after another.
var poolStatement = regexp.MustCompile(
	`(?im)(^|[;\r]|[=-]>|\*/)\s*((CREATE|ALTER)\s+RESOURCE\s+POOL|(CREATE|ALTER)\s+USER\s[^;]*(RESOURCE\s+POOL|MEMORYCAP|RUNTIMECAP|TEMPSPACECAP))\b`)

// A catalog holds the pools or the users that a script has declared so far, by name.
type catalog[S any] map[string]*configfile.Declaration[S]

func (c catalog[S]) listInOrder() []*configfile.Declaration[S] {
	return slices.SortedFunc(maps.Values(c), func(a, b *configfile.Declaration[S]) int { return a.Order - b.Order })
}

// An assignment is the token that names a user's pool, and that pool if it was then declared.
type assignment struct {
	sqlToken
	pool *configfile.Declaration[vertica.Pool]
}

// A script is Vertica's state after the statements read so far.
type script struct {
	configfile.Collector
	config         vertica.Config
	pools          catalog[vertica.Pool]
	users          catalog[vertica.User]
	poolByUser     map[string]assignment
	subcluster     string
	statementCount int
	// defaultPool is the value of DefaultResourcePoolForUsers, which CREATE USER assigns. It is empty for GENERAL.
	defaultPool sqlToken
	// grants are the GRANT and REVOKE statements on each pool, in order.
	grants map[string][]grant
	// needsExistingPools is true if the script alters or drops a pool that it has not created.
	needsExistingPools bool
}

func readConfig(files []dialect.File) (*dialect.ParseResult, error) {
	s := executeScripts(files)
	result, err := s.BuildResult(engineName, &s.config)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		result.Original = append(result.Original, extractPoolStatements(file))
	}
	return result, nil
}

func executeScripts(files []dialect.File) *script {
	s := &script{
		Collector: configfile.NewCollector(files[0]), pools: catalog[vertica.Pool]{}, users: catalog[vertica.User]{}, poolByUser: map[string]assignment{},
		grants: map[string][]grant{},
	}
	// A subcluster's settings override the global ones, wherever they are in the script.
	var global, local []sqlStatement
	for _, file := range files {
		statements, _ := s.splitStatements(file)
		for _, statement := range statements {
			if statement.findKeywords("SUBCLUSTER") >= 0 {
				local = append(local, statement)
			} else {
				global = append(global, statement)
			}
		}
	}
	skippedCount := 0
	for _, statement := range append(global, local...) {
		s.statementCount++
		if !s.executeStatement(statement) {
			skippedCount++
		}
	}
	if skippedCount > 0 {
		s.AddNote("Skipped %s with no bearing on pools.", textfmt.FormatPlural(skippedCount, "statement"))
	}
	if s.defaultPool.value != "" {
		s.AddNote("%s puts each user that is created after it in %s. Users that the script does not create keep the pool that they had.",
			defaultPoolParameter, s.defaultPool.value)
	}
	s.assembleConfig()
	return s
}

// The configuration parameters that affect pools.
const (
	alwaysReplanParameter = "CascadeResourcePoolAlwaysReplan"
	defaultPoolParameter  = "DefaultResourcePoolForUsers"
)

// findParameterValue reports whether the statement sets or clears a configuration parameter, and returns the
// value in lower case, which is empty if it is cleared.
func (s sqlStatement) findParameterValue(name string) (value sqlToken, isFound bool) {
	i := slices.IndexFunc(s, func(t sqlToken) bool { return strings.EqualFold(t.value, name) })
	switch {
	case i < 0:
	case s.findKeywords("CLEAR") >= 0 || s.findKeywords("CLEAR_CONFIG_PARAMETER") >= 0:
		return value, true
	case i+2 < len(s) && (s.findKeywords("SET") >= 0 || s.findKeywords("SET_CONFIG_PARAMETER") >= 0):
		value = s[i+2]
		value.value = strings.ToLower(value.value)
		return value, true
	}
	return value, false
}

// poolMentionVerbs begin the statements that may name a pool without changing it.
var poolMentionVerbs = []string{"grant", "revoke", "set", "show", "comment", "create", "alter"}

// executeStatement applies statement to the state, and reports whether it affects pools.
func (s *script) executeStatement(statement sqlStatement) bool {
	for _, verb := range []string{"CREATE", "ALTER", "DROP"} {
		for _, object := range []string{"RESOURCE", "USER"} {
			if i := statement[1:].findKeywords(verb, object); i >= 0 {
				s.AddError(diagnostic.Syntax, statement[i+1].Location, "the statement before this one has no end; put a semicolon after it")
				s.executeStatement(statement[:i+1])
				return true
			}
		}
	}
	first, allTokens := statement[0], statement
	if grants := statement.splitGrants(); grants != nil {
		for _, g := range grants {
			s.grants[g.pool] = append(s.grants[g.pool], g)
		}
		return true
	}
	switch isCreate := statement.takeKeywords("CREATE"); {
	case isCreate || statement.takeKeywords("ALTER"):
		if statement.takeKeywords("RESOURCE", "POOL") {
			s.executePoolStatement(statement, first.Location, isCreate)
			return true
		} else if statement.takeKeywords("USER") {
			s.executeUserStatement(statement, isCreate)
			return true
		} else if i := statement.findKeywords("POOL"); i == 0 || i == 1 || statement.findKeywords("RESOURCE_POOL") == 0 {
			s.AddError(diagnostic.Syntax, statement[0].Location, "not understood; write %s RESOURCE POOL and the pool's name", strings.ToUpper(first.value))
		}
	case statement.takeKeywords("DROP", "RESOURCE", "POOL"):
		isOptional := statement.takeKeywords("IF", "EXISTS")
		name := strings.ToLower(statement.takeToken().value)
		s.needsExistingPools = s.needsExistingPools || s.pools[name] == nil && !isOptional
		delete(s.pools, name)
		delete(s.grants, name)
		return true
	case statement.takeKeywords("DROP", "USER"):
		for _, user := range statement {
			delete(s.users, strings.ToLower(user.value))
			delete(s.poolByUser, strings.ToLower(user.value))
		}
		return true
	}
	if allTokens.findKeywords("RESOURCE", "POOL") >= 0 && !generic.ContainsFold(poolMentionVerbs, first.value) {
		s.AddError(diagnostic.Syntax, first.Location, "not understood, though the statement names a pool; open it with CREATE, ALTER or DROP, or remove it")
	}
	replan, setsReplan := allTokens.findParameterValue(alwaysReplanParameter)
	if setsReplan {
		s.config.AlwaysReplan = replan.value == "1" || replan.value == "true"
	}
	pool, setsPool := allTokens.findParameterValue(defaultPoolParameter)
	if setsPool {
		s.defaultPool = pool
	}
	return setsReplan || setsPool
}

func (s *script) executePoolStatement(statement sqlStatement, start configfile.Location, isCreate bool) {
	isCreate = !statement.takeKeywords("IF", "NOT", "EXISTS") && isCreate
	token := statement.takeToken()
	name := strings.ToLower(token.value)
	if name == "" || !token.quoted && len(token.value) == 1 && !plainName.MatchString(name) {
		s.AddError(diagnostic.MissingValue, start, "the pool has no name; give one after RESOURCE POOL, or remove the line if it is vsql's reply")
		return
	}
	subcluster := s.takeSubcluster(&statement)
	pool, isBuiltIn := s.pools[name], vertica.IsBuiltIn(name)
	switch {
	case isCreate && isBuiltIn:
		s.AddError(diagnostic.InvalidValue, token.Location, "every database has this pool; use ALTER RESOURCE POOL")
	case isCreate && pool != nil && subcluster == pool.Settings.Subcluster:
		s.AddError(diagnostic.Duplicate, token.Location, "this pool was created on line %d; use ALTER RESOURCE POOL, or another name", pool.Locations[""].Line)
	case strings.EqualFold(start.Text, "ALTER") && pool == nil && !isBuiltIn:
		s.AddWarning(diagnostic.Lint, token.Location, "the script alters this pool without creating it, so what it does not set takes Vertica's default; "+
			"add the CREATE statement")
		s.needsExistingPools = true
	}
	overridesGlobal := subcluster != "" && (isBuiltIn || !isCreate && pool != nil && pool.Settings.GetSubcluster("") == "")
	if pool == nil {
		pool = configfile.NewDeclaration(vertica.Pool{Name: name}, token.Location, s.statementCount)
		s.pools[name] = pool
	}
	pool.Settings.Subcluster = cmp.Or(subcluster, pool.Settings.Subcluster)
	if overridesGlobal {
		defer s.recordOverrides(pool, maps.Clone(pool.Locations))
	}
	// After an unknown word, nothing is reported until the next parameter.
	for isRecovering := false; len(statement) > 0; {
		if statement.takeKeywords("SINGLEINITIATOR") {
			statement.takeToken()
		} else if statement.takeKeywords(",") || readParameter(&s.Collector, &statement, poolParameters, pool) {
			isRecovering = false
		} else if unknown := statement.takeToken(); !isRecovering {
			isRecovering = true
			s.AddError(diagnostic.UnknownName, unknown.Location, "unknown parameter; %s", enum.SuggestName(unknown.value, configfile.ListNames(poolParameters)))
		}
	}
}

// recordOverrides adds to SubclusterKeys the settings whose locations differ from those before a statement.
func (s *script) recordOverrides(pool *configfile.Declaration[vertica.Pool], before map[string]configfile.Location) {
	p := &pool.Settings
	for _, parameter := range poolParameters {
		switch at, isSet := pool.Locations[parameter.Key]; {
		case !isSet || at == before[parameter.Key] || slices.Contains(p.SubclusterKeys, parameter.Key):
		case vertica.IsBuiltIn(p.Name) && !slices.Contains(vertica.MemoryKeys, parameter.Key):
			s.AddError(diagnostic.InvalidValue, at, "for a subcluster, a built-in pool takes only MEMORYSIZE, MAXMEMORYSIZE and MAXQUERYMEMORYSIZE; "+
				"set this without FOR SUBCLUSTER")
		default:
			p.SubclusterKeys = append(p.SubclusterKeys, parameter.Key)
		}
	}
	if p.SubclusterKeys == nil {
		p.Subcluster = ""
	}
}

// tupleMoverDefaults are those of the built-in pool TM, by key, in a database created in version 9.3 or later.
var tupleMoverDefaults = map[string]string{"memory_size": "5%", "max_concurrency": "7", "planned_concurrency": "6"}

// applyBuiltInDefaults gives a built-in pool other than GENERAL its own defaults, or warns that they are unknown.
func (s *script) applyBuiltInDefaults(pool *configfile.Declaration[vertica.Pool]) {
	name := pool.Settings.Name
	if _, isSized := pool.Locations["memory_size"]; name != "tm" && !isSized {
		s.AddWarning(diagnostic.AssumedValue, pool.Locations[""], "the defaults of this built-in pool depend on the version, so what the script does not set "+
			"is taken to be as in a new pool, with no memory reserved; wlmsim sql vertica-pools prints a query for the real values")
	}
	for _, p := range poolParameters {
		if _, isSet := pool.Locations[p.Key]; name == "tm" && !isSet && tupleMoverDefaults[p.Key] != "" {
			_ = p.Read(&pool.Settings, tupleMoverDefaults[p.Key]) // the defaults are valid
			s.AddNote("tm keeps its own default %s of %s.", p.Name, tupleMoverDefaults[p.Key])
		}
	}
}

func (s *script) takeSubcluster(statement *sqlStatement) (name string) {
	before := *statement
	switch {
	case statement.takeKeywords("FOR", "CURRENT", "SUBCLUSTER"):
		name = currentSubcluster
	case statement.takeKeywords("FOR", "SUBCLUSTER"):
		name = strings.ToLower(statement.takeToken().value)
	default:
		return ""
	}
	if s.subcluster = cmp.Or(s.subcluster, name); name != s.subcluster {
		s.AddError(diagnostic.InvalidValue, before[0].Location, "the script is for the subclusters %s and %s, and a config is for one; give each its own script",
			s.subcluster, name)
	}
	return name
}

// executeUserStatement reads a user's pool and caps. It skips the rest, which may hold a password.
func (s *script) executeUserStatement(statement sqlStatement, isCreate bool) {
	statement.takeKeywords("IF", "NOT", "EXISTS")
	token := statement.takeToken()
	name := strings.ToLower(token.value)
	if name == "" {
		return
	}
	if s.users[name] == nil {
		s.users[name] = newUserDeclaration(name, token.Location, s.statementCount)
	}
	if isCreate && s.defaultPool.value != "" {
		s.poolByUser[name] = assignment{s.defaultPool, s.pools[s.defaultPool.value]}
	}
	for len(statement) > 0 {
		if statement.takeKeywords("RESOURCE", "POOL") {
			pool := statement.takeToken()
			if pool.value = strings.ToLower(pool.value); pool.value == "" {
				s.AddError(diagnostic.MissingValue, token.Location, "the user's pool has no name; give one after RESOURCE POOL")
				return
			}
			s.poolByUser[name] = assignment{pool, s.pools[pool.value]}
			s.takeSubcluster(&statement)
		} else if statement.takeKeywords("RENAME", "TO") {
			s.renameUser(name, strings.ToLower(statement.takeToken().value))
			return
		} else if word := statement[0]; statement.takeKeywords("POOL") || statement.takeKeywords("RESOURCE_POOL") {
			s.AddError(diagnostic.Syntax, word.Location, "not understood; write RESOURCE POOL and the pool's name")
		} else if !readParameter(&s.Collector, &statement, userParameters, s.users[name]) {
			statement.takeToken()
		}
	}
}

func newUserDeclaration(name string, at configfile.Location, order int) *configfile.Declaration[vertica.User] {
	return configfile.NewDeclaration(vertica.User{Name: name}, at, order)
}

func (s *script) renameUser(from, to string) {
	user, pool := s.users[from], s.poolByUser[from]
	delete(s.users, from)
	delete(s.poolByUser, from)
	if to == "" {
		s.AddError(diagnostic.MissingValue, user.Locations[""], "the user's new name is missing; give one after RENAME TO")
		return
	}
	user.Settings.Name, s.users[to] = to, user
	if pool.value != "" {
		s.poolByUser[to] = pool
	}
}

// assembleConfig makes the config from the pools and users that are left. GENERAL comes last, and only if it has a setting or a user.
func (s *script) assembleConfig() {
	for _, user := range s.users.listInOrder() {
		name := user.Settings.Name
		if user.Settings.RuntimeCap.ToTime() == model.Never {
			user.Settings.RuntimeCap = nil
		}
		if user.Settings != (vertica.User{Name: name}) {
			s.AddLocations(diagnostic.JoinIndex("user", len(s.config.Users)), user.Locations)
			s.config.Users = append(s.config.Users, user.Settings)
		}
		token, isAssigned := s.poolByUser[name]
		if isDropped := token.pool != nil && token.pool != s.pools[token.value]; isDropped || !isAssigned {
			continue
		}
		if s.pools[token.value] == nil && vertica.IsBuiltIn(token.value) {
			s.statementCount++
			s.pools[token.value] = configfile.NewDeclaration(vertica.Pool{Name: token.value}, token.Location, s.statementCount)
		}
		if pool := s.pools[token.value]; pool != nil {
			pool.Settings.Users = append(pool.Settings.Users, name)
		} else {
			s.AddError(diagnostic.InvalidValue, token.Location, "the script has no pool of this name; add its CREATE statement")
		}
	}
	if general := s.pools[vertica.General]; general != nil {
		general.Order = math.MaxInt
	}
	for _, pool := range s.pools.listInOrder() {
		if name := pool.Settings.Name; name != vertica.General && vertica.IsBuiltIn(name) {
			s.applyBuiltInDefaults(pool)
		}
		if name := pool.Settings.Name; name != vertica.General || !reflect.DeepEqual(pool.Settings, vertica.Pool{Name: name}) {
			s.AddLocations(diagnostic.JoinIndex("pool", len(s.config.Pools)), pool.Locations)
			s.config.Pools = append(s.config.Pools, pool.Settings)
		}
	}
}
