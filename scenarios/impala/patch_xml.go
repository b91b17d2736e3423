package impala

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"wlmsim/model"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

// formatValue returns the value that p has in limits, with Impala's default written out.
func (p *property) formatValue(limits *impala.Limits) string {
	if value, isSet := p.Write(limits); isSet {
		return value
	}
	return p.defaultValue
}

// normalizeValue returns text as formatValue would write it.
func (p *property) normalizeValue(text string) string {
	var limits impala.Limits
	_ = p.Read(&limits, text) // the file has been read without an error
	return p.formatValue(&limits)
}

// preserveSpelling returns the list of options next, with each option that old also has spelt as it is there.
func (p *property) preserveSpelling(next, old string) string {
	if p.Name != queryOptionsProperty || next == p.defaultValue {
		return next
	}
	remaining := optionPattern.FindAllString(next, -1)
	var kept []string
	for _, option := range optionPattern.FindAllString(old, -1) {
		if i := slices.Index(remaining, p.normalizeValue(option)); i >= 0 {
			kept, remaining = append(kept, option), slices.Delete(remaining, i, i+1)
		}
	}
	return strings.Join(append(kept, remaining...), ",")
}

// patchSite changes the properties of llama-site.xml whose effective value differs from the config's.
func (c *configChange) patchSite(file dialect.File, site *element) []byte {
	x, byName := newXMLEditor(file.Text), map[string][]*element{}
	for _, e := range site.Children {
		name := e.findChildren("name")[0].getValue()
		byName[name] = append(byName[name], e)
		if _, pool := splitPropertyName(name); c.isRemovedPool(pool) {
			x.removeElements(e)
		}
	}
	getValueElement := func(name string) *element { return byName[name][len(byName[name])-1].findChildren("value")[0] }
	getValue := func(p *property, name string) (text string, isSet bool) {
		if byName[name] == nil {
			return "", false
		}
		text = getValueElement(name).getValue()
		return text, text != "" || p.Name == queryOptionsProperty
	}
	setValue := func(name, value string, isDefault bool) {
		switch {
		case isDefault:
			x.removeElements(byName[name]...)
		case byName[name] != nil:
			x.setText(getValueElement(name), value)
		default:
			x.addChildren(site, newProperty(name, value))
		}
	}
	for i := range properties {
		p := &properties[i]
		inherited := p.defaultValue
		if text, isSet := getValue(p, p.Name); isSet {
			inherited = p.normalizeValue(text)
		}
		if next := p.formatValue(&c.next.config.Undeclared); c.next.hasPlacement() && next != p.formatValue(&c.deployed.config.Undeclared) {
			text, _ := getValue(p, p.Name)
			setValue(p.Name, p.preserveSpelling(next, text), next == p.defaultValue)
			inherited = next
		}
		for k := range c.next.pools {
			pool := &c.next.pools[k]
			name, current, next := p.Name+"."+pool.Name, inherited, p.formatValue(&pool.Limits)
			text, isSet := getValue(p, name)
			if isSet {
				current = p.normalizeValue(text)
			}
			// A flag may give the deployed pool a value that the file does not.
			old := c.deployed.findPool(pool.Name)
			if isFromFlag := old != nil && !isSet && p.formatValue(&old.Limits) == next && inherited == p.defaultValue && byName[p.Name] == nil; isFromFlag {
				continue
			}
			if _, isStated := p.Write(&pool.Limits); current != next || old != nil && !isSet && inherited == p.defaultValue && p.formatValue(&old.Limits) != next {
				setValue(name, p.preserveSpelling(next, text), !isStated && inherited == p.defaultValue)
			}
		}
	}
	return x.applyEdits()
}

