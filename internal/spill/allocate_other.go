//go:build !linux

package spill

import "os"

func allocate(f *os.File, size int64) error { return f.Truncate(size) }
