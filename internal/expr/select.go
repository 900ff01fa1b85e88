package expr

import (
	"math"
	"slices"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

// A pickFunc returns the rows that pass, in rows, which has room for just all.
type pickFunc func(rows []int32, args []*vector.Vector) []int32

// A test is a comparison, IS NULL or IN. It serves both as a filter and a value.
type test struct {
	pick pickFunc
	// seesNulls is set if pick's answer stands even where an operand is NULL.
	seesNulls bool
	// elseNull is set if the rows that fail are NULL, not false.
	elseNull bool
}

func compileTest(e *Expr) test {
	switch e.Op {
	case OpIsNull:
		return test{pick: pickNulls, seesNulls: true}
	case OpNotDistinct:
		return test{pick: pickNotDistinct(), seesNulls: true}
	case OpIn:
		return test{pick: pickMembers(e.Args[0].Type, e.Args[1:]), elseNull: !e.Strict()}
	}
	c := &comparer{}
	return test{pick: func(rows []int32, args []*vector.Vector) []int32 { return c.pick(rows, e.Op, args[0], args[1]) }}
}

// values returns the test as a function that makes booleans.
func (t test) values() batchFunc {
	var rows []int32
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		rows = vector.Sized(rows, n)
		dst := out.ResetInts(Boolean, n)
		clear(dst)
		for _, row := range t.pick(rows, args) {
			dst[row] = 1
		}
		if t.elseNull {
			nulls := out.WriteNulls()
			for i, x := range dst {
				nulls[i] = x == 0
			}
		}
		if !t.seesNulls {
			inheritNulls(out, args)
		}
		return nil
	}
}

func pickNulls(rows []int32, args []*vector.Vector) []int32 {
	return kernel.SelectFlags(rows, args[0].Nulls(), true)
}

func pickNotDistinct() pickFunc {
	var c comparer
	var same []bool
	return func(rows []int32, args []*vector.Vector) []int32 {
		same = vector.Sized(same, len(rows))
		clear(same)
		for _, row := range c.pick(rows, OpEq, args[0], args[1]) {
			same[row] = true
		}
		for side, arg := range args {
			others := args[1-side].Nulls()
			for i, null := range arg.Nulls() {
				if null {
					same[i] = others != nil && others[i]
				}
			}
		}
		return kernel.SelectFlags(rows, same, true)
	}
}

// A comparer compares vectors that are held alike, without regard to NULLs.
type comparer struct{ left, right []int64 }

func (c *comparer) pick(rows []int32, op Op, a, b *vector.Vector) []int32 {
	if _, ok := a.Const(); ok {
		op, a, b = op.Mirror(), b, a
	}
	switch t := a.Type(); {
	case t.NeedsKey():
		return pickByCompare(rows, op, a, b)
	case t.Kind() == types.BytesKind:
		return pickOrdered(rows, op, a.Strings(), b.Strings())
	}
	xs, narrow := orderedInts(a, &c.left)
	if k, ok := orderedConst(b); ok && narrow && op != OpNe {
		return pickAgainst(rows, op, xs, k)
	}
	if ys, ok := orderedInts(b, &c.right); ok && narrow {
		return pickOrdered(rows, op, xs, ys)
	}
	n, ys, passing := 0, b.Wides(), passingSigns[op]
	for i, x := range a.Wides() {
		rows[n] = int32(i)
		n += passing[x.Cmp(ys[i])+1]
	}
	return rows[:n]
}

// passingSigns says whether less, equal and greater pass each comparison.
var passingSigns = [...][3]int{
	OpEq: {0, 1, 0}, OpNe: {1, 0, 1}, OpLt: {1, 0, 0}, OpLe: {1, 1, 0}, OpGt: {0, 0, 1}, OpGe: {0, 1, 1},
}

func pickByCompare(rows []int32, op Op, a, b *vector.Vector) []int32 {
	n := 0
	for i := range rows {
		if x, y := a.Value(i), b.Value(i); !x.Null && !y.Null {
			rows[n] = int32(i)
			n += passingSigns[op][types.Compare(a.Type(), x, y)+1]
		}
	}
	return rows[:n]
}

