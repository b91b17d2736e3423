// Package configfile has what the vendors' config readers and writers share: located diagnostics, setting bindings and JSON with offsets.
package configfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"wlmsim/model"
	"wlmsim/model/diagnostic"
	"wlmsim/model/textfmt"
	"wlmsim/scenarios/dialect"
	"wlmsim/sim"
)

// A Location is a line of a vendor's file, with the text as it was typed there.
type Location struct {
	Path string
	Line int
	Text string
}

// NewLocation returns the Location of text at a line of path.
func NewLocation(path string, line int, text string) Location { return Location{path, line, text} }

// A Declaration is a pool or a user, with the location of each of its keys. The empty key locates its name.
type Declaration[S any] struct {
	Settings  S
	Locations map[string]Location
	// Order is its sequence number among the declarations of a file.
	Order int
}

// NewDeclaration returns settings as declared at nameLocation.
func NewDeclaration[S any](settings S, nameLocation Location, order int) *Declaration[S] {
	return &Declaration[S]{settings, map[string]Location{"": nameLocation}, order}
}

// A Collector accumulates a reader's diagnostics and notes, so that all are reported at once.
type Collector struct {
	Notes []string
	// Locations maps each scenario key to its source. The empty key is the fallback for the others.
	Locations map[string]Location
	// KeyReplacer, if not nil, replaces scenario keys with the vendor's in the messages of Config.ValidateSettings.
	KeyReplacer *strings.Replacer

	diagnostics diagnostic.List
}

// NewCollector returns a Collector whose fallback location is line 1 of first.
func NewCollector(first dialect.File) Collector {
	return Collector{Locations: map[string]Location{"": {Path: first.Path, Line: 1}}}
}

func (c *Collector) addDiagnostic(d diagnostic.Diagnostic, location Location) {
	d.Source = textfmt.TruncateText(location.Text)
	c.diagnostics = append(c.diagnostics, d.WithPosition(location.Path, location.Line))
}

// AddError records an error at a location.
func (c *Collector) AddError(code diagnostic.Code, location Location, format string, args ...any) {
	c.addDiagnostic(diagnostic.NewError(code, format, args...), location)
}

// AddWarning records a warning at a location.
func (c *Collector) AddWarning(code diagnostic.Code, location Location, format string, args ...any) {
	c.addDiagnostic(diagnostic.NewWarning(code, format, args...), location)
}

// AddNote records a default that was filled in, or input that was skipped.
func (c *Collector) AddNote(format string, args ...any) {
	c.Notes = append(c.Notes, textfmt.SanitizeText(fmt.Sprintf(format, args...)))
}

// AddLocations records the locations of the keys of the table at tableKey.
func (c *Collector) AddLocations(tableKey string, locations map[string]Location) {
	for key, location := range locations {
		c.Locations[diagnostic.JoinKey(tableKey, key)] = location
	}
}

// BuildResult validates config against the rules that need no cluster. An error lists the warnings
// too, after the errors, since they would otherwise appear only on the next attempt.
func (c *Collector) BuildResult(engine string, config sim.Config) (*dialect.ParseResult, error) {
	for _, d := range config.ValidateSettings(model.Cluster{}, nil) {
		key := d.Key
		for key != "" && c.Locations[key].Line == 0 {
			key = diagnostic.GetParentKey(key)
		}
		if c.KeyReplacer != nil {
			d.Message = c.KeyReplacer.Replace(d.Message)
		}
		c.addDiagnostic(d, c.Locations[key])
	}
	slices.SortStableFunc(c.diagnostics, func(a, b diagnostic.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.Position.Path, b.Position.Path), a.Position.Line-b.Position.Line)
	})
	diagnostics := slices.Compact(c.diagnostics)
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return &dialect.ParseResult{Engine: engine, Config: config, Notes: c.Notes, Warnings: diagnostics}, nil
}
