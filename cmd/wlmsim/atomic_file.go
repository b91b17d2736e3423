package main

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
)

// A writeError is an I/O error on output, as opposed to an input error.
type writeError struct{ error }

func newWriteError(path string, err error) error {
	return writeError{fmt.Errorf("writing %s: %w", path, unwrapPathError(err))}
}

// atomicFile is an output file that is written under a temporary name and renamed when complete.
type atomicFile struct {
	*os.File
	path string
}

// newAtomicFile creates the temporary file, and its directory if needed. Defer discardFile, and call commitFile
// when the content is complete.
func newAtomicFile(path string) (*atomicFile, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s: not a regular file; give the name of a file to write", path)
		}
		mode = info.Mode().Perm() // so that a private file stays private
	}
	name := filepath.Join(filepath.Dir(path), fmt.Sprintf(".wlmsim-%x.tmp", rand.Uint64()))

	var file *os.File
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		file, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	if errors.Is(err, syscall.ENOSPC) {
		return nil, newWriteError(path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w; choose another path", path, unwrapPathError(err))
	}
	return &atomicFile{file, path}, nil
}

// Write marks a failure as a writeError.
func (f *atomicFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p)
	if err != nil {
		err = newWriteError(f.path, err)
	}
	return n, err
}

// commitFile renames the file to its final path, or returns writeErr if that is not nil.
func (f *atomicFile) commitFile(writeErr error) error {
	if writeErr != nil {
		return writeErr
	}
	err := f.Close()
	if err == nil {
		err = os.Rename(f.Name(), f.path)
	}
	if err != nil {
		return newWriteError(f.path, err)
	}
	return nil
}

// discardFile removes the temporary file unless it was committed.
func (f *atomicFile) discardFile() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

func unwrapPathError(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}

// writeFileAtomically writes content to path atomically.
func writeFileAtomically(path string, content []byte) error {
	file, err := newAtomicFile(path)
	if err != nil {
		return err
	}
	defer file.discardFile()
	_, err = file.Write(content)
	return file.commitFile(err)
}
