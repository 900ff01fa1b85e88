package bind

import (
	"strings"

	"github.com/sqlc-dev/oliphant/ast"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
)

// A twin is a subquery that stands for all those written alike in its scope.
type twin struct {
	scope *scope
	link  *ast.SubLink
}

// twinNumber returns a Variant under which subqueries that are written alike are
// Equal, so that GROUP BY or ORDER BY can repeat one of the select list. Each
// keeps its own plan, as only some may be lifted above the groups.
func (b *binder) twinNumber(s *scope, link *ast.SubLink, node plan.Node) int {
	if !s.level.clause.sets && !s.level.clause.aggregates || isVolatile(node) {
		return 0
	}
	for i, other := range b.twins {
		if other.scope == s && sameTree(other.link.ProtoReflect(), link.ProtoReflect()) {
			return i + 1
		}
	}
	b.twins = append(b.twins, twin{s, link})
	return len(b.twins)
}

// forgetTwins clears the numbers, which no longer hold once plans are rewritten.
func (b *binder) forgetTwins(root plan.Node) {
	if b.twins == nil {
		return
	}
	w := walker{onExpr: func(e *expr.Expr) {
		if e.Op == expr.OpSubquery {
			e.Variant = 0
		}
	}}
	w.plan(root)
}

// sameTree reports whether two parse trees differ only in their places.
func sameTree(a, b protoreflect.Message) bool {
	return isPartOf(a, b, true) && isPartOf(b, a, false)
}

// isPartOf reports whether b has each field that a has, and with deep, the same value in it.
func isPartOf(a, b protoreflect.Message, deep bool) bool {
	same := true
	a.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		name := string(field.Name())
		isPlace := strings.HasSuffix(name, "location") || strings.HasSuffix(name, "list_start") || strings.HasSuffix(name, "list_end")
		same = isPlace || b.Has(field) && (!deep || sameField(field, v, b.Get(field)))
		return same
	})
	return same
}

func sameField(field protoreflect.FieldDescriptor, a, b protoreflect.Value) bool {
	switch {
	case field.Message() == nil:
		return a.Equal(b)
	case !field.IsList():
		return sameTree(a.Message(), b.Message())
	}
	same := a.List().Len() == b.List().Len()
	for i := 0; same && i < a.List().Len(); i++ {
		same = sameTree(a.List().Get(i).Message(), b.List().Get(i).Message())
	}
	return same
}
