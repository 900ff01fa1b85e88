package kernel

import "unsafe"

// A loop of scattered reads has only a few of them under way at once. Asking for a whole batch
// first, by an instruction that waits for nothing, about halves their time.

const (
	// cachedBytes is an array that a core's own cache holds anyway.
	cachedBytes = 1 << 20
	// coldBytes is a piece of a stored column, which a scan leaves before it is cached.
	coldBytes = 64 << 10
	// nearBytes is a step between reads that the processor follows by itself.
	nearBytes = 16
)

func bytesOf[T any](xs []T) uintptr { return uintptr(len(xs)) * unsafe.Sizeof(xs[0]) }

// Uncached reports whether scattered reads of xs gain by Prefetch.
func Uncached[T any](xs []T) bool { return bytesOf(xs) > cachedBytes }

// Prefetch draws xs[places[i]] into the cache, if that pays. A place may be out of range.
func Prefetch[T any](xs []T, places []int32) { prefetchBeyond(cachedBytes, xs, places) }

func prefetchBeyond[T any](bytes uintptr, xs []T, places []int32) {
	if bytesOf(xs) <= bytes || len(places) == 0 {
		return
	}
	span, size := int64(places[len(places)-1])-int64(places[0]), int64(unsafe.Sizeof(xs[0]))
	if max(span, -span)*size >= nearBytes*int64(len(places)) {
		prefetchAt((*byte)(unsafe.Pointer(&xs[0])), size, places)
	}
}

// PrefetchStrings draws the first and last byte of each string into the cache.
func PrefetchStrings(strs []string) {
	if len(strs) > 0 {
		prefetchStrings(strs)
	}
}
