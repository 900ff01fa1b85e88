// Package kernel owns the tight loops. Those that gain from vector instructions
// have a plain Go version, which defines them, and an AVX2 version made by gen.
// The assembly takes whole blocks, and the Go version finishes the rest.
package kernel

import "os"

//go:generate go run -C gen . -out ../avx2_amd64.s -stubs ../avx2_amd64.go -pkg kernel

// useAVX2 is set once at start-up; tests also switch it.
var useAVX2 = hasAVX2() && os.Getenv("TENON_SIMD") != "off"

// vectorised returns how many of n elements the assembly takes, in blocks.
func vectorised(n, block int) int {
	if !useAVX2 {
		return 0
	}
	return n - n%block
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
