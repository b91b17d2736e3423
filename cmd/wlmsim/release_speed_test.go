package main

import (
	"encoding/csv"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wlmsim/scenarios/vendortest"
)

// buildFirstRelease compiles the first release from the repository's history.
func buildFirstRelease(b *testing.B) string {
	b.Helper()
	directory := b.TempDir()
	archive := filepath.Join(directory, "release.tar")
	if err := exec.Command("git", "-C", "../..", "archive", "-o", archive, "024ba4f").Run(); err != nil {
		b.Skip("the first release is not in this checkout's history")
	}
	measureProcess(b, 2, "tar", "-xf", archive, "-C", directory)
	return buildProgram(b, filepath.Join(directory, "cmd/wlmsim"))
}

// importWeek imports a company's week with program, and returns the output directory.
func importWeek(b *testing.B, program string) string {
	b.Helper()
	directory := filepath.Join(b.TempDir(), "week")
	measureProcess(b, 2, program, listCompanyImportArgs(b, directory, "--class", "dashboards=group:bi", "--class", "etl=user:dbt_*")...)
	return directory
}

// BenchmarkAgainstFirstRelease reports the CPU time of users' commands on a week's history, over that of the first release.
func BenchmarkAgainstFirstRelease(b *testing.B) {
	release, program := buildFirstRelease(b), buildProgram(b, ".")
	directory := importWeek(b, release)

	for _, line := range []string{"run", "sweep --vary bi.slots=1..20", "sweep --vary bi.slots=1..20 --format json", "tune"} {
		b.Run(line, func(b *testing.B) {
			args := append(strings.Fields(line), filepath.Join(directory, "scenario.toml"))
			reportMedian(b, "x-release-time", func() float64 {
				return measureProcess(b, 2, program, args...).cpu.Seconds() / measureProcess(b, 2, release, args...).cpu.Seconds()
			})
		})
	}
}

// writeTuneScenario writes a trace of 20,000 queries in three classes under engine's default config. The column nameColumn
// has nameCount distinct names. Each class has its own user, or its own group if the users are those names.
func writeTuneScenario(b *testing.B, engine, nameColumn string, nameCount int) string {
	b.Helper()
	var rows strings.Builder
	classColumn := "user"
	if nameColumn == classColumn {
		classColumn = "user_groups"
	}
	fmt.Fprintf(&rows, "arrival,class,%s,%s,work_s\n", classColumn, nameColumn)
	for i := range 20_000 {
		class := i * i % 7 % 3
		fmt.Fprintf(&rows, "%d,u%d,u%[2]d,name%d,%g\n", 4*i-i*i%37+37, class, i%nameCount, float64(1+i%5)*[]float64{0.2, 0.6, 1.5}[class])
	}
	path := vendortest.WriteFile(b, b.TempDir(), "trace.csv", rows.String())
	return writeScenario(b, fmt.Sprintf("cluster = { node_type = \"ra3.4xlarge\", nodes = 4 }\ntrace = { file = %q }\nconfig = [{ engine = %q }]\n",
		path, engine))
}

// reportTimeRatio reports, as the sub-benchmark name, the CPU time of program with args over that with baseArgs.
func reportTimeRatio(b *testing.B, name, program string, args, baseArgs []string) {
	b.Run(name, func(b *testing.B) {
		reportMedian(b, "x-plain-time", func() float64 {
			return measureProcess(b, 2, program, args...).cpu.Seconds() / measureProcess(b, 2, program, baseArgs...).cpu.Seconds()
		})
	})
}

// BenchmarkTenfoldNames reports the CPU time of tune with ten times the users, labels, templates or groups.
func BenchmarkTenfoldNames(b *testing.B) {
	program := buildProgram(b, ".")
	for _, engine := range []string{"redshift", "vertica"} {
		for _, column := range []string{"user", "query_group", "template", "user_groups"} {
			reportTimeRatio(b, engine+"-"+column, program,
				[]string{"tune", writeTuneScenario(b, engine, column, 2000)}, []string{"tune", writeTuneScenario(b, engine, column, 200)})
		}
	}
}

// BenchmarkTuneVariants reports the CPU time of tune with many labels or another engine, over that for Redshift with one label.
func BenchmarkTuneVariants(b *testing.B) {
	program := buildProgram(b, ".")
	listArgs := func(engine string, labelCount int) []string {
		return []string{"tune", writeTuneScenario(b, engine, "query_group", labelCount)}
	}
	reportTimeRatio(b, "labels", program, listArgs("redshift", 5000), listArgs("redshift", 1))
	for _, engine := range []string{"vertica", "impala", "trino"} {
		reportTimeRatio(b, engine, program, listArgs(engine, 1), listArgs("redshift", 1))
	}
}

// BenchmarkTuneVariantsOnWeek is BenchmarkTuneVariants on a week's history, with a new label on every fourth query. Each
// engine's default config is tuned, and the recorded config is only replayed.
func BenchmarkTuneVariantsOnWeek(b *testing.B) {
	program := buildProgram(b, ".")
	baseDirectory, labelledDirectory := importWeek(b, program), importWeek(b, program)
	rows, err := csv.NewReader(strings.NewReader(readFile(b, filepath.Join(baseDirectory, "trace.csv")))).ReadAll()
	if err != nil {
		b.Fatal(err)
	}
	for i, row := range rows[1:] {
		row[slices.Index(rows[0], "query_group")] = fmt.Sprint("label", i/4)
	}
	var labelledTrace strings.Builder
	if err := csv.NewWriter(&labelledTrace).WriteAll(rows); err != nil {
		b.Fatal(err)
	}
	vendortest.WriteFile(b, labelledDirectory, "trace.csv", labelledTrace.String())
	writeEngineScenario := func(engine string) []string {
		text := readFile(b, filepath.Join(baseDirectory, "scenario.toml")) + fmt.Sprintf("\n[[config]]\nname = \"default\"\nengine = %q\n", engine)
		return []string{"tune", vendortest.WriteFile(b, baseDirectory, engine+".toml", text), "--config", "default"}
	}

	reportTimeRatio(b, "labels", program,
		[]string{"tune", filepath.Join(labelledDirectory, "scenario.toml")}, []string{"tune", filepath.Join(baseDirectory, "scenario.toml")})
	for _, engine := range []string{"vertica", "impala", "trino"} {
		reportTimeRatio(b, engine, program, writeEngineScenario(engine), writeEngineScenario("redshift"))
	}
}
