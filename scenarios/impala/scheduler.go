package impala

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/enum"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/configfile"
	"wlmsim/sim/impala"
)

// An accessList holds the users and groups that may submit to a pool.
type accessList struct {
	allowsEveryone bool
	users, groups  []string
}

// readAccessList reads a list of users, a space, and a list of groups.
func readAccessList(text string) accessList {
	splitNames := func(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
	users, groups, _ := strings.Cut(text, " ")
	a := accessList{users: splitNames(users), groups: splitNames(groups)}
	a.allowsEveryone = slices.Contains(a.users, impala.Everyone) || slices.Contains(a.groups, impala.Everyone)
	return a
}

// mergeParent returns the sorted union of a and parent, since Impala grants access that any ancestor grants.
func (a accessList) mergeParent(parent accessList) accessList {
	mergeNames := func(own, other []string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(own, other))))
	}
	return accessList{a.allowsEveryone || parent.allowsEveryone, mergeNames(a.users, parent.users), mergeNames(a.groups, parent.groups)}
}

func (a accessList) applyTo(l *impala.Limits) {
	if a.allowsEveryone {
		return
	}
	l.SubmitUsers, l.SubmitGroups = a.users, a.groups
	if a.users == nil && a.groups == nil {
		l.SubmitUsers = []string{}
	}
}

// maxAccessListLength bounds an access list, which each pool under it repeats. The limit is ours.
const maxAccessListLength = 5000

func listQueues(e *element) []*element {
	return slices.DeleteFunc(slices.Clone(e.Children), func(child *element) bool {
		return child.getName() != "queue" && child.getName() != "pool"
	})
}

// readScheduler reads fair-scheduler.xml.
func (r *poolReader) readScheduler(allocations *element) {
	// A top-level queue other than root is a child of root.
	root := &element{at: allocations.at}
	for _, e := range allocations.Children {
		switch e.getName() {
		case "queue", "pool":
			if e.getAttribute("name") == impala.Root {
				root.addChildren(e.Children...)
			} else {
				root.addChildren(e)
			}
		case "queueMaxResourcesDefault":
			r.config.Undeclared.MaxMemory = r.readResources(e)
		case "queuePlacementPolicy":
			for _, rule := range e.findChildren("rule") {
				r.readRule(rule)
			}
		default:
			r.warnUnusedElement(e)
		}
	}
	if r.config.Placement == nil {
		r.config.Placement = []impala.Rule{{Name: impala.Specified}, {Name: impala.User}}
	}
	r.readQueue(root, impala.Root, accessList{allowsEveryone: len(root.findChildren("aclSubmitApps")) == 0})
}

func (r *poolReader) readQueue(queue *element, name string, inherited accessList) {
	pool := configfile.NewDeclaration(impala.Pool{Name: name}, configfile.NewLocation(queue.at.Path, queue.at.Line, name), 0)
	limits, children, effective := &pool.Settings.Limits, listQueues(queue), inherited
	isParent := len(children) > 0 || name == impala.Root || strings.EqualFold(queue.getAttribute("type"), "parent")
	limits.MaxMemory = r.config.Undeclared.MaxMemory
	for _, e := range queue.Children {
		switch e.getName() {
		case "queue", "pool":
		case "aclSubmitApps":
			own := readAccessList(string(e.Text))
			effective = own.mergeParent(inherited)
			if inherited.allowsEveryone && len(own.users)+len(own.groups) > 0 && !own.allowsEveryone {
				r.AddWarning(diagnostic.Lint, e.getLocation(), "this denies no user access, as a parent of %s is open to all; close the root with a list of one space", name)
			} else if len(effective.users)+len(effective.groups) > maxAccessListLength {
				r.AddError(diagnostic.LimitExceeded, e.at, "more than the limit of %s names; list groups instead", textfmt.FormatCount(maxAccessListLength))
				return
			}
		case "maxResources":
			limits.MaxMemory, pool.Locations["max_memory"] = r.readResources(e), e.getLocation()
			if isParent {
				r.AddWarning(diagnostic.NoEffect, e.getLocation(), notInheritedFormat, name)
			}
		case "userQueryLimit":
			r.readQuota(e, "user", &limits.UserQueryLimits)
		case "groupQueryLimit":
			r.readQuota(e, "group", &limits.GroupQueryLimits)
		case onlyCoordinatorsElement:
			if limits.OnlyCoordinators = strings.EqualFold(e.getValue(), "true"); limits.OnlyCoordinators && isParent {
				r.AddWarning(diagnostic.NoEffect, e.getLocation(), notInheritedFormat, name)
			}
		default:
			r.warnUnusedElement(e)
		}
	}
	switch {
	case name == impala.Root:
		r.config.Quotas = limits.Quotas
		effective.applyTo(&r.config.Undeclared)
	case !isParent:
		effective.applyTo(limits)
		r.declarePool(pool)
	case limits.UserQueryLimits != nil || limits.GroupQueryLimits != nil:
		r.AddWarning(diagnostic.NoEffect, pool.Locations[""], notInheritedFormat, name)
	}
	r.isParentByName[name] = isParent
	for _, child := range children {
		if own := child.getAttribute("name"); own == "" {
			r.AddError(diagnostic.MissingValue, child.at, "a pool needs a name; add name=%q", "etl")
		} else if len(r.pools) <= impala.MaxPools { // validation refuses a config with more
			r.readQueue(child, name+"."+own, effective)
		}
	}
}

