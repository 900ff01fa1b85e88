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
	for i, x := range xs {
		dst[i] = P(x - base)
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
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = base + T(xs[row])
	}
}

// UnpackCodes sets dst[i] to base + xs[i].
func UnpackCodes[P Packed](dst []int32, xs []P, base int32) {
	dst = dst[:len(xs)]
	for i, x := range xs {
		dst[i] = base + int32(x)
	}
}
