// Command gen writes package kernel's AVX2 assembly. It is a module of its own
// so that the product does not depend on avo.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	magnitude()
	minMax()
	sum()
	binary("add", func(a, b reg.VecVirtual) { build.VPADDQ(b, a, a) })
	binary("sub", func(a, b reg.VecVirtual) { build.VPSUBQ(b, a, a) })
	binary("mul", multiply)
	mulAdd()
	for _, width := range []int{8, 16, 32, 64} {
		unpack(width)
		maskRange(width)
		if width < 64 {
			maskBitmap(width)
			maskSmallBitmap(width)
			unpackCodes(width)
			unpackNear(width)
		}
	}
	triples()
	pack32()
	countMask()
	maskRows()
	sparseRows()
	keepMasked()
	prefetchAt()
	prefetchStrings()
	build.Generate()
}

func function(name, signature string) { plainFunction(name+"AVX2", signature) }

// plainFunction begins one that every amd64 processor can run.
func plainFunction(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func scalar(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

func base(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// loop runs body for i = 0, step, … below the length of a slice that is not empty.
func loop(slice string, step int, body func(i reg.Register)) {
	n, i := build.Load(build.Param(slice).Len(), build.GP64()), build.GP64()
	build.XORQ(i, i)
	build.Label("loop")
	body(i)
	build.ADDQ(operand.U8(step), i)
	build.CMPQ(i, n)
	build.JB(operand.LabelRef("loop"))
}

// eachVector runs body on the four vectors of each block of 16 words. at gives
// the vector's place in a slice whose elements have the given size.
func eachVector(slice string, body func(k int, at func(start reg.Register, size int) operand.Mem)) {
	loop(slice, 16, func(i reg.Register) {
		for k := range 4 {
			body(k, func(start reg.Register, size int) operand.Mem {
				return operand.Mem{Base: start, Index: i, Scale: uint8(size), Disp: 4 * k * size}
			})
		}
	})
}

func zero() reg.VecVirtual {
	v := build.YMM()
	build.VPXOR(v, v, v)
	return v
}

func load(from operand.Mem) reg.VecVirtual {
	v := build.YMM()
	build.VMOVDQU(from, v)
	return v
}

// broadcast fills lanes of the given width from the low bits of a 64-bit register.
func broadcast(width int, from reg.Register) reg.VecVirtual {
	v := build.YMM()
	build.VMOVQ(from, v.AsX())
	map[int]func(...operand.Op){
		8: build.VPBROADCASTB, 16: build.VPBROADCASTW, 32: build.VPBROADCASTD, 64: build.VPBROADCASTQ,
	}[width](v.AsX(), v)
	return v
}

func constant(width int, value uint64) reg.VecVirtual {
	r := build.GP64()
	build.MOVQ(operand.U64(value), r)
	return broadcast(width, r)
}
