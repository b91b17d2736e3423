package history

import (
	"fmt"
	"regexp"

	"wlmsim/model"
)

// AnonymizeSenders replaces each user and label with a pseudonym, so that a config inferred from rec has neither. It also
// replaces them in the names of their queues, since an engine can create a queue for each user or label.
func (rec *Recording) AnonymizeSenders() {
	rec.anonymizeField("user", func(p *model.Profile) *string { return &p.User })
	rec.anonymizeField("label", func(p *model.Profile) *string {
		if p.Superuser {
			return new("") // its label is the engine's own
		}
		return &p.QueryGroup
	})
}

func (rec *Recording) anonymizeField(prefix string, getField func(*model.Profile) *string) {
	// soleNames has, by queue, the name that all its profiles have, or "" if they differ.
	pseudonyms, soleNames := map[string]string{}, map[int16]string{}
	for i, queue := range rec.HomeQueues {
		name := getField(&rec.Profiles[i])
		if previous, found := soleNames[queue]; found && previous != *name {
			soleNames[queue] = ""
		} else {
			soleNames[queue] = *name
		}
		if *name != "" && pseudonyms[*name] == "" {
			pseudonyms[*name] = fmt.Sprint(prefix, "_", len(pseudonyms)+1)
		}
		*name = pseudonyms[*name]
	}
	for queue, name := range soleNames {
		if name != "" {
			// A separator in the name may be escaped in the queue's, as in ann_dot_lee.
			pattern := nameSeparatorPattern.ReplaceAllString(name, `[^\pL\pN](?:dot_)?`)
			wordPattern := regexp.MustCompile(`(?i)(^|[^\pL\pN])` + pattern + `($|[^\pL\pN])`)
			rec.Queues[queue] = wordPattern.ReplaceAllString(rec.Queues[queue], "${1}"+pseudonyms[name]+"${2}")
		}
	}
}

var nameSeparatorPattern = regexp.MustCompile(`[^\pL\pN]`)
