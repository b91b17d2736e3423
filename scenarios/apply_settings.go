package scenarios

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"wlmsim/model/diagnostic"
)

// A Setting is a new value for a key, both as a user types them.
type Setting struct{ Key, Value string }

func (s Setting) String() string { return s.Key + "=" + s.Value }

func formatSettings(settings []Setting) string { return strings.Trim(fmt.Sprint(settings), "[]") }

// ValidationError is the error of settings that were decoded, but that break a rule together.
type ValidationError struct{ diagnostic.List }

// ApplySettings returns a copy of the scenario with settings applied to the config at configIndex, or to the
// workload and model. A key is a path in which a queue, pool or class is called by its name, and from which
// the leading tables may be omitted: default.slots, nodes, adhoc.work.mean, model.contention.
// Cluster keys change the config's cluster, and not the one on which work is measured.
func (s *Scenario) ApplySettings(ctx context.Context, configIndex int, settings []Setting) (*Scenario, error) {
	varied := &Scenario{Path: s.Path, File: cloneSettings(s.File), doc: &document{path: formatSettings(settings)}}
	if err := applyModeSetting(&varied.File.Configs[configIndex], settings); err != nil {
		return nil, err
	}
	if err := applySettings(listFileRoots(&varied.File, configIndex), s.File.Configs[configIndex].Name, settings); err != nil {
		return nil, err
	}
	if s.Trace != nil && varied.File.Trace.File == s.File.Trace.File {
		varied.Trace = new(*s.Trace)
		if !reflect.DeepEqual(varied.File.Trace.Second, s.File.Trace.Second) {
			varied.Trace.SecondRecording = nil
		}
	}
	err := varied.buildFromFile(ctx, Overrides{}, nil)
	if diagnostics, ok := errors.AsType[diagnostic.List](err); ok {
		return nil, ValidationError{diagnostics}
	} else if err != nil {
		return nil, err
	}
	return varied, nil
}

// convertToTOMLValue converts text to the TOML type of a setting of type t.
func convertToTOMLValue(text string, t reflect.Type) any {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && t.Kind() != reflect.String {
		return n
	}
	if x, err := strconv.ParseFloat(text, 64); err == nil && t.Kind() != reflect.String {
		return x
	}
	if t.Kind() == reflect.Bool {
		switch strings.ToLower(text) {
		case "true", "on":
			return true
		case "false", "off":
			return false
		}
	}
	return text
}

// CheckSettingKey returns the error that ApplySettings would give for a key of the config at configIndex, or nil.
func (s *Scenario) CheckSettingKey(configIndex int, key string) error {
	f := cloneSettings(s.File)
	_, err := resolveKey(listFileRoots(&f, configIndex), f.Configs[configIndex].Name, key)
	return err
}

// IsConfigKey reports whether key is a setting of the config at configIndex or of its cluster.
func (s *Scenario) IsConfigKey(configIndex int, key string) bool {
	f := cloneSettings(s.File)
	_, err := resolveKey(listConfigRoots(&f.Configs[configIndex]), "", key)
	return err == nil
}
