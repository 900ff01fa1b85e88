package memory

import "golang.org/x/sys/unix"

// adviseHugePages saves TLB misses on random reads. It is only a hint, so a
// refusal changes nothing.
func adviseHugePages(b []byte) { _ = unix.Madvise(b, unix.MADV_HUGEPAGE) }
