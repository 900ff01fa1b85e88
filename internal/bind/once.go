package bind

import (
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
)

// once marks a value that an expression will read in several places, such as
// the operand of CASE random() WHEN …, so that all read the same value. The mark
// is a numbered COALESCE of one argument, which lasts until hoistOnce.
func (b *binder) once(e *expr.Expr) *expr.Expr {
	if !e.Volatile() {
		return e
	}
	b.onceIDs++
	return &expr.Expr{Op: expr.OpCoalesce, Type: e.Type, Args: []*expr.Expr{e}, Variant: b.onceIDs, Position: e.Position}
}

// hoistOnce computes each marked value in a Project below the node that reads it.
func (b *binder) hoistOnce(root plan.Node) (err error) {
	if b.onceIDs == 0 {
		return nil
	}
	w := walker{onNode: func(node plan.Node) {
		hoisted := map[int]*expr.Expr{}
		for _, place := range expressions(node) {
			*place = (*place).Rewrite(func(e *expr.Expr) *expr.Expr {
				if e.Op != expr.OpCoalesce || e.Variant == 0 {
					return e
				}
				inputs := node.Inputs()
				if len(inputs) != 1 {
					err = sqlerr.Unsupported("comparing one volatile value several times in a join condition").At(offset(e))
					return e
				}
				if hoisted[e.Variant] == nil {
					p := b.extend(*inputs[0])
					hoisted[e.Variant] = p.add("", e.Args[0]).Ref()
					*inputs[0] = p.node
				}
				return hoisted[e.Variant]
			})
		}
	}}
	w.plan(root)
	return err
}
