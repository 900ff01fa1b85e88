package kernel

//go:noescape
func prefetchAt(xs *byte, size int64, places []int32)

//go:noescape
func prefetchStrings(strs []string)
