package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wlmsim/scenarios"
	"wlmsim/scenarios/vendortest"
)

func checkEachPage(t *testing.T, check func(t *testing.T, path, text string)) {
	pagePaths, _ := filepath.Glob("../../docs/*.md")
	if len(pagePaths) == 0 {
		t.Fatal("no page matches ../../docs/*.md")
	}
	for _, path := range append(pagePaths, "../../README.md") {
		t.Run(filepath.Base(path), func(t *testing.T) { check(t, path, readFile(t, path)) })
	}
}

var (
	consoleBlockPattern = regexp.MustCompile("(?s)```console\n(.*?)```")
	shellWordPattern    = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

// TestDocumentedCommandsRun runs each page's console blocks in a directory that holds the examples. The lines
// under a command must be in its output, in order; "..." marks where some are omitted.
func TestDocumentedCommandsRun(t *testing.T) {
	checkEachPage(t, func(t *testing.T, _, text string) {
		t.Chdir(t.TempDir())
		for _, example := range scenarios.ListExamples() {
			runWlmsim(t, "init", example.Name)
		}
		for _, block := range consoleBlockPattern.FindAllStringSubmatch(text, -1) {
			for _, step := range strings.Split("\n"+block[1], "\n$ ")[1:] {
				command, expectedOutput, _ := strings.Cut(step, "\n")
				checkCommandOutput(t, command, expectedOutput)
			}
		}
	})
}

func checkCommandOutput(t *testing.T, command, expectedOutput string) {
	command, _, _ = strings.Cut(command, "  #")
	command, file, redirected := strings.Cut(command, " > ")
	words := shellWordPattern.FindAllString(command, -1)
	for i := range words {
		words[i] = strings.Trim(words[i], `"'`)
	}
	stdout, stderr, code := runWlmsim(t, words[1:]...)
	if words[0] != "wlmsim" || code != exitSuccess && code != exitCheckFailed {
		t.Fatalf("%s: exit code %d: %s", command, code, stderr)
	}
	if redirected {
		vendortest.WriteFile(t, ".", strings.TrimSpace(file), stdout)
	}
	remainingOutput := stdout + stderr
	for line := range strings.Lines(expectedOutput) {
		if line = strings.TrimSpace(line); line != "..." {
			var found bool
			if _, remainingOutput, found = strings.Cut(remainingOutput, line); !found {
				t.Fatalf("%s: expected the line\n%s\nactual output:\n%s", command, line, stdout+stderr)
			}
		}
	}
}

var (
	relativeLinkPattern = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	headingPattern      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	nonAnchorRunes      = regexp.MustCompile(`[^\w -]`)
)

// listAnchors returns the anchor that GitHub gives each heading of a Markdown page.
func listAnchors(text string) (anchors []string) {
	for _, heading := range headingPattern.FindAllStringSubmatch(text, -1) {
		anchor := nonAnchorRunes.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(anchor, " ", "-"))
	}
	return anchors
}

func TestDocumentationLinksResolve(t *testing.T) {
	checkEachPage(t, func(t *testing.T, path, text string) {
		for _, link := range relativeLinkPattern.FindAllStringSubmatch(text, -1) {
			targetPath, anchor := filepath.Join(filepath.Dir(path), cmp.Or(link[1], filepath.Base(path))), link[2]
			target, err := os.ReadFile(targetPath)
			if err != nil {
				t.Error(err)
			} else if anchor != "" && !slices.Contains(listAnchors(string(target)), anchor) {
				t.Errorf("%s has no heading with the anchor #%s", targetPath, anchor)
			}
		}
	})
}
