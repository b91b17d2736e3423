package trace

import (
	"bytes"
	"hash/fnv"
	"regexp"
	"strconv"
)

// appendNormalizedSQL appends SQL in lower case without its comments, literals and whitespace, so that repeats
// of one query with other values are equal.
func appendNormalizedSQL(normalizedSQL, sql []byte) []byte {
	skipPast := func(from int, end string) int {
		if n := bytes.Index(sql[from:], []byte(end)); n >= 0 {
			return from + n + len(end)
		}
		return len(sql)
	}
	isAfterSpace := false
	for i := 0; i < len(sql); {
		c, rest := sql[i], sql[i:]
		inWord := !isAfterSpace && len(normalizedSQL) > 0 && isWordByte(normalizedSQL[len(normalizedSQL)-1])
		switch {
		case c <= ' ':
			i, isAfterSpace = i+1, true
		case c == '\\' && len(rest) > 1: // Redshift's views write a line break as \n
			i, isAfterSpace = i+2, true
		case bytes.HasPrefix(rest, []byte("--")):
			i, isAfterSpace = min(skipPast(i, "\n"), skipPast(i, `\n`)), true
		case bytes.HasPrefix(rest, []byte("/*")):
			i, isAfterSpace = skipPast(i, "*/"), true
		case c == '\'':
			i, normalizedSQL = skipPast(i+1, "'"), append(normalizedSQL, '?')
		case c-'0' < 10 && !inWord:
			i, normalizedSQL = len(sql)-len(bytes.TrimLeft(rest, "0123456789.")), append(normalizedSQL, '?')
		default:
			if isAfterSpace && isWordByte(c) && len(normalizedSQL) > 0 && isWordByte(normalizedSQL[len(normalizedSQL)-1]) {
				normalizedSQL = append(normalizedSQL, ' ')
			}
			if c-'A' < 26 {
				c += 'a' - 'A'
			}
			i, isAfterSpace, normalizedSQL = i+1, false, append(normalizedSQL, c)
		}
	}
	return normalizedSQL
}

func isWordByte(c byte) bool { return c|0x20-'a' < 26 || c-'0' < 10 || c == '_' }

// appendTemplate appends a template name: a hash of normalizedSQL, from which the SQL cannot be read.
func appendTemplate(name, normalizedSQL []byte) []byte {
	hash := fnv.New64a()
	hash.Write(normalizedSQL)
	return strconv.AppendUint(append(name, 't'), hash.Sum64(), 36)
}

var ctasPattern = regexp.MustCompile(`^create (?:\w+ ){0,2}table.*\bas[ (]+(?:select|with)\b`)

// getVerb returns the first keyword of normalizedSQL, or "ctas" for CREATE TABLE AS.
func getVerb(normalizedSQL []byte) []byte {
	if bytes.HasPrefix(normalizedSQL, []byte("create ")) && ctasPattern.Match(normalizedSQL) {
		return []byte("ctas")
	}
	const maxVerbLength = 12
	normalizedSQL = bytes.TrimLeft(normalizedSQL, `("`)
	n := 0
	for n < min(len(normalizedSQL), maxVerbLength) && isWordByte(normalizedSQL[n]) {
		n++
	}
	return normalizedSQL[:n]
}
