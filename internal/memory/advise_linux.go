package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages saves TLB misses on random reads. It is only a hint, so a
// refusal changes nothing.
func adviseHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }

// releasePages gives the whole pages of b back to the system. They then read as zeros.
func releasePages(b []byte) {
	page := uintptr(os.Getpagesize())
	if skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % page); skip < len(b) {
		b = b[skip:]
		_ = unix.Madvise(b[:len(b)-len(b)%int(page)], unix.MADV_DONTNEED) // else the collector frees them
	}
}