// orderedInts returns integers that order as the values of v do, if there are any.
func orderedInts(v *vector.Vector, space *[]int64) ([]int64, bool) {
	if v.Type().Kind() != types.FloatKind {
		return v.Narrow()
	}
	*space = vector.Sized(*space, v.Len())
	kernel.OrderFloats(*space, v.Ints())
	return *space, true
}

func orderedConst(v *vector.Vector) (int64, bool) {
	if k, ok := v.Const(); ok {
		return orderedInt(v.Type(), k)
	}
	return 0, false
}

func orderedInt(t types.Type, v value) (int64, bool) {
	if t.Kind() == types.FloatKind {
		return kernel.OrderFloat(int64(math.Float64bits(v.Float))), true
	}
	return t.Unscaled(v).Int64()
}

func pickAgainst(rows []int32, op Op, xs []int64, k int64) []int32 {
	lo, hi := int64(math.MinInt64), int64(math.MaxInt64)
	switch {
	case op == OpLt && k == lo, op == OpGt && k == hi:
		return rows[:0]
	case op == OpLt:
		hi = k - 1
	case op == OpLe:
		hi = k
	case op == OpGt:
		lo = k + 1
	case op == OpGe:
		lo = k
	default:
		lo, hi = k, k
	}
	return kernel.SelectRange(rows, xs, lo, hi)
}

func pickOrdered[T int64 | string](rows []int32, op Op, xs, ys []T) []int32 {
	if op == OpGt || op == OpLe {
		op, xs, ys = op.Mirror(), ys, xs
	}
	n, flip := 0, kernel.Bit(op == OpNe || op == OpGe)
	ys = ys[:len(xs)]
	if op == OpEq || op == OpNe {
		for i, x := range xs {
			rows[n] = int32(i)
			n += kernel.Bit(x == ys[i]) ^ flip
		}
		return rows[:n]
	}
	for i, x := range xs {
		rows[n] = int32(i)
		n += kernel.Bit(x < ys[i]) ^ flip
	}
	return rows[:n]
}

// pickMembers tests for membership in a list of constants.
func pickMembers(t types.Type, constants []*Expr) pickFunc {
	var strs memberSet[string]
	var ints memberSet[int64]
	var wides memberSet[types.Int128]
	for _, k := range constants {
		switch {
		case k.Value.Null:
		case t.Kind() == types.BytesKind:
			strs.list = append(strs.list, k.Value.Str)
		default:
			if x, ok := orderedInt(k.Type, k.Value); ok {
				ints.list = append(ints.list, x)
			}
			wides.list = append(wides.list, k.Value.Wide)
		}
	}
	var space []int64
	return func(rows []int32, args []*vector.Vector) []int32 {
		if t.Kind() == types.BytesKind {
			return strs.pick(rows, args[0].Strings())
		}
		xs, narrow := orderedInts(args[0], &space)
		switch {
		case !narrow:
			return wides.pick(rows, args[0].Wides())
		case len(ints.list) > maxScannedMembers:
			return ints.pick(rows, xs)
		}
		return pickFewInts(rows, xs, ints.list)
	}
}

// maxScannedMembers is the longest list that is quicker to scan than to hash.
const maxScannedMembers = 12

func pickFewInts(rows []int32, xs, members []int64) []int32 {
	n := 0
	for i, x := range xs {
		found := 0
		for _, member := range members {
			found |= kernel.Bit(x == member)
		}
		rows[n] = int32(i)
		n += found
	}
	return rows[:n]
}

type memberSet[T comparable] struct {
	list   []T
	hashed map[T]bool
}

func (s *memberSet[T]) pick(rows []int32, xs []T) []int32 {
	if s.hashed == nil && len(s.list) > maxScannedMembers {
		s.hashed = make(map[T]bool, len(s.list))
		for _, member := range s.list {
			s.hashed[member] = true
		}
	}
	n := 0
	for i, x := range xs {
		rows[n] = int32(i)
		if s.hashed != nil {
			n += kernel.Bit(s.hashed[x])
		} else {
			n += kernel.Bit(slices.Contains(s.list, x))
		}
	}
	return rows[:n]
}
