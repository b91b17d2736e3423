package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"wlmsim/scenarios"
)

// Each archive in testdata/privacy has a config and histories in several formats, with a marker in every text field that the config
// does not route by.
var (
	// secretMarker is in SQL text, passwords and the name of the test's directory. No output may have it.
	secretMarker = regexp.MustCompile(`(?i)secret_.{0,60}`)
	// anyMarker also matches names, labels and comments, which a synthesized scenario may not have.
	anyMarker = regexp.MustCompile(`(?i)(secret|private)_.{0,60}`)
)

func TestOutputsHaveNoPrivateText(t *testing.T) {
	paths, _ := filepath.Glob("testdata/privacy/*.txtar")
	isCovered := map[string]bool{} // by the name of a history format
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			if strings.HasPrefix(file.Name, "history") {
				t.Run(filepath.Base(path)+"/"+file.Name, func(t *testing.T) { isCovered[checkArchiveOutputs(t, archive, file.Name)] = true })
			}
		}
	}
	for _, source := range scenarios.ListHistorySources() {
		if source.Refusal == "" && !isCovered[source.Name] {
			t.Errorf("no history in testdata/privacy is recognised as %s", source.Name)
		}
	}
}

// checkArchiveOutputs runs the commands on the config and one history of archive, and returns the name of that history's format.
func checkArchiveOutputs(t *testing.T, archive *txtar.Archive, historyName string) string {
	root, err := os.MkdirTemp("", "SECRET_directory") // shorter than t.TempDir, so that line wrapping does not split the marker
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(root) })
	if err := txtar.Write(archive, filepath.Join(root, "in")); err != nil {
		t.Fatal(err)
	}
	importLine, wlmFlags, checkLine := "import ROOT/in/"+historyName+" --nodes 2 --cores 16 --memory 64GiB", "", "check"
	var hasTag bool
	for _, file := range archive.Files {
		if file.Name == "groups.csv" {
			importLine += " --groups ROOT/in/groups.csv"
		} else if !strings.HasPrefix(file.Name, "history") {
			wlmFlags, checkLine = wlmFlags+" --wlm ROOT/in/"+file.Name, checkLine+" ROOT/in/"+file.Name
			hasTag = hasTag || bytes.Contains(file.Data, []byte("PRIVATE_tag"))
		}
	}
	runWithoutSecrets(t, root, importLine+wlmFlags+" --synthesize --out ROOT/out/shared/stated")
	runWithoutSecrets(t, root, importLine+" --synthesize --out ROOT/out/shared/inferred")
	checkDirectory(t, filepath.Join(root, "out", "shared"), anyMarker)
	runWithoutSecrets(t, root, "run ROOT/out/shared/stated/scenario.toml")
	runWithoutSecrets(t, root, "run ROOT/out/shared/inferred/scenario.toml")

	var imported struct {
		Source string `json:"source"`
	}
	if err := json.Unmarshal([]byte(runWithoutSecrets(t, root, importLine+wlmFlags+" --format json --out ROOT/out/prod")), &imported); err != nil {
		t.Fatal(err)
	}
	const scenario = " ROOT/out/prod/scenario.toml"
	for _, line := range []string{checkLine, "run --detail" + scenario, "explain" + scenario, "tune --detail --budget 5" + scenario} {
		runWithoutSecrets(t, root, line)
		runWithoutSecrets(t, root, line+" --format json")
	}
	if historyName == "history" { // charts are slow, and do not depend on the history's format
		runWithoutSecrets(t, root, "compare"+scenario+scenario+" --format json --out=ROOT/out/report")
	}
	runWithoutSecrets(t, root, "run"+scenario+" --queries ROOT/out/queries.csv")
	runWithoutSecrets(t, root, "tune"+scenario+" --budget 5 --save ROOT/out/other/tuned.toml")
	if exported := runWithoutSecrets(t, root, "export ROOT/out/other/tuned.toml"); hasTag && !strings.Contains(exported, "PRIVATE_tag") {
		t.Errorf("the export of a scenario that tune saved in another directory lacks the original's tag:\n%s", exported)
	}
	checkDirectory(t, filepath.Join(root, "out"), secretMarker)
	return imported.Source
}

// runWithoutSecrets runs a command line in which ROOT stands for root, and returns its stdout. Its output may not
// match secretMarker, except where it confirms an output path, which must be the last argument.
func runWithoutSecrets(t *testing.T, root, line string) string {
	t.Helper()
	args := strings.Fields(line)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "ROOT", root)
	}
	stdout, stderr, code := runWlmsim(t, args...)
	if code != exitSuccess {
		t.Fatalf("%s: exit code %d: %s", line, code, stderr)
	}
	output := stdout + stderr
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "--save" || arg == "--queries" || strings.HasPrefix(arg, "--out") }) {
		// The length of root is random, so a report may wrap the path at any character.
		characters := strings.Split(strings.TrimPrefix(args[len(args)-1], "--out="), "")
		for i := range characters {
			characters[i] = regexp.QuoteMeta(characters[i])
		}
		output = regexp.MustCompile(strings.Join(characters, `(?:\n *)?`)).ReplaceAllString(output, "")
	}
	if match := secretMarker.FindString(output); match != "" {
		t.Errorf("%s: the output has %q", line, match)
	}
	return stdout
}

// checkDirectory fails the test if a file under directory matches marker.
func checkDirectory(t *testing.T, directory string, marker *regexp.Regexp) {
	t.Helper()
	err := filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		if match := marker.Find(content); match != nil {
			t.Errorf("%s has %q", path, match)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
