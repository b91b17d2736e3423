package impala

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/generic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

// Impala's two files, and their root elements.
const (
	schedulerFile, schedulerRoot = "fair-scheduler.xml", "allocations"
	siteFile, siteRoot           = "llama-site.xml", "configuration"
)

var xmlRootPattern = regexp.MustCompile(`(?s)^\s*(<[?!].*>\s*)?<(` + schedulerRoot + `|` + siteRoot + `)[\s/>]`)

// A fileKind is one of the formats that hold Impala's pools.
type fileKind uint8

const (
	unknownKind fileKind = iota
	xmlKind
	clouderaKind
	flagsKind
)

func getFileKind(file dialect.File) fileKind {
	switch {
	case xmlRootPattern.Match(file.Text):
		return xmlKind
	case clouderaPoolsPattern.Match(file.Text):
		return clouderaKind
	case admissionFlag.Match(file.Text), omittedFlagPattern.Match(file.Text):
		return flagsKind
	}
	return unknownKind
}

// A poolReader builds one config from Impala's files.
type poolReader struct {
	configfile.Collector
	config         impala.Config
	pools          []*configfile.Declaration[impala.Pool]
	byName         map[string]*configfile.Declaration[impala.Pool]
	isParentByName map[string]bool
	warnedKinds    map[string]bool
}

func readConfig(files []dialect.File) (*dialect.ParseResult, error) {
	r := &poolReader{
		Collector: configfile.NewCollector(files[0]), byName: map[string]*configfile.Declaration[impala.Pool]{}, isParentByName: map[string]bool{}, warnedKinds: map[string]bool{},
	}
	byKind := map[fileKind][]dialect.File{}
	for _, file := range files {
		byKind[getFileKind(file)] = append(byKind[getFileKind(file)], file)
	}
	xmlFiles, cloudera, flags := slices.Concat(byKind[xmlKind], byKind[unknownKind]), byKind[clouderaKind], byKind[flagsKind]
	var kept []dialect.File
	switch {
	case len(flags) > 1 || len(cloudera) > 1 || len(cloudera) > 0 && len(xmlFiles) > 0:
		r.AddError(diagnostic.Duplicate, r.Locations[""], "the files describe the pools twice; give the two XML files or Cloudera Manager's JSON, and at most one file of flags")
	case cloudera != nil:
		kept = append(kept, r.readCloudera(cloudera[0]))
	case len(xmlFiles) > 0:
		r.readXMLFiles(xmlFiles)
	}
	if len(flags) == 1 {
		r.readFlags(flags[0], len(files) > 1)
	}
	result, err := r.assembleConfig()
	if err != nil {
		return nil, err
	}
	for _, file := range xmlFiles {
		kept = append(kept, removeXMLSecrets(file, r.parseXML(file)))
	}
	for _, file := range flags {
		kept = append(kept, removeFlagSecrets(file))
	}
	result.Original = kept
	return result, nil
}

func (r *poolReader) readXMLFiles(files []dialect.File) {
	roots := map[string]*element{}
	for _, file := range files {
		switch root := r.parseXML(file); {
		case root == nil:
		case root.getName() != schedulerRoot && root.getName() != siteRoot:
			r.AddError(diagnostic.InvalidValue, root.at, "not the root element of %s or %s; give those two files", schedulerFile, siteFile)
		case roots[root.getName()] != nil:
			r.AddError(diagnostic.InvalidValue, root.at, "%s is the same kind of file; give one %s and one %s", roots[root.getName()].at.Path, schedulerFile, siteFile)
		default:
			roots[root.getName()] = root
		}
	}
	if len(roots) < len(files) {
		return
	}
	if scheduler := roots[schedulerRoot]; scheduler != nil {
		r.readScheduler(scheduler)
	} else {
		r.AddWarning(diagnostic.Lint, r.Locations[""], "without %s, no pool has a memory limit or an access list; give that file too", schedulerFile)
	}
	if site := roots[siteRoot]; site != nil {
		r.readSite(site, roots[schedulerRoot] == nil)
	} else {
		r.AddWarning(diagnostic.Lint, r.Locations[""], "without %s, every pool has Impala's default limits; give that file too", siteFile)
	}
}

