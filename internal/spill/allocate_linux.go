package spill

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// allocate takes the disk space now, so that a full disk is an error and not a fault.
func allocate(f *os.File, size int64) error {
	err := unix.Fallocate(int(f.Fd()), 0, 0, size)
	if errors.Is(err, unix.EOPNOTSUPP) || errors.Is(err, unix.EINTR) {
		return f.Truncate(size)
	}
	return err
}
