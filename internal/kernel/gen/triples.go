package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// spread is the shuffle that gives each of four triples a fourth byte of zero, in both halves.
var spread operand.Mem

func triples() {
	spread = build.GLOBL("spreadTriples", build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(4*i, operand.U32(0x80020100+0x030303*(i%4)))
	}
	unpackTriples("unpack24", "int64", func(x reg.VecVirtual, dst operand.Mem, offset reg.VecVirtual) {
		high := build.YMM()
		build.VEXTRACTI128(operand.U8(1), x, high.AsX())
		for half, values := range []reg.VecVirtual{x, high} {
			build.VPMOVZXDQ(values.AsX(), values)
			build.VPADDQ(offset, values, values)
			build.VMOVDQU(values, dst.Offset(32*half))
		}
	})
	unpackTriples("unpackCodes24", "int32", func(x reg.VecVirtual, dst operand.Mem, offset reg.VecVirtual) {
		build.VPADDD(offset, x, x)
		build.VMOVDQU(x, dst)
	})
	maskRange(24)
	maskBitmap(24)
}

// loadTriples reads four bytes past the eighth.
func loadTriples(at operand.Mem, x reg.VecVirtual) {
	build.VMOVDQU(at, x.AsX())
	build.VINSERTI128(operand.U8(1), at.Offset(12), x, x)
	build.VPSHUFB(spread, x, x)
}

func unpackTriples(name, element string, store func(x reg.VecVirtual, dst operand.Mem, offset reg.VecVirtual)) {
	function(name, "func(dst []"+element+", xs *byte, base int64)")
	size := map[string]int{"int32": 4, "int64": 8}[element]
	dst, xs, offset := base("dst"), scalar("xs"), broadcast(8*size, scalar("base"))
	loop("dst", 16, func(i reg.Register) {
		for k := range 2 {
			store(loadCodes(24, operand.Mem{Base: xs, Disp: 24 * k}), operand.Mem{Base: dst, Index: i, Scale: uint8(size), Disp: 8 * k * size}, offset)
		}
		build.ADDQ(operand.U8(48), xs)
	})
	finish()
}
