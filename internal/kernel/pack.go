package kernel

import "unsafe"

// Packed is the type of integers stored as their distance from a base.
type Packed interface {
	uint8 | uint16 | uint32 | uint64
}

// untyped returns the start of xs and the bytes in each element, for assembly
// that comes in a version for each width.
func untyped[P Packed](xs []P) (start *byte, width uintptr) {
	return (*byte)(unsafe.Pointer(unsafe.SliceData(xs))), unsafe.Sizeof(P(0))
}

// Pack sets dst[i] to xs[i] - base, which fits.
func Pack[P Packed](dst []P, xs []int64, base int64) {
	dst = dst[:len(xs)]
	done := 0
	if start, width := untyped(dst); width == 4 {
		if done = vectorised(len(xs), 16); done > 0 {
			pack32AVX2(start, xs[:done], base)
		}
	}
	for i := done; i < len(xs); i++ {
		dst[i] = P(xs[i] - base)
	}
}

// Unpack sets dst[i] to base + xs[i].
func Unpack[P Packed](dst []int64, xs []P, base int64) {
	dst = dst[:len(xs)]
	done := vectorised(len(xs), 16)
	if done > 0 {
		switch start, width := untyped(xs); width {
		case 1:
			unpack8AVX2(dst[:done], start, base)
		case 2:
			unpack16AVX2(dst[:done], start, base)
		case 4:
			unpack32AVX2(dst[:done], start, base)
		default:
			unpack64AVX2(dst[:done], start, base)
		}
	}
	for i := done; i < len(xs); i++ {
		dst[i] = base + int64(xs[i])
	}
}

// UnpackAt sets dst[i] to base + xs[rows[i]].
func UnpackAt[T int32 | int64, P Packed](dst []T, xs []P, rows []int32, base T) {
	prefetchBeyond(coldBytes, xs, rows)
	dst = dst[:len(rows)]
	i := 0
	for ; i+8 <= len(rows); i += 8 {
		d, r := (*[8]T)(dst[i:i+8]), (*[8]int32)(rows[i:i+8])
		d[0] = base + T(xs[r[0]])
		d[1] = base + T(xs[r[1]])
		d[2] = base + T(xs[r[2]])
		d[3] = base + T(xs[r[3]])
		d[4] = base + T(xs[r[4]])
		d[5] = base + T(xs[r[5]])
		d[6] = base + T(xs[r[6]])
		d[7] = base + T(xs[r[7]])
	}
	for ; i < len(rows); i++ {
		dst[i] = base + T(xs[rows[i]])
	}
}

// UnpackRows is UnpackAt that is quicker on rows which rise with few gaps, as a
// filter or join leaves them when it drops little.
func UnpackRows[P Packed](dst []int64, xs []P, rows []int32, base int64) {
	dst = dst[:len(rows)]
	start, width := untyped(xs)
	// Each stop costs a wrong prediction, so the assembly is given up after a few.
	for stops := len(rows) / 64; stops > 0 && width < 8 && areClose(rows); stops-- {
		done, whole, lastStart := 0, rows[:len(rows)&^3], len(xs)-8
		switch width {
		case 1:
			done = unpackNear8AVX2(&dst[0], start, whole, base, lastStart)
		case 2:
			done = unpackNear16AVX2(&dst[0], start, whole, base, lastStart)
		default:
			done = unpackNear32AVX2(&dst[0], start, whole, base, lastStart)
		}
		next := min(done+4, len(rows))
		UnpackAt(dst[done:], xs, rows[done:next], base)
		dst, rows = dst[next:], rows[next:]
	}
	UnpackAt(dst, xs, rows, base)
}

func areClose(rows []int32) bool {
	n := len(rows)
	return useAVX2 && n >= 16 && uint32(rows[n-1]-rows[0]) < uint32(n+n/3) && uint32(rows[7]-rows[0]) < 32
}

// UnpackCodes sets dst[i] to base + xs[i].
func UnpackCodes[P Packed](dst []int32, xs []P, base int32) {
	dst = dst[:len(xs)]
	done := vectorised(len(xs), 16)
	if done > 0 {
		switch start, width := untyped(xs); width {
		case 1:
			unpackCodes8AVX2(dst[:done], start, int64(base))
		case 2:
			unpackCodes16AVX2(dst[:done], start, int64(base))
		case 4:
			unpackCodes32AVX2(dst[:done], start, int64(base))
		default:
			done = 0
		}
	}
	for i := done; i < len(xs); i++ {
		dst[i] = base + int32(xs[i])
	}
}

// Translate sets dst[i] to table[places[i]+offset] - 1, and reports whether none of
// those entries is 0.
func Translate[P int32 | int64](dst, table []int32, places []P, offset P) (complete bool) {
	dst = dst[:len(places)]
	i, signs := 0, int32(0)
	for ; i+4 <= len(places); i += 4 {
		d, p := (*[4]int32)(dst[i:i+4]), (*[4]P)(places[i:i+4])
		a, b, c, e := table[p[0]+offset]-1, table[p[1]+offset]-1, table[p[2]+offset]-1, table[p[3]+offset]-1
		d[0], d[1], d[2], d[3] = a, b, c, e
		signs |= a | b | c | e
	}
	for ; i < len(places); i++ {
		dst[i] = table[places[i]+offset] - 1
		signs |= dst[i]
	}
	return signs >= 0
}

// TranslateAt is Translate for the given rows of places.
func TranslateAt(dst []int32, table *[256]int32, places []uint8, rows []int32) (complete bool) {
	dst = dst[:len(rows)]
	i, signs := 0, int32(0)
	for ; i+4 <= len(rows); i += 4 {
		d, r := (*[4]int32)(dst[i:i+4]), (*[4]int32)(rows[i:i+4])
		a, b, c, e := table[places[r[0]]]-1, table[places[r[1]]]-1, table[places[r[2]]]-1, table[places[r[3]]]-1
		d[0], d[1], d[2], d[3] = a, b, c, e
		signs |= a | b | c | e
	}
	for ; i < len(rows); i++ {
		dst[i] = table[places[rows[i]]] - 1
		signs |= dst[i]
	}
	return signs >= 0
}