func (r *poolReader) assembleConfig() (*dialect.ParseResult, error) {
	diagnostics := r.config.ValidatePlacement()
	for _, d := range diagnostics {
		r.AddError(d.Code, r.Locations[d.Key], "%s", d.Message)
	}
	if diagnostics != nil || reflect.DeepEqual(r.config.Placement, new(impala.Config).GetPlacementRules()) {
		r.config.Placement = nil
	}
	if slices.ContainsFunc(r.pools, isGroupSet) {
		r.assembleSets()
	} else {
		r.assemblePools()
	}
	return r.BuildResult(engineName, &r.config)
}

func (r *poolReader) declarePool(pool *configfile.Declaration[impala.Pool]) {
	r.pools, r.byName[pool.Settings.Name] = append(r.pools, pool), pool
}

func (r *poolReader) warnOnce(kind string, at configfile.Location, message string) {
	if !r.warnedKinds[kind] {
		r.warnedKinds[kind] = true
		r.AddWarning(diagnostic.Lint, at, "%s", message)
	}
}

// A siteEntry is one property of llama-site.xml. pool is empty if it applies to every pool.
type siteEntry struct {
	*property
	pool, value string
	at          configfile.Location
}

func (r *poolReader) listSiteEntries(site *element) (entries []siteEntry) {
	lines := map[string]int{}
	for _, e := range site.Children {
		names, values := e.findChildren("name"), e.findChildren("value")
		if e.getName() != "property" || len(names) != 1 || len(values) != 1 {
			r.AddError(diagnostic.InvalidValue, e.at, "this file holds only <property> elements, each with one <name> and one <value>; correct or remove it")
			continue
		}
		name, value := names[0].getValue(), values[0].getValue()
		i := slices.IndexFunc(properties, func(p property) bool { return name == p.Name || strings.HasPrefix(name, p.Name+".") })
		if i < 0 {
			var known []string
			for _, p := range properties {
				known = append(known, p.Name)
			}
			key, _ := splitPropertyName(name)
			r.AddWarning(diagnostic.UnknownName, configfile.NewLocation(e.at.Path, names[0].at.Line, name), "not a setting of admission control, so it is not simulated; %s",
				enum.SuggestName(key, known))
			continue
		}
		short := strings.TrimPrefix(strings.TrimPrefix(name, admissionPrefix), throttlingPrefix)
		s := siteEntry{
			&properties[i], strings.TrimPrefix(name[len(properties[i].Name):], "."), value,
			configfile.NewLocation(e.at.Path, values[0].at.Line, short+" = "+value),
		}
		if line := lines[name]; line > 0 {
			r.AddWarning(diagnostic.Duplicate, s.at, "this is also set on line %d, and the later one wins; remove one", line)
		}
		lines[name] = s.at.Line
		if value != "" || s.Name == queryOptionsProperty { // Hadoop takes an empty value as none
			entries = append(entries, s)
		}
	}
	return entries
}

// readSite reads llama-site.xml. A key with no pool applies to every pool that does not override it.
func (r *poolReader) readSite(site *element, hasNoScheduler bool) {
	entries := r.listSiteEntries(site)
	globalEntries := map[*property]siteEntry{}
	for _, s := range entries {
		if s.pool == "" {
			globalEntries[s.property] = s
		} else if r.byName[s.pool] == nil && !r.isParentByName[s.pool] && strings.HasPrefix(s.pool, impala.Root+".") &&
			(hasNoScheduler || r.mayCreatePool(s.pool)) {
			r.declarePool(configfile.NewDeclaration(impala.Pool{Name: s.pool, Limits: r.config.Undeclared}, s.at, 0))
		}
	}
	for i := range properties {
		if s, given := globalEntries[&properties[i]]; given {
			r.applyEntry(s, &r.config.Undeclared)
			r.Locations["undeclared."+s.Key] = s.at
			for _, pool := range r.pools {
				pool.Locations[s.Key] = s.at
				_ = s.Read(&pool.Settings.Limits, s.value) // an error has just been reported
			}
		}
	}
	for _, s := range entries {
		switch pool := r.byName[s.pool]; {
		case s.pool == "":
		case pool != nil:
			r.applyEntry(s, &pool.Settings.Limits)
			pool.Locations[s.Key] = s.at
		case r.isParentByName[s.pool]:
			r.AddWarning(diagnostic.NoEffect, s.at, notInheritedFormat, s.pool)
		default:
			var names []string
			for _, pool := range r.pools[:min(len(r.pools), 50)] {
				names = append(names, pool.Settings.Name)
			}
			r.AddWarning(diagnostic.UnknownName, s.at, "the pool %s is not defined in %s, so this has no effect; %s",
				s.pool, schedulerFile, enum.SuggestName(s.pool, names))
		}
	}
}

