package scenarios

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/BurntSushi/toml"
	"golang.org/x/text/unicode/runenames"

	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
)

// A table is a TOML table as the parser returns it, before its keys are validated.
type table = map[string]any

// A document is a parsed TOML file with its text, in which diagnostics are located by key.
type document struct {
	path string
	text []byte
	root table
	inheritance
	// overrideFlags has, by key, the flag that replaced its value.
	overrideFlags map[string]string
}

// exportExtensions are those of the files that users may mistake for a scenario.
var exportExtensions = strings.Fields(".csv .tsv .gz .zst .parquet .json .yaml .yml .tf .sql .xml")

func parseDocument(path string, text []byte) (*document, error) {
	d := &document{path: path, text: text}
	offset, message := findLimitViolation(text)
	line := 1 + bytes.Count(text[:offset], []byte("\n"))
	if message == "" {
		err := toml.Unmarshal(text, &d.root)
		syntaxErr, ok := errors.AsType[toml.ParseError](err)
		if !ok {
			return d, err
		}
		line, message = syntaxErr.Position.Line, syntaxErr.Message+syntaxHint
	}
	if slices.Contains(exportExtensions, strings.ToLower(filepath.Ext(path))) {
		// Its line is not shown, as it may hold SQL.
		return nil, diagnostic.List{diagnostic.NewError(diagnostic.Syntax,
			"not a scenario; make one with wlmsim import, which takes a query history, a config after --wlm, or both").WithPosition(path, 1)}
	}
	lines := strings.Split(string(text), "\n")
	line = min(max(line, 1), len(lines))
	source := strings.TrimSpace(lines[line-1])
	// The parser names only the first byte of such a character, which looks like a space in an editor.
	for _, r := range lines[line-1] {
		if r > unicode.MaxASCII && unicode.In(r, unicode.Zs, unicode.Cf) {
			message = fmt.Sprintf("the line holds a %s (%U); retype it with ordinary spaces", strings.ToLower(runenames.Name(r)), r)
			break
		}
	}
	return nil, diagnostic.List{{Code: diagnostic.Syntax, Source: textfmt.TruncateText(source), Message: message, Position: diagnostic.Position{Path: path, Line: line}}}
}

var listIndexPattern = regexp.MustCompile(`\.\d+\b`)

// locateDiagnostics gives each diagnostic its file, line, key and value, in the order of the file.
func (d *document) locateDiagnostics(diagnostics diagnostic.List) diagnostic.List {
	if len(diagnostics) == 0 {
		return nil
	}
	locations := d.findLocations()
	findLine := func(key string) int {
		for ; key != ""; key = diagnostic.GetParentKey(key) {
			if location, ok := locations[strings.ToLower(key)]; ok {
				return location.line
			}
		}
		return 1
	}
	slices.SortStableFunc(diagnostics, func(a, b diagnostic.Diagnostic) int { return cmp.Compare(findLine(a.Key), findLine(b.Key)) })
	for i, entry := range diagnostics {
		setting := textfmt.TruncateText(listIndexPattern.ReplaceAllString(entry.Key, ""))
		if value := locations[strings.ToLower(entry.Key)].value; value != "" {
			setting += " = " + textfmt.TruncateText(value)
		}
		diagnostics[i].Source = setting
		diagnostics[i] = diagnostics[i].WithPosition(d.path, findLine(entry.Key))
		if flag := d.overrideFlags[entry.Key]; flag != "" {
			diagnostics[i].Source, diagnostics[i].Position.Line = flag, 0
		}
		if d.text == nil { // the settings came from no file
			diagnostics[i].Position.Line = 0
		}
	}
	return diagnostics
}
