package scenarios

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func readManual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

// listAllKeys lists the keys of a type of table, and of the tables within it.
func listAllKeys(t reflect.Type) (keys []string) {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct {
		for _, f := range listFields(reflect.New(t).Elem()) {
			if keys = append(keys, f.key); f.value.Type() != reflect.SliceOf(t) { // a table may nest itself
				keys = append(keys, listAllKeys(f.value.Type())...)
			}
		}
	}
	return keys
}

func TestEveryKeyIsDocumented(t *testing.T) {
	pages, codeSpanPattern := readManual(t), regexp.MustCompile("`[^`\n]+`")
	checkKeys := func(keys []string, text, location string) {
		codeSpans := strings.Join(codeSpanPattern.FindAllString(text, -1), " ")
		for _, key := range keys {
			if !regexp.MustCompile(`\b` + key + `\b`).MatchString(codeSpans) {
				t.Errorf("%s does not mention `%s`", location, key)
			}
		}
	}
	manualText := ""
	for _, path := range slices.Sorted(maps.Keys(pages)) {
		manualText += pages[path] + "\n"
	}
	checkKeys(listAllKeys(reflect.TypeFor[File]()), manualText, "the manual")
	for _, vendor := range registry {
		engine, newConfig := vendor.Engine, vendor.NewConfig
		page := "../docs/" + engine + ".md"
		checkKeys(listAllKeys(reflect.TypeOf(newConfig())), pages[page], page)
	}
}

// A snippet with a cluster, a class and a config must be a complete scenario. Any other must have only known
// keys and valid values.
func TestDocumentedSnippetsAreValid(t *testing.T) {
	scenarioCount := 0
	for page, text := range readManual(t) {
		for _, block := range regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(text, -1) {
			snippet := block[1]
			if strings.HasPrefix(snippet, "[[config]]") && strings.Contains(snippet, `extends = "current"`) && !strings.Contains(snippet, `name = "current"`) {
				snippet = "[[config]]\nname = \"current\"\n" + snippet // it is appended to an imported scenario
			}
			doc, err := parseDocument(page, []byte(snippet))
			if err != nil {
				t.Error(err)
				continue
			}
			if _, decodeErrors := doc.decodeFile(); len(decodeErrors) > 0 {
				t.Errorf("%s: %v in\n%s", page, decodeErrors, block[1])
			} else if doc.root["cluster"] != nil && doc.root["config"] != nil && doc.root["workload"] != nil {
				scenarioCount++
				if _, err := ParseScenario(context.Background(), page, doc.text, Overrides{}); err != nil {
					t.Error(err)
				}
			}
		}
	}
	if scenarioCount == 0 {
		t.Error("no snippet is a complete scenario, expected at least 1")
	}
}
