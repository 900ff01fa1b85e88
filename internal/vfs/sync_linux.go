package vfs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// syncData makes a file's bytes and size durable, but not its times.
func syncData(f *os.File) error {
	for {
		if err := syscall.Fdatasync(int(f.Fd())); err == nil {
			return nil
		} else if !errors.Is(err, syscall.EINTR) {
			return &fs.PathError{Op: "sync", Path: f.Name(), Err: err}
		}
	}
}
