package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func prefetchAt() {
	plainFunction("prefetchAt", "func(xs *byte, size int64, places []int32)")
	xs, size, places := scalar("xs"), scalar("size"), base("places")
	loop("places", 1, func(i reg.Register) {
		offset := build.GP64()
		build.MOVLQSX(operand.Mem{Base: places, Index: i, Scale: 4}, offset)
		build.IMULQ(size, offset)
		build.PREFETCHT0(operand.Mem{Base: xs, Index: offset, Scale: 1})
	})
	build.RET()
}

// prefetchStrings asks for the first and last byte of each, which may be in two cache lines.
func prefetchStrings() {
	plainFunction("prefetchStrings", "func(strs []string)")
	strs := base("strs")
	loop("strs", 1, func(reg.Register) {
		start, length := build.GP64(), build.GP64()
		build.MOVQ(operand.Mem{Base: strs}, start)
		build.MOVQ(operand.Mem{Base: strs, Disp: 8}, length)
		build.PREFETCHT0(operand.Mem{Base: start})
		build.PREFETCHT0(operand.Mem{Base: start, Index: length, Scale: 1, Disp: -1})
		build.ADDQ(operand.U8(16), strs)
	})
	build.RET()
}
