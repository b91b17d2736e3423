package reports

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryJSONKeyIsDocumented(t *testing.T) {
	readFile := func(path string) string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	documentation := readFile("../docs/json.md") + readFile("../docs/commands.md") + readFile("../docs/recordings.md")
	sources, _ := filepath.Glob("*.go")
	keyCount := 0
	for _, source := range sources {
		for _, tag := range regexp.MustCompile("`json:\"(\\w+)").FindAllStringSubmatch(readFile(source), -1) {
			if keyCount++; !strings.Contains(documentation, "`"+tag[1]+"`") {
				t.Errorf("%s: add %q to docs/json.md", source, tag[1])
			}
		}
	}
	if keyCount < 100 {
		t.Errorf("found only %d JSON keys in the source files, expected at least 100", keyCount)
	}
}
