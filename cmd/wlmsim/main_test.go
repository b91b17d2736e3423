package main

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"wlmsim/scenarios"
)

// TestScripts runs the transcripts in testdata. Beyond testscript's own commands they have
// "wlmsim ARGS", which must exit 0, "exits CODE ARGS" and "png FILE...". $REPO is the checkout.
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { env.Setenv("REPO", repo); return nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				actual := "exit status 0"
				if err := ts.Exec("wlmsim", args[1:]...); err != nil {
					actual = err.Error()
				}
				if actual != "exit status "+args[0] {
					ts.Fatalf("actual %s, expected exit status %s", actual, args[0])
				}
			},
			"png": func(ts *testscript.TestScript, _ bool, args []string) {
				for _, name := range args {
					_, err := png.Decode(bytes.NewReader([]byte(ts.ReadFile(name))))
					ts.Check(err)
				}
			},
		},
	})
}

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"wlmsim": main}) }

// runWlmsim runs a command in this process.
func runWlmsim(t *testing.T, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	var stdoutBuffer, stderrBuffer bytes.Buffer
	code = executeCommand(t.Context(), args, &stdoutBuffer, &stderrBuffer)
	return stdoutBuffer.String(), stderrBuffer.String(), code
}

func readFile(tb testing.TB, path string) string {
	tb.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return string(text)
}

func TestExampleOutputIsIndependentOfWorkerCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, example := range scenarios.ListExamples() {
		directory := t.TempDir()
		runWlmsim(t, "init", example.Name, "--out", directory)
		var outputs []string
		for _, workerCount := range []int{1, 7} {
			runtime.GOMAXPROCS(workerCount)
			stdout, stderr, code := runWlmsim(t, "compare", filepath.Join(directory, example.Name+".toml"), "--format", "json")
			if code != exitSuccess {
				t.Errorf("%s: exit code %d: %s", example.Name, code, stderr)
			}
			outputs = append(outputs, stdout)
		}
		if outputs[0] != outputs[1] {
			t.Errorf("%s: the output depends on the number of workers", example.Name)
		}
	}
}

func TestFailedWriteLeavesNoFile(t *testing.T) {
	directory := t.TempDir()
	file, err := newAtomicFile(filepath.Join(directory, "out.csv"))
	if err != nil {
		t.Fatal(err)
	}
	err = file.commitFile(os.ErrDeadlineExceeded)
	file.discardFile()
	if remainingFiles, _ := os.ReadDir(directory); err == nil || len(remainingFiles) > 0 {
		t.Errorf("actual error %v and files %v, expected an error and no files", err, remainingFiles)
	}
}
