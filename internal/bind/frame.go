package bind

import (
	"slices"

	"github.com/sqlc-dev/oliphant/ast"

	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/sqlerr"
	"github.com/tenondb/tenon/internal/types"
)

// The bits of WindowDef.FrameOptions. Each bit for a frame's end is the one
// after that for its start.
const (
	frameGiven                   = 1 << 0
	frameRows                    = 1 << 2
	frameGroups                  = 1 << 3
	frameStartUnboundedPreceding = 1 << 5
	frameStartUnboundedFollowing = 1 << 7
	frameStartPreceding          = 1 << 11
	frameStartFollowing          = 1 << 13
	frameExcludeCurrentRow       = 1 << 15
	frameExcludeGroup            = 1 << 16
	frameExcludeTies             = 1 << 17
)

// A frame is a plan.Frame whose edges, at the start and end, are still expressions.
type frame struct {
	plan.Frame
	edges [2]*expr.Expr
}

func (f frame) equal(o frame) bool {
	return f.Frame == o.Frame && slices.EqualFunc(f.edges[:], o.edges[:], func(a, b *expr.Expr) bool {
		return a == b || a != nil && b != nil && a.Equal(b)
	})
}

func boundKind(options int32) plan.BoundKind {
	switch {
	case options&frameStartUnboundedPreceding != 0:
		return plan.UnboundedPreceding
	case options&frameStartUnboundedFollowing != 0:
		return plan.UnboundedFollowing
	case options&frameStartPreceding != 0:
		return plan.Preceding
	case options&frameStartFollowing != 0:
		return plan.Following
	}
	return plan.CurrentRow
}

// frame binds a window's frame. It may widen the ordering value, in place, to
// the type of the frame's edges.
func (b *binder) frame(s *scope, def *ast.WindowDef, order []sortItem) (frame, error) {
	var f frame
	options := def.FrameOptions
	f.Start.Kind, f.End.Kind = boundKind(options), boundKind(options>>1)
	switch {
	case options&frameExcludeCurrentRow != 0:
		f.Exclude = plan.ExcludeCurrentRow
	case options&frameExcludeGroup != 0:
		f.Exclude = plan.ExcludeGroup
	case options&frameExcludeTies != 0:
		f.Exclude = plan.ExcludeTies
	}
	switch {
	case options&frameRows != 0:
		f.Unit = plan.RowsFrame
	case options&frameGroups != 0 && len(order) == 0:
		return f, sqlerr.New(sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	case options&frameGroups != 0:
		f.Unit = plan.GroupsFrame
	}
	defer s.level.enter(clause{name: "a window frame"})()
	bounds := [...]*plan.FrameBound{&f.Start, &f.End}
	for i, node := range [...]*ast.Node{def.StartOffset, def.EndOffset} {
		var err error
		switch {
		case node == nil:
		case f.Unit == plan.RangeFrame:
			f.edges[i], err = b.rangeEdge(s, node, order, bounds[i].Kind)
		default:
			var distance *expr.Expr
			if distance, err = b.frameOffset(s, node, bigintType); err == nil {
				bounds[i].Offset = distance.Value.Int
			}
		}
		if err != nil {
			return f, placed(err, location(node))
		}
	}
	return f, b.alignEdges(&f, order)
}

// frameOffset computes an offset. An unknown type means that any number will do.
func (b *binder) frameOffset(s *scope, node *ast.Node, t types.Type) (*expr.Expr, error) {
	var e *expr.Expr
	var err error
	if t.ID == types.Unknown {
		e, err = b.expr(s, node)
		if err == nil && e.Type.ID == types.Unknown {
			e, err = b.coerce(e, types.AnyNumeric(), expr.Implicit)
		}
	} else {
		e, err = b.argument(s, node, "a window frame", t)
	}
	switch {
	case err != nil:
		return nil, err
	case b.findReference(origin{s.level, inputRole}, e) != nil:
		return nil, sqlerr.New(sqlerr.InvalidColumnReference, "argument of a window frame must not contain variables")
	case !isConstant(e):
		return nil, sqlerr.Unsupported("a frame offset that is not constant")
	}
	value, err := expr.Eval(e, b.Env)
	switch {
	case err != nil:
		return nil, err
	case value.Null && b.describing():
	case value.Null:
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "frame offset must not be null")
	case types.Compare(e.Type, value, types.Value{}) < 0:
		return nil, sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "frame offset must not be negative")
	}
	return expr.Const(e.Type, value), nil
}

// rangeEdge returns the ordering value moved by an offset.
func (b *binder) rangeEdge(s *scope, node *ast.Node, order []sortItem, kind plan.BoundKind) (*expr.Expr, error) {
	if len(order) != 1 {
		return nil, sqlerr.New(sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	value := order[0].value
	wide, offsetType := value.Type, types.Of(types.Interval)
	switch value.Type.ID {
	case types.Int2, types.Int4, types.Int8:
		wide, offsetType = bigintType, bigintType
	case types.Float4, types.Float8:
		wide, offsetType = types.Of(types.Float8), types.Of(types.Float8)
	case types.Numeric:
		offsetType = types.Of(types.Unknown)
	case types.Time:
		wide = offsetType // a time would wrap around midnight
	case types.Date, types.Timestamp, types.Timestamptz, types.Interval:
	default:
		return nil, sqlerr.Unsupported("RANGE with offset PRECEDING/FOLLOWING for column type %s", value.Type.Name())
	}
	if value.Type.IsInteger() {
		if given, err := b.expr(s, node); err == nil && !given.Type.IsInteger() && given.Type.ID != types.Unknown {
			return nil, sqlerr.Unsupported("RANGE with offset PRECEDING/FOLLOWING for column type %s and offset type %s", value.Type.Name(), given.Type.Name())
		}
	}
	distance, err := b.frameOffset(s, node, offsetType)
	if err != nil {
		return nil, err
	}
	if value, err = b.coerce(value, wide, expr.Explicit); err != nil {
		return nil, err
	}
	if (kind == plan.Preceding) != order[0].descending {
		return expr.Operator("-", value, distance, b.Env)
	}
	return expr.Operator("+", value, distance, b.Env)
}

// alignEdges casts a frame's edges and the ordering value to one type.
func (b *binder) alignEdges(f *frame, order []sortItem) error {
	edges := slices.DeleteFunc(slices.Clone(f.edges[:]), func(e *expr.Expr) bool { return e == nil })
	if len(edges) == 0 {
		return nil
	}
	common, err := expr.CommonType("RANGE", edges)
	for _, place := range []**expr.Expr{&order[0].value, &f.edges[0], &f.edges[1]} {
		if err == nil && *place != nil {
			*place, err = b.coerce(*place, common, expr.Explicit)
		}
	}
	return err
}
