package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const prefetchBytes = 2048

// prefetch asks for the 64 values that a later mask word will want. The processor's
// own prefetching stops at each page's end.
func prefetch(xs reg.Register, width int) {
	for line := 0; line < 8*width; line += 64 {
		build.PREFETCHT0(operand.Mem{Base: xs, Disp: prefetchBytes + line})
	}
}

// eachMaskWord narrows each word of the mask by its 64 values. test sets the low
// bits of its register for the step values at a place.
func eachMaskWord(width, step int, invert bool, test func(at operand.Mem, bits reg.GPVirtual)) {
	mask, xs := base("mask"), scalar("xs")
	loop("mask", 1, func(i reg.Register) {
		word, target := build.GP64(), operand.Mem{Base: mask, Index: i, Scale: 8}
		prefetch(xs, width)
		build.XORQ(word, word)
		for row := 0; row < 64; row += step {
			bits := build.GP64()
			test(operand.Mem{Base: xs, Disp: row * width / 8}, bits)
			if row > 0 {
				build.SHLQ(operand.U8(row), bits)
			}
			build.ORQ(bits, word)
		}
		if invert {
			build.NOTQ(word)
		}
		build.ANDQ(word, target)
		build.ADDQ(operand.U32(8*width), xs)
	})
	finish()
}

// maskRange compares as signed, having moved both sides by the sign bit.
func maskRange(stored int) {
	function(fmt.Sprint("maskRange", stored), "func(mask []uint64, xs *byte, lo, span uint64)")
	width, load := stored, load
	if stored == 24 {
		width, load = 32, func(at operand.Mem) reg.VecVirtual { return loadCodes(stored, at) }
	}
	sign, lo, span := constant(width, 1<<(width-1)), broadcast(width, scalar("lo")), broadcast(width, scalar("span"))
	build.VPXOR(sign, lo, lo)
	build.VPXOR(sign, span, span)
	outside := func(at operand.Mem) reg.VecVirtual {
		x := load(at)
		switch width {
		case 8:
			build.VPSUBB(lo, x, x)
			build.VPCMPGTB(span, x, x)
		case 16:
			build.VPSUBW(lo, x, x)
			build.VPCMPGTW(span, x, x)
		case 32:
			build.VPSUBD(lo, x, x)
			build.VPCMPGTD(span, x, x)
		default:
			build.VPSUBQ(lo, x, x)
			build.VPCMPGTQ(span, x, x)
		}
		return x
	}
	eachMaskWord(stored, map[int]int{8: 32, 16: 32, 32: 8, 64: 4}[width], true, func(at operand.Mem, bits reg.GPVirtual) {
		switch x := outside(at); width {
		case 8:
			build.VPMOVMSKB(x, bits.As32())
		case 16:
			build.VPACKSSWB(outside(at.Offset(32)), x, x)
			build.VPERMQ(operand.U8(0b11011000), x, x)
			build.VPMOVMSKB(x, bits.As32())
		case 32:
			build.VMOVMSKPS(x, bits.As32())
		default:
			build.VMOVMSKPD(x, bits.As32())
		}
	})
}

func maskBitmap(width int) {
	function(fmt.Sprint("maskBitmap", width), "func(mask []uint64, xs *byte, offset, last uint32, bitmap *uint64)")
	lanes := func(name string) reg.VecVirtual {
		r := build.GP64()
		build.Load(build.Param(name), r.As32())
		return broadcast(32, r)
	}
	offset, last, low, bitmap := lanes("offset"), lanes("last"), constant(32, 31), scalar("bitmap")
	eachMaskWord(width, 8, false, func(at operand.Mem, bits reg.GPVirtual) {
		slot, index, all, words := loadCodes(width, at), build.YMM(), build.YMM(), zero()
		build.VPADDD(offset, slot, slot)
		build.VPMINUD(last, slot, slot)
		build.VPSRLD(operand.U8(5), slot, index)
		build.VPCMPEQD(index, index, all)
		build.VPGATHERDD(all, operand.Mem{Base: bitmap, Index: index, Scale: 4}, words)
		build.VPANDN(low, slot, slot) // 31 - slot%32 moves the bit to the sign
		build.VPSLLVD(slot, words, words)
		build.VMOVMSKPS(words, bits.As32())
	})
}

