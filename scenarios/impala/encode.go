package impala

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/model/generic"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

func (w *poolWriter) encodeFiles() []dialect.File {
	return []dialect.File{w.buildScheduler().encodeFile(schedulerFile), w.buildSite().encodeFile(siteFile)}
}

// hasPlacement reports whether the config states the placement rules and the limits of undeclared pools.
func (w *poolWriter) hasPlacement() bool {
	return len(w.config.GroupSets) == 0 || w.config.EntryPools != nil
}

// getDefaultMemory returns the value of queueMaxResourcesDefault, or nil if it would bind a pool that has no limit.
func (w *poolWriter) getDefaultMemory() *model.Bytes {
	i := slices.IndexFunc(w.pools, func(p impala.Pool) bool { return p.MaxMemory == nil })
	if i < 0 || w.config.Undeclared.MaxMemory == nil {
		return w.config.Undeclared.MaxMemory
	}
	w.addNote("A max_memory for undeclared pools would also bind %s, so it is left out.", w.pools[i].Name)
	return nil
}

func newProperty(name, value string) *element {
	return newElement("property", "", newElement("name", name), newElement("value", value))
}

// declareDefaultPool keeps the default pool open when an access list will close the root.
func (w *poolWriter) declareDefaultPool() {
	rules := w.config.GetPlacementRules()
	last := rules[len(rules)-1]
	name := impala.QualifyName(last.Pool)
	if last.IsCatchAll() && len(w.config.GroupSets) == 0 && w.findExposedPool() != nil && !w.hasPoolUnder(name) {
		w.pools = append(w.pools, impala.Pool{Name: name, Limits: w.config.Undeclared})
	}
}

func (w *poolWriter) buildSite() *element {
	site := newElement(siteRoot, "")
	addProperty := func(name, value string) { site.addChildren(newProperty(name, value)) }
	for _, p := range properties {
		if value, set := p.Write(&w.config.Undeclared); set {
			addProperty(p.Name, value)
		}
	}
	for i := range w.pools {
		for _, p := range properties {
			_, hasGlobalValue := p.Write(&w.config.Undeclared)
			if value, set := p.Write(&w.pools[i].Limits); set {
				addProperty(p.Name+"."+w.pools[i].Name, value)
			} else if hasGlobalValue {
				addProperty(p.Name+"."+w.pools[i].Name, p.defaultValue)
			}
		}
	}
	return site
}

func getAccessList(l *impala.Limits) accessList {
	return accessList{!l.IsRestricted(), l.SubmitUsers, l.SubmitGroups}
}

// formatText returns the value of aclSubmitApps, which is the same for lists that allow the same users and groups.
func (a accessList) formatText() string {
	if a.allowsEveryone {
		return impala.Everyone
	}
	sorted := a.mergeParent(accessList{})
	return strings.Join(sorted.users, ",") + " " + strings.Join(sorted.groups, ",")
}

func (a accessList) buildElement() *element { return newElement("aclSubmitApps", a.formatText()) }

// findExposedPool returns a pool whose access list would be widened if the root had that of undeclared pools, or nil.
func (w *poolWriter) findExposedPool() *impala.Pool {
	root := getAccessList(&w.config.Undeclared)
	for i := range w.pools {
		if own := getAccessList(&w.pools[i].Limits); own.mergeParent(root).formatText() != own.formatText() {
			return &w.pools[i]
		}
	}
	return nil
}

func (w *poolWriter) getRootAccessList() accessList {
	pool := w.findExposedPool()
	if pool == nil {
		return getAccessList(&w.config.Undeclared)
	}
	if len(w.config.GroupSets) == 0 {
		w.addNote("The root pool is closed so that the access list of %s holds, and nobody may then use a pool that is not declared.",
			pool.Name)
	}
	return accessList{}
}

func buildResources(name string, memory model.Bytes) *element {
	return newElement(name, formatMegabytes(memory)+" mb, 0 vcores")
}

func buildQuotas(q impala.Quotas) (elements []*element) {
	for kind, limits := range []map[string]int{q.UserQueryLimits, q.GroupQueryLimits} {
		tag := []string{"user", "group"}[kind]
		for _, name := range slices.Sorted(maps.Keys(limits)) {
			elements = append(elements,
				newElement(tag+"QueryLimit", "", newElement(tag, name), newElement("totalCount", strconv.Itoa(limits[name]))))
		}
	}
	return elements
}

// A queueTree indexes the <queue> elements under allocations by their full names.
type queueTree struct {
	editor      *xmlEditor
	allocations *element
	byName      map[string]*element
}

// getOrAddQueue returns the queue with the full name name, and adds it and its ancestors if they are missing.
func (t queueTree) getOrAddQueue(name string) *element {
	if t.byName[name] == nil {
		parent, dotIndex := t.allocations, strings.LastIndexByte(name, '.')
		if dotIndex >= 0 {
			parent = t.getOrAddQueue(name[:dotIndex])
		}
		t.byName[name] = newElement("queue", "").withAttribute("name", name[dotIndex+1:])
		t.editor.addChildren(parent, t.byName[name])
	}
	return t.byName[name]
}

func (w *poolWriter) buildScheduler() *element {
	c := w.config
	root := newElement("queue", "", w.getRootAccessList().buildElement()).withAttribute("name", impala.Root)
	root.addChildren(buildQuotas(c.Quotas)...)
	allocations := newElement(schedulerRoot, "", root)
	queues := queueTree{newXMLEditor(nil), allocations, map[string]*element{impala.Root: root}}
	defaultMemory := w.getDefaultMemory()
	for i := range w.pools {
		pool, queue := &w.pools[i], queues.getOrAddQueue(w.pools[i].Name)
		if pool.MaxMemory != nil {
			queue.addChildren(buildResources("maxResources", *pool.MaxMemory))
		}
		if pool.OnlyCoordinators {
			queue.addChildren(newElement(onlyCoordinatorsElement, "true"))
		}
		queue.addChildren(getAccessList(&pool.Limits).buildElement())
		queue.addChildren(buildQuotas(pool.Quotas)...)
	}
	if buildQuotas(c.Undeclared.Quotas) != nil {
		w.addNote("The files cannot give query limits to undeclared pools, so those are left out.")
	}
	if defaultMemory != nil {
		allocations.addChildren(buildResources("queueMaxResourcesDefault", *defaultMemory))
	}
	if w.hasPlacement() {
		allocations.addChildren(w.buildPlacement())
	}
	return allocations
}

func (w *poolWriter) buildPlacement() *element {
	policy := newElement("queuePlacementPolicy", "")
	for _, rule := range w.config.GetPlacementRules() {
		e := newElement("rule", "").withAttribute("name", rule.Name.String())
		if rule.Pool != "" {
			e.withAttribute("queue", impala.QualifyName(rule.Pool))
		}
		if rule.NestedUser {
			e = newElement("rule", "", e).withAttribute("name", nestedUserRule)
		}
		if !generic.GetOrDefault(rule.Create, true) {
			e.withAttribute("create", "false")
		}
		policy.addChildren(e)
	}
	return policy
}