// mayCreatePool reports whether a placement rule can make a pool that is not declared.
func (r *poolReader) mayCreatePool(pool string) bool {
	return slices.ContainsFunc(r.config.Placement, func(rule impala.Rule) bool {
		return rule.Create == nil && rule.Name != impala.Reject &&
			(rule.Name != impala.Default || rule.NestedUser || impala.QualifyName(rule.Pool) == pool)
	})
}

func (r *poolReader) applyEntry(s siteEntry, limits *impala.Limits) {
	if err := s.Read(limits, s.value); err != nil {
		r.AddError(diagnostic.InvalidValue, s.at, "%v", err)
	} else if _, err := readInteger(s.value); err != nil && strings.HasSuffix(s.Name, "-mem-limit") {
		plain, _ := s.Write(limits)
		r.AddWarning(diagnostic.Lint, s.at, "read as it was meant, but Impala reads this key as a plain number of bytes; write %s", plain)
	}
}

func (r *poolReader) assemblePools() {
	c := &r.config
	for i, pool := range r.pools {
		r.AddLocations(diagnostic.JoinIndex("pool", i), pool.Locations)
		c.Pools = append(c.Pools, pool.Settings)
	}
}

const setPrefix = impala.Root + "." + impala.SetPrefix

func isGroupSet(pool *configfile.Declaration[impala.Pool]) bool {
	return strings.HasPrefix(pool.Settings.Name, setPrefix)
}

// The assumed sizes of group sets, which neither file holds. Custom sets are spaced between them.
const assumedSmallSize, assumedLargeSize = 2, 10

func (r *poolReader) assembleSets() {
	c := &r.config
	for _, pool := range r.pools {
		c.ComputeProcessingCost = c.ComputeProcessingCost ||
			generic.ContainsFold(pool.Settings.Other, "compute_processing_cost=true", "compute_processing_cost=1")
		if !isGroupSet(pool) {
			r.AddLocations(diagnostic.JoinIndex("entry_pool", len(c.EntryPools)), pool.Locations)
			c.EntryPools = append(c.EntryPools, pool.Settings)
			continue
		}
		set := impala.GroupSet{Pool: pool.Settings, MinGroups: new(impala.DefaultMinGroups), MaxGroups: new(impala.DefaultMaxGroups)}
		set.QueueTimeout = new(generic.GetOrDefault(set.QueueTimeout, impala.DefaultQueueTimeout))
		if short := strings.TrimPrefix(set.Name, setPrefix); (&impala.GroupSet{Name: short}).GetFullName() == set.Name {
			set.Name = short
		}
		r.AddLocations(diagnostic.JoinIndex("group_set", len(c.GroupSets)), pool.Locations)
		c.GroupSets = append(c.GroupSets, set)
	}
	if c.EntryPools == nil {
		c.Placement, c.Undeclared = nil, impala.Limits{}
	}
	var sizes []string
	next := assumedSmallSize
	for n, i := range c.GetPlannerOrder() {
		switch set := &c.GroupSets[i]; {
		case set.Name == "small":
			set.Executors = assumedSmallSize
		case set.Name == "large" || n > 0 && n == len(c.GroupSets)-1:
			set.Executors = assumedLargeSize
		default:
			set.Executors = min(next, assumedLargeSize)
		}
		next += assumedSmallSize
		sizes = append(sizes, fmt.Sprintf("%d for %s", c.GroupSets[i].Executors, c.GroupSets[i].Name))
	}
	r.AddWarning(diagnostic.AssumedValue, r.Locations[""], "group sizes, counts and scaling delays are in neither file, so these are guesses: executors = %s; "+
		"min_groups = %d; max_groups = %d; "+
		"copy the real ones from the warehouse's settings", textfmt.JoinList(sizes), impala.DefaultMinGroups, impala.DefaultMaxGroups)
	r.AddNote("Each group set takes the defaults scale_up_delay = %v, scale_down_delay = %v, auto_suspend_timeout = %v and start_up = %v, "+
		"and an executor has a slot for each core.",
		impala.DefaultScaleUpDelay, impala.DefaultScaleDownDelay, impala.DefaultAutoSuspendTimeout, impala.DefaultStartUp)
}