// eachMaskByte stores eight values for each byte of the mask, and advances by those
// that count. choose is given the places of the byte's set bits, and replaces them.
func eachMaskByte(dst reg.Register, choose func(places reg.VecVirtual)) {
	mask, table, n := base("mask"), scalar("table"), build.GP64()
	build.XORQ(n, n)
	loop("mask", 1, func(i reg.Register) {
		for k := range 8 {
			bits, found := build.GP64(), build.YMM()
			build.MOVBQZX(operand.Mem{Base: mask, Index: i, Scale: 8, Disp: k}, bits)
			build.VPMOVZXBD(operand.Mem{Base: table, Index: bits, Scale: 8}, found)
			choose(found)
			build.VMOVDQU(found, operand.Mem{Base: dst, Index: n, Scale: 4})
			build.POPCNTQ(bits, bits)
			build.ADDQ(bits, n)
		}
	})
	build.Store(n, build.ReturnIndex(0))
	finish()
}

func maskRows() {
	function("maskRows", "func(rows *int32, mask []uint64, base int32, table *uint64) int")
	first := build.GP64()
	build.Load(build.Param("base"), first.As32())
	position, eight := broadcast(32, first), constant(32, 8)
	eachMaskByte(scalar("rows"), func(places reg.VecVirtual) {
		build.VPADDD(position, places, places)
		build.VPADDD(eight, position, position)
	})
}

func keepMasked() {
	function("keepMasked", "func(xs *int32, mask []uint64, table *uint64) int")
	from := scalar("xs")
	eachMaskByte(scalar("xs"), func(places reg.VecVirtual) {
		build.VPERMD(operand.Mem{Base: from}, places, places)
		build.ADDQ(operand.U8(32), from)
	})
}

// sparseRows writes a few places for each word whether or not it has so many bits,
// since a loop over them would end in a wrong prediction each time.
func sparseRows() {
	const always = 6
	function("sparseRows", "func(rows *int32, mask []uint64, base int32) int")
	rows, mask, n, first := scalar("rows"), base("mask"), build.GP64(), build.GP64()
	build.Load(build.Param("base"), first.As32())
	build.XORQ(n, n)
	loop("mask", 1, func(i reg.Register) {
		word, count, at := build.GP64(), build.GP64(), build.GP64()
		write := func(k int) {
			place := build.GP64()
			build.TZCNTQ(word, place)
			build.ADDL(first.As32(), place.As32())
			build.MOVL(place.As32(), operand.Mem{Base: at, Disp: 4 * k})
			build.BLSRQ(word, word)
		}
		build.MOVQ(operand.Mem{Base: mask, Index: i, Scale: 8}, word)
		build.LEAQ(operand.Mem{Base: rows, Index: n, Scale: 4}, at)
		build.POPCNTQ(word, count)
		build.ADDQ(count, n)
		for k := range always {
			write(k)
		}
		build.JZ(operand.LabelRef("next"))
		build.Label("more")
		build.ADDQ(operand.U8(4), at)
		write(always - 1)
		build.JNZ(operand.LabelRef("more"))
		build.Label("next")
		build.ADDL(operand.U8(64), first.As32())
	})
	build.Store(n, build.ReturnIndex(0))
	build.RET()
}

func countMask() {
	function("countMask", "func(mask []uint64) int")
	mask, n := base("mask"), build.GP64()
	build.XORQ(n, n)
	loop("mask", 8, func(i reg.Register) {
		for k := range 8 {
			count := build.GP64()
			build.MOVQ(operand.Mem{Base: mask, Index: i, Scale: 8, Disp: 8 * k}, count)
			build.POPCNTQ(count, count)
			build.ADDQ(count, n)
		}
	})
	build.Store(n, build.ReturnIndex(0))
	build.RET()
}