// patchScheduler changes the elements of fair-scheduler.xml that differ from the config's. With rewritesAccess,
// every access list is written again, since a pool cannot be closed while one of its ancestors is open.
func (c *configChange) patchScheduler(file dialect.File, allocations *element, rewritesAccess bool) []byte {
	x := newXMLEditor(file.Text)
	queues := queueTree{x, allocations, map[string]*element{}}
	var indexQueues func(parent *element, prefix string)
	indexQueues = func(parent *element, prefix string) {
		for _, e := range listQueues(parent) {
			name := prefix + e.getAttribute("name")
			if parent == allocations && e.getAttribute("name") == impala.Root {
				name = impala.Root
			}
			if c.isRemovedTree(name) && !strings.EqualFold(e.getAttribute("type"), "parent") {
				x.removeElements(e)
				continue
			}
			if rewritesAccess && name != impala.Root && c.next.findPool(name) == nil {
				x.removeElements(e.findChildren("aclSubmitApps")...)
			}
			queues.byName[name] = e
			indexQueues(e, name+".")
		}
	}
	indexQueues(allocations, impala.Root+".")
	patchQuotas := func(name string, old, next impala.Quotas) {
		if !reflect.DeepEqual(buildQuotas(old), buildQuotas(next)) {
			queue := queues.getOrAddQueue(name)
			x.removeElements(slices.Concat(queue.findChildren("userQueryLimit"), queue.findChildren("groupQueryLimit"))...)
			x.addChildren(queue, buildQuotas(next)...)
		}
	}
	patchQuotas(impala.Root, c.deployed.config.Quotas, c.next.config.Quotas)
	if rewritesAccess {
		x.setChild(queues.getOrAddQueue(impala.Root), c.next.getRootAccessList().buildElement())
	}
	defaultMemory := c.next.getDefaultMemory()
	patchResources(x, allocations, "queueMaxResourcesDefault", defaultMemory, nil, c.next.hasPlacement() || rewritesAccess)
	for i := range c.next.pools {
		pool := &c.next.pools[i]
		old := c.deployed.findPool(pool.Name)
		if old == nil {
			old = &impala.Pool{Limits: c.deployed.config.Undeclared}
			old.Quotas = impala.Quotas{}
			queues.getOrAddQueue(pool.Name)
		}
		if queues.byName[pool.Name] != nil || !reflect.DeepEqual(old.MaxMemory, pool.MaxMemory) {
			isChanged := !reflect.DeepEqual(old.MaxMemory, pool.MaxMemory) || !reflect.DeepEqual(defaultMemory, c.deployed.config.Undeclared.MaxMemory)
			patchResources(x, queues.getOrAddQueue(pool.Name), "maxResources", pool.MaxMemory, defaultMemory, isChanged)
		}
		if list := getAccessList(&pool.Limits); rewritesAccess || list.formatText() != getAccessList(&old.Limits).formatText() {
			x.setChild(queues.getOrAddQueue(pool.Name), list.buildElement())
		}
		if pool.OnlyCoordinators != old.OnlyCoordinators {
			x.setChild(queues.getOrAddQueue(pool.Name), newElement(onlyCoordinatorsElement, strconv.FormatBool(pool.OnlyCoordinators)))
		}
		patchQuotas(pool.Name, old.Quotas, pool.Quotas)
	}
	if c.next.hasPlacement() && (!c.deployed.hasPlacement() || c.changesPlacement()) {
		policy := c.next.buildPlacement()
		x.removeElements(allocations.findChildren(policy.getName())...)
		x.addChildren(allocations, policy)
	}
	return x.applyEdits()
}

// patchResources sets the memory in parent's child element name and keeps its vcores, if isChanged is true. It removes
// the element if memory is nil, and adds a missing one unless memory equals inherited.
func patchResources(x *xmlEditor, parent *element, name string, memory, inherited *model.Bytes, isChanged bool) {
	found := parent.findChildren(name)
	switch {
	case !isChanged:
	case memory == nil:
		x.removeElements(found...)
	case found != nil:
		last := found[len(found)-1]
		text, megabytes := last.getValue(), formatMegabytes(*memory)
		if match := megabytesPattern.FindStringSubmatchIndex(text); text[match[2]:match[3]] != megabytes {
			x.setText(last, text[:match[2]]+megabytes+text[match[3]:])
		}
	case inherited == nil || *inherited != *memory:
		x.addChildren(parent, buildResources(name, *memory))
	}
}
