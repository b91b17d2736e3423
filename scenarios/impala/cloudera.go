package impala

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/scenarios/configfile"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim/impala"
)

// clouderaSetting is the setting of Cloudera Manager's Impala service whose value is the pools, as JSON.
const clouderaSetting = "impala_scheduled_allocations"

var clouderaPoolsPattern = regexp.MustCompile(`(?s)^\s*[{\[].*(?:"schedulablePropertiesList"|"` + clouderaSetting + `")`)

// A jsonObject keeps each member as it was written, so that those that are not read pass through.
type jsonObject map[string]jsontext.Value

// getText returns a string or a number, or "" if the member is absent or null.
func (o jsonObject) getText(key string) (text string) {
	if value := o[key]; len(value) > 0 && value.Kind() != 'n' && json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

func (o jsonObject) getObjects(key string) (objects []jsonObject, err error) {
	if o[key] != nil {
		err = json.Unmarshal(o[key], &objects)
	}
	return slices.DeleteFunc(objects, func(o jsonObject) bool { return o == nil }), err
}

func encodeJSON[T any](value T) jsontext.Value {
	text, _ := json.Marshal(value, json.Deterministic(true)) // strings and values that were parsed always encode
	return text
}

// findAllocations returns the pools' JSON, which is text itself or the value of clouderaSetting in an API response.
func findAllocations(text []byte) (allocations jsonObject, isWrapped bool, err error) {
	if !bytes.Contains(text, []byte(`"`+clouderaSetting+`"`)) {
		err = json.Unmarshal(text, &allocations)
		return allocations, false, err
	}
	// The response has {"name": clouderaSetting, "value": JSON}, or clouderaSetting as a key.
	decoder, isNamed := jsontext.NewDecoder(bytes.NewReader(text)), false
	for {
		token, err := decoder.ReadToken()
		switch {
		case errors.Is(err, io.EOF):
			return nil, true, errors.New(clouderaSetting + " has no value, so the pools are at Cloudera Manager's defaults")
		case err != nil:
			return nil, true, err
		case token.Kind() == '}':
			isNamed = false
		case token.Kind() != '"':
		case isNamed && strings.HasPrefix(token.String(), "{"):
			err = json.Unmarshal([]byte(token.String()), &allocations)
			return allocations, true, err
		default:
			isNamed = isNamed || token.String() == clouderaSetting
		}
	}
}

// encodeAllocations is the inverse of findAllocations. A wrapped value is the body of the API's PUT request.
func encodeAllocations(allocations jsonObject, isWrapped bool) []byte {
	text := encodeJSON(allocations)
	if isWrapped {
		text = encodeJSON(map[string][]map[string]string{"items": {{"name": clouderaSetting, "value": string(text)}}})
	}
	_ = text.Indent(jsontext.WithIndent("  ")) // it is valid
	return append(text, '\n')
}

func bindMegabytes(name, key string, field func(*impala.Limits) *model.Bytes) configfile.Binding[impala.Limits] {
	return configfile.NewBinding(name, key, field, func(text string) (model.Bytes, error) {
		n, err := readInteger(text)
		return convertMegabytes(n), err
	}, formatMegabytes)
}

// clouderaProperties are the keys of a pool's schedule. Sizes are in MiB. The options come before
// impalaDefaultQueryMemLimit, which is one of them.
var clouderaProperties = func() (bindings []configfile.Binding[impala.Limits]) {
	type l = impala.Limits
	names := map[string]string{
		"max_running": "impalaMaxRunningQueries", "max_queued": "impalaMaxQueuedQueries", "queue_timeout": "impalaQueueTimeout",
		"clamp_mem_limit": "impalaClampMemLimitQueryOption",
	}
	for _, p := range renameProperties(names) {
		bindings = append(bindings, p.Binding)
	}
	return append(bindings,
		configfile.Binding[l]{Name: clouderaOptions, Key: "other_query_options", Read: readOptions, Write: func(limits *l) (string, bool) {
			rest := *limits
			rest.MemLimit = 0
			return writeOptions(&rest)
		}},
		bindMegabytes(clouderaMemLimit, "mem_limit", func(l *l) *model.Bytes { return &l.MemLimit }),
		bindMegabytes("impalaMinQueryMemLimit", "min_query_memory", func(l *l) *model.Bytes { return &l.MinQueryMemory }),
		bindMegabytes("impalaMaxQueryMemLimit", "max_query_memory", func(l *l) *model.Bytes { return &l.MaxQueryMemory }),
		configfile.NewBinding("impalaMaxMemory", "max_memory", func(l *l) **model.Bytes { return &l.MaxMemory }, func(text string) (*model.Bytes, error) {
			n, err := readLimit(text)
			if n == nil {
				return nil, err
			}
			return new(convertMegabytes(*n)), err
		}, func(b *model.Bytes) string { return formatMegabytes(*b) }))
}()

const (
	clouderaOptions   = "impalaDefaultQueryOptions"
	clouderaMemLimit  = "impalaDefaultQueryMemLimit"
	schedulesKey      = "schedulablePropertiesList"
	placementRulesKey = "queuePlacementRules"
)

func isDefaultSchedule(schedule jsonObject) bool {
	return cmp.Or(schedule.getText("scheduleName"), "default") == "default"
}

// readCloudera reads Cloudera Manager's pools, and returns the part of file to keep.
func (r *poolReader) readCloudera(file dialect.File) dialect.File {
	at := configfile.NewLocation(file.Path, 1, "")
	allocations, isWrapped, err := findAllocations(file.Text)
	if err != nil {
		r.AddError(diagnostic.Syntax, at, "not Cloudera Manager's pools: %v; copy %s again", err, clouderaSetting)
		return file
	}
	// The tree and the rules are those of fair-scheduler.xml, so they are read as its elements.
	schedules, root := map[string][]jsonObject{}, &element{at: at}
	var convertQueues func(parent jsonObject, into *element, prefix string, depth int)
	convertQueues = func(parent jsonObject, into *element, prefix string, depth int) {
		queues, err := parent.getObjects("queues")
		for _, queue := range queues {
			name := prefix + queue.getText("name")
			e := newElement("queue", "").withAttribute("name", queue.getText("name")).withAttribute("type", queue.getText("type"))
			e.at = at
			if list := newElement("aclSubmitApps", queue.getText("aclSubmitApps")); len(list.Text) > 0 {
				list.at = at
				e.addChildren(list)
			}
			var listErr error
			schedules[impala.QualifyName(name)], listErr = queue.getObjects(schedulesKey)
			r.warnUnreadKeys(queue, configfile.NewLocation(at.Path, at.Line, name), func(key string) bool { return strings.Contains(key, "QueryLimit") })
			if err = cmp.Or(err, listErr); depth <= impala.MaxDepth {
				convertQueues(queue, e, name+".", depth+1)
			}
			into.addChildren(e)
		}
		if err != nil {
			r.AddError(diagnostic.InvalidValue, at, "queues and %s are lists of objects; copy %s again", schedulesKey, clouderaSetting)
		}
	}
	convertQueues(allocations, root, "", 0)
	if rules := convertRules(allocations, placementRulesKey, at); rules != nil {
		root.addChildren(newElement("queuePlacementPolicy", "", rules...))
	}
	r.readScheduler(root)
	for _, pool := range r.pools {
		r.readSchedules(pool, schedules[pool.Settings.Name])
	}
	if isWrapped { // the service's other settings include passwords
		file.Text = encodeAllocations(allocations, true)
	}
	return file
}

func convertRules(parent jsonObject, key string, at configfile.Location) (elements []*element) {
	rules, err := parent.getObjects(key)
	if err != nil {
		rules = []jsonObject{{}} // readRule reports a rule with no name
	}
	for _, rule := range rules {
		e := newElement("rule", "")
		if key == placementRulesKey {
			e.addChildren(convertRules(rule, "rules", at)...)
		}
		for _, name := range []string{"name", "create", "queue"} {
			e.withAttribute(name, rule.getText(name))
		}
		e.at = at
		elements = append(elements, e)
	}
	return elements
}

func (r *poolReader) warnUnreadKeys(object jsonObject, at configfile.Location, isUnread func(key string) bool) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if value := object.getText(key); isUnread(key) && value != "" && value != "[]" {
			r.AddWarning(diagnostic.NotSimulated, at, "%s is not read, so it is not simulated; set its counterpart in the scenario", key)
		}
	}
}

