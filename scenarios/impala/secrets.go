package impala

import (
	"regexp"
	"slices"
	"strings"

	"wlmsim/scenarios/dialect"
)

// omissionMarker replaces each credential in the stored copy of an imported file.
const omissionMarker = "wlmsim omitted a credential here"

const (
	xmlOmissionComment  = "<!-- " + omissionMarker + " -->"
	flagOmissionComment = "# " + omissionMarker
)

var (
	secretPattern = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|(?:access|private|account|api)[._-]?key`)
	// omittedFlagPattern identifies a flag file from which removeFlagSecrets removed every admission flag.
	omittedFlagPattern = regexp.MustCompile(`(?m)^` + flagOmissionComment + `\r?$`)
	xmlComment         = regexp.MustCompile(`(?s)<!--.*?-->`)
)

// removeXMLSecrets returns file without the properties and comments that match secretPattern.
func removeXMLSecrets(file dialect.File, root *element) dialect.File {
	x := newXMLEditor(file.Text)
	for _, e := range root.findChildren("property") {
		// A pool's name may contain any word.
		if slices.ContainsFunc(e.findChildren("name"), func(name *element) bool {
			key, _ := splitPropertyName(name.getValue())
			return secretPattern.MatchString(key)
		}) {
			x.edits = append(x.edits, textEdit{e.outer, xmlOmissionComment})
		}
	}
	file.Text = xmlComment.ReplaceAllFunc(x.applyEdits(), func(comment []byte) []byte {
		if secretPattern.Match(comment) {
			return []byte(xmlOmissionComment)
		}
		return comment
	})
	return file
}

// removeFlagSecrets returns file without the lines that match secretPattern.
func removeFlagSecrets(file dialect.File) dialect.File {
	lines := strings.Split(string(file.Text), "\n")
	for i, line := range lines {
		if secretPattern.MatchString(line) {
			lines[i] = flagOmissionComment
		}
	}
	return dialect.File{Path: file.Path, Text: []byte(strings.Join(lines, "\n"))}
}
