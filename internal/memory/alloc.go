package memory

import "unsafe"

// Smaller buffers are cheap enough on the Go heap.
const minPooledBytes = 32 << 10

func bytesOf[T any](n int) int {
	var zero T
	return n * int(unsafe.Sizeof(zero))
}

// Alloc returns n elements with arbitrary contents, valid until Free or until
// the account closes. T must hold no pointers.
func Alloc[T any](a *Account, n int) []T {
	size := bytesOf[T](n)
	if a == nil || size < minPooledBytes {
		a.Add(int64(size))
		return make([]T, n)
	}
	if pages := a.page(size); pages != nil {
		return Cast[T](pages)[:n]
	}
	buffer := idle.get(size, a.Room())
	start := unsafe.Pointer(unsafe.SliceData(buffer))
	a.mu.Lock()
	if a.buffers == nil {
		a.buffers = map[unsafe.Pointer][]uint64{}
	}
	a.buffers[start] = buffer
	a.mu.Unlock()
	a.Add(int64(len(buffer)) * 8)
	return unsafe.Slice((*T)(start), len(buffer)*8/bytesOf[T](1))[:n]
}

// Zeroed is Alloc with every element zero.
func Zeroed[T any](a *Account, n int) []T {
	s := Alloc[T](a, n)
	clear(s)
	return s
}

// Free returns a slice that Alloc or Extend gave to the same account.
func Free[T any](a *Account, s []T) {
	if a == nil || cap(s) == 0 {
		return
	}
	size := bytesOf[T](cap(s))
	if size >= minPooledBytes {
		start := unsafe.Pointer(unsafe.SliceData(s))
		a.mu.Lock()
		buffer, ok := a.buffers[start]
		release := a.paged[start]
		delete(a.buffers, start)
		delete(a.paged, start)
		a.mu.Unlock()
		if release != nil {
			release()
		}
		if !ok {
			return
		}
		size = len(buffer) * 8
		idle.put(buffer)
	}
	a.Add(-int64(size))
}

// Extend lengthens s to n elements. The new ones are arbitrary. If s must move,
// its old place is freed.
func Extend[T any](a *Account, s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return Reserve(a, s, max(n, 2*cap(s)))[:n]
}

// Reserve makes room in s for n elements in all, and no more.
func Reserve[T any](a *Account, s []T, n int) []T {
	if n <= cap(s) {
		return s
	}
	grown := Alloc[T](a, n)[:len(s)]
	copy(grown, s)
	Free(a, s)
	return grown
}

// ExtendZeroed is Extend with the new elements zero. It never shortens s.
func ExtendZeroed[T any](a *Account, s []T, n int) []T {
	old := len(s)
	if n <= old {
		return s
	}
	s = Extend(a, s, n)
	clear(s[old:])
	return s
}

// Cast views a slice as elements of another pointer-free type.
func Cast[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), bytesOf[From](len(s))/bytesOf[To](1))
}

// String views b as a string, which is valid while b does not change.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes views s as bytes, which must not be written.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
