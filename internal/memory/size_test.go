package memory

import (
	"testing"
	"testing/fstest"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"4096": 4096, "512MB": 512 << 20, "1.5 GiB": 3 << 29, "2k": 2048, "0": 0,
		"": -1, "-1GB": -1, "GB": -1, "1BB": -1, "NaN": -1, "1e30TB": -1, "0.5B": -1,
	} {
		if got, ok := ParseSize(text, 1); ok != (want >= 0) || got != max(want, 0) {
			t.Errorf("%q: got %d, %v", text, got, ok)
		}
	}
}

func FuzzParseSize(f *testing.F) {
	f.Add("1.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		if size, _ := ParseSize(text, 1024); size < 0 {
			t.Errorf("%q is %d bytes", text, size)
		}
	})
}

func TestGroupLimit(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		0:    {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		1000: {"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/memory.max": "1000\n", "sys/fs/cgroup/a/b/memory.max": "5000\n"},
		2000: {"proc/self/cgroup": "0::/outside\n", "sys/fs/cgroup/memory.max": "2000\n"},
		3000: {"proc/self/cgroup": "5:cpu:/x\n4:memory:/y\n", "sys/fs/cgroup/memory/y/memory.limit_in_bytes": "3000\n", "sys/fs/cgroup/x/memory.max": "1\n"},
	} {
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := groupLimit(root); got != want {
			t.Errorf("got %d from %v", got, files)
		}
	}
}
