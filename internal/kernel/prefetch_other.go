//go:build !amd64 && !arm64

package kernel

func prefetchAt(*byte, int64, []int32) {}
func prefetchStrings([]string)         {}