const notInheritedFormat = "the pools under %s inherit no limit from it, so this has no effect; set it on each of them"

var (
	// yarnElements are the elements that Impala accepts and does not use.
	yarnElements = strings.Fields(`weight schedulingPolicy schedulingMode maxRunningApps minResources maxAMShare aclAdministerApps
		minSharePreemptionTimeout fairSharePreemptionTimeout fairSharePreemptionThreshold allowPreemptionFrom maxChildResources user
		userMaxAppsDefault queueMaxAppsDefault queueMaxAMShareDefault defaultQueueSchedulingPolicy defaultFairSharePreemptionTimeout
		defaultMinSharePreemptionTimeout defaultFairSharePreemptionThreshold`)
	schedulerElements = strings.Fields("queue maxResources aclSubmitApps userQueryLimit groupQueryLimit queuePlacementPolicy " +
		"queueMaxResourcesDefault")
)

// warnUnusedElement warns of an element that has no effect, once for each element name.
func (r *poolReader) warnUnusedElement(e *element) {
	if slices.Contains(yarnElements, e.getName()) {
		r.warnOnce(e.getName(), e.getLocation(), "this is YARN's, and is unused in Impala's admission; it can be removed")
	} else if slices.Contains(schedulerElements, e.getName()) {
		r.AddWarning(diagnostic.Lint, e.at, "Impala does not read this element here; move it")
	} else {
		r.warnOnce(e.getName(), e.at, "Impala does not know this element, and ignores it; "+enum.SuggestName(e.getName(), schedulerElements))
	}
}

var (
	megabytesPattern = regexp.MustCompile(`(?i)(?:^|[\s,])(\d+)(?:\.\d*)?\s*mb`)
	vcoresPattern    = regexp.MustCompile(`(?i)(\d+)(?:\.\d*)?\s*vcores`)
)

func (r *poolReader) readResources(e *element) *model.Bytes {
	memory, cores := megabytesPattern.FindStringSubmatch(e.getValue()), vcoresPattern.FindStringSubmatch(e.getValue())
	switch {
	case memory == nil:
		r.AddError(diagnostic.InvalidValue, e.getLocation(), "Impala reads memory here only in mb; write it like %q", "50000 mb, 0 vcores")
		return nil
	case cores == nil:
		r.AddWarning(diagnostic.Lint, e.getLocation(), "Impala refuses this without vcores; add %q", ", 0 vcores")
	case strings.Trim(cores[1], "0") != "":
		r.warnOnce("vcores", e.getLocation(), "vcores are unused in Impala's admission, which counts only the memory")
	}
	mb, _ := strconv.ParseFloat(memory[1], 64)
	return new(model.Bytes(min(mb, model.MaxBytes.ToMB())) * model.MiB)
}

func (r *poolReader) readQuota(e *element, kind string, limits *map[string]int) {
	counts := e.findChildren("totalCount")
	if len(counts) != 1 || len(e.findChildren(kind)) == 0 {
		r.AddError(diagnostic.MissingValue, e.at, "a limit holds one <totalCount> and one or more <%s>; add what is missing", kind)
		return
	}
	n, err := readInteger(counts[0].getValue())
	if err != nil || n < 0 {
		r.AddError(diagnostic.InvalidValue, counts[0].getLocation(), "not a number of queries; use 0 or more")
		return
	}
	if *limits == nil {
		*limits = map[string]int{}
	}
	for _, member := range e.findChildren(kind) {
		(*limits)[member.getValue()] = n
	}
}

const (
	nestedUserRule          = "nestedUserQueue"
	onlyCoordinatorsElement = "onlyCoordinators"
)

func (r *poolReader) readRule(e *element) {
	var rule impala.Rule
	create := e.getAttribute("create")
	if inner := e.findChildren("rule"); e.getAttribute("name") == nestedUserRule && len(inner) == 1 {
		e, rule.NestedUser = inner[0], true
	}
	at := configfile.NewLocation(e.at.Path, e.at.Line, "<rule> "+e.getAttribute("name"))
	if err := rule.Name.UnmarshalText([]byte(e.getAttribute("name"))); err != nil {
		r.AddError(diagnostic.InvalidValue, at, "%v", err)
		return
	}
	if creates, err := readBoolean(cmp.Or(create, "true")); err != nil {
		r.AddError(diagnostic.InvalidValue, at, "create has an %v", err)
	} else if !creates {
		rule.Create = &creates
	}
	rule.Pool = e.getAttribute("queue")
	r.Locations[diagnostic.JoinIndex("placement", len(r.config.Placement))] = at
	r.config.Placement = append(r.config.Placement, rule)
}
