package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"wlmsim/scenarios/dialect"
)

// checkOverwrite refuses to replace one of the command's inputs, or any other file unless forced.
func checkOverwrite(path string, force bool, inputs ...string) error {
	existing, err := os.Stat(path)
	if err != nil {
		return nil //nolint:nilerr // No file can be overwritten, and the write reports an invalid path.
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
			return fmt.Errorf("%s is an input of this command and would be overwritten; choose another name", path)
		}
	}
	if !force && existing.Size() > 0 {
		return fmt.Errorf("%s already exists; choose another name, or add --force to replace it", path)
	}
	return nil
}

// readFileStart returns the start of a regular file, which has the signature if wlmsim wrote it.
func readFileStart(path string) string {
	const maxBytes = 512
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, maxBytes))
	return string(start)
}

// writeFiles writes files into a directory, unless checkOverwrite refuses any of them.
func writeFiles(dir string, files []dialect.File, force bool, inputs ...string) error {
	for _, file := range files {
		if err := checkOverwrite(filepath.Join(dir, file.Path), force, inputs...); err != nil {
			return err
		}
	}
	for _, file := range files {
		if err := writeFileAtomically(filepath.Join(dir, file.Path), file.Text); err != nil {
			return err
		}
	}
	return nil
}
