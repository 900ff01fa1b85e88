package memory

import (
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

// DefaultLimit returns most of the memory that the process can have: the machine's, or
// its control group's if that is less. It is 0 if neither is known.
func DefaultLimit() int64 { return lesserLimit(physicalBytes(), groupLimit(os.DirFS("/"))) / 5 * 4 }

func lesserLimit(a, b int64) int64 {
	if a <= 0 || b > 0 && b < a {
		return max(b, 0)
	}
	return a
}

// groupLimit returns the least limit of the process's control groups and those above
// them, in either version of Linux's interface, or 0.
func groupLimit(root fs.FS) (limit int64) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // other systems have none
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		mount, file := "sys/fs/cgroup", "memory.max"
		if strings.Contains(fields[1], "memory") {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file)) // a container sees only some
			if bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				limit = lesserLimit(limit, bytes)
			}
			if group == "/" {
				break
			}
		}
	}
	return limit
}
