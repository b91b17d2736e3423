package main

import (
	"io"
	"testing"
)

// BenchmarkOutFlag shows what --out adds to a small comparison.
func BenchmarkOutFlag(b *testing.B) {
	for _, c := range []struct {
		name  string
		flags []string
	}{{"plain", nil}, {"out", []string{"--out", b.TempDir()}}} {
		args := append([]string{"compare", "../../scenarios/monday-morning.toml"}, c.flags...)
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				if code := executeCommand(b.Context(), args, io.Discard, io.Discard); code != exitSuccess {
					b.Fatalf("exit code %d", code)
				}
			}
		})
	}
}
