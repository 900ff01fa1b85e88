package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// maskSmallBitmap finds each row's byte of the bitmap by shuffles, which take 32 rows
// at once where a gather takes 8. A shuffle reads a table of 16 bytes, and gives 0
// for a negative index. The index falls by 16 for each table, so a row collects all
// up to its own, which shuffleTables has made XOR to the one that it wants. An index
// has seven bits, so the last eight tables start afresh.
func maskSmallBitmap(width int) {
	function(fmt.Sprint("maskSmallBitmap", width), "func(mask []uint64, xs *byte, up, down, last uint64, tables *uint64, soon *byte, step uint64)")
	mask, xs, tables, last := base("mask"), scalar("xs"), scalar("tables"), scalar("last")
	slots, soon, step := slotLoader(width, last), scalar("soon"), scalar("step")
	seven, sixteen, bitOf := constant(16, 7), constant(8, 16), constant(64, 0x8040201008040201)
	loop("mask", 1, func(i reg.Register) {
		var place, index, bit, found [2]reg.VecVirtual
		prefetch(xs, width)
		for range 4 {
			build.PREFETCHT0(operand.Mem{Base: soon})
			build.ADDQ(step, soon)
		}
		for half := range 2 {
			a, b := slots(operand.Mem{Base: xs, Disp: 4 * half * width}), slots(operand.Mem{Base: xs, Disp: (4*half + 2) * width})
			place[half], index[half], bit[half], found[half] = build.YMM(), build.YMM(), build.YMM(), zero()
			build.VPAND(seven, a, bit[half])
			build.VPAND(seven, b, index[half])
			build.VPACKUSWB(index[half], bit[half], bit[half])
			build.VPSHUFB(bit[half], bitOf, bit[half])
			build.VPSRLW(operand.U8(3), a, a)
			build.VPSRLW(operand.U8(3), b, b)
			build.VPACKUSWB(b, a, place[half])
		}
		for k := range 16 {
			if k%2 == 0 && k > 0 {
				build.CMPQ(last, operand.U32(128*k))
				build.JB(operand.LabelRef("found"))
			}
			table, picked := build.YMM(), build.YMM()
			build.VBROADCASTI128(operand.Mem{Base: tables, Disp: 16 * k}, table)
			for half := range 2 {
				switch k {
				case 0:
					build.VMOVDQA(place[half], index[half])
				case 8:
					build.VPSLLW(operand.U8(3), sixteen, picked)
					build.VPXOR(picked, place[half], index[half])
				default:
					build.VPSUBSB(sixteen, index[half], index[half])
				}
				build.VPSHUFB(index[half], table, picked)
				build.VPXOR(picked, found[half], found[half])
			}
		}
		build.Label("found")
		var bits [2]reg.GPVirtual
		for half := range 2 {
			bits[half] = build.GP64()
			build.VPAND(bit[half], found[half], found[half])
			build.VPCMPEQB(bit[half], found[half], found[half])
			build.VPERMQ(operand.U8(0b11011000), found[half], found[half])
			build.VPMOVMSKB(found[half], bits[half].As32())
		}
		build.SHLQ(operand.U8(32), bits[1])
		build.ORQ(bits[1], bits[0])
		build.ANDQ(bits[0], operand.Mem{Base: mask, Index: i, Scale: 8})
		build.ADDQ(operand.U32(8*width), xs)
	})
	finish()
}

// slotLoader returns a function that gives min(x + up - down, last) of 16 values, as
// words. Values of 32 bits wrap, and need no down.
func slotLoader(width int, lastBit reg.Register) func(at operand.Mem) reg.VecVirtual {
	lane := max(width, 16)
	up, last := broadcast(lane, scalar("up")), broadcast(lane, lastBit)
	if width == 32 {
		return func(at operand.Mem) reg.VecVirtual {
			x, y := build.YMM(), build.YMM()
			build.VPADDD(at, up, x)
			build.VPADDD(at.Offset(32), up, y)
			build.VPMINUD(last, x, x)
			build.VPMINUD(last, y, y)
			build.VPACKUSDW(y, x, x)
			build.VPERMQ(operand.U8(0b11011000), x, x)
			return x
		}
	}
	down := broadcast(lane, scalar("down"))
	return func(at operand.Mem) reg.VecVirtual {
		x := build.YMM()
		if width == 8 {
			build.VPMOVZXBW(at, x)
		} else {
			build.VMOVDQU(at, x)
		}
		build.VPADDUSW(up, x, x)
		build.VPSUBW(down, x, x)
		build.VPMINUW(last, x, x)
		return x
	}
}

// unpackNear takes four rows at a time from one load of eight values. It stops at
// the first four that lie further apart, or that start after lastStart.
func unpackNear(width int) {
	function(fmt.Sprint("unpackNear", width), "func(dst *int64, xs *byte, rows []int32, base int64, lastStart int) int")
	dst, xs, rows, lastStart, done := scalar("dst"), scalar("xs"), base("rows"), scalar("lastStart"), build.GP64()
	offset, beyond, low := broadcast(64, scalar("base")), constant(64, 0xfffffff8), constant(64, 0xffffffff)
	build.XORQ(done, done)
	loop("rows", 4, func(i reg.Register) {
		at, first, places, start := operand.Mem{Base: rows, Index: i, Scale: 4}, build.GP64(), build.YMM(), build.YMM()
		build.MOVL(at, first.As32())
		build.CMPQ(first, lastStart)
		build.JG(operand.LabelRef("end"))
		build.VPMOVZXDQ(at, places)
		build.VPBROADCASTD(at, start)
		build.VPSUBD(start, places, places)
		build.VPTEST(beyond, places)
		build.JNZ(operand.LabelRef("end"))
		window := operand.Mem{Base: xs, Index: first, Scale: uint8(width / 8)}
		build.PREFETCHT0(window.Offset(prefetchBytes))
		x := loadCodes(width, window)
		build.VPERMD(x, places, x)
		build.VPAND(low, x, x)
		build.VPADDQ(offset, x, x)
		build.VMOVDQU(x, operand.Mem{Base: dst, Index: i, Scale: 8})
		build.ADDQ(operand.U8(4), done)
	})
	build.Label("end")
	build.Store(done, build.ReturnIndex(0))
	finish()
}
