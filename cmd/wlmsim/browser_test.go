package main

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// browserHarnessHTML loads a report in a wide and a narrow iframe, and writes the measurements to its own body.
const browserHarnessHTML = `<!DOCTYPE html><meta charset="utf-8"><body>
<iframe width="1280" height="900" srcdoc="%[1]s"></iframe><iframe width="360" height="700" srcdoc="%[1]s"></iframe>
<script>
onload = () => {
  const views = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
    all("details.proposal").forEach(proposal => proposal.open = true);
    return {
      Width: +frame.width,
      Overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      ClippedTables: all("#decision .wide").filter(table => table.scrollWidth > table.clientWidth).length,
      Sections: all("section").sort((a, b) => a.offsetTop - b.offsetTop).map(s => s.id),
      VerdictTop: page.getElementById("verdict").offsetTop,
      ImageWidths: all("img").map(img => img.naturalWidth ? img.offsetWidth : 0),
      UnexpectedElementCount: all("script, link, b, [href], [onerror], [src]:not([src^='data:'])").length,
      Text: page.body.innerText,
    };
  });
  document.body.textContent = "RESULT" + JSON.stringify(views) + "RESULT";
};
</script>`

func TestHTMLReportFitsWideAndNarrowViewports(t *testing.T) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("no chromium on the PATH")
	}
	directory := t.TempDir()
	if _, stderr, code := runWlmsim(t, "compare", "testdata/awkward.toml", "--out", directory); code != exitCheckFailed {
		t.Fatalf("exit code = %d, expected %d: %s", code, exitCheckFailed, stderr)
	}
	page, err := os.ReadFile(filepath.Join(directory, pageFileName))
	if err != nil {
		t.Fatal(err)
	}
	// The report is in a directory without the chart files, because it must be self-contained.
	path := filepath.Join(t.TempDir(), "harness.html")
	if err := os.WriteFile(path, fmt.Appendf(nil, browserHarnessHTML, html.EscapeString(string(page))), 0o644); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // required when the browser runs as root
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	var browserLog strings.Builder
	command := exec.CommandContext(ctx, browser, append(args, "file://"+path)...)
	command.Stderr = &browserLog
	dom, err := command.Output()
	parts := strings.Split(string(dom), "RESULT")
	if err != nil || len(parts) != 3 {
		t.Fatalf("the browser returned %d bytes and error %v: %s", len(dom), err, &browserLog)
	}
	var views []struct {
		ClippedTables                                       int
		Width, Overflow, VerdictTop, UnexpectedElementCount int
		Sections                                            []string
		ImageWidths                                         []int
		Text                                                string
	}
	if err := json.Unmarshal([]byte(html.UnescapeString(parts[1])), &views); err != nil || len(views) != 2 {
		t.Fatalf("%d views, error %v", len(views), err)
	}
	for _, v := range views {
		if v.Overflow > 0 || v.VerdictTop > 300 || v.UnexpectedElementCount > 0 {
			t.Errorf("%d px: the page overflows by %d px, the verdict starts at %d px, and %d elements are unexpected",
				v.Width, v.Overflow, v.VerdictTop, v.UnexpectedElementCount)
		}
		if v.ClippedTables > 0 {
			t.Errorf("%d px: %d tables of the decision need horizontal scrolling", v.Width, v.ClippedTables)
		}
		if expected := []string{"verdict", "decision", "warnings", "results", "charts", "assumptions", "reproduce"}; !slices.Equal(v.Sections, expected) {
			t.Errorf("%d px: actual sections %q, expected %q", v.Width, v.Sections, expected)
		}
		if len(v.ImageWidths) < 6 || slices.Min(v.ImageWidths) < min(600, v.Width*9/10) {
			t.Errorf("%d px: images are %v px wide, expected six or more, each 600 px or the width of the page", v.Width, v.ImageWidths)
		}
		for _, expected := range []string{
			"<script>alert(1)</script>", "<b>提案</b>", "Who gains and who loses", "Rollback",
			"wlmsim compare testdata/awkward.toml --out ", " --seed 7",
		} {
			if !strings.Contains(v.Text, expected) {
				t.Errorf("%d px: %q is not shown", v.Width, expected)
			}
		}
	}
}
