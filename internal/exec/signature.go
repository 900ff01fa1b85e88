package exec

import (
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/tenondb/tenon/internal/catalog"
	"github.com/tenondb/tenon/internal/expr"
	"github.com/tenondb/tenon/internal/joincache"
	"github.com/tenondb/tenon/internal/memory"
	"github.com/tenondb/tenon/internal/plan"
	"github.com/tenondb/tenon/internal/table"
	"github.com/tenondb/tenon/internal/types"
)

// A signer writes a plan as text that does not depend on its statement's column ids.
type signer struct {
	*executor
	key     joincache.TableKey
	text    strings.Builder
	columns map[expr.ColumnID]int
	refused bool
}

// tableKey returns the name under which a side's table is cached. It has none if its
// rows depend on more than stored tables, or have been thinned for this query alone.
func (j *joinRun) tableKey(side *joinSide) (_ joincache.TableKey, ok bool) {
	if !j.Kept.Keeps() || j.outer != nil {
		return joincache.TableKey{}, false
	}
	s := &signer{executor: j.executor, columns: map[expr.ColumnID]int{}}
	s.key.Inputs = map[catalog.TableID]*table.Version{}
	s.node(side.node)
	s.exprs(side.extra)
	options := j.buildOptions(side)
	fmt.Fprint(&s.text, options.Keys, options.Existence, options.Search, j.arranges(side), j.Env.Zone)
	s.key.Signature = s.text.String()
	return s.key, !s.refused
}

// node numbers the columns that each node makes. Their order follows from the plan's shape.
func (s *signer) node(node plan.Node) {
	for _, input := range node.Inputs() {
		if !s.refused {
			s.node(*input)
		}
	}
	switch n := node.(type) {
	case *plan.Scan:
		s.scan(n)
	case *plan.Filter:
		s.conditions(n.Conds)
	case *plan.Project:
		s.exprs(n.Exprs)
		s.exprs(plan.Refs(n.Cols))
	case *plan.Join:
		fmt.Fprint(&s.text, "join ", n.Kind, n.NullAware)
		s.conditions(n.Conds)
		for _, key := range n.Keys {
			s.expr(key.Condition())
		}
		s.refused = s.refused || n.Test != nil
		if n.Kind == plan.MarkJoin {
			s.expr(n.Mark.Ref())
		}
	default:
		s.refused = true
	}
}

func (s *signer) scan(n *plan.Scan) {
	if filters := s.filters[n]; n.Table == nil || filters != nil && filters.Thins() {
		s.refused = true
		return
	}
	s.key.Inputs[n.Table.ID] = s.Tables(n.Table.ID)
	fmt.Fprint(&s.text, "scan ", n.Table.ID, n.Fields)
	if share := s.shareOf(n); share != nil {
		fmt.Fprintf(&s.text, "share %x ", sha256.Sum256(memory.Cast[byte](share)))
	}
	s.exprs(plan.Refs(n.Cols))
	for _, slots := range n.Slots {
		fmt.Fprint(&s.text, "slots ", s.Kept.Slots(slots.To, slots.ToFields).Serial, slots.Fields, plan.Position(n.Cols, slots.Column))
	}
	s.conditions(n.Conds)
}

func (s *signer) conditions(conds []*expr.Expr) {
	s.key.Filtered = s.key.Filtered || len(conds) > 0
	s.text.WriteString("where")
	s.exprs(conds)
}

func (s *signer) exprs(list []*expr.Expr) {
	s.text.WriteByte('(')
	for _, e := range list {
		s.expr(e)
	}
	s.text.WriteByte(')')
}

// pureFunctions, like the operators, read nothing but their arguments and the zone.
var pureFunctions = []string{"abs", "btrim", "date_trunc", "extract", "length", "lower", "starts_with", "substr", "substring", "upper"}

// isPureCast is false where text may read 'now'.
func isPureCast(from, to types.Type) bool {
	if from.ID == types.Array && to.ID == types.Array {
		return isPureCast(from.Element(), to.Element())
	}
	return !from.IsText() || to.IsText() || to.IsInteger()
}

func (s *signer) expr(e *expr.Expr) {
	switch e.Op {
	case expr.OpColumn:
		if s.columns[e.Column] == 0 {
			s.columns[e.Column] = len(s.columns) + 1
		}
		fmt.Fprintf(&s.text, "#%d ", s.columns[e.Column])
		return
	case expr.OpCall:
		s.refused = s.refused || strings.ContainsFunc(e.Func, unicode.IsLetter) && !slices.Contains(pureFunctions, e.Func)
	case expr.OpCast:
		s.refused = s.refused || !isPureCast(e.Args[0].Type, e.Type)
	case expr.OpConst:
		v := e.Value
		fmt.Fprintf(&s.text, "%t %d %d %d %d %q", v.Null, v.Int, math.Float64bits(v.Float), v.Wide.Hi, v.Wide.Lo, v.Str)
	default:
		s.refused = s.refused || e.Op > expr.OpCall
	}
	fmt.Fprintf(&s.text, "%d %#v %q %d", e.Op, e.Type, e.Func, e.Variant)
	s.exprs(e.Args)
}