func (r *poolReader) readSchedules(pool *configfile.Declaration[impala.Pool], schedules []jsonObject) {
	at := pool.Locations[""]
	for _, schedule := range schedules {
		if !isDefaultSchedule(schedule) {
			r.AddWarning(diagnostic.NotSimulated, at, "only the default configuration set is simulated, and not %q; add its limits as another config",
				schedule.getText("scheduleName"))
			continue
		}
		for _, p := range clouderaProperties {
			value := schedule.getText(p.Name)
			if value == "" {
				continue
			}
			if p.Name != clouderaOptions {
				value = strings.TrimSuffix(value, ".0")
			}
			pool.Locations[p.Key] = configfile.NewLocation(at.Path, at.Line, at.Text+": "+p.Name+" = "+value)
			if err := p.Read(&pool.Settings.Limits, value); err != nil {
				r.AddError(diagnostic.InvalidValue, pool.Locations[p.Key], "%v", err)
			} else if strings.HasSuffix(p.Key, "_query_memory") {
				r.warnOnce("query memory unit", pool.Locations[p.Key], "the unit of the query memory limits is unconfirmed, "+
					"and they are read as MiB, like impalaMaxMemory; compare the sizes with the pools' page")
			}
		}
		r.warnUnreadKeys(schedule, at, func(key string) bool {
			return strings.HasPrefix(key, "impala") && !slices.Contains(configfile.ListNames(clouderaProperties), key)
		})
	}
}

