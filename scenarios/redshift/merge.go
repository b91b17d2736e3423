package redshift

import (
	"slices"

	"wlmsim/sim/redshift"
)

// convertToNode returns the JSON encoding of value as a tree that belongs to no file.
func convertToNode[T any](value T) *node {
	n, _ := parseJSON([]byte(encodeJSON(value, "")), sourcePosition{}, false) // the encoder's output is valid
	n.walkTree(nil, func(member *node, _ []*node) { member.site = span{} })
	return n
}

func isSameValue(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.kind == b.kind && a.text == b.text && slices.Equal(a.keys, b.keys) && slices.EqualFunc(a.items, b.items, isSameValue)
}

// mergeValue is a three-way merge. before and after are wlmsim's encodings of the deployed and the new value,
// and source is the user's. The result shares each node of source that the change does not affect.
func mergeValue(source, before, after *node) *node {
	switch {
	case isSameValue(before, after):
		return source
	case before != nil && source.kind == objectNode && after.kind == objectNode:
		return mergeObject(source, before, after)
	case before != nil && source.kind == listNode && after.kind == listNode && len(source.items) == len(before.items):
		merged := &node{kind: listNode, base: source}
		for i, item := range after.items {
			k := slices.IndexFunc(before.items, func(old *node) bool { return isSameValue(old, item) })
			if k < 0 && len(before.items) == len(after.items) {
				k = i
			}
			if k >= 0 {
				item = mergeValue(source.items[k], before.items[k], item)
			}
			merged.addMember("", item)
		}
		return merged
	}
	replacement := *after
	replacement.base, replacement.isReplacement = source, true
	return &replacement
}

func mergeObject(source, before, after *node) *node {
	merged := &node{kind: objectNode, base: source}
	for i, key := range source.keys {
		switch oldValue, newValue := before.getMember(key), after.getMember(key); {
		case newValue != nil:
			merged.addMember(key, mergeValue(source.items[i], oldValue, newValue))
		case oldValue == nil:
			merged.addMember(key, source.items[i])
		}
	}
	for i, key := range after.keys {
		if source.getMember(key) == nil && !isSameValue(before.getMember(key), after.items[i]) {
			merged.addMember(key, after.items[i])
		}
	}
	return merged
}

// matchQueueIndices returns, for each queue of to, the index of the queue of from that it continues, or -1.
// Queues match by name, and then by position.
func matchQueueIndices(from, to []redshift.Queue) []int {
	indices := make([]int, len(to))
	for i := range to {
		indices[i] = slices.IndexFunc(from, func(q redshift.Queue) bool { return q.Name == to[i].Name })
	}
	for i := range to {
		if indices[i] < 0 && i < len(from) && !slices.Contains(indices, i) {
			indices[i] = i
		}
	}
	return indices
}

// mergeEntries applies the difference between the configs from and to to source, the user's WLM JSON of from.
// If overwrite is set, every key that wlmsim models is written, and only unknown keys pass through.
func mergeEntries(source *node, from, to *redshift.Config, overwrite bool) *node {
	oldEntries, _ := buildWLMEntries(from, from)
	newEntries, _ := buildWLMEntries(to, from)
	if !overwrite && encodeJSON(oldEntries, "") == encodeJSON(newEntries, "") {
		return source
	}
	var queues, shortQueryEntries []*node
	for _, item := range (setting{node: source}).listItems() {
		if isShortQueryEntry(item.node) {
			shortQueryEntries = append(shortQueryEntries, item.node)
		} else {
			queues = append(queues, item.node)
		}
	}
	merged := &node{kind: listNode, base: source}
	addEntry := func(item *node, oldEntry, newEntry wlmEntry) {
		before := convertToNode(oldEntry)
		if overwrite {
			before = &node{kind: objectNode}
			for _, key := range queueKeys {
				before.addMember(key, new(node))
			}
		}
		merged.addMember("", mergeValue(item, before, convertToNode(newEntry)))
	}
	oldQueues, newQueues := from.ListUserQueues(), to.ListUserQueues()
	for i, k := range matchQueueIndices(oldQueues, newQueues) {
		switch {
		case i >= len(newEntries): // the default queue of Serverless, which is written only if the user wrote it
			if k >= len(oldEntries) && k < len(queues) {
				merged.addMember("", queues[k])
			}
		case k < 0 || k >= min(len(queues), len(oldEntries)):
			merged.addMember("", convertToNode(newEntries[i]))
		default:
			if oldEntries[k].Name == "" && oldQueues[k].Name == newEntries[i].Name && k == i && len(oldQueues) == len(newQueues) {
				newEntries[i].Name = "" // AWS's default name needs no key
			}
			addEntry(queues[k], oldEntries[k], newEntries[i])
		}
	}
	switch last := len(newEntries) - 1; {
	case to.ShortQueryQueue && from.ShortQueryQueue && len(shortQueryEntries) > 0:
		addEntry(shortQueryEntries[0], oldEntries[len(oldEntries)-1], newEntries[last])
	case to.ShortQueryQueue:
		merged.addMember("", convertToNode(newEntries[last]))
	case !from.ShortQueryQueue:
		merged.items = append(merged.items, shortQueryEntries...)
	}
	if count := len(merged.items); len(shortQueryEntries) > 0 && len(source.items) > 0 && source.items[0] == shortQueryEntries[0] &&
		count > 0 && isShortQueryEntry(merged.items[count-1]) {
		merged.items = slices.Concat(merged.items[count-1:], merged.items[:count-1]) // the user wrote that entry first
	}
	return merged
}

// isShortQueryEntry reports whether entry only switches short query acceleration, and so is not a queue.
func isShortQueryEntry(entry *node) bool {
	for i, written := range entry.keys {
		if isQueueSetting(findKey(written, queueKeys), entry.items[i]) {
			return false
		}
	}
	value := entry.getMember("short_query_queue")
	return value != nil && value.kind != nullNode
}
