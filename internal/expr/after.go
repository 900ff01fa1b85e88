package expr

import (
	"slices"
	"strings"

	"github.com/tenondb/tenon/internal/kernel"
	"github.com/tenondb/tenon/internal/types"
	"github.com/tenondb/tenon/internal/vector"
)

const afterFunc = "row after"

// An After is the condition that a row comes after a key in some order. It is never NULL.
type After struct {
	Parts []AfterPart
	// Inclusive lets the rows that equal the key pass too.
	Inclusive bool
}

// An AfterPart is one column of an After. Its Value is held alike and reads no column.
type AfterPart struct {
	Column, Value          *Expr
	Descending, NullsFirst bool
}

// Expr returns the condition. Its first argument has a digit of flags for each part,
// after one for Inclusive.
func (a After) Expr() *Expr {
	flags, args := []byte{byte('0' + kernel.Bit(a.Inclusive))}, make([]*Expr, 1, 1+2*len(a.Parts))
	for _, p := range a.Parts {
		flags, args = append(flags, byte('0'+kernel.Bit(p.Descending)+2*kernel.Bit(p.NullsFirst))), append(args, p.Column, p.Value)
	}
	args[0] = textConst(string(flags))
	return internal(afterFunc).node(Boolean, args...)
}

// IsAfter reports whether After.Expr made e.
func (e *Expr) IsAfter() bool { return e.Op == OpCall && e.Func == afterFunc }

// AsAfter returns what an expression that IsAfter was made from.
func (e *Expr) AsAfter() After {
	flags := e.Args[0].Value.Str
	a := After{Inclusive: flags[0] == '1'}
	for pair := range slices.Chunk(e.Args[1:], 2) {
		flag := flags[1+len(a.Parts)] - '0'
		a.Parts = append(a.Parts, AfterPart{Column: pair[0], Value: pair[1], Descending: flag&1 != 0, NullsFirst: flag&2 != 0})
	}
	return a
}

func (a After) String() string {
	var columns, values []string
	for _, p := range a.Parts {
		columns, values = append(columns, p.Column.String()), append(values, p.Value.String())
	}
	return "(" + strings.Join(columns, ", ") + map[bool]string{true: ") from (", false: ") after ("}[a.Inclusive] + strings.Join(values, ", ") + ")"
}

func (r *registry) addAfter() {
	r.define(afterFunc+"(raw...) bool", nil).vectorized(compileAfter).onNulls().safe()
}

func compileAfter(e *Expr, _ *Env) batchFunc {
	after := e.AsAfter()
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		results := out.ResetInts(Boolean, n)
		for row := range results {
			c := 0
			for i := 0; c == 0 && i < len(after.Parts); i++ {
				p := &after.Parts[i]
				c = types.CompareSorted(p.Column.Type, args[1+2*i].Value(row), args[2+2*i].Value(row), p.Descending, p.NullsFirst)
			}
			results[row] = int64(kernel.Bit(c > 0 || c == 0 && after.Inclusive))
		}
		return nil
	}
}
