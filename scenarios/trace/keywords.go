package trace

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"wlmsim/model"
)

// parsedStatus is what a status says of a query.
type parsedStatus struct {
	outcome model.Outcome
	failed  bool
}

// statusWords has the words for a status in our own format and in the vendors' views. Impala's
// "exception" and Redshift's "evicted" may be timeouts, so they are not taken for a query's own error.
var statusWords = buildWordTable(map[parsedStatus]string{
	{outcome: model.Completed}:               "completed complete success succeeded successful ok done finished",
	{outcome: model.Completed, failed: true}: "failed failure error retried",
	{outcome: model.Cancelled}:               "cancelled canceled aborted killed timeout timed_out timedout evicted exception",
	{outcome: model.Rejected}:                "rejected",
	{outcome: model.Unfinished}:              "unfinished running queued planning returning executing created initialized compiled retrying",
})

var errUnknownStatus = errors.New("unknown status; choose from completed, failed, cancelled, rejected and unfinished")

// booleanWords has the words for a boolean, with those that spreadsheets write in other languages.
var booleanWords = buildWordTable(map[bool]string{
	true:  "true t yes y 1 on wahr vrai verdadero vero verdadeiro waar sant prawda",
	false: "false f no n 0 off falsch faux falso onwaar falskt fałsz",
})

var errNotBoolean = errors.New("neither true nor false; write one of those")

// statementWords has the vendors' words for kinds of statement, beyond our own names for them.
var statementWords = buildWordTable(map[model.Statement]string{
	model.Select:  "query with values execute reserve acquire",
	model.Copy:    "load",
	model.Insert:  "dml upsert",
	model.Unload:  "export",
	model.DDL:     "create drop truncate grant revoke",
	model.Analyze: "compute",
})

// unadmittedStatements are the kinds of statement that no engine admits.
var unadmittedStatements = strings.Fields("set show transaction prepare begin commit rollback reset use explain describe")

func buildWordTable[T comparable](groups map[T]string) map[string]T {
	table := map[string]T{}
	for meaning, words := range groups {
		for word := range strings.FieldsSeq(words) {
			table[word] = meaning
		}
	}
	return table
}

// parseStatement reads our name or a vendor's for a kind of statement.
func parseStatement(word string) (s model.Statement, err error) {
	if s, known := statementWords[strings.ToLower(word)]; known {
		return s, nil
	}
	if err = s.UnmarshalText([]byte(word)); err != nil {
		return model.Other, err
	}
	return s, nil
}

// GetDefaultClass returns the class that an import gives a kind of statement.
func GetDefaultClass(s model.Statement) string {
	switch s {
	case model.Select, model.Unload:
		return "adhoc"
	case model.Copy:
		return "load"
	default:
		return "transform"
	}
}

// cancellationPattern tells an error message that reports a timeout or a cancellation from a query's own error.
var cancellationPattern = regexp.MustCompile(`(?i)cancel|time ?out|timed out|time limit|abort|terminat|run ?time cap`)

// SplitList splits a list as people type one, or as a database prints an array.
func SplitList(text string) []string {
	var items []string
	for _, item := range strings.FieldsFunc(strings.Trim(text, "{}[]"), func(c rune) bool { return c == ';' || c == ',' || c == '|' }) {
		if item = strings.Trim(item, ` "`); item != "" && !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}