// patchCloudera changes the members of Cloudera Manager's JSON that differ from the config's.
func (c *configChange) patchCloudera(text []byte, rewritesAccess bool) []byte {
	allocations, isWrapped, _ := findAllocations(text) // it has been read without an error
	c.patchQueues(allocations, "", rewritesAccess)
	if c.changesPlacement() {
		allocations[placementRulesKey] = encodeRules(c.next.buildPlacement().Children)
	}
	return encodeAllocations(allocations, isWrapped)
}

func encodeRules(rules []*element) jsontext.Value {
	var objects []jsonObject
	for _, e := range rules {
		object := jsonObject{"create": encodeJSON(e.getAttribute("create") != "false"), "name": encodeJSON(e.getAttribute("name"))}
		if queue := e.getAttribute("queue"); queue != "" {
			object["queue"] = encodeJSON(queue)
		}
		if e.Children != nil {
			object["rules"] = encodeRules(e.Children)
		}
		objects = append(objects, object)
	}
	return encodeJSON(objects)
}

// patchQueues adds, removes and changes the queues of parent, whose full names start with prefix.
func (c *configChange) patchQueues(parent jsonObject, prefix string, rewritesAccess bool) {
	queues, _ := parent.getObjects("queues")
	queues = slices.DeleteFunc(queues, func(q jsonObject) bool { return c.isRemovedTree(prefix + q.getText("name")) })
	for _, pool := range c.next.pools {
		rest, isUnder := strings.CutPrefix(pool.Name, prefix)
		if name, _, _ := strings.Cut(rest, "."); isUnder && !slices.ContainsFunc(queues, func(q jsonObject) bool { return q.getText("name") == name }) {
			queues = append(queues, jsonObject{"name": encodeJSON(name), "queues": jsontext.Value("[]"), schedulesKey: jsontext.Value(`[{"scheduleName":"default"}]`)})
		}
	}
	for _, queue := range queues {
		name := prefix + queue.getText("name")
		c.patchQueues(queue, name+".", rewritesAccess)
		pool, old := c.next.findPool(name), cmp.Or(c.deployed.findPool(name), &impala.Pool{Limits: c.deployed.config.Undeclared})
		switch {
		case pool != nil:
			patchSchedules(queue, &old.Limits, &pool.Limits)
			if list := getAccessList(&pool.Limits).formatText(); rewritesAccess || list != getAccessList(&old.Limits).formatText() {
				queue["aclSubmitApps"] = encodeJSON(list)
			}
		case rewritesAccess && name == impala.Root:
			queue["aclSubmitApps"] = encodeJSON(c.next.getRootAccessList().formatText())
		case rewritesAccess:
			queue["aclSubmitApps"] = encodeJSON(" ")
		}
	}
	if parent["queues"] != nil || queues != nil {
		parent["queues"] = encodeJSON(queues)
	}
}

func patchSchedules(queue jsonObject, old, next *impala.Limits) {
	schedules, _ := queue.getObjects(schedulesKey)
	if !slices.ContainsFunc(schedules, isDefaultSchedule) {
		schedules = append(schedules, jsonObject{"scheduleName": encodeJSON("default")})
	}
	schedule := schedules[slices.IndexFunc(schedules, isDefaultSchedule)]
	for _, p := range clouderaProperties {
		oldValue, _ := p.Write(old)
		value, isSet := p.Write(next)
		// mem_limit may stand in either of two keys, so they are written together.
		isOption := p.Name == clouderaOptions || p.Name == clouderaMemLimit
		switch {
		case value == oldValue && (!isOption || reflect.DeepEqual(old.Options, next.Options)):
			continue
		case !isSet:
			schedule[p.Name] = jsontext.Value("null")
		case p.Name == clouderaOptions:
			schedule[p.Name] = encodeJSON(value)
		default:
			schedule[p.Name] = jsontext.Value(value)
		}
		queue[schedulesKey] = encodeJSON(schedules)
	}
}
