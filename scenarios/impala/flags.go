package impala

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

const (
	// flagPoolName is the one pool of an Impala that has neither XML file.
	flagPoolName = "default-pool"
	timeoutFlag  = "queue_wait_timeout_ms"
)

var (
	admissionFlag = regexp.MustCompile(`(?m)^\s*--?(?:default_pool_\w+|` + timeoutFlag + `|fair_scheduler_allocation_path|admission_control_slots)=`)
	// flagLine matches one flag of a flag file, or of a shell variable that has one on each line.
	flagLine = regexp.MustCompile(`^\s*--?(\w+)(?:=(.*?))?(?:\s*\\|")?\s*$`)
)

// poolFlags are the flags of the default pool.
var poolFlags = func() (flags []property) {
	names := map[string]string{
		"max_running": "default_pool_max_requests", "max_queued": "default_pool_max_queued", "queue_timeout": timeoutFlag, "mem_limit": "default_query_options",
	}
	for _, p := range renameProperties(names) {
		p.defaultValue = strings.TrimSpace(p.defaultValue)
		flags = append(flags, p)
	}
	return append(flags, property{configfile.NewBinding("default_pool_mem_limit", "max_memory",
		func(l *impala.Limits) **model.Bytes { return &l.MaxMemory }, readPoolMemory, func(b *model.Bytes) string {
			return formatMegabytes(*b) + "m"
		}), "0"})
}()

// readPoolMemory returns nil for no limit, which the flag writes as nothing, 0 or -1.
func readPoolMemory(text string) (*model.Bytes, error) {
	if text == "" {
		return nil, nil
	}
	if memory, err := readMemory(text); memory > 0 || err != nil {
		return &memory, err
	}
	return nil, nil
}

// unsimulatedFlags maps each flag that affects admission but is not simulated to the advice in its warning.
var unsimulatedFlags = map[string]string{
	"disable_pool_mem_limits":      "if it is on, remove max_memory from every pool",
	"disable_pool_max_requests":    "if it is on, remove max_running from every pool",
	"disable_admission_control":    "if it is on, remove the limits of every pool",
	"expected_executor_group_sets": "copy its sizes to the executors of each group set",
	"default_query_options":        "add its options to those of each pool",
}

// readFlags reads impalad's flags, after the XML files or Cloudera Manager's JSON. hasPoolFiles is true if either was given.
func (r *poolReader) readFlags(file dialect.File, hasPoolFiles bool) {
	pool := configfile.NewDeclaration(impala.Pool{Name: flagPoolName}, configfile.NewLocation(file.Path, 1, ""), 0)
	for i, line := range strings.Split(string(file.Text), "\n") {
		match := flagLine.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		name, value := match[1], strings.Trim(match[2], `"'`)
		at := configfile.NewLocation(file.Path, i+1, "--"+name+"="+value)
		switch k := slices.IndexFunc(poolFlags, func(p property) bool { return p.Name == name }); {
		case hasPoolFiles && strings.HasPrefix(name, "default_pool_"):
			r.AddWarning(diagnostic.NoEffect, at, "Impala ignores this flag when it has %s; remove it", schedulerFile)
		case k >= 0 && (!hasPoolFiles || name == timeoutFlag):
			if err := poolFlags[k].Read(&pool.Settings.Limits, value); err != nil {
				r.AddError(diagnostic.InvalidValue, at, "%v", err)
			}
			pool.Locations[poolFlags[k].Key] = at
		case unsimulatedFlags[name] != "" && value != "false" && (value != "" || strings.HasPrefix(name, "disable")):
			r.AddWarning(diagnostic.NotSimulated, at, "this flag is not simulated; %s", unsimulatedFlags[name])
		case name == "fair_scheduler_allocation_path" && value != "" && !hasPoolFiles:
			r.AddError(diagnostic.MissingValue, at, "the pools are in this file, and the default pool's flags are ignored; give it and %s too", siteFile)
		case name == "mem_limit" && value != strconv.Itoa(100*impala.HostShare)+"%":
			r.AddWarning(diagnostic.NotSimulated, at, "queries are simulated with %v%% of a host's memory; give this amount as wlm_memory in [cluster]", 100*impala.HostShare)
		case !slices.ContainsFunc(r.pools, isGroupSet): // the rest apply to executor groups only
		case name == "admission_control_slots":
			slots, err := newBoundedParser(impala.MaxCores)(value)
			r.config.Slots = slots
			if err != nil {
				r.AddError(diagnostic.InvalidValue, at, "%v", err)
			}
		case name == "balance_queries_across_executor_groups":
			r.config.BalanceQueries = value != "false"
		}
	}
	if !hasPoolFiles {
		r.declarePool(pool)
		r.config.Placement = []impala.Rule{{Name: impala.Default, Pool: flagPoolName}}
		return
	}
	inheritTimeout := func(l *impala.Limits) {
		if timeout := pool.Settings.QueueTimeout; timeout != nil && (l.QueueTimeout == nil || *l.QueueTimeout == 0) {
			l.QueueTimeout = timeout
		}
	}
	inheritTimeout(&r.config.Undeclared)
	for _, declared := range r.pools {
		inheritTimeout(&declared.Settings.Limits)
	}
}

// patchFlags sets the flags of the default pool that differ from the config's.
func (c *configChange) patchFlags(text []byte) []byte {
	name := impala.QualifyName(flagPoolName)
	old, next := c.deployed.findPool(name), c.next.findPool(name)
	if next == nil {
		return text
	}
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	for i := range poolFlags {
		p := &poolFlags[i]
		value := p.formatValue(&next.Limits)
		if value == p.formatValue(&old.Limits) {
			continue
		}
		isFound := false
		for k, line := range lines {
			if match := flagLine.FindStringSubmatchIndex(line); match != nil && line[match[2]:match[3]] == p.Name && match[4] >= 0 {
				lines[k], isFound = line[:match[4]]+value+line[match[5]:], true
			}
		}
		switch first := slices.IndexFunc(lines, admissionFlag.MatchString); {
		case isFound:
		case first < 0: // removeFlagSecrets removed every admission flag
			lines = append(lines, "--"+p.Name+"="+value)
		default:
			// The new line goes before the first admission flag and copies its layout, so that it is inside any shell variable.
			line := lines[first][:strings.IndexByte(lines[first], '-')] + "--" + p.Name + "=" + value
			if strings.Contains(string(text), "\\\n") {
				line += " \\"
			}
			lines = slices.Insert(lines, first, line)
		}
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}
