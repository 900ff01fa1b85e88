package memory

import "golang.org/x/sys/unix"

func physicalBytes() int64 {
	bytes, _ := unix.SysctlUint64("hw.memsize") // 0 if it fails
	return int64(bytes)
}
