package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type place = func(start reg.Register, size int) operand.Mem

// A fold combines x into total.
type fold func(total, x reg.VecVirtual)

// reduce folds all lanes of the totals into one, and stores it as a result.
func reduce(totals []reg.VecVirtual, combine fold, result int) {
	total, other := totals[0], build.YMM()
	for _, more := range totals[1:] {
		combine(total, more)
	}
	for _, shuffle := range []uint8{0b01001110, 0b10110001} {
		build.VPERMQ(operand.U8(shuffle), total, other)
		combine(total, other)
	}
	out := build.GP64()
	build.VMOVQ(total.AsX(), out)
	build.Store(out, build.ReturnIndex(result))
}

func magnitude() {
	function("magnitude", "func(xs []int64) uint64")
	xs, none, all := base("xs"), zero(), zero()
	or := func(total, x reg.VecVirtual) { build.VPOR(x, total, total) }
	eachVector("xs", func(_ int, at place) {
		x, sign := load(at(xs, 8)), build.YMM()
		build.VPCMPGTQ(x, none, sign)
		build.VPXOR(sign, x, x)
		or(all, x)
	})
	reduce([]reg.VecVirtual{all}, or, 0)
	finish()
}

func minMax() {
	function("minMax", "func(xs []int64) (lo, hi int64)")
	xs := base("xs")
	var los, his []reg.VecVirtual
	for range 4 {
		los, his = append(los, load(operand.Mem{Base: xs})), append(his, load(operand.Mem{Base: xs}))
	}
	keepLess := func(total, x reg.VecVirtual) {
		take := build.YMM()
		build.VPCMPGTQ(x, total, take)
		build.VPBLENDVB(take, x, total, total)
	}
	keepGreater := func(total, x reg.VecVirtual) {
		take := build.YMM()
		build.VPCMPGTQ(total, x, take)
		build.VPBLENDVB(take, x, total, total)
	}
	eachVector("xs", func(k int, at place) {
		x := load(at(xs, 8))
		keepLess(los[k], x)
		keepGreater(his[k], x)
	})
	reduce(los, keepLess, 0)
	reduce(his, keepGreater, 1)
	finish()
}

func sum() {
	function("sum", "func(xs []int64) int64")
	xs, totals := base("xs"), []reg.VecVirtual{zero(), zero()}
	add := func(total, x reg.VecVirtual) { build.VPADDQ(x, total, total) }
	eachVector("xs", func(k int, at place) { add(totals[k%2], load(at(xs, 8))) })
	reduce(totals, add, 0)
	finish()
}

// multiply sets a to the low 64 bits of a × b, from three 32-bit products.
func multiply(a, b reg.VecVirtual) {
	left, right := build.YMM(), build.YMM()
	build.VPSRLQ(operand.U8(32), a, left)
	build.VPSRLQ(operand.U8(32), b, right)
	build.VPMULUDQ(b, left, left)
	build.VPMULUDQ(a, right, right)
	build.VPADDQ(right, left, left)
	build.VPSLLQ(operand.U8(32), left, left)
	build.VPMULUDQ(b, a, a)
	build.VPADDQ(left, a, a)
}

func binary(name string, combine fold) {
	function(name, "func(dst, a, b []int64)")
	dst, a, b := base("dst"), base("a"), base("b")
	eachVector("a", func(_ int, at place) {
		x := load(at(a, 8))
		combine(x, load(at(b, 8)))
		build.VMOVDQU(x, at(dst, 8))
	})
	finish()
}

func mulAdd() {
	function("mulAdd", "func(dst, a []int64, m, c int64)")
	dst, a, m, c := base("dst"), base("a"), broadcast(64, scalar("m")), broadcast(64, scalar("c"))
	eachVector("a", func(_ int, at place) {
		x := load(at(a, 8))
		multiply(x, m)
		build.VPADDQ(c, x, x)
		build.VMOVDQU(x, at(dst, 8))
	})
	finish()
}

func unpack(width int) {
	function(fmt.Sprint("unpack", width), "func(dst []int64, xs *byte, base int64)")
	dst, xs, offset := base("dst"), scalar("xs"), broadcast(64, scalar("base"))
	widen := map[int]func(...operand.Op){
		8: build.VPMOVZXBQ, 16: build.VPMOVZXWQ, 32: build.VPMOVZXDQ,
		64: func(ops ...operand.Op) { build.VMOVDQU(ops[0], ops[1]) },
	}[width]
	eachVector("dst", func(_ int, at place) {
		x := build.YMM()
		widen(at(xs, width/8), x)
		build.VPADDQ(offset, x, x)
		build.VMOVDQU(x, at(dst, 8))
	})
	finish()
}

// loadCodes widens eight values to 32 bits each.
func loadCodes(width int, at operand.Mem) reg.VecVirtual {
	x := build.YMM()
	switch width {
	case 8:
		build.VPMOVZXBD(at, x)
	case 16:
		build.VPMOVZXWD(at, x)
	case 24:
		loadTriples(at, x)
	default:
		build.VMOVDQU(at, x)
	}
	return x
}

func unpackCodes(width int) {
	function(fmt.Sprint("unpackCodes", width), "func(dst []int32, xs *byte, base int64)")
	dst, xs, offset := base("dst"), scalar("xs"), broadcast(32, scalar("base"))
	eachVector("dst", func(k int, at place) {
		if k%2 == 0 {
			x := loadCodes(width, at(xs, width/8))
			build.VPADDD(offset, x, x)
			build.VMOVDQU(x, at(dst, 4))
		}
	})
	finish()
}

func pack32() {
	function("pack32", "func(dst *byte, xs []int64, base int64)")
	dst, xs, offset := scalar("dst"), base("xs"), broadcast(32, scalar("base"))
	eachVector("xs", func(k int, at place) {
		if k%2 == 0 {
			x := load(at(xs, 8))
			build.VSHUFPS(operand.U8(0b10001000), at(xs, 8).Offset(32), x, x)
			build.VPERMQ(operand.U8(0b11011000), x, x)
			build.VPSUBD(offset, x, x)
			build.VMOVDQU(x, at(dst, 4))
		}
	})
	finish()
}
