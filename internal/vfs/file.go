package vfs

import (
	"errors"
	"os"
)

// aheadBytes is how far a file is filled with zeros beyond its data.
const aheadBytes = 256 << 10

var zeros [aheadBytes]byte

// An osFile that is written after a Sync is a log, and will be synced again soon. It
// then grows by zeros, well ahead of its data. A Sync within those changes no
// metadata, which spares the file system a commit of its own journal.
type osFile struct {
	file         *os.File
	size, filled int64
	synced       bool
}

func (f *osFile) Write(b []byte) (int, error) {
	n, err := f.file.WriteAt(b, f.size)
	if f.size += int64(n); err == nil && f.synced && f.size > f.filled && n < aheadBytes/8 {
		_, _ = f.file.WriteAt(zeros[:], f.size) // a nearly full disk only loses the gain
		f.filled = f.size + aheadBytes
	}
	return n, err
}

func (f *osFile) Sync() error {
	f.synced = true
	return syncData(f.file)
}

func (f *osFile) Close() (err error) {
	if f.filled > f.size {
		err = f.file.Truncate(f.size)
	}
	return errors.Join(err, f.file.Close())
}
