package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"wlmsim/scenarios/vendortest"
)

// processUsage holds the stdout, CPU time and wall-clock time of one process.
type processUsage struct {
	stdout    []byte
	cpu, wall time.Duration
}

func measureProcess(b *testing.B, coreCount int, program string, args ...string) processUsage {
	b.Helper()
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", coreCount)), &stdout, &stderr
	start := time.Now()
	err := cmd.Run()
	if exitError, isExitError := errors.AsType[*exec.ExitError](err); err != nil && (!isExitError || exitError.ExitCode() != exitCheckFailed) {
		b.Fatalf("%v: %v: %s", cmd, err, &stderr)
	}
	return processUsage{stdout.Bytes(), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), time.Since(start)}
}

// buildProgram compiles the main package in directory with the default flags, and returns the path of the executable.
func buildProgram(b *testing.B, directory string) string {
	b.Helper()
	program := filepath.Join(b.TempDir(), "program")
	measureProcess(b, 2, "go", "build", "-C", directory, "-buildvcs=false", "-o", program, ".")
	return program
}

// reportMedian reports the median of several calls of measureRatio, which measures its numerator and denominator consecutively.
func reportMedian(b *testing.B, unit string, measureRatio func() float64) {
	const pairCount = 5
	var ratios []float64
	for b.Loop() {
		for range pairCount {
			ratios = append(ratios, measureRatio())
		}
	}
	slices.Sort(ratios)
	b.ReportMetric(ratios[len(ratios)/2], unit)
}

func runSpeedScenarios(b *testing.B, run func(b *testing.B, path string)) {
	paths, _ := filepath.Glob("testdata/speed/*.toml")
	for _, path := range paths {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".toml"), func(b *testing.B) { run(b, path) })
	}
}

// BenchmarkSpeedBaseline reports queries per CPU-second, of the whole process, as a share of the speed baseline's.
func BenchmarkSpeedBaseline(b *testing.B) {
	const source, queryCount = "../../../shared/speed-baseline", 10_000_000
	if _, err := os.Stat(source); err != nil {
		b.Skip("the speed baseline is not in ../shared")
	}
	baseline, program := buildProgram(b, source), buildProgram(b, ".")
	runSpeedScenarios(b, func(b *testing.B, path string) {
		reportMedian(b, "x-baseline", func() float64 {
			baselineRate := queryCount / measureProcess(b, 2, baseline, fmt.Sprint(queryCount)).cpu.Seconds()
			run := measureProcess(b, 2, program, "run", path, "--format", "json")
			var result struct {
				Configs []struct{ Total struct{ Arrived float64 } }
			}
			if err := json.Unmarshal(run.stdout, &result); err != nil {
				b.Fatal(err)
			}
			return result.Configs[0].Total.Arrived / run.cpu.Seconds() / baselineRate
		})
	})
}

func writeScenario(b *testing.B, text string) string {
	b.Helper()
	return vendortest.WriteFile(b, b.TempDir(), "scenario.toml", text)
}

// BenchmarkTwoCores reports how many times faster a command is on two cores than on one.
func BenchmarkTwoCores(b *testing.B) {
	text := readFile(b, "testdata/speed/four-queues.toml")
	program, path := buildProgram(b, "."), writeScenario(b, strings.Replace(text, `"8000h"`, `"60h"`, 1))
	for _, args := range [][]string{
		{"run", "--replications", "200"}, {"sweep", "--replications", "10", "--vary", "fast.slots=1..20"}, {"tune", "--budget", "300"},
	} {
		b.Run(args[0], func(b *testing.B) {
			reportMedian(b, "x-one-core", func() float64 {
				return measureProcess(b, 1, program, append(args, path)...).wall.Seconds() / measureProcess(b, 2, program,
					append(args, path)...).wall.Seconds()
			})
		})
	}
}

// BenchmarkTenfold reports the CPU time of a run with one dimension of its scenario multiplied by 10, over that of the base run.
func BenchmarkTenfold(b *testing.B) {
	const commonSettings = "\nreplications = 1\ncluster = { nodes = 1, cores = 1, memory = \"16GiB\" }\nmodel = { sharing = \"ideal\" }\n"
	const config, work = "config = [{ name = \"c\", queue = [{ slots = 15 }] }]\n", `work = { dist = "exponential", mean = "1s" }`
	program := buildProgram(b, ".")
	for _, dimension := range []struct {
		name           string
		formatScenario func(n int) string
	}{
		{"queries", func(n int) string {
			return fmt.Sprintf(`duration = "%dh"%s%sworkload = [{ name = "a", rate = "0.9/s", %s }]`, 300*n, commonSettings, config, work)
		}},
		{"classes", func(n int) string {
			text := fmt.Sprintf(`duration = "%dh"%s%s`, 300, commonSettings, config)
			for class := range 100 * n {
				text += fmt.Sprintf("[[workload]]\nname = \"c%d\"\nrate = \"%v/s\"\n%s\n", class, 0.009/float64(n), work)
			}
			return text
		}},
		{"backlog", func(n int) string {
			return fmt.Sprintf(`duration = "1s"%s%sworkload = [{ name = "a", at = ["0s"], count = %d, %s }]`, commonSettings, config, 100_000*n, work)
		}},
		{"running", func(n int) string {
			return fmt.Sprintf(`duration = "300h"%sconfig = [{ name = "c", engine = "impala" }]`+"\n"+
				`workload = [{ name = "a", every = "%ds", count = %d, %s }]`, commonSettings, 1200*n, 1000*n, work)
		}},
	} {
		b.Run(dimension.name, func(b *testing.B) {
			basePath, tenfoldPath := writeScenario(b, dimension.formatScenario(1)), writeScenario(b, dimension.formatScenario(10))
			reportMedian(b, "x-plain", func() float64 {
				return measureProcess(b, 1, program, "run", tenfoldPath).cpu.Seconds() / measureProcess(b, 1, program, "run", basePath).cpu.Seconds()
			})
		})
	}
}
